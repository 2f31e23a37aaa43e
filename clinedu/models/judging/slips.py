"""The likely cause of a wrong claim. A slip is named only if undoing it makes the claim right."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, TWO, Node, add, div, fn, minus, mul, neg, power, sym
from clinedu.models.algebra import folded
from clinedu.models.reading.claims import Claim
from clinedu.models.specification import Specification

_MOST_PLACES = 6


class Slip(NamedTuple):
    """A cause, advice that does not give the answer, and the claim as it would be without the slip."""

    cause: str
    advice: str
    claim: Claim


def _exchanged(node: Node, old: Node, new: Node) -> Iterator[Node]:
    """The tree with each one of the places where a branch stands changed, other than in the limits of a sum."""
    if node == old:
        yield new
    for place, arg in enumerate(node.args[:1] if node.op in tree.OVER_AN_INDEX else node.args):
        for changed in _exchanged(arg, old, new):
            yield node._replace(args=(*node.args[:place], changed, *node.args[place + 1 :]))


def _mended(node: Node, claim: Claim) -> Iterator[tuple[str, str, Node]]:
    spec = claim.spec
    for name in spec.sizes:
        n, shown = sym(name), plain_name(name)
        advice = f"Check each {shown} against {shown} − 1 and {shown} + 1."
        for old, new in ((minus(n, ONE), n), (add(n, ONE), n), (n, minus(n, ONE)), (n, add(n, ONE))):
            for changed, _ in zip(_exchanged(node, old, new), range(_MOST_PLACES), strict=False):
                yield "n for n − 1", advice, changed
        if claim.kind == "relation":
            advice = "Check whether you want one observation, their sum or their mean."
            yield from (("one observation for the sample", advice, scaled) for scaled in (mul(n, node), div(node, n)))
    laws = " ".join(law.name for law in spec.variables.values())
    for name in (*spec.parameters, *spec.constants):
        if name in tree.free_names(node) and name not in (*spec.integers, *spec.shapes):
            x, shown = sym(name), plain_name(name)
            if any(word in laws for word in ("Exponential", "Gamma", "Weibull")):
                yield (
                    "rate for scale",
                    f"Check whether {shown} is a rate or a scale.",
                    tree.replaced(node, {x: div(ONE, x)}),
                )
            if any(word in laws for word in ("Bernoulli", "Binomial", "Geometric", "mass", "Categorical")):
                advice = "Check which outcome counts as a success."
                yield "success for failure", advice, tree.replaced(node, {x: minus(ONE, x)})
            if "ormal" in laws:
                advice = "Check where a variance is wanted, and where a standard deviation."
                for changed in (*_exchanged(node, power(x, TWO), x), tree.replaced(node, {x: power(x, TWO)})):
                    yield "variance for standard deviation", advice, changed
    if node.op == "law":
        *first, last = node.args
        if node.text in ("Exponential", "Gamma", "InverseGamma", "Weibull"):
            advice = f"Check whether the last argument of {node.text} is a rate or a scale."
            yield "rate for scale", advice, node._replace(args=(*first, div(ONE, last)))
        if node.text in ("Normal", "Lognormal"):
            advice = "The second argument of a normal law is its variance."
            yield "variance for standard deviation", advice, node._replace(args=(*first, power(last, TWO)))
        for place, arg in enumerate(node.args):
            for changed in (add(arg, ONE), minus(arg, ONE)):
                args = (*node.args[:place], changed, *node.args[place + 1 :])
                yield "off by one", "One of the law's arguments is out by one.", node._replace(args=args)
        return
    if claim.left.text in ("density", "hazard"):
        yield "lost Jacobian", JACOBIAN, div(node, claim.left.args[1])
    yield "sign", "Check the sign.", neg(node)
    yield "reciprocal", "Check which way up it is.", div(ONE, node)
    yield "complement", "Check whether this is the chance of the opposite event.", minus(ONE, node)
    for changed in (fn("sqrt", node), power(node, TWO)):
        yield "variance for standard deviation", "Check where a square or a square root is wanted.", changed
    for changed in (mul(TWO, node), div(node, TWO)):
        yield "factor", "A constant factor is out.", changed


JACOBIAN = "A change of variable brings a Jacobian, which seems to be missing."


def in_the_claim(claim: Claim) -> Iterator[Slip]:
    """Small changes to the claim."""
    if claim.kind == "relation" and claim.sign != "=":
        yield Slip(
            "reversed", "Check which way round the inequality goes.", replace(claim, left=claim.right, right=claim.left)
        )
    elif claim.kind in ("relation", "law", "limit"):
        for cause, advice, right in _mended(claim.right, claim):
            yield Slip(cause, advice, replace(claim, right=right))
        if claim.left[::2] == ("stat", "E") and claim.left.args[-1].op != "given":  # a statistic said to be unbiased
            for cause, advice, left in _mended(claim.left, claim):
                if cause == "n for n − 1":
                    yield Slip(cause, advice, replace(claim, left=left))


def in_the_model(claim: Claim) -> Iterator[Slip]:
    """Simpler models, of which the claim might be true."""
    spec = claim.spec
    limits = {
        part: part.args[0] if part.text == "min" else ONE
        for node in spec.definitions.values()
        for part in tree.walk(node)
        if part[::2] == ("fn", "min") and len(part.args) == 2 and part.args[0].text in spec.variables
    }
    if limits:
        pairs = [part.args for part in limits]
        limits |= {Node("rel", pair, sign): ONE for pair in pairs for sign in ("<", "<=")}
        limits |= {Node("rel", pair[::-1], sign): tree.ZERO for pair in pairs for sign in ("<", "<=")}
        simpler: Specification = spec.copy()
        simpler.definitions = {name: folded(tree.replaced(node, limits)) for name, node in spec.definitions.items()}
        changed = replace(
            claim.changed(lambda node: folded(tree.replaced(node, {k: v for k, v in limits.items() if k.op == "fn"}))),
            spec=simpler,
        )
        yield Slip("censoring ignored", "This would be right if nothing were censored.", changed)
    if any(law.untruncated for law in spec.variables.values()):
        simpler = spec.copy()
        simpler.variables = {name: law.untruncated or law for name, law in spec.variables.items()}
        yield Slip(
            "truncation ignored", "This would be right if the law were not truncated.", replace(claim, spec=simpler)
        )
    if claim.left.op == "stat" and claim.left.args[-1].op == "given":
        left = claim.left._replace(args=claim.left.args[:-1])
        yield Slip("condition ignored", "This would be right without the condition.", replace(claim, left=left))
