"""Typed text, scanned and divided into statements, with the names that it defines for itself."""

import re
from collections.abc import Sequence
from functools import partial

from clinedu.checker.reading import library
from clinedu.checker.reading.applications import formula
from clinedu.checker.reading.cleaning import LONGEST, cleaned
from clinedu.checker.reading.laws import LAWS
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.parser import Parser
from clinedu.checker.reading.sentences import Statement, statements
from clinedu.checker.reading.spelling import NAMES
from clinedu.checker.reading.tokens import Token, scanned
from clinedu.checker.reading.vocabulary import BRACKET_FUNCTIONS, MOMENTS
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import GREEK, base_of
from clinedu.checker.trees.tree import Node


def parse(text: str, notation: Notation | None = None, *, authored: bool = False) -> Node:
    """The tree of text that is one expression or condition, with no words around it."""
    text, notation = cleaned(text), notation or Notation()
    return Parser(text, scanned(text, notation, words=False), notation, authored=authored).whole()


def of_law(law: Node, job: str, at: Node, *, supported: bool = False) -> Node:
    """The "density", "cdf" or "quantile" of a law, at a point."""
    return library.written_out(LAWS[law.text], job, at, law.args, partial(formula, Parser), supported=supported)


class Text:
    """One answer or piece of working. Its `notation` is a copy, which also knows what the text defines.

    An `authored` text is a question's own: it has no words, and is never asked for brackets that convention supplies.
    """

    parser: type[Parser] = Parser

    def __init__(
        self,
        typed: str,
        notation: Notation,
        *,
        authored: bool = False,
        lines: bool = False,
        lists: bool = False,
        longest: int = LONGEST,
    ) -> None:
        self.text = cleaned(typed, lines=lines or lists, longest=longest)
        self.notation, self.authored = notation.copy(), authored
        self._options = {"wrapped": not (lines or lists), "lists": lists}
        self.statements = self._divided()
        if len(self.statements) > 1 and self._learn_definitions():
            self.statements = self._divided()

    def _divided(self) -> list[Statement]:
        tokens = scanned(self.text, self.notation, words=not self.authored)
        return statements(self.text, tokens, **self._options)

    def spelt(self, tokens: Sequence[Token]) -> str:
        """The text that some tokens stand for."""
        return self.text[tokens[0].start : tokens[-1].end].strip() if tokens else ""

    def line_of(self, token: Token) -> int:
        """The line that holds a token, counted from 1."""
        return self.text.count("\n", 0, token.start) + 1

    def tree(self, tokens: Sequence[Token], *, law: bool = False) -> Node:
        """The tree of one side, which may be required to be a `law`."""
        parser = self.parser(self.text, tokens, self.notation, authored=self.authored)
        if not law:
            return parser.whole()
        node = parser.stated_law()
        if parser.next.kind != "end":
            raise parser.unexpected()
        return node

    def defined(self, statement: Statement) -> Node | None:
        """The ``z`` or ``g(x)`` that a statement could be defining."""
        signs, left = statement.signs, statement.sides[0]
        if not signs or signs[0].kind not in ("=", ":=") or not left or left[0].kind not in ("name", "const"):
            return None
        word = self.spelt(left)
        if len(left) == 1:
            return tree.sym(left[0].text)
        if word.isalpha() and word.isascii():  # one word, unless it is a product of known names or a differential
            is_product = all(self.notation.knows(token.text) for token in left) or left[0].text == "d"
            return None if is_product else tree.sym(word)
        kinds = "".join(token.kind if len(token.kind) == 1 else "w" * (token.kind == "name") or "?" for token in left)
        if not re.fullmatch(r"w\(w(?:[,;|]w)*\)", kinds) or base_of(left[0].text) in MOMENTS:
            return None
        return Node("call", tuple(tree.sym(token.text) for token in left[2::2]), left[0].text)

    def _learn_definitions(self) -> bool:
        """Add the defined names to the notation, and say whether that could change how the text is scanned."""
        notation, changed = self.notation, False
        for statement in self.statements:
            left = self.defined(statement)
            if left is None or notation.knows(left.text):
                continue
            is_built_in = left.text in (*BRACKET_FUNCTIONS, *NAMES - set(GREEK))
            if left.op == "sym" and not (is_built_in and statement.role != "definition"):
                notation.variables[left.text] = True
            elif left.op == "call" and not (is_built_in and statement.role != "definition"):
                notation.functions[left.text], notation.variables[left.text] = None, True
            changed = True
        return changed
