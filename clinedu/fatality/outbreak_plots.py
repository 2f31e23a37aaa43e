"""Figures that set the estimators side by side. Each takes an optional axes and returns the one it drew on."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, DateFormatter, date2num

from clinedu.errors import InputError, NoEstimateError
from clinedu.fatality.fit_plots import COLOURS, DAYS
from clinedu.fatality.patients import DEATH, NAMES, RECOVERY
from clinedu.figures import BESIDE, BLUE, GREEN, GREY, ORANGE, PURPLE, RED, axes, finish, panels

# Results call these figures, so the figures cannot import the results' classes.
AalenJohansen: TypeAlias = Any
Comparison: TypeAlias = Any
FatalityFit: TypeAlias = Any
LineList: TypeAlias = Any

_STYLES = {
    "1 − Kaplan-Meier": (PURPLE, ":"),
    "deaths / resolved": (ORANGE, "--"),
    "mixture": (BLUE, "-"),
    "Aalen-Johansen": (GREEN, "-."),
    "deaths / cases": (RED, (0, (1, 1))),
}
_MOST_STEPS = 2000  # more than a screen can show


def _steps(curves: AalenJohansen) -> pd.DataFrame:
    time = curves.table.index.to_numpy()
    if len(time) > _MOST_STEPS:
        time = np.linspace(0, time[-1], _MOST_STEPS)
    return curves.at(np.r_[0, time])


def states(curves: AalenJohansen, ax: Axes | None = None) -> Axes:
    """Death from the bottom and recovery from the top, with the event-free between them."""
    ax = axes(ax, width=8)
    steps = _steps(curves)
    ax.fill_between(steps.index, steps["death"], step="post", color=RED, alpha=0.6, label="died")
    ax.fill_between(steps.index, 1 - steps["recovery"], 1, step="post", color=BLUE, alpha=0.3, label="discharged")
    ax.step(steps.index, steps["1 − Kaplan-Meier"], "--", where="post", color="black", label="1 − Kaplan-Meier")
    ax.set(xlim=(0, steps.index[-1] or 1), ylim=(0, 1))
    return finish(ax, DAYS, "Probability", **BESIDE)


def against(curves: AalenJohansen, fit: FatalityFit | None, ax: Axes | None = None) -> Axes:
    """Both cumulative incidences: Aalen-Johansen as steps with 95% bands, and a fit carried on past the data."""
    ax = axes(ax)
    steps = _steps(curves)
    bands = curves.bands(steps.index)
    days = np.linspace(0, 1.3 * steps.index[-1] or 1, 200)
    for code in (DEATH, RECOVERY):
        ax.step(steps.index, steps[NAMES[code]], where="post", color=COLOURS[code], label=NAMES[code])
        band = bands.loc[NAMES[code]]
        ax.fill_between(
            band.index, band["low"], band["high"], step="post", color=COLOURS[code], alpha=0.15, linewidth=0
        )
        if fit is not None:
            ax.plot(days, fit.cumulative_incidence(days, code), "--", color=COLOURS[code], linewidth=1.5)
    if fit is not None:
        ax.plot([], [], "--", color=GREY, linewidth=1.5, label=f"{fit.family} fit")
    ax.set(xlim=(0, days[-1]), ylim=(0, 1))
    return finish(ax, DAYS, "Cumulative incidence", loc="upper left")


def families(comparison: Comparison, ax: Axes | None = None, *, until: float | None = None) -> Axes:
    """Each family's cumulative incidence of death against Aalen-Johansen. The shaded times have no data."""
    if until is not None and not 0 < until < np.inf:
        raise InputError(f"until must be a positive time; got {until!r}.")
    ax = axes(ax)
    steps = _steps(comparison.curves)
    days = np.linspace(0, until or 2 * steps.index[-1] or 1, 400)
    ax.step(steps.index, steps["death"], where="post", color="black", linewidth=1.3, label="Aalen-Johansen")
    for (family, fit), style in zip(comparison.fits.items(), ("-", "--", "-."), strict=False):
        ax.plot(days, fit.cumulative_incidence(days), style, label=f"{family}, θ = {fit.theta:.3f}")
    ax.axvspan(steps.index[-1], max(days[-1], steps.index[-1]), color=GREY, alpha=0.08)
    ax.set(xlim=(0, days[-1]), ylim=0)
    return finish(ax, "Days", "Cumulative incidence of death", loc="lower right")


def unfolding(table: pd.DataFrame, ax: Axes | None = None, *, truth: float | None = None) -> Axes:
    """Each estimator against the date, from `LineList.unfolding`. The band is the mixture's interval."""
    ax = axes(ax)
    days = table.index.to_numpy()
    ax.fill_between(days, table["low"], table["high"], color=BLUE, alpha=0.12, linewidth=0)
    for name, (colour, style) in _STYLES.items():
        ax.plot(days, table[name].to_numpy(), color=colour, linestyle=style, label=name)
    if truth is not None:
        ax.axhline(truth, color="black", linewidth=0.8, label="true θ")
    ax.xaxis.set_major_locator(AutoDateLocator(minticks=3, maxticks=6))
    ax.xaxis.set_major_formatter(DateFormatter("%d %b" if np.ptp(days) < np.timedelta64(300, "D") else "%b %Y"))
    ax.set_ylim(0, 1.02)
    return finish(ax, "Date of the analysis", "Estimate of case fatality", **BESIDE)


def calendar(cases: LineList, table: pd.DataFrame, date: object, truth: float | None = None) -> Axes:
    """Two panels: the curves as they stood on one date, and that date's place in `table`, the list's unfolding."""
    left, right = panels(2, width=11)
    then = cases.on(date)
    try:
        fit = then.fit()
    except NoEstimateError:
        fit = None
    against(then.aalen_johansen(), fit, left)
    estimate = "no estimate" if fit is None else f"θ = {fit.theta:.2f}"
    left.set_title(f"{then.as_of}: {len(then.patients.time):,} cases, {estimate}", fontsize=12)
    unfolding(table, right, truth=truth).axvline(date2num(then.as_of), color=GREY)
    return right
