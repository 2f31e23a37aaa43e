"""A solution, read from the top. Each relation sign becomes a claim, judged by what came before it."""

import re
from collections.abc import Iterator
from typing import Any

from clinedu.checker.reading.lines import in_order
from clinedu.checker.reading.sentences import Statement
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import LimitReached, sym
from clinedu.checker.values.work import Budget
from clinedu.checker.working import TYPESET_SIGNS
from clinedu.solutions.chains import Chain, Chains, Link
from clinedu.solutions.claims import Claim
from clinedu.solutions.context import Context
from clinedu.solutions.grammar import DerivationText, typeset
from clinedu.solutions.modelled import MOST_QUERIES, Modelled
from clinedu.solutions.passages import SOFT_BREAK, Passage, passages
from clinedu.solutions.prose import Listener, notation_of

WORK = 60_000_000
_RANGE = re.compile(
    r"(?<![A-Za-z_{(])([ijkl])\s*=\s*([01])\s*(?:,\s*2\s*)?,?\s*(?:\\[lc]?dots|\.\.\.?|…)\s*,?\s*([A-Za-z](?:_\{?\w\}?)?|\d)(?![\w-])"
)


def _around(statement: Statement, text: DerivationText) -> tuple[str, str]:
    """The words of a line before a statement and, if it is the line's last, after it."""
    ends = [other.tokens[-1].end for other in text.statements if other.signs]
    start, end = statement.tokens[0].start, statement.tokens[-1].end
    before = text.text[max((other for other in ends if other <= start), default=0) : start]
    after = text.text[end:] if end >= max(ends) else ""
    before, after = (" ".join(words.replace("**", "").split()).lstrip(",.; ") for words in (before, after))
    return before, after


class Reader:
    """Keeps the context of one document."""

    def __init__(self, document: str, model: Any = None) -> None:
        self.document, self.context, modelled = document, Context(), Modelled(model)
        self.passages = list(passages(document))
        self.notation = notation_of(self.passages)
        self.chains = Chains(self.context, modelled, Budget(WORK))
        for passage in passages(modelled.text):  # as if the solution opened with the model
            modelled.queries = MOST_QUERIES
            self._guarded(passage)
            self.context.independence, modelled.queries, self.chains.chain = "independent", 0, Chain()
            self.context.other_laws.clear()  # a model leaves no doubt between a rate and a scale

    def claims(self) -> Iterator[Claim]:
        """The claims, each as soon as its passage has been judged."""
        listener = Listener(self.document, self.context, self._text)
        for k, passage in enumerate(self.passages):
            listener.hear(self.passages[k : k + 4])
            yield from self._guarded(passage)
            if passage.kind == "display":
                self.chains.end_case()

    def _guarded(self, passage: Passage) -> list[Claim]:
        """A passage's claims. A failure of the checker's own costs the rest of that passage, and no more."""
        claims = list(self._ranges(passage))
        try:
            text = self._text(passage)
            for statement in in_order(text.statements):
                for link in self.chains.take(text, statement, passage):
                    claims.append(self._claim(link, text, statement, passage))  # noqa: PERF401 (a failure keeps these)
            self.notation.integrated |= text.notation.integrated
        except Exception as error:
            why = error if isinstance(error, LimitReached) else f"the checker failed here ({type(error).__name__})"
            message = f"Not checked, because {why}. The rest of this passage may well be right."
            line = claims[-1].line if claims else self._line(passage, "")
            claims.append(
                Claim(line, passage.text[:80], "undecided", message, place=(passage.start, len(passage.text)))
            )
            self.chains.chain = Chain()
        return sorted(claims, key=lambda claim: claim.place)

    def _line(self, passage: Passage, so_far: str) -> int:
        return self.document.count("\n", 0, passage.start) + 1 + so_far.count("\n") + so_far.count(SOFT_BREAK)

    def _text(self, passage: Passage) -> DerivationText:
        typed = _RANGE.sub(lambda found: re.sub(f"[^{SOFT_BREAK}]", " ", found[0]), passage.text)
        return DerivationText(typed, self.notation, lines=True, longest=20_000)

    def _ranges(self, passage: Passage) -> Iterator[Claim]:
        """Take in each "i = 1, ..., n". It is a claim of its own, unless it only qualifies a step."""
        for found in _RANGE.finditer(passage.text):
            index, top, so_far = found[1], re.sub("[{}]", "", found[3]), passage.text[: found.start()]
            limits = (tree.num(found[2]), tree.num(top) if top.isdigit() else sym(top))
            self.context.ranges[index] = self.notation.limits[index] = limits
            if "&" not in re.split(f"[\n{SOFT_BREAK}]", so_far)[-1]:
                place, latex = (passage.start, found.start()), (index, rf"= {found[2]}, \ldots, {typeset(limits[1])}")
                yield Claim(self._line(passage, so_far), found[0], "given", "A range.", place=place, latex=latex)

    def _claim(self, link: Link, text: DerivationText, statement: Statement, passage: Passage) -> Claim:
        sign, old, new, finding = link
        is_first = sign == statement.signs[0]
        has_left = is_first and bool(statement.sides[0])
        latex = ("", "")
        if new.node is not None and (old.node is not None or not has_left):
            shows_left = has_left or (is_first and old.is_alone)
            left = typeset(old.node) if old.node is not None and shows_left else ""
            latex = (left, f"{TYPESET_SIGNS.get(sign.kind, sign.kind)} {typeset(new.node)}")
        lead = text.spelt(statement.lead) if all(token.kind in ("word", ":") for token in statement.lead) else ""
        before, after = _around(statement, text) if passage.kind == "plain" else (lead, "")
        is_carried = finding.tainted and finding.status == "right"
        return Claim(
            line=self._line(passage, text.text[: sign.start]),
            text=f"{old.spelt} {sign.text} {new.spelt}".strip(),
            status="carried" if is_carried else finding.status,
            message="It follows from the slip above." if is_carried else finding.message,
            cause=finding.cause,
            counterexample=finding.counterexample,
            place=(passage.start, sign.start),
            words=(before if is_first else "", after if sign == statement.signs[-1] else ""),
            latex=latex,
        )
