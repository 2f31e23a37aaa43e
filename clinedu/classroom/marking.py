"""The machine's marks. An answer is judged once, and again only when the instructor asks."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from tqdm import tqdm

from clinedu.checker.feedback.verdict import Verdict
from clinedu.classroom.assignment import Student, digest
from clinedu.classroom.book import Book, context_of
from clinedu.classroom.record import Judgement, this_version
from clinedu.classroom.scripts import Script
from clinedu.exercises.attempt import Attempt
from clinedu.exercises.part import Part
from clinedu.exercises.question import Question

_BY_HAND = {"written": "A written answer.", "function": "A Python function, which is never run."}
# No earlier answer can alter these.
_SELF_CONTAINED = ("right", "blank", "missing", *_BY_HAND)


class Result(NamedTuple):
    """What the machine makes of one part. Where `earned` is None, `why` tells a person the reason."""

    state: str
    earned: float | None = None
    verdict: Verdict | None = None
    why: str = ""


def with_progress(book: Book, students: Iterable[Student], doing: str) -> Iterable[Student]:
    """The students, with a progress bar if they take long."""
    return tqdm(students, desc=doing, delay=2, leave=False, disable=not book.progress)


def judge_new(book: Book, students: Iterable[Student]) -> None:
    """Judge those of these students' answers that have no verdict yet."""
    for student in with_progress(book, students, "Marking"):
        row = book.row(student)
        if row.script:
            unjudged = [key for key, outcome in row.outcomes.items() if not outcome.judgement]
            for judgement in judged(book, student, row.script, unjudged):
                book.record.add(Judgement, **judgement)


def judged(book: Book, student: Student, script: Script, wanted: Collection[str]) -> Iterator[dict[str, Any]]:
    """The fields of a fresh `Judgement` for each of the `wanted` parts."""
    for source in book.made.plan.sources:
        keys = book.made.parts[source.id]
        if not any(key in wanted for key in keys):
            continue
        # Those who typed the same for the same numbers share one marking, which matters for a slow integral.
        work = digest(book.made.texts[source.id], student.values[source.id], source.id, list(map(script.texts, keys)))
        if work not in book.marked:
            book.marked[work] = _results(book.made.question(source, student), script)
        results = book.marked[work]
        for position, key in enumerate(keys):
            if key in wanted:
                state, earned, verdict, why = results.get(key, Result("missing", why="The question has no such part."))
                yield {
                    "paper": student.code,
                    "part": key,
                    "answer": script.cell_id(key),
                    "context": "" if state in _SELF_CONTAINED else context_of(script, keys[:position]),
                    "accepted": "",
                    "state": state,
                    "earned": None if earned is None else float(earned),
                    "out_of": book.made.worth[key],
                    "why": why,
                    "verdict": _stored(verdict),
                    "question": book.made.texts[source.id],
                    "version": this_version(),
                    "remarking": False,
                }


def _stored(verdict: Verdict | None) -> str:
    if verdict is None:
        return ""
    return json.dumps({name: value for name, value in vars(verdict).items() if isinstance(value, str | int | float)})


def _results(question: Question, script: Script) -> dict[str, Result]:
    results: dict[str, Result] = {}
    attempt = Attempt(question)
    for label, part in question.parts.items():
        key = f"{question.id}.{label}"
        result = _result(attempt, part, script.texts(key))
        if result.state in ("wrong", "partial"):
            result = _unless_carried(result, question, label, results)
        results[key] = result
    return results


def _unless_carried(result: Result, question: Question, label: str, earlier: dict[str, Result]) -> Result:
    """A lost mark, unless it may follow from an earlier answer in some way that the machine did not see."""
    states = {key.removeprefix(f"{question.id}."): other.state for key, other in earlier.items()}
    doubtful = [need for need, state in states.items() if state not in ("right", "blank")]
    needs = [need for need in question.depends_on(label) if need in doubtful] if doubtful else []
    if not needs:
        return result
    standing = "is not marked" if earlier[f"{question.id}.{needs[0]}"].earned is None else "is not right either"
    why = f"It is not the expected answer, but may follow from part {needs[0]}, which {standing}."
    so_far = f" As it stands, it would earn {result.earned:g}." if result.earned else ""
    return Result("undecided", verdict=result.verdict, why=why + so_far)


def _result(attempt: Attempt, part: Part, texts: list[str] | None) -> Result:
    if texts is None:
        return Result("missing", why="Its answer cell is missing.")
    if not texts:
        return Result("blank", 0, Verdict("blank", ""))
    if part.kind in _BY_HAND:
        return Result(part.kind, why=_BY_HAND[part.kind])
    texts = [text for text in texts if not _commented_out(text)] or texts
    if len(texts) > 1 and len({part.reader.preview(text).read_as or text for text in texts}) > 1:
        verdicts = ", ".join(part.check(text).status for text in texts)
        return Result("conflicting", why=f"There are {len(texts)} different answers. In order, they are: {verdicts}.")
    mark = attempt.answer(part.label, texts[0])
    why = (mark.verdict.message or "The checker did not decide this.") if mark.earned is None else ""
    return Result(mark.state, mark.earned, mark.verdict, why)


def _commented_out(text: str) -> bool:
    return all(line.lstrip().startswith("#") for line in text.splitlines() if line.strip())
