"""What strict nbval cannot see."""

import re

import nbformat
import pytest
from shared_material import ROOT

LESSONS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_lesson_was_run_from_top_to_bottom_and_checks_itself(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not [output for cell in cells for output in cell.outputs if output.get("name") == "stderr"]
    assert re.search(r"assert |confirm\(|check_\w+\(", "\n".join(cell.source for cell in cells))
    assert path.stat().st_size < 700_000
