"""The verdict on a claim: which route tests it, and how the finding is told."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable, Verdict
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import LimitReached
from clinedu.models.judging import identities, laws, moments, slips
from clinedu.models.judging.findings import Finding, Measure, weighed
from clinedu.models.judging.limits import limit_measure
from clinedu.models.judging.places import Places
from clinedu.models.judging.sufficiency import sufficiency
from clinedu.models.reading.claims import Claim, outside_moments
from clinedu.models.values.arrays import Array
from clinedu.models.values.densities import NoDensity
from clinedu.models.values.evidence import Evidence, Theory
from clinedu.models.values.frame import Work
from clinedu.models.values.samples import CannotCondition, Unreliable

WORK = 4e9
"""The arithmetic that one claim is allowed, which is about three seconds' worth."""

_SLIP_WORK = 3e8
_SEARCH_WORK = 3e8
_MOST_SLIPS = 40
_MOST_SHOWN = 8


def verdict_on(claims: list[Claim], theory: Theory, seed: int) -> Verdict:
    """The verdict on the links of a chain, which is right only if each is."""
    shown: dict[str, Any] = {"read_as": claims[0].read_as, "latex": claims[0].latex}
    work, findings = Work(WORK), []
    with np.errstate(all="ignore"):
        for claim in claims:
            try:
                finding = found(claim, theory, work, seed)
            except LimitReached as limit:
                finding = Finding("undecided", f"This was not checked, because {limit}.")
            except Unreadable as error:
                return Verdict("unreadable", str(error), cause=error.cause, **shown)
            if finding.status == "wrong":
                values = _values(claim, finding.place) if finding.place else {}
                message = (
                    f"At {_in_words(values)}, {finding.message}."
                    if values
                    else f"{finding.message[0].upper()}{finding.message[1:]}."
                )
                if claim.denied:
                    finding = Finding("right", message)
                else:
                    slip = _slip(claim, finding, theory, seed)
                    message += f" {slip.advice}" if slip else ""
                    return Verdict(
                        "wrong", message, counterexample=values or None, cause=slip.cause if slip else None, **shown
                    )
            elif finding.status == "right" and claim.denied:
                return Verdict("wrong", f"The opposite is true. {finding.message}", **shown)
            findings.append(finding)
    finding = next((finding for finding in findings if finding.status != "right"), findings[-1])
    return Verdict(
        finding.status, finding.message, cause="limit" if "not checked" in finding.message else None, **shown
    )


def found(claim: Claim, theory: Theory, work: Work, seed: int, *, jacobian: bool = True) -> Finding:
    """What testing one claim shows."""
    places = Places(claim, theory, work, seed)
    rng = np.random.default_rng([seed, 1])
    if claim.kind.endswith("sufficient"):
        return sufficiency(claim, places)
    if claim.kind == "limit":
        return weighed(claim, places.each(), partial(limit_measure, claim), rng, wanted=3)
    parts = [part for node in (claim.left, claim.right) for part in tree.walk(node)]
    if claim.kind == "relation" and not any(part.op == "stat" or part.text in ("density", "hazard") for part in parts):
        heights = [part for part in parts if part.op == "call" and part.text in ("loglik", "likelihood")]
        if heights == [claim.left] and claim.sign == "=":
            return identities.up_to_a_constant(claim, places)
        finding = identities.pointwise(claim, places)
        if len(heights) == 1 and finding.status == "wrong" and not any(part.op == "diff" for part in parts):
            return Finding("undecided", "A likelihood is known only up to a constant. State it alone, as loglik = ...")
        return finding
    trials: dict[str, Callable[..., Measure]] = {
        "relation": partial(moments.measured, jacobian=jacobian),
        "law": laws.law_measure,
        "independent": laws.independence,
    }
    is_wide = claim.kind == "relation" and claim.sign != "="
    is_conditional = bool(claim.given) or any(part.op == "given" for part in parts)
    wanted = 9 if is_wide else 6 if is_conditional or claim.points else 4
    try:
        trial = partial(trials[claim.kind], claim)
        if is_wide:  # an inequality may fail only on a narrow range, so it is tried as widely as is cheap
            every = places.each(wide=True, rounds=8)
            return weighed(claim, every, trial, rng, wanted=wanted, searching=work.left - _SEARCH_WORK)
        return weighed(claim, places.each(), trial, rng, wanted=wanted)
    except CannotCondition:
        return weighed(claim, places.each(), partial(laws.by_orthogonality, claim), rng, wanted=3)
    except NoDensity:
        integrated = moments.over_an_interval(claim)
        finding = found(integrated, theory, work, seed)
        if finding.place is None:
            return finding
        upper = float(finding.place.values["@upper"][0])
        return replace(finding, message=f"integrating from there to {upper:.4g}, {finding.message}", retest=None)


def _slip(claim: Claim, finding: Finding, theory: Theory, seed: int) -> slips.Slip | None:
    """The first slip whose undoing passes at the place of failure, and then everywhere."""
    work = Work(_SLIP_WORK)
    if finding.place:
        finding.place.work.left = _SLIP_WORK

    def is_right(other: Claim, *, jacobian: bool = True) -> bool:
        own = theory if other.spec is claim.spec else Theory(other.spec)
        return found(other, own, work, seed, jacobian=jacobian).status == "right"

    candidates = [*slips.in_the_model(claim), *islice(slips.in_the_claim(claim), _MOST_SLIPS)]
    if claim.left.text == "density":
        candidates.insert(0, slips.Slip("lost Jacobian", slips.JACOBIAN, claim))
    for slip in candidates:
        is_same_model = slip.claim.spec is claim.spec and slip.claim is not claim
        try:
            if is_same_model and finding.retest and not finding.retest(slip.claim):
                continue
            if is_right(slip.claim, jacobian=slip.claim is not claim):
                return slip
        except (LimitReached, Unreliable, Unreadable):
            continue
    return None


def _values(claim: Claim, place: Evidence) -> dict[str, float | list[float]]:
    """The values that matter to a claim, at the place where it fails."""
    spec = claim.spec
    every = [part for node in claim.trees for part in tree.walk(node)]
    outer = [
        part
        for node in claim.trees
        for part in outside_moments(node)
        if claim.kind == "relation" or node in (claim.right, *claim.given)
    ]
    outer += [arg for part in every if part.op == "given" for arg in part.args]
    data = {
        found[0] for part in outer if part.op == "sym" and (found := spec.find(part.text)) and found[0] in spec.lines
    }
    data -= {name for part in outer if part.op == "rel" for name in spec.listed(part)} if claim.kind == "law" else set()
    data |= {part.args[0].text[1:] for part in outer if part[::2] == ("fn", "whole")}
    if any(part.op == "call" and part.text not in ("density", "hazard") for part in outer):
        data |= set(spec.observed)
    is_estimate = (
        claim.left.op == "call" and claim.left.text == "mle" and not spec.listed(claim.right) & set(spec.parameters)
    )
    sizes = [] if claim.kind == "limit" else spec.sizes
    fixed = [name for name in (*([] if is_estimate else spec.parameters), *spec.constants) if name not in spec.sizes]
    values: dict[str, float | list[float]] = {}
    for name in (*sizes, *fixed, *claim.points, *(name for name in spec.lines if name in data)):
        value = place.values.get(name)
        if value is not None:
            entries = [float(f"{x:.6g}") for x in np.ravel(value.data if isinstance(value, Array) else value)]
            is_family = bool(spec.axes(name)) and name not in claim.points
            values[base_of(name) if is_family else name] = entries if is_family or entries[1:] else entries[0]
    return values


def _in_words(values: dict[str, float | list[float]]) -> str:
    shown = []
    for name, value in values.items():
        if isinstance(value, float):
            shown.append(f"{plain_name(name)} = {value:.4g}")
        elif len(value) <= _MOST_SHOWN:
            shown.append(f"{plain_name(name)} = ({', '.join(f'{x:.3g}' for x in value)})")
        else:
            shown.append(f"{plain_name(name)} drawn at random")
    return ", ".join(shown)
