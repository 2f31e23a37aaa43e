"""Newton's method with step halving, for a batch of starting points at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Objective = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From points (B, p) to their values (B,), gradients (B, p) and Hessians (B, p, p)."""


@dataclass(frozen=True)
class Ascent:
    """Where each start ended. `history` has a row for each round and a column for each start."""

    x: np.ndarray
    value: np.ndarray
    hessian: np.ndarray
    converged: np.ndarray
    history: np.ndarray

    def values_of(self, start: int) -> np.ndarray:
        """The objective at each step that this start took."""
        values = self.history[:, start]
        return values[np.r_[True, np.diff(values) != 0]]


def maximise(
    objective: Objective,
    starts: np.ndarray,
    *,
    free: slice = slice(None),
    longest_step: float = np.inf,
    tolerance: float = 1e-11,
    rounds: int = 200,
) -> Ascent:
    """Climb from each row of `starts`, changing only the `free` coordinates.

    Where the Hessian is not negative definite its eigenvalues are replaced by their sizes, so each
    step points uphill. A start has converged when the Hessian is negative definite and the gain that
    Newton's method predicts is below `tolerance`, or below the rounding error of the objective.
    """
    x = np.array(starts, dtype=float)
    with np.errstate(all="ignore"):  # a wild trial point is simply rejected
        value, gradient, hessian = objective(x)
        active = _finite(value, gradient, hessian)
        value[~active] = -np.inf
        converged = np.zeros(len(x), dtype=bool)
        length = np.ones(len(x))
        history = [value.copy()]
        for _ in range(rounds):
            live = np.flatnonzero(active)
            curvature, axes = np.linalg.eigh(-hessian[live][:, free, free])
            slope = np.einsum("bij,bi->bj", axes, gradient[live][:, free])
            scaled = slope / np.maximum(np.abs(curvature), 1e-10)
            flat = (slope * scaled).sum(axis=1) / 2 < tolerance + 1e-14 * np.abs(value[live])
            converged[live] = flat & (curvature[:, 0] > 0)
            active[live] = moving = ~flat & (length[live] > 1e-10)
            if not moving.any():
                break
            live = live[moving]
            step = np.einsum("bij,bj->bi", axes[moving], scaled[moving])
            step *= (length[live] * np.minimum(1, longest_step / np.abs(step).max(axis=1)))[:, None]
            trial = x[live]
            trial[:, free] += step
            found = objective(trial)
            better = _finite(*found) & (found[0] >= value[live])
            for kept, new in zip((x, value, gradient, hessian), (trial, *found), strict=True):
                kept[live[better]] = new[better]
            length[live] = np.where(better, 1, length[live] / 2)
            history.append(value.copy())
    return Ascent(x, value, hessian, converged, np.array(history))


def _finite(value: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    return np.isfinite(value + gradient.sum(axis=1) + hessian.sum(axis=(1, 2)))
