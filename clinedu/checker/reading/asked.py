"""What a part asks for, as far as its public text says. It holds no answer, so an assessed notebook can carry it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from clinedu.checker.reading import labels
from clinedu.checker.reading.labels import events_of, head_of, is_moment, key_of
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees.names import GREEK

_ASKS = re.compile(
    r"(?<!may )\b(?:[Ff]ind|[Gg]ive|[Ww]hat|[Ww]hich|[Hh]ow|[Ee]stimate|[Ee]valuate|[Ww]rite|[Cc]alculate"
    r"|[Cc]ompute|[Dd]erive|[Ss]olve for|[Ss]implify)\b(?=((?:\$[^$]*\$|[^.?$]|\.\d)*))"
)
_CONDITIONS = re.compile(
    r"\b(?:in terms of|when|for|at|given|if|with|without|from|where|using|of|that|to|on|is least)\b"
)
_GENERAL = ("L", "l", "P", "p", "logL")
"""Names that any likelihood or probability may be given."""


def shown_mathematics(text: str) -> list[str]:
    """What stands between dollar signs."""
    return re.findall(r"\$+([^$]+)\$+", text)


def equal_sides(latex: str) -> list[str]:
    """The sides of ``m = E[Y | I = 1]``."""
    masked = latex
    while (inner := re.sub(r"[(\[{][^()\[\]{}]*[)\]}]", lambda found: "?" * len(found[0]), masked)) != masked:
        masked = inner
    cuts = [found.start() for found in re.finditer("=", masked)]
    return [latex[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(latex)], strict=True)]


@dataclass(frozen=True)
class Asked:
    """The rules by which one answer is read. With no arguments, they are those of `clinedu.check`.

    Attributes
    ----------
    names, taken
        The left sides that the author gives to this result, and to the question's other results.
    shown
        Every symbol in the question's text. If there is a list, a symbol that the question lacks is queried.
    aliases
        Other spellings of its symbols.
    data
        The numbers that the text gives to symbols.
    terms
        The symbols that the answer is to be in terms of, if it says.
    updated
        Names that here stand for their next iterate.
    earlier
        The names of earlier results, which the steps of a chain may use.
    scales
        Each 1000 of a "per 1,000" in the question.
    form
        "value", "statement" for an inequality or equations, "range" for several values, or "law".
    """

    prompt: str = ""
    names: tuple[str, ...] = ()
    taken: tuple[str, ...] = ()
    shown: tuple[str, ...] | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    data: Mapping[str, str] = field(default_factory=dict)
    terms: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    scales: tuple[str, ...] = ()
    unit: str = ""
    up_to: str | None = None
    form: str = "value"

    @cached_property
    def clauses(self) -> list[str]:
        """What follows each "find" or "what" in the prompt, to the end of its sentence."""
        return [found[1] for found in _ASKS.finditer(self.prompt)]

    @cached_property
    def own(self) -> list[str]:
        """The left sides that name this result: the author's, and any that the prompt asks for in so many words."""
        targets = (shown_mathematics(_CONDITIONS.split(clause)[0])[:1] for clause in self.clauses)
        return [*self.names, *(side for target in targets for latex in target for side in equal_sides(latex))]

    @cached_property
    def own_keys(self) -> set[str]:
        """The same, as `labels.key_of` spells them, with and without their arguments."""
        keys = {key_of(name) for name in self.own}
        return keys | {head_of(key) for key in keys}

    def is_own(self, label: str) -> bool:
        """Whether a left side is one of the result's own names."""
        key = key_of(label)
        return key in self.own_keys or head_of(key).rstrip("'") in self.own_keys and "'" not in key[:-1]

    def takes_bound(self, sign: str) -> bool:
        """Whether "m ≥ 6" answers the prompt, as it does "What is the least m?"."""
        words = {">=": "least|smallest|above", "<=": "greatest|largest|below", ">": "above", "<": "below"}
        return sign in words and bool(re.search(rf"\b(?:{words[sign]})\b", self.prompt, re.IGNORECASE))

    def objection(self, label: str, notation: Notation, *, in_words: bool = False) -> str:
        """What to ask, if a label seems to name some other quantity than the one that is wanted."""
        if not label or (not in_words and self.is_own(label)):
            return ""
        wanted = self._rival_of(label, in_words) or ("" if in_words else self._other_symbol(label, notation))
        if not wanted:
            return ""
        shown = " ".join(label.split())[:60].rstrip(" :=")
        return f"This part asks for {wanted}, but your answer is labelled “{shown}”. Check which you have found."

    def _rival_of(self, label: str, in_words: bool) -> str:
        named = next(iter(labels.quantities(label)), None) if in_words else labels.quantity_of(label)
        rivals = next((group for group in labels.RIVALS if named in group), ())
        wanted = [
            next((q for q in labels.quantities(re.sub(r"\$[^$]*\$", "", c)) if q in rivals), None) for c in self.clauses
        ]
        wanted = [q for q in (*map(labels.quantity_of, self.own), *wanted) if q in rivals]
        if not wanted or named in wanted:
            return ""
        is_error = wanted[0] == "standard deviation" and "standard error" in self.prompt
        return "a standard error" if is_error else f"the {wanted[0]}"

    def _other_symbol(self, label: str, notation: Notation) -> str:
        if self.shown is None:
            return ""
        key, wanted = key_of(label), _plain(self.own[0]) if self.own else "something else"
        if is_moment(key):
            alike = [own for own in self.own_keys if own.partition("(")[0] == key.partition("(")[0] and is_moment(own)]
            differs = alike and events_of(key) and all(events_of(key) != events_of(own) for own in alike)
            return wanted if differs and key.count("(") == 1 else ""
        if key.removeprefix("1-") in self.own_keys or key.removeprefix("-") in self.own_keys:
            return wanted
        head = head_of(key)
        bare = re.sub(r"^(?:logit|log|ln)|\^2$", "", head)
        known = bare in {key_of(name) for name in (*notation.variables, *notation.functions)}
        is_parameter = bare.rstrip("0123456789") in GREEK or bare != head or "hat" in label or "(" in key
        sibling = any(own != head and own[-1].isdigit() and own[:-1] == head[:-1] for own in self.own_keys if own)
        taken = head in {head_of(key_of(name)) for name in self.taken} and head not in _GENERAL
        is_general = head in _GENERAL
        return (
            wanted if taken or (sibling and head[-1].isdigit()) or (known and is_parameter and not is_general) else ""
        )


def _plain(latex: str) -> str:
    """A left side for a message."""
    key = (
        re.sub(r"\\(?:hat|operatorname|mathrm)|[{}]", "", latex)
        .replace(r"\mid", "|")
        .replace(r"\le", "≤")
        .replace(r"\ge", "≥")
    )
    return " ".join(re.sub(r"\\?([A-Za-z]+)", lambda word: GREEK.get(word[1], word[1]), key).split())
