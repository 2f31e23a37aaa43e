"""The lessons, questions, manual and API reference as a web site."""

import posixpath
import re
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

import clinedu
from clinedu.documents import course, markup
from clinedu.documents.pages import page
from clinedu.errors import InputError
from clinedu.exercises import sheet_files
from clinedu.exercises.question import Question
from clinedu.publishing import lessons
from clinedu.publishing.reference import reference

_MARKER = ".clinedu-site"
_LINK = re.compile(r'(?<=\s)(href|src)="(?!data:)([^"]*)"')


def site(folder: str | Path = "site", *, source: Path = course.ROOT) -> Path:
    """Write the site, and return its first page. A broken link or formula is an error, and nothing is then written."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError(f"{folder} holds other files, which could be overwritten. Name a new folder.")
    faults: list[str] = []
    bodies = _bodies(source, faults)
    pictures = {f"docs/{path.name}": path.read_bytes() for path in source.glob("docs/*.png")}
    bodies["index.html"] = _contents(bodies)
    bodies = {name: _LINK.sub(_relinked, body) for name, body in bodies.items()}
    for name, body in bodies.items():
        faults += [f"{name}: this cannot be typeset: {latex}" for latex in markup.faults(body)]
        faults += [f"{name}: this leads nowhere: {link}" for link in _broken(name, bodies, set(pictures))]
    if faults:
        raise InputError("\n".join(faults))
    files = {name: _page(name, body).encode() for name, body in bodies.items()} | pictures | {_MARKER: b""}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "index.html"


def _bodies(source: Path, faults: list[str]) -> dict[str, str]:
    bodies = {
        f"notebooks/{path.stem}.html": "".join(block.html for block in lessons.blocks(path))
        for path in sorted(source.glob("notebooks/*.ipynb"))
    }
    for name, (title, questions) in sheet_files.contents().items():
        bodies[f"exercises/{name}.html"] = lessons.text(f"# {title}") + "".join(map(_question, questions))
    for path in sorted(source.glob("docs/*.md")):
        bodies[f"docs/{path.stem}.html"] = lessons.text(path.read_text(encoding="utf-8"))
    for module in [clinedu, *(getattr(clinedu, name) for name in dir(clinedu))]:
        if isinstance(module, type(clinedu)):
            bodies[f"api/{module.__name__}.html"] = reference(module, faults)
    return bodies


def _question(question: Question) -> str:
    """A question, with each hint and solution folded away."""

    def folded(label: str, markdown: str) -> str:
        inside = markup.rendered(markdown, offline=True)
        return f'<details><summary>{label}</summary><div class="aside">{inside}</div></details>'

    html = [markup.rendered(question.heading(), offline=True)]
    for part in question.parts.values():
        helps = [
            *(folded(f"Hint {k}", hint) for k, hint in enumerate(part.hints, 1)),
            folded("Solution", part.worked()),
        ]
        html.append(f'<div class="part">{markup.rendered(part.markdown(), offline=True)}{"".join(helps)}</div>')
    return "".join(html)


def _title(body: str) -> str:
    found = re.search(r"<h1[^>]*>(.*?)</h1>", body, re.DOTALL)
    return unescape(re.sub(r"<[^>]*>", "", found[1])) if found else "clinedu"


def _contents(bodies: dict[str, str]) -> str:
    html = ["<h1>clinedu</h1><p>To run the lessons and have your answers checked, use <code>clinedu lab</code>.</p>"]
    for section, heading in {"notebooks": "Lessons", "exercises": "Questions", "docs": "Manual", "api": "API"}.items():
        links = (f'<li><a href="{n}">{escape(_title(body))}</a>' for n, body in bodies.items() if n.startswith(section))
        html.append(f'<h2 id="{heading.lower()}">{heading}</h2><ul>{"".join(links)}</ul>')
    return "".join(html)


def _relinked(link: re.Match[str]) -> str:
    return link[0] if urlsplit(link[2]).scheme else re.sub(r'\.(?:ipynb|md)(?=[#"])', ".html", link[0])


def _broken(name: str, bodies: dict[str, str], others: set[str]) -> list[str]:
    """The page's links that miss their page or heading, and anything that it would fetch from the network."""
    broken = []
    for attribute, link in _LINK.findall(bodies[name]):
        address = urlsplit(link)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), address.path)) if address.path else name
        if address.scheme:
            works = attribute == "href"
        elif address.fragment:
            works = f'id="{unquote(address.fragment)}"' in bodies.get(target, "")
        else:
            works = target in bodies or target in others
        broken += [link] * (not works)
    return broken


def _page(name: str, body: str) -> str:
    home = "../" * name.count("/") + "index.html"
    links = (f'<a href="{home}#{word.lower()}">{word}</a>' for word in ("Lessons", "Questions", "Manual", "API"))
    head = f"<style>{' '.join(lessons.CODE_STYLE)}</style>"
    return page(_title(body), f"<nav>{' · '.join(links)}</nav>{body}", head=head)
