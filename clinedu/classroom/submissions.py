"""The files that students handed in. They are only read, archives are never unpacked, and nothing in them is run."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from clinedu.classroom.assignment import CODE
from clinedu.errors import InputError

MOST_BYTES = 25_000_000
MOST_FILES = 100_000
MOST_CELLS = 5_000
_LITTER = re.compile(r"(?:^|[/\\])(?:__MACOSX|\.ipynb_checkpoints|\.DS_Store$|\._|Thumbs\.db$|desktop\.ini$)")


class Upload(NamedTuple):
    """One file, with the time at which it was `saved`, where that is known."""

    name: str
    content: bytes
    saved: float | None = None
    fault: str = ""


@dataclass
class Notebook:
    """What a file holds: the source of each cell, the paper `codes` in it, and what its metadata claims."""

    fault: str = ""
    sources: list[str] = field(default_factory=list)
    codes: set[str] = field(default_factory=set)
    title: str = ""
    student: str = ""


class _Found(NamedTuple):
    name: str
    open: Callable[[], IO[bytes]]
    saved: float | None


def read_all(path: Path) -> Iterator[Upload]:
    """Every file in a folder or a zip, at any depth, and in zips within it."""
    if not path.exists():
        raise InputError(f"There is no folder or zip called {path}.")
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        found = _among([_on_disk(file.relative_to(path).as_posix(), file) for file in files], 2)
    elif path.suffix.lower() == ".zip" and not zipfile.is_zipfile(path):
        raise InputError(f"{path} is damaged, or is not a zip. Download it again.")
    else:
        found = _among([_on_disk(path.name, path)], 2, whole=True)
    for count, upload in enumerate(found, 1):
        if count > MOST_FILES:
            raise InputError(f"{path} holds more than {MOST_FILES:,} files.")
        yield upload._replace(name=_storable(upload.name))


def _on_disk(name: str, path: Path) -> _Found:
    return _Found(name, lambda: path.open("rb"), path.stat().st_mtime)


def _among(files: list[_Found], depth: int, *, whole: bool = False) -> Iterator[Upload]:
    for name, opener, saved in files:
        if _LITTER.search(name):
            continue
        content = b""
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
                yield Upload(name, content, saved)
        except InputError as error:
            yield Upload(name, content, saved, str(error))
        except Exception as error:  # zipfile raises many kinds, and one bad file must not stop the batch
            yield Upload(name, content, saved, f"It cannot be opened ({type(error).__name__}).")


def _unzipped(prefix: str, file: IO[bytes], depth: int) -> Iterator[Upload]:
    with zipfile.ZipFile(file) as archive:
        entries = sorted(
            (entry for entry in archive.infolist() if not entry.is_dir()), key=lambda entry: entry.filename
        )
        if prefix and (len(entries) > 1000 or sum(entry.file_size for entry in entries) > 4 * MOST_BYTES):
            raise InputError("This zip holds too much for one submission. Unpack it yourself if it is many.")
        found = [_Found(prefix + entry.filename, partial(archive.open, entry), _saved(entry)) for entry in entries]
        yield from _among(found, depth - 1)


def _saved(entry: zipfile.ZipInfo) -> float | None:
    try:  # a zip that keeps no dates gives 1980
        return datetime(*entry.date_time).timestamp() if entry.date_time[0] > 1980 else None
    except ValueError:
        return None


def _storable(text: str) -> str:
    """Text without half of a surrogate pair, which JSON and file names allow and UTF-8 does not."""
    return text.encode(errors="replace").decode()


def opened(upload: Upload) -> Notebook:
    """The notebook in a file, or the reason that it has none."""
    content = upload.content

    def faulty(fault: str) -> Notebook:
        return Notebook(fault, codes={code.decode() for code in re.findall(CODE.encode(), content)})

    if upload.fault:
        return Notebook(upload.fault)
    if len(content) > MOST_BYTES:
        return faulty(f"It is larger than the limit of {MOST_BYTES // 10**6} MB. Ask for it with its outputs cleared.")
    try:
        notebook = json.loads(content)
        sources = [_storable("".join(cell["source"])) for cell in notebook["cells"]]
        claims = notebook.get("metadata", {}).get("clinedu")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        looks_right = ".ipynb" in upload.name.lower() or content.lstrip()[:1] == b"{"
        return faulty("It is damaged or cut short." if looks_right else "It is not a notebook.")
    if len(sources) > MOST_CELLS:
        return faulty(f"It has more than {MOST_CELLS:,} cells.")
    claims = claims if isinstance(claims, dict) else {}
    title, student, paper = (_storable(str(claims.get(key, ""))[:300]) for key in ("title", "student", "paper"))
    return Notebook("", sources, set(re.findall(CODE, "\n".join([*sources, paper]))), title, student)
