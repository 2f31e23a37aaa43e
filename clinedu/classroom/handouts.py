"""``clinedu assign``: each student's notebook, paper and solutions, and the mark scheme."""

import json
import re
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from clinedu.classroom import submissions
from clinedu.classroom.assignment import RECORD, Assignment, Student, worth_of
from clinedu.classroom.class_list import read_class
from clinedu.classroom.plan import Plan, read_plan
from clinedu.classroom.rendering import write_page
from clinedu.documents.notebooks import markdown, notebook
from clinedu.documents.storage import set_aside
from clinedu.errors import InputError
from clinedu.exercises import verification
from clinedu.exercises.question import Question
from clinedu.exercises.sheet import printed
from clinedu.exercises.sheet_files import TYPING, practice_cells, question_cells, setup_cell

ASSESSED = (
    f"Run the next cell first. {TYPING} You will see how your answer was read, and no verdict. Only the text in the "
    "answer cells is marked, so keep the first line of each. Save this notebook, and hand it in."
)


def assign(
    assignment: str | Path, class_list: str | Path, out: str | Path | None = None, *, verify: bool = True,
    progress: bool = True,
) -> Assignment:  # fmt: skip
    """Write a paper for each student into `out`, by default a folder named after the assignment file.

    Run again, it adds any new students and takes up mended question files. Nobody's numbers change.
    With `verify`, your own question files must first pass the checks of ``clinedu verify``.
    """
    folder = Path(out) if out else Path(assignment).with_suffix("")
    plan, names = read_plan(Path(assignment)), read_class(Path(class_list))
    own = [source for source in plan.sources if verify and not source.topic]
    if faults := [fault for source in own for fault in verification.verify(source, seeds=5)]:
        raise InputError("\n".join(faults))
    made = Assignment.drawn(plan, names, _earlier(folder, plan))
    made.save(folder)  # first, so that no paper is ever without its record
    total = sum(made.worth.values())
    answers: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for student in tqdm(made.students, desc="Papers", delay=2, leave=False, disable=not progress):
        questions, name = made.questions(student), made.file_names[student.code]
        if worth_of(questions) != made.worth:
            raise InputError(f"The parts and their marks must be the same for every draw, but {student}'s differ.")
        content = {"plan": plan, "student": student, "questions": questions, "total": total}
        write_page(folder / "papers" / f"{name}.html", "paper", plan.title, solutions=False, **content)
        write_page(
            folder / "solutions" / f"{name}.html", "paper", f"{plan.title}: solutions", solutions=True, **content
        )
        _write_notebook(folder / "notebooks" / f"{name}.ipynb", _notebook(plan, student, questions, total))
        for question in questions:
            for label, part in question.parts.items():
                answers[question.id][label][str(student)] = part.typed(part.answer)
    varying = {
        id: {label: each for label, each in parts.items() if len(set(each.values())) > 1}
        for id, parts in answers.items()
    }
    first = made.students[0]
    write_page(
        folder / "mark-scheme.html", "scheme", f"{plan.title}: mark scheme", total=total,
        student=first, students=list(map(str, made.students)), questions=made.questions(first), varying=varying,
    )  # fmt: skip
    return made


def _earlier(folder: Path, plan: Plan) -> Assignment | None:
    """What this folder already holds, provided that papers handed out from it can still be marked."""
    if not (folder / RECORD).exists():
        if any((folder / name).exists() for name in ("papers", "solutions", "notebooks", "mark-scheme.html")):
            raise InputError(
                f"{folder} holds files that could be overwritten. Move them, or name a new folder with --out."
            )
        return None
    earlier = Assignment.load(folder)
    before, now = ((p.seed, p.mode, sorted((s.id, s.version) for s in p.sources)) for p in (earlier.plan, plan))
    if before != now:
        raise InputError(
            f"{folder} holds papers with other questions, versions, mode or seed, which could then not be marked. "
            "Name a new folder with --out or, if none were handed out, delete this one."
        )
    return earlier


def _write_notebook(path: Path, text: str) -> None:
    """Write a notebook. One that someone has typed answers in is kept, under another name."""
    path.parent.mkdir(exist_ok=True)
    if path.exists() and any(any(texts) for file in submissions.read_all(path) for texts in file.answers.values()):
        set_aside(path, "answered")
    path.write_text(text, encoding="utf-8")


def _literal(text: str) -> str:
    """Markdown in which a name is only text."""
    escaped = re.sub(r"[^\w ,'()]|_", lambda found: f"&#{ord(found[0])};", text)
    return text if escaped == text else f'<span class="tex2jax_ignore mathjax_ignore">{escaped}</span>'


def _notebook(plan: Plan, student: Student, questions: list[Question], total: float) -> str:
    opening = f"# {_literal(plan.title)}\n\nFor {_literal(str(student))} · `{student.code}` · {total:g} marks"
    cells = [markdown(f"{opening}\n\n{plan.instructions}".strip())]
    if plan.mode == "practice":
        extras = {source.id: {"source": source.text, "marks": plan.marks.get(source.id)} for source in plan.sources}
        cells += practice_cells(questions, printed(questions, extras), widgets=False)
    else:
        readers = {f"{q.id}.{label}": part.reader.to_json() for q in questions for label, part in q.parts.items()}
        cells += [markdown(ASSESSED), setup_cell("classroom", "Paper", json.dumps(readers))]
        cells += [cell for question in questions for cell in question_cells(question)]
    return notebook(cells, clinedu={"title": plan.title, "student": student.id, "paper": student.code})
