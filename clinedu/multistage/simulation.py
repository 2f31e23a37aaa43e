"""Simulated patients: from the model, in the paper's design, and after the paper's Table 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, require_count
from clinedu.multistage.links import link_named
from clinedu.multistage.patients import Layout
from clinedu.tables.columns import named
from clinedu.tables.covariates import Encoding

STAGES = (("x1", "x2", "x3", "x4"), ("x5", "x6", "x7"))
"""The features of the paper's simulation study, by stage."""

TRUTH = pd.Series([2.0, 2, 2, 2, 4, 4, 4, -2.2, 2.2, 0.5], [*STAGES[0], *STAGES[1], "L1", "U1", "C2"])
"""Its coefficients and cut-offs."""

METHODS = ("joint", "stage 1 alone", "stage 2 alone")
"""The fits that it compares."""

# Table 1 of the paper, for children with a stone and then without: a mean and SD, or a proportion.
LABORATORY: dict[str, Any] = {
    "age": ((13.8, 3.3), (13.6, 3.6)),
    "female": (0.675, 0.628),
    "bmi": ((25.7, 8.0), (24.5, 8.7)),
    "haemolytic": (0.192, 0.25),
    "bilirubin": ((5.6, 8.3), (2.6, 5.2)),
    "alt": ((258.5, 195.8), (132.9, 146.2)),
    "ast": ((153.3, 135.6), (87.9, 110.6)),
    "lipase": ((578.4, 1516.9), (268.4, 517.8)),
    "amylase": ((113.6, 197.8), (119.3, 190.9)),
    "ggt": ((296.0, 202.0), (232.5, 216.1)),
    "alp": ((247.1, 189.6), (179.7, 98.1)),
}
IMAGING: dict[str, Any] = {
    "duct_us": ((7.4, 3.8), (5.6, 3.8)),
    "stone_us": (0.134, 0.031),
    "duct_mri": ((9.3, 3.8), (8.3, 2.6)),
    "stone_mri": (0.549, 0.196),
}


def _blanked(table: pd.DataFrame, layout: Layout, reached: np.ndarray) -> pd.DataFrame:
    table = table.copy()
    for name, stage in zip(layout.features, layout.stage_of, strict=True):
        if stage:
            column = named(table, name)
            table[column.name] = column.where(reached > stage)
    return table


def decide(
    features: pd.DataFrame,
    stages: Sequence[Sequence[Any]],
    params: Any,
    link: str = "logit",
    *,
    complete: bool = False,
    seed: Any = 0,
) -> pd.DataFrame:
    """Send fully recorded patients through the model, with fresh noise at each stage.

    `params` lists the coefficients and then the cut-offs. The table comes back with the stage `reached` and
    the `decision`. Features of the stages that a patient never reached are blanked, unless `complete`.
    """
    layout, rng = Layout.of(stages, "decision", None, None), np.random.default_rng(seed)
    encoding, x = Encoding.learn(layout.columns(features))
    params, width = np.asarray(params, dtype=float), x.shape[1]
    if params.shape != (width + len(layout.cutoff_names),) or not np.isfinite(params).all():
        raise InputError(f"params must hold a number for each of {[*encoding.names, *layout.cutoff_names]}.")
    cutoffs = np.append(params[width:], params[-1]).reshape(-1, 2)
    if (cutoffs[:, 0] > cutoffs[:, 1]).any():
        raise InputError(f"Each lower cut-off must be below its upper one; got {params[width:]}.")
    reached, decision = np.zeros((2, len(x)), dtype=int)
    for k, known in enumerate(np.searchsorted(encoding.owners, layout.ends)):
        latent = x[:, :known] @ params[:known] + link_named(link).quantile(rng.random(len(x)))
        stops = (reached == 0) & ((latent < cutoffs[k, 0]) | (latent >= cutoffs[k, 1]))
        reached[stops], decision[stops] = k + 1, latent[stops] >= cutoffs[k, 1]
    return (features if complete else _blanked(features, layout, reached)).assign(reached=reached, decision=decision)


def simulate(
    n: int = 10_000, *, params: Any = TRUTH, link: str = "logit", complete: bool = False, seed: Any = 0
) -> pd.DataFrame:
    """Simulate the two-stage design of the paper's Section 4.1, reading its N(0, 2) as variance 2.

    The options are those of `decide`.

    >>> list(simulate(5).columns)
    ['x1', 'x2', 'x3', 'x4', 'x5', 'x6', 'x7', 'reached', 'decision']
    """
    require_count("n", n, most=20_000_000)
    rng = np.random.default_rng(seed)
    features = {
        "x1": (rng.random(n) < 0.3).astype(int),
        "x2": rng.normal(-1, 1, n),
        "x3": rng.normal(1, 1, n),
        "x4": rng.normal(0, np.sqrt(2), n),
        "x5": (rng.random(n) < 0.4).astype(int),
        "x6": rng.normal(-1, 1, n),
        "x7": rng.normal(0, 1, n),
    }
    return decide(pd.DataFrame(features), STAGES, params, link, complete=complete, seed=rng)


def simulate_bile_duct(n: int = 316, *, complete: bool = False, seed: Any = 0) -> pd.DataFrame:
    """A simulated stand-in for the paper's children, whose data are not public.

    As in Table 1, 120 in 316 have a `stone` and 189 in 316 are imaged. Each feature has the table's mean and
    SD, or proportion, given the stone. The rest is our invention: features are independent given the stone,
    measurements are lognormal (age is 18 times a beta variable), and imaging goes to the children whose
    bilirubin, ALT and AST, seen with some noise, are neither the lowest nor the highest.

    >>> cohort = simulate_bile_duct()
    >>> int(cohort["stone"].sum()), int(cohort["duct_us"].count())
    (120, 189)
    """
    require_count("n", n, most=5_000_000)
    rng = np.random.default_rng(seed)
    stone, columns = rng.permutation(n) < round(n * 120 / 316), {}
    for name, (present, absent) in (LABORATORY | IMAGING).items():
        if np.ndim(present) == 0:
            columns[name] = (rng.random(n) < np.where(stone, present, absent)).astype(int)
            continue
        mean, sd = np.where(stone[:, None], present, absent).T
        if name == "age":
            size = mean * (18 - mean) / sd**2 - 1
            columns[name] = 18 * rng.beta(size * mean / 18, size * (1 - mean / 18))
        else:
            variance = np.log1p((sd / mean) ** 2)
            columns[name] = rng.lognormal(np.log(mean) - variance / 2, np.sqrt(variance))
    impression = np.log(columns["bilirubin"] * columns["alt"] * columns["ast"]) + rng.logistic(0, 0.7, n)
    rank = impression.argsort().argsort() - round(n * 90 / 316)
    imaged = (rank >= 0) & (rank < round(n * 189 / 316))
    table = pd.DataFrame(columns).assign(stone=stone.astype(int))
    layout = Layout.of([list(LABORATORY), list(IMAGING)], "stone", None, None)
    return table if complete else _blanked(table, layout, 1 + imaged)
