"""The marks folder. Every file in it is a view of the record, and can be written again."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clinedu.classroom import review, spreadsheets
from clinedu.classroom.assignment import digest
from clinedu.classroom.book import NOT_MARKED, Book
from clinedu.classroom.marking import with_progress
from clinedu.classroom.record import Change, Run, fingerprint
from clinedu.classroom.rendering import write_page
from clinedu.classroom.report import Report
from clinedu.documents.storage import name_beside, set_aside, write_atomically


def copies(path: Path) -> list[Path]:
    """A table, if it exists, and each that a command has put beside it."""
    spares = [spare for label in ("new", "unread") for spare in path.parent.glob(f"{path.stem}-{label}-[0-9]*.csv")]
    return [*([path] if path.exists() else []), *sorted(spares)]


def write(book: Book, report: Report) -> None:
    """Bring the marks folder up to date."""
    report.folder.mkdir(exist_ok=True)
    _write_review(book, report.folder / "review.csv", review.content(book, report.rows))
    _write_table(book, report.folder / "gradebook.csv", spreadsheets.encoded(_gradebook(report)))
    _write_table(book, report.folder / "changes.csv", spreadsheets.encoded(_changes(book)))
    write_page(report.folder / "report.html", "report", f"{book.made.plan.title}: class report", report=report)
    _write_feedback(book, report)


def _gradebook(report: Report) -> Iterator[list[object]]:
    def cell(earned: float | None) -> object:
        return NOT_MARKED if earned is None else earned

    yield ["id", "name", *report.assignment.worth, "so far", "total", "out of", "note"]
    for row in report.rows:
        marks = [cell(row.outcomes[key].earned) for key in report.assignment.worth]
        totals = [cell(row.so_far), cell(None if row.waiting else row.so_far), row.out_of]
        yield [row.student.id, row.student.name, *marks, *totals, report.note(row)]


def _changes(book: Book) -> Iterator[list[object]]:
    runs = {run.number: run for run in book.record.all(Run)}
    yield ["time", "command", "id", "name", "before", "after", "why"]
    for change in book.record.all(Change):
        run, student = runs[change.run], book.made.by_code[change.paper]
        yield [run.time, run.command, student.id, student.name, change.before, change.after, change.why]


def _write_table(book: Book, path: Path, content: bytes) -> None:
    """Write a table that is only for reading. One that has been edited is kept under another name."""
    ours = book.record.shown(path.name)
    # Noted first, so that a table written by a run that is then killed does not look edited.
    book.record.show(path.name, ours | {fingerprint(content): ""})
    book.record.commit()
    try:
        for spare in copies(path):
            if spare != path and fingerprint(spare.read_bytes()) in ours:
                spare.unlink()
        old = path.read_bytes() if path.exists() else b""
        if old and old != content and fingerprint(old) not in ours:
            kept = set_aside(path, "edited")
            book.notices.append(f"Your edited {path.name} is now {kept.name}. Marks are taken from review.csv only.")
        if old != content:
            write_atomically(path, content)
        book.record.show(path.name, {fingerprint(content): ""})
    except PermissionError:
        _write_beside(book, path, content)


def _write_review(book: Book, path: Path, content: bytes) -> None:
    """Write the review list, but never over anything that has not been taken up."""
    book.record.show(path.name, {fingerprint(content): ""})
    for spare, taken in book.lists.items():
        with suppress(PermissionError, FileNotFoundError):
            if spare != path and spare.read_bytes() == taken:
                spare.unlink()
    saved = f"was saved while this ran. Run clinedu mark {book.folder} to take it up."
    try:
        now = path.read_bytes() if path.exists() else None
        if now not in (None, book.lists.get(path)):
            book.notices.append(f"{path.name} {saved}")
            return
        if now not in (None, content):
            # Once it has another name, no save can come between the check and its removal.
            old = set_aside(path, "unread")
            if old.read_bytes() == now:
                old.unlink()
            else:
                book.notices.append(f"{path.name}, which is now {old.name}, {saved}")
        if now != content:
            write_atomically(path, content, replace=False)
    except FileExistsError:
        book.notices.append(f"{path.name} {saved}")
    except PermissionError:
        _write_beside(book, path, content)


def _write_beside(book: Book, path: Path, content: bytes) -> None:
    spare = name_beside(path, "new")
    write_atomically(spare, content)
    book.notices.append(
        f"{path.name} is open in another program, so its new version is {spare.name}. Close it, and the next "
        "command will replace it."
    )


def _write_feedback(book: Book, report: Report) -> None:
    """Write the pages that have changed, and remove those of students who were renamed or dropped."""
    made, folder = book.made, report.folder / "feedback"
    rows = {f"{made.file_names[row.student.code]}.html": row for row in report.rows if row.revision}
    paper = digest(made.plan.title, made.texts)
    stamps = {name: f"{paper[:12]} {row.revision} {row.student}" for name, row in rows.items()}
    before = book.record.shown("feedback")
    for name in before.keys() - stamps.keys():
        (folder / name).unlink(missing_ok=True)
    present = {path.name for path in folder.glob("*.html")}
    due = {rows[name].student.code: name for name in rows if stamps[name] != before.get(name) or name not in present}
    # Noted first, so that a page written by a run that is then killed is still known to be ours.
    book.record.show("feedback", stamps | dict.fromkeys(due.values(), ""))
    book.record.commit()
    for student in with_progress(book, [made.by_code[code] for code in due], "Feedback"):
        name = due[student.code]
        title = f"{made.plan.title}: feedback"
        write_page(folder / name, "feedback", title, row=rows[name], questions=made.questions(student))
    book.record.show("feedback", stamps)
