"""review.csv: the instructor's list of parts to mark, where they also override any mark."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from clinedu.classroom import spreadsheets
from clinedu.classroom.assignment import Assignment, Student
from clinedu.errors import InputError, listing

COLUMNS = ("id", "name", "part", "mark", "out of", "comment", "why", "answer", "paper")


@dataclass
class Decision:
    """What the instructor entered for one part. `withdrawn` tells of a mark that was given to an earlier answer."""

    mark: float | None = None
    comment: str = ""
    withdrawn: str = ""


Decisions = dict[str, dict[str, Decision]]
"""By paper code, then QUESTION.PART."""


def take_up(path: Path, assignment: Assignment, decisions: Decisions) -> None:
    """Put the file's marks and comments into `decisions`. A row that was deleted changes nothing."""
    wanted = "the columns id, part and mark. Delete it to have it written afresh"
    rows = spreadsheets.read(path, lambda header: {"id", "part", "mark"} <= set(header), wanted)
    by_code = {student.code: student for student in assignment.students}
    by_id: dict[str, list[Student]] = {}
    for student in assignment.students:  # a spreadsheet drops leading zeros
        by_id.setdefault(student.id.casefold().lstrip("0"), []).append(student)
    parts = {key.casefold(): key for key in assignment.worth}
    entered: dict[tuple[str, str], tuple[int, float | None, str]] = {}
    for number, row in rows:
        place, named = f"{path}, row {number}", by_id.get(row["id"].casefold().lstrip("0"), [])
        coded = by_code.get(row.get("paper", "").casefold())
        if coded and named and coded not in named:
            raise InputError(f"{place}: the paper code is {coded.id}'s. In a row that you add, leave that cell empty.")
        found = [coded] if coded else [s for s in named if s.id.casefold() == row["id"].casefold()] or named
        if len(found) != 1:
            raise InputError(f"{place}: no student has the id {row['id']!r}.")
        if (key := parts.get(row["part"].casefold())) is None:
            raise InputError(
                f"{place}: there is no part {row['part']!r}. The parts are {listing(assignment.worth, 60)}."
            )
        mark = _mark(row["mark"], assignment.worth[key], place)
        earlier, other, comment = entered.get((found[0].code, key), (0, None, ""))
        if None not in (mark, other) and mark != other:
            raise InputError(f"{place}: row {earlier} gives this part another mark. Delete one of them.")
        entered[found[0].code, key] = (number, other if mark is None else mark, row.get("comment") or comment)
    for (code, key), (_, mark, comment) in entered.items():
        earlier_note = decisions.setdefault(code, {}).pop(key, Decision()).withdrawn
        if mark is not None or comment or earlier_note:
            decisions[code][key] = Decision(mark, comment, earlier_note if mark is None else "")


def _mark(text: str, worth: float, place: str) -> float | None:
    if not text:
        return None
    if not re.fullmatch(r"\d+|\d*[.,]\d+", text) or float(text.replace(",", ".")) > worth:
        raise InputError(f"{place}: the mark must be a number from 0 to {worth:g}, or empty; got {text!r}.")
    return float(text.replace(",", "."))


def write(path: Path, rows: Iterable[tuple[Student, str, float, Decision, str, str]]) -> None:
    """Write a row for each student, part, its worth, the decision so far, the reason and the answer."""
    lines = (
        (
            s.id,
            s.name,
            key,
            decision.mark,
            worth,
            decision.comment,
            f"{decision.withdrawn} {why}".strip(),
            answer,
            s.code,
        )
        for s, key, worth, decision, why, answer in rows
    )
    spreadsheets.write(path, [COLUMNS, *lines])
