"""Answer cells: ``%%answer QUESTION PART``, then the answer as plain text, so LaTeX needs no escaping."""

import re
from collections.abc import Callable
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
    """In a notebook, send each answer cell to `handler`, and show what it returns."""
    from IPython import get_ipython

    def answer(line: str, cell: str) -> Any:
        """Give the rest of this cell as the answer to a part: %%answer QUESTION PART."""
        try:
            if len(line.split()) != 2:
                raise InputError("The first line must be: %%answer QUESTION PART. The answer goes on the next line.")
            question, label = line.split()
            return handler(question, label, typed_in(cell)) if typed_in(cell) else None
        except InputError as error:
            return print(error)

    if shell := get_ipython():
        shell.register_magic_function(answer, "cell")


def student_namespace() -> dict[str, Any]:
    """The names that the student has defined in their notebook."""
    from IPython import get_ipython

    return dict(shell.user_ns) if (shell := get_ipython()) else {}
