"""An attempt that is saved as it goes, with its hints and solutions. Cells and widgets both work through it."""

from dataclasses import dataclass
from typing import Any

from clinedu.checker.feedback.verdict import Verdict, panel
from clinedu.documents.markup import rendered
from clinedu.exercises import cells
from clinedu.exercises.attempt import Attempt, Mark
from clinedu.exercises.other_parts import Function, Written
from clinedu.exercises.progress import Progress
from clinedu.exercises.question import Question


@dataclass(frozen=True, repr=False)
class Note:
    """Markdown, shown beside a bar."""

    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_html_(self) -> str:
        return panel("#0072B2", rendered(self.markdown))


class Practice:
    """One variant of a question, picked up where the student left it.

    In an `exam`, answers are saved without being marked.
    """

    def __init__(self, question: Question, progress: Progress, *, exam: bool = False) -> None:
        self.question, self.progress, self.exam = question, progress, exam
        self.attempt = Attempt(question)
        self.typed: dict[str, str] = {}
        self.hints: dict[str, int] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take up whatever has been saved, here or by another kernel. Saved code is not run unasked."""
        for label, saved in self.progress.parts(self.question, exam=self.exam).items():
            if label not in self.question.parts:
                continue
            self.hints[label] = saved.get("hints", 0)
            if saved.get("answer", "") != self.typed.get(label, ""):
                self.typed[label] = saved["answer"]
                is_code = isinstance(self.question[label], Function)
                self.attempt.record(label, None if is_code else saved["answer"])
            if saved.get("ticks") is not None:
                self.attempt.ticks[label] = saved["ticks"]

    def _take(self, label: str, answer: Any) -> Verdict | None:
        """Give an answer to the attempt. Returns a verdict only if the student's code would not run."""
        part = self.question[label]
        self.typed[label] = answer if isinstance(answer, str) else _source(part, answer)
        if isinstance(part, Function) and isinstance(answer, str) and answer.strip():
            try:
                answer = part.defined_by(answer, cells.student_namespace()) or answer
            except (Exception, SystemExit) as error:
                self.attempt.record(label, answer)
                return Verdict("unreadable", f"Your code did not run. {type(error).__name__}: {error}")
        self.attempt.record(label, answer)
        return None

    def answer(self, label: str, answer: Any) -> Mark | Verdict:
        """Save an answer. Returns its mark or, in an exam, only how it was read."""
        self.refresh()
        failure = self._take(label, answer)
        if self.exam:
            self.draft(label, self.typed[label])
            return self.question[label].reader.preview(answer) if failure is None else failure
        # A changed answer can give or take away follow-through marks in later parts.
        self._save([label, *(other for other in self.typed if label in self.question[other].needs)], label)
        return self.attempt[label] if failure is None else failure

    def draft(self, label: str, text: str) -> None:
        """Save an exam answer as it stands."""
        if text != self.progress.parts(self.question, exam=True).get(label, {}).get("answer", ""):
            self.progress.update(self.question, {label: {"answer": text}}, exam=True)

    def _save(self, labels: list[str], typed: str | None = None, **options: bool) -> None:
        marks = (self.attempt[label] for label in labels)
        records: dict[str, dict[str, Any]] = {m.label: {"state": m.state, "earned": m.earned} for m in marks}
        if typed:
            records[typed]["answer"] = self.typed[typed]
        self.progress.update(self.question, records, **options)

    def hand_in(self) -> None:
        """End the exam, and mark and save every part."""
        self.refresh()
        for label, typed in self.typed.items():
            if self.attempt.answers.get(label) is None:
                self._take(label, typed)
        self._save(list(self.question), exam=True, close=True)
        self.exam = False

    def self_mark(self, label: str, points: list[int]) -> Mark:
        """Mark a written part by the numbers of the checklist's points that it makes, and save that."""
        mark = self.attempt.self_mark(label, points)
        record = {"state": mark.state, "earned": mark.earned, "ticks": self.attempt.ticks[label]}
        self.progress.update(self.question, {label: record})
        return mark

    def hint(self, label: str) -> Note:
        """The hints so far, and one more."""
        hints = self.question[label].hints
        self.hints[label] = min(self.hints.get(label, 0) + 1, len(hints))
        self.progress.update(self.question, {label: {"hints": self.hints[label]}})
        shown = (f"**Hint {k} of {len(hints)}.** {hint}" for k, hint in enumerate(hints[: self.hints[label]], 1))
        return Note("\n\n".join(shown) or "This part has no hints.")

    def solution(self, label: str) -> Note:
        """The worked solution."""
        part = self.question[label]
        self.progress.update(self.question, {label: {"solution": True}})
        return Note(f"**Solution.** {part.worked()}" + "\n\nNow mark your own answer." * isinstance(part, Written))


def _source(part: Any, answer: Any) -> str:
    """An answer that was given as a Python object, as text that can be saved."""
    try:
        return part.typed(answer) if isinstance(part, Function) else part.reader.preview(answer).read_as
    except (OSError, TypeError):  # a function whose source cannot be found
        return ""
