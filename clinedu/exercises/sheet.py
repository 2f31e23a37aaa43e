"""A set of questions in a notebook, with feedback at once."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinedu.checker.feedback.verdict import Verdict
from clinedu.errors import InputError
from clinedu.exercises import cells
from clinedu.exercises.attempt import Mark, is_blank
from clinedu.exercises.history import CELL, earned_by
from clinedu.exercises.practice import Note, remarked
from clinedu.exercises.progress import Progress
from clinedu.exercises.question import Question
from clinedu.exercises.shelf import Shelf

if TYPE_CHECKING:
    from clinedu.exercises.page.widget import Page
    from clinedu.exercises.summary import Summary

SUPERSEDED = "You have changed this answer since, and the later one stands."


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

    def __init__(
        self,
        questions: str | Path | Iterable[str | Path] = (),
        *,
        seed: int = 0,
        printed: str = "{}",
        progress: str | Path | None = None,
    ) -> None:
        self.progress = Progress(progress)
        named = [questions] if isinstance(questions, str | Path) else questions
        self._shelf = Shelf(named, seed, json.loads(printed), self.progress.record)
        if not self._shelf.ids:
            raise InputError("Name at least one question. exercises.bank() lists them.")
        cells.listen(self._cell)

    def _cell(self, question: str, label: str, text: str) -> Mark | Verdict | None:
        return self.answer(question, label, text) if text else None

    def _told(self, result: Any) -> Any:
        """The result, after printing any trouble with the progress file."""
        record = self.progress.record
        for message in filter(None, [*record.notices, record.warning]):
            print(message)
        record.notices.clear()
        return result

    def question(self, id: str) -> Question:
        """One of the questions, with its numbers."""
        return self._shelf.question(id)

    def answer(self, question: str, label: str, answer: Any) -> Mark | Verdict:
        """Give an answer, as a ``%%answer`` cell does. Here it may also be a sympy object, array or function."""
        practice = self._shelf.practice(question)
        text, stands = practice.give(label, answer) if not is_blank(answer) else ("", True)
        mark = practice.check(label, text, share=True, save=stands)
        best = earned_by(practice.parts()[label].best(practice.question[label]), practice.question[label])
        if not stands:
            mark = remarked(mark, SUPERSEDED)
        elif best > (mark.earned or 0):
            mark = remarked(mark, f"Your earlier {best:g} of {mark.out_of:g} still counts.")
        return self._told(mark)

    def self_mark(self, question: str, label: str, points: Iterable[int]) -> Mark:
        """Mark your own written answer, by the numbers of the checklist's points that it makes."""
        return self._told(self._shelf.practice(question).self_mark(label, points, CELL))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(self.question(id)._repr_markdown_() for id in self._shelf.ids)

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {', '.join(self._shelf.ids)}"


class Sheet(Booklet):
    """Questions for practice. Answers are marked and saved as they are given. The options are `Booklet`'s."""

    def hint(self, question: str, label: str) -> Note:
        """The hints so far for a part, and one more."""
        return self._told(self._shelf.practice(question).hint(label))

    def solution(self, question: str, label: str) -> Note:
        """The worked solution to a part."""
        return self._told(self._shelf.practice(question).solution(label))

    def summary(self) -> "Summary":
        """Your marks on these questions and in every topic, and what to try next."""
        practices = [self._shelf.practice(id) for id in self._shelf.ids if not self._shelf.has_changed(id)]
        totals = (sum(each.earned() for each in practices), sum(each.question.marks for each in practices))
        return self._told(replace(self.progress.summary(), here=totals))

    def widget(self, question: str | None = None, *, title: str = "Questions") -> "Page":
        """The page: the list of these questions, or one of them at the numbers that you last used."""
        from clinedu.exercises.page.desk import SheetDesk
        from clinedu.exercises.page.widget import Page

        if question:
            self.question(question)
        start = {"screen": "question", "question": question} if question else {"screen": "list"}
        return Page(SheetDesk(self._shelf, title), start)
