"""The maximum-likelihood fit of the competing-risks mixture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import require_choice, require_count
from clinedu.fatality.families import FAMILIES
from clinedu.fatality.patients import Patients, read
from clinedu.fatality.result import FatalityFit, Maximum
from clinedu.fatality.search import Search

STARTS = 7


def fit(
    time: Any,
    outcome: Any,
    family: str = "lognormal",
    *,
    data: pd.DataFrame | None = None,
    outcomes: Mapping[Any, Any] | None = None,
    resolution: float | None = None,
    starts: int = STARTS,
) -> FatalityFit:
    """Estimate the case fatality probability θ while some patients are still in hospital.

    A death at t contributes θ f₁(t), a recovery (1 − θ) f₂(t), and a patient censored at c contributes
    θ S₁(c) + (1 − θ) S₂(c). The lesson "The competing-risks likelihood" derives these.

    Parameters
    ----------
    time
        Time from admission to the outcome or to censoring: an array, or a column name in `data`.
    outcome
        0 for censored, 1 for death and 2 for recovery, or words such as "died" and "discharged".
    family
        The distribution of each outcome's time. "lognormal" has the mean `mu` and SD `sigma` of log
        time; "weibull" has survival exp(−(t/scale)^shape); "gamma" has its `mean` and `shape`.
    outcomes
        The meaning of any other label, such as ``{"transplant": "recovery"}``.
    resolution
        An event at time 0 is read as happening before this time. It is 1 where event times are whole
        numbers, and must be given otherwise.
    starts
        How many starting values of θ to climb from. The likelihood can have more than one maximum.

    Raises
    ------
    NoEstimateError
        Where the likelihood has no maximum: an outcome never occurs, or always at one time.

    Examples
    --------
    >>> from clinedu import datasets, fatality
    >>> icu = fatality.fit("time", "outcome", data=datasets.icu_pneumonia())
    >>> print("{:.3f}, from {:.3f} to {:.3f}".format(icu.theta, *icu.interval()))
    0.115, from 0.098 to 0.133
    """
    patients = read(time, outcome, data=data, outcomes=outcomes, resolution=resolution)
    return fit_patients(patients, family, starts=starts)


def fit_patients(patients: Patients, family: str = "lognormal", *, starts: int = STARTS) -> FatalityFit:
    """`fit`, for times and outcomes that have already been checked."""
    family = str(family).strip().lower()
    require_choice("family", family, FAMILIES)
    require_count("starts", starts, most=1000)
    search = Search.of(FAMILIES[family], patients.sample)
    ascent, found = search.maxima(starts)
    return FatalityFit(
        family=family,
        maxima=tuple(Maximum(float(ascent.value[k]), ascent.x[k]) for k in found),
        covariance=np.linalg.inv(-ascent.hessian[found[0]]),
        history=ascent.values_of(found[0]),
        patients=patients,
        _search=search,
    )
