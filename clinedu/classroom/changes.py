"""Every change to a total, found by comparing the marks with those last recorded, whatever its cause."""

import json
from collections.abc import Iterable
from typing import Any

from clinedu.classroom.book import NOT_MARKED, Book, Row
from clinedu.classroom.record import Change

DROPPED = "dropped"
CARRIED = "carried over from format 1"


def marks_in(row: Row) -> dict[str, list[Any]]:
    """Each part's mark and what it is out of, for the parts that have one."""
    return {key: [each.earned, each.out_of] for key, each in row.outcomes.items() if each.earned is not None}


def differences(before: dict[str, list[Any]], after: dict[str, list[Any]]) -> str:
    """The parts whose marks differ, in words."""

    def worded(mark: list[Any] | None, other: list[Any] | None) -> str:
        if mark is None:
            return NOT_MARKED
        return f"{mark[0]:g} of {mark[1]:g}" if other and other[1] != mark[1] else f"{mark[0]:g}"

    pairs = {key: (before.get(key), after.get(key)) for key in before | after}
    return "; ".join(f"{key} {worded(a, b)} -> {worded(b, a)}" for key, (a, b) in pairs.items() if a != b)


def note_changes(book: Book, rows: Iterable[Row]) -> None:
    """Add a `Change` for each student whose marks are not those last recorded."""
    last = {change.paper: change for change in book.record.all(Change)}
    for row in rows:
        code, marks = row.student.code, marks_in(row)
        before, total = (json.loads(last[code].marks), last[code].after) if code in last else ({}, NOT_MARKED)
        now = DROPPED if row.student.dropped and (marks or before) else row.total
        if (marks, now) != (before, total):
            why = ", and ".join(book.reasons.pop(code, {})) or "this version of clinedu reads the record differently"
            parts = differences(before, marks) if code in last else ""
            book.record.add(
                Change, paper=code, marks=json.dumps(marks), before=total, after=now,
                why=f"{why}: {parts}" if parts else why,
            )  # fmt: skip


def untold(book: Book) -> list[Change]:
    """The changes that no command has reported yet, which include those of one that was killed."""
    told = int(book.record.shown("console").get("change", 0))
    return [change for change in book.record.all(Change) if change.number > told and change.why != CARRIED]


def note_told(book: Book) -> None:
    """Note that every change has been reported."""
    if last := book.record.last(Change):
        book.record.show("console", {"change": str(last.number)})
