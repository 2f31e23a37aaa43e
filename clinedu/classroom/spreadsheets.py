"""CSV files that pass through a spreadsheet: read as people save them, and written so that text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from clinedu.documents.storage import read_text, write_atomically
from clinedu.errors import InputError

MOST_BYTES = 100_000_000
_FORMULA = r"\s*[=+\-@]|[\t\r]"


def heading(cell: str) -> str:
    """One spelling for each column heading.

    >>> heading(" Student_ID "), heading("E-mail")
    ('studentid', 'email')
    """
    return re.sub(r"[\W_]", "", cell.casefold())


def _tidy(cell: str) -> str:
    return re.sub(rf"^'(?={_FORMULA})", "", unicodedata.normalize("NFC", cell).strip())


def read(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> list[tuple[int, dict[str, str]]]:
    """Each row under the header that is not empty, with its number, as cells by `heading`.

    The header is the first row that `is_header` accepts. `wanted` describes it, for when there is none.
    """
    text = read_text(path, MOST_BYTES, "Save it from your spreadsheet as CSV UTF-8.")
    found = []
    for separator in ",;\t|":
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as CSV: {error}. Look for an unclosed quotation mark.") from None
        start = next((k for k, row in enumerate(rows[:50]) if is_header(list(map(heading, row)))), None)
        if start is not None:
            found.append((len(rows[start]), start, rows))
    if not found:
        raise InputError(f"{path} has no header row in its first 50 lines. It needs {wanted}.")
    _, start, rows = max(found, key=lambda option: option[0])
    header = list(map(heading, rows[start]))
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns called {twice[0]}. Rename or delete one.")
    table = []
    for number, row in enumerate(rows[start + 1 :], start + 2):
        cells = list(map(_tidy, row))
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, row {number}: there are more cells than headings. Quote a cell that holds the separator."
            )
        if any(cells) and list(map(heading, row)) != header:
            table.append((number, dict(zip(header, cells + [""] * len(header), strict=False))))
    return table


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write rows. Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read` drops."""

    def shown(cell: object) -> str:
        if isinstance(cell, str):
            return "'" * bool(re.match(_FORMULA, cell)) + cell
        return "" if cell is None else f"{cell:g}"

    text = io.StringIO()
    # Quoting every cell keeps "a;=b" in one piece where the spreadsheet splits on semicolons too.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(shown, row) for row in rows)
    write_atomically(path, text.getvalue().encode("utf-8-sig", errors="replace"))
