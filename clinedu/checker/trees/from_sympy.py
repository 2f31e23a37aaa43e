"""Sympy objects as expression trees. Symbols match by name, whatever their assumptions."""

from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from clinedu.checker.trees import tree
from clinedu.checker.trees.setting import Setting, name_of_key
from clinedu.checker.trees.tree import ONE, ZERO, Node, add, div, fn, mul, neg, num, sym
from clinedu.checker.values.balls import FUNCTIONS
from clinedu.checker.values.point import value_at
from clinedu.errors import InputError

_RENAMED = {
    "Abs": "abs", "Max": "max", "Min": "min", "ceiling": "ceil", "gamma": "Gamma", "loggamma": "lgamma",
    "Or": "max",
}  # fmt: skip
_CONSTANTS = {sp.pi: "pi", sp.E: "e", sp.oo: "inf"}


class Placeholder(sp.Dummy):
    """A symbol that stands for a ready-made tree, such as a student's earlier answer."""

    tree: Node
    typed: Node
    setting: Setting

    @classmethod
    def of(cls, node: Node, setting: Setting) -> "Placeholder":
        """The symbol for a tree whose defined names have these meanings."""
        symbol = cls()
        symbol.tree, symbol.typed, symbol.setting = setting.expanded(node), node, setting
        return symbol

    def at(self, at: Any = None, /, **values: Any) -> float:
        """Its value. The arguments are those of `clinedu.symbolic.evaluate`."""
        return value_at(self.typed, {**(at or {}), **values}, self.setting)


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
    return found


def from_sympy(expression: Any) -> Node:
    """The tree of a sympy expression, condition or Python number."""
    try:
        e = sp.sympify(expression, strict=True)
    except sp.SympifyError:
        raise InputError(f"Expected a sympy expression or a number; got {type(expression).__name__}.") from None
    if not isinstance(e, sp.Basic) or getattr(e, "is_Matrix", False):
        raise InputError("Give a vector or matrix one entry at a time.")
    return _converted(e)


@lru_cache(maxsize=4096, typed=True)
def _converted(e: Any) -> Node:
    if isinstance(e, Placeholder):
        return e.tree
    if isinstance(e, sp.Symbol | sp.Indexed | sp.Idx):
        return sym(name_of(e))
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
            if len(limits) != 2:
                raise InputError("An integral needs both of its limits.")
            node = Node(op, (node, *map(from_sympy, limits)), name_of(variable))
        return node
    if isinstance(e, sp.Derivative):
        node = from_sympy(e.expr)
        for variable in e.variables:
            node = Node("diff", (node, from_sympy(variable)), name_of(variable))
        return node
    if isinstance(e, sp.Subs):
        values = {name_of(old): from_sympy(new) for old, new in zip(e.variables, e.point, strict=True)}
        return tree.substituted(from_sympy(e.expr), values)
    if isinstance(e, sp.Piecewise):
        node = div(ZERO, ZERO)
        for value, condition in reversed(e.args):
            then = from_sympy(value)
            node = then if condition == sp.true else Node("if", (from_sympy(condition), then, node))
        return node
    return _applied(e)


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
    known = ("And", "Indicator", "UnevaluatedExpr", "Not", "KroneckerDelta", "Heaviside", "polygamma")
    if not (name in FUNCTIONS or kind in known or isinstance(e, AppliedUndef) or e.is_Relational):
        if e is sp.I:
            raise InputError("sympy.I is the imaginary unit. For a variable, use sympy.Symbol('I').")
        raise InputError(f"The checker does not know sympy's {kind}.")
    args = tuple(map(from_sympy, e.args))
    if isinstance(e, AppliedUndef):
        return fn(kind, *args) if kind in ("phi", "Phi", "Phibar", "psi") else Node("call", args, name_of(e))
    if e.is_Relational:
        if e.rel_op in (">", ">="):
            return Node("rel", args[::-1], e.rel_op.replace(">", "<"))
        return Node("rel", args, e.rel_op.replace("==", "="))
    if kind in ("Indicator", "UnevaluatedExpr"):
        return args[0]
    if kind == "And":
        return mul(*args)
    if kind == "Not":
        return add(ONE, neg(args[0]))
    if kind == "KroneckerDelta":
        return Node("rel", args[:2], "=")
    if kind == "Heaviside":
        return add(Node("rel", (ZERO, args[0]), "<"), mul(args[1], Node("rel", (args[0], ZERO), "=")))
    if kind == "polygamma":
        if e.args[0] not in (0, 1):
            raise InputError("The checker knows the digamma and trigamma functions, but no higher one.")
        return fn("trigamma" if e.args[0] else "digamma", args[1])
    return div(fn("log", args[0]), fn("log", args[1])) if name == "log" and args[1:] else fn(name, *args)
