"""Questions under exam conditions: no feedback until they are handed in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from clinedu.checker.feedback.verdict import Unreadable, Verdict, as_text
from clinedu.documents.markup import rendered
from clinedu.errors import InputError
from clinedu.exercises import cells, student_code
from clinedu.exercises.attempt import Attempt, Mark
from clinedu.exercises.hall import Hall
from clinedu.exercises.history import CELL
from clinedu.exercises.practice import Practice, preview, remarked, stored_mark
from clinedu.exercises.sheet import SUPERSEDED, Booklet
from clinedu.exercises.sitting import Sitting, left_open

if TYPE_CHECKING:
    from clinedu.exercises.page.widget import Page


class _Script(Attempt):
    """An attempt with the marks that it was given when it was handed in."""

    def __init__(self, practice: Practice) -> None:
        super().__init__(practice.question)
        self._practice = practice
        self.answers = {label: mark.text for label, each in practice.parts().items() if (mark := each.last("mark"))}

    def __getitem__(self, label: str) -> Mark:
        saved = self._practice.parts()[label].mark_of(self.answers.get(label, ""))
        return stored_mark(saved, self.question[label]) if saved else super().__getitem__(label)


@dataclass(frozen=True, repr=False)
class Marked:
    """An exam that has been handed in: each part's mark beside its worked solution."""

    attempts: tuple[Attempt, ...]
    warning: str = ""

    @property
    def total(self) -> float:
        """The marks earned."""
        return sum(attempt.total for attempt in self.attempts)

    def _heading(self) -> str:
        waiting = sum(m.out_of for attempt in self.attempts for m in attempt.marks.values() if m.earned is None)
        heading = f"{self.total:g} of {sum(attempt.question.marks for attempt in self.attempts)} marks."
        return (
            heading
            + f" Another {waiting:g} are not marked: written answers, or ones that could not be read or decided."
            * bool(waiting)
        )

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self._heading(), self.warning, *map(repr, self.attempts)]))

    def _repr_html_(self) -> str:
        html = [f"<h2>{self._heading()}</h2><p>{as_text(self.warning)}</p>"]
        for attempt in self.attempts:
            html.append(rendered(f"### {attempt.question.title}: {attempt.total:g} of {attempt.question.marks}"))
            for label, mark in attempt.marks.items():
                part = attempt.question[label]
                words = (
                    f"<p>{as_text(str(attempt.answers[label]))}</p>"
                    if part.kind == "written" and attempt.answers.get(label)
                    else ""
                )
                columns = (words + mark._repr_html_(), rendered(part.worked()))
                beside = "".join(f'<div style="flex:1 1 22em;overflow-x:auto">{column}</div>' for column in columns)
                html.append(
                    f'{rendered(part.markdown())}<div style="display:flex;flex-wrap:wrap;gap:1.5em">{beside}</div><hr>'
                )
        return "".join(html)


class Exam(Booklet):
    """Questions that show only how each answer was read, until `hand_in`. The options are `Booklet`'s.

    Answers are saved as they are given, so a sitting survives a restart. Each sitting is kept apart from the
    others, and from practice.

    >>> exam = Exam("cambridge-2010-37-5")
    >>> exam.answer("cambridge-2010-37-5", "death", "theta f_1(t)").status
    'read'
    >>> exam.hand_in().total
    1
    """

    _handed_in = False

    @property
    def _hall(self) -> Hall:
        return Hall(self._shelf)

    def _cell(self, question: str, label: str, text: str) -> Mark | Verdict | None:
        self.question(question)[label]
        running, past = self._hall.running(), self._hall.past()
        if not text:
            return self._emptied(self._hall.practice(running, question), label) if running else None
        if past and not running and self._hall.practice(past[-1], question).parts()[label].last("text", text=text):
            raise InputError(
                "You gave this answer in a sitting that has been handed in. A new answer in any cell starts a new "
                "sitting: then run this cell again, if you want it to count."
            )
        return self.answer(question, label, text)

    def _emptied(self, practice: Practice, label: str) -> Verdict | None:
        """A cell that is emptied takes its answer back. One that was empty all along, in an old copy, does not."""
        latest = practice.parts()[label].last("text")
        if not latest or not latest.text:
            return None
        if label in practice.given and latest.by == CELL:
            practice.type(label, "", CELL, whole=True)
            return self._told(Verdict("blank", "Your answer has been taken back."))
        return Verdict("written", f"This cell is empty, but your saved answer still counts: {latest.text}")

    def answer(self, question: str, label: str, answer: Any) -> Mark | Verdict:
        """Give an answer, and see how it was read."""
        part = self.question(question)[label]
        if self._handed_in and not self._hall.running():
            raise InputError("This exam has been handed in. To sit it again, run the cell that starts it.")
        _, stands = self._hall.practice(self._hall.start(), question).give(label, answer)
        verdict = preview(part, answer)
        if part.kind == "function" and isinstance(answer, str) and verdict.status == "read":
            try:
                student_code.run(answer, cells.student_namespace())
            except Unreadable as error:
                verdict = Verdict("unreadable", str(error))
        return self._told(verdict if stands else remarked(verdict, SUPERSEDED))

    def self_mark(self, question: str, label: str, points: Iterable[int]) -> Mark:
        """Mark your own written answer in the last sitting, by the numbers of the checklist's points that it makes."""
        self.question(question)
        if self._hall.running() or not self._hall.past():
            raise InputError("Hand the exam in first.")
        practice = self._hall.practice(self._hall.past()[-1], question)
        return self._told(practice.self_mark(label, points, CELL, handed_in=True))

    def _take_unrun_cells(self, sitting: Sitting) -> str:
        """Count a saved cell that was never run, if its part is blank. Returns a warning of what may be missing."""
        saved, differing, blank = cells.saved_answers(), [], False
        for id in self._shelf.ids:
            practice = self._hall.practice(sitting, id)
            parts = practice.parts()
            for label in practice.question:
                text, history = (saved or {}).get((id, label), ""), parts[label]
                if text and not history.last("text"):
                    practice.give(label, text)
                elif saved and history.last("text", by=CELL) and text != history.text:
                    differing.append(f"{id} ({label})")
                blank = blank or not (text or history.text)
        warning = (
            "An answer that was neither run nor saved could not be counted. " if blank and saved is not None else ""
        )
        if differing:
            warning += f"The saved notebook differs from what was last run, and marked, in: {', '.join(differing)}."
        return warning.strip()

    def hand_in(self) -> Marked:
        """End the exam, and show the marks with the solutions. After that, show the last marked script."""
        hall, warning = self._hall, ""
        begun = any(left_open(self.progress.record, self.question(id)) for id in self._shelf.ids)
        if hall.running() or begun or (not hall.past() and cells.saved_answers()):
            sitting = hall.start()
            warning = self._take_unrun_cells(sitting)
            hall.hand_in(sitting)
        if not hall.past():
            raise InputError("Nothing has been answered yet, so the exam has not been handed in.")
        self._handed_in = True
        last = hall.past()[-1]
        return self._told(Marked(tuple(_Script(hall.practice(last, id)) for id in self._shelf.ids), warning))

    def widget(self, *, title: str = "") -> "Page":
        """The page: a Start button, a clock, the questions, a button to hand in, and the marked scripts."""
        from clinedu.exercises.page.exam_desk import ExamDesk
        from clinedu.exercises.page.widget import Page

        return Page(ExamDesk(Hall(self._shelf, title)), {"screen": "list"})
