"""Questions under exam conditions: no feedback until they are handed in."""

from dataclasses import dataclass
from typing import Any

from clinedu.checker.feedback.verdict import Verdict, as_text
from clinedu.documents.markup import rendered
from clinedu.errors import InputError
from clinedu.exercises.attempt import Attempt, Mark
from clinedu.exercises.sheet import Booklet


@dataclass(frozen=True, repr=False)
class Marked:
    """An exam that has been handed in: each part's mark beside its worked solution."""

    attempts: tuple[Attempt, ...]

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
        return "\n".join([self._heading(), *map(repr, self.attempts)])

    def _repr_html_(self) -> str:
        html = [f"<h2>{self._heading()}</h2>"]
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

    Answers are saved as they are given, so a sitting survives a restart.

    >>> exam = Exam("cambridge-2010-37-5")
    >>> exam.answer("cambridge-2010-37-5", "death", "theta f_1(t)").status
    'read'
    >>> exam.hand_in().total
    1
    """

    _exam = True

    def answer(self, question: str, label: str, answer: Any) -> Mark | Verdict:
        """Give an answer, and see how it was read."""
        if not self._practice(question).exam:
            raise InputError("This exam has been handed in. To sit it again, run the cell that starts it.")
        return super().answer(question, label, answer)

    def hand_in(self) -> Marked:
        """End the exam, and show the marks with the solutions."""
        practices = list(map(self._practice, self._printed))
        for practice in practices:
            if practice.exam and practice.progress.parts(practice.question, exam=True):
                practice.hand_in()
        if any(not practice.exam for practice in practices):
            for practice in practices:
                practice.exam = False
            return Marked(tuple(practice.attempt for practice in practices))
        raise InputError("Nothing has been answered yet, so the exam has not been handed in.")

    def widget(self) -> Any:
        """The whole paper with answer boxes, and a button to hand it in."""
        import ipywidgets as widgets

        from clinedu.exercises.panel import QuestionPanel, button, typeset

        def hand_in() -> None:
            try:
                paper.children = [typeset(self.hand_in()._repr_html_())]
            except InputError as error:
                notice.value = as_text(str(error))

        notice = widgets.HTML()
        panels = [QuestionPanel(self._practice(id)) for id in self._printed]
        paper = widgets.VBox([*panels, button("Hand in", hand_in, "primary"), notice])
        return paper
