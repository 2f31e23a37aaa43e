"""The maximum of a function of the parameters, for each member of a batch, from its values alone."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from clinedu.inference.newton import maximise

Height = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From coordinates (p, B), and the member of the batch that each column is for, to values (B,)."""

_STEP = 2e-4
_MOST_COLUMNS = 40_000


class Maxima(NamedTuple):
    """For each start: its coordinates (p, B), its height, whether it came to rest, and its least curvature.

    A coordinate is `far` if it has gone a long way, to where the height no longer depends on it.
    """

    z: np.ndarray
    height: np.ndarray
    settled: np.ndarray
    curvature: np.ndarray
    far: np.ndarray


@cache
def _stencil(p: int) -> np.ndarray:
    """The centre, a step each way along each axis, and a step each way along each pair of axes."""
    axes, (first, second) = np.eye(p), np.triu_indices(p, 1)
    return np.concatenate([np.zeros((1, p)), axes, -axes, axes[first] + axes[second], -axes[first] - axes[second]])


def differences(height: Height, z: np.ndarray, members: np.ndarray, step: float = _STEP) -> tuple[np.ndarray, ...]:
    """The value (B,), gradient (B, p) and Hessian (B, p, p), by central differences."""
    p, count = z.shape
    stencil, (first, second) = _stencil(p), np.triu_indices(p, 1)
    points = (z[:, None, :] + step * stencil.T[:, :, None]).reshape(p, -1)
    owners = np.tile(members, len(stencil))
    parts = [slice(start, start + _MOST_COLUMNS) for start in range(0, len(owners), _MOST_COLUMNS)]
    values = np.concatenate([height(points[:, part], owners[part]) + 0 * owners[part] for part in parts])
    centre, up, down, both_up, both_down = np.split(values.reshape(-1, count), np.cumsum([1, p, p, len(first)]))
    bends = up + down - 2 * centre
    hessian = np.zeros((count, p, p))
    hessian[:, range(p), range(p)] = bends.T
    mixed = (both_up + both_down - 2 * centre - bends[first] - bends[second]).T / 2
    hessian[:, first, second] = hessian[:, second, first] = mixed
    return centre[0], (up - down).T / (2 * step), hessian / step**2


def climbed(height: Height, starts: np.ndarray, members: np.ndarray, *, polish: bool, rounds: int = 70) -> Maxima:
    """Newton's method from each column of `starts`."""
    p = len(starts)

    def objective(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # The first coordinate, which never moves, says whose data to use.
        value, slope, bend = differences(height, x[:, 1:].T, x[:, 0].astype(int))
        return value, np.pad(slope, ((0, 0), (1, 0))), np.pad(bend, ((0, 0), (1, 0), (1, 0)))

    found = maximise(
        objective, np.c_[members, starts.T], free=slice(1, None), longest_step=3, tolerance=1e-12, rounds=rounds
    )
    usable = np.isfinite(found.value)
    hessian = np.where(usable[:, None, None], found.hessian[:, 1:, 1:], -np.eye(p))
    settled = usable & (found.converged | (found.history[-1] - found.history[max(-6, -len(found.history))] < 1e-7))
    z, curvature = found.x[:, 1:].T, np.linalg.eigvalsh(-hessian)[:, 0]
    if polish:  # on a narrow ridge the differences' own error moves the top, and two step sizes show by how much
        near, far = (differences(height, z, members, step)[1] for step in (_STEP, 2 * _STEP))
        is_curved = (curvature > 1e-5) & np.isfinite(near + far).all(axis=1)
        slope = np.where(is_curved[:, None], (4 * near - far) / 3, 0)
        step = np.linalg.solve(np.where(is_curved[:, None, None], -hessian, np.eye(p)), slope[..., None])[..., 0].T
        z, settled = z + step, settled & (np.abs(step).max(axis=0) < 1e-3)
    return Maxima(z, found.value, settled, curvature, (np.abs(z) > 7) & (np.abs(hessian.diagonal(0, 1, 2).T) < 1e-3))
