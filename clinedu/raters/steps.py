"""The steps of EM, callable alone, and the plain algorithm that lesson 9 derives.

Each function takes the table, and the keywords that describe it, as `clinedu.raters.fit` does. None of
them checks that the design is identified, or reorders the classes.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clinedu.errors import InputError, counted, listing, require_count
from clinedu.inference.results import Result
from clinedu.raters.accuracy import tables
from clinedu.raters.design import MOST_CLASSES, default_classes
from clinedu.raters.engine import Batch, pack, unpack, votes
from clinedu.raters.fitting import prior_mass
from clinedu.raters.ratings import Ratings
from clinedu.raters.reading import read


class Parameters(NamedTuple):
    """``prevalence[class]`` and ``confusion[rater, class, grade]``."""

    prevalence: np.ndarray
    confusion: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class EMRun(Result):
    """The parameters and the log-likelihood at the start and after each iteration."""

    path: list[Parameters]
    history: np.ndarray
    converged: bool

    @property
    def parameters(self) -> Parameters:
        """Where the run ended."""
        return self.path[-1]

    @property
    def loglik(self) -> float:
        """The log-likelihood there."""
        return float(self.history[-1])

    def summary(self) -> pd.DataFrame:
        """The log-likelihood and prevalences at iterations 0, 1, 2, 4, 8, ... and the last."""
        last = len(self.path) - 1
        shown = pd.Index(sorted({0, last, *(2**k for k in range(last.bit_length()))}), name="iteration")
        table = pd.DataFrame([self.path[k].prevalence for k in shown], shown).add_prefix("prevalence ")
        table.insert(0, "log-likelihood", self.history[shown])
        return table

    def _heading(self) -> str:
        ending = "converged" if self.converged else "had not converged"
        return f"EM {ending} after {counted(len(self.path) - 1, 'iteration')}, at log-likelihood {self.loglik:.4f}"


def checked(prevalence: ArrayLike, confusion: ArrayLike) -> Parameters:
    """Parameters as arrays, or a refusal."""
    shares, table = np.asarray(prevalence, dtype=float), tables(confusion)
    if table.ndim != 3 or np.isnan(table).any():
        raise InputError(f"confusion must hold numbers, by rater, class and grade; got shape {table.shape}.")
    if shares.shape != table.shape[1:2] or not ((shares >= 0).all() and abs(shares.sum() - 1) <= 2e-3):
        raise InputError(f"prevalence must be {table.shape[1]} probabilities that sum to 1; got {prevalence!r}.")
    return Parameters(shares / shares.sum(), table / table.sum(axis=-1, keepdims=True))


def _placed(data: Ratings, parameters: Any) -> tuple[Batch, np.ndarray]:
    prevalence, confusion = checked(*parameters)
    if confusion.shape[::2] != data.totals.shape:
        raise InputError(
            f"The ratings have {len(data.raters)} raters and the grades {listing(data.grades)}, but confusion has "
            f"shape {confusion.shape}. If some grades were not used, list the scale as grades=[...]."
        )
    batch, point = Batch.of(data.patterns, data.weights, len(prevalence)), pack(prevalence, confusion)
    if (impossible := (batch.x @ (point == 0).T).all(axis=1)[data.place]).any():
        raise InputError(f"These parameters give probability 0 to patient or row {listing(data.patients[impossible])}.")
    return batch, np.maximum(point, 1e-300)[None]


def loglik(ratings: Any, parameters: Any, **table: Any) -> float:
    """The log-likelihood at `parameters`, a pair (prevalence, confusion)."""
    batch, point = _placed(read(ratings, **table), parameters)
    return float(batch.expect(point)[0][0])


def e_step(ratings: Any, parameters: Any, **table: Any) -> np.ndarray:
    """``posterior[patient, class]``, by Bayes' theorem.

    >>> rater = [[0.9, 0.1], [0.2, 0.8]]
    >>> e_step([[1, 1, 0]], ([0.5, 0.5], [rater] * 3)).round(3).tolist()
    [[0.066, 0.934]]
    """
    data = read(ratings, **table)
    batch, point = _placed(data, parameters)
    return batch.expect(point)[1][0].T[data.place]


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
    batch = Batch.of(data.patterns, data.weights, len(members), prior_mass(prior))
    return Parameters(*unpack(batch.maximise(members[None])[0], batch.grades))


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
    """Plain EM from `start` (by default the vote start), until an iteration gains less than `tolerance`.

    >>> from clinedu import datasets
    >>> round(em(datasets.carcinoma()).loglik, 2)
    -317.26
    """
    require_count("iterations", iterations, most=100_000)
    data = read(ratings, **table)
    batch, point = _placed(data, vote_start(data, classes) if start is None else start)
    if classes not in (None, point.shape[1]):
        raise InputError(f"start has {point.shape[1]} classes, but classes={classes!r}.")
    path, history = [], []
    for _ in range(iterations + 1):
        path.append(Parameters(*unpack(point[0], batch.grades)))
        value, point = batch.step(point)
        history.append(value[0])
        if converged := len(history) > 1 and history[-1] - history[-2] < tolerance:
            break
    return EMRun(path, np.array(history), bool(converged))
