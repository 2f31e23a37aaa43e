"""CSV files that pass through a spreadsheet: read as people save them, and written so that text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from clinedu.documents.storage import read_text
from clinedu.errors import InputError

MOST_BYTES = 100_000_000
_FORMULA = r"\s*[=+\-@]|[\t\r]"


def heading(cell: str) -> str:
    """One spelling for each column heading.

    >>> heading(" Student_ID "), heading("E-mail")
    ('studentid', 'email')
    """
    return re.sub(r"[\W_]", "", cell.casefold())


class Sheet(NamedTuple):
    """The headings, and each row under them that is not empty, with its number, as cells by `heading`."""

    header: list[str]
    rows: list[tuple[int, dict[str, str]]]


def tidy(cell: str) -> str:
    """A cell as it is read."""
    return re.sub(rf"^'(?={_FORMULA})", "", unicodedata.normalize("NFC", cell).strip())


def text_of(path: Path) -> str:
    """The text of a CSV file."""
    return read_text(path, MOST_BYTES, "Save it from your spreadsheet as CSV UTF-8.")


def _header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """The first line that is a header, and its separator. No line under it, or inside a quoted cell, has any say."""
    quotes = 0
    for number, line in enumerate(lines[:50]):
        split = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in ",;\t|"}
        fitting = [mark for mark, cells in split.items() if is_header(list(map(heading, cells)))]
        if fitting and not quotes % 2:
            return number, max(fitting, key=lambda mark: len(split[mark]))
        quotes += line.count('"')
    return None


def parse(text: str, path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Sheet:
    """The table under the first row that `is_header` accepts. `wanted` describes that row, for when there is none."""
    lines = list(io.StringIO(text, newline=""))
    try:
        if not (found := _header(lines, is_header)):
            raise InputError(f"{path} has no header row in its first 50 lines. It needs {wanted}.")
        start, separator = found
        # The extra line is a row of its own, unless a quoted cell has swallowed the rest of the file.
        first, *rows = csv.reader([*lines[start:], "end"], delimiter=separator, skipinitialspace=True)
        if not rows or rows.pop() != ["end"]:
            raise csv.Error(f"row {start + len(rows) + 2} never ends")
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}. Look for an unclosed quotation mark.") from None
    header = list(map(heading, first))
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns called {twice[0]}. Rename or delete one.")
    table = []
    for number, row in enumerate(rows, start + 2):
        cells = list(map(tidy, row))
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: there are more cells than headings. Quote a cell that holds the separator."
            )
        if any(cells) and not (heading(row[0]) == header[0] and list(map(heading, row)) == header):
            table.append((number, dict(zip(header, cells + [""] * len(header), strict=False))))
    return Sheet(header, table)


def encoded(rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe, which `parse` drops."""
    formula = re.compile(_FORMULA)

    def shown(cell: object) -> str:
        if isinstance(cell, str):
            return f"'{cell}" if formula.match(cell) else cell
        return "" if cell is None else f"{cell:g}"

    text = io.StringIO()
    # Quoting every cell keeps "a;=b" in one piece where the spreadsheet splits on semicolons too.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(shown, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")
