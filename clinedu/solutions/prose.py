"""What the words around the mathematics say of its symbols."""

import re
from collections.abc import Callable
from contextlib import suppress

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees.tree import LimitReached, Node, sym
from clinedu.solutions.context import Context
from clinedu.solutions.facts import Fact, is_nameable, solved
from clinedu.solutions.grammar import DerivationText
from clinedu.solutions.passages import Passage

_RANDOM = re.compile(r"^(?:[^.;]{0,50}?\b(?:be|are|is)\b)[^.;]{0,70}?random (?:variable|vector|matri)")
_NEW_PART = re.compile(r"^[ \t*]*(?:#|\(?(?:[a-h]|[ivx]+)\)|\d+\. |\\item|\\(?:sub)?section|Part\b)", re.MULTILINE)
_EXPLAINS = re.compile(r"\b(?:where|with)$")
_NAMES_MOMENT = re.compile(
    r"\b(?:with|and|same|common|has|have|finite) (mean|expected value|variance)(?:, denoted \w+)?$"
)
_OPENS_WITH_VALUE = re.compile(
    r"(?:^|\$|\\\\|[:,]\s)[\s&\u2001]*([A-Za-z](?:_\{?\w\}?)?)'*\(\s*\\?\w+\s*\)[\s&\u2001]*="
)


def notation_of(found: list[Passage]) -> Notation:
    """A name is a function if a statement opens by giving its value. It may be a variable too."""
    notation = Notation()
    displayed = "".join(passage.text for passage in found if passage.kind != "inline")
    names = {re.sub("[{}]", "", name) for passage in found for name in _OPENS_WITH_VALUE.findall(passage.text)}
    for name in sorted(names - {"E", "P", "p"}):
        notation.functions[name] = None
        if re.search(rf"(?<![A-Za-z\\]){re.escape(name)}(?![\w'(^]|\s*\\left)", displayed):
            notation.variables[name] = True
    if any("\\Sigma" in passage.text for passage in found):
        notation.variables["Sigma"] = True
    return notation


class Listener:
    """Adds to a context what it can make of the prose. `read` scans a passage."""

    def __init__(self, document: str, context: Context, read: Callable[[Passage], DerivationText]) -> None:
        self.document, self.context, self.read = document, context, read
        self.heard = 0  # how much of the document has been searched for the start of a part

    def hear(self, ahead: list[Passage]) -> None:
        """Take in what is said around the first of these passages."""
        passage = ahead[0]
        if _NEW_PART.search(self.document, self.heard, passage.start + 12):
            self.context.of_earlier_parts = self.context.facts.every()
        self.heard = passage.start + len(passage.text)
        has_words = passage.kind == "plain" or "i.i.d" in passage.text
        self.context.hear(passage.before + (passage.text.lower() if has_words else ""))
        self._hear_random(ahead)
        with suppress(Unreadable, LimitReached):  # the passage's own turn will report it
            self._hear_moment(passage)
        if ahead[1:] and _EXPLAINS.search(ahead[1].before):
            self._foresee(ahead[1:])

    def _hear_random(self, ahead: list[Passage]) -> None:
        passage = ahead[0]
        names = re.findall(r"(?<![\\A-Za-z_])[A-Za-z](?![A-Za-z])", passage.text)
        if passage.kind != "inline" or not names or re.search(r"[=<>(]|times", passage.text):
            return
        rest = "".join(f" x {other.after}" if k else other.after for k, other in enumerate(ahead))
        said = _RANDOM.search(rest)
        is_said = said and not re.search("constant|fixed", said[0])
        if is_said or re.search(r"random (?:variable|vector|matri)\w*$", passage.before):
            self.context.random.add(names[0])

    def _hear_moment(self, passage: Passage) -> None:
        """Take in "with mean μ", while there is only one variable that it could be about."""
        said, random = _NAMES_MOMENT.search(passage.before), sorted(self.context.random)
        if not (
            said and passage.kind == "inline" and len(random) == 1 and re.fullmatch(r"\$\\?\w+(?:\^2)?\$", passage.text)
        ):
            return
        text = self.read(passage)
        value = text.side(text.statements[0].tokens) if text.statements else None
        subject = sym(f"{random[0]}_i" if re.search(rf"{random[0]}_\{{?[i1]", self.document) else random[0])
        if value is not None:
            moment = Node("stat", (subject,), "Var" if said[1] == "variance" else "E")
            self.context.facts.add(Fact(moment, value))
            self.context.note_moment(moment)

    def _foresee(self, ahead: list[Passage]) -> None:
        """Take in the definitions of a "where" clause, before the line that uses them."""
        for k, passage in enumerate(ahead):
            if k and not re.fullmatch(r"[, ]*(?:and|where|with)?", passage.before):
                return
            try:
                text = self.read(passage)
                for statement in (s for s in text.statements if [sign.kind for sign in s.signs][:1] == ["="]):
                    left, right = solved(*(text.side(side) for side in statement.sides[:2]))
                    if is_nameable(left) and not any(self.context.facts.about(left)):
                        self.context.facts.add(Fact(left, right))
            except (Unreadable, LimitReached):
                continue
