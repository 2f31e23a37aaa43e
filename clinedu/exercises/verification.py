"""The checks that every question must pass, the bank's and an instructor's alike."""

import json
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from clinedu.checker.functions import same_values
from clinedu.documents import markup
from clinedu.errors import InputError
from clinedu.exercises import catalogue
from clinedu.exercises.attempt import Attempt
from clinedu.exercises.following import referred_to
from clinedu.exercises.model_parts import Claim
from clinedu.exercises.other_parts import Choice, Function, Written
from clinedu.exercises.part import Part, prose
from clinedu.exercises.question import Question
from clinedu.exercises.working_parts import ShowThat, Working

SEEDS = 20


def verify(question: str | Path | catalogue.Source | Question, *, seeds: int = SEEDS) -> list[str]:
    """The faults in a question, each naming its file, part and seed. An empty list means that it passed.

    Give a bank id, a file, or a `Question` that you have made in a notebook.

    For each seed and part: the model answer earns full marks, as an object and as typed text; each named
    mistake gets its own feedback; a blank earns nothing; follow-through from the model answers leads to
    the model answer; a part that points to an earlier one can carry a wrong answer from it; the answer agrees
    with its independent check; and its text typesets.

    >>> verify("cambridge-2010-37-5")
    []
    """
    passed: set[tuple[str, str]] = set()
    if isinstance(question, Question):
        return _in_variant(question, catalogue.Source(question.id, ""), passed)
    try:
        source = catalogue.source(question)
        for seed in range(seeds if source.varies else 1):
            if faults := _in_variant(source.build(source.draw(seed)), source, passed):
                return [f"{source.origin}, seed {seed}, {fault}" for fault in faults]
    except InputError as error:
        return [str(error)]
    return []


def _in_variant(question: Question, source: catalogue.Source, passed: set[tuple[str, str]]) -> list[str]:
    faults = [f"the statement {fault}" for fault in _typesetting(question.statement)]
    for label, part in question.parts.items():
        try:
            with source.blamed():
                faults += [f"part {label}: {fault}" for fault in _faults(question, part, passed)]
        except InputError as error:
            faults.append(f"part {label}: {str(error).removeprefix(source.origin).lstrip(',: ')}")
    return faults


def _typesetting(text: str) -> Iterator[str]:
    if any(character in text for character in "\a\b\f\v\t\r"):
        yield "holds a control character. Write LaTeX in a raw string, r'...'."
    html = markup.rendered(text, offline=True)
    if "$" in html and "\\$" not in text:
        yield "has a $ without a partner."
    yield from (f"holds LaTeX that cannot be typeset offline: {latex}" for latex in markup.faults(html)[:1])


def _faults(question: Question, part: Part, passed: set[tuple[str, str]]) -> Iterator[str]:
    if not (part.hints and part.solution and isinstance(part.marks, int) and part.marks > 0):
        yield "it needs hints, a solution and a positive whole number of marks."
    for text in (part.markdown(), part.worked(), *part.hints, *(mistake.feedback for mistake in part.mistakes)):
        yield from (f"its text {fault}" for fault in _typesetting(text))
    if isinstance(part, Written):
        return
    yield from _independent(part)
    # Many parts are the same for every seed, and need marking only once.
    answers = json.dumps([part.typed(answer) for answer in (part.answer, *(m.answer for m in part.mistakes))])
    if (part.label, answers) not in passed:
        passed.add((part.label, answers))
        yield from _marking(question, part)


def _independent(part: Part) -> Iterator[str]:
    if isinstance(part, Claim):
        if not (verdict := part.against_the_model()):
            yield f"the model does not confirm its answer, which is {verdict.status}. {verdict.message}"
        return
    if part.verify is None:
        if not isinstance(part, Choice):
            yield "it needs verify=Independent(...), a numerical route to the same answer."
        return
    for claimed, found in part.claims(part.verify):
        finite = isinstance(claimed, str | tuple | dict) or np.isfinite(np.asarray(claimed, dtype=float)).all()
        if not (finite and same_values(claimed, found, part.verify.rtol, part.verify.atol)):
            yield f"the model answer gives {claimed}, but the independent check gives {found}."
            return


def _as_typed(part: Part, answer: Any) -> Any:
    return part.defined_by(part.typed(answer), {}) if isinstance(part, Function) else part.typed(answer)


def _credit(part: Part) -> Iterator[str]:
    milestones = getattr(part, "milestones", ())
    if any(mistake.marks > part.most_credit for mistake in part.mistakes):
        yield f"a mistake can earn at most {part.most_credit:g} of its marks."
    if sum(milestone.marks for milestone in milestones) > part.marks:
        yield "its milestones are worth more than it is."
    bare = part.check([part.start, part.answer[-1]]) if isinstance(part, ShowThat) else None
    if bare is not None and (bare.status != "wrong" or bare.credit):
        yield "the start and the result alone earn marks. A milestone must be a stage between them."


def _marking(question: Question, part: Part) -> Iterator[str]:
    for answer in (part.answer, _as_typed(part, part.answer)):
        if not (mark := Attempt(question).answer(part.label, answer)):
            yield f"the model answer does not earn its marks. {mark.verdict.message}"
            return
    if Attempt(question).answer(part.label, "").earned != 0 or part.check(""):
        yield "a blank earns marks."
    if isinstance(part, Working) and part.check([part.start, part.start]):
        yield "copying the start earns the marks."
    for number, mistake in enumerate(part.mistakes, 1):
        verdict = part.check(mistake.answer if isinstance(part, Function) else part.typed(mistake.answer))
        if verdict.status != "wrong" or verdict.advice != prose(mistake.feedback):
            yield f"mistake {number} does not get its own feedback. It is marked {verdict.status}: {verdict.message}"
    yield from _credit(part)
    before = list(takewhile(lambda other: other is not part, question.parts.values()))
    if part.kind not in ("choice", "function") and not isinstance(part, ShowThat):
        carried = {
            need
            for route in question.routes(part.label)
            for need in (*route.needs, *(d for n in route.needs for d in question.depends_on(n)))
        }
        for label in referred_to(part, before):
            if label not in carried and not isinstance(question[label], ShowThat):
                yield f"it uses part {label}, and cannot carry a wrong answer from there. Give it a `follow`."
    if part.follow:
        earlier = (question[label] for label in part.needs)
        led_to = part.follow(*(other.carried(other.answer) for other in earlier))
        if not part.follows_through(part.reader.read(part.answer), led_to):
            yield "its `follow` does not lead from the earlier model answers to this one."
