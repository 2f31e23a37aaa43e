"""A student's standing in the whole course."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import pandas as pd

from clinedu.exercises import catalogue
from clinedu.exercises.history import best_standing, by_part
from clinedu.exercises.question import LEVELS, Question
from clinedu.exercises.record import Record
from clinedu.exercises.sitting import Sitting, sittings
from clinedu.inference.results import Result

SLIPS = {
    "sign": "A wrong sign",
    "reciprocal": "A fraction upside down",
    "complement": "A probability in place of one minus it",
    "factor": "Out by a constant factor",
    "power": "A wrong power, or a missing root",
    "log": "A log too many or too few",
    "figures": "Too few figures",
    "rounding": "Rounding too early",
    "close": "Rounding too early",
    "scale": "A wrong power of ten",
    "off by one": "A count that is out by one",
    "brackets": "Missing brackets",
    "unfinished": "Stopping before the end",
    "order": "Things in the wrong order",
    "missing term": "A missing term",
    "extra term": "A term too many",
    "missing factor": "A missing factor",
    "extra factor": "A factor too many",
    "missing symbol": "A symbol left out",
    "extra symbol": "A symbol that does not belong",
    "symbol": "One symbol in place of another",
    "swap": "Two symbols that changed places",
    "operation": "Adding in place of multiplying, or the reverse",
    "transpose": "A missing or misplaced transpose",
    "exception": "Code that raises an error",
    "no return": "A function that returns nothing",
}


@dataclass(frozen=True)
class Slip:
    """A kind of slip, in Markdown, with how many different answers had it, and in which questions."""

    words: str
    count: int
    questions: tuple[Question, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Result):
    """A student's standing. A row holds a question, whether it was tried, its marks, and those self-marked.

    `exams` pairs each sitting that was handed in with its marks, and `here` is a sheet's own total and its most.
    """

    rows: tuple[tuple[Question, bool, float, float], ...]
    exams: tuple[tuple[Sitting, float], ...] = ()
    slips: tuple[Slip, ...] = ()
    after_solution: tuple[float, ...] = ()
    here: tuple[float, float] | None = None

    def summary(self) -> pd.DataFrame:
        """Marks by topic."""
        table = pd.DataFrame(
            [(q.topic, 1, tried, earned >= q.marks, earned, own, q.marks) for q, tried, earned, own in self.rows],
            columns=["topic", "questions", "tried", "finished", "marks", "of them self-marked", "out of"],
        )
        return table.groupby("topic", sort=False).sum()

    def in_topic(self, topic: str) -> list[tuple[Question, bool, float, float]]:
        """The rows of one topic."""
        return [row for row in self.rows if row[0].topic == topic]

    @property
    def next(self) -> list[str]:
        """Up to three questions to try: those begun and not finished, then the rest in the course's order."""
        waiting = [
            (q.id.startswith("mock"), not tried, q.lesson, LEVELS.index(q.level), q.id)
            for q, tried, earned, _ in self.rows
            if earned < q.marks
        ]
        return [entry[-1] for entry in sorted(waiting)[:3]]

    def _heading(self) -> str:
        return "Your progress" + (f": {self.here[0]:g} of {self.here[1]:g} marks here" if self.here else "")

    def _remarks(self) -> list[str]:
        exams = [f"{sitting.title}: {earned:g} of {sitting.marks:g}." for sitting, earned in self.exams]
        return [*exams, f"Try next: {', '.join(self.next)}." if self.next else "You have finished every question."]

    def _repr_html_(self) -> str:
        from clinedu.exercises.page.rendering import standalone

        return standalone("progress", summary=self, live=False)


@cache
def _bank() -> dict[str, Question]:
    questions = sorted(map(catalogue.get, catalogue.bank()), key=catalogue_order)
    return {question.id: question for question in questions}


def catalogue_order(question: Question) -> tuple:
    """Sorts by topic, and then as the topic's sheet does, with the mock exams' questions last."""
    topic, is_mock = catalogue.TOPICS.index(question.topic), question.id.startswith("mock")
    return topic, is_mock, question.lesson, LEVELS.index(question.level), question.id


def sitting_total(record: Record, sitting: Sitting) -> float:
    """The marks of a sitting that was handed in, as they were given, with its self-marking."""
    parts = (by_part(record.all(attempt=key, question=id)) for id, key in sitting.attempts.items())
    marks = (history.last("mark", "ticks") for each in parts for history in each.values())
    return sum(mark.data["earned"] or 0 for mark in marks if mark)


def _slips(record: Record) -> tuple[Slip, ...]:
    """The five commonest slips that were made in more than one place, or on more than one attempt."""
    places: dict[str, dict[tuple[str, str, str], None]] = defaultdict(dict)
    for mark in record.all("mark"):
        if mark.share is not None and mark.share < 1 and mark.question in _bank():
            verdict = mark.data.get("verdict", {})
            words = verdict["advice"] if verdict.get("cause") == "named mistake" else SLIPS.get(verdict.get("cause"))
            if words:
                places[words][mark.question, mark.attempt, mark.part] = None
    slips = (
        Slip(words, len(found), tuple(_bank()[id] for id in dict.fromkeys(place[0] for place in found)))
        for words, found in places.items()
        if len(found) > 1
    )
    return tuple(sorted(slips, key=lambda slip: -slip.count)[:5])


def summarise(record: Record) -> Summary:
    """What the record says of every question in the bank."""
    best = [(question, best_standing(record, question)) for question in _bank().values()]
    return Summary(
        tuple((q, bool(found), found.earned if found else 0, found.self_marked if found else 0) for q, found in best),
        tuple((sitting, sitting_total(record, sitting)) for sitting in sittings(record) if sitting.ended),
        _slips(record),
        tuple(found.after_solution if found else 0 for _, found in best),
    )
