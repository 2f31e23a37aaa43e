"""What the page shows of one part."""

from dataclasses import dataclass
from functools import cached_property

from clinedu.checker.feedback.verdict import LOOKS, Verdict
from clinedu.exercises.attempt import Mark
from clinedu.exercises.history import History, earned_by
from clinedu.exercises.page import controls
from clinedu.exercises.page.rendering import letters
from clinedu.exercises.part import Part
from clinedu.exercises.practice import Practice, preview, stored_mark
from clinedu.exercises.question import Question
from clinedu.exercises.record import Entry

_LOOKS = {state: looks[:2] for state, looks in LOOKS.items()} | {
    "follow-through": ("↪", "Follows from your earlier answer"),
    "written": ("✎", "To be marked against the checklist"),
}
_LINES = {
    "right": ("✓", "follows"),
    "wrong": ("✗", "does not follow"),
    "undecided": ("?", "not decided"),
    "given": ("•", "taken as given"),
}


@dataclass(frozen=True)
class Card:
    """One part of an attempt. `mode` is "practice", "exam", or "script" for an exam that has been handed in."""

    question: Question
    part: Part
    history: History
    mode: str

    @property
    def letter(self) -> str:
        """What the page calls this part."""
        return letters(self.question)[self.part.label]

    @cached_property
    def text(self) -> str:
        """What is in the box or, in a script, what was handed in."""
        marked = self.history.last("mark") if self.mode == "script" else None
        return marked.text if marked else self.history.text

    @cached_property
    def control(self) -> str:
        """The kind of control that holds the text."""
        return controls.control_of(self.part, self.text)

    @cached_property
    def _saved(self) -> Entry | None:
        return None if self.mode == "exam" else self.history.mark_of(self.text)

    @cached_property
    def mark(self) -> Mark | None:
        """The mark of the text as it stands, if that has been marked."""
        return self._saved and stored_mark(self._saved, self.part)

    @property
    def looks(self) -> tuple[str, str]:
        """The sign and the words for the mark."""
        return _LOOKS.get(self.mark.state if self.mark is not None else "", ("•", "Marked"))

    @cached_property
    def reading(self) -> Verdict | None:
        """How the text is read, where there is anything to say of that."""
        if not self.text.strip() or self.part.kind in ("written", "choice"):
            return None
        if controls.has_gaps(self.part, self.text):
            return Verdict("unreadable", "Fill in every entry.")
        return preview(self.part, self.text)

    @property
    def best(self) -> float:
        """The marks that count."""
        return earned_by(self.history.best(self.part), self.part)

    @property
    def after_solution(self) -> bool:
        """Whether the marks that count were earned after seeing the solution."""
        best = self.history.best(self.part)
        return bool(best and self.best and best.data.get("after_solution"))

    @property
    def ticks(self) -> list[int]:
        """The points of the checklist that have been ticked for this text."""
        return self._saved.data.get("points", []) if self._saved else []

    @property
    def solution_shown(self) -> bool:
        """Whether the solution has been opened in this attempt."""
        return self.history.last("solution") is not None

    @property
    def lines(self) -> list[tuple[str, str, str, str]]:
        """For marked working, each line's status, sign, status in words, and text."""
        if self.mark is None or self.part.kind != "working" or self.mark.state in ("unreadable", "blank"):
            return []
        status, rows = dict(self.mark.verdict.lines), self.text.split("\n")
        return [
            (status.get(number, "none"), *_LINES.get(status.get(number, ""), ("·", "not checked")), row)
            for number, row in enumerate(rows, 1)
            if row.strip()
        ]

    @property
    def earlier(self) -> list[tuple[str, str]]:
        """Other answers that this box has held, each with its mark in words, if it has one."""
        marks = ((text, self.history.mark_of(text)) for text in self.history.earlier_texts())
        return [(text, stored_mark(mark, self.part).score if mark else "") for text, mark in marks]


def cards_of(practice: Practice, mode: str) -> dict[str, Card]:
    """A card for each part, by label."""
    parts, question = practice.parts(), practice.question
    return {label: Card(question, part, parts[label], mode) for label, part in question.parts.items()}
