"""Simulation studies: run a method on many simulated data sets, and average with a Monte Carlo error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from clinedu.errors import NoEstimateError, counted, require_count
from clinedu.inference.replication import MOST_REPLICATES, replicate
from clinedu.inference.results import Result

T = TypeVar("T")


def _attempts(trial: Callable[[np.random.Generator], T], rng: np.random.Generator, count: int) -> list[T]:
    found = []
    for _ in range(count):
        try:
            found.append(trial(rng))
        except NoEstimateError:
            continue
    return found


def one_by_one(trial: Callable[[np.random.Generator], T]) -> Callable[[np.random.Generator, int], list[T]]:
    """A batch for `run_study`, from a trial of one data set. A trial that has no estimate is left out."""
    return partial(_attempts, trial)


def run_study(
    batch: Callable[[np.random.Generator, int], list[T]], sets: int, *, chunk: int, label: str = "sets", **options: Any
) -> tuple[list[T], int]:
    """What ``batch(rng, size)`` found in each of `sets` data sets, and how many had no estimate.

    The options are those of `replicate`.
    """
    require_count(label, sets, least=2, most=MOST_REPLICATES)
    found = [each for part in replicate(batch, sets, chunk=chunk, label=label, **options) for each in part]
    if len(found) < 2:
        raise NoEstimateError(f"Only {len(found)} of the {sets:,} data sets had an estimate. Raise n or {label}.")
    return found, sets - len(found)


def monte_carlo(values: Any) -> tuple[Any, Any]:
    """The mean over data sets, which are the first axis, and its Monte Carlo standard error.

    >>> [float(figure) for figure in monte_carlo(np.array([1, 1, 1, 0]))]
    [0.75, 0.25]
    """
    return values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SimulationStudy(Result):
    """A study of `sets` simulated data sets, of which `refused` had no estimate and are left out."""

    sets: int
    refused: int

    def _remarks(self) -> list[str]:
        return [f"Left out {counted(self.refused, 'data set')} with no estimate."] if self.refused else []
