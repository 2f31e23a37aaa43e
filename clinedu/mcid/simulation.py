"""Simulated studies whose true MCID is known: the paper's two scenarios, and designs that are less kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from clinedu.errors import InputError, require_choice, require_count

Columns = Mapping[str, Any]
NEW_PATIENT = {"z1": -1.3577, "z2": -1.3643}
"""The patient of the paper's Table 1."""


@dataclass(frozen=True)
class Design:
    """How patients arise.

    Attributes
    ----------
    draw
        From a generator and n, to the change scores and a mapping of covariates.
    mcid
        From covariates to the true MCID.
    chance
        From the change less the true MCID to the chance of improving. It crosses 1/2 at zero.
    n, patient
        The usual size of a study, and the covariates of the new patient whose MCID it estimates.
    """

    draw: Callable[[np.random.Generator, int], tuple[np.ndarray, Columns]]
    mcid: Callable[[Columns], Any]
    chance: Callable[[np.ndarray], np.ndarray]
    n: int = 500
    patient: Columns = field(default_factory=dict)

    def sample(self, rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, np.ndarray]:
        """A table of patients, and each one's chance of improving."""
        change, z = self.draw(rng, n)
        chance = self.chance(change - self.mcid(z))
        return pd.DataFrame({"change": change, "improved": rng.random(n) < chance, **z}), chance


def _plane(z: Columns) -> Any:
    return z["z1"] + 2 * z["z2"]


def _dome(z: Columns) -> Any:
    return _plane(z) - z["z1"] ** 2 - 2 * z["z2"] ** 2


def _around(mean: Callable[[Columns], Any], noise: Callable[..., np.ndarray], offset: float, chance: Any) -> Design:
    """Two standard normal covariates, a change of mean(z) plus noise, and an MCID of mean(z) plus `offset`."""

    def draw(rng: np.random.Generator, n: int) -> tuple[np.ndarray, Columns]:
        z = dict(zip(NEW_PATIENT, rng.normal(size=(2, n)), strict=True))
        return mean(z) + noise(rng, n), z

    return Design(draw, lambda z: mean(z) + offset, chance, patient=NEW_PATIENT)


def _alone(noise: Callable[..., np.ndarray], mcid: float, chance: Any) -> Design:
    return Design(lambda rng, n: (noise(rng, n), {}), lambda z: mcid, chance)


def _normal(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.normal(size=n)


def _gamma(rng: np.random.Generator, n: int) -> np.ndarray:
    return (rng.gamma(3, size=n) - 3) / np.sqrt(3)


def _lopsided(t: np.ndarray) -> np.ndarray:
    return np.where(t < 0, expit(4 * t), 0.5 + 0.3 * np.tanh(t / 0.3))


def _logistic(scale: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda t: expit(t / scale)


def _fives(rng: np.random.Generator, n: int, mean: Any = 10, sd: float = 15) -> np.ndarray:
    return 5 * np.round(rng.normal(mean, sd, n) / 5) + 0.0


def _two_arms(rng: np.random.Generator, n: int) -> tuple[np.ndarray, Columns]:
    treatment = rng.integers(2, size=n)
    return _fives(rng, n, 8 + 4 * treatment), {"treatment": treatment}


def _trial(rng: np.random.Generator, n: int) -> tuple[np.ndarray, Columns]:
    """The paper gives the arms' sizes, the four covariates and the score's range. Everything else is invented."""
    z = {
        "treatment": rng.permutation(np.arange(n) < round(n * 80 / 157)).astype(int),
        "age": rng.normal(55, 8, n).clip(30, 80).round(),
        "sex": (rng.random(n) < 0.35).astype(int),
        "damage": rng.choice([0, 1, 2, 3], n, p=[0.1, 0.5, 0.3, 0.1]),
    }
    return _fives(rng, n, 14 - z["damage"], 18).clip(-100, 100), z


def _trial_mcid(z: Columns) -> Any:
    return 2 * z["treatment"] + 0.2 * z["age"] - z["sex"] - z["damage"]


def _heavy(rng: np.random.Generator, n: int) -> tuple[np.ndarray, Columns]:
    z = {"baseline": rng.uniform(20, 80, n), "sex": rng.integers(2, size=n)}
    return 20 - 0.3 * z["baseline"] + (6 + 3 * z["sex"]) * rng.standard_t(3, n), z


def _ceiling(rng: np.random.Generator, n: int) -> tuple[np.ndarray, Columns]:
    baseline = rng.binomial(48, rng.beta(5, 7, n))
    return rng.binomial(48, rng.beta(3, 1.5, n)) - baseline, {"baseline": baseline}


DESIGNS = {
    "scenario 1": _around(_plane, _normal, 0, ndtr),
    "scenario 2": _around(_dome, _normal, 0, ndtr),
    "mostly improved": _around(_plane, _normal, -0.75, ndtr),
    "skewed": _around(_plane, _gamma, -0.5, _lopsided),
    "symmetric, no covariates": _alone(_normal, 0, ndtr),
    "mostly improved, no covariates": _alone(_normal, -0.75, ndtr),
    "skewed, no covariates": _alone(_gamma, -0.5, _lopsided),
    "steps of 5": _alone(_fives, 6, _logistic(4)),
    "steps of 5, two arms": Design(_two_arms, lambda z: 6 + 3 * z["treatment"], _logistic(4), 500, {"treatment": 1}),
    "trial": Design(_trial, _trial_mcid, _logistic(12), 157, {"treatment": 1, "age": 60, "sex": 0, "damage": 1}),
    "heavy tails": Design(
        _heavy, lambda z: 29 - 0.4 * z["baseline"], lambda t: 0.5 + np.arctan(t / 3) / np.pi, 300,
        {"baseline": 35, "sex": 1},
    ),
    "ceiling": Design(
        _ceiling, lambda z: 17.3 - 0.5 * z["baseline"], lambda t: 0.1 + 0.8 * expit(t / 3), 400, {"baseline": 14}
    ),
}  # fmt: skip
"""Scenarios 1 and 2 are the paper's. "trial" is simulated after ChAMP, and is not that trial's data."""


def design_of(design: str | Design) -> Design:
    """A design, or the one of this name."""
    if isinstance(design, Design):
        return design
    if not isinstance(design, str):
        raise InputError(f"design must be a name such as 'scenario 1', or a Design; got {design!r}.")
    require_choice("design", design, DESIGNS)
    return DESIGNS[design]


def simulate(n: int | None = None, *, design: str | Design = "scenario 1", seed: Any = 0) -> pd.DataFrame:
    """Simulated patients: `change`, `improved` and the design's covariates. `n` defaults to the design's own.

    >>> simulate(design="trial").columns.tolist()
    ['change', 'improved', 'treatment', 'age', 'sex', 'damage']
    """
    design = design_of(design)
    n = design.n if n is None else n
    require_count("n", n, most=10_000_000)
    return design.sample(np.random.default_rng(seed), n)[0]
