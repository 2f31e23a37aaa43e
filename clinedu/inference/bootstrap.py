"""The bootstrap: drawing patients with replacement, and the one rule that turns refits into an interval."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from clinedu.errors import require_count, require_level
from clinedu.inference.replication import MOST_REPLICATES, replicate

Refit = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, ...]]
"""From ``counts[resample, row]``, how often each row was drawn, to arrays whose first axis is the resample."""


def _refitted(refit: Refit, patients: np.ndarray, size: int, rng: np.random.Generator, count: int) -> tuple:
    rows = len(patients)
    if (patients > 1).any():
        return refit(rng.multinomial(size, patients / patients.sum(), count), rng)
    # With one patient a row, drawing row numbers is several times quicker.
    drawn = rng.integers(rows, size=(count, size)) + rows * np.arange(count)[:, None]
    return refit(np.bincount(drawn.ravel(), minlength=count * rows).reshape(count, rows), rng)


def resample(
    refit: Refit,
    patients: np.ndarray,
    resamples: int,
    *,
    size: int | None = None,
    chunk: int,
    seed: int | None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> tuple[np.ndarray, ...]:
    """Refit resamples of `size` patients, by default all. `patients` says how many each row of the data stands for.

    >>> (sizes,) = resample(lambda counts, rng: (counts.sum(axis=1),), np.array([3, 4]), 20, chunk=8, seed=0)
    >>> sizes.tolist() == [7] * 20
    True
    """
    require_count("resamples", resamples, least=20, most=MOST_REPLICATES)
    everyone = round(patients.sum())
    size = everyone if size is None else size
    require_count("size", size, least=2, most=everyone)
    task = partial(_refitted, refit, patients, size)
    parts = replicate(task, resamples, chunk=chunk, seed=seed, n_jobs=n_jobs, progress=progress, label="resamples")
    return tuple(np.concatenate(each) for each in zip(*parts, strict=True))


def percentiles(values: np.ndarray, level: float, estimate: ArrayLike = np.nan) -> tuple[np.ndarray, np.ndarray]:
    """The percentile interval down the first axis, stretched if need be to hold `estimate`.

    The ends are order statistics, so an infinite value leaves an end open. NaN counts against both ends.

    >>> [float(end) for end in percentiles(np.arange(1.0, 200), 0.95)]
    [5.0, 195.0]
    """
    require_level(level)
    k = max(int((len(values) + 1) * (1 - level) / 2 + 1e-9) - 1, 0)
    low = np.partition(np.where(np.isnan(values), -np.inf, values), k, axis=0)[k]
    high = np.partition(np.where(np.isnan(values), np.inf, values), -1 - k, axis=0)[-1 - k]
    return np.fmin(low, estimate), np.fmax(high, estimate)


def standard_error(values: np.ndarray) -> np.ndarray:
    """The standard deviation down the first axis. It is NaN if any refit was not finite."""
    with np.errstate(invalid="ignore"):
        return values.std(axis=0, ddof=1)
