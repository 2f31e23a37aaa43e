"""review.csv in the hands of two markers, a spreadsheet and a hostile student."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from a_class import BEN, ESSAY, FORMULA, LUKASZ, NUMBER, ZOE, Course, rows, write_rows

from clinedu.classroom import intake, views

NM = "not marked"


@pytest.fixture
def unmarked(tmp_path):
    course = Course(tmp_path)
    for id in (ZOE, BEN, LUKASZ):
        course.work(id).save(tmp_path / f"in/{id}.ipynb")
    course.run("mark", tmp_path / "in")
    return course


def test_two_markers_copies_add_up_and_conflicts_are_shown(unmarked):
    course, blank = unmarked, rows(unmarked.review)
    course.enter({(ZOE, ESSAY): {"mark": "3", "comment": "Good."}, (BEN, ESSAY): "2"}, blank)
    second = course.filled({(BEN, ESSAY): {"mark": "0", "comment": "Poor."}, (LUKASZ, ESSAY): "1"}, blank)
    write_rows(course.home / "kim.csv", second)
    said = course.run("mark", "--review", course.home / "kim.csv")
    assert "Conflict: 2 of 3 stands, but kim.csv gave 0 of 3" in said and course.totals == ["6", "5", "4"]
    assert (course.listed(ZOE, ESSAY)["comment"], course.listed(BEN, ESSAY)["comment"]) == ("Good.", "")
    assert "1 conflict" in course.run("mark")
    assert "onflict" not in course.enter({(BEN, ESSAY): "2"})
    assert "onflict" not in course.run("mark", "--review", course.home / "kim.csv")


def test_an_old_list_does_not_bring_back_an_old_mark(course):
    old = rows(course.review)
    course.enter({(ZOE, ESSAY): {"mark": "1", "comment": "On reflection, no."}})
    assert "onflict" not in course.enter({(BEN, ESSAY): "0"}, old)
    assert course.totals == ["4", "3", "4"] and course.listed(ZOE, ESSAY)["comment"] == "On reflection, no."


@pytest.mark.parametrize("kept", [None, ("id", "part", "mark", "answer"), ("id", "part", "mark")])
def test_a_mark_never_lands_on_an_answer_that_its_marker_did_not_see(course, kept):
    old = course.filled({(ZOE, ESSAY): "2", (ZOE, FORMULA): "1"})
    course.hand_in(course.work(ZOE).type(ESSAY, "New.").type(FORMULA, "T/d"), "late/a.ipynb")
    said = course.enter({}, [{name: row.get(name) for name in kept} for row in old] if kept else old)
    assert [course.gradebook[ZOE][part] for part in (FORMULA, ESSAY)] == ["0", NM]
    assert ("may be about another answer" if kept else "since the answer has changed") in said
    if not kept:
        course.run("choose", 1)
        assert course.totals[0] == "4"


def test_only_the_word_clear_takes_a_mark_back(course):
    assert "erases nothing" in course.enter({(ZOE, ESSAY): {"mark": "", "comment": ""}, (BEN, NUMBER): "0"})
    assert course.totals == ["6", "4", "4"] and course.listed(ZOE, ESSAY)["comment"] == "Well put."
    course.enter({(ZOE, ESSAY): {"mark": "Clear", "comment": "clear"}, (BEN, NUMBER): "clear"})
    assert course.totals == [NM, "5", "4"] and course.listed(ZOE, ESSAY)["comment"] == ""


def test_a_row_added_to_an_empty_list_is_about_the_present_answer(tmp_path):
    course = Course(tmp_path)
    course.hand_in(course.work(ZOE).type(ESSAY, ""), "in/a.ipynb")
    course.hand_in(course.work(ZOE).type(ESSAY, "").type(FORMULA, "T/d"), "in/b.ipynb")
    assert not rows(course.review)
    course.review.write_bytes(course.review.read_bytes() + b"42,,rate.formula,1.5\n")
    course.run("mark")
    assert course.totals[0] == "2.5"


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("inner", ",;\t|")
def test_nothing_a_student_types_affects_how_the_list_is_read(course, separator, inner):
    essay = 'Well.\nid;part;mark;a;b;c;d;e;f;g;h;i;j;k\n0200;rate.formula;0\n"\r\x00\ud800 sep=;'.replace(";", inner)
    course.hand_in(course.work(ZOE).type(ESSAY, essay + '"' * 200_000), "late/a.ipynb")
    course.enter({(ZOE, ESSAY): "1"}, delimiter=separator)
    assert course.totals == ["4", "5", "4"]
    with course.review.open(encoding="utf-8-sig", newline="") as file:
        headless = list(csv.reader(file))[1:]
    with course.review.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(headless)
    assert "no header row" in course.run("mark", code=2)


def test_a_list_among_the_submissions_is_only_a_stray(course):
    (course.home / "late").mkdir()
    write_rows(course.home / "late/review.csv", course.filled({(LUKASZ, ESSAY): "3"}))
    assert "not a notebook" in course.run("mark", course.home / "late") and course.totals == ["6", "5", "4"]
    assert "--review" in course.run("mark", course.home / "late/review.csv", code=2)


def test_an_unclosed_quotation_mark_swallows_no_marks(course):
    course.review.write_text('id,part,mark,comment\n42,rate.value,0,"So\n107,rate.value,0,\n')
    assert "row 2 never ends" in course.run("mark", code=2)


@pytest.mark.parametrize(("module", "step"), [(intake, "take_in"), (views, "set_aside"), (views, "write_atomically")])
def test_a_list_that_is_saved_during_a_run_is_not_lost(unmarked, monkeypatch, module, step):
    course, real = unmarked, getattr(module, step)
    saves = [course.filled({(BEN, ESSAY): "2"})]

    def saving_first(*arguments, **options):
        if saves:
            write_rows(course.review, saves.pop())
        return real(*arguments, **options)

    monkeypatch.setattr(module, step, saving_first)
    assert "saved while this ran" in course.enter({(ZOE, ESSAY): "3"})
    course.run("mark")
    assert course.totals == ["6", "5", NM] and len(list(course.folder.glob("marks/review*"))) == 1


def test_files_that_a_spreadsheet_holds_open(unmarked, monkeypatch):
    """As on Windows, where such a file can be read, and cannot be replaced, renamed or deleted."""
    course = unmarked

    def guarded(real):
        def call(*paths, **options):
            if {Path(path).name for path in paths} & {"review.csv", "gradebook.csv"}:
                raise PermissionError(13, "The file is being used by another process")
            return real(*paths, **options)

        return call

    with monkeypatch.context() as held:
        for name in ("replace", "rename", "unlink"):
            held.setattr(os, name, guarded(getattr(os, name)))
        said = course.enter({(ZOE, ESSAY): "3"})
        assert "review-new-1.csv" in said and "gradebook-new-1.csv" in said and "-> 6 of 6" in said
        assert rows(course.folder / "marks/gradebook-new-1.csv")[0]["total"] == "6"
        spare = course.folder / "marks/review-new-1.csv"
        write_rows(spare, course.filled({(BEN, ESSAY): "2"}, rows(spare)))
        course.enter({(LUKASZ, ESSAY): "1"})
    course.run("mark")
    names = {path.name for path in (course.folder / "marks").iterdir()}
    assert names == {"review.csv", "gradebook.csv", "changes.csv", "report.html", "feedback"}
    assert course.totals == ["6", "5", "4"]


def test_an_edited_gradebook_is_kept(course):
    write_rows(course.folder / "marks/gradebook.csv", edited := [course.gradebook[ZOE] | {"total": "5"}])
    assert "gradebook-edited-1.csv" in course.run("mark")
    assert rows(course.folder / "marks/gradebook-edited-1.csv") == edited and course.totals == ["6", "5", "4"]


@pytest.mark.parametrize(
    "settings", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}]
)
def test_any_console_encoding(course, settings):
    write_rows(course.review, course.filled({(LUKASZ, ESSAY): "2"}))
    for arguments, words in ((["check", "x", "x"], b"Right"), (["mark", course.folder], b"ukasz Nowak (0200): 4 of")):
        command = [sys.executable, "-c", "from clinedu.cli import main; main()", *arguments]
        done = subprocess.run(command, capture_output=True, env=os.environ | settings)
        assert done.returncode == 0 and words in done.stdout, done.stderr
    assert "5 of 6" in (course.folder / "marks/feedback/0200-Łukasz-Nowak.html").read_text(encoding="utf-8")
