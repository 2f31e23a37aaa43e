"""How one part reads what is typed. A reader holds no answer, so an assessed notebook can carry it."""

import re
from dataclasses import asdict, dataclass, field, replace
from string import ascii_lowercase
from typing import Any

from clinedu.checker import expressions, numbers
from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded
from clinedu.checker.reading import answers, numerals, text
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.cleaning import uncommented
from clinedu.checker.reading.lines import read_lines
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.vocabulary import GAMMA_FAMILY
from clinedu.checker.trees import printing
from clinedu.checker.working import shown_lines


@dataclass(frozen=True)
class Reader:
    """`shape` is the rows and columns of a table, and `options` counts a multiple choice's."""

    kind: str
    notation: Notation = field(default_factory=Notation)
    asked: Asked = field(default_factory=Asked)
    shape: tuple[int, int] | None = None
    options: int = 0
    model: str = ""
    gap: tuple[str, ...] = ()

    @property
    def claims(self) -> tuple[Any, Any]:
        """For a claim: the model, and the claim without its answer. They load numpy, which no other kind needs."""
        from clinedu.models.answers import Gap, model_from

        return model_from(self.model), Gap(*self.gap)

    def read(self, answer: Any) -> Any:
        """A reading, lines of working, rows of numbers or a string of letters, according to the kind."""
        if answer is None or answer is Ellipsis or (isinstance(answer, str) and not answer.strip()):
            raise Unreadable("Nothing was typed.")
        match self.kind:
            case "formula":
                return answers.read(answer, self.notation, self.asked)
            case "working":
                return read_lines(answer, self.notation, self.asked)
            case "number" | "table":
                return numerals.read_numbers(answer, (1, 1) if self.kind == "number" else self.shape, self.asked)
            case "choice":
                return self._letters(answer)
            case "claim":
                model, gap = self.claims
                gap.read(str(answer), model)
                return str(answer)
        return answer

    def _letters(self, answer: Any) -> str:
        allowed = ascii_lowercase[: self.options]
        typed = " ".join(map(str, answer)) if isinstance(answer, list | tuple | set) else uncommented(str(answer))
        words = re.findall(r"[^\s,.;:()\[\]*&$]+", typed[:200].lower())
        letters = [word for word in words if word not in ("and", "option", "options", "answer", "the", "is", "are")]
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
            case "claim":
                model, gap = self.claims
                claim = gap.read(read, model)
                return replace(verdict, read_as=claim.read_as, latex=claim.latex)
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
            "asked": asdict(self.asked),
            "shape": self.shape,
            "options": self.options,
            **({"model": self.model, "gap": self.gap} if self.model else {}),
            "variables": sorted(notation.variables),
            "functions": notation.functions,
            "applied": ["Gamma"] * bool(notation.applied & GAMMA_FAMILY),  # it decides what gamma(x) means
            "integrated": sorted(notation.integrated),
            "arguments": notation.arguments,
            "arrays": sorted(notation.arrays),
            "limits": {index: [printing.text(limit) for limit in pair] for index, pair in limits.items()},
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Reader":
        """The inverse of `to_json`. A paper set with format 1 has only the names, and is read more leniently."""
        notation = Notation(
            variables=dict.fromkeys(saved["variables"], True),
            functions=saved["functions"],
            applied=set(saved["applied"]),
            integrated=set(saved["integrated"]),
            arguments=saved.get("arguments", {}),
            arrays=set(saved.get("arrays", ())),
        )
        for index, (low, high) in saved["limits"].items():
            notation.limits[index] = (text.parse(low, notation), text.parse(high, notation))
        asked = Asked(**saved["asked"]) if "asked" in saved else Asked(names=tuple(saved["names"] or ()))
        notation.laws, notation.wary = asked.form == "law", True
        shape = saved.get("shape")
        claim = saved.get("model", ""), tuple(saved.get("gap", ()))
        return cls(saved["kind"], notation, asked, shape and (shape[0], shape[1]), saved["options"], *claim)
