"""The maximum-likelihood fits of the multistage model."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from clinedu.multistage.links import link_named
from clinedu.multistage.patients import read
from clinedu.multistage.result import JointFit, SeparateFit


def fit(
    data: pd.DataFrame,
    stages: Sequence[Sequence[Any]],
    decision: Any,
    link: str = "logit",
    *,
    reached: Any = None,
    decisions: Mapping[Any, Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> JointFit:
    """Fit every stage at once, with one coefficient for each feature.

    At stage k the score η is x·β over the features collected so far. The patient is called 0 if η plus
    noise is below L_k, called 1 if it is at least U_k, and otherwise sent on. The last stage has the single
    cut-off C. The lesson "The joint likelihood" derives the likelihood and its gradient.

    Parameters
    ----------
    data
        One row a patient, with later features blank where they were never collected.
    stages
        The names of the features that each stage adds: numeric, yes/no or categorical. A term such as
        "age:duct" adds an interaction.
    decision
        The column of final decisions: 0/1, yes/no, or labels that `decisions` maps to those.
    link
        The noise: "logit", "probit", "cloglog" or "cauchit".
    reached
        A column that gives each patient's last stage, from 1. Features of later stages are then ignored.
        By default it is the last stage whose features are recorded.
    missing, bad_rows
        Codes for a missing value: one, a list, or a mapping from columns to either. A number that looks like one is
        queried. A partly recorded stage is refused, unless `bad_rows` is "drop".

    Raises
    ------
    NoEstimateError
        Where a stage lacks a label, or features are constant or collinear, or separate the labels.

    Examples
    --------
    >>> from clinedu import multistage
    >>> model = multistage.fit(multistage.simulate(2000), multistage.STAGES, "decision")
    >>> list(model.cutoffs.index)
    ['L1', 'U1', 'C2']
    >>> model.predict({"x1": 0, "x2": -1, "x3": 1, "x4": 0})["order"].item()
    'x5, x6, x7'
    """
    return JointFit.of(read(data, stages, decision, reached, decisions, missing, bad_rows), link_named(link))


def fit_separately(
    data: pd.DataFrame,
    stages: Sequence[Sequence[Any]],
    decision: Any,
    link: str = "logit",
    *,
    reached: Any = None,
    decisions: Mapping[Any, Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
) -> SeparateFit:
    """The paper's baseline, in which each stage has its own coefficients. The arguments are those of `fit`."""
    return SeparateFit.of(read(data, stages, decision, reached, decisions, missing, bad_rows), link_named(link))
