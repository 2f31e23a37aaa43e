"""Lines of working as students set them out, read into the sides of each statement."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import answers, labels, symbols
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.cleaning import LONGEST
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import EQUALITIES, Statement, states
from clinedu.checker.reading.text import Text
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import PREFIX_FUNCTIONS
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.tree import ZERO, LimitReached, Node, minus, sym

MOST_LINES = 30
USUAL_FUNCTIONS = ("l", "L", "Q", "U")
"""Names for a likelihood, its log and its slope, which may be written with or without their argument."""


class Line(NamedTuple):
    """One statement: its sides, and the sign before each side but the first.

    If it `continues` another, there is a sign before the first side too. `label` is the `labels.key_of` of a first
    side that only names something. `spelt` is each side as typed, without spaces.
    """

    number: int
    sides: list[Node]
    signs: list[str]
    continues: bool = False
    label: str = ""
    role: str = ""
    spelt: tuple[str, ...] = ()


def read_lines(typed: Any, notation: Notation, asked: Asked = answers.ANY, *, authored: bool = False) -> list[Line]:
    """Each statement, in the order in which to take them. `typed` is text, or a sequence of lines."""
    if not isinstance(typed, str | list | tuple):
        raise Unreadable("Give the working as a list of lines, or as text with one step on each line.")
    given = [typed] if isinstance(typed, str) else typed
    if len(given) > MOST_LINES:
        raise LimitReached(f"it has more than {MOST_LINES} lines")
    rows = [_as_text(line, notation, single=given is typed) for line in given]
    rows = "\n".join(rows).replace("\r\n", "\n").split("\n")
    if max(map(len, rows), default=0) > LONGEST:
        raise LimitReached(f"a line of it is longer than {LONGEST:,} characters")
    if sum(bool(row.strip(" $")) for row in rows) > MOST_LINES:
        raise LimitReached(f"it has more than {MOST_LINES} lines")
    wider = notation.copy()
    for name in (
        name
        for name in USUAL_FUNCTIONS
        if not notation.knows(name) and re.search(rf"{name}'*\(|ell|ℓ", "\n".join(rows))
    ):
        wider.functions[name], wider.variables[name] = None, True
    text = Text("\n".join(rows), wider, authored=authored, lines=True, longest=3 * LONGEST)
    lines = list(_LineReader(text, notation, asked).lines())
    if not lines:
        raise Unreadable("There is no mathematics in this." if text.text.strip() else "Nothing was typed.")
    if sum(len(line.sides) for line in lines) > 3 * MOST_LINES:
        raise LimitReached(f"it has more than {3 * MOST_LINES} steps")
    return lines


def _as_text(line: Any, notation: Notation, *, single: bool) -> str:
    """A line as text. A sympy object is printed, which loses nothing, since printing reads back as the same tree."""
    if isinstance(line, str):
        return re.sub(r"\n(?=u(?![A-Za-z])|eq)", r"\\n", line).replace("\n", " ") if single else line
    parts = line.args if getattr(line, "is_Equality", False) else [line]
    return " = ".join(printing.statement(answers.read(part, notation, authored=True).node) for part in parts)


def in_order(statements: list[Statement]) -> list[Statement]:
    """The statements, with each "where" clause before the one that it explains."""
    found: list[Statement] = []
    place = 0
    for statement in statements:
        opens_clause = bool({"where", "with"} & set(statement.words))
        in_clause = place < len(found) - 1 and not set(statement.words) - {"and"}
        explains = statement.role == "definition" and found and (opens_clause or in_clause)
        if not explains:
            place = len(found)
        found.insert(place, statement)
    return found


class _LineReader:
    def __init__(self, text: Text, notation: Notation, asked: Asked) -> None:
        self.text, self.notation, self.asked = text, notation, asked
        self.own = set(USUAL_FUNCTIONS)  # and each name that the student has defined so far

    def lines(self) -> Iterator[Line]:
        pending: Line | None = None
        for statement in in_order(self.text.statements):
            is_remark = (
                not statement.signs and statement.trail and not states(statement.words) and len(statement.tokens) < 3
            )
            if statement.is_mention or is_remark:
                continue
            number = self.text.line_of(statement.tokens[0])
            try:
                line = self._line(number, statement)
            except Unreadable as error:
                raise Unreadable(f"In line {number}: {error}", cause=error.cause) from None
            if pending and statement.role == "alternative":
                line = _either(pending, line)
            elif pending:
                yield pending
            pending = line
        if pending:
            yield pending

    def _line(self, number: int, statement: Statement) -> Line:
        sides, signs = statement.sides, [sign.kind for sign in statement.signs]
        continues = bool(signs) and not sides[0]
        sides = sides[continues:]
        sides[-1] = _without_tag(sides[-1]) if signs else sides[-1]
        is_label = bool(signs) and not continues and labels.only_names(self.text.text, sides[0], self.notation)
        nodes = [self._label(side) if is_label and not k else self.text.tree(side) for k, side in enumerate(sides)]
        if is_label and signs[0] in EQUALITIES:
            self.own |= set(symbols.unknown_names(nodes[0], self.notation)) - set(self.asked.aliases)
        if not self.text.authored:
            dummies = tree.used_names(nodes[0]) & tree.used_names(nodes[-1]) if nodes[1:] else frozenset()
            own = {*self.own, *dummies, *self.text.notation.integrated, "d"}
            if is_label and labels.head_of(labels.key_of(self.text.spelt(sides[0]))) in ("l", "logL", "Q"):
                nodes[1:] = [
                    symbols.without_constant(node, self.notation, Asked(up_to="constant")) for node in nodes[1:]
                ]
            if self.asked.shown is not None:
                nodes = [symbols.respelt(node, self.notation, self.asked, own) for node in nodes]
        label = labels.key_of(self.text.spelt(sides[0])) if is_label else ""
        spelt = tuple("".join(self.text.spelt(side).split()) for side in sides)
        return Line(number, nodes, signs, continues, label, statement.role, spelt)

    def _label(self, side: list[Token]) -> Node:
        """A label's tree. One that is a word, or that the grammar lacks, is a plain name."""
        key = labels.key_of(self.text.spelt(side))
        if not (key.isalpha() and side[1:] and side[0].start == side[1].start):
            try:
                return self.text.tree(side)
            except Unreadable:
                pass
        return sym(re.sub(r"[^A-Za-z]", "", key) or "result")


def _without_tag(side: list[Token]) -> list[Token]:
    """The end of a line, without an equation's number such as "(2)"."""
    if len(side) < 4 or [token.kind for token in side[-3:]] != ["(", "num", ")"] or not side[-2].text.isdigit():
        return side
    before = side[-4]
    is_complete = before.kind in ("name", "num", ")", "}") and before.text not in PREFIX_FUNCTIONS
    return side[:-3] if is_complete and before.end < side[-3].start else side


def _either(first: Line, second: Line) -> Line:
    """ "x = 2 or x = -2", as one line."""
    if len(first.sides) < 2 or not second.sides or set(first.signs + second.signs) != {"="}:
        raise Unreadable(f"In line {second.number}: 'or' joins two equations, as in x = 2 or x = -2.")
    if len(second.sides) == 1 or first.sides[0] == second.sides[0]:
        so_far = first.sides[-1].args if first.sides[-1].text == "{}" else first.sides[-1:]
        return first._replace(sides=[first.sides[0], Node("list", (*so_far, second.sides[-1]), "{}")], signs=["="])
    product = tree.mul(*(minus(*line.sides[-2:]) for line in (first, second)))
    return first._replace(sides=[product, ZERO], signs=["="], label="")
