"""A set of questions in a notebook, with feedback at once."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinedu.checker.feedback.verdict import Verdict
from clinedu.errors import InputError, listing
from clinedu.exercises import catalogue, cells
from clinedu.exercises.attempt import Mark
from clinedu.exercises.catalogue import Source
from clinedu.exercises.practice import Note, Practice
from clinedu.exercises.progress import Progress, Summary
from clinedu.exercises.question import Question

if TYPE_CHECKING:
    from clinedu.exercises.panel import QuestionPanel


def printed(questions: Iterable[Question], extras: Mapping[str, Mapping[str, Any]] | None = None) -> str:
    """What a notebook needs to rebuild the questions as it prints them, for `Sheet`'s `printed`.

    `extras` may give a question the "source" of its file, and "marks" in place of the file's.
    """
    extras = extras or {}
    return json.dumps({q.id: {"version": q.version, "values": q.values, **extras.get(q.id, {})} for q in questions})


class Booklet:
    """Some questions, each with its numbers, that take the notebook's ``%%answer`` cells.

    Parameters
    ----------
    questions
        Bank ids or question files: one, or a list.
    seed
        Draws the numbers.
    printed
        In a generated notebook, the numbers that its text shows, in place of `questions` and `seed`.
    progress
        Where to save, if not in the student's own progress file.
    """

    _exam = False

    def __init__(
        self,
        questions: str | Path | Iterable[str | Path] = (),
        *,
        seed: int = 0,
        printed: str = "{}",
        progress: str | Path | None = None,
    ) -> None:
        self.progress = Progress(progress)
        chosen = map(catalogue.source, [questions] if isinstance(questions, str | Path) else questions)
        self._sources = {source.id: source for source in chosen}
        self._printed: dict[str, Mapping[str, Any]] = {
            id: {"version": source.version, "values": source.draw(seed)} for id, source in self._sources.items()
        } | json.loads(printed)
        if not self._printed:
            raise InputError("Name at least one question. exercises.bank() lists them.")
        self._open: dict[str, Practice] = {}
        cells.listen(self.answer)

    def _practice(self, id: str) -> Practice:
        if id not in self._printed:
            raise InputError(f"There is no question {id!r} here. The questions are {listing(self._printed, 20)}.")
        if id not in self._open:
            saved = self._printed[id]
            if id not in self._sources:
                self._sources[id] = Source(id, saved["source"]) if "source" in saved else catalogue.source(id)
            if self._sources[id].version != saved["version"]:
                raise InputError(f"{id} has changed since this notebook was made. Run clinedu lab to get the new one.")
            question = self._sources[id].build(saved["values"], saved.get("marks"))
            self._open[id] = Practice(question, self.progress, exam=self._exam)
        return self._open[id]

    def question(self, id: str) -> Question:
        """One of the questions, with its numbers."""
        return self._practice(id).question

    def answer(self, question: str, label: str, answer: Any) -> Mark | Verdict:
        """Give an answer, as a ``%%answer`` cell does. Here it may also be a sympy object, array or function."""
        return self._practice(question).answer(label, answer)

    def self_mark(self, question: str, label: str, points: Iterable[int]) -> Mark:
        """Mark your own written answer, by the numbers of the checklist's points that it makes."""
        if self._practice(question).exam:
            raise InputError("Hand the exam in first.")
        return self._practice(question).self_mark(label, list(points))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(self.question(id)._repr_markdown_() for id in self._printed)

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {', '.join(self._printed)}"


class Sheet(Booklet):
    """Questions for practice. Answers are marked and saved as they are given. The options are `Booklet`'s."""

    def hint(self, question: str, label: str) -> Note:
        """The hints so far for a part, and one more."""
        return self._practice(question).hint(label)

    def solution(self, question: str, label: str) -> Note:
        """The worked solution to a part."""
        return self._practice(question).solution(label)

    def summary(self) -> Summary:
        """Your marks in every topic, and what to try next."""
        return self.progress.summary()

    def widget(self, question: str) -> "QuestionPanel":
        """A question with answer boxes and buttons, at the numbers that you last used."""
        from clinedu.exercises.panel import QuestionPanel

        shown, source = self._practice(question), self._sources[question]

        def used() -> list[dict[str, Any]]:
            saved = self.progress.attempts().get(question, [])
            return [
                attempt["values"] for attempt in saved if attempt["version"] == source.version and not attempt["exam"]
            ]

        def at(values: dict[str, Any]) -> Practice:
            return shown if values == shown.question.values else Practice(source.build(values), self.progress)

        def renew() -> Practice:
            seen = [shown.question.values, *used()]
            draws = [source.draw(seed) for seed in range(len(seen), len(seen) + 20)]
            practice = at(next((values for values in draws if values not in seen), draws[0]))
            self.progress.update(practice.question, {})
            return practice

        shown.refresh()
        return QuestionPanel(at([shown.question.values, *used()][-1]), renew if source.varies else None)
