"""Changes to the questions, the checker and the class, after marking has begun."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from a_class import BEN, ESSAY, FORMULA, LUKASZ, NUMBER, ZOE, rows, write_rows

from clinedu import classroom
from clinedu.exercises import Attempt


def test_a_mended_question_moves_no_mark_until_asked(course):
    course.edit("rate.py", 'answer="d/T"', 'answer="2 d/T"')
    said = course.assign()
    assert "Zoë Adler (0042): 6 of 6 -> 4 of 6 (rate.formula 2 -> 0)" in said and "Nothing was re-marked" in said
    assert "before 'rate' was mended" in course.run("mark", course.home / "in")
    for answer in ("n\n", ""):
        assert "6 of 6 -> 4 of 6" in course.run("remark", answer=answer) and course.totals == ["6", "5", "4"]
    assert "(re-marked: rate.formula 2 -> 0)" in course.run("remark", "rate", answer="y\n")
    assert course.totals == ["4", "3", "2"] and "was mended" not in course.run("mark")
    assert "changes no mark" in course.run("remark")


def test_an_answer_that_returns_after_a_re_mark_is_judged_afresh(course):
    course.hand_in(course.work(ZOE).type(FORMULA, "2 d/T"), "late/a.ipynb")
    course.edit("rate.py", 'answer="d/T"', 'answer="2 d/T"')
    course.assign()
    course.run("remark", "--yes")
    assert course.gradebook[ZOE][FORMULA] == "2"
    course.run("choose", 1)
    assert course.gradebook[ZOE][FORMULA] == "0"


def test_another_checker_moves_no_mark_until_asked_and_may_give_part_marks(course, monkeypatch):
    answer = Attempt.answer
    monkeypatch.setattr(Attempt, "answer", lambda *given: replace(answer(*given), state="partial", earned=0.25))
    course.hand_in(course.work(ZOE).type(ESSAY, f"The essay of {ZOE}.").type(NUMBER, "9"), "in/again.ipynb")
    assert course.totals == ["5.25", "5", "4"]
    assert "5 of 6 -> 2.5 of 6" in repr(classroom.remark(course.folder)) and course.totals == ["5.25", "5", "4"]
    classroom.remark(course.folder, accept=True)
    assert course.totals == ["3.5", "2.5", "1.5"]


def test_a_mark_keeps_what_it_was_out_of(course):
    course.list_class(f"{ZOE},Zoë Adler", "0300,On Paper")
    course.assign()
    course.enter({("0300", ESSAY): "1.5"})
    old = rows(course.review)
    course.edit("w.toml", '"rate.py"]\n', '"rate.py"]\n[marks]\nrate.essay = 6')
    assert "rate.essay 2 of 3 -> 4 of 6" in course.assign()
    assert [(row["so far"], row["out of"]) for row in course.gradebook.values()][:2] == [("6", "6"), ("1.5", "6")]
    course.run("remark", "--yes")
    assert [(row["so far"], row["out of"]) for row in course.gradebook.values()][:2] == [("9", "9"), ("3", "9")]
    course.enter({(LUKASZ, ESSAY): "2.5"}, old)
    assert [course.gradebook[id][ESSAY] for id in (BEN, LUKASZ)] == ["4", "5"]


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("rate.py", "def question(deaths):", "def question(events):\n    deaths = events", "deaths"),
        ("rate.py", 'Number("value"', 'Number("rate"', "Marking has begun"),
        ("rate.py", "marks=2", "marks=deaths", "same for every draw"),
        ("class.csv", BEN, "0170", "may be Ben Okafor (0107)"),
        ("class.csv", f"{BEN},Ben Okafor", "107,Someone Else", "may be Ben Okafor (0107)"),
    ],
)
def test_a_refused_assign_changes_nothing(course, name, old, new, words):
    course.edit(name, old, new)
    write_rows(course.review, course.filled({(ZOE, ESSAY): "0"}))
    before = course.snapshot()
    assert words in course.assign(code=2) and course.snapshot() == before


@pytest.mark.parametrize(
    "command",
    [
        ("choose", 9),
        ("choose", 1, 2),
        ("choose", 1, "--for", "9"),
        ("remark", "rat"),
        ("student", ZOE),
        ("student", ZOE, "--id", BEN),
        ("student", ZOE, "--id", ""),
        ("student", "9", "--drop"),
    ],
)
def test_any_other_refused_command_changes_nothing(course, command):
    before = course.snapshot()
    course.run(*command, code=2)
    assert course.snapshot() == before


def test_ids_that_lost_their_zeros_are_recognised(course):
    before = course.snapshot()
    course.list_class("42,Zoë Adler", "107,Ben Okafor", "200,Łukasz Nowak")
    assert "'42 as 0042'" in course.assign() and course.snapshot() == before


def test_students_are_renamed_re_keyed_dropped_and_restored(course):
    old_list, old_paper = rows(course.review), course.work(BEN)
    course.edit("class.csv", "Zoë Adler", "Zoë Stern")
    course.assign()
    course.run("student", BEN, "--id", "0170", "--name", "Benjamin Okafor")
    assert "4 of 6 -> dropped" in course.run("student", LUKASZ, "--drop")
    assert "stays dropped" in course.assign()
    for folder in ("notebooks", "papers", "solutions", "marks/feedback"):
        assert {path.stem for path in (course.folder / folder).iterdir()} == {"0042-Zoë-Stern", "0170-Benjamin-Okafor"}
    course.enter({(BEN, ESSAY): "3"}, old_list)
    assert list(course.gradebook) == [ZOE, "0170"] and course.totals == ["6", "6"]
    course.hand_in(old_paper.type(ESSAY, f"The essay of {BEN}.").type(FORMULA, "T/d"), "late/0107 Ben Okafor.ipynb")
    assert "dropped -> 4 of 6" in course.run("student", "200", "--restore") and course.totals == ["6", "4", "4"]


def test_the_record_can_only_be_added_to_and_the_rest_can_be_written_again(course):
    with closing(sqlite3.connect(course.folder / "record.sqlite")) as sql, pytest.raises(sqlite3.IntegrityError):
        sql.execute("DELETE FROM Decision")
    before = course.snapshot()
    for path in [course.folder / "assignment.json", *(path for path in before if "marks" in path.parts)]:
        path.unlink()
    course.run("mark")
    record = course.folder / "record.sqlite"
    assert course.snapshot() | {record: b""} == before | {record: b""}


@pytest.mark.parametrize("harm", ["later", "damaged", "missing"])
def test_a_record_that_cannot_be_used_is_refused_and_left_alone(course, harm):
    path = course.folder / "record.sqlite"
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("PRAGMA user_version = 3")
    if harm == "damaged":
        path.write_bytes(b"?" * 5000)
    if harm == "missing":
        path.unlink()
    before = course.snapshot()
    words = {"later": "Upgrade", "damaged": "Restore a copy", "missing": "Put it back"}[harm]
    assert words in course.run("mark", course.home / "in", code=2) and course.snapshot() == before
