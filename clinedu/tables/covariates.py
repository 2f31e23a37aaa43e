"""A table of numeric, yes/no and categorical features, as a design matrix with named columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, listing
from clinedu.tables.columns import YES_NO, is_yes_no, named, numbers, rows, tidy
from clinedu.tables.design import Design

MOST_LEVELS = 100
MOST_COLUMNS = 500


def as_table(features: Any, data: pd.DataFrame | None = None) -> pd.DataFrame:
    """Features as a DataFrame, from a table, an array, a mapping, or names of columns in `data`.

    An array's columns are called x1, x2, ... A mapping of single values is one patient.
    """
    if isinstance(features, str):
        features = [features]
    if isinstance(features, list | tuple | pd.Index) and len(features) and isinstance(features[0], str):
        if not isinstance(data, pd.DataFrame):
            raise InputError(f"{listing(features)} looks like column names. Pass the table as data=.")
        return pd.concat([named(data, name) for name in features], axis=1)
    if isinstance(features, pd.DataFrame):
        return features
    if isinstance(features, pd.Series):
        return features.to_frame("x1" if features.name is None else features.name)
    try:
        if isinstance(features, Mapping):
            return pd.DataFrame(features if any(np.ndim(value) for value in features.values()) else [features])
        table = pd.DataFrame(features, copy=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"The features must have a row for each patient and a column for each: {error}") from None
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = [f"x{k + 1}" for k in range(table.shape[1])]
    return table


def _level(label: object) -> Any:
    """`tidy`, and blind to a final full stop, which would add a category."""
    spelt = tidy(label)
    return (spelt.rstrip(".") or spelt) if isinstance(spelt, str) else spelt


@dataclass(frozen=True)
class Feature:
    """How one column is encoded.

    `kind` is "number", "indicator" (numbers that were all 0 or 1), "yes/no" or "category". A category has
    a column for each of its `levels` after the first, which is the reference.
    """

    name: Any
    kind: str = "number"
    levels: tuple[Any, ...] = ()

    @classmethod
    def learn(cls, column: pd.Series) -> "Feature":
        """Decide what kind of feature a column is, from the entries that are not blank."""
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        if not declared and column.dtype.kind in "biufmM":
            values = numbers(column, allow_blank=True)
            return cls(column.name, "indicator" if np.isin(values[~np.isnan(values)], (0, 1)).all() else "number")
        found = column.cat.remove_unused_categories().cat.categories if declared else column.unique()
        labels = [label for label in dict.fromkeys(map(_level, found)) if label is not None]
        words = [label for label in labels if not isinstance(label, int | float | np.number | np.bool_)]
        if not declared and not words:
            return cls(column.name, "indicator" if set(labels) <= {0, 1} else "number")
        if is_yes_no(labels):
            return cls(column.name, "yes/no")
        digits = [word for word in words if isinstance(word, str) and not word.strip("0123456789,.<>=%+- ")]
        if not declared and (len(words) < len(labels) or any("," in word for word in digits)):
            try:
                numbers(column, allow_blank=True)
            except InputError as error:
                raise InputError(f"{error} If these are categories, say so with .astype('category').") from None
        if len(labels) > MOST_LEVELS:
            raise InputError(
                f"Column {column.name!r} has {len(labels):,} different labels, and the limit is {MOST_LEVELS}. "
                "Group them, or leave the column out if it identifies patients."
            )
        return cls(column.name, "category", tuple(labels if declared else sorted(labels, key=str)))

    @property
    def labels(self) -> list[str]:
        """Its levels, as text."""
        return [f"{level:g}" if isinstance(level, float) else str(level) for level in self.levels]

    def encode(self, column: pd.Series, *, allow_blank: bool = False) -> np.ndarray:
        """Its values or, for a category, the places of its levels. A blank is NaN, where that is allowed."""
        if self.kind == "number" or (self.kind == "indicator" and column.dtype.kind in "biuf"):
            return numbers(column, allow_blank=allow_blank)
        position, labels = pd.factorize(column, use_na_sentinel=False)
        known = {level: k for k, level in enumerate(self.levels)} if self.levels else YES_NO
        codes = np.array([-1 if tidy(label) is None else known.get(_level(label), -2) for label in labels], dtype=int)
        codes = codes[position]
        if (codes == -2).any():
            raise InputError(
                f"Column {column.name!r} has {listing(column[codes == -2].unique(), 4)} in "
                f"{rows(column, codes == -2)}, but the model knows only {listing(self.levels or ('yes', 'no'), 12)}."
            )
        if (codes == -1).any() and not allow_blank:
            raise InputError(f"Column {column.name!r} is blank in {rows(column, codes == -1)}. Fill or remove them.")
        return np.where(codes < 0, np.nan, codes)


def _plain(table: pd.DataFrame) -> np.ndarray | None:
    """The table's values, if they are all finite numbers. Most tables are, and need no look at each column."""
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in table.dtypes):
        return None
    values = table.to_numpy(dtype=float)
    return values if np.isfinite(values).all() else None


@dataclass(frozen=True)
class Encoding:
    """How a table becomes a design matrix, kept so that new patients are encoded in the same way.

    >>> table = pd.DataFrame({"age": [50, 60, 70], "smokes": ["Yes", "no", "NO"], "ward": ["B", "A", "c"]})
    >>> encoding, matrix = Encoding.learn(table)
    >>> encoding.names
    ['age', 'smokes', 'ward: b', 'ward: c']
    >>> encoding.matrix({"age": 55, "smokes": True, "ward": " b"}).tolist()
    [[55.0, 1.0, 1.0, 0.0]]
    """

    features: tuple[Feature, ...]
    design: Design | None = None  # None where each feature is one column, as it stands

    @classmethod
    def learn(
        cls, table: pd.DataFrame, formula: str | None = None, *, allow_blank: bool = False
    ) -> tuple["Encoding", np.ndarray]:
        """The encoding of every column of a table, or of a `formula` in them, and the table's own design matrix."""
        if table.columns.has_duplicates:
            raise InputError(f"{listing(table.columns[table.columns.duplicated()].unique())} is given more than once.")
        values = _plain(table)
        if values is None:
            encoding = cls(tuple(Feature.learn(column) for _, column in table.items()))
        else:
            binary = (x[0] in (0, 1) and ((x == 0) | (x == 1)).all() for x in values.T)
            kinds = ("indicator" if flag else "number" for flag in binary)
            encoding = cls(tuple(map(Feature, table.columns.tolist(), kinds)))
        if values is None:
            values = encoding._values(table, allow_blank)
        if formula or any(len(feature.levels) > 1 for feature in encoding.features):
            levels = {feature.name: feature.labels for feature in encoding.features}
            encoding = cls(encoding.features, Design.of(levels, values, formula))
        if len(encoding.names) > MOST_COLUMNS:
            raise InputError(f"The features make {len(encoding.names):,} columns, and the limit is {MOST_COLUMNS}.")
        return encoding, encoding.design.matrix(values, table.index) if encoding.design else values

    @property
    def names(self) -> list[str]:
        """The names of the design matrix's columns."""
        return self.design.names if self.design else [str(feature.name) for feature in self.features]

    @property
    def uses(self) -> np.ndarray:
        """``uses[column, feature]``: whether that column of the design matrix is made from that feature."""
        return self.design.uses if self.design else np.eye(len(self.features), dtype=bool)

    @property
    def owners(self) -> np.ndarray:
        """For each column of the design matrix, the position of the last feature that it is made from."""
        return (self.uses * np.arange(len(self.features))).max(axis=1, initial=0)

    def _values(self, table: pd.DataFrame, allow_blank: bool) -> np.ndarray:
        parts = [feature.encode(named(table, feature.name), allow_blank=allow_blank) for feature in self.features]
        return np.reshape(parts, (len(parts), len(table))).T

    def matrix(self, patients: Any, *, allow_blank: bool = False) -> np.ndarray:
        """The design matrix of new patients. A table's columns are found by name, and an array's by position."""
        table = as_table(patients)
        if not isinstance(patients, pd.DataFrame | Mapping) and table.columns[:1].tolist() in (["x1"], []):
            if table.shape[1] != len(self.features):
                expected = listing(feature.name for feature in self.features)
                raise InputError(f"Expected a column for each of {expected}; got shape {table.shape}.")
            table = table.set_axis([feature.name for feature in self.features], axis=1)
        values = self._values(table, allow_blank)
        return self.design.matrix(values, table.index) if self.design else values


def constant(spread: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Which columns have a standard deviation that is mere rounding error beside the `size` of their mean."""
    return spread <= 1e-11 * np.abs(size)


def require_independent(scatter: np.ndarray, names: Sequence[str], *, where: str = "") -> None:
    """Refuse constant or collinear columns by name, given the sums of squares and products about their means.

    A constant column must have an exact zero on the diagonal. `where` ends the first clause of a message.
    """
    spread = np.sqrt(np.diag(scatter))
    if not spread.all():
        flat = [name for name, value in zip(names, spread, strict=True) if not value]
        raise NoEstimateError(
            f"{listing(flat)} {'is' if len(flat) == 1 else 'are'} constant{where}, so no coefficient can be "
            "estimated. Leave out constant columns: the model supplies its own intercept or cut-offs."
        )
    sizes, directions = np.linalg.eigh(scatter / spread / spread[:, None])
    if (sizes < 1e-11).any():
        involved = np.abs(directions[:, sizes < 1e-11]).max(axis=1) > 1e-4
        raise NoEstimateError(
            f"{listing((name for name, flag in zip(names, involved, strict=True) if flag), 20)} are collinear{where}: "
            f"each follows from the others, so their effects cannot be told apart. Leave out {(sizes < 1e-11).sum()}."
        )


def require_full_rank(matrix: np.ndarray, names: Sequence[str]) -> None:
    """Refuse a design matrix with columns that are constant, or collinear once an intercept is added."""
    mean = matrix.mean(axis=0)
    centred = matrix - mean
    centred[:, constant(centred.std(axis=0), mean)] = 0
    require_independent(centred.T @ centred, names)
