"""The little algebra that a model needs. Its cost is bounded by the size of the tree, as sympy's is not."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import INFINITY, ONE, TWO, ZERO, Node, add, div, fn, minus, mul, neg, num, power

MINUS_INFINITY = neg(INFINITY)
_COMPLEMENTS = {"Phi": "Phibar", "Phibar": "Phi", "gammainc": "gammaincc", "gammaincc": "gammainc"}
_INVERSES = {"exp": "log", "log": "exp", "logit": "expit", "expit": "logit", "Phi": "probit", "probit": "Phi"}


def number(node: Node) -> Fraction | None:
    """The value of a plain number or fraction."""
    if node.op == "num":
        return Fraction(node.text) if len(node.text) < 20 and "e" not in node.text.lower() else None
    if node.op not in ("neg", "add", "mul", "div"):
        return None
    value = Fraction(node.op == "mul")
    for place, arg in enumerate(node.args):
        part = number(arg)
        if part is None or (node.op == "div" and place and not part):
            return None
        if node.op == "mul":
            value *= part
        elif node.op == "div" and place:
            value /= part
        else:
            value += -part if node.op == "neg" else part
    return value


def from_number(value: Fraction | int) -> Node:
    """A fraction as a tree."""
    size = abs(Fraction(value))
    node = num(size.numerator) if size.denominator == 1 else div(num(size.numerator), num(size.denominator))
    return neg(node) if value < 0 else node


def folded(node: Node) -> Node:
    """The tree with its arithmetic on plain numbers done, and the branches that this settles taken."""
    return tree.rebuilt(node, _fold)


def put(node: Node, values: Mapping[str, Node]) -> Node:
    """The tree with values put in for names, and folded."""
    return folded(tree.substituted(node, values))


def _fold(node: Node) -> Node:
    op, args, text = node
    if op in ("neg", "add", "mul", "div") and (value := number(node)) is not None:
        return from_number(value)
    if op == "add":
        terms = [term for arg in args for term in tree.terms(arg) if term != ZERO]
        return add(*terms)
    if op == "mul":
        return ZERO if ZERO in args else mul(*(arg for arg in args if arg != ONE))
    if op == "neg" and args[0].op == "neg":
        return args[0].args[0]
    if op in ("div", "pow") and args[1] == ONE:
        return args[0]
    if op == "pow" and args[1] == ZERO:
        return ONE
    if op == "if" and args[0] in (ZERO, ONE):
        return args[1] if args[0] == ONE else args[2]
    if op == "if" and args[1] == args[2]:
        return args[1]
    if op in ("and", "or"):
        settles, idle = (ZERO, ONE) if op == "and" else (ONE, ZERO)
        rest = tuple(arg for arg in args if arg != idle)
        return settles if settles in rest else Node(op, rest) if rest[1:] else rest[0] if rest else idle
    if op == "not" and args[0] in (ZERO, ONE):
        return ONE if args[0] == ZERO else ZERO
    if op == "rel":
        if text in ("<", "<=") and (args[0] == MINUS_INFINITY or args[1] == INFINITY):
            return ONE
        left, right = map(number, args)
        if left is not None and right is not None:
            holds = {"<": left < right, "<=": left <= right, "=": left == right, "!=": left != right}[text]
            return ONE if holds else ZERO
    return node


def complement(chance: Node) -> Node:
    """One minus a probability, written so that it keeps its accuracy in the tail."""
    op, args, name = chance
    if op == "add" and len(args) == 2 and args[0] == ONE and args[1].op == "neg":
        return args[1].args[0]
    if op == "if":
        return Node("if", (args[0], complement(args[1]), complement(args[2])))
    if op == "fn" and name in _COMPLEMENTS:
        return fn(_COMPLEMENTS[name], *args)
    if op == "fn" and name == "expit":
        return fn(name, neg(args[0]))
    return folded(minus(ONE, chance))


def opposite(relation: Node) -> Node:
    """The relation that holds where this one does not."""
    sign = {"<": ">=", "<=": ">", "=": "!=", "!=": "="}[relation.text]
    return tree.relation(sign, *relation.args)


def conjuncts(condition: Node) -> list[Node]:
    """The conditions that must each hold."""
    if condition.op == "and":
        return [part for arg in condition.args for part in conjuncts(arg)]
    return [] if condition == ONE else [condition]


def positive_parts(node: Node) -> list[Node]:
    """What is taken to be positive where this must be, as are λ and Z in a rate λZ, and σ in a variance σ²."""
    if node.op in ("mul", "div") and not any(arg.op == "neg" for arg in node.args):
        return [part for arg in node.args for part in positive_parts(arg)]
    if node.op == "pow" and (node.args[0].op in ("sym", "const", "num") or number(node.args[1]) is None):
        return positive_parts(node.args[0])
    if node.op == "fn" and node.text == "sqrt":
        return positive_parts(node.args[0])
    if node.op in ("num", "const") or (node.op == "fn" and node.text in ("exp", "expit", "Phi", "Phibar", "Gamma")):
        return []
    return [node]


class Facts:
    """Inequalities that are taken as known, and what follows from chaining them."""

    def __init__(self, conditions: Iterable[Node]) -> None:
        parts = (part for condition in conditions for part in conjuncts(condition))
        self.pairs = [part.args for part in parts if part.op == "rel" and part.text in ("<", "<=")]

    def at_most(self, low: Node, high: Node, depth: int = 4) -> bool:
        """Whether low ≤ high is known."""
        if low in (high, MINUS_INFINITY) or high == INFINITY:
            return True
        first, second = number(low), number(high)
        if first is not None and second is not None:
            return first <= second
        keeps_sign = high.op in ("add", "mul", "div") or high[::2] == ("fn", "min")
        if low == ZERO and keeps_sign and all(self.at_most(ZERO, a, depth) for a in high.args):
            return True
        if low == ZERO and (parts := positive_parts(high)) != [high] and all(self.at_most(ZERO, p) for p in parts):
            return True
        if high.op == "add" and high.args[0] == low and all(self.at_most(ZERO, arg) for arg in high.args[1:]):
            return True
        return depth > 0 and any(b == high and self.at_most(low, a, depth - 1) for a, b in self.pairs)

    def most(self, *nodes: Node) -> Node:
        """The largest of several values."""
        kept: list[Node] = []
        for node in nodes:
            if not any(self.at_most(node, other) for other in kept):
                kept = [other for other in kept if not self.at_most(other, node)] + [node]
        return fn("max", *kept) if kept[1:] else kept[0]

    def least(self, *nodes: Node) -> Node:
        """The smallest of several values."""
        kept: list[Node] = []
        for node in nodes:
            if not any(self.at_most(other, node) for other in kept):
                kept = [other for other in kept if not self.at_most(node, other)] + [node]
        return fn("min", *kept) if kept[1:] else kept[0]


class Solution(NamedTuple):
    """A name's `value` where an expression equals a target, and its `slope` in the target.

    `direction` is 1 if the expression rises with the name, -1 if it falls, and 0 if that is not known.
    """

    value: Node
    slope: Node
    direction: int


def solved(node: Node, target: Node, name: str, facts: Facts) -> Solution | None:
    """Solve node = target for a name that occurs once, by undoing each operation in turn."""
    slope, direction = ONE, 1
    while node != tree.sym(name):
        places = [k for k, arg in enumerate(node.args) if name in tree.free_names(arg)]
        if len(places) != 1:
            return None
        inner = node.args[places[0]]
        others = node.args[: places[0]] + node.args[places[0] + 1 :]
        signs_known = all(facts.at_most(ZERO, other) for other in others)
        if node.op == "add":
            target, factor, sign = add(target, *map(neg, others)), ONE, 1
        elif node.op == "neg":
            target, factor, sign = neg(target), neg(ONE), -1
        elif node.op == "mul":
            target, factor, sign = div(target, mul(*others)), div(ONE, mul(*others)), int(signs_known)
        elif node.op == "div" and places == [0]:
            target, factor, sign = mul(target, *others), others[0], int(signs_known)
        elif node.op == "div":
            factor, sign = neg(div(others[0], power(target, TWO))), -(signs_known and facts.at_most(ZERO, inner))
            target = div(others[0], target)
        elif node.op == "pow" and places == [1]:
            scale = ONE if others[0] == Node("const", (), "e") else fn("log", others[0])
            target, factor, sign = div(fn("log", target), scale), div(ONE, mul(target, scale)), int(scale == ONE)
        elif node.op == "pow" and facts.at_most(ZERO, inner):
            root = power(target, div(ONE, others[0]))
            target, factor, sign = root, div(root, mul(others[0], target)), int(signs_known)
        elif node.op == "fn" and node.text == "sqrt":
            target, factor, sign = power(target, TWO), mul(TWO, target), 1
        elif node.op == "fn" and node.text in _INVERSES:
            factor, sign = _slope(_INVERSES[node.text], target), 1
            target = fn(_INVERSES[node.text], target)
        else:
            return None
        node, slope, direction = inner, mul(slope, factor), direction * sign
    return Solution(folded(target), folded(slope), direction)


def _slope(function: str, at: Node) -> Node:
    return {
        "log": div(ONE, at),
        "exp": fn("exp", at),
        "logit": div(ONE, mul(at, minus(ONE, at))),
        "expit": mul(fn("expit", at), fn("expit", neg(at))),
        "Phi": fn("phi", at),
        "probit": div(ONE, fn("phi", fn("probit", at))),
    }[function]


def integral_from_zero(node: Node, x: Node) -> Node | None:
    """Of a sum of powers of x and exponentials in it, which covers the usual hazards."""
    op, args, name = node[0], node[1], x.text
    if name not in tree.free_names(node):
        return mul(node, x)
    if op in ("add", "neg"):
        parts = [integral_from_zero(arg, x) for arg in args]
        return None if None in parts else Node(op, tuple(filter(None, parts)))
    factors = [part for factor in tree.factors(node) for part in conjuncts(factor)]
    for k, bound in enumerate(bound_on(name, factor, Facts([])) for factor in factors):
        if bound and (rest := integral_from_zero(mul(*factors[:k], *factors[k + 1 :]), x)):  # one piece of a hazard
            before = put(rest, {name: fn("min", x, fn("max", bound.limit, ZERO))})
            return minus(rest, before) if bound.side > 0 else before
    varying = [k for k, arg in enumerate(args) if name in tree.free_names(arg)]
    if (op == "mul" and len(varying) == 1) or (op == "div" and varying == [0]):
        part = integral_from_zero(args[varying[0]], x)
        return part and Node(op, (*args[: varying[0]], part, *args[varying[0] + 1 :]))
    is_exponential = node[::2] == ("fn", "exp") or (op == "pow" and args[0] == Node("const", (), "e"))
    if node != x and not is_exponential and not (op == "pow" and varying == [0]):
        return None
    inner = x if node == x else args[-1] if is_exponential else args[0]
    line = solved(inner, ZERO, name, Facts([])) if not tree.holds(inner, "pow", "fn") or inner == x else None
    if line is None or any(part.op == "div" and name in tree.free_names(part.args[1]) for part in tree.walk(inner)):
        return None
    if is_exponential:
        return folded(mul(line.slope, minus(node, put(node, {name: ZERO}))))
    if tree.holds(inner, "add", "neg"):
        return None
    exponent = TWO if node == x else args[1]
    is_less_one = exponent.op == "add" and exponent.args[-1] == neg(ONE)
    exponent = TWO if node == x else add(*exponent.args[:-1]) if is_less_one else add(exponent, ONE)
    return folded(div(mul(line.slope, power(inner, exponent)), exponent))


class Bound(NamedTuple):
    """A limit that a name lies above (`side` 1) or below (-1), and whether it may not equal it."""

    limit: Node
    side: int
    strict: bool

    def closed(self, *, whole: bool) -> Node:
        """The nearest value that is allowed, which for a `whole` number is not the limit of a strict bound."""
        if not whole:
            return self.limit
        rounding = "floor" if (self.side > 0) == self.strict else "ceil"
        value = number(self.limit)
        rounded = self.limit if value is not None and value.denominator == 1 else fn(rounding, self.limit)
        return folded(add(rounded, from_number(self.side * self.strict)))


def bound_on(name: str, condition: Node, facts: Facts) -> Bound | None:
    """An inequality as a bound on one of its names."""
    if condition.op != "rel" or condition.text not in ("<", "<="):
        return None
    low, high = condition.args
    is_high = name in tree.free_names(high)
    if is_high == (name in tree.free_names(low)):
        return None
    found = solved(high, low, name, facts) if is_high else solved(low, high, name, facts)
    if found is None or not found.direction:
        return None
    return Bound(found.value, found.direction if is_high else -found.direction, condition.text == "<")
