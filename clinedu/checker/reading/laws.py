"""The named laws, and what R and scipy call them. Adding a law touches this file alone.

A formula is in x, or in the probability u for a quantile. It is read by the same parser as any answer.
"""

from typing import NamedTuple


class Law(NamedTuple):
    """A family of distributions. `support` is a condition on x, and a formula is empty where none is known."""

    parameters: tuple[str, ...]
    density: str
    support: str
    cdf: str = ""
    quantile: str = ""
    discrete: bool = False
    spellings: str = ""


LAWS = {
    "Normal": Law(
        ("m", "v"), "exp(-(x - m)^2/(2 v))/sqrt(2 pi v)", "", "Phi((x - m)/sqrt(v))", "m + sqrt(v) probit(u)",
        spellings="N Norm Gaussian",
    ),
    "Lognormal": Law(
        ("m", "v"), "exp(-(log(x) - m)^2/(2 v))/(x sqrt(2 pi v))", "x > 0", "Phi((log(x) - m)/sqrt(v))",
        "exp(m + sqrt(v) probit(u))", spellings="LogN",
    ),
    "Exponential": Law(("r",), "r exp(-r x)", "x >= 0", "1 - exp(-r x)", "-log(1 - u)/r", spellings="Exp Expo Expon"),
    "Gamma": Law(
        ("a", "r"), "r^a x^(a - 1) exp(-r x)/Gamma(a)", "x > 0", "gammainc(a, r x)", "gammaincinv(a, u)/r",
        spellings="Gam Ga",
    ),
    "InverseGamma": Law(
        ("a", "s"), "s^a x^(-a - 1) exp(-s/x)/Gamma(a)", "x > 0", "gammaincc(a, s/x)", "s/gammaincinv(a, 1 - u)",
        spellings="InvGamma InvGam IG",
    ),
    "Weibull": Law(
        ("k", "s"), "(k/s) (x/s)^(k - 1) exp(-(x/s)^k)", "x > 0", "1 - exp(-(x/s)^k)", "s (-log(1 - u))^(1/k)",
        spellings="Weib",
    ),
    "Uniform": Law(
        ("a", "b"), "1/(b - a)", "a <= x <= b", "min(1, max(0, (x - a)/(b - a)))", "a + (b - a) u", spellings="U Unif"
    ),
    "Beta": Law(
        ("a", "b"), "x^(a - 1) (1 - x)^(b - 1)/betafn(a, b)", "0 < x < 1", "betainc(a, b, x)", "betaincinv(a, b, u)",
        spellings="Bet Be",
    ),
    "ChiSquared": Law(
        ("k",), "x^(k/2 - 1) exp(-x/2)/(2^(k/2) Gamma(k/2))", "x > 0", "gammainc(k/2, x/2)", "2 gammaincinv(k/2, u)",
        spellings="ChiSq ChiSquare",
    ),
    "StudentT": Law(
        ("k",), "(1 + x^2/k)^(-(k + 1)/2)/(sqrt(k) betafn(k/2, 1/2))", "",
        "betainc(k/2, k/2, (1 + x/sqrt(k + x^2))/2)",
        "sqrt(k) (betaincinv(k/2, k/2, u) - 1/2)/sqrt(betaincinv(k/2, k/2, u) (1 - betaincinv(k/2, k/2, u)))",
        spellings="t Student",
    ),
    "FisherF": Law(
        ("a", "b"), "(a/b)^(a/2) x^(a/2 - 1) (1 + a x/b)^(-(a + b)/2)/betafn(a/2, b/2)", "x > 0",
        "betainc(a/2, b/2, a x/(a x + b))", "(b/a) (1/(1 - betaincinv(a/2, b/2, u)) - 1)", spellings="F",
    ),
    "Logistic": Law(("m", "s"), "expit((x - m)/s) expit((m - x)/s)/s", "", "expit((x - m)/s)", "m + s logit(u)"),
    "Laplace": Law(
        ("m", "s"), "exp(-abs(x - m)/s)/(2 s)", "", "(1 + sign(x - m) (1 - exp(-abs(x - m)/s)))/2",
        "m - s sign(u - 1/2) log(1 - abs(2 u - 1))",
    ),
    "Cauchy": Law(("m", "s"), "s/(pi (s^2 + (x - m)^2))", "", "1/2 + atan((x - m)/s)/pi", "m + s tan(pi (u - 1/2))"),
    "Pareto": Law(("a", "m"), "a m^a/x^(a + 1)", "x >= m", "1 - (m/x)^a", "m (1 - u)^(-1/a)"),
    "Bernoulli": Law(("p",), "p^x (1 - p)^(1 - x)", "0 <= x <= 1", discrete=True, spellings="Bern Ber"),
    "Binomial": Law(
        ("n", "p"), "binomial(n, x) p^x (1 - p)^(n - x)", "0 <= x <= n",
        "ifelse(x < n, betainc(n - x, x + 1, 1 - p), 1)", discrete=True, spellings="Bin Binom Bi",
    ),
    "Poisson": Law(
        ("m",), "m^x exp(-m)/x!", "x >= 0", "gammaincc(x + 1, m)", discrete=True, spellings="Poiss Pois Poi Po"
    ),
    "Geometric": Law(("p",), "p (1 - p)^(x - 1)", "x >= 1", "1 - (1 - p)^x", discrete=True, spellings="Geom Geo"),
    "NegativeBinomial": Law(
        ("r", "p"), "binomial(x + r - 1, x) p^r (1 - p)^x", "x >= 0", "betainc(r, x + 1, p)", discrete=True,
        spellings="NegBin NB",
    ),
}  # fmt: skip

NAMED = {word.lower(): name for name, law in LAWS.items() for word in (name, *law.spellings.split())}
"""Each law by its spellings, in lower case."""


class Spelling(NamedTuple):
    """A library's functions for one law.

    `arguments` are those after the first, with any default. `parameters` gives the law's own in terms of them, and
    the library's variable is the law's times `scale`, plus `shift`.
    """

    law: str
    arguments: str
    parameters: str
    shift: str = "0"
    scale: str = "1"


R = {
    "exp": Spelling("Exponential", "rate=1", "rate"),
    "gamma": Spelling("Gamma", "shape rate=1 scale=1", "shape, rate/scale"),
    "lnorm": Spelling("Lognormal", "meanlog=0 sdlog=1", "meanlog, sdlog^2"),
    "weibull": Spelling("Weibull", "shape scale=1", "shape, scale"),
    "unif": Spelling("Uniform", "min=0 max=1", "min, max"),
    "beta": Spelling("Beta", "shape1 shape2", "shape_1, shape_2"),
    "chisq": Spelling("ChiSquared", "df", "df"),
    "t": Spelling("StudentT", "df", "df"),
    "f": Spelling("FisherF", "df1 df2", "df_1, df_2"),
    "cauchy": Spelling("Cauchy", "location=0 scale=1", "location, scale"),
    "binom": Spelling("Binomial", "size prob", "size, prob"),
    "pois": Spelling("Poisson", "lambda", "lambda"),
    "geom": Spelling("NegativeBinomial", "prob", "1, prob"),
    "nbinom": Spelling("NegativeBinomial", "size prob", "size, prob"),
}
R_PREFIXES = {"d": "density", "p": "cdf", "q": "quantile"}


def _moved(law: str, shapes: str, parameters: str) -> Spelling:
    if LAWS[law].discrete:
        return Spelling(law, f"{shapes} loc=0", parameters, "loc")
    return Spelling(law, f"{shapes} loc=0 scale=1", parameters, "loc", "scale")


SCIPY = {
    "expon": _moved("Exponential", "", "1"),
    "gamma": _moved("Gamma", "a", "a, 1"),
    "invgamma": _moved("InverseGamma", "a", "a, 1"),
    "lognorm": _moved("Lognormal", "s", "0, s^2"),
    "weibull_min": _moved("Weibull", "c", "c, 1"),
    "uniform": _moved("Uniform", "", "0, 1"),
    "beta": _moved("Beta", "a b", "a, b"),
    "chi2": _moved("ChiSquared", "df", "df"),
    "t": _moved("StudentT", "df", "df"),
    "f": _moved("FisherF", "dfn dfd", "dfn, dfd"),
    "laplace": _moved("Laplace", "", "0, 1"),
    "cauchy": _moved("Cauchy", "", "0, 1"),
    "pareto": _moved("Pareto", "b", "b, 1"),
    "bernoulli": _moved("Bernoulli", "p", "p"),
    "binom": _moved("Binomial", "n p", "n, p"),
    "poisson": _moved("Poisson", "mu", "mu"),
    "geom": _moved("Geometric", "p", "p"),
    "nbinom": _moved("NegativeBinomial", "n p", "n, p"),
}
SCIPY_METHODS = {
    "pdf": "density", "pmf": "density", "cdf": "cdf", "sf": "upper cdf", "ppf": "quantile", "isf": "upper quantile",
    "logpdf": "log density", "logpmf": "log density", "logcdf": "log cdf", "logsf": "log upper cdf",
}  # fmt: skip

# The standard normal and logistic are written with φ, Φ and expit, which keep their accuracy in the tails.
STANDARD = {
    "norm": Law((), "phi(x)", "", "Phi(x)", "probit(u)"),
    "logistic": Law((), "expit(x) expit(-x)", "", "expit(x)", "logit(u)"),
}
R |= {"norm": Spelling("norm", "mean=0 sd=1", "", "mean", "sd")}
R |= {"logis": Spelling("logistic", "location=0 scale=1", "", "location", "scale")}
SCIPY |= {name: Spelling(name, "loc=0 scale=1", "", "loc", "scale") for name in STANDARD}

LIBRARY = {
    **{letter + name: (spelling, job) for name, spelling in R.items() for letter, job in R_PREFIXES.items()},
    **{
        f"{name}.{method}": (spelling, job) for name, spelling in SCIPY.items() for method, job in SCIPY_METHODS.items()
    },
}
"""Each function of R or scipy, with its law and what it computes."""
