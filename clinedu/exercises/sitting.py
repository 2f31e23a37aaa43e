"""One sitting of an exam, from Start to Hand in."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clinedu.exercises.question import Question
from clinedu.exercises.record import Entry, Record, digest, entry


@dataclass(frozen=True)
class Sitting:
    """`attempts` names the sitting's own attempt at each question. Times are in seconds since 1970."""

    key: str
    title: str
    minutes: float
    marks: float
    attempts: dict[str, str]
    started: float
    ended: float | None = None

    @classmethod
    def running(cls, record: Record, ids: Iterable[str]) -> "Sitting | None":
        """The sitting of these questions that has not been handed in."""
        return next((sitting for sitting in sittings(record, ids) if not sitting.ended), None)

    @classmethod
    def start(cls, record: Record, questions: Sequence[Question], title: str, minutes: float) -> "Sitting":
        """Start the clock on a clean paper, or on the answers of an exam that was left open in format 1."""
        key = secrets.token_hex(8)
        attempts = {question.id: left_open(record, question) or key for question in questions}
        marks = sum(question.marks for question in questions)
        paper = digest(sorted(attempts))
        began = entry("start", "", key, text=paper, title=title, minutes=minutes, marks=marks, attempts=attempts)
        record.add(
            began,
            *(
                entry("open", question.id, key, version=question.version, values=question.values, exam=True)
                for question in questions
                if attempts[question.id] == key
            ),
        )
        return cls(key, title, minutes, marks, attempts, began.time)

    def ending(self) -> Entry:
        """The entry that hands this sitting in."""
        return entry("hand-in", "", self.key)


def sittings(record: Record, ids: Iterable[str] | None = None) -> list[Sitting]:
    """The sittings of the paper that has these questions, or of every paper, oldest first."""
    ended = {each.attempt: each.time for each in reversed(record.all("hand-in"))}
    starts = record.all("start") if ids is None else record.all("start", text=digest(sorted(ids)))
    return [Sitting(each.attempt, **each.data, started=each.time, ended=ended.get(each.attempt)) for each in starts]


def left_open(record: Record, question: Question) -> str | None:
    """An exam attempt at this question that belongs to no sitting, as format 1 had none."""
    taken = {sitting.attempts.get(question.id) for sitting in sittings(record)}
    wanted = {"version": question.version, "values": question.values, "exam": True}
    opened = reversed(record.all("open", question=question.id))
    return next((each.attempt for each in opened if each.attempt not in taken and each.data == wanted), None)
