"""A position in a list of tokens, and what is said when the next one does not fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import CLOSERS, COMPARISONS, GRAMMAR
from clinedu.checker.trees.tree import LimitReached, Node

DEEPEST = 40
STARTS = frozenset({"num", "name", "func", "const", "big", "frac", "binom", "root", "√", "∂", *CLOSERS})


def partner(tokens: Sequence[Token], opener: int) -> int | None:
    """The place of the token that closes a bracket. Any kind of closer will do, as in (0, 1]."""
    depth = 0
    for k in range(opener, len(tokens)):
        depth += (tokens[k].kind in CLOSERS) - (tokens[k].kind in CLOSERS.values())
        if not depth:
            return k
    return None


def outermost(tokens: Sequence[Token]) -> Iterator[int]:
    """The places of the tokens that lie outside all brackets, with each opening bracket."""
    depth = 0
    for k, token in enumerate(tokens):
        if not depth:
            yield k
        depth = max(0, depth + (token.kind in CLOSERS) - (token.kind in CLOSERS.values()))


class Cursor(ABC):
    """The grammar is spread over this class's descendants, which reach each other through the abstract methods.

    Attributes
    ----------
    bars, integrals, moments
        How many absolute values, integrals and expectations are open at the present place.
    indices
        The letters of the sums that are open.
    """

    def __init__(self, text: str, tokens: Sequence[Token], notation: Notation, *, authored: bool = False) -> None:
        end = tokens[-1].end if tokens else len(text)
        kept = (t._replace(kind=t.text) if t.kind == "word" and t.text in GRAMMAR else t for t in tokens)
        unused = ("end", "newline") if any(t.kind == "begin" for t in tokens) else ("end", "newline", "&")
        self.tokens = [*(t for t in kept if t.kind not in unused), Token("end", "", end, end)]
        self.text, self.notation, self.authored = text, notation, authored
        self.at = self.depth = self.bars = self.integrals = self.moments = 0
        self.indices: list[str] = []

    @abstractmethod
    def expression(self) -> Node:
        """Anything that can stand in brackets: a value, a condition or cases."""

    @abstractmethod
    def sum(self) -> Node:
        """Terms that are added."""

    @abstractmethod
    def term(self, index: str | None = None) -> Node:
        """Factors that are multiplied and divided."""

    @abstractmethod
    def factor(self) -> Node:
        """An atom with its powers."""

    @abstractmethod
    def atom(self) -> Node:
        """A number, a name, a bracket, or a function with its arguments."""

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def comes(self, *kinds: str) -> bool:
        """Whether these kinds of token come next, in this order."""
        return all(self.peek(k).kind == kind for k, kind in enumerate(kinds))

    def accept(self, *kinds: str) -> bool:
        """Consume these kinds of token if they come next."""
        if self.tokens[self.at].kind != kinds[0] or not self.comes(*kinds):
            return False
        self.at += len(kinds)
        return True

    @property
    def is_tight(self) -> bool:
        """Whether the next token touches the one before."""
        return not any(character.isspace() for character in self.text[self.peek(-1).end : self.next.start])

    def inside(self, ahead: int = 0) -> list[Token]:
        """The tokens directly within the bracket that opens there. None are within a deeper one."""
        first = self.at + ahead
        if self.peek(ahead).kind not in CLOSERS:
            return []
        within = self.tokens[first + 1 : partner(self.tokens, first)]
        return [within[k] for k in outermost(within)]

    def apart(self, tokens: Sequence[Token]) -> Self:
        """A parser for a few of the tokens, or for others."""
        other = type(self)(self.text, tokens, self.notation, authored=self.authored)
        other.depth, other.indices, other.moments = self.depth + 1, self.indices, self.moments
        return other

    def whole(self) -> Node:
        """The tree of all the tokens."""
        node = self.expression()
        if self.next.kind != "end":
            raise self.unexpected()
        return node

    def starts_factor(self) -> bool:
        kind = self.next.kind
        if kind in STARTS:
            return not self.at_differential()
        return kind in ("|", "‖") and not self.bars and self.peek(1).kind not in ("_", "^") and not self.at_given()

    def at_differential(self) -> bool:
        if not (self.integrals and self.next[:2] == ("name", "d") and self.peek(1).kind == "name"):
            return False
        certain = self.next.font or not self.notation.is_variable("d")
        return bool(certain) or self.peek(2).kind not in ("name", "func", "^", "(")

    def at_given(self) -> bool:
        """Whether a bar ahead means "given". It does if it has no partner in its bracket."""
        if self.next.kind != "|":
            return self.next.kind == "given"
        depth = count = 0
        for token in self.tokens[self.at :]:
            depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
            count += not depth and token.kind == "|"
            if depth < 0:
                return count % 2 == 1
        return False

    def signed(self, read: Callable[[], Node]) -> Node:
        """What `read` gives, after any signs."""
        if self.next.kind not in ("+", "-", "±", "∓"):
            return read()
        sign = self.take().kind
        return with_sign(sign, self.nested(lambda: self.signed(read)))

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > DEEPEST:
            raise LimitReached(f"it is nested more than {DEEPEST} deep")
        node = read()
        self.depth -= 1
        return node

    @contextmanager
    def bracket(self) -> Iterator[None]:
        """Within a bracket, no bar or differential outside it can be meant."""
        outer, self.bars, self.integrals = (self.bars, self.integrals), 0, 0
        yield
        self.bars, self.integrals = outer

    def close(self, opener: Token) -> None:
        if self.accept(CLOSERS[opener.kind]):
            return
        if self.next.kind == "end":
            raise self.error(f"This {opener.text} is never closed.", opener)
        if self.next.kind in CLOSERS.values():
            raise self.error(f"A {opener.text} is closed by {self.next.text}.")
        raise self.unexpected()

    def error(self, message: str, token: Token | None = None) -> Unreadable:
        return Unreadable(message, self.text, (token or self.next).start)

    def unexpected(self) -> Unreadable:
        token, before = self.next, self.tokens[self.at - 1] if self.at else None
        after = self.text[before.start : before.end] if before else ""
        if token.kind == "fault":
            return self.error(token.text)
        if token.kind == "word":
            return self.error(f"“{token.text[:30]}” is not one of the symbols here.")
        if token.kind == "end" and not before:
            return Unreadable("Nothing was typed.")
        if token.kind == "end":
            return self.error(f"Something is missing after the last {after}.", before)
        if token.kind in CLOSERS.values():
            if before and before.kind in (*CLOSERS, "+", "-", "*", "/", "^", ","):
                return self.error(f"Something is missing between {after} and {token.text}.")
            return self.error(f"This {token.text} closes a bracket that was never opened.")
        if token.kind == "," and before and before.kind == self.peek(1).kind == "num":
            return self.error("A comma in a number is ambiguous. Use a point for decimals, and nothing for thousands.")
        if token.kind == "..":
            return self.error("Dots cannot be filled in. Write the sum or product with its sign, as in sum(x_i).")
        if token.kind == ".":
            return self.error("A full stop stands alone here. For a product, use *.")
        if token.kind in ("|", "given"):
            return self.error("A bar for “given” belongs inside E[...] or P(...).")
        if token.kind in COMPARISONS:
            return self.error(f"A value is wanted here, not a statement with {token.text}. An indicator is 1{{x > 0}}.")
        where = f"follow {after}" if before else "come first"
        return self.error(f"{self.text[token.start : token.end].strip()} cannot {where}.")


def with_sign(sign: str, node: Node) -> Node:
    """A tree after +, -, ± or ∓."""
    if sign in ("±", "∓"):
        node = Node("pm", (node,))
    return Node("neg", (node,)) if sign in ("-", "∓") else node
