"""Chains of relations: which link is a definition, a hypothesis or a step, and what each leaves known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.judging import data as numbers
from clinedu.checker.reading.sentences import Statement
from clinedu.checker.reading.tokens import Token
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import GREEK, base_of
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import ONE, ZERO, LimitReached, Node, minus, sym
from clinedu.checker.values.work import Budget
from clinedu.errors import InputError
from clinedu.solutions import rewrites
from clinedu.solutions.context import Context
from clinedu.solutions.facts import Fact, is_nameable, solved
from clinedu.solutions.grammar import DerivationText
from clinedu.solutions.links import Finding, Links
from clinedu.solutions.modelled import Modelled
from clinedu.solutions.passages import Passage
from clinedu.solutions.solving import POSED, Solving

_SUPPOSES = re.compile(r"\b(?:if|for|when|whenever|case|since|because|assum\w+|suppose|with|where|and)\b[^.:;]{0,25}$")
_HYPOTHESIS = re.compile(r"\b(?:constraint|assum\w+|suppos\w+|subject to|such that|if)(?: that)?\W*$")
_CASE = re.compile(r"\b(?:if|when|whenever|case|for)$")
_OTHER_VALUE = re.compile(r"\b(?:and|or|at|if|when|for)\W*$")
_DEFINES = re.compile(r"\b(?:let|now|define|put|write|suppose|instead|new|second|other|another)\b[^.]*$")
_MODEL_LINE = "A line of the model."
GIVEN = Finding("given", "Taken on trust.")
APPROXIMATE = Finding("undecided", "An approximation is not checked.")


@dataclass
class Side:
    """One side of a chain. `node` is None if it could not be read, for the reason in `fault`."""

    node: Node | None
    spelt: str
    fault: str = ""
    is_alone: bool = False  # whether it stood on a line of its own


@dataclass
class Chain:
    """The sides so far that are equal. It is `tainted` once a slip is made, and `is_cut` after an inequality."""

    sides: list[Side] = field(default_factory=list)
    tainted: bool = False
    before_slip: Node | None = None
    is_cut: bool = False


class Link(NamedTuple):
    """One relation sign, its two sides, and the finding on it."""

    sign: Token
    old: Side
    new: Side
    finding: Finding


class Chains:
    """Judges statements in turn. `chain` is the one that a line starting with "=" would go on with."""

    def __init__(self, context: Context, modelled: Modelled, budget: Budget) -> None:
        self.context, self.modelled = context, modelled
        self.links, self.solving = Links(context, budget), Solving(context, budget)
        self.chain = Chain()
        self.case: set[Fact] = set()  # what holds only as far as the end of the next display, as after "if p = 0"

    def end_case(self) -> None:
        """Forget what was supposed for one case."""
        while self.case:
            self.context.facts.retract(*self.case.pop()[:2])

    def _side(self, text: DerivationText, tokens: list[Token], *, law: bool = False) -> Side:
        spelt = " ".join(text.spelt(tokens).split())
        try:
            node = text.side(tokens, law=law)
        except (Unreadable, LimitReached) as error:
            self.context.murky |= {base_of(token.text) for token in tokens if token.kind == "name"}
            return Side(None, spelt, str(error).partition(" See character")[0])
        self.context.see(node)
        return Side(node, spelt)

    def take(self, text: DerivationText, statement: Statement, passage: Passage) -> Iterator[Link]:
        """Each link of a statement, judged."""
        sides, signs = statement.sides, statement.signs
        if not signs:
            if passage.kind != "inline" and statement.is_asserted:
                self.chain = Chain([replace(self._side(text, sides[0]), is_alone=passage.kind != "plain")])
            elif re.search(r"^(?:is|are|be|denotes?)\b", passage.after) or statement.trail:  # it is explained in words
                self.context.murky |= {base_of(token.text) for token in sides[0] if token.kind == "name"}
            return
        lead = text.text[: statement.tokens[0].start].lower() if passage.kind == "plain" else passage.before
        is_under = bool(re.search(r"\bunder\b[^.=]{0,40}$", lead))
        if is_under:  # "under the alternative" ends "under the null"
            self.end_case()
        is_aside = statement.role in ("definition", "aside", "condition") or (passage.kind == "inline" and sides[0])
        chain = self.chain if not sides[0] and self.chain.sides else Chain([self._side(text, sides[0])])
        is_supposed = statement.role == "condition" or (
            passage.kind == "inline" and bool(_SUPPOSES.search(passage.before))
        )
        supposed = []
        for sign, tokens in zip(signs, sides[1:], strict=True):
            old, new = chain.sides[-1], self._side(text, tokens, law=sign.kind == "~")
            self.links.renew()
            if sign.kind in ("=", ":="):
                finding = self._equality(chain, new, " ".join([passage.before[-120:], *statement.words]))
            elif sign.kind == "~":
                finding = self._law(chain, new)
            elif old.node is None or new.node is None:
                finding = Finding("unreadable", old.fault or new.fault)
            elif sign.kind == "∝":
                finding = self._proportion(chain, new.node)
            elif sign.kind == "≈":
                rounds = not tree.used_names(new.node) and self._rounds(old.node, new.node)
                finding = (
                    Finding("right", "It is right to the figures given.", chain.tainted) if rounds else APPROXIMATE
                )
            else:
                claim = (
                    Node("in", (old.node, new.node))
                    if sign.kind == "in"
                    else tree.relation(sign.kind, old.node, new.node)
                )
                supposed.append(claim)
                if sign.kind == "!=":
                    self.context.facts.retract(old.node, new.node)
                finding = GIVEN if is_supposed else self._inequality(claim)
            if sign.kind in ("=", "~", "∝") and finding.status in ("given", "undecided", "unreadable"):
                cue = " ".join([passage.before[-80:], *statement.words])
                finding = self._by_the_model(chain, sign.kind, new, finding, cue)
            if sign.kind not in ("=", ":="):
                if not chain.is_cut:
                    self._remember(chain)
                chain.sides = [chain.sides[0]] if sign.kind == "∝" else []
                chain.before_slip, chain.is_cut = None, True
            chain.sides.append(new)
            yield Link(sign, old, new, finding)
        if (
            is_supposed
            and supposed
            and all(c.op == "rel" and not tree.holds(c, "stat", "call", "const") for c in supposed)
        ):
            self.context.suppose(tree.all_of(*supposed))
        if all(sign.kind in ("=", ":=") for sign in signs):
            is_case = statement.role == "condition" or (passage.kind == "inline" and _CASE.search(passage.before))
            is_case = is_case or (is_under and passage.kind != "display")
            before = self.context.facts.every() if is_case else set()
            self._remember(chain)
            self.case |= self.context.facts.every() - before if is_case else set()
        if not is_aside or not sides[0]:
            self.chain = chain

    def _by_the_model(self, chain: Chain, sign: str, new: Side, finding: Finding, cue: str) -> Finding:
        """A better finding, if the model has one, on the claim that a chain's first side is its latest."""
        head = chain.sides[0] if chain.sides else None
        if head is None or head.node is None or new.node is None or chain.tainted or finding.message == POSED:
            return finding
        claim = f"{head.spelt} {sign} {new.spelt}"
        if finding.message == _MODEL_LINE:
            limits = [self.context.ranges.get(i, (ONE, sym("n"))) for i in tree.free_indices(head.node)]
            ranges = (
                f", {i} = 1..{top.text}" for i, (_, top) in zip(tree.free_indices(head.node), limits, strict=True)
            )
            self.modelled.hear(claim + "".join(ranges))
            return finding
        if finding.status == "given" and tree.holds(new.node, "stat", "call", "diff"):
            return finding  # it only says what a name means
        names = tree.free_names(tree.add(head.node, new.node))
        is_plain = not any(base_of(name) in self.context.murky for name in names)
        found = self.modelled.finding(head.node, claim, cue, may_accuse=is_plain)
        chain.tainted = bool(found and found.status == "wrong")
        return found if found and (found.status != "undecided" or finding.status == "given") else finding

    def _equality(self, chain: Chain, new: Side, cue: str) -> Finding:
        old = chain.sides[-1]
        earlier = [side.node for side in chain.sides[::-1] if side.node is not None]
        if new.node is None or not earlier:
            return Finding("unreadable", new.fault or old.fault)
        if not tree.used_names(new.node) and "." in new.spelt and self._rounds(earlier[0], new.node):
            return Finding("right", "It is right to the figures given.", chain.tainted)
        if len(chain.sides) == 1 and not chain.is_cut:
            return self._opening(chain, earlier[0], new.node, cue)
        finding = self._confirms(earlier[-1], earlier[0], new.node) if old.node is not None else None
        if finding:
            return finding._replace(tainted=finding.tainted or chain.tainted)
        # The line before may be unreadable, or may hold a slip that this line does not copy.
        for other in [chain.before_slip] if chain.before_slip else earlier[old.node is not None :][:3]:
            if (chain.before_slip or old.node is None or not is_nameable(other)) and (
                finding := self.links.confirms(other, new.node)
            ):
                chain.tainted, chain.before_slip = chain.tainted and not chain.before_slip, None
                return finding._replace(
                    message="It agrees with an earlier line of this chain.", tainted=finding.tainted or chain.tainted
                )
        if (
            new.node == ZERO
            and old.node is not None
            and self.solving.supposes(earlier[-1], old.node, cue, chain.tainted)
        ):
            chain.sides.clear()
            return Finding("given", POSED)
        finding = self.links.judge(earlier[0], new.node, cautious=old.node is None)
        if finding.status == "wrong":
            chain.tainted, chain.before_slip = True, chain.before_slip or earlier[0]
        return (
            finding
            if old.node is not None or finding.status == "wrong"
            else Finding("undecided", "The line before it could not be read.")
        )

    def _confirms(self, head: Node, old: Node, new: Node) -> Finding | None:
        """Whether a link holds, up to any "+ const", and under either convention until one has been shown."""
        context, rules = self.context, {}
        if any(base_of(name).startswith("const") for name in tree.free_names(minus(old, new))) and head.op in (
            "call",
            "sym",
        ):
            names = tree.free_names(tree.add(*head.args)) or {
                n for n in tree.free_names(minus(old, new)) if base_of(n) in GREEK
            }
            rules = {"up_to": "constant", "parameters": sorted(names)} if names else {}
        finding = self.links.confirms(old, new, **rules)
        turns_on_law = (
            old.op in ("stat", "call")
            and (old.op == "stat" or base_of(old.text) in "fF")
            and not tree.holds(new, "stat", "call")
        )
        if context.other_laws and turns_on_law:
            if not finding:
                context.swap_conventions()
                if not (finding := self.links.confirms(old, new)):
                    context.swap_conventions()
            context.other_laws = {} if finding else context.other_laws
        return finding

    def _rounds(self, exact: Node, decimal: Node) -> bool:
        try:
            return numbers.agree(decimal, self.context.facts.expanded(exact, lambda node: True, []), Setting(), {})
        except (LimitReached, InputError):
            return False

    def _opening(self, chain: Chain, left: Node, right: Node, cue: str) -> Finding:
        """The first link of a chain, which may be a definition or a hypothesis."""
        if finding := self._confirms(left, left, right):
            chain.tainted = finding.tainted
            return finding
        values = [fact for fact, value in self.context.facts.about(left) if not tree.used_names(value)]
        if left.op == "sym" and values and not tree.used_names(right):  # another case, as I = 2 is after I = 1
            for fact in values:
                self.context.facts.retract(fact.left, fact.right)
            return GIVEN
        if finding := self.solving.take(left, right, cue):
            chain.tainted = finding.tainted or finding.status == "wrong"
            return finding
        if left.op == "sym" and _OTHER_VALUE.search(cue):  # as in "at x = a and x = b"
            return GIVEN
        name = solved(left, right)[0]
        known = {fact for fact, _ in self.context.facts.about(name)} if name.op in ("sym", "call") else set()
        if known and (known <= self.context.of_earlier_parts or _DEFINES.search(cue)):
            return Finding("given", "The name is given a new meaning.")
        has_law = name.op == "stat" and not tree.holds(rewrites.by_law(self.context.laws)(name), "stat")
        if (
            is_nameable(name)
            and not self.context.facts.explain(name)
            and not (has_law and not tree.holds(right, "stat"))
        ):
            # Var(aX + b) = ... is a calculation, though E[X²] = E[X] may well be a hypothesis.
            is_calculation = name.op == "stat" and tree.holds(right, "stat") and len(tree.free_names(name)) > 1
            if not is_calculation or self.links.judge(left, right, cautious=True).status != "wrong":
                return GIVEN
        if (
            right == ONE
            and left.op in ("sum", "add")
            and all(t.op == "sym" for t in (left.args if left.op == "add" else left.args[:1]))
        ):
            self.context.simplexes.append(tree.relation("=", left, ONE))
            return GIVEN
        finding = self.links.judge(left, right, cautious=name.op != "diff")
        if finding.status == "undecided" and not is_nameable(name) and left.args and _HYPOTHESIS.search(cue):
            self.context.hypotheses[left], finding = right, GIVEN
        if finding.status == "wrong":
            chain.tainted, chain.before_slip = True, left
        elif not is_nameable(name):
            self.context.cloud(left, right)
        return finding

    def _remember(self, chain: Chain) -> None:
        """Keep what a chain shows about each name in it."""
        nodes = [side.node for side in chain.sides if side.node is not None]
        facts = self.context.facts
        for k, node in enumerate(nodes if nodes[1:] else ()):
            name = solved(node, node)[0]
            if not is_nameable(name) or (k and (name.op == "sym" or any(facts.about(name)))):
                if k and name.op == "sym" and nodes[0].op == "stat":  # E(X) = μ also says what μ is
                    facts.add(Fact(*solved(node, nodes[0]), chain.tainted))
                continue
            for other in (nodes[1], nodes[-1]) if not k else (nodes[-1] if node is not nodes[-1] else nodes[-2],):
                if not tree.holds(other, "law", "set", "pm") and other.op != "list":
                    facts.add(Fact(*solved(node, other), chain.tainted))
            if (
                name.op == "sym"
                and {base_of(n) for n in tree.free_names(nodes[-1])} & self.context.random
                and nodes[-1].op != "stat"
            ):
                self.context.random.add(base_of(name.text))
            if name.op == "stat":
                self.context.note_moment(name)
            if name.op == "diff" and not k:
                self.solving.note_slope(name, nodes[-1], chain.tainted)

    def _law(self, chain: Chain, new: Side) -> Finding:
        subject = chain.sides[0].node
        if subject is not None and subject.op == "sym":
            self.context.random.add(base_of(subject.text))
        if subject is None or new.node is None:
            return Finding("unreadable", new.fault or chain.sides[0].fault)
        if subject.op == "law" and subject.text == new.node.text:
            found = [self.links.confirms(a, b) for a, b in zip(subject.args, new.node.args, strict=True)]
            return found[0] if found[0] and all(found) else Finding("undecided", "The two laws could not be matched.")
        if subject.op == "sym" and len(chain.sides) == 1 and not any(self.context.facts.about(subject)):
            self.context.state_law(subject, new.node)
            self.context.doubt_convention(subject, new.node)
            return Finding("given", _MODEL_LINE)
        return Finding("undecided", "A law that is derived needs a model, and this one was not confirmed.")

    def _proportion(self, chain: Chain, new: Node) -> Finding:
        head, old = chain.sides[0].node, chain.sides[-1].node
        if old is None or head is None or head.op != "call":
            return Finding("undecided", "It is not clear what the factor may depend on.")
        finding = self.links.confirms(old, new, up_to="factor", parameters=sorted(tree.free_names(head.args[0])))
        return finding or (GIVEN if old is head else Finding("undecided", "It could not be confirmed."))

    def _inequality(self, claim: Node) -> Finding:
        loose = claim._replace(text="<=") if claim.text == "<" else claim
        is_calculation = claim.op == "rel" and any(side.args for side in claim.args)
        return (self.links.confirms(ONE, loose) if is_calculation else None) or Finding(
            "undecided", "An inequality is only ever confirmed, and this one was not."
        )
