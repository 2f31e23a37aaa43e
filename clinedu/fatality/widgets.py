"""Sliders for the foundation and case-fatality lessons."""

from functools import partial

import pandas as pd

from clinedu.fatality import illustrations, plots
from clinedu.fatality.simulation import simulate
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
