"""The simulation study of the paper's Section 4."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import counted, require_count
from clinedu.inference.fits import normal_quantile
from clinedu.inference.studies import SimulationStudy, one_by_one, run_study
from clinedu.multistage.fitting import fit
from clinedu.multistage.simulation import METHODS, STAGES, TRUTH, simulate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _trial(n: int, params: pd.Series, tests: int, rng: np.random.Generator) -> tuple[Any, ...]:
    training, testing = (simulate(count, params=params, seed=rng) for count in (n, tests))
    joint = fit(training, STAGES, "decision")
    separate = joint.separately()
    fits = dict(zip(METHODS, (joint, *separate.stages), strict=True))
    metrics = {"joint": joint.metrics(testing), "separate": separate.metrics(testing)}
    names = [(method, name) for method, one in fits.items() for name in one.names]
    estimates = np.concatenate([one.point for one in fits.values()])
    errors = np.concatenate([np.sqrt(np.diag(one.covariance)) for one in fits.values()])
    return names, estimates, errors, pd.concat(metrics, names=["method"])


@dataclass(frozen=True, repr=False, eq=False)
class Study(SimulationStudy):
    """The result of `clinedu.multistage.study`.

    Attributes
    ----------
    estimates, errors
        A row for each replication and a column for each (method, parameter): the estimate, and its standard error.
    scores
        The prediction metrics of each replication, on fresh patients.
    """

    n: int
    truth: pd.Series
    estimates: pd.DataFrame
    errors: pd.DataFrame
    scores: pd.DataFrame

    @property
    def failed(self) -> int:
        """How many replications were `refused`, because one of the fits had no estimate."""
        return self.refused

    def _by_method(self, values: pd.Series) -> pd.DataFrame:
        return values.unstack(0).reindex(index=self.truth.index, columns=list(METHODS))

    @property
    def mean(self) -> pd.DataFrame:
        """The mean estimate of each parameter by each method."""
        return self._by_method(self.estimates.mean())

    @property
    def sd(self) -> pd.DataFrame:
        """The standard deviation of each estimate."""
        return self._by_method(self.estimates.std())

    @property
    def efficiency(self) -> pd.DataFrame:
        """The variance of each separate estimate over that of the joint one."""
        return self.sd.drop(columns="joint").div(self.sd["joint"], axis=0) ** 2

    def coverage(self, level: float = 0.95) -> pd.DataFrame:
        """The share of Wald intervals that held the truth."""
        missed_by = (self.estimates - self.truth[self.estimates.columns.get_level_values(1)].to_numpy()).abs()
        return self._by_method((missed_by <= normal_quantile(level) * self.errors).mean())

    @property
    def metrics(self) -> pd.DataFrame:
        """The mean prediction metrics by stage and method. Stage 1 averages over its three labels."""
        return self.scores.groupby(["stage", "method"]).mean()

    def summary(self) -> pd.DataFrame:
        """The mean and standard deviation of each estimate, beside the truth."""
        return pd.concat({"truth": self.truth.to_frame(""), "mean": self.mean, "SD": self.sd}, axis=1)

    def plot_estimates(self, ax: "Axes | None" = None) -> "Axes":
        """The paper's Figure 2: mean coefficients, less the truth."""
        from clinedu.multistage import plots

        return plots.estimates(self, ax)

    def plot_spread(self, ax: "Axes | None" = None) -> "Axes":
        """Figure 3: the standard deviation of each coefficient."""
        from clinedu.multistage import plots

        return plots.spread(self, ax)

    def plot_efficiency(self, ax: "Axes | None" = None) -> "Axes":
        """Figure 4: the relative efficiency of the joint fit."""
        from clinedu.multistage import plots

        return plots.efficiency(self, ax)

    def plot_metrics(self, ax: "Axes | None" = None) -> "Axes":
        """Figure 5: the mean prediction metrics."""
        from clinedu.multistage import plots

        return plots.metrics(self, ax)

    def _heading(self) -> str:
        return f"{counted(len(self.estimates), 'simulated cohort')} of {self.n:,} patients"


def study(
    n: int = 10_000,
    *,
    replications: int = 100,
    sets: int | None = None,
    params: Any = TRUTH,
    test_patients: int = 2000,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Study:
    """Simulate cohorts of `n`, fit each jointly and stage by stage, and score both fits on fresh patients.

    The defaults are the paper's, apart from the size of the test set, which it does not give. The lesson
    "Is it more efficient?" sets the results beside the paper's. `sets` is what the other topics' studies call
    `replications`, and serves here too.

    >>> study(1000, replications=3).efficiency.shape
    (10, 2)
    """
    require_count("test_patients", test_patients, most=1_000_000)
    task, sets = one_by_one(partial(_trial, n, params, test_patients)), replications if sets is None else sets
    found, refused = run_study(task, sets, chunk=10, seed=seed, n_jobs=n_jobs, progress=progress, label="replications")
    names, estimates, errors, scores = zip(*found, strict=True)
    columns = pd.MultiIndex.from_tuples(names[0])
    return Study(
        n=n,
        truth=pd.Series(np.asarray(params, dtype=float), TRUTH.index),
        estimates=pd.DataFrame(estimates, columns=columns),
        errors=pd.DataFrame(errors, columns=columns),
        scores=pd.concat(dict(enumerate(scores)), names=["replication"]),
        sets=sets,
        refused=refused,
    )
