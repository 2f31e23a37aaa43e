"""The figures that a fit or an EM run draws of itself. `plots` offers them too."""

from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from clinedu.fatality.patients import CENSORED, DEATH, NAMES, RECOVERY
from clinedu.figures import BLUE, GREY, RED, axes, finish

# Results call these figures, so the figures cannot import the results' classes.
FatalityFit: TypeAlias = Any
EMRun: TypeAlias = Any

COLOURS = {CENSORED: GREY, DEATH: RED, RECOVERY: BLUE}
DAYS = "Days since admission"


def observed_days(fit: FatalityFit) -> np.ndarray:
    """A grid over the times of all but the longest stays."""
    return np.linspace(0, np.quantile(fit.patients.time, 0.99), 300)


def curves(fit: FatalityFit, ax: Axes | None = None) -> Axes:
    """The fitted cumulative incidences, which level off at θ and 1 − θ."""
    ax = axes(ax)
    days = observed_days(fit)
    for code, share, style in ((DEATH, fit.theta, "-"), (RECOVERY, 1 - fit.theta, "--")):
        label = f"{NAMES[code]}, levelling off at {share:.3f}"
        ax.plot(days, fit.cumulative_incidence(days, code), style, color=COLOURS[code], label=label)
        ax.axhline(share, color=COLOURS[code], linewidth=0.8, linestyle=":")
    ax.set(xlim=0, ylim=(0, 1))
    return finish(ax, DAYS, "Cumulative incidence")


def profile(fit: FatalityFit, ax: Axes | None = None, *, level: float = 0.95) -> Axes:
    """The profile log-likelihood of θ, its cut-off and the interval that they give."""
    ax = axes(ax)
    low, high = fit.interval(level)
    margin = 0.3 * (high - low)
    theta = np.linspace(max(low - margin, low / 2), min(high + margin, (1 + high) / 2), 60)
    drop = ndtri((1 + level) / 2) ** 2 / 2
    ax.plot(theta, fit.profile(theta) - fit.loglik, color=BLUE, label="profile")
    ax.axhline(-drop, color=GREY, linestyle="--", linewidth=1)
    ax.axvspan(low, high, color=BLUE, alpha=0.1, label=f"{level:.0%} interval")
    peaks = [peak for peak in fit.maxima if theta[0] <= peak.theta <= theta[-1]]
    heights = [peak.loglik - fit.loglik for peak in peaks]
    ax.plot([peak.theta for peak in peaks], heights, "o", color=RED, label="maximum")
    ax.set_ylim(-2.5 * drop, 0.15 * drop)
    return finish(ax, "Chance of death, θ", "Log-likelihood less its maximum", loc="lower center")


def em_path(run: EMRun, ax: Axes | None = None) -> Axes:
    """θ at each iteration of an EM run."""
    ax = axes(ax)
    ax.plot(run.path["theta"], marker="o", markersize=3, label=f"from θ = {run.path['theta'].iloc[0]:.2f}")
    return finish(ax, "Iteration", "Chance of death, θ")
