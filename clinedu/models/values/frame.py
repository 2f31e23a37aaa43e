"""The value of a tree, for a whole batch of data sets or parameter values at once.

A value's last axis is the batch, and has length 1 where all share it. A family such as Y_ij is stored with its
indices first. Each sum or integral that is entered adds an axis in front, so numpy's broadcasting does the loops.
"""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.models.specification import Specification, Unsupported
from clinedu.models.values import arrays, quadrature
from clinedu.models.values.arrays import Array
from clinedu.models.values.functions import COSTS, FUNCTIONS, LOGS

MOST_AT_ONCE = 3_000_000
_CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf, "I": arrays.IDENTITY}
_OF_ARRAYS = ("transpose", "prime", "inv", "tr", "det", "norm", "diag", "rank", "eye", "ones", "entry", "multinormal")
_REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "most": np.maximum, "least": np.minimum}
_EXACTLY: dict[str, np.ufunc] = {"<": np.less, "<=": np.less_equal, "=": np.equal, "!=": np.not_equal}
_STEP_COST = 1500


class OutOfWork(LimitReached):
    """The allowance of work for one claim is spent."""


class TooLarge(LimitReached):
    """One array would take too much memory. A smaller batch may do."""


@dataclass
class Work:
    """An allowance of arithmetic, which unlike a clock gives the same verdict on any machine.

    `doubt` is the largest relative error of any numerical method used so far.
    """

    left: float = np.inf
    doubt: float = 1e-9

    def spend(self, amount: float) -> None:
        """Count some work, and stop if none is left."""
        self.left -= amount
        if self.left < 0:
            raise OutOfWork("it needs more arithmetic than one claim is allowed")

    def admit(self, error: float) -> None:
        """Record a method's relative error."""
        self.doubt = max(self.doubt, error)


class Scope(NamedTuple):
    """The names that enclosing sums and integrals bind, how many axes those add, and how many values they hold."""

    bound: Mapping[str, Any] = {}  # noqa: RUF012
    depth: int = 0
    size: int = 1

    def binding(self, name: str, values: np.ndarray) -> "Scope":
        """The scope within one more sum or integral."""
        return Scope({**self.bound, name: values}, self.depth + 1, self.size * len(values))

    def axis(self, values: np.ndarray) -> np.ndarray:
        """Some values, laid along the axis that the next sum or integral adds."""
        return values.reshape(-1, *[1] * (self.depth + 1))


TOP = Scope()


class Frame:
    """Values for a model's names. With `counts`, each row of a family stands for that many observations."""

    counts: np.ndarray | None = None

    def __init__(self, spec: Specification, values: dict[str, Any], work: Work) -> None:
        self.spec, self.values, self.work = spec, values, work
        self._memo: dict[Node, Any] = {}
        self._found: dict[str, Any] = {}

    @property
    def batch(self) -> int:
        """The length of the batch."""
        return max(map(batch_of, [*self.values.values(), 1.0 if self.counts is None else self.counts]))

    def varied(self, changes: Mapping[str, Any]) -> Self:
        """The same frame with some names given other values."""
        other = copy(self)
        other.values, other._memo = {**self.values, **changes}, {}
        return other

    def taken(self, members: Any) -> Self:
        """The frame for some members of the batch."""
        other = self.varied({name: chosen(value, members) for name, value in self.values.items()})
        other.counts = None if self.counts is None else chosen(self.counts, members)
        return other

    def whole(self, node: Node) -> int:
        """The value of a size."""
        return int(np.ravel(self.value(node))[0])

    def extent(self, name: str) -> tuple[int, ...]:
        """How many values each of a family's indices takes."""
        return tuple(self.whole(self.spec.ranges[axis]) for axis in self.spec.axes(name))

    def over(self, name: str) -> Scope:
        """The scope in which a tree takes a value for each member of a family, with its indices in order."""
        scope = TOP
        for axis, count in zip(self.spec.axes(name)[::-1], self.extent(name)[::-1], strict=True):
            scope = scope.binding(axis, scope.axis(_counting(count)))
        return scope

    def for_each(self, name: str, node: Node) -> Any:
        """A tree's value for each member of a family, stored as that family is."""
        value = self.value(node, self.over(name))
        if isinstance(value, Array):
            return value
        return np.broadcast_to(value, (*self.extent(name), batch_of(value)))

    def holds(self, condition: Node) -> np.ndarray:
        """For each member of the batch, whether a condition holds at every value of its free indices."""
        for index in sorted(tree.free_indices(condition) & set(self.spec.ranges) - set(self.values)):
            condition = Node("least", (condition, tree.ONE, self.spec.ranges[index]), index)
        return np.atleast_1d(self.value(condition) == 1)

    def value(self, node: Node, scope: Scope = TOP) -> Any:
        """A number, an array of numbers, or an `Array`. It is NaN where the tree has no value."""
        op = node.op
        if op == "sym":
            return self._named(node.text, scope)
        if op == "num":
            return np.float64(node.text)
        if op == "const":
            return _CONSTANTS[node.text]
        is_slow = op in tree.BINDERS or op in ("stat", "call") or (op == "pow" and bool(self.spec.shapes))
        if is_slow and not any(tree.mentions(node, name) for name in scope.bound):
            if node not in self._memo:
                self._memo[node] = self._computed(node, TOP)
            return self._memo[node]
        return self._computed(node, scope)

    def _computed(self, node: Node, scope: Scope) -> Any:
        op, args, name = node
        if op in tree.OVER_AN_INDEX:
            return self._series(node, scope, self.value)
        if op == "int":
            logged, sign = self._integral(node, scope, signed=True)
            return sign * np.exp(logged)
        if op == "diff":
            return self._derivative(node, scope)
        if op in ("stat", "call"):
            return self.statistic(node, scope) if op == "stat" else self.called(node, scope)
        if op == "mat":
            return arrays.assembled([[self.value(entry, scope) for entry in row.args] for row in args])
        if op == "fn" and name == "log":
            return self.log(args[0], scope)
        values = [self.value(arg, scope) for arg in args]
        if op == "list":
            return arrays.assembled([[value] for value in values])
        if any(isinstance(value, Array) for value in values) or (op == "fn" and name in _OF_ARRAYS):
            result = _of_arrays(node, values)
            self.work.spend(4 * _STEP_COST + 10 * np.size(result.data if isinstance(result, Array) else result))
            return result
        result = _of_numbers(node, values)
        cost = COSTS.get(name, 2) if op == "fn" else 3 if op == "pow" else len(args) / 2
        self.work.spend(_STEP_COST + np.size(result) * cost)
        return result

    def statistic(self, node: Node, scope: Scope) -> Any:
        """A moment or a probability. Frames that can draw samples give it."""
        raise Unsupported(f"it has {node.text}(...) in a place where that cannot be worked out")

    def called(self, node: Node, scope: Scope) -> Any:
        """A quantity such as the score. Frames that hold data give it."""
        raise Unsupported(f"it has {node.text} in a place where that cannot be worked out")

    def _named(self, name: str, scope: Scope) -> Any:
        if name in scope.bound:
            return scope.bound[name]
        if name not in self._found:
            found = self.spec.find(name)
            places = found and [found[1].get(axis, axis) for axis in self.spec.axes(found[0])]
            self._found[name] = (found[0], places) if found else (name, [])
        listed, places = self._found[name]
        indices = [self.index(place, scope) for place in places]
        if listed not in self.values:
            if listed not in self.spec.definitions:
                raise Unreadable(f"{plain_name(name)} has no value here.")
            own = dict(zip(self.spec.axes(listed), indices, strict=True))
            return self.value(self.spec.definitions[listed], scope._replace(bound=own))
        data = self.values[listed]
        if not indices:
            return data
        if len(indices) == 1 and len(indices[0]) == len(data) and indices[0].base is _counting(len(data)):
            return data.reshape(*indices[0].shape[:-1], -1)  # the whole family, which need not be copied
        rows = [np.asarray(index).astype(int)[..., 0] - 1 for index in indices]
        inside = reduce(
            np.logical_and, [(row >= 0) & (row < size) for row, size in zip(rows, data.shape, strict=False)]
        )
        value = data[tuple(row * inside for row in rows)]
        self.work.spend(_STEP_COST + value.size)
        return value if inside.all() else np.where(inside[..., None], value, np.nan)

    def index(self, place: str, scope: Scope) -> np.ndarray:
        """The value of one index, such as 2, i, n or i+1."""
        if place.isdigit():
            return np.array([float(place)])
        value = np.atleast_1d(self._named(place[0], scope))
        value = value + int(place[1:]) if place[1:] else value
        if value.shape[-1] > 1:
            raise Unsupported("it has a random index")
        return value

    def log(self, node: Node, scope: Scope = TOP) -> Any:
        """The log of a tree's value, found without forming products that would underflow."""
        op, args, name = node
        if op == "if":
            return _either(self.value(args[0], scope), self.log(args[1], scope), self.log(args[2], scope))
        if op == "prod":
            return self._series(node._replace(op="sum"), scope, self.log)
        if op == "fn" and name == "multinormal":
            factors = [self.value(factor, scope) for factor in tree.factors(args[2])]
            at, mean = self.value(args[0], scope), self.value(args[1], scope)
            self.work.spend(
                40 * _STEP_COST + 20 * self.batch + 3000 * max(batch_of(f) * isinstance(f, Array) for f in factors)
            )
            return arrays.log_normal_density(at, mean, *factors)
        if op == "fn" and name in LOGS:
            result = LOGS[name](*(self.value(arg, scope) for arg in args))
        elif op == "int":
            result = self._integral(node, scope, signed=False)[0]
        elif op == "sum" and name in self.spec.lines:  # over the values of a hidden variable
            result = np.logaddexp.reduce(self.terms(node, scope, self.log, -np.inf)[1], axis=0)
        elif op == "add" and all(arg.op in ("if", "mul", "int", "div") for arg in args):
            result = reduce(np.logaddexp, [self.log(arg, scope) for arg in args])
        elif op in ("mul", "div", "pow") and not any(map(self.spec.shape_of, args[:1] if op == "pow" else args)):
            result = self._log_of_product(node, scope)
        else:
            return self._plain_log(node, scope)
        self.work.spend(_STEP_COST + 2 * np.size(result))
        lost = np.isnan(result)
        if op in ("mul", "div", "pow", "add") and lost.any() and not tree.holds(node, "int", "prod", "sum"):
            return np.where(lost, self._plain_log(node, scope), result)  # as where two factors are negative
        return result

    def _plain_log(self, node: Node, scope: Scope) -> Any:
        value = self.value(node, scope)
        if isinstance(value, Array):
            raise Unsupported("it takes the log of an array")
        self.work.spend(_STEP_COST + 2 * np.size(value))
        return np.log(value)

    def _log_of_product(self, node: Node, scope: Scope) -> Any:
        if node.op == "pow":
            exponent = self.value(node.args[1], scope)
            return np.where(exponent == 0, 0.0, exponent * self.log(node.args[0], scope))
        logs = [self.log(arg, scope) for arg in node.args]
        if node.op == "div":
            return logs[0] - logs[1]
        result = reduce(np.add, logs)
        if np.isnan(result).any():  # a factor of zero settles it, whatever the others are
            return np.where(reduce(np.logical_or, [np.isneginf(log) for log in logs]), -np.inf, result)
        return result

    def _entering(self, node: Node, scope: Scope, count: int) -> None:
        if count * scope.size * self.batch > MOST_AT_ONCE:
            names = self.spec.listed(node) | self.spec.random_in(node) | tree.free_names(node)
            used = [*scope.bound.values(), *(self.values[name] for name in names if name in self.values)]
            if count * scope.size * max(map(batch_of, [1.0, *used])) > MOST_AT_ONCE:
                raise TooLarge("its sums and integrals have too many terms")

    def terms(self, node: Node, scope: Scope, of: Callable[..., Any], idle: float) -> tuple[np.ndarray, Any]:
        """The values that a sum's index takes, and the term at each, which is `idle` beyond the sum's limits."""
        low, high = (np.asarray(self.value(end, scope), dtype=float) for end in node.args[1:3])
        span = np.floor(high + 1e-9) - low + 1
        needed = np.nanmax(np.append(span, 1))
        if self.counts is not None and node.text not in self.spec.lines and needed > len(self.counts):
            span = needed = len(self.counts)
        count = int(needed) if needed < np.inf else 48
        while True:
            self._entering(node, scope, count)
            steps = scope.axis(np.arange(float(count)))
            values = of(node.args[0], scope.binding(node.text, low + steps))
            if isinstance(values, Array):
                raise Unsupported("it sums vectors or matrices over an index")
            values = np.broadcast_to(values, np.broadcast_shapes(np.shape(values), steps.shape))
            if np.any(span < count):
                values = np.where(steps < span, values, idle)
            if needed < np.inf:
                return low + steps, values
            logs = values if idle < 0 else np.log(np.abs(values - idle))
            unfinished = logs[-8:].max(axis=0) > logs.max(axis=0) - 30
            if not unfinished.any() or count > 3000:
                return low + steps, np.where(unfinished, np.nan, values)
            count *= 3

    def _series(self, node: Node, scope: Scope, of: Callable[..., Any]) -> Any:
        idle = {"sum": 0.0, "prod": 1.0, "most": -np.inf}.get(node.op, np.inf)
        terms = self.terms(node, scope, of, idle)[1]
        self.work.spend(6 * _STEP_COST + terms.size)
        if self.counts is not None and len(terms) == len(self.counts):
            counts = self.counts.reshape(len(terms), *[1] * scope.depth, -1)
            if node.op == "order":
                raise Unsupported("it has an order statistic of a growing sample")
            terms = terms * counts if node.op == "sum" else terms**counts if node.op == "prod" else terms
        if node.op != "order":
            return _REDUCTIONS[node.op].reduce(terms, axis=0)
        ranks = scope.axis(np.arange(1, len(terms) + 1)) == self.value(node.args[3], scope)
        return np.where(ranks.any(axis=0), np.where(ranks, np.sort(terms, axis=0), 0).sum(axis=0), np.nan)

    def nodes(self, node: Node, scope: Scope, log_size: Callable[..., Any]) -> quadrature.Nodes:
        """Where to take an integral's integrand."""
        self._entering(node, scope, quadrature.NODES)
        low, high = (self.value(end, scope) for end in node.args[1:])

        def at(x: np.ndarray) -> Any:
            logs = log_size(node.args[0], scope.binding(node.text, x))
            self.work.spend(30 * _STEP_COST + 25 * max(np.size(logs), x.size))
            return logs

        return quadrature.nodes_for(at, low, high, scope.depth + 1)

    def _integral(self, node: Node, scope: Scope, *, signed: bool) -> tuple[Any, Any]:
        """The log of an integral's size, and its sign. Where the rule is in doubt, as across a jump, it is NaN."""
        last: list[Any] = [1.0]

        def log_size(body: Node, inner: Scope) -> Any:
            last[0] = self.value(body, inner)
            return np.log(np.abs(last[0]))

        nodes = self.nodes(node, scope, log_size if signed else self.log)
        logged, sign, error = quadrature.log_total(nodes, np.sign(last[0]))
        self.work.admit(max(1e-7, float(np.max(np.where(error < 1e-3, error, 0))) / 5))
        backwards = self.value(node.args[1], scope) > self.value(node.args[2], scope)
        return np.where((error < 1e-3) & ~(backwards & signed), logged, np.nan), sign

    def _derivative(self, node: Node, scope: Scope) -> Any:
        body, at = node.args[0], self.value(node.args[1], scope)
        is_stored = node.text in self.values and not scope.depth and node.text not in scope.bound

        def moved(step: Any) -> Any:
            if is_stored:
                return self.varied({node.text: at + step}).value(body, scope)
            return self.value(body, scope._replace(bound={**scope.bound, node.text: at + step}))

        self.work.admit(1e-7)
        return (
            steady(lambda step: slope(moved, step * np.where(at == 0, 1, np.abs(at))), 1e-3, 1e-7)
            if is_stored
            else slope(moved, 1e-3 * np.where(at == 0, 1, np.abs(at)))
        )


@lru_cache(maxsize=8)
def _counting(count: int) -> np.ndarray:
    return np.arange(1.0, count + 1)


def slope(function: Callable[[Any], Any], h: Any) -> Any:
    """The derivative at 0, by a central difference of fourth order."""
    return (8 * (function(h) - function(-h)) - (function(2 * h) - function(-2 * h))) / (12 * h)


def steady(estimate: Callable[[float], Any], step: float, error: float) -> Any:
    """A derivative, which is NaN where halving the step changes it, as beside a corner or a boundary."""
    coarse, fine = estimate(step), estimate(step / 2)
    return np.where(np.abs(coarse - fine) <= error * np.maximum(np.abs(fine), 0.05) * 5, fine, np.nan)


def batch_of(value: Any) -> int:
    """The length of a value's batch."""
    return len(value.data) if isinstance(value, Array) else np.shape(value)[-1] if np.ndim(value) else 1


def rows_of(value: Any, count: int) -> np.ndarray:
    """A value with a row for each of its entries, and a column for each member of the batch."""
    value = np.moveaxis(value.data, 0, -1) if isinstance(value, Array) else np.atleast_1d(value)
    return np.broadcast_to(value, (*value.shape[:-1], count)).reshape(-1, count)


def chosen(value: Any, members: Any) -> Any:
    """A value for some members of its batch."""
    if batch_of(value) == 1:
        return value
    return Array(value.data[members], value.sizeless) if isinstance(value, Array) else value[..., members]


def _compared(sign: str, left: Any, right: Any) -> Any:
    """Values that differ only by rounding are equal, so that a mean of 1/3 is at most 1/3."""
    if any(np.ndim(side) == 0 and side == 0 for side in (left, right)) and np.isfinite(np.sum(left) + np.sum(right)):
        return _EXACTLY[sign](left, right).astype(float)  # nothing rounds to zero
    gap = right - left
    same = np.abs(gap) <= 1e-14 * np.minimum(np.abs(left), np.abs(right))
    same = (same & np.isfinite(gap)) | (left == right)
    holds = {"=": same, "!=": ~same}.get(sign, (gap > 0) & ~same if sign == "<" else (gap > 0) | same)
    return np.where(np.isnan(gap) & ~same, np.nan, holds)


def _either(condition: Any, then: Any, otherwise: Any) -> Any:
    """A condition that has no value, as where an estimate does not exist, chooses neither."""
    return np.where(condition == 1, then, np.where(condition == 0, otherwise, np.nan))


def _of_numbers(node: Node, values: list[Any]) -> Any:
    match node.op:
        case "add":
            return reduce(np.add, values)
        case "mul":
            product = reduce(np.multiply, values)
            switches = [value for value, arg in zip(values, node.args, strict=True) if tree.is_condition(arg)]
            return np.where(reduce(np.fmin, switches) == 0, 0.0, product) if switches else product
        case "neg":
            return -values[0]
        case "div":
            return np.divide(*values)
        case "pow":
            return np.asarray(values[0]) ** values[1]
        case "rel":
            return _compared(node.text, *values)
        case "and" | "or":
            settling, loose, strict = (0, np.fmin, np.minimum) if node.op == "and" else (1, np.fmax, np.maximum)
            return np.where(reduce(loose, values) == settling, settling, reduce(strict, values))
        case "not":
            return 1 - values[0]
        case "if":
            return _either(*values)
        case "fn" if node.text in FUNCTIONS:
            return FUNCTIONS[node.text](*values)
    what = {"lim": "a limit", "anti": "an integral without limits", "pm": "a ±", "law": "a law"}.get(node.op, "a set")
    raise Unsupported(f"it has {node.text if node.op == 'fn' else what} where a number is wanted")


def _of_arrays(node: Node, values: list[Any]) -> Any:
    match node.op:
        case "add" | "mul":
            return arrays.total(node.op, values)
        case "neg":
            return arrays.times(-1.0, values[0])
        case "div" if not isinstance(values[1], Array):
            return arrays.times(values[0], 1 / values[1])
        case "pow" if isinstance(values[0], Array):
            return arrays.raised(*values)
        case "fn":
            return arrays.applied(node.text, values)
    raise Unreadable("This divides by, compares or exponentiates a matrix. For an inverse, write ^(-1).", cause="shape")
