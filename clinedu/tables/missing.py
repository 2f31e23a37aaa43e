"""Codes for "missing", such as 999: those that the user declares, and those that only look like it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, listing
from clinedu.tables.columns import rows, tidy

_LONG = [sign * code for code in (999, 998, 888, 9999, 9998, 8888, 99999, 999999) for sign in (1, -1)]
CODES = frozenset([9, 88, 98, 99, -1, -7, -8, -9, -88, -98, -99, *_LONG])
NONE_ADVICE = "pandas.read_csv reads the word 'None' as a blank: if it is a finding, read with keep_default_na=False."


def listed(codes: Any) -> list[Any]:
    """One code or several, as `tidy` spells them."""
    if codes is None:
        return []
    return [tidy(code) for code in (codes if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes])]


def declared(missing: Any, name: object) -> list[Any] | None:
    """The codes that `missing` gives for one column, or None if it says nothing of that column."""
    if isinstance(missing, Mapping):
        missing = {tidy(key): codes for key, codes in missing.items()}.get(tidy(name))
    return None if missing is None else listed(missing)


def _values(column: pd.Series) -> np.ndarray:
    """The entries that are numbers."""
    if column.dtype.kind in "mM":
        return np.empty(0)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
        return column.to_numpy()
    values = pd.to_numeric(column if column.dtype.kind in "biuf" else column.astype(object), errors="coerce")
    values = values.to_numpy(dtype=float, na_value=np.nan)
    return values[np.isfinite(values)]


def _stands_out(code: float, values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a code is unlike the column's other distinct `values`: far beyond them, or far commoner than they."""
    count, others = counts[values == code].sum(), (values != code) & ~np.isin(values, _LONG)
    if others.sum() < 2:
        return False
    rest, counts = values[others], counts[others]
    if abs(code) > 100 and count >= max(5, 10 * counts[np.argsort(np.abs(rest - code))[:6]].max()):
        return True
    if abs(code) > 9:  # a column may hold two such codes, as 98 for "refused" and 99 for "not asked"
        rest = rest[(np.abs(rest) < 10) | ~np.isin(rest, list(CODES))]
    if len(rest) < 2:
        return False
    gap, span = max(code - rest[-1], rest[0] - code), rest[-1] - rest[0]
    if -10 < code < 0:
        # One −1 may be the tail of a wide column, and −1, 0, 1, 2 may be a scale.
        return rest[0] >= 0 and rest[-1] > 1 and (gap > 1 or len(rest) > 3) and (count >= 3 or gap > span / 5)
    if code == 9:
        return not (rest % 1).any() and rest[0] >= 0 and gap >= (2 if count >= 3 else max(3, 0.75 * span))
    # A score that moves in steps of 33 reaches 99 in the ordinary way.
    return gap > 2 * np.median(np.diff(rest)) and gap > span * (0.1 if count >= 3 else 0.5 if abs(code) > 100 else 1)


def blanked(column: pd.Series, missing: Any) -> tuple[pd.Series, tuple[str, ...]]:
    """The column with its declared codes made blank, and a note of any that were not.

    A list of codes serves every column, and the 9 that marks a missing anchor is also a possible change in a score.
    So where one of several codes lies among a column's ordinary values, it is kept.
    """
    codes, notes = declared(missing, column.name), []
    if not codes:
        return column, ()
    if len(codes) > 1 and not isinstance(missing, Mapping):
        values, counts = np.unique(_values(column).astype(float), return_counts=True)
        rest = values[[value not in codes for value in values]]
        for code in values[[value in codes for value in values]]:
            if len(rest) and rest[0] < code < rest[-1] and not _stands_out(code, values, counts):
                codes.remove(code)
                notes.append(
                    f"Kept {code:g} in column {column.name!r}, where it lies among the other values. If it is missing "
                    f"there too, pass missing={{{column.name!r}: [{code:g}], ...}}."
                )
    position, labels = pd.factorize(column)
    return column.mask(np.array([tidy(label) in codes for label in labels] + [False])[position]), tuple(notes)


def may_hold_codes(low: float, high: float) -> bool:
    """A quick look at a column's least and greatest values, which clears most columns."""
    return low in CODES or high in CODES or not -500 < low <= high < 500


def query_codes(column: pd.Series, *, difference: bool = False) -> None:
    """Refuse a number that looks like a code for missing. A `difference` may have one as either of its two terms."""
    entries = _values(column)
    if not len(entries) or not may_hold_codes(float(entries.min()), float(entries.max())):
        return
    values, counts = np.unique(entries.astype(float), return_counts=True)
    usual = f"If the values are real, pass missing={{{column.name!r}: []}}."
    for size in (999, 9999) if difference else ():
        far = np.abs(values) > 0.8 * size
        spoilt = values[far & (np.abs(values) < 1.2 * size) & ~np.isin(values, _LONG)]
        if len(spoilt) and (~far).sum() > 2 and np.abs(values[~far]).max() < 0.25 * size:
            raise InputError(
                f"Column {column.name!r} has {listing(spoilt.tolist(), 4)} in "
                f"{rows(column, pd.to_numeric(column, errors='coerce').isin(spoilt))}, far from its other values. They "
                f"look like differences in which one score was {size}, a code for missing. Make that code blank in "
                f"both scores before you subtract, and pass bad_rows='drop'. {usual}"
            )
    # A change of −1 is no code.
    found = [code for code in values[np.isin(values, list(CODES))] if not (difference and abs(code) < 10)]
    if found := [int(code) for code in found if _stands_out(code, values, counts)]:
        raise InputError(
            f"Column {column.name!r} has {listing(found)} in "
            f"{rows(column, pd.to_numeric(column, errors='coerce').isin(found))}, which looks like a code for missing. "
            f"If so, pass missing={found} and bad_rows='drop'. {usual}"
        )
