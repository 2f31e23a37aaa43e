"""progress.sqlite: all that a student typed, saw and earned. Entries are added, and never changed or removed."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from clinedu.documents.storage import later_format, set_aside

FORMAT = 2


class Entry(NamedTuple):
    """One event. Its `kind` says what `text`, `share` and the JSON in `details` hold.

    open       an attempt began: the question's version and values, and whether it is in an exam
    visit      the page turned to this attempt
    text       what a part's box or cell held, and `by` which of them
    mark       the verdict on `text`, which earned a `share` of the part's marks
    ticks      the student's own marking of a written `text`
    hint       how many hints have been shown
    solution   the solution was shown
    start      a sitting of an exam began. Its `attempt` names the sitting, and `text` the paper
    hand-in    that sitting ended
    import     something with the digest `text` was carried over from format 1
    """

    time: float
    kind: str
    question: str
    attempt: str
    part: str
    text: str
    share: float | None
    by: str
    details: str

    @property
    def data(self) -> dict[str, Any]:
        """The details."""
        return json.loads(self.details)


def entry(
    kind: str,
    question: str = "",
    attempt: str = "",
    part: str = "",
    *,
    text: str = "",
    share: float | None = None,
    by: str = "",
    **details: Any,
) -> Entry:
    """An entry for something that has just happened."""
    storable = text.encode(errors="replace").decode()  # a browser can send half of a surrogate pair
    return Entry(time.time(), kind, question, attempt, part, storable, share, by, json.dumps(details))


def digest(*content: Any) -> str:
    """A short name that is the same for the same JSON values."""
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _create(sql: sqlite3.Connection) -> None:
    columns = ", ".join(f'"{name}"' for name in Entry._fields)
    sql.execute("BEGIN IMMEDIATE")
    sql.execute(f"CREATE TABLE IF NOT EXISTS Entry (number INTEGER PRIMARY KEY, {columns})")
    sql.execute("CREATE INDEX IF NOT EXISTS by_kind ON Entry (kind, question)")
    sql.execute("CREATE INDEX IF NOT EXISTS by_attempt ON Entry (attempt, question)")
    for action in ("UPDATE", "DELETE"):
        refusal = "SELECT RAISE(ABORT, 'the record is only added to')"
        sql.execute(f"CREATE TRIGGER IF NOT EXISTS no_{action} BEFORE {action} ON Entry BEGIN {refusal}; END")
    sql.execute(f"PRAGMA user_version = {FORMAT}")
    sql.execute("COMMIT")


class Record:
    """The file, which any number of kernels may share.

    Entries that cannot be written wait in memory, count as if they had been, and go out with the next that can.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsaved: list[Entry] = []
        self._failure = ""
        self.notices: list[str] = []

    @property
    def warning(self) -> str:
        """Why there is work that has not been saved, if there is."""
        if not self._unsaved:
            return ""
        return (
            f"Your progress could not be saved to {self.path} ({self._failure}). It is held until this notebook's "
            "kernel stops, and will be saved with your next answer if the file can be written by then."
        )

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, isolation_level=None, timeout=0.2 if self._unsaved else 10)) as sql:
            (found,) = sql.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise later_format(self.path, found)
            if not found:
                _create(sql)
            yield sql

    def _failed(self, error: Exception) -> None:
        self._failure = str(error)
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            try:
                aside = set_aside(self.path, "damaged")
            except OSError:
                return
            self.notices.append(
                f"Your progress file was damaged. It has been set aside as {aside}, and a new one begun."
            )

    def add(self, *entries: Entry) -> None:
        """Add all of these in one step."""
        waiting = [*self._unsaved, *entries]
        if not waiting:
            return
        try:
            with self._opened() as sql:
                sql.execute("BEGIN IMMEDIATE")
                sql.executemany(f"INSERT INTO Entry VALUES (NULL{', ?' * len(Entry._fields)})", waiting)
                sql.execute("COMMIT")
            waiting = []
        except (OSError, sqlite3.DatabaseError) as error:
            self._failed(error)
        self._unsaved = waiting

    def all(self, *kinds: str, **equal: str) -> list[Entry]:
        """The entries of these kinds, or of any, whose fields have these values, oldest first."""
        tests = [f"{name} = ?" for name in equal]
        if kinds:
            tests.append(f"kind IN ({', '.join('?' * len(kinds))})")
        columns = ", ".join(f'"{name}"' for name in Entry._fields)
        query = f"SELECT {columns} FROM Entry WHERE {' AND '.join(tests) or 1} ORDER BY number"
        saved: list[Entry] = []
        try:
            if self.path.exists():
                with self._opened() as sql:
                    saved = list(map(Entry._make, sql.execute(query, [*equal.values(), *kinds])))
        except (OSError, sqlite3.DatabaseError) as error:
            self._failed(error)
        return saved + [
            held
            for held in self._unsaved
            if (not kinds or held.kind in kinds) and all(getattr(held, name) == equal[name] for name in equal)
        ]
