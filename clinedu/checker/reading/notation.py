"""The names that a question knows, which decide how typed text is read."""

from dataclasses import dataclass, field

from clinedu.checker.trees import tree
from clinedu.checker.trees.setting import Setting, entry_for
from clinedu.checker.trees.tree import ONE, Node, split


@dataclass
class Notation:
    """Known variables and functions, with the setting that gives them meaning.

    Attributes
    ----------
    functions
        The number of arguments of each abstract or defined function, or None if it is not yet known.
    applied
        Built-in functions that the question uses. Where psi is among them, a bare ``psi`` is queried.
    limits
        The limits of the question's sums by index letter, for a sum that is typed without any.
    letters
        Single letters seen on their own, which help to split a run such as ``abc``.
    integrated
        The variables of the question's integrals, for a ``[F(u)]_a^b`` that does not name its own.
    """

    setting: Setting = field(default_factory=Setting)
    variables: dict[str, bool] = field(default_factory=dict)
    functions: dict[str, int | None] = field(default_factory=dict)
    applied: set[str] = field(default_factory=set)
    limits: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    letters: set[str] = field(default_factory=set)
    integrated: set[str] = field(default_factory=set)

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
        return {split(name)[0] for name in (*self.variables, *self.functions)}

    def limits_of(self, index: str) -> tuple[Node, Node]:
        """The limits of a sum over this letter, where none are typed."""
        known = self.limits | self.setting.ranges
        distinct = set(known.values())
        return known.get(index) or (distinct.pop() if len(distinct) == 1 else (ONE, tree.sym("n")))

    def learn(self, node: Node) -> None:
        """Take in the names that one of the question's own expressions uses."""
        self.variables.update(dict.fromkeys(sorted(tree.free_names(node)), True))
        for part in tree.walk(node):
            if part.op == "call":
                self.functions[part.text] = len(part.args)
            elif part.op == "fn":
                self.applied.add(part.text)
            elif part.op == "int":
                self.integrated.add(part.text)
            elif part.op in ("sum", "prod"):
                self.limits.setdefault(part.text, (part.args[1], part.args[2]))

    def copy(self) -> "Notation":
        """A notation to which a student's own definitions can be added, leaving this one as it is."""
        return Notation(
            self.setting, dict(self.variables), dict(self.functions), set(self.applied), dict(self.limits),
            set(self.letters), set(self.integrated),
        )  # fmt: skip
