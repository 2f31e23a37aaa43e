"""What statistical notation takes for granted: x̄ is a mean, a capital inside E is random, and so on.

`settled` is the last step before two trees are evaluated. It gives back trees that hold no convention, and a setting
that states what each name is.
"""

from collections.abc import Sequence
from typing import NamedTuple

from clinedu.checker.trees import tree
from clinedu.checker.trees.domains import EVENT
from clinedu.checker.trees.names import base_of, indices, is_capital, joined, letters, parts, unaccented
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import ONE, Node, div, fn, minus, sym

_OF_A_LAW = ("f", "F", "S", "h", "H", "p", "M")


class Settled(NamedTuple):
    """`doubt` is any reason that a difference between the trees would not show either to be wrong."""

    nodes: list[Node]
    setting: Setting
    doubt: str = ""


def settled(nodes: Sequence[Node], setting: Setting) -> Settled:
    """The trees with their definitions and conventions written out."""
    found = [as_relations(setting.expanded(node)) for node in nodes]
    every = [part for node in found for part in tree.walk(node)]
    if usual := _usual_meanings(every, setting):
        found = [tree.replaced(node, usual) for node in found]
        every = [part for node in found for part in tree.walk(node)]
    if any(part.op == "diff" for part in every):
        found = [tree.rebuilt(node, _normal_slope) for node in found]
    if ranges := _implied_ranges(found, every, setting):
        setting = setting.copy()
        setting.ranges |= ranges
    if any(part.op == "stat" for part in every):
        setting = setting.copy()
        return Settled(found, setting, _declare_random(every, setting))
    return Settled(found, setting)


def _normal_slope(node: Node) -> Node:
    """φ′ and φ″ in closed form. They are common inside integrals, where a numerical derivative costs too much."""
    if node.op != "diff":
        return node
    body, at = node.args
    name = tree.sym(node.text)
    if body == tree.fn("phi", name):
        return tree.neg(tree.mul(at, tree.fn("phi", at)))
    is_second = body == tree.neg(tree.mul(name, tree.fn("phi", name)))
    return tree.mul(tree.minus(tree.mul(at, at), ONE), tree.fn("phi", at)) if is_second else node


def as_relations(node: Node) -> Node:
    """The tree with each "x in (a, b]" or "x in {a, b}" written as relations."""

    def written_out(part: Node) -> Node:
        if part.op != "in" or part.args[1].op != "list":
            return part
        element, (_, entries, brackets) = part.args
        if brackets == "{}" or len(entries) != 2:
            return Node("or", tuple(tree.relation("=", element, entry) for entry in entries))
        lower = tree.relation("<" if brackets[0] == "(" else "<=", entries[0], element)
        upper = tree.relation("<" if brackets[1] == ")" else "<=", element, entries[1])
        finite = [side for side in (lower, upper) if tree.INFINITY not in tree.walk(side)]
        return tree.all_of(*finite) if finite else ONE

    return tree.rebuilt(node, written_out) if tree.holds(node, "in") else node


def mean_of(body: Node, index: str, low: Node, high: Node) -> Node:
    """The average of `body` over an index."""
    count = high if low == ONE else tree.add(high, tree.neg(low), ONE)
    return div(Node("sum", (body, low, high), index), count)


def _usual_meanings(every: list[Node], setting: Setting) -> dict[Node, Node]:
    """x̄ beside the x_i, F̄ beside F, z_α beside a quantile, and the y of dy/dx."""
    usual: dict[Node, Node] = {}
    for part in every:
        if part.op == "diff" and part.args[0].op == "sym" and base_of(part.args[0].text) != base_of(part.text):
            if not setting.declared(part.args[0].text):
                usual[part.args[0]] = Node("call", (sym(part.text),), part.args[0].text)
        elif part.op not in ("sym", "call") or setting.declared(part.text):
            continue
        elif base_of(part.text).endswith("bar"):
            if meaning := _barred(part, every, setting):
                usual[part] = meaning
        elif part.text in ("z_alpha", "z_beta") and any(other[::2] == ("fn", "probit") for other in every):
            usual[part] = fn("probit", minus(ONE, sym(parts(part.text)[1])))
    return usual


def _barred(part: Node, every: list[Node], setting: Setting) -> Node | None:
    base, subscript, _ = parts(part.text)
    plain = unaccented(base)[0]
    if part.op == "call":
        return minus(ONE, part._replace(text=joined(plain, subscript))) if plain in ("F", "G") else None
    if subscript:
        return None
    for series in (other for other in every if other.op in tree.OVER_AN_INDEX):
        if f"{plain}_{series.text}" in tree.free_names(series.args[0]):
            limits = setting.ranges.get(series.text) or series.args[1:3]
            whole = limits[0] == ONE and not limits[1].args
            return mean_of(sym(f"{plain}_i"), "i", *(limits if whole else setting.ranges.get("i", (ONE, sym("n")))))
    family = any(other.op == "sym" and parts(other.text)[0] == plain and "_" in other.text for other in every)
    return mean_of(sym(f"{plain}_i"), "i", *setting.ranges.get("i", (ONE, sym("n")))) if family else None


def _implied_ranges(nodes: list[Node], every: list[Node], setting: Setting) -> dict[str, tuple[Node, Node]]:
    """A free j in β_j picks one of the β_l that a sum runs over, and is not a further variable."""
    series = [part for part in every if part.op in tree.OVER_AN_INDEX and not tree.free_indices(part.args[2])]
    if not series:
        return {}
    free = frozenset().union(*map(tree.free_indices, nodes)) & set("ijklm") - set(setting.ranges)
    found = {}
    for name in sorted({part.text for part in every if part.op in ("sym", "diff")}):
        for place, index in enumerate(indices(name)):
            for one in series if index[0] in free and index[0] in letters(name) else ():
                summed = (other for other in tree.free_names(one.args[0]) if base_of(other) == base_of(name))
                limits = one.args[1:3]
                if any(one.text in indices(other)[place : place + 1] for other in summed):
                    plain = not any(tree.mentions(limit, index[0]) or limit == tree.INFINITY for limit in limits)
                    found[index[0]] = (limits[0], limits[1]) if plain else (ONE, sym("n"))
    return found


def _events(node: Node) -> list[str]:
    """The bare names that stand for events in ``A and not B``."""
    if node.op == "sym":
        return [node.text]
    return [name for arg in node.args for name in _events(arg)] if node.op in ("and", "or", "not") else []


def _declare_random(every: list[Node], setting: Setting) -> str:
    """Say in the setting which names are random, and return any doubt."""
    moments = [part for part in every if part.op == "stat"]
    for moment in moments:
        if moment.text == "P" and (events := _events(moment.args[0])):
            given = moment.args[-1].args if moment.args[-1].op == "given" else ()
            events += [name for condition in given for name in _events(condition)]
            setting.domains |= {name: EVENT for name in events if not setting.domain(name).random}

    inside = sorted(frozenset().union(*map(tree.free_names, moments)))
    counts = {part.text for node in every if node.op in tree.OVER_AN_INDEX for part in (node, *node.args[1:])}
    inside = [name for name in inside if name not in counts]
    random = [name for name in inside if _looks_random(name, setting)]
    doubt = ""
    if not random:
        random = [name for name in inside if not setting.declared(name)] or inside
        if len({base_of(name) for name in random}) > 1:
            doubt = "it is not clear which names are random. Write those as capitals"
    for name in random:
        domain = setting.domain(name)
        key = name if setting.declared(name) and base_of(name) not in setting.domains else base_of(name)
        if not domain.random:
            setting.domains[key] = domain._replace(random="random")

    bound = {part.text for part in every if part.op in tree.BINDERS}
    for test in (part for moment in moments for part in tree.walk(moment) if part.op == "rel"):
        for side, other in (test.args, test.args[::-1]):
            if side.op == "sym" and setting.domain(side.text).random and not is_random(other, setting):
                if tree.free_names(other) & bound:
                    doubt = "it sums or integrates over the values of a random variable whose law is not stated"
                else:
                    setting.anchors[base_of(side.text)] = [*setting.anchors.get(base_of(side.text), []), test]
    for call in (part for part in every if part.op == "call" and base_of(part.text) in _OF_A_LAW):
        if not any(is_random(arg, setting) for arg in call.args):
            doubt = f"nothing says how {plain_name(call.text)} is tied to the random variables"
    return doubt


def _looks_random(name: str, setting: Setting) -> bool:
    declared = setting.declared(name)
    is_told = any(domain.random for domain in setting.domains.values() if domain is not EVENT)
    if declared and (is_told or declared.random or (declared.shape and declared.kind != "vector")):
        return bool(declared.random)
    return is_capital(name) or unaccented(base_of(name))[1] in ("hat", "tilde")


def is_random(node: Node, setting: Setting) -> bool:
    """Whether the tree holds a random name."""
    return any(setting.domain(name).random for name in tree.free_names(node))
