"""Tokens as statements: each a run of mathematics, with the words that lead up to it.

"So the MLE is d/T, where T = sum(t_i)" has two. The words decide each one's role, and are otherwise not judged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clinedu.checker.reading.cursor import outermost, partner
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import CLOSERS, COMMON, COMPARISONS, GRAMMAR

EQUALITIES = ("=", "≈", "∝", ":=")
RELATIONS = (*COMPARISONS, *EQUALITIES, "~", "in")
_ANY_RELATION = frozenset(RELATIONS)
_OPERATORS = ("+", "*", "/", "^", "±")
_ROLES = {
    **dict.fromkeys("where with let letting put putting define defining write writing denote".split(), "definition"),
    **dict.fromkeys("since because as using note noting recall check checking".split(), "aside"),
    **dict.fromkeys("if for when whenever provided assuming assume given".split(), "condition"),
    **dict.fromkeys("set setting suppose equate equating".split(), "hypothesis"),
    "or": "alternative",
}
CONNECTIVES = frozenset("so hence thus therefore then get gets gives giving obtain yields have implies ie".split())
_COPULAS = frozenset("is are equals be was were becomes".split())
_SOFTENERS = frozenset("about approx approximately roughly around just simply then therefore thus also".split())
_PHRASES = ("equal to", "given by", "simplifies to", "reduces to", "comes to", "proportional to", "estimated by")
_PREPOSITIONS = frozenset("to by for of in with at on from per wrt than that about over into".split()) - _SOFTENERS


@dataclass(eq=False)
class Statement:
    """`lead` and `trail` are the tokens before and after the mathematics. `joiner` is what parts it from the last."""

    tokens: list[Token] = field(default_factory=list)
    lead: list[Token] = field(default_factory=list)
    trail: list[Token] = field(default_factory=list)
    joiner: str = ""
    role: str = ""

    @property
    def words(self) -> list[str]:
        """The words of the lead, in lower case, with any colon."""
        return _words(self.lead)

    def _cuts(self) -> list[int]:
        kinds = [token.kind for token in self.tokens]
        if not _ANY_RELATION.intersection(kinds):
            return []
        places = (k for k in outermost(self.tokens) if kinds[k] in RELATIONS)
        return [k for k in places if kinds[max(0, k - 3) : k + 1] != ["big", "_", "name", "="]]  # not in sum_i=1^n

    @property
    def signs(self) -> list[Token]:
        """The relation signs that lie outside all brackets."""
        return [self.tokens[k] for k in self._cuts()]

    @property
    def sides(self) -> list[list[Token]]:
        """What stands between them. The first is empty if the statement continues another."""
        cuts = self._cuts()
        return [self.tokens[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(self.tokens)], strict=True)]

    @property
    def is_mention(self) -> bool:
        """Whether it only refers to something, as the λ of "multiply by λ" does."""
        words = self.words
        follows_preposition = bool(words) and words[-1] in _PREPOSITIONS and not states(words)
        return not self.signs and (follows_preposition or self.role in ("definition", "aside", "condition"))

    @property
    def is_asserted(self) -> bool:
        """Whether it is put forward, and not a definition, a reason or a passing mention."""
        return self.role in ("", "hypothesis", "alternative") and not self.is_mention

    @property
    def is_appended(self) -> bool:
        """Whether only a comma or an "and" parts it from the statement before."""
        return self.joiner in (",", ";", "word") and not set(self.words) - {"and"}


def chained(found: Sequence[Statement]) -> list[Statement]:
    """The statements, with each that starts with a relation sign joined to the one that it continues."""
    kept: list[Statement] = []
    for statement in found:
        before = next((other for other in reversed(kept) if other.role != "aside"), None)
        if before and statement.signs and not statement.sides[0]:
            before.tokens, before.trail = [*before.tokens, *statement.tokens], statement.trail
        else:
            kept.append(statement)
    return kept


def _words(tokens: Sequence[Token]) -> list[str]:
    return [token.text.lower() for token in tokens if token.kind in ("word", ":")]


def states(words: Sequence[str]) -> bool:
    """Whether the words end by saying that something is what follows."""
    kept = [word for word in words if word not in _SOFTENERS]
    return bool(kept) and (kept[-1] in (*_COPULAS, ":") or " ".join(kept[-2:]) in _PHRASES)


def _role(words: list[str]) -> str:
    words = [word for word in words if word not in ("and", "now", "we", "but", "first", "next", "also")]
    role = _ROLES.get(words[0], "") if words else ""
    if words and words[-1] in ("where", "let", "since", "because", "if"):
        return _ROLES[words[-1]]
    concludes = CONNECTIVES & set(words[1:]) or (states(words) and words[1:] != [":"])
    return "" if concludes and role != "hypothesis" else role


def statements(text: str, tokens: Sequence[Token], *, wrapped: bool = False, lists: bool = False) -> list[Statement]:
    """The statements, in order.

    In text that is `wrapped`, one expression may run over several lines. Only in `lists` does 1,5 hold two numbers.
    """
    splitter = _Splitter()
    tokens = _with_cases(_with_limits(_without_remarks(text, [token for token in tokens if token.kind != "end"])))
    starts = list(outermost(tokens))
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        token, after = tokens[start], tokens[end : end + 1]
        kind, following = token.kind, after[0].kind if after else "end"
        if kind == "newline":
            if not _runs_on(text, splitter.current, tokens[end:], wrapped):
                splitter.cut(kind)
        elif (
            kind == "," and not lists and following == "num" and token.end == after[0].start and splitter.ends_in("num")
        ):
            splitter.mathematics([token])
        elif kind in (",", ";", "=>", "->") or (kind == "." and not text[token.end : token.end + 1].isalnum()):
            splitter.cut("=>" if kind == "->" else kind)
        elif kind == ":":
            splitter.colon(token)
        elif kind == "word" and token.text == "in" and following in CLOSERS and splitter.ends_in("name"):
            splitter.mathematics([token._replace(kind="in")])
        elif kind == "word":
            splitter.word(token)
        elif not (kind == "-" and splitter.in_words and following == "word") and kind != "&":
            splitter.mathematics(tokens[start:end])
    splitter.cut("")
    return splitter.found


def _runs_on(text: str, current: Statement, rest: Sequence[Token], wrapped: bool) -> bool:
    """Whether the mathematics goes on after a line break."""
    line = list(rest[: next((k for k, token in enumerate(rest) if token.kind == "newline"), len(rest))])
    line = [token for token in line if token.kind != "&"]
    if not current.tokens or current.trail or not rest:
        return False
    if current.tokens[-1].kind in (*_OPERATORS, "-", *RELATIONS):
        return True
    if not line or line[0].kind in _OPERATORS:
        return bool(line)
    starts_afresh = line[0].kind == "word" or bool(Statement(line).signs)
    is_aligned = rest[0].kind == "&"
    return not starts_afresh and (is_aligned or (wrapped and (line[0].kind == "-" or "\\" in text)))


class _Splitter:
    def __init__(self) -> None:
        self.found: list[Statement] = []
        self.current = Statement()

    @property
    def in_words(self) -> bool:
        return bool(self.current.trail or (self.current.lead and not self.current.tokens))

    def ends_in(self, kind: str) -> bool:
        return bool(self.current.tokens) and not self.current.trail and self.current.tokens[-1].kind == kind

    def cut(self, joiner: str) -> None:
        """End the statement. Words alone are carried on to the next, unless a comma or a full stop ends them."""
        current = self.current
        if not current.tokens:
            self.current = Statement(lead=[] if joiner in (".", ",") else current.lead, joiner=current.joiner or joiner)
            if joiner in (".", "") and self.found and current.joiner == ",":
                self.found[-1].trail += current.lead
            return
        words = current.words
        current.role = _role(words)
        if (
            self.found
            and not set(words) - {"and"}
            and (current.joiner in (",", "word", ";") or self._defines_on(current))
        ):
            current.role = self.found[-1].role if self.found[-1].role != "alternative" or not words else ""
        if words[:1] == ["which"] and states(words) and not current.signs:
            current.tokens.insert(0, current.lead[-1]._replace(kind="="))
        self.found.append(current)
        self.current = Statement(joiner=joiner)

    def _defines_on(self, statement: Statement) -> bool:
        """Whether a new line goes on with a "where" clause."""
        before = self.found[-1]
        return (
            before.role == "definition"
            and "where" in before.words
            and len(statement.sides[0]) == 1
            and bool(statement.signs)
        )

    def word(self, token: Token) -> None:
        (self.current.trail if self.current.tokens else self.current.lead).append(token)

    def colon(self, token: Token) -> None:
        """What stands before a colon is a heading, unless it is a statement in its own right."""
        if self.current.signs:
            self._start_after_words()
        self._absorb()
        self.current.lead.append(token)

    def _absorb(self) -> None:
        current = self.current
        self.current = Statement(lead=[*current.lead, *current.tokens, *current.trail], joiner=current.joiner)

    def _start_after_words(self) -> None:
        trail, self.current.trail = self.current.trail, []
        # In "21.9 days or 3 weeks", the unit belongs to what comes before.
        count = next((k for k, word in enumerate(_words(trail)) if word in COMMON), len(trail) - 1)
        self.current.trail = trail[: max(count, 0)]
        self.cut("word")
        self.current.lead = trail[max(count, 0) :]

    def mathematics(self, tokens: Sequence[Token]) -> None:
        current = self.current
        if current.trail:
            self._resume(tokens[0])
        current, words = self.current, self.current.words
        if (
            tokens[0].kind in EQUALITIES
            and not current.tokens
            and words
            and words[-1] not in (*CONNECTIVES, *COMMON, ":")
        ):
            current.lead.append(tokens[0]._replace(kind=":", text=":"))  # as in "standard error = 3"
            return
        self.current.tokens += tokens

    def _resume(self, following: Token) -> None:
        """Mathematics has started again after some words."""
        current = self.current
        words = _words(current.trail)
        describes = any(word not in (*CONNECTIVES, "and", "we", ":") for word in current.words) and not states(
            current.words
        )
        is_after_unit = following.kind in RELATIONS and current.signs and "and" not in words[:-1]  # 21 days ≈ 3 weeks
        if is_after_unit or (current.tokens[-1].kind in RELATIONS and set(words) <= _SOFTENERS):  # = about 3
            current.trail = []
        elif following.kind in EQUALITIES:
            (self._start_after_words if current.signs else self._absorb)()
        elif not states(words) or CONNECTIVES & set(words) or {"and", "where", "or"} & set(words):
            self._start_after_words()
        elif all(word in (*_COPULAS, *_SOFTENERS, "which", "equal", "to", "given", "by") for word in words) and (
            not describes or words[0] == "which"
        ):
            current.tokens.append(current.trail[-1]._replace(kind="="))
            current.trail = []
        elif describes or not current.signs:
            self._absorb()
        else:
            self._start_after_words()


def _without_remarks(text: str, tokens: list[Token]) -> list[Token]:
    """Without a bracket of words, such as "(by parts)". One that opens with "where" or "or" only loses its brackets."""
    for start in reversed(list(outermost(tokens))):
        end = partner(tokens, start) if tokens[start].kind in ("(", "[") else None
        before = tokens[start - 1] if start else None
        if end is None or (
            before and (before.end == tokens[start].start or before.kind in (*_OPERATORS, "-", *RELATIONS))
        ):
            continue
        inside = tokens[start + 1 : end]
        words = _words([inside[k] for k in outermost(inside)])
        if inside and inside[0].kind == "word" and words[0] in ("where", "with", "or", "not"):
            is_negation = words[0] == "not" and len(words) == 1 and not before
            tokens[start : end + 1] = tokens[start : end + 1] if is_negation else inside if words[0] != "not" else []
        elif (plain := [word for word in words if word not in (*GRAMMAR, ":")]) and (
            plain[1:] or plain[0] in COMMON or all(token.kind != "name" for token in inside) or words[0] != plain[0]
        ):
            del tokens[start : end + 1]
    return tokens


def _with_limits(tokens: list[Token]) -> list[Token]:
    """With ``[F] from a to b`` as ``[F]_a^b``."""
    for k in range(1, len(tokens) - 3):
        if tokens[k][:2] == ("word", "from") and tokens[k - 1].kind in ("]", "big"):
            middle = next((j for j in range(k + 2, min(k + 4, len(tokens) - 1)) if tokens[j].text == "to"), None)
            if middle:
                tokens[k], tokens[middle] = tokens[k]._replace(kind="_"), tokens[middle]._replace(kind="^")
    return [t for k, t in enumerate(tokens) if not (t.text == "of" and k > 1 and tokens[k - 2][:2] == ("^", "to"))]


def _with_cases(tokens: list[Token]) -> list[Token]:
    """With ``a if x > 0, b otherwise`` in brackets, so that its commas and signs do not divide it."""
    places = list(outermost(tokens))
    turns = [k for k in places if tokens[k].kind == "word" and tokens[k].text in ("if", "else", "otherwise")]
    if len(turns) < 2 or tokens[turns[0]].text != "if":
        return tokens
    stops = ("newline", "word", ":", ".", *EQUALITIES)
    start = max((k + 1 for k in places if k < turns[0] and tokens[k].kind in stops), default=0)
    end = min(
        (k for k in places if k > turns[-1] and tokens[k].kind in stops[:4] and tokens[k].text not in GRAMMAR),
        default=len(tokens),
    )
    inside = [t._replace(kind=";") if t.kind == "newline" else t for t in tokens[start:end]]
    if start == turns[0] or any(t.kind == "word" and t.text not in GRAMMAR for t in inside):
        return tokens
    opener, closer = Token("(", "(", inside[0].start, inside[0].start), Token(")", ")", inside[-1].end, inside[-1].end)
    return [*tokens[:start], opener, *inside, closer, *tokens[end:]]
