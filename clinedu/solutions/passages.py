"""A document's mathematics, with the prose that leads up to each piece."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SOFT_BREAK = "\u2001"
"""Stands for a line break that LaTeX ignores. The scanner passes over it, and it can still be counted."""

_ENVIRONMENTS = "align|alignat|equation|gather|multline|eqnarray|displaymath"
_MATHEMATICS = re.compile(
    rf"""(?P<code>^```.*?^```|^%.*?$|<!--.*?-->)
    |(?P<display>\$\$.+?\$\$|\\\[.+?\\\]|\\begin\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}.*?\\end\{{(?P=name)\}})
    |(?P<inline>(?<![\\$])\$(?![\s$])(?:[^$\n]|\n(?!\s*\n))*?(?<![\s\\])\$(?!\d)
        |(?<![\\$])\$\ [^$\n]+\ \$|\\\(.+?\\\))""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_MARKUP = re.compile(r"\]\([^)\s]*\)|</?[a-z][^<>\n]*>|\\(?:eq)?ref\{[^}]*\}|\\(?:begin|end|label|usepackage)\{[^}]*\}")
_HAS_CLAIM = re.compile(r"[=≈∝≤≥]|\S\s+[<>~]\s+\S")
_GAP = re.compile(
    r"(?<![a-z]{3}\} )(?<![a-z]{3}\})\\q?quad(?![A-Za-z])"
    r"(?!\s*(?:[-+=&<>]|\\(?:cdot|times|[lg]eq?|approx|propto|sim|overset|q?quad|text)))"
)


class Passage(NamedTuple):
    """`kind` is "display", "inline", or "plain" for lines without dollar signs, which hold their own words.

    `start` is its place in the document. `before` and `after` are the prose on each side, in lower case.
    """

    kind: str
    text: str
    start: int
    before: str = ""
    after: str = ""


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def _prose(text: str) -> str:
    return " ".join(re.sub(r"[\[\]*_]", "", _MARKUP.sub(" ", text)).lower().split())


def _unfolded(latex: str) -> str:
    r"""Mathematics in which only \\ ends a line, and a \quad between statements is a comma."""
    if re.match(r"\$\$\s*(?:\\label\{[^}]*\})?\s*\\begin\{array\}", latex) and latex.count("{array}") == 2:  # a layout
        latex = re.sub(r"\\(?:begin|end)\{array\}(?:\{[lcr]*\})?", _blank, latex)
    rows = [row for row in latex.split("\n") if row.strip(" $")]
    if "\\\\" in latex or len(rows) < 2 or not all("=" in row for row in rows[1:]):
        latex = latex.replace("\n", SOFT_BREAK)
    return latex if re.search("matrix|array|cases", latex) else _GAP.sub(lambda gap: ",".ljust(len(gap[0])), latex)


def passages(document: str) -> Iterator[Passage]:
    """Each piece of mathematics, in order."""
    found = list(_MATHEMATICS.finditer(document))
    edges = [0, *(edge for match in found for edge in match.span()), len(document)]
    gaps = [document[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    for k, gap in enumerate(gaps):
        yield from _plain(_MARKUP.sub(_blank, gap), edges[2 * k], whole=not found)
        if k < len(found) and not found[k]["code"]:
            text = found[k][0]
            if found[k]["name"]:  # a dollar sign tells the scanner that there are no words
                opening = text.index("}") + 1
                text = "$".ljust(opening) + text[opening:]
            kind = "display" if found[k]["display"] else "inline"
            yield Passage(kind, _unfolded(text), found[k].start(), _prose(gap), _prose(gaps[k + 1]))


def _plain(gap: str, start: int, *, whole: bool) -> Iterator[Passage]:
    """The lines outside dollar signs that state something. Each takes the prose above it as its lead."""
    lead = ""
    for line in re.finditer(r"[^\n]+", gap):
        text = re.sub(r"^\s*(?:#+|>|[-*](?= +[A-Za-z]{2})|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)](?= ))", _blank, line[0])
        runs_on = whole and re.match(r"\s+[-+*/]", line[0])
        if _HAS_CLAIM.search(text) or runs_on or (whole and re.search(r"[\^_/]|\d", text)):
            yield Passage("plain", text, start + line.start(), _prose(lead))
            lead = ""
        else:
            lead += f" {text}"
