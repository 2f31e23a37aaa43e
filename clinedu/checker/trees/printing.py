"""A tree as plain text that reads back as the same tree."""

from clinedu.checker.trees.names import ACCENTS, GREEK, parts, unaccented
from clinedu.checker.trees.tree import ZERO, Node, is_condition, sym

SUM, PRODUCT, POWER, ATOM = range(4)
_RANKS = {"add": SUM, "neg": SUM, "pm": SUM, "mul": PRODUCT, "div": PRODUCT, "pow": POWER}
_SUBSCRIPTS = str.maketrans("0123456789ijk", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖ")
_BINDERS = {"sum": "sum", "prod": "prod", "most": "max", "least": "min", "int": "integrate"}


def plain_name(name: str) -> str:
    """A name in Unicode, for messages.

    >>> plain_name("mu_1"), plain_name("t_max"), plain_name("mu_j_new")
    ('μ₁', 't_max', 'μⱼ_new')
    """
    base, subscript, mark = parts(name)
    letter, accent = unaccented(base)
    lowered = subscript.translate(_SUBSCRIPTS)
    ending = f"_{GREEK.get(subscript, subscript)}" if any(character.isascii() for character in lowered) else lowered
    return GREEK.get(letter, letter) + ACCENTS.get(accent, "") + ending + (f"_{mark}" if mark else "")


def _name(name: str) -> str:
    base, subscript, mark = parts(name)
    if subscript and not subscript.isalnum():
        subscript = f"{{{subscript}}}"
    return "_".join(part for part in (base, subscript, mark) if part)


def _listed(nodes: tuple[Node, ...]) -> str:
    return ", ".join(map(text, nodes))


def statement(node: Node) -> str:
    """The same as `text`, except that a condition is written as it is said, and not as its indicator."""
    op, args, name = node
    match op:
        case "rel":
            return f"{text(args[0])} {name} {text(args[1])}"
        case "in":
            return f"{text(args[0])} in {text(args[1])}"
        case "and" | "or":
            return f" {op} ".join(f"({statement(a)})" if a.op in ("and", "or") else statement(a) for a in args)
        case "not":
            return f"not ({statement(args[0])})"
    return text(node)


def text(node: Node, least: int = SUM) -> str:
    """The tree as plain text, bracketed if it binds more loosely than `least`."""
    op, args, name = node
    if _RANKS.get(op, ATOM) < least:
        return f"({text(node)})"
    if is_condition(node):
        return f"1{{{statement(node)}}}"
    match op:
        case "num" | "const":
            return name
        case "sym":
            return _name(name)
        case "add":
            first = text(args[0], PRODUCT if args[0].op == "add" else SUM)
            return first + "".join(map(_added, args[1:]))
        case "neg" | "pm":
            return f"{'-' if op == 'neg' else '±'}{text(args[0], PRODUCT)}"
        case "mul":
            return "*".join(text(arg, POWER if k else PRODUCT) for k, arg in enumerate(args))
        case "div":
            return f"{text(args[0], PRODUCT)}/{text(args[1], POWER)}"
        case "pow":
            return f"{text(args[0], ATOM)}^{text(args[1], ATOM)}"
        case "if":
            return f"ifelse({statement(args[0])}, {_listed(args[1:])})"
        case "list":
            return f"{name[0]}{_listed(args)}{name[1]}"
        case "mat" if len(args[0].args) == 1:
            return "[" + "; ".join(_listed(row.args) for row in args) + "]"
        case "mat":
            return "[" + ", ".join(f"[{_listed(row.args)}]" for row in args) + "]"
        case "stat":
            given = args[-1].args if args[-1].op == "given" else ()
            inside = ", ".join(map(statement, args[:-1] if given else args))
            return f"{name}[{inside}" + (f" | {', '.join(map(statement, given))}]" if given else "]")
        case "call":
            return f"{_name(name)}({_listed(args)})"
        case "fn" | "law":
            return f"{name}({_listed(args)})"
    return _binder(node)


def _added(term: Node) -> str:
    if term.op in ("neg", "pm"):
        return f" {'-' if term.op == 'neg' else '±'} {text(term.args[0], PRODUCT)}"
    return f" + {text(term, PRODUCT)}"


def _binder(node: Node) -> str:
    op, (body, *rest), name = node
    variable = _name(name)
    match op:
        case "diff" | "anti":
            at = "" if rest[0] == sym(name) else f", at={text(rest[0])}"
            return f"{'diff' if op == 'diff' else 'integrate'}({text(body)}, {variable}{at})"
        case "lim":
            side = "" if rest[1] == ZERO else f", {text(rest[1])}"
            return f"limit({text(body)}, {variable}, {text(rest[0])}{side})"
        case "set":
            return f"{{{variable}: {statement(body)}}}"
        case "order":
            return f"ordered({text(body)}, ({variable}, {_listed(tuple(rest[:2]))}), {text(rest[2])})"
    return f"{_BINDERS[op]}({text(body)}, ({variable}, {_listed(tuple(rest))}))"
