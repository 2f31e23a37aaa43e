"""review.csv: the instructor's list of parts to mark, where they also override any mark.

Each row names the run that wrote it. The record says what that run showed, so any copy, however old, yields exactly
what was typed in it, and about which answer.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from clinedu.checker.feedback.verdict import printable
from clinedu.classroom import spreadsheets
from clinedu.classroom.assignment import Assignment, Student
from clinedu.classroom.book import NO_SCRIPT, Book, Outcome, Row
from clinedu.classroom.decisions import decide, dispute, in_words, on_show, same
from clinedu.classroom.record import Choice, Run
from clinedu.classroom.scripts import Script, shortened
from clinedu.errors import InputError, counted, listing

COLUMNS = ("id", "name", "part", "mark", "out of", "comment", "why", "answer", "paper", "list")
CLEAR = "clear"


def edition(run: Run) -> str:
    """The name of the list that a run writes."""
    return f"list-{run.number}-{run.tag}"


def parse(text: str, path: Path) -> spreadsheets.Sheet:
    """The table in a review list."""
    wanted = "the columns id, part and mark. Delete it to have it written afresh"
    return spreadsheets.parse(text, path, lambda header: {"id", "part", "mark"} <= set(header), wanted)


def take_up(book: Book, path: Path, text: str, *, written_by: int = 0) -> None:
    """Record what was typed in a list. `written_by` is the run that it shows, for a list too old to say."""
    sheet = parse(text, path)
    runs = {spreadsheets.heading(edition(run)): run.number for run in book.record.all(Run)}
    named = {*sheet.header, *map(spreadsheets.heading, {cells.get("list", "") for _, cells in sheet.rows})}
    oldest = min((runs[name] for name in named if name in runs), default=written_by)
    parts = {key.casefold(): key for key in book.made.worth}
    row_at = cache(lambda code, run: book.row(book.made.by_code[code], run or max(runs.values())))
    entries, outdated, emptied = 0, [], 0
    for number, cells in sheet.rows:
        own = runs.get(spreadsheets.heading(cells.get("list", "")), 0)
        try:
            entered = _entered(cells)
            if not entered and not (own and cells.get("why", "").startswith("Marked by hand")):
                continue
            student = _student(book.made, cells)
            if (key := parts.get(cells["part"].casefold())) is None:
                raise InputError(f"there is no part {cells['part']!r}. The parts are {listing(book.made.worth, 60)}.")
            since = own or (0 if cells.get("list") else oldest)
            seen = row_at(student.code, since)
            emptied += bool(own and "mark" not in entered and "mark" in on_show(seen.outcomes[key]))
            doubt = "" if own else _doubt(book, seen, key, cells, dated=bool(since))
            added = decide(book, seen, key, entered, since=since, who=path.name, doubt=doubt)
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from None
        entries += bool(added)
        if added and seen.outcomes[key].answer != book.row(student).outcomes[key].answer:
            outdated.append(f"{student.id} {key}")
    if entries:
        book.record.keep(text.encode())
        book.notices.append(f"Took up {counted(entries, 'row')} of {path.name}.")
    if outdated:
        book.notices.append(f"Kept, but not counted, since the answer has changed: {listing(outdated)}.")
    if emptied:
        book.notices.append(f"An emptied cell erases nothing. To take a mark back, type {CLEAR} in its place.")


def _entered(cells: dict[str, str]) -> dict[str, Any]:
    entered: dict[str, Any] = {name: cells[name] for name in ("mark", "comment") if cells.get(name)}
    for name, text in entered.items():
        if text.casefold() == CLEAR:
            entered[name] = None
        elif name == "mark":
            if (mark := number_in(text)) is None:
                raise InputError(f"the mark must be a number from 0 to the part's marks, or empty; got {text!r}.")
            entered[name] = mark
    return entered


def number_in(text: str) -> float | None:
    """The mark in a cell, with a decimal point or comma."""
    return float(text.replace(",", ".")) if re.fullmatch(r"(\d+|\d*[.,]\d+)([eE][+-]?\d+)?", text) else None


def _student(made: Assignment, cells: dict[str, str]) -> Student:
    if not (code := cells.get("paper", "").casefold()):
        return made.student(cells["id"])
    if code not in made.by_code:
        raise InputError(f"{code} is no paper of this assignment. Is this the list of another?")
    coded, called = made.by_code[code], made.called(cells["id"])
    if called and coded not in called:
        raise InputError(f"the paper code is {coded.id}'s. In a row that you add, leave that cell empty.")
    return coded


def _doubt(book: Book, seen: Row, key: str, cells: dict[str, str], *, dated: bool) -> str:
    """Any reason to think that a row which does not name its list is about something other than what was `seen`."""
    out_of = number_in(cells.get("outof", ""))
    if out_of and not same(out_of, seen.outcomes[key].out_of):
        return f"in a row that says out of {out_of:g}"
    if cells.get("answer"):
        script = seen.script or Script()
        forms = ("\n--- or ---\n".join(script.texts(key) or ()), script.text(key), _for_cell(script.for_marker(key)))
        fits = cells["answer"] in map(spreadsheets.tidy, forms)
    else:
        choices = book.record.all(Choice, paper=seen.student.code)
        answers = {Script.from_json(c.script).answer_id(key) if json.loads(c.files) else NO_SCRIPT for c in choices}
        fits = dated or len(answers) < 2
    return "" if fits else "in a row that may be about another answer"


def _for_cell(text: str) -> str:
    return shortened(printable(text.expandtabs(4)))


def _why(outcome: Outcome, fault: str) -> str:
    if outcome.judgement:
        earned = outcome.judgement.earned
        why = outcome.why or ("" if earned is None else f"The checker gave {earned:g}.")
    else:
        why = fault or "No submission."
    gave = " and ".join(in_words(each) for each in outcome.withdrawn if each.field != "note")
    notes = " ".join(each.value for each in outcome.withdrawn if each.field == "note")
    withdrawn = f"The answer has changed since you gave {gave}." if gave else notes
    by_hand = "Marked by hand." if "mark" in on_show(outcome) else ""
    return _for_cell(" ".join(filter(None, [by_hand, dispute(outcome), withdrawn, why])))


def _lines(rows: list[Row], parts: Iterable[str], unreadable: set[str], name: str) -> Iterator[tuple[Any, ...]]:
    for key in parts:
        for row in rows:
            outcome, student = row.outcomes[key], row.student
            fault = "The file cannot be read." if not row.script and student.code in unreadable else ""
            if fault or outcome.why or outcome.decided or outcome.conflicts or outcome.withdrawn:
                answer = _for_cell(row.script.for_marker(key)) if row.script else ""
                entry = (on_show(outcome).get("mark"), outcome.out_of, outcome.comment, _why(outcome, fault))
                yield student.id, student.name, key, *entry, answer, student.code, name


def content(book: Book, rows: list[Row]) -> bytes:
    """The list as it stands."""
    name = edition(book.record.all(Run)[-1])
    unreadable = {file.paper for file in book.waiting() if file.fault}
    lines = list(_lines(rows, book.made.worth, unreadable, name))
    # A list with no rows must still say which it is, for the sake of any row that is added to it.
    return spreadsheets.encoded([COLUMNS if lines else (*COLUMNS[:-1], name), *lines])
