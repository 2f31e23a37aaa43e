"""The words and signs that divide a line into pieces of mathematics, which the checker's parser then reads."""

import re

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.cleaning import cleaned
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import scanned

_DOTS = r"(?:\.\.\.?|…|⋯|\\[lc]?dots)"
_IID = r"(?:\\(?:text|mathrm)\s*\{)?\s*(?:i\.?i\.?d\.?|ind(?:ep)?\.?)\s*\}?"
_SPELLINGS = [
    (rf"\\(?:overset|stackrel)\s*\{{{_IID}\}}\s*\{{\s*\\sim\s*\}}", "~"),
    (r"\\(?:overset|stackrel)\s*\{[^{}]*\}\s*\{\s*\\(?:to|(?:long)?rightarrow)\s*\}", "->"),
    (r"\\xrightarrow\s*\{(?:[^{}]|\{[^{}]*\})*\}", "->"),
    (r"(?:→|⟶|-+>|\\to|\\(?:long)?rightarrow)(?![a-z])(?:[_^]\{?[dpDP]\b\}?)?", "->"),
    (r"\$|\\[()\[\]]|\\q?quad|(?<!\\)\\[,;:! ]|&(?==|\s*\\sim)|\\\\\s*$", " "),
    (r"∼|\\sim(?![a-z])", "~"),
    (rf"~\s*{_IID}(?=\s)|(?<=\s)(?:are\s+)?i\.?i\.?d\.?\s*~?(?=\s+\\?[A-Za-z])", "~"),
    (r",?\s+(?:i\.?i\.?d\.?|independently)\s*(?=,|$)", ""),
    (r"∣|\\mid(?![a-z])", "|"),
    (r"\\(?:text|mathrm|mbox)\s*\{(\s+[A-Za-z ]*|[A-Za-z ]*\s|for|where|given|on|and|known|assume|observe)\}", r" \1 "),
    (r"⊥+|⫫|\\perp(?:\s*\\!)*(?:\s*\\perp)?", " is independent of "),
    (rf"(?<==)\s*(\d)\s*,(?:\s*\d\s*,)*\s*{_DOTS}\s*,?\s*", r" \1.."),
    (r"(?<=\d\.\.)\s*$", "inf"),
]  # fmt: skip
_LISTED = re.compile(rf"([A-Za-z])_?\{{?1\}}?\s*,(?:\s*\1_?\{{?2\}}?\s*,)?\s*{_DOTS}\s*,?\s*\1_\{{?(\w+)\}}?")


def plain(line: str) -> str:
    """A line with one spelling for each sign that divides it, whether it was typed in LaTeX, Unicode or ASCII."""
    line = re.sub(r"\\\\\s*$", "", line)
    for pattern, sign in _SPELLINGS[:2]:
        line = re.sub(pattern, sign, line)
    line = cleaned(line)
    for pattern, sign in _SPELLINGS[2:]:
        line = re.sub(pattern, sign, line)
    return line.strip().rstrip(".;,").strip()


def listed_sample(text: str) -> re.Match[str] | None:
    """Where a sample is written out as X_1, ..., X_n. The groups are its letter and its size."""
    return _LISTED.search(text)


def split(text: str, pattern: str, most: int = 0) -> list[str]:
    """The text cut at a pattern, wherever that stands outside all brackets."""
    depth, outside = 0, []
    for character in text:
        depth -= character in ")]}"
        outside.append(depth <= 0)
        depth += character in "([{"
    pieces: list[str] = []
    start = 0
    for found in re.finditer(pattern, text):
        if all(outside[found.start() : found.end()]) and not (most and len(pieces) == most):
            pieces.append(text[start : found.start()].strip())
            start = found.end()
    return [*pieces, text[start:].strip()]


def conditioned(text: str) -> tuple[str, str]:
    """What stands before and after a conditioning bar, which is the one that closes no absolute value."""
    pieces = split(text, r"\|")
    if len(pieces) % 2 == 0:
        for place in range(1, len(pieces), 2):
            before = "|".join(pieces[:place])
            if before and before[-1] not in "+-*/":
                return before, "|".join(pieces[place:])
    return text, ""


def unbracketed(text: str) -> str:
    """The text without one pair of round brackets that holds all of it."""
    text = re.sub(r"^\\left\s*\(|^\(", "(", re.sub(r"\\right\s*\)$", ")", text.strip()))
    is_whole = text[:1] + text[-1:] == "()" and len(split(text + "!", r"\)", 1)[-1]) == 1
    return text[1:-1].strip() if is_whole else text


def name_in(text: str) -> str:
    """The one name that some text spells. A word such as "age" is one name, and no product."""
    word = re.match(r"[A-Za-z]*", text.strip())
    notation = Notation(variables={word[0]: True} if word and word[0] else {})
    tokens = scanned(text.strip(), notation, words=False)
    if len(tokens) != 2 or tokens[0].kind != "name":
        raise Unreadable(f"One name is wanted here, such as X or T_i, and not “{text.strip()}”.")
    return tokens[0].text
