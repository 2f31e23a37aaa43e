"""A law's density, distribution function or quantile as a tree, however it was called for."""

from collections.abc import Callable, Mapping, Sequence

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.laws import LAWS, LIBRARY, STANDARD, Law
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import canonical
from clinedu.checker.trees.tree import ONE, ZERO, Node, add, div, fn, minus, mul, num

Formula = Callable[[str, tuple[str, ...]], Node]
"""Reads one of the table's own formulas, knowing these names."""

_FIRST = ("x", "q", "k", "p")


def written_out(law: Law, job: str, at: Node, parameters: Sequence[Node], read: Formula, *, supported: bool) -> Node:
    """The "density", "cdf" or "quantile" at a point. A `supported` density is 0 outside the support."""
    if not getattr(law, job):
        raise Unreadable(f"The checker has no formula for this law's {job}.")
    names = (*law.parameters, "x", "u")
    node = read(getattr(law, job), names)
    if supported and law.support:
        node = Node("if", (read(law.support, names), node, ZERO))
    return _tidy(tree.substituted(node, {**dict(zip(law.parameters, parameters, strict=True)), "x": at, "u": at}))


def law_of(name: str, args: list[Node], keywords: Mapping[str, Node]) -> Node:
    """A named law. A scale, or a standard deviation, is turned into the rate or variance that the law takes."""
    args, wanted = list(args), len(LAWS[name].parameters)
    for key, value in keywords.items():
        if name in ("Exponential", "Gamma") and key in ("scale", "mean")[: 3 - wanted]:
            args.append(div(ONE, value))
        elif name in ("Normal", "Lognormal") and key == "sd":
            args.append(tree.power(value, tree.TWO))
        elif (
            key
            in (("shape", "mean", "n", "df", "location", "p", "rate"), ("rate", "scale", "var", "variance", "p"))[
                bool(args)
            ]
        ):
            args.append(value)
        else:
            raise Unreadable(f"{name} has no option called {key} in this place.")
    if len(args) != wanted:
        raise Unreadable(f"{name} takes {wanted} parameter(s), not {len(args)}.")
    return Node("law", tuple(args), name)


def called(function: str, args: list[Node], keywords: Mapping[str, Node], read: Formula) -> Node:
    """One of R's or scipy's functions, with its own order of arguments and its own defaults."""
    spelling, job = LIBRARY[function]
    law, options = (LAWS | STANDARD)[spelling.law], dict(keywords)
    upper = "upper" in job or any([options.pop(key, ONE) == ZERO for key in ("lower.tail", "lower")])  # noqa: C419
    logged = "log" in job or any([options.pop(key, ZERO) == ONE for key in ("log", "log.p")])  # noqa: C419
    job = job.split()[-1]
    defaults = dict(entry.partition("=")[::2] for entry in spelling.arguments.split())
    given = {"x" if key in _FIRST and key not in defaults else key: value for key, value in options.items()}
    places = [name for name in ("x", *defaults) if name not in given]
    given |= dict(zip(places, args, strict=False))
    missing = [name for name in ("x", *defaults) if name not in given and not defaults.get(name)]
    if missing or len(args) > len(places) or set(given) - {"x", *defaults} or (upper and job == "density"):
        raise Unreadable(f"{function} takes a value, and then: {', '.join(defaults)}.")
    values = {canonical(name): given.get(name) or num(default) for name, default in defaults.items()}

    def filled(formula: str) -> Node:
        return _tidy(tree.substituted(read(formula, tuple(values)), values))

    parameters = [filled(formula) for formula in spelling.parameters.split(", ") if formula]
    x, shift, scale = given["x"], filled(spelling.shift), filled(spelling.scale)
    if job == "quantile":
        x = fn("exp", x) if logged else x
        z = written_out(law, job, minus(ONE, x) if upper else x, parameters, read, supported=False)
        return _tidy(add(shift, mul(scale, z)))
    # Like the formula that a student would write, a density is bare, unless its support depends on a parameter.
    supported = job == "density" and spelling.law in ("Uniform", "Pareto")
    node = written_out(law, job, _tidy(div(minus(x, shift), scale)), parameters, read, supported=supported)
    if upper:
        node = fn("Phibar", *node.args) if node[::2] == ("fn", "Phi") else minus(ONE, node)
    node = _tidy(div(node, scale)) if job == "density" else node
    return fn("log", node) if logged else node


def _tidy(whole: Node) -> Node:
    """Without the zeros and ones that defaults leave behind."""

    def tidied(node: Node) -> Node:
        if node.op == "add":
            return add(*(term for term in node.args if term not in (ZERO, tree.neg(ZERO))))
        if node.op == "mul":
            return mul(*(factor for factor in node.args if factor != ONE))
        return node.args[0] if node.op in ("div", "pow") and node.args[1] == ONE else node

    return tree.rebuilt(whole, tidied)
