"""The notebooks that students open, written from the questions."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from clinedu.documents.notebooks import code, markdown, notebook
from clinedu.exercises import catalogue
from clinedu.exercises.cells import blank_cell
from clinedu.exercises.question import LEVELS, Question
from clinedu.exercises.sheet import printed

TITLES = {
    "foundations": "Foundations",
    "fatality": "Case fatality",
    "raters": "Raters without a gold standard",
    "multistage": "Multistage decisions",
    "mcid": "The minimal clinically important difference",
}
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
    return code(f"# Run this cell first.\nfrom clinedu.{module} import {kind}\n\n{made}", folded=True)


def practice_cells(questions: Sequence[Question], numbers: str, *, widgets: bool = True) -> list[dict[str, Any]]:
    """The cells of a sheet with feedback at once. `numbers` comes from `printed`."""
    first = questions[0]
    example = f'"{first.id}", "{next(iter(first))}"'
    cells = [
        markdown(
            f"Run the next cell first. {TYPING} Your answers and marks are saved as you go.\n\n"
            f"For help, run `sheet.hint({example})` or `sheet.solution({example})` in a new cell. To mark a written "
            "answer, read its solution and run `sheet.self_mark(question, part, [1, 3])` with the points that you made."
            + " Or use the widget at the end of each question, which has buttons for all of this, and for new numbers."
            * widgets
        ),
        setup_cell("exercises", "Sheet", numbers),
    ]
    for question in questions:
        cells += question_cells(question) + [code(f'sheet.widget("{question.id}")')] * widgets
    return cells


def _as_printed(path: Path, ids: Iterable[str]) -> list[Question]:
    """The questions with the numbers that this sheet already shows, since numpy's random stream can change."""
    sources = ("".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]) if path.exists() else ()
    found = re.search(r"printed=(.*)\)  #", "\n".join(sources))
    saved = json.loads(ast.literal_eval(found[1])) if found else {}
    return [
        source.build(
            saved[source.id]["values"] if saved.get(source.id, {}).get("version") == source.version else source.draw(0)
        )
        for source in map(catalogue.source, ids)
    ]


def contents(folder: Path) -> dict[str, tuple[str, list[Question]]]:
    """The title and questions of each notebook in the exercises folder, by its name."""
    found = {}
    for topic in catalogue.TOPICS:
        ids = (id for id in catalogue.bank(topic) if not id.startswith("mock"))
        questions = _as_printed(folder / f"{topic}.ipynb", ids)
        questions.sort(key=lambda question: (question.lesson, LEVELS.index(question.level), question.id))
        found[topic] = (f"Exercises: {TITLES[topic]}", questions)
    exams = {"exam-cambridge": ("The Cambridge question under exam conditions", ["cambridge-2010-37-5"])}
    for paper in (1, 2):
        mocks = [id for id in catalogue.bank() if id.startswith(f"mock-{paper}-")]
        exams[f"exam-mock-{paper}"] = (f"Mock exam {paper}", mocks)
    return found | {name: (title, _as_printed(folder / f"{name}.ipynb", ids)) for name, (title, ids) in exams.items()}


def _sheet(title: str, questions: list[Question]) -> str:
    rows = (f"| {q.title} | `{q.id}` | {q.level} | [{q.lesson}](../notebooks/{q.lesson}.ipynb) |" for q in questions)
    table = "\n".join(["| Question | Id | Level | After lesson |", "|---|---|---|---|", *rows])
    opening = f"# {title}\n\n{table}\n\n[Typing answers](../docs/answers.md) has the details."
    return notebook(
        [
            markdown(opening),
            *practice_cells(questions, printed(questions)),
            markdown("## How you are doing"),
            code("sheet.summary()"),
        ]
    )


def _exam(title: str, questions: list[Question]) -> str:
    minutes = 45 * len(questions)
    opening = (
        f"# {title}\n\nAllow {minutes} minutes. There are {sum(q.marks for q in questions)} marks. Work on paper, "
        f"and run the next cell before you begin. {TYPING} You will see how each answer was read, and no verdict "
        "until you hand in."
    )
    return notebook(
        [
            markdown(opening),
            setup_cell("exercises", "Exam", printed(questions)),
            *(cell for question in questions for cell in question_cells(question)),
            markdown(
                "## Hand in\n\nRemove the `#` below and run the cell, to see your marks beside the worked solutions. "
                "Then mark each written answer with `exam.self_mark(question, part, [1, 3])`, giving the points that "
                "you made."
            ),
            code("# exam.hand_in()"),
        ]
    )


def course_sheets(folder: Path) -> dict[str, str]:
    """The text that each notebook in the exercises folder should have, by file name."""
    return {
        f"{name}.ipynb": (_exam if name.startswith("exam") else _sheet)(*content)
        for name, content in contents(folder).items()
    }
