"""What errors and tests cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinedu.errors import InputError, counted


@dataclass(frozen=True)
class Costs:
    """Costs, all in one unit.

    Attributes
    ----------
    false_negative
        C₁, for calling 0 where the stage's label would have been anything else.
    false_positive
        C₂, likewise for calling 1.
    tests
        The cost of going on to each stage after the first, or one cost for them all.
    """

    false_negative: float
    false_positive: float
    tests: float | Sequence[float]

    def __post_init__(self) -> None:
        try:
            values = np.array([self.false_negative, self.false_positive, *np.ravel(self.tests)], dtype=float)
        except (TypeError, ValueError):
            values = np.array([np.nan])
        if not (np.isfinite(values).all() and (values[:2] > 0).all() and (values >= 0).all()):
            raise InputError(f"The costs of errors must be positive numbers, and of tests not negative; got {self}.")

    def of_going_on(self, stages: int) -> np.ndarray:
        """The cost of leaving each stage for the next. There is no leaving the last."""
        if np.ndim(self.tests) and np.size(self.tests) != stages - 1:
            expected = counted(stages - 1, "cost")
            raise InputError(f"tests must hold {expected}, one for each stage after the first; got {self.tests!r}.")
        return np.append(np.broadcast_to(np.ravel(self.tests).astype(float), stages - 1), np.inf)

    def of_calls(self, chances: np.ndarray) -> np.ndarray:
        """The expected costs of calling 0 and of calling 1, from rows of the three labels' chances."""
        return np.array([[self.false_negative], [self.false_positive]], dtype=float) * (1 - chances[::2])
