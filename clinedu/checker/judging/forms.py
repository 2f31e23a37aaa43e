"""Answers that are not one value: a law, an interval, a set of values, an inequality, or equations."""

from collections.abc import Callable, Iterable
from itertools import permutations

from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.equations import same_solutions
from clinedu.checker.judging.trial import Comparison
from clinedu.checker.reading import laws, text
from clinedu.checker.trees import tree
from clinedu.checker.trees.domains import Domain
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.shapes import has_arrays
from clinedu.checker.trees.tree import Node, fn, minus
from clinedu.checker.values.work import WORK, Budget

Compare = Callable[[Node, Node], Comparison]
"""Compares two plain values, under whatever rules apply."""

RIVALS = "It gives more than one value, where one is wanted."
_MOST_MATCHED = 4


def compare_forms(answer: Node, reference: Node, values: Compare, setting: Setting, budget: Budget) -> Comparison:
    """Compare two trees of any form."""
    if "law" in (answer.op, reference.op):
        return _laws(answer, reference, values, setting)
    if equations(reference) and equations(answer):
        return _systems(equations(answer), equations(reference), setting, budget)
    if "list" in (answer.op, reference.op) and has_arrays([answer, reference], setting):
        return values(answer, reference)
    if reference.op == "list" and reference.text != "{}":
        return _entries(answer, reference, values)
    wanted, given = alternatives(reference), alternatives(answer)
    if len(wanted) > 1:
        ends = _ends(answer) if tree.holds(reference, "pm") else None
        return _sets(ends or given, wanted, values)
    if len(given) > 1:
        found = _all(values(node, reference) for node in given)
        return found if found.outcome in ("equal", "undecided") else Comparison("form", reason=RIVALS)
    if answer.op == "list" and tree.is_condition(reference):
        unknown = tree.free_names(reference) - tree.free_names(answer)
        if len(unknown) == 1:
            return values(Node("in", (tree.sym(min(unknown)), answer)), reference)
    return Comparison("form", reason=RIVALS) if answer.op == "list" else values(answer, reference)


def alternatives(node: Node) -> list[Node]:
    """The values that a set, or a tree with ±, stands for."""
    members = node.args if node.op == "list" and node.text == "{}" else (node,)
    return [value for member in members for value in tree.with_each_sign(member)]


def equations(node: Node) -> list[Node]:
    """The equations that a tree states, if it states nothing else."""
    parts = list(node.args) if node.op == "and" else [node]
    return parts if all(part[::2] == ("rel", "=") for part in parts) else []


def _all(comparisons: Iterable[Comparison]) -> Comparison:
    """The first difference, or else the first doubt, or else agreement."""
    kept = Comparison("undecided", reason="nothing was given")
    for k, found in enumerate(comparisons):
        if found.outcome not in ("equal", "undecided"):
            return found
        if not k or kept.outcome == "equal":
            kept = found
    return kept


def _laws(answer: Node, reference: Node, values: Compare, setting: Setting) -> Comparison:
    if answer.op != reference.op:
        return Comparison("form", reason="A distribution is wanted." if reference.op == "law" else "A value is wanted.")
    if answer.text == reference.text and len(answer.args) == len(reference.args):
        return _all(values(*pair) for pair in zip(answer.args, reference.args, strict=True))
    discrete = {laws.LAWS[law.text].discrete for law in (answer, reference)}
    if len(discrete) == 1:  # one law can be a case of another, as Gamma(1, λ) is of the exponential
        at, wider = tree.sym("value"), setting.copy()
        at = at if True in discrete else tree.add(at, fn("sqrt", tree.TWO))  # never quite at an end of the support
        wider.domains["value"] = Domain("nonnegative_integer" if discrete.pop() else "real")
        mine, wanted = (text.of_law(law, "density", at, supported=True) for law in (answer, reference))
        found = compare(mine, wanted, wider)
        if found.outcome in ("equal", "undecided"):
            return found
    return Comparison("form", reason="It is not the right family of distributions.")


def _ends(node: Node) -> list[Node] | None:
    """The lower and upper ends of an interval, however it is written."""
    node = node.args[1] if node.op == "in" else node
    if node.op == "list" and node.text != "{}":
        return list(node.args)
    if node.op == "and" and len(node.args) == 2 and all(part.text in ("<", "<=") for part in node.args):
        for first, second in (node.args, node.args[::-1]):
            if first.args[1] == second.args[0]:
                return [first.args[0], second.args[1]]
    return None


def _entries(answer: Node, reference: Node, values: Compare) -> Comparison:
    given = _ends(answer)
    if given is None and tree.holds(answer, "pm"):
        return _sets(alternatives(answer), list(reference.args), values)
    unknown = tree.free_names(answer) - tree.free_names(reference)
    if given is None and tree.is_condition(answer) and len(unknown) == 1:
        return values(answer, Node("in", (tree.sym(min(unknown)), reference)))
    if given is None or len(given) != len(reference.args):
        return Comparison("form", reason=f"{len(reference.args)} values are wanted, in order.")
    found = _all(values(*pair) for pair in zip(given, reference.args, strict=True))
    if found.outcome != "equal" or answer.op != "list":
        return found
    ends = zip(answer.text, reference.text, (given[0], given[-1]), strict=True)
    if all(mine == theirs or tree.INFINITY in tree.walk(end) for mine, theirs, end in ends) or len(given) != 2:
        return found
    if {answer.text, reference.text} == {"()", "[]"}:
        return Comparison("undecided", reason="the ends are right, but one interval is open and the other closed")
    return Comparison("form", reason="The ends are right. Check which of them belong to the interval.")


def _sets(given: list[Node], wanted: list[Node], values: Compare) -> Comparison:
    if len(given) != len(wanted):
        return Comparison("form", reason=f"It has too {'few' if len(given) < len(wanted) else 'many'} values.")
    if len(given) == 2:  # which is the larger may change from point to point
        return _all(values(fn(end, *given), fn(end, *wanted)) for end in ("min", "max"))
    return _matched(given, wanted, values)


def _matched(given: list[Node], wanted: list[Node], same: Compare) -> Comparison:
    """Whether the two lists can be paired off."""
    if len(given) > _MOST_MATCHED:
        return Comparison("undecided", reason=f"no more than {_MOST_MATCHED} values or equations are matched")
    table = {(a, b): same(a, b) for a in given for b in wanted}
    orders = [_all(table[pair] for pair in zip(order, wanted, strict=True)) for order in permutations(given)]
    return min(orders, key=lambda found: {"equal": 0, "undecided": 1}.get(found.outcome, 2))


def same_equation(new: Node, old: Node, setting: Setting, budget: Budget) -> Comparison:
    """Whether two equations have the same solutions, whichever name is taken for the unknown."""
    residuals = [minus(*equation.args) for equation in (new, old)]
    names = sorted(frozenset().union(*(tree.free_names(setting.expanded(node)) for node in residuals)))
    found = [same_solutions(residuals[0], residuals[1], name, setting, budget) for name in names[:_MOST_MATCHED]]
    decided = [one for one in found if one.outcome != "undecided"]
    return _all(decided or found)


def _systems(given: list[Node], wanted: list[Node], setting: Setting, budget: Budget) -> Comparison:
    if len(given) != len(wanted):
        return Comparison("form", reason=f"It has too {'few' if len(given) < len(wanted) else 'many'} equations.")
    solved = [_solution(system) for system in (given, wanted)]
    if len(given) > 1 and solved[0] and solved[1] and set(solved[0]) == set(solved[1]):
        return _all(
            compare(solved[0][name], value, setting, budget=Budget(WORK, budget)) for name, value in solved[1].items()
        )
    for solution, system in zip(solved, (wanted, given), strict=True):
        if solution and len(given) > 1:
            return _solves(solution, system, setting, budget)
    found = _matched(given, wanted, lambda new, old: same_equation(new, old, setting, budget))
    if found.outcome == "equal" or len(given) == 1:
        return found
    return Comparison("undecided", reason="the two sets of equations do not pair off, and neither is solved")


def _solution(system: list[Node]) -> dict[str, Node]:
    """The value of each unknown, if that is all that the equations state."""
    found = {left.text: right for left, right in (equation.args for equation in system) if left.op == "sym"}
    explicit = len(found) == len(system) and not any(tree.free_names(value) & set(found) for value in found.values())
    return found if explicit else {}


def _solves(solution: dict[str, Node], system: list[Node], setting: Setting, budget: Budget) -> Comparison:
    """Whether this is the one solution of the system. That can be shown only for a linear one."""

    def values(left: Node, right: Node) -> Comparison:
        return compare(left, right, setting, budget=Budget(WORK, budget))

    found = _all(values(*(tree.substituted(side, solution) for side in equation.args)) for equation in system)
    slopes = tree.matrix([[tree.derivative(minus(*equation.args), name) for name in solution] for equation in system])
    numbers = setting.copy()
    numbers.domains |= {name: setting.domain(name) for name in tree.free_names(slopes)}
    if found.outcome != "equal":
        return found
    linear = (
        compare(slopes, tree.substituted(slopes, solution), numbers, budget=Budget(WORK, budget)).outcome == "equal"
    )
    if linear and compare(fn("det", slopes), tree.ZERO, numbers, budget=Budget(WORK, budget)).outcome == "different":
        return found
    return Comparison("undecided", reason="it solves the equations, but they may have other solutions")
