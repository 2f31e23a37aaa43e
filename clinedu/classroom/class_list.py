"""Who is in the class."""

import re
from pathlib import Path

from clinedu.classroom import spreadsheets
from clinedu.errors import InputError

MOST_STUDENTS = 20_000
_IDS = (
    "id studentid studentnumber studentno idnumber identifier candidatenumber candidateno candidate "
    "userid username crsid email emailaddress"
).split()
_NAMES = "name fullname studentname student".split()
_FIRST, _LAST = "firstname givenname forename first".split(), "lastname surname familyname last".split()


def read_class(path: Path) -> dict[str, str]:
    """Each student's name, by identifier. An identifier is text, so it keeps any leading zeros."""
    wanted = "a column headed id (or student number, candidate number, username or email), and may have one headed name"
    rows = spreadsheets.parse(
        spreadsheets.text_of(path), path, lambda header: bool(set(header) & set(_IDS)), wanted
    ).rows
    if not 0 < len(rows) <= MOST_STUDENTS:
        raise InputError(f"{path} must list from 1 to {MOST_STUDENTS:,} students; it has {len(rows):,}.")

    def column(names: list[str]) -> str:
        return next((name for name in names if any(row.get(name) for _, row in rows)), "")

    key, full, first, last = map(column, (_IDS, _NAMES, _FIRST, _LAST))
    naming = [name for name in ((first or full, last) if last else (full or first,)) if name]
    students: dict[str, str] = {}
    seen: dict[str, int] = {}
    for number, row in rows:
        id, name = row[key] if key else "", " ".join(" ".join(row[name] for name in naming).split())
        fault = fault_in(id, name)
        if not fault and seen.setdefault(id.casefold(), number) != number:
            fault = f"{id} is also in row {seen[id.casefold()]}. Each student needs an identifier of their own"
        if fault:
            raise InputError(f"{path}, row {number}: {fault}.")
        students[id] = name
    return students


def fault_in(id: str, name: str) -> str:
    """What makes this identifier or name unusable, if anything does."""
    if not re.search(r"\w", id):
        return "there is no identifier. Give one, or delete the row"
    if len(id) > 100 or len(name) > 200 or not id.isprintable():
        return "the identifier or the name runs on too long. Look for an unclosed quotation mark"
    if re.fullmatch(r"\d[.,]\d+E\+\d+", id, re.IGNORECASE):
        return f"the spreadsheet has rounded the identifier to {id}. Format that column as text, and save again"
    return ""
