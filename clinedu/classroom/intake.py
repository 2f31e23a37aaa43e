"""Which files count. Each is kept, and one counts unasked only where that is plainly what the student meant."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from clinedu.classroom import scripts, submissions
from clinedu.classroom.assignment import Student
from clinedu.classroom.book import Book, Row
from clinedu.classroom.handouts import printed_lines
from clinedu.classroom.marking import judge_new
from clinedu.classroom.owners import Owner, Owners
from clinedu.classroom.record import Choice, File, Handout, Settled, fingerprint
from clinedu.classroom.scripts import Script
from clinedu.classroom.submissions import Notebook, Upload
from clinedu.errors import InputError, counted, listing

MOST_NAMESAKES = 3
LONG_ANSWER = 200  # characters


def take_in(book: Book, paths: Iterable[Path]) -> None:
    """Keep and mark whatever is new in these folders and zips."""
    record, owners = book.record, Owners(book.made)
    earlier: dict[str, list[File]] = defaultdict(list)
    for file in record.all(File):
        earlier[file.content].append(file)
    new: list[File] = []
    repeats = own = 0
    for path in paths:
        ours = path.resolve().is_relative_to((book.folder / "notebooks").resolve())
        for upload in submissions.read_all(path):
            seen = earlier.get(fingerprint(upload.content), [])
            if seen and upload.saved:
                _note_return(book, seen[0], upload.saved)
            if any(file.name == upload.name for file in seen):
                repeats += 1
                continue
            notebook = submissions.opened(upload)
            owner = owners.of(upload.name, notebook)
            script = _typed(book, notebook, owner.paper)
            if ours and script and script.blank:
                own += 1
            elif upload.content and seen and owner.named in ("", *(file.named for file in seen)):
                repeats += 1
            else:  # new, or an old file that is now handed in under another student's name
                new.append(_described(book, upload, notebook, owner, script))
    arrived: dict[str, dict[tuple[str, str], File]] = defaultdict(dict)
    for file in _without_coincidences(book, owners, new):
        arrived[file.paper].setdefault((file.name if file.fault else file.content, file.named), file)
    again = {file.name for file in new}
    _settle(book, [file for file in book.waiting(content="") if file.name in again])  # format 1 kept only their names
    counting = [paper for paper, files in arrived.items() if _weigh(book, paper, list(files.values()))]
    judge_new(book, [book.made.by_code[paper] for paper in counting])
    if own:
        book.notices.append(f"Passed over {counted(own, 'blank notebook')} in the assignment's own notebooks folder.")
    if repeats:
        book.notices.append(f"Passed over {counted(repeats, 'file')} seen before.")
    if paths and not (arrived or own or repeats):
        book.notices.append(f"There are no files in {listing(map(str, paths))}.")


def _note_return(book: Book, file: File, saved: float) -> None:
    """A file seen before changes nothing, but a student who sent it again may have meant to go back to it."""
    choices = book.record.all(Choice, paper=file.paper)
    counted_in = [file.number in json.loads(choice.files) for choice in choices]
    if any(counted_in) and not counted_in[-1]:
        present = numbered(book, json.loads(choices[-1].files))
        if present and all(saved > (each.saved or 0) for each in present):
            book.notices.append(
                f"{book.made.by_code[file.paper]}: {label(file)} has come again with a new date, and "
                f"{label(present[-1])} still counts. To go back, run: clinedu choose {book.folder} {file.number}"
            )


def _typed(book: Book, notebook: Notebook, paper: str) -> Script | None:
    if notebook.fault or not paper:
        return None
    return scripts.typed_in(notebook.sources, printed_lines(book, book.made.by_code[paper]), book.made.worth)


def _described(book: Book, upload: Upload, notebook: Notebook, owner: Owner, script: Script | None) -> File:
    """The entry for a file, not yet added."""
    content, typed = book.record.keep(upload.content), script.to_json() if script else ""
    doubt = notebook.fault or owner.doubt
    return File(0, 0, owner.paper, owner.named, upload.name, content, upload.saved, notebook.fault, typed, doubt)


def _without_coincidences(book: Book, owners: Owners, files: list[File]) -> Iterator[File]:
    """The files, less any doubt from an id that is in many students' file names, as a year or a course number is."""
    named = Counter(named for named, _ in {(file.named, file.paper) for file in files if file.named and file.paper})
    common = {code for code, count in named.items() if count > MOST_NAMESAKES}
    for file in files:
        if file.paper and file.named in common:
            notebook = submissions.opened(Upload(file.name, book.record.content(file.content)))
            owner = owners.of(file.name, notebook, despite=common)
            file = file._replace(named=owner.named, doubt=file.fault or owner.doubt)
        yield file


def _weigh(book: Book, paper: str, files: list[File]) -> bool:
    """Add one student's new files to the record, and say whether any of them now counts."""
    sound = [file for file in files if not file.doubt]
    offered = [file for file in sound if not Script.from_json(file.script).blank] or sound
    script = scripts.together([Script.from_json(file.script) for file in offered])
    counts, doubt = _verdict_on(book, book.row(book.made.by_code[paper]), offered, script) if offered else (False, "")
    if counts:
        _settle(book, [file for file in book.waiting(paper=paper) if not file.named])
    chosen = []
    for file in files:
        fields = file._replace(doubt=doubt) if file in offered else file
        added = book.record.add(File, **fields._asdict())
        if file in offered:
            chosen.append(added)
    if counts:
        _count(book, book.made.by_code[paper], chosen, script, "marked")
    return counts


def _verdict_on(book: Book, now: Row, files: list[File], script: Script) -> tuple[bool, str]:
    """Whether these files count in place of what the student has, and any reason for the instructor to look."""
    differ = any(len(script.texts(key) or ()) > 1 for key in book.made.worth) and len(files) > 1
    several = f"It is one of {len(files)} files that came together, and they differ." if differ else ""
    if script.blank and (now.so_far or (now.script and not now.script.blank)):
        return False, "It is blank, and the student has other work."
    if script.blank and any(book.record.all(Handout, paper=now.student.code, content=f.content) for f in files):
        return False, "It is the notebook as it was handed out, with nothing typed in it."
    if not now.script or now.script.blank:
        return True, several
    present = numbered(book, now.files)
    carried = any(not file.content for file in present)  # format 1 kept no files, so these may be its own, or older
    if all(script.cell_id(key) == now.script.cell_id(key) for key in book.made.worth):
        lines, known = (scripts.lines_of(each.nearby.values()) for each in (script, now.script))
        if lines == known or (carried and lines < known):
            return False, ""
        if carried:
            return False, "It has the answers that were marked, but other text outside the answer cells."
    if lost := [key for key in book.made.worth if _emptier(script.text(key), now.script.text(key))]:
        return False, f"It is emptier than the file that counts, in {listing(lost)}."
    newest = max((file.saved for file in present if file.saved), default=0)
    if carried and any((file.saved or 0) <= newest for file in files):
        return False, "It may be older than the answers that count, which were marked before clinedu was upgraded."
    # A zip rounds its times down to an even second.
    if any(file.saved and file.saved + (0 if file.saved % 2 else 2) < newest for file in files):
        return False, "It came later than the file that counts, but has an earlier date."
    return not several, several


def _emptier(new: str, old: str) -> bool:
    """Whether an answer has gone, or a long one has lost most of its length."""
    gone = bool(re.search(r"\w", old)) and not re.search(r"\w", new)
    return gone or (len(old) >= LONG_ANSWER and len(new) < len(old) / 4)


def _settle(book: Book, files: Iterable[File]) -> None:
    for file in files:
        book.record.add(Settled, file=file.number)


def _count(book: Book, student: Student, files: Sequence[File], script: Script, how: str) -> None:
    numbers = json.dumps([file.number for file in files])
    book.record.add(Choice, paper=student.code, files=numbers, script=script.to_json())
    book.explain(student, f"{how} {' and '.join(map(label, files))}")


def label(file: File) -> str:
    """A file as messages name it."""
    return f"file {file.number} ({file.name})"


def numbered(book: Book, numbers: Iterable[int]) -> list[File]:
    """The files with these numbers."""
    found = {number: book.record.all(File, number=number) if abs(number) < 2**63 else [] for number in numbers}
    if unknown := [number for number, files in found.items() if not files]:
        raise InputError(f"There is no file {unknown[0]}. clinedu files lists them, with their numbers.")
    return [file for (file,) in found.values()]


def ignore(book: Book, files: Sequence[File]) -> None:
    """Stop these files waiting. They are still kept, and can be chosen later."""
    waiting = book.waiting()
    for file in files:
        if file not in waiting:
            book.notices.append(f"Nothing was waiting in {label(file)}. To stop a file counting, choose another.")
    _settle(book, [file for file in files if file in waiting])


def choose(book: Book, files: Sequence[File], student: Student | None) -> None:
    """Make these files count, with each part from the last that answers it, for `student` or for their owner."""
    for file in files:
        if file.fault:
            raise InputError(f"{label(file)} cannot be marked. {file.fault} Enter its marks in review.csv.")
        if not student and (file.named or not file.paper or file.paper != files[0].paper):
            raise InputError(f"It is not certain whose {label(file)} is. Say so with --for ID.")
    student = student or book.made.by_code[files[0].paper]
    script = scripts.overlaid([_as_work_of(book, file, student) for file in files])
    now = book.row(student)
    if (now.files, now.script) != ([file.number for file in files], script):
        _count(book, student, files, script, "you chose")
    _settle(book, [f for f in book.waiting() if f in files or (f.paper == student.code and not f.named)])
    judge_new(book, [student, *_take_from_others(book, {file.number for file in files}, student)])


def _as_work_of(book: Book, file: File, student: Student) -> Script:
    if file.script:
        script = Script.from_json(file.script)
    else:
        notebook = submissions.opened(Upload(file.name, book.record.content(file.content)))
        script = scripts.typed_in(notebook.sources, printed_lines(book, student), book.made.worth)
    if file.paper == student.code:
        return script
    # As unmarked text, this sends every answer that falls short to a person.
    warning = "[From clinedu: this was typed on a paper that was not the student's own, and its numbers may differ.]"
    return scripts.together([script, Script({}, {"": warning})])


def _take_from_others(book: Book, numbers: set[int], student: Student) -> list[Student]:
    """Give whoever else had these files counted for them the work that they had before."""
    latest = {choice.paper: choice for choice in book.record.all(Choice) if choice.paper != student.code}
    losers = [book.made.by_code[paper] for paper, choice in latest.items() if numbers & set(json.loads(choice.files))]
    for loser in losers:
        choices = book.record.all(Choice, paper=loser.code)
        others = [choice for choice in choices if not numbers & set(json.loads(choice.files))]
        beside = numbered(book, [number for number in json.loads(choices[-1].files) if number not in numbers])
        if beside:
            _count(book, loser, beside, scripts.together([_as_work_of(book, f, loser) for f in beside]), "left with")
        else:
            files, script = (others[-1].files, others[-1].script) if others else ("[]", "")
            book.record.add(Choice, paper=loser.code, files=files, script=script)
        book.explain(loser, f"you gave their file to {student}")
    return losers
