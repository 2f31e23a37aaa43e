"""One convex step of the DC algorithm, for a batch of resamples, by Mehrotra's interior-point method.

The paper's dual has an unknown for each patient. This works on the few coefficients instead.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from clinedu.errors import NoEstimateError

PROXIMAL = 1e-9  # keeps a direction that no patient informs where it started
BOLD_ROUNDS, MOST_ROUNDS = 40, 500


def combine(theta: np.ndarray, a: np.ndarray) -> np.ndarray:
    """Each member's fitted values, from ``theta[member, column]`` and ``a[member, column, patient]``."""
    return (theta[:, None, :] @ a)[:, 0]


def totals(a: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each member's sum over patients of a value times each column."""
    return (a @ values[:, :, None])[..., 0]


def _solver(a: np.ndarray, weights: np.ndarray, diagonal: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Solves the Newton equations. Wide ones are factorised once for both right-hand sides."""
    width = a.shape[1]
    if width <= 12:
        matrix = (a * weights[:, None]) @ a.swapaxes(1, 2)
    else:
        root = a * np.sqrt(weights)[:, None]
        matrix = root @ root.swapaxes(1, 2)
    entries = np.einsum("bii->bi", matrix)
    entries += diagonal + 1e-14 * entries
    if width <= 12:
        return lambda right: np.linalg.solve(matrix, right[..., None])[..., 0]
    factors = [lapack.dgetrf(each.T, overwrite_a=True)[:2] for each in matrix]
    return lambda right: np.array([lapack.dgetrs(*each, row)[0] for each, row in zip(factors, right, strict=True)])


def minimise(
    a: np.ndarray, b: np.ndarray, w: np.ndarray, linear: np.ndarray, ridge: np.ndarray, start: np.ndarray, delta: float
) -> np.ndarray:
    """For each member, minimise ``sum(w * max(b - a.theta, 0)) + linear.theta + sum(ridge * theta**2) / 2``.

    At the optimum the residual is v - u, and p = 1 - q is the slope of each patient's term, with pu = qv = 0.
    `delta` is the width of the ramp, which sets how far inside the bounds to start and how closely to finish.
    """
    room = min(max(delta, 0.1), 1)
    tolerance = min(1e-8 * room, 1e-6 * delta)
    found, theta, live = start.copy(), start.copy(), np.arange(len(start))
    residual = b - combine(theta, a)
    u, v = np.maximum(-residual, 0) + room, np.maximum(residual, 0) + room
    p, q = v / (u + v), u / (u + v)
    linear, ridge = linear - PROXIMAL * start, ridge + PROXIMAL
    size, infeasible = 2 * w.sum(axis=1), np.ones(len(start))
    for done in range(MOST_ROUNDS):
        gap = np.vecdot(w, p * u + q * v)
        going = ~((gap < tolerance) & (infeasible < 1e-6))
        if not going.all():
            found[live] = theta
            if not going.any():
                return found
            a, w, u, v, p, q, theta, linear, size, infeasible, gap, live = (
                each[going] for each in (a, w, u, v, p, q, theta, linear, size, infeasible, gap, live)
            )
        over_p, over_q = 1 / p, 1 / q
        u_p, v_q = u * over_p, v * over_q
        d = 1 / (u_p + v_q)
        wd = w * d
        solve = _solver(a, wd, ridge)
        slope = totals(a, w * p) - linear - ridge * theta

        # The predictor aims at a gap of zero. How far it gets decides what the corrector aims at.
        g = v - u
        move = combine(solve(slope + totals(a, wd * g)), a)
        dp = d * (g - move)
        by_p, by_q = dp * over_p, dp * over_q
        reach = [-by_p.min(axis=1), 1 + by_p.max(axis=1), by_q.max(axis=1), 1 - by_q.min(axis=1)]
        length = 1 / np.maximum(np.max(reach, axis=0), 1)
        predicted = (1 - length) * gap + length**2 * np.vecdot(w * dp, move)
        mu = ((predicted / gap) ** 3 * gap / size)[:, None]
        if done >= BOLD_ROUNDS:  # the corrector can cycle, and plain steps towards the central path do not
            mu, by_p, by_q = (0.3 * gap / size)[:, None], 0 * by_p, 0 * by_q

        du = mu * over_p + u * (by_p * (1 + by_p) - 1)
        dv = mu * over_q + v * (by_q * (by_q - 1) - 1)
        g = du - dv
        change = solve(slope + totals(a, wd * g))
        dp = d * (g - combine(change, a))
        du -= u_p * dp
        dv += v_q * dp
        reach = [-(dp * over_p).min(axis=1), (dp * over_q).max(axis=1), -(du / u).min(axis=1), -(dv / v).min(axis=1)]
        length = 0.995 / np.maximum(np.max(reach, axis=0), 0.995)[:, None]
        dp *= length
        p += dp
        q -= dp
        u += length * du
        v += length * dv
        theta += length * change
        infeasible *= 1 - length[:, 0]
    raise NoEstimateError(
        f"A step of the DC algorithm did not converge in {MOST_ROUNDS} rounds. "
        "Look for wild values of the covariates, or raise the penalty."
    )
