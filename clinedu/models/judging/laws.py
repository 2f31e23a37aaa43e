"""Claims about a whole law: that a statistic has one, that two are independent, or that a mean is a given function.

Each says that some bounded functions of the variables have mean zero.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node, sym
from clinedu.models.distributions import POINT, Distribution
from clinedu.models.judging.findings import Measure, worst
from clinedu.models.reading.claims import Claim, outside_moments
from clinedu.models.reading.formulas import distribution
from clinedu.models.specification import Unsupported
from clinedu.models.values import arrays
from clinedu.models.values.anchor import Anchor
from clinedu.models.values.arrays import Array
from clinedu.models.values.drawing import at_point
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.frame import TOP, Frame
from clinedu.models.values.samples import COPIES, CannotCondition, Effort, Sample, Unreliable, listed_given, spread

_SHARPER = 1.4
"""A variance that is 2% out moves its test by only 0.014, so these tests are held this much closer."""


def _shapes(u: np.ndarray) -> np.ndarray:
    """Waves, which see the middle of a law, and normal scores, which see its tails."""
    z = ndtri(np.clip(u, 2e-4, 1 - 2e-4))
    first = np.cos(np.pi * u)
    second = 2 * first**2 - 1
    third = 2 * first * second - first
    return np.array([first, second, third, 2 * second**2 - 1, z, z**2])


@cache
def _uniform() -> tuple[np.ndarray, np.ndarray]:
    values = _shapes((np.arange(200_000) + 0.5) / 200_000)
    return values.mean(axis=1, keepdims=True), values.std(axis=1, keepdims=True)


def departures(u: np.ndarray) -> np.ndarray:
    """Rows that have mean 0 and variance 1 if `u` is uniform."""
    means, deviations = _uniform()
    return _SHARPER * (_shapes(u) - means) / deviations


def _route(sample: Sample) -> str:
    return "listing every outcome" if sample.exact else "quasi-random integration"


def _floor(sample: Sample) -> float:
    return max(sample.work.doubt, 1e-9 if sample.exact else 5e-5)


def given_of(claim: Claim, frame: Frame) -> list[Node]:
    """What a law is conditional on. As in a model, that includes the variables among its arguments."""
    if claim.given:
        return listed_given(claim.given, frame)
    names = [part for part in outside_moments(claim.right) if part.op == "sym" and claim.spec.random_in(part)]
    if any(tree.free_indices(name) - set(claim.points) for name in names):
        raise Unreadable("The law's arguments are random. Say what it is conditional on, as in `theta | X ~ ...`.")
    return list(dict.fromkeys(names))


def law_measure(claim: Claim, place: Evidence, effort: Effort) -> Measure:
    """The claimed law against the points, with anything given held at its value in this place."""
    anchor = Anchor(place, effort)
    sample = anchor.sample([claim.left], given_of(claim, anchor), bounded=True)
    x = sample.value(claim.left)

    def against(other: Claim) -> Measure:
        arguments = [anchor.value(arg) for arg in other.right.args]
        return compared_with_law(x, other.right, arguments, sample)._replace(retest=against)

    return against(claim)


def compared_with_law(
    x: Any, law: Node, arguments: list[Any], sample: Sample, probes: np.ndarray | None = None
) -> Measure:
    """Whether the values have a law with these arguments, within each part of the points that `probes` picks out."""
    count = len(sample.weights)
    arguments = [spread(v, count // COPIES) if np.shape(v) == (COPIES,) and not sample.exact else v for v in arguments]
    arguments = [v.mean(keepdims=True) if np.shape(v) == (COPIES,) != (count,) else v for v in arguments]
    if isinstance(x, Array) or any(isinstance(value, Array) for value in arguments):
        rows, says = _of_a_vector(x, law, arguments, sample)
    else:
        names = [f"@{k}" for k in range(len(arguments))]
        frame = Frame(sample.spec, dict(zip(names, arguments, strict=True)), sample.work)
        formulas = distribution(law._replace(args=tuple(map(sym, names))), sample.spec)
        if formulas.name == "moments":
            raise Unreadable("State a mean and a variance as E[...] = ... and Var(...) = ...")
        rows, says = _of_a_number(x + np.zeros(count), formulas, frame, sample)
    if probes is not None:
        rows = (rows[:, None] * probes).reshape(-1, count)
    _, gap, error, reach = worst(sample.mean(rows, bounded=True), max(_floor(sample), 1e-9 if sample.exact else 0))
    return Measure(gap, error, says, _route(sample), sample.exact, reach)


def _of_a_number(x: np.ndarray, law: Distribution, frame: Frame, sample: Sample) -> tuple[np.ndarray, str]:
    def cdf(at: Any) -> np.ndarray:
        return frame.value(law.cdf_at(POINT), at_point(TOP, at))

    live = sample.weights > 0
    if sample.weights[np.isnan(x)].sum() > 1e-7 * sample.weights.sum():
        raise Unreliable
    live &= ~np.isnan(x)
    if (
        not live.any()
        or np.isnan(
            [np.mean(value[live] if np.shape(value) == live.shape else value) for value in frame.values.values()]
        ).any()
    ):
        raise Unreliable
    proper = frame.value(tree.all_of(*(c._replace(text="<=") for c in law.requires), tree.ONE)) + np.zeros(len(x))
    if not proper[live].all():
        return np.ones((1, len(x))), "the claimed law has an argument that it cannot take"
    order = np.argsort(np.where(live, x, np.inf))
    below = np.cumsum(sample.weights[order]) / sample.weights.sum()
    marks = np.unique(x[order][np.searchsorted(below, [0.01, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95, 0.99])])
    marks = np.unique([float(f"{mark:.3g}") for mark in marks]) if not law.discrete else np.round(marks, 9)
    shares = sample.weights / sample.weights.sum()
    claimed = np.array([cdf(np.array([mark])) for mark in marks])
    found = (x <= marks[:, None] + 1e-9) @ shares
    said = np.nan_to_num(claimed) @ shares if claimed.shape[1] > 1 else claimed[:, 0]
    k = np.argmax(np.abs(found - said))
    says = f"the chance of at most {marks[k]:.4g} is {found[k]:.3g}, and the claimed law gives {said[k]:.3g}"
    if not law.discrete:
        sample.work.spend(30 * len(x))
        sample.work.admit(2e-6)
        return departures(cdf(x)), says
    is_whole = np.abs(x - np.round(x)) < 1e-9
    if not is_whole[live].all():
        says = "it takes values that are not whole numbers"
    return 3 * (((x <= marks[:, None] + 1e-9) & is_whole) - claimed), says


def _of_a_vector(x: Any, law: Node, arguments: list[Any], sample: Sample) -> tuple[np.ndarray, str]:
    """A vector is normal if each combination of its entries is, with the mean and variance that follow."""
    if law.text != "Normal" or not isinstance(x, Array) or x.shape[1] != 1:
        raise Unreadable(
            "A vector can be claimed to be normal, with a vector mean and a matrix variance.", cause="shape"
        )
    rows = x.shape[0]
    residuals = arrays.plus(x, arrays.times(-1.0, arguments[0])).data[..., 0]
    variance = arrays.covariance(arguments[1], rows)
    if not np.isfinite(variance).all():
        raise Unreliable
    sizes, axes = np.linalg.eigh((variance + variance.mT).mean(axis=0) / 2)
    if sizes[0] < -1e-7 * sizes[-1] or not np.allclose(variance, variance.mT, atol=1e-7 * sizes[-1]):
        return np.ones((1, len(residuals))), "the claimed variance is not a variance matrix"
    whitening = axes / np.sqrt(np.maximum(sizes, 1e-9 * sizes[-1]))
    directions = np.c_[
        axes,
        whitening[:, sizes > 1e-9 * sizes[-1]]
        @ np.cos(np.outer(np.arange(1, (sizes > 1e-9 * sizes[-1]).sum() + 1), [1.0, 2.3])),
    ]
    spreads = np.einsum("rd,brs,sd->db", directions, variance, directions)
    values, is_flat = (residuals @ directions).T, spreads < 1e-9 * sizes[-1]
    tests = [
        (np.abs(value)[None] > 1e-6) * 1.0 if flat.all() else departures(ndtr(value / np.sqrt(size)))[[0, 1, 4, 5]]
        for value, size, flat in zip(values, spreads, is_flat, strict=True)
    ]
    sample.work.spend(40 * values.size)
    return np.concatenate(tests), "a combination of its entries does not have the normal law that is claimed"


def waves(nodes: Sequence[Node], sample: Sample) -> np.ndarray:
    """Bounded functions of some quantities: waves in the rank of each, and of two combinations of them all."""
    columns = []
    for part in listed_given([arg for node in nodes for arg in (node.args if node.op == "list" else [node])], sample):
        value = sample.value(part)
        columns += list(value.data.reshape(len(value.data), -1).T) if isinstance(value, Array) else [value]
    ranks = [_ranks(column + np.zeros(len(sample.weights)), sample.weights) for column in columns[:8]]
    found = [np.cos(k * np.pi * rank) for rank in ranks for k in ((1, 2, 3) if len(ranks) < 3 else (1, 2))]
    if ranks[1:]:
        found += [np.prod([np.sqrt(2) * np.cos(np.pi * rank) for rank in ranks[:3]], axis=0) / np.sqrt(2)]
    sample.work.spend(40 * len(found) * len(sample.weights))
    return np.sqrt(2) * np.array(found)


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance of a smaller value, and half that of an equal one."""
    if weights[np.isnan(values)].sum() > 1e-7 * weights.sum():
        raise Unreliable
    codes = np.unique(np.round(values, 9), return_inverse=True)[1]
    chances = np.bincount(codes, weights) / weights.sum()
    return (np.cumsum(chances) - chances / 2)[codes]


def independence(claim: Claim, place: Evidence, effort: Effort) -> Measure:
    """Functions of each quantity must be uncorrelated with functions of those before it."""
    anchor = Anchor(place, effort._replace(points=min(effort.points, 15)))
    sample = anchor.sample(claim.left.args, listed_given(claim.given, anchor), bounded=True)
    found = []
    for k in range(1, len(claim.left.args)):
        first, second = waves(claim.left.args[:k], sample), waves(claim.left.args[k : k + 1], sample)
        means = sample.mean(second, bounded=True)
        found += [sample.mean(wave * second, bounded=True) - sample.mean(wave, bounded=True) * means for wave in first]
    _, gap, error, reach = worst(np.concatenate(found), _floor(sample))
    says = (
        f"a function of one has a covariance of {gap:.2g} with a function of another, where each has variance about 1"
    )
    return Measure(gap, error, says, _route(sample), sample.exact, reach / 2)


def by_orthogonality(claim: Claim, place: Evidence, effort: Effort) -> Measure:
    """A conditional mean or law, without conditioning: what it leaves over is unrelated to anything that is given."""
    anchor, spec = Anchor(place, effort._replace(points=min(effort.points, 15))), claim.spec
    if claim.kind == "relation" and claim.left.op != "stat":
        claim = replace(claim, left=claim.right, right=claim.left)
    is_mean = claim.left.op == "stat" and claim.left.text in ("E", "P") and claim.left.args[-1].op == "given"
    if claim.kind != "law" and not (claim.kind == "relation" and is_mean and claim.sign == "="):
        raise CannotCondition("it is conditional on a statistic that cannot be held at one value")
    target = claim.left if claim.kind == "law" else claim.left.args[0]
    given = given_of(claim, anchor) if claim.kind == "law" else listed_given(claim.left.args[-1].args, anchor)
    tied = {p.args[1].text: p.args[0] for p in given if p[::2] == ("rel", "=") and p.args[1].text in claim.points}
    knowns = [*tied.values(), *(part for part in given if not tree.is_condition(part))]
    events = [
        part for part in given if tree.is_condition(part) and not (part.op == "rel" and part.args[1].text in tied)
    ]
    right, target = tree.substituted(claim.right, tied), tree.substituted(target, tied)
    ranges = [tree.substituted(condition, tied) for condition in claim.conditions]
    if not all(_is_function_of(node, knowns, claim, anchor) for node in (right, *ranges)):
        raise Unsupported("its right side is not written in terms of what is given")
    if any(event.text == "=" and not spec.is_discrete(tree.add(*event.args)) for event in events):
        raise CannotCondition("it is conditional on a statistic that cannot be held at one value")
    sample = anchor.sample([target, right, *knowns], [*events, *ranges], bounded=claim.kind == "law")
    probes = np.concatenate([np.ones((1, len(sample.weights))), waves(knowns, sample)[:7]])
    if claim.kind == "law":
        return compared_with_law(sample.value(target), right, [sample.value(arg) for arg in right.args], sample, probes)
    value, said = sample.value(target), sample.value(right)
    if isinstance(value, Array) or isinstance(said, Array):
        raise CannotCondition("it is a conditional mean of a vector, given a statistic")
    scale = max(float(sample.mean(np.abs(said) + 0 * value).mean()), 0.2 * float(sample.mean(np.abs(value)).mean()))
    _, gap, error, reach = worst(sample.mean(probes * (value - said)) / scale, _floor(sample))
    says = f"averaged over some of the values that are given, the two sides differ by about {100 * gap:.2g}%"
    return Measure(gap, error, says, f"{_route(sample)}, against functions of what is given", sample.exact, reach)


def _is_function_of(node: Node, knowns: list[Node], claim: Claim, frame: Frame) -> bool:
    from_given = {claim.spec.expanded(known): tree.ONE for known in knowns}
    from_given |= {
        part.args[0]: tree.ONE for part in from_given if part.op == "div" and not claim.spec.random_in(part.args[1])
    }
    names = {found[0] for known in knowns if known.op == "sym" and (found := claim.spec.find(known.text))}
    whole = {
        name for name in names if set(listed_given([tree.fn("whole", Node("const", (), name))], frame)) <= set(knowns)
    }
    rest = tree.rebuilt(
        node, lambda part: tree.ONE if part.op == "sym" and (claim.spec.find(part.text) or [""])[0] in whole else part
    )
    return not claim.spec.random_in(tree.replaced(claim.spec.expanded(rest), from_given)) and not tree.holds(
        node, "stat", "call"
    )
