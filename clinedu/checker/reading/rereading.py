"""What a student may have meant, where the usual rules of precedence give something else.

These readings never earn marks. They only turn a verdict of wrong into a request for brackets.
"""

import re
from collections.abc import Iterator

from clinedu.checker.reading import reading

_BARE_POWER = r"(?:(?<![A-Za-z])e\s*(?:\^|\*\*)\s*(?![({\s])|(?:\^|\*\*)\s*(?=[-−]|\d+/\d))"
_BARE_LOG = r"(?<![A-Za-z])(?:log|ln)(?![A-Za-z0-9_^])\s*(?![(\[{\s]|\\left)"
_ENDS = (r"[\s*/]", "/", r"(?!)")


def rereadings(typed: str) -> Iterator[tuple[str, str]]:
    """Other texts that this one could stand for, each with the advice that would settle it."""
    text = reading.cleaned(typed, lines=True) if len(typed) <= reading.LONGEST else ""
    others = {
        re.sub(r"(?m)(?<=\S)[ \t]+[(\[][^()\[\]]*[)\]][ \t]*$", "", text): (
            "The bracket at the end is read as a factor. If it is a remark, leave it out."
        ),
        re.sub(r"(?<=\d)·(?=\d)", ".", text): "A raised dot is read as a product. For a decimal, use a full stop.",
    }
    for end in _ENDS:
        others[_bracketed(text, _BARE_POWER, end)] = "Put brackets round the whole of each exponent, as in e^(-a t)."
        others[_bracketed(text, _BARE_LOG, end)] = "Put brackets round the whole argument of each log, as in log(a/b)."
    yield from ((other, advice) for other, advice in others.items() if other != text)


def _bracketed(text: str, opening: str, end: str) -> str:
    """The text with what follows each `opening` in brackets, as far as an `end` or the end of its term."""
    for found in reversed(list(re.finditer(opening, text))):
        depth, stop = 0, found.end()
        while stop < len(text):
            character = text[stop]
            depth += (character in "([{") - (character in ")]}")
            inside = stop > found.end() and text[stop - 1] != "^"
            if depth < 0 or (not depth and inside and re.match(rf"[-−+=,\n]|{end}", character)):
                break
            stop += 1
        text = f"{text[: found.end()]}({text[found.end() : stop]}){text[stop:]}"
    return text
