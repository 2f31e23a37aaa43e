"""Families of distributions for the time to an outcome.

Each is a location family for Y = log T, with coordinates (a, b): a location and a log spread. Each
function takes u = y − a and b, and returns six arrays: a log density or log probability, its
derivatives in a and b, and its second derivatives in aa, ab and bb.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from clinedu.inference.normal import LOG_ROOT_TWO_PI

Terms = tuple[np.ndarray, ...]
Piece = Callable[[np.ndarray, np.ndarray], Terms]
Standard = Callable[[np.ndarray], Terms]


@dataclass(frozen=True)
class Family:
    """A family's likelihood pieces, and its usual parameters.

    Attributes
    ----------
    usual
        For each usual parameter: the coordinate it is made from, and the power of e^coordinate that
        it is (0 for the coordinate itself).
    from_moments
        (a, b) roughly matching a mean and log standard deviation of Y. It only supplies starts.
    """

    name: str
    density: Piece
    survival: Piece
    cdf: Piece
    usual: dict[str, tuple[int, int]]
    from_moments: Callable[[np.ndarray, np.ndarray], Terms]


def _scaled(standard: Standard, *, jacobian: bool = False) -> Piece:
    """The piece for a location-scale family, from g(z), g′(z) and g″(z) at z = u e^−b."""

    def piece(u: np.ndarray, b: np.ndarray) -> Terms:
        rate = np.exp(-b)
        z = u * rate
        g, slope, curvature = standard(z)
        mixed = curvature * z + slope
        value, by_b = (g - b, -slope * z - 1) if jacobian else (g, -slope * z)
        return value, -rate * slope, by_b, curvature * rate**2, mixed * rate, mixed * z

    return piece


def _normal_density(z: np.ndarray) -> Terms:
    return -z * z / 2 - LOG_ROOT_TWO_PI, -z, np.full_like(z, -1)


def _normal_survival(z: np.ndarray) -> Terms:
    log_tail = special.log_ndtr(-z)
    psi = np.exp(-z * z / 2 - LOG_ROOT_TWO_PI - log_tail)
    return log_tail, -psi, psi * (z - psi)


def _normal_cdf(z: np.ndarray) -> Terms:
    value, slope, curvature = _normal_survival(-z)
    return value, -slope, curvature


def _extreme_density(z: np.ndarray) -> Terms:
    cumulative = np.exp(z)
    return z - cumulative, 1 - cumulative, -cumulative


def _extreme_survival(z: np.ndarray) -> Terms:
    return (-np.exp(np.minimum(z, 300)),) * 3  # capped where the survival is long since 0


def _extreme_cdf(z: np.ndarray) -> Terms:
    cumulative = np.exp(np.minimum(z, 300))
    slope = 1 / special.exprel(cumulative)
    return np.log(-np.expm1(-cumulative)), slope, slope * (1 - cumulative - slope)


# For the gamma family a is the log of the mean, and the shape is k = e^(−2b).
def _gamma_log_density(log_x: np.ndarray, k: np.ndarray) -> np.ndarray:
    return k * log_x - np.exp(log_x) - special.gammaln(k)


def _gamma_density(u: np.ndarray, b: np.ndarray) -> Terms:
    k, ratio = np.exp(-2 * b), np.exp(u)
    by_a = k * (ratio - 1)
    by_log_k = k * (u - 2 * b + 1 - ratio - special.digamma(k))
    curvature = by_log_k + k - k**2 * special.polygamma(1, k)
    return _gamma_log_density(u - 2 * b, k), by_a, -2 * by_log_k, -k * ratio, -2 * by_a, 4 * curvature


def _gamma_tail(probability: Callable[..., np.ndarray], sign: int) -> Piece:
    """A tail of the gamma family. It has no closed derivative in the shape, so b is differenced."""

    def at(u: np.ndarray, b: np.ndarray) -> Terms:
        k = np.exp(-2 * b)
        tail = probability(k, k * np.exp(u))
        log_density = _gamma_log_density(u - 2 * b, k)
        # Where the tail underflows, the first term of its expansion is ample.
        value = np.where(tail > 1e-290, np.log(tail), log_density - np.log(np.abs(k * np.expm1(u))))
        return value, sign * np.exp(log_density - value)

    def piece(u: np.ndarray, b: np.ndarray) -> Terms:
        h = 1e-4
        (low, low_a), (value, by_a), (high, high_a) = (at(u, b + shift) for shift in (-h, 0, h))
        by_aa = by_a * (np.exp(-2 * b) * np.expm1(u) - by_a)
        by_bb = (high - 2 * value + low) / h**2
        return value, by_a, (high - low) / (2 * h), by_aa, (high_a - low_a) / (2 * h), by_bb

    return piece


LOGNORMAL = Family(
    "lognormal",
    _scaled(_normal_density, jacobian=True),
    _scaled(_normal_survival),
    _scaled(_normal_cdf),
    {"mu": (0, 0), "sigma": (1, 1)},
    lambda mean, log_sd: (mean, log_sd),
)
WEIBULL = Family(
    "weibull",
    _scaled(_extreme_density, jacobian=True),
    _scaled(_extreme_survival),
    _scaled(_extreme_cdf),
    {"scale": (0, 1), "shape": (1, -1)},
    lambda mean, log_sd: (mean + 0.45 * np.exp(log_sd), log_sd - 0.1),
)
GAMMA = Family(
    "gamma",
    _gamma_density,
    _gamma_tail(special.gammaincc, 1),
    _gamma_tail(special.gammainc, -1),
    {"mean": (0, 1), "shape": (1, -2)},
    lambda mean, log_sd: (mean + np.logaddexp(0, 2 * log_sd) / 2, log_sd),
)
FAMILIES = {family.name: family for family in (LOGNORMAL, WEIBULL, GAMMA)}
