"""The normal linear model in sympy's matrices, where differentiating entry by entry would not show its shape."""

from typing import Any

import sympy as sp

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node
from clinedu.models.reading.formulas import IDENTITY
from clinedu.models.specification import Unsupported
from clinedu.models.symbols.conversion import Symbols
from clinedu.models.values.evidence import Theory

_ONLY = "among models with vectors, only Y ~ N(X beta, s V), with X and V known, is derived in symbols"


class LinearQuantities:
    """The same attributes as `Quantities`, with a block for β and one for any parameter of the variance."""

    def __init__(self, theory: Theory) -> None:
        self.spec, self.symbols = theory.spec, Symbols(theory.spec)
        vectors = [name for name in theory.estimated if name in self.spec.shapes]
        scalars = [self.symbols.symbol(name) for name in theory.estimated if name not in vectors]
        if theory.density[::2] != ("fn", "multinormal") or len(vectors) != 1 or scalars[1:]:
            raise Unsupported(_ONLY)
        at, mean, variance = theory.density.args
        beta, factors = self._matrix(tree.sym(vectors[0])), tree.factors(variance)
        residual = self._matrix(tree.add(at, *([] if mean == tree.ZERO else [tree.neg(mean)])))
        y, n = sp.MatrixSymbol(self.spec.observed[0], *residual.shape), residual.shape[0]
        *design, last = sp.MatMul.make_args((y - residual).doit().expand())
        is_array = [factor == IDENTITY or bool(self.spec.shape_of(factor)) for factor in factors]
        s = sp.Mul(*(self.symbols.of(f) for f, array in zip(factors, is_array, strict=True) if not array))
        v = sp.MatMul(
            sp.Identity(n), *(self._matrix(f) for f in factors if self.spec.shape_of(f) and f != IDENTITY)
        ).doit()
        if last != beta or v.has(*scalars) or any(part.has(*scalars) for part in design):
            raise Unsupported(_ONLY)
        x = sp.MatMul(sp.Identity(n), *design).doit()
        r = sp.MatAdd(y, -x * beta)
        weigh = [] if v == sp.Identity(n) else [sp.Inverse(v)]
        squares = sp.Trace(sp.MatMul(sp.Transpose(r), *weigh, r))
        gram, slope = sp.MatMul(x.T, *weigh, x), sp.MatMul(x.T, *weigh, r)
        self.parameters, self.supports = [beta, *scalars], list[Node]()
        self.kernel = -n * sp.expand_log(sp.log(s)) / 2 - squares / (2 * s)
        self.loglik = self.kernel - n * sp.log(2 * sp.pi) / 2 - (sp.log(sp.Determinant(v)) / 2 if weigh else 0)
        self.estimates = {beta: sp.MatMul(sp.Inverse(gram), x.T, *weigh, y)}
        self.score, self.information = sp.MatMul(1 / s, slope), sp.MatMul(1 / s, gram)
        self.observed_information = self.information
        if scalars:
            q = sp.Dummy()
            height, d = -n * sp.log(s) / 2 - q / (2 * s), s.diff(scalars[0])

            def number(value: Any) -> Any:
                return sp.ImmutableMatrix([[value.xreplace({q: squares})]])

            def blocks(corner: Any, cross: Any) -> Any:
                return sp.BlockMatrix([[sp.MatMul(1 / s, gram), cross], [sp.Transpose(cross), number(corner)]])

            self.score = sp.BlockMatrix([[self.score], [number(height.diff(scalars[0]))]])
            self.observed_information = blocks(-height.diff(scalars[0], 2), sp.MatMul(d / s**2, slope))
            self.information = blocks(n * d**2 / (2 * s**2), sp.ZeroMatrix(beta.shape[0], 1))
            self.estimates[s] = squares / n

    def _matrix(self, node: Node) -> Any:
        op, args, name = node
        if not self.spec.shape_of(node):
            return self.symbols.of(node)
        if op == "sym":
            return sp.MatrixSymbol(name, *map(self.symbols.of, self.spec.shape_of(node) or ()))
        values = [self._matrix(arg) for arg in args]
        if op in ("add", "mul"):
            return (sp.MatAdd if op == "add" else sp.MatMul)(*values)
        if op == "neg" or name == "transpose":
            return -values[0] if op == "neg" else values[0].T
        raise Unsupported(_ONLY)
