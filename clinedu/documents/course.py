"""The course's files, and a student's working copy of them."""

import json
import os
from collections.abc import Sequence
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
PAGE_OUTPUT = "clinedu-page"
"""The key, in the metadata of a cell's output, that says it is the student's page."""
_LAB_SETTINGS = {
    "LabApp.default_url": f"/lab/tree/{START.as_posix()}",
    "ServerApp.contents_manager_class": "clinedu.documents.lab_server.Contents",
    "ServerApp.kernel_manager_class": "clinedu.documents.lab_server.Kernels",
}


@dataclass
class Refresh:
    """What `copy_to` did. `kept` maps each file that the student changed to any newer copy put beside it."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: dict[str, str | None] = field(default_factory=dict)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _written(content: bytes) -> str:
    """The digest of what a person can have written in a file. Opening, running or saving a notebook leaves it alone."""
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError):
        return _digest(content)
    return _digest(json.dumps([cell for cell in cells if cell[1].strip()]).encode())


def _recorded(path: Path) -> dict[str, str]:
    """The digest of each file as it was last copied: of its writing or, from the first release, of its bytes.

    With no usable record, any differing file is kept.
    """
    try:
        return dict(json.loads(path.read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def lab_options(given: Sequence[str]) -> list[str]:
    """JupyterLab's options: the start page, and notebooks that reopen well. Those `given` take over."""
    named = {option.lstrip("-").partition("=")[0] for option in given}
    return [*(f"--{name}={value}" for name, value in _LAB_SETTINGS.items() if name not in named), *given]


def lab_environment() -> dict[str, str]:
    """The environment, with the settings that turn off JupyterLab's pop-ups about news and updates."""
    folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).parent / "jupyter")]
    return {**os.environ, "JUPYTER_CONFIG_PATH": os.pathsep.join(filter(None, folders))}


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
        target, digest = folder / name, _written(content)
        present = target.read_bytes() if target.exists() else None
        if present is None:
            write_atomically(target, content)
            done.added.append(name)
        elif _written(present) == digest:
            pass
        elif copied.get(name) in (_written(present), _digest(present)):
            write_atomically(target, content)
            done.updated.append(name)
        else:
            done.kept[name] = None
            beside = target.with_stem(f"{target.stem}-new-{digest[:6]}")
            if copied.get(name) not in (digest, _digest(content)) and not beside.exists():
                write_atomically(beside, content)
                done.kept[name] = beside.name
        copied[name] = digest
    write_atomically(folder / RECORD, json.dumps({"format": FORMAT, "files": copied}, indent=1))
    return done
