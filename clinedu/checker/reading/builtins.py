"""A built-in function with the arguments that were typed, as a tree."""

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import ONE, ZERO, Node, div, fn, mul, neg, num, power

_ARGUMENTS = {"binomial": 2, "pow": 2, "ifelse": 3, "betafn": 2, "betainc": 3, "betaincinv": 3}
_ARGUMENTS |= dict.fromkeys(["gammainc", "gammaincc", "gammaincinv"], 2)


def apply(name: str, args: list[Node], keywords: dict[str, Node]) -> Node:
    """The tree for ``name(*args, **keywords)``."""
    if not args:
        raise Unreadable(f"{name} needs an argument.")
    if name in ("diff", "integrate"):
        node = derivative(args[0], _repeated(args[1:])) if name == "diff" else _integral(opened(args))
        if set(keywords) == {"at"} and node.op in ("diff", "anti"):
            return tree.substituted(node, {node.text: keywords["at"]})
        if not keywords:
            return node
    if name == "log" and set(keywords) == {"base"}:
        args, keywords = [*args, keywords["base"]], {}
    if keywords:
        raise Unreadable(f"{name} has no option called {next(iter(keywords))}.")
    if name == "weighted":
        raise Unreadable("A weighted mean takes the values, and then the weights.")
    first, *rest = args
    if name in ("max", "min") and (rest or (first.op == "list" and first.args[1:])):
        return fn(name, *(args if rest else first.args))
    if name == "log" and len(rest) == 1:
        return div(fn("log", first), fn("log", rest[0]))
    if name == "solve" and len(rest) < 2:
        return mul(fn("inv", first), *rest)
    if name == "crossprod" and len(rest) < 2:
        return mul(fn("transpose", first), *(rest or [first]))
    if name == "diag" and rest:
        return fn("diag", Node("list", tuple(args), "()"))
    if name == "limit":
        if len(rest) < 2 or rest[0].op != "sym" or rest[2:] not in ([], [ONE], [neg(ONE)]):
            raise Unreadable("Write a limit as limit(f(x), x, 0), or lim_{x -> 0} f(x).")
        return Node("lim", (first, rest[1], *(rest[2:] or [ZERO])), rest[0].text)
    if len(args) != _ARGUMENTS.get(name, 1):
        raise Unreadable(f"{name} takes {_ARGUMENTS.get(name, 1)} argument(s), not {len(args)}.")
    match name:
        case "log2" | "log10":
            return apply("log", [args[0], num(name[3:])], {})
        case "pos":
            return fn("max", args[0], ZERO)
        case "pow":
            return power(*args)
        case "ind" | "ifelse":
            if not tree.is_condition(args[0]):
                raise Unreadable(f"{name} needs a condition, such as x > 0.")
            return args[0] if name == "ind" else Node("if", tuple(args))
    return fn(name, *args)


def opened(args: list[Node]) -> list[Node]:
    """The arguments of a sum or integral, with the brackets of its (i, 1, n) taken off."""
    return [args[0], *(part for arg in args[1:] for part in (arg.args if arg.op == "list" else [arg]))]


def _integral(args: list[Node]) -> Node:
    if len(args) not in (2, 4) or args[1].op != "sym":
        raise Unreadable("Write an integral as integrate(f(t), (t, 0, c)).")
    return Node("int" if args[2:] else "anti", (args[0], *(args[2:] or args[1:])), args[1].text)


def _repeated(args: list[Node]) -> list[Node]:
    """The x, x of diff(f, x, 2)."""
    variables: list[Node] = []
    for arg in args:
        variables += variables[-1:] * (int(arg.text) - 1) if arg.op == "num" and arg.text in ("1", "2", "3") else [arg]
    return variables


def derivative(node: Node, variables: list[Node]) -> Node:
    """A derivative in each variable in turn. One such as σ² or log λ is taken by the chain rule."""
    if not 0 < len(variables) <= 3 or any(len(tree.free_names(variable)) != 1 for variable in variables):
        raise Unreadable("Write a derivative, of order up to 3, as diff(f(x), x) or d/dx f(x).")
    for variable in variables:
        (name,) = tree.free_names(variable)
        node = tree.derivative(node, name)
        if variable.op != "sym":
            node = div(node, tree.derivative(variable, name))
    return node
