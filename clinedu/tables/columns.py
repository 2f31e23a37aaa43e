"""Columns as people keep them, turned into arrays or refused with the rows named."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from clinedu.errors import InputError, listing

YES_NO: dict[Any, int] = {
    **dict.fromkeys([1, "yes", "y", "true", "t"], 1),
    **dict.fromkeys([0, -1, "no", "n", "false", "f"], 0),
}
"""The vocabulary of a binary column, for `coded`."""

_BLANKS = {"", "na", "n/a", "nan", "null", "."}


def rows(column: pd.Series | pd.DataFrame, mask: Any) -> str:
    """Name the masked rows by their index labels, as in "rows 3, 7"."""
    labels = column.index[np.asarray(mask, dtype=bool)]
    return f"row{'' if len(labels) == 1 else 's'} {listing(labels)}"


def tidy(label: object) -> Any:
    """One spelling for each label: None if blank, a number if it is one, else lower-case words.

    >>> tidy(" In_Hospital "), tidy("2.0"), tidy(" ")
    ('in hospital', 2.0, None)
    """
    if not isinstance(label, str):
        return None if pd.isna(label) else label
    text = " ".join(normalize("NFKC", label).casefold().replace("_", " ").replace("−", "-").split())
    if text in _BLANKS:
        return None
    try:
        return float(text)
    except ValueError:
        return text


def blank(column: pd.Series) -> np.ndarray:
    """Which entries are missing, or text with nothing in it."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.isnan(column.to_numpy())  # far quicker than pandas, for a small fit
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column.isna().to_numpy()
    position, labels = pd.factorize(column)
    return np.array([tidy(label) is None for label in labels] + [True])[position]


def named(data: pd.DataFrame, name: object) -> pd.Series:
    """The column of this name. Letter case and stray spaces are forgiven."""
    found = [k for k, label in enumerate(data.columns) if label == name]
    found = found or [k for k, label in enumerate(data.columns) if tidy(label) == tidy(name)]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are called {name!r}. Rename all but one.")
    if not found:
        headers = [str(label) for label in data.columns]
        advice = ""
        if len(headers) == 1 and any(separator in headers[0] for separator in ";\t|"):
            advice = " The file seems to use another separator: give it to pandas.read_csv as sep=."
        elif any(tidy(cell) == tidy(name) for cell in data.head(10).reset_index().to_numpy().ravel()):
            advice = " The header seems to be further down: give pandas.read_csv skiprows=."
        raise InputError(f"There is no column {name!r}. The columns are {listing(headers, 20)}.{advice}")
    return data.iloc[:, found[0]]


def gather(data: pd.DataFrame | None, **wanted: Any) -> tuple[dict[str, pd.Series], int]:
    """Line up arrays, or names of columns in `data`, and drop the rows that are blank in all of them.

    Returns each keyword's column, named for use in messages, and the number of rows dropped.
    """
    if data is not None and not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a pandas DataFrame; got {type(data).__name__}.")
    found: dict[str, pd.Series] = {}
    indexes = []
    for keyword, given in wanted.items():
        if isinstance(given, str):
            if data is None:
                raise InputError(f"{keyword}={given!r} looks like a column name. Pass the table as data=.")
            given = named(data, given)
        if isinstance(given, pd.Series):
            indexes.append(given.index)
        elif np.ndim(given) != 1:
            raise InputError(f"{keyword} must be one column of values; got shape {np.shape(given)}.")
        column = pd.Series(given)
        found[keyword] = column if isinstance(column.name, str) else column.rename(keyword)
    if len({len(column) for column in found.values()}) > 1:
        lengths = ", ".join(f"{keyword} has {len(column):,}" for keyword, column in found.items())
        raise InputError(f"The columns must have one value for each patient, but {lengths}.")
    if indexes:
        if not all(index.equals(indexes[0]) for index in indexes):
            raise InputError(
                "The columns have different indexes, so their rows may be different patients. "
                "Join them in one DataFrame, or pass .to_numpy() to pair them by position."
            )
        found = {keyword: column.set_axis(indexes[0]) for keyword, column in found.items()}
    empty = np.logical_and.reduce([blank(column) for column in found.values()])
    if empty.all():
        raise InputError("There are no patients in the data.")
    if empty.any():
        found = {keyword: column[~empty] for keyword, column in found.items()}
    return found, int(empty.sum())


def is_yes_no(labels: Collection[Any]) -> bool:
    """Whether tidied labels are all yes or no. F, T and N are three categories, and so are −1, 0 and 1."""
    found = set(labels)
    return found <= set(YES_NO) and not {0, -1} <= found and not (found & {"y", "n"} and found & {"t", "f"})


def numbers(column: pd.Series, *, allow_blank: bool = False) -> np.ndarray:
    """The column as finite floats, with NaN for blanks where they are allowed."""
    if pd.api.types.is_datetime64_any_dtype(column) or pd.api.types.is_timedelta64_dtype(column):
        raise InputError(
            f"Column {column.name!r} holds dates or durations where numbers are needed. "
            "Divide a duration by pandas.Timedelta(days=1) to get days."
        )
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = pd.to_numeric(column.astype(object).map(tidy), errors="coerce").to_numpy(dtype=float)
    missing = blank(column)
    bad = ~np.isfinite(values) & ~missing
    if bad.any():
        comma = any("," in str(entry) for entry in column[bad][:20])
        raise InputError(
            f"Column {column.name!r} must hold finite numbers, but has {listing(column[bad].unique(), 4)} "
            f"in {rows(column, bad)}. "
            + ("Tell pandas.read_csv what the comma is: decimal= or thousands=." if comma else "Correct them.")
        )
    if missing.any() and not allow_blank:
        raise InputError(f"Column {column.name!r} is blank in {rows(column, missing)}. Fill or remove them.")
    return values


def coded(
    column: pd.Series,
    vocabulary: Mapping[Any, int],
    mapping: Mapping[Any, Any] | None,
    *,
    keyword: str,
    meanings: Iterable[object],
) -> np.ndarray:
    """The integer code of each label.

    Parameters
    ----------
    vocabulary
        The code of each label whose meaning is clear, spelt as `tidy` spells it.
    mapping
        The user's own labels (None for a blank), each mapped to a word or code of the vocabulary.
    keyword, meanings
        The keyword that takes `mapping`, and the values to suggest for it, for messages.
    """
    meanings = list(meanings)
    codes = dict(vocabulary)
    for label, meaning in (mapping or {}).items():
        if tidy(meaning) not in vocabulary:
            raise InputError(f"{keyword} maps {label!r} to {meaning!r}. Use one of {listing(meanings)}.")
        codes[tidy(label)] = vocabulary[tidy(meaning)]
    position, labels = pd.factorize(column, use_na_sentinel=False)
    spelt = [tidy(label) for label in labels]
    unclear = [k for k, label in enumerate(spelt) if label not in codes]
    if unclear:
        shown = [None if spelt[k] is None else pd.Index(labels)[k : k + 1].tolist()[0] for k in unclear]
        raise InputError(
            f"In column {column.name!r}, the meaning of "
            f"{listing(shown).replace('None', 'a blank')} is unclear "
            f"({rows(column, np.isin(position, unclear))}). The labels found are {listing(labels, 12)}. "
            f"Map each to one of {listing(meanings)}, by giving {keyword}={{{shown[0]!r}: ...}}."
        )
    return np.array([codes[label] for label in spelt], dtype=int)[position]


def distinct(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted values and each entry's place among them. Values that differ by rounding error are one.

    >>> distinct(np.array([66.3 - 66.1, 1, 50.3 - 50.1]))[1].tolist()
    [0, 1, 0]
    """
    values, place = np.unique(x, return_inverse=True)
    new = np.r_[True, np.diff(values) > 1e-10 * np.maximum(np.abs(values[1:]), np.median(np.abs(values)))]
    return values[new], (new.cumsum() - 1)[place]
