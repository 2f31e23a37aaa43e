"""A whole HTML page that needs no network, and prints well."""

from functools import cache
from html import escape
from pathlib import Path


@cache
def _style() -> str:
    return Path(__file__).with_name("pages.css").read_text(encoding="utf-8")


def page(title: str, body: str, *, head: str = "") -> str:
    """A page with this title, which is text, around a `body` and any extra `head`, which are HTML."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_style()}</style>{head}</head>\n<body>{body}</body></html>\n"
    )
