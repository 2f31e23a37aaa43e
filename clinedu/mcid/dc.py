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
    linear = totals(batch.a, batch.w * rising)
    return screened(batch.a, batch.knots, batch.w, batch.reach, linear, delta * penalty, start, delta)


def descend(
    batch: Batch, delta: float, penalty: np.ndarray, near: np.ndarray, start: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each iterate and its objective, as ``path[iteration, member]``, from `start` or else the hinge's minimiser.

    That minimiser is sought from `near`. A member stops when its marks repeat or its objective fails to fall, and
    then keeps its place. There are finitely many sets of marks and none can recur, so every member stops.
    """

    def assessed(members: Batch, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        loss = members.y * (combine(theta, members.a) - members.knots) / delta
        # Tied scores put patients exactly on the corner, where rounding must not decide the mark.
        return np.vecdot(members.w, loss.clip(0, 1)) + theta**2 @ penalty / 2, loss > 1 + 1e-4

    live = np.arange(len(batch.w))
    if start is None:
        start = step(batch, np.zeros(batch.w.shape, dtype=bool), delta, penalty, near + np.zeros((len(live), 1)))
    theta, (value, t) = start.copy(), assessed(batch, start)
    path, history = [theta.copy()], [value.copy()]
    while len(live):
        new = step(batch, t, delta, penalty, theta[live])
        objective, marks = assessed(batch, new)
        fell = objective < value[live] - 1e-9
        if fell.any():
            theta[live[fell]], value[live[fell]] = new[fell], objective[fell]
            path.append(theta.copy())
            history.append(value.copy())
        going = fell & (marks != t).any(axis=1)
        batch, t, live = batch.only(going), marks[going], live[going]
    return np.array(path), np.array(history)


def lowest(runs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """For each member, the run of `descend` that ended lowest. A shorter run is padded with its last iterate."""
    ends = np.array([history[-1] for _, history in runs])
    best = (ends <= ends.min(axis=0) + 1e-9).argmax(axis=0)
    length = max(len(runs[k][1]) for k in set(best))
    padded = [[each[np.minimum(np.arange(length), len(each) - 1)] for each in run] for run in runs]
    paths, histories = (
        np.array(each)[best, :, np.arange(len(best))].swapaxes(0, 1) for each in zip(*padded, strict=True)
    )
    return paths, histories
