"""The questions of one sheet or paper, built at whichever numbers an attempt has."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from clinedu.errors import InputError, listing
from clinedu.exercises import catalogue
from clinedu.exercises.catalogue import Source
from clinedu.exercises.practice import Practice
from clinedu.exercises.question import Question
from clinedu.exercises.record import Record, digest


class Shelf:
    """`printed` gives the version and numbers that a notebook's text shows, in place of those that `seed` draws."""

    def __init__(
        self, questions: Iterable[str | Path], seed: int, printed: Mapping[str, Mapping[str, Any]], record: Record
    ) -> None:
        self.record = record
        self._sources = {source.id: source for source in map(catalogue.source, questions)}
        drawn = {id: {"version": source.version, "values": source.draw(seed)} for id, source in self._sources.items()}
        self._printed: dict[str, Mapping[str, Any]] = {**drawn, **printed}
        self.ids = list(self._printed)
        self._built: dict[tuple[str, str], Question] = {}
        self._practices: dict[tuple[str, str], Practice] = {}

    def source(self, id: str) -> Source:
        """The file of one of these questions, or of any in the bank."""
        if id not in self._sources:
            saved = self._printed.get(id, {})
            self._sources[id] = Source(id, saved["source"]) if "source" in saved else catalogue.source(id)
        return self._sources[id]

    def has_changed(self, id: str) -> bool:
        """Whether a question's file is no longer the one that the notebook printed."""
        return id in self._printed and self.source(id).version != self._printed[id]["version"]

    def at(self, id: str, values: Mapping[str, Any] | None = None) -> Question:
        """A question with these numbers, or else its first ones."""
        saved = self._printed.get(id, {})
        if values is None:
            values = saved["values"] if saved and not self.has_changed(id) else self.source(id).draw(0)
        name = (id, digest(values))
        if name not in self._built:
            self._built[name] = self.source(id).build(values, saved.get("marks"))
        return self._built[name]

    def question(self, id: str) -> Question:
        """One of these questions, as the notebook prints it."""
        if id not in self._printed:
            raise InputError(f"There is no question {id!r} here. The questions are {listing(self._printed, 20)}.")
        if self.has_changed(id):
            raise InputError(f"{id} has changed since this notebook was made. Run clinedu lab to get the new one.")
        return self.at(id)

    def _practice(self, question: Question, key: str | None = None) -> Practice:
        made = Practice(question, self.record, key)
        return self._practices.setdefault((question.id, made.key), made)

    def practice(self, id: str) -> Practice:
        """The practice attempt at the printed numbers, which is the one that cells answer."""
        return self._practice(self.question(id))

    def attempt(self, id: str, key: str) -> Practice:
        """The attempt that has this name. If it was at another version, it is shown beside the present one."""
        if (id, key) in self._practices:
            return self._practices[id, key]
        opened = next((each.data for each in self.record.all(attempt=key, question=id, kind="open")), None)
        if not opened and key != self._practice(self.at(id)).key:
            raise InputError("This attempt is not in your progress file.")
        current = opened and opened["version"] == self.source(id).version
        return self._practice(self.at(id, opened["values"] if opened and current else None), key)

    def _in_practice(self, id: str) -> dict[str, dict[str, Any]]:
        opened = ((each.attempt, each.data) for each in self.record.all("open", question=id))
        version = self.source(id).version
        return {key: data["values"] for key, data in opened if data["version"] == version and not data["exam"]}

    def latest(self, id: str) -> Practice:
        """The practice attempt that the page last turned to, or else the newest."""
        known = self._in_practice(id)
        keys = [*known, *(each.attempt for each in self.record.all("visit", question=id) if each.attempt in known)]
        return self.attempt(id, keys[-1]) if keys else self._practice(self.at(id))

    def with_new_numbers(self, id: str) -> Practice:
        """An attempt at numbers that have not been used, if the question has any left."""
        seen = {digest(values) for values in [self.at(id).values, *self._in_practice(id).values()]}
        for seed in range(len(seen), len(seen) + 100):
            if digest(values := self.source(id).draw(seed)) not in seen:
                return self._practice(self.at(id, values))
        raise InputError("You have had every set of numbers that this question has.")
