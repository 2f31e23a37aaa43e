"""Design matrices by formulaic: indicators for categories, and formulas such as "age * sex".

formulaic is imported where it is used, because features that are all numbers do not need it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, listing
from clinedu.tables.columns import rows, tidy

_TRANSFORMED = re.compile(r"\b(?:bs|cr|cs|cc|poly|center|scale|standardize|C)\(([^\W\d]\w*)[,)]")


def _terms(formula: str) -> Any:
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    try:
        terms = Formula(formula)
    except (FormulaicError, SyntaxError) as error:
        raise InputError(f"Could not read the formula {formula!r}: {str(error).splitlines()[0]}") from None
    if not isinstance(terms, SimpleFormula) or "1" not in map(str, terms):
        raise InputError(f"Give the covariates alone, as in 'age * sex', with no outcome and no -1; got {formula!r}.")
    return terms


def _variables(terms: Any) -> list[str]:
    """The columns that the terms use. formulaic leaves out the first argument of a transform such as bs(age)."""
    inside = {name for term in terms for name in _TRANSFORMED.findall(str(term))}
    return sorted(inside | {str(name) for name in terms.required_variables})


def split_formula(features: Any, data: Any) -> tuple[Any, str | None]:
    """The names of the columns that a formula, or a list of names and terms, needs; and the whole as one formula.

    Anything else comes back as it is, with None.

    >>> split_formula(["sex", "age:sex"], pd.DataFrame(columns=["age", "sex"]))
    (['sex', 'age'], '`sex` + age:sex')
    """
    entries = [features] if isinstance(features, str) else features
    if not isinstance(entries, list | tuple) or not isinstance(data, pd.DataFrame):
        return features, None
    columns = {tidy(name) for name in data.columns}
    is_term = [
        isinstance(entry, str) and tidy(entry) not in columns and re.search(r"[~+*:(]", entry) for entry in entries
    ]
    if not any(is_term):
        return features, None
    parts = [
        entry.strip().removeprefix("~") if term else f"`{entry}`" for entry, term in zip(entries, is_term, strict=True)
    ]
    formula = " + ".join(parts)
    return sorted(_variables(_terms(formula)), key=formula.find), formula


@dataclass(frozen=True)
class Design:
    """A formula's columns, less the intercept, in order of the last feature that each `uses`.

    `levels` lists each feature's levels, or none for a number. `stand_in` has a value of each to put in its blanks.
    """

    levels: dict[str, Sequence[str]]
    stand_in: np.ndarray
    spec: Any
    order: np.ndarray
    names: list[str]
    uses: np.ndarray

    @classmethod
    def of(cls, features: Mapping[Any, Sequence[str]], values: np.ndarray, formula: str | None) -> "Design":
        """Learn from ``values[patient, feature]``. Without a formula, each feature is a term."""
        from formulaic.errors import FormulaicError

        if formula is None:
            keys = [f"x{k}" for k in range(len(features))]
        else:
            spelling = {tidy(name): name for name in _variables(_terms(formula))}
            keys = [spelling[tidy(name)] for name in features]
        levels = dict(zip(keys, features.values(), strict=True))
        stand_in = np.nan_to_num(values[np.isnan(values).argmin(axis=0), np.arange(len(keys))])
        try:
            with np.errstate(all="ignore"):
                frame = _frame(levels, values, stand_in)
                spec = _terms(formula or " + ".join(keys)).get_model_matrix(frame, na_action="ignore").model_spec
        except (FormulaicError, ValueError, TypeError) as error:
            raise InputError(f"Could not apply the formula {formula!r}: {str(error).splitlines()[0]}") from None
        uses = np.zeros((len(spec.column_names), len(keys)), dtype=bool)
        for term, columns in spec.term_indices.items():
            uses[columns] = [key in spec.term_variables[term] for key in keys]
        order = 1 + np.argsort((uses * np.arange(len(keys))).max(axis=1)[1:], kind="stable")
        shown = dict(zip(keys, map(str, features), strict=True))
        names = [_readable(spec.column_names[k], shown, levels) for k in order]
        return cls(levels, stand_in, spec, order, names, uses[order])

    def matrix(self, values: np.ndarray, index: pd.Index) -> np.ndarray:
        """The design matrix, with NaN in each column that is made from a blank."""
        with np.errstate(all="ignore"):
            whole = self.spec.get_model_matrix(_frame(self.levels, values, self.stand_in))
        matrix, unknown = whole.to_numpy(dtype=float)[:, self.order], np.isnan(values) @ self.uses.T
        if (bad := ~np.isfinite(matrix) & ~unknown).any():
            names = listing(np.array(self.names)[bad.any(axis=0)].tolist())
            raise InputError(f"{names} is not a finite number in {rows(index.to_series(), bad.any(axis=1))}.")
        matrix[unknown] = np.nan
        return matrix


def _frame(levels: Mapping[str, Sequence[str]], values: np.ndarray, stand_in: np.ndarray) -> pd.DataFrame:
    """The features as formulaic takes them. Levels go by number, so that a user's label is never parsed."""
    filled = np.where(np.isnan(values), stand_in, values)
    return pd.DataFrame({
        key: pd.Categorical(column.astype(int), range(len(labels))) if len(labels) > 1 else column
        for (key, labels), column in zip(levels.items(), filled.T, strict=True)
    })  # fmt: skip


def _readable(name: str, shown: Mapping[str, str], levels: Mapping[str, Sequence[str]]) -> str:
    """From formulaic's "age:sex[T.1]" to "age × sex: male"."""
    factors = []
    for factor in [name] if name in shown else re.split(r":(?![^(]*\))", name):
        match = re.fullmatch(r"(.*)\[(?:T\.)?(\d+)\]", factor)
        if match and levels.get(match[1]):
            factors.append(f"{shown[match[1]]}: {levels[match[1]][int(match[2])]}")
        else:
            factors.append(shown.get(factor, factor))
    return " × ".join(factors)
