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


def write_atomically(path: Path, content: str | bytes, *, replace: bool = True) -> None:
    """Write a file in one step, so that a crash leaves either the old content or the new.

    Without `replace`, a file that is there by the time the content is ready raises FileExistsError.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if not replace and path.exists():
            raise FileExistsError(path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def name_beside(path: Path, label: str) -> Path:
    """NAME-label-1, or the next number that is free."""
    names = (path.with_stem(f"{path.stem}-{label}-{k}") for k in count(1))
    return next(name for name in names if not name.exists())


def set_aside(path: Path, label: str) -> Path:
    """Rename a file to NAME-label-1, or the next number that is free, and return its new path."""
    return path.rename(name_beside(path, label))


def later_format(path: Path, found: int) -> InputError:
    """The refusal of a file from a later release."""
    return InputError(f"{path} has format {found}, from a later clinedu than this one. Upgrade clinedu to open it.")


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
        raise later_format(path, found)
    return content
