"""Run lessons in place, so that their stored outputs are current: python tools/run_lessons.py FILE..."""

import sys
from pathlib import Path
from time import perf_counter

import nbformat
from nbclient import NotebookClient

from clinedu.documents.notebooks import METADATA

for path in map(Path, sys.argv[1:]):
    notebook = nbformat.read(path, as_version=4)
    began = perf_counter()
    NotebookClient(notebook, record_timing=False, store_widget_state=False, coalesce_streams=True).execute(
        cwd=path.parent
    )
    notebook.metadata = METADATA
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {key: value for key, value in cell.metadata.items() if key == "tags"}
        for output in cell.get("outputs", []):
            # A stored widget has no kernel behind it, and would show as an error.
            if output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None):
                output.data["text/plain"] = "Run this cell to use the widget."
    nbformat.write(notebook, path)
    print(f"{path}: {perf_counter() - began:.1f} s, {path.stat().st_size // 1000} kB")
