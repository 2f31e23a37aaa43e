"""What every kind of part has: marks, hints, named mistakes, a solution and an independent check."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from clinedu.checker.feedback.verdict import Verdict, guarded
from clinedu.checker.reading.asked import Asked
from clinedu.errors import InputError
from clinedu.exercises.reader import Reader
from clinedu.exercises.scope import Scope


class Mistake(NamedTuple):
    """A wrong answer that students really give, Markdown that points at the slip, and any `marks` that it earns."""

    answer: Any
    feedback: str
    marks: float = 0


class Root(NamedTuple):
    """What a formula's `follow` returns if its answer is whatever value of `unknown` makes an `expression` zero."""

    expression: Any
    unknown: Any


class Independent:
    """Another route to a part's answer, such as quadrature, an optimiser, enumeration or simulation.

    For a formula, each of `points` maps names to values, as for `clinedu.symbolic.evaluate`, and `function`
    receives those that it has parameters for. For a Python function, each is a tuple of arguments. For a
    number, table or choice there are none, and `function` takes no arguments.
    """

    def __init__(self, function: Callable[..., Any], *points: Any, rtol: float = 1e-6, atol: float = 1e-9) -> None:
        self.function, self.points, self.rtol, self.atol = function, points, rtol, atol


def prose(text: str) -> str:
    """Markdown without the indentation of the Python file that holds it."""
    # A tab that is not indentation was a \t of LaTeX. It must survive, for verification to report it.
    return inspect.cleandoc(re.sub(r"(?<![\n\t])\t", "\0", text)).replace("\0", "\t")


@dataclass(repr=False, eq=False)
class Part:
    """One part of a question. All text is Markdown with $mathematics$.

    Attributes
    ----------
    hints
        From a nudge to the method.
    follow
        For follow-through: this part's answer as a function of earlier answers, whose labels name its
        parameters (with _ for -). Without it, the plainer ways of building on an earlier answer are found unaided.
    """

    _documented: ClassVar = ("check", "typed", "worked")  # the other methods serve marking, and may change
    kind: ClassVar[str]
    label: str
    prompt: str
    _: KW_ONLY
    answer: Any = None
    marks: float = 1
    hints: Sequence[str] = ()
    solution: str = ""
    mistakes: Sequence[Mistake] = ()
    follow: Callable[..., Any] | None = None
    verify: Independent | None = None
    scope: Scope = field(init=False, default_factory=Scope)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", str(self.label)):
            raise InputError(f"A label is lower-case letters, digits and hyphens; got {self.label!r}.")
        if isinstance(self.hints, str):
            raise InputError(f"The hints of part {self.label} must be a list of strings.")
        self.prompt, self.solution = prose(self.prompt), prose(self.solution)
        self.hints = tuple(map(prose, self.hints))

    def __repr__(self) -> str:
        return f"[{self.label}] {self.prompt}"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    @cached_property
    def reader(self) -> Reader:
        """How this part reads what is typed."""
        return Reader(self.kind)

    @property
    def asked(self) -> Asked:
        """What the question's text says of this part's answer."""
        return self.scope.asked(self.label, self.prompt, getattr(self, "names", None) or ())

    def check(self, answer: Any) -> Verdict:
        """The verdict on an answer. It stores nothing, and knows nothing of other parts."""

        def judge() -> Verdict:
            read = self.reader.read(answer)
            verdict = self.judge(read, self.answer)
            if verdict.status != "wrong":
                return verdict
            if mistake := next((m for m in self.mistakes if self.matches(read, m.answer)), None):
                named = replace(verdict, finding="", advice=prose(mistake.feedback), cause="named mistake", credit=0)
                verdict = replace(named, credit=max(verdict.credit, min(mistake.marks, self.most_credit)))
            return self.credit(read, verdict)

        return guarded(judge)

    def judge(self, read: Any, reference: Any) -> Verdict:
        """The verdict on what was read, were `reference` the answer."""
        raise NotImplementedError

    def credit(self, read: Any, verdict: Verdict) -> Verdict:
        """The verdict on a wrong answer, with any marks for what is right in it."""
        return verdict

    @property
    def most_credit(self) -> float:
        """The most that a wrong answer can earn."""
        return self.marks - (1 if self.marks > 1 else self.marks / 2)

    def by_entries(self, verdict: Verdict, are_right: Sequence[bool]) -> Verdict:
        """The verdict on a wrong table or matrix, with whole marks in proportion to the entries that are right."""
        credit = min(self.marks * sum(are_right) // max(len(are_right), 1), self.most_credit)
        return replace(verdict, credit=max(verdict.credit, credit))

    def value(self, answer: Any) -> Any:
        """What an answer comes to, for follow-through that is found unaided."""
        return self.carried(answer)

    def roundings(self, answer: Any) -> list[Any]:
        """What `carried` would give at the ends of the range that rounds to this answer."""
        return []

    def trivialises(self, answer: Any) -> bool:
        """Whether a wrong answer leaves later parts nothing to work out, as a lone symbol does."""
        return False

    def matches(self, read: Any, reference: Any) -> bool:
        """Whether what was read is this answer."""
        return bool(self.judge(read, reference))

    def carried(self, answer: Any) -> Any:
        """An answer as a later part's `follow` receives it."""
        return self.reader.read(answer)

    def follows_through(self, read: Any, reference: Any, nearby: Sequence[Any] = ()) -> bool:
        """Whether what was read earns the marks, given the `reference` that earlier answers lead to.

        `nearby` is what they lead to from the ends of the ranges that round to them, in pairs.
        """
        return self.matches(read, reference)

    @property
    def needs(self) -> list[str]:
        """The labels of the parts that `follow` takes."""
        return [name.replace("_", "-") for name in inspect.signature(self.follow).parameters] if self.follow else []

    def typed(self, answer: Any) -> str:
        """An answer as a student would type it in a cell."""
        return str(answer)

    def instruction(self) -> str:
        """How to give the answer."""
        return ""

    def markdown(self) -> str:
        """The prompt, with its label, marks and instruction."""
        marks = f"{self.marks:g} mark{'s' * (self.marks != 1)}"
        instruction = f"\n\n*{self.instruction()}*" if self.instruction() else ""
        return f"**({self.label})** [{marks}] {self.body()}{instruction}"

    def body(self) -> str:
        """The prompt, with anything that belongs under it."""
        return self.prompt

    def shown_answer(self) -> str:
        """The model answer, in Markdown."""
        return rf"**Answer:** $\displaystyle {self.latex()}$"

    def latex(self) -> str:
        """The model answer, typeset."""
        return self.reader.preview(self.typed(self.answer)).latex

    def worked(self) -> str:
        """The solution, ending with the answer that the checker holds."""
        return f"{self.solution}\n\n{self.shown_answer()}".strip()

    def claims(self, verify: Independent) -> Iterator[tuple[Any, Any]]:
        """Pairs of values that must agree: from the model answer, and from the independent route."""
        yield self.answer, verify.function()
