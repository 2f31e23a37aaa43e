"""The log-likelihood, score, information and estimate, in sympy."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp

from clinedu.checker.trees import tree
from clinedu.checker.trees.from_sympy import from_sympy
from clinedu.checker.trees.tree import ONE, Node
from clinedu.models.algebra import bound_on, folded
from clinedu.models.likelihood import Block, Group
from clinedu.models.symbols.conversion import Symbols, opened
from clinedu.models.values.evidence import Theory
from clinedu.symbolic.functions import Indicator, Phibar, phi, psi

_LONGEST = 200


class Unit(NamedTuple):
    """One kind of observation: its indices, and its groups without any factor that another unit holds."""

    axes: tuple[str, ...]
    groups: list[Group]


def units_of(block: Block) -> Iterator[Unit]:
    """The log-likelihood is a sum over these. Blocks that share a hidden variable stay together as one."""
    if block.is_hidden or not block.inner:
        yield Unit(block.axes, block.groups)
        return

    def own(node: Node) -> Node:
        return folded(tree.rebuilt(node, lambda part: ONE if part.op == "prod" else part))

    (group,) = block.groups
    if block.names:
        (case,) = group.cases
        cases = [type(case)(case.story, case.when, case.values, [], own(case.joint), own(case.chance))]
        yield Unit(block.axes, [Group(group.when, cases, group.support, group.implied)])
    for inner in block.inner:
        yield from units_of(inner)


def chance_of(group: Group) -> Node:
    """One observation's likelihood, if it falls in this group and within the support."""
    return tree.add(*(tree.mul(*case.when, case.chance) for case in group.cases))


class Quantities:
    """Each is worked out for one observation, and then summed."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.spec, self.symbols = theory, theory.spec, Symbols(theory.spec)
        self.units = list(units_of(theory.root))
        self.parameters = [self.symbols.symbol(name) for name in theory.estimated]

    def _selector(self, group: Group, unit: Unit) -> Any:
        """1 for the observations in a group. A 0-or-1 label is its own indicator."""
        factors = []
        for place, condition in enumerate(group.when):
            values = {other.when[place].args[1] for other in unit.groups}
            label = self.symbols.of(condition.args[0])
            if values == {ONE, tree.ZERO}:
                factors.append(label if condition.args[1] == ONE else 1 - label)
            else:
                factors.append(self.symbols.of(condition))
        return sp.Mul(*factors)

    @cached_property
    def pieces(self) -> list[list[tuple[Any, Any]]]:
        """For each unit and group: what selects it, and the log of its contribution."""
        return [[(self._selector(g, unit), self.symbols.log(chance_of(g))) for g in unit.groups] for unit in self.units]

    @cached_property
    def supports(self) -> list[Node]:
        """The conditions on data and parameters together, outside which the likelihood is 0."""
        return [c for unit in self.units for g in unit.groups for c in g.support]

    def _total(self, *targets: Any) -> Any:
        """The log-likelihood, differentiated in each target. Only one index's terms hold a parameter such as μ_i."""
        total = sp.S.Zero
        for unit, pieces in zip(self.units, self.pieces, strict=True):
            own = {axis for target in targets for axis in self.spec.axes(target.name)}
            slopes = ((selector, _slope(logged, targets)) for selector, logged in pieces)
            term = sp.Add(*(selector * part for selector, slope in slopes for part in sp.Add.make_args(slope)))
            total += self.symbols.summed(term, [axis for axis in unit.axes if axis not in own])
        return self.symbols.indexed(total)

    @cached_property
    def loglik(self) -> Any:
        """With every constant."""
        return self._total()

    @cached_property
    def kernel(self) -> Any:
        """The log-likelihood without the terms that are free of the parameters."""
        wanted = [self.symbols.indexed(parameter) for parameter in self.parameters]
        kept: dict[Any, Any] = {}
        for term in opened(self.loglik, set()):
            if term.has(*wanted):
                sums = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if factor.has(sp.Sum)))
                kept[sums] = kept.get(sums, 0) + term / sums
        return sp.Add(*(factor * sums for sums, factor in kept.items()))

    @cached_property
    def score(self) -> Any:
        """A column, with a row for each parameter."""
        return sp.ImmutableMatrix([self._total(parameter) for parameter in self.parameters])

    def _symmetric(self, entry: Any) -> Any:
        lower = {
            (j, k): entry(a, b) for j, a in enumerate(self.parameters) for k, b in enumerate(self.parameters[: j + 1])
        }
        return sp.ImmutableMatrix(len(self.parameters), len(self.parameters), lambda j, k: lower[max(j, k), min(j, k)])

    @cached_property
    def observed_information(self) -> Any:
        """Minus the second derivatives."""
        return self._symmetric(lambda first, second: -self._total(first, second))

    @cached_property
    def information(self) -> Any:
        """The mean of the observed information, or None if it has no closed form here."""
        if any(sp.count_ops(logged) > _LONGEST / 3 for pieces in self.pieces for _, logged in pieces):
            return None
        means = [self._means(unit, pieces) for unit, pieces in zip(self.units, self.pieces, strict=True)]

        def entry(*targets: Any) -> Any:
            total, own = sp.S.Zero, {axis for target in targets for axis in self.spec.axes(target.name)}
            for unit, pieces, known in zip(self.units, self.pieces, means, strict=True):
                term = sp.Add(*(-selector * _slope(logged, targets) for selector, logged in pieces))
                mean = sp.Add(*(factor * known.get(data, sp.nan) for data, factor in self._linear(term).items()))
                if sp.count_ops(mean) < _LONGEST:
                    hidden = {part: sp.Dummy() for part in mean.atoms(sp.Function)}
                    mean = sp.factor(mean.xreplace(hidden)).xreplace({d: part for part, d in hidden.items()})
                    sums = [part for part in sp.Mul.make_args(mean) if part.is_Add]
                    if sums and mean.could_extract_minus_sign():  # n(1 − p), and not −n(p − 1)
                        mean = sp.Mul(-sums[0], -mean / sums[0])
                axes = [axis for axis in unit.axes if axis not in own]
                total += _summed_whole(self.symbols, mean, axes)
            return self.symbols.indexed(total)

        found = self._symmetric(entry)
        is_random = any(self.spec.random_in(from_sympy(member)) for member in found.atoms(sp.Indexed))
        return None if is_random or found.has(sp.nan) else found

    def _linear(self, expression: Any) -> dict[Any, Any]:
        """An expression as a factor for each function of the data in it."""
        data = {x for x in expression.free_symbols if self.spec.random_in(tree.sym(getattr(x, "name", "")))}
        parts: dict[Any, Any] = {}
        for term in opened(expression, data):
            factor, rest = sp.expand_power_base(term).as_independent(*data, as_Add=False) if data else (term, sp.S.One)
            parts[rest] = parts.get(rest, 0) + factor
        return {rest: factor for rest, factor in parts.items() if factor != 0}

    def _means(self, unit: Unit, pieces: list[tuple[Any, Any]]) -> dict[Any, Any]:
        """The means of functions of the data, from the chances of events and from E[score] = 0."""
        known = {sp.S.One: sp.S.One}
        for name in self.spec.observed:
            event = self.spec.expanded(tree.sym(name))
            variables = [other for other in self.spec.random_in(event) if not self.spec.parents(other)]
            bound = bound_on(variables[0], event, self.symbols.facts) if len(variables) == 1 else None
            law = bound and self.spec.variables[variables[0]]
            if bound and law and not law.discrete and not self.spec.random_in(bound.limit):
                ends = (bound.limit, law.high) if bound.side > 0 else (law.low, bound.limit)
                known[self.symbols.symbol(name)] = self.symbols.of(law.between(*ends))
        scores = [self._linear(sp.Add(*(s * _slope(logged, [p]) for s, logged in pieces))) for p in self.parameters]
        for score in sorted(scores * 2, key=len):
            unknown = [data for data in score if data not in known]
            if len(unknown) == 1 and not self.supports:
                rest = sp.Add(*(factor * known[data] for data, factor in score.items() if data in known))
                known[unknown[0]] = sp.factor(-rest / score[unknown[0]])
        return known

    @cached_property
    def estimates(self) -> dict[Any, Any]:
        """Each parameter for which its own score equation can be solved, in terms of the data and the others."""
        found = {}
        for parameter, score in zip(self.parameters, self.score, strict=True):
            target = self.symbols.indexed(parameter)
            if sp.count_ops(score) < _LONGEST and (root := _root(score, target)) is not None:
                found[target] = root
        return found


def _summed_whole(symbols: Symbols, term: Any, axes: list[str]) -> Any:
    """A sum with its term left as one product."""
    varying = symbols.members(term, axes)
    factor, rest = term.as_independent(*varying, as_Add=False) if varying else (term, sp.S.One)
    limits = [(symbols.symbol(axis), 1, symbols.of(symbols.spec.ranges[axis])) for axis in reversed(axes)]
    return factor * (sp.Mul(*(limit[2] for limit in limits)) if rest == 1 else sp.Sum(symbols.indexed(rest), *limits))


def _slope(logged: Any, targets: Any) -> Any:
    """A derivative, with φ/Φ̄ written as ψ."""
    for target in targets:
        logged = logged.diff(target)
        tails = {part.base.args[0] for part in logged.atoms(sp.Pow) if isinstance(part.base, Phibar)}
        logged = logged.xreplace({phi(z): psi(z) * Phibar(z) for z in tails})
    return logged


def _root(score: Any, target: Any) -> Any:
    """The one root of a score that is linear in the parameter, in one power of it, or in its exponential."""
    x = sp.Dummy(positive=target.is_positive, real=True)

    def split(part: Any) -> Any:
        pieces = (sp.expand_power_exp(sp.expand_power_base(term)) for term in opened(part.function, {x}))
        pairs = [term.as_independent(x, as_Add=False) for term in pieces]
        count = sp.Mul(*(high for _, _, high in part.limits))
        indices = set(part.variables)
        return sp.Add(*(b * (sp.Sum(a, *part.limits) if a.free_symbols & indices else a * count) for a, b in pairs))

    score = score.xreplace({target: x})
    sums = [part for part in score.atoms(sp.Sum) if part.has(x)]
    is_square = any(power.exp == 2 for part in sums for power in part.atoms(sp.Pow) if power.has(x))
    score = score.xreplace({part: split(part) for part in sums}) if not is_square else score
    if any(part.has(x) for part in score.atoms(sp.Sum, Indicator)) or not score.has(x):
        return None
    hidden = {part: sp.Dummy() for part in score.atoms(sp.Sum)}
    top = sp.expand(sp.numer(sp.together(score.xreplace(hidden))))
    parts: dict[Any, Any] = {}
    for term in sp.Add.make_args(top):
        factor, rest = term.as_independent(x, as_Add=False)
        parts[rest] = parts.get(rest, 0) + factor
    if len(parts) != 2:
        return None
    for (first, a), (second, b) in (list(parts.items()), list(parts.items())[::-1]):
        base, exponent = sp.powsimp(first / second).as_base_exp()
        ratio = sp.factor(-b / a).xreplace({dummy: part for part, dummy in hidden.items()})
        if base == x and not exponent.has(x) and not exponent.could_extract_minus_sign():
            return sp.Pow(ratio, 1 / exponent, evaluate=exponent == 1)
        if base == sp.E and exponent == x:
            return sp.log(ratio)
    return None
