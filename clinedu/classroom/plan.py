"""The assignment file that an instructor writes."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clinedu.documents.storage import read_text
from clinedu.errors import InputError, listing
from clinedu.exercises import catalogue
from clinedu.exercises.catalogue import Source

FORMAT = 1
_KEYS: dict[str, tuple[type, str]] = {
    "format": (int, "format = 1"),
    "title": (str, 'title = "Week 3"'),
    "mode": (str, 'mode = "practice" or mode = "assessed"'),
    "questions": (list, 'questions = ["exponential-rate", "my-question.py"]'),
    "instructions": (str, 'instructions = "Due on Friday."'),
    "allow_bank": (bool, "allow_bank = true"),
    "seed": (int, "seed = 2"),
    "marks": (dict, "[marks], and under it my-question.estimate = 3"),
}


@dataclass(frozen=True)
class Plan:
    """What is set. `marks` holds, by question and part, any marks that replace a question file's own."""

    title: str
    mode: str
    instructions: str
    seed: int
    sources: list[Source]
    marks: dict[str, dict[str, float]]


def read_plan(path: Path) -> Plan:
    """Read and check an assignment file. Its question files are found from its own folder."""
    text = read_text(path, 1_000_000, "Save it as plain UTF-8 text.")
    try:
        return _plan(tomllib.loads(text), path.parent)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text goes in straight quotes, as in title = "Week 3".'
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _plan(content: dict[str, Any], folder: Path) -> Plan:
    given = {key.casefold().replace("-", "_"): value for key, value in content.items()}
    if isinstance(given.get("format"), int) and given["format"] > FORMAT:
        raise InputError(f"it has format {given['format']}, from a later clinedu. Upgrade clinedu to open it.")
    if unknown := [key for key in given if key not in _KEYS]:
        raise InputError(f"there is no setting {unknown[0]}. The settings are {listing(_KEYS)}.")
    for key, (kind, example) in _KEYS.items():
        required = key in ("title", "mode", "questions")
        if (required and not given.get(key)) or not isinstance(given.get(key, kind()), kind):
            raise InputError(
                f"it needs a line such as {example}" + ", above [marks]." * required + "." * (not required)
            )
    mode = given["mode"].strip().casefold()
    if mode not in ("practice", "assessed"):
        raise InputError(f"it needs {_KEYS['mode'][1]}; got {given['mode']!r}.")
    names = [str(name).strip().replace("\\", "/") for name in given["questions"]]
    sources = [catalogue.source(folder / name if name.endswith(".py") else name) for name in names]
    ids = [source.id.casefold() for source in sources]
    if len(set(ids)) < len(ids):
        raise InputError(f"two questions are called {next(id for id in ids if ids.count(id) > 1)}.")
    if mode == "assessed" and not given.get("allow_bank"):
        bank = {catalogue.source(id).text for id in catalogue.bank()}
        if public := [source.id for source in sources if source.text in bank]:
            raise InputError(
                f"every copy of clinedu holds the solutions to {listing(public)}. Set questions of your own, or "
                "add allow_bank = true if that does not matter."
            )
    title = " ".join(given["title"].split())
    return Plan(title, mode, given.get("instructions", ""), given.get("seed", 0), sources, _marks(given, sources))


def _marks(given: dict[str, Any], sources: list[Source]) -> dict[str, dict[str, float]]:
    marks, by_id = given.get("marks", {}), {source.id: source for source in sources}
    for id, parts in marks.items():
        if id not in by_id or not isinstance(parts, dict):
            raise InputError(
                f"under [marks], write QUESTION.PART = 3, with a question from {listing(by_id, 20)}; got {id!r}."
            )
        for label, worth in parts.items():
            if not re.fullmatch(r"\d{1,3}(\.\d{1,2})?", repr(worth)) or not worth:
                raise InputError(f"the marks of {id}.{label} must be a number from 0.01 to 999; got {worth!r}.")
        by_id[id].build(by_id[id].draw(0), parts)
    return marks
