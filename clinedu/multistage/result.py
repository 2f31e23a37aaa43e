"""The joint fit, the baseline that fits each stage by itself, and the test between them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from clinedu.errors import InputError
from clinedu.inference.fits import Fit
from clinedu.inference.results import Result
from clinedu.multistage.intervals import Intervals
from clinedu.multistage.links import Link, link_named
from clinedu.multistage.pathway import Pathway, Rule, shared_rules
from clinedu.multistage.patients import Patients
from clinedu.multistage.solver import Estimates, solve

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class SeparateFit(Pathway, Fit):
    """The result of `clinedu.multistage.fit_separately`. `stages` holds each stage's own estimates."""

    link: str
    stages: tuple[Estimates, ...]
    patients: Patients

    @classmethod
    def of(cls, patients: Patients, link: Link) -> "SeparateFit":
        """Fit each stage to the patients who reached it."""
        fits = []
        for k, stage in enumerate(patients.stages()):
            names = patients.names[: stage.x.shape[1]] + patients.layout.cutoff_names[2 * k : 2 * k + 2]
            where = f" when stage {k + 1} is fitted alone"
            fits.append(Estimates(**solve(Intervals.of([stage]), link, names, where=where)))
        return cls(link.name, tuple(fits), patients)

    @property
    def rules(self) -> list[Rule]:
        """Each stage's coefficients and cut-offs."""
        return [Rule(fit.point[: fit.width], fit.point[fit.width], fit.point[-1]) for fit in self.stages]

    @property
    def loglik(self) -> float:
        """The sum of the stages' maximised log-likelihoods."""
        return sum(fit.loglik for fit in self.stages)

    @property
    def coef(self) -> pd.DataFrame:
        """A column of coefficients for each stage, blank for the features that it has not yet seen."""
        return pd.concat({f"stage {k}": fit.coef for k, fit in enumerate(self.stages, 1)}, axis=1)

    @property
    def cutoffs(self) -> pd.Series:
        """L1, U1, ..., CK."""
        return pd.concat([fit.cutoffs for fit in self.stages])

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The lower and upper Wald limits, by stage and parameter."""
        table = self.summary(level)
        return table["low"], table["high"]

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each stage's table of estimates."""
        return pd.concat({f"stage {k}": fit.summary(level) for k, fit in enumerate(self.stages, 1)})

    def _heading(self) -> str:
        return f"Stages fitted separately, {self.link} link: {self._cohort()}"

    def _remarks(self) -> list[str]:
        return [f"Log-likelihood {self.loglik:.2f}.", *self.patients.notes]


@dataclass(frozen=True, repr=False, eq=False)
class SharingTest(Result):
    """The likelihood-ratio test that each feature has the same coefficient at every stage."""

    statistic: float
    df: int

    @property
    def p(self) -> float:
        """The chi-squared p-value. A small one is evidence that the coefficients differ."""
        return float(chdtrc(self.df, self.statistic))

    def summary(self) -> pd.DataFrame:
        """The statistic, its degrees of freedom and the p-value."""
        return pd.DataFrame({"statistic": self.statistic, "df": self.df, "p": self.p}, ["separate against joint"])

    def _heading(self) -> str:
        return "Likelihood-ratio test of shared coefficients"


@dataclass(frozen=True, repr=False, eq=False)
class JointFit(Pathway, Estimates):
    """The result of `clinedu.multistage.fit`. Its `cutoffs` run L1, U1, ..., CK."""

    patients: Patients

    @classmethod
    def of(cls, patients: Patients, link: Link) -> "JointFit":
        """Maximise the joint likelihood."""
        return cls(**solve(patients.intervals(), link, patients.names), patients=patients)

    @property
    def rules(self) -> list[Rule]:
        """Each stage's coefficients and cut-offs."""
        return shared_rules(self.patients, self.point)

    def separately(self) -> SeparateFit:
        """The paper's baseline, on the same patients."""
        return SeparateFit.of(self.patients, link_named(self.link))

    def test_sharing(self) -> SharingTest:
        """Test the shared coefficients against the baseline, in which each stage has its own."""
        if len(self.patients.widths) == 1:
            raise InputError("A model with one stage shares nothing, so there is nothing to test.")
        statistic = 2 * (self.separately().loglik - self.loglik)
        return SharingTest(max(statistic, 0.0), int(np.sum(self.patients.widths[:-1])))

    def plot_coefficients(self, ax: "Axes | None" = None) -> "Axes":
        """The paper's Figure 6: joint and separate coefficients, per standard deviation of each feature."""
        from clinedu.multistage import plots

        return plots.coefficients(self, ax)

    def _heading(self) -> str:
        return f"Joint multistage model, {self.link} link: {self._cohort()}"

    def _remarks(self) -> list[str]:
        scale = ", ".join(f"{name} {value:.3f}" for name, value in self.cutoff_probabilities.items())
        return [f"Cut-offs on the probability scale: {scale}.", *super()._remarks(), *self.patients.notes]
