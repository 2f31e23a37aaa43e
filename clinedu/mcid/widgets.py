"""Sliders for the lessons on the MCID."""

from typing import Any

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from scipy.special import logit

from clinedu.figures import BESIDE, BLUE, GREEN, GREY, ORANGE, RED, finish, panels
from clinedu.mcid import plots
from clinedu.mcid.fitting import fit
from clinedu.mcid.simulation import DESIGNS, simulate
from clinedu.sliders import Explorer, slider


def two_groups(share: float = 0.7, sd: float = 8.0, ax: Axes | None = None) -> Axes:
    """Normal changes with means 2 and 18 points, each scaled by its group's share. The MCID is where they cross."""
    ax, x = ax or panels(width=8, height=3.4), np.linspace(-35, 50, 300)
    for mean, weight, label, colour in ((18, share, "improved", BLUE), (2, 1 - share, "not improved", ORANGE)):
        ax.plot(
            x, weight * np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)), color=colour, label=label
        )
    crossing = 10 - sd**2 * logit(share) / 16
    ax.axvline(crossing, color=RED, label=f"MCID: {crossing:.1f}")
    ax.axvline(10, color=GREY, linestyle="--", label="balanced cut-off: 10")
    return finish(ax, "Change in score (points)", "Share × density", **BESIDE)


def share_improved() -> Explorer:
    """The MCID of two normal groups, as the share improved and their overlap change."""
    return Explorer(
        two_groups, share=slider("Share improved", 0.05, 0.95, 0.05, 0.5), sd=slider("SD within a group", 4, 12, 1, 8)
    )


def dc_steps() -> Explorer:
    """The DC algorithm, an iteration at a time, on 300 simulated patients of whom about 70% improved."""
    data = simulate(300, design="mostly improved", seed=3)
    data["change"] -= 2 * data["z2"]
    fits = {
        "centred ramp": fit("change", "improved", "z1", data=data),
        "the paper's ramp": fit("change", "improved", "z1", data=data, method="paper", penalty=1e-3, start="hinge"),
    }
    ends = np.array([-3.0, 3.0])

    def draw(loss: str, iteration: int) -> Axes:
        fitted = fits[loss]
        iteration = min(iteration, len(fitted.history) - 1)
        left, right = panels(2, width=9.5, height=3.4)
        left.plot(ends, DESIGNS["mostly improved"].mcid({"z1": ends, "z2": 0}), "--", color=GREEN, label="truth")
        plots.threshold(fitted.at_iteration(iteration), left)
        right.plot(fitted.history, ".-", color=GREY)
        right.plot(iteration, fitted.history[iteration], "o", color=RED)
        return finish(right, "Iteration", "Objective")

    longest = max(len(each.history) for each in fits.values()) - 1
    return Explorer(
        draw, loss=ipywidgets.ToggleButtons(options=list(fits)), iteration=slider("Iteration", 0, longest, 1, 0)
    )


def sampling() -> Explorer:
    """The bootstrap distribution of one patient's MCID, under each method, as the sample grows."""
    design = DESIGNS["mostly improved"]
    methods: dict[str, dict[str, Any]] = {
        "paper, hinge start": {"method": "paper", "start": "hinge"},
        "paper": {"method": "paper"},
        "centred": {},
    }

    def draw(method: str, patients: int, seed: int) -> Axes:
        data = simulate(patients, design=design, seed=seed)
        fitted = fit("change", "improved", ["z1", "z2"], data=data, penalty=1e-3, **methods[method])
        ax = panels(height=3.4)
        ax.axvline(design.mcid({"z1": 0, "z2": 0}), color=GREEN, linewidth=3, label="truth", zorder=3)
        ax.set_xlim(-1.8, 0.6)
        return fitted.bootstrap(80, progress=False).plot_distribution(ax, z=[[0, 0]])

    return Explorer(
        draw,
        method=ipywidgets.ToggleButtons(options=list(methods)),
        patients=slider("Patients", 200, 800, 200, 400),
        seed=slider("Data set", 1, 10, 1, 1),
    )
