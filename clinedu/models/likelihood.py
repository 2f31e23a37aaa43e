"""The density of what is observed, by cases, as a tree.

Variables with the same indices form a block: one patient, say. A block's outcomes are split into cases, by the value
of each hidden class and by each comparison that a definition makes. Within a case every observed quantity is a
constant, or can be solved for one variable. Whatever is still hidden is then summed or integrated out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, ZERO, Node, add, fn, mul, num, relation, sym
from clinedu.models.algebra import Facts, bound_on, conjuncts, folded, number, opposite, put, solved
from clinedu.models.distributions import POINT, Distribution
from clinedu.models.specification import Specification, Unsupported

MOST_CASES = 64
_FEW = 6


class Hidden(NamedTuple):
    """A variable that a case leaves unknown, between two limits."""

    name: str
    low: Node
    high: Node
    discrete: bool

    def over(self, body: Node) -> Node:
        """The sum or integral over it."""
        return Node("sum" if self.discrete else "int", (body, self.low, self.high), self.name)


@dataclass
class Case:
    """One way in which a block's data can arise.

    Attributes
    ----------
    story
        The conditions on the variables that define it, such as I = 1 and T > c.
    when
        The conditions on the data under which it applies.
    values, hidden
        Each variable that it fixes, in terms of the data, and each that it does not.
    joint, chance
        The density of the data with the hidden variables, and of the data alone.
    """

    story: list[Node]
    when: list[Node]
    values: dict[str, Node]
    hidden: list[Hidden]
    joint: Node
    chance: Node


@dataclass
class Group:
    """The cases that give one kind of observation, which `when` selects. It has chance 0 unless `support` holds.

    `implied` holds for any data that the model can give, and involves no parameter.
    """

    when: list[Node]
    cases: list[Case]
    support: list[Node] = field(default_factory=list)
    implied: list[Node] = field(default_factory=list)


@dataclass
class Block:
    """The variables with one set of indices. `inner` blocks have more indices, and are factors of each case."""

    axes: tuple[str, ...]
    names: list[str]
    inner: list["Block"]
    groups: list[Group]

    @property
    def is_hidden(self) -> bool:
        """Whether the data leave any of its own variables unknown."""
        return any(group.cases[1:] or group.cases[0].hidden for group in self.groups)

    @property
    def density(self) -> Node:
        """One unit's contribution to the likelihood."""
        node = ZERO
        for group in reversed(self.groups):
            chance = add(*(guarded(case.when, case.chance) for case in group.cases))
            is_last = node == ZERO
            chance = guarded(group.support, chance)
            node = chance if is_last else Node("if", (tree.all_of(*group.when, ONE), chance, node))
        return folded(node)

    def walk(self) -> Iterator["Block"]:
        """This block and all within it."""
        yield self
        for block in self.inner:
            yield from block.walk()


def guarded(conditions: Sequence[Node], node: Node) -> Node:
    """The tree where the conditions hold, and 0 elsewhere."""
    return Node("if", (tree.all_of(*conditions), node, ZERO)) if conditions else node


def across(op: str, node: Node, axes: Sequence[str], spec: Specification) -> Node:
    """A sum or product of a tree over these indices."""
    for axis in reversed(axes):
        node = Node(op, (node, ONE, spec.ranges[axis]), axis)
    return node


def likelihood_of(spec: Specification, *, every_variable: bool = False, jacobian: bool = True) -> Block:
    """The outermost block. It leaves out variables on which nothing observed depends, unless `every_variable`."""
    data = {name: spec.expanded(sym(name)) for name in spec.observed}
    shown = set(spec.observed) & set(spec.variables)
    data = {name: node for name, node in data.items() if name in shown or not spec.random_in(node) <= shown}
    names = list(spec.variables) if every_variable else spec.ancestry(set().union(*map(spec.random_in, data.values())))
    if unknown := [name for name in names if spec.variables[name].name == "moments"]:
        raise Unsupported(f"{plain_name(unknown[0])} is given only by its moments, so there is no likelihood")
    kinds = sorted({(), *(spec.axes(name) for name in (*names, *data))}, key=len)

    def block(axes: tuple[str, ...]) -> Block:
        inner = [block(other) for other in kinds if other and _outer(other, kinds) == axes]
        own = [name for name in names if spec.axes(name) == axes]
        nested = [across("prod", b.density, [a for a in b.axes if a not in axes], spec) for b in inner]
        seen = {name: node for name, node in data.items() if spec.axes(name) == axes}
        return Block(axes, own, inner, _Builder(spec, own, seen, nested, jacobian).groups())

    root = block(())
    loose = spec.listed(root.density) & set(spec.variables) - set(spec.observed)
    if loose:
        raise Unsupported(f"the hidden {plain_name(min(loose))} cannot be summed out one observation at a time")
    return root


def _outer(axes: tuple[str, ...], kinds: list[tuple[str, ...]]) -> tuple[str, ...]:
    return max((kind for kind in kinds if set(kind) < set(axes)), key=lambda kind: (len(kind), kind[:1] == axes[:1]))


@dataclass(frozen=True)
class _Branch:
    data: dict[str, Node]
    story: tuple[Node, ...] = ()
    values: tuple[tuple[str, Node], ...] = ()
    limits: tuple[Node, ...] = ()


class _Builder:
    def __init__(
        self, spec: Specification, names: list[str], data: dict[str, Node], nested: list[Node], jacobian: bool
    ) -> None:
        self.spec, self.names, self.data, self.nested, self.jacobian = spec, names, data, nested, jacobian
        self.unseen = [name for name in names if name not in data]

    def _depends(self, node: Node) -> bool:
        return not tree.free_names(node).isdisjoint(self.unseen)

    def groups(self) -> list[Group]:
        cases: list[tuple[Case, dict[str, Node]]] = []
        for branch in self._branches(_Branch(self.data)):
            cases += filter(None, [self._case(branch)])
            if len(cases) > MOST_CASES:
                raise Unsupported(f"one observation has more than {MOST_CASES} cases")
        if not cases:
            raise Unsupported("no data are possible under the model")
        labels = [
            name for name in self.data if all(number(fixed.get(name, sym(name))) is not None for _, fixed in cases)
        ]
        sorted_cases: dict[tuple[Node, ...], list[tuple[Case, dict[str, Node]]]] = {}
        for case, fixed in cases:
            sorted_cases.setdefault(tuple(fixed.pop(name) for name in labels), []).append((case, fixed))
        return [
            self._group([relation("=", sym(name), value) for name, value in zip(labels, key, strict=True)], members)
            for key, members in sorted(sorted_cases.items(), key=lambda item: [(k == ZERO, k) for k in item[0]])
        ]

    def _group(self, when: list[Node], members: list[tuple[Case, dict[str, Node]]]) -> Group:
        for case, fixed in members:
            case.when += [relation("=", sym(name), value) for name, value in fixed.items()]
            # A value that has a chance of its own is not also counted in a density.
            atoms = {(name, value) for _, other in members for name, value in other.items() if name not in fixed}
            case.when += [relation("!=", sym(n), v) for n, v in sorted(atoms) if not self.spec.is_discrete(sym(n))]
        cases = [case for case, _ in members]
        common = [c for c in dict.fromkeys(cases[0].when) if all(c in case.when for case in cases)]
        unknowns = {*self.spec.parameters, *(set(self.spec.variables) - set(self.spec.observed))}
        support = [condition for condition in common if self.spec.listed(condition) & unknowns]
        implied = [condition for condition in common if condition not in support]
        # Where a censored time equals its limit, the limit need not be recorded as well.
        same = {c.args[1].text: c.args[0] for c in implied if c.text == "=" and c.args[1].text in self.spec.constants}
        for case in cases:
            case.when = [put(c, same) for c in dict.fromkeys(case.when) if c not in common]
            case.joint, case.chance = put(case.joint, same), put(case.chance, same)
            case.hidden = [part._replace(low=put(part.low, same), high=put(part.high, same)) for part in case.hidden]
        if len(cases) == 1 and (merged := self._merged_cells()):
            cases[0].chance, support = merged, []
        return Group(when, cases, [put(condition, same) for condition in support], implied)

    def _merged_cells(self) -> Node | None:
        """Where sums of a multinomial's counts are observed, they are multinomial too."""
        found = next((found for found in self.spec.multinomials if set(found.cells) == set(self.names)), None)
        pooled = [term.text if term.op == "sym" else "" for node in self.data.values() for term in tree.terms(node)]
        if found is None or self.nested or sorted(pooled) != sorted(found.cells):
            return None
        chances = dict(zip(found.cells, found.chances, strict=True))
        powers = [tree.power(tree.substituted(node, chances), sym(name)) for name, node in self.data.items()]
        return mul(
            tree.div(fn("factorial", found.size), mul(*(fn("factorial", sym(name)) for name in self.data))), *powers
        )

    def _branches(self, branch: _Branch) -> Iterator[_Branch]:
        """Split on each hidden variable that has a few values, and then on each comparison."""
        values = dict(branch.values)
        for name in self.unseen:
            law = self.spec.variables[name].with_values(values)
            low, high = number(law.low), number(law.high)
            is_class = law.discrete and low is not None and high is not None and name not in values
            if is_class and (high - low < _FEW or law.name == "Categorical"):  # type: ignore[operator]
                for k in range(int(low or 0), int(high or 0) + 1):
                    data = {key: put(node, {name: num(k)}) for key, node in branch.data.items()}
                    story = (*branch.story, relation("=", sym(name), num(k)))
                    yield from self._branches(_Branch(data, story, (*branch.values, (name, num(k)))))
                return
        parts = [part for node in branch.data.values() for part in tree.walk(node) if self._is_fork(part)]
        if not parts:
            yield branch
            return
        fork = parts[-1]
        for conditions, outcome in self._outcomes(fork, branch.limits):
            data = {key: folded(tree.replaced(node, {fork: outcome})) for key, node in branch.data.items()}
            new = tuple(condition for condition in conditions if condition not in branch.limits)
            yield from self._branches(replace(branch, data=data, story=branch.story + new, limits=branch.limits + new))

    def _is_fork(self, node: Node) -> bool:
        return (node.op == "rel" or (node.op == "fn" and node.text in ("min", "max", "abs"))) and self._depends(node)

    def _outcomes(self, fork: Node, limits: tuple[Node, ...]) -> Iterator[tuple[list[Node], Node]]:
        options: list[tuple[list[Node], Node]]
        if fork.op == "rel":
            options = [([fork], ONE), ([opposite(fork)], ZERO)]
        elif fork.text == "abs":
            (inner,) = fork.args
            options = [([relation(">=", inner, ZERO)], inner), ([relation("<", inner, ZERO)], tree.neg(inner))]
        else:
            sign, options = "<" if fork.text == "min" else ">", []
            for k, arg in enumerate(fork.args):
                signs = [sign + "=" * (j > k) for j in range(len(fork.args))]
                options.append(([relation(signs[j], arg, other) for j, other in enumerate(fork.args) if j != k], arg))
        for conditions, outcome in options:
            kept = []
            for condition in conditions:
                is_smooth = not self.spec.is_discrete(add(*condition.args))  # so that a tie has no chance
                twins = [c for c in limits if c.args == condition.args and "<" in c.text and "<" in condition.text]
                rivals = [
                    c for c in limits if c.args == condition.args[::-1] and "<" in c.text and "<" in condition.text
                ]
                if opposite(condition) in limits or (is_smooth and rivals):
                    break
                kept.append(twins[0] if is_smooth and twins else condition)
            else:
                yield kept, outcome

    def _case(self, branch: _Branch) -> tuple[Case, dict[str, Node]] | None:
        """The case, and the observed quantities that it fixes. It is None if it cannot happen."""
        spec, values, limits = self.spec, dict(branch.values), list(branch.limits)
        facts = Facts([*spec.conditions, *(spec.variables[name].within(sym(name)) for name in spec.variables)])
        fixed, slopes = {}, []
        for name, node in branch.data.items():
            node = put(node, values)
            if name in self.names:
                continue
            if not self._depends(node):
                fixed[name] = node
            elif node.op == "fn" and node.text in ("floor", "ceil"):
                start = sym(name) if node.text == "floor" else tree.minus(sym(name), ONE)
                limits += [relation("<=" if node.text == "floor" else "<", start, node.args[0])]
                limits += [relation("<" if node.text == "floor" else "<=", node.args[0], add(start, ONE))]
            else:
                slopes.append(self._solve(name, node, values, limits, facts))
        laws = {name: spec.variables[name].with_values(values) for name in self.names}
        hidden = [name for name in self.unseen if name not in values]
        known = [name for name in self.names if name not in hidden]
        for name in known:
            limits += [] if laws[name].vector else conjuncts(laws[name].within(values.get(name, sym(name))))
        limits = [folded(put(limit, values)) for limit in limits]
        if ZERO in limits:
            return None
        factors = {name: put(law.density, {POINT.text: values.get(name, sym(name))}) for name, law in laws.items()}
        others = [put(node, values) for node in (*(slopes if self.jacobian else ()), *self.nested)]
        facts = Facts([*(relation("<=", *pair) for pair in facts.pairs), *(c for c in limits if not self._depends(c))])
        case = self._summed_out(hidden, laws, factors, others, [c for c in limits if c != ONE], facts)
        if case is None:
            return None
        case.story, case.values = list(branch.story), values
        return case, fixed

    def _solve(self, name: str, node: Node, values: dict[str, Node], limits: list[Node], facts: Facts) -> Node:
        """Fix one variable by an observed quantity, and return the Jacobian."""
        is_discrete = self.spec.is_discrete(node)
        for unknown in reversed(self.unseen):
            usable = unknown in tree.free_names(node) and self.spec.variables[unknown].discrete == is_discrete
            if usable and (found := solved(node, sym(name), unknown, facts)):
                values |= {key: put(value, {unknown: found.value}) for key, value in values.items()}
                values[unknown] = found.value
                if found.slope in (ONE, tree.neg(ONE)):
                    return ONE
                if is_discrete:
                    limits.append(relation("=", fn("floor", found.value), found.value))
                    return ONE
                if self.spec.variables[unknown].vector:
                    break
                return found.slope if found.direction > 0 else fn("abs", found.slope)
        raise Unsupported(f"the law of the observed {plain_name(name)} cannot be found from its definition")

    def _summed_out(
        self,
        hidden: list[str],
        laws: dict[str, Distribution],
        factors: dict[str, Node],
        others: list[Node],
        limits: list[Node],
        facts: Facts,
    ) -> Case | None:
        joint, rest = [*factors.values(), *others], [*factors.values(), *others]
        ranges: list[Hidden] = []
        for name in reversed(hidden):
            law = laws[name]
            if law.vector:
                raise Unsupported(f"the vector {plain_name(name)} is hidden")
            lows, highs, switches = [law.low], [law.high], []
            for limit in [limit for limit in limits if name in tree.free_names(limit)]:
                limits.remove(limit)
                sides = [limit._replace(text="<="), relation(">=", *limit.args)] if limit.text == "=" else [limit]
                for bound in (bound_on(name, side, facts) for side in sides):
                    if bound:
                        (lows if bound.side > 0 else highs).append(_whole(bound.closed(whole=law.discrete), self.spec))
                    else:
                        switches.append(limit)
            low, high = facts.most(*lows), facts.least(*highs)
            if facts.at_most(high, low) and not (
                law.discrete and (low == high or not facts.at_most(add(high, ONE), low))
            ):
                return None
            is_open = not facts.at_most(low, high)
            part = Hidden(name, low, high, law.discrete)
            ranges.insert(0, part)
            joint += switches
            place = next(k for k, node in enumerate(rest) if node is factors[name])
            inside = [node for k, node in enumerate(rest) if k != place and name in tree.free_names(node)] + switches
            rest = [node for k, node in enumerate(rest) if k == place or name not in tree.free_names(node)]
            chance = part.over(mul(factors[name], *inside)) if inside else law.between(low, high)
            place = next(k for k, node in enumerate(rest) if node is factors[name])
            rest[place] = chance
            if is_open and (low, high) != (law.low, law.high):
                limits.append(relation("<=", low, high))
        return Case([], limits, {}, ranges, folded(mul(*joint)), folded(mul(*rest)))


def _whole(limit: Node, spec: Specification) -> Node:
    """A limit without the rounding of what is already a whole number."""

    def is_whole(node: Node) -> bool:
        if node.op == "sym":
            return node.text in spec.integers or (bool(spec.random_in(node)) and spec.is_discrete(node))
        return node.text.isdigit() if node.op == "num" else node.op in ("add", "neg") and all(map(is_whole, node.args))

    return tree.rebuilt(limit, lambda n: n.args[0] if n.text in ("floor", "ceil") and is_whole(n.args[0]) else n)
