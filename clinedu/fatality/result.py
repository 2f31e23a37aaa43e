"""A fitted competing-risks mixture, and what can be read from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from clinedu.errors import InputError, require_choice
from clinedu.fatality.families import FAMILIES
from clinedu.fatality.incidence import AalenJohansen
from clinedu.fatality.patients import CENSORED, DEATH, RECOVERY, VOCABULARY, Patients
from clinedu.fatality.search import Search
from clinedu.inference.fits import Fit, estimates_table, normal_quantile, wald
from clinedu.tables.columns import tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Maximum(NamedTuple):
    """A local maximum. `point` is logit θ, then a location and log spread of log time for each outcome."""

    loglik: float
    point: np.ndarray

    @property
    def theta(self) -> float:
        """The chance of death there."""
        return float(expit(self.point[0]))


@dataclass(frozen=True, repr=False, eq=False)
class FatalityFit(Fit):
    """The result of `clinedu.fatality.fit`.

    Attributes
    ----------
    maxima
        Every local maximum that was found, best first.
    covariance
        The inverse of the observed information, in the coordinates of `Maximum.point`.
    history
        The log-likelihood at each Newton iteration that the winning start took on the whole sample.
    """

    family: str
    maxima: tuple[Maximum, ...]
    covariance: np.ndarray
    history: np.ndarray
    patients: Patients
    _search: Search

    @property
    def theta(self) -> float:
        """The estimated chance of death."""
        return self.maxima[0].theta

    @property
    def loglik(self) -> float:
        """The maximised log-likelihood, on the time scale."""
        return self.maxima[0].loglik

    @property
    def aic(self) -> float:
        """Akaike's criterion. Lower is better."""
        return 2 * len(self.covariance) - 2 * self.loglik

    @property
    def rivals(self) -> tuple[Maximum, ...]:
        """The other maxima that lie within the cut-off of the 95% interval."""
        return tuple(peak for peak in self.maxima[1:] if self.loglik - peak.loglik < normal_quantile(0.95) ** 2 / 2)

    @property
    def params(self) -> pd.Series:
        """θ, then the family's parameters for death (suffix 1) and recovery (suffix 2)."""
        return pd.Series({name: estimate for name, (estimate, _) in self._estimates().items()})

    @property
    def se(self) -> pd.Series:
        """Standard errors of `params`, from the observed information."""
        return pd.Series({name: error for name, (_, error) in self._estimates().items()})

    def _estimates(self) -> dict[str, tuple[float, float]]:
        point, spread = self.maxima[0].point, np.sqrt(np.diag(self.covariance))
        found = {"theta": (self.theta, self.theta * (1 - self.theta) * spread[0])}
        for j in (DEATH, RECOVERY):
            for name, (coordinate, power) in FAMILIES[self.family].usual.items():
                k = 2 * j - 1 + coordinate
                estimate = np.exp(power * point[k]) if power else point[k]
                found[f"{name}_{j}"] = (estimate, spread[k] * (abs(power) * estimate if power else 1))
        return found

    def interval(self, level: float = 0.95, *, method: str = "profile") -> tuple[float, float]:
        """A confidence interval for θ.

        "profile" spans every θ that a likelihood-ratio test does not reject, including any round a
        rival maximum. "wald" is symmetric on the logit scale, and covers too rarely under heavy censoring.
        """
        require_choice("method", method, ("profile", "wald"))
        z = normal_quantile(level)
        if method == "profile":
            return self._search.interval(self._peaks, z**2 / 2)
        low, high = expit(logit(self.theta) + np.array([-z, z]) * np.sqrt(self.covariance[0, 0]))
        return float(low), float(high)

    @property
    def _peaks(self) -> np.ndarray:
        return np.array([peak.point for peak in self.maxima])

    def profile(self, theta: ArrayLike) -> np.ndarray:
        """The log-likelihood at each θ, maximised over the other four parameters."""
        theta = np.asarray(theta, dtype=float)
        if not ((theta > 0) & (theta < 1)).all():
            raise InputError("theta must lie strictly between 0 and 1.")
        return self._search.profile(logit(theta.ravel()), self._peaks)[0].reshape(theta.shape)[()]

    def _log(self, piece: str, time: ArrayLike, outcome: Any) -> np.ndarray:
        j = VOCABULARY.get(tidy(outcome), CENSORED)
        if j == CENSORED:
            raise InputError(f"outcome must be 'death' (1) or 'recovery' (2); got {outcome!r}.")
        time = np.asarray(time, dtype=float)
        if not (time >= 0).all():
            raise InputError("Times must be numbers, and not negative.")
        a, b = self.maxima[0].point[2 * j - 1 : 2 * j + 1]
        with np.errstate(all="ignore"):
            y = np.log(np.clip(time, 1e-300, 1e300))
            return getattr(FAMILIES[self.family], piece)(y - a, b)[0] - (y if piece == "density" else 0)

    def density(self, time: ArrayLike, outcome: Any = "death") -> np.ndarray:
        """f(t | I = outcome): the density of the time, among patients with that outcome."""
        return np.exp(self._log("density", time, outcome))

    def cdf(self, time: ArrayLike, outcome: Any = "death") -> np.ndarray:
        """F(t | I = outcome): the distribution of the time, among patients with that outcome."""
        return -np.expm1(self._log("survival", time, outcome))

    def cumulative_incidence(self, time: ArrayLike, outcome: Any = "death") -> np.ndarray:
        """The chance that a newly admitted patient has had that outcome by this time."""
        conditional = self.cdf(time, outcome)
        return conditional * (self.theta if VOCABULARY[tidy(outcome)] == DEATH else 1 - self.theta)

    def death_probability(self, day: ArrayLike) -> np.ndarray:
        """The chance of eventual death for a patient who is still in hospital at this time."""
        evidence = self._log("survival", day, DEATH) - self._log("survival", day, RECOVERY)
        return expit(logit(self.theta) + evidence)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """θ with its profile interval, then the rest with Wald's, on the log scale for those that are positive."""
        params, se = self.params, self.se
        low, high = wald(params, se, level)
        positive = [name for name in params.index[1:] if not name.startswith("mu_")]
        low[positive], high[positive] = np.exp(wald(np.log(params[positive]), (se / params)[positive], level))
        low["theta"], high["theta"] = self.interval(level)
        return estimates_table(params, se, low, high)

    def plot_curves(self, ax: "Axes | None" = None) -> "Axes":
        """The fitted cumulative incidence of each outcome."""
        from clinedu.fatality import fit_plots

        return fit_plots.curves(self, ax)

    def plot_against_aalen_johansen(self, ax: "Axes | None" = None) -> "Axes":
        """The fitted cumulative incidences over the estimates that assume no distribution."""
        from clinedu.fatality import outbreak_plots

        return outbreak_plots.against(AalenJohansen.of(self.patients), self, ax)

    def plot_profile(self, ax: "Axes | None" = None, *, level: float = 0.95) -> "Axes":
        """The profile log-likelihood of θ, with the interval."""
        from clinedu.fatality import fit_plots

        return fit_plots.profile(self, ax, level=level)

    def _heading(self) -> str:
        return f"Case fatality, {self.family} times: {self.patients.described}"

    def _remarks(self) -> list[str]:
        return [
            "Intervals are at 95%, and theta's is from the profile likelihood.",
            f"Log-likelihood {self.loglik:.2f}, AIC {self.aic:.1f}.",
            *(
                f"A rival maximum at theta = {peak.theta:.3f} fits nearly as well "
                f"(log-likelihood {peak.loglik:.2f}). The interval spans both."
                for peak in self.rivals
            ),
            *self.patients.notes,
        ]
