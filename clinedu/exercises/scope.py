"""What the parts of one question share: its symbols, and what its text says about them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import authoring
from clinedu.checker.reading.asked import Asked, equal_sides, shown_mathematics
from clinedu.checker.reading.cleaning import normalised
from clinedu.checker.reading.lines import read_lines
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import Token, scanned
from clinedu.checker.reading.vocabulary import BRACKET_FUNCTIONS
from clinedu.errors import InputError


@dataclass
class Scope:
    """A question's declarations, with each part's prompt, left sides and expressions, by label.

    `working` holds the labels whose expressions are lines of working.
    """

    statement: str = ""
    assume: Mapping[Any, Any] | None = None
    define: Mapping[Any, Any] = field(default_factory=dict)
    given: Sequence[Any] = ()
    indices: Mapping[str, tuple[Any, Any]] | None = None
    model: str = ""
    prompts: dict[str, str] = field(default_factory=dict)
    names: dict[str, Sequence[str]] = field(default_factory=dict)
    expressions: dict[str, list[Any]] = field(default_factory=dict)
    working: set[str] = field(default_factory=set)

    @cached_property
    def notation(self) -> Notation:
        """Every name that the question declares, or that any part's answer uses."""
        return self.notation_with({})

    def notation_with(self, define: Mapping[Any, Any]) -> Notation:
        """The notation with further definitions."""
        written = [(label, expression) for label, listed in self.expressions.items() for expression in listed]
        sources = [expression for _, expression in written]
        notation = authoring.notation_for(
            self.assume, {**self.define, **define}, self.given, self.indices, sources=sources
        )
        for label, expression in written:
            if label not in self.working or not isinstance(expression, str):
                authoring.authored(f"The answer to part {label}", expression, notation)
                continue
            try:
                (line,) = read_lines([expression], notation, authored=True)
            except Unreadable as error:
                raise InputError(f"The answer to part {label} cannot be read. {error}") from None
            for side in line.sides[bool(line.label) :]:
                notation.learn(side)
        notation.wary = True
        for tokens in self._shown:  # ψ(z) in the text lets a student write ψ
            for k, token in enumerate(tokens[:-4]):
                kinds = [other.kind for other in tokens[k + 1 : k + 4]]
                if token.text in BRACKET_FUNCTIONS and token.text in notation.applied and kinds == ["(", "name", ")"]:
                    same = notation.arguments.setdefault(token.text, tokens[k + 2].text) == tokens[k + 2].text
                    notation.arguments[token.text] = notation.arguments[token.text] if same else ""
        notation.arguments = {name: at for name, at in notation.arguments.items() if notation.is_variable(at)}
        return notation

    @cached_property
    def _shown(self) -> list[list[Token]]:
        return [tokens for text in (self.statement, *self.prompts.values()) for tokens in _scanned(text)]

    def results_before(self, label: str) -> dict[str, Any]:
        """The answers to earlier formula parts, by any letter that names just one of them and nothing else."""
        earlier = [other for other in takewhile(label.__ne__, self.expressions) if other not in self.working]
        every = [name for names in self.names.values() for name in names]
        named = ((name, other) for other in earlier for name in self.names[other] if every.count(name) == 1)
        return {n: self.expressions[other][0] for n, other in named if len(n) == 1 and not self.notation.knows(n)}

    def asked(self, label: str, prompt: str, names: Sequence[str]) -> Asked:
        """What the text says of one part's answer."""
        others = [Asked(self.prompts[other], tuple(self.names[other])) for other in self.prompts if other != label]
        terms = re.findall(
            r"in terms of ((?:\$[^$]+\$|[ ,]|and |the )+)(?=[.?]|alone)", " ".join(prompt.split()), re.IGNORECASE
        )
        return Asked(
            " ".join(prompt.split()),
            tuple(names),
            taken=tuple(name for other in others for name in other.own),
            shown=tuple(sorted({token.text for tokens in self._shown for token in tokens if token.kind == "name"})),
            data=_data(self.statement) | _data(prompt),
            terms=names_in(" ".join(terms)),
            scales=tuple(re.findall(r"per ([\d,]*\d)", " ".join([self.statement, *self.prompts.values()]))),
        )


def _scanned(text: str) -> list[list[Token]]:
    return [scanned(normalised(latex), Notation(), words=False) for latex in shown_mathematics(text)]


def names_in(text: str) -> tuple[str, ...]:
    """The names in the mathematics of some Markdown."""
    return tuple(token.text for tokens in _scanned(text) for token in tokens if token.kind == "name")


def _data(text: str) -> dict[str, str]:
    """Each "$d = 35$" in some text. A 0, 1 or 2 is more often a case or an index than a datum."""
    found = {}
    for sides in map(equal_sides, shown_mathematics(text)):
        tokens = scanned(sides[0], Notation(), words=False)
        is_datum = len(sides) == 2 and re.fullmatch(r"-?\d+(?:\.\d+)?", sides[1]) and sides[1] not in ("0", "1", "2")
        if is_datum and len(tokens) == 2 and tokens[0].kind == "name":
            found[tokens[0].text] = sides[1]
    return found
