"""The words and signs of plain text, Python, R, Unicode and LaTeX, and what each means."""

from clinedu.checker.trees.tree import GREEK
from clinedu.checker.values.balls import FUNCTIONS

_INVERSES = [name for name in FUNCTIONS if name[0] == "a" and name[1:] in FUNCTIONS]

PREFIX_FUNCTIONS = {
    **{name: name for name in FUNCTIONS if name not in GREEK and name != "Phibar"},
    **{f"arc{name[1:]}": name for name in _INVERSES},
    **{f"ar{name[1:]}": name for name in _INVERSES if name.endswith("h")},
    **{"ln": "log", "log2": "log2", "log10": "log10", "cosec": "csc", "sgn": "sign"},
}
"""Functions that may be applied without brackets, as in ``ln t``."""

BRACKET_FUNCTIONS = {
    **{name: name for name in ("phi", "Phi", "Phibar", "psi", "Gamma", "pos", "ind", "mean", "pow", "ifelse")},
    **{name.capitalize(): name for name in ("abs", "max", "min", "exp", "log", "sqrt", "sin", "cos", "tan")},
    **{"LN": "log", "EXP": "exp", "SQRT": "sqrt"},
    **dict.fromkeys(["choose", "comb", "binom", "nCr"], "binomial"),
    **dict.fromkeys(["logistic", "sigmoid", "plogis", "invlogit"], "expit"),
    **dict.fromkeys(["gammaln", "loggamma"], "lgamma"),
    **dict.fromkeys(["pnorm", "ndtr", "norm.cdf"], "Phi"),
    **dict.fromkeys(["qnorm", "ndtri", "norm.ppf", "Phiinv"], "probit"),
    **dict.fromkeys(["dnorm", "norm.pdf"], "phi"),
    **dict.fromkeys(["diff", "Derivative"], "diff"),
    **dict.fromkeys(["integrate", "integral", "Integral"], "integrate"),
    **dict.fromkeys(["indicator", "Indicator"], "ind"),
    **{"norm.sf": "Phibar", "qlogis": "logit", "ceiling": "ceil", "fabs": "abs", "power": "pow", "Ln": "log"},
    **{"pmax": "max", "pmin": "min", "maximum": "max", "minimum": "min"},
}
"""Names that are functions only before a bracket, and only if the question does not use them as variables."""

INVERSE = {
    **{name[1:]: name for name in _INVERSES},
    "Phi": "probit",
    "logit": "expit",
    "expit": "logit",
    "erf": "erfinv",
}
BIG = {"sum": "sum", "Sum": "sum", "Sigma": "sum", "prod": "prod", "product": "prod", "Product": "prod", "int": "int"}
CONSTANTS = {"pi": "pi", "e": "e", "E": "e", "inf": "inf", "infty": "inf", "infinity": "inf", "oo": "inf", "Inf": "inf"}
GAMMA_FAMILY = frozenset({"Gamma", "lgamma", "factorial", "binomial"})
"""Where a question uses one of these, and has no variable γ, ``gamma(x)`` is the function."""

ABSTRACT = frozenset("fghFGHS")
"""Letters that are taken for abstract functions when they only ever stand before a bracket."""

SPELLINGS = {
    **{letter: word for word, letter in GREEK.items()},
    **{"varphi": "phi", "vartheta": "theta", "varepsilon": "epsilon", "varrho": "rho", "ell": "l", "lamda": "lambda"},
}

SIGNS = {
    **{sign: sign for sign in "+ - * / ^ ! % ( ) [ ] { } | , = < > <= >= != ' _ : ..".split()},
    **dict.fromkeys(["−", "–", "‐", "‑"], "-"),
    **dict.fromkeys(["×", "·", "⋅", "∗", "•", "∙", r"\cdot", r"\times", r"\ast"], "*"),
    **dict.fromkeys(["÷", "∕", "⁄", r"\div"], "/"),
    **dict.fromkeys(["≤", "⩽", r"\le", r"\leq", r"\leqslant"], "<="),
    **dict.fromkeys(["≥", "⩾", r"\ge", r"\geq", r"\geqslant"], ">="),
    **dict.fromkeys(["≠", r"\ne", r"\neq"], "!="),
    **dict.fromkeys(["∣", r"\mid", r"\vert", r"\lvert", r"\rvert"], "|"),
    **dict.fromkeys(["...", "…", r"\dots", r"\ldots"], ".."),
    **dict.fromkeys([r"\frac", r"\dfrac", r"\tfrac", r"\cfrac"], "frac"),
    **dict.fromkeys([r"\binom", r"\dbinom", r"\tbinom"], "binom"),
    **dict.fromkeys(["and", r"\land", r"\wedge", "∧", "&&"], "and"),
    **dict.fromkeys(["or", r"\lor", r"\vee", "∨"], "or"),
    **{"**": "^", "==": "=", "′": "'", "’": "'", r"\prime": "'", r"\{": "{", r"\}": "}", r"\%": "%", r"\lt": "<"},
    **{r"\gt": ">", r"\sqrt": "root", "√": "√", r"\choose": "choose", "∂": "∂", r"\partial": "∂", "₊": "₊"},
    **{"⌊": "⌊", "⌋": "⌋", "⌈": "⌈", "⌉": "⌉", r"\lfloor": "⌊", r"\rfloor": "⌋", r"\lceil": "⌈", r"\rceil": "⌉"},
}
SIGN_WORDS = {"∑": "sum", "Σ": "sum", "∏": "prod", "Π": "prod", "∫": "int", "∞": "inf"}
