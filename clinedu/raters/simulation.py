"""Simulated ratings, with or without conditional independence."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from clinedu.errors import InputError, require_choice, require_count
from clinedu.raters import paper
from clinedu.raters.accuracy import tables
from clinedu.raters.reading import MOST_PATIENTS
from clinedu.raters.steps import Parameters, checked


def truth(prevalence: Any, confusion: ArrayLike | None) -> Parameters:
    """The parameters that the options of `simulate` describe."""
    table = tables(paper.DESIGN if confusion is None else confusion)
    if isinstance(prevalence, str):
        require_choice("prevalence", prevalence, paper.PREVALENCES)
        classes = table.shape[-2]
        prevalence = np.full(classes, 1 / classes) if prevalence == "equal" else paper.PREVALENCES[prevalence]
    return checked(prevalence, table)


def rater_names(count: int) -> list[str]:
    """What simulated raters are called."""
    return [f"doctor {k + 1}" for k in range(count)]


def draw(
    rng: np.random.Generator, sets: int, n: int, parameters: Parameters, dependence: float, shared_by: str
) -> tuple[np.ndarray, np.ndarray]:
    """``grade[set, patient, rater]`` and ``class[set, patient]``."""
    require_choice("shared_by", shared_by, ("patient", "doctor"))
    if not np.isfinite(dependence):
        raise InputError(f"dependence must be a finite number; got {dependence!r}.")
    prevalence, confusion = parameters
    status = rng.choice(len(prevalence), (sets, n), p=prevalence)
    covariate = rng.normal(0, 0.5, (sets, n, 1) if shared_by == "patient" else (sets, 1, len(confusion)))
    # Dividing by the SD keeps each rater's marginal table the same whatever the dependence.
    impression = (rng.standard_normal((sets, n, len(confusion))) - dependence * covariate) / np.hypot(1, dependence / 2)
    thresholds = ndtri(np.clip(confusion.cumsum(axis=-1)[..., :-1], 0, 1)).swapaxes(0, 1)
    return (impression[..., None] > thresholds[status]).sum(axis=-1), status


def simulate(
    n: int,
    *,
    prevalence: Any = "equal",
    confusion: ArrayLike | None = None,
    dependence: float = 0.0,
    shared_by: str = "patient",
    missing: float = 0.0,
    status: bool = False,
    seed: Any = 0,
) -> pd.DataFrame:
    """Simulate a wide table of ratings, with grades from 0.

    Parameters
    ----------
    prevalence
        A probability for each class, or one of the paper's settings: "equal", "rising" or "u-shaped".
    confusion
        ``confusion[rater, class, grade]``. By default, `paper.DESIGN`: five raters, four classes, four grades.
    dependence, shared_by
        The b of Table 2, in P(T ≤ j | class, R) = Φ(a + bR), where R is normal with SD 0.5. R is drawn
        for each "patient", which makes raters dependent, or for each "doctor", as the paper prints it.
    missing
        The chance that a rating is blank.
    status
        Index the rows by patient and true class, which no analyst sees.

    Examples
    --------
    >>> simulate(34).shape
    (34, 5)
    """
    require_count("n", n, most=MOST_PATIENTS)
    if not 0 <= missing < 1:
        raise InputError(f"missing must be a probability below 1; got {missing!r}.")
    rng = np.random.default_rng(seed)
    (grades,), (classes,) = draw(rng, 1, n, truth(prevalence, confusion), dependence, shared_by)
    index = pd.MultiIndex.from_arrays([range(n), classes], names=["patient", "status"]) if status else None
    table = pd.DataFrame(grades, index=index, columns=rater_names(grades.shape[1]))
    return table.mask(rng.random(table.shape) < missing) if missing else table
