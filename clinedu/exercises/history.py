"""What the record's entries say of one part, and of a question's attempts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from clinedu.exercises.other_parts import Written
from clinedu.exercises.part import Part
from clinedu.exercises.question import Question
from clinedu.exercises.record import Entry, Record

CELL = "cell"
"""Who gave an answer, if it was a cell or a call. Each open page has a name of its own."""
_LARGE_DELETION = 10


def earned_by(mark: Entry | None, part: Part) -> float:
    """What an entry is worth at the part's present marks, which an instructor's paper may have changed."""
    if mark is None:
        return 0
    if mark.kind == "ticks" and isinstance(part, Written):
        return part.marks * min(1, len(mark.data["points"]) / len(part.checklist))
    if not mark.share:
        return 0
    return part.marks if mark.share == 1 else round(part.marks * mark.share, 9)


@dataclass
class History:
    """The entries of one part in one attempt, oldest first."""

    entries: list[Entry] = field(default_factory=list)

    def last(self, *kinds: str, **equal: str) -> Entry | None:
        """The newest entry of these kinds whose fields have these values."""
        found = (each for each in reversed(self.entries) if each.kind in kinds)
        return next((each for each in found if all(getattr(each, name) == equal[name] for name in equal)), None)

    @property
    def text(self) -> str:
        """What was last typed."""
        return found.text if (found := self.last("text")) else ""

    @property
    def hints(self) -> int:
        """How many hints have been shown."""
        return max((each.data["count"] for each in self.entries if each.kind == "hint"), default=0)

    def mark_of(self, text: str) -> Entry | None:
        """The latest marking of this text."""
        return self.last("ticks", text=text) or self.last("mark", text=text)

    def best(self, part: Part) -> Entry | None:
        """The mark that counts: the first of the highest. Only new ticks for the same words replace anything."""
        marks = [each for each in self.entries if each.kind == "mark"]
        ticks = {each.text: each for each in self.entries if each.kind == "ticks"}
        return max([*ticks.values(), *marks], key=lambda mark: earned_by(mark, part), default=None)

    def earlier_texts(self) -> list[str]:
        """Newest first: whatever was marked, was replaced from another tab or cell, or was deleted at a stroke."""
        texts = [each for each in self.entries if each.kind == "text"]
        replaced = {
            old
            for old, new in pairwise(texts)
            if old.by != new.by or new.data.get("whole") or len(old.text) - len(new.text) >= _LARGE_DELETION
        }
        kept = (each.text for each in reversed(self.entries) if each.kind in ("mark", "ticks") or each in replaced)
        present = self.text
        return [text for text in dict.fromkeys(kept) if text.strip() and text != present]


def by_part(entries: Iterable[Entry]) -> dict[str, History]:
    """The history of each part. One that has no entries has an empty history."""
    parts: dict[str, History] = defaultdict(History)
    for each in entries:
        parts[each.part].entries.append(each)
    return parts


@dataclass(frozen=True)
class Standing:
    """One attempt's marks: in all, those self-marked, and those earned after seeing a solution."""

    opened: Entry
    current: bool
    exam: bool
    earned: float = 0
    self_marked: float = 0
    after_solution: float = 0


def standings(record: Record, question: Question) -> list[Standing]:
    """Every attempt at a question, oldest first. One at another version is not `current`, and has no marks."""
    marks: dict[str, list[Entry]] = defaultdict(list)
    for each in record.all("mark", "ticks", question=question.id):
        marks[each.attempt].append(each)
    found: dict[str, Standing] = {}
    for opened in record.all("open", question=question.id):
        data = opened.data
        current = data["version"] == question.version
        earned: float = 0
        own = aided = earned
        for label, history in by_part(marks[opened.attempt] if current else ()).items():
            if label in question.parts and (best := history.best(question[label])):
                worth = earned_by(best, question[label])
                earned += worth
                own += worth if best.kind == "ticks" else 0
                aided += worth if worth and best.data.get("after_solution") else 0
        found.setdefault(opened.attempt, Standing(opened, current, data["exam"], earned, own, aided))
    return list(found.values())


def best_standing(record: Record, question: Question) -> Standing | None:
    """The best attempt at the question as it now stands, in practice or in an exam."""
    current = (standing for standing in standings(record, question) if standing.current)
    return max(current, key=lambda standing: (standing.earned, -standing.after_solution), default=None)
