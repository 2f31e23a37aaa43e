"""Whether the likelihood has a maximum.

Let Z have a row for each finite end, signed so that raising z·θ makes its patient more likely. The data are
separated if some direction d has Zd ≥ 0 and Zd ≠ 0: the likelihood then rises for ever along d.
"""

import numpy as np

from clinedu.multistage.intervals import Intervals
from clinedu.multistage.links import Link

_BATCH = 300


def ruled_out(intervals: Intervals, link: Link, gradient: np.ndarray, hessian: np.ndarray) -> bool:
    """Whether the slope and curvature at one point prove that the data are not separated.

    Along a separating unit direction every row's slope is positive, so the curvature c is at most
    s² + S R s, where s is the total slope, S bounds |f′/f| and R bounds |z|. Also s² ≤ ν² c, where ν is
    Newton's decrement. So √c ≤ S R ν/(1 − ν²), and more curvature than that in every direction rules it out.
    """
    curvature, axes = np.linalg.eigh(-hessian)
    if curvature[0] < 1e-8 + 1e-13 * curvature[-1]:  # too near rounding error to prove anything
        return False
    decrement = ((gradient @ axes) ** 2 / curvature).sum()
    reach = max(np.einsum("ij,ij->j", block.z, block.z).max() for block in intervals.blocks)
    return bool(decrement < 0.25 and curvature[0] > 2 * link.steepest**2 * reach * decrement)


def separating(intervals: Intervals) -> list[int]:
    """Columns that together separate the labels, with none to spare, by linear programming. Empty if none do."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, vstack

    size, parts = len(intervals.natural), []
    for block in intervals.blocks:
        q, n = block.z.shape
        for sign, place in zip(block.signs, block.places, strict=True):
            entries = (sign * block.z.T).ravel(), np.tile(place, n), np.arange(n + 1) * q
            parts.append(csr_array(entries, shape=(n, size)))
    z = vstack(parts, format="csr")
    gain, held = z.sum(axis=0), np.zeros(z.shape[0], dtype=bool)
    held[:: 1 + len(held) // _BATCH] = True

    def direction(free: np.ndarray) -> np.ndarray | None:
        # Few rows bind, so solve with a few, and add those that the solution violates most.
        while True:
            found = linprog(
                -gain, -z[np.flatnonzero(held)], np.zeros(held.sum()), bounds=np.outer(free, [-1, 1]),
                options={"primal_feasibility_tolerance": 1e-10},
            )  # fmt: skip
            if found.x is None or -found.fun < 1e-6:
                return None
            slack = np.where(held, 0, z @ found.x)
            violated = np.flatnonzero(slack < -1e-10)
            if not violated.size:
                return found.x
            held[violated[np.argsort(slack[violated])[:_BATCH]]] = True

    free = np.ones(size)
    if (best := direction(free)) is None:
        return []
    for column in np.argsort(np.abs(best[: intervals.width])):
        free[column] = 0
        if abs(best[column]) > 1e-12:
            if (without := direction(free)) is None:
                free[column] = 1
            else:
                best = without
    return np.flatnonzero(free[: intervals.width]).tolist()
