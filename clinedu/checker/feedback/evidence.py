"""A counterexample in words."""

from clinedu.checker.judging.counterexample import Counterexample
from clinedu.checker.trees.printing import plain_name


def values_in_words(at: Counterexample) -> tuple[str, str]:
    """Both values, with enough figures to tell them apart where a float can."""
    for figures in (4, 7, 10, 15):
        left, right = (f"{value:.{figures}g}" if value is not None else "not real" for value in (at.left, at.right))
        if left != right:
            break
    return left, right


def _subject(at: Counterexample) -> str:
    entry = "it" if at.entry is None else f"its entry in row {at.entry[0]}, column {at.entry[1]}"
    return f"With {at.place}, {entry}" if at.place else entry.capitalize()


def _moved(at: Counterexample, second: Counterexample) -> str:
    """How a comparison up to a constant or a factor fails."""
    moved = [name for name, value in second.items() if name in at and at[name] != value]
    fixed = Counterexample({name: value for name, value in at.items() if name not in moved})
    change = " and ".join(f"{plain_name(name)} goes from {at[name]:.4g} to {second[name]:.4g}" for name in moved)
    opening = f"With {fixed.place}, as {change}" if fixed.place else f"As {change}"
    if None in (at.left, at.right, second.left, second.right):
        return f"{opening}, it does not change as it should."
    gaps = Counterexample()
    pairs = [(at.left or 0, second.left or 0), (at.right or 0, second.right or 0)]
    if at.ratio and all(before for before, _ in pairs):
        gaps.left, gaps.right = (after / before for before, after in pairs)
        return "{}, it is multiplied by {}, and should be multiplied by {}.".format(opening, *values_in_words(gaps))
    gaps.left, gaps.right = (after - before for before, after in pairs)
    return "{}, it changes by {}, and should change by {}.".format(opening, *values_in_words(gaps))


def failure_in_words(at: Counterexample, *, secret: bool = False) -> str:
    """Where an answer fails. The expected value is `secret` if it is the whole answer."""
    if at.second is not None:
        return _moved(at, at.second)
    left, right = values_in_words(at)
    if secret:
        return f"{_subject(at)} comes to {left}, which is not the expected value."
    if left == right:
        return f"{_subject(at)} is out by too little to show in 15 figures."
    return f"{_subject(at)} gives {left}, and should give {right}."


def change_in_words(at: Counterexample) -> str:
    """Where a step of working fails."""
    if at.second is not None:
        return _moved(at, at.second)
    now, before = values_in_words(at)
    return f"{_subject(at)} is {before} before this step, and {now} after."


def root_in_words(at: Counterexample, unknown: str) -> str:
    """Where two equations part."""
    others = Counterexample({name: value for name, value in at.items() if name != unknown})
    which = "the equation before it, but not this one" if at.left else "this equation, but not the one before it"
    return (
        f"With {others.place}, " if others.place else ""
    ) + f"{plain_name(unknown)} = {at[unknown]:.6g} solves {which}."
