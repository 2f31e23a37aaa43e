"""Ordinal regression with any number of levels: one stage of the model, and useful by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, counted, listing
from clinedu.multistage.intervals import Intervals, Stage
from clinedu.multistage.links import LINKS, link_named
from clinedu.multistage.proportional import ParallelTest, parallel_test, too_large
from clinedu.multistage.solver import Estimates, solve
from clinedu.tables.columns import YES_NO, is_yes_no, numbers, rows, tidy
from clinedu.tables.covariates import Encoding, as_table
from clinedu.tables.design import split_formula
from clinedu.tables.grades import rungs
from clinedu.tables.reader import read_table

MOST_LEVELS = 500


@dataclass(frozen=True, repr=False, eq=False)
class OrdinalFit(Estimates):
    """The result of `clinedu.multistage.fit_ordinal`. `levels` runs from the lowest to the highest."""

    levels: tuple[Any, ...]
    patients: int
    encoding: Encoding
    notes: tuple[str, ...]
    _stage: Stage

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """The factor by which a unit of each feature multiplies the odds of a higher level, with its interval."""
        if self.link != "logit":
            raise InputError(f"Only the logit link has odds ratios, and this fit's is {self.link}.")
        with np.errstate(over="ignore"):
            table = np.exp(self.summary(level).iloc[: self.width][["estimate", "low", "high"]])
        return table.rename(columns={"estimate": "odds ratio"})

    def test_proportional_odds(self) -> ParallelTest:
        """The score test that each feature has the same coefficient at every cut-off."""
        return parallel_test(self._stage, LINKS[self.link], self.point, self.names[: self.width])

    def _shown(self) -> pd.DataFrame:
        table = super()._shown()
        if self.link == "logit" and self.width:
            ratios = np.full((len(table), 3), np.nan)
            ratios[: self.width] = self.odds_ratios()
            table[["odds ratio", "its low", "its high"]] = ratios
        return table

    def probabilities(self, X: Any) -> pd.DataFrame:
        """The chance of each level, for each new patient."""
        score = self.encoding.matrix(X) @ self.point[: self.width]
        below = LINKS[self.link].cdf(self.point[self.width :] - score[:, None])
        return pd.DataFrame(np.diff(below, prepend=0, append=1), as_table(X).index, list(self.levels))

    def predict(self, X: Any) -> pd.Series:
        """The most probable level for each new patient."""
        return self.probabilities(X).idxmax(axis=1)

    def _heading(self) -> str:
        return f"{super()._heading()}: {counted(self.patients, 'patient')}, {len(self.levels)} levels"

    def _remarks(self) -> list[str]:
        remarks = super()._remarks()
        if self.width and len(self.levels) > 2 and not too_large(self._stage):
            remarks.append(self.test_proportional_odds().verdict)
        return [*remarks, *self.notes]


def _ranked(y: pd.Series, levels: Sequence[Any] | None) -> tuple[np.ndarray, list[Any]]:
    """Each patient's place among the levels, and the levels in order."""
    position, found = pd.factorize(y.to_numpy() if isinstance(y.dtype, np.dtype) else y)
    if len(found) > 4 * MOST_LEVELS:
        raise InputError(f"Column {y.name!r} has {len(found):,} values, and the limit is {MOST_LEVELS}. Group them.")
    spelt = [tidy(label) for label in found.tolist()]
    if levels is None and isinstance(y.dtype, pd.CategoricalDtype) and y.cat.ordered:
        levels = y.cat.categories.tolist()
    if levels is None and all(isinstance(label, int | float | np.number) for label in spelt):
        if not np.isfinite(spelt).all():
            numbers(y)  # refuses them by row
        levels = [int(label) if float(label).is_integer() else label for label in sorted(set(spelt))]
    if levels is None and is_yes_no(spelt):
        return np.array([YES_NO[label] for label in spelt])[position], ["no", "yes"]
    if levels is None and (rung := rungs(spelt)):
        names = {rung[label]: str(given).strip() for label, given in zip(spelt[::-1], found[::-1], strict=True)}
        order = sorted(names)
        return np.array([order.index(rung[label]) for label in spelt])[position], [names[j] for j in order]
    if levels is None:
        raise InputError(f"The order of {listing(found, 12)} is unclear. List them from the lowest as levels=[...].")
    place = {tidy(level): k for k, level in enumerate(levels)}
    if len(place) < len(levels) or len(place) > MOST_LEVELS:
        raise InputError(f"Expected at most {MOST_LEVELS} levels, all different; got {listing(levels)}.")
    if strays := [label for label in spelt if label not in place]:
        raise InputError(f"Column {y.name!r} has {listing(strays)}, but the levels are {listing(levels, 12)}.")
    return np.array([place[label] for label in spelt])[position], list(levels)


def fit_ordinal(
    y: Any,
    X: Any = None,
    link: str = "logit",
    counts: Any = None,
    *,
    data: pd.DataFrame | None = None,
    levels: Sequence[Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> OrdinalFit:
    """Fit P(Y ≤ j) = F(cut-off j − x·β). The lesson "Ordinal regression" derives its likelihood.

    Parameters
    ----------
    y
        Numbers, an ordered categorical, yes/no, low to high, none to severe, or words whose order
        `levels` gives. A column name goes with `data`.
    X
        Numeric, yes/no or categorical features, with no intercept: a table, an array, names in `data`, or a formula
        in them, such as "age * sex".
    link
        F is "logit", "probit", "cloglog" or "cauchit".
    counts
        How many patients each row stands for.
    missing, bad_rows
        Codes for a missing value: one, a list, or a mapping from columns to either. A number that looks like one is
        queried. A row with a blank is refused, unless `bad_rows` is "drop".

    Raises
    ------
    NoEstimateError
        Where features are constant or collinear, or separate the levels.

    Examples
    --------
    >>> table = fit_ordinal([0, 1, 0, 1], {"treated": [0, 0, 1, 1]}, counts=[30, 10, 20, 20])
    >>> print(f"odds ratio {np.exp(table.coef['treated']):.2f}")
    odds ratio 3.00
    """
    noise = link_named(link)
    X, formula = split_formula(X, data)
    given = read_table(
        data, {"y": y} if counts is None else {"y": y, "counts": counts}, X, outcome="y", missing=missing,
        bad_rows=bad_rows, measured=["y"] if levels is None else [],
    )  # fmt: skip
    table, found = given.features, given.columns
    label, order = _ranked(found["y"], levels)
    encoding, x = Encoding.learn(table, formula)
    if counts is not None:
        counts = numbers(found["counts"])
        if (bad := (counts < 0) | (counts % 1 != 0)).any():
            raise InputError(f"counts must be whole numbers, and not negative: see {rows(found['counts'], bad)}.")
        x, label, counts = x[counts > 0], label[counts > 0], counts[counts > 0]
    seen, notes = np.bincount(label, minlength=len(order)) > 0, given.notes
    if seen.sum() < 2:
        raise NoEstimateError(f"Column {found['y'].name!r} must take at least two levels, but takes {seen.sum()}.")
    if not seen.all():
        notes += (f"Left out the levels that nobody has: {listing(order[k] for k in np.flatnonzero(~seen))}.",)
        label, order = (seen.cumsum() - 1)[label], [order[k] for k in np.flatnonzero(seen)]
    names = [*encoding.names, *(f"{low}|{high}" for low, high in pairwise(order))]
    stage = Stage(x, label, len(order), counts=counts)
    return OrdinalFit(
        **solve(Intervals.of([stage]), noise, names),
        levels=tuple(order),
        patients=len(x) if counts is None else int(counts.sum()),
        encoding=encoding,
        notes=notes,
        _stage=stage,
    )
