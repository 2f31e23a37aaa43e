"""A student's saved answers and marks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from platformdirs import user_data_path

from clinedu.documents.storage import Damaged, load_versioned, save_versioned, set_aside
from clinedu.exercises import catalogue
from clinedu.exercises.question import LEVELS, Question
from clinedu.inference.results import Result

FORMAT = 1
Saved = dict[str, Any]
"""One attempt: its question's version and drawn values, whether it is an open exam, and a record of each part."""


def _well_formed(questions: Any) -> bool:
    shape = {"version": int, "values": dict, "exam": bool, "parts": dict}
    fields = {
        "answer": str,
        "state": str,
        "earned": int | float | None,
        "hints": int,
        "solution": bool,
        "ticks": list | None,
    }
    try:
        attempts = [attempt for saved in questions.values() for attempt in saved]
        entries = [entry for attempt in attempts for part in attempt["parts"].values() for entry in part.items()]
        whole = all(isinstance(attempt[key], kind) for attempt in attempts for key, kind in shape.items())
        return whole and all(isinstance(value, fields[key]) for key, value in entries)  # type: ignore[arg-type]
    except (AttributeError, KeyError, TypeError):
        return False


def _is(saved: Saved, question: Question, exam: bool) -> bool:
    return (saved["version"], saved["values"], saved["exam"]) == (question.version, question.values, exam)


class Progress:
    """The progress file: $CLINEDU_PROGRESS, or progress.json in the user's data folder.

    Every change locks the file, reads it afresh and replaces it whole. So two kernels can share it, and
    one that is killed leaves the last good version.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(
            path or os.environ.get("CLINEDU_PROGRESS") or user_data_path("clinedu", False) / "progress.json"
        )

    @contextmanager
    def _locked(self) -> Iterator[dict[str, list[Saved]]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.path}.lock", timeout=30):
            try:
                questions = load_versioned(self.path, FORMAT).get("questions") if self.path.exists() else {}
            except Damaged:
                questions = None
            if questions is None or not _well_formed(questions):
                aside = set_aside(self.path, "damaged")
                print(f"Your progress file was damaged. It has been set aside as {aside}, and a new one begun.")
                questions = {}
            yield questions

    def attempts(self) -> dict[str, list[Saved]]:
        """Every saved attempt by question id, with the most recently used last."""
        if not self.path.exists():
            return {}
        with self._locked() as questions:
            return questions

    def parts(self, question: Question, *, exam: bool = False) -> dict[str, dict[str, Any]]:
        """What is saved for each part of this variant of a question."""
        return next(
            (saved["parts"] for saved in self.attempts().get(question.id, [])[::-1] if _is(saved, question, exam)), {}
        )

    def update(
        self, question: Question, parts: dict[str, dict[str, Any]], *, exam: bool = False, close: bool = False
    ) -> None:
        """Merge fields into the records of some parts. `close` ends an exam, which then counts as an attempt."""
        with self._locked() as questions:
            attempts = questions.setdefault(question.id, [])
            found = [k for k, saved in enumerate(attempts) if _is(saved, question, exam)]
            fresh = {"version": question.version, "values": question.values, "exam": exam, "parts": {}}
            saved: Saved = attempts.pop(found[-1]) if found else fresh
            for label, fields in parts.items():
                saved["parts"].setdefault(label, {}).update(fields)
            attempts.append(saved | {"exam": exam and not close})
            save_versioned(self.path, FORMAT, {"questions": questions})

    def summary(self) -> "Summary":
        """Marks by topic, from the best attempt at each question, and what to try next."""
        attempts, rows = self.attempts(), []
        for question in map(catalogue.get, catalogue.bank()):
            totals = [
                (
                    sum(part.get("earned") or 0 for part in parts),
                    sum(part.get("earned") or 0 for part in parts if part.get("state") == "self-marked"),
                )
                for saved in attempts.get(question.id, [])
                if (parts := saved["parts"].values()) and not saved["exam"]
            ]
            rows.append((question, bool(totals), *max(totals, default=(0, 0))))
        return Summary(tuple(rows))


@dataclass(frozen=True, repr=False, eq=False)
class Summary(Result):
    """A student's standing. A row holds a question, whether it was tried, its marks, and those self-marked."""

    rows: tuple[tuple[Question, bool, float, float], ...]

    def summary(self) -> pd.DataFrame:
        """Marks by topic."""
        table = pd.DataFrame(
            [(q.topic, 1, tried, earned >= q.marks, earned, own, q.marks) for q, tried, earned, own in self.rows],
            columns=["topic", "questions", "tried", "finished", "marks", "of them self-marked", "out of"],
        )
        return table.groupby("topic", sort=False).sum()

    @property
    def next(self) -> list[str]:
        """Up to three questions to try: those begun and not finished, then the rest in the course's order."""
        waiting = [
            (not tried, q.id.startswith("mock"), q.lesson, LEVELS.index(q.level), q.id)
            for q, tried, earned, _ in self.rows
            if earned < q.marks
        ]
        return [entry[-1] for entry in sorted(waiting)[:3]]

    def _heading(self) -> str:
        return "Your progress"

    def _remarks(self) -> list[str]:
        return [f"Try next: {', '.join(self.next)}." if self.next else "You have finished every question."]
