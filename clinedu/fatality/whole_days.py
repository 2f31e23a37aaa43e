"""The likelihood of stays that are known only from two dates.

Admission falls at a uniform time of its day. A stay of length T then ends k dates later with probability
max(0, 1 − |T − k|), and a patient who is still there at the end of date c has T > c + U, for a uniform U.
Each contribution is therefore an average of the usual one, which is taken here by quadrature.
"""

import numpy as np
from scipy.special import softmax

from clinedu.fatality.families import Piece, Terms

# Gauss's rule on (0, 1) in the square root of x, because a density can be infinite at time 0.
_ROOT, _WEIGHT = np.polynomial.legendre.leggauss(12)
_X, _DX = ((_ROOT + 1) / 2) ** 2, _WEIGHT * (_ROOT + 1) / 2


def event(density: Piece, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> Terms:
    """The density of log time, averaged over the two days round each whole day e^y."""
    day = np.exp(y)[:, None]
    times = day + np.r_[_X - 1, 1 - _X]
    return _averaged(density, times, np.tile(_X * _DX, 2) * day / times, a, b)


def tail(probability: Piece, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> Terms:
    """A tail probability, averaged over the day whose middle is e^y."""
    return _averaged(probability, np.exp(y)[:, None] - 0.5 + _X, _DX, a, b)


def _averaged(piece: Piece, times: np.ndarray, weight: np.ndarray, a: np.ndarray, b: np.ndarray) -> Terms:
    """The log of a weighted sum over the last axis, with its derivatives."""
    value, by_a, by_b, by_aa, by_ab, by_bb = piece(np.log(times) - a[..., None], b[..., None])
    value = value + np.log(weight)
    share = softmax(value, axis=-1)
    mean_a, mean_b = np.vecdot(share, by_a), np.vecdot(share, by_b)
    off_a, off_b = by_a - mean_a[..., None], by_b - mean_b[..., None]
    second = (by_aa + off_a**2, by_ab + off_a * off_b, by_bb + off_b**2)
    # A node with no share can have an infinite derivative.
    curvatures = (np.where(share > 0, share * term, 0).sum(axis=-1) for term in second)
    return value.max(axis=-1) - np.log(share.max(axis=-1)), mean_a, mean_b, *curvatures
