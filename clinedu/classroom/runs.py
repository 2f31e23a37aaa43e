"""The order in which every command works, so that one which is killed at any point loses nothing.

It opens the record, takes up the review lists, does its own work, and commits. Only then does it write its files and
report. Those are views of the record, and the next command makes good any that are missing.
"""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clinedu.checker.feedback.verdict import printable
from clinedu.classroom import changes, migration, review, spreadsheets, views
from clinedu.classroom.assignment import FORMAT, SETTING, Assignment
from clinedu.classroom.book import Book
from clinedu.classroom.plan import Plan
from clinedu.classroom.record import RECORD, Setting, fingerprint, open_record
from clinedu.classroom.report import Report
from clinedu.documents.storage import Damaged, load_versioned, write_atomically
from clinedu.errors import InputError

Tell = Callable[[str], object]


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A class's questions stay in memory for its feedback, and searching them for garbage took a tenth of a run."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def open_book(folder: Path, command: str, *, progress: bool = True, plan: Plan | None = None) -> Iterator[Book]:
    """The marking in a folder, of any format. With a `plan`, the folder may be empty, and then so is the class."""
    missing = InputError(f"{folder} has no {SETTING}. Name the folder that clinedu assign wrote.")
    if not (plan or (folder / RECORD).is_file() or (folder / SETTING).is_file()):
        raise missing
    with _collecting_seldom(), open_record(folder, command) as record:
        if setting := record.last(Setting):
            with suppress(Damaged, FileNotFoundError):  # it is only a view, unless a later clinedu wrote it
                load_versioned(folder / SETTING, FORMAT)
            made = Assignment.from_json(json.loads(record.content(setting.content)))
            yield Book(folder, record, made, progress=progress)
        elif (folder / SETTING).is_file():
            book = Book(folder, record, Assignment.load(folder), progress=progress)
            migration.carry_over(book, plan)
            yield book
        elif plan:
            yield Book(folder, record, Assignment(plan, [], {}), progress=progress)
        else:
            raise missing


def take_up_lists(book: Book) -> None:
    """Record what has been typed in review.csv, and in any list that had to be put beside it."""
    written = book.record.shown("review.csv")
    for path in views.copies(book.folder / "marks" / "review.csv"):
        if path in book.lists:
            continue
        try:
            # The bytes are read first. If a save comes between, the file is found to have changed, and is left.
            content = path.read_bytes()
            if fingerprint(content) not in written:
                review.take_up(book, path, spreadsheets.text_of(path))
            book.lists[path] = content
        except PermissionError:
            book.notices.append(f"{path.name} cannot be read while it is open. Close it, and run clinedu mark again.")


def finish(book: Book, tell: Tell | None, *, first: Callable[[], None] | None = None) -> Report:
    """Commit, write the views, and report. `first` writes any files of the command's own."""
    marking = book.begun
    rows = [book.row(student) for student in book.made.everyone]
    changes.note_changes(book, rows)
    book.record.commit()
    for folder in (book.folder, book.folder / "marks"):  # left by a command that was killed
        for partial in folder.glob(".*.partial"):
            partial.unlink()
    setting, content = book.folder / SETTING, book.made.to_json()
    if not setting.exists() or setting.read_bytes() != content:
        write_atomically(setting, content)
    if first:
        first()
    rows = [row for row in rows if not row.student.dropped]
    report = Report(book.made, rows, book.waiting(), changes.untold(book), book.notices, book.folder / "marks")
    if marking:
        views.write(book, report)
    if tell and (text := repr(report) if marking else printable("\n".join(book.notices))):
        tell(text)
    changes.note_told(book)
    book.record.commit()
    return report
