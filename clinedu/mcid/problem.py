"""A data set made ready for the solver, so that folds and resamples are no more than rows of counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinedu.mcid import dc
from clinedu.mcid.basis import Basis
from clinedu.mcid.logistic import even_odds
from clinedu.mcid.scan import scan
from clinedu.mcid.screening import leverage, nearest

CELLS = 40_000  # members times patients in one batch: more would spill from the processor's cache


class Level(NamedTuple):
    """The patients whose covariates in `columns` equal `values`: one level of a category, or everyone."""

    name: str
    columns: np.ndarray
    values: np.ndarray

    def holds(self, z: np.ndarray) -> np.ndarray:
        """Which patients are in it."""
        return (z[:, self.columns] == self.values).all(axis=1)


class Solution(NamedTuple):
    """For each member: its coefficients, and for each level what is added to the thresholds there.

    That is 0, unless one call for everyone in the level is as good as the fitted rule. It is then minus infinity
    (all improved), infinity (none) or NaN (either).
    """

    theta: np.ndarray
    open_ends: np.ndarray


@dataclass(frozen=True)
class Problem:
    """The distinct patients, with scores less `centre` and over `scale`. `row` is each patient's place among them.

    Each column's penalty is lambda times `tuned`. `members[row, level]` says who is in each of `levels`.
    The DC algorithm runs from each of `starts`, through the wider ramps of `lead_in` and then at `delta`.
    For the ramp's bias, an interval is lengthened by the factor `stretch`, and then one end moves by `allowance`.
    """

    design: np.ndarray
    x: np.ndarray
    y: np.ndarray
    row: np.ndarray
    basis: Basis
    levels: tuple[Level, ...]
    members: np.ndarray
    centre: float
    scale: float
    start: np.ndarray
    delta: float
    centred: bool
    balanced: bool
    tuned: np.ndarray
    penalty: float = 0.0
    starts: tuple[str, ...] = ("hinge",)
    lead_in: tuple[float, ...] = ()
    allowance: float = 0.0
    stretch: float = 1.0

    @property
    def knots(self) -> np.ndarray:
        """The threshold at which each patient's loss starts to rise."""
        return self.x - self.y * self.delta * (0.5 if self.centred else 1)

    @cached_property
    def reach(self) -> np.ndarray:
        """Each distinct patient's leverage."""
        return leverage(self.design)

    @property
    def chunk(self) -> int:
        """How many resamples to solve at once."""
        rows, columns = self.design.shape
        return max(
            1, min(CELLS // nearest(rows, columns), 20 * CELLS // (rows * columns), 50 * CELLS // len(self.row), 250)
        )

    def with_penalty(self, penalty: float) -> "Problem":
        """The same problem with another lambda."""
        return replace(self, penalty=penalty)

    def counts(self, times: np.ndarray | None = None) -> np.ndarray:
        """Counts of the distinct patients, from ``times[member, patient]``. By default, the data as they are."""
        times = np.ones((1, len(self.row))) if times is None else times
        return np.array([np.bincount(self.row, each, len(self.y)) for each in times])

    def weights(self, counts: np.ndarray) -> np.ndarray:
        """Weights that add up to one. If `balanced`, each class has half."""
        if self.balanced:
            yes = self.y > 0
            counts = counts / np.maximum(np.where(yes, (counts @ yes)[:, None], (counts @ ~yes)[:, None]), 1)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)

    def losses(self, thresholds: np.ndarray) -> np.ndarray:
        """Each distinct patient's ramp loss."""
        return np.clip(self.y * (thresholds - self.knots) / self.delta, 0, 1)

    def wrong(self, solution: Solution) -> np.ndarray:
        """Whether each member calls each distinct patient wrongly."""
        thresholds = solution.theta @ self.design.T + solution.open_ends[:, :1]
        return (self.x >= thresholds - 1e-7) != (self.y > 0)

    def descend(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``path[iteration, member]`` and the objective along it. A scan has one iteration."""
        if self.design.shape[1] == 1:
            theta = scan(self.knots, self.y, self.delta, weights)[:, None]
            return theta[None], np.vecdot(weights, self.losses(theta))[None]
        batch = dc.Batch.gather(self.design, self.knots, self.y, weights, self.reach)
        penalty, plain = self.penalty * self.tuned, self.basis.plain
        if len(penalty) - plain <= batch.w.shape[1]:
            return self._best_descent(batch, penalty, self.start)
        # More kernel features than patients: the minimiser lies in the span of theirs, so solve there.
        span, features = np.linalg.qr(batch.a[:, plain:])
        batch = batch._replace(a=np.concatenate([batch.a[:, :plain], features], axis=1))
        start = np.c_[np.tile(self.start[:plain], (len(span), 1)), self.start[plain:] @ span]
        path, history = self._best_descent(batch, penalty[: start.shape[1]], start)
        return np.concatenate([path[..., :plain], (span @ path[..., plain:, None])[..., 0]], axis=2), history

    def _best_descent(self, batch: dc.Batch, penalty: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        runs = []
        for name in self.starts:
            theta = None
            if name == "logistic":
                scores = batch.knots + batch.y * self.delta * (0.5 if self.centred else 1)
                theta = even_odds(batch.a, scores, batch.y, batch.w, self.delta * penalty)
            for width in self.lead_in:
                wider = batch._replace(knots=batch.knots - batch.y * (width - self.delta) / 2)
                theta = dc.descend(wider, width, penalty, near, theta)[0][-1]
            runs.append(dc.descend(batch, self.delta, penalty, near, theta))
        return dc.lowest(runs)

    def judged(self, theta: np.ndarray, weights: np.ndarray) -> Solution:
        """Find the levels in which each member has no finite MCID."""
        if self.design.shape[1] == 1:
            return Solution(np.where(np.isfinite(theta), theta, 0), np.where(np.isfinite(theta), 0, theta))
        # The paper's recipe takes whatever the algorithm returns, so only a missing class leaves it open.
        loss = (weights * self.losses(theta @ self.design.T)) @ self.members * self.centred
        yes, no = (weights * (self.y > 0)) @ self.members, (weights * (self.y < 0)) @ self.members
        either = np.select([yes > no + 1e-12, no > yes + 1e-12], [-np.inf, np.inf], np.nan)
        return Solution(theta, np.where(loss >= np.minimum(yes, no) - 1e-7, either, 0))

    def solve(self, weights: np.ndarray) -> Solution:
        """Fit each row of weights from its own starts."""
        parts = [self.descend(weights[k : k + self.chunk])[0][-1] for k in range(0, len(weights), self.chunk)]
        return self.judged(np.concatenate(parts), weights)
