"""Markdown with $mathematics$, as HTML for a notebook or for a page that must work offline."""

import re
from functools import cache, lru_cache
from html import escape, unescape
from typing import Any


@lru_cache(maxsize=8192)
def maths(latex: str, *, offline: bool = False, block: bool = False) -> str:
    """LaTeX that Jupyter will typeset or, if `offline`, MathML that a browser shows unaided.

    What cannot be made into MathML is shown as it was typed, and `faults` finds it.
    """
    if not offline:
        return f"$${escape(latex)}$$" if block else rf"$\displaystyle {escape(latex)}$"
    from latex2mathml.converter import convert

    # The converter knows neither this environment nor a row's extra spacing.
    known = re.sub(r"(\\\\)\[\d+pt\]", r"\1", re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", latex))
    try:
        made = convert(known, display="block" if block else "inline")
    except Exception:  # it has many kinds of its own, with no common base
        return f'<code class="untypeset">{escape(latex)}</code>'
    # A browser leaves no space beside "log", and draws a bar too faint to tell the two tails of Φ apart.
    made = re.sub(r"<mi>(?=[A-Za-z]{2})", '<mi class="word">', made)
    made = re.sub(
        r"<mover>(?=(?:<mrow>)*<mi[^>]*>[^<]*</mi>(?:</mrow>)*<mo[^>]*>&#x000AF;)", '<mover class="bar">', made
    )
    return made.replace("<math ", '<math displaystyle="true" ', 1)


def faults(html: str) -> list[str]:
    """The LaTeX in an offline page that did not typeset: whole formulas, and unknown commands."""
    return [unescape("".join(found)) for found in re.findall(r'"untypeset">([^<]*)|<mi[^>]*>(\\\w+)', html)]


@cache
def _parser(offline: bool, trusted: bool) -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.anchors import anchors_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def typeset(latex: str, options: dict[str, Any]) -> str:
        if options["display_mode"]:
            return maths(latex, offline=offline, block=True)
        return maths(latex, offline=offline).replace(r"\displaystyle ", "", 1).replace(' displaystyle="true"', "", 1)

    parser = MarkdownIt("commonmark", {"html": trusted}).enable("table")
    if trusted:
        parser.use(anchors_plugin, max_level=3)
    return parser.use(dollarmath_plugin, double_inline=True, renderer=typeset)


@lru_cache(maxsize=8192)
def rendered(markdown: str, *, offline: bool = False, inline: bool = False, trusted: bool = False) -> str:
    """An author's Markdown as HTML. HTML in it is shown as text, unless it is a `trusted` page of the course."""
    if not markdown:
        return ""
    parser = _parser(offline, trusted)
    return parser.renderInline(markdown) if inline else parser.render(markdown)
