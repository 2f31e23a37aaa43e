"""The names of the built-in functions of numbers. `values.balls` computes each, and a test holds the two together."""

_TRIGONOMETRIC = "sin cos tan sec csc cot sinh cosh tanh sech csch coth".split()

SCALAR_FUNCTIONS = frozenset(
    [*_TRIGONOMETRIC, *(f"a{name}" for name in _TRIGONOMETRIC)]
    + "exp expm1 log log1p sqrt cbrt abs sign max min floor ceil logit expit".split()
    + "factorial binomial Gamma lgamma digamma trigamma betafn".split()
    + "gammainc gammaincc betainc gammaincinv betaincinv".split()
    + "erf erfc erfinv phi Phi Phibar psi probit".split()
)
PIECEWISE = frozenset({"abs", "sign", "max", "min", "floor", "ceil"})
