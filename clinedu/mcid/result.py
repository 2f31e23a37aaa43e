"""A fitted MCID, with its bootstrap and its figures."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import require_level
from clinedu.inference.bootstrap import standard_error
from clinedu.inference.fits import Fit, estimates_table
from clinedu.mcid.resampling import Bootstrap, bootstrapped
from clinedu.mcid.rule import Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class MCIDFit(Rule, Fit):
    """The result of `clinedu.mcid.fit`: a threshold for the change score. A patient who reaches it is called improved.

    Attributes
    ----------
    history
        The penalised ramp loss at the start and after each DC iteration. A scan has one value.
    tuning
        The held-out loss at each penalty, if it was cross-validated.
    """

    def bootstrap(
        self,
        resamples: int = 1000,
        seed: int | None = 0,
        *,
        size: int | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Refit resamples of `size` patients, keeping the units, ramp, penalty and bandwidth. Lesson 18 tests it.

        The default size is n, or round(n^0.9) for the paper's method.
        """
        return bootstrapped(self, resamples, size, seed=seed, n_jobs=n_jobs, progress=progress)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return self.bootstrap()

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The interval for `mcid`, from the default `bootstrap`, which is run once and kept."""
        require_level(level)
        return self._bootstrap.interval(level=level)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """The MCID and any coefficients, with their intervals, and what to read them beside."""
        ends, boot = self.interval(level), self._bootstrap
        table = estimates_table(self._estimates(), np.nan, np.nan, np.nan)
        table.iloc[0, 1:] = [standard_error(boot.values()), *ends]
        if self._has_slopes:
            errors = standard_error(self.coefficients(boot.solution.theta))
            table.iloc[1 : 1 + len(errors), 1:] = np.column_stack([errors, *boot.coef_interval(level)])
        return table

    @property
    def _has_slopes(self) -> bool:
        return bool(self.patients.z.shape[1]) and not self.problem.basis.kernel

    def _estimates(self) -> pd.Series:
        rows = [("mean MCID" if self.patients.z.shape[1] else "MCID", self.mcid)]
        if self._has_slopes:
            rows += self.coef.items()
        error = "balanced error in these patients" if self.problem.balanced else "error in these patients"
        rows += [
            ("balanced (Youden) cut-off", self.balanced_cutoff),
            ("share improved", self.share_improved),
            (error, self.error),
        ]
        return pd.Series([value for _, value in rows], [name for name, _ in rows])

    def _shown(self) -> pd.DataFrame:
        return self._estimates().to_frame("estimate")

    def _remarks(self) -> list[str]:
        return [*super()._remarks(), "summary() adds intervals."]

    def plot_errors(self, ax: "Axes | None" = None) -> "Axes":
        """The classification error against the cut-off. With covariates, against a shift of every threshold."""
        from clinedu.mcid import plots

        return plots.errors(self, ax)

    def plot_threshold(self, ax: "Axes | None" = None, *, along: Any = None) -> "Axes":
        """The patients and the threshold against one covariate, with the others held at typical values."""
        from clinedu.mcid import plots

        return plots.threshold(self, ax, along=along)
