"""The quantities that a claim may name, such as mle(θ), f_M(x) and θ̂, each reduced to one form."""

import re

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of, is_capital, joined, parts, unaccented
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, Node, div, fn, mul, neg, num, relation, sym
from clinedu.models.reading.clauses import conditioned, split
from clinedu.models.reading.formulas import IDENTITY, family
from clinedu.models.specification import Specification

OF_DATA = ("loglik", "likelihood", "score", "information", "observed_information")
OF_A_LAW = {"f": "density", "p": "density", "F": "cdf", "S": "survival", "h": "hazard", "H": "cumhazard", "M": "mgf"}
_LETTERS = dict(zip("lLUIJ", OF_DATA, strict=True))
_OTHERS = ("mle", "MLE", "update", "median", "quantile", *OF_A_LAW.values())
_WITH_SUBJECT = re.compile(r"(?<![A-Za-z_\\])([fpFShHM])_(\{(?:[^{}]|\{[^{}]*\})*\}|\\?\w+)\s*(?:\\left)?\(")


def notation_for(spec: Specification) -> Notation:
    """The model's names, and those of the quantities that a claim may use."""
    notation = spec.notation.copy()
    bases = {base_of(name) for name in spec.names}
    letters = [letter for letter in _LETTERS if letter not in bases and not (letter == "I" and notation.arrays)]
    notation.functions |= dict.fromkeys([*OF_DATA, *_OTHERS, *letters])
    notation.variables |= dict.fromkeys([*OF_DATA, *letters], True)
    for name in spec.lines:
        laws = [f"{letter}_{base_of(name)}" for letter in OF_A_LAW if is_capital(name) or base_of(name)[1:]]
        notation.functions |= dict.fromkeys(law for law in laws if law not in spec.names)
        if spec.axes(name) and not spec.find(name.lower()) and is_capital(name):
            notation.variables[base_of(name).lower() + name[len(base_of(name)) :]] = True
    notation.arrays |= {joined(name + "hat") for name in spec.parameters if name in spec.shapes}
    return notation


def respelt(text: str, spec: Specification) -> str:
    """The text with f_{X_1}(x) or f_{X|Y}(x|y), which are not plain names, as calls such as density(X_1, x)."""
    text = re.sub(r"observed(?:\\?_| )information", "observed_information", text)
    for found in reversed(list(_WITH_SUBJECT.finditer(text))):
        inside, *after = split("(" + text[found.end() :], r"\)", 1)
        subject, knowns = conditioned(re.sub(r"^\{(.*)\}$", r"\1", found[2]))
        letter = re.match(r"\\?([A-Za-z]*)", subject)[1].removesuffix("bar")  # type: ignore[index]
        if not after or letter not in (*map(base_of, spec.lines), "", "max", "min", "sum", "log", "overline"):
            continue
        if letter == "" and not subject.strip("0123456789"):
            continue
        point, values = conditioned(inside[1:])
        given = split(values, ",") if values else []
        if knowns and not any("=" in value for value in given):
            names = split(knowns, ",")
            given = [f"{name} = {value}" for name, value in zip(names, given, strict=False)] or names
        text = f"{text[: found.start()]}{OF_A_LAW[found[1]]}({', '.join([subject, point, *given])}) {after[0]}"
    return text


def displayed(node: Node) -> Node:
    """The tree with density(X, x) as f_X(x) again, and identities and entries as they were typed."""

    def shown(part: Node) -> Node:
        if part == IDENTITY:
            return sym("I")
        if part[::2] == ("fn", "entry") and not any(arg.args for arg in part.args):
            return sym(joined(part.args[0].text, "".join(arg.text for arg in part.args[1:])))
        letter = next((letter for letter, word in OF_A_LAW.items() if word == part.text), None)
        if part.op != "call" or not letter or len(part.args) != 2 or part.args[0].op != "sym":
            return part
        return Node("call", part.args[1:], f"{letter}_{part.args[0].text}") if "_" not in part.args[0].text else part

    return tree.rebuilt(node, shown)


def whole(name: str) -> Node:
    """A whole sample, as something that is given. The @ keeps its index from being taken as free."""
    return fn("whole", Node("const", (), f"@{name}"))


def as_given(node: Node, spec: Specification) -> Node:
    """One thing after a conditioning bar. X and X = x are the whole sample, where X_i is a family."""
    subject = node.args[0] if node[::2] == ("rel", "=") and node.args[1].op == "sym" else node
    if subject.op == "sym" and not spec.find(subject.text):
        members = family(subject.text, spec) or family(subject.text.upper(), spec)
        if members and spec.random_in(sym(members)):
            return whole(members)
        if spec.find(subject.text.upper()) and node == subject:
            return sym(subject.text.upper())
    return node


def reduced(node: Node, spec: Specification) -> Node:
    """The tree with each quantity in the form in which it is worked out."""
    if node.op == "given":
        return Node("given", tuple(reduced(as_given(arg, spec), spec) for arg in node.args))
    if node.op == "sym":
        return _name(node, spec)
    node = node._replace(args=tuple(reduced(arg, spec) for arg in node.args))
    if node == fn("log", Node("call", (), "likelihood")):
        return Node("call", (), "loglik")
    if node[::2] == ("fn", "entry") and node.args[0].op == "call":
        return node.args[0]._replace(args=(fn("entry", *node.args[0].args, *node.args[1:]),))
    return _call(node, spec) if node.op == "call" else node


def _name(node: Node, spec: Specification) -> Node:
    name, (base, subscript, mark) = node.text, parts(node.text)
    if spec.find(name):
        return node
    if name in OF_DATA or (name in _LETTERS and name in spec.notation.functions):
        return _call(Node("call", (), name), spec)
    letter, accent = unaccented(base)
    is_parameter = (spec.find(joined(letter, subscript)) or [""])[0] in spec.parameters
    if is_parameter and (accent == "hat" or (mark and not accent)):
        estimate = sym(joined(letter, subscript))
        return estimate if mark == "old" else Node("call", (estimate,), "update" if mark else "mle")
    capital = joined(base.upper(), subscript)
    if subscript and spec.find(capital) and spec.random_in(sym(capital)):
        return sym(capital)
    members = family(name, spec) if name[0].isupper() else None
    return sym(members) if members and spec.find(members) else node


def _call(node: Node, spec: Specification) -> Node:
    name, args = _LETTERS.get(node.text, node.text).replace("MLE", "mle"), node.args
    if name in ("mle", "update"):
        if len(args) > 1:
            return Node("list", tuple(_call(Node("call", (arg,), name), spec) for arg in args), "()")
        if not spec.listed(spec.expanded(args[0])) & set(spec.parameters):
            known = ", ".join(map(plain_name, spec.parameters)) or "none"
            raise Unreadable(f"{name}(...) takes a parameter, or a function of them. The model's are: {known}.")
        return Node("call", args, name)
    if name in OF_DATA:
        return _of_data(name, args, spec)
    if name in ("median", "quantile") and len(args) == 1 + (name == "quantile"):
        return Node("stat", args, name)
    base, subject, _ = parts(name)
    subjects = [subject] if subject else [other for other in spec.observed if not spec.observed[1:]]
    if base in OF_A_LAW and subjects:
        name, args = OF_A_LAW[base], (_name(sym(subjects[0]), spec), *args)
    if name not in OF_A_LAW.values() or len(args) < 2 or not spec.random_in(args[0]):
        raise Unreadable(
            f"{plain_name(node.text)}(...) has no meaning in this model. For a product, put * before the bracket."
        )
    return _of_a_law(name, args[0], args[1], tuple(as_given(arg, spec) for arg in args[2:]), spec)


def _of_data(name: str, args: tuple[Node, ...], spec: Specification) -> Node:
    """Arguments that hold no parameter, as in l(2) or J(θ̂), are values at which it is taken."""
    parameters = tuple(map(sym, spec.parameters))
    if not parameters:
        raise Unreadable(f"The model has no parameter, so it has no {name.replace('_', ' ')}.")
    args = tuple(arg for arg in args if arg.op != "sym" or not (spec.random_in(arg) or family(arg.text.upper(), spec)))
    is_value = [tree.holds(arg, "call") or not spec.listed(arg) & set(spec.parameters) for arg in args]
    is_height = name in ("loglik", "likelihood")
    are_values = any(is_value) or (
        is_height and any(arg.op != "sym" for arg in args) and len(args) == 1 == len(parameters) and args[0].op != "pow"
    )
    if are_values and len(args) != len(parameters):
        raise Unreadable(f"Give a value for each parameter: {', '.join(map(plain_name, spec.parameters))}.")
    targets = () if is_height else parameters if are_values or not args else args
    node = Node("call", targets, "score" if name == "information" else name)
    node = Node("stat", (node,), "Var") if name == "information" else node
    if are_values:
        # The values are all found first, so that none depends on another having been set.
        return Node("call", (node, *(part for pair in zip(parameters, args, strict=True) for part in pair)), "at")
    return node


def _of_a_law(name: str, subject: Node, at: Node, given: tuple[Node, ...], spec: Specification) -> Node:
    after = (Node("given", given),) if given else ()

    def chance(sign: str) -> Node:
        return Node("stat", (relation(sign, subject, at), *after), "P")

    if name == "mgf":
        return Node("stat", (fn("exp", mul(at, subject)), *after), "E")
    if name in ("cdf", "survival", "cumhazard"):
        return {"cdf": chance("<="), "survival": chance(">"), "cumhazard": neg(fn("log", chance(">")))}[name]
    if spec.is_discrete(subject):
        return chance("=") if name == "density" else div(chance("="), chance(">="))
    return Node("call", (subject, at, *after), name)


def sample_median(node: Node, spec: Specification) -> Node:
    """Beside an estimate, median(X_i) is that of the sample."""

    def middle(part: Node) -> Node:
        indices = sorted(tree.free_indices(part) & set(spec.ranges))
        if part[::2] != ("stat", "median") or len(indices) != 1:
            return part
        size = spec.ranges[indices[0]]
        ranks = (fn(rounding, div(tree.add(size, ONE), num(2))) for rounding in ("floor", "ceil"))
        return div(tree.add(*(Node("order", (part.args[0], ONE, size, rank), indices[0]) for rank in ranks)), num(2))

    return tree.rebuilt(node, middle)
