"""Where text has several readings: which one any statistician would take, or that none comes first.

Each rule looks only at the text, never at the expected answer, so a preview and a mark always agree. A rule returns
"inside" if what follows belongs to the denominator, exponent or argument, "outside" if it does not, and "tie" if
the student must be asked.
"""

from typing import Literal

from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import PREFIX_FUNCTIONS
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.tree import Node

Rank = Literal["inside", "outside", "tie"]
_OFTEN_BELOW = ("pi", "sigma", "sqrt")


def after_denominator(top: Node, bottom: Node, following: Token, *, tight: bool, bracketed: bool) -> Rank:
    """``a/b c``. `tight` says that nothing parts b from c, and `bracketed` that b was in brackets."""
    is_operator = following.kind in ("big", "func", "frac", "∂") or following.text in (*PREFIX_FUNCTIONS, "phi", "Phi")
    often_below = base_of(following.text) in _OFTEN_BELOW or following.kind in ("root", "√")
    if following.kind == "big":  # 1/n Σ w_i
        return "outside" if not (tight and top.op in ("sum", "prod")) else "tie"
    if bracketed:  # whoever writes 1/(2 s) x has ended the denominator
        return "outside" if not tight and (bottom.op == "mul" or (top.op == "num" and is_operator)) else "tie"
    if tight and not is_operator:
        if following.kind != "name" or (top.op == bottom.op == "num"):  # 1/2x, or x/n(n - 1)
            return "tie"
        return "inside"  # (y - μ)²/2σ², or d/nT
    if often_below:
        return "tie"
    simple = not top.args
    return "outside" if (simple and bottom.op == "num") or (top.op == "num" and is_operator) else "tie"  # n/2 log x


def after_exponent(base: Node, exponent: Node, following: Token, *, tight: bool) -> Rank:
    """``e^-λt``, where the exponent has no brackets."""
    if following.kind != "name" or following.text in PREFIX_FUNCTIONS or following.text in ("e", "phi", "Phi"):
        return "outside"
    if base.text != "e" or base.op != "const":
        return "outside"
    if exponent.op == "neg":
        return "inside" if tight else "tie"
    return "tie" if tight else "outside"


def after_operator(base: Node, exponent: Node, operator: Token, following: Token) -> Rank:
    """``e^-λ*t`` and ``x^1/2``, where marks are at stake. By the rule they are outside, but that is seldom meant."""
    is_rate = base.op == "const" and tree.used_names(exponent) and following.kind == "name"
    if operator.kind in ("*", "/") and is_rate and following.text not in (*PREFIX_FUNCTIONS, "e", "phi", "Phi"):
        return "tie"
    is_root = exponent in (tree.ONE, tree.neg(tree.ONE)) and operator.kind == "/" and following.kind == "num"
    return "tie" if is_root else "outside"


def after_argument(argument: Node, divisor: Token, *, tight: bool) -> Rank:
    """``log b/a``, where the argument has no brackets. The median log 2/λ is not in doubt."""
    return "tie" if tight and argument.op == "sym" and divisor.kind == "name" else "outside"
