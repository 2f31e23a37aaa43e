"""Whether one side of a chain equals the next, given what came before.

A link is confirmed if it holds on any reasonable reading of the context. It is accused only if it fails on all of
them, and either one small change would mend it, or every symbol in it has a known meaning.
"""

from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import NamedTuple

from clinedu.checker.feedback.evidence import change_in_words
from clinedu.checker.feedback.slips import edited, slip_in
from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.trial import Comparison
from clinedu.checker.trees import shapes, tree
from clinedu.checker.trees.names import base_of, unaccented
from clinedu.checker.trees.tree import INFINITY, ONE, TWO, ZERO, LimitReached, Node, add, div, mul, neg, num
from clinedu.checker.values.point import is_rough
from clinedu.checker.values.work import WORK, Budget
from clinedu.errors import InputError
from clinedu.solutions import rewrites
from clinedu.solutions.context import Context
from clinedu.solutions.facts import Fact, is_nameable
from clinedu.solutions.rewrites import Rewrite

_MOST_REPAIRS = 60


class Finding(NamedTuple):
    """`status` is "right", "wrong" or "undecided". It is `tainted` if it rests on something that came after a slip."""

    status: str
    message: str = ""
    tainted: bool = False
    cause: str | None = None
    counterexample: dict[str, float] | None = None


class Way(NamedTuple):
    """One reading of the context: which nodes are written out, how else it is rewritten, and what is supposed.

    The rewrites apply to both sides, or to the one whose place is `only`.
    """

    wanted: Callable[[Node], bool] | None = None
    earliest: bool = False
    rewrites: tuple[Rewrite, ...] = ()
    only: int | None = None
    by_law: bool = False
    independent: bool = False
    conditions: bool = True
    skip: tuple[Fact, ...] = ()
    stated_first: bool = False  # whether a moment that the text gives is used before the law


class Links:
    """Judges links in one context, within one budget."""

    def __init__(self, context: Context, budget: Budget) -> None:
        self.context, self._whole = context, budget
        self._dear = Budget(budget.left / 2, budget)  # so that integrals never starve the plain algebra after them
        self._cheap_share = self._dear_share = budget

    def renew(self) -> None:
        """Start on another claim, with its own share of the work."""
        self._cheap_share, self._dear_share = Budget(6 * WORK, self._whole), Budget(6 * WORK, self._dear)

    def _written_out(self, sides: tuple[Node, Node], way: Way, used: list[Fact]) -> tuple[Node, Node]:
        facts, found = self.context.facts, []
        for k, side in enumerate(sides):
            if way.rewrites and way.wanted:
                side = facts.expanded(side, lambda node: way.stated_first or node.op != "stat", used)
                side = self.context.usual(side)
            for rewrite in way.rewrites if way.only in (None, k) else ():
                side = rewrite(side)
            if way.wanted:
                side = self.context.usual(facts.expanded(side, way.wanted, used, skip=way.skip, earliest=way.earliest))
            found.append(side)
        return found[0], found[1]

    def _compared(self, sides: tuple[Node, Node], way: Way, *, explain: bool = False, **rules: object) -> Comparison:
        if sides[0] == sides[1]:
            return Comparison("equal")
        if tree.holds(sides[0], "pm") and tree.holds(sides[1], "pm"):
            each = [
                self._compared(pair, way, explain=explain)
                for pair in zip(*map(tree.with_each_sign, sides), strict=True)
            ]
            return next((found for found in each if found.outcome != "equal"), each[0])
        budget = self._dear_share if any(map(is_rough, sides)) or way.independent else self._cheap_share
        try:
            budget.spend(3000 + 40 * sum(1 for side in sides for _ in tree.walk(side)))
            (old, new), setting = self.context.typed(
                list(sides), independent=way.independent, conditions=way.conditions
            )
            return compare(new, old, setting, budget=Budget(3 * WORK, budget), explain=explain, **rules)  # type: ignore[arg-type]
        except shapes.Mismatch:
            return Comparison("undecided", reason="the shapes of its vectors and matrices are not clear")
        except (LimitReached, InputError) as limit:
            return Comparison("undecided", reason=str(limit))

    def _ways(self, old: Node, new: Node) -> Iterator[Way]:
        """From the reading that assumes least to those that assume most."""
        context = self.context
        shared = {part for part in tree.walk(old) if is_nameable(part)} & set(tree.walk(new))
        ways = [
            Way(),
            Way(lambda node: node not in shared),
            Way(lambda node: node.op != "stat"),
            Way(lambda node: True),
        ]
        ways += [way._replace(earliest=True) for way in ways[1:]]
        yield from ways
        every = [part for side in (old, new, *self._written_out((old, new), ways[2], [])) for part in tree.walk(side)]
        ops, calls = {part.op for part in every}, {base_of(part.text) for part in every if part.op == "call"}
        if "stat" in ops and context.independence:
            yield from (way._replace(independent=True) for way in ways)
        if "stat" in ops and context.moments:
            yield ways[2]._replace(
                rewrites=(rewrites.standardised(context.moments),), independent=bool(context.independence)
            )
        if "stat" in ops and context.laws:
            yield ways[3]._replace(rewrites=(rewrites.by_law(context.laws),), by_law=True)
            yield ways[3]._replace(rewrites=(rewrites.by_law(context.laws),), stated_first=True)
        if any(part in context.hypotheses for part in every):
            yield from (
                way._replace(rewrites=(lambda side: tree.replaced(side, context.hypotheses),)) for way in ways[:4:3]
            )
        if "prod" in ops:
            yield from (
                way._replace(rewrites=(rewrites.short_products,), only=k)
                for way in (ways[0], ways[3])
                for k in (None, 0, 1)
            )
        if "anti" in ops:
            for ends in ((ZERO, INFINITY), (ZERO, ONE), (neg(INFINITY), INFINITY)):
                yield ways[3]._replace(rewrites=(rewrites.short_products, rewrites.definite(*ends)))
        if any("point" in part.text for part in every):
            yield Way(rewrites=(rewrites.over_spaces, *[rewrites.factorised] * bool(context.independence)))
        if calls & {"f", "F", "Finv", "Q", "g", "ginv"}:
            for way, discrete, rising in product((ways[0], ways[3]), (False, True), context.directions):
                changes = (
                    rewrites.with_distributions(discrete=discrete),
                    rewrites.concrete(rising=rising, discrete=discrete),
                )
                yield from (way._replace(rewrites=chosen) for chosen in (changes[:1], changes))
        used: list[Fact] = []
        self._written_out((old, new), ways[3], used)
        for fact in list(dict.fromkeys(used))[:8]:  # one fact may belong to another case, or another part of the proof
            yield ways[3]._replace(skip=(fact,))
        if context.conditions:
            yield from (way._replace(conditions=False) for way in (ways[0], ways[3]))

    def _readings(self, old: Node, new: Node) -> Iterator[tuple[Way, tuple[Node, Node], list[Fact]]]:
        seen = set()
        try:
            for way in self._ways(old, new):
                used: list[Fact] = []
                sides = self._written_out((old, new), way, used)
                if (key := (sides, way.independent, way.conditions)) not in seen:
                    seen.add(key)
                    yield way, sides, used
        except LimitReached:
            return

    def confirms(self, old: Node, new: Node, **rules: object) -> Finding | None:
        """That the two are equal, if they are on some reading."""
        tries = [
            (pair, way, used)
            for way, sides, used in self._readings(old, new)
            for pair in ([sides] if rules else [*narrowed(*sides), sides])
        ]
        tried = set()
        for pair, way, used in sorted(tries, key=lambda attempt: any(map(is_rough, attempt[0]))):
            if (key := (pair, way.independent, way.conditions)) not in tried:
                tried.add(key)
                if self._compared(pair, way, **rules).outcome == "equal":  # type: ignore[arg-type]
                    # Two rare events can agree at every point tried, only because neither happens.
                    if (
                        used
                        and any(part[::2] == ("stat", "P") for part in tree.walk(new))
                        and self._repair(old, new, Way())
                    ):
                        return None
                    how = "By what came before" if used else "As an identity"
                    return Finding(
                        "right", f"{how}, it holds at every point tried.", any(fact.tainted for fact in used)
                    )
        return None

    def judge(self, old: Node, new: Node, *, cautious: bool = False) -> Finding:
        """The finding on a link that is not confirmed. A `cautious` one accuses only what a small change would mend."""
        if tree.holds(add(old, new), "stat") and not self.context.independence:
            way = Way(lambda node: node.op != "stat", independent=True)
            if self._compared(self._written_out((old, new), way, []), way).outcome == "equal":
                return Finding(
                    "undecided", "It holds for an independent sample, but the text has not said that it is one."
                )
        readings = list(islice(self._readings(old, new), 14))
        results = [(way, self._compared(sides, way, explain=True)) for way, sides, _ in readings]
        differing = [
            (way, found) for way, found in results if found.outcome == "different" and found.counterexample is not None
        ]
        for way, found in results:
            if (found.outcome == "different" or self._differs_within(old, new, way)) and (
                repair := self._repair(old, new, way)
            ):
                at = found.counterexample if found.outcome == "different" else None
                return Finding(
                    "wrong", f"{repair[1]} {change_in_words(at) if at else ''}".strip(), False, repair[0], at
                )
        by_law = [
            (way, sides)
            for way, sides, _ in readings
            if way.by_law and not any(tree.holds(s, "stat", "call") for s in sides)
        ]
        if by_law:  # the law settles every moment, so no other reading is needed
            differing = [(way, found) for way, found in differing if way is by_law[0][0]]
            names = {base_of(name) for name in tree.used_names(add(old, new, *by_law[0][1]))}
            stated = {base_of(name) for law in self.context.laws.values() for name in tree.free_names(law)}
            is_clear = not names & self.context.murky and names - stated - self.context.random <= {
                base_of(n) for n in tree.free_names(old)
            }
        else:
            fullest = next(
                (sides for way, sides, _ in readings[::-1] if not (way.skip or way.earliest or way.rewrites)),
                (old, new),
            )
            is_clear = len(differing) == len(results) and not cautious and self._is_clear(*fullest)
        if differing and is_clear:
            found = differing[min(3, len(differing) - 1)][1]
            cause, advice = slip_in(found) or (None, "")
            assert found.counterexample is not None
            return Finding(
                "wrong", f"{advice} {change_in_words(found.counterexample)}".strip(), False, cause, found.counterexample
            )
        reason = next((found.reason for _, found in results[::-1] if found.outcome == "undecided"), "")
        return Finding(
            "undecided", f"Not checked, because {reason or 'it may rest on something that is said only in words'}."
        )

    def _differs_within(self, old: Node, new: Node, way: Way) -> bool:
        """Whether the parts that changed, such as two integrands, are unequal."""
        pairs = narrowed(*self._written_out((old, new), way, []))
        return any(self._compared(pair, way).outcome == "different" for pair in islice(pairs, 1))

    def _is_clear(self, old: Node, new: Node) -> bool:
        """Whether every symbol's meaning is known, so that nothing unstated could make the two equal."""
        names = [{base_of(name) for name in tree.used_names(side)} for side in (old, new)]
        every = names[0] | names[1]
        is_plain = not any(tree.holds(side, "call", "anti", "lim", "if") for side in (old, new))
        has_estimates = any(unaccented(name)[1] for name in every)
        if not is_plain or has_estimates or every & self.context.murky or names[1] - {"n"} - names[0]:
            return False
        # A name that has gone may be zero by some hypothesis, unless it had cancelled anyway.
        gone = {
            name: mul(TWO, tree.sym(name)) for name in tree.free_names(old) if base_of(name) not in {*names[1], "n"}
        }
        return self._compared((old, tree.substituted(old, gone)), Way()).outcome == "equal"

    def _repair(self, old: Node, new: Node, way: Way) -> tuple[str, str] | None:
        """The one small change to the new side that makes it equal the old."""
        try:
            tries = (
                (kind, advice, changed) for kind, (edit, advice) in _REPAIRS.items() for changed, _ in edited(new, edit)
            )
            for kind, advice, changed in islice(tries, _MOST_REPAIRS):
                sides = self._written_out((old, changed), way, [])
                pairs = list(narrowed(*sides))
                pairs = pairs[:1] if pairs and is_rough(sides[0]) and not is_rough(pairs[0][0]) else [*pairs[:1], sides]
                if any(self._compared(pair, way).outcome == "equal" for pair in pairs):
                    return kind, advice
        except LimitReached:
            pass
        return None


def narrowed(old: Node, new: Node) -> Iterator[tuple[Node, Node]]:
    """Smaller pairs, the smallest first, whose equality is enough: two integrands, say, or all but a common factor."""
    pair = None
    if old.op == new.op and old.op in ("add", "mul"):
        start = 0
        while start < min(len(old.args), len(new.args)) - 1 and old.args[start] == new.args[start]:
            start += 1
        a, b = list(old.args[start:]), list(new.args[start:])
        while a[1:] and b[1:] and a[-1] == b[-1]:
            del a[-1], b[-1]
        join = add if old.op == "add" else mul
        pair = (join(*a), join(*b)) if len(a) < len(old.args) else None
    elif old[::2] == new[::2] and len(old.args) == len(new.args) and old.op not in ("rel", "mat"):
        unlike = [(a, b) for a, b in zip(old.args, new.args, strict=True) if a != b]
        pair = unlike[0] if len(unlike) == 1 and unlike[0][0].op != "given" else None
    pair = pair or _integrands(old, new)
    if pair and (tree.holds(old, "int", "anti", "lim", "stat", "call", "normal") or is_rough(old)):
        yield from narrowed(*pair)
        yield pair


def _under_one_sign(node: Node, limits: list[tuple[Node, ...]]) -> Node | None:
    """The integrand of a sum of multiples of integrals, each of whose limits is added to `limits`."""
    if node.op == "int" and not tree.free_names(node) & {"variable"}:
        limits.append(node.args[1:])
        return tree.substituted(node.args[0], {node.text: tree.sym("variable")})
    holding = [k for k, arg in enumerate(node.args) if tree.holds(arg, "int")]
    is_linear = (node.op in ("mul", "neg") and len(holding) == 1) or (node.op == "div" and holding == [0])
    if not (is_linear or (node.op == "add" and len(holding) == len(node.args))):
        return None
    args = [_under_one_sign(arg, limits) if k in holding else arg for k, arg in enumerate(node.args)]
    return None if None in args else Node(node.op, tuple(filter(None, args)))


def _integrands(old: Node, new: Node) -> tuple[Node, Node] | None:
    limits: list[tuple[Node, ...]] = []
    a, b = _under_one_sign(old, limits), _under_one_sign(new, limits)
    return (a, b) if a and b and len(set(limits)) == 1 and not tree.holds(tree.add(a, b), "if") else None


def _signs(node: Node) -> Iterator[Node]:
    for k, term in enumerate(node.args if node.op == "add" else ()):
        if term.op != "neg":
            yield add(*node.args[:k], neg(term), *node.args[k + 1 :])
    if node.op == "neg":
        yield node.args[0]
    if node[::2] == ("fn", "exp") and node.args[0].op != "neg":
        yield node._replace(args=(neg(node.args[0]),))


def _powers(node: Node) -> Iterator[Node]:
    if node.op == "pow" and node.args[1].text.isdigit() and node.args[1].op == "num":
        for step in (-1, 1):
            yield tree.power(node.args[0], num(abs(int(node.args[1].text) + step)))


def _squares(node: Node) -> Iterator[Node]:
    if node.op == "sym":
        yield tree.power(node, TWO)


def _factors(node: Node) -> Iterator[Node]:
    if node.op == "num" and node not in (tree.ZERO, ONE):
        yield from (div(node, TWO), mul(TWO, node))


_REPAIRS = {
    "sign": (_signs, "One term seems to have the wrong sign."),
    "power": (_powers, "Check your powers."),
    "factor": (_factors, "One term seems to be out by a factor of 2."),
    "square": (_squares, "A square seems to be missing."),
}
