"""Marking again with today's questions and checker, which happens only once the instructor has seen the effect."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from clinedu.checker.feedback.verdict import printable
from clinedu.classroom.book import Book, Row, rescaled
from clinedu.classroom.changes import differences, marks_in
from clinedu.classroom.marking import judged, with_progress
from clinedu.classroom.record import Decision, Judgement
from clinedu.errors import counted

Accept = bool | Callable[[str], bool]
"""Whether to re-mark, or a function that is shown the differences and says whether."""


@dataclass(frozen=True)
class _Fresh:
    row: Row
    judgements: list[dict]


def offer(book: Book, questions: Collection[str], accept: Accept) -> None:
    """Work out what re-marking these questions would change, and make the change if it is accepted."""
    keys = [key for id in questions for key in book.made.parts[id]]
    fresh = []
    for student in with_progress(book, book.made.everyone, "Re-marking"):
        row = book.row(student)
        fresh.append(_Fresh(row, list(judged(book, student, row.script, keys)) if row.script else []))
    with book.record.trial():
        lines = [line for each in fresh if (line := _difference(each.row, _apply(book, each, keys)))]
    shown = printable("\n".join([f"Re-marking changes the marks of {counted(len(lines), 'student')}:", *lines]))
    if not lines:
        book.notices.append(f"Re-marking {', '.join(questions)} changes no mark.")
    elif not (accept(shown) if callable(accept) else accept):
        book.notices += [] if callable(accept) else [shown]
        book.notices.append(f"Nothing was re-marked. To make these changes, run: clinedu remark {book.folder}")
        return
    for each in fresh:
        if marks_in(_apply(book, each, keys)) != marks_in(each.row):
            book.explain(each.row.student, "re-marked")


def _apply(book: Book, fresh: _Fresh, keys: list[str]) -> Row:
    student = fresh.row.student
    for judgement in fresh.judgements:
        book.record.add(Judgement, **judgement | {"remarking": True})
    for key in keys:  # a mark given without a script has no judgement to say what it is now out of
        outcome, worth = fresh.row.outcomes[key], book.made.worth[key]
        if not fresh.row.script and "mark" in outcome.decided and outcome.out_of != worth:
            given = book.record.all(Decision, paper=student.code, part=key, answer=outcome.answer, field="mark")
            last = [each for each in given if not each.conflict][-1]
            scaled = last._replace(value=rescaled(last, worth), out_of=worth, who="re-marking")
            book.record.add(Decision, **scaled._asdict())
    return book.row(student)


def _difference(before: Row, after: Row) -> str:
    parts = differences(marks_in(before), marks_in(after))
    if not parts and before.out_of == after.out_of:
        return ""
    dropped = ", dropped" if before.student.dropped else ""
    return f"  {before.student}{dropped}: {before.total} -> {after.total}" + (f" ({parts})" if parts else "")
