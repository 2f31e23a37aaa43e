"""The L1 path that the paper's Section 6 proposes, with its penalty chosen by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, listing, require_choice, require_count, require_level
from clinedu.inference.fits import Fit, estimates_table
from clinedu.multistage.intervals import Intervals
from clinedu.multistage.links import Link, link_named
from clinedu.multistage.pathway import Pathway, Rule, shared_rules
from clinedu.multistage.patients import Patients, read
from clinedu.tables.columns import tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _descend(curvature: np.ndarray, linear: np.ndarray, penalty: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Minimise xᵀ curvature x/2 − linear·x + penalty·|x|, from x.

    Coordinate descent finds which entries are zero and the signs of the rest. One solve then gives their values.
    """
    x = x.copy()
    for _ in range(1000):
        live, sign, exact = np.flatnonzero((x != 0) | (penalty == 0)), np.sign(x), np.zeros(len(x))
        exact[live] = np.linalg.solve(curvature[live[:, None], live], (linear - penalty * sign)[live])
        if (crossed := (exact * sign < 0) & (penalty > 0)).any():
            reach = x[crossed] / (x - exact)[crossed]
            x += reach.min() * (exact - x)
            x[np.flatnonzero(crossed)[reach.argmin()]] = 0
            continue
        x = exact
        entering = np.flatnonzero((x == 0) & (np.abs(linear - curvature @ x) > penalty * (1 + 1e-9)))
        if not entering.size:
            break
        for j in entering:
            slope = linear[j] - curvature[j] @ x
            x[j] = np.sign(slope) * max(abs(slope) - penalty[j], 0) / curvature[j, j]
    return x


def _path(intervals: Intervals, link: Link, penalty_rows: np.ndarray) -> np.ndarray:
    """For each row, the maximum of the log-likelihood less penalty·|θ|, by proximal Newton from the last."""
    theta, points = intervals.null(link), []
    value, gradient, hessian = intervals.evaluate(link, theta)
    for penalty in penalty_rows:
        for _ in range(500):
            sizes, axes = np.linalg.eigh(hessian)
            curvature = axes * np.maximum(np.abs(sizes), 1e-9 * np.abs(sizes).max()) @ axes.T
            step = _descend(curvature, gradient + curvature @ theta, penalty, theta) - theta
            if step @ curvature @ step < 1e-10 + 1e-13 * abs(value):
                break
            for _ in range(40):
                with np.errstate(all="ignore"):
                    trial = intervals.evaluate(link, theta + step)
                if trial[0] - penalty @ np.abs(theta + step) >= value - penalty @ np.abs(theta):
                    theta, (value, gradient, hessian) = theta + step, trial
                    break
                step /= 2
        else:
            raise NoEstimateError("The penalised fit did not converge. Use larger penalties, or another link.")
        points.append(theta)
    return np.array(points)


@dataclass(frozen=True, repr=False, eq=False)
class LassoFit(Pathway, Fit):
    """The result of `clinedu.multistage.fit_lasso`. It predicts at the chosen `penalty`.

    Attributes
    ----------
    path
        The coefficients and cut-offs at each penalty, in the features' own units.
    validation
        At each penalty, the held-out `deviance` per patient and its `standard error` over the folds.
    scale
        The standard deviation by which each coefficient was multiplied in the penalty.
    """

    link: str
    path: pd.DataFrame
    validation: pd.DataFrame
    scale: pd.Series
    penalty: float
    patients: Patients

    def choose(self, rule: str) -> "LassoFit":
        """The same path at the "best" penalty, or at the "sparsest" within one standard error of it."""
        require_choice("rule", rule, ("best", "sparsest"))
        deviance, error = self.validation.to_numpy().T
        allowed = deviance.min() + (rule == "sparsest") * error[deviance.argmin()]
        return replace(self, penalty=float(self.path.index[deviance <= allowed][0]))

    @property
    def coef(self) -> pd.Series:
        """The coefficients at the chosen penalty."""
        return self.path.loc[self.penalty].iloc[: len(self.scale)].rename(None)

    @property
    def cutoffs(self) -> pd.Series:
        """The cut-offs at the chosen penalty."""
        return self.path.loc[self.penalty].iloc[len(self.scale) :].rename(None)

    @property
    def selected(self) -> list[Any]:
        """The features that the model still needs."""
        kept = np.flatnonzero(self.patients.encoding.uses[self.coef.to_numpy() != 0].any(axis=0))
        return [self.patients.layout.features[j] for j in kept]

    @property
    def rules(self) -> list[Rule]:
        """Each stage's coefficients and cut-offs."""
        return shared_rules(self.patients, self.path.loc[self.penalty].to_numpy())

    def interval(self, level: float = 0.95) -> NoReturn:
        """Refused: the estimates are shrunk on purpose, so no interval round them would keep its level."""
        raise NoEstimateError(
            "A lasso's estimates are shrunk on purpose, so they have no valid intervals. Fit the selected features "
            "to other patients with multistage.fit."
        )

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """The estimates at the chosen penalty, in every fit's columns. The errors and intervals are blank."""
        require_level(level)
        return estimates_table(self.path.loc[self.penalty], np.nan, np.nan, np.nan)

    def _shown(self) -> pd.DataFrame:
        return self.summary()[["estimate"]]

    def plot_path(self, ax: "Axes | None" = None) -> "Axes":
        """Each standardised coefficient against the penalty."""
        from clinedu.multistage import plots

        return plots.path(self, ax)

    def plot_validation(self, ax: "Axes | None" = None) -> "Axes":
        """The held-out deviance against the penalty."""
        from clinedu.multistage import plots

        return plots.validation(self, ax)

    def _heading(self) -> str:
        return f"L1-penalised multistage model, {self.link} link: {self._cohort()}"

    def _remarks(self) -> list[str]:
        kept = f"{len(self.selected)} of {len(self.patients.layout.features)}"
        return [f"The cross-validated penalty, {self.penalty:.3g}, keeps {kept} features.", *self.patients.notes]


def _weights(patients: Patients, weights: Mapping[Any, float] | None) -> np.ndarray:
    features = [tidy(name) for name in patients.layout.features]
    given = {tidy(name): weight for name, weight in dict({} if weights is None else weights).items()}
    if unknown := [name for name in given if name not in features]:
        raise InputError(f"weights names {listing(unknown)}, but the features are {listing(features, 20)}.")
    found = pd.to_numeric(pd.Series([given.get(name, 1) for name in features]), errors="coerce").to_numpy(dtype=float)
    if not (np.isfinite(found) & (found > 0)).all():
        raise InputError(f"weights must be positive numbers; got {weights!r}.")
    return found[patients.encoding.owners]


def _folds(patients: Patients, folds: int, seed: Any) -> np.ndarray:
    """Deal out whole patients, so that every fold has its share of each way of ending."""
    ending = 2 * (patients.reached - 1) + patients.decision
    if (tally := np.bincount(ending)).min() < 2:
        stage, label = divmod(int(tally.argmin()), 2)
        raise NoEstimateError(f"Only one patient is called {label} at stage {stage + 1}. Cross-validation needs two.")
    return np.lexsort((np.random.default_rng(seed).random(len(ending)), ending)).argsort() % folds


def fit_lasso(
    data: pd.DataFrame,
    stages: Sequence[Sequence[Any]],
    decision: Any,
    link: str = "logit",
    *,
    penalties: int | Sequence[float] = 30,
    weights: Mapping[Any, float] | None = None,
    folds: int = 5,
    seed: Any = 0,
    reached: Any = None,
    decisions: Mapping[Any, Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> LassoFit:
    """Maximise ℓ/n − λ Σ w_j s_j |β_j|, where s_j is the feature's SD within stages. Cut-offs are free.

    Separated or collinear features are allowed. The other arguments are those of `fit`, and the lesson
    "At the bedside" shows it at work.

    Parameters
    ----------
    penalties
        The values of λ, or how many to space from the least that drops every feature to a thousandth of that.
    weights
        w_j by feature, such as its price. It is 1 for a feature that is not named.
    folds
        The number of groups of patients held out in turn. The λ with the least held-out deviance is chosen.

    Examples
    --------
    >>> from clinedu import multistage
    >>> lasso = fit_lasso(multistage.simulate(500), multistage.STAGES, "decision", weights={"x5": 1e4})
    >>> lasso.selected
    ['x1', 'x2', 'x3', 'x4', 'x6', 'x7']
    """
    patients, noise = read(data, stages, decision, reached, decisions, missing, bad_rows), link_named(link)
    intervals, n = patients.intervals(), len(patients.x)
    require_count("folds", folds, least=2, most=min(n, 1000))
    weight, width = np.zeros(len(intervals.natural)), intervals.width
    weight[:width] = _weights(patients, weights)
    if isinstance(penalties, Sequence | np.ndarray | pd.Index | pd.Series):
        grid = np.unique(pd.to_numeric(pd.Series(penalties), errors="coerce").to_numpy(dtype=float))[::-1]
        if not (0 < len(grid) <= 1000 and (np.isfinite(grid) & (grid > 0)).all()):
            raise InputError(f"penalties must be from 1 to 1,000 positive numbers; got {listing(penalties)}.")
    else:
        require_count("penalties", penalties, least=2, most=1000)
        score = intervals.evaluate(noise, intervals.null(noise))[1]
        grid = max((np.abs(score[:width]) / weight[:width]).max() / n, 1e-9) * np.geomspace(1, 1e-3, penalties)
    penalty_rows, fold, losses = np.outer(grid, weight), _folds(patients, folds, seed), []
    for k in range(folds):
        points, held = (
            _path(intervals.subset(fold != k), noise, (fold != k).sum() * penalty_rows),
            intervals.subset(fold == k),
        )
        with np.errstate(all="ignore"):
            losses.append([-2 * held.evaluate(noise, point)[0] / (fold == k).sum() for point in points])
    index = pd.Index(grid, name="penalty")
    deviance, error = np.bincount(fold) @ np.array(losses) / n, np.std(losses, axis=0, ddof=1) / np.sqrt(folds)
    return LassoFit(
        link=noise.name,
        path=pd.DataFrame(_path(intervals, noise, n * penalty_rows) @ intervals.natural.T, index, patients.names),
        validation=pd.DataFrame({"deviance": deviance, "standard error": error}, index),
        scale=pd.Series(1 / np.diag(intervals.natural)[:width], patients.encoding.names),
        penalty=float(grid[0]),
        patients=patients,
    ).choose("best")
