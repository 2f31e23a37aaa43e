"""In a new kernel, a cell that needs the cells above it runs them first. ``clinedu lab`` loads this into each kernel.

That is done for two kinds of cell alone: a lesson's widget, and an answer cell or call that needs its first cell.
"""

import ast
import builtins
import re
from typing import Any

from clinedu.exercises import cells

_FIRST = "# Run this cell first."
_NEEDS_FIRST = re.compile(r"\s*(?:%%answer\b|(sheet|exam|paper)\.)")
_WIDGET_TAG = "nbval-ignore-output"


def _lacks_a_name(source: str, namespace: dict[str, Any]) -> bool:
    try:
        names = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)]
    except SyntaxError:
        return False
    known = {*namespace, *vars(builtins), *(name.id for name in names if isinstance(name.ctx, ast.Store))}
    return any(name.id not in known for name in names)


def _needed(source: str, shell: Any) -> list[str]:
    """The saved cells that have to run before this one can."""
    if needs := _NEEDS_FIRST.match(source):
        if needs[1] in shell.user_ns if needs[1] else shell.find_cell_magic("answer"):
            return []
        return [cell["source"] for cell in cells.saved_code() or () if cell["source"].startswith(_FIRST)][:1]
    if _lacks_a_name(source, shell.user_ns):
        saved = cells.saved_code() or []
        for k, cell in enumerate(saved):
            if cell["source"] == source and _WIDGET_TAG in cell.get("metadata", {}).get("tags", ()):
                return [above["source"] for above in saved[:k]]
    return []


def load_ipython_extension(shell: Any) -> None:
    """Watch each cell that is about to run."""
    from IPython.utils.capture import capture_output

    def prepare(info: Any) -> None:
        needed = _needed(info.raw_cell, shell) if info.store_history else []
        if len(needed) > 1:
            print("Running the cells above first.", flush=True)
        for source in needed:
            with capture_output():
                if not shell.run_cell(source).success:
                    break

    shell.events.register("pre_run_cell", prepare)
