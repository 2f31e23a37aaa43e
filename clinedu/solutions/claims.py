"""One claim in a solution, and the verdict on it."""

from dataclasses import dataclass, field

from clinedu.checker.feedback.verdict import printable

MARKS = {
    "right": ("✓", "confirmed", "#009E73"),
    "wrong": ("✗", "wrong", "#D55E00"),
    "carried": ("↳", "carried from a slip", "#CC79A7"),
    "given": ("•", "taken as given", "#0072B2"),
    "undecided": ("?", "not checked", "#888888"),
    "unreadable": ("?", "not checked", "#888888"),
}
"""Each status's sign, words and colour."""


@dataclass(frozen=True)
class Claim:
    """One relation sign, with what stands on each side of it.

    Attributes
    ----------
    line
        The line of the text that holds the sign, counted from 1.
    status
        "right", "wrong", "carried" (false, but it follows from an earlier slip), "given" (a definition or a
        hypothesis), "undecided" or "unreadable".
    cause, counterexample
        For a wrong claim, the likely slip and a point where it fails.
    """

    line: int
    text: str
    status: str
    message: str
    cause: str | None = None
    counterexample: dict[str, float] | None = None
    # For the annotated page: where its passage and its sign start, the words around it, and its sides as read.
    place: tuple[int, int] = field(default=(0, 0), repr=False)
    words: tuple[str, str] = field(default=("", ""), repr=False)
    latex: tuple[str, str] = field(default=("", ""), repr=False)

    def __str__(self) -> str:
        sign, words, _ = MARKS[self.status]
        why = "" if self.status in ("right", "given", "carried") else f"\n    {self.message}"
        return printable(f"{sign} line {self.line}, {words}: {self.text[:200]}{why}")
