"""A verdict on one answer, and how it shows itself."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

from clinedu.checker.judging.counterexample import Counterexample
from clinedu.checker.trees.tree import LimitReached
from clinedu.errors import InputError

LOOKS = {
    "right": ("✓", "Right", "#009E73"),
    "wrong": ("✗", "Not right", "#D55E00"),
    "unreadable": ("?", "Could not be read", "#E69F00"),
    "undecided": ("…", "Not decided", "#888888"),
    "given": ("•", "Taken as given", "#0072B2"),
    # These describe a part of a question, and never come from the checker.
    "partial": ("◐", "Partly right", "#E69F00"),
    "follow-through": ("↳", "Right, from your earlier answer", "#CC79A7"),
    "read": ("•", "Readable, and not yet marked", "#0072B2"),
    "blank": ("•", "Not answered", "#888888"),
    "written": ("✎", "Recorded", "#0072B2"),
    "self-marked": ("✎", "Self-marked", "#0072B2"),
}


class Unreadable(Exception):
    """Typed text that cannot be read, or that could mean two things. `cause` is as for a `Verdict`."""

    def __init__(self, message: str, text: str = "", position: int | None = None, *, cause: str | None = None) -> None:
        if position is not None:
            near = " ".join(text[max(0, position - 12) : position + 12].split())
            message += f" See character {position + 1}, near “{near}”."
        super().__init__(message)
        self.position, self.cause = position, cause


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or change its colours."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def as_text(text: str) -> str:
    """HTML in which text stays text: neither the browser nor MathJax acts on it."""
    shown = escape(printable(text))
    return f'<span class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">{shown}</span>'


def panel(colour: str, content: str) -> str:
    """HTML with a coloured bar. It sets no other colour, so it suits light and dark themes."""
    return f'<div style="border-left:4px solid {colour};padding:0.2em 0.8em;margin:0.3em 0">{content}</div>'


@dataclass(frozen=True, repr=False)
class Verdict:
    """The checker's decision. It is true exactly when `status` is "right".

    Attributes
    ----------
    status
        "right", "wrong", "unreadable" or "undecided". A limit or a failure is never "wrong".
    read_as, latex
        What was read, as plain text and as LaTeX.
    counterexample
        For a wrong formula, the value of each name at a point where it fails. For a wrong Python
        function, its arguments.
    cause
        The kind of slip, such as "sign" or "figures", where one was recognised.
    advice
        The part of `message` that the question's author wrote, in Markdown.
    first_wrong_line
        For lines of working, the first that does not follow, counted from 1.
    lines
        For lines of working, each line's number and status, as far as the first that does not follow.
    credit
        For a wrong answer to a part of a question, the marks that it earns even so.
    """

    status: str
    finding: str
    read_as: str = ""
    latex: str = ""
    counterexample: Counterexample | dict[str, Any] | None = None
    cause: str | None = None
    advice: str = ""
    first_wrong_line: int | None = None
    lines: tuple[tuple[int, str], ...] = ()
    credit: float = 0

    def __bool__(self) -> bool:
        return self.status == "right"

    @property
    def message(self) -> str:
        """The feedback, in words."""
        return f"{self.advice} {self.finding}".strip()

    @property
    def _look(self) -> tuple[str, str, str]:
        return LOOKS["partial" if self.credit else self.cause if self.cause == "follow-through" else self.status]

    def __repr__(self) -> str:
        mark, heading, _ = self._look
        read = f"\nRead as: {self.read_as}" if self.read_as else ""
        return printable(f"{mark} {heading}. {self.message}".rstrip() + read)

    def html(self, *, offline: bool = False, extra: str = "") -> str:
        """The verdict as HTML. Mathematics is left for Jupyter to typeset, or made MathML if `offline`."""
        from clinedu.documents.markup import maths, rendered

        mark, heading, colour = self._look
        read = maths(self.latex, offline=offline) if self.latex else as_text(self.read_as)
        return panel(
            colour,
            f"<p><b>{mark} {heading}.</b> {rendered(self.advice, offline=offline, inline=True)} "
            f"{as_text(self.finding)}</p>" + (f"<p>Read as: {read}</p>" if self.read_as else "") + extra,
        )

    def _repr_html_(self) -> str:
        return self.html()


def guarded(judge: Callable[[], Verdict]) -> Verdict:
    """Run a judgement of a student's input. Whatever that input is, the result is a verdict.

    Only `InputError` passes through, since it reports a fault in the question.
    """
    try:
        return judge()
    except Unreadable as error:
        return Verdict("unreadable", str(error), cause=error.cause)
    except LimitReached as limit:
        return Verdict("undecided", f"This was not checked, because {limit}.", cause="limit")
    except InputError:
        raise
    except Exception as error:
        return Verdict("undecided", f"The checker failed on this ({type(error).__name__}). It may well be right.")
