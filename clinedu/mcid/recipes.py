"""The two methods differ only in how they set up the problem: its units, its ramp and its penalty."""

from dataclasses import replace

import numpy as np
from tqdm import tqdm

from clinedu.errors import InputError, NoEstimateError, counted, listing
from clinedu.mcid.basis import MOST_RANK, Basis, Kernel, standardised
from clinedu.mcid.patients import Patients
from clinedu.mcid.problem import Level, Problem
from clinedu.mcid.spread import trend
from clinedu.tables.covariates import require_full_rank

PAPER_DELTA = 0.01
LINEAR_PENALTY = 1e-4
PENALTIES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
FOLDS = 5
MOST_KERNEL_PATIENTS = 10_000


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and each row's kind. Quicker than numpy.unique along an axis."""
    order = np.lexsort(table.T)
    new = np.r_[True, np.diff(table[order], axis=0).any(axis=1)]
    kind = np.empty(len(table), dtype=int)
    kind[order] = new.cumsum() - 1
    return order[new], kind


def _levels(patients: Patients) -> tuple[Level, ...]:
    """Everyone, then each level of each category and of each covariate that takes only two values."""
    found = [Level("everyone", np.empty(0, dtype=int), np.empty(0))]
    for k, feature in enumerate(patients.encoding.features):
        (columns,) = np.nonzero(patients.encoding.uses[:, k] & (patients.encoding.uses.sum(axis=1) == 1))
        if not len(columns):
            continue
        first, _ = _distinct_rows(patients.z[:, columns])
        if feature.levels or len(first) == 2:
            found += [
                Level(f"{feature.name} = {patients.table.iloc[i, k]}", columns, patients.z[i, columns]) for i in first
            ]
    return tuple(found)


def _basis(patients: Patients, distinct: int, gaussian: bool, centred: bool, bandwidth: float | None) -> Basis:
    z = patients.z
    if not z.shape[1]:
        return Basis(np.empty(0), np.empty(0), True, None)
    if len(z) < 3 * (z.shape[1] + 1):
        raise NoEstimateError(
            f"{counted(len(z), 'patient')} are too few for {z.shape[1] + 1} coefficients: each needs at least three. "
            "Use fewer covariates."
        )
    require_full_rank(z, patients.encoding.names)
    centre, spread = z.mean(axis=0), z.std(axis=0)
    if not gaussian:
        return Basis(centre, spread, True, None)
    if distinct > MOST_KERNEL_PATIENTS:
        raise InputError(
            f"A kernel fit holds several copies of up to {MOST_RANK} features a patient in memory, so its limit is "
            f"{MOST_KERNEL_PATIENTS:,} distinct patients, and there are {distinct:,}. "
            "Use kernel='linear', or a random sample of the patients."
        )
    if not centred:  # the paper measures distance in raw units, so one spread serves every column
        spread = np.full_like(spread, spread.max())
        bandwidth = bandwidth and bandwidth / spread[0]
    return Basis(centre, spread, centred, Kernel.of(standardised(z, centre, spread), bandwidth))


def prepare(
    patients: Patients, *, gaussian: bool, centred: bool, balanced: bool, delta: float | None, bandwidth: float | None
) -> Problem:
    """Standardise the data. The paper's recipe is carried into those units, so its answer is the one in raw units."""
    first, row = _distinct_rows(np.c_[patients.z, patients.y, patients.x])
    basis = _basis(patients, len(first), gaussian, centred, bandwidth)
    design = basis.design(patients.z[first])
    centre = float(np.median(patients.x))
    start, scale = trend(design[row], basis.plain, patients.x - centre)
    linear = None if basis.linear else replace(basis, linear=True, kernel=None).design(patients.z)
    least = scale if linear is None else trend(linear, linear.shape[1], patients.x - centre)[1]
    if least < 1e-6 * np.median(np.abs(patients.x[patients.x != centre] - centre)):
        raise NoEstimateError(
            f"The covariates ({listing(patients.table.columns)}) determine the change score, so patients with the "
            "same covariates cannot be compared. Leave out the follow-up score, or whatever the change was made from."
        )
    tuned = np.zeros(design.shape[1])
    if basis.kernel:
        tuned[basis.plain :] = 1 if centred else scale**2
    else:
        tuned[1:] = 1 if centred else (scale / basis.spread) ** 2
    if delta is None:
        delta = 2 * len(row) ** -0.2 * scale if centred else PAPER_DELTA
    levels = _levels(patients) if centred else _levels(patients)[:1]
    return Problem(
        design, standardised(patients.x[first], centre, scale), patients.y[first], row, basis,
        levels, np.array([level.holds(patients.z[first]) for level in levels], dtype=float).T,
        centre, scale, standardised(start, 0, scale), float(f"{delta / scale:.12g}"), centred, balanced, tuned,
    )  # fmt: skip


def _folds(problem: Problem, seed: int | None) -> np.ndarray:
    """Each patient's fold. Each fold has its share of both classes."""
    shuffled = np.random.default_rng(seed).permutation(len(problem.row))
    fold = np.empty_like(shuffled)
    fold[shuffled[np.argsort(problem.y[problem.row][shuffled], kind="stable")]] = np.arange(len(fold)) % FOLDS
    return fold


def gaps(problem: Problem, seed: int | None) -> np.ndarray:
    """Each patient's score less their fitted threshold. A kernel bends round its own patients, so it holds them out."""
    if not problem.basis.kernel:
        theta = problem.descend(problem.weights(problem.counts()))[0][-1, 0]
        return (problem.x - problem.design @ theta)[problem.row]
    fold = _folds(problem, seed)
    theta = problem.solve(problem.weights(problem.counts(fold != np.arange(FOLDS)[:, None]))).theta
    return (problem.x - theta @ problem.design.T)[fold, problem.row]


def cross_validate(problem: Problem, penalties: list[float], seed: int | None, progress: bool) -> np.ndarray:
    """The mean ramp loss of held-out patients at each penalty."""
    fold = _folds(problem, seed)
    held, everyone = problem.counts(fold == np.arange(FOLDS)[:, None]), problem.counts()
    training, testing = problem.weights(everyone - held), held / everyone * problem.weights(everyone)
    losses = []
    for penalty in tqdm(penalties, desc="penalties", delay=2, disable=not progress, leave=False):
        theta = problem.with_penalty(penalty).solve(training).theta
        losses.append((testing * problem.losses(theta @ problem.design.T)).sum())
    return np.array(losses)
