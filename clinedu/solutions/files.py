"""The text of a solution in a file."""

import json
import re
from pathlib import Path

from clinedu.documents.storage import read_text
from clinedu.errors import InputError, require_choice


def solution_in(path: Path) -> str:
    """The text of a .md, .txt or .tex file, or of a notebook's Markdown and ``%%solution`` cells."""
    kind = path.suffix.lower()
    require_choice("A solution's file name ending", kind, (".md", ".tex", ".txt", ".ipynb"))
    text = read_text(path, 25_000_000, "Save it as UTF-8.")
    if kind == ".tex":  # without its preamble and comments, whose lines are kept so that the numbers stay true
        text = re.sub(r"(?<!\\)%.*", "", text)
        return re.sub(r"(?s)\A.*\\begin\{document\}|\\end\{document\}.*", lambda part: "\n" * part[0].count("\n"), text)
    if kind != ".ipynb":
        return text
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a notebook. Open it in JupyterLab, and save it again.") from None
    sources = (source for kind, source in cells if kind == "markdown" or source.startswith("%%solution"))
    return "\n\n".join(re.sub(r"\A%%solution.*\n?", "", source) for source in sources)
