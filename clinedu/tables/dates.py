"""Calendar dates as people write them, read without guessing which number is the month."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clinedu.errors import InputError, listing
from clinedu.tables import columns

_CLOCK = r"(?:t|\s+at\s+|[\s,]+)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
# Each spelling is reduced to three words. Weekdays and ordinal endings go, and a month keeps three letters.
_REDUCTIONS = (
    (r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b", " "),
    (r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t?ember|t|ober)?", r" \1 "),
    (r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", r"\1 \2 \3"),
    (r"[\W年月日]+", " "),
)
_PLAIN = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %d %y")
_DAY_FIRST = ("%d %m %Y", "%d %m %y", "%d %b %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y", "%d %b %y")
_YEAR_FIRST = ("%y %m %d", "%y %b %d")
_EARLIEST, _LATEST = np.datetime64("1800-01-01"), np.datetime64("2200-01-01")


class _Readings(NamedTuple):
    """Each row's date under each order of its numbers, or NaT."""

    column: pd.Series
    day_first: np.ndarray
    month_first: np.ndarray
    year_first: np.ndarray

    def where(self, mask: np.ndarray) -> str:
        shown = listing(self.column[mask].astype(str).unique(), 3)
        return f"column {self.column.name!r} has {shown} in {columns.rows(self.column, mask)}"


def _parsed(text: pd.Series, formats: Sequence[str]) -> np.ndarray:
    found = np.full(len(text), "NaT", dtype="datetime64[D]")
    for spelling in formats:
        left = np.isnat(found)
        found[left] = pd.to_datetime(text[left], format=spelling, errors="coerce").to_numpy()
    return found


def _readings(column: pd.Series) -> _Readings:
    if pd.api.types.is_datetime64_any_dtype(column):
        days = column.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
        found = [days, days, np.full_like(days, "NaT")]
    else:
        row_label, labels = pd.factorize(column, use_na_sentinel=False)
        text = pd.Series([str(label).strip().lower() for label in labels], dtype=object)
        label_day, distinct = pd.factorize(text.str.replace(_CLOCK, "", regex=True))
        text = pd.Series(distinct, dtype=object)
        for pattern, replacement in _REDUCTIONS:
            text = text.str.replace(pattern, replacement, regex=True)
        orders = (_PLAIN + _DAY_FIRST, _PLAIN + _MONTH_FIRST, _YEAR_FIRST)
        found = [_parsed(text.str.strip(), formats)[label_day][row_label] for formats in orders]
    readings = _Readings(column, *found)
    plausible = [(days >= _EARLIEST) & (days < _LATEST) for days in found[:2]]
    unread = ~plausible[0] & ~plausible[1]
    unread[unread] = ~columns.blank(column[unread])
    if unread.any():
        advice = "Write each as in 2013-05-01, or leave it blank."
        if pd.to_numeric(column[unread].astype(str), errors="coerce").notna().all():
            advice = "For a spreadsheet's day numbers, use pandas.to_datetime(column, unit='D', origin='1899-12-30')."
        raise InputError(f"Expected dates, but {readings.where(unread)}. {advice}")
    return readings


def _places(found: Sequence[_Readings], masks: Sequence[np.ndarray]) -> str:
    return "; ".join(readings.where(mask) for readings, mask in zip(found, masks, strict=True) if mask.any())


def _refuse_year_first(found: Sequence[_Readings], chosen: Sequence[np.ndarray]) -> None:
    """Dates such as 13/05/01 may start with the year. The wrong order scatters them over decades."""
    short = [~np.isnat(readings.year_first) for readings in found]
    other = np.concatenate([readings.year_first[mask] for readings, mask in zip(found, short, strict=True)])
    ours = np.concatenate([days[mask] for days, mask in zip(chosen, short, strict=True)])
    if len(ours) and np.ptp(other) < np.ptp(ours) and np.ptp(ours) > np.timedelta64(366, "D"):
        raise InputError(f"The year may come first: {_places(found, short)}. Write years with four digits.")


def read(given: Sequence[pd.Series], dayfirst: bool | None) -> tuple[list[np.ndarray], tuple[str, ...]]:
    """The columns of one table as whole days, with NaT for blanks, and a note of any order that was inferred.

    With ``dayfirst=None``, one date such as 25/04/2013 settles the order for the table.
    """
    if dayfirst not in (None, True, False):
        raise InputError(f"dayfirst must be True, False or None; got {dayfirst!r}.")
    found = [_readings(column) for column in given]
    day_places = _places(found, [np.isnat(r.month_first) & ~np.isnat(r.day_first) for r in found])
    month_places = _places(found, [np.isnat(r.day_first) & ~np.isnat(r.month_first) for r in found])
    swappable = [(r.day_first < r.month_first) | (r.day_first > r.month_first) for r in found]
    if day_places and month_places:
        raise InputError(
            f"The dates are in two orders. The day is first where {day_places}. The month is first where "
            f"{month_places}. Write them all in one order."
        )
    notes: tuple[str, ...] = ()
    if dayfirst is None:
        dayfirst = bool(day_places)
        if places := _places(found, swappable):
            if not day_places and not month_places:
                raise InputError(
                    f"The day and month could be swapped: {places}. "
                    "Give dayfirst=True for day/month/year, or dayfirst=False for month/day/year."
                )
            notes = (f"Read the dates with the {'day' if dayfirst else 'month'} first, the only order that fits all.",)
    elif against := (month_places if dayfirst else day_places):
        raise InputError(f"dayfirst={dayfirst} does not fit: {against}. Correct the dates or the keyword.")
    chosen = [readings.day_first if dayfirst else readings.month_first for readings in found]
    _refuse_year_first(found, chosen)
    return chosen, notes


def one(value: Any, keyword: str, dayfirst: bool | None = None) -> np.datetime64:
    """A single date that the user typed. It takes no order from the table."""
    try:
        (((day,),), _) = read([pd.Series([value])], dayfirst)
    except InputError:
        day = np.datetime64("NaT", "D")
    if np.isnat(day):
        raise InputError(f"{keyword} must be one date that cannot be misread, such as '2013-05-01'; got {value!r}.")
    return day
