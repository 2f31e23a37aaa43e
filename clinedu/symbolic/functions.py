"""Sympy functions that statisticians write: φ, Φ, Φ̄, the inverse Mills ratio ψ, and the indicator.

They print as in a textbook, differentiate, and work with `sympy.lambdify`. `written_out` replaces them
by exp and erfc, which sympy can integrate.
"""

from typing import Any

import numpy as np
import sympy as sp
from scipy.special import ndtr

from clinedu.inference.normal import LOG_ROOT_TWO_PI, inverse_mills


class _Normal(sp.Function):
    symbol: str
    is_commutative = True
    nargs = 1

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"{self.symbol}\left({printer._print(self.args[0])}\right)"
        return f"{text}^{{{exp}}}" if exp else text

    def _eval_is_extended_positive(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_is_finite(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_evalf(self, prec: int) -> Any:
        return self.written_out()._eval_evalf(prec) if self.args[0].is_number else None


class phi(_Normal):
    """The standard normal density."""

    symbol = r"\phi"
    _imp_ = staticmethod(lambda z: np.exp(-np.square(z) / 2 - LOG_ROOT_TWO_PI))

    def written_out(self) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self.args[0] * self


class Phi(_Normal):
    """The standard normal distribution function."""

    symbol = r"\Phi"
    _imp_ = staticmethod(ndtr)

    def written_out(self) -> sp.Expr:
        return sp.erfc(-self.args[0] / sp.sqrt(2)) / 2

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return phi(self.args[0])


class Phibar(_Normal):
    """The standard normal upper tail, 1 − Φ."""

    symbol = r"\bar\Phi"
    _imp_ = staticmethod(lambda z: ndtr(np.negative(z)))

    def written_out(self) -> sp.Expr:
        return sp.erfc(self.args[0] / sp.sqrt(2)) / 2

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -phi(self.args[0])


class psi(_Normal):
    """The inverse Mills ratio φ/Φ̄, which is the standard normal's hazard."""

    symbol = r"\psi"
    _imp_ = staticmethod(inverse_mills)

    def written_out(self) -> sp.Expr:
        return written_out(phi(self.args[0]) / Phibar(self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * (self - self.args[0])


class Indicator(sp.Function):
    """1 where a condition such as ``x > c`` or ``Eq(y, 1)`` holds, and 0 elsewhere."""

    is_commutative = is_real = is_nonnegative = True
    _imp_ = staticmethod(lambda condition: np.where(condition, 1.0, 0.0))

    @classmethod
    def eval(cls, condition: Any) -> Any:
        return {sp.true: sp.S.One, sp.false: sp.S.Zero}.get(condition)

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return sp.S.Zero  # away from the boundary

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"\mathbf{{1}}\left\{{{printer._print(self.args[0])}\right\}}"
        return f"{text}^{{{exp}}}" if exp else text


def written_out(expression: sp.Expr) -> sp.Expr:
    """The expression with φ, Φ, Φ̄ and ψ written in terms of exp and erfc."""
    return expression.replace(lambda part: isinstance(part, _Normal), lambda part: part.written_out())
