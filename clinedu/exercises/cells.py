"""Answer cells: ``%%answer QUESTION PART``, then the answer as plain text, so LaTeX needs no escaping."""

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from clinedu.errors import InputError

PROMPT = "# Type your answer below this line, and run the cell."
_HEADER = re.compile(r"^[ \t#`]*%%[ \t]*answer[ \t]+(\S+)[ \t]+(\S+)[ \t]*$", re.MULTILINE | re.IGNORECASE)


def blank_cell(question: str, label: str) -> str:
    """The source of an answer cell that has not been filled in."""
    return f"%%answer {question} {label}\n{PROMPT}\n"


def typed_in(body: str) -> str:
    """The answer in a cell's body: all but the prompt and any Markdown fence."""
    return "\n".join(line for line in body.replace(PROMPT, "\n").splitlines() if line[:3] != "```").strip()


def answers_in(source: str) -> list[tuple[str, str, str]]:
    """The question, part and answer under each header in a cell's source."""
    _, *found = _HEADER.split(source.replace("\r\n", "\n"))
    return [(found[k], found[k + 1], typed_in(found[k + 2])) for k in range(0, len(found), 3)]


def listen(handler: Callable[[str, str, str], Any]) -> None:
    """In a notebook, send each answer cell to `handler`, and show what it returns. An empty cell sends ""."""
    from IPython import get_ipython

    def answer(line: str, cell: str) -> Any:
        """Give the rest of this cell as the answer to a part: %%answer QUESTION PART."""
        try:
            if len(line.split()) != 2:
                raise InputError("The first line must be: %%answer QUESTION PART. The answer goes on the next line.")
            question, label = line.split()
            return handler(question, label, typed_in(cell))
        except InputError as error:
            return print(error)

    if shell := get_ipython():
        shell.register_magic_function(answer, "cell")
        # A mistyped label in a call gets its message, with no traceback.
        if not shell.custom_exceptions:
            shell.set_custom_exc((InputError,), _plainly)


def _plainly(_shell: Any, _kind: Any, error: BaseException, _traceback: Any, tb_offset: Any = None) -> list[str]:
    print(error, file=sys.stderr)
    return []


def student_namespace() -> dict[str, Any]:
    """The names that the student has defined in their notebook: the namespace itself, and not a copy."""
    from IPython import get_ipython

    return shell.user_ns if (shell := get_ipython()) else {}


def saved_code() -> list[dict[str, Any]] | None:
    """The code cells of this kernel's notebook as it was last saved, if its file can be found."""
    named = Path(os.environ.get("JPY_SESSION_NAME", ""))  # the server sets it, to a whole path or to a name
    try:
        notebook = json.loads((named if named.is_absolute() else Path(named.name)).read_bytes())
        return [cell | {"source": "".join(cell["source"])} for cell in notebook["cells"] if cell["cell_type"] == "code"]
    except (OSError, ValueError, KeyError, TypeError):
        return None


def saved_answers() -> dict[tuple[str, str], str] | None:
    """What is in the answer cells of the saved notebook, by question and part."""
    if (saved := saved_code()) is None:
        return None
    return {(id, label): text for cell in saved for id, label, text in answers_in(cell["source"]) if text}
