"""The one likelihood behind every fit in this topic.

Each patient at each stage is a row. The noise is known to lie between (lower cut-off − x·β) and
(upper cut-off − x·β), either of which may be infinite, and the row contributes the log of that chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from clinedu.multistage.links import Link
from clinedu.tables.covariates import constant

_BLOCK = 8192  # rows at a time, so that the work on them stays in the processor's cache


class Stage(NamedTuple):
    """One ordinal regression: features (which take the leading coefficients), labels from 0, and row numbers."""

    x: np.ndarray
    label: np.ndarray
    levels: int
    who: np.ndarray | None = None
    counts: np.ndarray | None = None


class Block(NamedTuple):
    """Rows with the same stage and label. Each finite end is ``theta[place] @ z``, where z is (−x, 1).

    `squares` locates each end's part of the flattened Hessian.
    """

    z: np.ndarray
    counts: np.ndarray | None
    who: np.ndarray
    stage: int
    label: int
    places: tuple[np.ndarray, ...]
    squares: tuple[np.ndarray, ...]

    def total(self, values: Any = 1.0) -> float:
        """The sum of one value, or of one for each row, over its patients."""
        if not isinstance(values, np.ndarray):
            return values * (len(self.who) if self.counts is None else self.counts.sum())
        return values.sum() if self.counts is None else values @ self.counts

    @property
    def signs(self) -> tuple[int, ...]:
        """For each finite end, the direction in which moving it makes the row more likely."""
        return (-1, 1) if len(self.places) == 2 else (1,) if self.label == 0 else (-1,)


@dataclass(frozen=True, eq=False)
class Intervals:
    """The rows, with each feature centred within each stage and scaled.

    A point θ is the coefficients and then the cut-offs, in those standard units. ``natural @ θ`` is the
    same point in the user's units. `scatter` holds the features' sums of squares and products.
    """

    blocks: tuple[Block, ...]
    levels: tuple[int, ...]
    natural: np.ndarray
    scatter: np.ndarray

    @classmethod
    def of(cls, stages: Sequence[Stage]) -> "Intervals":
        """Sort the rows of these stages into blocks, and standardise them."""
        width = max(stage.x.shape[1] for stage in stages)
        natural = np.eye(width + sum(stage.levels - 1 for stage in stages))
        scatter, seen, blocks, first = np.zeros((width, width)), np.zeros(width), [], width
        for k, (x, label, levels, who, counts) in enumerate(stages):
            x = x if x.flags.c_contiguous else np.asfortranarray(x)  # `take` would copy any other, every time
            q, size = x.shape[1], len(x) if counts is None else counts.sum()
            mean = (np.ones(len(x)) if counts is None else counts) @ x / max(size, 1)
            order = np.argsort(label.astype(np.int16), kind="stable")
            edges = np.concatenate([[0], np.bincount(label, minlength=levels).cumsum()]).tolist()
            own = np.zeros((q, q))
            for j in range(levels):
                places = tuple(np.array([*range(q), first + cut]) for cut in (j - 1, j) if 0 <= cut < levels - 1)
                squares = tuple(place[:, None] * len(natural) + place for place in places)
                for start in range(edges[j], edges[j + 1], _BLOCK):
                    chosen = order[start : min(start + _BLOCK, edges[j + 1])]
                    z, weight = np.empty((q + 1, len(chosen))), None if counts is None else counts[chosen]
                    taken = x.take(chosen, axis=0).T if x.flags.c_contiguous else x.T.take(chosen, axis=1)
                    np.subtract(mean[:, None], taken, out=z[:q])
                    z[q] = 1
                    own += (z[:q] if weight is None else z[:q] * weight) @ z[:q].T
                    blocks.append(Block(z, weight, chosen if who is None else who[chosen], k, j, places, squares))
            varies = ~constant(np.sqrt(np.diag(own) / max(size, 1)), mean)
            scatter[:q, :q] += own * varies * varies[:, None]
            seen[:q] += size
            natural[first : first + levels - 1, :q] = mean
            first += levels - 1
        spread = np.sqrt(np.diag(scatter) / np.maximum(seen, 1))
        shrink = 1 / np.where(spread > 0, spread, 1)
        natural[:, :width] *= shrink
        for block in blocks:
            block.z[:-1] *= shrink[: len(block.z) - 1, None]
        return cls(tuple(blocks), tuple(stage.levels for stage in stages), natural, scatter)

    @property
    def width(self) -> int:
        """The number of coefficients."""
        return len(self.scatter)

    def subset(self, keep: np.ndarray) -> "Intervals":
        """The rows of the patients that `keep` marks, in the same units."""
        blocks = (
            b._replace(z=b.z.compress(k, axis=1), who=b.who[k], counts=None if b.counts is None else b.counts[k])
            for b in self.blocks
            if (k := keep[b.who]).any()
        )
        return replace(self, blocks=tuple(blocks))

    def tallies(self) -> list[np.ndarray]:
        """How many patients have each label, at each stage."""
        found = [np.zeros(levels) for levels in self.levels]
        for block in self.blocks:
            found[block.stage][block.label] += block.total()
        return found

    def null(self, link: Link) -> np.ndarray:
        """The maximum with every coefficient at zero, where the cut-offs reproduce each stage's shares."""
        cutoffs = (link.quantile(tally.cumsum()[:-1] / tally.sum()) for tally in self.tallies())
        return np.concatenate([np.zeros(self.width), *cutoffs])

    def evaluate(self, link: Link, theta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood, its gradient and its Hessian. It is −∞ where cut-offs are out of order."""
        value, gradient, hessian = 0.0, np.zeros(len(theta)), np.zeros((len(theta), len(theta)))
        flat = hessian.reshape(-1)
        for block in self.blocks:
            z, places = block.z, block.places
            end = theta[places[0]] @ z
            if len(places) == 1:
                terms = link.above(end) if block.label else link.below(end)
            else:
                low, high = places[0][-1], places[1][-1]
                if not theta[low] < theta[high]:
                    return -np.inf, gradient * np.nan, hessian * np.nan
                terms = link.between(end, theta[high] - theta[low])
                mixed = block.total(terms.mixed)
                hessian[low : high + 1, low : high + 1] += ((-mixed, mixed), (mixed, -mixed))
            value += block.total(terms.value)
            weighted = z if block.counts is None else z * block.counts
            for place, square, (slope, curvature) in zip(places, block.squares, terms.ends, strict=True):
                gradient[place] += weighted @ slope
                flat[square] += (weighted * curvature) @ z.T
        return float(value), gradient, hessian
