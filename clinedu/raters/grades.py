"""The rating scale: which grades there are, in what order, and which entries are not grades at all."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from clinedu.errors import InputError, listing
from clinedu.tables.columns import tidy

MOST_GRADES = 30
_LADDERS = [
    [rung.split("/") for rung in ladder.split()]
    for ladder in (
        "no/n/false/f/negative/neg/absent/- yes/y/true/t/positive/pos/present/+",
        "none/absent/normal/asymptomatic mild/slight moderate/middle severe",
        "low medium/moderate/intermediate high",
        "i ii iii iv v vi",
    )
]

Where = Callable[[Sequence[Any]], str]
"""Says where in the user's table some tidied labels stand."""


def spelt(label: object) -> Any:
    """`tidy`, with whole numbers as ints so that they print as grades do."""
    value = tidy(label)
    whole = isinstance(value, Real | np.bool_) and float(value).is_integer()
    return int(value) if whole else value


def stray(labels: Sequence[Any], where: Where, why: str) -> InputError:
    """The query about labels that may not be grades."""
    return InputError(
        f"Stray grade {listing(labels)} ({where(labels)}): {why}. Correct it, or pass missing={list(labels[:3])} "
        "if it means 'not rated', or list the whole scale in order as grades=[...]."
    )


def scale(
    tally: dict[Any, int], stated: Sequence[Any] | None, where: Where, *, blanks: bool
) -> tuple[tuple[Any, ...], dict[Any, int]]:
    """The grades in order, and the position of each label in `tally`, which counts the tidied labels."""
    if stated is not None:
        position = {spelt(grade): j for j, grade in enumerate(stated)}
        if isinstance(stated, str) or None in position or not 2 <= len(position) == len(stated) <= MOST_GRADES:
            raise InputError(f"grades must list 2 to {MOST_GRADES} different grades, lowest first; got {stated!r}.")
        if unknown := [label for label in tally if label not in position]:
            raise stray(unknown, where, f"it is not among the grades {listing(stated, MOST_GRADES)}")
        return tuple(stated), position
    words = [label for label in tally if not isinstance(label, Real) or not np.isfinite(float(label))]
    if not words:
        grades = _numbered(tally, where)
        return grades, {grade: j for j, grade in enumerate(grades)}
    if 2 * sum(tally[word] for word in words) < sum(tally.values()):
        raise stray(words, where, "the other grades are numbers")
    return _worded(list(tally), blanks)


def _worded(labels: list[Any], blanks: bool) -> tuple[tuple[Any, ...], dict[Any, int]]:
    for ladder in _LADDERS:
        rung = {word: j for j, words in enumerate(ladder) for word in words}
        if all(label in rung for label in labels):
            names = {rung[label]: label for label in sorted(labels, key=len)}
            if blanks and ladder[0][0] == "none" and 0 not in names:
                raise InputError(
                    "There are blanks but no grade 'none', and pandas.read_csv reads 'None' as a blank. Read the "
                    "file with keep_default_na=False or, if the blanks are unrated, list the scale as grades=[...]."
                )
            order = sorted(names)
            return tuple(names[j] for j in order), {label: order.index(rung[label]) for label in labels}
    raise InputError(
        f"The order of the grades {listing(sorted(labels, key=str), 12)} is unclear. "
        "List them from lowest to highest as grades=[...]."
    )


def _numbered(tally: dict[Any, int], where: Where) -> tuple[Any, ...]:
    values = sorted(tally)
    gaps = np.diff(values)
    if values[0] == -1 and 0 in tally and values[-1] > 1:
        raise stray([-1], where, "it looks like a code for a missing rating")
    if len(values) < 3 or np.ptp(gaps) < 1e-9:
        return tuple(values)
    if fractions := [value for value in values if not isinstance(value, int)]:
        raise stray(fractions, where, "it lies between the steps of the scale")
    step, total = int(np.gcd.reduce(gaps)), sum(tally.values())
    for j in np.flatnonzero(gaps > step):
        below, above = values[: j + 1], values[j + 1 :]
        fewer, rest = sorted((below, above), key=lambda side: sum(tally[value] for value in side))
        if gaps[j] > 2 * step or sum(tally[value] for value in fewer) < max(3, 0.02 * total):
            raise stray(fewer, where, f"it lies apart from the grades {listing(rest)}")
    return tuple(range(values[0], values[-1] + 1, step))
