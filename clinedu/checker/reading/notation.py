"""The names that a question knows, which decide how typed text is read."""

from dataclasses import dataclass, field, replace
from typing import Any

from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.setting import Setting, entry_for
from clinedu.checker.trees.tree import ONE, Node


@dataclass
class Notation:
    """Known variables and functions, with the setting that gives them meaning.

    Attributes
    ----------
    functions
        The number of arguments of each abstract or defined function, or None if it is not yet known.
    applied
        Built-in functions that the question uses.
    limits
        The limits of the question's sums by index letter, for a sum that is typed without any.
    letters
        Single letters seen on their own, which help to split a run such as ``abc``.
    integrated
        The variables of the question's integrals, for a ``[F(u)]_a^b`` that does not name its own.
    arguments
        The one name to which the question applies a function, so that a bare ψ can stand for ψ(z).
    arrays
        The names that are known to be vectors or matrices.
    laws
        Whether the answer is a law, so that ``Exp(λ)`` is no exponential function.
    wary
        Whether marks are at stake, so that ``e^-a*t`` is asked about, and not just read by the rule.
    """

    setting: Setting = field(default_factory=Setting)
    variables: dict[str, bool] = field(default_factory=dict)
    functions: dict[str, int | None] = field(default_factory=dict)
    applied: set[str] = field(default_factory=set)
    limits: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    letters: set[str] = field(default_factory=set)
    integrated: set[str] = field(default_factory=set)
    arguments: dict[str, str] = field(default_factory=dict)
    arrays: set[str] = field(default_factory=set)
    laws: bool = False
    wary: bool = False

    def is_variable(self, name: str) -> bool:
        """Whether the name, or a pattern that it fits, is a known variable."""
        return entry_for(self.variables, name) is not None

    def is_function(self, name: str) -> bool:
        """Whether the name, or a pattern that it fits, is an abstract or defined function."""
        return entry_for(self.functions, name) is not None

    def knows(self, name: str) -> bool:
        """Whether the name is a known variable or function."""
        return self.is_variable(name) or self.is_function(name)

    def bases(self) -> set[str]:
        """The known names without their subscripts."""
        return {base_of(name) for name in (*self.variables, *self.functions)}

    def family(self, base: str) -> str | None:
        """The known family with this base and one index, such as w_i."""
        return next((f"{base}_{index}" for index in "ijkl" if f"{base}_{index}" in self.variables), None)

    def limits_of(self, index: str) -> tuple[Node, Node]:
        """The limits of a sum over this letter, where none are typed."""
        known = self.limits | self.setting.ranges
        distinct = set(known.values())
        return known.get(index) or (distinct.pop() if len(distinct) == 1 else (ONE, tree.sym("n")))

    def learn(self, node: Node, *, limits: bool = True) -> None:
        """Take in the names that one of the question's own expressions uses, and perhaps the limits of its sums."""
        self.variables.update(dict.fromkeys(sorted(tree.free_names(node)), True))
        for part in tree.walk(node):
            if part.op == "call":
                self.functions[part.text] = len(part.args)
            elif part.op == "fn":
                self.applied.add(part.text)
            elif part.op in ("int", "anti"):
                self.integrated.add(part.text)
            elif part.op in tree.OVER_AN_INDEX and limits and _is_whole_range(*part.args[1:3]):
                self.limits.setdefault(part.text, (part.args[1], part.args[2]))

    def copy(self) -> "Notation":
        """A notation to which names can be added, leaving this one as it is. The setting is shared."""
        tables: dict[str, Any] = {
            name: value.copy() for name, value in vars(self).items() if isinstance(value, dict | set)
        }
        return replace(self, **tables)


def _is_whole_range(low: Node, high: Node) -> bool:
    """Whether limits such as 1 to n can stand for all of an index's values, as i + 1 to n cannot."""
    return low.op == "num" and not high.args and high.text not in ("i", "j")
