"""Sliders for the foundation and case-fatality lessons."""

from functools import partial

import numpy as np
import pandas as pd

from clinedu.fatality import illustrations, outbreak_plots, plots
from clinedu.fatality.cases import LineList, line_list
from clinedu.fatality.simulation import simulate, simulate_line_list
from clinedu.fatality.steps import em
from clinedu.sliders import Explorer, slider


def shortcuts() -> Explorer:
    """Wrong ways to treat censored patients, as the study runs for longer."""
    return Explorer(illustrations.shortcuts, closes=slider("Study closes after (months)", 3, 60, 3, 12))


def truncation() -> Explorer:
    """The truncated normal density, as the cut moves."""
    return Explorer(illustrations.truncation, z=slider("Cut, z", -3.0, 4.0, 0.25, 0.5))


def evidence() -> Explorer:
    """What a long stay says about the outcome, as the time to death changes."""
    return Explorer(
        plots.evidence,
        median=slider("Median days to death", 5, 40, 1, 10),
        sigma=slider("SD of log time to death", 0.2, 1.0, 0.05, 0.7),
    )


def em_steps(patients: pd.DataFrame | None = None, start: tuple[float, ...] = (0.6, 3.2, 0.8, 2.4, 0.8)) -> Explorer:
    """EM on a table of `time` and `outcome`, one iteration at a time."""
    run = em("time", "outcome", data=simulate(300) if patients is None else patients, start=start)
    return Explorer(
        partial(plots.em_iteration, run), iteration=slider("Iteration", 0, min(60, len(run.path) - 1), 1, 0)
    )


def two_hazards() -> Explorer:
    """One minus Kaplan-Meier against the cumulative incidence, as the two hazards change."""
    return Explorer(
        illustrations.two_hazards,
        death=slider("Hazard of death (a day)", 0.01, 0.1, 0.01, 0.02),
        discharge=slider("Hazard of discharge (a day)", 0.0, 0.2, 0.01, 0.08),
    )


def follow_up() -> Explorer:
    """The profile likelihood beside Wald's parabola, as one simulated ward is followed for longer."""
    return Explorer(plots.ward_profile, days=slider("Days of admissions", 16, 60, 2, 20))


def calendar(cases: LineList | None = None, *, truth: float | None = None) -> Explorer:
    """A line list as it stood on each day. The default is a simulated outbreak."""
    if cases is None:
        cases, truth = line_list(**simulate_line_list(2000), as_of="2030-05-15"), 0.3
    table, first = cases.unfolding(), cases.admitted.min()
    low, high = (int((np.datetime64(date, "D") - first).astype(int)) for date in table.index[[0, -1]])
    return Explorer(
        lambda day: outbreak_plots.calendar(cases, table, first + np.timedelta64(day, "D"), truth),
        day=slider("Days since the first admission", low, high, 1, (2 * low + high) // 3),
    )
