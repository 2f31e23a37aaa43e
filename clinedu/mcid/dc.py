"""The difference-of-convex algorithm, for a batch of resamples. Lesson 17 derives it.

A patient's knot is the threshold at which their loss starts to rise. With e = y(c - knot), the loss is
clip(e/delta, 0, 1). A patient with e > delta has been given up, and is marked t = 1.
"""

from typing import NamedTuple

import numpy as np

from clinedu.mcid.interior import combine, totals
from clinedu.mcid.screening import screened


class Batch(NamedTuple):
    """Each member's own patients: ``a[member, column, patient]``, knots, anchors, weights and leverages."""

    a: np.ndarray
    knots: np.ndarray
    y: np.ndarray
    w: np.ndarray
    reach: np.ndarray

    @classmethod
    def gather(
        cls, design: np.ndarray, knots: np.ndarray, y: np.ndarray, weights: np.ndarray, reach: np.ndarray
    ) -> "Batch":
        """Keep the rows that have weight. Padding repeats a kept row, so it never shortens the solver's steps."""
        rows = np.argsort(weights == 0, axis=1, kind="stable")[:, : np.count_nonzero(weights, axis=1).max()]
        w = np.take_along_axis(weights, rows, axis=1)
        rows = np.where(w > 0, rows, rows[:, :1])
        return cls(np.ascontiguousarray(design[rows].swapaxes(1, 2)), knots[rows], y[rows], w, reach[rows])

    def only(self, members: np.ndarray) -> "Batch":
        """The members that a mask picks."""
        return self if members.all() else Batch(*(each[members] for each in self))


def step(batch: Batch, t: np.ndarray, delta: float, penalty: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The minimiser of the paper's (6) or (15), given which patients have been given up."""
    rising = (batch.y > 0) != t  # their term grows with the threshold, and max(-r, 0) is max(r, 0) - r
    pull = totals(batch.a, batch.w * rising)
    return screened(batch.a, batch.knots, batch.w, batch.reach, pull, delta * penalty, start, delta)


def descend(batch: Batch, delta: float, penalty: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each iterate and its objective, as ``path[iteration, member]``, from the hinge's minimiser onward.

    A member stops when its marks repeat or its objective fails to fall, and then keeps its place. There are
    finitely many sets of marks and none can recur, so every member stops.
    """
    members = len(batch.w)
    theta, value = start + np.zeros((members, 1)), np.full(members, np.inf)
    live, t = np.arange(members), np.zeros(batch.w.shape, dtype=bool)
    path, history = [], []
    while len(live):
        new = step(batch, t, delta, penalty, theta[live])
        loss = batch.y * (combine(new, batch.a) - batch.knots) / delta
        objective = np.vecdot(batch.w, loss.clip(0, 1)) + new**2 @ penalty / 2
        fell = objective < value[live] - 1e-9
        if fell.any():
            theta[live[fell]], value[live[fell]] = new[fell], objective[fell]
            path.append(theta.copy())
            history.append(value.copy())
        marks = loss > 1 + 1e-4  # tied scores put patients exactly on the corner, where rounding must not decide
        going = fell & (marks != t).any(axis=1)
        batch, t, live = batch.only(going), marks[going], live[going]
    return np.array(path), np.array(history)
