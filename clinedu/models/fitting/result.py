"""A fitted model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from clinedu.checker.trees.names import canonical
from clinedu.checker.trees.tree import LimitReached
from clinedu.checker.trees.typesetting import tex_name
from clinedu.errors import InputError, counted, require_choice
from clinedu.inference.fits import Fit, estimates_table, normal_quantile
from clinedu.inference.newton import maximise
from clinedu.models.fitting.surface import Surface
from clinedu.models.values.climbing import climbed
from clinedu.models.values.completions import completed, expected_loglik
from clinedu.models.values.coordinates import Coordinates

_MOST_EM_STEPS = 60


@dataclass(frozen=True, repr=False, eq=False)
class ModelFit(Fit):
    """The maximum likelihood estimate of a `clinedu.Model`.

    Attributes
    ----------
    params, covariance
        By name. The covariance is the inverse of the observed information. A parameter that is not identified is NaN.
    loglik
        The full log-likelihood, with every constant.
    remarks
        Any rival maximum, estimate on a boundary, or parameter that is not identified, in words.
    """

    params: pd.Series
    covariance: pd.DataFrame
    loglik: float
    n: int
    remarks: tuple[str, ...]
    _surface: Surface
    _top: np.ndarray
    _intervals: dict[float, np.ndarray] = field(default_factory=dict)

    @property
    def se(self) -> pd.Series:
        """The standard errors. One on a boundary, or not identified, is NaN."""
        return pd.Series(np.sqrt(self.covariance.to_numpy().diagonal()), self.params.index)

    @cached_property
    def _scales(self) -> np.ndarray:
        return np.where(self.se.notna(), self.se, np.maximum(np.abs(self._top), 0.3) / self.n)

    def _place(self, name: str | None) -> int:
        require_choice("name", name and canonical(name), [None, *self.params.index])
        return list(self.params.index).index(canonical(name)) if name else 0

    def profile(self, name: str, values: Any) -> np.ndarray:
        """The log-likelihood at each value of one parameter, maximised over the others."""
        with np.errstate(all="ignore"):
            return np.array([self._profiled(self._place(name), value) for value in np.ravel(values)])

    def _profiled(self, k: int, value: float) -> float:
        surface, top = self._surface, self._top
        is_free = self.se.notna().to_numpy() | self.params.isna().to_numpy()  # one on a boundary stays there
        moving = [j for j in np.flatnonzero(is_free) if j != k]
        trend = np.nan_to_num(self.covariance.to_numpy()[k] / self.covariance.iloc[k, k])
        starts = top + np.array([[1.0], [0.5], [0.0]]) * trend * (value - top[k])
        starts[:, k] = value
        heights = np.nan_to_num(surface.height(starts), nan=-np.inf, neginf=-np.inf)
        start = starts[np.argmax(heights)]
        if not moving or not np.isfinite(heights.max()):
            return float(heights.max())
        scales = self._scales[moving]

        def objective(u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            theta = np.tile(start, (len(u), 1))
            theta[:, moving] += u * scales
            height, slope, bend = surface.in_parameters(theta, self._scales)
            return height, slope[:, moving] * scales, bend[:, moving][:, :, moving] * np.outer(scales, scales)

        found = maximise(objective, np.zeros((1, len(moving))), longest_step=10, tolerance=1e-8, rounds=60)
        return float(max(found.value[0], heights.max()))

    def _end(self, k: int, side: int, level: float) -> float:
        """Where the profile has fallen far enough, or the end of the allowed values if it never does."""
        # At an edge that the data set, twice the fall is χ² with two degrees of freedom.
        fall = -np.log(1 - level) if self._surface.reached[k] else normal_quantile(level) ** 2 / 2

        def excess(value: float) -> float:
            height = self.loglik if value == self._top[k] else self._profiled(k, value)
            return np.sqrt(np.clip(self.loglik - height, 0, 1e4)) - np.sqrt(fall)

        near, step = self._top[k], side * self._scales[k] * np.sqrt(2 * fall) * 1.1
        for _ in range(24):
            if excess(near + step) > 0:
                return float(brentq(excess, near, near + step, xtol=1e-7 * self._scales[k]))
            near, step = near + step, 2 * step
        return side * np.inf

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The profile-likelihood interval for each parameter, as the low ends and the high ends by name."""
        normal_quantile(level)
        if level not in self._intervals:
            with np.errstate(all="ignore"):
                known = enumerate(self.params.notna())
                ends = [
                    [self._end(k, side, level) if is_known else np.nan for side in (-1, 1)] for k, is_known in known
                ]
            self._intervals[level] = np.array(ends)
        low, high = self._intervals[level].T
        return pd.Series(np.minimum(low, self._top), self.params.index), pd.Series(
            np.maximum(high, self._top), self.params.index
        )

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each parameter's estimate, standard error and profile-likelihood interval."""
        return estimates_table(self.params, self.se, *self.interval(level))

    def _heading(self) -> str:
        return f"Maximum likelihood fit to {counted(self.n, 'observation')}, with 95% profile intervals"

    def _remarks(self) -> list[str]:
        return [f"The log-likelihood is {self.loglik:.3f}.", *self.remarks]

    @cached_property
    def em_path(self) -> pd.DataFrame:
        """The parameters and log-likelihood at each EM step, from a start that is some way from the estimate."""
        surface, theory = self._surface, self._surface.frame.theory
        if not any(block.is_hidden for block in theory.complete.walk()):
            raise InputError("Nothing is hidden in this model, so EM would reach the estimate in one step.")
        coordinates = Coordinates(theory.spec, theory.estimated, None)
        with np.errstate(all="ignore"):
            z = np.clip(surface.free(self._top[None]), -1e9, 1e9)
            z = np.where(self.se.notna(), z, np.clip(z, -2, 2)) + 0.4 * (-1) ** np.arange(z.shape[1])
            path = [surface.parameters(z)[0]]
            heights = [surface.height(path[0][None])[0]]
            while len(path) <= _MOST_EM_STEPS and (len(path) < 2 or heights[-1] - heights[-2] > 1e-7):
                frame = coordinates.placed(path[-1][:, None], surface.frame)
                try:
                    parts = completed(theory.complete, frame, least=1e-9)
                except LimitReached as limit:
                    raise InputError(f"There is no EM path, because {limit}.") from None

                def height(points: np.ndarray, _: np.ndarray) -> np.ndarray:
                    return expected_loglik(parts, coordinates.values(points, frame))  # noqa: B023

                step = climbed(height, coordinates.of(frame), np.zeros(1, dtype=int), polish=False, rounds=12)
                path.append(coordinates.flat(coordinates.values(step.z, frame))[:, 0])
                heights.append(surface.height(path[-1][None])[0])
        return pd.DataFrame(path, columns=self.params.index).assign(loglik=heights).rename_axis("step")

    def plot_likelihood(self, name: str | None = None, ax: Any = None) -> Any:
        """The profile log-likelihood of one parameter, or of the first, with its 95% interval."""
        from clinedu import figures

        k = self._place(name)
        name, (low, high) = self.params.index[k], (end.iloc[k] for end in self.interval())
        reach = [
            end if np.isfinite(end) else self._top[k] + side * 4 * self._scales[k]
            for end, side in ((low, -1), (high, 1))
        ]
        values = np.linspace(1.25 * reach[0] - 0.25 * reach[1], 1.25 * reach[1] - 0.25 * reach[0], 61)
        ax = figures.axes(ax)
        ax.plot(values, self.profile(name, values) - self.loglik, color=figures.BLUE)
        ax.axvspan(*reach, color=figures.SKY, alpha=0.2, label="95% interval")
        ax.axvline(self._top[k], color=figures.GREY, linestyle="--", label="estimate")
        return figures.finish(ax, f"${tex_name(name)}$", "profile log-likelihood − maximum")

    def plot_em(self, ax: Any = None) -> Any:
        """How far the log-likelihood is from its maximum at each EM step."""
        from clinedu import figures

        ax = figures.axes(ax)
        ax.semilogy(np.maximum(self.loglik - self.em_path["loglik"], 1e-9), "o-", color=figures.BLUE)
        return figures.finish(ax, "EM step", "maximum − log-likelihood")
