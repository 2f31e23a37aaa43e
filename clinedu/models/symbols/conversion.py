"""Trees as sympy expressions. They are built node by node, so no text ever reaches sympy's parser."""

from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of, indices
from clinedu.checker.trees.tree import ZERO, Node
from clinedu.models.algebra import Facts, complement, number
from clinedu.models.specification import Specification, Unsupported
from clinedu.symbolic import functions

_FUNCTIONS = {
    **{name: getattr(sp, name) for name in "exp log sqrt cbrt sin cos tan sinh cosh tanh asin acos atan".split()},
    **{name: getattr(sp, name) for name in "sign floor factorial binomial erf erfc digamma trigamma".split()},
    **{name: getattr(functions, name) for name in ("phi", "Phi", "Phibar", "psi")},
    **{"abs": sp.Abs, "max": sp.Max, "min": sp.Min, "ceil": sp.ceiling, "Gamma": sp.gamma, "lgamma": sp.loggamma},
    "betafn": sp.beta,
    "logit": lambda p: sp.log(p / (1 - p)),
    "log1p": lambda x: sp.log(1 + x),
    "expm1": lambda x: sp.exp(x) - 1,
    "gammainc": lambda a, x: sp.lowergamma(a, x) / sp.gamma(a),
    "gammaincc": lambda a, x: sp.uppergamma(a, x) / sp.gamma(a),
    "betainc": lambda a, b, x: sp.betainc_regularized(a, b, 0, x),
}
_RELATIONS = {"<": sp.Lt, "<=": sp.Le, "=": sp.Eq, "!=": sp.Ne}


class log_tail(sp.Function):
    """log Φ̄, which stays finite however far out it is taken."""

    _imp_ = staticmethod(lambda z: special.log_ndtr(np.negative(z)))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -functions.psi(self.args[0])


class expit(sp.Function):
    """1/(1 + e⁻ˣ), without overflow."""

    _imp_ = staticmethod(special.expit)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * (1 - self)

    def _eval_evalf(self, prec: int) -> Any:
        return (1 / (1 + sp.exp(-self.args[0])))._eval_evalf(prec) if self.args[0].is_number else None


class log_logistic(sp.Function):
    """The log of `expit`, without underflow."""

    _imp_ = staticmethod(lambda x: np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x))))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 - expit(self.args[0])


class Symbols:
    """A model's names in sympy. A member such as Y_i is a plain symbol until it is `summed` or `indexed`.

    If it is to be `stable`, tails are written with functions that suit floating point, and not a reader.
    """

    def __init__(self, spec: Specification, *, stable: bool = False) -> None:
        self.spec, self.stable = spec, stable
        supports = [law.within(tree.sym(name)) for name, law in spec.variables.items()]
        self.facts = Facts([*spec.conditions, *supports])
        data = map(tree.sym, spec.observed)
        self.facts.pairs += [(ZERO, name) for name in data if self.facts.at_most(ZERO, spec.expanded(name))]

    def symbol(self, name: str) -> sp.Symbol:
        """One name, with the sign that the model gives it."""
        if name in self.spec.ranges or name in self.spec.sizes:
            return sp.Symbol(name, integer=True, positive=True)
        node = tree.sym((self.spec.find(name) or [name])[0])
        if (
            not self.facts.at_most(ZERO, self.spec.expanded(node))
            or self.spec.random_in(node)
            and self.spec.is_discrete(node)
        ):
            return sp.Symbol(name, real=True)
        return sp.Symbol(name, positive=True)

    def of(self, node: Node) -> Any:
        """The expression for a tree."""
        op, args, name = node
        if op == "sym":
            return self.symbol(name.replace("@@", "u"))
        if op == "num":
            return sp.Float(float(name)) if (value := number(node)) is None else sp.Rational(*value.as_integer_ratio())
        if op == "const" and name != "I":
            return {"pi": sp.pi, "e": sp.E, "inf": sp.oo}[name]
        if tree.is_condition(node):
            return functions.Indicator(self.condition(node))
        if op == "if":
            return sp.Piecewise((self.of(args[1]), self.condition(args[0])), (self.of(args[2]), True))
        if op in ("most", "least"):
            return sp.Function("max" if op == "most" else "min")(self.indexed(self.of(args[0])))
        if op in tree.BINDERS:
            return self._bound(node)
        if self.stable and op == "pow" and tree.free_names(args[1]) and self.facts.at_most(ZERO, args[0]):
            return sp.exp(self.of(args[1]) * self.log(args[0]), evaluate=False)  # so that a log of data is hoisted
        values = [self.of(arg) for arg in args]
        if op == "fn" and name in (*_FUNCTIONS, "expit"):
            return _FUNCTIONS.get(name, expit)(*values)
        operations = {"add": sp.Add, "mul": sp.Mul, "pow": sp.Pow, "neg": lambda x: -x, "div": lambda a, b: a / b}
        if op not in operations:
            raise Unsupported(f"{name or op} has no form in sympy here")
        return operations[op](*values)

    def condition(self, node: Node) -> Any:
        """A condition as a sympy one."""
        if node.op == "rel":
            return _RELATIONS[node.text](*map(self.of, node.args), evaluate=False)
        if node.op == "num":
            return sp.true if node == tree.ONE else sp.false
        return {"and": sp.And, "or": sp.Or, "not": sp.Not}[node.op](*map(self.condition, node.args))

    def _bound(self, node: Node) -> Any:
        x = self.of(tree.sym(node.text))
        body, *ends = map(self.of, node.args)
        if node.op == "diff":
            return body.diff(x).subs(x, ends[0])
        if node.op == "int":
            if (logged := self._closed(node)) is not None:
                return sp.exp(logged)
            return sp.Integral(body, (x, *ends))
        if node.op not in ("sum", "prod"):
            raise Unsupported("an order statistic has no form in sympy here")
        body = self.indexed(body) if node.text in self.spec.ranges else body
        return (sp.Sum if node.op == "sum" else sp.Product)(body, (x, *ends))

    def log(self, node: Node) -> Any:
        """The log of a density, with each product taken apart."""
        op, args, name = node
        if op == "mul" and not any(arg.op == "neg" for arg in args):
            return sp.Add(*map(self.log, args))
        if op == "div":
            return self.log(args[0]) - self.log(args[1])
        if op == "pow" and (number(args[1]) is None or self.facts.at_most(ZERO, args[0])):
            return self.of(args[1]) * self.log(args[0])
        if op == "if":
            return sp.Piecewise((self.log(args[1]), self.condition(args[0])), (self.log(args[2]), True))
        if op == "prod":
            return self.summed(self.log(args[0]), [name])
        if op == "int" and (logged := self._closed(node)) is not None:
            return logged
        is_complement = op == "add" and len(args) == 2 and args[0] == tree.ONE and args[1].op == "neg"
        if (
            is_complement
            and (self.stable or args[1].args[0].text != "expit")
            and (other := complement(args[1].args[0])).op == "fn"
        ):
            return self.log(other)
        if op == "fn" and (logged := self._log_of_function(node)) is not None:
            return logged
        value = self.of(node)
        return -sp.oo if value == 0 else sp.expand_log(sp.log(value))

    def _log_of_function(self, node: Node) -> Any:
        name, values = node.text, [self.of(arg) for arg in node.args]
        if name == "sqrt":
            return self.log(node.args[0]) / 2
        if name == "exp":
            return values[0]
        if name == "expit":
            return log_logistic(values[0]) if self.stable else sp.log(expit(values[0]))
        if name == "betafn":
            return sum(map(sp.loggamma, values)) - sp.loggamma(sum(values))
        if name == "Gamma" or (self.stable and name == "factorial"):
            return sp.loggamma(values[0] + int(name == "factorial"))
        if not self.stable:
            return None
        if name == "binomial":
            return sp.loggamma(values[0] + 1) - sp.loggamma(values[1] + 1) - sp.loggamma(values[0] - values[1] + 1)
        if name == "phi":
            return -(values[0] ** 2) / 2 - sp.log(2 * sp.pi) / 2
        return log_tail(values[0] if name == "Phibar" else -values[0]) if name in ("Phi", "Phibar") else None

    def _closed(self, node: Node) -> Any:
        """The log of an integral over a hidden variable whose integrand is a gamma, beta or normal kernel."""
        if node.text not in self.spec.variables or tree.holds(node.args[0], "if", "rel"):
            return None
        z, ends = self.symbol(node.text), tuple(map(self.of, node.args[1:]))
        parts: dict[Any, Any] = {}
        for term in opened(self.log(node.args[0]), {z}):
            factor, kernel = term.as_independent(z, as_Add=False)
            parts[kernel] = parts.get(kernel, 0) + factor
        constant = parts.pop(sp.S.One, 0)
        a, b, c, d, e = (parts.pop(kernel, sp.S.Zero) for kernel in (sp.log(z), z, 1 / z, z**2, sp.log(1 - z)))
        if parts:
            return None
        if ends == (0, sp.oo) and b != 0 and c == d == e == 0:
            return constant + sp.loggamma(a + 1) - (a + 1) * sp.log(-b)
        if ends == (0, sp.oo) and c != 0 and b == d == e == 0:
            return constant + sp.loggamma(-a - 1) + (a + 1) * sp.log(-c)
        if ends == (0, 1) and b == c == d == 0:
            return constant + sp.loggamma(a + 1) + sp.loggamma(e + 1) - sp.loggamma(a + e + 2)
        if ends == (-sp.oo, sp.oo) and d != 0 and a == c == e == 0:
            return constant - b**2 / (4 * d) + (sp.log(sp.pi) - sp.log(-d)) / 2
        return None

    def members(self, expression: Any, axes: Any = None) -> set[sp.Symbol]:
        """The symbols in an expression that have an index, or one of these."""
        axes = set(self.spec.ranges if axes is None else axes)
        return {x for x in expression.atoms(sp.Symbol) if x.name in axes or axes & set(self.spec.axes(x.name))}

    def indexed(self, expression: Any, axes: Any = None) -> Any:
        """The expression with each Y_i as sympy's Y[i]."""

        def member(x: sp.Symbol) -> Any:
            places = [sp.Integer(place) if place.isdigit() else self.symbol(place) for place in indices(x.name)]
            return sp.IndexedBase(base_of(x.name), positive=x.is_positive or None, real=True)[tuple(places)]

        return expression.xreplace({x: member(x) for x in self.members(expression, axes) if "_" in x.name})

    def summed(self, expression: Any, axes: Any) -> Any:
        """The sum over some indices, with whatever is free of them taken outside each term."""
        if not axes:
            return expression
        limits = [(self.symbol(axis), 1, self.of(self.spec.ranges[axis])) for axis in reversed(axes)]
        varying, factors = self.members(expression, axes), dict[Any, Any]()
        outer = [self.symbol(name) for name in self.spec.variables if not set(axes) & set(self.spec.axes(name))]
        hidden = {z for z in outer if z.name not in self.spec.observed}

        def is_ratio(term: Any) -> bool:
            return any(
                f.is_Pow and f.exp.is_negative and f.base.is_Add and f.free_symbols & varying
                for f in sp.Mul.make_args(term)
            )

        wholes = (
            part
            for term in sp.Add.make_args(expression)
            for part in ([term] if is_ratio(term) else opened(term, hidden))
        )
        for term in wholes:
            factor, rest = term.as_independent(*varying, as_Add=False) if varying else (term, sp.S.One)
            factors[rest] = factors.get(rest, 0) + factor
        count = sp.Mul(*(limit[2] for limit in limits))
        return sp.Add(
            *(f * (count if rest == 1 else sp.Sum(self.indexed(rest, axes), *limits)) for rest, f in factors.items())
        )


def opened(expression: Any, inside: set[sp.Symbol]) -> list[Any]:
    """The terms of a sum, with products multiplied out. A power is opened only if it holds one of these symbols."""
    if expression.is_Add:
        return [term for arg in expression.args for term in opened(arg, inside)]
    if expression.is_Pow and expression.exp == 2 and expression.base.is_Add and expression.free_symbols & inside:
        return [a * b for a in opened(expression.base, inside) for b in opened(expression.base, inside)]
    if not expression.is_Mul:
        return [expression]
    terms = [sp.S.One]
    for factor in expression.args:
        terms = [term * part for term in terms for part in opened(factor, inside)]
        if len(terms) > 200:
            return [expression]
    return terms
