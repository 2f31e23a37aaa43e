"""The page's HTML. Templates escape everything, except what these filters have made safe."""

import re
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from clinedu.documents.markup import maths, rendered
from clinedu.errors import counted
from clinedu.exercises.page import controls
from clinedu.exercises.question import Question

FOLDER = Path(__file__).parent
TOPIC_TITLES = {
    "foundations": "Foundations",
    "fatality": "Case fatality",
    "raters": "Raters without a gold standard",
    "multistage": "Multistage decisions",
    "mcid": "The minimal clinically important difference",
}


def letters(labels: Iterable[str]) -> dict[str, str]:
    """The letter of each part: a to z, then aa, bb and so on."""
    return {label: ascii_lowercase[k % 26] * (k // 26 + 1) for k, label in enumerate(labels)}


def _prose(markdown: str, question: Question | None = None, inline: bool = False) -> Markup:
    """An author's text, in which "(loglik)" becomes that part's letter. Code is left alone."""
    lettered = letters(question or ())
    html = re.sub(
        r"<code.*?</code>|(?<![\w)])\(([a-z][a-z0-9-]+)\)",
        lambda found: f"({lettered[found[1]]})" if found[1] in lettered else found[0],
        rendered(markdown, offline=True, inline=inline),
        flags=re.DOTALL,
    )
    return Markup(html)


def _span(seconds: float) -> str:
    return counted(max(1, round(seconds / 60)), "minute")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("clinedu.exercises.page"), autoescape=True, undefined=StrictUndefined, auto_reload=False
    )
    templates.filters |= {
        "prose": _prose,
        "maths": lambda latex: Markup(maths(latex, offline=True)),
        "g": lambda number: f"{round(number, 2):g}",
        "marks": lambda number: f"{number:g} mark{'s' * (number != 1)}",
        "when": lambda moment: time.strftime("%d %b %Y, %H:%M", time.localtime(moment)).lstrip("0"),
        "most": lambda questions: sum(question.marks for question in questions),
        "span": _span,
        "counted": counted,
    }
    templates.globals |= {"controls": controls, "letters": letters, "topic_titles": TOPIC_TITLES}
    return templates


def screen(template: str, **content: Any) -> str:
    """A whole screen."""
    return _templates().get_template(f"{template}.html").render(content)


def piece(macro: str, *content: Any) -> str:
    """One of the pieces in pieces.html."""
    return str(getattr(_templates().get_template("pieces.html").module, macro)(*content))


@cache
def style() -> str:
    """The page's style sheet."""
    return (FOLDER / "page.css").read_text(encoding="utf-8")


def standalone(template: str, **content: Any) -> str:
    """A screen as the output of a cell, with no kernel behind it."""
    return f'<style>{style()}</style><div class="clinedu-page mathjax_ignore">{screen(template, **content)}</div>'
