"""Typed text without its wrapping. What goes is blanked out, so that the position of a fault stays true."""

import re
import unicodedata
from typing import Any

from clinedu.checker.trees.tree import LimitReached

LONGEST = 2000
_ESCAPED = {
    "\a": ("a", ""),
    "\b": ("b", ""),
    "\f": ("f", ""),
    "\v": ("v", ""),
    "\t": ("t", "(?=heta|au(?![a-z])|imes|anh?(?![a-z])|ext|frac|ilde|herefore|op(?![a-z])|o(?![a-z]))"),
    "\r": ("r", "(?=ight|ho(?![a-z])|[vV]ert|floor|ceil|angle|brace|m(?![a-z]))"),
    # A line that defines u, straight after another line, is no \nu.
    "\n": ("n", r"(?=u(?![A-Za-z])|eq(?![a-z])|e +[A-Za-z0-9\\])(?!(?<=\S\n)u\s*=)"),
}
_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_WRAPPING = re.compile(
    rf"""^[ \t]*```\w*|`|^[ \t]*\[1\](?=[ \t])|^[ \t]*>>>|[✓✔∎□]
    |\\(?:begin|end)\{{(?:align|equation|gather|split|eqnarray|multline)\w*\*?\}}
    |\\(?:label|tag|eqref|color|[hv]?phantom|[hv]space)\*?{_BRACED}|\\(?:nonumber|notag|qed|blacksquare)(?![A-Za-z])
    |(?<=\\\\)\[\d+(?:\.\d+)?(?:pt|ex|em|mm)\]""",
    re.VERBOSE | re.MULTILINE,
)
_ANNOTATED = re.compile(rf"\\(?:overset|underset|stackrel){_BRACED}\s*\{{\s*([=<>]|\\[a-z]+)\s*\}}")
_BRACED_CASES = re.compile(
    r"\\left\s*(?:\\\{|\\lbrace)\s*\\begin\{(?:array\}\{\w+|matrix)\}(.*?)\\end\{(?:array|matrix)\}\s*\\right\s*\.",
    re.DOTALL,
)
_BOLD = re.compile(
    r"(?:^[ \t]*|(?<=[:=] )|(?<=[A-Za-z]{2} ))\*\*(?=[^\s*])((?:(?!\*\*).)*?[^\s*])\*\*(?![\w(])", re.MULTILINE
)
_NUMBERINGS = ([str(k) for k in range(1, 100)], "i ii iii iv v vi vii viii ix x".split(), list("abcdefghij"))
_NUMBER = re.compile(r"^[ \t]*(?:[(\[](\w+)[)\]](?=\s)|(?:[Ss]tep )?(\w+)[.):](?![\d.=]))", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*(?:•|[-*](?= +(?:\$|[A-Z][a-z]+ )))", re.MULTILINE)


def uncommented(answer: Any) -> Any:
    """Typed text without anything from a # to the end of its line."""
    return re.sub(r"#.*", "", answer) if isinstance(answer, str) else answer


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _kept(match: re.Match[str], before: str = "", after: str = "") -> str:
    """The first group alone, where it stood."""
    start, end = match.start(1) - match.start(), match.end(1) - match.start()
    blank = _blank(match)
    return blank[: start - len(before)] + before + match[1] + after + blank[end + len(after) :]


def normalised(text: str) -> str:
    """The text with styled letters made plain, and accents set apart from their letters."""
    if text.isascii():
        return text
    plain = ("Lu", "Ll", "Nd")
    text = text.replace("𝔼", r"\mathbb{E}").replace("ℙ", r"\mathbb{P}").replace("ℝ", r"\mathbb{R}")
    return "".join(unicodedata.normalize("NFKD", c) if unicodedata.category(c) in plain else c for c in text)


def cleaned(text: str, *, lines: bool = False, longest: int = LONGEST) -> str:
    r"""The text as it was meant.

    LaTeX in an ordinary Python string arrives with the \t of \theta turned into a tab, and so on. In text
    that has `lines`, a newline is always a newline.
    """
    if len(text) > longest:
        raise LimitReached(f"it is longer than {longest:,} characters")
    for character, (letter, before) in _ESCAPED.items():
        if character in text and not (lines and character == "\n"):
            text = re.sub(character + before, rf"\\{letter}", text)
    text = _BOLD.sub(_kept, _WRAPPING.sub(_blank, normalised(uncommented(text))))
    if "\\" in text:
        text = _ANNOTATED.sub(_kept, text)
        text = _BRACED_CASES.sub(lambda found: _kept(found, r"\begin{cases}", r"\end{cases}"), text)
        text = _unboxed(text)
    if "\n" in text:
        text = _unnumbered(text)
    # σ^2_1 is σ_1^2, but χ^2_1 is a law and Σ^n_i a sum.
    letter_and_power = r"(?<=[A-Za-zΑ-Ωα-ω])(?<!chi)(?<!χ)(?<!sum)(?<!int)(?<!prod)(\^(?:\d|\{\d\})|²)"
    return re.sub(
        letter_and_power + r"(_(?:[A-Za-z0-9](?![A-Za-z0-9])|\{\w+\})|[₀-₉ᵢⱼ])", r"\2\1", _BULLET.sub(_blank, text)
    )


def closing(text: str, opening: int) -> int | None:
    """The position of the brace that closes the one at `opening`."""
    depth = 0
    for found in re.compile(r"\\.|[{}]").finditer(text, opening):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.start()
    return None


def _unboxed(text: str) -> str:
    r"""Without the \boxed{...} round a statement, or the note under an \underbrace."""
    for found in re.finditer(r"\\(boxed|fbox|underbrace|overbrace)\s*\{", text):
        end = closing(text, found.end() - 1)
        if end is None:
            continue
        note = re.compile(rf"\s*[_^]\s*(?:{_BRACED}|\\?\w+)" if "brace" in found[1] else "").match(text, end + 1)
        inside = text[found.end() : end]
        opener, closer = "  " if "box" in found[1] and re.search(r"=|\\approx|\\sim|\\text", inside) else "{}"
        after = text[end + 1 :] if note is None else _blank(note) + text[note.end() :]
        text = text[: found.start()] + opener.rjust(len(found[0])) + inside + closer + after
    return text


def _unnumbered(text: str) -> str:
    labels = [found[1] or found[2] for found in _NUMBER.finditer(text)]
    counted = len(labels) > 1 and any(labels == numbering[: len(labels)] for numbering in _NUMBERINGS)
    return _NUMBER.sub(_blank, text) if counted else text
