"""The value of a tree at one point: a ball, or a matrix of them."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import Any

from flint import arb, arb_mat, ctx, fmpq

from clinedu.checker.trees import tree
from clinedu.checker.trees.conventions import settled
from clinedu.checker.trees.domains import FUNCTION_KINDS, LAWS, Shape
from clinedu.checker.trees.names import indices
from clinedu.checker.trees.setting import Setting, name_of_key
from clinedu.checker.trees.shapes import size_tree
from clinedu.checker.trees.tree import INFINITY, LimitReached, Node
from clinedu.checker.values import arrays, balls, calculus
from clinedu.checker.values.arrays import Value, is_array
from clinedu.checker.values.balls import FUNCTIONS, NAN, ONE, ZERO, NotReal
from clinedu.checker.values.chance import Chance
from clinedu.checker.values.draws import abstract_function, uniforms
from clinedu.checker.values.sample import Sample
from clinedu.checker.values.work import BITS, Budget, cost, precision
from clinedu.errors import InputError


@lru_cache(maxsize=4096)
def _rational(text: str) -> fmpq:
    if len(text.lower().partition("e")[2].lstrip("+-0")) > 4:
        raise LimitReached("a number in it has an exponent of 10,000 or more")
    return fmpq(*Fraction(text).as_integer_ratio())


@lru_cache(maxsize=1024)
def is_rough(node: Node) -> bool:
    """Whether the tree's value comes from a numerical method, and so is good to some 14 figures only."""
    return any(p.op in ("int", "lim") or p == INFINITY or p.text in balls.INVERSES for p in tree.walk(node))


class Point(Sample):
    """Evaluates trees at one sample.

    Attributes
    ----------
    bindings
        The present values of the names that a sum, an integral or a derivative has bound.
    spread
        When not None, the widest gap in bits between terms that have been added.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.functions: dict[str, Callable[..., arb]] = {}
        self.bindings: dict[str, arb] = {}
        self.spread: float | None = None
        self._balls: dict[str, arb] = {}

    @cached_property
    def chance(self) -> Chance:
        """The distribution of the random names."""
        return Chance(self)

    def __call__(self, node: Node) -> Value:
        """The tree's value here, at the present precision."""
        self.budget.spend(cost(node))
        return self.value(node)

    def value(self, node: Node) -> Value:
        """The same, for a caller that has paid for it."""
        return _OPERATIONS[node[0]](self, node)

    def bound(self, node: Node, name: str, value: arb) -> Value:
        """The tree's value with one name set otherwise."""
        return self.with_values(node, {name: value})

    def with_values(self, node: Node, values: Mapping[str, arb]) -> Value:
        """The tree's value with several names set otherwise."""
        outer = self.bindings
        self.bindings = {**outer, **values}
        try:
            return self.value(node)
        finally:
            self.bindings = outer

    def at_index(self, node: Node, index: str, k: int) -> Value:
        """The tree's value for one value of an index letter."""
        outer = self.indices
        self.budget.spend(cost(node) + 8)
        self.indices = {**outer, index: k}
        try:
            return self.bound(node, index, arb(k))
        finally:
            self.indices = outer

    def _symbol(self, node: Node) -> Value:
        name = node[2]
        if self.bindings and name in self.bindings:
            return self.bindings[name]
        return self._named(self.resolved(name) if self.indices or self.setting.ranges else name)

    def _named(self, name: str) -> Value:
        if name in self.bindings:
            return self.bindings[name]
        ball = self._balls.get(name)
        if ball is None:
            domain = self.setting.domain(name.partition(".")[0])
            if domain.shape and "." not in name:
                return arrays.made([list(map(self._named, row)) for row in self._entry_names(name, domain.shape)])
            if domain.random and name not in self.fixed:
                return self.chance.variable(name, domain._replace(kind="real", shape=None) if domain.shape else domain)
            ball = arb(fmpq(*self.number(name).as_integer_ratio()))
            if ball.is_exact():  # an inexact one is made afresh at each precision
                self._balls[name] = ball
        return ball

    def _entry_names(self, name: str, shape: Shape | None) -> list[list[str]]:
        """The entries of X are X_11, X_12 and so on, so that sums over them agree with products of it."""
        if shape is None:
            return [[name]]
        rows, columns = (self.span(tree.ONE, size_tree(size)) for size in shape)
        if not (0 < len(rows) < 10 and 0 < len(columns) < 10):
            raise NotReal
        self.budget.spend(3 * len(rows) * len(columns))
        stem = f"{name}." if "_" in name else f"{name}_"
        return [[f"{stem}{i}" if shape[1] == "1" else f"{stem}{i}{j}" for j in columns] for i in rows]

    def _add(self, node: Node) -> Value:
        terms = node[1]
        if terms[0] == tree.ONE and terms[1].op == "neg" and terms[1].args[0][::2] == ("fn", "Phi"):
            terms = (tree.fn("Phibar", *terms[1].args[0].args), *terms[2:])  # no cancellation in the tail
        values = [_OPERATIONS[term[0]](self, term) for term in terms]
        if arb_mat in map(type, values):
            return arrays.total(values)
        if self.spread is not None:
            sizes = [float(abs(value.mid()).log()) / 0.69 for value in values if value != 0]
            self.spread = max(self.spread, max(sizes, default=0) - min(sizes, default=0))
        return sum(values[1:], values[0])

    def _multiply(self, node: Node) -> Value:
        product, failure = ONE, None
        for factor in node[1]:
            try:
                value = _OPERATIONS[factor[0]](self, factor)
            except NotReal as error:
                failure = error
                continue
            if factor[0] in tree.CONDITIONS and value.is_zero():
                return value  # an indicator switches off a factor that is undefined outside it
            product = arrays.times(product, value) if type(value) is arb_mat else product * value
        if failure:
            raise failure
        return product

    def _divide(self, node: Node) -> Value:
        top, bottom = self.value(node[1][0]), self.value(node[1][1])
        if type(bottom) is arb_mat:
            raise NotReal
        return balls.divide(top, bottom)

    def _power(self, node: Node) -> Value:
        base, exponent = self.value(node[1][0]), self.value(node[1][1])
        if type(base) is arb_mat or type(exponent) is arb_mat:
            return arrays.power(base, exponent)
        return balls.power(base, exponent)

    def _function(self, node: Node) -> Value:
        args = [_OPERATIONS[arg[0]](self, arg) for arg in node[1]]
        if node[2] in arrays.OPERATIONS or arb_mat in map(type, args):
            return arrays.apply(node[2], args)
        return FUNCTIONS[node[2]](*args)

    def _relation(self, node: Node) -> arb:
        left, right = map(self.value, node.args)
        if is_array(left) or is_array(right):
            equal = all(entry.contains(0) for entry in arrays.entries(arrays.total([left, -right])))
            return arb(equal == (node.text == "=")) if node.text in ("=", "!=") else NAN
        truth = balls.relation(node.text, left, right)
        if "chance" in self.__dict__ and truth.is_exact():
            self.chance.seen.setdefault(node, set()).add(not truth.is_zero())
        return truth

    def _all(self, node: Node) -> arb:
        truth = ONE
        for condition in node.args:
            value = self.value(condition)
            if value.is_zero():
                return ZERO
            truth *= value
        return truth

    def _any(self, node: Node) -> arb:
        return 1 - self._all(Node("and", tuple(Node("not", (condition,)) for condition in node.args)))

    def _member(self, node: Node) -> arb:
        element, collection = node.args
        value = self.value(element)
        if is_array(value) or collection.op not in ("set", "sym", "call"):
            return NAN
        if collection.op == "set":
            if collection.text in tree.free_indices(collection.args[0]) and value.is_integer():
                return self.at_index(collection.args[0], collection.text, int(value.unique_fmpz()))
            return self.bound(collection.args[0], collection.text, value)
        # A set that nothing defines has random members. As with a risk set, R_i always holds i.
        names = [self.resolved(part.text) for part in tree.walk(collection) if part.op in ("sym", "call")]
        own = any(value == int(index) for name in names for index in indices(name) if index.isdigit())
        return arb(own or uniforms(*names, float(value), self.seed)[0] < 0.6)

    def _over_index(self, node: Node) -> Value:
        op, (body, low, high, *rank), index = node
        if high == INFINITY:
            first = self.span(low, low).start
            return calculus.series(lambda k: _number(self.at_index(body, index, k)), first) if op == "sum" else NAN
        values = [self.at_index(body, index, k) for k in self.span(low, high)]
        if op == "sum":
            return arrays.total(values) if arb_mat in map(type, values) else sum(values, ZERO)
        if op == "prod":
            return reduce(arrays.times, values, ONE)
        place = self.span(rank[0], rank[0]).start if rank else 1 if op == "least" else len(values)
        if not 0 < place <= len(values):
            raise NotReal
        finite = all(_number(value).is_finite() for value in values)
        return sorted(values, key=arb.mid)[place - 1] if finite else NAN

    def _integral(self, node: Node) -> arb:
        if self.bindings or self.fixed or self.redrawn or tree.holds(node, "stat", "call", *tree.OVER_AN_INDEX):
            return self._quadrature(node)
        values = [self.value(tree.sym(name)) for name in sorted(tree.free_names(node))]
        key = (node, ctx.prec, *(float(entry) for value in values for entry in arrays.entries(value)))
        if key not in self.budget.integrals:
            self.budget.integrals[key] = self._quadrature(node)
        return self.budget.integrals[key]

    def _quadrature(self, node: Node) -> arb:
        body, *limits = node.args
        ends = [None if INFINITY in tree.walk(limit) else _number(self.value(limit)) for limit in limits]
        if (ends[0] is None and limits[0].op != "neg") or (ends[1] is None and limits[1].op == "neg"):
            return -self._quadrature(Node("int", (body, *limits[::-1]), node.text)) if limits[0] != limits[1] else NAN
        price = cost(body) + 10

        def integrand(x: arb) -> arb:
            self.budget.spend(price)
            return _number(self.bound(body, node.text, x))

        spread, self.spread = self.spread, None
        try:
            cuts = [cut for cut in self._corners(body, node.text) if _between(cut, *ends)]
            stops = [ends[0], *sorted(cuts, key=arb.mid), ends[1]]
            return sum((calculus.integral(integrand, *stops[k : k + 2]) for k in range(len(stops) - 1)), ZERO)
        finally:
            self.spread = spread

    def _corners(self, body: Node, name: str) -> list[arb]:
        """Where an integrand's variable crosses something that it is compared with."""
        pairs = (p.args for p in tree.walk(body) if p.op == "rel" or (p.text in ("min", "max") and len(p.args) == 2))
        others = {pair[pair[0] == tree.sym(name)] for pair in pairs if tree.sym(name) in pair}
        free = (other for other in others if tree.free_names(other) <= tree.free_names(body) - {name})
        return [_number(self.value(other)) for other in free if INFINITY not in tree.walk(other)]

    def _derivative(self, node: Node) -> Value:
        body, at = node.args
        name, bits, rough = self.resolved(node.text), ctx.prec, is_rough(body)
        with precision(2 * bits):
            here = self.value(at)
            names = self._entry_names(name, self.setting.domain(at.text if at.op == "sym" else name).shape)
            if arrays.shape_of(here) != (len(names), len(names[0])):
                raise NotReal
            values = dict(zip((entry for row in names for entry in row), arrays.entries(here), strict=True))

            def partial(entry: str) -> Value:
                self.budget.spend(2 * cost(node))
                x = values[entry]
                x = x.mid() if x.rel_accuracy_bits() > 0.9 * bits else x  # or its radius would swamp the difference
                step = calculus.step_at(x, bits, rough=rough)
                above, below = (self.with_values(body, values | {entry: x + shift}) for shift in (step, -step))
                return arrays.each(lambda a, b: calculus.slope(a, b, x, bits, rough=rough), above, below)

            slopes = [[partial(entry) for entry in row] for row in names]
        if len(values) == 1 or not is_array(slopes[0][0]):
            return arrays.blocks(slopes)
        return arrays.transposed(arrays.made([arrays.entries(row[0]) for row in slopes]))

    def _antiderivative(self, node: Node) -> Value:
        """Its tangent at the sample. That is all that is needed, since it is only ever compared by its slope."""
        body, at = node.args
        origin = arb(fmpq(*self.number(node.text).as_integer_ratio()))
        return self.bound(body, node.text, origin) * (self.value(at) - origin)

    def _limit(self, node: Node) -> arb:
        body, target, side = node.args
        whole = self.setting.domain(node.text).kind.endswith("integer")

        def function(x: arb) -> arb:
            self.budget.spend(cost(body))
            return _number(self.bound(body, node.text, x))

        def far(size: arb, k: int) -> arb:  # neither a multiple of a period, nor always of one parity
            return size + k if whole else size * (1.1 + k / 7**0.5)

        with precision(3 * ctx.prec):
            if INFINITY in tree.walk(target):
                return calculus.limit(function, lambda size, k: far(size, k) * (-1 if target.op == "neg" else 1))
            centre, whole, found = self.value(target), False, []
            positive = self.setting.domain(node.text).kind in ("positive", "nonnegative", "probability")
            for sign in [self.value(side)] if side != tree.ZERO else [1] if positive and centre == 0 else [1, -1]:
                try:
                    found.append(calculus.limit(function, lambda size, k, sign=sign: centre + sign / far(size, k)))  # type: ignore[misc]
                except NotReal:  # it is defined on one side only
                    continue
        if not found or found[0] != found[-1]:
            raise NotReal
        return found[0] if found[0] == found[-1] else found[0].union(found[-1])

    def _call(self, node: Node) -> arb:
        name = self.resolved(node.text)
        args = [entry for arg in node.args for entry in arrays.entries(self.value(arg))]
        if self.style == "fixed":
            if not callable(self.fixed.get(name)):
                raise InputError(f"No function was given for {name}.")
            return arb(float(self.fixed[name](*map(float, args))))
        if name not in self.functions:
            kind, _, law, *_ = self.setting.domain(name)
            kind = kind if kind in FUNCTION_KINDS else "function"
            shared = kind.removeprefix("real_") in LAWS
            key = f"{law}_{name.partition('_')[2]}" if shared else name
            self.functions[name] = abstract_function(kind, key, self.seed_for(name))
        return self.functions[name](*args)

    def _choice(self, node: Node) -> Value:
        condition = self.value(node.args[0])
        return self.value(node.args[2 if condition.is_zero() else 1]) if condition.is_exact() else NAN


def _number(value: Value) -> arb:
    if is_array(value):
        raise LimitReached("a vector or matrix stands where the checker can only take a number")
    return value


def _between(x: arb, low: arb | None, high: arb | None) -> bool:
    return (low is None or low < x) and (high is None or x < high)


def _no_value(point: Point, node: Node) -> Value:
    raise LimitReached("a list, a set, a law or ± stands inside a calculation")


_CONSTANTS = {"pi": arb.pi, "e": arb.const_e, "inf": arb.pos_inf}
_OPERATIONS: dict[str, Callable[[Point, Node], Value]] = {
    "num": lambda point, node: arb(_rational(node[2])),
    "const": lambda point, node: _CONSTANTS[node[2]](),
    "sym": Point._symbol,
    "add": Point._add,
    "mul": Point._multiply,
    "neg": lambda point, node: -point.value(node[1][0]),
    "div": Point._divide,
    "pow": Point._power,
    "fn": Point._function,
    "call": Point._call,
    "rel": Point._relation,
    "and": Point._all,
    "or": Point._any,
    "not": lambda point, node: 1 - point.value(node[1][0]),
    "in": Point._member,
    "if": Point._choice,
    **dict.fromkeys(tree.OVER_AN_INDEX, Point._over_index),
    "int": Point._integral,
    "diff": Point._derivative,
    "anti": Point._antiderivative,
    "lim": Point._limit,
    "mat": lambda point, node: arrays.blocks([list(map(point.value, row.args)) for row in node.args]),
    "stat": lambda point, node: point.chance.moment(node),
    **dict.fromkeys(["list", "set", "law", "pm"], _no_value),
}


def value_at(node: Node, values: Mapping[Any, Any], setting: Setting | None = None, work: float = 2e7) -> Any:
    """The tree's value as a float, or NaN where it has none. A vector is a list, and a matrix a list of rows.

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
        domains={name: domain for name, domain in given.domains.items() if domain.shape},
        symbols={name: body for name, body in given.symbols.items() if name not in fixed},
        functions={name: body for name, body in given.functions.items() if name not in fixed},
    )
    (node,), kept, _ = settled([node], kept)
    kept.ranges = {}
    point = Point(kept, "fixed", 0, Budget(work), fixed=fixed)
    point.indices = {name: value for name, value in fixed.items() if len(name) == 1 and name in given.ranges}
    for bits in (BITS, 8 * BITS):
        with precision(bits):
            try:
                ball = point(node)
            except NotReal:
                break
            balls = arrays.entries(ball)
            if all(b.rel_accuracy_bits() > 33 or (b.rad() < 1e-13 and b.contains(0)) for b in balls):
                found = [0.0 if b.contains(0) else float(b) for b in balls]
                width = arrays.shape_of(ball)[1]
                rows = [found[k : k + width] for k in range(0, len(found), width)]
                return found[0] if not is_array(ball) else found if width == 1 else rows
    return float("nan")
