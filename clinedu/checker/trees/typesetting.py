"""A tree as LaTeX. It holds only what these functions write, never raw typed text."""

from clinedu.checker.trees.names import GREEK, indices, parts, unaccented
from clinedu.checker.trees.tree import BINDERS, NOWHERE, ONE, ZERO, Node, is_condition, sym

_RELATIONS = {"<": "<", "<=": r"\le", "=": "=", "!=": r"\ne"}
_FENCES = {
    "abs": ("|", "|"), "norm": (r"\|", r"\|"), "floor": (r"\lfloor ", r"\rfloor "), "ceil": (r"\lceil ", r"\rceil "),
}  # fmt: skip
_FUNCTIONS = {
    "Phibar": r"\bar{\Phi}",
    "probit": r"\Phi^{-1}",
    "betafn": r"\mathrm{B}",
    **{name: "\\" + name for name in ("phi", "Phi", "psi", "Gamma", "exp", "log", "max", "min", "det")},
}
_OVER = {"sum": r"\sum", "prod": r"\prod", "most": r"\max", "least": r"\min"}
_RAISED = {"transpose": r"\top", "prime": r"\prime", "inv": "-1"}
_BRACKETS = {"{": r"\{", "}": r"\}"}


def _word(text: str) -> str:
    text = "".join(character for character in text if character.isalnum() or character in "+-•")
    if text in GREEK:
        return f"\\{text}"
    return rf"\mathrm{{{text}}}" if text.isalpha() and text[2:] else text.replace("•", r"\bullet ")


def tex_name(name: str) -> str:
    """A name in LaTeX."""
    base, _, mark = parts(name)
    letter, accent = unaccented(base)
    shown = rf"\{accent}{{{_word(letter)}}}" if accent and accent != "star" else _word(letter)
    lower = "".join(map(_word, indices(name)))
    upper = "*" if accent == "star" else rf"\mathrm{{{mark}}}" if mark else ""
    return shown + (f"_{{{lower}}}" if lower else "") + (f"^{{{upper}}}" if upper else "")


def _fenced(inside: str, opener: str = "(", closer: str = ")") -> str:
    return rf"\left{_BRACKETS.get(opener, opener)}{inside}\right{_BRACKETS.get(closer, closer)}"


def _ends_open(node: Node) -> bool:
    return node.op in BINDERS or (node.op == "mul" and _ends_open(node.args[-1]))


def _factor(node: Node) -> str:
    return _fenced(latex(node)) if node.op in ("add", "neg", "pm") else latex(node)


def _base(node: Node) -> str:
    """The tree as something that can be raised to a power."""
    simple = node.op in ("const", "call", "stat", "mat", "list") or (node.op == "num" and node.text.isdigit())
    simple = simple or (node.op == "sym" and "^" not in tex_name(node.text))
    simple = simple or (node.op == "fn" and (node.text in GREEK or node.text in _FENCES))
    return latex(node) if simple else _fenced(latex(node))


def statement(node: Node) -> str:
    """The same as `latex`, except that a condition is written as it is said, and not as its indicator."""
    op, args, name = node
    match op:
        case "rel":
            return f"{latex(args[0])} {_RELATIONS[name]} {latex(args[1])}"
        case "in":
            return rf"{latex(args[0])} \in {latex(args[1])}"
        case "and" | "or":
            shown = (_fenced(statement(a)) if a.op in ("and", "or") else statement(a) for a in args)
            return rf" \text{{ {op} }} ".join(shown)
        case "not":
            return rf"\text{{not }} {_fenced(statement(args[0]))}"
    return latex(node)


def latex(node: Node) -> str:
    """The tree as LaTeX."""
    op, args, name = node
    if is_condition(node):
        return r"\mathbf{1}" + _fenced(statement(node), "{", "}")
    match op:
        case "num":
            digits, _, exponent = name.lower().partition("e")
            return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits
        case "const":
            return {"pi": r"\pi", "e": r"\mathrm{e}", "inf": r"\infty"}[name]
        case "sym":
            return tex_name(name)
        case "add":
            rest = (f" {latex(t)}" if t.op in ("neg", "pm") else f" + {_factor(t)}" for t in args[1:])
            return latex(args[0]) + "".join(rest)
        case "neg":
            return f"- {_factor(args[0])}"
        case "pm":
            return rf"\pm {_factor(args[0])}"
        case "mul":
            return _product(args)
        case "div":
            return rf"\frac{{{latex(args[0])}}}{{{latex(args[1])}}}"
        case "pow":
            return f"{_base(args[0])}^{{{latex(args[1])}}}"
        case "if":
            return _cases(node)
        case "list":
            return _fenced(", ".join(map(latex, args)), *name)
        case "mat":
            rows = r" \\ ".join(" & ".join(map(latex, row.args)) for row in args)
            return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
        case "stat":
            given = args[-1].args if args[-1].op == "given" else ()
            inside = ", ".join(map(statement, args[:-1] if given else args))
            inside += r" \mid " + ", ".join(map(statement, given)) if given else ""
            return rf"\operatorname{{{name}}}" + _fenced(inside, *("()" if name == "P" else "[]"))
    return _binder(node) if op in BINDERS else _applied(node)


def _product(factors: tuple[Node, ...]) -> str:
    shown = [_fenced(latex(a)) if _ends_open(a) else _factor(a) for a in factors[:-1]] + [_factor(factors[-1])]
    whole = shown[0]
    for before, part in zip(factors, shown[1:], strict=False):
        dot = part[0].isdigit() or (before.op == "num" and part.startswith(r"\frac"))
        whole += (r" \cdot " if dot or (before.op == "sym" and part.startswith(r"\left(")) else r" \, ") + part
    return whole


def _cases(node: Node) -> str:
    rows = []
    while node.op == "if":
        condition, then, node = node.args
        rows.append(rf"{latex(then)} & \text{{if }} {statement(condition)}")
    if node != NOWHERE:
        rows.append(rf"{latex(node)} & \text{{otherwise}}")
    return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"


def _binder(node: Node) -> str:
    op, (body, *rest), name = node
    variable, limits = tex_name(name), [latex(limit) for limit in rest]
    match op:
        case "int":
            return rf"\int_{{{limits[0]}}}^{{{limits[1]}}} {_factor(body)} \, \mathrm{{d}}{variable}"
        case "diff" | "anti":
            taken = rf"\int {_factor(body)} \, \mathrm{{d}}{variable}"
            if op == "diff":
                taken = rf"\frac{{\partial}}{{\partial {variable}}} {_fenced(latex(body))}"
            return taken if rest[0] == sym(name) else rf"\left. {taken} \right|_{{{variable}={limits[0]}}}"
        case "lim":
            side = "" if rest[1] == ZERO else "^{+}" if rest[1] == ONE else "^{-}"
            return rf"\lim_{{{variable} \to {limits[0]}{side}}} {_factor(body)}"
        case "set":
            return _fenced(f"{variable} : {statement(body)}", "{", "}")
        case "order":
            return f"{tex_name(parts(body.text)[0]) if body.op == 'sym' else _fenced(latex(body))}_{{({limits[2]})}}"
    return rf"{_OVER[op]}_{{{variable}={limits[0]}}}^{{{limits[1]}}} {_factor(body)}"


def _applied(node: Node) -> str:
    op, args, name = node
    if args and args[-1].op == "given":
        before, after = (", ".join(map(latex, side)) for side in (args[:-1], args[-1].args))
        return tex_name(name) + _fenced(rf"{before} \mid {after}")
    inside = ", ".join(map(latex, args))
    if op == "call":
        return tex_name(name) + _fenced(inside)
    if name in _FENCES:
        return _fenced(inside, *_FENCES[name])
    if name in _RAISED:
        return f"{_base(args[0])}^{{{_RAISED[name]}}}"
    if name in ("eye", "ones"):
        return ("I" if name == "eye" else r"\mathbf{1}") + f"_{{{inside}}}"
    if name in ("sqrt", "cbrt"):
        return rf"\sqrt{{{inside}}}" if name == "sqrt" else rf"\sqrt[3]{{{inside}}}"
    if name == "binomial":
        return rf"\binom{{{latex(args[0])}}}{{{latex(args[1])}}}"
    if name == "factorial":
        return f"{_base(args[0])}!"
    if name == "max" and len(args) == 2 and args[1] == ZERO and args[0] != ONE:
        return f"{_fenced(latex(args[0]))}_{{+}}"
    return _FUNCTIONS.get(name, rf"\operatorname{{{name}}}") + _fenced(inside)
