"""One student's marks, worked out afresh from the text of their answer cells."""

from dataclasses import dataclass, field, replace

from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.reading.reading import uncommented
from clinedu.classroom.submissions import LONGEST_ANSWER, Submission
from clinedu.exercises.attempt import Attempt
from clinedu.exercises.part import Part
from clinedu.exercises.question import Question

_BY_HAND = {"written": "A written answer.", "function": "A Python function, which is never run."}


@dataclass
class Script:
    """All that one student handed in, in the form in which it is stored.

    `answers` and `nearby` are as in `Submission`, with repeats dropped. `faults` names files that could not be read.
    """

    files: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)
    nearby: dict[str, str] = field(default_factory=dict)

    def add(self, submission: Submission) -> None:
        """Take in one of the student's files."""
        if submission.fault:
            self.faults.append(f"{submission.name}: {submission.fault}")
            return
        self.files.append(submission.name)
        self.nearby |= submission.nearby
        for key, texts in submission.answers.items():
            self.answers[key] = list(dict.fromkeys(filter(None, [*self.answers.get(key, []), *texts])))[:10]

    def text(self, key: str) -> str:
        """What was typed for a part, for a person to read."""
        texts = self.answers.get(key.casefold())
        return "\n--- or ---\n".join(texts)[:LONGEST_ANSWER] if texts else self.nearby.get(key.casefold(), "")


@dataclass(frozen=True)
class Outcome:
    """One part's result.

    Attributes
    ----------
    earned
        None where it has not been marked, which is not the same as 0.
    why
        The reason that it is on the instructor's list, if it is.
    """

    state: str
    earned: float | None = None
    verdict: Verdict | None = None
    why: str = ""
    comment: str = ""

    def decided(self, earned: float | None, comment: str) -> "Outcome":
        """With the instructor's mark, if they gave one, and their comment."""
        if earned is None:
            return replace(self, comment=comment)
        return replace(self, state="instructor", earned=earned, comment=comment)


def marked(questions: list[Question], script: Script | None) -> dict[str, Outcome]:
    """The outcome of each part, keyed QUESTION.PART."""
    outcomes: dict[str, Outcome] = {}
    for question in questions:
        attempt = Attempt(question)
        for label, part in question.parts.items():
            key = f"{question.id}.{label}"
            if script is None or not script.files:
                outcomes[key] = Outcome("absent", why="The file cannot be read." if script else "")
                continue
            outcome = _outcome(attempt, part, script.answers.get(key.casefold()), key.casefold() in script.nearby)
            open_needs = [need for need in part.needs if outcomes[f"{question.id}.{need}"].earned is None]
            if outcome.state == "wrong" and open_needs:
                why = f"It is not the expected answer, but may follow from part {open_needs[0]}, which is not marked."
                outcome = Outcome("undecided", verdict=outcome.verdict, why=why)
            outcomes[key] = outcome
    return outcomes


def _outcome(attempt: Attempt, part: Part, texts: list[str] | None, nearby: bool) -> Outcome:
    if texts is None:
        return Outcome("missing", why="Its answer cell is missing.")
    if not texts and nearby:
        return Outcome("missing", why="Its answer cell is blank, but something is typed under it.")
    if not texts:
        return Outcome("blank", 0, Verdict("blank", ""))
    if part.kind in _BY_HAND:
        return Outcome(part.kind, why=_BY_HAND[part.kind])
    texts = [text for text in texts if uncommented(text).strip()] or texts  # an earlier try may be commented out
    if len(texts) > 1 and len({part.reader.preview(text).read_as or text for text in texts}) > 1:
        verdicts = ", ".join(part.check(text).status for text in texts)
        return Outcome("conflicting", why=f"There are {len(texts)} different answers. In order, they are: {verdicts}.")
    mark = attempt.answer(part.label, texts[0])
    return Outcome(mark.state, mark.earned, mark.verdict, mark.verdict.message if mark.earned is None else "")
