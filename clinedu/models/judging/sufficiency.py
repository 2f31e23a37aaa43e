"""Sufficiency: two data sets on which the statistic agrees must have the same likelihood ratios."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import sym
from clinedu.models.judging.findings import Finding
from clinedu.models.judging.identities import described, other_parameters
from clinedu.models.judging.places import Places
from clinedu.models.reading.claims import Claim
from clinedu.models.specification import Unsupported
from clinedu.models.values.arrays import Array
from clinedu.models.values.coordinates import support_conditions
from clinedu.models.values.drawing import with_data
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.frame import rows_of
from clinedu.models.values.samples import listed_given

Summary = Callable[[Evidence], np.ndarray]
"""From a batch of data sets to a column of numbers for each."""

_DATA_SETS = 300
_SETTINGS = 4


def sufficiency(claim: Claim, places: Places) -> Finding:
    """Pair data sets that share the statistic, and for a minimal one, also those that share their ratios."""
    spec = claim.spec
    names = [name for name in spec.parameters if name in spec.listed(claim.right)]
    if not names:
        raise Unreadable("Say which parameter it is sufficient for.")
    if spec.listed(claim.left) & set(names) and not tree.holds(claim.left, "call"):
        return Finding("wrong", "It depends on the parameter, so it is not a statistic")
    if hidden := spec.listed(claim.left) & set(spec.variables) - set(spec.observed):
        return Finding("wrong", f"It depends on {min(hidden)}, which is not observed, so it is not a statistic")

    def statistic(frame: Evidence) -> np.ndarray:
        return np.concatenate(
            [rows_of(frame.value(node), frame.batch) for node in listed_given(claim.left.args, frame)]
        )

    settings = 0
    for frame in places.each(_DATA_SETS, larger=1):
        others = [other_parameters(frame, places, names) for _ in range(6)]

        def ratios(at: Evidence, changes: list[dict[str, Any]] = others) -> np.ndarray:
            return np.array([at.theory.loglik(at.varied(change)) - at.theory.loglik(at) for change in changes])

        parts = listed_given(claim.left.args, frame)
        is_discrete = np.concatenate(
            [[spec.is_discrete(node)] * len(rows_of(frame.value(node), frame.batch)) for node in parts]
        )
        first, second = _pairs(frame, statistic, is_discrete, places.rng)
        if first.batch < 8 or not all(others):
            continue
        if (found := _differing(ratios(first), ratios(second), frame.work.doubt)) is not None:
            says = (
                f"the data {_data(first, found[1])} and {_data(second, found[1])} give the same statistic, but "
                f"different likelihood ratios against {described(others[found[0]])} (by the joint density)"
            )
            return Finding("wrong", says, frame.varied(dict.fromkeys(spec.lines, None)))
        if claim.kind == "minimal sufficient" and (failure := _not_minimal(frame, ratios, statistic, places)):
            return failure
        if (settings := settings + 1) == _SETTINGS:
            return Finding(
                "right",
                f"Confirmed by the joint density at {settings} settings: data sets that share the statistic share "
                f"their likelihood ratios, to {5 if frame.work.doubt < 1e-7 else 3} figures"
                + (", and the other way round." if claim.kind != "sufficient" else "."),
            )
    return Finding("undecided", "Too few pairs of data sets were found on which the statistic agrees.")


def _not_minimal(frame: Evidence, ratios: Summary, statistic: Summary, places: Places) -> Finding | None:
    if not np.isfinite(ratios(frame)).all() or support_conditions(frame.theory.root):
        raise Unsupported("it is sufficient, but whether it is minimal cannot be tested where the support moves")
    is_discrete = all(frame.spec.is_discrete(sym(name)) for name in frame.spec.observed)
    first, second = _pairs(frame, ratios, np.full(len(ratios(frame)), is_discrete), places.rng)
    if first.batch < 8:
        raise Unsupported(
            "it is sufficient, but too few data sets share their likelihood ratios to test that it is minimal"
        )
    if (found := _differing(statistic(first), statistic(second), 1e-4)) is None:
        return None
    says = (
        f"it is sufficient, but the data {_data(first, found[1])} and {_data(second, found[1])} have the "
        "same likelihood ratios and different statistics"
    )
    return Finding("wrong", says, frame.varied(dict.fromkeys(frame.spec.lines, None)))


def _data(frame: Evidence, member: int) -> str:
    rows = np.concatenate([rows_of(frame.values[name], frame.batch) for name in frame.spec.observed])
    return "(" + ", ".join(f"{value:.4g}" for value in rows[:, member]) + ")"


def _differing(first: np.ndarray, second: np.ndarray, doubt: float) -> tuple[int, int] | None:
    """A row and a pair at which two summaries differ, if several pairs do."""
    gaps = np.where(
        first == second, 0, np.abs(first - second) / np.maximum(np.minimum(np.abs(first), np.abs(second)), 1)
    )
    differs = gaps > max(1e-5, 100 * doubt)
    if differs.any(axis=0).sum() < 2:
        return None
    row, member = np.argwhere(differs)[0]
    return int(row), int(member)


def _pairs(
    frame: Evidence, summary: Summary, is_discrete: np.ndarray, rng: np.random.Generator
) -> tuple[Evidence, Evidence]:
    """Pairs with the same summary. Its discrete parts match by sorting, and the rest by moving the second data set."""
    values = np.round(summary(frame), 9)
    order = np.lexsort([rng.random(frame.batch), *values[is_discrete]])
    same = (values[is_discrete][:, order[1:]] == values[is_discrete][:, order[:-1]]).all(axis=0)
    same &= np.isfinite(values[:, order[1:]] + values[:, order[:-1]]).all(axis=0)
    if same.sum() < 8:
        return frame.taken([0]), frame.taken([0])
    first, second = frame.taken(order[1:][same]), frame.taken(order[:-1][same])
    target = summary(first)
    if not is_discrete.all():
        second = _moved(second, summary, target)
    matched = np.isclose(summary(second), target, rtol=1e-10, atol=1e-11).all(axis=0) & _is_possible(second)
    kept = np.flatnonzero(matched) if matched.any() else [0]
    return first.taken(kept), second.taken(kept)


def _is_possible(frame: Evidence) -> np.ndarray:
    possible = np.ones(frame.batch, dtype=bool)
    for name, law in frame.spec.variables.items():
        possible &= frame.holds(law.within(sym(name))) if not law.vector else True
    return possible


def _moved(frame: Evidence, summary: Summary, target: np.ndarray) -> Evidence:
    """The data sets with their continuous variables moved, by Gauss and Newton's method, to give the target."""
    spec, count = frame.spec, frame.batch
    names = [name for name, law in spec.variables.items() if not law.discrete]
    parts = [rows_of(frame.values[name], count) for name in names]
    base = frame.varied({})
    base.values = {name: value for name, value in frame.values.items() if name not in spec.definitions}

    def at(x: np.ndarray) -> Evidence:
        changes: dict[str, Any] = {}
        for name, rows in zip(names, np.split(x, np.cumsum([len(part) for part in parts])[:-1]), strict=True):
            changes[name] = Array(rows.T[..., None]) if name in spec.shapes else rows.reshape(frame.values[name].shape)
        return with_data(base.varied(changes))

    x = np.concatenate(parts)
    for turn in range(12):
        values = summary(at(x))
        if (
            np.mean(np.isclose(values, target, rtol=1e-12, atol=1e-12).all(axis=0) | np.isnan(values).any(axis=0))
            > 0.85
        ):
            break
        sizes = np.minimum(np.abs(x), 1) + 1e-9  # small values move little, and so keep their sign
        slopes = np.array([(summary(at(x + 1e-7 * sizes * unit[:, None])) - values) / 1e-7 for unit in np.eye(len(x))])
        inverse = np.linalg.pinv(np.nan_to_num(slopes.T, posinf=0, neginf=0), rcond=1e-6)
        x = x + (0.5 if turn < 2 else 1) * sizes * np.einsum("bxs,sb->xb", inverse, np.nan_to_num(target - values))
        frame.work.spend(2000 * count)
    return at(x)
