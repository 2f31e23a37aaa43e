"""A question: a statement, the meaning of its symbols, and its parts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from clinedu.checker.reading import authoring
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import typesetting
from clinedu.errors import InputError, listing, require_choice
from clinedu.exercises import following
from clinedu.exercises.formula_parts import Symbolic
from clinedu.exercises.part import Part, prose
from clinedu.exercises.scope import Scope

LEVELS = ("warm-up", "standard", "exam")


def tex(expression: Any) -> str:
    """LaTeX for a sympy expression or typed text, so that a solution can quote a formula and not retype it.

    >>> tex("d/T")
    '\\\\frac{d}{T}'
    """
    return typesetting.latex(authoring.authored("The expression", expression, Notation()).node)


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
    model
        A `clinedu.Model`, or its text, against which each `Claim` part is marked and verified.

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
        model: Any = None,
    ) -> None:
        require_choice("level", level, LEVELS)
        self.title, self.statement, self.level, self.lesson = title, prose(statement), level, lesson
        self.scope = scope = Scope(self.statement, assume, dict(define or {}), given, indices)
        scope.model = prose(getattr(model, "text", model) or "")
        self.values: dict[str, Any] = {}
        self.parts: dict[str, Part] = {}
        self._routes: dict[str, list[following.Route]] = {}
        for part in parts:
            if part.label in self.parts:
                raise InputError(f"Two parts have the label {part.label}.")
            if unknown := [label for label in part.needs if label not in self.parts]:
                raise InputError(
                    f"The `follow` of part {part.label} takes {listing(unknown)}, which is no earlier part."
                )
            part.scope, self.parts[part.label] = scope, part
            scope.prompts[part.label], scope.names[part.label] = part.prompt, getattr(part, "names", None) or ()
            if isinstance(part, Symbolic):
                scope.expressions[part.label] = part.expressions()
                scope.working |= {part.label} if part.kind == "working" else set()
        if not self.parts:
            raise InputError("A question needs at least one part.")

    def __getitem__(self, label: str) -> Part:
        if label not in self.parts:
            raise InputError(f"{self.id} has no part {label!r}. Its parts are {listing(self.parts, 20)}.")
        return self.parts[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def routes(self, label: str) -> list[following.Route]:
        """The ways in which a part's answer is built on earlier ones."""
        if label not in self._routes:
            self._routes[label] = list(following.routes(self[label], self._before(label)))
        return self._routes[label]

    def depends_on(self, label: str) -> list[str]:
        """The earlier parts that a part may use, directly or through others, in order."""
        direct = {need for route in self.routes(label) for need in route.needs}
        direct |= set(following.referred_to(self[label], self._before(label)))
        every = direct.union(*map(self.depends_on, direct))
        return [other for other in self.parts if other in every]

    def _before(self, label: str) -> list[Part]:
        return list(takewhile(lambda part: part.label != label, self.parts.values()))

    @property
    def marks(self) -> float:
        """The total of its parts' marks."""
        return sum(part.marks for part in self.parts.values())

    def heading(self) -> str:
        """The title with the level and marks, and the statement, in Markdown."""
        return f"## {self.title}\n\n`{self.id}` · {self.level} · {self.marks:g} marks\n\n{self.statement}"

    def _repr_markdown_(self) -> str:
        return "\n\n".join([self.heading(), *(part.markdown() for part in self.parts.values())])

    def __repr__(self) -> str:
        return f"{self.title} ({self.id}), with parts {', '.join(self.parts)}"
