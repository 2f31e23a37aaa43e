"""The log-likelihood with its first two derivatives, as numpy code that sympy generates from the model.

Rows are sorted into their cases once, whatever is free of the parameters is worked out once, and a term that is a
function of the parameters times one of the data is summed once. No typed name reaches the source.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from clinedu.checker.trees import tree
from clinedu.checker.trees.from_sympy import from_sympy
from clinedu.models.likelihood import Group
from clinedu.models.specification import Unsupported
from clinedu.models.symbols.conversion import Symbols, opened
from clinedu.models.symbols.quantities import units_of
from clinedu.models.values.evidence import Evidence, Theory

_BLOCK = 8192  # values at a time, so that temporaries stay in the processor's cache
_ROUGH: tuple[Any, ...] = (
    sp.Piecewise,
    sp.Abs,
    sp.Max,
    sp.Min,
    sp.sign,
    sp.floor,
    sp.Integral,
    sp.Sum,
    sp.Product,
    sp.Derivative,
)
_ROUGH += (sp.meijerg, sp.uppergamma, sp.lowergamma, sp.betainc_regularized)
_MODULES = [
    {"loggamma": special.gammaln, "polygamma": lambda k, x: special.zeta(2, x) if k else special.digamma(x)},
    "scipy",
    "numpy",
]


class Code(NamedTuple):
    """`function` takes the parameters and `columns`, and gives a value, its gradient, and its Hessian's upper half."""

    function: Callable[..., list[Any]]
    columns: list[tree.Node]


def _code(expression: Any, parameters: list[sp.Symbol]) -> Code:
    hoisted: dict[Any, sp.Dummy] = {}

    def hoist(part: Any) -> Any:
        if not part.has(*parameters):
            return hoisted.setdefault(part, sp.Dummy(real=True)) if part.free_symbols else part
        if isinstance(part, _ROUGH):
            raise Unsupported("the likelihood is not smooth, or has no closed form")
        if part.is_Add or part.is_Mul:
            fixed, rest = part.as_independent(*parameters)
            return part.func(hoist(fixed), *map(hoist, part.func.make_args(rest)))
        return part.func(*map(hoist, part.args)) if part.args else part

    plain = [sp.Dummy(real=True) for _ in parameters]
    value = hoist(expression).xreplace(dict(zip(parameters, plain, strict=True)))
    return Code(_lambdified(value, plain, list(hoisted.values())), [from_sympy(part) for part in hoisted])


class _Part(NamedTuple):
    """One group: the code for each of its cases by row, and that for the terms which need only the sums `totals`."""

    axes: tuple[str, ...]
    group: Group
    cases: list[Code]
    once: Callable[..., list[Any]] | None
    totals: list[tree.Node]


class Generated:
    """Code for a model whose parameters are plain numbers, and whose likelihood is smooth and in closed form."""

    def __init__(self, theory: Theory) -> None:
        spec, symbols = theory.spec, Symbols(theory.spec, stable=True)
        if spec.shapes or any(map(spec.axes, theory.estimated)):
            raise Unsupported("a parameter has an index")
        parameters = [symbols.symbol(name) for name in theory.estimated]
        self.count, self.parts = len(parameters), list[_Part]()
        for unit in units_of(theory.root):
            for group in unit.groups:
                conditions = tree.add(*group.support, *(c for case in group.cases for c in case.when))
                if spec.listed(conditions) & set(theory.estimated) or any(
                    tree.holds(c.chance, "prod") for c in group.cases
                ):
                    raise Unsupported("the support depends on a parameter, or observations share a hidden variable")
                logs = [symbols.log(case.chance) for case in group.cases]
                if logs[1:]:
                    self.parts.append(_Part(unit.axes, group, [_code(log, parameters) for log in logs], None, []))
                else:
                    self.parts.append(_separated(unit.axes, group, logs[0], parameters))

    def bound_to(self, frame: Evidence) -> "Bound":
        """The code with its data."""
        return Bound(self, [_prepared(part, frame) for part in self.parts])


def _separated(axes: tuple[str, ...], group: Group, logged: Any, parameters: list[sp.Symbol]) -> _Part:
    factors: dict[Any, Any] = {}
    rest = sp.S.Zero
    for whole in sp.Add.make_args(logged):
        pairs = [term.as_independent(*parameters, as_Add=False) for term in opened(whole, set())]
        by_row = [data * factor for data, factor in pairs if not factor.free_symbols <= set(parameters)]
        rest += whole if len(by_row) == len(pairs) else sp.Add(*by_row)
        for data, factor in pairs:
            if factor.free_symbols <= set(parameters):
                factors[factor] = factors.get(factor, 0) + data
    sums = [sp.Dummy() for _ in factors]
    plain = [sp.Dummy(real=True) for _ in parameters]
    value = sp.Add(*(total * factor for total, factor in zip(sums, factors, strict=True)))
    if value.has(*_ROUGH):
        raise Unsupported("the likelihood is not smooth, or has no closed form")
    once = _lambdified(value.xreplace(dict(zip(parameters, plain, strict=True))), plain, sums)
    return _Part(
        axes, group, [_code(rest, parameters)] if rest != 0 else [], once, list(map(from_sympy, factors.values()))
    )


def _lambdified(value: Any, parameters: list[sp.Dummy], data: list[sp.Dummy]) -> Callable[..., list[Any]]:
    gradient = [value.diff(x) for x in parameters]
    outputs = [value, *gradient, *(slope.diff(x) for k, slope in enumerate(gradient) for x in parameters[k:])]
    return sp.lambdify([*parameters, *data], outputs, _MODULES, cse=True, docstring_limit=0)


class _Rows(NamedTuple):
    """A group's data: each case's columns, the rows to which each applies, and what is summed once."""

    size: int
    columns: list[list[np.ndarray]]
    applies: list[np.ndarray]
    totals: list[float]


def _prepared(part: _Part, frame: Evidence) -> _Rows:
    name = "unit_" + "".join(part.axes) if part.axes else "unit"

    def each(node: tree.Node) -> np.ndarray:
        return np.ravel(frame.for_each(name, node))

    rows = np.flatnonzero(each(tree.all_of(*part.group.when, tree.ONE)))
    columns = [[each(column)[rows] for column in code.columns] for code in part.cases]
    applies = [each(tree.all_of(*case.when, tree.ONE))[rows] == 1 for case in part.group.cases if part.once is None]
    return _Rows(len(rows), columns, applies, [each(total)[rows].sum() for total in part.totals])


class Bound:
    """From parameters (B, p) to the log-likelihood (B,), its gradient (B, p) and its Hessian (B, p, p)."""

    def __init__(self, code: Generated, data: list[_Rows]) -> None:
        self.code, self.data = code, data
        self.upper = np.triu_indices(code.count)

    def __call__(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p, (first, second) = self.code.count, self.upper
        found, columns = np.zeros((1 + p + len(first), len(theta))), theta.T[:, :, None]
        for part, rows in zip(self.code.parts, self.data, strict=True):
            if part.once and rows.size:
                for total, output in zip(found, part.once(*theta.T, *rows.totals), strict=True):
                    total += output
            step = max(_BLOCK // len(theta), 256)
            for start in range(0, rows.size if part.cases else 0, step):
                block, count = slice(start, start + step), min(step, rows.size - start)
                cases = [
                    code.function(*columns, *(c[block] for c in own))
                    for code, own in zip(part.cases, rows.columns, strict=True)
                ]
                outputs = cases[0] if part.once else self._mixed(cases, [a[block] for a in rows.applies], len(theta))
                for total, output in zip(found, outputs, strict=True):
                    total += output.sum(axis=-1) * (count // output.shape[-1]) if np.ndim(output) else output * count
        hessian = np.empty((len(theta), p, p))
        hessian[:, first, second] = hessian[:, second, first] = found[1 + p :].T
        return found[0], found[1 : 1 + p].T, hessian

    def _mixed(self, cases: list[list[Any]], applies: list[np.ndarray], batch: int) -> np.ndarray:
        """The log of a sum of cases. Its derivatives are theirs, averaged by each case's share (Louis's formula)."""
        p, (first, second) = self.code.count, self.upper
        stacked = np.zeros((len(cases), len(cases[0]), batch, len(applies[0])))
        for own, outputs, rows in zip(stacked, cases, applies, strict=True):
            for place, output in enumerate(outputs):
                own[place] = output
            own[:, :, ~rows], own[0][:, ~rows] = 0, -np.inf
        total = np.logaddexp.reduce(stacked[:, 0], axis=0)
        shares, slopes = np.exp(stacked[:, :1] - total), stacked[:, 1 : 1 + p]
        gradient = (shares * slopes).sum(axis=0)
        bends = (shares * (stacked[:, 1 + p :] + slopes[:, first] * slopes[:, second])).sum(axis=0)
        return np.concatenate([total[None], gradient, bends - gradient[first] * gradient[second]])
