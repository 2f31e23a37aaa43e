"""Figures of the MCID. Each takes an optional axes and returns the one it drew on."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from clinedu.errors import InputError
from clinedu.figures import BLUE, GREEN, GREY, ORANGE, RED, axes, finish, literal
from clinedu.mcid import losses as loss
from clinedu.mcid.rule import Rule
from clinedu.mcid.scan import Curve
from clinedu.tables.columns import named, numbers

# Results call these figures, so the figures cannot import the results' classes.
Bootstrap: TypeAlias = Any

MOST_POINTS = 3000


def losses(ax: Axes | None = None, *, delta: float = 1.0, centred: bool = False) -> Axes:
    """The paper's Figure 1: the 0-1 loss, the ramp, and the two convex losses whose difference it is."""
    ax, u = axes(ax), delta * np.linspace(-2, 2, 401)
    moved = u + centred * delta / 2
    ax.plot(u, loss.zero_one(u), color=GREY, label="0-1 loss")
    ax.plot(u, loss.ramp(moved, delta), color=RED, linewidth=5, alpha=0.6, label=r"ramp $L_\delta = L_1 - L_2$")
    ax.plot(u, loss.hinge(moved, delta), "--", color=BLUE, label="hinge $L_1$")
    ax.plot(u, loss.excess(moved, delta), ":", color=GREEN, label="excess $L_2$")
    return finish(ax, "Margin $u = y(x - c)$", "Loss")


def _score(fit: Rule) -> str:
    name = literal(fit.patients.columns["change"].name)
    return "Change in score" if name == "change" else name


def errors(fit: Rule, ax: Axes | None = None) -> Axes:
    """The plain and the balanced error against the cut-off or, with covariates, a shift of every threshold."""
    ax, patients = axes(ax), fit.patients
    personal = bool(patients.z.shape[1])
    x = patients.x - personal * fit.thresholds(fit.solution, patients.z, opened=False)[0]
    curve = Curve.of(x, patients.y)
    cutoffs = patients.sign * curve.cutoffs[:-1]
    for balanced, label, colour, line in ((False, "all patients", BLUE, "-"), (True, "classes balanced", ORANGE, "--")):
        ax.step(cutoffs, curve.errors(balanced)[:-1], line, where="pre", color=colour, label=label)
    ax.axvline(0 if personal else fit.mcid, color=RED, linewidth=1.5, label="fitted MCID")
    ax.set(xlim=np.quantile(patients.sign * x, [0.005, 0.995]), ylim=(0, None))
    return finish(
        ax, "Shift of every threshold" if personal else f"Cut-off: {_score(fit).lower()}", "Share called wrongly"
    )


def _scatter(ax: Axes, across: np.ndarray, change: np.ndarray, y: np.ndarray) -> None:
    shown = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
    for side, label, colour, marker in ((1, "improved", BLUE, "o"), (-1, "not improved", ORANGE, "x")):
        own = shown[y[shown] == side]
        ax.plot(across[own], change[own], marker, color=colour, markersize=3.5, alpha=0.6, label=label)
    low, high = np.quantile(change, [0.005, 0.995])
    ax.set_ylim(low - 0.1 * (high - low), high + 0.3 * (high - low))


def _typical(column: pd.Series) -> Any:
    """The median of numbers, or the commonest label."""
    return column.quantile(interpolation="lower") if column.dtype.kind in "iuf" else column.value_counts().idxmax()


def threshold(
    fit: Rule, ax: Axes | None = None, *, along: Any = None, boot: Bootstrap | None = None, level: float = 0.95
) -> Axes:
    """The threshold against one covariate (by default the first), with the others at their medians.

    Each patient's change is moved by what the other covariates add to their threshold, so that they lie on the
    same side of the drawn threshold as of their own.
    """
    patients, sign = fit.patients, fit.patients.sign
    if not patients.z.shape[1]:
        raise InputError("This fit has no covariates to draw the threshold against. Use plot_errors.")
    column = patients.table.iloc[:, 0] if along is None else named(patients.table, along)
    k = patients.table.columns.get_loc(column.name)
    others = {name: _typical(other) for name, other in patients.table.items() if name != column.name}
    typical = pd.DataFrame(others | {column.name: column})
    held = patients.encoding.matrix(typical)
    at_held, at_own = (fit.thresholds(fit.solution, z, opened=False)[0] for z in (held, patients.z))
    change, ax = sign * (patients.x + at_held - at_own), axes(ax)
    grid, first, place = np.unique(held, axis=0, return_index=True, return_inverse=True)
    discrete = patients.encoding.features[k].kind != "number"
    if discrete:
        position = np.arange(len(grid)).repeat(3) + np.tile([-0.4, 0.4, np.nan], len(grid))
        _scatter(ax, place + np.random.default_rng(0).uniform(-0.3, 0.3, len(place)), change, patients.y)
        ax.set_xticks(range(len(grid)), [literal(label) for label in column.iloc[first]])
        grid = grid.repeat(3, axis=0)
    else:
        across = numbers(column)
        _scatter(ax, across, change, patients.y)
        position = np.linspace(across.min(), across.max(), 150)
        grid = patients.encoding.matrix(others | {column.name: position})
    ax.plot(position, sign * fit.thresholds(fit.solution, grid)[0], color=RED, linewidth=2.5, label="threshold")
    if boot is not None:
        low, high = np.clip(boot.band(grid, level), *ax.get_ylim())
        ax.fill_between(position, low, high, color=RED, alpha=0.18, linewidth=0, label=f"{level:.0%} band")
    adjusted = ", adjusted" if len(patients.encoding.features) > 1 else ""
    return finish(ax, literal(column.name), _score(fit) + adjusted, ncols=2, loc="upper left")


def distribution(boot: Bootstrap, ax: Axes | None = None, *, z: Any = None, level: float = 0.95) -> Axes:
    """The resampled MCID of the population or of one new patient, with the estimate and its interval."""
    values = boot.values(z).reshape(len(boot.in_resample), -1)
    if values.shape[1] != 1:
        raise InputError(f"z must be one patient; got {values.shape[1]:,}.")
    ax, finite = axes(ax), values[np.isfinite(values)]
    counts = pd.Series(finite).value_counts()
    label = f"{len(values) - len(finite):,} with no finite MCID are not shown" if len(finite) < len(values) else None
    if boot.fit.step and len(counts) <= 30:
        ax.bar(counts.index, counts, width=boot.fit.step / 5, color=BLUE, label=label)
    else:
        ax.hist(finite, bins=30, color=BLUE, label=label)
    ax.axvline(boot.fit.mcid if z is None else boot.fit.predict(z)[0], color=RED, label="estimate")
    ends = np.ravel(boot.interval(z, level))
    ax.vlines(ends[np.isfinite(ends)], 0, ax.get_ylim()[1], color=GREY, linestyles="--", label=f"{level:.0%} interval")
    return finish(ax, f"MCID: {_score(boot.fit).lower()}", "Resamples", frameon=True)


def intervals(runs: pd.DataFrame, truth: float, ax: Axes | None = None) -> Axes:
    """A line for each row's interval, from `low` to `high`, in order of `estimate`. An open end runs to the edge."""
    ax, runs = axes(ax), runs.sort_values("estimate")
    ends, place = runs[["low", "high"]].to_numpy(), np.arange(1, len(runs) + 1)
    seen = np.r_[ends[np.isfinite(ends)], truth]
    edges = seen.min() - 0.05 * np.ptp(seen), seen.max() + 0.05 * np.ptp(seen)
    holds = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
    for own, label, colour, line in ((holds, "covers", BLUE, "solid"), (~holds, "misses", RED, "dashed")):
        ax.hlines(place[own], *ends[own].clip(*edges).T, color=colour, linestyles=line, label=label)
    ax.axvline(truth, color=GREY, label="truth")
    ax.set(xlim=edges, ylim=(0, 1.2 * len(runs) + 1), yticks=[])
    ax.locator_params(axis="x", nbins=5)
    return finish(ax, "MCID", "Simulated data sets", ncols=3, loc="upper center", columnspacing=1, frameon=True)
