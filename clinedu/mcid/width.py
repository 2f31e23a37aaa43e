"""Fitting the ramp to the anchor's curve.

A centred ramp aims at the point round which the chance of improving averages one half. That is the MCID if the curve
is straight across the ramp. Where it is steep it bends within the ramp, and if it bends more on one side the estimate
is biased. So the ramp is narrowed until the bias is small beside the noise, and the interval allows for what is left.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clinedu.mcid.problem import Problem

MOST_IF_SMOOTH, MOST_IF_KINKED = 7.0, 8.5  # limits on bias over noise, each in its own units, chosen by simulation
FEWEST_ON_RAMP = 10  # for each coefficient
NARROWING = 0.75


def _sides(problem: Problem, gaps: np.ndarray, reach: float) -> tuple[float, float]:
    """The mean anchor of the patients within `reach` below their thresholds, and of those above."""
    y, weights = problem.y[problem.row], (problem.weights(problem.counts()) / problem.counts())[0, problem.row]
    below, above = (weights * (np.abs(gaps - side * reach / 2) <= reach / 2 + 1e-9) for side in (-1, 1))
    return below @ y / max(below.sum(), 1e-300), above @ y / max(above.sum(), 1e-300)


def _on_ramp(problem: Problem, gaps: np.ndarray) -> int:
    return int(np.count_nonzero(np.abs(gaps) <= problem.delta / 2))


def _too_wide(problem: Problem, gaps: np.ndarray) -> bool:
    """Whether the bias in the mean anchor on the ramp may be large beside its noise, which goes as 1/√patients.

    The bias goes as the square of the anchor's rise across the ramp if the curve is smooth, and as the rise if not.
    """
    below, above = _sides(problem, gaps, problem.delta)
    on_ramp = _on_ramp(problem, gaps)
    rise = max(above - below, 0)
    if NARROWING * on_ramp < FEWEST_ON_RAMP * problem.basis.plain:
        return False
    return rise**2 * np.sqrt(on_ramp) > MOST_IF_SMOOTH or rise * np.sqrt(on_ramp) > MOST_IF_KINKED


def narrowed(problem: Problem, least: float, gaps_of: Callable[[Problem], np.ndarray]) -> Problem:
    """The problem with a ramp that suits the curve, and is no narrower than `least`.

    `gaps_of` fits a problem, and gives each patient's score less their threshold.
    """
    first, gaps = problem.delta, gaps_of(problem)
    while problem.delta > least and np.isfinite(gaps).all() and _too_wide(problem, gaps):
        delta = max(NARROWING * problem.delta, least)
        # The DC algorithm can move about a ramp's width, so it is led down from the first ramp by thirds.
        steps = int(np.ceil(np.log(first / delta / 1.4) / np.log(3)))
        narrower = replace(problem, delta=delta, lead_in=tuple(np.geomspace(first, delta, steps + 1)[:-1].tolist()))
        problem, gaps = narrower, gaps_of(narrower)
    if not np.isfinite(gaps).all():
        return problem
    # A bias too small to see still costs coverage, the more so as fewer patients are on the ramp. Where scores move in
    # coarse steps, rounding outward more than makes up for it.
    stretch = 1.05 + 3 / max(_on_ramp(problem, gaps), 15) if least < problem.delta / 4 else 1.0
    return replace(problem, allowance=_allowance(problem, gaps), stretch=stretch)


def _allowance(problem: Problem, gaps: np.ndarray) -> float:
    """How far above the estimate its bias may put the MCID, or below if negative.

    If the mean anchor jumps from `below` to `above`, the estimate is off by δ (above + below) / (2 max(above, −below)).
    That is the worst case, and is scaled down as the curve is less like a jump.
    """
    near_below, near_above = _sides(problem, gaps, problem.delta)
    below, above = _sides(problem, gaps, 2 * problem.delta)
    if not below < 0 < above:
        return 0.0
    worst = problem.delta * (above + below) / (2 * max(above, -below))
    return float(worst * np.clip((near_above - near_below) / (above - below), 0, 1))
