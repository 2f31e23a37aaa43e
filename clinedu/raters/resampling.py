"""Bootstrap intervals for V. Estimates often lie on the boundary, where the information matrix is no guide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from clinedu.errors import counted, require_choice, require_count, require_level
from clinedu.inference.replication import MOST_REPLICATES, replicate
from clinedu.inference.results import Result
from clinedu.raters.accuracy import overall_accuracy
from clinedu.raters.engine import CELLS, Batch, climb, ordered, unpack, votes
from clinedu.raters.ratings import Ratings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def determined(batch: Batch, points: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Each run's confusion tables, with NaN in a row that neither a patient nor the prior informs."""
    confusion = unpack(points, batch.grades)[1].copy()
    if batch.pseudo is None:
        confusion[unpack(members @ batch.x, batch.grades)[1].sum(axis=-1) < 1e-3] = np.nan
    return confusion


class Refitter(NamedTuple):
    """Fits resamples from their own vote starts, because starting at `point` makes intervals too short.

    If the vote start went `astray` on the real data, `point` is tried as well.
    """

    data: Ratings
    point: np.ndarray
    prior: float
    astray: bool

    def accuracy(self, weights: np.ndarray, ties: str) -> np.ndarray:
        """V for each rater, under each row of pattern weights."""
        batch = Batch.of(self.data.patterns, weights, len(self.point), self.prior)
        found = climb(batch, batch.start(votes(self.data.patterns, len(self.point), self.data.used)), 1e-5)
        points = found.points
        if self.astray:
            other = climb(batch, batch.softened(np.broadcast_to(self.point, points.shape)), 1e-5)
            points = np.where((other.values > found.values)[:, None, None], other.points, points)
        points = ordered(points, batch.grades)
        return overall_accuracy(determined(batch, points, batch.expect(points, weights)[1]), ties)


def _draws(
    refitters: Sequence[Refitter], kinds: np.ndarray, sizes: np.ndarray, ties: str, rng: np.random.Generator, count: int
) -> np.ndarray:
    drawn = rng.multinomial(round(sizes.sum()), sizes / sizes.sum(), count)
    values = []
    for refitter, pattern in zip(refitters, kinds.T, strict=True):
        weights = np.array([np.bincount(pattern + 1, row, len(refitter.data.weights) + 1)[1:] for row in drawn])
        values.append(refitter.accuracy(weights, ties))
    return np.stack(values, axis=1)


def resample(
    refitters: Sequence[Refitter], resamples: int, seed: int | None, *, ties: str, n_jobs: int | None, progress: bool
) -> np.ndarray:
    """``V[resample, fit, rater]``. A patient is drawn with their ratings in every fit, matched by name."""
    require_count("resamples", resamples, least=20, most=MOST_REPLICATES)
    if len(refitters) == 1:
        sizes = refitters[0].data.weights
        kinds = np.arange(len(sizes))[:, None]
    else:
        places = pd.concat([pd.Series(each.data.place, each.data.patients) for each in refitters], axis=1, sort=False)
        kinds, sizes = np.unique(places.fillna(-1).to_numpy(dtype=int), axis=0, return_counts=True)
    chunk = int(np.clip(CELLS // len(sizes), 4, 500))
    task = partial(_draws, refitters, kinds, sizes, ties)
    options: dict[str, Any] = {"seed": seed, "n_jobs": n_jobs, "progress": progress, "label": "resamples"}
    return np.concatenate(replicate(task, resamples, chunk=chunk, **options))


def _percentiles(values: np.ndarray, level: float, least: float) -> tuple[np.ndarray, np.ndarray]:
    """A resample that leaves V undetermined counts against both ends, so it can only widen an interval."""
    require_level(level)
    low = np.quantile(np.nan_to_num(values, nan=least), (1 - level) / 2, axis=0)
    return low, np.quantile(np.nan_to_num(values, nan=1), (1 + level) / 2, axis=0)


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """Each rater's `estimate` of V, and ``values[resample, rater]``."""

    estimate: pd.Series
    values: np.ndarray
    ties: str

    @property
    def se(self) -> pd.Series:
        """The standard deviation of V over the resamples."""
        return pd.DataFrame(self.values, columns=self.estimate.index).std()

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The lower and upper ends of each rater's percentile interval."""
        low, high = _percentiles(self.values, level, 0)
        return pd.Series(low, self.estimate.index, name="low"), pd.Series(high, self.estimate.index, name="high")

    def difference(self, first: Any, second: Any, level: float = 0.95) -> tuple[float, float]:
        """The percentile interval for the first rater's V less the second's."""
        for name in (first, second):
            require_choice("rater", name, self.estimate.index)
        a, b = self.estimate.index.get_indexer([first, second])
        low, high = _percentiles(self.values[:, a] - self.values[:, b], level, -1)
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
        low, high = self.interval(level)
        return pd.DataFrame({"V": self.estimate, "standard error": self.se, "low": low, "high": high}).round(4)

    def plot_intervals(self, ax: "Axes | None" = None, *, level: float = 0.95) -> "Axes":
        """Each rater's V with its interval."""
        from clinedu.raters import plots

        return plots.intervals(self.summary(level), ax, level=level)

    def _heading(self) -> str:
        return f"Overall accuracy ({self.ties} ties), with 95% intervals from {counted(len(self.values), 'resample')}"

    def _remarks(self) -> list[str]:
        lost = int(np.isnan(self.values).any(axis=1).sum())
        return [f"In {counted(lost, 'resample')} a rater saw nobody of some class, which widens the interval."] * (
            lost > 0
        )
