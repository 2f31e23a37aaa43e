"""The paper's simulation studies, with their Monte Carlo errors. Lesson 11 runs them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clinedu.errors import NoEstimateError, counted, require_count
from clinedu.inference.studies import SimulationStudy, monte_carlo, run_study
from clinedu.raters import paper
from clinedu.raters.accuracy import overall_accuracy
from clinedu.raters.design import identified
from clinedu.raters.engine import CELLS, Batch, climb, guesses, ordered, unpack, votes
from clinedu.raters.fitting import MOST_STARTS, prior_mass
from clinedu.raters.simulation import draw, rater_names, truth


@dataclass(frozen=True, repr=False, eq=False)
class Study(SimulationStudy):
    """How well V and the confusion tables were estimated in simulated data sets.

    Attributes
    ----------
    accuracy
        For each setting and rater: the true V, the bias and MSE of its estimate, and their Monte Carlo errors.
    confusion
        For each setting: the largest, least and mean absolute bias and MSE over the tables' entries.
    errors
        The estimate of V less the truth, by setting (if there are several), data set and rater.
    """

    accuracy: pd.DataFrame
    confusion: pd.DataFrame
    errors: np.ndarray
    unconverged: int

    def summary(self) -> pd.DataFrame:
        """`accuracy`."""
        return self.accuracy

    def _heading(self) -> str:
        return f"Estimates of V in {counted(self.errors.shape[-2], 'simulated data set')} a setting"

    def _remarks(self) -> list[str]:
        return [f"{counted(self.unconverged, 'fit')} stopped short of convergence."] if self.unconverged else []


def _fitted(
    grades: np.ndarray, classes: int, levels: int, starts: int, prior: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The best confusion tables for each data set in ``grades[set, patient, rater]``, and whether each converged."""
    sets, n, _ = grades.shape
    patterns = grades[..., None] == np.arange(levels)
    batch = Batch.of(patterns, np.ones(n), classes, prior)
    points, values, converged, _ = climb(batch, batch.start(votes(patterns, classes, np.arange(levels))), 1e-6)
    for _ in range(starts - 1):
        other = climb(batch, batch.start(guesses(rng, sets, classes, n)), 1e-6)
        won = other.values > values
        points[won], values[won], converged[won] = other.points[won], other.values[won], other.converged[won]
    return unpack(ordered(points, levels), levels)[1], converged


def study(
    n: int,
    *,
    sets: int = 5000,
    prevalence: Any = "equal",
    confusion: ArrayLike | None = None,
    dependence: float = 0.0,
    shared_by: str = "patient",
    starts: int = 1,
    prior: str | float | None = None,
    ties: str = "weak",
    seed: Any = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Study:
    """Simulate `sets` data sets of `n` patients, fit each with the true number of classes, and score the fits.

    The options are those of `simulate` and `fit`. The defaults, the vote start alone and weak ties, were chosen
    because they come closest to the paper's figures. Its own estimator is the best of many `starts`. Every data set is
    fitted, even one that `fit` would refuse. One seed gives the same data sets whatever `starts` and `prior` are.

    >>> study(40, sets=20).accuracy["true V"].round(3).tolist()
    [0.356, 0.408, 0.505, 0.606, 0.703]
    """
    require_count("n", n, least=2, most=100_000)
    require_count("starts", starts, most=MOST_STARTS)
    parameters, mass = truth(prevalence, confusion), prior_mass(prior)
    raters, classes, levels = parameters.confusion.shape
    if not identified(classes, levels, raters):
        raise NoEstimateError(f"{classes} classes are not identified by {raters} raters with {levels} grades.")
    true = overall_accuracy(parameters.confusion, ties)

    def task(rng: np.random.Generator, size: int) -> list[tuple[np.ndarray, bool]]:
        grades, _ = draw(rng, size, n, parameters, dependence, shared_by)
        tables, converged = _fitted(grades, classes, levels, starts, mass, rng)
        return list(zip(tables, converged.tolist(), strict=True))

    chunk = max(1, min(500, CELLS // (classes * n)))
    found, refused = run_study(task, sets, chunk=chunk, seed=seed, n_jobs=n_jobs, progress=progress)
    tables, converged = zip(*found, strict=True)
    errors, gaps = overall_accuracy(tables, ties) - true, np.array(tables) - parameters.confusion
    entries = np.abs([gaps.mean(axis=0), (gaps**2).mean(axis=0)]).reshape(2, -1)
    table = pd.DataFrame({"true V": true}, index=pd.Index(rater_names(raters), name="rater"))
    for name, values in (("bias", errors), ("MSE", errors**2)):
        table[name], table[f"{name} error"] = monte_carlo(values)
    spread = {"max": entries.max(axis=1), "min": entries.min(axis=1), "mean": entries.mean(axis=1)}
    return Study(
        table,
        pd.DataFrame(spread, index=["absolute bias", "MSE"]),
        errors,
        converged.count(False),
        sets=sets,
        refused=refused,
    )


def _beside(printed: pd.DataFrame, seed: int | None, options: dict[str, Any]) -> Study:
    """Run a study for each setting of a printed table, and put the printed figures beside ours."""
    settings = printed.index.droplevel("rater").unique()
    keywords = ["n" if name == "patients" else name for name in settings.names]
    streams = np.random.SeedSequence(seed).spawn(len(settings))
    studies = {
        setting: study(**dict(zip(keywords, setting, strict=True)), seed=stream, **options)
        for setting, stream in zip(settings, streams, strict=True)
    }
    accuracy = pd.concat({setting: each.accuracy for setting, each in studies.items()}, names=settings.names)
    return Study(
        accuracy.join(printed.add_prefix("paper's ")).sort_index(),
        pd.concat({setting: each.confusion for setting, each in studies.items()}, names=settings.names).sort_index(),
        np.array([each.errors for each in studies.values()]),
        sum(each.unconverged for each in studies.values()),
        sets=options["sets"],
        refused=0,
    )


def table_1(sets: int = 5000, *, seed: int | None = 0, **options: Any) -> Study:
    """Table 1: 20 and 40 patients, at three sets of prevalences. The options are those of `study`."""
    return _beside(paper.TABLE_1, seed, {"sets": sets, **options})


def table_2(sets: int = 5000, *, seed: int | None = 0, **options: Any) -> Study:
    """Table 2: 34 patients and dependent raters. The options are those of `study`."""
    return _beside(paper.TABLE_2, seed, {"n": 34, "sets": sets, **options})
