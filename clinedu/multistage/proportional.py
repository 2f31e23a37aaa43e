"""The score test of proportional odds: does a feature need another coefficient at each cut-off?

In the wider model, cut-off j has its own linear predictor t_j = cut-off j − x·β_j. The test needs only that model's
score and expected information at our own fit, so it exists even where the wider model has no maximum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from clinedu.errors import InputError
from clinedu.inference.results import Result
from clinedu.multistage.intervals import Stage
from clinedu.multistage.links import Link

MOST_PARAMETERS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class ParallelTest(Result):
    """The `statistic`, `df` and `p` for all the features together. `table` also has each feature alone."""

    table: pd.DataFrame
    link: str

    @property
    def statistic(self) -> float:
        """The chi-squared statistic."""
        return float(self.table["statistic"].iloc[0])

    @property
    def df(self) -> int:
        """Its degrees of freedom."""
        return int(self.table["df"].iloc[0])

    @property
    def p(self) -> float:
        """A small p-value is evidence that some coefficient differs between the cut-offs."""
        return float(self.table["p"].iloc[0])

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        found = f"{self._heading()}: chi-squared {self.statistic:.2f} on {self.df} df, p = {self.p:.2g}."
        if self.p >= 0.05:
            return found
        return f"{found} The effect of {self.table['statistic'].iloc[1:].idxmax()!r} differs most between cut-offs."

    def summary(self) -> pd.DataFrame:
        """The statistic, its degrees of freedom and the p-value."""
        return self.table.copy()

    def _heading(self) -> str:
        return f"Score test of {'proportional odds' if self.link == 'logit' else 'equal slopes'}"


def too_large(stage: Stage) -> bool:
    """Whether the wider model has too many parameters to test."""
    return (stage.levels - 1) * (stage.x.shape[1] + 1) > MOST_PARAMETERS


def parallel_test(stage: Stage, link: Link, point: np.ndarray, names: Sequence[str]) -> ParallelTest:
    """The test at `point`, which holds the fitted coefficients and then the cut-offs."""
    width, cuts = len(names), stage.levels - 1
    if cuts < 2 or not width:
        raise InputError("The test needs a feature and at least three levels.")
    if too_large(stage):
        raise InputError(f"The test would need over {MOST_PARAMETERS:,} parameters. Group the levels.")
    counts = np.ones(len(stage.x)) if stage.counts is None else stage.counts
    z = np.c_[np.ones(len(stage.x)), (stage.x - stage.x.mean(axis=0)) / stage.x.std(axis=0)]
    t = point[width:, None] - stage.x @ point[:width]
    below = link.cdf(t)
    density = below * link.below(t).ends[0].slope
    chance = np.maximum(np.diff(below, axis=0, prepend=0, append=1), 1e-15)

    # Raising t_j moves probability from level j + 1 to level j, so only neighbouring cut-offs share information.
    score, information = np.zeros((cuts, width + 1)), np.zeros((cuts, width + 1, cuts, width + 1))
    for j in range(cuts):
        slope = density[j] * ((stage.label == j) / chance[j] - (stage.label == j + 1) / chance[j + 1])
        score[j] = (counts * slope) @ z
        information[j, :, j] = (z.T * counts * density[j] ** 2 * (1 / chance[j] + 1 / chance[j + 1])) @ z
        if j:
            shared = -(z.T * counts * density[j - 1] * density[j] / chance[j]) @ z
            information[j, :, j - 1] = information[j - 1, :, j] = shared

    def tested(features: Sequence[int]) -> tuple[float, int]:
        """Let these features differ between the cut-offs, while the rest keep one coefficient."""
        each, free = np.eye(width + 1), [0, *(k + 1 for k in features)]
        tied = np.tile(np.delete(each, free, axis=1), (cuts, 1))
        moves = np.c_[np.kron(np.eye(cuts), each[:, free]), tied]
        slope, curvature = score.ravel() @ moves, moves.T @ information.reshape(score.size, -1) @ moves
        return float(slope @ np.linalg.lstsq(curvature, slope)[0]), len(features) * (cuts - 1)

    found = [tested(range(width)), *(tested([k]) for k in range(width))]
    table = pd.DataFrame(found, ["all features", *names], ["statistic", "df"])
    return ParallelTest(table.assign(p=chdtrc(table["df"], table["statistic"])), link.name)
