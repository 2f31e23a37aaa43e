"""What a question or a derivation takes as given about its names."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from clinedu.checker.trees import tree
from clinedu.checker.trees.domains import REAL, Domain
from clinedu.checker.trees.names import base_of, canonical, indices, letters, matching
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.errors import InputError

T = TypeVar("T")
MOST_NODES = 5000


def entry_for(table: Mapping[str, T], name: str) -> tuple[T, dict[str, str]] | None:
    """A name's entry, or that of a pattern such as z_j that it fits, with what the letters stand for."""
    if name in table:
        return table[name], {}
    if "_" in name:
        for pattern, entry in table.items():
            if "_" in pattern and (found := matching(pattern, name)) is not None:
                return entry, found
    return None


def name_of_key(key: Any) -> str:
    """The canonical name of a string, or of a sympy symbol, function or indexed symbol."""
    return canonical(str(key).replace("[", "_").removesuffix("]").removeprefix("_"))


def domains_of(assume: Mapping[Any, Any] | None) -> dict[str, Domain]:
    """The domains that `assume` states. Its keys are names or sympy symbols."""
    if assume is not None and not isinstance(assume, Mapping):
        raise InputError("assume must map names to domains, as in {'sigma': 'positive'}.")
    return {name_of_key(key): Domain.parse(str(key), given) for key, given in (assume or {}).items()}


class Bound(NamedTuple):
    """What each member of an indexed family must lie above (`side` 1) or below (-1)."""

    limit: Node
    side: int


@dataclass
class Setting:
    """Domains, definitions and joint constraints.

    Attributes
    ----------
    symbols, functions
        Each defined name's tree. A function also has the names of its arguments.
    ranges
        The limits of each index letter. Where the letter is free, it takes a value between them.
    conditions
        Relations that every sample point must satisfy, for every value of a free index.
    bounds
        Those conditions on a family that are built into its draws, since few vectors would meet them by luck.
    anchors
        What each random name is compared with, so that its values can be put on and around them.
    simplexes
        Sums, written out or over an index, of variables that add up to one.
    """

    domains: dict[str, Domain] = field(default_factory=dict)
    symbols: dict[str, Node] = field(default_factory=dict)
    functions: dict[str, tuple[tuple[str, ...], Node]] = field(default_factory=dict)
    ranges: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    conditions: list[Node] = field(default_factory=list)
    simplexes: list[Node] = field(default_factory=list)
    bounds: dict[str, Bound] = field(default_factory=dict)
    anchors: dict[str, list[Node]] = field(default_factory=dict)

    def copy(self) -> "Setting":
        """A setting that can be added to, leaving this one as it is."""
        return Setting(*(getattr(self, entry.name).copy() for entry in fields(self)))

    def declared(self, name: str) -> Domain | None:
        """The domain stated for this name, for a pattern that it fits, or for its base."""
        found = entry_for(self.domains, name)
        if found:
            return found[0]
        whole = self.domains.get(base_of(name))
        if whole and whole.shape:  # this is one of its entries
            return Domain("real", random=whole.random)
        return whole

    def domain(self, name: str) -> Domain:
        """The name's domain, which is the real line unless one is stated."""
        return self.declared(name) or REAL

    def declare_sizes(self) -> list[str]:
        """Make each name that is the size of an array a small whole number, and return those names."""
        sizes = sorted({size for domain in self.domains.values() for size in domain.shape or () if not size.isdigit()})
        self.domains |= {size: Domain("size") for size in sizes if not self.domain(size).values}
        return sizes

    def define(self, left: Node, right: Node) -> None:
        """Record that a symbol such as z, or a function such as S_j(t), stands for an expression."""
        if left.op == "sym":
            self.symbols[left.text] = right
        elif left.op == "call" and all(arg.op == "sym" for arg in left.args):
            self.functions[left.text] = (tuple(arg.text for arg in left.args), right)
        else:
            raise InputError("Only a name, or a function of names such as S(t), can be defined.")

    def constrain(self, condition: Node) -> None:
        """Record an inequality, or that some variables add up to one."""
        if condition.op == "and":
            for part in condition.args:
                self.constrain(part)
        elif condition.op == "rel" and condition.text == "=":
            total, one = sorted(condition.args, key=lambda side: side == tree.ONE)
            members = total.args if total.op == "add" else total.args[:1] if total.op == "sum" else ()
            if one != tree.ONE or not members or any(member.op != "sym" for member in members):
                raise InputError("An equation in `given` must say that variables sum to 1. Put others in `define`.")
            self.simplexes.append(total)
        elif tree.is_condition(condition):
            self.conditions.append(condition)
            if condition.text in ("<", "<="):
                self._bound(*condition.args)
        else:
            raise InputError("Each entry of `given` must be a condition, such as 'L < U'.")

    def _bound(self, low: Node, high: Node) -> None:
        """Note a condition such as ``m_i^2 < s_i`` or ``t_{i+1} < t_i`` as a bound on one family."""
        options = [(high, Bound(low, 1)), (low, Bound(high, -1))]
        options = [(side, bound) for side, bound in options if side.op == "sym" and len(letters(side.text)) == 1]
        for side, bound in sorted(options, key=lambda option: -_offset(option[0].text)):
            (letter,), base = letters(side.text), base_of(side.text)
            same = [name for name in tree.free_names(bound.limit) if base_of(name) == base]
            if len(indices(side.text)) == 1 and all(_offset(name) < _offset(side.text) for name in same):
                self.bounds.setdefault(f"{base}_{letter}", bound._replace(limit=_shifted(bound.limit, side.text)))
                return

    def expanded(self, node: Node) -> Node:
        """The tree with every defined name written out."""
        if not self.symbols and not self.functions:
            return node
        budget = MOST_NODES

        def expand(node: Node, bound: frozenset[str], depth: int) -> Node:
            nonlocal budget
            budget -= 1
            if budget < 0 or depth > 150:
                raise LimitReached("its definitions are circular, or too long when written out")
            if node.op == "sym" and node.text not in bound and (found := entry_for(self.symbols, node.text)):
                return expand(tree.with_indices(*found), bound, depth + 1)
            if node.op == "call" and (defined := entry_for(self.functions, node.text)):
                (names, body), letters_are = defined
                if len(names) != len(node.args):
                    raise LimitReached(f"{node.text} takes {len(names)} argument(s), not {len(node.args)}")
                body = expand(tree.with_indices(body, letters_are), frozenset(names), depth + 1)
                args = [expand(arg, bound, depth + 1) for arg in node.args]
                uses = sum(part.op == "sym" and part.text in names for part in tree.walk(body))
                budget -= uses * max(sum(1 for _ in tree.walk(arg)) for arg in args)
                return tree.substituted(body, dict(zip(names, args, strict=True)))
            inner = bound | {node.text} if node.op in tree.BINDERS else bound
            args = [expand(arg, bound if k else inner, depth + 1) for k, arg in enumerate(node.args)]
            return Node(node.op, tuple(args), node.text)

        return expand(node, frozenset(), 0)


def _offset(name: str) -> int:
    """The 1 of x_{i+1}."""
    ending = "".join(indices(name))[1:]
    return int(ending) if ending[:1] in ("+", "-") and ending[1:].isdigit() else 0


def _shifted(limit: Node, name: str) -> Node:
    """A bound on x_{i+1}, rewritten as the bound on x_i."""
    (letter,), shift = letters(name), _offset(name)

    def moved(part: Node) -> Node:
        if part.op != "sym" or letters(part.text) != (letter,) or len(indices(part.text)) != 1:
            return part
        offset = _offset(part.text) - shift
        return tree.sym(f"{base_of(part.text)}_{letter}" + (f"{offset:+d}" if offset else ""))

    return tree.rebuilt(limit, moved)
