"""Folders that release 0.1.0 wrote.

`term` is a simulated class of eight, with hand marks, an override, follow-through, a resubmission, a damaged file,
answers outside their cells, and a mark typed in review.csv but not yet taken up. Its HTML pages are left out.
`bare` has no gradebook.
"""

import json
import os
import shutil
import zipfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from a_class import BEN, ESSAY, FORMULA, LUKASZ, ZOE, Course, rows, write_rows

from clinedu import classroom
from clinedu.exercises import Attempt

SAMPLES = Path(__file__).with_name("format-1")


@pytest.fixture
def old(tmp_path):
    course = Course(Path(shutil.copytree(SAMPLES / "term", tmp_path / "term")))
    source = json.loads((course.folder / "assignment.json").read_bytes())["questions"][0]["source"]
    (course.home / "rate.py").write_text(source)
    course.edit("w/marks/marks.json", '"strays":[]', '"strays":["notes.pdf: It is not a notebook."]')
    with zipfile.ZipFile(course.home / "download.zip") as download:  # git keeps no dates
        marked = datetime(*download.infolist()[0].date_time).timestamp() + 3600
    os.utime(course.folder / "marks/marks.json", (marked, marked))
    return course


def marks(gradebook):
    return {id: {name: cell for name, cell in row.items() if name != "note"} for id, row in gradebook.items()}


@pytest.fixture
def expected(old):
    shown = marks(old.gradebook)
    shown[LUKASZ] |= {ESSAY: "2", "so far": "8.5", "total": "8.5"}
    return shown


@pytest.mark.parametrize("checker", ["as it is", "another"])
def test_every_mark_is_as_the_gradebook_shows_it(old, expected, checker, monkeypatch):
    if checker == "another":
        answer = Attempt.answer
        monkeypatch.setattr(Attempt, "answer", lambda *given: replace(answer(*given), state="partial", earned=0.5))
    said = old.run("mark")
    assert "Zoë" not in said
    assert marks(old.gradebook) == expected
    assert "6.5 of 11 so far -> 8.5 of 11" in said and "notes.pdf" in said and "cut short" in said
    assert old.listed(ZOE, ESSAY)["comment"] == "Well put." and "“Say more.”" in old.listed("0518", ESSAY)["why"]
    assert "Sorry, d/T" in old.listed("0311", FORMULA)["answer"]
    feedback = (old.folder / "marks/feedback/0107-Ben-Okafor.html").read_text(encoding="utf-8")
    assert ("That is the mean" in feedback) == (checker == "as it is")
    assert "rate.formula 0 -> not marked" in old.run("remark", answer="n\n") and marks(old.gradebook) == expected


def test_the_first_download_and_the_old_list_undo_nothing(old, expected):
    stale = rows(old.review)
    said = old.run("mark", old.home / "download.zip")
    assert marks(old.gradebook) == expected and said.count("notes.pdf") == 1
    assert "may be older" in old.gradebook["0518"]["note"] and "other text" in old.gradebook["0412"]["note"]
    assert not old.gradebook[ZOE]["note"]
    old.enter({(BEN, ESSAY): "1"})
    assert "onflict" not in old.enter({("0518", ESSAY): "3"}, stale)
    assert [old.gradebook[id][ESSAY] for id in (BEN, "0518")] == ["1", "3"]


def test_old_papers_can_still_be_handed_in_and_assigned(old, expected):
    work = old.work("0733").type(FORMULA, "T")
    old.assign()
    assert marks(old.gradebook) == expected and len(list(old.folder.glob("notebooks/*"))) == 8
    old.hand_in(work, "late/ida.ipynb")
    assert old.gradebook["0733"][FORMULA] == "0"


def test_a_gradebook_that_a_spreadsheet_saved(old, expected):
    table = [row | {"id": id.lstrip("0")} for id, row in old.gradebook.items()]
    write_rows(
        old.folder / "marks/gradebook.csv",
        [row | {"rate.value": row["rate.value"].replace(".", ",")} for row in table],
        delimiter=";",
    )
    old.run("mark")
    assert marks(old.gradebook) == expected


def test_marks_that_were_reweighted_after_the_last_run_keep_their_old_worth(old, expected):
    old.edit("w/assignment.json", '"marks":{}', '"marks":{"rate":{"essay":6,"formula":1}}')
    assert "was mended" in old.run("mark") and marks(old.gradebook)[BEN] == expected[BEN]
    old.run("remark", "--yes")
    assert (old.gradebook[BEN][ESSAY], old.gradebook[ZOE][FORMULA]) == ("5", "1")


def test_a_folder_that_a_refused_assign_broke_can_be_mended(old, expected):
    old.edit("w/assignment.json", "def question(deaths)", "def question(events)")
    old.run("mark", code=2)
    old.assign()
    assert marks(old.gradebook) == expected


def test_a_refused_command_leaves_format_1_as_it_is(old):
    before = old.snapshot()
    old.run("choose", 99, code=2)
    assert "counts" in old.run("files") and old.snapshot() == before


@pytest.mark.parametrize("name", ["assignment.json", "marks/marks.json"])
def test_a_later_format_is_refused_and_left_alone(old, name):
    old.edit(f"w/{name}", '"format":1', '"format":3')
    before = old.snapshot()
    assert "Upgrade" in old.run("mark", code=2) and old.snapshot() == before


def test_without_a_gradebook_the_answers_are_marked_afresh(tmp_path):
    report = classroom.mark(shutil.copytree(SAMPLES / "bare", tmp_path / "week-3"))
    assert [(str(row.student), row.so_far) for row in report.rows] == [
        ("Zoë Adler (0042)", 7),
        ("Ben Okafor (0107)", 8.5),
    ]
    assert report.rows[1].outcomes["attack-rate.estimate"].comment == "Close the bracket."
    assert "marked afresh" in repr(report)
