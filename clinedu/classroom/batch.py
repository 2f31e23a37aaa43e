"""``clinedu mark``: from a folder of submissions to the gradebook, the feedback and the instructor's list."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from clinedu.classroom import review, submissions
from clinedu.classroom.assignment import Assignment
from clinedu.classroom.marking import Script, marked
from clinedu.classroom.rendering import write_page
from clinedu.classroom.report import Report, Row
from clinedu.classroom.review import Decision, Decisions
from clinedu.documents.storage import Damaged, load_versioned, save_versioned
from clinedu.errors import InputError

FORMAT = 1


def mark(assignment: str | Path, handed_in: str | Path | Iterable[str | Path] = (), *, progress: bool = True) -> Report:
    """Mark the notebooks in some folders or zips, into the marks folder inside the `assignment` folder.

    No student's code is run, and no submission is changed. Marks entered in review.csv are taken up.
    A student who has no file here keeps the answers from an earlier run.
    """
    made, folder = Assignment.load(Path(assignment)), Path(assignment) / "marks"
    paths = list(map(Path, [handed_in] if isinstance(handed_in, str | Path) else handed_in))
    for path in paths:
        if folder.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path} holds the assignment itself. Put the submissions in a folder of their own.")
    before, decisions, strays = _stored(folder / "marks.json")
    if not paths and not before:
        raise InputError("Name the folder or zip of submissions.")
    if (folder / "review.csv").exists():
        review.take_up(folder / "review.csv", made, decisions)
    scripts, strays = _sorted_out(made, paths) if paths else ({}, strays)
    for code, fresh in scripts.items():
        if not fresh.files and code in before:  # a damaged file does not displace one that was read
            scripts[code] = replace(before[code], faults=fresh.faults)
        _withdraw(decisions.get(code, {}), before.get(code, Script()), scripts[code])
    scripts = before | scripts

    rows, listed = [], []
    for student in tqdm(made.students, desc="Marking", delay=2, leave=False, disable=not progress):
        questions, script, decided = made.questions(student), scripts.get(student.code), decisions.get(student.code, {})
        outcomes = marked(questions, script)
        for key, outcome in outcomes.items():
            decision = decided.get(key, Decision())
            if outcome.why or key in decided:
                why = outcome.why or (
                    "No submission." if outcome.earned is None else f"The checker gave {outcome.earned:g}."
                )
                listed.append((student, key, made.worth[key], decision, why, script.text(key) if script else ""))
            outcomes[key] = outcome.decided(decision.mark, decision.comment)
        rows.append(Row(student, script, outcomes))
        if script or decided:
            page = folder / "feedback" / f"{made.file_names[student.code]}.html"
            write_page(
                page, "feedback", f"{made.plan.title}: feedback", row=rows[-1], questions=questions, worth=made.worth
            )

    order = {key: k for k, key in enumerate(made.worth)}
    # The list goes first: were it left as it was, a withdrawn mark in it would come back on the next run.
    review.write(folder / "review.csv", sorted(listed, key=lambda entry: order[entry[1]]))
    content = {
        "scripts": {code: vars(script) for code, script in scripts.items()},
        "decisions": {code: {key: vars(d) for key, d in each.items()} for code, each in decisions.items()},
        "strays": strays,
    }
    save_versioned(folder / "marks.json", FORMAT, content)
    report = Report(made, rows, strays, folder)
    report.write()
    return report


def _stored(path: Path) -> tuple[dict[str, Script], Decisions, list[str]]:
    if not path.exists():
        return {}, {}, []
    saved = load_versioned(path, FORMAT)
    try:
        scripts = {code: Script(**script) for code, script in saved["scripts"].items()}
        decisions = {code: {key: Decision(**d) for key, d in each.items()} for code, each in saved["decisions"].items()}
        return scripts, decisions, list(saved["strays"])
    except (KeyError, TypeError, AttributeError):
        raise Damaged(f"{path} is damaged, or was not written by clinedu.") from None


def _sorted_out(made: Assignment, paths: list[Path]) -> tuple[dict[str, Script], list[str]]:
    """Each student's files by paper code, and a line for each file that is nobody's."""
    students = {student.code: student for student in made.students}
    ids = {student.id for student in made.students}
    scripts: dict[str, Script] = {}
    strays = []
    for file in (file for path in paths for file in submissions.read_all(path)):
        owners = sorted(file.codes & students.keys())
        title, id = (str(file.claims.get(key, ""))[:200] for key in ("title", "student"))
        if len(owners) == 1:
            scripts.setdefault(owners[0], Script()).add(file)
            continue
        if owners:
            fault = f"It holds the paper codes of {' and '.join(str(students[code]) for code in owners[:5])}."
        elif file.fault or not title:
            fault = file.fault or "It has no paper code of this assignment, so it is not known whose it is."
        elif title != made.plan.title:
            fault = f"It is the wrong assignment: {title}, for {id}."
        elif id in ids:
            fault = f"It is {id}'s, but from another draft of this assignment, with other numbers."
        else:
            fault = f"It is for {id}, who is not on the class list."
        strays.append(f"{file.name}: {fault}")
    return scripts, strays


def _withdraw(decided: dict[str, Decision], before: Script, now: Script) -> None:
    """Set aside each mark that was given to an answer that has since changed."""
    for key, decision in decided.items():
        if before.text(key) != now.text(key) and (decision.mark is not None or decision.comment):
            gave = "no mark" if decision.mark is None else f"{decision.mark:g}"
            said = f", with the comment “{decision.comment}”" * bool(decision.comment)
            decided[key] = Decision(withdrawn=f"The answer has changed since you gave {gave}{said}.")
