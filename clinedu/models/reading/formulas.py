"""Mathematics in a model's own terms: means, sums over a free index, entries of a vector, and laws."""

import re

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.laws import LAWS, NAMED
from clinedu.checker.reading.parser import Parser
from clinedu.checker.reading.text import parse
from clinedu.checker.reading.tokens import scanned
from clinedu.checker.trees import tree
from clinedu.checker.trees.conventions import as_relations
from clinedu.checker.trees.names import base_of, indices, joined, letters, parts, unaccented
from clinedu.checker.trees.tree import ONE, ZERO, Node, div, fn, relation, sym
from clinedu.models import distributions
from clinedu.models.distributions import Distribution
from clinedu.models.reading.clauses import split, unbracketed
from clinedu.models.specification import Specification

IDENTITY = Node("const", (), "I")
_OWN_READING = re.compile(
    r"(?:\\[a-z]+\s*\{)?(categorical|cat|moments|multinomial|mult)\}?\s*(?:\\left)?(\(.*\))$", re.I
)


def formula(text: str, spec: Specification, bound: tuple[str, ...] = ()) -> Node:
    """The tree of some text. `bound` are the index letters of the line, over which no sum runs unless it says so."""
    if not text.strip():
        raise Unreadable("Something is missing here.")
    return resolved(parse(text, spec.notation), spec, bound, named=_named_indices(text))


def _named_indices(text: str) -> str:
    return "".join(
        re.findall(r"(?:sum|prod|max|min|[∑Σ∏])_\{?([a-z])", text) + re.findall(r", *\(?([a-z]) *[,=]", text)
    )


def resolved(node: Node, spec: Specification, bound: tuple[str, ...] = (), *, named: str = "") -> Node:
    """The tree with the model's conventions written out. Sums over a `named` index were typed with it."""

    def visit(node: Node, bound: tuple[str, ...]) -> Node:
        if node.op == "sym":
            return _name(node, spec)
        if node.op in tree.OVER_AN_INDEX:
            node = _over_free_index(node, spec, bound, named)
            body, *limits = node.args
            return node._replace(args=(visit(body, (*bound, node.text)), *(visit(arg, bound) for arg in limits)))
        node = node._replace(args=tuple(visit(arg, bound) for arg in node.args))
        if node[::2] == ("fn", "psi") and _psi_is_digamma(spec):
            return node._replace(text="digamma")
        if node.op == "pow" and node.args[1] == sym("T") and spec.shape_of(node.args[0]):
            return fn("transpose", node.args[0])
        return node

    return visit(as_relations(node), bound)


def _psi_is_digamma(spec: Specification) -> bool:
    names = " ".join(law.name for law in spec.variables.values())
    return bool(re.search("Gamma|Beta|ChiSquared", names)) and "ormal" not in names


def family(base: str, spec: Specification) -> str | None:
    """The family with this letter, such as X_i for X."""
    return next((name for name in spec.notation.variables if base_of(name) == base and spec.axes(name)), None)


def _index(text: str) -> Node:
    return tree.num(text) if text.isdigit() else tree.with_indices(sym("i"), {"i": text})


def _name(node: Node, spec: Specification) -> Node:
    name, (base, subscript, _) = node.text, parts(node.text)
    if name in spec.lines or name in spec.shapes:
        return node
    letter, accent = unaccented(base)
    if base == "I" and spec.notation.arrays and not spec.find(name):
        return fn("eye", _index(subscript)) if subscript else IDENTITY
    if subscript and base in spec.notation.arrays and not spec.find(name):
        places = indices(name) if len(indices(name)) > 1 or not subscript.isdigit() else tuple(subscript)
        return fn("entry", sym(base), *map(_index, places))
    if accent != "bar":
        return node
    if not subscript and (shape := spec.shape_of(sym(letter))):
        return div(Node("sum", (fn("entry", sym(letter), sym("i")), ONE, shape[0]), "i"), shape[0])
    members = family(letter, spec) or (family(letter.upper(), spec) if letter.islower() else None)
    if members is None:
        return node
    axes, kept = spec.axes(members), indices(name) if subscript else ()
    if len(kept) == 1 and kept[0] in axes:
        kept = tuple(axis if axis == kept[0] else "•" for axis in axes)
    kept += ("•",) * (len(axes) - len(kept))
    spare = (letter for letter in "ijklmr" if letter not in (*kept, *axes))
    own = [
        place if place != "•" else axis if axis not in kept else next(spare)
        for axis, place in zip(axes, kept, strict=False)
    ]
    mean = sym(joined(base_of(members), "".join(own)))
    for axis, place, index in zip(axes, kept, own, strict=False):
        if place == "•":
            mean = div(Node("sum", (mean, ONE, spec.ranges[axis]), index), spec.ranges[axis])
    return mean


def _over_free_index(node: Node, spec: Specification, bound: tuple[str, ...], named: str) -> Node:
    """A sum that names no index runs over every index that nothing else binds, each over its family's range."""
    (body, *limits), index = node.args, node.text
    has_usual_limits = tuple(limits[:2]) == spec.notation.limits_of(index)
    if index not in named and has_usual_limits and node.op != "order":
        others = sorted((tree.free_indices(body) & set(spec.ranges)) - {index, *bound})
        if others and index in bound:
            index = others.pop(0)
            limits = [ONE, spec.ranges[index]]
        for other in others:
            body = Node(node.op, (body, ONE, spec.ranges[other]), other)
    if has_usual_limits and len(ends := range_of(index, body, spec)) == 1:
        limits[1] = ends.pop()
    return Node(node.op, (body, *limits), index)


def range_of(index: str, node: Node, spec: Specification) -> set[Node]:
    """The last value of each index in whose place this letter stands."""
    ends = set()
    for name in tree.free_names(node):
        if index not in letters(name):
            continue
        if found := spec.find(name):
            ends |= {spec.ranges[axis] for axis in spec.axes(found[0]) if found[1].get(axis, axis)[0] == index}
        elif shape := spec.shape_of(sym(base_of(name))):
            ends |= {end for end, place in zip(shape, indices(name), strict=False) if place == index}
    return ends


def law_node(text: str, spec: Specification, bound: tuple[str, ...] = ()) -> Node:
    """The tree of a law that has a name."""
    if found := _OWN_READING.match(text.strip()):
        name = {"c": "Categorical", "m": "moments" if found[1].lower() == "moments" else "Multinomial"}
        pieces = split(unbracketed(found[2]), "[,;]")
        pieces[-1:] = (
            split(unbracketed(pieces[-1]), ",") if len(split(unbracketed(pieces[-1]), ",")) > 1 else pieces[-1:]
        )
        return Node("law", tuple(formula(piece, spec, bound) for piece in pieces), name[found[1][0].lower()])
    word = re.match(r"[A-Za-z]{3,}", text.strip())
    if word and word[0].lower() not in NAMED and word[0] != "chi":
        raise Unreadable(
            f"There is no law called {word[0]}. Use one of {', '.join(LAWS)}, Categorical or Multinomial, "
            "or give your own, as in `X ~ density 2 x on (0, 1)`."
        )
    notation = spec.notation.copy()
    notation.variables |= {word[0]: True} if word else {}
    parser = Parser(text, scanned(text, notation, words=False), spec.notation)
    node = parser.stated_law()
    if parser.next.kind != "end":
        raise parser.unexpected()
    return resolved(node, spec, bound, named=_named_indices(text))


def is_law(text: str) -> bool:
    """Whether some text starts with the name of a law."""
    word = re.match(r"\s*(?:\\(?:math[a-z]+|text|operatorname)\s*\{?\s*|\\)?([A-Za-z]+|χ)\}?\s*([(_^²]|\\left)", text)
    if not word or word[1] in ("chi", "χ"):
        return bool(word)
    several = "," in text or word[1] not in ("Gamma", "N", "U", "F")
    return word[1].lower() in NAMED and word[1][0].isupper() and several and word[2] in ("(", r"\left")


def distribution(law: Node, spec: Specification, *, vector: bool = False) -> Distribution:
    """The formulas of a law that has a name."""
    vector = vector or any(spec.shape_of(arg) or IDENTITY in tree.factors(arg) for arg in law.args)
    if law.text == "Multinomial":
        raise Unreadable("Name each count of a multinomial law, as in `(A, B, C) ~ Multinomial(n, (p, q, 1 - p - q))`.")
    if law.text == "Categorical":
        if len(law.args) < 2:
            raise Unreadable("Categorical takes one probability for each of the values 1, 2, ...")
        return distributions.categorical(law.args)
    if law.text == "moments":
        if len(law.args) != 2:
            raise Unreadable("Write moments(mean, variance).")
        return distributions.by_moments(*law.args, vector=vector)
    if vector and law.text != "Normal":
        raise Unreadable("A vector can have a normal law, or moments(mean, variance).")
    return distributions.normal_vector(*law.args) if vector else distributions.named(law)


def thresholds(node: Node, spec: Specification) -> list[Node]:
    """That each plain name to which a positive variable is compared, as c is in min(T, c), is itself positive."""
    found = []
    for part in tree.walk(node):
        if part.op == "rel" or (part.op == "fn" and part.text in ("min", "max")):
            listed = [(arg, spec.find(arg.text)) for arg in part.args if arg.op == "sym"]
            laws = [spec.variables[at[0]] for _, at in listed if at and at[0] in spec.variables]
            if any(law.low == ZERO and not law.discrete for law in laws):
                fixed = (at[0] if at else arg.text for arg, at in listed if not spec.random_in(arg))
                found += [relation(">", sym(name), ZERO) for name in fixed]
    return found
