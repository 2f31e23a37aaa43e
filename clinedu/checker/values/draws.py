"""The seeded numbers and functions that stand for a name at a sample point."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from hashlib import blake2b

from flint import arb

from clinedu.checker.trees.domains import Domain

_ROUND = {
    "real": (2, 3, -1, -2, 4, 5, -3, Fraction(1, 2), Fraction(3, 2)),
    "probability": tuple(Fraction(k, 20) for k in (2, 4, 5, 6, 8, 12, 14, 15, 16, 18)),
}


def uniforms(*key: object) -> list[float]:
    """Four numbers in (0, 1) that depend on the key alone, on every machine and in every release."""
    digest = blake2b(repr(key).encode(), digest_size=16).digest()
    return [(int.from_bytes(digest[k : k + 4]) + 0.5) / 2**32 for k in range(0, 16, 4)]


@lru_cache(maxsize=1 << 16)
def draw(domain: Domain, name: str, style: str, seed: int) -> Fraction:
    """The value of a name at one sample point.

    The styles are "round" (for readable counterexamples), "ties" (small whole numbers, which often
    coincide), "moderate", "plus" and "minus" (moderate, of one sign), "tails", "wide" and "extreme".
    """
    u, side, mixed, _ = uniforms(name, seed)

    def pick(options: tuple) -> Fraction:
        return Fraction(options[int(u * len(options))])

    kind = domain.kind
    if kind == "set":
        return pick(domain.values)
    if kind == "length":  # the limit of a sum
        return pick((2, 3) if style == "round" else (1, 2, 2, 3, 3, 4, 4, 5, 6, 7))
    if kind == "size":  # of a vector or matrix
        return pick((2, 3) if style == "round" else (2, 3, 3, 4, 4, 5))
    if style in ("tails", "wide", "extreme") and mixed < 0.3:
        style = "moderate"  # so that a far value of one name meets ordinary values of the others
    negative = style == "minus" or (style != "plus" and side < 0.5)
    if kind.endswith("integer"):
        most = {"round": 5, "ties": 3, "tails": 40, "wide": 200, "extreme": 2000}.get(style, 9)
        value = int(u * most) + (kind == "positive_integer" or style == "round")
        return Fraction(-value if kind == "integer" and negative else value)
    if style == "round":
        size = pick(_ROUND["probability" if kind == "probability" else "real"])
        return size if kind == "real" else -abs(size) if kind == "negative" else abs(size)
    if style == "ties":
        small = (0, 1, -1, 2, 0.5, 0.25)
        return pick(tuple(value for value in map(Fraction, small) if domain.holds(value)))
    far = {"tails": 4 + 36 * u, "wide": 10 ** (7 * u - 3.5), "extreme": 10 ** (18 * u - 9)}
    if kind == "probability":
        gap = Fraction(1 / (2 + far[style])) if style in far else Fraction(0.03 + 0.47 * u)
        return gap if negative else 1 - gap
    size = Fraction(far.get(style, 0.15 + 1.2 * u + 2.5 * u**3))
    return -size if kind == "negative" or (kind == "real" and negative) else size


def abstract_function(kind: str, key: str, seed: int) -> Callable[..., arb]:
    """A random smooth function. The kinds in `LAWS` that share a key describe one distribution.

    Its cumulative hazard is H(t) = a t + b t² + c log(1 + t) for t > 0. The real_ kinds put
    t = log(1 + eˣ), which spreads the distribution over the whole line.
    """
    a, b, c, d = (arb(0.1 + 0.5 * u) for u in uniforms(key, seed))

    def smooth(*args: arb) -> arb:
        slopes = (arb(0.5 + uniforms(key, seed, k)[0]) for k in range(len(args)))
        x = sum((slope * arg + (arg + slope).atan() for slope, arg in zip(slopes, args, strict=True)), arb(0))
        value = 3 * (x + 10 * d).sin() + (a - b) * x + c * (x / 3).cos()
        return value.atan().exp() if kind == "positive_function" else value

    def law(t: arb, *rest: arb) -> arb:
        stretch = arb(1)
        if kind.startswith("real_"):
            t, stretch = t.exp().log1p(), 1 / (1 + (-t).exp())
        elif t < 0:
            return arb(kind == "survival")
        scale = smooth(*rest).tanh().exp() if rest else 1
        cumulative = scale * (a * t + b / 4 * t * t + c * t.log1p())
        hazard = scale * stretch * (a + b / 2 * t + c / (1 + t))
        match kind.removeprefix("real_"):
            case "density":
                return hazard * (-cumulative).exp()
            case "cdf":
                return -(-cumulative).expm1()
            case "survival":
                return (-cumulative).exp()
        return hazard if kind == "hazard" else cumulative

    return smooth if kind.endswith("function") else law
