"""Figures that teach the foundations: censoring, the truncated normal, and hazards."""

import mpmath
import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr

from clinedu.fatality.incidence import aalen_johansen
from clinedu.figures import BESIDE, BLUE, GREEN, GREY, RED, axes, finish
from clinedu.inference.normal import LOG_ROOT_TWO_PI, inverse_mills, truncated_moments


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-(z**2) / 2 - LOG_ROOT_TWO_PI)


def follow_up(months: np.ndarray, relapsed: np.ndarray, ax: Axes | None = None) -> Axes:
    """A line for each patient, ending in a relapse or in censoring."""
    ax = axes(ax)
    row, event = np.arange(1, len(months) + 1), relapsed == 1
    ax.hlines(row, 0, months, color=GREY)
    ax.plot(months[event], row[event], "X", color=RED, markersize=9, label="relapsed")
    ax.plot(months[~event], row[~event], ">", color=BLUE, markersize=9, label="censored")
    ax.set(xlim=0, yticks=row)
    return finish(ax, "Months since treatment began", "Patient", loc="lower right")


def shortcuts(closes: float, ax: Axes | None = None) -> Axes:
    """Three estimates of a rate of 0.1, from 2,000 simulated patients followed for `closes` months."""
    ax = axes(ax, height=2.8)
    time = np.random.default_rng(1).exponential(10, 2000)
    event, seen = time <= closes, np.minimum(time, closes)
    rates = {
        "count them as relapses": len(seen) / seen.sum(),
        "drop the censored": event.sum() / seen[event].sum(),
        "likelihood": event.sum() / seen.sum(),
    }
    ax.bar_label(ax.barh(list(rates), list(rates.values()), color=[RED, RED, BLUE]), fmt="%.3f", padding=4)
    ax.axvline(0.1, color=GREY, linestyle="--", label="true rate")
    ax.set_xlim(0, 0.8)
    return finish(ax, "Estimated rate (per month)", "Method", title=f"Simulated: {1 - event.mean():.0%} censored")


def truncation(z: float, ax: Axes | None = None) -> Axes:
    """The standard normal density, and what it becomes given that the variable exceeds `z`."""
    ax = axes(ax, width=8)
    mean, variance = truncated_moments(0, 1, z)
    line, tail = np.linspace(-4, 6, 300), np.linspace(z, 6, 300)
    ax.plot(line, _density(line), "--", color=GREY, label="before")
    ax.fill_between(tail, _density(tail) / ndtr(-z), color=BLUE, alpha=0.4, label=f"given U > {z:g}")
    ax.axvline(mean, color=RED, label=f"mean {mean:.2f}, variance {variance:.2f}")
    ax.set_ylim(0)
    return finish(ax, "u (standard deviations)", "Density", **BESIDE)


def variance_errors(ax: Axes | None = None) -> Axes:
    """The relative error of three ways to compute the variance of a truncated standard normal."""
    ax = axes(ax)
    z = np.geomspace(1, 1e5, 90)
    with mpmath.workdps(60):
        hazards = [mpmath.npdf(cut) / mpmath.ncdf(-cut) for cut in z.tolist()]
        exact = np.array([float(1 - psi * (psi - cut)) for psi, cut in zip(hazards, z.tolist(), strict=True)])
    with np.errstate(all="ignore"):
        obvious, scaled = (1 - psi * (psi - z) for psi in (_density(z) / (1 - ndtr(z)), inverse_mills(z)))
    for label, variance, colour, style in (
        ("1 − Φ", obvious, RED, ":"),
        ("erfcx", scaled, GREEN, "--"),
        ("clinedu", truncated_moments(0, 1, z)[1], BLUE, "-"),
    ):
        ax.loglog(z, np.clip(np.abs(variance / exact - 1), 1e-16, 1e3), style, color=colour, label=label)
    return finish(ax, "Cut, z (standard deviations)", "Relative error in the variance", loc="center right")


def two_hazards(death: float = 0.02, discharge: float = 0.08, ax: Axes | None = None) -> Axes:
    """The estimates from 3,000 simulated patients with these constant hazards, followed for 60 days."""
    clocks = np.random.default_rng(3).exponential(size=(2, 3000))
    with np.errstate(divide="ignore"):
        clocks = clocks / [[death], [discharge]]
    stay = clocks.min(axis=0)
    ax = aalen_johansen(np.minimum(stay, 60), np.where(stay < 60, 1 + clocks.argmin(axis=0), 0)).plot_curves(ax)
    ax.set_title(f"Simulated: hazards of {death:.2f} for death and {discharge:.2f} for discharge", fontsize=12)
    return ax
