"""A table with one row a patient, read into how far each went and what was decided."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, listing
from clinedu.multistage.intervals import Intervals, Stage
from clinedu.tables.columns import YES_NO, blank, coded, named, numbers, rows, tidy
from clinedu.tables.covariates import Encoding
from clinedu.tables.design import split_formula
from clinedu.tables.grades import lacks_none
from clinedu.tables.missing import NONE_ADVICE, declared
from clinedu.tables.reader import Table, read_table

VOCABULARY = YES_NO | {"positive": 1, "present": 1, "negative": 0, "absent": 0}
LABELS = ("called 0", "sent on", "called 1")
MOST_STAGES = 50
_NOTHING_FOUND = re.compile(r"\b(?:none|no|not|nil|normal|negative|neg|absent|clear|benign|unremarkable|false)\b")


def _with_terms(stages: Any, data: Any) -> tuple[list[list[Any]], str | None]:
    """Each stage's new columns and, if any stage has a term such as "age:duct", the formula for them all."""
    formula = split_formula([entry for stage in stages for entry in stage], data)[1]
    if formula is None:
        return stages, None
    found: list[list[Any]] = []
    for k, stage in enumerate(stages, 1):
        earlier = {tidy(name) for names in found for name in names}
        needed = [split_formula([entry], data)[0] for entry in stage]
        if stale := [entry for entry, names in zip(stage, needed, strict=True) if {*map(tidy, names)} <= earlier]:
            raise InputError(f"Stage {k} lists {listing(stale)}, which is known earlier. List it at that stage.")
        new = {tidy(name): name for names in needed for name in names if tidy(name) not in earlier}
        found.append(list(new.values()))
    return found, formula


@dataclass(frozen=True, eq=False)
class Layout:
    """Which columns of a table mean what. `ends` counts the features that are known after each stage."""

    features: tuple[Any, ...]
    ends: tuple[int, ...]
    decision: Any
    reached: Any
    decisions: Mapping[Any, Any] | None
    formula: str | None = None
    missing: Any = None
    bad_rows: str = "refuse"

    @classmethod
    def of(
        cls,
        stages: Any,
        decision: Any,
        reached: Any,
        decisions: Mapping[Any, Any] | None,
        data: Any = None,
        **options: Any,
    ) -> "Layout":
        """Check the arguments that every multistage fit takes."""
        lists = list | tuple | pd.Index | np.ndarray
        if not (isinstance(stages, lists) and len(stages) and all(isinstance(s, lists) and len(s) for s in stages)):
            raise InputError(
                f'stages must list the new features of each stage, as in [["age", "alt"], ["duct"]]; got {stages!r}.'
            )
        if len(stages) > MOST_STAGES:
            raise InputError(f"There are {len(stages):,} stages, and the limit is {MOST_STAGES}.")
        stages, formula = _with_terms(stages, data)
        features = tuple(name for stage in stages for name in stage)
        if any(np.ndim(name) for name in (decision, reached, *features)):
            raise InputError("Give the names of columns in data for stages, decision and reached, not their values.")
        used = pd.Index([*features, decision])
        if used.has_duplicates:
            raise InputError(
                f"{listing(used[used.duplicated()].unique())} is named more than once. List a feature only at the "
                "stage that collects it, as later stages keep it, and do not list the decision as a feature."
            )
        ends = tuple(np.cumsum([len(stage) for stage in stages]).tolist())
        return cls(features, ends, decision, reached, decisions, formula, **options)

    @property
    def stage_of(self) -> np.ndarray:
        """The stage, counted from 0, that collects each feature."""
        return np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))

    @property
    def cutoff_names(self) -> list[str]:
        """L1, U1, ..., CK."""
        return [f"{end}{k}" for k in range(1, len(self.ends)) for end in "LU"] + [f"C{len(self.ends)}"]

    def columns(self, data: pd.DataFrame) -> pd.DataFrame:
        """A table's features, in order and named as the stages name them."""
        if not isinstance(data, pd.DataFrame):
            raise InputError(f"data must be a pandas DataFrame with one row a patient; got {type(data).__name__}.")
        return pd.concat([named(data, name) for name in self.features], axis=1, keys=self.features)

    def read(self, data: pd.DataFrame, encoding: Encoding | None = None) -> "Patients":
        """The patients in a table. Give the `encoding` of an earlier table to score these with its model."""
        table = self.columns(data)
        others = {"decision": self.decision} | ({} if self.reached is None else {"reached": self.reached})
        found = read_table(
            data, {key: named(data, name) for key, name in others.items()}, table, outcome="decision",
            missing=self.missing, bad_rows=self.bad_rows, optional=["features"],
        )  # fmt: skip
        if self.reached is None and encoding is None:
            self._query_none(found.features)
        found, reached = self._recorded(found)
        table = found.features
        if self.reached is not None:
            table = table.where(self.stage_of < reached[:, None])
        if encoding is None:
            encoding, x = Encoding.learn(table, self.formula, allow_blank=True)
        else:
            x = encoding.matrix(table, allow_blank=True)
        decision = coded(found.columns["decision"], VOCABULARY, self.decisions, keyword="decisions", meanings=(1, 0))
        if not self.decisions and {-1, 0} <= set(map(tidy, found.columns["decision"].unique())):
            raise InputError(f"Column {self.decision!r} has both -1 and 0. If both mean no, give decisions={{-1: 0}}.")
        return Patients(self, encoding, x, reached, decision, found.notes)

    def _query_none(self, table: pd.DataFrame) -> None:
        """A later stage of worded results, none of which says that nothing was found, may have lost its "None"."""
        for stage in range(1, len(self.ends)):
            columns = [table.iloc[:, j] for j in np.flatnonzero(self.stage_of == stage)]
            if all(self._may_have_lost_none(column) for column in columns):
                name = columns[0].name
                raise InputError(
                    f"Column {name!r} has {listing(columns[0].dropna().unique())} and blanks, but no result for "
                    f"nothing found. {NONE_ADVICE} If a blank means that the test was not done, pass "
                    f"missing={{{name!r}: []}}, or give each patient's last stage as reached=."
                )

    def _may_have_lost_none(self, column: pd.Series) -> bool:
        if column.dtype.kind != "O" or declared(self.missing, column.name) is not None or not column.isna().any():
            return False
        labels = {*map(tidy, column.unique())} - {None}
        words = [label for label in labels if isinstance(label, str) and len(label) > 1]
        return bool(words) and not any(_NOTHING_FOUND.search(word) for word in words)

    def _recorded(self, found: Table) -> tuple[Table, np.ndarray]:
        """The patients whose stages are wholly recorded, and the last stage that each reached."""
        table, stated, last = found.features, found.columns.get("reached"), len(self.ends)
        gaps = np.array([blank(column) for _, column in table.items()])
        if stated is None:
            reached = np.ones(len(table), dtype=int)
            for stage, blanks in zip(self.stage_of, gaps, strict=True):
                reached[~blanks] = stage + 1
        else:
            reached = numbers(stated)
            if (bad := ~np.isin(reached, np.arange(1, last + 1))).any():
                raise InputError(f"Column {stated.name!r} must be a stage from 1 to {last}: see {rows(stated, bad)}.")
        owed = gaps & (self.stage_of[:, None] < reached)
        faults = {
            f"stage {stage + 1} is only partly recorded: {name!r} is blank": mask
            for name, stage, mask in zip(self.features, self.stage_of, owed, strict=True)
        }
        advice = ""
        for j in np.flatnonzero(owed.any(axis=1)):
            if declared(self.missing, self.features[j]) is None and lacks_none(table.iloc[:, j]):
                raise InputError(
                    f"Column {self.features[j]!r} is blank in {rows(table, owed[j])}, and has no grade 'none'. "
                    f"{NONE_ADVICE} If they are truly missing, pass missing={{{self.features[j]!r}: []}}."
                )
            if self.stage_of[j] and stated is None:
                advice = "You can give the last stage that counts for each patient as reached=. "
        return found.without(faults, advice), reached[~owed.any(axis=0)].astype(int)


@dataclass(frozen=True, eq=False)
class Patients:
    """The design matrix (NaN where never collected), the last stage reached (from 1), and the decision there."""

    layout: Layout
    encoding: Encoding
    x: np.ndarray
    reached: np.ndarray
    decision: np.ndarray
    notes: tuple[str, ...]

    @property
    def widths(self) -> list[int]:
        """How many columns of `x` are known after each stage."""
        return np.searchsorted(self.encoding.owners, self.layout.ends).tolist()

    @property
    def names(self) -> list[str]:
        """The joint model's parameters."""
        return [*self.encoding.names, *self.layout.cutoff_names]

    def labels(self, stage: int) -> tuple[np.ndarray, np.ndarray]:
        """Who reached a stage (counted from 0), and their places in `LABELS` there."""
        who = np.flatnonzero(self.reached > stage)
        return who, np.where(self.reached[who] > stage + 1, 1, 2 * self.decision[who])

    @property
    def counts(self) -> pd.DataFrame:
        """How many patients had each label at each stage."""
        stages = pd.RangeIndex(1, len(self.layout.ends) + 1, name="stage")
        return pd.DataFrame([np.bincount(self.labels(k - 1)[1], minlength=3) for k in stages], stages, list(LABELS))

    def stages(self) -> list[Stage]:
        """Each stage as an ordinal regression, provided that it has all its labels."""
        found = []
        for k, width in enumerate(self.widths):
            (who, label), last = self.labels(k), k == len(self.widths) - 1
            tally = np.bincount(label, minlength=3)
            if lacking := [LABELS[j] for j in range(3) if not tally[j] and not (last and j == 1)]:
                here = listing(
                    name for name, s in zip(self.layout.features, self.layout.stage_of, strict=True) if s == k
                )
                raise NoEstimateError(
                    f"At stage {k + 1} ({here}), no patient is {' or '.join(lacking)}, so its cut-offs have no "
                    f"estimate. Check column {self.layout.decision!r}, and that later features are blank where they "
                    "were not collected, or merge this stage with its neighbour."
                )
            x = self.x[:, :width] if k == 0 else self.x[who, :width]
            found.append(Stage(x, label // 2 if last else label, 2 if last else 3, who))
        return found

    def intervals(self) -> Intervals:
        """The rows of the joint likelihood."""
        return Intervals.of(self.stages())


def read(
    data: pd.DataFrame,
    stages: Sequence[Sequence[Any]],
    decision: Any,
    reached: Any,
    decisions: Mapping[Any, Any] | None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> Patients:
    """The patients in a table, from the arguments of `clinedu.multistage.fit`."""
    return Layout.of(stages, decision, reached, decisions, data, missing=missing, bad_rows=bad_rows).read(data)
