"""Files that users keep: written whole or not at all, and carrying a format version."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any

from clinedu.errors import InputError


class Damaged(InputError):
    """The file is not one of ours, or has been cut short."""


def read_text(path: Path, most_bytes: int, remedy: str) -> str:
    """The text of a UTF-8 file that a user saved. `remedy` says how to save one that is not."""
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes / 1e6:g} MB.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. {remedy}") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a crash leaves either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with partial.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def set_aside(path: Path, label: str) -> Path:
    """Rename a file to NAME-label-1, or the next number that is free, and return its new path."""
    names = (path.with_stem(f"{path.stem}-{label}-{k}") for k in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def save_versioned(path: Path, version: int, content: dict[str, Any]) -> None:
    """Write a JSON object with its format version."""
    write_atomically(path, json.dumps({"format": version, **content}, separators=(",", ":")))


def load_versioned(path: Path, version: int) -> dict[str, Any]:
    """Read what `save_versioned` wrote. A file from a later release is refused, and is not called damaged."""
    try:
        content = json.loads(path.read_bytes())
        found = content.pop("format")
        newer = found > version
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Damaged(f"{path} is damaged, or was not written by clinedu.") from None
    if newer:
        raise InputError(f"{path} has format {found}, from a later clinedu than this one. Upgrade clinedu to open it.")
    return content
