"""What every notebook that the project writes has in common."""

import json
from typing import Any

METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def markdown(source: str) -> dict[str, Any]:
    """A Markdown cell."""
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(source: str, *, folded: bool = False) -> dict[str, Any]:
    """A code cell that has not been run. JupyterLab shows only the first line of a `folded` one."""
    metadata = {"jupyter": {"source_hidden": True}} if folded else {}
    return {"cell_type": "code", "execution_count": None, "metadata": metadata, "outputs": [], "source": source}


def notebook(cells: list[dict[str, Any]], **metadata: Any) -> str:
    """The text of a notebook file, which is the same whenever its cells are."""
    numbered = [
        cell | {"id": f"cell-{k}", "source": cell["source"].splitlines(keepends=True)} for k, cell in enumerate(cells)
    ]
    content = {"cells": numbered, "metadata": METADATA | metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
