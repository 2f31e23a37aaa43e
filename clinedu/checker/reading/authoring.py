"""A question's own expressions and declarations. A fault in them is the author's, and raises `InputError`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import answers, text
from clinedu.checker.reading.chains import Reading
from clinedu.checker.reading.cleaning import LONGEST, cleaned
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import scanned
from clinedu.checker.trees import tree
from clinedu.checker.trees.domains import Domain
from clinedu.checker.trees.names import base_of, canonical
from clinedu.checker.trees.setting import Setting, domains_of
from clinedu.checker.trees.tree import Node
from clinedu.errors import InputError

_INDEPENDENT = re.compile(r"(.+?)\s+(?:are|is)\s+(independent|iid)\.?")


def authored(what: str, expression: Any, notation: Notation, *, limits: bool = True) -> Reading:
    """Read one of the question's own expressions, learning its names."""
    try:
        reading = answers.read(expression, notation, authored=True)
    except Unreadable as error:
        raise InputError(f"{what} cannot be read. {error}") from None
    notation.learn(reading.node, limits=limits)
    return reading


def form_of(reference: Node) -> str:
    """The `form` in which answers to this are read."""
    if reference.op == "list" or tree.holds(reference, "pm"):
        return "range"
    return "law" if reference.op == "law" else "statement" if tree.is_condition(reference) else "value"


def _condition(given: Any, notation: Notation) -> Node:
    try:
        node = text.parse(given, notation, authored=True) if isinstance(given, str) else _from_sympy(given)
    except Unreadable as error:
        raise InputError(f"A condition in `given` cannot be read. {error}") from None
    notation.learn(node)
    return node


def _from_sympy(expression: Any) -> Node:
    from clinedu.checker.trees.from_sympy import from_sympy

    return from_sympy(expression)


def _declare(left: str, notation: Notation) -> Node:
    """Read the ``z`` or ``S(t)`` on the left of a definition, and make the notation know it."""
    head, bracket, rest = cleaned(left).strip().partition("(")
    word = re.match("[A-Za-z]*", head)
    tokens = scanned(head, Notation(variables={word[0]: True} if word and word[0] else {}), words=False)
    name = tokens[0].text
    if len(tokens) != 2 or tokens[0].kind != "name":
        raise Unreadable(f"Only a name, or a function such as g(x), can be defined; {left.strip()} is neither.")
    if not bracket:
        notation.functions.pop(name, None)
        notation.variables[name] = True
        return tree.sym(name)
    args = tuple(map(text.parse, rest.removesuffix(")").split(",")))
    if any(arg.op != "sym" for arg in args):
        raise Unreadable(f"The arguments in {left.strip()} must be names.")
    notation.variables.pop(name, None)
    notation.functions[name] = len(args)
    return Node("call", args, name)


def notation_for(
    assume: Mapping[Any, Any] | None = None,
    define: Mapping[Any, Any] | None = None,
    given: Iterable[Any] = (),
    indices: Mapping[str, tuple[Any, Any]] | None = None,
    *,
    sources: Iterable[Any] = (),
) -> Notation:
    """The notation that a question declares. Sympy objects among `sources` add their symbols' domains."""
    notation = Notation(Setting(domains_of(assume)))
    setting, define = notation.setting, dict(define or {})
    objects = [source for source in (*sources, *define.values()) if hasattr(source, "atoms")]
    for name, domain in setting.domains.items():
        if domain.is_function:
            notation.functions[name] = None
        else:
            notation.variables[name] = True
    if objects:
        from clinedu.checker.trees.from_sympy import implied_domains

        implied = domains_of(implied_domains(*objects))
        setting.domains |= {name: domain for name, domain in implied.items() if not setting.declared(name)}
    for name in setting.declare_sizes():
        notation.variables[name] = True
    notation.arrays = {name for name, domain in setting.domains.items() if domain.shape}
    for index, limits in (indices or {}).items():
        low, high = (authored(f"A limit of {index}", limit, notation).node for limit in limits)
        setting.ranges[str(index)] = (low, high)
    try:
        lefts = [_declare(str(left).replace("[", "_{").replace("]", "}"), notation) for left in define]
    except Unreadable as error:
        raise InputError(str(error)) from None
    for left, right in zip(lefts, define.values(), strict=True):
        local = {arg.text for arg in left.args} - set(notation.variables)
        setting.define(left, authored(f"The definition of {left.text}", right, notation).node)
        for name in local:
            notation.variables.pop(name, None)
    for condition in [given] if isinstance(given, str) else given:
        if isinstance(condition, str) and (found := _INDEPENDENT.fullmatch(condition.strip())):
            for name in map(canonical, re.split(r"\s*,\s*(?:and\s+)?|\s+and\s+", found[1])):
                setting.domains[name], notation.variables[name] = setting.domain(name)._replace(random=found[2]), True
        else:
            setting.constrain(_condition(condition, notation))
    return notation


def note_letters(notation: Notation, *texts: Any) -> None:
    """Record the letters that stand alone in these texts, and that one set in bold is an array."""
    for typed in (typed[: 30 * LONGEST] for typed in texts if isinstance(typed, str)):
        for letter in re.findall(r"\\(?:mathbf|boldsymbol|bm|vec)\s*\{?\s*\\?([A-Za-z]+)", typed):
            if not notation.setting.declared(letter) and letter not in ("I", "E", "P", "hat"):
                notation.setting.domains[letter] = Domain("array")
                notation.arrays.add(letter)
        typed = re.sub(
            r"(?:\^\s*\{?|\\math[a-z]+\{|\.)\s*T(?![\w]*\s*[-+]\s*\w+\})|\^\s*\{?\(\s*\w\s*(?:[-+]\s*1)?\)", "", typed
        )
        notation.letters.update(re.findall(r"(?<![A-Za-z\\_])[A-Za-z](?![A-Za-z])", typed))


def relate_functions(notation: Notation, *nodes: Node) -> None:
    """Where two of f, F and S appear undeclared, make them one distribution's density, cdf and survival."""
    parts = [part for node in nodes for part in tree.walk(node)]
    calls = {part.text for part in parts if part.op == "call" and base_of(part.text) in ("f", "F", "S")}
    calls = {name for name in calls if not notation.setting.declared(name)}
    if len({name[0] for name in calls}) > 1:
        line = "" if any(part.op == "int" and part.args[1] == tree.ZERO for part in parts) else "real_"
        kinds = {"f": "density", "F": "cdf", "S": "survival"}
        notation.setting.domains |= {name: Domain(line + kinds[name[0]]) for name in calls}
