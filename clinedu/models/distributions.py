"""A law as trees: its density, distribution function and support, however the model stated it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.laws import LAWS
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.text import of_law, parse
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import INFINITY, NOWHERE, ONE, ZERO, Node, add, div, fn, minus, mul, neg, num, relation
from clinedu.models.algebra import (
    MINUS_INFINITY,
    Facts,
    bound_on,
    complement,
    conjuncts,
    folded,
    integral_from_zero,
    positive_parts,
    put,
    solved,
)

POINT = tree.sym("@")
"""Where a density or distribution function is taken, or the probability of a quantile. No one can type this name."""

_INNER = tree.sym("@@")
# What each parameter of a named law must be, where it is not simply positive: real, a probability or a count.
_KINDS = {
    "Normal": "r+", "Lognormal": "r+", "Logistic": "r+", "Laplace": "r+", "Cauchy": "r+", "Uniform": "rr",
    "Bernoulli": "p", "Binomial": "np", "Geometric": "p", "NegativeBinomial": "+p",
}  # fmt: skip


@dataclass(frozen=True)
class Distribution:
    """The formulas hold between `low` and `high`. A law given only by its moments has none of them.

    `requires` are the conditions that its arguments must meet, and `counts` those that are whole numbers. A law is
    `own` if its formula was typed, so that only integrating it shows which arguments are allowed.
    """

    name: str
    args: tuple[Node, ...]
    density: Node = NOWHERE
    cdf: Node = NOWHERE
    quantile: Node | None = None
    low: Node = MINUS_INFINITY
    high: Node = INFINITY
    discrete: bool = False
    requires: tuple[Node, ...] = ()
    counts: tuple[Node, ...] = ()
    own: bool = False
    vector: bool = False
    untruncated: "Distribution | None" = None

    @property
    def names(self) -> frozenset[str]:
        """The names on which the law depends."""
        trees = (*self.args, self.density, self.low, self.high)
        return frozenset().union(*map(tree.free_names, trees)) - {POINT.text}

    def within(self, at: Node) -> Node:
        """The condition that a value lies between the ends of the support."""
        return folded(tree.all_of(relation("<=", self.low, at), relation("<=", at, self.high)))

    def density_at(self, at: Node) -> Node:
        """The density or mass anywhere, which is 0 outside the support."""
        inside = tree.all_of(self.within(at), relation("=", fn("floor", at), at)) if self.discrete else self.within(at)
        return put(Node("if", (inside, self.density, ZERO)), {POINT.text: at})

    def cdf_at(self, at: Node) -> Node:
        """The distribution function anywhere."""
        at = fn("floor", at) if self.discrete else at
        inside = Node("if", (relation("<", at, self.high), self.cdf, ONE))
        return put(Node("if", (relation("<=", self.low, at), inside, ZERO)), {POINT.text: at})

    def between(self, low: Node, high: Node) -> Node:
        """The chance of a value from `low` to `high`, both of which lie in the support."""
        if self.discrete and low == high:
            return put(self.density, {POINT.text: low})
        below = ZERO if low == self.low else put(self.cdf, {POINT.text: minus(low, ONE) if self.discrete else low})
        if high == self.high:
            return complement(below)
        return folded(minus(put(self.cdf, {POINT.text: high}), below))

    def with_values(self, values: dict[str, Node]) -> "Distribution":
        """The law with trees put in for some names."""
        formulas = {field: put(getattr(self, field), values) for field in ("density", "cdf", "low", "high")}
        quantile = self.quantile and put(self.quantile, values)
        return replace(self, args=tuple(put(arg, values) for arg in self.args), quantile=quantile, **formulas)  # type: ignore[arg-type]


def _positive(node: Node) -> list[Node]:
    return [relation(">", part, ZERO) for part in positive_parts(node)]


def _chance(node: Node) -> list[Node]:
    is_plain = node.op == "num" or (node.op == "fn" and node.text in ("expit", "Phi", "Phibar"))
    return [] if is_plain else [*_positive(node), relation("<", node, ONE)]


def named(law: Node) -> Distribution:
    """One of the checker's laws."""
    entry, args = LAWS[law.text], law.args
    requires: list[Node] = [relation("<", *args)] if law.text == "Uniform" else []
    kinds = _KINDS.get(law.text, "+" * len(args))
    for kind, arg in zip(kinds, args, strict=True):
        is_number = not tree.free_names(arg)
        if kind == "p":
            requires += [relation("<=", ZERO, arg), relation("<=", arg, ONE)] if is_number else _chance(arg)
        elif kind == "+":
            requires += [relation(">", arg, ZERO)] if is_number else _positive(arg)
    ends = {1: MINUS_INFINITY, -1: INFINITY}
    if entry.support:
        support = parse(entry.support, Notation(variables=dict.fromkeys([*entry.parameters, "x"], True)))
        for condition in conjuncts(support):
            bound = bound_on("x", condition, Facts([]))
            assert bound
            ends[bound.side] = put(bound.limit, dict(zip(entry.parameters, args, strict=True)))
    if law.text == "Uniform":
        cdf = folded(div(minus(POINT, args[0]), minus(args[1], args[0])))
    elif law.text == "Bernoulli":
        cdf = Node("if", (relation("<", POINT, ONE), complement(args[0]), ONE))
    else:
        cdf = of_law(law, "cdf", POINT)
    return Distribution(
        law.text,
        args,
        of_law(law, "density", POINT),
        cdf,
        of_law(law, "quantile", POINT) if entry.quantile else None,
        ends[1],
        ends[-1],
        entry.discrete,
        tuple(requires),
        tuple(arg for kind, arg in zip(kinds, args, strict=True) if kind == "n"),
    )


def categorical(chances: Sequence[Node]) -> Distribution:
    """The law that takes the values 1, 2, ... with these probabilities."""
    density, cdf = chances[-1], ONE
    for k in range(len(chances) - 1, 0, -1):
        density = Node("if", (relation("=", POINT, num(k)), chances[k - 1], density))
        cdf = Node("if", (relation("=", POINT, num(k)), add(*chances[:k]), cdf))
    requires = tuple(condition for chance in chances for condition in _chance(chance))
    return Distribution("Categorical", tuple(chances), density, cdf, None, ONE, num(len(chances)), True, requires)


def multinomial(size: Node, chances: Sequence[Node], cells: Sequence[str]) -> list[Distribution]:
    """The law of each cell's count given those before it, which is binomial."""
    laws = []
    for k, chance in enumerate(chances):
        left = add(size, *(neg(tree.sym(cell)) for cell in cells[:k]))
        share = ONE if k == len(chances) - 1 else div(chance, add(*chances[k:])) if k else chance
        law = named(Node("law", (left, share), "Binomial"))
        laws.append(replace(law, requires=tuple(_chance(chance)), counts=(size,)))
    return laws


def by_moments(mean: Node, variance: Node, *, vector: bool) -> Distribution:
    """Any law with this mean and variance."""
    return Distribution("moments", (mean, variance), requires=tuple(_positive(variance)), vector=vector)


def normal_vector(mean: Node, variance: Node) -> Distribution:
    """The multivariate normal law."""
    density = fn("multinormal", POINT, mean, variance)
    return Distribution("Normal", (mean, variance), density, requires=tuple(_positive(variance)), vector=True)


def own(kind: str, formula: Node, low: Node = ZERO, high: Node = INFINITY) -> Distribution:
    """A law given by its "density", "mass", "hazard" or "survival" function, as a formula in `POINT`."""
    inner = tree.substituted(formula, {POINT.text: _INNER})
    total = Node("sum" if kind == "mass" else "int", (inner, low, POINT), _INNER.text)
    if kind == "hazard":
        total = (integral_from_zero(formula, POINT) if low == ZERO else None) or total
        survival = fn("exp", neg(total))
        density, cdf = mul(formula, survival), minus(ONE, survival)
    elif kind == "survival":
        density, cdf = neg(Node("diff", (inner, POINT), _INNER.text)), minus(ONE, formula)
    else:
        density, cdf = formula, total
    requires = tuple(conjuncts(folded(relation("<", low, high))))
    counts = (low, high) if kind == "mass" else ()
    back = (
        solved(cdf, _INNER, POINT.text, Facts([relation("<", ZERO, POINT), *_positive_names(cdf)]))
        if not tree.holds(cdf, "int", "sum")
        else None
    )
    quantile = back and tree.substituted(back.value, {_INNER.text: POINT})
    return Distribution(kind, (formula,), density, cdf, quantile, low, high, kind == "mass", requires, counts, own=True)


def _positive_names(lifetime: Node) -> list[Node]:
    """In a power such as (t/s)^k, the base of a lifetime's formula is positive."""
    bases = (part.args[0] for part in tree.walk(lifetime) if part.op == "pow" and POINT in tree.walk(part.args[0]))
    return [relation("<", ZERO, base) for base in bases if not tree.holds(base, "neg")]


def linked(law: Distribution, link: str) -> Distribution:
    """The law of a variable whose "log" or "logit" has this law."""
    if law.discrete or law.vector or law.name == "moments":
        raise Unreadable(f"The {link} of a variable needs a continuous law with a density.")
    if (link, law.name) == ("log", "Normal"):
        return named(Node("law", law.args, "Lognormal"))
    inverse, top = ("exp", INFINITY) if link == "log" else ("expit", ONE)
    back = solved(fn(inverse, _INNER), POINT, _INNER.text, Facts([]))
    assert back
    at = {POINT.text: back.value}
    return replace(
        law,
        name=f"{link} {law.name}",
        density=mul(put(law.density, at), back.slope),
        cdf=put(law.cdf, at),
        quantile=law.quantile and fn(inverse, law.quantile),
        low=ZERO if law.low == MINUS_INFINITY else fn(inverse, law.low),
        high=top if law.high == INFINITY else fn(inverse, law.high),
    )


def truncated(law: Distribution, name: str, event: Node, facts: Facts) -> Distribution:
    """The law of a variable, given that it lies in an interval."""
    if law.vector or law.name == "moments":
        raise Unreadable("Only a law with a density of one variable can be truncated.")
    lows, highs = [law.low], [law.high]
    for condition in conjuncts(event):
        if condition == relation("!=", tree.sym(name), law.low):
            condition = relation(">", *condition.args)
        bound = bound_on(name, condition, facts)
        if bound is None:
            raise Unreadable(f"After `given`, bound the variable itself, as in `given {name} > a`.")
        (lows if bound.side > 0 else highs).append(bound.closed(whole=law.discrete))
    low, high = facts.most(*lows), facts.least(*highs)
    kept = law.between(low, high)
    below = ZERO if low == law.low else law.between(law.low, folded(minus(low, ONE)) if law.discrete else low)
    if law.discrete and high == law.high:
        kept = complement(below)
    cdf = minus(ONE, div(complement(law.cdf), kept)) if high == law.high else folded(div(minus(law.cdf, below), kept))
    return replace(
        law,
        name=f"truncated {law.name}",
        untruncated=law,
        density=div(law.density, kept),
        cdf=cdf,
        quantile=law.quantile and put(law.quantile, {POINT.text: add(below, mul(POINT, kept))}),
        low=low,
        high=high,
        requires=(*law.requires, *conjuncts(folded(relation("<", low, high)))),
    )


def by_cases(cases: Sequence[tuple[Node, Distribution]]) -> Distribution:
    """One law from several, each of which holds under its own condition. The conditions cover every outcome."""
    laws = [law for _, law in cases]
    if len({law.discrete for law in laws}) > 1 or any(law.vector or law.name == "moments" for law in laws):
        raise Unreadable("The cases of one variable must be all discrete or all continuous, each with a density.")

    def chosen(field: str) -> Node:
        node = getattr(laws[-1], field)
        for condition, law in reversed(cases[:-1]):
            node = Node("if", (condition, getattr(law, field), node))
        return folded(node)

    return Distribution(
        " or ".join(dict.fromkeys(law.name for law in laws)),
        tuple(arg for law in laws for arg in law.args),
        chosen("density"),
        chosen("cdf"),
        chosen("quantile") if all(law.quantile for law in laws) else None,
        chosen("low"),
        chosen("high"),
        laws[0].discrete,
        tuple(condition for law in laws for condition in law.requires),
        tuple(count for law in laws for count in law.counts),
        own=any(law.own for law in laws),
    )
