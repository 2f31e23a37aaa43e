"""With no covariates, sorting the scores finds the best threshold exactly."""

from typing import NamedTuple

import numpy as np

from clinedu.tables.columns import distinct


class Curve(NamedTuple):
    """For each cut-off (every score, then infinity): the improved below it, and the others at or above it."""

    cutoffs: np.ndarray
    missed: np.ndarray
    false: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "Curve":
        """Count the wrong calls of every cut-off."""
        values, place = distinct(x)
        yes, no = (np.r_[0, np.bincount(place[mask], minlength=len(values)).cumsum()] for mask in (y > 0, y < 0))
        return cls(np.r_[values, np.inf], yes, no[-1] - no)

    def errors(self, balanced: bool = False) -> np.ndarray:
        """The share called wrongly or, if `balanced`, the mean of the two classes' shares."""
        yes, no = self.missed[-1], self.false[0]
        return (
            (self.missed * no + self.false * yes) / (2 * yes * no)
            if balanced
            else (self.missed + self.false) / (yes + no)
        )

    def least(self, balanced: bool = False) -> np.ndarray:
        """Every finite cut-off of least error."""
        errors = self.errors(balanced)
        return self.cutoffs[:-1][errors[:-1] == errors.min()]

    def best(self, balanced: bool = False) -> float:
        """The cut-off of least error (the middle one of several), or NaN if one call for everyone is as good."""
        errors = self.errors(balanced)
        (least,) = np.nonzero(errors == errors.min())
        return np.nan if least[0] == 0 or least[-1] == len(errors) - 1 else float(self.cutoffs[least[len(least) // 2]])

    @property
    def auc(self) -> float:
        """The chance that an improved patient outscores one who did not improve, with ties split."""
        return float(1 - np.trapezoid(self.false / self.false[0], self.missed / self.missed[-1]))


def scan(knots: np.ndarray, y: np.ndarray, delta: float, weights: np.ndarray) -> np.ndarray:
    """For each row of weights, the c that minimises the sum of ``w * clip(y * (c - knot) / delta, 0, 1)``.

    The sum is linear between the ends of the ramps, so it is least at one of them. The answer is the middle of a
    flat minimum. It is infinite where one call for everyone is as good, and NaN where either call is.
    """
    left = np.where(y > 0, knots, knots - delta)
    ends = np.r_[left, left + delta]
    order = np.argsort(ends, kind="stable")
    ends = ends[order]
    slopes = (weights[:, order % len(y)] * np.r_[y, -y][order]).cumsum(axis=1)
    # No ramp spans a gap wider than delta, and capping it keeps a wild score from magnifying rounding error.
    loss = np.zeros_like(slopes)
    np.cumsum(slopes[:, :-1] * np.minimum(np.diff(ends) / delta, 1), axis=1, out=loss[:, 1:])
    least = loss <= loss.min(axis=1, keepdims=True) + 1e-11
    rank, run = least.cumsum(axis=1), (~least).cumsum(axis=1)
    middle = (2 * rank >= rank[:, -1:]).argmax(axis=1)
    flat = least & (run == np.take_along_axis(run, middle[:, None], axis=1))
    found = (ends[flat.argmax(axis=1)] + ends[::-1][flat[:, ::-1].argmax(axis=1)]) / 2
    return np.select([least[:, 0] & least[:, -1], least[:, 0], least[:, -1]], [np.nan, -np.inf, np.inf], found)
