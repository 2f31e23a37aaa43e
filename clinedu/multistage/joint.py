"""The joint likelihood as a function of the parameters, and the appendix's two ways to climb it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clinedu.errors import InputError, counted, listing, require_count
from clinedu.inference.results import Result
from clinedu.multistage.intervals import Intervals
from clinedu.multistage.links import Link, link_named
from clinedu.multistage.patients import read
from clinedu.multistage.solver import climb, solve


@dataclass(frozen=True, repr=False, eq=False)
class Climb(Result):
    """Where an ascent stopped, which need not be the maximum, and its log-likelihood at each step."""

    method: str
    params: pd.Series
    history: np.ndarray
    converged: bool

    def summary(self) -> pd.DataFrame:
        """The last point."""
        return self.params.to_frame("last value")

    def _heading(self) -> str:
        ending = "converged" if self.converged else "had not converged"
        return f"{self.method} {ending} after {counted(len(self.history) - 1, 'step')}"


@dataclass(frozen=True, repr=False, eq=False)
class Likelihood:
    """Equation (7) for one table. A point lists the coefficients and then the cut-offs, as `names` does."""

    names: tuple[str, ...]
    _intervals: Intervals
    _link: Link

    def _at(self, point: ArrayLike) -> tuple[float, np.ndarray, np.ndarray]:
        if isinstance(point, pd.Series) and set(point.index) == set(self.names):
            point = point[list(self.names)]
        point = np.asarray(point, dtype=float)
        if point.shape != (len(self.names),) or not np.isfinite(point).all():
            raise InputError(f"Expected a number for each of {listing(self.names, 20)}; got {point}.")
        inward = np.linalg.inv(self._intervals.natural)
        with np.errstate(all="ignore"):
            value, gradient, hessian = self._intervals.evaluate(self._link, inward @ point)
        return value, gradient @ inward, -inward.T @ hessian @ inward

    def loglik(self, point: ArrayLike) -> float:
        """The log-likelihood, which is −∞ unless each L is below its U."""
        return self._at(point)[0]

    def score(self, point: ArrayLike) -> np.ndarray:
        """Its gradient."""
        return self._at(point)[1]

    def information(self, point: ArrayLike) -> np.ndarray:
        """The observed information: minus its Hessian."""
        return self._at(point)[2]

    def newton(self) -> Climb:
        """Newton's method with step halving, from zero coefficients and the cut-offs that suit them."""
        solve(self._intervals, self._link, self.names)  # refuses data with no maximum
        ascent, _ = climb(self._intervals, self._link, self._intervals.null(self._link))
        params = pd.Series(self._intervals.natural @ ascent.x[0], self.names)
        return Climb("Newton's method", params, ascent.values_of(0), bool(ascent.converged[0]))

    def gradient_ascent(self, rate: float, *, steps: int = 1000) -> Climb:
        """The appendix's θ ← θ + rate × score, from the same start as `newton`, with no safeguard.

        It stops once it is within 1e-6 of the maximum log-likelihood, or before a step that would cross the
        cut-offs.
        """
        require_count("steps", steps, most=1_000_000)
        if not 0 < rate < np.inf:
            raise InputError(f"rate must be a positive number; got {rate!r}.")
        goal = solve(self._intervals, self._link, self.names)["loglik"] - 1e-6
        point = self._intervals.natural @ self._intervals.null(self._link)
        value, gradient, _ = self._at(point)
        history = [value]
        while len(history) <= steps and value < goal:
            trial = point + rate * gradient
            value, gradient, _ = self._at(trial)
            if not np.isfinite(value + gradient.sum()):
                break
            point = trial
            history.append(value)
        return Climb("Gradient ascent", pd.Series(point, self.names), np.array(history), history[-1] >= goal)


def likelihood(
    data: pd.DataFrame,
    stages: Sequence[Sequence[Any]],
    decision: Any,
    link: str = "logit",
    *,
    reached: Any = None,
    decisions: Mapping[Any, Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> Likelihood:
    """The joint likelihood of a table, with its score and information. The arguments are those of `fit`.

    >>> from clinedu import multistage
    >>> joint = likelihood(multistage.simulate(500), multistage.STAGES, "decision")
    >>> joint.newton().converged, joint.gradient_ascent(0.001, steps=50).converged
    (True, False)
    """
    patients = read(data, stages, decision, reached, decisions, missing, bad_rows)
    return Likelihood(tuple(patients.names), patients.intervals(), link_named(link))
