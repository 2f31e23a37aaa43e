"""The search among local maxima: many starts, screened on a subsample where the data are large."""

from typing import NamedTuple

import numpy as np

from clinedu.errors import NoEstimateError
from clinedu.raters.engine import CELLS, Batch, climb, guesses, ordered, votes
from clinedu.raters.ratings import Ratings

SAME = 1e-3  # objectives this close count as one maximum
SCREEN, FINALISTS = 3000, 5


class Search(NamedTuple):
    """The best point and its history, and the objective that each start reached (NaN if it failed or was cut)."""

    point: np.ndarray
    history: np.ndarray
    reached: np.ndarray
    failed: int


def _random(batch: Batch, rng: np.random.Generator, count: int, classes: int) -> list[np.ndarray]:
    size = max(1, CELLS // (classes * len(batch.x)))
    return [batch.start(guesses(rng, min(size, count - done), classes, len(batch.x))) for done in range(0, count, size)]


def _screened(
    data: Ratings, classes: int, count: int, prior: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, int]:
    """The best few maxima of a subsample, which of them each start reached (or -1), and how many failed."""
    weights = rng.multivariate_hypergeometric(data.weights.astype(int), SCREEN).astype(float)
    sample = Batch.of(data.patterns[weights > 0], weights[weights > 0], classes, prior)
    found = climb(sample, np.concatenate(_random(sample, rng, count, classes)), 1e-5)
    leaders: list[int] = []
    follows = np.full(count, -1)
    for run in np.argsort(-found.values):
        if not leaders or found.values[leaders[-1]] - found.values[run] > 0.05:
            if len(leaders) == FINALISTS:
                break
            leaders.append(run)
        follows[run] = len(leaders) - 1
    return sample.softened(found.points[leaders]), follows, int((~found.converged).sum())


def search(data: Ratings, classes: int, starts: int, prior: float, seed: int | None) -> Search:
    """Climb from the vote start and ``starts - 1`` random ones, and finish the best precisely."""
    rng = np.random.default_rng(seed)
    batch = Batch.of(data.patterns, data.weights, classes, prior)
    vote = batch.start(votes(data.patterns, classes, data.used)[None])
    if len(data.patterns) > SCREEN and starts > FINALISTS + 1:
        finalists, follows, failed = _screened(data, classes, starts - 1, prior, rng)
        points, run_of = np.concatenate([vote, finalists]), np.append(0, np.where(follows < 0, -1, follows + 1))
    else:
        points, run_of, failed = np.concatenate([vote, *_random(batch, rng, starts - 1, classes)]), np.arange(starts), 0
    found = climb(batch, points, 1e-6)
    if not found.converged.any():
        raise NoEstimateError(
            f"EM did not converge from any start: the likelihood is flat. Try fewer than {classes} classes."
        )
    values = np.where(found.converged, found.values, np.nan)
    best = int(np.nanargmax(values))
    point, history = _finished(batch, found.points[[best]], found.history(best))
    values[values > values[best] - SAME] = history[-1]
    failed += int((~found.converged).sum())
    return Search(ordered(point, batch.grades)[0], history, np.append(values, np.nan)[run_of], failed)


def _finished(batch: Batch, point: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Converge tightly. EM all but stops beside a zero that ought to grow, so any such zero is lifted."""
    start = point
    for _ in range(10):
        found = climb(batch, start, 1e-11 + 1e-15 * abs(history[-1]))
        if found.values[0] < history[-1]:
            break
        path = found.history(0)
        point, history = found.points, np.append(history, path[path >= history[-1]])
        stuck = (batch.step(point)[1] > 1.001 * point) & (point < 1e-6)
        if not stuck.any():
            break
        start = batch.normalised(np.where(stuck, 1e-4, point))
    return point, history
