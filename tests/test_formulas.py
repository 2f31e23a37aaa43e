"""Every formula passes an independent numerical check, and that check catches each corruption of it.

A topic joins by adding tests/<topic>/formula_checks.py. It has a function for each formula, of the same
name, that takes the expression and raises AssertionError unless it is right.
"""

from importlib import import_module
from pathlib import Path
from runpy import run_path

import pytest
import sympy as sp

TOPICS = {
    path.parent.name: run_path(str(Path(__file__).parent / path.parent.name / "formula_checks.py"))
    for path in sorted(Path(__file__).parent.parent.glob("clinedu/*/formulas.py"))
}
FORMULAS = {
    (topic, name): value
    for topic in TOPICS
    for name, value in vars(import_module(f"clinedu.{topic}.formulas")).items()
    if isinstance(value, sp.Expr) and value.args and not name.startswith("_")
    if not isinstance(value, sp.IndexedBase | sp.Indexed | sp.Idx)
}


def corruptions(formula):
    """The whole with its sign or size changed, then each term of each sum in it likewise."""
    yield -formula
    yield formula * sp.Rational(101, 100)
    indices = {part for indexed in formula.atoms(sp.Indexed) for part in indexed.atoms(sp.Add)}
    limits = {part for s in formula.atoms(sp.Sum, sp.Product) for part in sp.Tuple(*s.limits).atoms(sp.Add)}
    for total in sorted(formula.atoms(sp.Add) - indices - limits, key=sp.default_sort_key):
        for term in total.args:
            yield formula.xreplace({total: total - 2 * term})
            yield formula.xreplace({total: total + term})


@pytest.mark.parametrize(("topic", "name"), FORMULAS)
def test_formula_is_right_and_its_check_can_fail(topic, name):
    formula, check = FORMULAS[topic, name], TOPICS[topic][name]
    check(formula)
    for corrupted in corruptions(formula):
        if corrupted != formula:
            with pytest.raises(AssertionError):
                check(corrupted)
                pytest.fail(f"the check passed {corrupted}")
