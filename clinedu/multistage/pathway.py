"""Using a fitted model: walking patients through the stages, and judging how that goes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, require_choice, require_count
from clinedu.multistage.costs import Costs
from clinedu.multistage.links import LINKS
from clinedu.multistage.patients import LABELS, Patients
from clinedu.tables.columns import numbers, tidy
from clinedu.tables.covariates import as_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ON = LABELS.index("sent on")


class Rule(NamedTuple):
    """One stage's coefficients and cut-offs. At the last stage the cut-offs are equal."""

    coef: np.ndarray
    lower: float
    upper: float


class Look(NamedTuple):
    """Everyone at one stage: the score (NaN if a feature is missing), the labels' chances, and the action."""

    score: np.ndarray
    chances: np.ndarray
    action: np.ndarray


def shared_rules(patients: Patients, point: np.ndarray) -> list[Rule]:
    """The rules of a model whose stages share their coefficients."""
    cutoffs = np.append(point[patients.widths[-1] :], point[-1])
    return [Rule(point[:width], *cutoffs[2 * k : 2 * k + 2]) for k, width in enumerate(patients.widths)]


def _agreement(said: np.ndarray, truth: np.ndarray, label: int) -> dict[str, float]:
    n, hits = np.float64(len(said)), np.float64(((said == label) & (truth == label)).sum())
    called, actual = (said == label).sum(), (truth == label).sum()
    cleared = n - called - actual + hits
    with np.errstate(invalid="ignore"):  # a share of nobody is left blank
        return {
            "sensitivity": hits / actual,
            "specificity": cleared / (n - actual),
            "PPV": hits / called,
            "NPV": cleared / (n - called),
            "precision": hits / called,
            "recall": hits / actual,
            "F1": 2 * hits / (called + actual),
            "prevalence": actual / n,
            "detection rate": hits / n,
            "detection prevalence": called / n,
            "balanced accuracy": (hits / actual + cleared / (n - actual)) / 2,
            "accuracy": (said == truth).sum() / n,
        }


class Pathway(ABC):
    """What the joint, separate and penalised fits can all do, given a rule for each stage."""

    patients: Patients
    link: str

    @property
    @abstractmethod
    def rules(self) -> list[Rule]:
        """Each stage's coefficients and cut-offs."""

    @property
    def counts(self) -> pd.DataFrame:
        """How many of the fitted patients were called 0, sent on and called 1 at each stage."""
        return self.patients.counts

    def _look(self, score: np.ndarray, stage: int, costs: Costs | None) -> Look:
        link, rules = LINKS[self.link], self.rules
        _, lower, upper = rules[stage]
        low, high = link.cdf(lower - score), link.cdf(upper - score)
        chances = np.array([low, high - low, 1 - high])
        if costs is None:
            return Look(score, chances, (score >= lower).astype(int) + (score >= upper))
        return Look(score, chances, self._prices(chances, stage, costs).argmin(axis=0))

    def _prices(self, chances: np.ndarray, stage: int, costs: Costs) -> np.ndarray:
        if not isinstance(costs, Costs):
            raise InputError(f"costs must be Costs(false_negative, false_positive, tests); got {costs!r}.")
        return np.insert(costs.of_calls(chances), ON, costs.of_going_on(len(self.rules))[stage], axis=0)

    def _looks(self, x: np.ndarray, costs: Costs | None) -> Iterator[Look]:
        for k, rule in enumerate(self.rules):
            used = np.flatnonzero(rule.coef)  # a feature that a penalty has dropped need not be recorded
            yield self._look(x[:, used] @ rule.coef[used], k, costs)

    def actions(self, scores: Any, stage: int, *, costs: Costs | None = None) -> np.ndarray:
        """What a stage (from 1) does at each score: 0 to call 0, 1 to send on, 2 to call 1."""
        require_count("stage", stage, most=len(self.rules))
        return self._look(numbers(pd.Series(np.ravel(scores), name="scores")), stage - 1, costs).action

    def _encoded(self, patients: Any) -> tuple[np.ndarray, pd.Index]:
        layout = self.patients.layout
        table = as_table(patients.to_dict() if isinstance(patients, pd.Series) else patients)
        given = {tidy(name) for name in table.columns}
        required = {
            layout.features[j]
            for j in np.flatnonzero(self.patients.encoding.uses[np.flatnonzero(self.rules[0].coef)].any(axis=0))
        }
        absent = [name for name in layout.features if tidy(name) not in given and name not in required]
        table = pd.concat([table, pd.DataFrame(np.nan, table.index, absent)], axis=1) if absent else table
        return self.patients.encoding.matrix(table, allow_blank=True), table.index

    def predict(self, new_patients: Any, *, costs: Costs | None = None) -> pd.DataFrame:
        """Walk each patient through the stages, as far as their recorded features allow.

        By default the score is compared with the cut-offs, as in the paper's Figure 1. With `costs`, each
        stage takes the cheapest of calling 0, calling 1 and testing further.

        Parameters
        ----------
        new_patients
            A table, or a mapping for one patient. Later features may be blank or absent.

        Returns
        -------
        DataFrame
            `decision` is 0 or 1, or missing if the features in `order` are needed first. `stage` is the last
            one assessed, with its `score` x·β and the model's chance of each label there.
        """
        x, index = self._encoded(new_patients)
        features, owners = self.patients.layout.features, self.patients.encoding.owners
        stage, action, order = np.zeros(len(x), dtype=int), np.full(len(x), ON), np.full(len(x), "", dtype=object)
        shown, walking = np.full((4, len(x)), np.nan), np.ones(len(x), dtype=bool)
        for k, (rule, look) in enumerate(zip(self.rules, self._looks(x, costs), strict=True)):
            waiting, used = walking & np.isnan(look.score), np.flatnonzero(rule.coef)
            for j, column in zip(*np.unique(owners[used], return_index=True), strict=True):
                lacking = waiting & np.isnan(x[:, used[column]])
                order[lacking & (order != "")] += ", "
                order[lacking] += str(features[j])
            walking &= ~waiting
            stage[walking], action[walking] = k + 1, look.action[walking]
            np.copyto(shown, np.vstack([look.score, look.chances]), where=walking)
            walking &= action == ON
        found = {"stage": stage, "decision": pd.arrays.IntegerArray(action // 2, action == ON), "order": order}
        return pd.DataFrame(found | dict(zip(["score", "P(0)", "P(on)", "P(1)"], shown, strict=True)), index)

    def metrics(self, data: pd.DataFrame | None = None, *, costs: Costs | None = None) -> pd.DataFrame:
        """How well each stage's rule reproduces the labels of the patients who reached it (Section 4.2).

        Each row sets one label against the rest, and `accuracy` is for the stage as a whole. `data` is laid
        out as for the fit. The default is the fitted patients, who flatter the model.
        """
        patients = self.patients if data is None else self.patients.layout.read(data, self.patients.encoding)
        found = {}
        for k, look in enumerate(self._looks(patients.x, costs)):
            who, truth = patients.labels(k)
            for label in range(3) if k < len(patients.widths) - 1 else [2]:
                found[k + 1, LABELS[label]] = _agreement(look.action[who], truth, label)
        return pd.DataFrame(list(found.values()), pd.MultiIndex.from_tuples(found, names=["stage", "label"]))

    def _shares(self, data: pd.DataFrame | None, costs: Costs | None) -> Iterator[tuple[Look, np.ndarray]]:
        """Each stage, and the share of the whole cohort that each patient stands for there."""
        x = self.patients.x if data is None else self._encoded(data)[0]
        x = x[~np.isnan(x).all(axis=1)]
        if not len(x):
            raise InputError("There are no patients in the data.")
        share, recorded = np.full(len(x), 1 / len(x)), np.ones(len(x))
        for k, look in enumerate(self._looks(x, costs)):
            known, total = ~np.isnan(look.score), share.sum()
            if share[~known].any():
                if k == 0 or not share[known].any():
                    raise InputError(f"The rule takes patients to stage {k + 1}, but its features are not recorded.")
                # The doctors tested some of those whom the rule sends on. They stand in for the rest.
                share = np.where(known & (share > 0), share / np.maximum(recorded, 1e-12), 0)
                share *= total / share.sum()
            yield look, share
            share, recorded = share * (look.action == ON), look.chances[ON]

    def flow(self, data: pd.DataFrame | None = None, *, costs: Costs | None = None) -> pd.DataFrame:
        """The share of patients that the rule tests at each stage, and what it does with them.

        Where it sends on patients whose next features were never collected, those who do have them stand in,
        each weighted by one over the model's chance that they were sent on.
        """
        table = [[share.sum(), *np.bincount(look.action, share, 3)] for look, share in self._shares(data, costs)]
        return pd.DataFrame(table, pd.RangeIndex(1, len(table) + 1, name="stage"), ["tested", *LABELS])

    def expected_cost(self, costs: Costs, data: pd.DataFrame | None = None, *, rule: str = "costs") -> pd.Series:
        """The mean cost of a patient under the model: the tests ordered, and the risk in the final call.

        `rule` is "costs" to act as ``predict(..., costs=costs)`` does, or "cutoffs" to follow Figure 1.
        """
        require_choice("rule", rule, ("costs", "cutoffs"))
        spent = np.zeros(3)
        for k, (look, share) in enumerate(self._shares(data, costs if rule == "costs" else None)):
            price = self._prices(look.chances, k, costs)
            who = np.flatnonzero(share)
            spent += np.bincount(look.action[who], share[who] * price[look.action[who], who], 3)
        return pd.Series([*spent, spent.sum()], ["false negatives", "tests", "false positives", "total"])

    def plot_flow(self, ax: "Axes | None" = None) -> "Axes":
        """The paper's Figure 1, with this model's cut-offs and the fitted patients' numbers."""
        from clinedu.multistage import plots

        return plots.flow(self, ax)

    def _cohort(self) -> str:
        counts = self.counts.sum(axis=1)
        return ", ".join(f"{counted(count, 'patient')} at stage {k}" for k, count in counts.items())
