"""A model typeset, with each density as it was read."""

from clinedu.checker.trees import tree, typesetting
from clinedu.checker.trees.names import GREEK, base_of
from clinedu.checker.trees.tree import INFINITY, Node, sym
from clinedu.models.algebra import MINUS_INFINITY, put
from clinedu.models.distributions import POINT, Distribution
from clinedu.models.reading.assembly import Reading
from clinedu.models.reading.quantities import displayed
from clinedu.models.specification import Specification


def _tex(node: Node) -> str:
    return typesetting.statement(displayed(node))


def _names(names: list[str]) -> str:
    return r",\ ".join(map(typesetting.tex_name, names))


def _formula(law: Distribution, name: str, spec: Specification) -> str:
    """The density, and where it holds."""
    if law.vector or law.name == "moments":
        return rf"\text{{{'any law with' if law.name == 'moments' else 'normal, with'} this mean and variance}}"
    letter = base_of(name) if base_of(name) in GREEK else base_of(name)[0].lower()
    x = sym(next(option for option in (letter, *"xyvw") if option not in law.names or option == "w"))
    values = {POINT.text: x}
    density = tree.rebuilt(put(law.density, values), lambda n: n._replace(text="u") if n.text == "@@" else n)
    if law.discrete:
        last = r",\ \ldots" + ("" if law.high == INFINITY else rf",\ {_tex(law.high)}")
        return rf"P({_tex(x)}) = {typesetting.latex(density)}, \quad {_tex(x)} = {_tex(law.low)}{last}"
    low = "" if law.low == MINUS_INFINITY else f"{_tex(law.low)} < "
    high = "" if law.high == INFINITY else f" < {_tex(law.high)}"
    return f"f({_tex(x)}) = {typesetting.latex(density)}" + (rf", \quad {low}{_tex(x)}{high}" if low or high else "")


def _rows(reading: Reading, spec: Specification) -> list[str]:
    line, node = reading.statement, reading.node
    ranges = "".join(rf", \quad {index} = 1, \ldots, {_tex(spec.ranges[index])}" for index in line.ranges)
    if line.form == "=":
        return [f"{_names(line.names)} &= {typesetting.latex(displayed(node))}{ranges}"]
    if line.form in ("matrix", "vector"):
        return [
            rf"{_names(line.names)} &: {_tex(spec.shapes[line.names[0]][0])} \times "
            rf"{_tex(spec.shapes[line.names[0]][1])}"
        ]
    if line.form != "~":
        return []
    if node.text == "Multinomial":
        return [rf"({_names(line.names)}) &\sim {_tex(node)}{ranges}"]
    rows, name = [], line.names[0]
    for case, law in reading.laws:
        left = (rf"\operatorname{{{line.link}}} " if line.link else "") + typesetting.tex_name(name)
        left += rf" \mid {_tex(case)}" if case else ""
        right = rf"\text{{its own {node.text}}}" if law.own else _tex(node._replace(args=law.args))
        given = rf", \text{{ given }} {_tex(reading.given)}" if reading.given else ""
        rows += [rf"{left} &\sim {right}{given}{ranges}", rf"&\qquad {{\small {_formula(law, name, spec)}}}"]
    return rows


def typeset(spec: Specification, readings: list[Reading]) -> str:
    """The model in LaTeX, ending with what each name was taken to be."""
    rows = [row for reading in readings for row in _rows(reading, spec)]
    for word, names in (("observed", spec.observed), ("parameters", spec.parameters), ("known", spec.constants)):
        rows += [rf"\text{{{word}}} &: {_names(names)}"] if names else []
    if spec.conditions:
        rows.append(r"\text{where} &: " + r",\ \ ".join(map(_tex, spec.conditions)))
    return r"\begin{aligned} " + r" \\[3pt] ".join(rows) + r" \end{aligned}"
