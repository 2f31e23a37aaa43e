"""Plain EM, for any model: alternate the two steps, and keep every iterate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from clinedu.errors import counted, require_count
from clinedu.inference.results import Result

Params = TypeVar("Params")


def settled(history: list[float], tolerance: float) -> bool:
    """Whether the gain still to come is below `tolerance`.

    EM's gains shrink geometrically, and slowly where much is missing, so one small gain proves little.
    Aitken's rule sums their tail.
    """
    if len(history) < 3:
        return False
    before, gain = np.diff(history[-3:])
    if gain <= 0:
        return tolerance > 0
    return bool(gain < before and gain * before / (before - gain) < tolerance)


def iterate(
    update: Callable[[Params], Params],
    loglik: Callable[[Params], float],
    start: Params,
    *,
    iterations: int,
    tolerance: float,
) -> tuple[list[Params], np.ndarray, bool]:
    """Apply `update`, an E-step and then an M-step. Returns the iterates, their log-likelihoods, and if they settled.

    >>> path, history, converged = iterate(lambda x: x / 2, lambda x: -x * x, 1.0, iterations=50, tolerance=1e-6)
    >>> path[:3], converged
    ([1.0, 0.5, 0.25], True)
    """
    require_count("iterations", iterations, least=0, most=1_000_000)
    path, history = [start], [loglik(start)]
    while len(path) <= iterations and not settled(history, tolerance):
        path.append(update(path[-1]))
        history.append(loglik(path[-1]))
    return path, np.array(history), settled(history, tolerance)


@dataclass(frozen=True, repr=False, eq=False)
class Run(Result):
    """One run of EM. `path` has the parameters and `history` the log-likelihood, at the start and after each step."""

    path: Any
    history: np.ndarray
    converged: bool

    @property
    def loglik(self) -> float:
        """The last iterate's log-likelihood."""
        return float(self.history[-1])

    def _heading(self) -> str:
        state = "converged after" if self.converged else "stopped, not converged, after"
        return f"EM {state} {counted(len(self.path) - 1, 'iteration')}"
