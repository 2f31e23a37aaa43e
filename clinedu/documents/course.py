"""The course's files, and a student's working copy of them."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from clinedu.documents.storage import write_atomically
from clinedu.errors import InputError

_PACKAGED = Path(__file__).parents[1] / "_course"
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]
"""The folder that holds notebooks/, exercises/ and docs/: inside a wheel, or the checkout."""

START = Path("notebooks", "00-start.ipynb")
RECORD = ".clinedu.json"
FORMAT = 1


@dataclass
class Refresh:
    """What `copy_to` did. `kept` maps each file that the student changed to any newer copy put beside it."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: dict[str, str | None] = field(default_factory=dict)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _recorded(path: Path) -> dict[str, str]:
    """The digest of each file as it was last copied. With no usable record, any differing file is kept."""
    try:
        return dict(json.loads(path.read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def copy_to(folder: Path, source: Path = ROOT) -> Refresh:
    """Copy the course to a folder, or refresh it there. A file that the student has changed is never touched."""
    if folder.resolve() == source.resolve():
        raise InputError(f"{folder} holds the course's originals. Name another folder to work in.")
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder.")
    done, copied = Refresh(), _recorded(folder / RECORD)
    patterns = ("notebooks/*.ipynb", "exercises/*.ipynb", "docs/*.md", "docs/*.png")
    for original in sorted(path for pattern in patterns for path in source.glob(pattern)):
        name, content = original.relative_to(source).as_posix(), original.read_bytes()
        target, digest = folder / name, _digest(content)
        present = _digest(target.read_bytes()) if target.exists() else None
        if present in (None, copied.get(name)) and present != digest:
            write_atomically(target, content)
            (done.updated if present else done.added).append(name)
        elif present != digest:
            done.kept[name] = None
            beside = target.with_stem(f"{target.stem}-new-{digest[:6]}")
            if copied.get(name) != digest and not beside.exists():
                write_atomically(beside, content)
                done.kept[name] = beside.name
        copied[name] = digest
    write_atomically(folder / RECORD, json.dumps({"format": FORMAT, "files": copied}, indent=1))
    return done
