"""How one part reads what is typed. A reader holds no answer, so an assessed notebook can carry it."""

import re
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

from clinedu.checker import expressions, numbers
from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.typed_lines import read_lines, shown_lines
from clinedu.checker.reading.vocabulary import GAMMA_FAMILY
from clinedu.checker.trees import printing


@dataclass(frozen=True)
class Reader:
    """`names` are the left sides that an answer may have, and `options` counts a multiple choice's."""

    kind: str
    notation: Notation = field(default_factory=Notation)
    names: tuple[str, ...] | None = None
    unit: str = ""
    options: int = 0

    def read(self, answer: Any) -> Any:
        """A tree, lines of working, rows of numbers or a string of letters, according to the kind."""
        if answer is None or answer is Ellipsis or (isinstance(answer, str) and not answer.strip()):
            raise Unreadable("Nothing was typed.")
        match self.kind:
            case "formula":
                return reading.read(answer, self.notation, self.names)
            case "working":
                return read_lines(answer, self.notation)
            case "number" | "table":
                return numbers.read_numbers(answer, single=self.kind == "number", names=self.names, unit=self.unit)
            case "choice":
                return self._letters(answer)
        return answer

    def _letters(self, answer: Any) -> str:
        allowed = ascii_lowercase[: self.options]
        text = (
            " ".join(map(str, answer)) if isinstance(answer, list | tuple | set) else reading.uncommented(str(answer))
        )
        letters = [
            word for word in re.findall(r"[^\s,.;:()\[\]*&]+", text[:200].lower()) if word not in ("and", "option")
        ]
        if not letters or any(len(letter) > 1 or letter not in allowed for letter in letters):
            raise Unreadable(f"Give the letter alone, from a to {allowed[-1]}. Separate several with commas.")
        return ", ".join(sorted(set(letters)))

    def shown(self, verdict: Verdict, read: Any) -> Verdict:
        """The verdict, with what was read."""
        match self.kind:
            case "formula":
                return expressions.shown(verdict, read)
            case "working":
                return shown_lines(verdict, read)
            case "number" | "table":
                return numbers.shown_numbers(verdict, read)
        return Verdict(verdict.status, verdict.finding, read if isinstance(read, str) else "a Python function")

    def preview(self, answer: Any) -> Verdict:
        """How an answer is read, with no judgement of it."""
        return guarded(lambda: self.shown(Verdict("read", ""), self.read(answer)))

    def to_json(self) -> dict[str, Any]:
        """The reader, with the question's names and without their definitions."""
        notation = self.notation
        limits = notation.limits | notation.setting.ranges
        return {
            "kind": self.kind,
            "names": self.names,
            "unit": self.unit,
            "options": self.options,
            "variables": sorted(notation.variables),
            "functions": notation.functions,
            "applied": ["Gamma"] * bool(notation.applied & GAMMA_FAMILY),  # it decides what gamma(x) means
            "integrated": sorted(notation.integrated),
            "limits": {index: [printing.text(limit) for limit in pair] for index, pair in limits.items()},
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Reader":
        """The inverse of `to_json`."""
        notation = Notation(
            variables=dict.fromkeys(saved["variables"], True),
            functions=saved["functions"],
            applied=set(saved["applied"]),
            integrated=set(saved["integrated"]),
        )
        for index, (low, high) in saved["limits"].items():
            notation.limits[index] = (reading.read(low, notation), reading.read(high, notation))
        names = None if saved["names"] is None else tuple(saved["names"])
        return cls(saved["kind"], notation, names, saved["unit"], saved["options"])
