"""Progress in format 1, progress.json, carried into the record. The old file is only read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clinedu.documents.storage import Damaged, load_versioned, set_aside
from clinedu.exercises.record import Entry, Record, digest, entry

_ATTEMPT = {"version": int, "values": dict, "exam": bool, "parts": dict}
_PART = {
    "answer": str,
    "state": str,
    "earned": int | float | None,
    "hints": int,
    "solution": bool,
    "ticks": list | None,
}


def _well_formed(questions: Any) -> bool:
    try:
        attempts = [attempt for saved in questions.values() for attempt in saved]
        fields = [field for attempt in attempts for part in attempt["parts"].values() for field in part.items()]
        whole = all(isinstance(attempt[key], kind) for attempt in attempts for key, kind in _ATTEMPT.items())
        return whole and all(isinstance(value, _PART[key]) for key, value in fields)  # type: ignore[arg-type]
    except (AttributeError, KeyError, TypeError):
        return False


def part_entries(id: str, key: str, label: str, fields: dict[str, Any]) -> Iterator[Entry]:
    """The entries that say what format 1 says of a part. It did not keep what a mark was out of."""
    where, text, earned = (id, key, label), fields.get("answer", ""), fields.get("earned")
    if "answer" in fields:
        yield entry("text", *where, text=text, by="format 1")
    if fields.get("ticks") is not None:
        yield entry("ticks", *where, text=text, points=fields["ticks"], state="self-marked", earned=earned)
    elif "state" in fields:
        share = None if earned is None else float(earned > 0)
        yield entry("mark", *where, text=text, share=share, state=fields["state"], earned=earned)
    if "hints" in fields:
        yield entry("hint", *where, count=fields["hints"])
    if fields.get("solution"):
        yield entry("solution", *where)


def _entries(questions: dict[str, list[dict[str, Any]]], record: Record) -> Iterator[Entry]:
    done = {each.text for each in record.all("import")}
    opened = {(each.question, each.attempt) for each in record.all("open")}
    for id, attempts in questions.items():
        keys = [digest(saved["version"], saved["values"]) + "-exam" * saved["exam"] for saved in attempts]
        last = {key: k for k, key in enumerate(keys)}
        for k, (key, saved) in enumerate(zip(keys, attempts, strict=True)):
            mark = digest(id, saved)
            if mark in done:
                continue
            # An exam that was handed in hid any practice at the same numbers. Each is now an attempt of its own,
            # as is one that would otherwise cover what has been typed since.
            if last[key] != k or (id, key) in opened:
                key = f"{key}-{mark}"
            yield entry("import", text=mark)
            yield entry("open", id, key, version=saved["version"], values=saved["values"], exam=saved["exam"])
            if key == keys[k] and not saved["exam"]:
                yield entry("visit", id, key)
            for label, fields in saved["parts"].items():
                yield from part_entries(id, key, label, fields)


def carry_over(path: Path, record: Record) -> None:
    """Add each attempt in a format 1 file that the record does not have yet."""
    try:
        stamp = digest(path.read_bytes().decode(errors="replace"))
        if record.all("import", question="file", text=stamp):
            return
        try:
            questions = load_versioned(path, 1).get("questions")
        except Damaged:
            questions = None
        if questions is None or not _well_formed(questions):
            record.notices.append(f"{path} was damaged. It has been set aside as {set_aside(path, 'damaged')}.")
        else:
            record.add(*_entries(questions, record), entry("import", "file", text=stamp))
    except OSError as error:
        record.notices.append(f"Your earlier progress could not be read: {error}")
