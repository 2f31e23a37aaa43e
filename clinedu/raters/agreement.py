"""A check of conditional independence: observed against expected agreement for each two raters."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinedu.errors import NoEstimateError, counted, require_count
from clinedu.inference.replication import MOST_REPLICATES, replicate
from clinedu.inference.results import Result
from clinedu.raters.engine import Batch, climb, unpack
from clinedu.raters.ratings import Ratings, collapse, pair_agreements

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Agreement(Result):
    """How often each two raters agree, beside what the fitted model expects.

    `z` is the excess in units of its standard deviation over data sets simulated from the fit and
    refitted. `p_value` refers the largest |z| to those simulations, so it allows for the number of pairs.
    """

    table: pd.DataFrame
    p_value: float
    simulations: int

    def summary(self) -> pd.DataFrame:
        """A row for each pair, the largest excess first."""
        return self.table.sort_values("z", ascending=False)

    def plot_agreement(self, ax: "Axes | None" = None) -> "Axes":
        """Observed against expected agreement."""
        from clinedu.raters import plots

        return plots.agreement(self.table, ax)

    def _heading(self) -> str:
        return f"Pairwise agreement, against {counted(self.simulations, 'simulation')} from the fitted model"

    def _remarks(self) -> list[str]:
        first, second = self.table["z"].abs().idxmax()
        verdict = (
            "The raters do not look independent given the class, so V may be biased. More classes may be needed."
            if self.p_value <= 0.05
            else "This is no proof of independence: an error that all the raters share passes for the truth."
        )
        return [f"The largest discrepancy is between {first} and {second} (p = {self.p_value:.3f}).", verdict]


def _shares(patterns: np.ndarray, weights: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of readings, and the observed and expected shares that agree, as rater × rater tables."""
    agree, pairs = pair_agreements(patterns, weights)
    prevalence, confusion = unpack(point, patterns.shape[-1])
    return pairs, agree / np.maximum(pairs, 1), np.einsum("d,kdj,ldj->kl", prevalence, confusion, confusion)


def _simulated(data: Ratings, point: np.ndarray, prior: float, rng: np.random.Generator, count: int) -> np.ndarray:
    """The excess agreement in refitted data sets with the same readings as the real one."""
    prevalence, confusion = unpack(point, len(data.grades))
    readings = np.repeat(data.readings, data.weights.astype(int), axis=0)
    excess = []
    for _ in range(count):
        truth = rng.choice(len(prevalence), len(readings), p=prevalence)
        patterns, weights, _ = collapse(rng.multinomial(readings, confusion.swapaxes(0, 1)[truth]))
        batch = Batch.of(patterns, weights, len(point), prior)
        _, observed, expected = _shares(patterns, weights, climb(batch, batch.softened(point[None]), 1e-4).points[0])
        excess.append(observed - expected)
    return np.array(excess)


def check_agreement(
    data: Ratings,
    point: np.ndarray,
    prior: float,
    simulations: int,
    seed: int | None,
    n_jobs: int | None,
    progress: bool,
) -> Agreement:
    """Compare each pair's agreement with a parametric bootstrap from `point`."""
    require_count("simulations", simulations, least=19, most=MOST_REPLICATES)
    pairs, observed, expected = _shares(data.patterns, data.weights, point)
    a, b = np.nonzero(np.triu(pairs, 1))
    if not len(a):
        raise NoEstimateError("No two raters graded the same patient, so there is no agreement to check.")
    task = partial(_simulated, data, point, prior)
    chunks = replicate(task, simulations, chunk=10, seed=seed, n_jobs=n_jobs, progress=progress, label="simulations")
    excess = np.concatenate([(observed - expected)[None], *chunks])[:, a, b]
    # The real data are standardised among the simulations, or they would stand out by that alone.
    # The floor, a tenth of one pair of readings, keeps rounding from being judged where the model fits exactly.
    z = (excess - excess.mean(axis=0)) / np.maximum(excess.std(axis=0), 0.1 / pairs[a, b])
    largest = np.abs(z).max(axis=1)
    table = pd.DataFrame(
        {"pairs": pairs[a, b].astype(int), "observed": observed[a, b], "expected": expected[a, b], "z": z[0]},
        index=pd.MultiIndex.from_arrays([data.raters[a], data.raters[b]], names=["rater", "with"]),
    )
    return Agreement(table, float((largest >= largest[0]).mean()), simulations)
