"""Finding every maximum of the likelihood, and its profile over θ."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from clinedu.errors import NoEstimateError
from clinedu.fatality.families import Family
from clinedu.fatality.likelihood import Likelihood
from clinedu.fatality.patients import Sample
from clinedu.fatality.steps import censored_expectations, weighted_moments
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

    def starts(self, theta: np.ndarray) -> np.ndarray:
        """A point for each θ: three lognormal EM steps with θ held, from the resolved cases' moments."""
        sample = self.coarse.sample
        known = []
        for events, early in zip(sample.events, sample.early, strict=True):
            y, weight = np.r_[events.y, early.y - np.log(2)], np.r_[events.weight, early.weight]
            known.append(weighted_moments(weight[:, None], y[:, None], np.zeros(1)))
        count, mean, spread = (np.tile(np.hstack(pair), (len(theta), 1, 1)) for pair in zip(*known, strict=True))
        share = np.stack([theta, 1 - theta], axis=1)[:, None]
        y, weight = (array[:, None] for array in sample.censored)
        mu, sigma = mean, spread
        for _ in range(3):
            w, m, v = censored_expectations(y, share, mu, sigma)
            # Share out the censored patients in the proportion that this θ needs of them.
            needed = np.maximum(share * (count[0].sum() + weight.sum()) - count, 0)
            w = w * weight + 1e-300
            w *= needed / np.maximum(w.sum(axis=1, keepdims=True), 1e-300)
            pooled = (np.hstack(pair) for pair in ((count, w), (mean, m), (spread**2, v)))
            _, mu, sigma = weighted_moments(*pooled)
        a, b = self.exact.family.from_moments(mu[:, 0], np.log(sigma[:, 0]))
        return np.column_stack([logit(theta), a[:, 0], b[:, 0], a[:, 1], b[:, 1]])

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
