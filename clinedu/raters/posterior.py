"""Gibbs sampling: draw the patients' classes given the tables, then the tables given the classes, and repeat."""

from collections.abc import Iterator

import numpy as np

from clinedu.raters.engine import Batch, ordered, pack, unpack
from clinedu.raters.ratings import Ratings

BURN_IN, THINNING = 100, 3


def gibbs(data: Ratings, point: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    """From `point`, `count` draws of the parameters, each with ``members[pattern, class]``.

    The prior is half a patient for each class, and one patient for each row of a table, spread over the grades used.
    """
    batch, used = Batch.of(data.patterns, data.weights, len(point)), data.totals > 0
    rows = used / used.sum(axis=1, keepdims=True)
    prior = pack(np.full(len(point), 0.5), np.tile(rows[:, None], (1, len(point), 1)))
    here, sizes = point[None], data.weights.astype(int)
    for step in range(-BURN_IN, THINNING * count):
        members = rng.multinomial(sizes, batch.expect(here)[1][0].T)
        here = batch.normalised(rng.gamma(members.T @ batch.x + prior)[None])
        if step >= 0 and step % THINNING == 0:
            yield here[0], members


def posterior_draws(data: Ratings, point: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """``prevalence[draw, class]`` and ``confusion[draw, rater, class, grade]``.

    A class that is all but empty has random tables, which would sort into the middle. So with a class for each grade,
    classes are matched to the grades that they are given most, and an empty one takes the grade that is left.
    """
    from scipy.optimize import linear_sum_assignment

    grades = len(data.grades)
    points = ordered(np.array([drawn for drawn, _ in gibbs(data, point, count, np.random.default_rng(0))]), grades)
    if len(point) == len(data.used):
        prevalence, confusion = unpack(points, grades)
        for each, given in zip(points, prevalence[..., None] * confusion.sum(axis=1)[..., data.used], strict=True):
            each[:] = each[linear_sum_assignment(given.T, maximize=True)[1]]
    return unpack(points, grades)
