"""record.sqlite: all that was set, handed in, judged and decided. Entries are added, and never changed or removed.

Every entry has a `number`, and the `run` that added it, so the state of the marking after any run can be read back.
A `paper` is a student's paper code, which outlives a change of name or id.
"""

import os
import secrets
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock, Timeout

from clinedu.documents.storage import Damaged, later_format

FORMAT = 2
RECORD = "record.sqlite"
LOCK = ".lock"


class Run(NamedTuple):
    """A command that added something. The random `tag` tells it from the same run of another record."""

    number: int
    time: str
    command: str
    tag: str


class Setting(NamedTuple):
    """The questions and the class, as the `content` of assignment.json."""

    number: int
    run: int
    content: str


class Handout(NamedTuple):
    """A notebook that was written for a student."""

    number: int
    run: int
    paper: str
    content: str


class File(NamedTuple):
    """A file that was received.

    `paper` is whose its code says it is, and `named` anyone else whom its name points to; either may be empty.
    `script` is what is typed in it. `doubt` says why it was left for the instructor, if it was.
    """

    number: int
    run: int
    paper: str
    named: str
    name: str
    content: str
    saved: float | None
    fault: str
    script: str
    doubt: str


class Choice(NamedTuple):
    """The `files` that count for a student from this run on, and the `script` that they make."""

    number: int
    run: int
    paper: str
    files: str
    script: str


class Settled(NamedTuple):
    """A `file` that no longer waits for the instructor."""

    number: int
    run: int
    file: int


class Judgement(NamedTuple):
    """A machine verdict on one `answer`, by one `version` of clinedu and one text of the `question`.

    `earned` is any share of `out_of`, or None where a person must decide. `context` identifies the student's earlier
    answers, if the verdict could rest on them. `accepted` identifies unmarked text that does not reopen the mark.
    One given by `remarking` retires the part's earlier judgements.
    """

    number: int
    run: int
    paper: str
    part: str
    answer: str
    context: str
    accepted: str
    state: str
    earned: float | None
    out_of: float
    why: str
    verdict: str
    question: str
    version: str
    remarking: bool


class Decision(NamedTuple):
    """A person's `value` for one `field` of one `answer`, such as its mark or comment. None takes a value back.

    `notes` identifies the unmarked text that they were shown. A decision with a `conflict` is kept, and does not count.
    """

    number: int
    run: int
    paper: str
    part: str
    answer: str
    notes: str
    out_of: float
    field: str
    value: Any
    who: str
    conflict: str


class Change(NamedTuple):
    """A student's `marks` became these, and their total went from `before` to `after`."""

    number: int
    run: int
    paper: str
    marks: str
    before: str
    after: str
    why: str


Entry = TypeVar("Entry", Run, Setting, Handout, File, Choice, Settled, Judgement, Decision, Change)
_KINDS = (Run, Setting, Handout, File, Choice, Settled, Judgement, Decision, Change)


@cache
def this_version() -> str:
    """The release, and a digest of its code, which tells apart two copies that call themselves the same release."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.parent.glob("[!_]*/**/*.py")))
    return f"{version('clinedu')}+{sha256(code).hexdigest()[:8]}"


def fingerprint(content: bytes) -> str:
    """The name under which the record keeps these bytes."""
    return sha256(content).hexdigest()


class Record:
    """An open record. Nothing that is added lasts until `commit`."""

    def __init__(self, connection: sqlite3.Connection, command: str) -> None:
        self._sql, self._command = connection, command
        self._run = 0

    def add(self, kind: type[Entry], **fields: Any) -> Entry:
        """Add an entry, given all but its number and run."""
        if kind is not Run:
            fields["run"] = self._run = self._run or self._begin()
        values: list[Any] = [fields[name] for name in kind._fields[1:]]
        added = self._sql.execute(f"INSERT INTO {kind.__name__} VALUES (NULL{', ?' * len(values)})", values)
        return kind._make([added.lastrowid, *values])

    def _begin(self) -> int:
        time = datetime.now(UTC).isoformat(" ", "seconds")
        return self.add(Run, time=time, command=self._command, tag=secrets.token_hex(3)).number

    def all(self, kind: type[Entry], **equal: Any) -> list[Entry]:
        """The entries of one kind whose fields have these values, oldest first."""
        where = " AND ".join(f"{name} = ?" for name in equal) or "1"
        found = self._sql.execute(f"SELECT * FROM {kind.__name__} WHERE {where} ORDER BY number", [*equal.values()])
        return list(map(kind._make, found))

    def last(self, kind: type[Entry]) -> Entry | None:
        """The newest entry of one kind."""
        found = self._sql.execute(f"SELECT * FROM {kind.__name__} ORDER BY number DESC LIMIT 1").fetchone()
        return kind._make(found) if found else None

    def keep(self, content: bytes) -> str:
        """Keep a file's bytes, once however often they come, and return their fingerprint."""
        name = fingerprint(content)
        self._sql.execute("INSERT OR IGNORE INTO Content VALUES (?, ?)", (name, zlib.compress(content, 1)))
        return name

    def content(self, name: str) -> bytes:
        """The bytes that have this fingerprint."""
        return zlib.decompress(self._sql.execute("SELECT zlib FROM Content WHERE name = ?", [name]).fetchone()[0])

    def shown(self, view: str) -> dict[str, str]:
        """What a view last showed. This only saves work and repetition, so it alone can be overwritten."""
        found = self._sql.execute("SELECT name, stamp FROM Shown WHERE view = ?", [view])
        return {os.fsdecode(name): stamp for name, stamp in found}

    def show(self, view: str, stamps: dict[str, str]) -> None:
        """Note what a view now shows."""
        if stamps != self.shown(view):
            self._sql.execute("DELETE FROM Shown WHERE view = ?", [view])
            rows = [(view, os.fsencode(name), stamp) for name, stamp in stamps.items()]
            self._sql.executemany("INSERT INTO Shown VALUES (?, ?, ?)", rows)

    def commit(self) -> None:
        """Make all that was added last, in one step."""
        self._sql.execute("COMMIT")
        self._sql.execute("BEGIN")
        self.next_run()

    def next_run(self) -> None:
        """Count whatever is added from now on as a later run."""
        self._run = 0

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Take back whatever is added inside this block."""
        run = self._run
        self._sql.execute("SAVEPOINT trial")
        yield
        self._sql.execute("ROLLBACK TO trial")
        self._sql.execute("RELEASE trial")
        self._run = run


def _create(sql: sqlite3.Connection) -> None:
    sql.execute("CREATE TABLE Content (name PRIMARY KEY, zlib)")
    sql.execute("CREATE TABLE Shown (view, name, stamp)")
    for kind in _KINDS:
        columns = ", ".join(f'"{name}"' for name in kind._fields[1:])
        sql.execute(f"CREATE TABLE {kind.__name__} (number INTEGER PRIMARY KEY, {columns})")
        if "paper" in kind._fields:
            sql.execute(f"CREATE INDEX {kind.__name__}_paper ON {kind.__name__} (paper)")
    for table in ("Content", *(kind.__name__ for kind in _KINDS)):
        for action in ("UPDATE", "DELETE"):
            refusal = "SELECT RAISE(ABORT, 'the record is only added to')"
            sql.execute(f"CREATE TRIGGER {table}_{action} BEFORE {action} ON {table} BEGIN {refusal}; END")
    sql.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def open_record(folder: Path, command: str) -> Iterator[Record]:
    """The folder's record, which is made if there is none. Other commands wait until it is closed.

    The lock outlasts a commit, so that a slow command cannot write its files over those of a later one.
    """
    path, lock = folder / RECORD, FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=2)
    except Timeout:
        print(f"Waiting for another clinedu command to finish with {folder}.", file=sys.stderr)
        lock.acquire()
    try:
        with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as sql:
            sql.execute("BEGIN IMMEDIATE")
            (found,) = sql.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise later_format(path, found)
            if not found:
                _create(sql)
            yield Record(sql, command)
    except sqlite3.OperationalError as error:
        raise OSError(f"{path} cannot be used: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise Damaged(f"{path} is damaged, or was not written by clinedu ({error}). Restore a copy.") from error
    finally:
        if path.exists() and not path.stat().st_size:  # the first command was refused
            path.unlink()
        lock.release()
