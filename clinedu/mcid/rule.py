"""A fitted threshold, and what can be read from it without resampling."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, listing, require_count
from clinedu.mcid.lattice import Lattice
from clinedu.mcid.patients import Patients
from clinedu.mcid.problem import Problem, Solution
from clinedu.mcid.scan import Curve

BLOCK = 2_000_000  # the most thresholds or features that are held at once


@dataclass(frozen=True, repr=False, eq=False)
class Rule:
    """A threshold for the change score. A patient who reaches it is called improved."""

    patients: Patients
    problem: Problem
    solution: Solution
    lattice: Lattice
    path: np.ndarray
    history: np.ndarray
    tuning: pd.Series | None

    @property
    def method(self) -> str:
        """Either "centred" or "paper"."""
        return "centred" if self.problem.centred else "paper"

    @property
    def delta(self) -> float:
        """The width of the ramp, in the score's units."""
        return self.problem.delta * self.problem.scale

    @property
    def penalty(self) -> float:
        """Lambda."""
        return self.problem.penalty

    @property
    def bandwidth(self) -> float | None:
        """The Gaussian kernel's sigma, in the units that `fit` takes it in."""
        basis = self.problem.basis
        if basis.kernel is None:
            return None
        return basis.kernel.bandwidth * (1 if self.problem.centred else float(basis.spread[0]))

    @property
    def step(self) -> float:
        """The gap between possible scores that results are rounded to, or 0."""
        return self.lattice.step

    @property
    def share_improved(self) -> float:
        """The share of patients who improved."""
        return self.patients.share

    @property
    def balanced_cutoff(self) -> float:
        """Youden's cut-off, which ignores the covariates and gives the two classes equal weight."""
        return self.patients.sign * Curve.of(self.patients.x, self.patients.y).best(balanced=True) + 0.0

    @property
    def ties(self) -> tuple[float, ...]:
        """Without covariates, the cut-offs that share the least error in these patients, if there are several."""
        if self.patients.z.shape[1]:
            return ()
        least = Curve.of(self.patients.x, self.patients.y).least(self.problem.balanced)
        return tuple(np.sort(self.patients.sign * least + 0.0).tolist()) if len(least) > 1 else ()

    @property
    def error(self) -> float:
        """The (weighted) share of these patients who are called wrongly. It flatters the rule: see `bootstrap`."""
        return float(np.vdot(self.problem.weights(self.problem.counts()), self.problem.wrong(self.solution)))

    @property
    def coef(self) -> pd.Series:
        """The intercept and slopes of a linear threshold, in the units of the data and before any rounding."""
        values = self.patients.sign * self.coefficients(self.solution.theta)[0]
        return pd.Series(values, ["intercept", *self.patients.encoding.names], name="coefficient")

    @property
    def mcid(self) -> float:
        """The population's MCID: with covariates, the mean over the patients."""
        return self.group()

    def predict(self, z: Any = None, *, rounded: bool = True) -> Any:
        """The MCID of each new patient: a row of an array or table, or a mapping from covariates to values.

        Without `z`, it is one number if there are no covariates, and otherwise that of each patient in the fit.
        ``rounded=False`` gives the fitted threshold, and not the next possible score.
        """
        if z is None and not self.patients.z.shape[1]:
            return float(self.predict([[]], rounded=rounded)[0])
        matrix = self.patients.z if z is None else self.encoded(z)
        parts = [self.thresholds(self.solution, block)[0] for block in self.blocks(matrix, 1)]
        values = np.concatenate(parts)
        return self.patients.sign * (self.lattice.up(values) if rounded else values) + 0.0

    def group(self, members: Any = None) -> float:
        """The mean MCID of a group, given as ``{"treatment": 1}``, ``{"age": ">= 60"}`` or a mask of the patients."""
        return float(self.patients.sign * self.group_means(self.solution, members)[0] + 0.0)

    def at_iteration(self, iteration: int) -> Self:
        """The fit as it stood after this many DC iterations. Iteration 0 is the start."""
        require_count("iteration", iteration, least=0, most=len(self.history) - 1)
        solution = self.solution._replace(theta=self.path[[iteration]])
        return replace(self, solution=solution, path=self.path[: iteration + 1], history=self.history[: iteration + 1])

    # What follows works on any batch of solutions, with higher scores better. The bootstrap shares it.

    def encoded(self, z: Any) -> np.ndarray:
        """New patients' covariates as numbers."""
        if self.patients.z.shape[1]:
            return self.patients.encoding.matrix(z)
        if np.ndim(z) != 2 or np.shape(z)[1]:
            raise InputError("This fit has no covariates, so everyone has the same MCID. Leave out z.")
        return np.empty((len(z), 0))

    def blocks(self, z: np.ndarray, members: int) -> list[np.ndarray]:
        """Encoded patients, a few at a time."""
        size = max(1, BLOCK // max(members, self.problem.design.shape[1]))
        return np.split(z, range(size, len(z), size))

    def coefficients(self, theta: np.ndarray) -> np.ndarray:
        """Each member's coefficients in the units of the data."""
        problem = self.problem
        if problem.basis.kernel:
            raise InputError("A kernel threshold has no coefficients to read. Use predict or group.")
        slopes = problem.scale * theta[:, 1:] / problem.basis.spread
        return np.c_[problem.centre + problem.scale * theta[:, 0] - slopes @ problem.basis.centre, slopes]

    def thresholds(self, solution: Solution, z: np.ndarray, *, opened: bool = True) -> np.ndarray:
        """``c[member, patient]``. If `opened`, it is infinite in a level that has no finite MCID."""
        problem = self.problem
        values = problem.centre + problem.scale * solution.theta @ problem.basis.design(z).T
        for level, ends in zip(problem.levels, solution.open_ends.T, strict=True):
            if opened and ends.any():
                with np.errstate(invalid="ignore"):  # open at both ends is NaN
                    values[:, level.holds(z)] += ends[:, None]
        return values

    def group_means(self, solution: Solution, members: Any) -> np.ndarray:
        """Each member's mean MCID in a group. It is open only in a level that the whole group shares."""
        mask = self.patients.group(members)
        _, first, counts = np.unique(self.problem.row[mask], return_index=True, return_counts=True)
        z = self.patients.z[mask][first]
        total = np.zeros(len(solution.theta))
        for block in self.blocks(np.c_[counts, z], len(total)):
            total += self.lattice.up(self.thresholds(solution, block[:, 1:], opened=False)) @ block[:, 0]
        shared = [level.holds(z).all() for level in self.problem.levels]
        with np.errstate(invalid="ignore"):
            return total / mask.sum() + solution.open_ends[:, shared].sum(axis=1)

    def _heading(self) -> str:
        shape = "Kernel" if self.problem.basis.kernel else "Linear" if self.patients.z.shape[1] else "Population"
        recipe = "the centred ramp" if self.problem.centred else "the paper's method"
        weighted = ", with balanced classes" if self.problem.balanced else ""
        return f"{shape} MCID of {counted(len(self.patients.x), 'patient')}, by {recipe}{weighted}"

    def _remarks(self) -> list[str]:
        remarks = list(self.patients.notes)
        if self.patients.sign < 0:
            remarks.append("Lower is better: a change at or below the MCID counts as improved.")
        if self.step:
            remarks.append(f"Scores move in steps of {self.step:.4g}, so an MCID is given as the next possible score.")
        if self.ties:
            remarks.append(
                f"The cut-offs {listing(float(f'{each:.4g}') for each in self.ties)} tie for the least error."
            )
        unbounded = [
            level.name for level, end in zip(self.problem.levels, self.solution.open_ends[0], strict=True) if end
        ]
        if unbounded:
            remarks.append(
                f"There is no finite MCID where {listing(unbounded)}: one call for all of those patients is as good. "
                "Their predictions are not finite, and that covariate's coefficients mean little. Merge small levels."
            )
        kernel = self.problem.basis.kernel
        if kernel and kernel.error > 1e-6:
            remarks.append(f"The kernel is approximated to {kernel.error:.1g} by {len(kernel.pivots)} features.")
        return remarks
