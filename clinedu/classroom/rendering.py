"""The classroom's HTML pages. Templates escape everything, except what these filters have made safe."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from clinedu.checker.feedback.verdict import printable
from clinedu.documents.markup import rendered
from clinedu.documents.pages import page


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("clinedu.classroom"), autoescape=True, undefined=StrictUndefined, auto_reload=False
    )
    templates.filters |= {
        "markdown": lambda text: Markup(rendered(text, offline=True)),
        "inline": lambda text: Markup(rendered(text, offline=True, inline=True)),
        "verdict": lambda verdict: Markup(verdict.html(offline=True)),
        "typed": lambda text: printable(text.expandtabs(4)),
        "g": lambda number: f"{number:g}",
    }
    return templates


def write_page(path: Path, template: str, title: str, **content: Any) -> None:
    """Fill a template, and write it as a whole page."""
    path.parent.mkdir(parents=True, exist_ok=True)
    body = _templates().get_template(f"{template}.html").render(title=title, **content)
    path.write_text(page(title, body), encoding="utf-8", errors="replace")
