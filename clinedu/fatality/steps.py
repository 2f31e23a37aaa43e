"""The EM algorithm for lognormal times, exactly as the exam question has it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from clinedu.errors import InputError, NoEstimateError
from clinedu.fatality.patients import CENSORED, DEATH, RECOVERY, Patients, read
from clinedu.inference.em import Run, iterate
from clinedu.inference.normal import LOG_ROOT_TWO_PI, truncated_moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Parameters(NamedTuple):
    """The chance of death, and the mean and SD of log time for death (1) and for recovery (2)."""

    theta: float
    mu_1: float
    sigma_1: float
    mu_2: float
    sigma_2: float


class Expectations(NamedTuple):
    """What the E-step supplies. Each array has a row a patient, and columns for death and recovery.

    `w` is the chance of the outcome. Given that outcome, log time has mean `m` and variance `v`.
    """

    w: np.ndarray
    m: np.ndarray
    v: np.ndarray

    @property
    def s(self) -> np.ndarray:
        """The second moment of log time, given the outcome."""
        return self.m**2 + self.v


def _checked(params: Any) -> Parameters:
    names = Parameters._fields
    values = [params.get(name) for name in names] if hasattr(params, "get") else params
    array = np.asarray(values, dtype=float)
    if array.shape != (5,) or not np.isfinite(array).all() or not 0 < array[0] < 1 or min(array[2::2]) <= 0:
        raise InputError(f"Expected ({', '.join(names)}), with 0 < theta < 1 and both sigmas positive.")
    return Parameters(*array.tolist())


def censored_expectations(y: np.ndarray, share: np.ndarray, mu: np.ndarray, sigma: np.ndarray) -> Expectations:
    """The E-step for patients censored at log times `y`. The last axis is the outcome."""
    joint = np.log(share) + log_ndtr((mu - y) / sigma)
    weights = np.exp(joint - np.logaddexp(joint[..., :1], joint[..., 1:]))
    return Expectations(weights, *truncated_moments(mu, sigma, y))


def weighted_moments(w: np.ndarray, m: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, ...]:
    """Total weight, mean and SD over the patient axis, which is the last but one."""
    total = w.sum(axis=-2, keepdims=True)
    mean = (w * m).sum(axis=-2, keepdims=True) / total
    # Equal to Σws/W − μ², without its cancellation.
    variance = (w * (v + (m - mean) ** 2)).sum(axis=-2, keepdims=True) / total
    return total, mean, np.sqrt(variance)


def _expect(patients: Patients, params: Parameters) -> Expectations:
    mu, sigma = np.array(params[1::2]), np.array(params[2::2])
    censored = patients.outcome == CENSORED
    early = (patients.time == 0) & ~censored
    with np.errstate(divide="ignore"):
        y = np.log(patients.time)[:, None]
    w = (patients.outcome[:, None] == [1, 2]).astype(float)
    m, v = y.repeat(2, axis=1), np.zeros_like(w)
    share = np.array([params.theta, 1 - params.theta])
    w[censored], m[censored], v[censored] = censored_expectations(y[censored], share, mu, sigma)
    if early.any():  # Y below a limit is the mirror image of −Y above one
        mirrored, v[early] = truncated_moments(-mu, sigma, -np.log(patients.resolution))
        m[early] = -mirrored
    return Expectations(w, m, v)


def e_step(time: Any, outcome: Any, params: Any, **options: Any) -> Expectations:
    """Each patient's outcome weights and log-time moments, at `params`.

    `params` is a `Parameters`, five numbers in its order, or a lognormal fit's ``params``. The options
    `data`, `outcomes` and `resolution` are those of `fit`. The lesson "The EM algorithm" derives the step.

    >>> e_step([4, 9, 12], [1, 2, 0], (0.3, 2.0, 0.7, 3.0, 0.5)).w.round(3).tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.11, 0.89]]
    """
    return _expect(read(time, outcome, **options), _checked(params))


def m_step(expectations: Expectations) -> Parameters:
    """The parameters that maximise the expected complete-data log-likelihood.

    >>> update = m_step(e_step([4, 6, 9, 20, 12], [1, 1, 2, 2, 0], (0.3, 2.0, 0.7, 3.0, 0.5)))
    >>> round(update.theta, 3)
    0.422
    """
    if not (expectations.w.sum(axis=0) > 0).all():
        raise NoEstimateError("One outcome has no weight at all, so its mean and variance have no update.")
    total, mu, sigma = (array[0].tolist() for array in weighted_moments(*expectations))
    return Parameters(total[0] / len(expectations.w), mu[0], sigma[0], mu[1], sigma[1])


def _loglik(patients: Patients, params: Parameters) -> float:
    theta, mu_1, sigma_1, mu_2, sigma_2 = params
    total = 0.0
    for outcome, share, mu, sigma in ((DEATH, theta, mu_1, sigma_1), (RECOVERY, 1 - theta, mu_2, sigma_2)):
        t = patients.time[patients.outcome == outcome]
        y = np.log(t[t > 0])
        log_f = -(((y - mu) / sigma) ** 2) / 2 - LOG_ROOT_TWO_PI - np.log(sigma) - y
        log_F = log_ndtr((np.log(patients.resolution) - mu) / sigma)  # for an event at time 0
        total += len(t) * np.log(share) + log_f.sum() + np.count_nonzero(t == 0) * log_F
    c = patients.time[(patients.outcome == CENSORED) & (patients.time > 0)]
    log_S_1, log_S_2 = log_ndtr((mu_1 - np.log(c)) / sigma_1), log_ndtr((mu_2 - np.log(c)) / sigma_2)
    censored = np.logaddexp(np.log(theta) + log_S_1, np.log(1 - theta) + log_S_2)
    return float(total + censored.sum())


def loglik(time: Any, outcome: Any, params: Any, **options: Any) -> float:
    """The observed log-likelihood of the lognormal mixture, on the time scale. Arguments as in `e_step`."""
    return _loglik(read(time, outcome, **options), _checked(params))


@dataclass(frozen=True, repr=False, eq=False)
class EMRun(Run):
    """Every iteration of one EM run. Row 0 of `path` and entry 0 of `history` are the start."""

    path: pd.DataFrame
    patients: Patients

    @property
    def params(self) -> Parameters:
        """The last iterate."""
        return Parameters(*self.path.iloc[-1])

    @property
    def theta(self) -> float:
        """The last iterate's chance of death."""
        return self.params.theta

    def summary(self) -> pd.DataFrame:
        """The first few iterations and the last."""
        last = len(self.path) - 1
        table = self.path.assign(loglik=[f"{value:.3f}" for value in self.history])
        return table.iloc[sorted({*range(min(4, last)), last})]

    def plot_path(self, ax: "Axes | None" = None) -> "Axes":
        """θ at each iteration."""
        from clinedu.fatality import fit_plots

        return fit_plots.em_path(self, ax)

    def _remarks(self) -> tuple[str, ...]:
        return self.patients.notes


def em(
    time: Any,
    outcome: Any,
    *,
    start: Any = None,
    iterations: int = 5000,
    tolerance: float = 1e-9,
    data: pd.DataFrame | None = None,
    outcomes: Mapping[Any, Any] | None = None,
    resolution: float | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> EMRun:
    """Alternate `e_step` and `m_step` from one start, and keep every iterate.

    This is for teaching: one run can end at a lesser maximum. `fit` searches from several starts.
    Like the exam question, these steps take every time to be exact, as `fit` does with ``whole_days=False``.

    Parameters
    ----------
    start
        Parameters, as in `e_step`. The default is the estimate from the resolved cases alone.
    iterations
        The most iterations to take.
    tolerance
        Stop when the gain still to come is below this. EM's gains shrink geometrically, and slowly
        under heavy censoring, so the test sums their tail (Aitken's rule) and does not trust one step.

    Examples
    --------
    >>> run = em([4, 6, 9, 20, 12], [1, 1, 2, 2, 0])
    >>> run.converged, round(run.theta, 2)
    (True, 0.4)
    """
    patients = read(
        time, outcome, data=data, outcomes=outcomes, resolution=resolution, missing=missing, bad_rows=bad_rows
    )
    patients.require_maximum()
    if start is None:
        resolved = patients.outcome != CENSORED
        y = np.log(np.where(patients.time > 0, patients.time, patients.resolution / 2))[resolved, None]
        start = m_step(Expectations(patients.outcome[resolved, None] == [1, 2], y, np.zeros(1)))
    path, history, converged = iterate(
        lambda params: m_step(_expect(patients, params)), partial(_loglik, patients), _checked(start),
        iterations=iterations, tolerance=tolerance,
    )  # fmt: skip
    return EMRun(pd.DataFrame(path).rename_axis("iteration"), history, converged, patients)
