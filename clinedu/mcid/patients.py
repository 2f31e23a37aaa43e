"""Change scores, anchors and covariates as people keep them."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, counted, listing, require_choice
from clinedu.tables.columns import YES_NO, is_yes_no, named, numbers, tidy
from clinedu.tables.covariates import Encoding
from clinedu.tables.design import split_formula
from clinedu.tables.reader import read_table

ANSWERS = {**YES_NO, "improved": 1, "not improved": 0, "unimproved": 0, "better": 1, "not better": 0}
MOST_GROUPS = 20
_COMPARISONS = {
    ">=": operator.ge, "≥": operator.ge, "<=": operator.le, "≤": operator.le,
    ">": operator.gt, "<": operator.lt, "==": operator.eq, "=": operator.eq,
}  # fmt: skip
_RULE = re.compile(rf"\s*({'|'.join(_COMPARISONS)})(.+)")


def among(column: pd.Series, wanted: Any, keyword: str) -> np.ndarray:
    """Which entries are the wanted label or labels, or pass a comparison such as ">= 4"."""
    position, found = pd.factorize(column)
    labels = [tidy(label) for label in found]
    declared = [tidy(label) for label in getattr(column.dtype, "categories", ())]
    rule = _RULE.fullmatch(wanted) if isinstance(wanted, str) and tidy(wanted) not in labels else None
    if rule:
        compare, edge = _COMPARISONS[rule[1]], tidy(rule[2])
        if getattr(column.dtype, "ordered", False) and isinstance(edge, str) and edge in declared:
            return compare(column.cat.codes.to_numpy(), declared.index(edge))
        if isinstance(edge, float):
            return compare(numbers(column), edge)
        if compare is not operator.eq:
            raise InputError(
                f"{keyword}={wanted!r} needs a number, or a level of an ordered categorical column. "
                f"Otherwise give a list of labels. Those in column {column.name!r} are {listing(found, 12)}."
            )
        wanted = rule[2]
    wanted = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else list(wanted)
    spelt = [tidy(label) for label in wanted]
    if is_yes_no(labels) and set(spelt) <= set(YES_NO):
        labels, spelt = [YES_NO[label] for label in labels], [YES_NO[label] for label in spelt]
    absent = [given for given, label in zip(wanted, spelt, strict=True) if label not in labels + declared]
    if absent or not wanted:
        raise InputError(
            f"{keyword} names {listing(absent) or 'nothing'}, but column {column.name!r} has only {listing(found, 12)}."
        )
    return np.array([label in spelt for label in labels])[position]


def groups_of(column: pd.Series) -> dict[str, np.ndarray]:
    """A mask for each level, the last first, so that a difference is treated less control as the slope is."""
    _, z = Encoding.learn(column.to_frame())
    kinds, first, kind = np.unique(z @ np.arange(1, z.shape[1] + 1), return_index=True, return_inverse=True)
    if len(kinds) > MOST_GROUPS:
        raise InputError(f"Column {column.name!r} has {len(kinds):,} values, and the limit is {MOST_GROUPS} groups.")
    return {f"{column.name} = {str(column.iloc[first[k]]).strip()}": kind == k for k in reversed(range(len(kinds)))}


def _improved(anchor: pd.Series, rule: Any) -> np.ndarray:
    if rule is not None:
        return among(anchor, rule, "improved_if")
    position, found = pd.factorize(anchor)
    labels = [tidy(label) for label in found]
    if not set(labels) <= set(ANSWERS) or not is_yes_no(set(labels) & set(YES_NO)):
        raise InputError(
            f"Column {anchor.name!r} is not a yes/no anchor: it has {listing(found, 12)}. Say which answers mean "
            "improved, as in improved_if='>= 4' or improved_if=['a little better', 'much better']."
        )
    return np.array([ANSWERS[label] for label in labels], dtype=bool)[position]


@dataclass(frozen=True)
class Patients:
    """`x` is the change times `sign`, so that higher is better. `y` is 1 or -1, and `z` the encoded covariates."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    sign: int
    table: pd.DataFrame
    encoding: Encoding
    columns: dict[str, pd.Series]
    notes: tuple[str, ...]

    @property
    def share(self) -> float:
        """The share who improved."""
        return float((self.y > 0).mean())

    def group(self, members: Any) -> np.ndarray:
        """A mask from None (everyone), a mapping of covariates to values, or a True or False for each patient."""
        if members is None:
            return np.ones(len(self.x), dtype=bool)
        if isinstance(members, Mapping):
            mask = self.group(None)
            for name, wanted in members.items():
                if not len(self.table.columns):
                    raise InputError(f"This fit has no covariates. Fit again with {name!r} among them.")
                mask &= among(named(self.table, name), wanted, "The group")
        else:
            if isinstance(members, pd.Series) and not members.index.equals(self.table.index):
                members = members.reindex(self.table.index) if members.index.is_unique else members.iloc[:0]
            mask = np.asarray(members)
            if mask.dtype != bool or mask.shape != self.x.shape:
                raise InputError(
                    f"A group is a mapping such as {{'treatment': 1}}, or True or False for each of the "
                    f"{counted(len(self.x), 'patient')} in the fit."
                )
        if not mask.any():
            raise InputError("There is nobody in this group.")
        return mask


def read(
    change: Any,
    improved: Any,
    covariates: Any,
    data: pd.DataFrame | None,
    improved_if: Any,
    better: str,
    *,
    missing: Any = None,
    bad_rows: str = "refuse",
    **more: Any,
) -> Patients:
    """Line up and check the columns. `more` are further columns, which are kept as they are."""
    require_choice("better", better, ["higher", "lower"])
    if isinstance(covariates, list | tuple) and not covariates:
        covariates = None
    covariates, formula = split_formula(covariates, data)
    found = read_table(
        data, {"change": change, "improved": improved, **more}, covariates, outcome="improved", missing=missing,
        bad_rows=bad_rows, measured=["improved", *more], differences=["change"],
    )  # fmt: skip
    table, columns = found.features, found.columns
    sign = 1 if better == "higher" else -1
    x, yes = sign * numbers(columns["change"]), _improved(columns["improved"], improved_if)
    if min(yes.sum(), (~yes).sum()) < 2:
        raise NoEstimateError(
            f"{yes.sum():,} of {counted(len(yes), 'patient')} improved. An MCID separates those who improved from "
            "those who did not, so it needs at least two of each. Check the anchor, and improved_if."
        )
    if not np.ptp(x):
        raise NoEstimateError(
            f"Column {columns['change'].name!r} is constant, so no threshold can divide the patients."
        )
    encoding, z = Encoding.learn(table, formula) if len(table.columns) else (Encoding(()), np.empty((len(x), 0)))
    return Patients(x, np.where(yes, 1.0, -1.0), z, sign, table, encoding, columns, found.notes)
