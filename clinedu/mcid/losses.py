"""The losses of a margin u = y(x - c), which is positive when the threshold c calls a patient rightly."""

import numpy as np
from numpy.typing import ArrayLike


def zero_one(u: ArrayLike) -> np.ndarray:
    """1 for a wrong call and 0 for a right one. The paper's (1 - sign u)/2, which is 1/2 at zero."""
    return (1 - np.sign(u)) / 2


def hinge(u: ArrayLike, delta: float) -> np.ndarray:
    """The paper's L1, the convex part of the ramp."""
    return np.maximum(1 - np.asarray(u) / delta, 0)


def excess(u: ArrayLike, delta: float) -> np.ndarray:
    """The paper's L2: how far the hinge rises above 1."""
    return np.maximum(-np.asarray(u) / delta, 0)


def ramp(u: ArrayLike, delta: float) -> np.ndarray:
    """The paper's loss, which falls from 1 at u = 0 to 0 at u = delta.

    >>> ramp([-1, 0.5, 3], 2).tolist()
    [1.0, 0.75, 0.0]
    """
    return np.clip(1 - np.asarray(u) / delta, 0, 1)


def centred_ramp(u: ArrayLike, delta: float) -> np.ndarray:
    """The default's loss: the same ramp, moved so that it is 1/2 at u = 0."""
    return ramp(np.asarray(u) + delta / 2, delta)
