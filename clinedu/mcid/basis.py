"""The columns that a threshold is built from: an intercept, the covariates, and features of a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist, pdist

MOST_RANK = 500
_GRID = 2.0**30


def standardised(values: np.ndarray, centre: np.ndarray | float, spread: np.ndarray | float) -> np.ndarray:
    """Rounded to nine places, so that a change of units hands the solver the very same numbers."""
    return np.round((values - centre) / spread * _GRID) / _GRID


def gaussian(first: np.ndarray, second: np.ndarray, bandwidth: float) -> np.ndarray:
    """The Gaussian kernel between each row of `first` and each row of `second`."""
    return np.exp(-cdist(first, second, "sqeuclidean") / (2 * bandwidth**2))


def median_distance(z: np.ndarray) -> float:
    """The median distance between two patients whose covariates differ, among at most 2,000 evenly spaced rows."""
    distances = pdist(z[:: -(-len(z) // 2000)])
    return float(np.median(distances[distances > 0])) if distances.any() else float(np.ptp(z, axis=0).max())


@dataclass(frozen=True)
class Kernel:
    """Features whose inner products are the kernel to within `error`, so that a kernel fit is a linear one."""

    pivots: np.ndarray
    factor: np.ndarray
    bandwidth: float
    error: float

    @classmethod
    def of(cls, z: np.ndarray, bandwidth: float | None) -> "Kernel":
        """By pivoted Cholesky, to 1e-6 or `MOST_RANK` features. The whole kernel matrix is never formed."""
        bandwidth = bandwidth or median_distance(z)
        columns, left = np.zeros((min(len(z), MOST_RANK), len(z))), np.ones(len(z))
        chosen: list[int] = []
        while len(chosen) < len(columns) and left.max() > 1e-6:
            k, pivot = len(chosen), int(left.round(12).argmax())
            column = gaussian(z[[pivot]], z, bandwidth)[0] - columns[:k, pivot] @ columns[:k]
            columns[k] = column / np.sqrt(left[pivot])
            left -= columns[k] ** 2
            chosen.append(pivot)
        return cls(z[chosen], columns[: len(chosen), chosen].T, bandwidth, float(left.max()))

    def features(self, z: np.ndarray) -> np.ndarray:
        """A row of features for each row of covariates."""
        return solve_triangular(self.factor, gaussian(self.pivots, z, self.bandwidth), lower=True).T


@dataclass(frozen=True)
class Basis:
    """Covariates less `centre` and over `spread`, used as they are if `linear`, and through a `kernel` if any."""

    centre: np.ndarray
    spread: np.ndarray
    linear: bool
    kernel: Kernel | None

    @property
    def plain(self) -> int:
        """How many columns come before the kernel's."""
        return 1 + self.linear * len(self.centre)

    def design(self, z: np.ndarray) -> np.ndarray:
        """A row for each patient."""
        z = standardised(z, self.centre, self.spread)
        parts = [np.ones((len(z), 1))]
        if self.linear:
            parts.append(z)
        if self.kernel:
            parts.append(self.kernel.features(z))
        return np.hstack(parts)
