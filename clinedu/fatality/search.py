"""Finding every maximum of the likelihood, and its profile over θ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtri

from clinedu.errors import NoEstimateError
from clinedu.fatality.families import Family
from clinedu.fatality.likelihood import Likelihood
from clinedu.fatality.patients import Sample
from clinedu.inference import newton

_SAME = 1e-2  # two ends of a climb this close in every coordinate are one maximum
_GRID = 41


@dataclass(frozen=True)
class Search:
    """Starts are explored on a coarsened sample. Every reported figure comes from the exact one."""

    exact: Likelihood
    coarse: Likelihood

    @classmethod
    def of(cls, family: Family, sample: Sample) -> "Search":
        """The search for this family's likelihood."""
        exact = Likelihood.of(family, sample)
        coarse = exact.sample.coarsened()
        return cls(exact, exact if coarse is exact.sample else Likelihood(family, coarse))

    @cached_property
    def _incidences(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each outcome: its log times, their weights, and the Aalen-Johansen incidence half way up each step."""
        sample = self.coarse.sample
        groups = [
            (np.concatenate([events.y, early.y - np.log(2)]), np.concatenate([events.weight, early.weight]))
            for events, early in zip(sample.events, sample.early, strict=True)
        ]
        y, weight = (np.concatenate(each) for each in zip(*groups, sample.censored, strict=True))
        outcome = np.repeat([0, 1, 2], [len(groups[0][0]), len(groups[1][0]), len(sample.censored.y)])
        order = np.argsort(y, kind="stable")
        y, weight, outcome = y[order], weight[order], outcome[order]
        hazard = np.where(outcome < 2, weight / weight[::-1].cumsum()[::-1], 0)
        step = hazard * np.concatenate([[1], np.cumprod(1 - hazard)[:-1]])
        return [(y[own], weight[own], step[own].cumsum() - step[own] / 2) for own in (outcome == 0, outcome == 1)]

    @property
    def event_free(self) -> float:
        """Roughly the Aalen-Johansen chance of no outcome by the end of follow-up."""
        return 1 - sum(incidence[-1] for _, _, incidence in self._incidences)

    def starts(self, theta: np.ndarray) -> np.ndarray:
        """A point for each θ, whose lognormal curves follow the incidences seen so far.

        An outcome with chance π has incidence π Φ((log t − μ)/σ), so log t is a line in Φ⁻¹(incidence/π). That holds
        even where nearly all of the outcome is still to come, which is where EM would take thousands of steps.
        """
        columns = [logit(theta)]
        for share, (y, weight, incidence) in zip((theta, 1 - theta), self._incidences, strict=True):
            z = ndtri(incidence / np.maximum(share, 1.01 * incidence[-1])[:, None])
            weight = weight / weight.sum()
            z_mean, y_mean = z @ weight, y @ weight
            sigma = np.sqrt((y - y_mean) ** 2 @ weight / ((z - z_mean[:, None]) ** 2 @ weight))
            columns += self.exact.family.from_moments(y_mean - sigma * z_mean, np.log(sigma))
        return np.column_stack(columns)

    def maxima(self, starts: int) -> tuple[newton.Ascent, list[int]]:
        """The climbs on the exact likelihood, and which of them are its distinct maxima, best first."""
        low, high = self.exact.sample.theta_range
        spread = np.linspace(0.02, 0.98, starts) if starts > 1 else np.array([0.5])
        ascent = self.coarse.climb(self.starts(low + (high - low) * spread))
        if self.coarse is not self.exact and ascent.converged.any():
            ascent = self.exact.climb(ascent.x[_distinct(ascent)])
        found = _distinct(ascent)
        if not found or ascent.value.max() > ascent.value[found[0]] + 1e-3:
            raise NoEstimateError(
                "The likelihood keeps rising towards the edge of the parameter space, so these data give "
                "no estimate. There are too few outcomes, or their times are too nearly equal."
            )
        return ascent, found

    def profile(self, log_odds: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The profile log-likelihood at each logit θ, and the points that attain it.

        Each θ is tried from its own start and from every row of `guesses`.
        """
        trials = np.array([self.starts(expit(log_odds)), *(np.tile(g, (len(log_odds), 1)) for g in guesses)])
        trials[:, :, 0] = log_odds
        ascent = self.coarse.climb(trials.reshape(-1, 5), hold_theta=True)
        best = ascent.value.reshape(len(trials), -1).argmax(axis=0) * len(log_odds) + np.arange(len(log_odds))
        if self.coarse is self.exact:
            return ascent.value[best], ascent.x[best]
        ascent = self.exact.climb(ascent.x[best], hold_theta=True)
        return ascent.value, ascent.x

    def interval(self, peaks: np.ndarray, drop: float) -> tuple[float, float]:
        """The least and greatest θ whose profile is within `drop` of the maximum, which is `peaks[0]`."""
        from scipy.optimize import brentq

        # A coarse scan over all of θ's range finds each piece of the confidence set.
        rough = Search(self.coarse, self.coarse)
        low, high = logit(self.exact.sample.theta_range)
        grid = np.unique(np.r_[np.linspace(low - 0.5, high + 0.5, _GRID), peaks[:, 0]])
        heights, points = rough.profile(grid, peaks)
        inside = points[heights >= heights[np.searchsorted(grid, peaks[0, 0])] - drop]
        top = self.exact(peaks[:1])[0][0]
        known = {peaks[0, 0]: np.sqrt(drop)}

        def excess(log_odds: float, near: np.ndarray) -> float:
            # The root of the fall is nearly linear, so the search takes few steps however sharp the peak.
            if log_odds not in known:
                fall = top - self.profile(np.array([log_odds]), near)[0][0]
                known[log_odds] = np.sqrt(drop) - np.sqrt(max(fall, 0))
            return known[log_odds]

        ends = []
        for side in (-1, 1):
            outermost = (point for point in inside[::-side] if excess(point[0], point[None]) >= 0)
            inner = next(outermost, peaks[0])
            near, step = inner[None], side * (high - low + 1) / (_GRID - 1)
            start = inner[0]
            while excess(start + step, near) > 0:
                start, step = start + step, 1.5 * step
            ends.append(float(expit(brentq(excess, start, start + step, args=(near,), xtol=1e-7))))
        return ends[0], ends[1]


def _distinct(ascent: newton.Ascent) -> list[int]:
    kept: list[int] = []
    for k in np.argsort(-ascent.value.round(7), kind="stable"):
        if ascent.converged[k] and all(np.abs(ascent.x[k] - ascent.x[j]).max() > _SAME for j in kept):
            kept.append(int(k))
    return kept
