"""A notebook's cells and stored outputs as HTML that needs no network."""

import re
from html import escape, unescape
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from clinedu.documents.markup import maths, rendered
from clinedu.documents.storage import read_text
from clinedu.errors import InputError

CODE_STYLE = HtmlFormatter(style="friendly", nobackground=True).get_token_style_defs(".code")
_MATHS = re.compile(r'<(span|div) class="tex2jax_ignore.*?</\1>|(\$\$?)([^$]+)\2', re.DOTALL)


class Block(NamedTuple):
    """One piece of a lesson. `kind` is "text", "code" or "output"."""

    kind: str
    html: str


def text(markdown: str) -> str:
    """A Markdown cell or a page of the manual."""
    return rendered(markdown, offline=True, trusted=True)


def blocks(path: Path) -> list[Block]:
    """The pieces of a notebook in order. Each heading begins a new piece of text."""
    content = read_text(path, 100_000_000, "Save it from Jupyter.")
    try:
        cells = nbformat.reads(content, as_version=4).cells
    except Exception:  # nbformat raises many kinds
        raise InputError(f"{path} is damaged, or is not a notebook.") from None
    found = []
    for cell in cells:
        if cell.cell_type == "markdown":
            html = text(cell.source)
            for name, data in cell.get("attachments", {}).items():
                html = html.replace(f"attachment:{name}", _address(data) or "")
            found += [Block("text", piece) for piece in re.split(r"(?=<h[1-3][ >])", html) if piece.strip()]
        elif cell.cell_type == "code" and cell.source.strip():
            found.append(Block("code", highlight(cell.source, PythonLexer(), HtmlFormatter(cssclass="code"))))
            found += [Block("output", f'<div class="output">{_output(output)}</div>') for output in cell.outputs]
    return found


def _address(data: dict[str, str]) -> str | None:
    kind = next((kind for kind in ("image/png", "image/jpeg", "image/gif") if kind in data), None)
    return kind and f"data:{kind};base64,{escape(data[kind].strip())}"


def _output(output: Any) -> str:
    data = output.get("data", {})
    if address := _address(data):
        return f'<img alt="A figure, described in the text" src="{address}">'
    if "image/svg+xml" in data:
        return data["image/svg+xml"]
    if "text/html" in data:
        return _MATHS.sub(lambda m: m[0] if m[1] else maths(unescape(m[3]), offline=True), data["text/html"])
    if "text/markdown" in data:
        return rendered(data["text/markdown"], offline=True)
    if "text/latex" in data:
        return maths(data["text/latex"].strip().strip("$"), offline=True)
    plain = output.get("text") or data.get("text/plain") or f"{output.get('ename', '')}: {output.get('evalue', '')}"
    if "application/vnd.jupyter.widget-view+json" in data or plain == "Run this cell to use the widget.":
        return "<p><i>This widget runs in JupyterLab.</i></p>"
    return f"<pre>{escape(plain)}</pre>"
