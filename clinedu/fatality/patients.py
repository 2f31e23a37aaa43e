"""Times and outcomes, checked and arranged for fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, counted, require_choice
from clinedu.tables import columns
from clinedu.tables.reader import read_table

CENSORED, DEATH, RECOVERY = 0, 1, 2
NAMES = ("censored", "death", "recovery")
_WORDS = (
    ("censored", "in hospital", "still in hospital", "hospitalised", "hospitalized", "ongoing", "unresolved"),
    ("death", "died", "dead", "deceased", "fatal"),
    ("recovery", "recover", "recovered", "discharge", "discharged", "discharged alive", "cured", "released"),
)
VOCABULARY: dict[Any, int] = {word: code for code, words in enumerate(_WORDS) for word in (code, *words)}


class LogTimes(NamedTuple):
    """Log times, each standing for `weight` patients."""

    y: np.ndarray
    weight: np.ndarray

    def coarsened(self, bins: int) -> "LogTimes":
        """At most two points a bin, which keep that bin's count, mean and variance."""
        if len(self.y) <= 2 * bins:
            return self
        low, high = self.y.min(), self.y.max()
        member = np.minimum(((self.y - low) / (high - low) * bins).astype(int), bins - 1)
        count = np.bincount(member, self.weight)
        used = count > 0
        mean = np.bincount(member, self.weight * self.y) / np.where(used, count, 1)
        spread = np.sqrt(np.bincount(member, self.weight * (self.y - mean[member]) ** 2)[used] / count[used])
        return LogTimes(np.r_[mean[used] - spread, mean[used] + spread], np.tile(count[used] / 2, 2))


@dataclass(frozen=True)
class Sample:
    """What the likelihood needs. `early` holds the events known only to precede a time.

    With `whole_days`, each time is the middle of the range that two dates allow.
    """

    events: tuple[LogTimes, ...]
    early: tuple[LogTimes, ...]
    censored: LogTimes
    whole_days: bool = False

    def coarsened(self, bins: int = 24) -> "Sample":
        """A small stand-in with nearly the same likelihood, on which many starts cost little."""
        events = tuple(times.coarsened(bins) for times in self.events)
        coarse = replace(self, events=events, censored=self.censored.coarsened(bins), whole_days=False)
        return self if coarse.size == self.size and not self.whole_days else coarse

    @property
    def size(self) -> int:
        """The number of distinct points."""
        return sum(len(times.y) for times in (*self.events, self.censored))

    @property
    def theta_range(self) -> tuple[float, float]:
        """The share of deaths if no censored patient dies, and if all do. The estimate lies between."""
        deaths, recoveries = (self.events[j].weight.sum() + self.early[j].weight.sum() for j in (0, 1))
        total = deaths + recoveries + self.censored.weight.sum()
        return deaths / total, 1 - recoveries / total


@dataclass(frozen=True)
class Patients:
    """One time and one outcome code a patient. An event at time 0 happened before `resolution`.

    `whole_days` marks times that come from dates, and are uncertain by up to a day either way.
    """

    time: np.ndarray
    outcome: np.ndarray
    resolution: float
    notes: tuple[str, ...]
    whole_days: bool = False

    @property
    def described(self) -> str:
        """The count of each outcome, in words."""
        recoveries = counted(self.count(RECOVERY), "recovery", "recoveries")
        return f"{counted(self.count(DEATH), 'death')}, {recoveries}, {self.count(CENSORED):,} censored"

    @property
    def bounds(self) -> tuple[float, float]:
        """The share who die if no censored patient does, and if all of them do."""
        return self.count(DEATH) / len(self.time), 1 - self.count(RECOVERY) / len(self.time)

    def count(self, outcome: int) -> int:
        """How many patients have this outcome code."""
        return int(np.count_nonzero(self.outcome == outcome))

    def require_maximum(self) -> None:
        """Refuse outcomes whose times are too few or too alike for the likelihood to have a maximum."""
        for code in (DEATH, RECOVERY):
            times = self.time[self.outcome == code]
            later = times[times > 0]
            extremes = np.unique([later.min(), later.max()]) if len(later) else later
            _require_maximum(NAMES[code], extremes, len(times) - len(later), self.resolution)
            if self.whole_days and np.ptp(times) < 2:
                raise NoEstimateError(
                    f"Every {NAMES[code]} is {times.max() - 1:g} or {times.max():g} days after admission. Dates "
                    "cannot tell such times from equal ones, so the likelihood has no regular maximum. "
                    f"It needs a {NAMES[code]} at another time."
                )

    @cached_property
    def sample(self) -> Sample:
        """The log times with ties collapsed. Raises where the likelihood has no maximum."""
        self.require_maximum()
        at_zero = self.time == 0
        times, early = [], []
        for code in (CENSORED, DEATH, RECOVERY):
            distinct, count = np.unique(self.time[(self.outcome == code) & ~at_zero], return_counts=True)
            times.append(LogTimes(np.log(distinct), count.astype(float)))
            if code != CENSORED:
                zeros = self.count(code) - count.sum()
                kept = slice(1 if zeros else 0)
                early.append(LogTimes(np.log([self.resolution])[kept], np.array([float(zeros)])[kept]))
        return Sample(tuple(times[1:]), tuple(early), times[0], self.whole_days)


def _require_maximum(name: str, distinct: np.ndarray, zeros: int, resolution: float) -> None:
    if len(distinct) == 0 and not zeros:
        raise NoEstimateError(
            f"No {name} has been observed, so the time to {name} cannot be estimated and the likelihood "
            "has no regular maximum. Check the outcome codes (0 censored, 1 death, 2 recovery), "
            "or wait for more outcomes."
        )
    if len(distinct) == 0:
        raise NoEstimateError(
            f"Every {name} is at time 0, so the time to {name} cannot be estimated and the likelihood "
            "has no maximum. Give the times more precisely, or wait for more outcomes."
        )
    if len(distinct) == 1 and (not zeros or distinct[0] <= resolution):
        raise NoEstimateError(
            f"Every {name} is at time {'0 or ' if zeros else ''}{distinct[0]:g}. The likelihood grows "
            f"without bound as the spread of the time to {name} shrinks, so it has no maximum. "
            f"It needs a {name} at another time."
        )


def _untied(times: np.ndarray) -> np.ndarray:
    """The times, with those that differ from each other or from a whole number by rounding error made equal."""
    if np.abs(times - times.round()).max() < 1e-9 and times.max() >= 0.5:
        return times.round()
    ordered = np.sort(times)
    gaps = np.diff(ordered)
    if not ((gaps > 0) & (gaps < 1e-9 * ordered[-1])).any():
        return times
    values, place = columns.distinct(times)
    return values[place]


def in_whole_days(time: np.ndarray, outcome: np.ndarray, notes: tuple[str, ...]) -> Patients:
    """Differences of dates. A censored patient has lasted to the end of a day, which adds half of one."""
    if count := int(np.count_nonzero((time == 0) & (outcome != CENSORED))):
        notes += (f"Read {counted(count, 'outcome')} on the day of admission as happening before midnight.",)
    return Patients(time + 0.5 * (outcome == CENSORED), outcome, 0.5, notes, whole_days=True)


def _days(times: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
    """The times if they are all whole numbers, or are so but for the half day that `in_whole_days` adds."""
    for days in (times, times - 0.5 * (codes == CENSORED)):
        if (days == np.floor(days)).all():
            return days
    return None


def read(
    time: Any,
    outcome: Any,
    *,
    data: pd.DataFrame | None = None,
    outcomes: Mapping[Any, Any] | None = None,
    resolution: float | None = None,
    whole_days: bool | None = False,
    missing: Any = None,
    bad_rows: str = "refuse",
    density: bool = True,
) -> Patients:
    """Check times and outcomes. The arguments are those of `clinedu.fatality.fit`.

    An estimator that uses no `density` needs no special reading of time 0.
    """
    require_choice("whole_days", whole_days, (None, True, False))
    if resolution is not None and not 0 < resolution < np.inf:
        raise InputError(f"resolution must be a positive number; got {resolution!r}.")
    blank_explained = any(columns.tidy(label) is None for label in outcomes or {})
    table = read_table(
        data, {"time": time, "outcome": outcome}, outcome="outcome", missing=missing, bad_rows=bad_rows,
        measured=["time"], optional=["outcome"] if blank_explained else [],
    )  # fmt: skip
    times = columns.numbers(table.columns["time"])
    table = table.without(
        {f"column {table.columns['time'].name!r} is negative": times < 0}, "Time runs from admission. "
    )
    given, notes, times = table.columns, table.notes, _untied(times[times >= 0])
    codes = columns.coded(given["outcome"], VOCABULARY, outcomes, keyword="outcomes", meanings=NAMES)
    if not density:
        return Patients(times, codes, 1.0, notes)
    if whole_days or (whole_days is None and resolution is None):
        if (days := _days(times, codes)) is not None:
            note = "Read the times as whole days between two dates. If they are exact, pass whole_days=False."
            return in_whole_days(days, codes, notes if whole_days else (*notes, note))
        if whole_days:
            raise InputError(
                f"whole_days=True, but the time is a fraction in {columns.rows(given['time'], times % 1)}."
            )
    early = (times == 0) & (codes != CENSORED)
    if early.any():
        if resolution is None and (times[codes != CENSORED] % 1).any():
            raise InputError(
                f"An event at time 0 ({columns.rows(given['time'], early)}) has no density, so it is read "
                "as happening before the first unit of time. These times are fractional: give that unit, "
                "such as resolution=1/24 for days recorded to the hour."
            )
        notes += (f"Read {counted(int(early.sum()), 'event')} at time 0 as happening before {resolution or 1:g}.",)
    if idle := int(np.count_nonzero((times == 0) & ~early)):
        notes += (f"Nothing is learnt from the {counted(idle, 'patient')} censored at time 0.",)
    return Patients(times, codes, resolution or 1.0, notes)
