"""An earlier formula, as a later part's `follow` receives it."""

from collections.abc import Mapping
from typing import Any

from clinedu.checker.reading import answers
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees.from_sympy import Placeholder
from clinedu.checker.trees.setting import Setting, name_of_key
from clinedu.checker.trees.tree import Node, derivative, replaced, substituted
from clinedu.checker.values.point import value_at


def _tree(expression: Any) -> Node:
    return answers.read(expression, Notation(), authored=True).node


class Carried(Placeholder):
    """A sympy symbol that stands for a student's answer."""

    typed: Node
    setting: Setting

    @classmethod
    def of(cls, node: Node, setting: Setting) -> "Carried":
        """The symbol for a tree whose defined names have these meanings."""
        symbol = cls()
        symbol.tree, symbol.typed, symbol.setting = setting.expanded(node), node, setting
        return symbol

    def where(self, values: Mapping[Any, Any]) -> "Carried":
        """The answer with expressions in place of some of its names, or of values such as f(t)."""
        nodes = {_tree(old): _tree(new) for old, new in values.items()}
        names = {old.text: new for old, new in nodes.items() if old.op == "sym"}
        return self.of(
            substituted(replaced(self.tree, {old: new for old, new in nodes.items() if old.args}), names), self.setting
        )

    def slope(self, name: Any) -> "Carried":
        """Its derivative with respect to a name."""
        return self.of(derivative(self.tree, name_of_key(name)), self.setting)

    def at(self, at: Any = None, /, **values: Any) -> float:
        """Its value. The arguments are those of `clinedu.symbolic.evaluate`."""
        return value_at(self.typed, {**(at or {}), **values}, self.setting)
