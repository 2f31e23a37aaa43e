"""A folder without a record gets one. Format 1 is carried over with every mark as its gradebook shows it.

Format 1 kept the answers and the hand marks in marks/marks.json. Its machine marks stood only in gradebook.csv.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from clinedu.classroom import handouts, review, scripts, spreadsheets, submissions
from clinedu.classroom.assignment import SETTING, Assignment, Student, digest
from clinedu.classroom.book import Book
from clinedu.classroom.changes import CARRIED, note_changes
from clinedu.classroom.decisions import same
from clinedu.classroom.marking import judged, with_progress
from clinedu.classroom.plan import Plan
from clinedu.classroom.record import RECORD, Choice, Decision, File, Judgement, Setting, fingerprint
from clinedu.classroom.scripts import Script
from clinedu.documents.storage import Damaged, load_versioned
from clinedu.errors import InputError, counted

VERSION = "format 1"
Cells = dict[str, str]


def carry_over(book: Book, mended: Plan | None) -> None:
    """Begin the record from the folder's other files. `mended` stands in if the stored questions no longer work."""
    marks = book.folder / "marks"
    if book.made.worth:
        if any((marks / name).exists() for name in ("gradebook.csv", "review.csv", "marks.json")):
            raise InputError(
                f"{book.folder} has marks, but the {RECORD} that they come from is missing. Put it back or, to "
                f"mark everything afresh, move {marks} elsewhere."
            )
        book.set(book.made)
    else:
        try:
            book.set(Assignment.of(book.made.plan, book.made.everyone))
        except InputError:
            if not mended or {s.id for s in mended.sources} != {s.id for s in book.made.plan.sources}:
                raise
            book.set(Assignment.of(replace(book.made.plan, sources=mended.sources), book.made.everyone))
    _find_handouts(book)
    for path in (book.folder / SETTING, marks / "marks.json", marks / "gradebook.csv", marks / "review.csv"):
        if path.exists():
            book.record.keep(path.read_bytes())
    if (marks / "marks.json").exists():
        saved = load_versioned(marks / "marks.json", 1)
        try:
            _carry_marks(book, marks, saved)
        except (KeyError, TypeError, AttributeError):
            raise Damaged(f"{marks / 'marks.json'} is damaged, or was not written by clinedu.") from None
    elif (marks / "gradebook.csv").exists():
        raise InputError(f"{marks} has a gradebook, but no marks.json. Put it back, or move that folder elsewhere.")


def _find_handouts(book: Book) -> None:
    """Take the notebooks that are still as they were written for what was handed out."""
    made, names = book.made, set(book.made.file_names.values())
    for path in sorted((book.folder / "notebooks").glob("*.ipynb")):
        notebook = submissions.opened(submissions.Upload(path.name, content := path.read_bytes()))
        owners = [made.by_code[code] for code in notebook.codes if code in made.by_code]
        if len(owners) == 1 and (book.folder / "papers" / f"{path.stem}.html").exists():
            names.add(path.stem)  # perhaps from before a change of name
        if len(owners) == 1 and path.stem in names:
            typed = scripts.typed_in(notebook.sources, (), made.worth)
            if not any(typed.answers.values()):
                handouts.note_handout(book, owners[0], content)
    book.record.show("handouts", dict.fromkeys(names, ""))
    book.record.show("feedback", {f"{name}.html": "" for name in names})


def _carry_marks(book: Book, marks: Path, saved: dict[str, Any]) -> None:
    gradebook = _gradebook(book, marks / "gradebook.csv")
    listed = marks / "review.csv"
    content, text = (listed.read_bytes(), spreadsheets.text_of(listed)) if listed.exists() else (b"", "")
    worth = _worth_then(book, gradebook, saved, review.parse(text, listed).rows if text else [])
    when = (marks / "marks.json").stat().st_mtime
    for student in with_progress(book, book.made.everyone, "Carrying over"):
        stored = saved["scripts"].get(student.code, {"files": [], "faults": []})
        for line in stored["faults"]:
            _add_fault(book, student.code, line)
        decided, shown = saved["decisions"].get(student.code, {}), gradebook.get(student.code)
        if stored["files"]:
            script = Script(stored["answers"], stored["nearby"])
            _carry_script(book, student, script, " and ".join(stored["files"]), when)
            for judgement in judged(book, student, script, book.made.worth):
                by_hand = decided.get(judgement["part"], {}).get("mark") is not None
                book.record.add(Judgement, **_as_shown(book, judgement, script, worth, None if by_hand else shown))
        _carry_decisions(book, student, decided, shown or {}, worth)
        book.explain(student, CARRIED if shown else "marked afresh, for want of a gradebook row")
    for line in saved["strays"]:
        _add_fault(book, "", line)
    note_changes(book, map(book.row, book.made.everyone))
    book.notices.append(f"Carried {counted(len(saved['scripts']), 'script')} and their marks over into {RECORD}.")
    if gradebook:
        book.record.show("gradebook.csv", {fingerprint((marks / "gradebook.csv").read_bytes()): ""})
    book.record.next_run()
    if text:  # it may hold marks that were typed before the upgrade, and not yet taken up
        review.take_up(book, listed, text, written_by=book.record.all(Setting)[0].run)
        book.lists[listed] = content


def _gradebook(book: Book, path: Path) -> dict[str, Cells]:
    """Each student's row, by paper code, with its marks by QUESTION.PART."""
    if not path.exists():
        return {}
    wanted = (
        "the columns id and so far, as clinedu wrote them. If it is lost, delete it to have the class marked afresh"
    )
    sheet = spreadsheets.parse(spreadsheets.text_of(path), path, lambda header: {"id", "sofar"} <= set(header), wanted)
    found: dict[str, Cells] = {}
    for number, cells in sheet.rows:
        if book.made.called(cells["id"]):
            try:
                code = book.made.student(cells["id"]).code
                if code in found:
                    raise InputError(f"{cells['id']} has an earlier row. Restore any leading zeros, or delete one.")
            except InputError as error:
                raise InputError(f"{path}, row {number}: {error}") from None
            headings = {key: spreadsheets.heading(key) for key in (*book.made.worth, "out of")}
            found[code] = {key: cells[heading] for key, heading in headings.items() if heading in cells}
    return found


def _worth_then(
    book: Book, gradebook: dict[str, Cells], saved: dict[str, Any], listed: list[tuple[int, Cells]]
) -> dict[str, float]:
    """Each part's marks when the gradebook was written, which differ if the paper was mended after that."""
    worth = dict(book.made.worth)
    totals = {review.number_in(cells.get("out of", "")) for cells in gradebook.values()} - {None}
    if all(same(total, sum(worth.values())) for total in totals):
        return worth
    for code, cells in gradebook.items():  # the machine gave all or nothing
        for key in worth:
            if key not in saved["decisions"].get(code, {}):
                worth[key] = review.number_in(cells.get(key, "")) or worth[key]
    for _, cells in listed:
        if cells["part"] in worth:
            worth[cells["part"]] = review.number_in(cells.get("outof", "")) or worth[cells["part"]]
    return worth


def _add_fault(book: Book, paper: str, line: str) -> None:
    name, _, fault = line.encode(errors="replace").decode().partition(": ")
    book.record.add(File, paper=paper, named="", name=name, content="", saved=None, fault=fault, script="", doubt=fault)


def _carry_script(book: Book, student: Student, script: Script, name: str, when: float) -> None:
    """Format 1 kept no files, so the entry has what was read from them, and no content."""
    file = book.record.add(
        File, paper=student.code, named="", name=name.encode(errors="replace").decode(), content="", saved=when,
        fault="", script=script.to_json(), doubt="",
    )  # fmt: skip
    book.record.add(Choice, paper=student.code, files=json.dumps([file.number]), script=script.to_json())


def _as_shown(
    book: Book, judgement: dict[str, Any], script: Script, worth: dict[str, float], shown: Cells | None
) -> dict[str, Any]:
    """Today's judgement, bent to the gradebook's mark. Its explanation is kept only where the two agree."""
    key, earned = judgement["part"], judgement["earned"]
    if worth[key] != book.made.worth[key]:
        earned = earned and earned * worth[key] / book.made.worth[key]
        judgement = judgement | {"earned": earned, "out_of": worth[key], "question": ""}
    if shown is None or key not in shown:
        return judgement
    judgement = judgement | {"version": VERSION, "accepted": digest(script.notes_id)[:20]}
    if same(then := review.number_in(shown[key]), earned):
        return judgement
    if then is None:
        why = "It was left to a person before clinedu was upgraded."
        return judgement | {"state": "undecided", "earned": None, "verdict": "", "why": why}
    return judgement | {"state": "right" if then else "wrong", "earned": then, "verdict": "", "why": ""}


def _carry_decisions(
    book: Book, student: Student, decided: dict[str, dict[str, Any]], shown: Cells, worth: dict[str, float]
) -> None:
    row = book.row(student)
    for key, outcome in row.outcomes.items():
        old, then = decided.get(key, {}), review.number_in(shown.get(key, ""))
        entries = [("comment", old.get("comment") or None, outcome.answer, "")]
        entries.append(("note", old.get("withdrawn") or None, "an earlier answer", ""))
        if then is not None and (old.get("mark") is not None or not row.script) and not same(then, old.get("mark")):
            entries.append(("mark", then, outcome.answer, ""))
            entries.append(("mark", old.get("mark"), outcome.answer, "before the gradebook was changed"))
        else:
            entries.append(("mark", old.get("mark"), outcome.answer, ""))
        for field, value, answer, conflict in entries:
            if value is not None:
                book.record.add(
                    Decision, paper=student.code, part=key, answer=answer, notes=row.notes_id, out_of=worth[key],
                    field=field, value=value, who="marks.json", conflict=conflict,
                )  # fmt: skip
