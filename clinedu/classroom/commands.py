"""What an instructor does. Each command changes the record in one step or, if it is refused, not at all."""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from clinedu.checker.feedback.verdict import printable
from clinedu.classroom import handouts, intake, remarking, roster, spreadsheets
from clinedu.classroom.assignment import SETTING, Assignment
from clinedu.classroom.book import Book
from clinedu.classroom.class_list import read_class
from clinedu.classroom.plan import Plan, read_plan
from clinedu.classroom.record import LOCK, RECORD, Choice, File
from clinedu.classroom.report import Report
from clinedu.classroom.review import take_up
from clinedu.classroom.runs import Tell, finish, open_book, take_up_lists
from clinedu.errors import InputError, listing
from clinedu.exercises import verification

Paths = str | Path | Iterable[str | Path]


def _paths(given: Paths) -> list[Path]:
    return list(map(Path, [given] if isinstance(given, str | Path) else given))


def assign(
    assignment: str | Path, class_list: str | Path, out: str | Path | None = None, *, verify: bool = True,
    progress: bool = True, remark: remarking.Accept = False, tell: Tell = print,
) -> Assignment:  # fmt: skip
    """Write a paper for each student into `out`, by default a folder named after the assignment file.

    Run again, it adds any new students and takes up mended question files. Nobody's numbers change.
    With `verify`, your own question files must first pass the checks of ``clinedu verify``.
    Where a mended question would change marks, `tell` is given the differences, and `remark` says whether to make
    them, as `accept` does for the function `remark`.
    """
    folder = Path(out) if out else Path(assignment).with_suffix("")
    plan, names = read_plan(Path(assignment)), read_class(Path(class_list))
    own = [source for source in plan.sources if verify and not source.topic]
    if faults := [fault for source in own for fault in verification.verify(source, seeds=5)]:
        raise InputError("\n".join(faults))
    fresh = not (folder / RECORD).exists() and not (folder / SETTING).exists()
    if fresh and any((folder / name).exists() for name in (*handouts.FOLDERS, handouts.SCHEME, "marks")):
        raise InputError(f"{folder} holds files that could be overwritten. Move them, or name a new folder with --out.")
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with open_book(folder, "assign", progress=progress, plan=plan) as book, TemporaryDirectory() as drafts:
            take_up_lists(book)
            earlier = book.made if book.made.everyone else None
            _set(book, plan, names, earlier)
            handouts.draft(book, Path(drafts))
            mended = [id for id, text in book.made.texts.items() if earlier and earlier.texts[id] != text]
            if mended and book.begun:
                remarking.offer(book, mended, remark)
            finish(book, tell, first=lambda: handouts.publish(book, Path(drafts)))
            return book.made
    finally:
        if not existed and not (folder / RECORD).exists():
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()


def _set(book: Book, plan: Plan, names: dict[str, str], earlier: Assignment | None) -> None:
    """Put a plan and a class list in force, provided that the papers handed out so far can still be marked."""

    def fixed(plan: Plan) -> object:
        return plan.seed, plan.mode, sorted((source.id, source.version) for source in plan.sources)

    if earlier and fixed(earlier.plan) != fixed(plan):
        raise InputError(
            f"{book.folder} holds papers with other questions, versions, mode or seed, which could then not be marked. "
            "Name a new folder with --out or, if none were handed out, delete this one."
        )
    everyone, lines = roster.enrolled(plan, names, earlier)
    made = Assignment.of(plan, everyone)
    if earlier and book.begun and (moved := [id for id, keys in made.parts.items() if keys != earlier.parts[id]]):
        raise InputError(
            f"Marking has begun, so the parts of {listing(moved)} cannot be added to, removed, relabelled or "
            "reordered. Put them back, or name a new folder with --out."
        )
    book.set(made)
    book.notices += lines


def mark(
    assignment: str | Path, handed_in: Paths = (), *, review: Paths = (), progress: bool = True,
    tell: Tell | None = None,
) -> Report:  # fmt: skip
    """Mark what is new in some folders or zips, into the marks folder inside the `assignment` folder.

    No student's code is run, and no submission is changed. Marks entered in review.csv are taken up, and so are
    those in any copies of it that `review` names. The report lists each total that changed, and `tell` is given it
    as text.
    """
    folder, paths = Path(assignment), _paths(handed_in)
    for path in paths:
        if (folder / "marks").resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path} holds the assignment itself. Put the submissions in a folder of their own.")
        if path.suffix.lower() == ".csv" and path.is_file():
            raise InputError(f"{path} is not a submission. To take up its marks, put --review before it.")
    with open_book(folder, "mark", progress=progress) as book:
        take_up_lists(book)
        for path in _paths(review):
            take_up(book, path, spreadsheets.text_of(path))
        if not paths and not book.begun:
            raise InputError("Name the folder or zip of submissions.")
        intake.take_in(book, paths)
        return finish(book, tell)


def remark(
    assignment: str | Path, questions: str | Iterable[str] = (), *, accept: bool | Callable[[str], bool] = False,
    progress: bool = True, tell: Tell | None = None,
) -> Report:  # fmt: skip
    """Show what marking some `questions` afresh, or all of them, would change. With `accept`, make the changes.

    `accept` may be a function, which is given the differences as text and says whether. A mark given by hand stays,
    as the same share of its part's marks.
    """
    with open_book(Path(assignment), "remark", progress=progress) as book:
        named = [questions] if isinstance(questions, str) else list(dict.fromkeys(questions))
        if unknown := [id for id in named if id not in book.made.parts]:
            raise InputError(f"There is no question {unknown[0]!r}. The questions are {listing(book.made.parts, 60)}.")
        take_up_lists(book)
        if not book.begun:
            raise InputError("Nothing has been marked yet. Run clinedu mark first.")
        remarking.offer(book, named or list(book.made.parts), accept)
        return finish(book, tell)


def files(assignment: str | Path, student: str | None = None, *, save: str | Path | None = None) -> list[str]:
    """A line on each file received, or on each that may be one `student`'s. `save` is a folder to write them into."""
    with open_book(Path(assignment), "files") as book:
        made, waiting = book.made, {file.number for file in book.waiting()}
        latest = {choice.paper: choice for choice in book.record.all(Choice)}
        counting = {number: paper for paper, choice in latest.items() for number in json.loads(choice.files)}
        code = None if student is None else made.student(student).code
        lines = []
        for file in book.record.all(File):
            owner = counting.get(file.number, file.paper)
            if code in (None, owner, file.paper, file.named):
                states = ["counts"] if file.number in counting else []
                states += [f"waits. {file.doubt}"] if file.number in waiting else []
                whose = made.by_code.get(owner, "nobody's")
                lines.append(printable(f"{file.number:>4}  {whose}  {file.name}: {' and '.join(states) or 'kept'}"))
                if save and file.content:
                    _save(Path(save), file, book.record.content(file.content))
        return lines


def _save(folder: Path, file: File, content: bytes) -> None:
    name = re.sub(r"[^\w.]+", "-", file.name)[-50:]
    path = folder / os.fsdecode(f"{file.number}-{name}".encode())
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{path} would be overwritten. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def choose(
    assignment: str | Path, numbers: int | Iterable[int], *, student: str | None = None, ignore: bool = False,
    tell: Tell | None = None,
) -> Report:  # fmt: skip
    """Make the files with these numbers count, each part coming from the last of them that answers it.

    `student` is the id of whoever did the work, where that is in doubt. With `ignore`, the files only stop waiting.
    """
    if ignore and student:
        raise InputError("A file is either ignored or given to a student. Leave out one of the two.")
    with open_book(Path(assignment), "choose") as book:
        chosen = intake.numbered(book, [numbers] if isinstance(numbers, int) else numbers)
        if not chosen:
            raise InputError("Give the number of a file.")
        take_up_lists(book)
        if ignore:
            intake.ignore(book, chosen)
        else:
            intake.choose(book, chosen, None if student is None else book.made.student(student))
        return finish(book, tell)


def change_student(
    assignment: str | Path, id: str, *, new_id: str | None = None, name: str | None = None, drop: bool | None = None,
    progress: bool = True, tell: Tell | None = None,
) -> Report:  # fmt: skip
    """Correct a student's id or name, `drop` them, or restore them with ``drop=False``.

    Their numbers, files and marks are kept, and the notebook that they were given can still be marked.
    """
    if (new_id, name, drop) == (None, None, None):
        raise InputError("Say what to change: --id, --name, --drop or --restore.")
    with open_book(Path(assignment), "student", progress=progress) as book, TemporaryDirectory() as drafts:
        take_up_lists(book)
        old = book.made.student(id)
        new = roster.changed(old, id=new_id and new_id.strip(), name=name and " ".join(name.split()))
        new = new if drop is None else replace(new, dropped=drop)
        book.set(roster.with_student(book.made, new))
        book.explain(new, "you dropped them" if new.dropped else "you restored them")
        status = "dropped. Their files and marks are kept" if new.dropped else "in the class"
        book.notices.append(f"{old} is {f'now {new}, and ' if str(new) != str(old) else ''}{status}.")
        handouts.draft(book, Path(drafts))
        return finish(book, tell, first=lambda: handouts.publish(book, Path(drafts)))
