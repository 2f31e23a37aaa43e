"""The value of a tree at one point, as a ball."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from threading import RLock
from typing import Any

from flint import arb, ctx, fmpq

from clinedu.checker.trees import tree
from clinedu.checker.trees.domains import LAWS, Domain, abstract_function, draw
from clinedu.checker.trees.setting import Setting, name_of_key
from clinedu.checker.trees.tree import INFINITY, LimitReached, Node
from clinedu.checker.values import balls, calculus
from clinedu.checker.values.balls import FUNCTIONS, NAN, NotReal
from clinedu.errors import InputError

BITS = 256
MOST_TERMS = 10_000
_LENGTH, _POSITIVE = Domain("length"), Domain("probability")
_PRECISION = RLock()  # flint's precision is global, and widgets run on their own thread


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits."""
    with _PRECISION:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


class Budget:
    """Counts operations, so that a limit on work gives the same verdict on every machine."""

    def __init__(self, operations: float) -> None:
        self.left = operations

    def spend(self, operations: float) -> None:
        """Charge for operations at the present precision."""
        self.left -= operations * (1 + (ctx.prec / 700) ** 2)
        if self.left < 0:
            raise LimitReached("it needs more arithmetic than the checker allows")


@lru_cache(maxsize=1024)
def cost(node: Node) -> int:
    """Roughly what one pass over a tree costs, in multiplications."""
    own = 1 if node.op not in ("fn", "pow", "call") else 30 if node.text in balls.DEAR or node.op == "call" else 4
    return own + 2 * ("_" in node.text) + sum(map(cost, node.args))


@lru_cache(maxsize=4096)
def _rational(text: str) -> fmpq:
    if len(text.lower().partition("e")[2].lstrip("+-0")) > 4:
        raise LimitReached("a number in it has an exponent of 10,000 or more")
    return fmpq(*Fraction(text).as_integer_ratio())


class Point:
    """Values for all names, each drawn when it is first needed.

    Parameters
    ----------
    lengths
        Names that are limits of sums, which take small whole values.
    fixed
        Values, or Python functions, to use in place of drawn ones.
    redrawn
        Names that take their values from another seed.
    """

    def __init__(
        self,
        setting: Setting,
        style: str,
        seed: int,
        budget: Budget,
        *,
        lengths: frozenset[str] = frozenset(),
        fixed: Mapping[str, Any] | None = None,
        redrawn: frozenset[str] = frozenset(),
    ) -> None:
        self.setting, self.style, self.seed, self.budget = setting, style, seed, budget
        self.lengths, self.fixed, self.redrawn = lengths, fixed or {}, redrawn
        self.exact: dict[str, Fraction] = {}
        self.functions: dict[str, Callable[..., arb]] = {}
        self.indices: dict[str, int] = {}
        self.spread: float | None = None  # when not None, the widest gap in bits between added terms
        self._balls: dict[str, arb] = {}
        self._bound: dict[str, arb] = {}

    def __call__(self, node: Node) -> arb:
        """The tree's value here, at the present precision."""
        self.budget.spend(cost(node))
        return self.value(node)

    def value(self, node: Node) -> arb:
        """The same, for a caller that has paid for it."""
        return _OPERATIONS[node[0]](self, node)

    def bound(self, node: Node, name: str, value: arb) -> arb:
        """The tree's value with one name set otherwise."""
        outer = self._bound
        self._bound = {**outer, name: value}
        try:
            return self.value(node)
        finally:
            self._bound = outer

    def resolved(self, name: str) -> str:
        """The name with numbers in place of its index letters."""
        if "_" not in name:
            return name
        for letter in tree.letters(name):
            if letter in self.setting.ranges and letter not in self.indices:
                self.indices[letter] = int(self.number(letter))
        return tree.reindexed(name, self.indices) if self.indices else name

    def number(self, name: str) -> Fraction:
        """The exact value of a variable."""
        if name not in self.exact:
            self.exact[name] = self._drawn(name)
        return self.exact[name]

    def _seed(self, name: str) -> int:
        moved = any(name == p or tree.split(name)[0] == p or tree.matching(p, name) for p in self.redrawn)
        return self.seed + 1_000_003 * moved

    def _drawn(self, name: str) -> Fraction:
        if name in self.fixed:
            return Fraction(self.fixed[name])
        if self.style == "fixed":
            raise InputError(f"No value was given for {name}.")
        seed = self._seed(name) if self.redrawn else self.seed
        if name in self.setting.ranges:
            span = self._span(*self.setting.ranges[name])
            if not span:
                raise NotReal
            return draw(Domain("set", tuple(map(Fraction, span))), name, self.style, seed)
        for total in self.setting.simplexes:
            if name in (members := self._members(total, name)):
                shares = {member: draw(_POSITIVE, member, self.style, seed) for member in members}
                return shares[name] / sum(shares.values())
        domain = self.setting.domain(name)
        return draw(_LENGTH if name in self.lengths and not domain.values else domain, name, self.style, seed)

    def _members(self, total: Node, name: str) -> list[str]:
        """The variables of a simplex that share this name's other indices."""
        patterns = [member.text for member in (total.args if total.op == "add" else total.args[:1])]
        found = next((m for pattern in patterns if (m := tree.matching(pattern, name)) is not None), None)
        if found is None:
            return []
        if total.op == "add":
            return [tree.reindexed(pattern, found) for pattern in patterns]
        return [tree.reindexed(patterns[0], {**found, total.text: k}) for k in self._span(*total.args[1:])]

    def _span(self, low: Node, high: Node) -> range:
        first, last = self.value(low), self.value(high)
        if not (first.is_integer() and last.is_integer()):
            raise NotReal
        if not abs(first) + abs(last) <= MOST_TERMS + 1:
            raise LimitReached(f"a sum or product in it runs past {MOST_TERMS:,}")
        return range(int(first.unique_fmpz()), int(last.unique_fmpz()) + 1)

    def _symbol(self, node: Node) -> arb:
        name = node[2]
        if self._bound and name in self._bound:
            return self._bound[name]
        if self.indices or self.setting.ranges:
            name = self.resolved(name)
            if name in self._bound:
                return self._bound[name]
        ball = self._balls.get(name)
        if ball is None:
            ball = arb(fmpq(*self.number(name).as_integer_ratio()))
            if ball.is_exact():  # an inexact one is made afresh at each precision
                self._balls[name] = ball
        return ball

    def _add(self, node: Node) -> arb:
        terms = node[1]
        if terms[0] == tree.ONE and terms[1].op == "neg" and terms[1].args[0][::2] == ("fn", "Phi"):
            terms = (tree.fn("Phibar", *terms[1].args[0].args), *terms[2:])  # no cancellation in the tail
        values = [_OPERATIONS[term[0]](self, term) for term in terms]
        if self.spread is not None:
            sizes = [float(abs(value.mid()).log()) / 0.69 for value in values if value != 0]
            self.spread = max(self.spread, max(sizes, default=0) - min(sizes, default=0))
        return sum(values[1:], values[0])

    def _multiply(self, node: Node) -> arb:
        product, failure = balls.ONE, None
        for factor in node[1]:
            try:
                value = _OPERATIONS[factor[0]](self, factor)
            except NotReal as error:
                failure = error
                continue
            if factor[0] == "rel" and value.is_zero():
                return value  # an indicator switches off a factor that is undefined outside it
            product *= value
        if failure:
            raise failure
        return product

    def _series(self, node: Node) -> arb:
        body, low, high = node.args
        outer = self.indices

        def term(k: int) -> arb:
            self.budget.spend(cost(body) + 8)
            self.indices = {**outer, node.text: k}
            try:
                return self.bound(body, node.text, arb(k))
            finally:
                self.indices = outer

        if high == INFINITY:
            return calculus.series(term, self._span(low, low).start) if node.op == "sum" else NAN
        total = balls.ZERO if node.op == "sum" else balls.ONE
        for k in self._span(low, high):
            total = total + term(k) if node.op == "sum" else total * term(k)
        return total

    def _integral(self, node: Node) -> arb:
        body, *limits = node.args
        ends = [None if INFINITY in tree.walk(limit) else self.value(limit) for limit in limits]
        if (ends[0] is None and limits[0].op != "neg") or (ends[1] is None and limits[1].op == "neg"):
            return -self._integral(Node("int", (body, *limits[::-1]), node.text)) if limits[0] != limits[1] else NAN
        price = cost(body) + 10

        def integrand(x: arb) -> arb:
            self.budget.spend(price)
            return self.bound(body, node.text, x)

        spread, self.spread = self.spread, None
        try:
            return calculus.integral(integrand, *ends)
        finally:
            self.spread = spread

    def _derivative(self, node: Node) -> arb:
        body, at = node.args
        name, bits = self.resolved(node.text), ctx.prec
        with precision(2 * bits):
            self.budget.spend(2 * cost(node))
            rough = any(part.op == "int" or part == INFINITY for part in tree.walk(body))
            return calculus.derivative(lambda x: self.bound(body, name, x), self.value(at), bits, rough=rough)

    def _call(self, node: Node) -> arb:
        name = self.resolved(node.text)
        args = [self.value(arg) for arg in node.args]
        if self.style == "fixed":
            if not callable(self.fixed.get(name)):
                raise InputError(f"No function was given for {name}.")
            return arb(float(self.fixed[name](*map(float, args))))
        if name not in self.functions:
            kind, _, law = self.setting.domain(name)
            kind = "function" if kind == "real" else kind
            shared = kind.removeprefix("real_") in LAWS
            key = f"{law}_{name.partition('_')[2]}" if shared else name
            self.functions[name] = abstract_function(kind, key, self._seed(name))
        return self.functions[name](*args)

    def _choice(self, node: Node) -> arb:
        condition = self.value(node.args[0])
        return self.value(node.args[2 if condition.is_zero() else 1]) if condition.is_exact() else NAN


_OPERATIONS: dict[str, Callable[[Point, Node], arb]] = {
    "num": lambda point, node: arb(_rational(node[2])),
    "const": lambda point, node: arb.pi() if node[2] == "pi" else arb.const_e() if node[2] == "e" else NAN,
    "sym": Point._symbol,
    "add": Point._add,
    "mul": Point._multiply,
    "neg": lambda point, node: -point.value(node[1][0]),
    "div": lambda point, node: balls.divide(point.value(node[1][0]), point.value(node[1][1])),
    "pow": lambda point, node: balls.power(point.value(node[1][0]), point.value(node[1][1])),
    "fn": lambda point, node: FUNCTIONS[node[2]](*map(point.value, node[1])),
    "rel": lambda point, node: balls.relation(node[2], *map(point.value, node[1])),
    "call": Point._call,
    "if": Point._choice,
    "sum": Point._series,
    "prod": Point._series,
    "int": Point._integral,
    "diff": Point._derivative,
}


def value_at(node: Node, values: Mapping[Any, Any], setting: Setting | None = None, work: float = 2e7) -> float:
    """The tree's value as a float, or NaN where it has none.

    `values` holds numbers, Python functions for abstract ones, and sequences for indexed names, whose
    first entry has index 1. A defined name that is given a value is not written out.
    """
    fixed: dict[str, Any] = {}

    def record(name: str, value: Any, subscript: str = "") -> None:
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple):
            for k, entry in enumerate(value, 1):
                record(name, entry, f"{subscript}{k}")
        else:
            fixed[f"{name}_{subscript}" if subscript else name] = value

    for name, value in values.items():
        record(name_of_key(name), value)
    given = setting or Setting()
    kept = Setting(
        symbols={name: body for name, body in given.symbols.items() if name not in fixed},
        functions={name: body for name, body in given.functions.items() if name not in fixed},
    )
    point = Point(kept, "fixed", 0, Budget(work), fixed=fixed)
    point.indices = {name: value for name, value in fixed.items() if len(name) == 1 and name in given.ranges}
    for bits in (BITS, 8 * BITS):
        with precision(bits):
            try:
                ball = point(kept.expanded(node))
            except NotReal:
                break
            if ball.rel_accuracy_bits() > 33 or ball.rad() < 1e-13 and ball.contains(0):
                return 0.0 if ball.contains(0) else float(ball)
    return float("nan")
