"""The words and signs of plain text, Python, R, Unicode and LaTeX, and what each means."""

from clinedu.checker.trees.functions import SCALAR_FUNCTIONS
from clinedu.checker.trees.names import GREEK

_INVERSES = [name for name in sorted(SCALAR_FUNCTIONS) if name[0] == "a" and name[1:] in SCALAR_FUNCTIONS]
_OF_SEVERAL = "binomial betafn gammainc gammaincc betainc gammaincinv betaincinv".split()

PREFIX_FUNCTIONS = {
    **{name: name for name in sorted(SCALAR_FUNCTIONS) if name not in (*GREEK, "Phibar", *_OF_SEVERAL)},
    **{f"arc{name[1:]}": name for name in _INVERSES},
    **{f"ar{name[1:]}": name for name in _INVERSES if name.endswith("h")},
    **{"ln": "log", "log2": "log2", "log10": "log10", "cosec": "csc", "sgn": "sign", "det": "det"},
}
"""Functions that may be applied without brackets, as in ``ln t``."""

BRACKET_FUNCTIONS = {
    **{name: name for name in ("phi", "Phi", "Phibar", "psi", "Gamma", "pos", "ind", "mean", "pow", "ifelse")},
    **{name: name for name in (*_OF_SEVERAL, "transpose", "prime", "inv", "tr", "norm", "diag", "rank", "eye", "ones")},
    **{name: name for name in ("solve", "crossprod", "ordered", "limit")},
    **{name.capitalize(): name for name in ("abs", "max", "min", "exp", "log", "sqrt", "sin", "cos", "tan", "tr")},
    **{"LN": "log", "EXP": "exp", "SQRT": "sqrt", "LOG": "log", "trace": "tr", "expm": "exp", "rk": "rank"},
    **dict.fromkeys(["choose", "comb", "binom", "nCr"], "binomial"),
    **dict.fromkeys(["logistic", "sigmoid", "invlogit"], "expit"),
    **dict.fromkeys(["gammaln", "loggamma"], "lgamma"),
    **dict.fromkeys(["diff", "Derivative"], "diff"),
    **dict.fromkeys(["integrate", "integral", "Integral"], "integrate"),
    **dict.fromkeys(["indicator", "Indicator"], "ind"),
    **{"ndtr": "Phi", "ndtri": "probit", "Phiinv": "probit", "ceiling": "ceil", "fabs": "abs", "power": "pow"},
    **{"pmax": "max", "pmin": "min", "maximum": "max", "minimum": "min", "Ln": "log", "Limit": "limit"},
}
"""Names that are functions only before a bracket, and only if the question does not use them as variables."""

INVERSE = {
    **{name[1:]: name for name in _INVERSES},
    "Phi": "probit",
    "logit": "expit",
    "expit": "logit",
    "erf": "erfinv",
}
BIG = {
    "sum": "sum", "Sum": "sum", "prod": "prod", "product": "prod", "Product": "prod", "Pi": "prod", "int": "int",
    "lim": "lim", "∑": "sum", "∏": "prod", "Π": "prod", "∫": "int",
}  # fmt: skip
MOMENTS = {
    "E": "E", "P": "P", "Pr": "P", "Prob": "P", "Var": "Var", "var": "Var", "VAR": "Var", "Cov": "Cov", "cov": "Cov",
    "Corr": "Corr", "corr": "Corr", "Cor": "Corr", "cor": "Corr", "SD": "SD", "sd": "SD",
}  # fmt: skip
CONSTANTS = {"pi": "pi", "e": "e", "E": "e", "inf": "inf", "infty": "inf", "infinity": "inf", "oo": "inf", "Inf": "inf"}
GAMMA_FAMILY = frozenset({"Gamma", "lgamma", "factorial", "binomial"})
"""Where a question uses one of these, and has no variable γ, ``gamma(x)`` is the function."""

ABSTRACT = frozenset("fghFGHS")
"""Letters that are taken for abstract functions when they only ever stand before a bracket."""

SPELLINGS = {
    **{letter: word for word, letter in GREEK.items()},
    **{"varphi": "phi", "vartheta": "theta", "varepsilon": "epsilon", "varrho": "rho", "ell": "l", "lamda": "lambda"},
    **{"∞": "inf", "ℓ": "l", "∆": "Delta"},
}

SIGNS = {
    **{sign: sign for sign in "+ - * / ^ ! % ( ) [ ] { } | , ; = < > <= >= != ' _ : .. . & ~ := ->".split()},
    **dict.fromkeys(["−", "–", "‐", "‑"], "-"),
    **dict.fromkeys(["×", "·", "⋅", "∗", "•", "∙", r"\cdot", r"\times", r"\ast", "%*%", "@"], "*"),
    **dict.fromkeys(["÷", "∕", "⁄", r"\div"], "/"),
    **dict.fromkeys(["±", "+-", "+/-", r"\pm"], "±"),
    **dict.fromkeys(["∓", r"\mp"], "∓"),
    **dict.fromkeys(["≤", "⩽", r"\le", r"\leq", r"\leqslant"], "<="),
    **dict.fromkeys(["≥", "⩾", r"\ge", r"\geq", r"\geqslant"], ">="),
    **dict.fromkeys(["≠", r"\ne", r"\neq"], "!="),
    **dict.fromkeys(["==", "≡", r"\equiv", "=:"], "="),
    **dict.fromkeys(["≈", "≃", "≅", "~=", r"\approx", r"\simeq", r"\doteq"], "≈"),
    **dict.fromkeys(["∝", r"\propto"], "∝"),
    **dict.fromkeys(["∼", r"\sim"], "~"),
    **dict.fromkeys(["≔", "<-", r"\coloneqq", r"\triangleq"], ":="),
    **dict.fromkeys(["→", r"\to", r"\rightarrow", r"\longrightarrow"], "->"),
    **dict.fromkeys(["=>", "<=>", "⇒", "⟹", "⇔", "⟺", "∴", r"\implies", r"\iff", r"\therefore", "==>"], "=>"),
    **dict.fromkeys([r"\Rightarrow", r"\Longrightarrow", r"\Leftrightarrow", r"\Longleftrightarrow"], "=>"),
    **dict.fromkeys([r"\vert", r"\lvert", r"\rvert"], "|"),
    **dict.fromkeys(["∣", r"\mid"], "given"),
    **dict.fromkeys(["‖", "∥", r"\|", r"\Vert", r"\lVert", r"\rVert"], "‖"),
    **dict.fromkeys(["...", "…", "⋯", r"\dots", r"\ldots", r"\cdots"], ".."),
    **dict.fromkeys([r"\frac", r"\dfrac", r"\tfrac", r"\cfrac"], "frac"),
    **dict.fromkeys([r"\binom", r"\dbinom", r"\tbinom"], "binom"),
    **dict.fromkeys([r"\land", r"\wedge", "∧", "&&", "∩", r"\cap"], "and"),
    **dict.fromkeys([r"\lor", r"\vee", "∨", "∪", r"\cup"], "or"),
    **dict.fromkeys(["¬", r"\neg", r"\lnot"], "not"),
    **dict.fromkeys(["∈", r"\in"], "in"),
    **dict.fromkeys([r"\top", r"\intercal", "⊤"], "⊤"),
    **{"**": "^", "′": "'", "’": "'", r"\prime": "'", r"\{": "{", r"\}": "}", r"\%": "%", r"\lt": "<", r"\gt": ">"},
    **{r"\lbrace": "{", r"\rbrace": "}", r"\lbrack": "[", r"\rbrack": "]", r"\setminus": "without", r"\colon": ":"},
    **{r"\sqrt": "root", "√": "√", r"\choose": "choose", "∂": "∂", r"\partial": "∂", "₊": "₊", r"\over": "over"},
    **{"⌊": "⌊", "⌋": "⌋", "⌈": "⌈", "⌉": "⌉", r"\lfloor": "⌊", r"\rfloor": "⌋", r"\lceil": "⌈", r"\rceil": "⌉"},
    **{"⟨": "⟨", "⟩": "⟩", r"\langle": "⟨", r"\rangle": "⟩"},
}
CLOSERS = {"(": ")", "[": "]", "{": "}", "⌊": "⌋", "⌈": "⌉", "⟨": "⟩", "begin": "finish"}
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")

GRAMMAR = {"and", "or", "not", "in", "if", "else", "otherwise", "given"}
"""Words that the parser reads where they stand between pieces of mathematics."""

SPOKEN = {"plus": "+", "minus": "-", "times": "*", "over": "/", "equals": "="}

COMMON = GRAMMAR | frozenset(
    """a about after again all also an answer any approx approximately are around as assume assuming at be because
    been before being both but by can check clearly define do does each eg equal equivalently finally find first for
    from get gets give gives giving got had has have hence here i ie iff implies into is it its just let must my need
    next no note now of ok on only onto our per provided put recall result roughly set setting since so some such
    suppose take than that the their them then there therefore these they this thus to too up upon us use using was we
    were what when whence where whenever which while will with wrt would write yields you""".split()
)
"""Words that hold a sentence together. Two or three letters that spell one are seldom a product."""
