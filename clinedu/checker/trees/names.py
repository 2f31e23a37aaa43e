"""How a name is spelt: a base with any accent, then a subscript, then any iteration mark, as in muhat_j_new."""

import re
from collections.abc import Mapping
from functools import lru_cache

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η",
    "theta": "θ", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "pi": "π", "rho": "ρ",
    "sigma": "σ", "tau": "τ", "phi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω", "Gamma": "Γ", "Delta": "Δ",
    "Theta": "Θ", "Lambda": "Λ", "Sigma": "Σ", "Phi": "Φ", "Psi": "Ψ", "Omega": "Ω",
}  # fmt: skip
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "star": "*"}
MARKS = ("new", "old", "prev")
"""The next iterate, the present one, and the one before."""


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    r"""The one spelling of a name.

    >>> [canonical(name) for name in ("mu1", r"\mu_{1}", "μ_1", "theta_hat_1", "w_{i,j}", "lamda", "mu_new_j")]
    ['mu_1', 'mu_1', 'mu_1', 'thetahat_1', 'w_ij', 'lambda', 'mu_j_new']
    """
    for word, letter in GREEK.items():
        name = name.replace(letter, word)
    name = re.sub(r"\\(hat|bar|tilde)\s*\{?\\?([A-Za-z]+)\}?", r"\2\1", name)
    name = re.sub(r"[\\{}, ]", "", name)
    base, *rest = re.sub(r"^([A-Za-z]+)(\d+)", r"\1_\2", name).split("_")
    base = {"lamda": "lambda", "ell": "l"}.get(base, base)
    base += "".join(part for part in rest if part in ACCENTS)
    subscript = "".join(part for part in rest if part not in ACCENTS and part not in MARKS)
    return joined(base, subscript, next((part for part in rest if part in MARKS), ""))


def joined(base: str, subscript: str = "", mark: str = "") -> str:
    """A name from its parts."""
    return "_".join(part for part in (base, subscript, mark) if part)


@lru_cache(maxsize=4096)
def parts(name: str) -> tuple[str, str, str]:
    """A name's base, subscript and iteration mark."""
    base, *rest = name.split("_")
    mark = rest.pop() if rest and rest[-1] in MARKS else ""
    return base, "".join(rest), mark


def base_of(name: str) -> str:
    """A name without its subscript and mark."""
    return name.partition("_")[0]


def unaccented(base: str) -> tuple[str, str]:
    """A base without its accent, and the accent."""
    accent = next((word for word in ACCENTS if base.endswith(word) and base != word), "")
    return base.removesuffix(accent), accent


def is_capital(name: str) -> bool:
    """Whether the name is a capital letter, Latin or Greek, with whatever it carries."""
    return name[0].isupper()


@lru_cache(maxsize=4096)
def indices(name: str) -> tuple[str, ...]:
    """The indices in a name's subscript. A word such as the "max" of t_max is one index.

    >>> indices("w_i1"), indices("t_max"), indices("t_i+1")
    (('i', '1'), ('max',), ('i+1',))
    """
    subscript = parts(name)[1]
    if subscript in GREEK or re.fullmatch(r"min|\d+|[A-Z]{2,}|(?=.*[aeou])[A-Za-z]{3,}", subscript):
        return (subscript,)
    return tuple(re.findall(r"[A-Za-z](?:[+-]\d+)?|-\d+|.", subscript))


@lru_cache(maxsize=4096)
def letters(name: str) -> tuple[str, ...]:
    """The letters that index a name."""
    return tuple(index[0] for index in indices(name) if index[0].isalpha() and not index[1:].isalpha())


def reindexed(name: str, values: Mapping[str, object]) -> str:
    """The name with values put in for its index letters.

    >>> reindexed("w_ij", {"i": 3}), reindexed("t_i+1", {"i": 3})
    ('w_3j', 't_4')
    """
    if "_" not in name:
        return name
    subscript = ""
    for index in indices(name):
        value = values.get(index[0]) if len(index) == 1 or index[1] in "+-" else None
        if value is None:
            subscript += index
        elif isinstance(value, int) or str(value).isdigit():
            subscript += str(int(str(value)) + int(index[1:] or 0))
        else:
            subscript += f"{value}{index[1:]}"
    base, _, mark = parts(name)
    return joined(base, subscript, mark)


def matching(pattern: str, name: str) -> dict[str, str] | None:
    """What each index letter of `pattern` stands for in `name`, or None if the two differ otherwise.

    >>> matching("z_j", "z_2"), matching("z_1", "z_2"), matching("v_B", "v_C")
    ({'j': '2'}, None, None)
    """
    if parts(pattern)[::2] != parts(name)[::2]:
        return None
    wanted, found = indices(pattern), indices(name)
    if len(found) == 1 < len(wanted) and found[0].isdigit():
        found = tuple(found[0])
    if len(wanted) != len(found):
        return None
    pairs = [(want, got) for want, got in zip(wanted, found, strict=True) if want != got]
    stands_for = all(len(want) == 1 and want.islower() and not got[1:].isalpha() for want, got in pairs)
    return dict(pairs) if stands_for else None
