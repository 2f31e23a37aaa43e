"""The built-in functions on arrays of floats, and the logs of those that underflow."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from clinedu.inference.normal import LOG_ROOT_TWO_PI, inverse_mills

_KNOTS = np.linspace(-7.6, 7.6, 305)


def _tabulated(quantile: Callable[..., Any]) -> Callable[..., Any]:
    """A slow inverse function, interpolated where one set of shapes is wanted at many probabilities."""

    def interpolated(*args: Any) -> Any:
        *shapes, u = args
        if np.size(u) < 3 * len(_KNOTS) or any(np.size(shape) > 1 for shape in shapes):
            return quantile(*args)
        table = np.log(np.maximum(quantile(*map(np.ravel, shapes), special.ndtr(_KNOTS)), 1e-300))
        place = (np.clip(special.ndtri(u), _KNOTS[1], _KNOTS[-3]) - _KNOTS[0]) / (_KNOTS[1] - _KNOTS[0])
        k = np.clip(np.nan_to_num(place).astype(int), 1, len(_KNOTS) - 3)
        t = place - k
        outer = t * (t - 1) * ((t + 1) * table[k + 2] - (t - 2) * table[k - 1]) / 6
        inner = (t + 1) * (t - 2) * ((t - 1) * table[k] - t * table[k + 1]) / 2
        return np.exp(outer + inner)

    return interpolated


def _log_binomial(n: Any, k: Any) -> Any:
    logged = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return np.where((k >= 0) & (n - k > -1), logged, np.log(special.binom(n, k) if np.any(n < 0) else 0.0))


def _log_phi(z: Any) -> Any:
    return -np.square(z) / 2 - LOG_ROOT_TWO_PI


def _log_upper_gamma(a: Any, x: Any) -> Any:
    """Past the point where it underflows, the start of its asymptotic series is exact to a few parts in a million."""
    value = special.gammaincc(a, x)
    far = (a - 1) * np.log(x) - x - special.gammaln(a) - np.log1p(-(a - 1) / x)
    return np.where(value > 1e-290, np.log(value), far)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh exp expm1 log log1p sqrt cbrt".split()},
    **{name: getattr(np, name) for name in "abs sign asin acos atan asinh acosh atanh".split()},
    **{name: getattr(special, name) for name in "logit expit digamma erf erfc erfinv".split()},
    **{name: getattr(special, name) for name in "gammainc gammaincc betainc".split()},
    "floor": lambda x: np.floor(x + 1e-11),  # so that n × (s/n) is s
    "ceil": lambda x: np.ceil(x - 1e-11),
    "sec": lambda x: 1 / np.cos(x),
    "csc": lambda x: 1 / np.sin(x),
    "cot": lambda x: 1 / np.tan(x),
    "sech": lambda x: 1 / np.cosh(x),
    "csch": lambda x: 1 / np.sinh(x),
    "coth": lambda x: 1 / np.tanh(x),
    "max": lambda *args: reduce(np.maximum, args),
    "min": lambda *args: reduce(np.minimum, args),
    "factorial": lambda x: special.gamma(x + 1),
    "binomial": special.binom,
    "Gamma": special.gamma,
    "lgamma": special.gammaln,
    "trigamma": lambda x: special.zeta(2, x),
    "betafn": special.beta,
    "gammaincinv": _tabulated(special.gammaincinv),
    "betaincinv": _tabulated(special.betaincinv),
    "phi": lambda z: np.exp(_log_phi(z)),
    "Phi": special.ndtr,
    "Phibar": lambda z: special.ndtr(-z),
    "psi": inverse_mills,
    "probit": special.ndtri,
}

LOGS: dict[str, Callable[..., Any]] = {
    "exp": lambda x: x,
    "factorial": lambda x: special.gammaln(x + 1),
    "binomial": _log_binomial,
    "Gamma": lambda x: np.where(x > 0, special.gammaln(x), np.nan),
    "betafn": special.betaln,
    "expit": special.log_expit,
    "gammaincc": _log_upper_gamma,
    "phi": _log_phi,
    "Phi": special.log_ndtr,
    "Phibar": lambda z: special.log_ndtr(-z),
}

COSTS = {"gammainc": 30, "gammaincc": 30, "betainc": 40, "trigamma": 30, "binomial": 15, "gammaincinv": 15}
COSTS |= {"betaincinv": 15, "probit": 4, "Phi": 4, "Phibar": 4, "factorial": 4, "Gamma": 4}
"""The work of the slow functions, in additions."""
