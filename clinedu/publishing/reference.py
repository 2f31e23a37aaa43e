"""The API reference, from the public names and their docstrings."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from html import escape
from types import FunctionType, ModuleType
from typing import Any

import sympy as sp

from clinedu.documents.markup import maths, rendered


def reference(module: ModuleType, faults: list[str]) -> str:
    """The page of a package or module. Each public name that lacks a docstring is added to `faults`."""
    heading = f"<h1>{module.__name__}</h1>{_described(module.__doc__ or '')}"
    return heading + "".join(_entries(module, module.__name__.removeprefix("clinedu").lstrip("."), faults))


def _entries(module: ModuleType, prefix: str, faults: list[str]) -> Iterator[str]:
    listed = getattr(module, "__all__", None)
    for name in listed or [name for name in vars(module) if not name.startswith("_")]:
        value, full = getattr(module, name), f"{prefix}.{name}".lstrip(".")
        if isinstance(value, ModuleType):
            if listed and prefix:
                yield f"<h2>{full}</h2>{_described(value.__doc__ or '')}"
                yield from _entries(value, full, faults)
        elif isinstance(value, sp.Expr):
            if value.args and not isinstance(value, sp.IndexedBase | sp.Indexed | sp.Idx):
                typeset = maths(sp.latex(value).replace(r"\limits", ""), offline=True, block=True)
                yield f'<p id="{full}"><code>{name}</code></p>{typeset}'
        elif callable(value) and (listed or getattr(value, "__module__", None) == module.__name__):
            yield f'<h3 id="{full}">{full}</h3>{_entry(name, value, full, faults)}'
            if inspect.isclass(value):
                members = "".join(_entry(key, member, f"{full}.{key}", faults) for key, member in _members(value))
                yield f'<div class="aside">{members}</div>' * bool(members)


def _members(kind: type) -> Iterator[tuple[str, Any]]:
    """The public methods and properties that are ours, inherited ones too. `_documented` can narrow them."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("clinedu") and not issubclass(kind, sp.Basic)]
    for name, member in sorted({name: member for base in ours[::-1] for name, member in vars(base).items()}.items()):
        public = name in getattr(kind, "_documented", [name]) and not name.startswith("_")
        if public and isinstance(member, FunctionType | classmethod | property | cached_property):
            yield name, getattr(kind, name)


def _entry(name: str, value: Any, full: str, faults: list[str]) -> str:
    if not (doc := inspect.getdoc(value)):
        faults.append(f"{full} has no docstring.")
    try:
        given = (
            p.replace(annotation=p.empty) for p in inspect.signature(value).parameters.values() if p.name != "self"
        )
        call = re.sub(r" at 0x\w+", "", str(inspect.Signature(list(given))))
    except (TypeError, ValueError):  # a property, or an exception
        call = ""
    return f"<pre><b>{name}</b>{escape(call)}</pre>{_described(doc or '')}"


def _described(docstring: str) -> str:
    """A numpydoc docstring as HTML."""
    text = re.sub(r"^(\w[\w ]*)\n-{3,}\n", r"**\1**\n\n", docstring, flags=re.MULTILINE)
    html = []
    for paragraph in text.split("\n\n"):
        if paragraph.lstrip().startswith(">>>"):
            html.append(f"<pre>{escape(paragraph)}</pre>")
        elif entries := re.findall(r"^(\S.*)\n((?: {4}.*\n?)+)", paragraph, re.MULTILINE):
            rows = (f"<dt><code>{escape(term)}</code><dd>{_words(meaning)}" for term, meaning in entries)
            html.append(f"<dl>{''.join(rows)}</dl>")
        else:
            html.append(f"<p>{_words(paragraph)}</p>")
    return "".join(html)


def _words(text: str) -> str:
    return rendered(" ".join(text.split()).replace("$", r"\$"), offline=True, inline=True)
