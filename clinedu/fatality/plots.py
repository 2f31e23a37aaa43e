"""Figures for the competing-risks mixture. Each takes an optional axes and returns the one it drew on."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import logit, ndtr, ndtri

from clinedu.fatality.fit_plots import COLOURS, DAYS, curves, em_path, observed_days, profile
from clinedu.fatality.fitting import fit_patients
from clinedu.fatality.patients import CENSORED, DEATH, NAMES, RECOVERY, read
from clinedu.fatality.result import FatalityFit
from clinedu.fatality.simulation import simulate
from clinedu.fatality.steps import EMRun, Parameters, e_step
from clinedu.figures import BESIDE, BLUE, GREY, RED, axes, finish, panels
from clinedu.inference.normal import LOG_ROOT_TWO_PI

__all__ = [
    "curves", "em_iteration", "em_path", "evidence", "profile", "profile_and_wald", "prognosis", "timelines",
    "ward_profile",
]  # fmt: skip


def timelines(patients: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A line for each of a few simulated patients, dotted where it lies in the future."""
    ax = axes(ax)
    ordered = patients.sort_values("time")
    row = np.arange(1, len(ordered) + 1)
    ax.hlines(row, 0, ordered["time"], color=GREY)
    ax.hlines(row, ordered["time"], ordered["eventual_time"], color=GREY, linestyle=":", label="not yet seen")
    for code, marker, label in (
        (DEATH, "X", "died"),
        (RECOVERY, "o", "discharged"),
        (CENSORED, ">", "in hospital"),
    ):
        seen = (ordered["outcome"] == code).to_numpy()
        ax.plot(ordered["time"][seen], row[seen], marker, color=COLOURS[code], markersize=8, label=label)
        unseen = ((ordered["outcome"] == CENSORED) & (ordered["eventual_outcome"] == code)).to_numpy()
        ax.plot(ordered["eventual_time"][unseen], row[unseen], marker, color=COLOURS[code], fillstyle="none")
    ax.set(xlim=0, yticks=row)
    return finish(ax, DAYS, "Patient", **BESIDE)


def prognosis(fit: FatalityFit, ax: Axes | None = None) -> Axes:
    """The chance of death for a patient still in hospital, day by day."""
    ax = axes(ax)
    days = observed_days(fit)
    ax.plot(days, fit.death_probability(days), color=RED, label="still in hospital")
    ax.axhline(fit.theta, color=GREY, linestyle=":", label="on admission (θ)")
    ax.set(xlim=0, ylim=0)
    return finish(ax, DAYS, "Chance of eventual death")


def em_iteration(run: EMRun, iteration: int) -> Axes:
    """Two panels: one iterate's densities over the patients as its E-step sees them, and the climb so far."""
    left, right = panels(2)
    params, patients = Parameters(*run.path.iloc[iteration]), run.patients
    w, m, _ = e_step(patients.time, patients.outcome, params, resolution=patients.resolution)
    edges = np.linspace(m.min() - 0.3, m.max() + 0.3, 30)
    y, waiting = np.linspace(edges[0], edges[-1], 200), patients.outcome == CENSORED
    for j, code in enumerate((DEATH, RECOVERY)):
        seen, filled = (np.histogram(m[k, j], edges, weights=w[k, j])[0] for k in (~waiting, waiting))
        side = 1 - 2 * j  # deaths above the axis, recoveries below
        left.stairs(side * seen, edges, fill=True, color=COLOURS[code], alpha=0.55, label=NAMES[code])
        left.stairs(side * (seen + filled), edges, baseline=side * seen, fill=True, color=COLOURS[code], alpha=0.2)
        mu, sigma = params[1 + 2 * j : 3 + 2 * j]
        share = (params.theta, 1 - params.theta)[j] * len(w) * (edges[1] - edges[0])
        left.plot(
            y,
            side * share * np.exp(-(((y - mu) / sigma) ** 2) / 2 - LOG_ROOT_TWO_PI) / sigma,
            color=COLOURS[code],
        )
    left.yaxis.set_major_formatter(lambda count, _: f"{abs(count):g}")
    finish(left, "Log of days since admission", "Patients", title=f"θ = {params.theta:.3f}", loc="lower left")
    right.plot(run.history[:61], color=GREY)
    right.plot(iteration, run.history[iteration], "o", color=RED, markersize=9)
    return finish(right, "Iteration", "Log-likelihood", title=f"{run.history[iteration]:.2f}")


def evidence(median: float = 10, sigma: float = 0.7) -> Axes:
    """Two panels: who is left in hospital when θ = 0.3, and the share of them who will die."""
    left, right = panels(2)
    days = np.linspace(0.1, 60, 200)
    dying = 0.3 * ndtr(np.log(median / days) / sigma)
    recovering = 0.7 * ndtr((3.0 - np.log(days)) / 0.45)
    left.stackplot(days, dying, recovering, colors=[RED, BLUE], labels=["will die", "will recover"], alpha=0.7)
    finish(left, DAYS, "Share still in hospital")
    right.plot(days, dying / (dying + recovering), color=RED, label="still in hospital")
    right.axhline(0.3, color=GREY, linestyle=":", label="on admission (θ)")
    right.set_ylim(0, 1)
    return finish(right, DAYS, "Chance of eventual death", loc="upper left")


def profile_and_wald(fit: FatalityFit, ax: Axes | None = None) -> Axes:
    """The profile log-likelihood over most of θ's range, and the parabola in logit θ that Wald's interval trusts."""
    ax = axes(ax)
    theta, fine = np.linspace(0.1, 0.9, 41), np.linspace(0.1, 0.9, 300)
    ax.plot(theta, fit.profile(theta) - fit.loglik, color=BLUE, label="profile")
    ax.plot(fine, -((logit(fine) - logit(fit.theta)) ** 2) / (2 * fit.covariance[0, 0]), "--", color=RED, label="Wald")
    ax.axhline(-(ndtri(0.975) ** 2) / 2, color=GREY, linewidth=1, label="95% cut-off")
    ax.set_ylim(-6, 0.3)
    return finish(ax, "Chance of death, θ", "Log-likelihood less its maximum", loc="lower right")


def ward_profile(days: float = 20, ax: Axes | None = None) -> Axes:
    """`profile_and_wald` for 300 simulated patients who were admitted over this many days."""
    fit = fit_patients(read("time", "outcome", data=simulate(300, deadline=days, seed=1)), check_follow_up=False)
    ax = profile_and_wald(fit, ax)
    ax.set_title(f"Simulated with θ = 0.3: {fit.patients.count(CENSORED) / 300:.0%} censored", fontsize=12)
    return ax
