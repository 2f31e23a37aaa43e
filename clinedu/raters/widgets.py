"""Sliders for the lessons on raters."""

import numpy as np
from matplotlib.axes import Axes

from clinedu import datasets
from clinedu.figures import BESIDE, GREY, RED, finish, panels
from clinedu.raters import plots
from clinedu.raters.accuracy import overall_accuracy
from clinedu.raters.paper import DESIGN
from clinedu.raters.steps import em
from clinedu.raters.studies import study
from clinedu.sliders import Explorer, slider

SIX_GRADES = np.array([[40, 30, 15, 10, 4, 1], [8, 15, 30, 27, 14, 6], [2, 3, 10, 15, 30, 40]]) / 100
"""A made-up rater who grades three classes on a six-point scale."""


def em_steps() -> Explorer:
    """EM on the carcinoma slides, from a start at which the two classes barely differ."""
    slides = datasets.carcinoma()

    def draw(lean: float, iteration: int) -> Axes:
        table = [[0.5 + lean, 0.5 - lean], [0.5 - lean, 0.5 + lean]]
        run = em(slides, start=([0.5, 0.5], [table] * 7), iterations=10, tolerance=-np.inf)
        left, right = panels(2, width=9.5, height=3.3)
        left.plot(run.history, color=GREY)
        left.plot(iteration, run.history[iteration], "o", color=RED)
        left.set_ylim(-590, -300)
        for d, marker in enumerate("os"):
            right.plot(slides.columns, run.path[iteration].confusion[:, d, 1], marker, label=f"class {d}")
        right.set_ylim(-0.05, 1.05)
        finish(right, "Pathologist", "P(says carcinoma)", **BESIDE)
        return finish(left, "Iteration", "Log-likelihood")

    return Explorer(
        draw, lean=slider("Lean of the start", -0.05, 0.05, 0.01, 0.01), iteration=slider("Iteration", 0, 10, 1, 2)
    )


def cut_points(confusion: np.ndarray = SIX_GRADES) -> Explorer:
    """The TPRs and FPRs of three classes, as the two cut-points move."""
    grades = np.shape(confusion)[-1]
    return Explorer(
        lambda low, high: plots.cut_points(confusion, low, high),
        low=slider("Call 1 from grade", 0, grades, 1, grades // 3),
        high=slider("Call 2 from grade", 0, grades, 1, 2 * grades // 3),
    )


def sampling() -> Explorer:
    """The spread of the estimates of V in 60 simulated studies, as their size and the dependence change."""
    true = overall_accuracy(DESIGN)

    def draw(patients: int, dependence: float) -> Axes:
        errors = study(patients, sets=60, dependence=dependence, ties="split", progress=False).errors
        ax, doctors = panels(height=3.4), np.arange(1, 6)
        ax.plot(
            (doctors + np.linspace(-0.2, 0.2, 60)[:, None]).ravel(), (true + errors).ravel(), ".", label="estimates"
        )
        ax.hlines(true, doctors - 0.3, doctors + 0.3, color=RED, linewidth=3, label="truth", zorder=3)
        ax.set_ylim(0, 1)
        return finish(ax, "Doctor", "Overall accuracy V", loc="upper left")

    return Explorer(
        draw, patients=slider("Patients", 20, 200, 2, 34), dependence=slider("Dependence, b", 0.0, 2.0, 0.25, 0.0)
    )
