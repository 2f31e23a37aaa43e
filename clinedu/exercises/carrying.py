"""An earlier formula, as a later part's `follow` receives it."""

from typing import Any

from clinedu.checker.trees.from_sympy import Placeholder
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.point import value_at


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

    def at(self, at: Any = None, /, **values: Any) -> float:
        """Its value. The arguments are those of `clinedu.symbolic.evaluate`."""
        return value_at(self.typed, {**(at or {}), **values}, self.setting)
