"""The shape that every fit has, whatever its topic. `tests/test_contract.py` holds each of them to it."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from clinedu.errors import require_level
from clinedu.inference.results import Result

COLUMNS = ("estimate", "standard error", "low", "high")
"""The columns of every fit's summary. A figure that a method cannot give is NaN."""


class Fit(Result):
    """Estimates, with the interval that we would defend for the chief of them."""

    @abstractmethod
    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The ends for the headline quantity: two numbers or, if it has several values, two Series by name."""

    @abstractmethod
    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each quantity, the headline first, with its estimate, standard error, low end and high end."""


def estimates_table(estimate: pd.Series, error: ArrayLike, low: ArrayLike, high: ArrayLike) -> pd.DataFrame:
    """A fit's summary. The other columns follow the order of `estimate`, and one number fills a column.

    >>> estimates_table(pd.Series({"rate": 0.2}), 0.05, 0.1, 0.3)
          estimate  standard error  low  high
    rate       0.2            0.05  0.1   0.3
    """
    values = np.column_stack(np.broadcast_arrays(estimate.to_numpy(dtype=float), error, low, high))
    return pd.DataFrame(values, estimate.index, list(COLUMNS), dtype=float)


def normal_quantile(level: float) -> float:
    """How many standard errors a two-sided interval reaches each way."""
    require_level(level)
    return float(ndtri((1 + level) / 2))


def wald(estimate: Any, error: Any, level: float) -> tuple[Any, Any]:
    """The ends of the interval that takes an estimate to be normal."""
    margin = normal_quantile(level) * error
    return estimate - margin, estimate + margin


def wilson(share: Any, n: Any, level: float) -> tuple[Any, Any]:
    """The ends of Wilson's score interval for a proportion of `n`."""
    k = normal_quantile(level) ** 2 / n
    middle, half = (share + k / 2) / (1 + k), np.sqrt(k * share * (1 - share) + k**2 / 4) / (1 + k)
    return np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)
