"""Summaries of a confusion table, ``confusion[..., class, grade]``. Lesson 10 derives them."""

from collections.abc import Sequence
from math import factorial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clinedu.errors import InputError, listing, require_choice

TIES = ("split", "weak", "strict")


def tables(confusion: ArrayLike, classes: int | None = None) -> np.ndarray:
    """Check confusion tables. A printed row may miss one by 0.002, and an undetermined one is all NaN."""
    try:
        table = np.asarray(confusion, dtype=float)
    except (TypeError, ValueError):
        raise InputError("confusion must be a table of numbers, with rows of equal length.") from None
    if table.ndim < 2 or table.shape[-2] < 2:
        raise InputError(f"confusion needs a row for each of two or more classes; got shape {table.shape}.")
    if classes and table.shape[-2] != classes:
        raise InputError(f"This needs {classes} classes; got {table.shape[-2]}. Try the arachnoid graphs.")
    totals = table.sum(axis=-1)
    good = (np.abs(totals - 1) <= 2e-3 + 1e-12) & (table >= 0).all(axis=-1) | np.isnan(table).all(axis=-1)
    if not good.all():
        raise InputError(
            "Each row of confusion must hold the probabilities of the grades for one class, and sum to 1; "
            f"found {listing(table[~good][0].round(4))}. Divide counts by their row totals, or transpose the table."
        )
    return table


def overall_accuracy(confusion: ArrayLike, ties: str = "split") -> Any:
    """V: the probability that grades drawn one from each class come out in the order of the classes.

    Parameters
    ----------
    confusion
        One class × grade table, or a stack of them.
    ties
        "split" breaks ties at random, so that any guesser scores 1/C! with C classes. It is the
        trapezoid AUC for two classes. "weak" counts ties as in order, and "strict" as out of order.

    Examples
    --------
    >>> [round(overall_accuracy([[0.9, 0.1], [0.2, 0.8]], ties), 2) for ties in ("strict", "split", "weak")]
    [0.72, 0.85, 0.98]
    """
    require_choice("ties", ties, TIES)
    table = tables(confusion)
    # below[m][j] is the credit for the first m classes being in order, with all their grades below j.
    below = [np.ones(table.shape[-1])]
    for m in range(table.shape[-2]):
        ending, tied = np.zeros_like(table[..., 0, :]), 1.0
        for run in range(1, 2 if ties == "strict" else m + 2):
            tied = tied * table[..., m + 1 - run, :]
            ending += below[m + 1 - run] * tied / (float(factorial(run)) if ties == "split" else 1)
        below.append(ending.cumsum(axis=-1) - ending)
    value = ending.sum(axis=-1)
    return value if value.ndim else float(value)


def continuous_accuracy(distributions: Sequence[Any]) -> float:
    """V for a continuous reading, P(T₀ < T₁ < ...), from a frozen scipy distribution for each class.

    The scale is cut at 20,000 quantiles of each class, and ties within a cell are split. The error is below 1e-7.

    >>> from scipy.stats import norm
    >>> round(continuous_accuracy([norm(0, 1), norm(1, 1)]), 4)
    0.7602
    """
    if len(distributions) < 2 or not all(hasattr(law, "ppf") and hasattr(law, "pdf") for law in distributions):
        raise InputError("Give two or more continuous distributions, such as [norm(0, 1), norm(1, 1)].")
    edges = np.unique([law.ppf(np.linspace(0, 1, 20_001)[1:-1]) for law in distributions])
    if np.isnan(edges).any():
        raise InputError("A distribution has invalid parameters, such as a scale that is not positive.")
    cells = np.diff([law.cdf(edges) for law in distributions], prepend=0, append=1)
    return overall_accuracy(np.maximum(cells, 0))


def call_rates(confusion: ArrayLike, cuts: Sequence[int] | None = None) -> np.ndarray:
    """``rates[..., class, call]``: true-positive rates on the diagonal, and false-positive rates off it.

    `cuts` holds, for each call after the first, the lowest grade (counted from 0) that earns it. The
    paper's full sequence, from 0 to the number of grades, is also accepted. By default each grade is a call.

    >>> call_rates([[0.5, 0.25, 0.25], [0, 0.25, 0.75]], cuts=[1]).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    table = tables(confusion)
    classes, grades = table.shape[-2:]
    if cuts is None and classes != grades:
        raise InputError(
            f"With {classes} classes and {grades} grades, give cuts=: the lowest grade of each later call."
        )
    edges = np.arange(1, classes) if cuts is None else np.ravel(cuts)
    if len(edges) == classes + 1 and (edges[0], edges[-1]) == (0, grades):
        edges = edges[1:-1]
    if len(edges) != classes - 1 or not np.isin(edges, range(grades + 1)).all() or (np.diff(edges) < 0).any():
        raise InputError(f"cuts must be {classes - 1} of the grades, in increasing order; got {cuts!r}.")
    call = np.searchsorted(edges, np.arange(grades), side="right")
    return table @ (call[:, None] == np.arange(classes))


def classification_profile(
    confusion: ArrayLike, cuts: Sequence[int] | None = None, *, weights: ArrayLike | None = None
) -> np.ndarray:
    """The probability that the call is m classes too high, for m from 1 − C to C − 1.

    The classes count equally, unless `weights` (such as the prevalences) are given.

    >>> classification_profile([[0.75, 0.25], [0.5, 0.5]]).tolist()
    [0.25, 0.625, 0.125]
    """
    rates = call_rates(confusion, cuts)
    classes = rates.shape[-1]
    shares = np.ones(classes) if weights is None else np.asarray(weights, dtype=float)
    if shares.shape != (classes,) or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise InputError(f"weights must be {classes} numbers, one for each class, and not negative.")
    rates = rates * (shares / shares.sum())[:, None]
    return np.stack([np.trace(rates, m, -2, -1) for m in range(1 - classes, classes)], axis=-1)


def _cumulative(table: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros_like(table[..., :1]), table.cumsum(axis=-1)], axis=-1)


def roc_curve(confusion: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The false- and true-positive rates of a two-class table, from the highest cut-point to the lowest."""
    rates = _cumulative(tables(confusion, 2)[..., ::-1])
    return rates[..., 0, :], rates[..., 1, :]


def roc_surface(confusion: ArrayLike, lowest: ArrayLike, highest: ArrayLike) -> np.ndarray:
    """The middle class's TPR, where the lowest and highest of three classes have these TPRs.

    A cut-point may fall within a grade, whose patients are then divided at random. The volume under
    this surface is V with split ties.
    """
    table = tables(confusion, 3)
    if table.ndim != 2:
        raise InputError(f"The ROC surface is of one rater's table; got shape {table.shape}.")
    low, middle, high = _cumulative(table)
    upper = np.interp(1 - np.asarray(highest, dtype=float), high, middle)
    return np.maximum(upper - np.interp(np.asarray(lowest, dtype=float), low, middle), 0)
