"""Scores that move in steps. All thresholds between two possible scores make the same calls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clinedu.tables.columns import distinct


class Lattice(NamedTuple):
    """The possible scores are ``origin + k * step``. With a step of 0, any score is possible."""

    origin: float = 0.0
    step: float = 0.0

    def up(self, threshold: ArrayLike) -> np.ndarray:
        """The least possible score that reaches the threshold."""
        if not self.step:
            return np.asarray(threshold)
        return self.origin + self.step * np.ceil((np.asarray(threshold) - self.origin) / self.step - 1e-6)

    def down(self, threshold: ArrayLike) -> np.ndarray:
        """The greatest possible score that falls short of it."""
        return self.up(threshold) - self.step


def find(x: np.ndarray, step: float | None = None) -> Lattice:
    """The coarsest lattice that holds nine scores in ten, to within a twentieth of its step.

    The slack lets through a wild score, a few pro-rated ones, and steps of 100/24 written to one decimal.

    >>> find(np.array([-5, 0, 0, 5, 5, 10, 10, 15, 15, 25, 999.0]))
    Lattice(origin=0.0, step=5.0)
    """
    values, place = distinct(x)
    counts = np.bincount(place)
    origin = float(values[counts.argmax()])
    if step is not None:
        return Lattice(origin, step)
    low, high = np.quantile(x, [0.02, 0.98], method="nearest")
    tied = values[(counts > 1) & (values >= low) & (values <= high)]
    if len(tied) < 2:
        return Lattice()
    gaps = np.diff(tied)
    usual = np.quantile(gaps, 0.5, weights=gaps, method="inverted_cdf")
    for guess in usual / np.arange(1, 13):
        # Counting steps gap by gap survives an inexact guess, and counting them at once survives a stray score.
        for steps in (np.round(gaps / guess).sum(), np.round(gaps.sum() / guess)):
            refined = float(f"{gaps.sum() / steps:.12g}")
            places = (x - origin) / refined
            if (np.abs(places - places.round()) < 0.05).mean() >= 0.9:
                return Lattice(origin, refined)
    return Lattice()
