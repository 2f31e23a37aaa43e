"""How a result shows itself: a table in a notebook, text in a terminal."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd


def _figures(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"


class Result(ABC):
    """A heading, the table that `summary` returns, and remarks.

    Subclasses are declared ``@dataclass(frozen=True, repr=False, eq=False)``.
    """

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """The result as a table."""

    @abstractmethod
    def _heading(self) -> str: ...

    def _remarks(self) -> Sequence[str]:
        return ()

    def _shown(self) -> pd.DataFrame:
        """The table on display, for a result whose summary is slow or says too little."""
        return self.summary()

    def __repr__(self) -> str:
        table = self._shown().to_string(float_format=_figures, na_rep="")
        return "\n".join([self._heading(), table, *self._remarks()])

    def _repr_html_(self) -> str:
        options: dict[str, Any] = {"float_format": _figures, "na_rep": "", "border": 0}
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self._remarks())
        # The classes keep MathJax away from a user's label that holds dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self._heading())}</b></p>'
            f"{self._shown().to_html(**options)}{remarks}</div>"
        )
