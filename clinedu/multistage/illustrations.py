"""Pictures that the multistage lessons use to explain the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from clinedu.figures import BESIDE, BLUE, GREEN, GREY, ORANGE, RED, finish, literal, panels
from clinedu.multistage.costs import Costs
from clinedu.multistage.joint import Likelihood, likelihood
from clinedu.multistage.patients import LABELS
from clinedu.multistage.result import JointFit
from clinedu.multistage.simulation import STAGES, TRUTH, simulate

SHADES = (BLUE, GREY, RED)


def latent(eta: float = 1.0, half_width: float = 2.2) -> Axes:
    """Two panels: the latent variable cut into three labels, and each label's chance at every score."""
    left, right = panels(2)
    grid, edges = np.linspace(-9, 9, 361), np.array([-np.inf, -half_width, half_width, np.inf])
    curves, here = np.diff(expit(edges[:, None] - grid), axis=0), np.diff(expit(edges - eta))
    for k, (label, colour) in enumerate(zip(LABELS, SHADES, strict=True)):
        span = np.clip(grid, *edges[k : k + 2])
        left.fill_between(span, expit(span - eta) * expit(eta - span), color=colour, alpha=0.6, label=label)
        right.plot(grid, curves[k], color=colour)
        right.plot(eta, here[k], "o", color=colour, label=f"{here[k]:.2f}")
    left.set_xticks([-8, -half_width, half_width, 8], ["−8", "L", "U", "8"])
    left.set_ylim(0, 0.33)
    right.set_xticks(range(-8, 9, 4))
    finish(left, "Score plus noise", "Density", loc="upper center", ncols=3, columnspacing=0.8)
    return finish(right, "Score, η", "Chance of each label", **BESIDE)


def ascents(joint: Likelihood, rate: float, steps: int = 150) -> Axes:
    """How far Newton's method and gradient ascent are from the maximum, step by step."""
    ax = panels()
    newton, gradient = joint.newton().history, joint.gradient_ascent(rate, steps=steps).history
    for history, label, style in ((newton, "Newton", "o-"), (gradient, f"gradient ascent, rate {rate:g}", "-")):
        ax.plot(np.log10(np.maximum(newton[-1] - history, 1e-6)), style, label=label, markersize=4)
    ax.set(xlim=(-3, steps), ylim=(-6.3, 4))
    return finish(ax, "Step", "log₁₀ of the log-likelihood still to gain", loc="lower right")


def band(half_width: float = 2.2) -> Axes:
    """The large-sample efficiency of the joint estimate of one stage-1 coefficient, as the middle band widens."""
    params = TRUTH.copy()
    params[["L1", "U1"]] = -half_width, half_width
    cohort = simulate(20_000, params=params)
    later = cohort[cohort["reached"] == 2]
    both = likelihood(cohort, STAGES, "decision").information(params)
    second, last = np.zeros_like(both), [*range(7), 9]
    alone = likelihood(later, [[*STAGES[0], *STAGES[1]]], "decision")
    second[np.ix_(last, last)] = alone.information(params.iloc[last].to_numpy())

    def variance(information: np.ndarray, kept: Any) -> float:
        return np.linalg.inv(information[np.ix_(kept, kept)])[1, 1]

    ratios = np.array([variance(both - second, [0, 1, 2, 3, 7, 8]), variance(second, last)]) / variance(both, range(10))
    ax = panels(height=2.6)
    bars = ax.barh(["against stage 1 alone", "against stage 2 alone"], ratios, color=[BLUE, ORANGE])
    ax.bar_label(bars, fmt="%.2f", padding=4, fontsize=11)
    ax.set_xlim(0, 32)
    return finish(
        ax, "Relative efficiency of the joint fit, for x2", "", title=f"{len(later) / len(cohort):.0%} sent on"
    )


def work_up(model: JointFit, patient: Mapping[str, Any], costs: Costs | None = None) -> Axes:
    """Two panels: what each recorded finding adds to one patient's score, and where that leaves them."""
    left, right = panels(2, height=3.4)
    findings = {name: patient.get(name) for name in model.patients.layout.features}
    x = model.patients.encoding.matrix(findings, allow_blank=True)[0]
    added = (x - np.nanmean(model.patients.x, axis=0)) * model.coef.to_numpy()
    names = [
        literal(f"{name} (not done)" if np.isnan(value) else name)
        for name, value in zip(model.coef.index, x, strict=True)
    ]
    left.barh(names, np.nan_to_num(added), color=np.where(added > 0, RED, BLUE))
    left.set(xlim=(-3, 3), ylim=(len(names) - 0.5, -0.5))
    finish(left, "Added to the score, beside an average patient", "")

    verdict = model.predict(findings, costs=costs).iloc[0]
    middle = np.mean(model.cutoffs)
    grid = np.linspace(middle - 7, middle + 7, 400)
    for k, (coef, _, _) in enumerate(model.rules):
        action = model.actions(grid, k + 1, costs=costs)
        for j in np.unique(action):
            span = grid[action == j]
            right.barh(k + 1, np.ptp(span), 0.5, span[0], color=SHADES[j], alpha=0.45, label="" if k else LABELS[j])
        if k < verdict["stage"]:
            right.plot(np.clip(x[: len(coef)] @ coef, grid[0], grid[-1]), k + 1, "D", color=GREEN, ms=11, mec="black")
    right.set(yticks=range(1, len(model.rules) + 1), ylim=(len(model.rules) + 0.5, 0.2))
    title = (
        f"Order {literal(verdict['order'])}"
        if verdict["order"]
        else f"Call {verdict['decision']} at stage {verdict['stage']}"
    )
    return finish(right, "Score", "Stage", title=title, loc="upper center", ncols=3, columnspacing=0.8)
