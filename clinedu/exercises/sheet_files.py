"""The notebooks that students open, written from the questions."""

from collections.abc import Sequence
from typing import Any

from clinedu.documents.notebooks import code, markdown, notebook
from clinedu.exercises import catalogue
from clinedu.exercises.cells import blank_cell
from clinedu.exercises.course_pages import TITLES, ids_of
from clinedu.exercises.question import Question

TYPING = (
    "Type each answer in its cell, under the `%%answer` line, and run the cell. Plain text such as "
    "`mu + sigma^2/2`, Python, R and LaTeX all work, with no quotation marks."
)


def question_cells(question: Question) -> list[dict[str, Any]]:
    """A question's statement, and a prompt and an answer cell for each part."""
    cells = [markdown(question.heading())]
    for label, part in question.parts.items():
        cells += [markdown(part.markdown()), code(blank_cell(question.id, label))]
    return cells


def setup_cell(module: str, kind: str, printed: str) -> dict[str, Any]:
    """The folded first cell, which makes the object that takes the answers."""
    made = f"{kind.lower()} = {kind}(printed={printed!r})  # noqa: E501  # fmt: skip"
    ending = "\npaper.blanks()" if kind == "Paper" else ""
    return code(f"# Run this cell first.\nfrom clinedu.{module} import {kind}\n\n{made}{ending}", folded=True)


def practice_cells(questions: Sequence[Question], numbers: str) -> list[dict[str, Any]]:
    """The cells of a sheet with feedback at once. `numbers` comes from `printed`."""
    first = questions[0]
    example = f'"{first.id}", "{next(iter(first))}"'
    cells = [
        markdown(
            f"Run the next cell first. {TYPING} Your answers and marks are saved as you go.\n\n"
            f"For help, run `sheet.hint({example})` or `sheet.solution({example})` in a new cell. To mark a written "
            "answer, read its solution and run `sheet.self_mark(question, part, [1, 3])` with the points that you made."
        ),
        setup_cell("exercises", "Sheet", numbers),
    ]
    for question in questions:
        cells += question_cells(question)
    return [*cells, code("sheet.summary()")]


def contents() -> dict[str, tuple[str, list[Question]]]:
    """The title and questions of each of the course's sheets and exams, by its name."""
    return {name: (title, list(map(catalogue.get, ids_of(name)))) for name, title in TITLES.items()}


def _page(name: str, title: str) -> str:
    opening = f'# {title}. Press Shift+Enter to open.\nfrom clinedu import exercises\n\nexercises.open_page("{name}")'
    links = "[The course](../notebooks/00-start.ipynb) · [Help with this page](../docs/students.md)"
    return notebook([code(opening, folded=True), markdown(links)])


def course_sheets() -> dict[str, str]:
    """The text that each notebook in the exercises folder should have, by file name."""
    return {f"{name}.ipynb": _page(name, title) for name, title in (TITLES | {"progress": "Your progress"}).items()}
