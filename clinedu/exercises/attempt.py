"""One student's answers to one question. Marks and follow-through live here, for every use."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from clinedu.checker.feedback.verdict import Verdict, as_text
from clinedu.checker.trees.tree import LimitReached
from clinedu.errors import InputError
from clinedu.exercises.following import Route
from clinedu.exercises.other_parts import Written
from clinedu.exercises.question import Question

FOLLOWED = "This follows from your own earlier answer, so it earns its marks by follow-through."


def is_blank(answer: Any) -> bool:
    """Whether nothing was given."""
    return answer is None or answer is Ellipsis or (isinstance(answer, str) and not answer.strip())


@dataclass(frozen=True, repr=False)
class Mark:
    """What one part earned.

    Attributes
    ----------
    state
        "right", "follow-through", "partial", "wrong", "blank", "unreadable", "undecided", "written" or "self-marked".
    earned
        None where the part has not been marked, which is not the same as 0.
    """

    label: str
    state: str
    earned: float | None
    out_of: float
    verdict: Verdict

    def __bool__(self) -> bool:
        return self.earned == self.out_of

    @property
    def score(self) -> str:
        """The marks in words."""
        if self.earned is None:
            return f"Not marked (out of {self.out_of:g})."
        by = {"self-marked": ", by your own marking", "follow-through": ", by follow-through"}.get(self.state, "")
        return f"{self.earned:g} of {self.out_of:g} marks{by}."

    def __repr__(self) -> str:
        return f"{self.verdict!r}\n{self.score}"

    def _repr_html_(self) -> str:
        return self.verdict.html(extra=f"<p>{as_text(self.score)}</p>")


class Attempt:
    """Answers to a question's parts, in any order. It stores nothing on disk.

    >>> from clinedu import exercises
    >>> attempt = Attempt(exercises.get("cambridge-2010-37-5"))
    >>> attempt.answer("mean", "mu - sigma*psi(z)").state
    'partial'
    >>> attempt.answer("second-moment", "(mu - sigma*psi(z))^2 + sigma^2*(1 - psi(z)*(psi(z) - z))").state
    'follow-through'
    """

    def __init__(self, question: Question) -> None:
        self.question = question
        self.answers: dict[str, Any] = {}
        self.ticks: dict[str, list[int]] = {}
        self._verdicts: dict[str, Verdict] = {}

    def record(self, label: str, answer: Any) -> None:
        """Take an answer without marking it yet."""
        self.answers[self.question[label].label] = answer
        self._verdicts.pop(label, None)

    def answer(self, label: str, answer: Any) -> Mark:
        """Take an answer, in place of any earlier one, and mark it."""
        self.record(label, answer)
        return self[label]

    def self_mark(self, label: str, points: Iterable[int]) -> Mark:
        """Mark a written answer by the numbers of the checklist's points that it makes."""
        part, points = self.question[label], sorted(set(points))
        if not isinstance(part, Written):
            raise InputError(f"Part {label} is machine-marked.")
        if not set(points) <= set(range(1, len(part.checklist) + 1)):
            raise InputError(f"The checklist's points are numbered from 1 to {len(part.checklist)}.")
        self.ticks[label] = points
        return self[label]

    def __getitem__(self, label: str) -> Mark:
        part, answer = self.question[label], self.answers.get(label)
        if label in self.ticks and isinstance(part, Written):
            earned = part.marks * len(self.ticks[label]) / len(part.checklist)
            return Mark(label, "self-marked", earned, part.marks, Verdict("self-marked", ""))
        if is_blank(answer):
            return Mark(label, "blank", 0, part.marks, Verdict("blank", ""))
        verdict = self._verdict(label)
        if isinstance(part, Written):
            return Mark(label, "written", None, part.marks, replace(verdict, status="written"))
        if verdict.status == "wrong" and self._follows(label):
            verdict = Verdict("right", FOLLOWED, verdict.read_as, verdict.latex, cause="follow-through")
            return Mark(label, "follow-through", part.marks, part.marks, verdict)
        if verdict.credit:
            return Mark(label, "partial", verdict.credit, part.marks, verdict)
        return Mark(label, verdict.status, {"right": part.marks, "wrong": 0}.get(verdict.status), part.marks, verdict)

    def _verdict(self, label: str) -> Verdict:
        if label not in self._verdicts:
            self._verdicts[label] = self.question[label].check(self.answers[label])
        return self._verdicts[label]

    def _follows(self, label: str) -> bool:
        """Whether a wrong answer is what the student's own earlier answers lead to."""
        earlier = takewhile(label.__ne__, self.question)
        own = {
            need
            for need in earlier
            if not is_blank(self.answers.get(need)) and self._verdict(need).status in ("right", "wrong")
        }
        # A number that is right may still have been rounded.
        if not any(not self._verdict(need) or self.question[need].kind in ("number", "table") for need in own):
            return False
        return any(
            self._leads_here(label, route, own) for route in self.question.routes(label) if own & set(route.needs)
        )

    def _leads_here(self, label: str, route: Route, own: set[str]) -> bool:
        part, earlier = self.question[label], [self.question[need] for need in route.needs]
        if any(other.trivialises(self.answers[other.label]) for other in earlier if other.label in own):
            return False
        given = [self.answers[other.label] if other.label in own else other.answer for other in earlier]
        try:
            values = [p.carried(a) if route.is_declared else p.value(a) for p, a in zip(earlier, given, strict=True)]
            nearby = [
                _led_to(route, *values[:k], moved, *values[k + 1 :])
                for k, other in enumerate(earlier)
                if other.label in own and not self._verdict(other.label)
                for moved in other.roundings(given[k])
            ]
            return part.follows_through(part.reader.read(self.answers[label]), _led_to(route, *values), nearby)
        except (ArithmeticError, ValueError, TypeError, LimitReached):  # it leads nowhere, as a negative variance does
            return False

    @property
    def marks(self) -> dict[str, Mark]:
        """Each part's mark."""
        return {label: self[label] for label in self.question}

    @property
    def total(self) -> float:
        """The marks earned so far."""
        return sum(mark.earned or 0 for mark in self.marks.values())

    def __repr__(self) -> str:
        lines = (f"  {label}: {mark.state}. {mark.score}" for label, mark in self.marks.items())
        return "\n".join([f"{self.question.title}: {self.total:g} of {self.question.marks}", *lines])


def _led_to(route: Route, *earlier: Any) -> Any:
    import numpy as np

    with np.errstate(all="ignore"):
        return route.lead(*earlier)
