"""The rating scale: which grades there are, in what order, and which entries are not grades at all."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from clinedu.errors import InputError, listing
from clinedu.raters.ratings import Ratings
from clinedu.tables.grades import above_none, rungs, spelt
from clinedu.tables.missing import NONE_ADVICE

MOST_GRADES = 30
Where = Callable[[Sequence[Any]], str]
"""Says where in the user's table some tidied labels stand."""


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
    rung = rungs(labels)
    if rung is None:
        raise InputError(
            f"The order of the grades {listing(sorted(labels, key=str), 12)} is unclear. "
            "List them from lowest to highest as grades=[...]."
        )
    if blanks and above_none(labels):
        raise InputError(
            f"There are blanks but no grade 'none'. {NONE_ADVICE} If the blanks are unrated, list the scale as "
            "grades=[...]."
        )
    names = {rung[label]: label for label in sorted(labels, key=len)}
    order = sorted(names)
    return tuple(names[j] for j in order), {label: order.index(rung[label]) for label in labels}


def _numbered(tally: dict[Any, int], where: Where) -> tuple[Any, ...]:
    values = sorted(tally)
    gaps = np.diff(values)
    if values[0] == -1 and len(values) > 2 and values[-1] > 1:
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


def query_lowest(data: Ratings, where: Where) -> None:
    """Query a lowest grade of −1 or 0 that behaves like a code for "not rated".

    When one rater gives a true lowest grade, the others give it too, or at least give low grades. When a rating is
    missing, the others grade as they always do. A −1 must show that it is a grade, and a 0 must show that it is not.
    """
    if len(data.used) < 3 or (lowest := data.grades[0]) not in (-1, 0):
        return
    tally, score = np.einsum("pkj->pj", data.patterns).astype(float), np.arange(len(data.grades))
    together = (tally.T * data.weights) @ tally - np.diag(data.weights @ tally)
    given, overall = np.maximum(together.sum(axis=1), 1), together.sum(axis=0) / max(together.sum(), 1)
    if not 0 < overall[0] < 1:
        return
    excess = (together[0, 0] - given[0] * overall[0]) / np.sqrt(2 * given[0] * overall[0] * (1 - overall[0]))
    if lowest == -1:
        coded = excess < 3
    else:
        # The others' mean grade beside a 0, which for a true grade is below their mean beside the next grade.
        means, usual = together @ score / given, overall @ score
        spread = overall @ (score - usual) ** 2 * (1 / data.totals.sum(axis=0)[data.used[:2]]).sum() / 2
        above_next = (means[0] - means[data.used[1]]) / np.sqrt(spread)
        coded = excess < 3 and above_next > 3
    if coded:
        raise stray([lowest], where, "the others do not grade those patients low, so it looks like a missing code")
