"""Sympy objects as expression trees. Symbols match by name, whatever their assumptions."""

from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from clinedu.checker.trees import tree
from clinedu.checker.trees.functions import SCALAR_FUNCTIONS
from clinedu.checker.trees.setting import name_of_key
from clinedu.checker.trees.tree import ONE, ZERO, Node, add, div, fn, mul, neg, num, sym
from clinedu.errors import InputError

_RENAMED = {
    "Abs": "abs", "Max": "max", "Min": "min", "ceiling": "ceil", "gamma": "Gamma", "loggamma": "lgamma",
    "beta": "betafn",
}  # fmt: skip
_OF_MATRICES = {"Transpose": "transpose", "Adjoint": "transpose", "Inverse": "inv", "Trace": "tr", "Determinant": "det"}
_MOMENTS = {"Expectation": "E", "Variance": "Var", "Covariance": "Cov", "Probability": "P"}
_CONSTANTS = {sp.pi: "pi", sp.E: "e", sp.oo: "inf"}


class Placeholder(sp.Dummy):
    """A symbol that stands for a ready-made tree, such as a student's earlier answer."""

    tree: Node


def name_of(symbol: Any) -> str:
    """The canonical name of a symbol, an indexed symbol, a function or a string."""
    return name_of_key(getattr(symbol, "name", symbol))


def implied_domains(*expressions: Any) -> dict[str, str]:
    """The domains that the symbols' own sympy assumptions state."""
    found = {}
    for symbol in set().union(*(e.atoms(sp.Symbol, sp.Indexed) for e in expressions if isinstance(e, sp.Basic))):
        sign = next((word for word in ("positive", "nonnegative", "negative") if getattr(symbol, f"is_{word}")), "")
        if symbol.is_integer:
            found[name_of(symbol)] = f"{sign}_integer" if sign in ("positive", "nonnegative") else "integer"
        elif sign:
            found[name_of(symbol)] = sign
    for part in (part for e in expressions if isinstance(e, sp.Basic) for part in sp.preorder_traversal(e)):
        if isinstance(part, sp.MatrixSymbol):
            found[name_of(part)] = f"matrix({', '.join(map(str, part.shape))})"
        elif isinstance(part, sp.Symbol) and not part.is_commutative:
            found[name_of(part)] = "matrix(size, size)"
        elif type(part).__name__ == "RandomSymbol":
            found[name_of(part.symbol)] = "random"
    return found


def from_sympy(expression: Any) -> Node:
    """The tree of a sympy expression, condition or Python number."""
    try:
        e = sp.sympify(expression, strict=True)
    except sp.SympifyError:
        raise InputError(f"Expected a sympy expression or a number; got {type(expression).__name__}.") from None
    if not isinstance(e, sp.Basic):
        raise InputError(f"Expected a sympy expression or a number; got {type(expression).__name__}.")
    return _converted(e)


@lru_cache(maxsize=4096, typed=True)
def _converted(e: Any) -> Node:
    if isinstance(e, Placeholder):
        return e.tree
    if isinstance(e, sp.Symbol | sp.Indexed | sp.Idx | sp.MatrixSymbol):
        return sym(name_of(e))
    if (special := _of_arrays(e) or _of_chance(e)) is not None:
        return special
    if e in (sp.true, sp.false):
        return ONE if e else ZERO
    if e in _CONSTANTS:
        return Node("const", (), _CONSTANTS[e])
    if e.is_Number and e is not sp.nan:
        if e < 0:
            return neg(from_sympy(-e))
        if e.is_Float:
            return num(repr(float(e)) if e._prec <= 53 else str(e))
        if max(e.p, e.q).bit_length() > 10_000:
            raise tree.LimitReached("it holds a number of more than 3,000 digits")
        return num(e.p) if e.q == 1 else div(num(e.p), num(e.q))
    if e.is_Add:
        terms = [from_sympy(term) for term in sorted(e.args, key=sp.default_sort_key)]
        return add(*sorted(terms, key=lambda term: term.op == "neg"))
    if e.is_Mul or (e.is_Pow and e.exp.is_Number and e.exp < 0):
        return _product(e)
    if e.is_Pow:
        return _power(e.base, e.exp)
    if isinstance(e, sp.Sum | sp.Product | sp.Integral):
        node = from_sympy(e.function)
        op = "sum" if isinstance(e, sp.Sum) else "prod" if isinstance(e, sp.Product) else "int"
        for variable, *limits in e.limits:
            ends = tuple(map(from_sympy, limits or [variable]))
            node = Node(op if len(limits) == 2 else "anti", (node, *ends), name_of(variable))
        return node
    if isinstance(e, sp.Limit):
        body, variable, target, direction = e.args
        side = {"+": ONE, "-": neg(ONE)}.get(str(direction), ZERO)
        return Node("lim", (from_sympy(body), from_sympy(target), side), name_of(variable))
    if isinstance(e, sp.Interval):
        brackets = ("(" if e.left_open else "[") + (")" if e.right_open else "]")
        return Node("list", (from_sympy(e.start), from_sympy(e.end)), brackets)
    if isinstance(e, sp.FiniteSet):
        return Node("list", tuple(map(from_sympy, e.args)), "{}")
    if isinstance(e, sp.Derivative):
        node = from_sympy(e.expr)
        for variable in e.variables:
            node = Node("diff", (node, from_sympy(variable)), name_of(variable))
        return node
    if isinstance(e, sp.Subs):
        values = {name_of(old): from_sympy(new) for old, new in zip(e.variables, e.point, strict=True)}
        return tree.substituted(from_sympy(e.expr), values)
    if isinstance(e, sp.Piecewise):
        node = tree.NOWHERE
        for value, condition in reversed(e.args):
            then = from_sympy(value)
            node = then if condition == sp.true else Node("if", (from_sympy(condition), then, node))
        return node
    return _applied(e)


def _of_arrays(e: Any) -> Node | None:
    kind = type(e).__name__
    if isinstance(e, sp.MatrixBase | sp.BlockMatrix):
        rows = (e.blocks if isinstance(e, sp.BlockMatrix) else e).tolist()
        return tree.matrix([[from_sympy(entry) for entry in row] for row in rows])
    if kind in _OF_MATRICES:
        return fn(_OF_MATRICES[kind], from_sympy(e.args[0]))
    if kind == "MatrixElement" and isinstance(e.parent, sp.MatrixSymbol) and e.i.is_Integer and e.j.is_Integer:
        return sym(f"{name_of(e.parent)}_{e.i + 1}" + ("" if e.parent.cols == 1 else str(e.j + 1)))
    if kind in ("Identity", "ZeroMatrix"):
        return fn("eye", from_sympy(e.rows)) if kind == "Identity" else ZERO
    if kind == "MatPow":
        return tree.power(*map(from_sympy, e.args))
    if kind == "MatAdd":
        return add(*map(from_sympy, e.args))
    if kind == "MatMul" or (e.is_Mul and not e.is_commutative and e.args_cnc()[1] and not e.has(sp.Function)):
        return mul(*map(from_sympy, e.args))  # in the order given
    return None


def _of_chance(e: Any) -> Node | None:
    """The unevaluated moments of sympy.stats, and functions called E, Var, Cov or P."""
    kind = type(e).__name__
    if kind == "RandomSymbol":
        if type(e.pspace).__name__ != "PSpace":
            raise InputError(f"{e} has a law of its own. To check a claim about a law, state a clinedu.Model.")
        return sym(name_of(e.symbol))
    name = _MOMENTS.get(kind, kind)
    if name not in _MOMENTS.values() or not (kind in _MOMENTS or isinstance(e, AppliedUndef)):
        return None
    args, count = [from_sympy(arg) for arg in e.args], 2 if name == "Cov" else 1
    if kind not in _MOMENTS and (len(args) != count or name == "P" and not tree.is_condition(args[0])):
        return None
    given = [Node("given", tuple(args[count:]))] if args[count:] else []
    return Node("stat", (*args[:count], *given), name)


def _power(base: sp.Expr, exponent: sp.Expr) -> Node:
    if exponent == sp.S.Half:
        return fn("sqrt", from_sympy(base))
    return from_sympy(base) if exponent == 1 else tree.power(from_sympy(base), from_sympy(exponent))


def _product(e: sp.Expr) -> Node:
    top, bottom, negative = [], [], False
    for factor in sorted(sp.Mul.make_args(e), key=sp.default_sort_key):
        if factor.is_Number and factor is not sp.nan and factor < 0:
            negative, factor = not negative, -factor
        if factor.is_Rational:
            top += [from_sympy(factor.p)] * (factor.p != 1)
            bottom += [from_sympy(factor.q)] * (factor.q != 1)
        elif factor.is_Pow and factor.exp.is_Number and factor.exp < 0:
            bottom.append(_power(factor.base, -factor.exp))
        else:
            top.append(from_sympy(factor))
    node = div(mul(*top), mul(*bottom)) if bottom else mul(*top)
    return neg(node) if negative else node


def _applied(e: Any) -> Node:
    kind = type(e).__name__
    name = _RENAMED.get(kind, kind)
    known = ("And", "Or", "Indicator", "UnevaluatedExpr", "Not", "KroneckerDelta", "Heaviside", "polygamma")
    if not (name in SCALAR_FUNCTIONS or kind in known or isinstance(e, AppliedUndef) or e.is_Relational):
        if e is sp.I:
            raise InputError("sympy.I is the imaginary unit. For a variable, use sympy.Symbol('I').")
        raise InputError(f"The checker does not know sympy's {kind}.")
    args = tuple(map(from_sympy, e.args))
    if isinstance(e, AppliedUndef):
        return fn(kind, *args) if kind in ("phi", "Phi", "Phibar", "psi") else Node("call", args, name_of(e))
    if e.is_Relational:
        return tree.relation(e.rel_op.replace("==", "="), *args)
    if kind in ("Indicator", "UnevaluatedExpr"):
        return args[0]
    if kind in ("And", "Or", "Not"):
        return Node(kind.lower(), args)
    if kind == "KroneckerDelta":
        return Node("rel", args[:2], "=")
    if kind == "Heaviside":
        return add(Node("rel", (ZERO, args[0]), "<"), mul(args[1], Node("rel", (args[0], ZERO), "=")))
    if kind == "polygamma":
        if e.args[0] not in (0, 1):
            raise InputError("The checker knows the digamma and trigamma functions, but no higher one.")
        return fn("trigamma" if e.args[0] else "digamma", args[1])
    return div(fn("log", args[0]), fn("log", args[1])) if name == "log" and args[1:] else fn(name, *args)
