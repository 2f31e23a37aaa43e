"""Bootstrap intervals for V, the rates of each call and the prevalences.

Estimates often lie on the boundary, where the information matrix is no guide. Nor is the plain bootstrap: a rater who
made no mistake makes none in any resample. So each resample gains an imaginary patient of each class, whom a rater
gets right or wrong at the toss of a coin. For one proportion, that is close to the mid-p exact interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from clinedu.errors import counted, require_choice
from clinedu.inference.bootstrap import percentiles, resample, standard_error
from clinedu.inference.fits import Fit, estimates_table
from clinedu.raters.accuracy import overall_accuracy
from clinedu.raters.engine import CELLS, Batch, climb, ordered, pack, unpack, votes
from clinedu.raters.ratings import Ratings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOLERANCE = 1e-4  # of the log-likelihood: far below the noise between resamples


def imaginary_patients(data: Ratings, classes: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Pseudo-counts for `count` resamples. They have random weights of mean 1, so that no interval is a point."""
    raters, grades = data.totals.shape
    right = data.used[np.linspace(0, len(data.used) - 1, classes).round().astype(int), None] == np.arange(grades)
    wrong = (np.isin(np.arange(grades), data.used) & ~right) / (len(data.used) - 1)
    tables = rng.gamma(np.where(rng.random((count, raters, 1, 1)) < 0.5, right, wrong))
    return pack(rng.gamma(0.5, size=(count, classes)), tables)


class Refitter(NamedTuple):
    """Fits resamples from their own vote starts, because starting at `point` makes intervals too short.

    If the vote start ended far below the maximum on the real data, `point` is tried as well.
    """

    data: Ratings
    point: np.ndarray
    prior: float
    vote_start_failed: bool

    def refit(self, weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The prevalences and confusion tables under each row of pattern weights."""
        data, classes = self.data, len(self.point)
        batch = Batch.of(data.patterns, weights, classes, self.prior)
        batch = batch.with_more(imaginary_patients(data, classes, len(weights), rng))
        found = climb(batch, batch.start(votes(data.patterns, classes, data.used)), TOLERANCE)
        points = found.points
        if self.vote_start_failed:
            other = climb(batch, batch.softened(np.broadcast_to(self.point, points.shape)), TOLERANCE)
            points = np.where((other.values > found.values)[:, None, None], other.points, points)
        return unpack(ordered(points, batch.grades), batch.grades)

    def resample(self, resamples: int, **options: Any) -> tuple[np.ndarray, ...]:
        """``prevalence[resample, class]`` and ``confusion[resample, rater, class, grade]``."""
        return resample(self.refit, self.data.weights, resamples, chunk=_chunk(self.data.weights), **options)


def _chunk(sizes: np.ndarray) -> int:
    return int(np.clip(CELLS // len(sizes), 4, 500))


def _mean_accuracy(
    refitters: Sequence[Refitter], kinds: np.ndarray, ties: str, drawn: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray]:
    values = []
    for refitter, pattern in zip(refitters, kinds.T, strict=True):
        weights = np.array([np.bincount(pattern + 1, row, len(refitter.data.weights) + 1)[1:] for row in drawn])
        values.append(overall_accuracy(refitter.refit(weights, rng)[1], ties))
    return (np.mean(values, axis=0),)


def resample_together(refitters: Sequence[Refitter], resamples: int, ties: str, **options: Any) -> np.ndarray:
    """``V[resample, rater]``, averaged over the fits. A patient is drawn with their ratings in each, by name."""
    if len(refitters) == 1:
        return overall_accuracy(refitters[0].resample(resamples, **options)[1], ties)
    places = pd.concat([pd.Series(each.data.place, each.data.patients) for each in refitters], axis=1, sort=False)
    kinds, sizes = np.unique(places.fillna(-1).to_numpy(dtype=int), axis=0, return_counts=True)
    refit = partial(_mean_accuracy, refitters, kinds, ties)
    return resample(refit, sizes, resamples, chunk=_chunk(sizes), **options)[0]


def described(estimate: pd.Series, values: np.ndarray, level: float) -> pd.DataFrame:
    """The summary of probabilities, from ``values[resample, quantity]``. One with no estimate could be anything."""
    values = np.where(estimate.isna(), np.nan, values)
    low, high = np.clip(percentiles(values, level, estimate.to_numpy()), 0, 1)
    return estimates_table(estimate, standard_error(values), low, high)


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Fit):
    """Each rater's `estimate` of V, and ``values[resample, rater]``.

    The bootstrap of one fit also keeps each resample's `prevalence` and `confusion` tables.
    """

    estimate: pd.Series
    values: np.ndarray
    ties: str
    prevalence: np.ndarray | None = None
    confusion: np.ndarray | None = None

    @property
    def se(self) -> pd.Series:
        """The standard deviation of V over the resamples."""
        return self.summary()["standard error"]

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The ends of each rater's percentile interval, stretched if need be to hold the estimate."""
        table = self.summary(level)
        return table["low"], table["high"]

    def difference(self, first: Any, second: Any, level: float = 0.95) -> tuple[float, float]:
        """The same for the first rater's V less the second's."""
        for name in (first, second):
            require_choice("rater", name, self.estimate.index)
        a, b = self.estimate.index.get_indexer([first, second])
        estimate = self.estimate.iloc[a] - self.estimate.iloc[b]
        values = np.where(np.isnan(estimate), np.nan, self.values[:, a] - self.values[:, b])
        low, high = np.clip(percentiles(values, level, estimate), -1, 1)
        return float(low), float(high)

    def differences(self, level: float = 0.95) -> pd.DataFrame:
        """The difference and its interval for every pair of raters, with no allowance for multiplicity."""
        names = self.estimate.index
        pairs = [(a, b) for k, a in enumerate(names) for b in names[k + 1 :]]
        table = [(self.estimate[a] - self.estimate[b], *self.difference(a, b, level)) for a, b in pairs]
        index = pd.MultiIndex.from_tuples(pairs, names=["rater", "less"])
        return pd.DataFrame(table, index=index, columns=["difference", "low", "high"])

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """V, its standard error and its interval."""
        return described(self.estimate, self.values, level)

    def plot_intervals(self, ax: "Axes | None" = None, *, level: float = 0.95) -> "Axes":
        """Each rater's V with its interval."""
        from clinedu.raters import plots

        return plots.intervals(self.summary(level).rename(columns={"estimate": "V"}), ax, level=level)

    def _heading(self) -> str:
        return f"Overall accuracy ({self.ties} ties), with 95% intervals from {counted(len(self.values), 'resample')}"
