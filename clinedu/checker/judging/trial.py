"""One comparison of two trees, at seeded points of both signs, on many scales and in the tails.

Balls that do not overlap prove a difference. Agreement at every point is strong evidence, not proof.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, cycle, islice

from flint import arb, ctx

from clinedu.checker.judging import corners
from clinedu.checker.judging.counterexample import Counterexample
from clinedu.checker.trees import names, tree
from clinedu.checker.trees.conventions import as_relations, is_random
from clinedu.checker.trees.domains import Domain
from clinedu.checker.trees.functions import PIECEWISE
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.shapes import has_arrays
from clinedu.checker.trees.tree import INFINITY, LimitReached, Node
from clinedu.checker.values import arrays
from clinedu.checker.values.arrays import Value
from clinedu.checker.values.balls import NotReal, Pole
from clinedu.checker.values.point import Point, is_rough
from clinedu.checker.values.work import BITS, WORK, Budget, precision
from clinedu.errors import InputError

MOST_BITS = 16_384
LARGEST = arb(10) ** 100_000
_STYLES = ("moderate", "wide", "plus", "tails", "moderate", "extreme", "minus", "wide")
_ARITHMETIC = ("num", "const", "add", "mul", "neg", "div", "pow", "fn", "rel")
_GENERIC = ("moderate", "plus", "minus")


@dataclass(frozen=True)
class Comparison:
    """`outcome` is "equal", "different", "nowhere" (the left is real nowhere), "form" or "undecided".

    "form" means that the two are different kinds of thing, and `reason` says how. `narrower` is a point at which the
    right side is real and the left is not. After a difference, `trial` and its `witnesses` serve to look for the cause.
    """

    outcome: str
    points: int = 0
    counterexample: Counterexample | None = None
    narrower: Counterexample | None = None
    reason: str = ""
    trial: "Trial | None" = None
    witnesses: list[Point] = field(default_factory=list)


class Trial:
    """One comparison of two trees whose definitions have been written out."""

    def __init__(self, left: Node, right: Node, setting: Setting, budget: Budget) -> None:
        self.left, self.right, self.setting, self.budget = left, right, setting, budget
        self.up_to: str | None = None
        self.parameters: frozenset[str] = frozenset()
        self.conditions = [_for_every_index(condition, setting) for condition in setting.conditions]
        nodes = [*tree.walk(left), *tree.walk(right)]
        ops = {node.op for node in nodes}
        self.names = sorted(tree.free_names(left) | tree.free_names(right))
        self.constant = not self.names and "call" not in ops
        self.piecewise = bool(ops & {"rel", "if"}) or any(n.op == "fn" and n.text in PIECEWISE for n in nodes)
        self.rough = is_rough(left) or is_rough(right)
        self.random = "stat" in ops
        self.arrays = has_arrays([left, right], setting)
        self.differentiates = "diff" in ops
        moments = (part for node in nodes if node.op == "stat" for part in tree.walk(node))
        self.tests = {part for part in moments if part.op == "rel" and is_random(part, setting)}
        self.discrete = any(test.text in ("=", "!=") for test in self.tests)
        series = [n for n in (*nodes, *setting.simplexes, *self.conditions) if n.op in tree.OVER_AN_INDEX]
        limits = [limit for node in series for limit in node.args[1:]]
        limits += [limit for pair in setting.ranges.values() for limit in pair]
        self.lengths = frozenset().union(*map(tree.free_names, limits))
        self.bits = BITS

    @property
    def _is_dear(self) -> bool:
        return self.rough or self.random or self.arrays

    def allow(self, up_to: str | None, parameters: Collection[str]) -> None:
        """Let the two differ by a constant or a positive factor that is free of the parameters."""
        if up_to and not parameters:
            raise InputError(f"up_to={up_to!r} needs parameters=[...]: the names that the {up_to} is free of.")
        self.up_to, self.parameters = up_to, frozenset(parameters if up_to else ())
        used = {node.text for node in tree.walk(self.right)}
        used |= {names.base_of(name) for name in used}
        if up_to and not any(
            names.matching(a, b) is not None or names.matching(b, a) for a in parameters for b in used
        ):
            raise InputError(f"None of the parameters appears in the reference, so any {up_to} would pass.")

    def point(self, style: str, seed: int, **options: object) -> Point:
        """A sample point."""
        return Point(self.setting, style, seed, self.budget, lengths=self.lengths, **options)  # type: ignore[arg-type]

    def twin(self, point: Point) -> Point:
        """The same point with other values for the parameters."""
        return self.point(point.style, point.seed, fixed=point.fixed, redrawn=self.parameters)

    def admits(self, point: Point) -> bool:
        """Whether the point meets the joint constraints."""
        try:
            return all(point(condition) == 1 for condition in self.conditions)
        except NotReal:
            return False

    def sides(self, left: Node, right: Node, point: Point) -> tuple[Value, Value]:
        """Two values that are equal if the trees agree, up to what is allowed."""
        a, b = point(left), point(right)
        if not self.up_to:
            return a, b
        twin = self.twin(point)
        if self.up_to == "constant":
            return arrays.total([a, -twin(left)]), arrays.total([b, -twin(right)])
        return arrays.times(a, twin(right)), arrays.times(b, twin(left))

    def agree(self, left: Node, right: Node, point: Point) -> bool | None:
        """Whether the trees agree at a point, or None if even a higher precision cannot tell."""
        verdict = self._close(*self.sides(left, right, point), last=self.rough)
        if verdict is None and not self.rough:
            with precision(min(MOST_BITS, ctx.prec * (16 if self.constant else 4))):
                verdict = self._close(*self.sides(left, right, point), last=True)
        return verdict

    def _close(self, a: Value, b: Value, *, last: bool) -> bool | None:
        if self.arrays and (arrays.is_array(a) or arrays.is_array(b)):
            verdicts = {self._close(x, y, last=last) for x, y in _paired(a, b)}
            return False if False in verdicts else None if None in verdicts else True
        if not (a.is_finite() or b.is_finite()) and a == b:  # two limits that are infinite
            return True
        gap = a - b
        if gap != 0:
            return False
        radius = gap.rad()
        tolerance = arb(1e-9) if self.rough else arb((1, 96 - self.bits))
        if radius.is_zero() or radius < tolerance * b.abs_lower():
            return True
        return True if last and b.contains(0) and radius < tolerance * (1e-1 if self.rough else tolerance) else None

    def _landmarks(self) -> list[Fraction]:
        """The sizes of the constants in both trees, near which one may have a corner."""
        point, found = self.point("fixed", 0), set()

        def visit(node: Node) -> bool:
            fixed = all([visit(arg) for arg in node.args])  # noqa: C419  (every branch must be visited)
            if not fixed or node.op not in _ARITHMETIC or node == INFINITY or node.text in arrays.OPERATIONS:
                return False
            try:
                size = abs(point(node))
            except NotReal:
                return False
            if size > LARGEST or 0 < size < 1 / LARGEST:
                raise LimitReached("a number in it has more than 100,000 digits")
            if 1e-300 < size < 1e300:
                found.add(float(size))
            return True

        visit(self.left)
        visit(self.right)
        return [Fraction(size) for size in sorted(found) if self.piecewise or not 0.1 < size < 10][-12:]

    def _plan(self) -> Iterator[Point]:
        """The points that every comparison visits."""
        landmarks = self._landmarks()
        if self.constant:
            yield self.point("moderate", 0)
            return
        if self.random or self.arrays:  # each point is dear, and holds many random numbers
            styles = ("round", "round", *_GENERIC * 3, *["ties"] * 8 * bool(self.tests))
            yield from (self.point(style, seed) for seed, style in enumerate(styles))
            return
        smooth = not (self.piecewise and self.differentiates)  # a derivative must not be taken on a corner
        finite = any(self.setting.domain(name).values for name in self.names)
        if smooth:
            yield from (self.point("round", seed) for seed in range(2 if self.rough else 4))
        many = 6 if self.rough else 160 if self.piecewise or finite else 24
        for seed, style in enumerate(islice(cycle(_GENERIC if self.rough else _STYLES), many), 10):
            yield self.point(style, seed)
        if self.rough:
            return
        if self.piecewise and smooth:
            yield from (self.point("ties", seed) for seed in range(40))
        for seed, switch in enumerate(corners.switches(self.left, self.right) * 4 * (not self.setting.simplexes), 500):

            def at(fixed: dict[str, Fraction], seed: int = seed) -> Point:
                return self.point("moderate", seed, fixed=fixed)

            yield from map(at, corners.beside(switch, at))
        nudges = [Fraction(7, 3)]
        if self.piecewise:
            nudges += [Fraction(1)] * smooth + [1 + Fraction(1, 2**20), 1 - Fraction(1, 2**20)]
        free = [name for name in self.names if name not in self.lengths and name not in self.setting.ranges]
        seeds = count(1000)
        for name in free[:8] if not self.setting.simplexes else ():
            domain: Domain = self.setting.domain(name)
            for value in (sign * size * nudge for size in landmarks for nudge in nudges for sign in (1, -1)):
                value = Fraction(round(value)) if domain.kind.endswith("integer") else Fraction(float(value))
                if domain.holds(value):
                    yield self.point("wide" if next(seeds) % 3 == 0 else "moderate", next(seeds), fixed={name: value})

    def _points(self, tally: Counter[str], needed: int) -> Iterator[Point]:
        yield from self._plan()
        # A narrow domain or a joint constraint turns most points away, so draw on until enough have counted.
        for seed, style in enumerate(islice(cycle(_GENERIC if self._is_dear else _STYLES), 1500), 2000):
            if self.constant or tally["agreed"] >= (needed if self._is_dear else 20):
                return
            if tally["unknown"] > 60 or (tally["unreal"] + tally["pole"] > 200 and not tally["agreed"]):
                return
            yield self.point(style, seed)

    def _fit_precision(self, point: Point) -> None:
        """Raise the precision until no term of a sum is lost beside another, as 1e-100 is beside x."""
        point.spread = 0
        try:
            self.sides(self.left, self.right, point)
            if not point.spread < MOST_BITS - BITS:
                raise LimitReached("it adds terms whose sizes differ by more than 4,000 digits")
            self.bits = ctx.prec = BITS + int(point.spread) // 64 * 64
        finally:
            point.spread = None

    def run(self, *, explain: bool = True) -> Comparison:
        """Visit the points until one shows a difference. To `explain` it takes further points."""
        tally: Counter[str] = Counter()
        needed = 1 if self.constant else 4 if self.rough else 8 if self._is_dear else 10
        narrower = pole = None
        witnesses: list[Point] = []
        seen: set[tuple[Node, bool]] = set()
        try:
            for point in self._points(tally, needed):
                state = self._visit(point, first=not tally["agreed"])
                tally[state] += 1
                if self.random:
                    seen |= {(test, truth) for test, truths in point.chance.seen.items() for truth in truths}
                if state == "differed" and self.tests and not self.discrete and point.style == "ties":
                    return Comparison("undecided", reason="the two differ only if a threshold can be hit exactly")
                if state == "differed":
                    return self._difference(point) if explain else Comparison("different")
                if state == "agreed" and len(witnesses) < 12:
                    witnesses.append(point)
                elif state == "unreal" and narrower is None:
                    narrower = self.described(point)
                elif state == "pole" and point.style not in ("round", "ties"):
                    pole = self.described(point) if pole is None else pole
                    tally["generic pole"] += 1
        except LimitReached:
            if self.budget.left >= 0 or tally["agreed"] < (needed if self._is_dear else 28):
                raise
            self.budget.left = WORK / 10
        if narrower is None and 2 * tally["generic pole"] > tally["agreed"]:
            narrower = pole
        if self.left != self.right and any({(test, True), (test, False)} - seen for test in self.tests):
            return Comparison("undecided", reason="an event in it was never seen both to happen and not to")
        if tally["agreed"] >= needed:
            if self.up_to == "factor" and (flaw := self._not_positive(witnesses)):
                return Comparison("different", counterexample=self.described(flaw), reason="its factor is not positive")
            return Comparison("equal", tally["agreed"], narrower=narrower)
        if not tally["agreed"] and not tally["unknown"] and narrower is not None:
            return Comparison("nowhere", counterexample=narrower)
        if tally["outside"] == tally.total():
            return Comparison("undecided", reason="the reference has no real value on the stated domain")
        return Comparison("undecided", reason="too few points could be evaluated accurately")

    def _visit(self, point: Point, *, first: bool) -> str:
        if self.conditions and not (self.admits(point) and (not self.up_to or self.admits(self.twin(point)))):
            return "outside"
        try:
            verdict = self.agree(self.left, self.right, point)
            if verdict and first and not self.rough and point.style in ("round", *_GENERIC):
                self._fit_precision(point)
                if self.bits > BITS:
                    verdict = self.agree(self.left, self.right, point)
        except NotReal as error:
            try:
                values = self.sides(self.right, self.right, point)
                if not all(ball.is_finite() for value in values for ball in arrays.entries(value)):
                    return "outside"
            except NotReal:
                return "outside"
            return "pole" if isinstance(error, Pole) else "unreal"
        return "unknown" if verdict is None else "agreed" if verdict else "differed"

    def _not_positive(self, points: list[Point]) -> Point | None:
        """A point that shows the factor between the trees to be zero or negative throughout."""
        pairs = [(*_paired(point(self.left), point(self.right))[0], point) for point in points]
        signs = [(left * right, point) for left, right, point in pairs if right != 0]
        return signs[0][1] if signs and not any(sign > 0 for sign, _ in signs) else None

    def _difference(self, point: Point) -> Comparison:
        """The verdict for a point that differs, with further such points for finding the cause."""
        witnesses = [point]
        self.budget.left = max(self.budget.left, WORK / 10)
        try:
            if not self.constant and not self._is_plain(point):
                rounder = (self.point("round", seed) for seed in range(4, 8 if self.rough else 60))
                point = next(
                    (p for p in rounder if self._visit(p, first=False) == "differed" and self._is_plain(p)), point
                )
            others = (self.point(style, seed) for seed, style in enumerate(_GENERIC * 8, 10))
            usable = (p for p in others if self._visit(p, first=False) in ("agreed", "differed"))
            witnesses += islice(usable, 0 if self.constant else 1 if self.rough else 5)
        except LimitReached:
            pass
        self.budget.left = WORK / 5
        found = self.described(point)
        if self.up_to:
            found.second, found.ratio = self.described(self.twin(point)), self.up_to == "factor"
        return Comparison("different", counterexample=found, trial=self, witnesses=witnesses)

    def _is_plain(self, point: Point) -> bool:
        """Whether the point has round values, and the difference there shows in three figures."""
        if point.style not in ("round", "ties") or any(value.denominator > 100 for value in point.exact.values()):
            return False
        pairs = _paired(*self.sides(self.left, self.right, point))
        return any(abs(a - b) > 0.01 * (abs(a) + abs(b)) and 1e-4 < abs(a) + abs(b) < 1e6 for a, b in pairs)

    def _shown(self, side: Node, point: Point) -> Value | None:
        try:
            value = point(side)
            if not self._is_dear and value.rel_accuracy_bits() < 30:
                with precision(min(MOST_BITS, 4 * ctx.prec)):
                    return point(side)
            return value
        except NotReal:
            return None

    def described(self, point: Point) -> Counterexample:
        """The point, and both values there."""
        left, right = self._shown(self.left, point), self._shown(self.right, point)
        # The point also holds names that only the question's constraints mention.
        used = {part.text for side in (self.left, self.right) for part in tree.walk(side)}
        used |= {index for name in used for index in names.letters(name)}
        indexed = {names.base_of(name) for name in used if "_" in name or self.setting.domain(name).shape}
        found = Counterexample(
            (name, float(value))
            for name, value in sorted(point.exact.items())
            if name in used or ("_" in name and names.base_of(name) in indexed)
        )
        if left is not None and right is not None and (arrays.is_array(left) or arrays.is_array(right)):
            pairs = _paired(left, right)
            k = next((k for k, (a, b) in enumerate(pairs) if a != b), 0)
            row, column = divmod(k, max(arrays.shape_of(left)[1], arrays.shape_of(right)[1]))
            found.entry, (left, right) = (row + 1, column + 1), pairs[k]
        found.left, found.right = _as_float(left), _as_float(right)
        found.functions = tuple(sorted(point.functions))
        found.arrays = tuple(name for name in self.names if self.setting.domain(name).shape)
        found.random = tuple(name for name in self.names if self.setting.domain(name).random)
        return found


def _as_float(value: Value | None) -> float | None:
    if value is None:
        return None
    ball = arrays.entries(value)[0]
    return 0.0 if ball.is_finite() and ball.contains(0) else float(ball)


def _paired(a: Value, b: Value) -> list[tuple[arb, arb]]:
    """The entries of two values, place by place. A plain 0 fits any shape."""
    first, second = arrays.entries(a), arrays.entries(b)
    if arrays.shape_of(a) == arrays.shape_of(b):
        return list(zip(first, second, strict=True))
    if len(first) == 1 and a.is_zero():
        return [(a, entry) for entry in second]
    if len(second) == 1 and b.is_zero():
        return [(entry, b) for entry in first]
    raise NotReal


def _for_every_index(condition: Node, setting: Setting) -> Node:
    """A condition on x_i holds for each i."""
    condition = as_relations(setting.expanded(condition))
    for index in sorted(tree.free_indices(condition) & {*"ijkl", *setting.ranges}):
        condition = Node("prod", (condition, *setting.ranges.get(index, (tree.ONE, tree.sym("n")))), index)
    return condition
