"""A left side that only names something, such as ``ℓ(λ)``, ``σ̂²`` or "standard error", and which quantity it names."""

import re
from collections.abc import Sequence

from clinedu.checker.reading.cleaning import normalised
from clinedu.checker.reading.cursor import outermost, partner
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import BRACKET_FUNCTIONS, MOMENTS, PREFIX_FUNCTIONS, SPELLINGS
from clinedu.checker.trees.names import GREEK, base_of, unaccented

QUANTITIES = {
    "log odds": r"log[ -]?odds|logit",
    "odds": r"odds(?! ratio)",
    "probability": r"probability|prob|chance|proportion|share",
    "standard deviation": r"standard (?:error|deviation)s?|s\.?[ed]\.?|std(?:ev)?",
    "variance": r"variances?|var",
    "information": r"information|info",
    "mean": r"mean|average|expect(?:ed|ation)(?! (?:information|fisher))",
    "median": r"median",
    "false-positive rate": r"false.positive|fpr?",
    "sensitivity": r"sens(?:itivity)?|true.positive|tpr",
    "specificity": r"spec(?:ificity)?",
    "lower end": r"lower|low|lo|least|min(?:imum)?",
    "upper end": r"upper|high|hi|greatest|max(?:imum)?(?! likelihood)",
    "hazard": r"hazard(?! ratio)",
    "survival": r"survival",
    "density": r"density",
}
RIVALS = (
    ("log odds", "odds", "probability"),
    ("standard deviation", "variance", "information", "mean", "median"),
    ("false-positive rate", "sensitivity", "specificity"),
    ("lower end", "upper end"),
    ("hazard", "survival", "density"),
)
"""Quantities that are mistaken for each other."""

_ANY_QUANTITY = re.compile("|".join(rf"(?<![a-z])({pattern})(?![a-z])" for pattern in QUANTITIES.values()))
_SYMBOLS = {
    **dict.fromkeys(["sigma", "s"], "standard deviation"),
    **dict.fromkeys(["sigma^2", "s^2", "v"], "variance"),
    **dict.fromkeys(["mu", "xbar", "ybar"], "mean"),
}
_SQUARED = (*GREEK, "s", "S", "R", "r", "I")
_SLOPE = re.compile(r"-?(?:[dt]?frac)?(partial|∂|d)(?:\^\d)?[^/]*?/?\(?\1[\w^∂]+\)?(?:\([\w,]*\))?")


def key_of(left: str) -> str:
    r"""A left side without what does not change its meaning: hats, iteration marks, i and j, and spacing.

    >>> key_of(r"\hat\sigma_j^{2\,(k+1)}"), key_of("E[Y | Y > c]")
    ('sigma^2', 'E(Y|Y>c)')
    """
    key = normalised(left).replace("²", "^2").translate(str.maketrans("[]₀₁₂₃ᵢⱼ′’", "()0123ij''"))
    key = re.sub(r"\\(?:math[a-z]+|operatorname|text[a-z]*|boldsymbol|left|right|[bB]igg?|[,;! ])", "", key)
    for command, sign in {r"\\mid|\\vert|∣": "|", r"\\leq?(?![a-z])|≤": "<=", r"\\geq?|≥": ">=", r"\*\*": "^"}.items():
        key = re.sub(command, sign, key)
    key = re.sub(r"[\s{}$\u0302\u0303]|[_-]?\\?(?:wide)?(?:hat|tilde)", "", key)
    key = re.sub(r"[A-Za-z]+|[Α-Ωα-ω]", lambda word: SPELLINGS.get(word[0], word[0]), key).replace("\\", "")
    key = re.sub(r"\^?\((?:[kmrtn]\+1|new)\)|[_^]?new|_(?:MLE?|mle)|\^?(?:\*|ast|star)$", "", key.replace("Pr(", "P("))
    key = re.sub(r"_([0-9ij,]+)", lambda subscript: re.sub("[ij,]", "", subscript[1]), key).replace("_", "")
    return re.sub(r"^\((\w+(?:\^2)?)\)", r"\1", key)


def head_of(key: str) -> str:
    """A key without its arguments."""
    return re.sub(r"\([\w,;|=^]*\)$", "", key) if not is_moment(key) else key


def is_moment(key: str) -> bool:
    """Whether a key is an expectation, a variance or a probability."""
    return key.partition("(")[0] in MOMENTS and "(" in key


def is_slope(key: str) -> bool:
    """Whether a key is a derivative of something that is only named."""
    return bool(_SLOPE.fullmatch(key) or re.fullmatch(r"-?\w+'+(?:\([\w,]*\))?", key))


def quantities(text: str) -> list[str]:
    """The quantities that some words name, in order."""
    return [list(QUANTITIES)[(found.lastindex or 1) - 1] for found in _ANY_QUANTITY.finditer(text.lower())]


def quantity_of(label: str) -> str | None:
    """The quantity that a label names, by its words or by its usual symbol."""
    key = key_of(label)
    if is_moment(key):
        kind, simple = MOMENTS[key.partition("(")[0]], not re.search(r"[\^'∂]|partial", key)
        return {"Var": "variance", "SD": "standard deviation", "P": "probability", "E": "mean" if simple else None}.get(
            kind
        )
    return _SYMBOLS.get(key) or next(iter(quantities(re.sub(r"\\[a-z]+|[_({]", " ", label))), None)


def events_of(key: str) -> list[str]:
    """The directions and numbers in a probability or a condition, which tell P(T > c) from P(T ≤ c)."""
    signs = []
    for left, sign, right in re.findall(r"(\w+)([<>])=?(?=(\w+))", key):
        turned = right[0].isupper() and not left[-1].isupper()  # c < T
        signs.append({"<": ">", ">": "<"}[sign] if turned else sign)
    return sorted(signs + re.findall(r"(?<=[=<>])\d+|\^\d", key))


def only_names(text: str, tokens: Sequence[Token], notation: Notation) -> bool:
    """Whether a side is no calculation: one name, perhaps with a log, a prime or arguments, or moments and no more."""
    if not tokens:
        return False
    key = key_of(text[tokens[0].start : tokens[-1].end])
    if is_slope(key):
        above = [token.text for token in tokens if token.kind == "name" and token.text not in ("d", "log", "ln")]
        return bool(above) and above[0] not in (*PREFIX_FUNCTIONS, *BRACKET_FUNCTIONS) and not _calculates(tokens)
    top = [k for k in outermost(tokens) if k or tokens[k].kind != "-"]
    if top and tokens[top[0]].kind in ("(", "{") and not _calculates(tokens[: (partner(tokens, top[0]) or 0) + 1]):
        return bool(re.fullmatch(r"\w+(?:\^2)?", key))  # (σ²)^{new}
    if any(
        base_of(tokens[k].text) in MOMENTS and tokens[k + 1].kind in ("(", "[", "{") for k in top if tokens[k + 1 :]
    ):
        return not notation.is_variable(tokens[top[0]].text) or is_moment(key)
    named = [tokens[k] for k in top if tokens[k].kind == "name"]
    if named[1:] and named[0].text in ("log", "ln", "logit"):
        named = named[1:]
    if not named or not re.fullmatch(
        r"-?(?:log|ln|logit)?\(?[^\W\d][\w\u0304]*\)?(?:\^2)?(?:\([^()]*(?:\([^()]*\))?\))?\)?", key
    ):
        return False
    letter = unaccented(base_of(named[0].text))[0]
    if named[1:]:  # one word such as HR, and not a product of known names such as pS
        return named[0].start == named[-1].start and not all(notation.knows(token.text) for token in named)
    if letter in (*PREFIX_FUNCTIONS, *BRACKET_FUNCTIONS) and "(" in key and not notation.is_variable(letter):
        return (
            letter in ("log", "ln", "mean")
            and not _calculates(tokens)
            and not any(notation.knows(t.text) for t in tokens[:3])
        )
    return not _calculates(tokens) and (not head_of(key).endswith("^2") or letter in _SQUARED)


def _calculates(tokens: Sequence[Token]) -> bool:
    return any(token.kind in ("+", "-", "*", "big") for token in tokens[1:] if token.text != "\\cdot")
