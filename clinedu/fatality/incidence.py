"""Kaplan-Meier and Aalen-Johansen estimates, which assume no distribution for the times."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clinedu.errors import InputError, counted
from clinedu.fatality.patients import Patients, read
from clinedu.inference.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AT_START = {"event-free": 1.0, "death": 0.0, "recovery": 0.0, "1 − Kaplan-Meier": 0.0}


@dataclass(frozen=True, repr=False, eq=False)
class AalenJohansen(Result):
    """The result of `clinedu.fatality.aalen_johansen`.

    Attributes
    ----------
    table
        A row for each distinct time: the numbers `at risk`, of `deaths` and of `recoveries`, then the estimates
        just after it. `event-free`, `death` and `recovery` add up to 1. `1 − Kaplan-Meier` treats recovery as
        censoring, and so overstates `death`.
    """

    table: pd.DataFrame
    patients: Patients

    @classmethod
    def of(cls, patients: Patients) -> "AalenJohansen":
        """The estimate from times and outcomes that have already been checked."""
        by_outcome = [np.sort(patients.time[patients.outcome == code]) for code in range(3)]
        time = np.unique(patients.time)
        counts = np.array([np.diff(times.searchsorted(time, "right"), prepend=0) for times in by_outcome])
        at_risk = counts.sum(axis=0)[::-1].cumsum()[::-1]
        hazard = counts[1:] / at_risk
        free = np.cumprod(1 - counts[1:].sum(axis=0) / at_risk)
        death, recovery = np.cumsum(np.r_[1, free[:-1]] * hazard, axis=1)
        estimates = zip(_AT_START, (free, death, recovery, 1 - np.cumprod(1 - hazard[0])), strict=True)
        table = {"at risk": at_risk, "deaths": counts[1], "recoveries": counts[2], **dict(estimates)}
        return cls(pd.DataFrame(table, index=pd.Index(time, name="time")), patients)

    def at(self, time: ArrayLike) -> pd.DataFrame:
        """The estimates at each time. They are NaN past the last patient's time, if that patient was censored."""
        time = np.atleast_1d(np.asarray(time, dtype=float))
        if time.ndim != 1 or not (time >= 0).all():
            raise InputError("Times must be a list of numbers, and not negative.")
        steps = np.vstack([list(_AT_START.values()), self.table[list(_AT_START)]])
        found = steps[self.table.index.searchsorted(time, "right")]
        found[(time > self.table.index[-1]) & (steps[-1, 0] > 0)] = np.nan
        return pd.DataFrame(found, index=pd.Index(time, name="time"), columns=list(_AT_START))

    def summary(self) -> pd.DataFrame:
        """The table, or twelve evenly spaced rows of a longer one."""
        return self.table.iloc[np.unique(np.linspace(0, len(self.table) - 1, 12).round().astype(int))]

    def plot_curves(self, ax: "Axes | None" = None) -> "Axes":
        """The three states' probabilities, stacked, with one minus Kaplan-Meier over them."""
        from clinedu.fatality import outbreak_plots

        return outbreak_plots.states(self, ax)

    def _heading(self) -> str:
        return f"Aalen-Johansen estimate from {counted(len(self.patients.time), 'patient')}"

    def _remarks(self) -> tuple[str, ...]:
        shown, rows = len(self.summary()), len(self.table)
        return (f"Showing {shown} of {rows:,} times; .table has them all.",) * (shown < rows) + self.patients.notes


def aalen_johansen(time: Any, outcome: Any, **options: Any) -> AalenJohansen:
    """The cumulative incidence of death and of recovery, with no model for the times.

    At each time, each outcome gains the chance of being event-free just before, times that outcome's share of
    those at risk. Ties are exact, and a patient censored at a time is at risk at that time. The options `data`
    and `outcomes` are those of `fit`. The lesson "Hazards and competing risks" derives the estimate.

    >>> aalen_johansen([2, 3, 3, 5], ["died", "censored", "discharged", "died"]).table["death"].tolist()
    [0.25, 0.25, 0.75]
    """
    return AalenJohansen.of(read(time, outcome, density=False, **options))
