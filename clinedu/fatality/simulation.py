"""Simulated patients from the lognormal mixture."""

from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, require_count
from clinedu.fatality.patients import CENSORED, DEATH, RECOVERY


def simulate(
    n: int,
    *,
    theta: float = 0.3,
    mu: tuple[float, float] = (2.3, 3.0),
    sigma: tuple[float, float] = (0.7, 0.45),
    deadline: float = 60.0,
    seed: Any = 0,
) -> pd.DataFrame:
    """Simulate patients admitted at a steady rate over the last `deadline` days.

    Each dies with probability `theta`. `mu` and `sigma` give the mean and SD of log time, for death
    and then for recovery.

    Returns
    -------
    DataFrame
        `time` and `outcome` as they are known today, and the `eventual_time` and `eventual_outcome`
        that no analyst sees.

    Examples
    --------
    >>> list(simulate(5).columns)
    ['time', 'outcome', 'eventual_time', 'eventual_outcome']
    """
    require_count("n", n, most=50_000_000)
    if not (0 <= theta <= 1 and np.shape(mu) == np.shape(sigma) == (2,) and min(sigma) > 0 and deadline > 0):
        raise InputError("Expected theta in [0, 1], two mus, two positive sigmas and a positive deadline.")
    rng = np.random.default_rng(seed)
    fate = np.where(rng.random(n) < theta, DEATH, RECOVERY)
    duration = np.exp(np.take(mu, fate - 1) + np.take(sigma, fate - 1) * rng.standard_normal(n))
    followed = deadline * rng.random(n)
    return pd.DataFrame(
        {
            "time": np.minimum(duration, followed),
            "outcome": np.where(duration <= followed, fate, CENSORED),
            "eventual_time": duration,
            "eventual_outcome": fate,
        }
    )
