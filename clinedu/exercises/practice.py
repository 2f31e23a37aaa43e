"""An attempt that is saved as it goes, with its hints and solutions. Cells and the page both work through it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable, Verdict, panel
from clinedu.documents.markup import rendered
from clinedu.errors import InputError
from clinedu.exercises import cells, student_code
from clinedu.exercises.attempt import Attempt, Mark, is_blank
from clinedu.exercises.history import CELL, History, by_part, earned_by
from clinedu.exercises.other_parts import Function, Written
from clinedu.exercises.part import Part
from clinedu.exercises.question import Question
from clinedu.exercises.record import Entry, Record, digest, entry

LONGEST = 20_000
AFTER_SOLUTION = "You had seen the solution."
_STORED = [field.name for field in fields(Verdict) if field.name != "counterexample"]


@dataclass(frozen=True, repr=False)
class Note:
    """Markdown, shown beside a bar."""

    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_html_(self) -> str:
        return panel("#0072B2", rendered(self.markdown))


def preview(part: Part, answer: Any) -> Verdict:
    """How an answer is read, with no judgement of it."""
    if part.kind == "function" and isinstance(answer, str):
        return student_code.preview(answer)
    return part.reader.preview(answer)


def stored_mark(saved: Entry, part: Part) -> Mark:
    """A mark as it was given. Nothing is judged again, so no saved code is run."""
    data = saved.data
    state = data["state"]
    verdict = Verdict("right" if state == "follow-through" else state, "")
    verdict = replace(verdict, **{name: value for name, value in data.get("verdict", {}).items() if name in _STORED})
    return Mark(part.label, state, None if data["earned"] is None else earned_by(saved, part), part.marks, verdict)


def remarked(result: Any, remark: str) -> Any:
    """A mark or a verdict, with a sentence added."""
    if isinstance(result, Mark):
        return replace(result, verdict=remarked(result.verdict, remark))
    return replace(result, finding=f"{result.finding} {remark}".strip())


class Practice:
    """One attempt at a question. It holds no answers of its own: each call reads the record, and adds to it.

    `key` names the attempt. By default it is the practice attempt at these numbers.
    """

    def __init__(self, question: Question, record: Record, key: str | None = None) -> None:
        self.question, self.record = question, record
        self.key = key or digest(question.version, question.values)
        self.given: set[str] = set()
        self._objects: dict[tuple[str, str], Any] = {}

    def parts(self) -> dict[str, History]:
        """What has happened to each part, in any kernel."""
        return by_part(self.record.all(attempt=self.key, question=self.question.id))

    def earned(self) -> float:
        """The sum of each part's best mark."""
        parts = self.parts()
        return sum(earned_by(parts[label].best(part), part) for label, part in self.question.parts.items())

    def _entry(self, kind: str, label: str = "", **content: Any) -> Entry:
        return entry(kind, self.question.id, self.key, label and self.question[label].label, **content)

    def _add(self, *entries: Entry) -> None:
        if not self.record.all(attempt=self.key, question=self.question.id, part=""):
            version, values = self.question.version, self.question.values
            entries = (self._entry("open", version=version, values=values, exam=False), *entries)
        self.record.add(*entries)

    def visit(self) -> None:
        """Make this the attempt at which the question next opens."""
        self._add(self._entry("visit"))

    def type(self, label: str, text: str, by: str, *, whole: bool = False) -> None:
        """Save text as it stands, unmarked. `whole` says that it replaced the last text, and is no edit of it."""
        if len(text) > LONGEST:
            raise InputError(f"This is longer than the limit of {LONGEST:,} characters, and has not been saved.")
        self._add(self._entry("text", label, text=text, by=by, whole=whole))

    def give(self, label: str, answer: Any) -> tuple[str, bool]:
        """Save the answer of a cell or a call. Returns it as text, and whether it now stands.

        It does not if a cell gave it before, and it is only being run again: after the page was used, or as the
        notebook's first word on this part, which is what Run All in an old copy gives.
        """
        part, history = self.question[label], self.parts()[label]
        text = "" if is_blank(answer) else answer if isinstance(answer, str) else _source(part, answer)
        if not isinstance(answer, str) and not is_blank(answer):
            self._objects[label, text] = answer
        latest, is_first = history.last("text"), label not in self.given
        self.given.add(label)
        if (
            history.last("text", by=CELL, text=text)
            and latest
            and (is_first or latest.by != CELL or latest.text == text)
        ):
            return text, text == latest.text
        self.type(label, text, CELL, whole=True)
        return text, True

    def _as_answer(self, label: str, text: str, *, share: bool = False) -> Any:
        """What to mark for some text: the object that it stands for, or the function that it defines."""
        part = self.question[label]
        if (label, text) in self._objects:
            return self._objects[label, text]
        if isinstance(part, Function) and text.strip():
            names = cells.student_namespace()
            defined = student_code.run(text, names if share else dict(names))
            return defined.get(part.answer.__name__) or next(reversed(defined.values()), text)
        return text

    def judge(self, label: str, texts: dict[str, str], *, share: bool = False) -> Mark:
        """The mark for one part, were these the answers. With `share`, later cells can call its function."""
        part, attempt = self.question[label], Attempt(self.question)
        for other, text in texts.items():
            if text.strip() and other != label and self.question[other].kind != "function":
                attempt.record(other, self._as_answer(other, text))
        try:
            return attempt.answer(label, self._as_answer(label, texts[label], share=share))
        except Unreadable as error:
            return Mark(label, "unreadable", None, part.marks, Verdict("unreadable", str(error)))

    def _mark_entry(self, mark: Mark, text: str, history: History) -> Entry:
        share = None if mark.earned is None else mark.earned / (mark.out_of or 1)
        more: dict[str, Any] = {"after_solution": self._after_solution(mark, history)}
        verdict = {name: getattr(mark.verdict, name) for name in _STORED}
        return self._entry(
            "mark", mark.label, text=text, share=share, state=mark.state, earned=mark.earned, verdict=verdict, **more
        )

    def _after_solution(self, mark: Mark, history: History) -> bool:
        """Whether a mark is new since the solution was seen. New numbers hide a number's solution, and no other."""
        part = self.question[mark.label]
        best = history.best(part)
        if best and mark.earned and earned_by(best, part) >= mark.earned:
            return bool(best.data.get("after_solution"))
        seen = self.record.all("solution", question=self.question.id, part=mark.label)
        anywhere = part.kind not in ("number", "table")
        return bool(mark.earned) and any(anywhere or each.attempt == self.key for each in seen)

    def check(self, label: str, text: str, *, share: bool = False, save: bool = True) -> Mark:
        """Mark some text, and the later answers that it may give or deny follow-through. Blank text changes nothing."""
        parts = self.parts()
        texts = {other: parts[other].text for other in self.question} | {self.question[label].label: text}
        mark = self.judge(label, texts, share=share)
        if not text.strip() and (label, text) not in self._objects:
            return mark
        later = [
            self.judge(other, texts)
            for other, part in self.question.parts.items()
            if part.kind != "function"
            and parts[other].last("mark", text=texts[other])
            and label in self.question.depends_on(other)
        ]
        added = []
        for each in [mark, *later]:
            history = parts[each.label]
            new = self._mark_entry(each, texts[each.label], history)
            old = history.last("mark", text=new.text)
            if not old or old.details != new.details:
                added.append(new)
        if save:
            self._add(*added)
        return remarked(mark, AFTER_SOLUTION) if self._after_solution(mark, parts[label]) else mark

    def final_marks(self) -> list[Entry]:
        """The entries that mark every part as it stands, and note that the solutions are now on view."""
        parts = self.parts()
        texts = {label: parts[label].text for label in self.question}
        marks = [self.judge(label, texts) for label in texts]
        return [self._mark_entry(mark, texts[mark.label], parts[mark.label]) for mark in marks] + [
            self._entry("solution", label) for label in texts
        ]

    def self_mark(self, label: str, points: Iterable[int], by: str, *, handed_in: bool = False) -> Mark:
        """Mark a written part by the numbers of the checklist's points that it makes, and save that."""
        points, history = sorted(set(points)), self.parts()[label]
        mark = Attempt(self.question).self_mark(label, points)
        before, latest = history.last("ticks", by=CELL), history.last("ticks", "text")
        if by == CELL and before and latest and before.data["points"] == points and latest.by != CELL:
            return remarked(mark, "You have changed this on the page since, and that stands.")
        words = history.last("mark" if handed_in else "text")
        seen = next((each for each in history.entries if each.kind == "solution"), None)
        aided = bool(seen and words and not handed_in and seen.time < words.time)
        details = {"points": points, "state": mark.state, "earned": mark.earned, "after_solution": aided}
        self._add(self._entry("ticks", label, text=words.text if words else "", by=by, **details))
        return mark

    def hint(self, label: str) -> Note:
        """The hints so far, and one more."""
        hints = self.question[label].hints
        count = min(self.parts()[label].hints + 1, len(hints))
        self._add(self._entry("hint", label, count=count))
        shown = (f"**Hint {k} of {len(hints)}.** {hint}" for k, hint in enumerate(hints[:count], 1))
        return Note("\n\n".join(shown) or "This part has no hints.")

    def solution(self, label: str) -> Note:
        """The worked solution."""
        part = self.question[label]
        self._add(self._entry("solution", label))
        return Note(f"**Solution.** {part.worked()}" + "\n\nNow mark your own answer." * isinstance(part, Written))


def _source(part: Part, answer: Any) -> str:
    """An answer that was given as a Python object, as text that can be saved."""
    try:
        return part.typed(answer) if isinstance(part, Function) else part.reader.preview(answer).read_as or str(answer)
    except (OSError, TypeError):  # a function whose source cannot be found
        return f"# {answer!r}"
