"""The course's own sheets and exams, by name."""

from typing import TYPE_CHECKING

from clinedu.errors import require_choice
from clinedu.exercises import catalogue
from clinedu.exercises.exam import Exam
from clinedu.exercises.page.rendering import TOPIC_TITLES
from clinedu.exercises.progress import Progress
from clinedu.exercises.question import LEVELS
from clinedu.exercises.sheet import Sheet
from clinedu.exercises.shelf import Shelf

if TYPE_CHECKING:
    from clinedu.exercises.page.widget import Page

TITLES = {topic: f"Exercises: {title}" for topic, title in TOPIC_TITLES.items()} | {
    "exam-cambridge": "The Cambridge question under exam conditions",
    "exam-mock-1": "Mock exam 1",
    "exam-mock-2": "Mock exam 2",
}


def ids_of(name: str) -> list[str]:
    """The questions of a sheet or an exam, in order."""
    if name == "exam-cambridge":
        return ["cambridge-2010-37-5"]
    if name.startswith("exam-"):
        return [id for id in catalogue.bank() if id.startswith(f"{name.removeprefix('exam-')}-")]
    questions = (catalogue.get(id) for id in catalogue.bank(name) if not id.startswith("mock"))
    return [id for *_, id in sorted((each.lesson, LEVELS.index(each.level), each.id) for each in questions)]


def open_page(name: str) -> "Page":
    """The page of a topic's sheet, such as "fatality", of an exam, such as "exam-mock-1", or of your "progress"."""
    require_choice("name", name, [*TITLES, "progress"])
    if name in TITLES:
        return (Exam if name.startswith("exam-") else Sheet)(ids_of(name)).widget(title=TITLES[name])
    from clinedu.exercises.page.desk import SheetDesk
    from clinedu.exercises.page.widget import Page

    return Page(SheetDesk(Shelf((), 0, {}, Progress().record), "Your progress"), {"screen": "progress"})
