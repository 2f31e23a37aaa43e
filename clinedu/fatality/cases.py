"""A line list: one row a patient, with the dates of admission and of the outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, counted, require_count
from clinedu.fatality.comparison import Comparison, compare_patients, simple_estimates
from clinedu.fatality.fitting import STARTS, fit_patients
from clinedu.fatality.follow_up import require_current
from clinedu.fatality.incidence import AalenJohansen
from clinedu.fatality.patients import CENSORED, NAMES, VOCABULARY, Patients, in_whole_days
from clinedu.fatality.result import FatalityFit
from clinedu.inference.results import Result
from clinedu.tables import columns, dates
from clinedu.tables.reader import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class LineList(Result):
    """The result of `clinedu.fatality.line_list`.

    `admitted`, `ended` and `outcome` hold every usable row. `patients` holds what was known at the end of `as_of`.
    """

    admitted: np.ndarray
    ended: np.ndarray
    outcome: np.ndarray
    as_of: np.datetime64
    notes: tuple[str, ...]

    @cached_property
    def patients(self) -> Patients:
        """Days between dates. A censored patient has lasted to the end of a day, which adds half of one."""
        known = self.admitted <= self.as_of
        admitted, ended, outcome = self.admitted[known], self.ended[known], self.outcome[known]
        later = (ended > self.as_of) & (outcome != CENSORED)
        outcome = np.where(later, CENSORED, outcome)
        time = (np.fmin(ended, self.as_of) - admitted).astype(float)
        notes = self.notes
        if count := int(np.count_nonzero(~known)):
            notes += (f"Left out {counted(count, 'patient')} admitted after {self.as_of}.",)
        if count := int(np.count_nonzero(later)):
            notes += (f"Counted {counted(count, 'patient')} with an outcome after {self.as_of} as censored.",)
        return in_whole_days(time, outcome, notes)

    def on(self, date: Any) -> "LineList":
        """The list as it stood at the end of an earlier day, if every event was reported at once."""
        day = dates.one(date, "date")
        if not self.admitted.min() <= day <= self.as_of:
            raise InputError(f"The list runs from {self.admitted.min()} to {self.as_of}; got {day}.")
        return replace(self, as_of=day)

    def _require_current(self) -> None:
        require_current(self.patients, self.admitted[self.admitted <= self.as_of], self.as_of)

    def fit(self, family: str = "lognormal", *, starts: int = STARTS, check_follow_up: bool = True) -> FatalityFit:
        """The mixture, as in `clinedu.fatality.fit`. A list whose outcomes dry up before `as_of` is refused too."""
        if check_follow_up:
            self._require_current()
        return fit_patients(self.patients, family, starts=starts, check_follow_up=check_follow_up)

    def aalen_johansen(self) -> AalenJohansen:
        """The cumulative incidences by whole days since admission, with no model for the times."""
        return AalenJohansen.of(self.patients)

    def compare(self, *, level: float = 0.95, check_follow_up: bool = True) -> Comparison:
        """Every estimator in one table, as in `clinedu.fatality.compare`."""
        return compare_patients(self.patients, partial(self.fit, check_follow_up=check_follow_up), level)

    def unfolding(self, family: str = "lognormal", *, points: int = 20, level: float = 0.95) -> pd.DataFrame:
        """Each estimator on up to `points` evenly spaced dates, from the first outcome to `as_of`.

        `mixture`, and the ends `low` and `high` of its interval, are NaN on dates when it has no estimate.
        """
        require_count("points", points, least=2, most=1000)
        first = self.ended[self.outcome != CENSORED].min(initial=self.as_of)
        rows = {}
        for day in first + np.unique(np.linspace(0, (self.as_of - first).astype(int), points).round().astype(int)):
            then = replace(self, as_of=day)
            try:
                fit = then.fit(family)
                mixture = (fit.theta, *fit.interval(level))
            except NoEstimateError:
                mixture = (np.nan,) * 3
            rows[day] = {
                "cases": len(then.patients.time),
                **simple_estimates(then.aalen_johansen()),
                **dict(zip(("mixture", "low", "high"), mixture, strict=True)),
            }
        return pd.DataFrame(rows.values(), index=pd.DatetimeIndex(list(rows), name="as of"))

    def plot_unfolding(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Each estimator as the outbreak unfolded. The options are those of `unfolding`."""
        from clinedu.fatality import outbreak_plots

        return outbreak_plots.unfolding(self.unfolding(**options), ax)

    def summary(self) -> pd.DataFrame:
        """How many patients are in each state."""
        return pd.DataFrame({"patients": [self.patients.count(code) for code in range(3)]}, index=NAMES)

    def _heading(self) -> str:
        return f"Line list of {counted(len(self.patients.time), 'patient')}, at the end of {self.as_of}"

    def _remarks(self) -> tuple[str, ...]:
        return self.patients.notes


def line_list(
    admitted: Any,
    ended: Any,
    outcome: Any,
    *,
    as_of: Any,
    data: pd.DataFrame | None = None,
    outcomes: Mapping[Any, Any] | None = None,
    dayfirst: bool | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> LineList:
    """Read a line list, ready to fit. The lesson "An outbreak unfolds" uses it.

    Parameters
    ----------
    admitted, ended
        The dates of admission and of the outcome, as dates or text: arrays, or column names in `data`.
        Times of day are ignored. `ended` is blank for a patient who is still in hospital.
    outcome
        Labels as in `clinedu.fatality.fit`. With no date, a blank means still in hospital. A patient who is
        labelled as censored and has a date was followed to the end of that date.
    as_of
        The last day whose events are all in the list. Anything dated later is treated as not yet known.
    outcomes
        The meaning of any other label, such as ``{"transferred": "censored"}``.
    dayfirst
        Whether 01/05/2013 is in May. It is needed only where no date in the table settles the matter.
    missing
        Entries to read as blanks, such as "unknown": one, a list, or a mapping from columns to either.
    bad_rows
        "drop" leaves out, and reports by outcome, the rows that are otherwise refused: no admission date, an outcome
        before admission, an outcome with no date, or a date with no outcome.

    Examples
    --------
    >>> line_list(["1 May 2013", "2013-05-03"], ["9 May 2013", ""], ["Died", ""], as_of="2013-05-10").patients.time
    array([8. , 7.5])
    """
    wanted = {"admitted": admitted, "ended": ended, "outcome": outcome}
    table = read_table(data, wanted, outcome="outcome", missing=missing, bad_rows=bad_rows, optional=wanted)
    given = table.columns
    (start, end), notes = dates.read([given["admitted"], given["ended"]], dayfirst)
    last = dates.one(as_of, "as_of", dayfirst)
    labels = given["outcome"]
    codes = columns.coded(labels, {**VOCABULARY, None: CENSORED}, outcomes, keyword="outcomes", meanings=NAMES)
    blank_explained = any(columns.tidy(label) is None for label in outcomes or {})
    faults = {
        "no admission date": np.isnat(start),
        "an outcome before admission": end < start,
        "an outcome with no date": np.isnat(end) & (codes != CENSORED),
        "an outcome date with no outcome": ~np.isnat(end) & columns.blank(labels) & (not blank_explained),
    }
    faults = {f"there is {fault}": mask for fault, mask in faults.items()}
    notes += table.without(faults).notes
    usable = ~np.logical_or.reduce(list(faults.values()))
    if (first := start[usable].min()) > last:
        raise InputError(f"as_of is {last}, before the first admission on {first}. Check its year and month.")
    return LineList(start[usable], end[usable], codes[usable], last, notes)
