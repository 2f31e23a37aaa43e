"""A script: everything that a student typed, in the answer cells and out of them."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from clinedu.classroom.assignment import digest
from clinedu.exercises import cells

LONGEST_ANSWER = 20_000
MOST_COPIES = 10
_NOT_AN_ANSWER = re.compile(
    r"(?:```|~~~)(?:python|latex|tex|math|text)?|import [\w.]+(?: as \w+)?|[%!]pip install [^#]*"
    r"|sheet\.(?:hint|solution|self_mark|widget)\([^()]*\)"
)


@dataclass(frozen=True)
class Script:
    """Both fields are keyed QUESTION.PART, in lower case.

    Attributes
    ----------
    answers
        The different texts in a part's answer cells. A part whose cell was deleted has no entry.
    nearby
        Whatever else was typed from the part's prompt to the next. The key "" has what belongs to no part.
    """

    answers: dict[str, list[str]] = field(default_factory=dict)
    nearby: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        """The script as it is stored."""
        return json.dumps({"answers": self.answers, "nearby": self.nearby})

    @classmethod
    def from_json(cls, text: str) -> "Script":
        """The inverse of `to_json`."""
        return cls(**json.loads(text))

    @property
    def blank(self) -> bool:
        """Whether nothing at all was typed."""
        return not self.nearby and not any(self.answers.values())

    def texts(self, key: str) -> list[str] | None:
        """What is in a part's answer cells."""
        return self.answers.get(key.casefold())

    def cell_id(self, key: str) -> str:
        """Identifies what the machine marks."""
        texts = self.texts(key)
        return digest(texts and sorted(texts))[:20]

    def answer_id(self, key: str) -> str:
        """Identifies what a person marks, which includes the text beside the cell."""
        near = self.nearby.get(key.casefold())
        return digest(self.cell_id(key), near)[:20] if near else self.cell_id(key)

    @cached_property
    def notes_id(self) -> str:
        """Identifies all the text outside the answer cells, and is empty if there is none."""
        return digest(sorted(self.nearby.items()))[:20] if self.nearby else ""

    def text(self, key: str) -> str:
        """What was typed for a part, for a person to read."""
        own, near = "\n--- or ---\n".join(self.texts(key) or ()), self.nearby.get(key.casefold(), "")
        return shortened(f"{own}\n--- beside the answer cell ---\n{near}" if own and near else own or near)

    def for_marker(self, key: str) -> str:
        """The same, followed by what was typed outside the answer cells anywhere else."""
        others = [
            f"--- elsewhere{f', near {place}' if place else ''} ---\n{text}"
            for place, text in self.nearby.items()
            if place != key.casefold()
        ]
        return shortened("\n".join([self.text(key), *others]).strip())


def shortened(text: str) -> str:
    """Text that fits a spreadsheet's cell, and says so if it was cut."""
    if len(text) <= LONGEST_ANSWER:
        return text
    return f"{text[: LONGEST_ANSWER - 100]}\n--- cut short: clinedu files --save gives the whole notebook ---"


def lines_of(sources: Iterable[str]) -> set[str]:
    """The lines of some cells, as `typed_in` compares them."""
    return {line.strip() for source in sources for line in source.splitlines()}


def typed_in(sources: Sequence[str], printed: Collection[str], parts: Iterable[str]) -> Script:
    """Sort every line of a notebook that is not among those `printed` on the paper into an answer, or near one."""
    keys = {key.casefold() for key in parts}
    answers: dict[str, list[str]] = {}
    nearby: dict[str, list[str]] = {}
    place = question = ""
    for source in sources:
        if heading := re.search(r"^## .*\n\n`([\w-]+)` · ", source, re.MULTILINE):
            place, question = "", heading[1].casefold()
        elif prompt := re.search(r"^\*\*\(([a-z][a-z0-9-]*)\)\*\* \[", source, re.MULTILINE):
            place = f"{question}.{prompt[1]}"
        headed = [(f"{id}.{label}".casefold(), typed) for id, label, typed in cells.answers_in(source)]
        headed = [(key, typed) for key, typed in headed if key in keys]
        for key, typed in headed:
            answers.setdefault(key, []).append(shortened(typed))
        marked = lines_of(typed for _, typed in headed)
        place = headed[0][0] if headed else place
        for line in source.replace(cells.PROMPT, "\n").splitlines():
            bare = line.strip()
            header = cells.answers_in(line) if headed else []
            if header and (key := f"{header[0][0]}.{header[0][1]}".casefold()) in keys:
                place = key
            elif bare and bare not in printed and bare not in marked and not _NOT_AN_ANSWER.fullmatch(bare):
                nearby.setdefault(place if place in keys else "", []).append(line.rstrip())
    return together([Script(answers, {key: "\n".join(lines) for key, lines in nearby.items()})])


def together(scripts: Sequence[Script]) -> Script:
    """One script that holds every different text of these."""
    answers: dict[str, dict[str, None]] = {}
    nearby: dict[str, dict[str, None]] = {}
    for script in scripts:
        for key, texts in script.answers.items():
            answers.setdefault(key, {}).update(dict.fromkeys(filter(None, texts)))
        for key, text in script.nearby.items():
            nearby.setdefault(key, {})[text] = None
    for key, copies in answers.items():
        if len(copies) > MOST_COPIES:
            nearby.setdefault(key, {})["\n".join(list(copies)[MOST_COPIES:])] = None
    return Script(
        {key: list(copies)[:MOST_COPIES] for key, copies in answers.items()},
        {key: shortened("\n".join(texts)) for key, texts in nearby.items()},
    )


def overlaid(scripts: Sequence[Script]) -> Script:
    """One script that takes each part from the last of these that answers it."""
    answers: dict[str, list[str]] = {}
    nearby: dict[str, str] = {}
    for script in scripts:
        for key, texts in script.answers.items():
            if texts:
                nearby.pop(key, None)
            answers[key] = texts or answers.get(key, [])
        nearby = together([Script({}, nearby), Script({}, script.nearby)]).nearby
    return Script(answers, nearby)
