"""The maximum-likelihood fit of the competing-risks mixture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import NoEstimateError, require_choice, require_count
from clinedu.fatality.families import FAMILIES, LOGNORMAL
from clinedu.fatality.follow_up import require_recorded, require_within_reach
from clinedu.fatality.patients import Patients, read
from clinedu.fatality.result import FatalityFit, Maximum
from clinedu.fatality.search import Search

STARTS = 9


def fit(
    time: Any,
    outcome: Any,
    family: str = "lognormal",
    *,
    data: pd.DataFrame | None = None,
    outcomes: Mapping[Any, Any] | None = None,
    resolution: float | None = None,
    whole_days: bool | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
    starts: int = STARTS,
    check_follow_up: bool = True,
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
        An event at time 0 is read as happening before this time. Giving it means that times are exact.
    whole_days
        Whether each time is a difference of two dates, as in `line_list`. By default it is, if all are whole numbers.
    missing, bad_rows
        Codes for a missing value: one, a list, or a mapping from columns to either. A time that looks like one is
        queried. A row with a blank or a negative time is refused, unless `bad_rows` is "drop".
    starts
        How many starting values of θ to climb from. The likelihood can have more than one maximum.
    check_follow_up
        False turns off the refusals of unrecorded outcomes and of far extrapolation.

    Raises
    ------
    NoEstimateError
        Where the likelihood has no maximum: an outcome never occurs, or always at one time. Also where outcomes
        seem never to have been recorded, or the estimate rests on times far beyond anyone's follow-up.

    Examples
    --------
    >>> from clinedu import datasets, fatality
    >>> icu = fatality.fit("time", "outcome", data=datasets.icu_pneumonia())
    >>> print("{:.3f}, from {:.3f} to {:.3f}".format(icu.theta, *icu.interval()))
    0.115, from 0.098 to 0.133
    """
    patients = read(
        time,
        outcome,
        data=data,
        outcomes=outcomes,
        resolution=resolution,
        whole_days=whole_days,
        missing=missing,
        bad_rows=bad_rows,
    )
    return fit_patients(patients, family, starts=starts, check_follow_up=check_follow_up)


def _require_recorded_under_lognormal(patients: Patients) -> None:
    """A family with a light tail would take any long stays for unrecorded outcomes, so the lognormal judges them."""
    search = Search.of(LOGNORMAL, patients.sample.coarsened())
    try:
        ascent, found = search.maxima(STARTS)
    except NoEstimateError:
        return
    require_recorded(patients, search, ascent.x[found[0]])


def fit_patients(
    patients: Patients, family: str = "lognormal", *, starts: int = STARTS, check_follow_up: bool = True
) -> FatalityFit:
    """`fit`, for times and outcomes that have already been checked."""
    family = str(family).strip().lower()
    require_choice("family", family, FAMILIES)
    require_count("starts", starts, most=1000)
    search = Search.of(FAMILIES[family], patients.sample)
    ascent, found = search.maxima(starts)
    if check_follow_up:
        if family == "lognormal":
            require_recorded(patients, search, ascent.x[found[0]])
        else:
            _require_recorded_under_lognormal(patients)
        require_within_reach(patients, FAMILIES[family], ascent.x[found])
    return FatalityFit(
        family=family,
        maxima=tuple(Maximum(float(ascent.value[k]), ascent.x[k]) for k in found),
        covariance=np.linalg.inv(-ascent.hessian[found[0]]),
        history=ascent.values_of(found[0]),
        patients=patients,
        _search=search,
    )
