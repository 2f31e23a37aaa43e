"""A check of conditional independence: observed against expected agreement for each two raters."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import NoEstimateError, counted, require_count
from clinedu.inference.replication import MOST_REPLICATES, replicate
from clinedu.inference.results import Result
from clinedu.raters.engine import CELLS, Batch, climb, unpack, votes
from clinedu.raters.posterior import gibbs
from clinedu.raters.ratings import Ratings, collapse, pair_agreements

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Agreement(Result):
    """How often each two raters agree, beside what the fitted model expects.

    `z` is the excess in units of its standard deviation over simulated data sets in which the raters
    are independent, each refitted. `p_value` refers the largest |z| to those simulations, so it allows for the number
    of pairs.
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


def _excess(data: Ratings, classes: int, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Observed less expected agreement, ``[set, rater, rater]``, for ``counts[set, pattern, rater, grade]``.

    Real and simulated data must be fitted alike, or the difference between the fits passes for dependence. Both get
    the vote start and the ordinal prior, which is quick and keeps off the boundary.
    """
    batch = Batch.of(counts, weights, classes, prior=1)
    points = climb(batch, batch.start(votes(counts, classes, data.used)), 1e-3).points
    agree, pairs = np.stack([pair_agreements(*each) for each in zip(counts, weights, strict=True)], axis=1)
    return agree / np.maximum(pairs, 1) - _expected(*unpack(points, batch.grades))


def _expected(prevalence: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...kdj,...ldj->...kl", prevalence, confusion, confusion)


def _shuffled(data: Ratings, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """``counts[patient, rater, grade]``, with each rater's grades shuffled among the patients of each class.

    That leaves every rater's table as it is, and makes the raters independent given the class.
    """
    pattern, truth = np.divmod(np.repeat(np.arange(members.size), members.ravel()), members.shape[1])
    alike = data.readings[pattern] * members.shape[1] + truth[:, None]  # in class, and in how often they were read
    counts = np.empty((len(pattern), *data.patterns.shape[1:]), dtype=int)
    for k, group in enumerate(alike.T):
        source = np.argsort(group + rng.random(len(group)))
        counts[np.argsort(group, kind="stable"), k] = data.patterns[pattern[source], k]
    return counts


def _simulated(data: Ratings, members: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """The excess agreement in shuffled data sets."""
    sets = [collapse(_shuffled(data, members, rng))[:2] for _ in range(count)]
    # Repeated patterns of weight 0 pad the data sets to one length.
    longest = max(len(weights) for _, weights in sets)
    counts = np.array([np.resize(patterns, (longest, *patterns.shape[1:])) for patterns, _ in sets])
    padded = np.array([np.r_[weights, np.zeros(longest - len(weights))] for _, weights in sets])
    return _excess(data, members.shape[1], counts, padded)


def check_agreement(data: Ratings, point: np.ndarray, simulations: int, seed: int | None, **options: Any) -> Agreement:
    """Compare each pair's agreement with that in simulated data. The options are those of `replicate`."""
    require_count("simulations", simulations, least=19, most=MOST_REPLICATES)
    agree, pairs = pair_agreements(data.patterns, data.weights)
    observed, expected = agree / np.maximum(pairs, 1), _expected(*unpack(point, len(data.grades)))
    a, b = np.nonzero(np.triu(pairs, 1))
    if not len(a):
        raise NoEstimateError("No two raters graded the same patient, so there is no agreement to check.")
    chunk = int(np.clip(10 * CELLS // data.patterns.size, 1, 100))
    # Given one draw of the classes from their posterior, the real data are just another shuffle. Averaging over many
    # draws would be steadier, but rejects only half as often as it claims.
    ((_, members),) = gibbs(data, point, 1, np.random.default_rng(seed))
    task = partial(_simulated, data, members)
    chunks = replicate(task, simulations, chunk=chunk, seed=seed, label="simulations", **options)
    real = _excess(data, len(point), data.patterns[None], data.weights[None])
    excess = np.concatenate([real, *chunks])[:, a, b]
    # The real data are standardised among the simulations, or they would stand out by that alone.
    # The floor, one pair of readings, keeps a trifle from being judged where the model fits all but exactly.
    z = (excess - excess.mean(axis=0)) / np.maximum(excess.std(axis=0), 1 / pairs[a, b])
    largest = np.abs(z).max(axis=1)
    table = pd.DataFrame(
        {"pairs": pairs[a, b].astype(int), "observed": observed[a, b], "expected": expected[a, b], "z": z[0]},
        index=pd.MultiIndex.from_arrays([data.raters[a], data.raters[b]], names=["rater", "with"]),
    )
    return Agreement(table, float((largest >= largest[0]).mean()), simulations)
