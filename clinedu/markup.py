"""Markdown with $mathematics$, as HTML for a notebook or for a page that must work offline."""

import re
from functools import cache, lru_cache
from html import escape
from typing import Any


@lru_cache(maxsize=8192)
def maths(latex: str, *, offline: bool = False, block: bool = False) -> str:
    """LaTeX that Jupyter will typeset or, if `offline`, MathML that a browser shows unaided."""
    if not offline:
        return f"$${escape(latex)}$$" if block else rf"$\displaystyle {escape(latex)}$"
    from latex2mathml.converter import convert

    latex = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", latex)
    return convert(latex, display="block" if block else "inline").replace("<math ", '<math displaystyle="true" ', 1)


@cache
def _parser(offline: bool) -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def typeset(latex: str, options: dict[str, Any]) -> str:
        if options["display_mode"]:
            return maths(latex, offline=offline, block=True)
        return maths(latex, offline=offline).replace(r"\displaystyle ", "", 1).replace(' displaystyle="true"', "", 1)

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return parser.use(dollarmath_plugin, double_inline=True, renderer=typeset)


@lru_cache(maxsize=8192)
def rendered(markdown: str, *, offline: bool = False, inline: bool = False) -> str:
    """An author's Markdown as HTML. Any HTML in it is shown as text."""
    if not markdown:
        return ""
    return _parser(offline).renderInline(markdown) if inline else _parser(offline).render(markdown)
