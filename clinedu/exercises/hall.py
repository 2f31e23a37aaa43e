"""Where a paper is sat: its sittings are started, looked over and handed in here."""

from dataclasses import dataclass

from clinedu.exercises.practice import Practice, preview
from clinedu.exercises.shelf import Shelf
from clinedu.exercises.sitting import Sitting, sittings

MINUTES_A_QUESTION = 45


@dataclass(frozen=True)
class Hall:
    """The questions on a shelf, as one paper."""

    shelf: Shelf
    name: str = ""

    @property
    def title(self) -> str:
        """The paper's name, or else its questions' titles."""
        return self.name or "; ".join(self.shelf.at(id).title for id in self.shelf.ids)

    @property
    def minutes(self) -> int:
        """The time allowed."""
        return MINUTES_A_QUESTION * len(self.shelf.ids)

    def running(self) -> Sitting | None:
        """The sitting that has not been handed in."""
        return Sitting.running(self.shelf.record, self.shelf.ids)

    def past(self) -> list[Sitting]:
        """The sittings that have, oldest first."""
        return [sitting for sitting in sittings(self.shelf.record, self.shelf.ids) if sitting.ended]

    def start(self) -> Sitting:
        """The running sitting, which is started if there is none."""
        if running := self.running():
            return running
        return Sitting.start(self.shelf.record, list(map(self.shelf.at, self.shelf.ids)), self.title, self.minutes)

    def practice(self, sitting: Sitting, id: str) -> Practice:
        """A sitting's attempt at one question."""
        return self.shelf.attempt(id, sitting.attempts[id])

    def answered(self, sitting: Sitting, id: str) -> int:
        """How many of a question's parts hold something."""
        practice = self.practice(sitting, id)
        parts = practice.parts()
        return sum(bool(parts[label].text.strip()) for label in practice.question)

    def loose_ends(self, sitting: Sitting, id: str) -> dict[str, str]:
        """The parts that marking would pass over: "" for one that is blank, or why it cannot be read."""
        practice, found = self.practice(sitting, id), {}
        parts = practice.parts()
        for label, part in practice.question.parts.items():
            if not parts[label].text.strip():
                found[label] = ""
            elif (verdict := preview(part, parts[label].text)).status != "read":
                found[label] = verdict.message
        return found

    def hand_in(self, sitting: Sitting) -> None:
        """Mark every part and end the sitting, in one step, unless another tab has done so."""
        marks = [mark for id in sitting.attempts for mark in self.practice(sitting, id).final_marks()]
        if (running := self.running()) and running.key == sitting.key:
            self.shelf.record.add(*marks, sitting.ending())
