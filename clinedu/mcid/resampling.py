"""Bootstrap intervals for the MCID and its classification error. Lesson 18 measures their coverage."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, require_count
from clinedu.inference.bootstrap import percentiles, resample
from clinedu.inference.fits import wilson
from clinedu.inference.results import Result
from clinedu.mcid.patients import groups_of
from clinedu.mcid.problem import Problem, Solution
from clinedu.mcid.rule import Rule
from clinedu.tables.columns import named

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _refit(problem: Problem, times: np.ndarray, _: np.random.Generator) -> tuple[np.ndarray, ...]:
    inside, outside = problem.weights(problem.counts(times)), problem.weights(problem.counts(times == 0))
    solution = problem.solve(inside)
    wrong = problem.wrong(solution)
    return *solution, np.vecdot(inside, wrong), np.where(outside.any(axis=1), np.vecdot(outside, wrong), np.nan)


def bootstrapped(fit: Rule, resamples: int, size: int | None, **options: Any) -> "Bootstrap":
    """What `MCIDFit.bootstrap` does."""
    n, problem = len(fit.patients.x), fit.problem
    if size is None:
        size = n if problem.centred else round(n**0.9)
    theta, open_ends, inside, outside = resample(
        partial(_refit, problem), np.ones(n), resamples, size=size, chunk=problem.chunk, **options
    )
    return Bootstrap(fit, Solution(theta, open_ends), inside, outside, size)


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """Refits of resamples of `size` patients, with each one's error in the resample and in the patients left out.

    Where scores move in steps, any threshold down to the score below makes the same calls, and the intervals reach
    that far. An infinite end means that the data do not bound the MCID on that side.
    """

    fit: Rule
    solution: Solution
    in_resample: np.ndarray
    out_of_bag: np.ndarray
    size: int

    def first(self, resamples: int) -> "Bootstrap":
        """The first few resamples alone, to see whether their number matters."""
        require_count("resamples", resamples, least=20, most=len(self.in_resample))
        solution = Solution(*(each[:resamples] for each in self.solution))
        return replace(
            self, solution=solution, in_resample=self.in_resample[:resamples], out_of_bag=self.out_of_bag[:resamples]
        )

    def _oriented(self, low: Any, high: Any) -> tuple[Any, Any]:
        return (low + 0.0, high + 0.0) if self.fit.patients.sign > 0 else (0.0 - high, 0.0 - low)

    def values(self, z: Any = None) -> np.ndarray:
        """``MCID[resample, patient]`` before rounding or, without `z`, the population's MCID in each resample."""
        fit = self.fit
        found = fit.group_means(self.solution, None) if z is None else fit.thresholds(self.solution, fit.encoded(z))
        return fit.patients.sign * found

    def _ends(self, values: np.ndarray, estimate: Any, level: float) -> tuple[Any, Any]:
        """Percentiles of thresholds, with room for the ramp's bias. The paper's are taken as they come."""
        problem = self.fit.problem
        low, high = percentiles(values, level, estimate if problem.centred else np.nan)
        with np.errstate(invalid="ignore"):  # an open end stays open, and does not move the other
            below, above = (
                np.nan_to_num((problem.stretch - 1) * gap, posinf=0) for gap in (estimate - low, high - estimate)
            )
        low, high, allowance = low - below, high + above, problem.allowance * problem.scale
        return low + min(allowance, 0), high + max(allowance, 0)

    def band(self, z: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """`interval`, for covariates that are already encoded."""
        fit = self.fit
        ends = [
            self._ends(fit.thresholds(self.solution, each), fit.thresholds(fit.solution, each)[0], level)
            for each in fit.blocks(z, len(self.in_resample))
        ]
        low, high = np.concatenate(ends, axis=1)
        return self._oriented(fit.lattice.down(low), fit.lattice.up(high))

    def interval(self, z: Any = None, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of the interval for each new patient's MCID or, without `z`, for the population's."""
        return self.group_interval(level=level) if z is None else self.band(self.fit.encoded(z), level)

    def group_interval(self, members: Any = None, level: float = 0.95) -> tuple[float, float]:
        """The interval for a group's mean MCID. The group is given as for `MCIDFit.group`."""
        fit = self.fit
        if not fit.patients.z.shape[1]:
            fit.patients.group(members)  # everyone has the same MCID, but a group that makes no sense is refused
            low, high = self.band(np.empty((1, 0)), level)
            return float(low[0]), float(high[0])
        low, high = self._ends(
            fit.group_means(self.solution, members), fit.group_means(fit.solution, members)[0], level
        )
        return self._oriented(float(low) - fit.step, float(high))

    def difference(self, first: Any, second: Any, level: float = 0.95) -> tuple[float, float]:
        """The interval for the first group's mean MCID less the second's."""
        if not self.fit.patients.z.shape[1]:
            raise InputError("This fit gives everyone the same MCID. Fit again with the group as a covariate.")
        return self.contrast(*(self.fit.group_means(self.solution, each) for each in (first, second)), level=level)

    def contrast(self, first: np.ndarray, second: np.ndarray, *, level: float) -> tuple[float, float]:
        """`difference`, from each group's `MCIDFit.group_means`."""
        with np.errstate(invalid="ignore"):
            low, high = percentiles(first - second, level)
        return self._oriented(float(low) - self.fit.step, float(high) + self.fit.step)

    def coef_interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The ends of each coefficient's interval. A slope is widened by one step over its covariate's range."""
        fit, z = self.fit, self.fit.patients.z
        values = fit.coefficients(self.solution.theta)
        values[:, 0] = fit.thresholds(self.solution, np.zeros((1, z.shape[1])))[:, 0]
        values[self.solution.open_ends[:, 0] != 0, 1:] = np.nan
        for each, ends in zip(fit.problem.levels[1:], self.solution.open_ends.T[1:], strict=True):
            # A level's threshold runs off with its own slope, or against every slope if it is the reference.
            own = each.values == z[:, each.columns].max(axis=0)
            with np.errstate(invalid="ignore"):
                values[:, 1 + (each.columns[own] if own.any() else each.columns)] += (1 if own.any() else -1) * ends[
                    :, None
                ]
        estimate = fit.coefficients(fit.solution.theta)[0]
        low, high = percentiles(values, level, estimate if fit.problem.centred else np.nan)
        low[0], high[0] = self._ends(values[:, 0], estimate[0], level)
        unseen = fit.step / np.ptp(z, axis=0)
        low, high = np.r_[fit.lattice.down(low[0]), low[1:] - unseen], np.r_[fit.lattice.up(high[0]), high[1:] + unseen]
        low, high = self._oriented(low, high)
        return pd.Series(low, fit.coef.index, name="low"), pd.Series(high, fit.coef.index, name="high")

    @property
    def error(self) -> float:
        """The estimated error in new patients: the .632 rule, or for a kernel the out-of-bag error.

        For the paper's method it is the mean error in the resamples.
        """
        if not self.fit.problem.centred:
            return float(self.in_resample.mean())
        outside = float(np.nanmean(self.out_of_bag))
        return outside if self.fit.problem.basis.kernel else 0.368 * self.fit.error + 0.632 * outside

    def error_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Wilson's interval around `error` or, for the paper's method, percentiles of the error in the resamples."""
        if not self.fit.problem.centred:
            low, high = percentiles(self.in_resample, level)
            return float(low), float(high)
        n, share = len(self.fit.patients.x), self.fit.share_improved
        low, high = wilson(self.error, 4 * n * share * (1 - share) if self.fit.problem.balanced else n, level)
        return float(low), float(high)

    def summary(self, level: float = 0.95, *, by: Any = None) -> pd.DataFrame:
        """A block of the paper's Table 3. `by` names a covariate whose levels are the groups, or maps names to groups.

        With two groups, the difference is the first less the second.
        """
        fit, rows = self.fit, []
        if fit.patients.z.shape[1] and not fit.problem.basis.kernel:
            rows += list(zip(fit.coef.index, fit.coef, *self.coef_interval(level), strict=True))
        rows.append(("MCID, all", fit.mcid, *self.group_interval(level=level)))
        groups = {} if by is None else by if isinstance(by, dict) else groups_of(named(fit.patients.table, by))
        rows += [(f"MCID, {name}", fit.group(each), *self.group_interval(each, level)) for name, each in groups.items()]
        if len(groups) == 2:
            first, second = groups.values()
            rows.append(
                ("MCID, difference", fit.group(first) - fit.group(second), *self.difference(first, second, level))
            )
        return tabulated([*rows, ("classification error", self.error, *self.error_interval(level))])

    def plot_distribution(self, ax: "Axes | None" = None, *, z: Any = None, level: float = 0.95) -> "Axes":
        """A histogram of the resampled MCID of the population, or of one new patient."""
        from clinedu.mcid import plots

        return plots.distribution(self, ax, z=z, level=level)

    def plot_threshold(self, ax: "Axes | None" = None, *, along: Any = None, level: float = 0.95) -> "Axes":
        """`MCIDFit.plot_threshold`, with a pointwise band."""
        from clinedu.mcid import plots

        return plots.threshold(self.fit, ax, along=along, boot=self, level=level)

    def _heading(self) -> str:
        return (
            f"{self.fit._heading()}: 95% intervals from {counted(len(self.in_resample), 'resample')} of {self.size:,}"
        )

    def _remarks(self) -> list[str]:
        fit, lost = self.fit, int(self.solution.open_ends.any(axis=1).sum())
        remarks = [f"{fit.share_improved:.0%} improved. The balanced (Youden) cut-off is {fit.balanced_cutoff:.4g}."]
        remarks += Rule._remarks(fit)
        if lost:
            where = " for some level of a covariate" if len(fit.problem.levels) > 1 else ""
            remarks.append(f"{counted(lost, 'resample')} had no finite MCID{where}. An end shown as inf is open.")
        return remarks


def tabulated(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    """Rows of a name, an estimate and two ends, with the length added."""
    table = pd.DataFrame([row[1:] for row in rows], [row[0] for row in rows], ["estimate", "low", "high"], dtype=float)
    return table.assign(length=table["high"] - table["low"])
