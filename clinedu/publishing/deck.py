"""A lesson as slides, in one file."""

from pathlib import Path

from clinedu.documents import course, markup
from clinedu.documents.pages import page
from clinedu.errors import InputError, listing
from clinedu.publishing import lessons

_MADE_BY = '<meta name="generator" content="clinedu slides">'


def slides(lesson: str | int | Path, out: str | Path | None = None, *, code: bool = True) -> Path:
    """Write a lesson as slides, and return the file.

    `lesson` is a name or number from the course, or the path of any notebook. Nothing is run: its stored
    outputs are shown. `out` is by default its name with .html, here. `code` says whether the code shows at first.
    """
    path = _found(str(lesson))
    target = Path(out or f"{path.stem}.html")
    if target.exists() and _MADE_BY.encode() not in target.read_bytes():
        raise InputError(f"{target} exists, and is not a set of slides. Move it, or name another file with --out.")
    body = "".join(f"<section>{slide}</section>" for slide in _divided(lessons.blocks(path)))
    if not body:
        raise InputError(f"{path} has nothing to show.")
    if faults := markup.faults(body):
        raise InputError(f"{path} holds LaTeX that cannot be typeset offline: {listing(faults)}.")
    style, script = (Path(__file__).with_suffix(end).read_text(encoding="utf-8") for end in (".css", ".js"))
    main = "<main>" if code else '<main class="no-code">'
    head = f"{_MADE_BY}<style>{' '.join(lessons.CODE_STYLE)}{style}</style>"
    target.parent.mkdir(parents=True, exist_ok=True)
    whole = page(path.stem, f"{main}{body}</main><footer></footer><script>{script}</script>", head=head)
    target.write_text(whole, encoding="utf-8")
    return target


def _found(lesson: str) -> Path:
    if Path(lesson).is_file():
        return Path(lesson)
    named = {path.stem: path for path in sorted(course.ROOT.glob("notebooks/*.ipynb"))}
    for name, path in named.items():
        if lesson.removesuffix(".ipynb").casefold() == name or lesson.zfill(2) == name[:2]:
            return path
    raise InputError(f"There is no file or lesson called {lesson}. The lessons are {listing(named, 30)}.")


def _divided(blocks: list[lessons.Block]) -> list[str]:
    """A slide is a piece of text with the code that follows it, as far as one result. It repeats the last heading."""
    made: list[str] = []
    heading, previous = "", ""
    for kind, html in blocks:
        if kind == "text" and html.startswith(("<h1", "<h2", "<h3")):
            heading = html[: html.index("</h") + 5]
            made.append(html)
        elif not made or kind == "text" or (kind, previous) == ("code", "output"):
            made.append(heading + html)
        else:
            made[-1] += html
        previous = kind
    return made
