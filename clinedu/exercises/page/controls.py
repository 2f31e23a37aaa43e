"""The control that suits each kind of part, and the text that its contents stand for."""

import inspect
from typing import Any

from clinedu.exercises.part import Part

EMPTY = "?"
"""Holds the place of an empty entry of a grid. No reader takes it for a value."""


def _split(text: str, separators: str) -> list[str]:
    """The pieces between those separators that lie outside all brackets."""
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character in separators and not depth:
            pieces.append("")
        else:
            pieces[-1] += character
    return [piece.strip() for piece in pieces]


def grid_of(part: Part, text: str) -> list[list[str]] | None:
    """The entries of a table or matrix, or None if the part has none, or the text is not laid out as one."""
    shape = part.reader.shape if part.kind in ("table", "formula") else None
    if shape is None:
        return None
    if not text.strip():
        return [[""] * shape[1] for _ in range(shape[0])]
    if part.kind == "formula":
        if text[0] + text[-1] != "[]":
            return None
        text = text[1:-1]
    rows = [["" if entry == EMPTY else entry for entry in _split(row, ",")] for row in _split(text, ";\n")]
    return rows if [len(row) for row in rows] == [shape[1]] * shape[0] else None


def text_of(part: Part, value: Any) -> str:
    """What is in a box, a set of buttons (a list of letters) or a grid (a list of rows), as a cell would have it."""
    if isinstance(value, str):
        return value
    if part.kind == "choice":
        return ", ".join(value)
    if not any(entry.strip() for row in value for entry in row):
        return ""

    def single(entry: str) -> str:
        """A comma inside one entry must not move the others along."""
        return f"({entry})" if len(_split(entry, ",;")) > 1 else entry or EMPTY

    rows = [", ".join(single(entry.strip()) for entry in row) for row in value]
    return f"[{'; '.join(rows)}]" if part.kind == "formula" else "\n".join(rows)


def has_gaps(part: Part, text: str) -> bool:
    """Whether a grid has been begun, and not filled."""
    grid = grid_of(part, text) if text.strip() else None
    return bool(grid) and not all(entry for row in grid or () for entry in row)


def control_of(part: Part, text: str) -> str:
    """The kind of control: "choice", "grid", "line", "working", "function" or "written"."""
    if grid_of(part, text) is not None:
        return "grid"
    if part.kind in ("formula", "number", "table"):
        return "working" if "\n" in text else "line"
    return part.kind


def chosen(part: Part, text: str) -> list[str]:
    """The letters of the options that some text picks."""
    return [letter for letter in part.reader.preview(text).read_as.split(", ") if letter]


def value_of(part: Part, text: str) -> Any:
    """What the part's control holds when it shows this text."""
    return chosen(part, text) if part.kind == "choice" else grid_of(part, text) or text


def signature(part: Part) -> str:
    """The call that a Python part asks for."""
    return f"{part.answer.__name__}({', '.join(inspect.signature(part.answer).parameters)})"


def instruction(part: Part, control: str) -> str:
    """How to give the answer in this control."""
    words = part.instruction()
    if control == "choice":
        return "Choose every option that is true." if "," in part.answer else "Choose one."
    if control == "grid":
        return words.replace(" separated by commas", "").replace(", one on each line,", "")
    return words
