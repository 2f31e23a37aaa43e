"""A model once it has been read: what each name is, and how the random ones are drawn."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import letters, matching
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.models.distributions import Distribution

MOST_NODES = 4000


class Unsupported(LimitReached):
    """The model or the claim is sound, but there is no route to it. The message completes "because ..."."""


class Multinomial(NamedTuple):
    """The counts of one multinomial line, its number of trials, and its probabilities."""

    cells: tuple[str, ...]
    size: Node
    chances: tuple[Node, ...]


@dataclass
class Specification:
    """A family is listed by the name that has its index letters, such as X_i.

    Attributes
    ----------
    variables
        The law of each name that has a ``~``, parents first. These trees hold no defined name.
    ranges
        The last value of each index letter. The first is 1.
    shapes
        The rows and columns of each vector and matrix.
    sizes, integers
        The names that count observations or rows, and all the names that are whole numbers.
    conditions
        What the parameters and constants must satisfy, whether stated or inferred.
    lines
        The line on which each variable or definition stands.
    """

    variables: dict[str, Distribution] = field(default_factory=dict)
    definitions: dict[str, Node] = field(default_factory=dict)
    ranges: dict[str, Node] = field(default_factory=dict)
    shapes: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)
    sizes: list[str] = field(default_factory=list)
    integers: set[str] = field(default_factory=set)
    conditions: list[Node] = field(default_factory=list)
    observed: list[str] = field(default_factory=list)
    multinomials: list[Multinomial] = field(default_factory=list)
    lines: dict[str, int] = field(default_factory=dict)
    notation: Notation = field(default_factory=Notation)

    def copy(self) -> "Specification":
        """One that a claim can add to, leaving this as it is."""
        values: list[Any] = [getattr(self, entry.name).copy() for entry in fields(self)]
        return Specification(*values)

    @property
    def names(self) -> list[str]:
        """Every name that has a meaning."""
        return [*self.variables, *self.definitions, *self.parameters, *self.constants]

    def axes(self, name: str) -> tuple[str, ...]:
        """The index letters of a family."""
        return tuple(letter for letter in letters(name) if letter in self.ranges)

    def find(self, name: str) -> tuple[str, dict[str, str]] | None:
        """The listed name that this is, or is a member of, with what stands for each of its index letters."""
        names = self.names
        if name in names:
            return name, {}
        if "_" in name:
            for pattern in names:
                found = matching(pattern, name) if "_" in pattern else None
                if found is not None and set(found) <= set(self.axes(pattern)):
                    return pattern, found
        return None

    def listed(self, node: Node) -> set[str]:
        """The listed names that a tree uses directly."""
        return {found[0] for name in tree.free_names(node) if (found := self.find(name))}

    def expanded(self, node: Node, keep: Collection[str] = ()) -> Node:
        """The tree with each defined name written out, except those to `keep`."""
        for _ in range(len(self.definitions) + 1):
            found = {name: self.find(name) for name in tree.free_names(node)}
            defined = {name: at for name, at in found.items() if at and at[0] in self.definitions and at[0] not in keep}
            if not defined:
                return node
            bodies = {name: tree.with_indices(self.definitions[key], at) for name, (key, at) in defined.items()}
            node = tree.rebuilt(node, lambda part: bodies.get(part.text, part) if part.op == "sym" else part)  # noqa: B023
            if sum(1 for _ in zip(tree.walk(node), range(MOST_NODES + 1), strict=False)) > MOST_NODES:
                raise LimitReached(f"its definitions, written out, have more than {MOST_NODES:,} operations")
        raise LimitReached("its definitions are circular")

    def random_in(self, node: Node) -> set[str]:
        """The variables with a ``~`` of which a tree is a function."""
        return self.listed(self.expanded(node)) & set(self.variables)

    def parents(self, name: str) -> set[str]:
        """The variables on which this one's law depends."""
        found = (self.find(other) for other in self.variables[name].names)
        return {at[0] for at in found if at and at[0] in self.variables}

    def ancestry(self, names: Collection[str]) -> list[str]:
        """These variables and all on which they depend, parents first."""
        needed = set(names)
        for name in reversed(self.variables):
            if name in needed:
                needed |= self.parents(name)
        return [name for name in self.variables if name in needed]

    def is_discrete(self, node: Node) -> bool:
        """Whether a tree, with its definitions written out, takes only separate values."""
        if tree.is_condition(node) or (node.op == "fn" and node.text in ("floor", "ceil", "sign")):
            return True
        if node.op == "call":
            return all(self.is_discrete(self.expanded(tree.sym(name))) for name in self.observed)
        if node.op == "sym" and (found := self.find(node.text)):
            if found[0] in self.definitions:
                return self.is_discrete(self.expanded(node))
            law = self.variables.get(found[0])
            return law is None or law.discrete
        return all(map(self.is_discrete, node.args))

    def shape_of(self, node: Node) -> tuple[Node, Node] | None:
        """The rows and columns of a tree, or None for a number. An identity takes the size of what it meets."""
        op, args, name = node
        if op == "sym":
            return self.shape_of(self.definitions[name]) if name in self.definitions else self.shapes.get(name)
        if op == "mat":
            return tree.num(len(args)), tree.num(len(args[0].args))
        if op == "list":
            return tree.num(len(args)), tree.ONE
        if op == "fn" and name == "eye":
            return args[0], args[0]
        if op == "fn" and name == "ones":
            return args[0], tree.ONE
        if op == "fn" and name in ("tr", "det", "norm", "rank", "entry"):
            return None
        shapes = [shape for shape in map(self.shape_of, args) if shape]
        if not shapes:
            return None
        if op == "fn" and name in ("transpose", "prime"):
            return shapes[0][::-1]
        shape = (shapes[0][0], shapes[-1][1]) if op == "mul" else shapes[0]
        return None if shape == (tree.ONE, tree.ONE) else shape
