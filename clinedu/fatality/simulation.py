"""Simulated patients from the lognormal mixture."""

from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, require_count
from clinedu.fatality.patients import CENSORED, DEATH, NAMES, RECOVERY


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


def simulate_line_list(n: int, *, days: int = 120, growth: float = 0.1, seed: Any = 0, **model: Any) -> pd.DataFrame:
    """Simulate an outbreak that starts on 1 January 2030, with every patient followed to their outcome.

    Admissions last for `days` and follow a logistic curve, which rises at the rate `growth` a day, peaks half way
    and falls again. With ``growth=0`` they are steady. `theta`, `mu` and `sigma` are as in `simulate`.

    >>> list(simulate_line_list(5).columns)
    ['admitted', 'ended', 'outcome']
    """
    require_count("days", days, most=10_000)
    if not 0 <= growth < np.inf:
        raise InputError(f"growth must be a rate a day, 0 or more; got {growth!r}.")
    rng = np.random.default_rng(seed)
    patients = simulate(n, seed=rng, **model)
    place = np.sort(rng.uniform(-1, 1, n))
    if growth:
        place = np.arctanh(place * np.tanh(growth * days / 4)) / (growth * days / 4)
    admitted, first = days * (1 + place) / 2, np.datetime64("2030-01-01")
    return pd.DataFrame(
        {
            "admitted": first + admitted.astype(int),
            "ended": first + (admitted + patients["eventual_time"].to_numpy()).astype(int),
            "outcome": pd.Categorical.from_codes(patients["eventual_outcome"] - 1, NAMES[1:]),
        }
    )
