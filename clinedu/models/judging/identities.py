"""Claims that hold data set by data set: a likelihood, a score, an estimate, an EM step, or plain algebra."""

from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ZERO
from clinedu.models.judging.findings import Finding, closeness
from clinedu.models.judging.moments import both_sides, entrywise, rounding
from clinedu.models.judging.places import Places
from clinedu.models.reading.claims import Claim
from clinedu.models.values.arrays import Array
from clinedu.models.values.evidence import Evidence

_ROUTES = {
    "update": "maximising the expected complete-data log-likelihood",
    "mle": "maximising the likelihood numerically",
    "observed_information": "differentiating the log-likelihood numerically",
    "score": "differentiating the log-likelihood numerically",
    "loglik": "the joint density",
    "likelihood": "the joint density",
}
_ENOUGH = 6


def pointwise(claim: Claim, places: Places) -> Finding:
    """Compare the two sides on simulated data sets of several sizes."""
    calls = {part.text for node in claim.trees for part in tree.walk(node) if part.op == "call"}
    route = next((route for name, route in _ROUTES.items() if name in calls), "direct calculation")
    is_random = bool(calls or claim.points or any(map(claim.spec.random_in, claim.trees)))
    count = 1 if not is_random else 2 if "update" in calls else 48 if "mle" in calls else 16 if calls else 200
    wanted = 4 if "update" in calls else 8 if "mle" in calls else 5 if calls else 10
    agreed, doubted, bound, settings = 0, 0, 0.0, 0
    failures: list[Finding] = []
    for frame in places.each(count, larger=3 * ("update" in calls), wide=claim.sign != "=" or "mle" in calls):
        gaps, errors, left, right = _gaps(claim, frame)
        usable = np.isfinite(gaps)
        failed = usable & (gaps > 30 * errors) & (gaps > 1e-7)
        if failed.any():
            member = int(np.argmax(np.where(failed, np.minimum(gaps, 0.1), 0)))
            says = f"{both_sides(left[member], right[member], False)} (by {route})"

            def retest(other: Claim) -> bool:
                again, allowed = _gaps(other, frame)[:2]  # noqa: B023
                return bool(np.isfinite(again).any() and not (again > 30 * allowed).any())

            failures += [Finding("wrong", says, frame.taken([member]), retest)] * int(failed.sum())
        if len(failures) > 1 or (failures and not calls and gaps[failed].max(initial=0) > 1e-4):
            return failures[0]
        good = usable & (gaps <= 10 * errors) & (errors < 1e-3)
        agreed, doubted = agreed + int(good.sum()), doubted + int((usable & ~failed & (gaps > 10 * errors)).sum())
        bound, settings = max(bound, (gaps + errors)[good].max(initial=0)), settings + bool(good.any())
        if settings >= wanted and agreed >= _ENOUGH and not failures:
            break
    if failures or doubted > agreed / 20:
        return Finding("undecided", "The two sides agree on most data sets, but the calculation was in doubt on some.")
    if agreed < _ENOUGH or settings < 2:
        cause = (
            "the maximum did not exist or was not unique" if calls & {"mle", "update"} else "a side had no finite value"
        )
        return Finding("undecided", f"On most data sets {cause}.")
    where = "on simulated data sets at" if is_random else "at"
    return Finding(
        "right", f"Confirmed by {route} {where} {settings} settings{closeness(bound) if claim.sign == '=' else ''}."
    )


def _gaps(claim: Claim, frame: Evidence) -> tuple[np.ndarray, ...]:
    """For each data set: how far the claim is out and the error allowed, both relative, and its two sides."""
    left, right = entrywise(frame.value(claim.left), frame.value(claim.right))
    if claim.sign != "=" and len(left) > 1:
        raise Unreadable("An inequality is between numbers, or between variance matrices.", cause="shape")
    scale = np.maximum(np.abs(left), np.abs(right)).max(axis=0)
    has_zero = ZERO in (claim.left, claim.right)
    scale = np.maximum(scale, 1.0 if has_zero else 0.05 if tree.holds(tree.add(*claim.trees), "call") else 1e-3)
    gaps = np.abs(left - right) if claim.sign == "=" else np.maximum(left - right, 0)
    if claim.sign == "<":
        gaps = np.where(left == right, scale, gaps)
    gaps = np.where(np.isfinite(left + right), np.maximum(gaps - rounding(claim), 0), np.nan) / scale
    row, members = np.nan_to_num(gaps).argmax(axis=0), np.arange(left.shape[1])
    return gaps.max(axis=0), np.full(len(members), frame.work.doubt), left[row, members], right[row, members]


def up_to_a_constant(claim: Claim, places: Places) -> Finding:
    """On each data set, the claimed log-likelihood must change with the parameters as the true one does."""
    bound, settings = 0.0, 0
    for frame in places.each(12, larger=1):
        others = [other_parameters(frame, places) for _ in range(5)]
        found = _changes(claim, frame, others)
        if found is None:
            continue
        gap, turn, member, true, said = found
        if gap > max(1e-6, 100 * frame.work.doubt):
            moved = described(others[turn])
            if np.isinf(true):
                says = f"the likelihood is 0 at {moved}, where these data are impossible, but yours is not"
            else:
                yours = f"yours by {said:.4g}" if np.isfinite(said) else "yours has no finite log"
                says = f"moving to {moved} changes the log-likelihood by {true:.4g}, and {yours}"

            def retest(other: Claim) -> bool:
                again = _changes(other, frame, others)  # noqa: B023
                return again is not None and again[0] < 1e-5

            return Finding("wrong", f"{says} (by the joint density)", frame.taken([member]), retest)
        bound, settings = max(bound, gap + frame.work.doubt), settings + 1
        if settings == 6:
            break
    if settings < 3:
        return Finding("undecided", "The likelihood could not be worked out accurately on enough data sets.")
    free = "term" if claim.left.text == "loglik" else "factor"
    return Finding(
        "right",
        f"Confirmed by the joint density at {settings} settings{closeness(bound)}, up to a {free} "
        "free of the parameters.",
    )


def other_parameters(frame: Evidence, places: Places, names: list[str] | None = None) -> dict[str, Any]:
    """Other allowed values of the parameters, with the constants as they are."""
    names = frame.spec.parameters if names is None else names
    for attempt in range(60):
        changes = {name: places.settings.values_of(name, frame, places.rng, 1, 1 + attempt % 3 / 2) for name in names}
        if places.settings.allows(frame.taken([0]).varied(changes)).all():
            return changes
    return {}


def described(changes: dict[str, Any]) -> str:
    """Some values, in words."""
    values = {name: np.ravel(value.data if isinstance(value, Array) else value) for name, value in changes.items()}
    return ", ".join(f"{plain_name(name)} = {', '.join(f'{x:g}' for x in value)}" for name, value in values.items())


def _changes(
    claim: Claim, frame: Evidence, others: list[dict[str, Any]]
) -> tuple[float, int, int, float, float] | None:
    """The largest relative gap between the true and the claimed change, where it is, and the two changes."""
    count, stated = frame.batch, tree.all_of(*claim.conditions, tree.ONE)

    def heights(at: Evidence) -> np.ndarray:
        said = at.value(claim.right) if claim.left.text == "loglik" else at.log(claim.right)
        if isinstance(said, Array):
            raise Unreadable("A likelihood is a number, and this is an array.", cause="shape")
        both = np.array([at.theory.loglik(at) + np.zeros(count), said + np.zeros(count)])
        return np.where(at.holds(stated), both, np.nan)

    base = heights(frame)
    true, said = np.moveaxis(np.array([heights(frame.varied(changes)) - base for changes in others]), 1, 0)
    gaps = np.abs(true - said) / np.maximum(np.abs(true), 0.1)
    gaps = np.where(np.isneginf(true), 1.0 * (np.isfinite(said) & (claim.left.text == "likelihood")), gaps)
    gaps = np.where(np.isfinite(true) & np.isinf(said), 1.0, gaps)
    if not np.isfinite(gaps).any() and np.isfinite(true).any() and np.isnan(base[1]).all():
        gaps = np.where(np.isfinite(true), 1.0, np.nan)  # the claim has no value at any data set
    if not (np.isfinite(gaps) & (true != 0)).any():
        return None
    turn, member = np.unravel_index(np.nanargmax(np.minimum(gaps, 0.5)), gaps.shape)
    return float(gaps[turn, member]), int(turn), int(member), float(true[turn, member]), float(said[turn, member])
