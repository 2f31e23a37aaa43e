"""The reader behind every topic: line up the columns, apply `missing`, and refuse or drop the `bad_rows`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, listing, require_choice
from clinedu.tables.columns import blank, gather, rows, tidy
from clinedu.tables.covariates import as_table
from clinedu.tables.grades import lacks_none
from clinedu.tables.missing import NONE_ADVICE, blanked, declared, may_hold_codes, query_codes


@dataclass(frozen=True)
class Table:
    """The `columns` that a fit asked for by keyword, its `features`, and `notes` on what was left out."""

    columns: dict[str, pd.Series]
    features: pd.DataFrame
    outcome: str
    bad_rows: str
    notes: tuple[str, ...]

    def without(self, faults: Mapping[str, np.ndarray], advice: str = "") -> "Table":
        """Refuse the rows that have any of these faults or, if `bad_rows` is "drop", leave them out and say so."""
        faults = {fault: mask for fault, mask in faults.items() if mask.any()}
        if not faults:
            return self
        bad, outcome = np.logical_or.reduce(list(faults.values())), self.columns[self.outcome]
        places = "; ".join(f"{fault} in {rows(outcome, mask)}" for fault, mask in list(faults.items())[:8])
        if self.bad_rows == "refuse" or bad.all():
            raise InputError(
                f"{places[0].upper()}{places[1:]}. {advice}Correct them if you can. bad_rows='drop' leaves them out, "
                f"which biases the estimate if one outcome is lost more often than another. {_by_outcome(outcome, bad)}"
            )
        note = f"Left out {counted(int(bad.sum()), 'row')}: {places}. {_by_outcome(outcome, bad)}"
        columns = {keyword: column[~bad] for keyword, column in self.columns.items()}
        return replace(self, columns=columns, features=self.features[~bad], notes=(*self.notes, note))


def _by_outcome(outcome: pd.Series, bad: np.ndarray) -> str:
    position, found = pd.factorize(outcome, use_na_sentinel=False)
    spelt = ["blank" if label is None else label for label in map(tidy, found)]
    labels = np.array([f"{label:g}" if isinstance(label, float) else str(label) for label in spelt])
    tally = pd.Series(bad).groupby(labels[position]).agg(["sum", "size"]).sort_values("sum", ascending=False)
    shares = [f"{lost:,} of {size:,} with {label}" for label, lost, size in tally.head(8).itertuples()]
    return f"By {outcome.name!r}, they are {', '.join(shares)}."


def _gathered(features: Any, data: pd.DataFrame | None, wanted: Mapping[str, Any]) -> tuple[pd.DataFrame, dict, int]:
    """`columns.gather`, with a table of features (or None) lined up beside the other columns."""
    if features is None:
        found, dropped = gather(data, **wanted)
        return pd.DataFrame(index=next(iter(found.values())).index), found, dropped
    table = as_table(features, data)
    # One column stands in for the table: each row's position, or a blank if the whole row is blank.
    position, empty = np.arange(len(table), dtype=float), np.ones(len(table), dtype=bool)
    for _, column in table.items():
        empty &= blank(column)
        if not empty.any():
            break
    position[empty] = np.nan
    indexed = isinstance(features, pd.DataFrame | pd.Series) or not table.index.equals(pd.RangeIndex(len(table)))
    found, dropped = gather(data, **wanted, features=pd.Series(position, table.index) if indexed else position)
    kept = found.pop("features")
    if dropped:
        table = table.reset_index(drop=True).reindex(kept.fillna(-1).astype(int))
    return (table if table.index.equals(kept.index) else table.set_axis(kept.index)), found, dropped


def _doubtful(features: pd.DataFrame) -> list[pd.Series]:
    """The features that may have blanks or codes. Plain numbers are cleared all at once, by their range."""
    values = np.asfortranarray(features.to_numpy())
    if values.dtype.kind not in "biuf":
        return [column for _, column in features.items()]
    ranges = zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
    return [features.iloc[:, k] for k, (low, high) in enumerate(ranges) if may_hold_codes(low, high)]


def read_table(
    data: pd.DataFrame | None,
    columns: Mapping[str, Any],
    features: Any = None,
    *,
    outcome: str,
    missing: Any = None,
    bad_rows: str = "refuse",
    measured: Collection[str] = (),
    differences: Collection[str] = (),
    optional: Collection[str] = (),
) -> Table:
    """Read arrays, or columns of `data` by name. Wholly empty rows are left out, and counted.

    Parameters
    ----------
    columns, features
        What each of the caller's keywords was given, and any table of covariates.
    outcome
        The keyword by whose values dropped rows are described.
    missing
        The user's codes for a missing value: one, a list, or a mapping from columns to either. Any other number that
        looks like such a code is queried, in the features and the `measured` columns or `differences`. An empty list
        says that there are none.
    bad_rows
        "refuse" or "drop", for a row with a blank in a column that is not `optional`. "features" may be optional too.
    """
    require_choice("bad_rows", bad_rows, ("refuse", "drop"))
    table, found, empty = _gathered(features, data, columns)
    notes = [f"Left out {counted(empty, 'empty row')}."] if empty else []
    if missing is not None:
        everything = [*found.values(), *(column for _, column in table.items())]
        if isinstance(missing, Mapping):
            known = [tidy(column.name) for column in everything] + [tidy(name) for name in getattr(data, "columns", ())]
            if unknown := [name for name in missing if tidy(name) not in known]:
                names = listing((column.name for column in everything), 20)
                raise InputError(f"missing names {listing(unknown)}, but the columns are {names}.")
        cleaned, kept = zip(*(blanked(column, missing) for column in everything), strict=True)
        notes += [note for each in kept for note in each]
        found = dict(zip(found, cleaned, strict=False))
        if len(table.columns):
            table = pd.concat(cleaned[len(found) :], axis=1)
    doubtful = [("features", column) for column in _doubtful(table)]
    faults = {}
    for keyword, column in [*found.items(), *doubtful]:
        queried = keyword in (*measured, *differences, "features") and declared(missing, column.name) != []
        if queried:
            query_codes(column, difference=keyword in differences)
        if keyword not in optional and (gaps := blank(column)).any():
            faults[f"column {column.name!r} is blank"] = gaps
            if queried and declared(missing, column.name) is None and lacks_none(column):
                raise InputError(
                    f"Column {column.name!r} is blank in {rows(column, gaps)}, and has no grade 'none'. {NONE_ADVICE} "
                    f"If they are truly missing, pass missing={{{column.name!r}: []}} and bad_rows='drop'."
                )
    return Table(found, table, outcome, bad_rows, tuple(notes)).without(faults)
