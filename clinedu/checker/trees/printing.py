"""A tree as LaTeX, or as plain text that reads back as the same tree."""

from clinedu.checker.trees.tree import ACCENTS, GREEK, ONE, ZERO, Node, split

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_RANKS = {"add": _SUM, "neg": _SUM, "mul": _PRODUCT, "div": _PRODUCT, "pow": _POWER}
_OPEN_ENDED = ("sum", "prod", "int", "diff")
_SUBSCRIPTS = str.maketrans("0123456789ijk", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖ")
_TEX_RELATIONS = {"<": "<", "<=": r"\le", "=": "=", "!=": r"\ne"}
_TEX_FENCES = {"abs": ("|", "|"), "floor": (r"\lfloor ", r"\rfloor "), "ceil": (r"\lceil ", r"\rceil ")}
_TEX_FUNCTIONS = {
    "Phibar": r"\bar{\Phi}",
    "probit": r"\Phi^{-1}",
    **{name: "\\" + name for name in ("phi", "Phi", "psi", "Gamma", "exp", "log", "max", "min")},
}


def _accented(name: str) -> tuple[str, str, str]:
    base, indices = split(name)
    accent = next((word for word in ACCENTS if base.endswith(word) and base != word), "")
    return base.removesuffix(accent), accent, "".join(indices)


def plain_name(name: str) -> str:
    """A name in Unicode, for messages.

    >>> plain_name("mu_1"), plain_name("t_max")
    ('μ₁', 't_max')
    """
    base, accent, subscript = _accented(name)
    lowered = subscript.translate(_SUBSCRIPTS)
    ending = f"_{subscript}" if any(character.isascii() for character in lowered) else lowered
    return GREEK.get(base, base) + ACCENTS.get(accent, "") + ending


def tex_name(name: str) -> str:
    """A name in LaTeX."""

    def word(text: str) -> str:
        text = "".join(character for character in text if character.isalnum() or character in "+-")
        return f"\\{text}" if text in GREEK else rf"\mathrm{{{text}}}" if text.isalpha() and text[2:] else text

    base, accent, subscript = _accented(name)
    lower = word(subscript) if len(split(name)[1]) == 1 else "".join(map(word, split(name)[1]))
    return (rf"\{accent}{{{word(base)}}}" if accent else word(base)) + (f"_{{{lower}}}" if lower else "")


def text(node: Node, least: int = _SUM) -> str:
    """The tree as plain text, bracketed if it binds more loosely than `least`."""
    op, args, name = node
    if _RANKS.get(op, _ATOM) < least:
        return f"({text(node)})"
    match op:
        case "num" | "const":
            return name
        case "sym":
            base, _, subscript = name.partition("_")
            return name if subscript.isalnum() or not subscript else f"{base}_{{{subscript}}}"
        case "add":
            rest = (f" - {text(t.args[0], _PRODUCT)}" if t.op == "neg" else f" + {text(t, _PRODUCT)}" for t in args[1:])
            return text(args[0]) + "".join(rest)
        case "neg":
            return f"-{text(args[0], _PRODUCT)}"
        case "mul":
            return "*".join(text(arg, _POWER if k else _PRODUCT) for k, arg in enumerate(args))
        case "div":
            return f"{text(args[0], _PRODUCT)}/{text(args[1], _POWER)}"
        case "pow":
            return f"{text(args[0], _ATOM)}^{text(args[1], _ATOM)}"
        case "rel":
            return f"1{{{text(args[0])} {name} {text(args[1])}}}"
        case "sum" | "prod" | "int":
            body, low, high = map(text, args)
            return f"{'integrate' if op == 'int' else op}({body}, ({name}, {low}, {high}))"
        case "diff":
            at = "" if args[1].text == name and args[1].op == "sym" else f", at={text(args[1])}"
            return f"diff({text(args[0])}, {name}{at})"
    return f"{name or 'ifelse'}({', '.join(map(text, args))})"


def _bracketed(node: Node) -> str:
    return rf"\left({latex(node)}\right)"


def _ends_open(node: Node) -> bool:
    return node.op in _OPEN_ENDED or (node.op == "mul" and _ends_open(node.args[-1]))


def _tex_factor(node: Node) -> str:
    return _bracketed(node) if node.op in ("add", "neg") else latex(node)


def latex(node: Node) -> str:
    """The tree as LaTeX. It holds only what this function writes, never raw typed text."""
    op, args, name = node
    match op:
        case "num":
            digits, _, exponent = name.lower().partition("e")
            return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits
        case "const":
            return {"pi": r"\pi", "e": r"\mathrm{e}", "inf": r"\infty"}[name]
        case "sym":
            return tex_name(name)
        case "add":
            rest = (f" {latex(t)}" if t.op == "neg" else f" + {_tex_factor(t)}" for t in args[1:])
            return latex(args[0]) + "".join(rest)
        case "neg":
            return f"- {_tex_factor(args[0])}"
        case "mul":
            parts = [_bracketed(a) if _ends_open(a) else _tex_factor(a) for a in args[:-1]] + [_tex_factor(args[-1])]
            joined = parts[0]
            for before, part in zip(args, parts[1:], strict=False):
                dot = part[0].isdigit() or (before.op == "num" and part.startswith(r"\frac"))
                joined += (r" \cdot " if dot or (before.op == "sym" and part.startswith(r"\left(")) else r" \, ") + part
            return joined
        case "div":
            return rf"\frac{{{latex(args[0])}}}{{{latex(args[1])}}}"
        case "pow":
            simple = args[0].op in ("sym", "const", "call") or args[0].text.isdigit() or args[0].text in GREEK
            simple = simple and args[0].op not in _OPEN_ENDED
            return f"{latex(args[0]) if simple else _bracketed(args[0])}^{{{latex(args[1])}}}"
        case "rel":
            return rf"\mathbf{{1}}\left\{{{latex(args[0])} {_TEX_RELATIONS[name]} {latex(args[1])}\right\}}"
        case "if":
            condition, then, otherwise = map(latex, args)
            rows = rf"{then} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}}"
            return rf"\begin{{cases}} {rows} \end{{cases}}"
        case "sum" | "prod":
            return rf"\{op}_{{{tex_name(name)}={latex(args[1])}}}^{{{latex(args[2])}}} {_tex_factor(args[0])}"
        case "int":
            limits = f"_{{{latex(args[1])}}}^{{{latex(args[2])}}}"
            return rf"\int{limits} {_tex_factor(args[0])} \, \mathrm{{d}}{tex_name(name)}"
        case "diff":
            taken = rf"\frac{{\partial}}{{\partial {tex_name(name)}}} {_bracketed(args[0])}"
            here = args[1].text == name and args[1].op == "sym"
            return taken if here else rf"\left. {taken} \right|_{{{tex_name(name)}={latex(args[1])}}}"
    return _tex_applied(node)


def _tex_applied(node: Node) -> str:
    op, args, name = node
    inside = ", ".join(map(latex, args))
    if op == "call":
        return rf"{tex_name(name)}\left({inside}\right)"
    if name in _TEX_FENCES:
        return rf"\left{_TEX_FENCES[name][0]}{inside}\right{_TEX_FENCES[name][1]}"
    if name in ("sqrt", "cbrt"):
        return rf"\sqrt{'[3]' * (name == 'cbrt')}{{{inside}}}"
    if name == "binomial":
        return rf"\binom{{{latex(args[0])}}}{{{latex(args[1])}}}"
    if name == "factorial":
        return f"{inside if args[0].op == 'sym' or args[0].text.isdigit() else _bracketed(args[0])}!"
    if name == "max" and len(args) == 2 and args[1] == ZERO and args[0] != ONE:
        return f"{_bracketed(args[0])}_{{+}}"
    return _TEX_FUNCTIONS.get(name, rf"\operatorname{{{name}}}") + rf"\left({inside}\right)"
