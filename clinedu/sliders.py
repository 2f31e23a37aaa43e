"""A figure that is redrawn as its controls move."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt


def slider(label: str, low: float, high: float, step: float, value: float) -> widgets.Widget:
    """A slider over whole numbers if `step` is an int, and over decimals otherwise."""
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(
        value=value, min=low, max=high, step=step, description=label, continuous_update=False,
        style={"description_width": "initial"}, layout={"width": "32em"},
    )  # fmt: skip


class Explorer(widgets.VBox):
    """Controls above a picture.

    `draw` takes each control's value by keyword, and returns an axes of the figure that it drew.
    An exception in `draw` reaches the caller, so a broken widget fails its lesson's test.
    """

    def __init__(self, draw: Callable[..., Any], **controls: widgets.Widget) -> None:
        self.draw, self.controls = draw, controls
        self.picture = widgets.Image(format="png", layout={"max_width": "100%", "align_self": "flex-start"})
        super().__init__([*controls.values(), self.picture])
        for control in controls.values():
            control.observe(self.redraw, names="value")
        self.redraw()

    def redraw(self, _change: object = None) -> None:
        """Draw the figure for the controls as they stand."""
        figure = self.draw(**{name: control.value for name, control in self.controls.items()}).figure
        plt.close(figure)
        png = BytesIO()
        figure.savefig(png, format="png", dpi=90, pil_kwargs={"compress_level": 1})
        self.picture.value = png.getvalue()
