"""A student's saved answers and marks."""

import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_data_path

from clinedu.documents.storage import set_aside
from clinedu.exercises import migration
from clinedu.exercises.history import History, by_part
from clinedu.exercises.question import Question
from clinedu.exercises.record import Entry, Record, digest, entry
from clinedu.exercises.sitting import Sitting, sittings

if TYPE_CHECKING:
    from clinedu.exercises.summary import Summary

Saved = dict[str, Any]
"""One attempt: its question's version and drawn values, whether it is an open exam, and a record of each part."""


def _begins(path: Path, start: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(start)) == start
    except OSError:
        return False


def _latest(history: History) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if history.last("text"):
        fields["answer"] = history.text
    if mark := history.mark_of(history.text):
        fields |= {"state": mark.data["state"], "earned": mark.data["earned"]}
        if mark.kind == "ticks":
            fields["ticks"] = mark.data["points"]
    if history.last("hint"):
        fields["hints"] = history.hints
    if history.last("solution"):
        fields["solution"] = True
    return fields


class Progress:
    """The progress file: $CLINEDU_PROGRESS, or progress.sqlite in the user's data folder.

    It is only ever added to, and any number of kernels can share it. A name with another ending, such as
    progress.json, stands for the .sqlite file beside it, and whatever it holds in format 1 is carried over.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        named = Path(path or os.environ.get("CLINEDU_PROGRESS") or user_data_path("clinedu", False) / "progress.json")
        self.path = named if _begins(named, b"SQLite") else named.with_suffix(".sqlite")
        self.record = Record(self.path)
        if _begins(self.path, b'{"format":1,'):  # copied here from a computer with the first release
            named = set_aside(self.path, "format")
        if named != self.path and os.path.isfile(named):
            migration.carry_over(named, self.record)

    def attempts(self) -> dict[str, list[Saved]]:
        """Every saved attempt by question id, with the most recently used last."""
        ended = {pair for sitting in sittings(self.record) if sitting.ended for pair in sitting.attempts.items()}
        grouped: dict[tuple[str, str], list[Entry]] = {}
        for each in self.record.all("open", "visit", "text", "mark", "ticks", "hint", "solution"):
            key = (each.question, each.attempt)
            grouped[key] = grouped.pop(key, [])
            grouped[key].append(each)
        found = defaultdict(list)
        for key, entries in grouped.items():
            parts = by_part(entries)
            if opened := parts.pop("", History()).last("open"):
                saved = opened.data | {"parts": {label: _latest(history) for label, history in parts.items()}}
                found[key[0]].append(saved | {"exam": saved["exam"] and key not in ended})
        return dict(found)

    def parts(self, question: Question, *, exam: bool = False) -> dict[str, dict[str, Any]]:
        """What is saved for each part of this variant of a question."""
        wanted = (question.version, question.values, exam)
        attempts = reversed(self.attempts().get(question.id, []))
        return next(
            (each["parts"] for each in attempts if (each["version"], each["values"], each["exam"]) == wanted), {}
        )

    def update(
        self, question: Question, parts: dict[str, dict[str, Any]], *, exam: bool = False, close: bool = False
    ) -> None:
        """Add fields to the records of some parts. `close` ends an exam, which then counts as an attempt."""
        id, key, record = question.id, digest(question.version, question.values), self.record
        sitting = None
        if exam:
            sitting = Sitting.running(record, [id]) or Sitting.start(record, [question], question.title, 45)
            key = sitting.attempts[id]
        before = by_part(record.all(attempt=key, question=id))
        added = [] if before else [entry("open", id, key, version=question.version, values=question.values, exam=exam)]
        for label, fields in parts.items():
            added += migration.part_entries(id, key, label, {"answer": before[label].text} | fields)
        record.add(*added, *([sitting.ending()] if sitting and close else []))

    def summary(self) -> "Summary":
        """Marks by topic, from the best attempt at each question, and what to try next."""
        from clinedu.exercises.summary import summarise

        return summarise(self.record)
