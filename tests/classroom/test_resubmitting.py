"""Which of a student's files counts, and what becomes of text outside the answer cells."""

import json
import os
import shutil

import pytest
from a_class import BEN, ESSAY, FORMULA, LUKASZ, NUMBER, ZOE, Course, rows

from clinedu.exercises import Attempt, cells

NM = "not marked"


def test_a_file_seen_before_changes_nothing(course):
    before = course.snapshot()
    shutil.make_archive(course.home / "again", "zip", course.home, "in")
    for path in ("in", "again.zip"):
        assert "No total changed" in course.run("mark", course.home / path)
    assert course.snapshot() == before


def test_a_late_script_costs_one_script(course, monkeypatch):
    judged, answer = [], Attempt.answer
    monkeypatch.setattr(Attempt, "answer", lambda self, *given: judged.append(given) or answer(self, *given))
    pages = {path: path.stat().st_mtime_ns for path in course.folder.glob("marks/feedback/*")}
    course.hand_in(course.work(BEN).type(FORMULA, "T/d"), "in/late.ipynb")
    assert len(judged) == 2
    assert [path.name for path in pages if path.stat().st_mtime_ns != pages[path]] == ["0107-Ben-Okafor.html"]


def test_the_same_answer_to_the_same_numbers_is_judged_once(tmp_path, monkeypatch):
    course = Course(tmp_path)
    course.edit("rate.py", "rng.integers(11, 60)", "20")
    course.list_class(*(f"{id}," for id in range(5)))
    course.assign()
    judged, answer = [], Attempt.answer
    monkeypatch.setattr(Attempt, "answer", lambda self, *given: judged.append(given) or answer(self, *given))
    for id in "0123":
        course.work(id).save(tmp_path / f"in/{id}.ipynb")
    course.hand_in(course.work("4").type(NUMBER, "9"), "in/4.ipynb")
    assert len(judged) == 4 and [course.gradebook[id][NUMBER] for id in "01234"] == list("11110")


def test_a_resubmission_is_reported_and_a_hand_mark_returns_with_its_answer(course):
    said = course.hand_in(course.work(ZOE).type(ESSAY, "Second thoughts."), "late/a.ipynb")
    assert "Zoë Adler (0042): 6 of 6 -> 3 of 6 so far (marked file 4 (a.ipynb): rate.essay 3 -> not marked)" in said
    assert "since you gave 3 of 3 and the comment “Well put.”" in course.listed(ZOE, ESSAY)["why"]
    assert "come again" not in course.run("mark", course.home / "in")
    os.utime(path := course.home / "in/0042.ipynb", (path.stat().st_mtime + 60,) * 2)
    assert "has come again" in course.run("mark", course.home / "in")
    assert course.listed(ZOE, ESSAY)["answer"] == "Second thoughts."
    course.enter({(ZOE, ESSAY): "1"})
    assert "4 of 6 -> 6 of 6" in course.run("choose", 1)
    assert course.listed(ZOE, ESSAY)["comment"] == "Well put."
    course.hand_in(course.work(ZOE).type(ESSAY, "Second thoughts.").type(FORMULA, "d / T"), "later/a.ipynb")
    assert course.totals == ["4", "5", "4"]
    history = [row["after"] for row in rows(course.folder / "marks/changes.csv") if row["id"] == ZOE]
    assert history == ["3 of 6 so far", "6 of 6", "3 of 6 so far", "4 of 6", "6 of 6", "4 of 6"]


def test_a_blank_or_emptier_file_waits_and_can_be_laid_over_the_first(course):
    (course.home / "late").mkdir()
    shutil.copy(course.folder / "notebooks/0107-Ben-Okafor.ipynb", course.home / "late/b.ipynb")
    said = course.hand_in(course.work(ZOE).type(FORMULA, "T/d").type(NUMBER, "").type(ESSAY, "-"), "late/a.ipynb")
    assert "File 4 (a.ipynb) waits. It is emptier" in said and "File 5 (b.ipynb) waits. It is blank" in said
    assert course.totals == ["6", "5", "4"] and "Every part is marked" not in course.run("mark")
    course.hand_in(course.work(ZOE).type(FORMULA, "T/d").type(NUMBER, "").type(ESSAY, ""), "late/c.ipynb")
    course.run("choose", 1, 6)
    assert "Every part is marked" in course.run("choose", 5, "--ignore")
    assert course.totals == ["4", "5", "4"]
    course.run("choose", 5)
    assert course.totals == ["4", "0", "4"]


def test_downloads_marked_in_the_wrong_order(course):
    course.work(ZOE).type(FORMULA, "T/d").save(path := course.home / "earlier/a.ipynb")
    os.utime(path, (path.stat().st_mtime - 3600,) * 2)
    assert "earlier date" in course.run("mark", path.parent) and course.totals == ["6", "5", "4"]


def test_marking_the_handouts_by_mistake(course):
    before = course.snapshot()
    assert "Passed over 3 blank notebooks" in course.run("mark", course.folder / "notebooks")
    assert course.snapshot() == before


@pytest.mark.parametrize(
    "name",
    ["Ben Okafor_881_assignsubmission_file/0042-Zoë-Adler", "okaforben_late_5_6_w", "107", "w_0107_attempt", "", "?"],
)
def test_a_file_made_from_a_classmates_waits(course, name):
    work = course.work(ZOE).type(ESSAY, "Ben's new essay.").type(FORMULA, "T/d")
    if name == "?":
        work.notebook["metadata"]["clinedu"]["student"] = BEN
    elif not name:
        work.notebook["cells"][0]["source"] = "".join(work.notebook["cells"][0]["source"]).replace(
            "Zoë Adler", "Ben Okafor"
        )
    assert "says Ben Okafor (0107)" in course.hand_in(work, f"late/{name.strip('?') or 'a'}.ipynb")
    assert course.totals == ["6", "5", "4"] and "--for" in course.run("choose", 4, code=2)
    course.run("choose", 4, "--for", "107")
    assert course.totals == ["6", NM, "4"] and "not the student's own" in course.listed(BEN, FORMULA)["answer"]
    assert "Ben&#39;s new" not in (course.folder / "marks/feedback/0042-Zoë-Adler.html").read_text(encoding="utf-8")


def test_a_file_that_counted_for_the_wrong_student_can_be_moved(course):
    course.hand_in(course.work(ZOE).type(ESSAY, "Ben's new essay."), "late/a.ipynb")
    assert "you gave their file to Ben" in course.run("choose", 4, "--for", BEN)
    assert course.totals == ["6", NM, "4"]


def test_two_files_that_come_together_show_no_essay_to_the_wrong_student(tmp_path):
    course = Course(tmp_path)
    course.work(ZOE).type(ESSAY, "Mine.").save(tmp_path / "in/a.ipynb")
    assert "2 files to choose" in course.hand_in(course.work(ZOE).type(ESSAY, "Another's."), "in/b.ipynb")
    assert "Another" not in (course.folder / "marks/feedback/0042-Zoë-Adler.html").read_text(encoding="utf-8")
    course.run("choose", 2, "--for", BEN)
    assert course.listed(ZOE, ESSAY)["answer"] == "Mine."


def test_a_copy_of_a_classmates_file_does_not_hold_up_theirs(tmp_path):
    course = Course(tmp_path)
    course.work(LUKASZ).save(tmp_path / "in/Ben Okafor/w.ipynb")
    course.hand_in(course.work(LUKASZ), "in/Łukasz Nowak/w (1).ipynb")
    assert course.gradebook[LUKASZ]["so far"] == "3" and "waits" in course.gradebook[BEN]["note"]


def test_strays_are_remembered_and_every_file_can_be_had_back(course):
    (course.home / "odd").mkdir()
    (course.home / "odd/scan.pdf").write_bytes(b"%PDF\xff")
    bare = {"cells": [{"source": "%%answer rate formula\nd/T"}]}
    (course.home / "odd/new.ipynb").write_text(json.dumps(bare))
    course.run("mark", course.home / "odd")
    assert "scan.pdf" in course.hand_in(course.work(BEN), "late/b.ipynb")
    assert "cannot be marked" in course.run("choose", 5, "--for", ZOE, code=2)
    course.run("choose", 1, 4, "--for", ZOE)
    assert course.totals[0] == "6" and "0042.ipynb: counts" in course.run("files", ZOE)
    course.run("files", "--save", course.home / "out")
    sent = {path.read_bytes() for name in ("in", "odd", "late") for path in (course.home / name).iterdir()}
    assert {path.read_bytes() for path in (course.home / "out").iterdir()} == sent


def test_a_paper_code_cannot_be_worked_out(tmp_path):
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    one, other = (Course(tmp_path / name).work(ZOE).student for name in "ab")
    assert one.values == other.values and one.code != other.code


def _cell(work, offset):
    return work.notebook["cells"][work.notebook["cells"].index(work.cells[FORMULA]) + offset]


def _append(cell, text):
    cell["source"] = "".join(cell["source"]) + text


ELSEWHERE = {
    "above the header": lambda w: _cell(w, 0).update(source="d/T\n" + cells.blank_cell("rate", "formula")),
    "on the header's line": lambda w: w.add("%%answer rate formula d/T", after=FORMULA),
    "under a mistyped header": lambda w: w.add("%%answer rate formla\nd/T", after=ESSAY),
    "in the prompt": lambda w: _append(_cell(w, -1), "\n\nd/T"),
    "at the end of the prompt's line": lambda w: _append(_cell(w, -1), " d/T"),
    "in the statement": lambda w: _append(_cell(w, -2), "\nd/T"),
    "in the first cell": lambda w: _append(w.notebook["cells"][0], "\nd/T"),
    "in a fence": lambda w: w.type(FORMULA, "```d/T```"),
    "at the end": lambda w: w.add("d/T", after=ESSAY, kind="markdown"),
    "across two cells": lambda w: w.type(FORMULA, "2").add("times d/T / 2", after=FORMULA),
    "in a correction": lambda w: w.type(FORMULA, "T/d").add("Sorry, d/T", after=FORMULA),
    "in a comment": lambda w: w.type(FORMULA, "T/d  # or d/T"),
    "in a call": lambda w: w.add('sheet.answer("rate", "formula", "d/T")', after=NUMBER),
}


@pytest.mark.parametrize("where", ELSEWHERE)
def test_an_answer_typed_anywhere_reaches_the_marker(tmp_path, where):
    course = Course(tmp_path)
    ELSEWHERE[where](work := course.work(ZOE).type(FORMULA, ""))
    course.hand_in(work, "in/a.ipynb")
    assert (course.gradebook[ZOE][FORMULA], course.gradebook[ZOE][NUMBER]) == (NM, "1")
    assert "d/T" in course.listed(ZOE, FORMULA)["answer"]


def test_what_was_printed_on_any_draft_of_the_paper_is_not_taken_for_an_answer(tmp_path):
    course = Course(tmp_path)
    work = course.work(ZOE).type(FORMULA, "T/d")
    course.edit("rate.py", "Estimate the rate.", "Estimate the death rate.")
    course.assign()
    course.hand_in(work, "in/a.ipynb")
    assert course.gradebook[ZOE][FORMULA] == "0"


def test_the_marker_sees_what_is_below_and_a_zero_reopens_for_new_text(course):
    work = course.work(ZOE).type(FORMULA, "T/d").type(ESSAY, "See below.").add("Age matters.", after=ESSAY)
    course.hand_in(work, "late/a.ipynb")
    assert "Age matters." in course.listed(ZOE, ESSAY)["answer"]
    course.enter({(ZOE, FORMULA): "0", (ZOE, ESSAY): "1"})
    assert course.totals[0] == "2"
    course.hand_in(work.add("For the first part, d/T", after=NUMBER), "late/b.ipynb")
    assert (course.gradebook[ZOE][FORMULA], course.gradebook[ZOE][ESSAY]) == (NM, "1")
    course.enter({(ZOE, FORMULA): "0"})
    assert course.totals[0] == "2"


def test_an_id_that_is_also_the_course_number_holds_nobody_up(tmp_path):
    course = Course(tmp_path)
    course.list_class(*(f"{id}," for id in range(101, 106)))
    course.assign()
    for id in range(101, 106):
        course.work(str(id)).save(tmp_path / f"in/Statistics 101/{id}.ipynb")
    course.work("102").type(FORMULA, "T/d").save(tmp_path / "in/Statistics 101/103 again.ipynb")
    assert "1 file to choose" in course.run("mark", tmp_path / "in")
    assert [row["so far"] for row in course.gradebook.values()][:5] == ["3"] * 5
