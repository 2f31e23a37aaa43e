"""The noise distributions, and the log-probability of an interval under each, with its derivatives."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_ndtr, logit, ndtri

from clinedu.errors import require_choice
from clinedu.inference.normal import LOG_ROOT_TWO_PI


class End(NamedTuple):
    """The derivative of a log-probability in one end, and that derivative's own as the whole interval slides."""

    slope: np.ndarray
    curvature: np.ndarray


class Terms(NamedTuple):
    """log P for each row, an `End` for each finite end from the lower up, and the mixed second derivative."""

    value: np.ndarray
    ends: tuple[End, ...]
    mixed: Any = 0.0


class Link(ABC):
    """A distribution F with density f. `steepest` bounds |f′/f| wherever f is not lost to underflow."""

    name: str
    steepest: float

    @abstractmethod
    def log_cdf(self, t: np.ndarray) -> np.ndarray:
        """log F(t)."""

    @abstractmethod
    def quantile(self, p: np.ndarray) -> np.ndarray:
        """The inverse of F."""

    @abstractmethod
    def below(self, b: np.ndarray) -> Terms:
        """log F(b)."""

    @abstractmethod
    def between(self, a: np.ndarray, gap: float) -> Terms:
        """log(F(a + gap) − F(a))."""

    def above(self, a: np.ndarray) -> Terms:
        """log(1 − F(a)), for a symmetric distribution."""
        value, (end,), _ = self.below(-a)
        return Terms(value, (End(-end.slope, end.curvature),))

    def log_sf(self, t: np.ndarray) -> np.ndarray:
        """log(1 − F(t)), for a symmetric distribution."""
        return self.log_cdf(-t)

    def cdf(self, t: Any) -> np.ndarray:
        """F(t)."""
        return np.exp(self.log_cdf(np.asarray(t, dtype=float)))


class Logit(Link):
    """Here F(b) − F(a) = F(b) F(−a) (1 − exp(a − b)), so nothing is ever subtracted."""

    name, steepest = "logit", 1.0

    def log_cdf(self, t: np.ndarray) -> np.ndarray:
        return np.minimum(t, 0) - np.log(1 + np.exp(-np.abs(t)))

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return logit(p)

    def below(self, b: np.ndarray) -> Terms:
        if b.min() > -700:  # nothing can overflow, and one exponential serves for everything
            odds = np.exp(-b)
            chance = 1 / (1 + odds)
            value, rest = np.log(chance), odds * chance
        else:
            value = self.log_cdf(b)
            chance, rest = np.exp(value), np.exp(value - b)
        return Terms(value, (End(rest, -rest * chance),))

    def between(self, a: np.ndarray, gap: float) -> Terms:
        (upper, (high,), _), (lower, (low,), _) = self.below(a + gap), self.below(-a)
        by_gap = 1 / np.expm1(gap)
        ends = End(-by_gap - low.slope, low.curvature), End(high.slope + by_gap, high.curvature)
        return Terms(upper + lower + np.log(-np.expm1(-gap)), ends, by_gap * (1 + by_gap))


class _FromDensity(Link):
    @abstractmethod
    def density(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log f(t) and its derivative."""

    def below(self, b: np.ndarray) -> Terms:
        value, (log_f, tilt) = self.log_cdf(b), self.density(b)
        ratio = np.exp(log_f - value)
        return Terms(value, (End(ratio, ratio * (tilt - ratio)),))

    def between(self, a: np.ndarray, gap: float) -> Terms:
        b = a + gap
        # Subtract within whichever tail is the smaller.
        right, larger, smaller = a + b > 0, np.empty_like(a), np.empty_like(a)
        larger[right], smaller[right] = self.log_sf(a[right]), self.log_sf(b[right])
        larger[~right], smaller[~right] = self.log_cdf(b[~right]), self.log_cdf(a[~right])
        value = larger + np.log(-np.expm1(smaller - larger))
        (log_fa, tilt_a), (log_fb, tilt_b) = self.density(a), self.density(b)
        low, high = np.exp(log_fa - value), np.exp(log_fb - value)
        ends = End(-low, -low * (tilt_a + low - high)), End(high, high * (tilt_b + low - high))
        return Terms(value, ends, low * high)


class Probit(_FromDensity):
    name, steepest = "probit", 40.0

    def log_cdf(self, t: np.ndarray) -> np.ndarray:
        return log_ndtr(t)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return ndtri(p)

    def density(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return -t * t / 2 - LOG_ROOT_TWO_PI, -t


class ComplementaryLogLog(_FromDensity):
    """F(t) = 1 − exp(−exp(t))."""

    name, steepest = "cloglog", 750.0

    def log_sf(self, t: np.ndarray) -> np.ndarray:
        return -np.exp(np.minimum(t, 600))

    def log_cdf(self, t: np.ndarray) -> np.ndarray:
        return np.log(-np.expm1(self.log_sf(np.maximum(t, -40)))) + np.minimum(t + 40, 0)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-p))

    def density(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tail = self.log_sf(t)
        return t + tail, 1 + tail

    def above(self, a: np.ndarray) -> Terms:
        tail = self.log_sf(a)
        return Terms(tail, (End(tail, tail),))


class Cauchy(_FromDensity):
    name, steepest = "cauchit", 1.0

    def log_cdf(self, t: np.ndarray) -> np.ndarray:
        return np.log(np.arctan2(1, -t) / np.pi)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return np.tan(np.pi * (p - 0.5))

    def density(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = 1 + t * t
        return -np.log(np.pi * spread), -2 * t / spread


LINKS: dict[str, Link] = {link.name: link for link in (Logit(), Probit(), ComplementaryLogLog(), Cauchy())}
_ALSO = {"logistic": "logit", "cauchy": "cauchit", "complementary log-log": "cloglog"}


def link_named(name: str) -> Link:
    """The link of this name, in any letter case."""
    name = str(name).strip().lower()
    require_choice("link", _ALSO.get(name, name), LINKS)
    return LINKS[_ALSO.get(name, name)]
