"""The built-in real functions, in ball arithmetic.

A ball is a midpoint and a radius that encloses every rounding error, so two balls that do not overlap
prove that two values differ. Where an argument is certainly outside a function's domain, the function
raises. Where the precision is too low to tell, it returns a ball that is not finite.
"""

from collections.abc import Callable
from functools import reduce

from flint import arb, ctx

NAN, ZERO, ONE = arb("nan"), arb(0), arb(1)


class NotReal(Exception):
    """The expression has no real value here, as with the logarithm of a negative number."""


class Pole(NotReal):
    """The expression divides by zero here, or takes the logarithm of zero."""


def divide(top: arb, bottom: arb) -> arb:
    """A quotient."""
    if bottom.is_zero():
        raise Pole
    return top / bottom


def power(base: arb, exponent: arb) -> arb:
    """A real power. A negative base needs a whole exponent."""
    if base > 0:
        return base**exponent
    if base.is_zero() and exponent < 0:
        raise Pole
    if base < 0 and not exponent.contains_integer():
        raise NotReal
    if exponent.is_integer() and exponent > 0 and base.contains(0):
        return arb(0, base.abs_upper() ** exponent) if not base.is_zero() else ZERO
    return base**exponent


def _within(function: Callable[[arb], arb], low: float, high: float | None = None, *, closed: bool = False) -> Callable:
    def restricted(x: arb) -> arb:
        if not (x > low and (high is None or x < high)):
            if x < low or (high is not None and x > high):
                raise NotReal
            if not closed and (x == low or (high is not None and x == high)):
                raise Pole
        return function(x)

    return restricted


def _gamma(x: arb) -> arb:
    if x.is_integer() and x <= 0:
        raise Pole
    return x.gamma()


def _binomial(n: arb, k: arb) -> arb:
    if k.is_integer() and k < 0:
        return ZERO
    if k.is_integer() and k < 1000:
        return n.bin(int(k.unique_fmpz()))
    return _gamma(n + 1) * (k + 1).rgamma() * (n - k + 1).rgamma()


def _density(z: arb) -> arb:
    return (-z * z / 2).exp() / (2 * arb.pi()).sqrt()


def _tail(z: arb) -> arb:
    return (z / arb(2).sqrt()).erfc() / 2


def _lower_gamma(shape: arb, x: arb) -> arb:
    if not shape > 0:
        raise NotReal
    return ZERO if x <= 0 else x.gamma_lower(shape, regularized=1)


def _upper_gamma(shape: arb, x: arb) -> arb:
    if not shape > 0:
        raise NotReal
    return ONE if x <= 0 else x.gamma_upper(shape, regularized=1)


def _lower_beta(a: arb, b: arb, x: arb) -> arb:
    if not (a > 0 and b > 0):
        raise NotReal
    return ZERO if x <= 0 else ONE if x >= 1 else x.beta_lower(a, b, regularized=1)


def _quantile(cdf: Callable[[arb], arb], p: arb, place: Callable[[arb], arb]) -> arb:
    """Where a distribution function reaches p, to about 14 figures. `place` maps the real line to its support."""
    if not 0 < p < 1:
        raise NotReal
    bits, ctx.prec = ctx.prec, 128
    try:
        before, at = arb(-48), arb(48)
        for _ in range(11):  # bisect until the secant method can take over
            middle = (before + at) / 2
            before, at = (middle, at) if cdf(place(middle)) < p else (before, middle)
        old = (cdf(place(before)) - p).mid()
        for _ in range(8):
            new = (cdf(place(at)) - p).mid()
            if not abs(at - before) > 1e-18 or new == old:
                break
            before, old, at = at, new, (at - new * (at - before) / (new - old)).mid()
        low, high = place(at - 1e-15), place(at + 1e-15)
        return low.union(high) if cdf(low) < p < cdf(high) else NAN
    finally:
        ctx.prec = bits


def _of_reciprocal(name: str) -> Callable[[arb], arb]:
    return lambda x: FUNCTIONS[name](divide(ONE, x))


FUNCTIONS: dict[str, Callable[..., arb]] = {
    **{
        name: getattr(arb, name)
        for name in "exp expm1 sin cos tan sec sinh cosh tanh sech atan asinh erf erfc floor ceil".split()
    },
    "cot": lambda x: divide(x.cos(), x.sin()),
    "csc": lambda x: divide(ONE, x.sin()),
    "coth": lambda x: divide(ONE, x.tanh()),
    "csch": lambda x: divide(ONE, x.sinh()),
    "asin": _within(arb.asin, -1, 1, closed=True),
    "acos": _within(arb.acos, -1, 1, closed=True),
    "acosh": _within(arb.acosh, 1, closed=True),
    "atanh": _within(arb.atanh, -1, 1),
    "acot": _of_reciprocal("atan"),
    "asec": _of_reciprocal("acos"),
    "acsc": _of_reciprocal("asin"),
    "acoth": _of_reciprocal("atanh"),
    "asech": _of_reciprocal("acosh"),
    "acsch": _of_reciprocal("asinh"),
    "log": _within(arb.log, 0),
    "log1p": _within(arb.log1p, -1),
    "sqrt": _within(arb.sqrt, 0, closed=True),
    "cbrt": lambda x: x if x.is_zero() else x.sgn() * abs(x).root(3),
    "abs": abs,
    "sign": arb.sgn,
    "max": lambda *values: reduce(arb.max, values),
    "min": lambda *values: reduce(arb.min, values),
    "factorial": lambda x: _gamma(x + 1),
    "binomial": _binomial,
    "Gamma": _gamma,
    "lgamma": _within(arb.lgamma, 0),
    "digamma": _within(arb.digamma, 0),
    "trigamma": _within(lambda x: arb(2).zeta(x), 0),
    "betafn": lambda a, b: _gamma(a) * _gamma(b) * (a + b).rgamma(),
    "gammainc": _lower_gamma,
    "gammaincc": _upper_gamma,
    "betainc": _lower_beta,
    "gammaincinv": lambda shape, p: _quantile(lambda x: _lower_gamma(shape, x), p, arb.exp),
    "betaincinv": lambda a, b, p: _quantile(lambda x: _lower_beta(a, b, x), p, FUNCTIONS["expit"]),
    "erfinv": _within(arb.erfinv, -1, 1),
    "logit": _within(lambda p: p.log() - (-p).log1p(), 0, 1),
    "expit": lambda x: 1 / (1 + (-x).exp()),
    "phi": _density,
    "Phi": lambda z: _tail(-z),
    "Phibar": _tail,
    "psi": lambda z: _density(z) / _tail(z),
    "probit": _within(lambda p: -(2 * p).erfcinv() * arb(2).sqrt(), 0, 1),
}
INVERSES = ("gammaincinv", "betaincinv")
PRICES = {
    **dict.fromkeys(
        "erf erfc erfinv Phi Phibar psi probit factorial binomial Gamma lgamma digamma trigamma".split(), 30
    ),
    **{"betafn": 90, "gammainc": 500, "gammaincc": 500, "betainc": 3000},
    **{"gammaincinv": 10_000, "betaincinv": 50_000},
}
"""What the dearer functions cost, in multiplications."""


def relation(kind: str, left: arb, right: arb) -> arb:
    """1 if the relation holds and 0 if it fails."""
    if left == right:
        return ONE if kind in ("<=", "=") else ZERO
    if left < right:
        return ZERO if kind == "=" else ONE
    if left > right:
        return ONE if kind == "!=" else ZERO
    return NAN
