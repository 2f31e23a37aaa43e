"""EM for many runs at once, packed for speed. `steps` has the plain algorithm, and the tests hold this to it.

A run's parameters are one array, ``point[class, column]``. Its columns are each rater's grades in turn,
and then the prevalence. The data get a matching column of ones, so each step is one matrix product.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

FLOOR = 1e-20  # added to every expected count: logs stay finite, and a zero can grow again
MOST_CYCLES = 3000
CELLS = 200_000  # runs × classes × patterns in one batch, which keeps it in the processor's cache


def pack(prevalence: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """The point, or points, with these prevalences and this ``confusion[..., rater, class, grade]``."""
    rows = confusion.swapaxes(-2, -3).reshape(*prevalence.shape, -1)
    return np.concatenate([rows, prevalence[..., None]], axis=-1)


def unpack(point: np.ndarray, grades: int) -> tuple[np.ndarray, np.ndarray]:
    """The prevalences and confusion tables of one point or many."""
    return point[..., -1], point[..., :-1].reshape(*point.shape[:-1], -1, grades).swapaxes(-2, -3)


def ordered(points: np.ndarray, grades: int) -> np.ndarray:
    """Relabel each run's classes in order of their expected grade, averaged over raters."""
    severity = points[..., :-1] @ (np.arange(points.shape[-1] - 1) % grades)
    return np.take_along_axis(points, severity.argsort(axis=-1, kind="stable")[..., None], axis=-2)


def ordinal_counts(classes: int, grades: int, mass: float) -> np.ndarray:
    """Pseudo-counts of this total a row, which halve with each grade away from the class's own."""
    rows = 0.5 ** np.abs(np.linspace(0, grades - 1, classes)[:, None] - np.arange(grades))
    return rows * mass / rows.sum(axis=1, keepdims=True)


def ordinal_prior(classes: int, raters: int, grades: int, mass: float) -> np.ndarray:
    """`ordinal_counts` for every rater, packed as a point is."""
    return pack(np.zeros(classes), np.tile(ordinal_counts(classes, grades, mass), (raters, 1, 1)))


def votes(patterns: np.ndarray, classes: int, used: np.ndarray) -> np.ndarray:
    """Starting class probabilities, ``[..., class, pattern]``, from the ratings alone.

    With a class for each `used` grade they are the shares of the vote. Otherwise they follow the mean grade.
    """
    tally = np.einsum("...pkj->...jp", patterns, dtype=float)
    tally /= tally.sum(axis=-2, keepdims=True)
    if classes == len(used):
        shares = tally[..., used, :] + 0.01
    else:
        mean = np.arange(tally.shape[-2])[None] @ tally
        position = (classes - 1) * (mean - mean.min()) / max(np.ptp(mean), 1e-9)
        shares = 0.05 ** np.abs(position - np.arange(classes)[:, None])
    return shares / shares.sum(axis=-2, keepdims=True)


def guesses(rng: np.random.Generator, runs: int, classes: int, patterns: int) -> np.ndarray:
    """Starting class probabilities drawn uniformly from the simplex."""
    draws = rng.standard_exponential((runs, classes, patterns))
    return draws / draws.sum(axis=1, keepdims=True)


@cache
def _same_rater(columns: int, grades: int) -> np.ndarray:
    rater = np.arange(columns) // grades
    return (rater[:, None] == rater).astype(float)


def _times(stack: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """``stack @ matrix``, as a single product where the runs share the matrix."""
    if matrix.ndim == 3:
        return stack @ matrix
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:2], -1)


@dataclass(frozen=True)
class Batch:
    """The data of a batch of runs. `x`, `weights` and `pseudo` counts are shared, or have a leading axis of runs."""

    x: np.ndarray
    weights: np.ndarray
    grades: int
    pseudo: np.ndarray | None

    @classmethod
    def of(cls, patterns: np.ndarray, weights: np.ndarray, classes: int, prior: float = 0) -> Self:
        """From ``patterns[..., pattern, rater, grade]``, with an ordinal prior of this mass."""
        *leading, raters, grades = patterns.shape
        x = np.ones((*leading, raters * grades + 1))
        x[..., :-1] = patterns.reshape(*leading, -1)
        return cls(x, weights, grades, ordinal_prior(classes, raters, grades, prior) if prior else None)

    def only(self, runs: np.ndarray | slice) -> Self:
        """The data of some of the runs."""
        x = self.x[runs] if self.x.ndim == 3 else self.x
        weights = self.weights[runs] if self.weights.ndim == 2 else self.weights
        pseudo = self.pseudo[runs] if self.pseudo is not None and self.pseudo.ndim == 3 else self.pseudo
        return type(self)(x, weights, self.grades, pseudo)

    def with_more(self, pseudo: np.ndarray) -> Self:
        """The same data with these pseudo-counts, besides any that it has."""
        return replace(self, pseudo=pseudo if self.pseudo is None else self.pseudo + pseudo)

    def expect(self, points: np.ndarray, scale: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The E-step: each run's log-likelihood, and `scale` times ``posterior[run, class, pattern]``."""
        joint = _times(np.log(points), self.x.swapaxes(-1, -2))
        top = joint.max(axis=1, keepdims=True)
        joint -= top
        np.exp(joint, out=joint)
        total = joint.sum(axis=1)
        joint *= (scale / total)[:, None]
        return np.vecdot(np.log(total) + top[:, 0], self.weights), joint

    def maximise(self, members: np.ndarray) -> np.ndarray:
        """The M-step, from the expected number of patients in ``members[run, class, pattern]``."""
        counts = _times(members, self.x)
        return self.normalised(counts if self.pseudo is None else counts + self.pseudo)

    def start(self, posterior: np.ndarray) -> np.ndarray:
        """The M-step, from class probabilities."""
        return self.maximise(posterior * self.weights[..., None, :])

    def normalised(self, counts: np.ndarray) -> np.ndarray:
        """Scale counts, in place, so that the prevalences and each rater's rows sum to one."""
        counts += FLOOR
        totals = _times(counts, _same_rater(counts.shape[-1], self.grades))
        totals[..., -1] = counts[..., -1].sum(axis=1, keepdims=True)
        counts /= totals
        return counts

    def step(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One iteration: the objective at `points`, and the next points."""
        value, members = self.expect(points, self.weights)
        if self.pseudo is not None:
            value += (self.pseudo * np.log(points)).sum(axis=(1, 2))
        return value, self.maximise(members)

    def softened(self, points: np.ndarray) -> np.ndarray:
        """Points moved off the boundary, so that they can start a run on other data."""
        return self.normalised(points + 1e-3)


class Maxima(NamedTuple):
    """Where runs ended. `trail` has the runs still climbing at each cycle, and their objectives."""

    points: np.ndarray
    values: np.ndarray
    converged: np.ndarray
    trail: list[tuple[np.ndarray, np.ndarray]]

    def history(self, run: int) -> np.ndarray:
        """One run's objective at each cycle."""
        return np.concatenate([values[runs == run] for runs, values in self.trail])


def climb(batch: Batch, starts: np.ndarray, tolerance: float = 1e-7) -> Maxima:
    """Run EM from each start until an iteration gains less than `tolerance`.

    Each cycle takes two EM steps and then tries a longer one along their path (SQUAREM; Varadhan and
    Roland 2008), which is kept only if it is higher. Extrapolating square roots keeps probabilities positive.
    """
    found = Maxima(np.empty_like(starts), np.empty(len(starts)), np.ones(len(starts), dtype=bool), [])
    size = max(1, CELLS // (starts.shape[1] * batch.x.shape[-2]))
    for first in range(0, len(starts), size):
        part = slice(first, first + size)
        _climb(batch.only(part), starts[part], np.arange(len(starts))[part], tolerance, found)
    return found


def _climb(batch: Batch, here: np.ndarray, runs: np.ndarray, tolerance: float, found: Maxima) -> None:
    reach = np.full(len(runs), 4.0)
    for cycle in range(MOST_CYCLES):
        before, once = batch.step(here)
        value, twice = batch.step(once)
        found.trail.append((runs, value))
        going = value - before > tolerance
        if cycle == MOST_CYCLES - 1:
            found.converged[runs[going]] = False
            going[:] = False
        if not going.all():
            found.points[runs], found.values[runs] = once, value
            if not going.any():
                return
            runs, here, once, twice, value, reach = (a[going] for a in (runs, here, once, twice, value, reach))
            batch = batch.only(going)
        origin, middle, end = (np.sqrt(point).reshape(len(runs), -1) for point in (here, once, twice))
        slope = middle - origin
        curvature = end - middle - slope
        length = np.sqrt(np.vecdot(slope, slope) / (np.vecdot(curvature, curvature) + 1e-300))
        length = np.maximum(np.minimum(length, reach), 1)
        leap = origin + length[:, None] * (2 * slope + length[:, None] * curvature)
        landed, onward = batch.step(batch.normalised((leap * leap).reshape(here.shape)))
        higher = landed >= value
        here = np.where(higher[:, None, None], onward, twice)
        reach = np.where(higher, np.maximum(reach, 3 * length), length / 2 + 1)
