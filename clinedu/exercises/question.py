"""A question: a statement, the meaning of its symbols, and its parts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import Scanner, normalised
from clinedu.checker.reading.typed_lines import read_lines
from clinedu.checker.trees import printing
from clinedu.errors import InputError, listing, require_choice
from clinedu.exercises.formula_parts import Symbolic
from clinedu.exercises.part import Part, prose

LEVELS = ("warm-up", "standard", "exam")


def tex(expression: Any) -> str:
    """LaTeX for a sympy expression or typed text, so that a solution can quote a formula and not retype it.

    >>> tex("d/T")
    '\\\\frac{d}{T}'
    """
    return printing.latex(reading.authored("The expression", expression, Notation()))


class Question:
    """One variant of a question. ``q[label]`` is a part.

    Parameters
    ----------
    title, statement
        The statement is Markdown with $mathematics$.
    level
        "warm-up", "standard" or "exam".
    lesson
        The file name, without its ending, of the lesson that it follows.
    assume, define, given
        As for `clinedu.check`.
    indices
        The limits of index letters other than i from 1 to n, such as ``{"j": (1, "K")}``.

    Attributes
    ----------
    id, topic, version, values
        Set when the question is loaded from its file. `values` are the numbers that were drawn for it.
    """

    _documented = ("marks",)
    id, topic, version = "question", "", 1

    def __init__(
        self,
        title: str,
        statement: str,
        parts: Sequence[Part],
        *,
        level: str = "standard",
        lesson: str = "",
        assume: Mapping[Any, Any] | None = None,
        define: Mapping[Any, Any] | None = None,
        given: Sequence[Any] = (),
        indices: Mapping[str, tuple[Any, Any]] | None = None,
    ) -> None:
        require_choice("level", level, LEVELS)
        self.title, self.statement, self.level, self.lesson = title, prose(statement), level, lesson
        self.assume, self.define, self.given, self.indices = assume, dict(define or {}), given, indices
        self.values: dict[str, Any] = {}
        self.parts: dict[str, Part] = {}
        for part in parts:
            if part.label in self.parts:
                raise InputError(f"Two parts have the label {part.label}.")
            if unknown := [label for label in part.needs if label not in self.parts]:
                raise InputError(
                    f"The `follow` of part {part.label} takes {listing(unknown)}, which is no earlier part."
                )
            part.question, self.parts[part.label] = self, part
        if not self.parts:
            raise InputError("A question needs at least one part.")

    def __getitem__(self, label: str) -> Part:
        if label not in self.parts:
            raise InputError(f"{self.id} has no part {label!r}. Its parts are {listing(self.parts, 20)}.")
        return self.parts[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    @property
    def marks(self) -> float:
        """The total of its parts' marks."""
        return sum(part.marks for part in self.parts.values())

    @cached_property
    def notation(self) -> Notation:
        """Every name that the question declares, or that any part's answer uses."""
        return self.notation_with({})

    def notation_with(self, define: Mapping[Any, Any]) -> Notation:
        """The notation with further definitions."""
        written = [(part, e) for part in self.parts.values() if isinstance(part, Symbolic) for e in part.expressions()]
        sources = [expression for _, expression in written]
        notation = reading.notation_for(
            self.assume, self.define | dict(define), self.given, self.indices, sources=sources
        )
        for part, expression in written:
            if part.kind == "formula" or not isinstance(expression, str):
                reading.authored(f"The answer to part {part.label}", expression, notation)
                continue
            try:
                (line,) = read_lines([expression], notation)
            except Unreadable as error:
                raise InputError(f"The answer to part {part.label} cannot be read. {error}") from None
            for side in line.sides[line.named :]:
                notation.learn(side)
        return notation

    @cached_property
    def symbols_shown(self) -> set[str]:
        """Every name in the mathematics of the statement and the prompts, or that a part's result may be given."""
        texts = [self.statement, *(part.prompt for part in self.parts.values())]
        shown = [latex for text in texts for latex in re.findall(r"\$+([^$]+)\$+", text)]
        shown += [name for part in self.parts.values() for name in getattr(part, "names", None) or ()]
        found: set[str] = set()
        # Commands that a typed answer cannot hold, such as \sim, only separate the names here.
        for piece in re.split(r"\\(?:sim|in|to|perp|mid|[cl]?dots|approx|q?quad)(?![a-z])|[,;=]", ",".join(shown)):
            with suppress(Unreadable):
                tokens = Scanner(normalised(piece), self.notation).tokens()
                found.update(token.text for token in tokens if token.kind in ("name", "call"))
        return found

    def heading(self) -> str:
        """The title with the level and marks, and the statement, in Markdown."""
        return f"## {self.title}\n\n`{self.id}` · {self.level} · {self.marks:g} marks\n\n{self.statement}"

    def _repr_markdown_(self) -> str:
        return "\n\n".join([self.heading(), *(part.markdown() for part in self.parts.values())])

    def __repr__(self) -> str:
        return f"{self.title} ({self.id}), with parts {', '.join(self.parts)}"
