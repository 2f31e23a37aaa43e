"""A claim about a model: what it says, and over which values."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import printing, tree, typesetting
from clinedu.checker.trees.names import base_of, indices, joined, parts
from clinedu.checker.trees.tree import ZERO, Node, relation, sym
from clinedu.models.algebra import conjuncts, folded
from clinedu.models.reading import quantities
from clinedu.models.reading.clauses import conditioned, listed_sample, name_in, plain, split, unbracketed
from clinedu.models.reading.formulas import family, formula, is_law, law_node, range_of, resolved, thresholds
from clinedu.models.specification import Specification

_CLAUSE = r"(?:,\s*|\s+)(?=(?:for|where|when|provided|with)\s)|,\s*(?=if\s)"
_PROPERTY = re.compile(
    r"(.+?)\s+(?:is|are)\s+(not\s+)?(?:an?\s+)?(?:jointly\s+)?(minimal(?:ly)?\s+)?(sufficient|unbiased|consistent)"
    r"(?:\s+(?:statistics?|estimator|estimate))?(?:\s+(?:for|of|@)\s+(.+))?"
)
_INDEPENDENT = re.compile(
    r"(.+?)\s+(?:are\s+(not\s+)?(?:\w+ly\s+)?independent|is\s+(not\s+)?independent\s+of\s+(.+?))"
    r"(?:(?:\s+given\s+|\s*\|\s*)(.+))?"
)
_ASIDE = re.compile(r",?\s*(?:as\s+\w+\s*->\s*(?:\\?inf\w*|∞|oo)|in\s+(?:distribution|probability|law)|almost surely)")
_CONSTANTS = ("const", "constant", "C")
_KINDS = {"law": ("~", r"\sim"), "limit": ("->", r"\to")}


@dataclass(frozen=True)
class Claim:
    """`kind` is "relation", "law", "limit", "independent", "sufficient" or "minimal sufficient".

    Attributes
    ----------
    left, right, sign
        The two sides. A law is a "law" node. A list of statistics or parameters is a "list" node.
    conditions
        The stated range, as far as it involves data or `points`. The rest is among the conditions of `spec`.
    points
        The names that only the claim has, such as the x of P(M ≤ x).
    denied
        Whether it says "not".
    """

    kind: str
    left: Node
    right: Node
    spec: Specification
    sign: str = "="
    given: tuple[Node, ...] = ()
    conditions: tuple[Node, ...] = ()
    points: tuple[str, ...] = ()
    denied: bool = False
    read_as: str = field(default="", compare=False)
    latex: str = field(default="", compare=False)

    @property
    def trees(self) -> tuple[Node, ...]:
        """Every tree in it."""
        return (self.left, self.right, *self.given, *self.conditions)

    @property
    def least_size(self) -> int:
        """The smallest sample that has every member which it names, and two."""
        parts = [part for node in self.trees for part in tree.walk(self.spec.expanded(node))]
        members = (self.spec.find(part.text) for part in parts if part.op == "sym")
        places = [place for member in members if member for place in member[1].values()]
        places += [part.args[-1].text for part in parts if part.op == "order" or part[::2] == ("fn", "entry")]
        return max([2, *(int(place) for place in places if place.isdigit())])

    def changed(self, change: Callable[[Node], Node]) -> "Claim":
        """The claim with each of its trees changed."""
        given, conditions = tuple(map(change, self.given)), tuple(map(change, self.conditions))
        return replace(self, left=change(self.left), right=change(self.right), given=given, conditions=conditions)


def claims_in(text: str, model: Specification) -> list[Claim]:
    """What some text claims. A chain such as a = b ≤ c is several claims."""
    spec = model.copy()
    spec.notation = quantities.notation_for(model)
    line = " ".join(plain(text).split())
    while sample := listed_sample(line):
        line = line[: sample.start()] + sample[1] + line[sample.end() :]
    line = re.sub(
        r"\b(sufficient|unbiased|consistent|statistics?|estimator|estimate)\s+for\s", r"\1 @ ", _ASIDE.sub("", line)
    )
    head, *clauses = split(quantities.respelt(line, spec), _CLAUSE)
    if not head:
        raise Unreadable("Type a claim, such as E[X] = mu.")
    if not re.search(r"\b(?:is|are)\b|~", head):
        head, *ranges = split(head, ",")
        clauses += [f"for {piece}" for piece in ranges]
    local, conditions = _clauses(clauses, spec)
    found = [replace(claim, conditions=tuple(conditions)) for claim in _headed(head, spec, local)]
    read_as, latex = _shown(found, local)
    meanings = Specification(definitions=local, ranges=spec.ranges)
    return [replace(settled(claim.changed(meanings.expanded)), read_as=read_as, latex=latex) for claim in found]


def claims_of(left: Node, right: Node | None, model: Specification, conditions: Sequence[Node] = ()) -> list[Claim]:
    """The same for trees from the checker's parser: one relation, or two sides that are equal or share a law."""
    spec = model.copy()
    spec.notation = quantities.notation_for(model)
    whole = left if right is None else Node("rel", (left, right), "=")
    ranges = tuple(resolved(condition, spec) for condition in conditions)
    found = [replace(claim, conditions=ranges) for claim in _relations(resolved(whole, spec), spec)]
    found = [replace(claim, kind="law") if claim.right.op == "law" else claim for claim in found]
    read_as, latex = _shown(found, {})
    return [replace(settled(claim), read_as=read_as, latex=latex) for claim in found]


def _clauses(clauses: list[str], spec: Specification) -> tuple[dict[str, Node], list[Node]]:
    """The names that `where` defines, and the conditions that `for` sets."""
    definitions, ranges = {}, []
    for clause in clauses:
        word, _, rest = clause.partition(" ")
        for piece in filter(None, split(re.sub(r"^(?:all|any|every|each|that)\s+", "", rest), r"[,;]|\sand\s|\sand$")):
            name, *body = split(piece, r":=|(?<![<>!])=", 1)
            if word in ("where", "with") and body and ".." not in piece:
                definitions[name_in(name)] = body[0]
            else:
                ranges.append(piece)
    spec.notation.variables |= dict.fromkeys(definitions, True)
    local = {}
    for name, body_text in definitions.items():
        local[name] = formula(body_text, spec, spec.axes(name))
        if shape := spec.shape_of(local[name]):
            spec.shapes[name] = shape
            spec.notation.arrays.add(name)
    conditions = []
    for piece in ranges:
        if steps := re.fullmatch(r"(\w+)\s*(?:=|in)\s*(.+?)\.\.\.?(.+)", piece):
            spec.integers.add(name_in(steps[1]))
            piece = f"{steps[2]} <= {steps[1]} <= {steps[3]}"
        node = formula(piece, spec)
        if not tree.is_condition(node) and node.op != "sym":
            raise Unreadable(f"After `for` comes a range, such as 0 < x < theta, and not “{piece}”.")
        conditions += conjuncts(folded(node)) if node.op != "sym" else []
    return local, conditions


def _listed(text: str, spec: Specification) -> Node:
    pieces = filter(None, split(unbracketed(text), r",|(?:^|\s)and\s"))
    return Node("list", tuple(formula(piece, spec) for piece in pieces), "()")


def _headed(head: str, spec: Specification, local: dict[str, Node]) -> list[Claim]:
    if found := _PROPERTY.fullmatch(head):
        subject, denied, minimal, word, target = found.groups()
        if word == "sufficient":
            parameters = _listed(target, spec) if target else Node("list", tuple(map(sym, spec.parameters)), "()")
            kind = "minimal sufficient" if minimal else "sufficient"
            return [Claim(kind, _listed(subject, spec), parameters, spec, denied=bool(denied))]
        if not target and len(spec.parameters) != 1:
            raise Unreadable(f"Say what it is {word} for.")
        left, right = formula(subject, spec), formula(target, spec) if target else sym(spec.parameters[0])
        if word == "consistent":
            return [Claim("limit", left, right, spec, denied=bool(denied))]
        return [Claim("relation", Node("stat", (left,), "E"), right, spec, denied=bool(denied))]
    if found := _INDEPENDENT.fullmatch(head):
        listed = (
            Node("list", (_listed(found[1], spec), _listed(found[4], spec)), "()")
            if found[4]
            else _listed(found[1], spec)
        )
        if len(listed.args) < 2:
            raise Unreadable("Name at least two quantities, as in `U and V are independent`.")
        given = _listed(found[5], spec).args if found[5] else ()
        return [Claim("independent", listed, ZERO, spec, given=given, denied=bool(found[2] or found[3]))]
    if (sides := split(head, "~", 1))[1:]:
        subject, knowns = conditioned(sides[0])
        law, *rest = split(sides[1], ",")
        if rest:
            raise Unreadable("After the law, give a range with `for`, as in `, for n > 1`.")
        given = _listed(knowns, spec).args if knowns else ()
        return [Claim("law", formula(subject, spec), law_node(law, spec), spec, given=given)]
    if (sides := split(head, "->", 1))[1:]:
        target = law_node(sides[1], spec) if is_law(sides[1]) else formula(sides[1], spec)
        return [Claim("limit", formula(sides[0], spec), target, spec)]
    if (sides := split(head, r"∝|\\propto", 1))[1:]:
        if not re.match(r"L\b|likelihood", sides[0]):
            raise Unreadable("Only the likelihood is checked up to a factor. State a posterior as `theta | X ~ ...`.")
        head = " = ".join(sides)
    return _relations(formula(re.sub(r"≈|\\approx", "=", head), spec), spec)


def _relations(node: Node, spec: Specification) -> list[Claim]:
    links = conjuncts(node)
    if not links or any(link.op != "rel" for link in links):
        raise Unreadable(
            "A claim has =, <, ~ or ->, or says `is sufficient for`, `is unbiased for` or `are independent`."
        )
    return [
        Claim("relation", link.args[0], link.args[1], spec, link.text.lstrip("!"), denied=link.text == "!=")
        for link in links
    ]


def _shown(claims: list[Claim], local: dict[str, Node]) -> tuple[str, str]:
    """What was read, as plain text and as LaTeX."""
    found = []
    for k, (write, words) in enumerate([(printing.statement, " {} "), (typesetting.statement, r" \text{{ {} }} ")]):

        def show(*nodes: Node) -> str:
            return ", ".join(write(quantities.displayed(node)) for node in nodes)  # noqa: B023

        pieces = []
        for claim in claims:
            no = "not " if claim.denied else ""
            given = (" | ", r" \mid ")[k] + show(*claim.given) if claim.given else ""
            if claim.kind == "relation":
                pieces.append(show(Node("rel", (claim.left, claim.right), "!=" if claim.denied else claim.sign)))
            elif claim.kind in _KINDS:
                sign = (words.format("does not") if no else " ") + _KINDS[claim.kind][k]
                pieces.append(f"{show(claim.left)}{given}{sign} {show(claim.right)}")
            elif claim.kind == "independent":
                pieces.append(show(*claim.left.args) + words.format(f"are {no}independent") + given)
            else:
                pieces.append(
                    show(*claim.left.args) + words.format(f"is {no}{claim.kind} for") + show(*claim.right.args)
                )
        whole = words.format("and").join(pieces)
        whole += "," + words.format("for") + show(*claims[0].conditions) if claims[0].conditions else ""
        defined = [Node("rel", (sym(name), body), "=") for name, body in local.items()]
        found.append((whole + ("," + words.format("where") + show(*defined) if local else "")).strip())
    return found[0], found[1]


def outside_moments(node: Node) -> Iterator[Node]:
    """Every node that is not within a moment, a probability or a density."""
    yield node
    if node.op != "stat" and node.text not in ("density", "hazard"):
        for arg in node.args:
            yield from outside_moments(arg)


def settled(claim: Claim) -> Claim:
    """The claim with its quantities in their one form, and its own names and conditions sorted out."""
    spec = claim.spec.copy()
    claim = replace(claim, spec=spec, given=tuple(quantities.as_given(node, spec) for node in claim.given))
    if claim.kind.endswith("sufficient") or claim.kind == "independent":
        claim = replace(claim, left=_with_samples(claim.left, spec))
    claim = claim.changed(lambda node: spec.expanded(quantities.reduced(node, spec), keep=spec.observed))
    if any(part.text == "mle" for part in outside_moments(tree.add(claim.left, claim.right))):
        claim = claim.changed(lambda node: quantities.sample_median(node, spec))
    if claim.right.op == "call" and claim.left.op != "call" and claim.sign == "=" and claim.kind == "relation":
        claim = replace(claim, left=claim.right, right=claim.left)
    if claim.left.op == "call" and claim.left.text in ("loglik", "likelihood"):
        pieces = tree.terms if claim.left.text == "loglik" else tree.factors
        kept = [part for part in pieces(claim.right) if part.text not in _CONSTANTS or spec.find(part.text)]
        claim = replace(claim, right=(tree.add if pieces is tree.terms else tree.mul)(*kept))
    claim = _with_points(claim)
    own = [
        c
        for c in claim.conditions
        if tree.free_names(c) & set(claim.points) or spec.random_in(c) or tree.holds(c, "call", "stat")
    ]
    spec.conditions += [condition for condition in claim.conditions if condition not in own]
    every = [part for node in claim.trees for part in tree.walk(node)]
    spec.conditions += [
        c for node in claim.trees for c in thresholds(node, spec) if spec.listed(c) & set(spec.constants)
    ]
    counted = [end for part in every if part.op in tree.OVER_AN_INDEX for end in part.args[1:]]
    compared = [part for part in every if part.op == "rel" and any(_is_count(side, spec) for side in part.args)]
    spec.integers |= {name for node in counted for name in tree.free_names(node)}
    spec.integers |= {
        name for node in compared for name in tree.free_names(node) if name in (*claim.points, *spec.constants)
    }
    return replace(claim, conditions=tuple(own))


def _is_count(node: Node, spec: Specification) -> bool:
    """Whether it is a random whole number."""

    def is_whole(part: Node) -> bool:
        if part.op == "sym":
            return part.text in spec.integers or (bool(spec.random_in(part)) and spec.is_discrete(part))
        inner = part.args[:1] if part.op in tree.OVER_AN_INDEX else part.args
        is_closed = part.op in ("add", "neg", "mul", *tree.OVER_AN_INDEX) or part.text in ("min", "max")
        return part.text.isdigit() or tree.is_condition(part) or (is_closed and all(map(is_whole, inner)))

    return bool(spec.random_in(node)) and is_whole(spec.expanded(node))


def _with_samples(node: Node, spec: Specification) -> Node:
    if node.op == "list":
        return node._replace(args=tuple(_with_samples(arg, spec) for arg in node.args))
    return quantities.as_given(node, spec)


def _with_points(claim: Claim) -> Claim:
    """A name that the model lacks is a point if the claim says where it goes, and else the value of its capital."""
    spec = claim.spec
    whole = tree.add(*claim.trees)
    unknown = sorted(name for name in tree.free_names(whole) if not spec.find(name) and name not in spec.ranges)
    inner = [part for part in tree.walk(whole) if part.op == "stat" or part.text in ("density", "hazard", "at")]
    placed = tree.free_names(tree.add(*inner, *claim.given))
    capitals = {name: joined(base_of(name).upper(), parts(name)[1]) for name in unknown if name not in placed}
    capitals = {name: capital for name, capital in capitals.items() if capital in spec.lines}
    ranged = tree.free_names(tree.add(*claim.conditions))
    for name in unknown:
        if (
            name not in (*placed, *capitals, *ranged)
            or base_of(name)[0].isupper()
            or len(indices(name)) > 0
            and family(base_of(name), spec)
        ):
            close = get_close_matches(name, spec.names, n=1, cutoff=0.5)
            listed = ", ".join(map(printing.plain_name, spec.names))
            advice = f"Did you mean {close[0]}?" if close else f"It has {listed}."
            raise Unreadable(
                f"{printing.plain_name(name)} is not in the model. {advice} To define a name, end with `where ...`.",
                cause="stray symbol",
            )
    claim = claim.changed(
        lambda node: tree.substituted(node, {name: sym(capital) for name, capital in capitals.items()})
    )
    whole = spec.expanded(tree.add(*claim.trees))
    letters = [i for i in sorted(tree.free_indices(whole)) if i not in spec.names and range_of(i, whole, spec)]
    points = [name for name in unknown if name not in capitals]
    bounds = [relation("<=", sym(i), end) for i in letters for end in range_of(i, whole, spec)]
    ordered = [  # P(a < X < b) takes a to be below b
        relation("<", first.args[0], second.args[1])
        for part in tree.walk(whole)
        if part.op == "and"
        for first, second in zip(part.args, part.args[1:], strict=False)
        if first.op == second.op == "rel" and first.args[1] == second.args[0] and "<" in first.text
        if tree.free_names(tree.add(first.args[0], second.args[1])) & set(points)
        and not spec.random_in(tree.add(first.args[0], second.args[1]))
    ]
    return replace(
        claim, points=tuple(dict.fromkeys([*letters, *points])), conditions=(*claim.conditions, *bounds, *ordered)
    )
