"""What a solution has said that names stand for, and trees with those meanings put in."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of, letters, matching, parts
from clinedu.checker.trees.tree import TWO, LimitReached, Node

MOST_NODES = 4000


class Fact(NamedTuple):
    """That `left` is `right`. It is `tainted` if it comes after a slip."""

    left: Node
    right: Node
    tainted: bool = False


def is_nameable(node: Node) -> bool:
    """Whether the tree can be given a meaning: a name, a function's value, a moment, or a derivative of one."""
    if node.op == "diff":
        return is_nameable(node.args[0])
    return node.op in ("sym", "call", "stat")


def key_of(node: Node) -> str:
    """What two uses of one fact have in common."""
    if node.op == "diff":
        return f"{key_of(node.args[0])}'"
    return f"{base_of(node.text)}({len(node.args)})" if node.op != "sym" else base_of(node.text)


def solved(left: Node, right: Node) -> tuple[Node, Node]:
    """``σ² = v`` as ``σ = √v``, and likewise for a log or a sign."""
    if left.op == "pow" and left.args[1] == TWO and is_nameable(left.args[0]):
        return left.args[0], tree.fn("sqrt", right)
    if left[::2] == ("fn", "log") and left.args[0].op == "call":
        return left.args[0], tree.fn("exp", right)
    return (left.args[0], tree.neg(right)) if left.op == "neg" else (left, right)


def _tidied(node: Node) -> Node:
    """Without the √ and exp that `solved` brings in, where they are at once undone."""
    if node.op == "pow" and node.args[1] == TWO and node.args[0][::2] == ("fn", "sqrt"):
        return node.args[0].args[0]
    return node.args[0].args[0] if node[::2] == ("fn", "log") and node.args[0][::2] == ("fn", "exp") else node


def applied(fact: Fact, node: Node) -> Node | None:
    """What a fact makes of a node, if it is about that node."""
    left, right = fact.left, fact.right
    if left == node:
        return right
    if left.op != node.op or len(left.args) != len(node.args):
        return None
    if node.op in ("stat", "diff"):
        for index in tree.free_indices(left) & set("ijk"):
            for value in (*sorted(tree.free_indices(node)), "1", "2"):
                if tree.with_indices(left, {index: value}) == node:
                    return tree.with_indices(right, {index: value})
        if node.op == "stat" or left.args[1] != tree.sym(left.text):
            return None
        same_slope = (
            tree.rebuilt(left.args[0], lambda p: p._replace(text=node.text) if p.text == left.text else p)
            == node.args[0]
        )
        return tree.substituted(right, {left.text: node.args[1]}) if same_slope else None
    indices = matching(left.text, node.text)
    if indices is None or not set(indices) <= set("ijkl"):
        return None
    values = {}
    for pattern, actual in zip(left.args, node.args, strict=True):
        if pattern.op == "pow" and pattern.args[1] == TWO:
            pattern, actual = pattern.args[0], actual.args[0] if actual.args[1:] == (TWO,) else tree.fn("sqrt", actual)
        if pattern.op == "sym":
            values[pattern.text] = actual
        elif pattern != actual:
            return None
    changed = {name: value for name, value in values.items() if value != tree.sym(name)}
    return tree.substituted(tree.with_indices(right, indices), changed | _members(right, changed))


def _members(body: Node, values: dict[str, Node]) -> dict[str, Node]:
    """Where f(μ) is written in the μ_i, f(μ̂) is the same in the μ̂_i."""
    renamed = {name: value.text for name, value in values.items() if value.op == "sym" and "_" not in name + value.text}
    members = (name for name in tree.free_names(body) if "_" in name and base_of(name) in renamed and letters(name))
    return {name: tree.sym(f"{renamed[base_of(name)]}_{parts(name)[1]}") for name in members}


class Facts:
    """Every fact so far, in order."""

    def __init__(self) -> None:
        self.by_key: dict[str, list[Fact]] = {}

    def add(self, fact: Fact) -> None:
        """Take in a fact, unless it is circular."""
        if fact.left not in tree.walk(fact.right) and fact not in (
            known := self.by_key.setdefault(key_of(fact.left), [])
        ):
            known.append(fact)

    def forget(self, functions: Iterable[str]) -> None:
        """Drop what is known of these functions."""
        names = set(functions)
        self.by_key = {key: [f for f in known if f.left.text not in names] for key, known in self.by_key.items()}

    def retract(self, left: Node, right: Node) -> None:
        """Drop a fact that belonged to one case, now that its opposite is supposed."""
        if is_nameable(left):
            self.by_key[key_of(left)] = [f for f in self.by_key.get(key_of(left), []) if f[:2] != (left, right)]

    def every(self) -> set[Fact]:
        """All that is known."""
        return {fact for known in self.by_key.values() for fact in known}

    def explain(self, node: Node) -> bool:
        """Whether anything is known of a node, or of the function whose derivative it is."""
        return any(self.about(node)) or (node.op == "diff" and self.explain(node.args[0]))

    def about(self, node: Node) -> Iterator[tuple[Fact, Node]]:
        """Each fact about a node, the latest first, with what it makes of it."""
        for fact in reversed(self.by_key.get(key_of(node), []) if is_nameable(node) else []):
            if (meaning := applied(fact, node)) is not None:
                yield fact, meaning

    def expanded(
        self,
        whole: Node,
        wanted: Callable[[Node], bool],
        used: list[Fact],
        *,
        skip: Collection[Fact] = (),
        earliest: bool = False,
    ) -> Node:
        """The tree with a meaning put in for each `wanted` node. The facts that were needed are added to `used`."""
        size = 0

        def expand(node: Node, active: frozenset[str], bound: frozenset[str]) -> Node:
            nonlocal size
            size += 1
            if size > MOST_NODES:
                raise LimitReached("it is too long when its definitions are written out")
            if is_nameable(node) and not (node.op == "sym" and node.text in bound) and wanted(node):
                options = [(f, m) for f, m in self.about(node) if f not in skip and not _reaches(f, m, active)]
                if options:
                    fact, meaning = options[-1 if earliest else 0]
                    used.append(fact)
                    return expand(meaning, active | {repr(fact.left)}, bound)
            inner = bound | {node.text} if node.op in tree.BINDERS else bound
            args = tuple(expand(arg, active, bound if k else inner) for k, arg in enumerate(node.args))
            return _tidied(Node(node.op, args, node.text))

        return expand(whole, frozenset(), frozenset())


def _reaches(fact: Fact, meaning: Node, active: frozenset[str]) -> bool:
    """Whether using a fact would lead back to something that is being written out."""
    return repr(fact.left) in active or any(is_nameable(part) and repr(part) in active for part in tree.walk(meaning))
