"""A built-in function with the arguments that were typed, as a tree."""

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import ONE, ZERO, Node, add, div, fn, mul, neg, num, power

_ARGUMENTS = {"binomial": 2, "pow": 2, "ifelse": 3}


def apply(name: str, args: list[Node], keywords: dict[str, Node]) -> Node:
    """The tree for ``name(*args, **keywords)``, with R's and scipy's conventions for the normal functions."""
    if not args:
        raise Unreadable(f"{name} needs an argument.")
    if name in ("phi", "Phi", "Phibar", "probit"):
        return _normal(name, args, keywords)
    if name == "diff":
        return _derivative(args, keywords)
    if name == "log" and set(keywords) == {"base"}:
        args, keywords = [*args, keywords["base"]], {}
    if keywords:
        raise Unreadable(f"{name} has no option called {next(iter(keywords))}.")
    if name == "integrate":
        if len(args) != 4 or args[1].op != "sym":
            raise Unreadable("Write an integral as integrate(f(t), (t, 0, c)).")
        return Node("int", (args[0], *args[2:]), args[1].text)
    if name in ("max", "min"):
        if len(args) < 2:
            raise Unreadable(f"{name} needs two or more arguments, as in {name}(x, 0).")
        return fn(name, *args)
    if name == "log" and len(args) == 2:
        return div(fn("log", args[0]), fn("log", args[1]))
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
            if not any(part.op == "rel" for part in (args[0], *args[0].args)):
                raise Unreadable(f"{name} needs a condition, such as x > 0.")
            return args[0] if name == "ind" else Node("if", tuple(args))
    return fn(name, *args)


def _normal(name: str, args: list[Node], keywords: dict[str, Node]) -> Node:
    given = dict(zip(("x", "mean", "sd"), args, strict=False))
    given |= {{"loc": "mean", "scale": "sd"}.get(key, key): value for key, value in keywords.items()}
    allowed = {"x", "mean", "sd"} | ({"lower.tail"} if name in ("Phi", "probit") else set())
    if len(given) != len(args) + len(keywords) or not set(given) <= allowed:
        raise Unreadable("The normal functions take a value, and then a mean and a standard deviation if you wish.")
    x, mean, sd, upper = given["x"], given.get("mean"), given.get("sd"), given.get("lower.tail") == ZERO
    if name == "probit":
        z = fn(name, add(ONE, neg(x)) if upper else x)
        z = mul(sd, z) if sd else z
        return add(mean, z) if mean else z
    z = add(x, neg(mean)) if mean else x
    node = fn("Phibar" if upper else name, div(z, sd) if sd else z)
    return div(node, sd) if sd and name == "phi" else node


def _derivative(args: list[Node], keywords: dict[str, Node]) -> Node:
    node = args[0]
    variables: list[Node] = []
    for arg in args[1:]:
        variables += variables[-1:] * (int(arg.text) - 1) if arg.op == "num" and arg.text in ("1", "2", "3") else [arg]
    if not 0 < len(variables) <= 3 or set(keywords) - {"at"} or any(len(tree.free_names(v)) != 1 for v in variables):
        raise Unreadable("Write a derivative, of order up to 3, as diff(f(x), x) or d/dx f(x).")
    for variable in variables:
        (name,) = tree.free_names(variable)
        node = Node("diff", (node, tree.sym(name)), name)
        if variable.op != "sym":  # with respect to σ² or log λ, by the chain rule
            node = div(node, Node("diff", (variable, tree.sym(name)), name))
    if "at" in keywords:
        return tree.substituted(node, {name: keywords["at"]})
    return node
