"""The paper's own algorithm, written to be read: the duals (7) and (16), and their KKT recovery.

Both duals are one problem in the Gram matrix: ``z @ z.T`` for (7), and the kernel's for (16). It has an unknown for
each patient, so it suits up to a few hundred. `clinedu.mcid.fit` reaches the same minimisers another way.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clinedu.errors import NoEstimateError
from clinedu.mcid.losses import ramp

Solver = Callable[[np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]
"""From (Q, linear, y, total) to the tau in [0, 1] with ``y @ tau == total`` that minimises tau'Q tau - linear'tau."""


class Step(NamedTuple):
    """The threshold at z is ``alpha + sum(v[j] * K(z, z[j]))``, so a linear one has ``beta = z.T @ v``."""

    alpha: float
    v: np.ndarray
    tau: np.ndarray
    objective: float


def pairwise(Q: np.ndarray, linear: np.ndarray, y: np.ndarray, total: float) -> np.ndarray:
    """A `Solver`. It moves two multipliers at a time, which keeps the equality, and picks the pair that gains most."""
    tau = np.where(y * total > 0, total / max((y * total > 0).sum(), 1) * y, 0.0)
    slope = y * (2 * Q @ tau - linear)  # in the variables y * tau, whose sum is fixed
    gram, scale = Q * y * y[:, None], np.abs(linear).max()
    for _ in range(1_000_000):
        up, down = np.where(y > 0, 1 - tau, tau), np.where(y > 0, tau, 1 - tau)
        i = np.where(up > 1e-14, slope, np.inf).argmin()
        gain = np.where(down > 1e-14, slope - slope[i], 0).clip(min=0)
        if up[i] <= 1e-14 or gain.max() <= 1e-11 * scale:
            return tau
        curvature = np.maximum(2 * (gram[i, i] + gram.diagonal() - 2 * gram[i]), 1e-300)
        j = (gain / np.sqrt(curvature)).argmax()
        move = min(gain[j] / curvature[j], up[i], down[j])
        tau[i] += y[i] * move
        tau[j] -= y[j] * move
        slope += 2 * move * (gram[i] - gram[j])
    raise NoEstimateError("The dual did not converge. Raise the penalty, or use clinedu.mcid.fit.")


def step(
    x: np.ndarray,
    y: np.ndarray,
    gram: np.ndarray,
    t: np.ndarray,
    delta: float,
    penalty: float,
    solver: Solver = pairwise,
) -> Step:
    """One DC step, where `y` is 1 or -1, and `t` is 1 for each patient whom the last threshold called wrongly.

    The paper averages over the multipliers strictly inside (0, 1), and there may be none. The intercept here is
    the same when there are some, and is always a minimiser.
    """
    n = len(x)
    Q = y[:, None] * y * gram / (n * penalty)
    tau = solver(Q, 2 * (delta**2 - delta * y * x) + 2 * Q @ t, y, y @ t)
    v = y * (t - tau) / (n * penalty * delta)
    knots = np.sort(x - delta * y - gram @ v)
    k = int((y * (1 - 2 * t) < 0).sum())
    alpha = knots[max(k - 1, 0) : k + 1].mean()
    objective = ramp(y * (x - alpha - gram @ v), delta).mean() + penalty / 2 * v @ gram @ v
    return Step(float(alpha), v, tau, float(objective))


def descend(
    x: np.ndarray, y: np.ndarray, gram: np.ndarray, delta: float, penalty: float, solver: Solver = pairwise
) -> list[Step]:
    """Every step from the hinge start until `t` repeats. For the centred ramp, pass ``x + y * delta / 2`` as `x`.

    >>> x, y = np.array([1.0, 2, 3, 4]), np.array([-1, -1, 1, 1])
    >>> descend(x, y, np.zeros((4, 4)), delta=0.01, penalty=1)[-1].alpha
    2.5
    """
    t = np.zeros(len(x))
    steps = [step(x, y, gram, t, delta, penalty, solver)]
    while ((wrong := y * (x - steps[-1].alpha - gram @ steps[-1].v) < 0) != t).any():
        t = wrong.astype(float)
        new = step(x, y, gram, t, delta, penalty, solver)
        if new.objective >= steps[-1].objective - 1e-9:
            break
        steps.append(new)
    return steps
