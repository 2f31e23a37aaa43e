"""Question files: the bank's, and an instructor's own."""

import json
import linecache
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from clinedu.documents import course
from clinedu.errors import InputError, listing
from clinedu.exercises.question import Question

TOPICS = ("foundations", "fatality", "raters", "multistage", "mcid")


class Source:
    """A question file. It is Python, and loading it runs it, so load only files that you trust."""

    def __init__(self, id: str, text: str, *, topic: str = "", origin: str | None = None) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", id, re.ASCII):
            raise InputError(f"{origin or id}: a question file's name may hold only letters, digits, - and _.")
        self.id, self.text, self.topic, self.origin = id, text, topic, origin or f"<{id}>"

    @classmethod
    def read(cls, path: Path, *, topic: str = "") -> "Source":
        """The file at this path. Its name, without .py, is the question's id."""
        try:
            return cls(path.stem, path.read_text(encoding="utf-8-sig"), topic=topic, origin=str(path))
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"{path} cannot be read as a UTF-8 question file: {error}") from None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn any failure of the file's code into an error that names the file and the line."""
        try:
            yield
        except Exception as error:
            if str(error).startswith(self.origin):
                raise
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self.origin]
            line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            raise InputError(f"{self.origin}{f', line {line}' * bool(line)}: {kind}{error}") from error

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        # So that a Function part can show its source, even where no file is behind it.
        linecache.cache[self.origin] = (len(self.text), None, self.text.splitlines(keepends=True), self.origin)
        namespace: dict[str, Any] = {"__name__": "clinedu_question", "__file__": self.origin}
        with self.blamed():
            exec(compile(self.text, self.origin, "exec"), namespace)
            if not isinstance(namespace.get("VERSION"), int) or not callable(namespace.get("question")):
                raise InputError("a question file must set VERSION to a whole number and define question().")
        return namespace

    @property
    def version(self) -> int:
        """The version that the file declares."""
        return self._namespace["VERSION"]

    @property
    def varies(self) -> bool:
        """Whether another seed gives other numbers."""
        return "draw" in self._namespace

    def draw(self, seed: Any) -> dict[str, Any]:
        """The numbers for a seed, as plain JSON values: what is stored is exactly what is used."""
        if not self.varies:
            return {}
        rng = np.random.default_rng(seed)
        with self.blamed():
            return dict(json.loads(json.dumps(self._namespace["draw"](rng), default=lambda value: value.tolist())))

    def build(self, values: Mapping[str, Any], marks: Mapping[str, float] | None = None) -> Question:
        """The question with these numbers, and with `marks` for some parts in place of the file's."""
        with self.blamed():
            question = self._namespace["question"](**json.loads(json.dumps(values)))
            if not isinstance(question, Question):
                raise InputError("question() must return a Question.")
        question.id, question.topic, question.version, question.values = self.id, self.topic, self.version, dict(values)
        for label, worth in (marks or {}).items():
            question[label].marks = worth
        return question


@cache
def _paths() -> dict[str, Path]:
    return {path.stem: path for topic in TOPICS for path in sorted((course.ROOT / "exercises" / topic).glob("*.py"))}


def bank(topic: str | None = None) -> list[str]:
    """The id of every question in the course, or in one topic."""
    if topic is not None and topic not in TOPICS:
        raise InputError(f"The topics are {listing(TOPICS)}; got {topic!r}.")
    return [id for id, path in _paths().items() if topic in (None, path.parent.name)]


@cache
def _from_bank(id: str) -> Source:
    if id not in _paths():
        close = get_close_matches(id, _paths())
        raise InputError(
            f"There is no question {id!r}. "
            + (f"Did you mean {listing(close)}?" if close else "exercises.bank() lists them.")
        )
    return Source.read(_paths()[id], topic=_paths()[id].parent.name)


def source(question: str | Path | Source) -> Source:
    """The file of a bank question, by its id, or of any question, by a path that ends in .py."""
    if isinstance(question, Source):
        return question
    return Source.read(Path(question)) if str(question).endswith(".py") else _from_bank(str(question))


def get(question: str | Path, seed: int = 0) -> Question:
    """A question from the bank, or from a file of your own, with the numbers that `seed` draws.

    >>> get("cambridge-2010-37-5")["mean"].check("mu + sigma*psi(z)").status
    'right'
    """
    found = source(question)
    return found.build(found.draw(seed))
