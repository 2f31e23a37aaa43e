"""Times and outcomes, checked and arranged for fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, counted
from clinedu.tables import columns

CENSORED, DEATH, RECOVERY = 0, 1, 2
NAMES = ("censored", "death", "recovery")
_WORDS = (
    ("censored", "in hospital", "still in hospital", "hospitalised", "hospitalized", "ongoing", "unresolved"),
    ("death", "died", "dead", "deceased", "fatal"),
    ("recovery", "recover", "recovered", "discharge", "discharged", "discharged alive", "cured"),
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

    def count(self, outcome: int) -> int:
        """How many patients have this outcome code."""
        return int(np.count_nonzero(self.outcome == outcome))

    @cached_property
    def sample(self) -> Sample:
        """The log times with ties collapsed. Raises where the likelihood has no maximum."""
        at_zero = self.time == 0
        times, early = [], []
        for code in (CENSORED, DEATH, RECOVERY):
            distinct, count = np.unique(self.time[(self.outcome == code) & ~at_zero], return_counts=True)
            times.append(LogTimes(np.log(distinct), count.astype(float)))
            if code != CENSORED:
                zeros = self.count(code) - count.sum()
                _require_maximum(NAMES[code], distinct, zeros, self.resolution)
                if self.whole_days and distinct[-1] - (0 if zeros else distinct[0]) < 2:
                    raise NoEstimateError(
                        f"Every {NAMES[code]} is {distinct[-1] - 1:g} or {distinct[-1]:g} days after admission. Dates "
                        "cannot tell such times from equal ones, so the likelihood has no regular maximum. "
                        f"It needs a {NAMES[code]} at another time."
                    )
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


def read(
    time: Any,
    outcome: Any,
    *,
    data: pd.DataFrame | None = None,
    outcomes: Mapping[Any, Any] | None = None,
    resolution: float | None = None,
    density: bool = True,
) -> Patients:
    """Check times and outcomes. The arguments are those of `clinedu.fatality.fit`.

    An estimator that uses no `density` needs no special reading of time 0.
    """
    given, dropped = columns.gather(data, time=time, outcome=outcome)
    times = columns.numbers(given["time"])
    if (times < 0).any():
        raise InputError(
            f"Column {given['time'].name!r} is negative in {columns.rows(given['time'], times < 0)}. "
            "Time runs from admission: check the dates."
        )
    codes = columns.coded(given["outcome"], VOCABULARY, outcomes, keyword="outcomes", meanings=NAMES)
    if resolution is not None and not 0 < resolution < np.inf:
        raise InputError(f"resolution must be a positive number; got {resolution!r}.")
    notes = columns.empty_rows_note(dropped)
    if not density:
        return Patients(times, codes, 1.0, notes)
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
