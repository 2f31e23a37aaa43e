"""The classic anchor-based and distribution-based MCIDs, side by side. Lesson 16 compares them."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from clinedu.errors import InputError, NoEstimateError, counted, listing
from clinedu.inference.results import Result
from clinedu.mcid.logistic import Logistic
from clinedu.mcid.patients import among, read
from clinedu.mcid.refusals import require_signal
from clinedu.mcid.scan import Curve
from clinedu.tables.columns import numbers


@dataclass(frozen=True, repr=False, eq=False)
class Classic(Result):
    """Each method's cut-off, and how well it predicts the anchor.

    Attributes
    ----------
    auc
        The area under the ROC curve, with ties split.
    logistic
        The intercept and slope of the logistic regression of the anchor on the change. NaN if there is no fit.
    ties
        For each search that had several equally good cut-offs, all of them. The table has the middle one.
    """

    table: pd.DataFrame
    n: int
    share_improved: float
    auc: float
    logistic: tuple[float, float]
    notes: tuple[str, ...]
    ties: dict[str, tuple[float, ...]]

    @property
    def cutoffs(self) -> pd.Series:
        """The cut-off of each method."""
        return self.table["cut-off"]

    def summary(self) -> pd.DataFrame:
        """A row for each method."""
        return self.table

    def _heading(self) -> str:
        return f"MCIDs of {counted(self.n, 'patient')}, of whom {self.share_improved:.0%} improved (AUC {self.auc:.2f})"

    def _remarks(self) -> tuple[str, ...]:
        return self.notes


def classic(
    change: Any,
    improved: Any,
    *,
    data: pd.DataFrame | None = None,
    improved_if: Any = None,
    better: str = "higher",
    missing: Any = None,
    bad_rows: str = "refuse",
    minimal: Any = None,
    baseline: Any = None,
    reliability: float | None = None,
) -> Classic:
    """The usual MCIDs in one table. The first seven arguments are those of `clinedu.mcid.fit`.

    "Fewest errors" is the exact minimiser of the paper's (2). The two predictive methods are those of Terluin and
    colleagues (2015, 2017).

    Parameters
    ----------
    minimal
        The anchor's answer for "a little better", whose mean change is taken. By default, all who improved.
    baseline
        The score before treatment, for half its standard deviation.
    reliability
        The score's test-retest reliability, for the standard error of measurement. It needs `baseline`.

    Examples
    --------
    >>> table = classic([-5, 0, 0, 5, 5, 10, 10, 15, 20], [0, 0, 0, 1, 0, 1, 1, 1, 1])
    >>> table.cutoffs[["mean change", "fewest errors"]].tolist()
    [12.0, 10.0]
    """
    if reliability is not None and (baseline is None or not isinstance(reliability, Real) or not 0 < reliability < 1):
        raise InputError(f"reliability must lie between 0 and 1, and needs baseline= too; got {reliability!r}.")
    more = {} if baseline is None else {"baseline": baseline}
    patients = read(change, improved, None, data, improved_if, better, missing=missing, bad_rows=bad_rows, **more)
    x, yes, share, notes = patients.x, patients.y > 0, patients.share, list(patients.notes)
    require_signal(patients, x)
    little = yes if minimal is None else among(patients.columns["improved"], minimal, "minimal")
    if not little.any():
        raise InputError(f"Nobody answered {minimal!r}, so they have no mean change.")
    if minimal is None:
        notes.append("The mean change is that of all who improved. With a graded anchor, name 'a little' as minimal=.")
    try:
        model = Logistic.of(x[:, None], patients.y)
    except NoEstimateError as error:
        model = Logistic(np.full(2, np.nan), np.empty(0))
        notes.append(str(error))
    curve, predictive = Curve.of(x, patients.y), model.threshold(log_odds=logit(share))
    cutoffs = {
        "mean change": x[little].mean(),
        "ROC (Youden)": curve.best(balanced=True),
        "predictive": predictive,
        "adjusted predictive": predictive - (0.090 + 0.103 * np.corrcoef(x, yes)[0, 1]) * x.std(ddof=1) * logit(share),
        "logistic, even odds": model.threshold(),
        "fewest errors": curve.best(),
    }
    if np.isnan(curve.best()):
        notes.append("No cut-off makes fewer errors than one call for everyone, so that method has no finite MCID.")
    tied = {"ROC (Youden)": curve.least(balanced=True), "fewest errors": curve.least()}
    ties = {name: tuple(np.sort(patients.sign * each + 0.0).tolist()) for name, each in tied.items() if len(each) > 1}
    for name, each in ties.items():
        notes.append(f"For {name!r}, the cut-offs {listing(float(f'{cut:.4g}') for cut in each)} tie.")
    if baseline is not None:
        spread = numbers(patients.columns["baseline"]).std(ddof=1)
        cutoffs["half SD"] = spread / 2
        if reliability is not None:
            cutoffs["standard error of measurement"] = spread * np.sqrt(1 - reliability)
    values = np.array(list(cutoffs.values()))
    place = np.searchsorted(curve.cutoffs[:-1], values)
    table = pd.DataFrame({"cut-off": patients.sign * values + 0.0}, pd.Index(list(cutoffs), name="method"))
    table["sensitivity"], table["specificity"] = (
        1 - curve.missed[place] / yes.sum(),
        1 - curve.false[place] / (~yes).sum(),
    )
    table["error"] = curve.errors()[place]
    table.loc[np.isnan(values)] = np.nan
    coefficients = float(model.coef[0]), patients.sign * float(model.coef[1])
    return Classic(table, len(x), share, curve.auc, coefficients, tuple(notes), ties)
