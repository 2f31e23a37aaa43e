"""Each student's notebook, paper and solutions, and the mark scheme."""

import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

from clinedu.classroom import scripts, submissions
from clinedu.classroom.assignment import Student, worth_of
from clinedu.classroom.book import Book
from clinedu.classroom.marking import with_progress
from clinedu.classroom.plan import Plan
from clinedu.classroom.record import Handout, fingerprint
from clinedu.classroom.rendering import write_page
from clinedu.documents.notebooks import markdown, notebook
from clinedu.documents.storage import set_aside
from clinedu.errors import InputError
from clinedu.exercises.question import Question

SCHEME = "mark-scheme.html"
FOLDERS = {"notebooks": ".ipynb", "papers": ".html", "solutions": ".html"}
ASSESSED = (
    "Run the next cell first. {typing} You will see how your answer was read, and no verdict. Only the text in the "
    "answer cells is marked, so keep the first line of each. Save this notebook, and hand it in."
)


def draft(book: Book, drafts: Path) -> None:
    """Write every handout into a scratch folder, so that a question which fails for someone changes nothing."""
    made, plan = book.made, book.made.plan
    total = sum(made.worth.values())
    answers: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    (drafts / "notebooks").mkdir()
    for student in with_progress(book, made.students, "Papers"):
        questions, name = made.questions(student), made.file_names[student.code]
        if worth_of(questions) != made.worth:
            raise InputError(f"The parts and their marks must be the same for every draw, but {student}'s differ.")
        content = {"plan": plan, "student": student, "questions": questions, "total": total}
        write_page(drafts / "papers" / f"{name}.html", "paper", plan.title, solutions=False, **content)
        write_page(
            drafts / "solutions" / f"{name}.html", "paper", f"{plan.title}: solutions", solutions=True, **content
        )
        handout = _notebook(plan, student, questions, total).encode()
        (drafts / "notebooks" / f"{name}.ipynb").write_bytes(handout)
        note_handout(book, student, handout)
        for question in questions:
            for label, part in question.parts.items():
                answers[question.id][label][str(student)] = part.typed(part.answer)
    varying = {
        id: {label: each for label, each in parts.items() if len(set(each.values())) > 1}
        for id, parts in answers.items()
    }
    first = made.students[0]
    write_page(
        drafts / SCHEME, "scheme", f"{plan.title}: mark scheme", total=total,
        student=first, students=list(map(str, made.students)), questions=made.questions(first), varying=varying,
    )  # fmt: skip


def publish(book: Book, drafts: Path) -> None:
    """Put the drafts in place of the earlier handouts. A notebook that someone has changed is kept, renamed."""
    names = dict.fromkeys(book.made.file_names.values(), "")
    ours = {handout.content for handout in book.record.all(Handout)}
    for folder in FOLDERS:
        (book.folder / folder).mkdir(exist_ok=True)
    # Those who are gone come first, since a file system may not tell "ben" from "Ben".
    for name in [*book.record.shown("handouts").keys() - names.keys(), *names]:
        for folder, ending in FOLDERS.items():
            path = book.folder / folder / f"{name}{ending}"
            if folder == "notebooks" and path.exists() and fingerprint(path.read_bytes()) not in ours:
                book.notices.append(f"Kept {path.name}, which was changed, as {set_aside(path, 'answered').name}.")
            if name in names:
                shutil.move(drafts / folder / path.name, path)
            else:
                path.unlink(missing_ok=True)
    shutil.move(drafts / SCHEME, book.folder / SCHEME)
    book.record.show("handouts", names)


def note_handout(book: Book, student: Student, content: bytes) -> None:
    """Record a notebook as one that this student may have been given."""
    if not book.record.all(Handout, paper=student.code, content=fingerprint(content)):
        book.record.add(Handout, paper=student.code, content=book.record.keep(content))


def printed_lines(book: Book, student: Student) -> set[str]:
    """Every line of every notebook that was written for a student. Any other line in their file was typed."""
    made = book.made
    contents = [book.record.content(handout.content) for handout in book.record.all(Handout, paper=student.code)]
    contents = contents or [_notebook(made.plan, student, made.questions(student), sum(made.worth.values())).encode()]
    notebooks = (submissions.opened(submissions.Upload("", content)) for content in contents)
    return scripts.lines_of(source for each in notebooks for source in each.sources)


def _literal(text: str) -> str:
    """Markdown in which a name is only text."""
    escaped = re.sub(r"[^\w ,'()]|_", lambda found: f"&#{ord(found[0])};", text)
    return text if escaped == text else f'<span class="tex2jax_ignore mathjax_ignore">{escaped}</span>'


def _notebook(plan: Plan, student: Student, questions: list[Question], total: float) -> str:
    # These bring in pandas, which marking should not wait for.
    from clinedu.exercises.sheet import printed
    from clinedu.exercises.sheet_files import TYPING, practice_cells, question_cells, setup_cell

    opening = f"# {_literal(plan.title)}\n\nFor {_literal(str(student))} · `{student.code}` · {total:g} marks"
    cells = [markdown(f"{opening}\n\n{plan.instructions}".strip())]
    if plan.mode == "practice":
        extras = {source.id: {"source": source.text, "marks": plan.marks.get(source.id)} for source in plan.sources}
        cells += practice_cells(questions, printed(questions, extras))
    else:
        readers = {f"{q.id}.{label}": part.reader.to_json() for q in questions for label, part in q.parts.items()}
        cells += [markdown(ASSESSED.format(typing=TYPING)), setup_cell("classroom", "Paper", json.dumps(readers))]
        cells += [cell for question in questions for cell in question_cells(question)]
    return notebook(cells, clinedu={"title": plan.title, "student": student.id, "paper": student.code})
