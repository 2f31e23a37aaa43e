"""Figures of raters' accuracy. Each takes an optional axes and returns the one it drew on.

They take plain tables, ``confusion[rater, class, grade]``, so a printed table can be drawn as well as a fit.
"""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from clinedu.errors import InputError
from clinedu.figures import BESIDE, BLUE, GREY, PALETTE, RED, axes, finish, literal, panels
from clinedu.raters.accuracy import call_rates, overall_accuracy, roc_curve, roc_surface, tables

Names = Iterable[Any] | None


def _names(given: Names, count: int, prefix: str = "") -> list[str]:
    names = [f"{prefix}{k}" for k in range(count)] if given is None else [literal(name) for name in given]
    if len(names) != count:
        raise InputError(f"Expected {count} names; got {len(names)}.")
    return names


def _styles(raters: Names, count: int) -> list[dict[str, Any]]:
    """Seven colours against eight markers, so that many raters stay distinct."""
    looks = zip(_names(raters, count, "rater "), cycle(PALETTE), cycle("osD^vPX*"))
    return [{"label": name, "color": colour, "marker": marker, "markersize": 5} for name, colour, marker in looks]


def _stack(table: np.ndarray) -> np.ndarray:
    return table.reshape(-1, *table.shape[-2:])


def _arachnoid(values: np.ndarray, spokes: list[str], ax: Any, raters: Names, title: str, top: float) -> Axes:
    ax = axes(ax, projection="polar", height=4.4)
    if ax.name != "polar":
        raise InputError("An arachnoid graph needs polar axes: make them with projection='polar'.")
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    for row, style in zip(values, _styles(raters, len(values)), strict=True):
        ax.plot(angles, np.append(row, row[0]), **style)
    ax.set(theta_offset=np.pi / 2, theta_direction=-1, ylim=(0, top), rlabel_position=180 / len(spokes))
    ax.set_xticks(angles[:-1], spokes)
    ax.yaxis.set_major_locator(MaxNLocator(4, prune="lower"))
    ax.tick_params(axis="y", labelsize=9)
    ax.tick_params(axis="x", pad=8)
    return finish(ax, "", "", title=title, loc="center left", bbox_to_anchor=(1.17, 0.5))


def accuracy_arachnoid(
    calls: ArrayLike, ax: Axes | None = None, *, raters: Names = None, classes: Names = None
) -> Axes:
    """A spoke for each class, showing how often it is called correctly. A better rater covers more."""
    rates = _stack(call_rates(calls))
    spokes = [f"{name}→{name}" for name in _names(classes, rates.shape[1])]
    return _arachnoid(rates.diagonal(axis1=1, axis2=2), spokes, ax, raters, "Right calls (class→call)", 1)


def inaccuracy_arachnoid(
    calls: ArrayLike, ax: Axes | None = None, *, raters: Names = None, classes: Names = None
) -> Axes:
    """A spoke for each kind of mistake. A better rater covers less."""
    rates = _stack(call_rates(calls))
    names = _names(classes, rates.shape[1])
    truth, call = np.nonzero(1 - np.eye(len(names)))
    spokes = [f"{names[d]}→{names[e]}" for d, e in zip(truth, call, strict=True)]
    top = max(0.2, np.ceil(5 * np.nanmax(rates[:, truth, call])) / 5)
    return _arachnoid(rates[:, truth, call], spokes, ax, raters, "Wrong calls (class→call)", top)


def profile(profiles: ArrayLike, ax: Axes | None = None, *, raters: Names = None) -> Axes:
    """Classification profiles, a row for each rater. Weight to the left of zero is underestimation."""
    ax, values = axes(ax), np.atleast_2d(profiles)
    errors = np.arange(values.shape[1]) - values.shape[1] // 2
    for row, style in zip(values, _styles(raters, len(values)), strict=True):
        ax.plot(errors, row, **style)
    ax.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    ax.set(xticks=errors, ylim=0)
    return finish(ax, "Call less true class", "Probability", **BESIDE)


def heat_maps(
    confusion: ArrayLike, ax: Axes | None = None, *, raters: Names = None, classes: Names = None, grades: Names = None
) -> Axes:
    """The raters' confusion tables side by side, in bands of about 20 columns, with each entry as a percentage."""
    table = _stack(tables(confusion))
    count, rows, columns = table.shape
    across = min(count, max(1, 25 // (columns + 1)))
    bands = -(-count // across)
    image = np.full((bands * (rows + 1) - 1, across * (columns + 1) - 1), np.nan)
    ax = axes(ax, width=max(4, 1.5 + 0.42 * image.shape[1]), height=1.3 + 0.42 * len(image))
    for k, name in enumerate(_names(raters, count, "rater ")):
        top, left = k // across * (rows + 1), k % across * (columns + 1)
        image[top : top + rows, left : left + columns] = table[k]
        ax.text(left + (columns - 1) / 2, top - 0.6, name, ha="center", va="bottom", fontsize=11)
    for (row, column), value in np.ndenumerate(image):
        if value == value:
            colour = "white" if value > 0.55 else "black"
            ax.text(column, row, f"{100 * value:.0f}", ha="center", va="center", color=colour, fontsize=10)
    ax.imshow(image, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks([x for x in range(image.shape[1]) if (x + 1) % (columns + 1)], _names(grades, columns) * across)
    ax.set_yticks([y for y in range(len(image)) if (y + 1) % (rows + 1)], _names(classes, rows) * bands)
    if max(map(len, _names(grades, columns))) > 3:
        ax.tick_params(axis="x", labelrotation=90)
    ax.spines[:].set_visible(False)
    return finish(ax, "Grade given (% of the class)", "True class")


def roc_curves(confusion: ArrayLike, ax: Axes | None = None, *, raters: Names = None) -> Axes:
    """Each rater's ROC curve for two classes. The area under it is V with split ties."""
    table, ax = _stack(tables(confusion, 2)), axes(ax)
    for one, style in zip(table, _styles(raters, len(table)), strict=True):
        ax.plot(*roc_curve(one), **style | {"label": f"{style['label']}: {overall_accuracy(one):.3f}"})
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    ax.set_aspect("equal")
    return finish(ax, "False-positive rate", "True-positive rate", title="ROC curves and their areas", **BESIDE)


def terraces(confusion: ArrayLike, ax: Axes | None = None) -> Axes:
    """One ROC curve, with its points joined in the three ways that the tie rules imply."""
    ax = axes(ax)
    for ties, steps, line in (("weak", "steps-pre", "--"), ("split", "default", "o-"), ("strict", "steps-post", ":")):
        ax.plot(*roc_curve(confusion), line, drawstyle=steps, label=f"{ties}: {overall_accuracy(confusion, ties):.3f}")
    ax.set_aspect("equal")
    return finish(ax, "False-positive rate", "True-positive rate", **BESIDE)


def surface(confusion: ArrayLike, ax: Any = None, *, rater: Any = None, classes: Names = None) -> Axes:
    """One rater's ROC surface for three classes. The volume under it is V with split ties."""
    table = tables(confusion, 3)
    ticks = np.linspace(0, 1, 21)
    corners = (np.union1d(ticks, row.cumsum().clip(0, 1).round(9)) for row in (table[0], table[2][::-1]))
    lowest, highest = np.meshgrid(*corners)
    middle = roc_surface(table, lowest, highest)
    ax = axes(ax, projection="3d", height=4.8)
    if ax.name != "3d":
        raise InputError("The ROC surface needs 3-D axes: make them with projection='3d'.")
    ax.plot_surface(lowest, highest, middle, cmap="cividis", vmin=0, vmax=1, linewidth=0, antialiased=False)
    first, second, third = (f"TPR, class {name}" for name in _names(classes, 3))
    ax.set(zlim=(0, 1), zlabel=second, xticks=ticks[::10], yticks=ticks[::10], zticks=ticks[::10])
    ax.view_init(24, 35)
    ax.set_box_aspect(None, zoom=0.8)
    whose = "ROC surface" if rater is None else f"ROC surface of {literal(rater)}"
    return finish(ax, first, third, title=f"{whose}: volume {overall_accuracy(table):.3f}")


def cut_points(confusion: ArrayLike, low: int, high: int) -> Axes:
    """Three classes' grades with two cut-points, and the calls that follow. Crossed cut-points are swapped."""
    table, cuts = tables(confusion, 3), sorted((low, high))
    left, right = panels(2, width=9.5, height=3.4)
    for d, row in enumerate(table):
        left.bar(np.arange(len(row)) + (d - 1) * 0.27, row, 0.27, color=PALETTE[d], label=f"class {d}")
    left.vlines(np.array(cuts) - 0.5, 0, 1.05 * table.max(), color="black", linestyle="--")
    finish(left, "Grade", "Probability", loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    heat_maps(call_rates(table, cuts), right, raters=["TPRs on the diagonal"])
    right.set_xlabel("Call (% of the class)")
    return left


def intervals(table: pd.DataFrame, ax: Axes | None = None, *, level: float = 0.95) -> Axes:
    """Each rater's `V`, with a line from `low` to `high`."""
    ax, row = axes(ax), np.arange(len(table))
    ax.hlines(row, table["low"], table["high"], color=BLUE, linewidth=2)
    ax.plot(table["V"], row, "o", color=BLUE, clip_on=False)
    ax.set_yticks(row, _names(table.index, len(table)))
    ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
    return finish(ax, f"Overall accuracy V, with {100 * level:g}% interval", "Rater")


def agreement(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each pair's `observed` agreement against the `expected`, with the most discrepant pair named."""
    ax = axes(ax)
    ax.plot(table["expected"], table["observed"], "o", color=BLUE)
    worst = table["z"].abs().idxmax()
    ax.plot(*table.loc[worst, ["expected", "observed"]], "D", color=RED, label=" and ".join(_names(worst, 2)))
    ax.axline((table["expected"].mean(),) * 2, slope=1, color=GREY, linestyle=":", label="as expected")
    return finish(ax, "Agreement expected under independence", "Agreement observed")


def by_symptom(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """V for each symptom (row) and rater (column)."""
    ax = axes(ax)
    for values, style in zip(table.to_numpy().T, _styles(table.columns, table.shape[1]), strict=True):
        ax.plot(values, linewidth=1, **style)
    ax.set_xticks(range(len(table)), _names(table.index, len(table)), rotation=30, ha="right")
    ax.set_ylim(0, 1)
    return finish(ax, "Symptom", "Overall accuracy V", **BESIDE)


def against_paper(table: pd.DataFrame) -> Axes:
    """A study's biases and MSEs, with two Monte Carlo errors each way, against the printed ones."""
    pair = panels(2)
    for ax, name in zip(pair, ("bias", "MSE"), strict=True):
        groups = table.groupby("rater")
        for (_, rows), style in zip(groups, _styles(groups.groups, groups.ngroups), strict=True):
            ax.errorbar(rows[f"paper's {name}"], rows[name], 2 * rows[f"{name} error"], linestyle="", **style)
        ax.axline((table[f"paper's {name}"].mean(),) * 2, slope=1, color=GREY, linestyle=":", label="equal")
        ax.locator_params(axis="x", nbins=5)
        finish(ax, f"Printed {name} of V", f"Our {name} of V", **BESIDE)
    pair[0].get_legend().remove()
    return pair[0]
