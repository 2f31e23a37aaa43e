"""What students handed in. Files are only read, archives are never unpacked, and nothing in them is run."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from clinedu.classroom.assignment import CODE
from clinedu.errors import InputError
from clinedu.exercises import cells

MOST_BYTES = 25_000_000
MOST_FILES = 100_000
MOST_CELLS = 5_000
LONGEST_ANSWER = 20_000
_LITTER = re.compile(r"(?:^|[/\\])(?:__MACOSX|\.ipynb_checkpoints|\.DS_Store$|\._|Thumbs\.db$|desktop\.ini$)")
_OURS = re.compile(r"\*\*\([a-z][a-z0-9-]*\)\*\* \[|## .*\n\n`[\w-]+` · |\s*sheet\.\w+\(")


@dataclass
class Submission:
    """One file.

    Attributes
    ----------
    codes
        The paper codes in it, which say whose it is.
    claims
        The title and student that its metadata gives, which serve only to explain an unknown code.
    answers
        For each QUESTION.PART, the text in each of its answer cells.
    nearby
        For each, any other text that may have been meant as its answer: the cells after it.
    """

    name: str
    fault: str = ""
    codes: set[str] = field(default_factory=set)
    claims: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, list[str]] = field(default_factory=dict)
    nearby: dict[str, str] = field(default_factory=dict)


def read_all(path: Path) -> Iterator[Submission]:
    """Every file in a folder or a zip, at any depth, and in zips within it."""
    if not path.exists():
        raise InputError(f"There is no folder or zip called {path}.")
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        found = _among([(file.relative_to(path).as_posix(), partial(file.open, "rb")) for file in files], 2)
    elif path.suffix.lower() == ".zip" and not zipfile.is_zipfile(path):
        raise InputError(f"{path} is damaged, or is not a zip. Download it again.")
    else:
        found = _among([(path.name, partial(path.open, "rb"))], 2, whole=True)
    for count, submission in enumerate(found, 1):
        if count > MOST_FILES:
            raise InputError(f"{path} holds more than {MOST_FILES:,} files.")
        yield submission


def _among(files: list[tuple[str, Any]], depth: int, *, whole: bool = False) -> Iterator[Submission]:
    for name, opener in files:
        if _LITTER.search(name):
            continue
        try:
            with opener() as file:
                if whole and zipfile.is_zipfile(file):
                    yield from _unzipped("", file, depth)
                    continue
                file.seek(0)
                content = file.read(MOST_BYTES + 1)
            if len(content) <= MOST_BYTES and name.lower().endswith(".zip") and depth:
                yield from _unzipped(f"{name}/", io.BytesIO(content), depth)
            else:
                yield _submission(name, content)
        except Exception as error:  # zipfile raises many kinds, and one bad file must not stop the batch
            yield Submission(name, f"It cannot be opened ({type(error).__name__}).")


def _unzipped(prefix: str, file: IO[bytes], depth: int) -> Iterator[Submission]:
    with zipfile.ZipFile(file) as archive:
        entries = sorted(
            (entry for entry in archive.infolist() if not entry.is_dir()), key=lambda entry: entry.filename
        )
        if prefix and (len(entries) > 1000 or sum(entry.file_size for entry in entries) > 4 * MOST_BYTES):
            yield Submission(
                prefix[:-1], "This zip holds too much for one submission. Unpack it yourself if it is many."
            )
            return
        yield from _among([(prefix + entry.filename, partial(archive.open, entry)) for entry in entries], depth - 1)


def _submission(name: str, content: bytes) -> Submission:
    found = Submission(name, codes={code.decode() for code in re.findall(CODE.encode(), content)})
    if len(content) > MOST_BYTES:
        found.fault = f"It is larger than the limit of {MOST_BYTES // 10**6} MB. Ask for it with its outputs cleared."
        return found
    try:
        notebook = json.loads(content)
        sources = ["".join(cell["source"]) for cell in notebook["cells"]]
        claims = notebook.get("metadata", {}).get("clinedu")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        looks_right = ".ipynb" in name.lower() or content.lstrip()[:1] == b"{"
        found.fault = "It is damaged or cut short." if looks_right else "It is not a notebook."
        return found
    if len(sources) > MOST_CELLS:
        found.fault = f"It has more than {MOST_CELLS:,} cells."
        return found
    found.claims = claims if isinstance(claims, dict) else {}
    found.codes = set(re.findall(CODE, "\n".join([*sources, str(found.claims.get("paper"))])))
    _collect(sources, found)
    return found


def _collect(sources: list[str], found: Submission) -> None:
    key = question = ""
    for source in sources:
        headed = cells.answers_in(source)
        if heading := re.match(r"## .*\n\n`([\w-]+)` · ", source):
            key, question = "", heading[1].casefold()
        elif prompt := re.match(r"\*\*\(([a-z][a-z0-9-]*)\)\*\* \[", source):
            key = f"{question}.{prompt[1]}"
        other = "" if headed or _OURS.match(source) else source
        for id, label, typed in headed:
            key = f"{id}.{label}".casefold()
            found.answers.setdefault(key, []).append(typed[:LONGEST_ANSWER])
        if key and other.strip():
            found.nearby[key] = f"{found.nearby.get(key, '')}\n{other[:LONGEST_ANSWER]}".strip()[:LONGEST_ANSWER]
