"""Every question over 20 seeds, and the sheets that are written from them."""

import pytest
from a_student import Tab
from shared_material import ROOT

from clinedu import exercises
from clinedu.exercises import catalogue
from clinedu.exercises.course_pages import TITLES, ids_of
from clinedu.exercises.sheet_files import course_sheets

SHEETS = sorted(ROOT.glob("exercises/*.ipynb"))


@pytest.mark.parametrize("id", exercises.bank())
def test_question_passes_verification(id):
    assert exercises.verify(id, seeds=20) == []
    assert (ROOT / "notebooks" / f"{exercises.get(id).lesson}.ipynb").exists()


def test_sheets_have_not_drifted():
    written = course_sheets()
    stale = [path.name for path in SHEETS if path.read_text(encoding="utf-8") != written.get(path.name)]
    assert not stale and len(written) == len(SHEETS), "Run: python tools/write_sheets.py"
    assert {id for name in TITLES for id in ids_of(name)} == set(exercises.bank())


@pytest.mark.parametrize("name", TITLES)
def test_page_filled_with_the_model_answers_scores_full_marks(name):
    tab, out_of = Tab(exercises.open_page(name)), 0
    if name not in catalogue.TOPICS:
        tab.do("start")
    for id in ids_of(name):
        tab.open(id)
        for label, part in exercises.get(id).parts.items():
            assert f"({label})" not in tab.words or part.kind == "function"
            if part.kind != "written":
                out_of += part.marks
                tab.fill_in(part, part.typed(part.answer))
    if name not in catalogue.TOPICS:
        tab.do("hand_in")
    assert exercises.Progress().summary().summary()["marks"].sum() == out_of > 0
