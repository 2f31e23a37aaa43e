"""Upper tails of the normal distribution, accurate however far out they lie."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx

from clinedu.errors import InputError

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_FAR = 5.0
_FRACTION_TERMS = 40


def inverse_mills(z: ArrayLike) -> np.ndarray:
    """The standard normal hazard, φ(z) / (1 − Φ(z)).

    The scaled function erfcx cancels exp(−z²/2) between the two before either can underflow.

    >>> print(f"{inverse_mills(50):.4f}")
    50.0200
    """
    return np.sqrt(2 / np.pi) / erfcx(np.asarray(z, dtype=float) / np.sqrt(2))


def truncated_moments(mu: ArrayLike, sigma: ArrayLike, lower: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance of Y given Y > lower, where Y is N(mu, sigma²). The arguments broadcast.

    With z = (lower − mu)/sigma and ψ the inverse Mills ratio, they are mu + sigma ψ and
    sigma² (1 − ψ (ψ − z)). The lesson "The truncated normal" derives them.

    >>> mean, variance = truncated_moments(0, 1, 0)
    >>> print(f"{mean:.4f} {variance:.4f}")
    0.7979 0.3634
    """
    mu, sigma, lower = np.broadcast_arrays(*(np.asarray(x, dtype=float) for x in (mu, sigma, lower)))
    if not np.all((sigma > 0) & np.isfinite(sigma) & np.isfinite(mu) & (lower < np.inf)):
        raise InputError("Expected a finite mu, a positive sigma and a lower limit below infinity.")
    z = np.maximum((lower - mu) / sigma, -1e3)  # ψ is already 0 there, and 0 × ∞ is avoided
    psi = inverse_mills(z)
    mean, variance = np.array(mu + sigma * psi), np.array(1 - psi * (psi - z))
    far = z > _FAR
    if far.any():
        # Laplace's fraction ψ = z + 1/(z + 2/(z + 3/(z + ...))) gives ψ − z with no subtraction.
        second = np.zeros(far.sum())
        for k in range(_FRACTION_TERMS, 1, -1):
            second = k / (z[far] + second)
        excess = 1 / (z[far] + second)
        mean[far] = lower[far] + sigma[far] * excess
        variance[far] = excess * (second - excess)
    return mean[()], (sigma**2 * variance)[()]
