"""Newton's method on the interval likelihood, and the estimates that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from clinedu.errors import NoEstimateError, listing
from clinedu.inference.fits import Fit, estimates_table, wald
from clinedu.inference.newton import Ascent, maximise
from clinedu.inference.normal import LOG_ROOT_TWO_PI
from clinedu.multistage.intervals import Intervals
from clinedu.multistage.links import LINKS, Link
from clinedu.multistage.separation import ruled_out, separating
from clinedu.tables.covariates import require_independent


def climb(intervals: Intervals, link: Link, start: np.ndarray) -> tuple[Ascent, np.ndarray]:
    """Newton's method from one start, and the last gradient that it saw."""
    gradient = np.zeros(len(start))

    def objective(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        value, gradient[:], hessian = intervals.evaluate(link, points[0])
        return np.array([value]), np.array([gradient]), hessian[None]

    return maximise(objective, start[None], tolerance=1e-10), gradient


def _head_start(intervals: Intervals) -> np.ndarray:
    """A logit start that costs no pass of the likelihood, and saves about half of Newton's steps.

    If the score and the noise were both normal, least squares on each label's mean latent value would find
    the coefficients and the share of the latent variance that they explain. The logistic is 1.7 times as wide.
    """
    start, width = intervals.null(LINKS["logit"]), intervals.width
    tallies, scale = intervals.tallies(), np.diag(intervals.natural)[:width]
    means, variation, score = [], 0.0, np.zeros(width)
    for tally in tallies:
        share = tally / tally.sum()
        density = np.exp(-(ndtri(share.cumsum()[:-1]) ** 2) / 2 - LOG_ROOT_TWO_PI)
        means.append((np.append(0, density) - np.append(density, 0)) / share)
        variation += tally @ means[-1] ** 2
    for z, counts, _, stage, label, _, _ in intervals.blocks:
        score[: len(z) - 1] -= means[stage][label] * (z[:-1] @ (z[-1] if counts is None else counts))
    reliability = variation / sum(tally.sum() for tally in tallies)
    slope = np.linalg.solve(intervals.scatter * scale * scale[:, None], score) / reliability
    start[:width] = 1.7 * slope
    return start / np.sqrt(max(1 - float(slope @ score) / variation, 0.04))


def solve(intervals: Intervals, link: Link, names: Sequence[str], *, where: str = "") -> dict:
    """The fields of `Estimates` at the maximum, or a `NoEstimateError` that names the columns to blame."""
    require_independent(intervals.scatter, names[: intervals.width], where=where)
    # The Cauchy likelihood is not concave, and is slow to run away, so the logit goes first and finds separation.
    first = LINKS["logit"] if link.name == "cauchit" else link
    ascent, gradient = climb(
        intervals, first, _head_start(intervals) if first.name == "logit" else intervals.null(first)
    )
    certain = ascent.converged[0] and ruled_out(intervals, first, gradient, ascent.hessian[0])
    if not certain and (columns := separating(intervals)):
        raise NoEstimateError(
            f"The labels are separated by {listing((names[k] for k in columns), 20)}{where}: "
            f"{'it predicts' if len(columns) == 1 else 'together they predict'} some labels without error, so the "
            "likelihood has no maximum. Merge rare categories, leave a feature out, or use a penalised fit."
        )
    if first is not link:
        starts = intervals.null(link), ascent.x[0], 3 * ascent.x[0], 10 * ascent.x[0]
        runs = [climb(intervals, link, start)[0] for start in starts]
        ascent = max(runs, key=lambda run: run.value[0] + 1e-6 * run.converged[0])
    if not ascent.converged[0]:
        raise NoEstimateError(f"Newton's method found no maximum{where}. Look for extreme values, or try another link.")
    natural = intervals.natural
    return {
        "link": link.name,
        "names": tuple(names),
        "width": intervals.width,
        "point": natural @ ascent.x[0],
        "covariance": natural @ np.linalg.inv(-ascent.hessian[0]) @ natural.T,
        "loglik": float(ascent.value[0]),
        "history": ascent.values_of(0),
    }


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Fit):
    """Coefficients and then cut-offs, at the maximum of a likelihood.

    Attributes
    ----------
    covariance
        The inverse of the observed information, in the order of `params`.
    history
        The log-likelihood at each Newton iteration.
    """

    link: str
    names: tuple[str, ...]
    width: int
    point: np.ndarray
    covariance: np.ndarray
    loglik: float
    history: np.ndarray

    @property
    def params(self) -> pd.Series:
        """The coefficients, and then the cut-offs."""
        return pd.Series(self.point, self.names, copy=True)

    @property
    def coef(self) -> pd.Series:
        """The coefficients. A positive one favours higher labels."""
        return self.params.iloc[: self.width]

    @property
    def cutoffs(self) -> pd.Series:
        """The cut-offs, on the scale of the score x·β."""
        return self.params.iloc[self.width :]

    @property
    def cutoff_probabilities(self) -> pd.Series:
        """F of each cut-off. Like the cut-offs, these move when a feature's origin does."""
        return pd.Series(LINKS[self.link].cdf(self.cutoffs), self.cutoffs.index)

    @property
    def se(self) -> pd.Series:
        """Standard errors of `params`, from the observed information."""
        return pd.Series(np.sqrt(np.diag(self.covariance)), self.names)

    @property
    def aic(self) -> float:
        """Akaike's criterion. Lower is better."""
        return 2 * len(self.point) - 2 * self.loglik

    @property
    def p_values(self) -> pd.Series:
        """Each coefficient's two-sided Wald p-value."""
        return (2 * ndtr(-(self.params / self.se).abs())).iloc[: self.width]

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The lower and upper Wald limits of `params`."""
        return wald(self.params, self.se, level)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Estimates, standard errors and Wald intervals."""
        return estimates_table(self.params, self.se, *self.interval(level))

    def _shown(self) -> pd.DataFrame:
        return self.summary().assign(p=np.r_[self.p_values, np.full(len(self.cutoffs), np.nan)])

    def _heading(self) -> str:
        return f"Ordinal regression, {self.link} link"

    def _remarks(self) -> list[str]:
        return [f"Intervals are at 95%. Log-likelihood {self.loglik:.2f}, AIC {self.aic:.1f}."]
