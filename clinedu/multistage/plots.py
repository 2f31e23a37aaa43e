"""The paper's six figures, and the L1 path. Each takes an optional axes and returns the one it drew on."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from clinedu.figures import BESIDE, BLUE, GREEN, GREY, ORANGE, PALETTE, RED, axes, finish, literal
from clinedu.multistage.simulation import METHODS

# Results call these figures, so the figures cannot import the results' classes.
JointFit: TypeAlias = Any
LassoFit: TypeAlias = Any
Pathway: TypeAlias = Any
Study: TypeAlias = Any

COLOURS = dict(zip(METHODS, (RED, BLUE, ORANGE), strict=True))
MARKERS = "os^Dv<>"


def flow(model: Pathway, ax: Axes | None = None) -> Axes:
    """Figure 1: the stages from top to bottom, with the cut-offs and how many patients took each exit.

    The numbers are the recorded ones, which follow score plus noise. `predict` goes by the score alone.
    """
    counts, layout = model.counts.to_numpy(), model.patients.layout
    ax = axes(ax, width=8.6, height=0.4 + 1.6 * len(counts))

    def box(x: float, y: float, text: str, colour: str) -> Any:
        frame = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": colour, "linewidth": 2}
        return ax.text(x, y, text, ha="center", va="center", fontsize=11, bbox=frame)

    def arrow(source: Any, target: Any) -> None:
        ends = {"patchA": source.get_bbox_patch(), "patchB": target.get_bbox_patch()}
        style = {"arrowstyle": "-|>", "color": GREY, "linewidth": 1.5, **ends}
        ax.annotate("", target.get_position(), source.get_position(), arrowprops=style, zorder=4)

    previous = None
    for k, (rule, (zeros, on, ones)) in enumerate(zip(model.rules, counts, strict=True)):
        names = ", ".join(str(layout.features[j]) for j in np.flatnonzero(layout.stage_of == k))
        names = literal(names if len(names) <= 28 else f"{(layout.stage_of == k).sum()} new features")
        stage = box(0, -k, f"Stage {k + 1}: {zeros + on + ones:,} patients\n{names}", GREY)
        for side, count, colour, test in (
            (-1, zeros, BLUE, f"< {rule.lower:.2f}"),
            (1, ones, RED, f"≥ {rule.upper:.2f}"),
        ):
            arrow(stage, box(side, -k, f"Called {max(side, 0)}\n{count:,}", colour))
            ax.text(0.61 * side, 0.07 - k, f"score + noise {test}", ha="center", fontsize=10)
        if on:
            ax.text(0.04, -k - 0.5, f"in between: {on:,} sent on", va="center", fontsize=10)
        if previous is not None:
            arrow(previous, stage)
        previous = stage
    ax.set(xlim=(-1.2, 1.2), ylim=(0.6 - len(counts), 0.4))
    ax.set_axis_off()
    return ax


def _bars(table: pd.DataFrame, ax: Axes) -> Axes:
    """Groups of bars, for the coefficients' rows of a study's table."""
    table, width = table.iloc[:-3], 0.8 / table.shape[1]
    for k, (method, values) in enumerate(table.items()):
        ax.bar(np.arange(len(table)) - 0.4 + (k + 0.5) * width, values, width, color=COLOURS[method], label=method)
    ax.set_xticks(range(len(table)), table.index)
    ax.margins(y=0.3)
    return ax


def estimates(study: Study, ax: Axes | None = None) -> Axes:
    """Figure 2: each mean coefficient less the truth, with two Monte Carlo standard errors either side."""
    ax = axes(ax)
    bias, error = study.mean.sub(study.truth, axis=0).iloc[:-3], study.sd.iloc[:-3] / np.sqrt(len(study.estimates))
    for k, method in enumerate(METHODS):
        places = np.arange(len(bias)) + 0.2 * (k - 1)
        ax.errorbar(places, bias[method], 2 * error[method], fmt=MARKERS[k], color=COLOURS[method], label=method)
    ax.axhline(0, color=GREY, linewidth=1)
    ax.set_xticks(range(len(bias)), bias.index)
    ax.margins(y=0.3)
    return finish(ax, "Feature", "Mean estimate less the truth", loc="upper left", ncols=3, columnspacing=0.6)


def spread(study: Study, ax: Axes | None = None) -> Axes:
    """Figure 3: the standard deviation of each coefficient."""
    return finish(_bars(study.sd, axes(ax)), "Feature", "SD of the estimate", loc="upper left", ncols=2)


def efficiency(study: Study, ax: Axes | None = None) -> Axes:
    """Figure 4: the variance of each separate estimate over that of the joint one."""
    ax = _bars(study.efficiency, axes(ax))
    ax.axhline(1, color=GREY, linewidth=1)
    return finish(ax, "Feature", "Relative efficiency of the joint fit", title=None, loc="upper right")


def metrics(study: Study, ax: Axes | None = None) -> Axes:
    """Figure 5: the mean prediction metrics of each method at each stage."""
    ax = axes(ax, width=8, height=4.4)
    for ((stage, method), values), colour in zip(study.metrics.iterrows(), (GREEN, BLUE, RED, GREY), strict=True):
        style: dict[str, Any] = (
            {"marker": "o", "fillstyle": "none", "markersize": 10} if method == "joint" else {"marker": "x"}
        )
        ax.plot(values, values.index, linestyle="", color=colour, label=f"stage {stage}, {method}", **style)
    ax.set(xlim=(0, 1), ylim=(study.metrics.shape[1] - 0.5, -0.5))
    return finish(ax, "Mean value on fresh patients", "", loc="upper left")


def coefficients(model: JointFit, ax: Axes | None = None) -> Axes:
    """Figure 6: the joint and separate coefficients per standard deviation, with 95% intervals."""
    ax = axes(ax, width=7.5, height=max(3.0, 1 + 0.33 * model.width))
    fits = {"joint": model, **{f"stage {k} alone": fit for k, fit in enumerate(model.separately().stages, 1)}}
    scale = np.nanstd(model.patients.x, axis=0)
    for k, (label, fit) in enumerate(fits.items()):
        size, places = scale[: fit.width], np.arange(fit.width) + 0.7 * ((k + 0.5) / len(fits) - 0.5)
        margin = 1.96 * size * fit.se.to_numpy()[: fit.width]
        colour = (RED, BLUE, ORANGE, GREEN, GREY)[k % 5]
        ax.errorbar(fit.coef * size, places, xerr=margin, fmt=MARKERS[k % 7], color=colour, label=label, markersize=5)
    ax.axvline(0, color=GREY, linewidth=1)
    ax.set_yticks(range(model.width), [literal(name) for name in model.coef.index])
    ax.set_ylim(model.width - 0.5, -0.5)
    return finish(ax, "Coefficient per SD of the feature", "", **BESIDE)


def _against_penalty(lasso: LassoFit, ax: Axes, ylabel: str, **legend: Any) -> Axes:
    ax.axvline(lasso.penalty, color=GREY, linestyle=":", label="chosen")
    ax.set_xscale("log")
    ax.xaxis.set_inverted(True)
    return finish(ax, "Penalty, λ", ylabel, **legend)


def path(lasso: LassoFit, ax: Axes | None = None) -> Axes:
    """Each coefficient per standard deviation as the penalty is eased. The six largest are named."""
    ax = axes(ax)
    table = lasso.path.iloc[:, : len(lasso.scale)] * lasso.scale
    for k, name in enumerate(table.abs().sum().sort_values(ascending=False).index):
        style: dict[str, Any] = (
            {"color": PALETTE[k], "label": literal(name)} if k < 6 else {"color": "0.8", "zorder": 1}
        )
        ax.plot(table[name], **style)
    return _against_penalty(lasso, ax, "Coefficient per SD", **BESIDE)


def validation(lasso: LassoFit, ax: Axes | None = None) -> Axes:
    """The held-out deviance, with one standard error either side."""
    ax = axes(ax)
    ax.errorbar(lasso.validation.index, *lasso.validation.to_numpy().T, fmt="o", markersize=4, linewidth=1)
    return _against_penalty(lasso, ax, "Held-out deviance per patient")
