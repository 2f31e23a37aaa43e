"""The state of the marking, now or after any earlier run, as it follows from the record."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from clinedu.checker.feedback.verdict import Verdict
from clinedu.classroom.assignment import Assignment, Student, digest
from clinedu.classroom.record import Choice, Decision, File, Judgement, Record, Setting, Settled
from clinedu.classroom.scripts import Script

NOT_MARKED = "not marked"
NO_SCRIPT = "no script"


@dataclass
class Outcome:
    """One part's result.

    Attributes
    ----------
    earned
        None where it has not been marked, which is not the same as 0.
    answer
        Identifies the answer, and ties a decision to it.
    why
        The reason that the machine left it to a person. The student may read this.
    decided
        What people have decided and still stands, by field: "mark", "comment" and any other.
    conflicts, withdrawn
        Decisions that await a ruling, and a mark or comment that was given to another answer.
    """

    state: str
    earned: float | None
    out_of: float
    answer: str
    why: str = ""
    judgement: Judgement | None = None
    decided: dict[str, Any] = field(default_factory=dict)
    conflicts: list[Decision] = field(default_factory=list)
    withdrawn: list[Decision] = field(default_factory=list)

    @property
    def comment(self) -> str:
        """The marker's comment."""
        return self.decided.get("comment", "")

    @cached_property
    def verdict(self) -> Verdict | None:
        """The checker's verdict, as it was given."""
        if not self.judgement or not self.judgement.verdict:
            return None
        saved = json.loads(self.judgement.verdict)
        return Verdict(**{each.name: saved[each.name] for each in fields(Verdict) if each.name in saved})


@dataclass(frozen=True)
class Row:
    """One student's outcomes, keyed QUESTION.PART.

    `script` is None if no file counts for them, and `files` are the numbers of those that do. `revision` is the
    last run that touched any of this.
    """

    student: Student
    script: Script | None
    files: list[int]
    outcomes: dict[str, Outcome]
    revision: int

    @property
    def so_far(self) -> float | None:
        """The total of the parts that are marked, or None if none is."""
        earned = [outcome.earned for outcome in self.outcomes.values() if outcome.earned is not None]
        return sum(earned) if earned else None

    @property
    def out_of(self) -> float:
        """The marks that were available."""
        return sum(outcome.out_of for outcome in self.outcomes.values())

    @property
    def waiting(self) -> int:
        """How many parts are not marked."""
        return sum(outcome.earned is None for outcome in self.outcomes.values())

    @property
    def total(self) -> str:
        """The total in words."""
        if self.so_far is None:
            return NOT_MARKED
        return f"{self.so_far:g} of {self.out_of:g}{' so far' if self.waiting else ''}"

    @property
    def notes_id(self) -> str:
        """Identifies the text outside the answer cells."""
        return self.script.notes_id if self.script else ""


class Book:
    """An open record, and what it says.

    `notices` and `reasons` collect what this command has to tell, `lists` has each review list as it was read, and
    `marked` holds the results that it has worked out.
    """

    def __init__(self, folder: Path, record: Record, made: Assignment, *, progress: bool = True) -> None:
        self.folder, self.record, self.made, self.progress = folder, record, made, progress
        self.notices: list[str] = []
        self.marked: dict[str, Any] = {}
        self.lists: dict[Path, bytes] = {}
        self.reasons: dict[str, dict[str, None]] = defaultdict(dict)

    def set(self, made: Assignment) -> None:
        """Put these questions and this class in force."""
        content, last = self.record.keep(made.to_json()), self.record.last(Setting)
        if not last or last.content != content:
            self.record.add(Setting, content=content)
        self.made = made

    def explain(self, student: Student, reason: str) -> None:
        """Give a reason for any change to a student's marks in this run."""
        self.reasons[student.code][reason] = None

    @property
    def begun(self) -> bool:
        """Whether anything has been handed in or decided."""
        return bool(self.record.last(File) or self.record.last(Decision))

    def waiting(self, **equal: Any) -> list[File]:
        """The files that wait for the instructor."""
        settled = {entry.file for entry in self.record.all(Settled)}
        return [file for file in self.record.all(File, **equal) if file.doubt and file.number not in settled]

    def row(self, student: Student, at: float = math.inf) -> Row:
        """A student's marks as they stood after run `at`."""
        choices = [each for each in self.record.all(Choice, paper=student.code) if each.run <= at]
        judgements = [each for each in self.record.all(Judgement, paper=student.code) if each.run <= at]
        decisions = [each for each in self.record.all(Decision, paper=student.code) if each.run <= at]
        files = json.loads(choices[-1].files) if choices else []
        script = Script.from_json(choices[-1].script) if files else None
        outcomes = {}
        for keys in self.made.parts.values():
            for position, key in enumerate(keys):
                if script:
                    judged = [each for each in judgements if each.part == key]
                    outcome = _by_machine(script, key, _standing(judged, script, key, keys[:position]))
                else:
                    outcome = Outcome("absent", None, 0, NO_SCRIPT)
                if decided := [each for each in decisions if each.part == key]:
                    _by_hand(outcome, decided, script.notes_id if script else "")
                outcome.out_of = outcome.out_of or self.made.worth[key]
                outcomes[key] = outcome
        revision = max((entries[-1].run for entries in (choices, judgements, decisions) if entries), default=0)
        return Row(student, script, files, outcomes, revision)


def context_of(script: Script, earlier: list[str]) -> str:
    """Identifies the answers to these earlier parts."""
    return digest([sorted(script.texts(key) or ()) for key in earlier])[:20]


def _standing(judgements: list[Judgement], script: Script, key: str, earlier: list[str]) -> Judgement | None:
    """The latest judgement of the answer that the student has now, since the part was last re-marked."""
    answer = script.cell_id(key)
    for each in reversed(judgements):
        if each.answer == answer and (not each.context or each.context == context_of(script, earlier)):
            return each
        if each.remarking:
            break
    return None


def _by_machine(script: Script, key: str, judgement: Judgement | None) -> Outcome:
    if judgement is None:
        return Outcome("unjudged", None, 0, script.answer_id(key))
    outcome = Outcome(
        judgement.state, judgement.earned, judgement.out_of, script.answer_id(key), judgement.why, judgement
    )
    if judgement.earned is not None and judgement.earned < judgement.out_of and (where := _unmarked(script, key)):
        outcome.why = f"The answer cell earns {judgement.earned:g}, but something else is typed {where}."
        if judgement.accepted != digest(script.notes_id)[:20]:
            outcome.state, outcome.earned = "unmarked text", None
        else:
            outcome.why += " The mark was given before clinedu was upgraded, and stands unless you enter another."
    return outcome


def _unmarked(script: Script, key: str) -> str:
    """Where there is text that the machine did not mark, and which might earn this part's marks."""
    if key.casefold() in script.nearby:
        return "beside it"
    if any("#" in text for text in script.texts(key) or ()):
        return "in a comment"
    return "elsewhere in the notebook" if script.nearby else ""


def applies(decision: Decision, answer: str, notes: str) -> bool:
    """Whether a decision was about this answer. A 0 is not, once there is other text that its marker never saw."""
    unseen = decision.field == "mark" and decision.value == 0 and notes not in ("", decision.notes)
    return decision.answer == answer and not unseen


def rescaled(decision: Decision, out_of: float) -> Any:
    """A decision's value, with a mark as the same share of `out_of`."""
    if decision.field != "mark" or decision.value is None or decision.out_of == out_of:
        return decision.value
    return round(decision.value * out_of / decision.out_of, 4)


def _by_hand(outcome: Outcome, decisions: list[Decision], notes: str) -> None:
    standing: dict[str, Decision] = {}
    others: dict[str, Decision] = {}
    for each in decisions:
        if not applies(each, outcome.answer, notes):
            if not each.conflict:
                others[each.field] = each
        elif each.conflict:
            outcome.conflicts.append(each)
        else:
            standing[each.field] = each
            outcome.conflicts = [open for open in outcome.conflicts if each.field not in ("mark", open.field)]
    if "mark" in standing:
        outcome.out_of = outcome.out_of or standing["mark"].out_of
    else:
        outcome.withdrawn = [each for each in others.values() if each.value is not None]
    outcome.decided = {
        name: rescaled(each, outcome.out_of) for name, each in standing.items() if each.value is not None
    }
    if "mark" in outcome.decided:
        outcome.state, outcome.earned = "instructor", outcome.decided["mark"]
