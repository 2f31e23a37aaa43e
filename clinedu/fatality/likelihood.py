"""The observed log-likelihood with its score and Hessian, at a batch of points.

This is packed for speed. `steps.loglik` is the plain form, and the tests hold this to it.
A point is (logit θ, a₁, b₁, a₂, b₂), with each outcome's (a, b) as in `families`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit

from clinedu.fatality import whole_days
from clinedu.fatality.families import LOGNORMAL, Family, Piece, Terms
from clinedu.fatality.patients import LogTimes, Sample
from clinedu.inference import newton

_SIGN = np.array([1, -1])
_BLOCK = 8192  # censored times taken at once, so that the working arrays stay in cache


def _at(piece: Piece, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> Terms:
    return piece(y - a, b)


@dataclass(frozen=True)
class Likelihood:
    """The likelihood of one sample under one family, on the time scale."""

    family: Family
    sample: Sample

    @classmethod
    def of(cls, family: Family, sample: Sample) -> "Likelihood":
        """The exact likelihood. Lognormal events enter only through their count, mean and variance."""
        if family is LOGNORMAL and not sample.whole_days:
            sample = Sample(tuple(times.coarsened(1) for times in sample.events), sample.early, sample.censored)
        return cls(family, sample)

    def without_censored(self) -> "Likelihood":
        """The likelihood of the finished stays alone."""
        return Likelihood(self.family, replace(self.sample, censored=LogTimes(np.empty(0), np.empty(0))))

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        family, sample = self.family, self.sample
        event, tail = (whole_days.event, whole_days.tail) if sample.whole_days else (_at, _at)
        a, b = x[:, 1::2].T[:, :, None], x[:, 2::2].T[:, :, None]
        log_share = log_expit(_SIGN[:, None] * x[:, 0])
        theta = np.exp(log_share[0])
        value = np.zeros(len(x))
        hessian = np.zeros((len(x), 5, 5))
        # For each outcome: the expected number of patients, then the sums of the five derivatives.
        sums = np.zeros((6, 2, len(x)))
        for j in (0, 1):
            value -= sample.events[j].y @ sample.events[j].weight  # the Jacobian from log T to T
            observed = ((event, family.density, sample.events[j]), (tail, family.cdf, sample.early[j]))
            for at, piece, (y, weight) in observed:
                if len(y):
                    terms = np.array(at(piece, y, a[j], b[j])) @ weight
                    value += terms[0] + weight.sum() * log_share[j]
                    terms[0] = weight.sum()
                    sums[:, j] += terms
        for start in range(0, len(sample.censored.y), _BLOCK):
            y, weight = (array[start : start + _BLOCK] for array in sample.censored)
            log_tail, *derivatives = tail(family.survival, y, a, b)
            joint = log_tail + log_share[:, :, None]
            gap = joint[0] - joint[1]
            posterior = expit(_SIGN[:, None, None] * gap)
            value += (np.maximum(*joint) - np.log(np.maximum(*posterior))) @ weight
            expected = posterior * weight
            sums[0] += expected.sum(axis=2)
            sums[1:] += [np.vecdot(expected, derivative) for derivative in derivatives]
            # The variance of the complete-data score over the unknown outcome.
            by_a, by_b = derivatives[:2]
            contrast = np.stack([np.ones_like(gap), by_a[0], by_b[0], -by_a[1], -by_b[1]], axis=1)
            hessian += (contrast * (expected[0] * posterior[1])[:, None]) @ contrast.swapaxes(1, 2)
        total = sums[0].sum(axis=0)
        gradient = np.array([sums[0, 0] - total * theta, *sums[1:3, 0], *sums[1:3, 1]]).T
        hessian[:, 0, 0] -= total * theta * (1 - theta)
        for j, (a_j, b_j) in enumerate([(1, 2), (3, 4)]):
            by_aa, by_ab, by_bb = sums[3:, j]
            hessian[:, a_j, a_j] += by_aa
            hessian[:, a_j, b_j] += by_ab
            hessian[:, b_j, a_j] += by_ab
            hessian[:, b_j, b_j] += by_bb
        return value, gradient, hessian

    def climb(self, starts: np.ndarray, *, hold_theta: bool = False) -> newton.Ascent:
        """Newton's method from each start."""
        return newton.maximise(self, starts, free=slice(int(hold_theta), None), longest_step=1.0)
