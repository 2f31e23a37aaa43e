"""The expression tree that typed answers and sympy objects are both turned into.

Building a tree computes nothing, so an answer keeps the form in which it was typed, and ``9^9^9^9``
costs no more than ``1+1``.

======================  ====================  =========================================================
op                      text                  args
======================  ====================  =========================================================
num, sym, const         digits, name          none. A const is pi, e or inf.
add, mul                                      two or more
neg, div, pow                                 one, two and two
fn, call                name                  of a built-in function, and of a defined or abstract one
rel                     <, <=, = or !=        two. Its value is 1 or 0.
if                                            condition, then, otherwise
sum, prod, int          bound name            body, lower limit, upper limit
diff                    bound name            body, where the derivative is taken
======================  ====================  =========================================================
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple


class LimitReached(Exception):
    """The work asked for is past a stated limit. The message says which."""


class Node(NamedTuple):
    """One operation and its operands."""

    op: str
    args: tuple["Node", ...] = ()
    text: str = ""


BINDERS = ("sum", "prod", "int", "diff")
GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η",
    "theta": "θ", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "pi": "π", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "phi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω", "Gamma": "Γ", "Delta": "Δ",
    "Theta": "Θ", "Lambda": "Λ", "Phi": "Φ", "Psi": "Ψ", "Omega": "Ω",
}  # fmt: skip
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}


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


def mul(*factors: Node) -> Node:
    """A product of any number of factors."""
    return Node("mul", factors) if len(factors) > 1 else factors[0] if factors else ONE


def div(top: Node, bottom: Node) -> Node:
    """A quotient."""
    return Node("div", (top, bottom))


def power(base: Node, exponent: Node) -> Node:
    """A power."""
    return Node("pow", (base, exponent))


ZERO, ONE, TWO = num(0), num(1), num(2)
INFINITY = Node("const", (), "inf")


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.args))


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    r"""The one spelling of a name.

    >>> [canonical(name) for name in ("mu1", r"\mu_{1}", "μ_1", "theta_hat_1", "w_{i,j}", "lamda")]
    ['mu_1', 'mu_1', 'mu_1', 'thetahat_1', 'w_ij', 'lambda']
    """
    for word, letter in GREEK.items():
        name = name.replace(letter, word)
    name = re.sub(r"\\(hat|bar|tilde)\s*\{?\\?([A-Za-z]+)\}?", r"\2\1", name)
    name = re.sub(r"[\\{}, ]", "", name)
    base, *rest = re.sub(r"^([A-Za-z]+)(\d+)", r"\1_\2", name).split("_")
    base = {"lamda": "lambda", "ell": "l"}.get(base, base)
    base += "".join(part for part in rest if part in ACCENTS)
    subscript = "".join(part for part in rest if part not in ACCENTS)
    return f"{base}_{subscript}" if subscript else base


@lru_cache(maxsize=4096)
def split(name: str) -> tuple[str, tuple[str, ...]]:
    """A name's base and its indices. A word such as the "max" of t_max is one index.

    >>> split("w_i1"), split("t_max"), split("t_i+1")
    (('w', ('i', '1')), ('t', ('max',)), ('t', ('i+1',)))
    """
    base, _, subscript = name.partition("_")
    if subscript in GREEK or re.fullmatch(r"min|\d+|(?=.*[aeou])[A-Za-z]{3,}", subscript):
        return base, (subscript,)
    return base, tuple(re.findall(r"[A-Za-z](?:[+-]\d+)?|.", subscript))


def reindexed(name: str, values: Mapping[str, object]) -> str:
    """The name with values put in for its index letters.

    >>> reindexed("w_ij", {"i": 3}), reindexed("t_i+1", {"i": 3})
    ('w_3j', 't_4')
    """
    base, indices = split(name)
    parts = []
    for index in indices:
        value = values.get(index[0]) if len(index) == 1 or index[1] in "+-" else None
        if value is None:
            parts.append(index)
        else:
            parts.append(str(value + int(index[1:] or 0)) if isinstance(value, int) else f"{value}{index[1:]}")
    return f"{base}_{''.join(parts)}" if parts else base


def letters(name: str) -> list[str]:
    """The letters that index a name."""
    return [index[0] for index in split(name)[1] if index[0].isalpha() and not index[1:].isalpha()]


def matching(pattern: str, name: str) -> dict[str, str] | None:
    """What each index letter of `pattern` stands for in `name`, or None if the two differ otherwise.

    >>> matching("z_j", "z_2"), matching("z_1", "z_2")
    ({'j': '2'}, None)
    """
    (base, wanted), (other, found) = split(pattern), split(name)
    if len(found) == 1 < len(wanted) and found[0].isdigit():
        found = tuple(found[0])
    if base != other or len(wanted) != len(found):
        return None
    pairs = [(want, got) for want, got in zip(wanted, found, strict=True) if want != got]
    return dict(pairs) if all(len(want) == 1 and want.isalpha() for want, _ in pairs) else None


def free_names(node: Node) -> set[str]:
    """The variables that nothing binds. Indexed ones keep their letters, as in w_i."""
    if node.op == "sym":
        return {node.text}
    inner = [free_names(arg) for arg in node.args]
    if node.op in BINDERS:
        inner[0].discard(node.text)
    return set().union(*inner)


def free_indices(node: Node) -> set[str]:
    """The index letters that no sum or product binds."""
    found = set().union(*map(free_indices, node.args))
    if node.op in ("sym", "call"):
        found.update(letters(node.text))
    return found - {node.text} if node.op in ("sum", "prod") else found


def is_condition(node: Node) -> bool:
    """Whether the tree is a relation, or several joined by "and"."""
    return node.op == "rel" or (node.op == "mul" and all(map(is_condition, node.args)))


def factors(node: Node) -> tuple[Node, ...]:
    """The factors of a product, or the tree alone."""
    return node.args if node.op == "mul" else (node,)


def mentions(node: Node, index: str) -> bool:
    """Whether the letter is free in the tree, as a subscript or a variable."""
    return index in free_indices(node) or index in free_names(node)


def rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to each node, from the leaves up."""
    if node.args:
        node = Node(node.op, tuple([rebuilt(arg, change) for arg in node.args]), node.text)
    return change(node)


def with_indices(node: Node, values: Mapping[str, str]) -> Node:
    """The tree with its free index letters replaced, in subscripts and where they stand alone."""
    if not values:
        return node
    if node.op == "sym" and node.text in values:
        value = values[node.text]
        return num(value) if value.isdigit() else sym(value)
    if node.op in ("sum", "prod"):
        node = _apart(node, {value[0] for value in values.values()} | set(values))
    text = reindexed(node.text, values) if node.op in ("sym", "call", "diff") else node.text
    return Node(node.op, tuple(with_indices(arg, values) for arg in node.args), text)


def substituted(node: Node, values: Mapping[str, Node]) -> Node:
    """The tree with trees put in for free variables, renaming any bound name that would capture them."""
    if node.op == "sym":
        return values.get(node.text, node)
    if node.op not in BINDERS:
        return Node(node.op, tuple(substituted(arg, values) for arg in node.args), node.text)
    inner = {name: value for name, value in values.items() if name != node.text}
    node = _apart(node, {name for value in inner.values() for name in free_names(value) | free_indices(value)})
    limits = (substituted(arg, values) for arg in node.args[1:])
    return Node(node.op, (substituted(node.args[0], inner), *limits), node.text)


def _apart(binder: Node, taken: set[str]) -> Node:
    """The same sum, integral or derivative, over a name that is not taken."""
    if binder.text not in taken:
        return binder
    body, *limits = binder.args
    used = taken | {part for node in walk(body) for part in (node.text, *letters(node.text))}
    fresh = next(letter for letter in "lmrqvuaboghsABDEGJKLMQRUVW" if letter not in used)
    if binder.op in ("sum", "prod"):
        return Node(binder.op, (with_indices(body, {binder.text: fresh}), *limits), fresh)
    return Node(binder.op, (substituted(body, {binder.text: sym(fresh)}), *limits), fresh)
