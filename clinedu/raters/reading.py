"""Tables of ratings as people keep them: wide, long, or patterns with counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, listing, require_choice
from clinedu.raters.grades import MOST_GRADES, query_lowest, scale
from clinedu.raters.ratings import Ratings, collapse
from clinedu.tables.columns import blank, named, numbers, rows, tidy
from clinedu.tables.grades import spelt
from clinedu.tables.missing import blanked, listed
from clinedu.tables.reader import read_table

MOST_RATERS, MOST_PATIENTS, MOST_CELLS = 200, 2_000_000, 100_000_000
_IDENTIFIERS = {"id", "patient", "patient id", "subject", "slide", "case", "item", "sample", "unnamed: 0"}
_COUNTS = {"count", "counts", "freq", "frequency"}
_LONG = "For a table with one rating a row, name its columns with patient=, rater= and grade=."


@dataclass(frozen=True)
class _Cells:
    """Every cell that may hold a grade, with its patient and rater as positions."""

    values: np.ndarray
    patient: np.ndarray
    rater: np.ndarray
    patients: pd.Index
    raters: pd.Index
    order: list[Any] | None
    weights: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def read(
    ratings: Any,
    *,
    counts: Any = None,
    patient: Any = None,
    rater: Any = None,
    grade: Any = None,
    grades: Sequence[Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> Ratings:
    """Read a table. The keywords are those of `clinedu.raters.fit`."""
    if isinstance(ratings, Ratings):
        return ratings
    require_choice("bad_rows", bad_rows, ("refuse", "drop"))
    table = _table(ratings)
    if isinstance(missing, Mapping):
        table = table.copy()
        for name in missing:
            column = named(table, name)
            table[column.name] = blanked(column, missing)[0]
        missing = None
    if rater is None and grade is None:
        cells = _wide(table, patient, counts)
    elif patient is None or rater is None or grade is None or counts is not None:
        raise InputError(f"{_LONG} It needs all three, and takes no counts=.")
    else:
        cells = _long(table, patient, rater, grade, bad_rows)

    code, found = pd.factorize(cells.values)
    unrated = {None, *listed(missing)}
    labels = [spelt(label) for label in found.tolist()]
    tally: dict[Any, int] = {}
    for label, count in zip(labels, np.bincount(code + 1)[1:].tolist(), strict=True):
        if label not in unrated:
            tally[label] = tally.get(label, 0) + count
    if not tally:
        raise InputError("There are no ratings in the data.")
    if len(tally) > MOST_GRADES:
        variety = pd.Series(code).groupby(cells.rater).nunique()
        raise InputError(
            f"There are {len(tally):,} different grades, and at most {MOST_GRADES} are allowed. "
            f"{cells.raters.tolist()[variety.idxmax()]!r} has the most: if it identifies patients, name it with "
            "patient=; if it is not a rater, leave it out; if it is a measurement, group it into grades."
        )

    def where(strays: Sequence[Any]) -> str:
        hit = np.isin(code, [k for k, label in enumerate(labels) if label in strays])
        raters, patients = cells.raters[np.unique(cells.rater[hit])], cells.patients[np.unique(cells.patient[hit])]
        return f"rater {listing(raters, 4)}; patient or row {listing(patients, 4)}"

    if grades is None and cells.order is not None:
        grades = [label for label in cells.order if spelt(label) not in unrated]
    steps, position = scale(tally, grades, where, blanks=bool((code < 0).any()))
    level = np.array([-1 if label in unrated else position[label] for label in labels] + [-1])[code]
    data = _tabulated(cells, level, steps)
    if grades is None and (missing is None or listed(missing)):
        query_lowest(data, where)
    return data


def _tabulated(cells: _Cells, level: np.ndarray, grades: tuple[Any, ...]) -> Ratings:
    patient, rater, patients, raters = cells.patient, cells.rater, cells.patients, cells.raters
    weights, notes = cells.weights, cells.notes
    if not (rated := level >= 0).all():
        patient, rater, level = patient[rated], rater[rated], level[rated]
        seen, active = np.bincount(patient, minlength=len(patients)) > 0, np.bincount(rater, minlength=len(raters)) > 0
        if not seen.all():
            lost = int((~seen).sum() if weights is None else weights[~seen].sum())
            if lost:
                notes += (f"Left out {counted(lost, 'patient or row', 'patients or rows')} with no rating.",)
        if not active.all():
            notes += (f"Left out {listing(raters[~active])}, with no ratings.",)
        patient, rater = (np.cumsum(seen) - 1)[patient], (np.cumsum(active) - 1)[rater]
        patients, raters, weights = patients[seen], raters[active], None if weights is None else weights[seen]
    shape = (len(patients), len(raters), len(grades))
    size = shape[0] if weights is None else max(shape[0], weights.sum())
    if shape[1] > MOST_RATERS or size > MOST_PATIENTS or np.prod(shape) > MOST_CELLS:
        raise InputError(
            f"There are {size:,.0f} patients, {shape[1]:,} raters and {shape[2]} grades. The limits are "
            f"{MOST_PATIENTS:,} patients, {MOST_RATERS} raters, and {MOST_CELLS:,} for rows × raters × grades. "
            "Patients should be rows, and raters columns."
        )
    # Random starts and resamples follow the patterns' order. Ranking raters by their own ratings makes that
    # order, and so the maximum that a seed finds, the same however the columns are arranged.
    totals = np.bincount(rater * shape[2] + level, None if weights is None else weights[patient], shape[1] * shape[2])
    rank = np.lexsort(totals.reshape(shape[1:]).T).argsort()
    counts = np.bincount((patient * shape[1] + rank[rater]) * shape[2] + level, minlength=int(np.prod(shape)))
    patterns, sizes, place = collapse(counts.reshape(shape), weights)
    each = 1.0 if weights is None else weights
    return Ratings(patterns.take(rank, axis=1), sizes, place, each, patients, raters, grades, notes)


def _table(ratings: Any) -> pd.DataFrame:
    if isinstance(ratings, pd.DataFrame):
        return ratings
    try:
        if isinstance(ratings, dict) or np.ndim(ratings) == 2:
            return pd.DataFrame(ratings)
    except ValueError:
        raise InputError("The rows or columns of ratings differ in length. Mark a missing rating as NaN.") from None
    raise InputError(
        "ratings must be a table with a row for each patient and a column for each rater, such as "
        f"pandas.read_csv returns; got {type(ratings).__name__} of shape {np.shape(ratings)}."
    )


def _order(dtypes: Sequence[Any]) -> list[Any] | None:
    """The scale that ordered categorical columns state."""
    scales = [list(kind.categories) for kind in dtypes if isinstance(kind, pd.CategoricalDtype) and kind.ordered]
    longest = max(scales, key=len, default=None)
    if longest and any(other != [label for label in longest if label in other] for other in scales):
        raise InputError("The columns' ordered categories differ. Give them the same categories.")
    return longest


def _require_header(table: pd.DataFrame) -> None:
    headers = [str(label) for label in table.columns]
    if len(headers) == 1 and any(separator in headers[0] for separator in ";\t|"):
        raise InputError("The table has one column. Give the file's separator to pandas.read_csv as sep=.")
    unnamed = sum(header.startswith("Unnamed: ") for header in headers)
    if (len(headers) == 1 and table.index.nlevels > 1) or 1 < len(headers) - 1 <= unnamed or "sep=" in headers:
        raise InputError("The header seems to be further down: give pandas.read_csv skiprows=.")


def _wide(table: pd.DataFrame, patient: Any, counts: Any) -> _Cells:
    _require_header(table)
    names = table.columns.tolist()
    headers = [tidy(name) for name in names]
    if len(set(headers)) < len(headers):
        twice = [name for name, header in zip(names, headers, strict=True) if headers.count(header) > 1]
        raise InputError(f"The columns {listing(twice)} share a name. Remove a duplicated rater. {_LONG}")
    notes: tuple[str, ...] = ()
    aside = [name for name, header in zip(names, headers, strict=True) if header in _IDENTIFIERS]
    if aside and patient is None:
        notes = (f"Took {listing(aside)} to identify patients, not as a rater.",)
    identifier = None
    if patient is not None or aside:
        identifier = named(table, aside[-1] if patient is None else patient)
        aside.append(identifier.name)
        if (again := identifier.duplicated().to_numpy() & ~blank(identifier)).any():
            raise InputError(f"Column {identifier.name!r} repeats a patient in {rows(table, again)}. {_LONG}")
    tallies = None
    if isinstance(counts, str):
        tallies = named(table, counts)
        aside.append(tallies.name)
    elif counts is not None:
        if np.shape(counts) != (len(table),):
            raise InputError(f"counts must have one value for each of the {len(table):,} rows; got {np.shape(counts)}.")
        if isinstance(counts, pd.Series) and isinstance(names[0], str) and not counts.index.equals(table.index):
            raise InputError("counts and ratings have different indexes. Pass counts.to_numpy() to pair by position.")
        tallies = pd.Series(np.asarray(counts), index=table.index, name="counts")
        aside += [name for name in names if isinstance(name, str) and name == getattr(counts, "name", None)]
    for name, header in zip(names, headers, strict=True):
        if header in _COUNTS and name not in aside:
            raise InputError(f"Column {name!r} looks like counts of patterns. Pass counts={name!r}, or rename it.")
    if aside:
        table = table.drop(columns=aside)
    patients, weights = table.index if identifier is None else pd.Index(identifier), None
    if tallies is not None:
        weights = numbers(tallies, allow_blank=True)
        weights = np.where(np.isnan(weights) & table.apply(blank).all(axis=1).to_numpy(), 0, weights)
        if (bad := ~((weights >= 0) & (weights == np.round(weights)))).any():
            raise InputError(f"counts must be whole numbers, and not negative or blank; see {rows(table, bad)}.")
        if not (kept := weights > 0).all():
            notes += (f"Left out {counted(int((~kept).sum()), 'row')} with no patients.",)
            table, patients, weights = table[kept], patients[kept], weights[kept]
    row, column = np.indices(table.shape).reshape(2, -1)
    values = table.to_numpy()
    order = None if values.dtype.kind == "b" else _order(table.dtypes.tolist())
    return _Cells(values.ravel(), row, column, patients, table.columns, order, weights, notes)


def groups(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the names in a column in order of appearance. Case, stray spaces and a full stop are forgiven."""
    if (absent := blank(column)).any():
        raise InputError(f"Column {column.name!r} is blank in {rows(column, absent)}. Fill or remove them.")
    code, names = pd.factorize(column)
    if not pd.api.types.is_numeric_dtype(names):
        words = (normalize("NFKC", str(name)).casefold().split() for name in names)
        merged, _ = pd.factorize(pd.Index([" ".join(each).rstrip(".") for each in words]))
        code, names = merged[code], names[np.unique(merged, return_index=True)[1]]
        names = [name.strip() if isinstance(name, str) else name for name in names]
    elif not np.isfinite(names).all():
        raise InputError(f"Column {column.name!r} is infinite in {rows(column, np.isinf(column))}. Correct them.")
    elif (names == np.round(names)).all():
        names = names.astype(int)  # an empty row turns a column of whole numbers into floats
    return code, pd.Index(names, name=column.name)


def _long(table: pd.DataFrame, patient: Any, rater: Any, grade: Any, bad_rows: str) -> _Cells:
    """The cells of a table with one rating a row."""
    who, by, given = (named(table, name) for name in (patient, rater, grade))
    if len({who.name, by.name, given.name}) < 3:
        raise InputError("patient=, rater= and grade= must name three different columns.")
    wanted = {"patient": who, "rater": by, "grade": given}
    found = read_table(None, wanted, outcome="grade", bad_rows=bad_rows, optional=["grade"])
    (who, by, given), notes = found.columns.values(), found.notes
    (row, patients), (column, raters) = groups(who), groups(by)
    if repeats := len(row) - len(pd.unique(row * len(raters) + column)):
        notes += (f"Treated {counted(repeats, 'repeated reading')} as independent, given the class.",)
    return _Cells(given.to_numpy(), row, column, patients, raters, _order([given.dtype]), notes=notes)
