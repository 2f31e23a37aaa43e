"""The steps of EM, callable alone, and the plain algorithm that lesson 9 derives.

Each function takes the table, and the keywords that describe it, as `clinedu.raters.fit` does. None of
them checks that the design is identified, or reorders the classes.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax, xlogy

from clinedu.errors import InputError, listing, require_count
from clinedu.inference.em import Run, iterate
from clinedu.raters.accuracy import tables
from clinedu.raters.design import MOST_CLASSES, default_classes
from clinedu.raters.engine import FLOOR, ordinal_counts, votes
from clinedu.raters.fitting import prior_mass
from clinedu.raters.ratings import Ratings
from clinedu.raters.reading import read


class Parameters(NamedTuple):
    """``prevalence[class]`` and ``confusion[rater, class, grade]``."""

    prevalence: np.ndarray
    confusion: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class EMRun(Run):
    """The parameters and the log-likelihood at the start and after each iteration."""

    path: list[Parameters]

    @property
    def params(self) -> Parameters:
        """Where the run ended."""
        return self.path[-1]

    @property
    def parameters(self) -> Parameters:
        """`params`, spelt out."""
        return self.params

    def summary(self) -> pd.DataFrame:
        """The log-likelihood and prevalences at iterations 0, 1, 2, 4, 8, ... and the last."""
        last = len(self.path) - 1
        shown = pd.Index(sorted({0, last, *(2**k for k in range(last.bit_length()))}), name="iteration")
        table = pd.DataFrame([self.path[k].prevalence for k in shown], shown).add_prefix("prevalence ")
        table.insert(0, "log-likelihood", self.history[shown])
        return table


def checked(prevalence: ArrayLike, confusion: ArrayLike) -> Parameters:
    """Parameters as arrays, or a refusal."""
    shares, table = np.asarray(prevalence, dtype=float), tables(confusion)
    if table.ndim != 3 or np.isnan(table).any():
        raise InputError(f"confusion must hold numbers, by rater, class and grade; got shape {table.shape}.")
    if shares.shape != table.shape[1:2] or not ((shares >= 0).all() and abs(shares.sum() - 1) <= 2e-3):
        raise InputError(f"prevalence must be {table.shape[1]} probabilities that sum to 1; got {prevalence!r}.")
    return Parameters(shares / shares.sum(), table / table.sum(axis=-1, keepdims=True))


def _suited(data: Ratings, parameters: Any) -> Parameters:
    prevalence, confusion = checked(*parameters)
    if confusion.shape[::2] != data.totals.shape:
        raise InputError(
            f"The ratings have {len(data.raters)} raters and the grades {listing(data.grades)}, but confusion has "
            f"shape {confusion.shape}. If some grades were not used, list the scale as grades=[...]."
        )
    if (impossible := _log_joint(data, Parameters(prevalence, confusion)).max(axis=1)[data.place] == -np.inf).any():
        raise InputError(f"These parameters give probability 0 to patient or row {listing(data.patients[impossible])}.")
    return Parameters(prevalence, confusion)


# Patients with the same ratings share a row i of y = data.patterns, where y[i, k, j] is 1 if rater k gave grade j.


def _log_joint(data: Ratings, parameters: Parameters) -> np.ndarray:
    """log p_d + log g_d(y_i), where g_d(y_i) is the product over k and j of φ[k, d, j] to the power y[i, k, j]."""
    prevalence, confusion = parameters
    log_g = [xlogy(data.patterns, confusion[:, d]).sum(axis=(1, 2)) for d in range(len(prevalence))]
    return xlogy(1, prevalence) + np.transpose(log_g)


def _loglik(data: Ratings, parameters: Parameters) -> float:
    return float(data.weights @ logsumexp(_log_joint(data, parameters), axis=1))


def _posterior(data: Ratings, parameters: Parameters) -> np.ndarray:
    """q[i, d] = p_d g_d(y_i) / Σ_e p_e g_e(y_i)."""
    return softmax(_log_joint(data, parameters), axis=1)


def _proportions(data: Ratings, members: np.ndarray, prior: float = 0) -> Parameters:
    """The M-step, where ``members[i, d]`` is the expected number of row i's patients in class d."""
    counts = np.einsum("id,ikj->kdj", members, data.patterns) + FLOOR
    if prior:
        counts += ordinal_counts(members.shape[1], len(data.grades), prior)
    return Parameters(members.sum(axis=0) / members.sum(), counts / counts.sum(axis=2, keepdims=True))


def loglik(ratings: Any, parameters: Any, **table: Any) -> float:
    """The log-likelihood at `parameters`, a pair (prevalence, confusion)."""
    data = read(ratings, **table)
    return _loglik(data, _suited(data, parameters))


def e_step(ratings: Any, parameters: Any, **table: Any) -> np.ndarray:
    """``posterior[patient, class]``, by Bayes' theorem.

    >>> rater = [[0.9, 0.1], [0.2, 0.8]]
    >>> e_step([[1, 1, 0]], ([0.5, 0.5], [rater] * 3)).round(3).tolist()
    [[0.066, 0.934]]
    """
    data = read(ratings, **table)
    return _posterior(data, _suited(data, parameters))[data.place]


def m_step(ratings: Any, posterior: ArrayLike, *, prior: str | float | None = None, **table: Any) -> Parameters:
    """The parameters that maximise the expected complete-data log-likelihood: weighted proportions."""
    data, shares = read(ratings, **table), np.asarray(posterior, dtype=float)
    if (
        shares.ndim != 2
        or len(shares) != len(data.place)
        or (shares < 0).any()
        or not np.allclose(shares.sum(1), 1, atol=2e-3)
    ):
        raise InputError(
            f"posterior must have a row that sums to 1 for each of the {len(data.place):,} rated patients."
        )
    members = np.array([np.bincount(data.place, column * data.counts) for column in shares.T])
    return _proportions(data, members.T, prior_mass(prior))


def vote_start(ratings: Any, classes: int | None = None, **table: Any) -> Parameters:
    """The M-step from the raters' votes or, if classes and grades differ in number, from the mean grade."""
    data = read(ratings, **table)
    classes = default_classes(data, stated=True) if classes is None else classes
    require_count("classes", classes, least=2, most=MOST_CLASSES)
    return m_step(data, votes(data.patterns, classes, data.used).T[data.place])


def em(
    ratings: Any,
    classes: int | None = None,
    *,
    start: Any = None,
    iterations: int = 5000,
    tolerance: float = 1e-10,
    **table: Any,
) -> EMRun:
    """Plain EM from `start` (by default the vote start), until the gain still to come is below `tolerance`.

    >>> from clinedu import datasets
    >>> round(em(datasets.carcinoma()).loglik, 2)
    -317.26
    """
    data = read(ratings, **table)
    first = _suited(data, vote_start(data, classes) if start is None else start)
    if classes not in (None, len(first.prevalence)):
        raise InputError(f"start has {len(first.prevalence)} classes, but classes={classes!r}.")

    def update(parameters: Parameters) -> Parameters:
        return _proportions(data, _posterior(data, parameters) * data.weights[:, None])

    return EMRun(*iterate(update, partial(_loglik, data), first, iterations=iterations, tolerance=tolerance))
