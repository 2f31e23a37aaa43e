"""A question's own numbers, put in for their symbols."""

from collections.abc import Mapping

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.judging.comparison import compare
from clinedu.checker.reading import numerals
from clinedu.checker.trees import tree
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.work import WORK, Budget


def put_in(setting: Setting, data: Mapping[str, str], typed: Node) -> Setting | None:
    """The setting with a number for each datum whose symbol the tree does without, or None if there is none."""
    kept = tree.free_names(setting.expanded(typed))
    absent = {name: numerals.text_number(value) for name, value in data.items() if name not in kept}
    if not absent:
        return None
    wider = setting.copy()
    wider.symbols |= absent
    return wider


def quotes(node: Node, data: Mapping[str, str]) -> dict[str, str]:
    """The data whose values stand in the tree."""
    typed = {float(part.text) for part in tree.walk(node) if part.op == "num"}
    return {name: value for name, value in data.items() if abs(float(value)) in typed}


def agree(new: Node, old: Node, setting: Setting, data: Mapping[str, str], budget: Budget | None = None) -> bool:
    """Whether `new` is `old` with the data put in, exactly or to the figures that it gives."""
    wider = put_in(setting, data, new) or setting
    sides = [wider.expanded(side) for side in (old, new)]
    if any(map(tree.used_names, sides)):
        wider = put_in(setting, quotes(new, data), new) or setting
        return (
            wider is not setting
            and compare(new, old, wider, budget=Budget(WORK, budget), explain=False).outcome == "equal"
        )
    try:
        before, after = map(numerals.entry_of, sides)
    except Unreadable:
        return False
    is_rounded = any("." in part.text for part in tree.walk(new))
    slack = 0.51 * after.unit if after.unit and is_rounded else 0.01 * abs(before.value) if is_rounded else 0
    if any("." in part.text for part in tree.walk(old)) and not before.unit:
        slack = max(slack, 0.01 * abs(before.value))
    return abs(before.value - after.value) <= slack + 1e-13 * abs(before.value) and (is_rounded or wider is not setting)
