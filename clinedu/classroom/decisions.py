"""People's decisions. Each is about the answer that its maker saw, and none replaces one that they did not see."""

from collections.abc import Mapping
from typing import Any

from clinedu.classroom.book import Book, Outcome, Row, applies, rescaled
from clinedu.classroom.record import Decision
from clinedu.errors import InputError


def on_show(outcome: Outcome) -> dict[str, Any]:
    """What a marker finds filled in. A disputed mark is left empty, so that entering either one settles it."""
    return {name: value for name, value in outcome.decided.items() if name != "mark" or not outcome.conflicts}


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal, allowing for the rounding of a mark in a CSV file."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return abs(one - other) < 6e-4
    return bool(one == other)


def decide(
    book: Book, seen: Row, key: str, entered: Mapping[str, Any], *, since: int, who: str, doubt: str = ""
) -> list[Decision]:
    """Record what a person entered for one part, by field, and return the decisions that this added.

    `seen` is the row that they were looking at, and `since` the last run whose decisions they knew of. Whatever they
    left as it was, or has been entered since, adds nothing. If someone has decided otherwise since, or there is a
    `doubt`, their entry is kept as a conflict. A value of None takes a decision back.
    """
    outcome = seen.outcomes[key]
    shown = on_show(outcome) if since else {}
    later = [
        each
        for each in book.record.all(Decision, paper=seen.student.code, part=key)
        if each.run > since and (doubt or applies(each, outcome.answer, seen.notes_id))
    ]
    new = {
        name: value
        for name, value in entered.items()
        if not same(value, shown.get(name)) or (value is None and outcome.conflicts)
        if not any(each.field == name and same(value, rescaled(each, outcome.out_of)) for each in later)
    }
    if new.get("mark") is not None and not 0 <= new["mark"] <= outcome.out_of:
        raise InputError(f"the mark must be a number from 0 to {outcome.out_of:g}, or empty; got {new['mark']:g}.")
    clashing = {each.field for each in later if not each.conflict} & new.keys()
    added = []
    for name, value in new.items():
        # A comment explains its own mark, so it is held back with that mark.
        conflict = doubt or ("without seeing the other entry" if clashing & {name, "mark"} else "")
        added.append(
            book.record.add(
                Decision, paper=seen.student.code, part=key, answer=outcome.answer, notes=seen.notes_id,
                out_of=outcome.out_of, field=name, value=value, who=who, conflict=conflict,
            )
        )  # fmt: skip
        if name == "mark" and not conflict:
            book.explain(seen.student, f"marks from {who}")
    return added


def in_words(decision: Decision) -> str:
    """What was decided."""
    if decision.value is None:
        return f"no {decision.field}"
    if decision.field == "mark":
        return f"{decision.value:g} of {decision.out_of:g}"
    return f"the {decision.field} “{decision.value}”"


def dispute(outcome: Outcome) -> str:
    """A part's conflicts in words, if it has any."""
    if not outcome.conflicts:
        return ""
    stands = "It is not marked" if outcome.earned is None else f"{outcome.earned:g} of {outcome.out_of:g} stands"
    others = "; ".join(f"{each.who} gave {in_words(each)} {each.conflict}" for each in outcome.conflicts)
    return f"Conflict: {stands}, but {others}. Enter the mark that you want."
