"""Only patients near their knots can change sides in a DC step, so the others are pooled.

Pooling those above into one patient, and those below into another, can only lower the objective, and leaves it
unchanged wherever none of them has crossed. So if none has crossed at the pooled minimiser, that is the true one.
"""

import numpy as np

from clinedu.mcid.interior import combine, minimise, totals


def leverage(design: np.ndarray) -> np.ndarray:
    """How far each row's fitted value is apt to move. It is large in a rare category."""
    if nearest(*design.shape) == len(design):
        return np.ones(len(design))
    return np.linalg.norm(np.linalg.qr(design)[0], axis=1)


def nearest(rows: int, columns: int) -> int:
    """How many patients to keep apart at first: all of them, if pooling would save little."""
    count = round(2 * np.sqrt(rows * columns))
    return count if 2 * count < rows else rows


def screened(
    a: np.ndarray,
    b: np.ndarray,
    w: np.ndarray,
    reach: np.ndarray,
    linear: np.ndarray,
    ridge: np.ndarray,
    start: np.ndarray,
    delta: float,
) -> np.ndarray:
    """What `minimise` returns. `reach` is each patient's `leverage`."""
    columns, rows = a.shape[1:]
    found, live, count = start.copy(), np.arange(len(start)), nearest(rows, columns)
    residual = b - combine(start, a)
    distance, above = np.where(w > 0, np.abs(residual) / reach, np.inf), residual > 0
    while 2 * count < rows:
        near = np.argpartition(distance, count, axis=1)[:, :count]
        member, far = np.arange(len(live))[:, None], w.copy()
        far[member, near] = 0
        few_a, few_b, few_w = (np.empty((*shape, count + 2)) for shape in (a.shape[:2], live.shape, live.shape))
        few_a[..., :count] = a[member, :, near].swapaxes(1, 2)
        few_b[:, :count], few_w[:, :count] = b[member, near], w[member, near]
        for place, pool in ((-1, far * above), (-2, far * ~above)):
            few_w[:, place] = pool.sum(axis=1)
            size = np.maximum(few_w[:, place], 1e-300)
            few_a[..., place], few_b[:, place] = totals(a, pool) / size[:, None], np.vecdot(pool, b) / size
        found[live] = theta = minimise(few_a, few_b, few_w, linear, ridge, start, delta)
        crossed = (far > 0) & ((b > combine(theta, a)) != above)
        again = crossed.any(axis=1)
        if not again.any():
            return found
        a, b, w, linear, start, above, distance, live = (
            each[again] for each in (a, b, w, linear, start, above, distance, live)
        )
        count *= 2
    found[live] = minimise(a, b, w, linear, ridge, start, delta)
    return found
