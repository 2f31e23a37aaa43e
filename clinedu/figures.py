"""The course's plot style: Okabe and Ito's colour-blind-safe palette, at sizes for a projector."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#555555",
)  # fmt: skip
BESIDE: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
"""Options for `finish` that put the legend to the right of the axes."""


def panels(count: int = 1, *, width: float | None = None, height: float = 3.8, **subplot: Any) -> Any:
    """A new figure with one styled axes, or with a row of `count`. `subplot` goes to each axes."""
    size = (width or (6.6 if count == 1 else min(4.9 * count, 11.5)), height)
    _, row = plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False, subplot_kw=subplot)
    for ax in row[0]:
        ax.set_prop_cycle(color=PALETTE, linewidth=[2] * len(PALETTE))
        ax.tick_params(labelsize=11)
        ax.xaxis.label.set_size(12)
        ax.yaxis.label.set_size(12)
        if ax.name == "rectilinear":
            ax.spines[["top", "right"]].set_visible(False)
    return row[0, 0] if count == 1 else tuple(row[0])


def axes(ax: Axes | None, **options: Any) -> Any:
    """The axes that the caller gave, or a new one made by `panels`."""
    return panels(**options) if ax is None else ax


def finish(ax: Axes, xlabel: str, ylabel: str, *, title: str | None = None, **legend: Any) -> Axes:
    """Label the axes, and add a legend if anything drawn has a label."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if title:
        ax.set_title(title, fontsize=12)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**{"frameon": False, "fontsize": 10, **legend})
    return ax


def literal(name: object) -> str:
    """A user's name for something, escaped so that matplotlib does not read it as mathematics."""
    return str(name).replace("$", r"\$")
