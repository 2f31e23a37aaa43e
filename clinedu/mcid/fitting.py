"""Estimating the MCID."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, require_choice
from clinedu.mcid import lattice
from clinedu.mcid.patients import Patients, read
from clinedu.mcid.problem import Problem
from clinedu.mcid.recipes import LINEAR_PENALTY, PENALTIES, cross_validate, gaps, prepare
from clinedu.mcid.refusals import require_finite, require_signal
from clinedu.mcid.result import MCIDFit
from clinedu.mcid.scan import Curve
from clinedu.mcid.width import narrowed

STARTS = {"hinge": ("hinge",), "logistic": ("logistic",), "both": ("hinge", "logistic")}


def _require_positive(**options: Any) -> None:
    for keyword, value in options.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < np.inf):
            raise InputError(f"{keyword} must be a positive number; got {value!r}.")


def _penalties(penalty: Any, tuned_by_default: bool) -> list[float]:
    """The candidates for lambda, largest first, so that a tie goes to the smoother threshold."""
    if penalty is None:
        return list(PENALTIES) if tuned_by_default else [LINEAR_PENALTY]
    if isinstance(penalty, str):
        require_choice("penalty", penalty, ["cv"])
        return list(PENALTIES)
    candidates = np.ravel(penalty).tolist()
    for each in candidates or [penalty]:
        _require_positive(penalty=each)
    return sorted(candidates, reverse=True)


def _off_the_ridge(path: np.ndarray, patients: Patients, problem: Problem, scores: lattice.Lattice) -> np.ndarray:
    """Smoothing can land between two cut-offs that tie, on a score that is worse than both. Take the nearer."""
    tied = Curve.of(patients.x, patients.y).least(problem.balanced)
    threshold = problem.centre + problem.scale * path.item()
    if len(tied) < 2 or not tied[0] < scores.up(threshold) < tied[-1]:
        return path
    called = patients.x[patients.x >= threshold].min()
    if np.isclose(tied, called).any():
        return path
    nearest = tied[np.abs(tied - scores.step / 2 - threshold).round(9).argmin()] - scores.step / 2
    return np.full_like(path, (nearest - problem.centre) / problem.scale)


def fit(
    change: Any,
    improved: Any,
    covariates: Any = None,
    kernel: str = "linear",
    method: str = "centred",
    *,
    data: pd.DataFrame | None = None,
    improved_if: Any = None,
    better: str = "higher",
    missing: Any = None,
    bad_rows: str = "refuse",
    balanced: bool = False,
    penalty: Any = None,
    delta: float | None = None,
    bandwidth: float | None = None,
    step: float | None = None,
    start: str | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> MCIDFit:
    """Find the threshold c(z) at which the change score best predicts whether patients say they improved.

    It minimises a ramp loss of y(x - c(z)): by an exact scan without covariates, and by the DC algorithm with
    them. Lesson 16 shows that its target solves P(improved | x = c, z) = 1/2, and lesson 17 derives the algorithm.

    Parameters
    ----------
    change, improved, covariates
        Arrays, or names of columns in `data`. Covariates may be numbers, yes/no or categories, or a formula in
        the columns, such as "age * treatment".
    kernel
        "linear" or "gaussian".
    method
        "centred" is this project's own variant, supported by simulation only: a wide ramp, centred on the
        threshold, in standardised units. "paper" is the published recipe, whose narrow ramp hardly leaves its
        start, and whose answer depends on the units.
    improved_if
        For a graded anchor, the answers that mean improved: a list of labels, or a comparison such as ">= 4".
    better
        "lower" if a fall in the score is an improvement.
    missing, bad_rows
        Codes for a missing value: one, a list, or a mapping from columns to either. A number that looks like one is
        queried. A row with a blank is refused, unless `bad_rows` is "drop".
    balanced
        Give the improved and the others equal weight in all, which aims at Youden's cut-off.
    penalty
        Lambda, a list of values to cross-validate, or "cv" for 0.1 to 1e-6. By default it is cross-validated,
        except for the centred linear fit, which takes 1e-4.
    delta
        The width of the ramp, in the score's units. By default 2 n^(-1/5) residual SDs, narrowed where the anchor's
        curve is steep, or the paper's 0.01.
    bandwidth
        The Gaussian kernel's sigma, in SDs of the covariates (raw units for the paper's method). By default, the
        median distance between patients.
    step
        The gap between possible scores, or 0 for none. By default it is found from the scores, except for the
        paper's method. An MCID is reported as the next possible score, and its interval is rounded outward.
    start
        Where the DC algorithm starts: the minimiser of the "hinge", a "logistic" regression, or "both", keeping the
        lower objective. The default is the hinge for the centred ramp. The paper names none, so its method takes both.
    seed
        For the folds of cross-validation.

    Examples
    --------
    >>> fit([-5, 0, 0, 5, 5, 10, 10, 15], ["no", "no", "no", "no", "no", "yes", "yes", "yes"]).predict()
    10.0
    """
    require_choice("kernel", kernel, ["linear", "gaussian"])
    require_choice("method", method, ["centred", "paper"])
    require_choice("start", start, [None, *STARTS])
    require_choice("balanced", balanced, [False, True])
    _require_positive(delta=delta, bandwidth=bandwidth, step=step or None)
    gaussian, centred = kernel == "gaussian", method == "centred"
    penalties = _penalties(penalty, gaussian or not centred)
    patients = read(change, improved, covariates, data, improved_if, better, missing=missing, bad_rows=bad_rows)
    if gaussian and not patients.z.shape[1]:
        raise InputError("A Gaussian kernel measures distances between covariates, and none were given.")
    problem = prepare(patients, gaussian=gaussian, centred=centred, balanced=balanced, delta=delta, bandwidth=bandwidth)
    problem = replace(problem, starts=STARTS[start or ("hinge" if centred else "both")])
    require_signal(patients, (problem.x - problem.design @ problem.start)[problem.row])
    tuning = None
    if len(penalties) > 1 and patients.z.shape[1]:
        losses = cross_validate(problem, penalties, seed, progress)
        tuning = pd.Series(losses, pd.Index(penalties, name="penalty"), name="held-out loss")
        penalties = [penalties[int(np.argmax(losses <= losses.min() + 1e-6))]]
    problem = problem.with_penalty(penalties[0])
    scores = lattice.find(patients.x, step if centred else step or 0)
    if centred and delta is None:
        problem = narrowed(problem, scores.step / problem.scale, partial(gaps, seed=seed))
    weights = problem.weights(problem.counts())
    path, history = problem.descend(weights)
    if scores.step and not patients.z.shape[1]:
        path = _off_the_ridge(path, patients, problem, scores)
    solution = problem.judged(path[-1], weights)
    require_finite(patients, problem, solution)
    problem = replace(problem, start=path[0, 0])  # where each resample's own hinge start is sought
    return MCIDFit(patients, problem, solution, scores, path[:, 0], history[:, 0], tuning)
