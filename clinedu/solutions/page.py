"""A solution as HTML, with a mark beside every claim. Only mathematics that the checker has read is typeset."""

import re
from collections.abc import Sequence

from clinedu.checker.feedback.verdict import Unreadable, as_text, panel
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees.tree import LimitReached
from clinedu.documents.markup import maths, rendered
from clinedu.solutions.claims import MARKS, Claim
from clinedu.solutions.grammar import DerivationText, typeset
from clinedu.solutions.passages import Passage, passages

_HOLE = "\ue000"  # stands for a passage while the prose is rendered
_CELL = "border:0;padding:0.2em 0.4em;vertical-align:middle;background:none;text-align:"


def _mark(claim: Claim) -> str:
    sign, words, colour = MARKS[claim.status]
    shown = f"<small>{words}</small>" if words == "not checked" else sign
    return f'<b role="img" aria-label="{words}" title="{words}" style="color:{colour};white-space:nowrap">{shown}</b>'


def _note(claim: Claim) -> str:
    if claim.status in ("right", "given"):
        return ""
    return f'<small style="color:{MARKS[claim.status][2]}">{as_text(claim.message)}</small>'


def _rows(claims: Sequence[Claim], offline: bool) -> str:
    rows = []
    for claim in claims:
        left, right = claim.latex
        shown = maths(f"{left} {right}", offline=offline) if right else as_text(claim.text)
        before, after = map(as_text, claim.words)
        indent = "2em" if right and not left else "0.4em"
        note = f"<br>{_note(claim)}" if _note(claim) else ""
        rows.append(
            f'<tr style="background:none"><td style="{_CELL}center;width:5.5em">{_mark(claim)}</td>'
            f'<td style="{_CELL}left;padding-left:{indent}">{before} {shown} {after}{note}</td></tr>'
        )
    table = f'<table style="margin:0.3em 0;font-size:1em;table-layout:auto">{"".join(rows)}</table>'
    return f'<div style="overflow-x:auto">{table}</div>'


def _mentioned(passage: Passage, offline: bool) -> str:
    """A passage that claims nothing, such as "$X$"."""
    try:
        text = DerivationText(passage.text, Notation(), lines=True)
        if len(text.statements) == 1 and passage.kind != "plain":
            return maths(typeset(text.side(text.statements[0].tokens)), offline=offline)
    except (Unreadable, LimitReached):
        pass
    return as_text(" ".join(passage.text.strip("$").split()))


def _passage(passage: Passage, claims: Sequence[Claim], offline: bool) -> str:
    if not claims:
        return _mentioned(passage, offline) + ("" if passage.kind == "inline" else "<br>")
    if passage.kind != "inline":
        return _rows(claims, offline)
    shown = (maths(" ".join(c.latex), offline=offline) if c.latex[1] else as_text(c.text) for c in claims)
    return " ".join(
        f"{formula}&nbsp;{_mark(c)} {_note(c) if c.status == 'wrong' else ''}"
        for formula, c in zip(shown, claims, strict=True)
    )


def annotated(document: str, claims: Sequence[Claim], summary: str, *, offline: bool) -> str:
    """The summary, and then the document."""
    found, prose, end = list(passages(document)), "", 0
    for passage in found:
        prose, end = prose + document[end : passage.start].replace(_HOLE, "") + _HOLE, passage.start + len(passage.text)
    prose = re.sub(r"!?\[([^\]]*)\]\([^)\s]*\)", r"\1", prose + document[end:].replace(_HOLE, ""))  # no link or image
    prose = re.sub(r"(?m)^[ \t]+|!(?=\[)|\\(?:eq)?ref\{[^}]*\}", "", prose).replace("$", r"\$")
    html = re.sub(r"[$\\]", lambda sign: f"<span>{sign[0]}</span>", rendered(prose)).replace(
        "<p>", '<div style="margin:0.6em 0">'
    )
    first, *pieces = html.replace("</p>", "</div>").split(_HOLE)
    for passage, piece in zip(found, pieces, strict=False):
        first += _passage(passage, [claim for claim in claims if claim.place[0] == passage.start], offline) + piece
    statuses = {claim.status for claim in claims}
    worst = next((status for status in ("wrong", "unreadable", "undecided") if status in statuses), "right")
    return panel(MARKS[worst][2], f"<p><b>{as_text(summary)}</b></p>") + first
