"""Every question over 20 seeds, and the sheets that are written from them."""

import json

import pytest
from shared_material import ROOT

from clinedu import exercises
from clinedu.exercises import catalogue, cells
from clinedu.exercises.sheet_files import course_sheets

SHEETS = sorted(ROOT.glob("exercises/*.ipynb"))


@pytest.mark.parametrize("id", exercises.bank())
def test_question_passes_verification(id):
    assert exercises.verify(id, seeds=20) == []
    assert (ROOT / "notebooks" / f"{exercises.get(id).lesson}.ipynb").exists()


def stored(path):
    """A sheet's code, and the numbers that it holds."""
    code = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    namespace = {}
    exec(code[0], namespace)
    return code[1:], namespace.get("sheet") or namespace["exam"]


def test_sheets_have_not_drifted_from_the_questions():
    written = course_sheets(ROOT / "exercises")
    stale = [path.name for path in SHEETS if path.read_text(encoding="utf-8") != written.get(path.name)]
    assert not stale and len(written) == len(SHEETS), "Run: python tools/write_sheets.py"


@pytest.mark.parametrize("path", SHEETS, ids=lambda path: path.stem)
def test_sheet_filled_with_the_model_answers_scores_full_marks(path):
    code, booklet = stored(path)
    asked, out_of = set(), 0
    for id, label, blank in (found for source in code for found in cells.answers_in(source)):
        part = booklet.question(id)[label]
        asked.add(id)
        assert not cells.typed_in(blank)
        if part.kind != "written":
            out_of += part.marks
            booklet.answer(id, label, cells.typed_in(part.typed(part.answer)))
    if isinstance(booklet, exercises.Exam):
        assert booklet.hand_in().total == out_of
    assert booklet.progress.summary().summary()["marks"].sum() == out_of > 0
    if path.stem in catalogue.TOPICS:
        assert asked == {id for id in exercises.bank(path.stem) if not id.startswith("mock")}
