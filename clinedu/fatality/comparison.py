"""The rival estimators of case fatality, side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import NoEstimateError, require_level
from clinedu.fatality.families import FAMILIES
from clinedu.fatality.fitting import fit_patients
from clinedu.fatality.incidence import AalenJohansen
from clinedu.fatality.patients import DEATH, RECOVERY, Patients, read
from clinedu.fatality.result import FatalityFit
from clinedu.inference.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def simple_estimates(curves: AalenJohansen) -> dict[str, float]:
    """The four estimates that need no model. The two curves are read at the longest time observed."""
    patients, last = curves.patients, curves.table.iloc[-1]
    deaths, recoveries = patients.count(DEATH), patients.count(RECOVERY)
    return {
        "deaths / cases": deaths / len(patients.time),
        "deaths / resolved": deaths / (deaths + recoveries) if deaths + recoveries else np.nan,
        "1 − Kaplan-Meier": last["1 − Kaplan-Meier"],
        "Aalen-Johansen": last["death"],
    }


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The result of `clinedu.fatality.compare`.

    `fits` holds each family's fit, and `failures` the reason for each family that has none.
    """

    curves: AalenJohansen
    fits: dict[str, FatalityFit]
    failures: dict[str, str]
    level: float
    _table: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """Each estimate of θ. A mixture also has its profile-likelihood interval and its AIC."""
        return self._table.copy()

    def plot_curves(self, ax: "Axes | None" = None, *, until: float | None = None) -> "Axes":
        """Each family's cumulative incidence of death against Aalen-Johansen, up to time `until`."""
        from clinedu.fatality import outbreak_plots

        return outbreak_plots.families(self, ax, until=until)

    def _heading(self) -> str:
        return f"Estimates of case fatality from {self.curves.patients.described}"

    def _remarks(self) -> list[str]:
        last = self.curves.table.iloc[-1]
        remarks = [
            f"Aalen-Johansen is the chance of death by time {last.name:g}, when {last['at risk']:,.0f} remained at "
            "risk. Only the mixtures look further.",
            "1 − Kaplan-Meier treats recovery as censoring, and does not estimate theta.",
        ]
        if self.fits:
            remarks.append(f"Each {100 * self.level:g}% interval takes its family to be right.")
        for family, fit in self.fits.items():
            remarks += [f"The {family} mixture has a rival maximum at theta = {peak.theta:.3f}." for peak in fit.rivals]
        for reason in dict.fromkeys(self.failures.values()):
            failed = " or ".join(family for family, why in self.failures.items() if why == reason)
            remarks.append(f"There is no {failed} estimate. {reason}")
        return [*remarks, *self.curves.patients.notes]


def compare_patients(patients: Patients, fitter: Callable[[str], FatalityFit], level: float) -> Comparison:
    """`compare`, for times and outcomes that have already been checked. `fitter` fits one family to them."""
    require_level(level)
    curves = AalenJohansen.of(patients)
    rows = {name: [estimate, *[np.nan] * 3] for name, estimate in simple_estimates(curves).items()}
    fits, failures = {}, {}
    for family in FAMILIES:
        try:
            fit = fits[family] = fitter(family)
            rows[f"{family} mixture"] = [fit.theta, *fit.interval(level), fit.aic]
        except NoEstimateError as error:
            failures[family] = str(error)
            rows[f"{family} mixture"] = [np.nan] * 4
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["estimate", "low", "high", "AIC"])
    return Comparison(curves, fits, failures, level, table)


def compare(
    time: Any, outcome: Any, *, level: float = 0.95, check_follow_up: bool = True, **options: Any
) -> Comparison:
    """Deaths over cases and over resolved cases, one minus Kaplan-Meier, Aalen-Johansen, and the three mixtures.

    The options that describe the data are those of `fit`. The lesson "An outbreak unfolds" derives
    the bias of the simple estimates.

    >>> from clinedu import datasets
    >>> compare("time", "outcome", data=datasets.icu_pneumonia()).summary()["estimate"].round(3).tolist()
    [0.112, 0.114, 0.845, 0.115, 0.115, 0.115, 0.115]
    """
    patients = read(time, outcome, whole_days=options.pop("whole_days", None), **options)
    return compare_patients(patients, partial(fit_patients, patients, check_follow_up=check_follow_up), level)
