"""The expression tree that typed answers and sympy objects are both turned into.

Building a tree computes nothing, so an answer keeps the form in which it was typed, and ``9^9^9^9``
costs no more than ``1+1``.

=======================  =====================  ========================================================
op                       text                   args
=======================  =====================  ========================================================
num, sym, const          digits, name           none. A const is pi, e or inf.
add, mul                                        two or more. A product keeps its order.
neg, div, pow                                   one, two and two
pm                                              one, which is taken with each sign
fn, call                 name                   of a built-in function, and of a defined or abstract one
rel                      <, <=, = or !=         two. A condition's value is 1 or 0.
and, or, not                                    conditions or events
in                                              a value, and a list, a set or the name of one
if                                              condition, then, otherwise
sum, prod, most, least   bound index            body, lower limit, upper limit
order                    bound index            body, lower limit, upper limit, rank
int                      bound name             body, lower limit, upper limit
diff, anti               bound name             body, where the derivative or antiderivative is taken
lim                      bound name             body, what it tends to, side (-1, 0 or 1)
set                      bound name             the condition that its members meet
list                     its two brackets       its entries: an interval, a set or a vector
mat, row                                        rows; entries or blocks
stat                     E, Var, Cov, P, ...    what it acts on, and last any "given"
given                                           events, and variables whose values are known
law                      name                   its parameters
=======================  =====================  ========================================================
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from clinedu.checker.trees.names import letters, reindexed


class LimitReached(Exception):
    """The work asked for is past a stated limit. The message says which."""


class Node(NamedTuple):
    """One operation and its operands."""

    op: str
    args: tuple["Node", ...] = ()
    text: str = ""


OVER_AN_INDEX = ("sum", "prod", "most", "least", "order")
BINDERS = (*OVER_AN_INDEX, "int", "diff", "anti", "lim", "set")
CONDITIONS = ("rel", "and", "or", "not", "in")


def num(value: object) -> Node:
    """A number that is not negative."""
    return Node("num", (), str(value))


def sym(name: str) -> Node:
    """A variable."""
    return Node("sym", (), name)


def fn(name: str, *args: Node) -> Node:
    """A built-in function."""
    return Node("fn", args, name)


def neg(node: Node) -> Node:
    """Minus a tree."""
    return Node("neg", (node,))


def add(*terms: Node) -> Node:
    """A sum of any number of terms."""
    return Node("add", terms) if len(terms) > 1 else terms[0] if terms else ZERO


def minus(left: Node, right: Node) -> Node:
    """A difference."""
    return add(left, neg(right))


def mul(*given: Node) -> Node:
    """A product of any number of factors. Products among them are opened up."""
    flat = tuple(factor for node in given for factor in factors(node))
    return Node("mul", flat) if len(flat) > 1 else flat[0] if flat else ONE


def div(top: Node, bottom: Node) -> Node:
    """A quotient."""
    return Node("div", (top, bottom))


def power(base: Node, exponent: Node) -> Node:
    """A power."""
    return Node("pow", (base, exponent))


def relation(sign: str, left: Node, right: Node) -> Node:
    """A relation. One written with > is turned round."""
    return Node("rel", (right, left), sign.replace(">", "<")) if ">" in sign else Node("rel", (left, right), sign)


def all_of(*conditions: Node) -> Node:
    """Conditions that hold together."""
    flat = tuple(part for node in conditions for part in (node.args if node.op == "and" else (node,)))
    return Node("and", flat) if len(flat) > 1 else flat[0]


def derivative(body: Node, name: str) -> Node:
    """A first derivative, where the variable stands."""
    return Node("diff", (body, sym(name)), name)


def matrix(rows: list[list[Node]]) -> Node:
    """A matrix of entries or blocks."""
    return Node("mat", tuple(Node("row", tuple(row)) for row in rows))


ZERO, ONE, TWO = num(0), num(1), num(2)
INFINITY = Node("const", (), "inf")
NOWHERE = div(ZERO, ZERO)
"""The value of cases where none applies."""


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.args))


def holds(node: Node, *ops: str) -> bool:
    """Whether any of these operations is in the tree."""
    return any(part.op in ops for part in walk(node))


@lru_cache(maxsize=8192)
def free_names(node: Node) -> frozenset[str]:
    """The variables that nothing binds. Indexed ones keep their letters, as in w_i."""
    if node.op == "sym":
        return frozenset([node.text])
    inner = [free_names(arg) for arg in node.args]
    if node.op in BINDERS:
        inner[0] -= {node.text}
    return frozenset().union(*inner)


def used_names(node: Node) -> frozenset[str]:
    """The free variables, and the defined or abstract functions."""
    return free_names(node) | {part.text for part in walk(node) if part.op == "call"}


@lru_cache(maxsize=8192)
def free_indices(node: Node) -> frozenset[str]:
    """The index letters that no sum or product binds."""
    inner = [free_indices(arg) for arg in node.args]
    if node.op in (*OVER_AN_INDEX, "set"):
        inner[0] -= {node.text}
    return frozenset(letters(node.text) if node.op in ("sym", "call") else ()).union(*inner)


def is_condition(node: Node) -> bool:
    """Whether the tree is true or false."""
    return node.op in CONDITIONS


def factors(node: Node) -> tuple[Node, ...]:
    """The factors of a product, or the tree alone."""
    return node.args if node.op == "mul" else (node,)


def terms(node: Node) -> tuple[Node, ...]:
    """The terms of a sum, or the tree alone."""
    return node.args if node.op == "add" else (node,)


def mentions(node: Node, index: str) -> bool:
    """Whether the letter is free in the tree, as a subscript or a variable."""
    return index in free_indices(node) or index in free_names(node)


def rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to each node, from the leaves up."""
    if node.args:
        node = Node(node.op, tuple([rebuilt(arg, change) for arg in node.args]), node.text)
    return change(node)


def replaced(node: Node, changes: Mapping[Node, Node]) -> Node:
    """The tree with whole branches exchanged, the largest first, whatever binds their names."""
    if not changes or node in changes:
        return changes.get(node, node)
    return Node(node.op, tuple(replaced(arg, changes) for arg in node.args), node.text)


def with_each_sign(node: Node) -> list[Node]:
    """The two trees that a tree with ± stands for, or the tree alone."""
    if not holds(node, "pm"):
        return [node]
    upper = rebuilt(node, lambda part: part.args[0] if part.op == "pm" else part)
    return [upper, rebuilt(node, lambda part: neg(part.args[0]) if part.op == "pm" else part)]


def with_indices(node: Node, values: Mapping[str, str]) -> Node:
    """The tree with its free index letters replaced, in subscripts and where they stand alone."""
    if not values:
        return node
    if node.op == "sym" and node.text in values:
        value = values[node.text]
        if value.isdigit():
            return num(value)
        offset = value[1:]
        return add(sym(value[0]), neg(num(offset[1:])) if "-" in offset else num(offset[1:])) if offset else sym(value)
    if node.op in (*OVER_AN_INDEX, "set"):
        node = _apart(node, {value[0] for value in values.values()} | set(values))
    text = reindexed(node.text, values) if node.op in ("sym", "call", "diff") else node.text
    return Node(node.op, tuple(with_indices(arg, values) for arg in node.args), text)


def substituted(node: Node, values: Mapping[str, Node]) -> Node:
    """The tree with trees put in for free variables, renaming any bound name that would capture them."""
    if node.op == "sym":
        return values.get(node.text, node)
    if node.op not in BINDERS:
        return Node(node.op, tuple(substituted(arg, values) for arg in node.args), node.text)
    inner = {name: value for name, value in values.items() if name != node.text and name in free_names(node.args[0])}
    node = _apart(node, {name for value in inner.values() for name in free_names(value) | free_indices(value)})
    limits = (substituted(arg, values) for arg in node.args[1:])
    return Node(node.op, (substituted(node.args[0], inner), *limits), node.text)


def _apart(binder: Node, taken: set[str]) -> Node:
    """The same sum, integral or derivative, over a name that is not taken."""
    if binder.text not in taken:
        return binder
    body, *limits = binder.args
    used = taken | {part for node in walk(body) for part in (node.text, *letters(node.text))}
    fresh = next((letter for letter in "lmrqvuaboghswyzcfkp" if letter not in used), None)
    if fresh is None:
        raise LimitReached("it uses nearly every letter")
    if binder.op in (*OVER_AN_INDEX, "set"):
        return Node(binder.op, (with_indices(body, {binder.text: fresh}), *limits), fresh)
    return Node(binder.op, (substituted(body, {binder.text: sym(fresh)}), *limits), fresh)
