"""Other things that a line of a derivation may reasonably mean. Each function rewrites a tree to say one of them."""

from collections.abc import Callable, Iterator, Mapping

from clinedu.checker.reading import text as formulas
from clinedu.checker.reading.laws import LAWS
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of, joined, parts
from clinedu.checker.trees.tree import INFINITY, ONE, TWO, ZERO, Node, add, div, fn, minus, mul, neg, num, power, sym
from clinedu.checker.values.draws import uniforms
from clinedu.solutions.grammar import over_space

Rewrite = Callable[[Node], Node]


def everywhere(change: Rewrite) -> Rewrite:
    """A change to one node, made throughout a tree."""
    return lambda whole: tree.rebuilt(whole, change)


@everywhere
def short_products(node: Node) -> Node:
    """A product sign ends at its last factor that has the index."""
    factors = tree.factors(node.args[0]) if node.op == "prod" else ()
    count = max((k + 1 for k, factor in enumerate(factors) if tree.mentions(factor, node.text)), default=1)
    return (
        mul(node._replace(args=(mul(*factors[:count]), *node.args[1:])), *factors[count:]) if factors[count:] else node
    )


def definite(low: Node, high: Node) -> Rewrite:
    """An integral without limits runs over all that its variable can be."""
    return everywhere(lambda node: Node("int", (node.args[0], low, high), node.text) if node.op == "anti" else node)


def _law_of(name: str, laws: Mapping[str, Node]) -> Node | None:
    return laws.get(name) or laws.get(f"{base_of(name)}_i") or laws.get(f"{base_of(name)}_ij")


def by_law(laws: Mapping[str, Node]) -> Rewrite:
    """Each moment of one variable, whose law is stated, is an integral or a sum."""

    def change(node: Node) -> Node:
        names = [name for name in tree.free_names(node) if _law_of(name, laws)] if node.op == "stat" else []
        law = _law_of(names[0], laws) if len(names) == 1 else None
        if (
            law is None
            or node.text not in ("E", "P", "Var")
            or tree.holds(node, *tree.OVER_AN_INDEX)
            and not tree.holds(node, "int")
        ):
            return node
        discrete = LAWS[law.text].discrete
        at = sym("r" if discrete else "value")
        body, *given = (tree.substituted(arg, {names[0]: at}) for arg in node.args)
        density = formulas.of_law(law, "density", at, supported=True)
        if given and not all(map(tree.is_condition, given[0].args)):
            return node

        def total(of: Node) -> Node:
            term = mul(*(given[0].args if given else ()), of, density)
            if not discrete:
                return Node("int", (term, neg(INFINITY), INFINITY), at.text)
            return Node(
                "sum", (term, ZERO, {"Binomial": law.args[0], "Bernoulli": ONE}.get(law.text, INFINITY)), at.text
            )

        def mean(of: Node) -> Node:
            return div(total(of), total(ONE)) if given else total(of)

        return minus(mean(power(body, TWO)), power(mean(body), TWO)) if node.text == "Var" else mean(body)

    return everywhere(change)


def standardised(moments: Mapping[str, tuple[Node, Node]]) -> Rewrite:
    """A variable with a stated mean and variance is any variable, shifted and stretched to have them."""

    def change(node: Node) -> Node:
        key = next((key for key in moments if node.op == "sym" and base_of(key) == base_of(node.text)), None)
        if key is None:
            return node
        indices = dict(zip(parts(key)[1], parts(node.text)[1], strict=False))
        mean, variance = (tree.with_indices(moment, indices) for moment in moments[key])
        score = div(minus(node, Node("stat", (node,), "E")), Node("stat", (node,), "SD"))
        return add(mean, mul(fn("sqrt", variance), score))

    return everywhere(change)


def _constants(name: str) -> Iterator[Node]:
    return (num(f"{0.4 + u:.2f}") for u in uniforms(name))


def with_distributions(*, discrete: bool) -> Rewrite:
    """P(X ≤ t) is F_X(t), and P(X = t) is f_X(t) or, for a continuous X, nothing."""

    def change(node: Node) -> Node:
        if node[::2] != ("stat", "P") or node.args[1:]:
            return node
        tests = node.args[0].args if node.args[0].op == "and" else node.args[:1]
        shared = set.intersection(
            *({arg for arg in test.args if arg.op == "sym" and arg.text[0].isupper()} for test in tests)
        )
        if len(shared) != 1 or any(test.op != "rel" for test in tests) or tests[2:]:
            return node
        (variable,) = shared

        def at(letter: str, point: Node) -> Node:
            return Node("call", (point,), joined(letter, variable.text))

        upper, lower = ONE, ZERO
        for _, (left, right), sign in tests:
            point = right if left == variable else left
            atom = at("f", point) if discrete else ZERO
            if sign in ("=", "!="):
                return atom if sign == "=" else minus(ONE, atom)
            below = minus(at("F", point), atom) if (sign == "<") == (left == variable) else at("F", point)
            upper, lower = (below, lower) if left == variable else (upper, below)
        return minus(upper, lower)

    return everywhere(change)


def concrete(*, rising: bool, discrete: bool) -> Rewrite:
    """An unnamed distribution function, or monotone g, is a particular one whose inverse and slope are known."""

    def change(node: Node) -> Node:
        base, subscript, _ = parts(node.text) if node.op == "call" and len(node.args) == 1 else ("", "", "")
        a, b, *_ = _constants(subscript if base[:1] in ("F", "f", "Q") else base[:1])
        x, sign = node.args[0] if base else ZERO, (lambda part: part) if rising else neg
        match base:
            case "F":
                return fn("expit", minus(mul(a, x), b))
            case "Finv" | "Q":
                return div(add(fn("logit", x), b), a)
            case "f" if subscript and not discrete:
                return mul(a, fn("expit", minus(mul(a, x), b)), fn("expit", minus(b, mul(a, x))))
            case "g" | "h":
                return add(mul(sign(a), fn("sinh", x)), b)
            case "ginv" | "hinv":
                return fn("asinh", div(minus(x, b), sign(a)))
        return node

    return everywhere(change)


@everywhere
def over_spaces(node: Node) -> Node:
    """E[g(X)] is the sum of g(x) f_X(x) over X's space."""
    names = [name for name in tree.free_names(node) if name in tuple("XYZ")] if node[::2] == ("stat", "E") else []
    if len(names) != 1 or node.args[1:]:
        return node
    at = sym(names[0].lower())
    return over_space(
        mul(tree.substituted(node.args[0], {names[0]: at}), Node("call", (at,), f"f_{names[0]}")), at.text
    )


@everywhere
def factorised(node: Node) -> Node:
    """The joint density of independent variables is a product."""
    base, subscript, _ = parts(node.text) if node.op == "call" else ("", "", "")
    if base not in ("f", "F") or not len(subscript) == len(node.args) > 1:
        return node
    return mul(*(Node("call", (arg,), joined(base, letter)) for letter, arg in zip(subscript, node.args, strict=True)))
