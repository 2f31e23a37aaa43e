"""Kaplan-Meier and Aalen-Johansen estimates, which assume no distribution for the times."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clinedu.errors import InputError, counted
from clinedu.fatality.patients import Patients, read
from clinedu.inference.fits import estimates_table, wilson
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
        found = steps[self._steps_by(time)]
        found[(time > self.table.index[-1] * (1 + 1e-10)) & (steps[-1, 0] > 0)] = np.nan
        return pd.DataFrame(found, index=pd.Index(time, name="time"), columns=list(_AT_START))

    def _steps_by(self, time: np.ndarray) -> np.ndarray:
        return self.table.index.searchsorted(time * (1 + 1e-10), "right")  # 66.3 − 66.1 has come by 0.2

    def _variance(self, outcome: str, events: str) -> np.ndarray:
        """The delta method's variance of an incidence F, at each time.

        At time u the hazards (h of this outcome, and H of both) are multinomial shares of those at risk. A change in
        h moves F(t) by S(u−), and one in H by −(F(t) − F(u))/(1 − H). Expanding the square gives running sums.
        """
        n, incidence = self.table["at risk"].to_numpy(), self.table[outcome].to_numpy()
        own, both = self.table[events].to_numpy() / n, (self.table["deaths"] + self.table["recoveries"]).to_numpy() / n
        before = np.r_[1, self.table["event-free"].to_numpy()[:-1]]
        square = np.divide(both, n * (1 - both), out=np.zeros(len(n)), where=both < 1)
        cross, plain = before * own / n, before**2 * own * (1 - own) / n
        variance = (
            incidence**2 * square.cumsum()
            - 2 * incidence * (square * incidence + cross).cumsum()
            + (square * incidence**2 + 2 * cross * incidence + plain).cumsum()
        )
        return np.maximum(variance, 0)

    def bands(self, time: ArrayLike | None = None, level: float = 0.95) -> pd.DataFrame:
        """Each incidence with its standard error and pointwise interval, by outcome and time (by default, every time).

        The interval is Wilson's, for the number of patients that would give that standard error with no censoring.
        Its upper end also allows for a hazard that those still at risk are too few to have shown.
        """
        found = self.at(self.table.index if time is None else time)
        place, blocks = self._steps_by(found.index.to_numpy()), {}
        at_risk = np.r_[len(self.patients.time), self.table["at risk"]][place]
        free = np.r_[1, self.table["event-free"]][place]
        for outcome, events in (("death", "deaths"), ("recovery", "recoveries")):
            estimate, variance = found[outcome].to_numpy(), np.r_[0, self._variance(outcome, events)][place]
            spread = estimate * (1 - estimate)
            size = np.divide(spread, variance, out=at_risk.astype(float), where=(variance > 1e-18) & (spread > 0))
            low, high = wilson(estimate.clip(0, 1), size, level)
            high = np.minimum(np.maximum(high, estimate + free * wilson(0, at_risk, level)[1]), 1)
            error = np.where(np.isnan(estimate), np.nan, np.sqrt(variance))
            blocks[outcome] = estimates_table(found[outcome], error, low, high)
        return pd.concat(blocks, names=["outcome"])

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
        if shown == rows:
            return self.patients.notes
        return (f"Showing {shown} of {rows:,} times; .table has them all.", *self.patients.notes)


def aalen_johansen(time: Any, outcome: Any, **options: Any) -> AalenJohansen:
    """The cumulative incidence of death and of recovery, with no model for the times.

    At each time, each outcome gains the chance of being event-free just before, times that outcome's share of
    those at risk. Ties are exact, and a patient censored at a time is at risk at that time. The options `data`,
    `outcomes`, `missing` and `bad_rows` are those of `fit`. The lesson "Hazards and competing risks" derives
    the estimate.

    >>> aalen_johansen([2, 3, 3, 5], ["died", "censored", "discharged", "died"]).table["death"].tolist()
    [0.25, 0.25, 0.75]
    """
    return AalenJohansen.of(read(time, outcome, density=False, **options))
