"""The page and the cells, used together and in the wrong order, without a browser."""

import json
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from a_student import Tab, words

from clinedu import InputError, exercises
from clinedu.classroom import Paper
from clinedu.documents.notebooks import code, notebook
from clinedu.exercises import Exam, Progress, Sheet, catalogue, student_code
from clinedu.exercises.page import controls
from clinedu.exercises.sheet import printed

CAMBRIDGE, RATE = "cambridge-2010-37-5", "exponential-rate"
RIGHT, WRONG = "d log(lambda) - lambda T", "d log(lambda) + lambda T"


def page(id):
    return Tab(Sheet(id).widget(id))


def marks():
    return Progress().summary().summary()["marks"].sum()


def test_run_all_with_a_stale_cell_keeps_the_answer_the_marks_and_the_new_numbers():
    Sheet(RATE).answer(RATE, "loglik", WRONG)
    tab = page(RATE)
    first = tab.place["attempt"]
    assert tab.box("loglik") == WRONG and "1 of 5" in tab.do("check", "loglik", RIGHT)
    assert "0 of 5" in tab.do("renew") and tab.place["attempt"] != first
    stale = Sheet(RATE).answer(RATE, "loglik", WRONG)
    assert stale.state == "wrong" and "later one stands" in repr(stale) and marks() == 1
    again = page(RATE)
    assert again.place == tab.place and "All attempts (2)" in again.words
    again.open(RATE, attempt=first, chosen="yes")
    assert again.box("loglik") == RIGHT == page(RATE).box("loglik")


def test_a_wrong_cell_after_a_right_box_has_one_truth():
    page(RATE).do("check", "loglik", RIGHT)
    assert "earlier 1 of 1 still counts" in repr(Sheet(RATE).answer(RATE, "loglik", WRONG))
    tab = page(RATE)
    assert tab.box("loglik") == WRONG and "earlier 1 still counts" in tab.words and marks() == 1
    assert "nothing to check" in tab.do("check", "loglik", " ") and marks() == 1


def test_words_and_their_ticks_come_back_and_new_words_need_new_ticks():
    tab = page(CAMBRIDGE)
    tab.do("type", "censoring", "First\n<i>try</i>")
    tab.do("solution", "censoring")
    assert "3 of 3" in tab.do("tick", "censoring", [1, 2, 3]) and "2 of 3" in tab.do("tick", "censoring", [1, 3])
    tab = page(CAMBRIDGE)
    assert tab.box("censoring") == "First\n<i>try</i>" and tab.html.count("checked>") == 2 and "<i>" not in tab.html
    assert "Self-marked" not in tab.do("type", "censoring", "Second") and marks() == 2
    assert "after seeing the solution" in tab.do("tick", "censoring", [1, 2, 3])


def test_only_a_mark_earned_after_the_solution_says_so():
    tab, question = page(RATE), exercises.get(RATE)
    tab.do("check", "loglik", RIGHT)
    tab.do("solution", "loglik")
    assert "the solution" not in tab.do("check", "loglik", RIGHT + " + 0")
    tab.do("solution", "rate")
    assert "after seeing the solution" in tab.do("check", "rate", str(question["rate"].answer))
    tab.do("renew")
    fresh = tab.desk.shelf.latest(RATE).question
    assert "the solution" not in tab.do("check", "rate", str(fresh["rate"].answer))
    assert "the solution" in tab.do("check", "loglik", RIGHT)


def test_a_part_mark_is_kept_and_shown(monkeypatch):
    given = exercises.Attempt.answer
    monkeypatch.setattr(exercises.Attempt, "answer", lambda *args: replace(given(*args), state="partial", earned=0.5))
    page(CAMBRIDGE).do("check", "mean", "mu")
    assert "Partly right" in page(CAMBRIDGE).words and marks() == 0.5


def test_old_versions_and_a_papers_own_marks_give_a_true_summary():
    question = exercises.get(RATE)
    heavy = Sheet(printed=printed([question], {RATE: {"marks": {"loglik": 50}}}))
    assert heavy.answer(RATE, "loglik", RIGHT).earned == 50 and marks() == 1
    assert "50 of 54 marks" in words(heavy.summary()._repr_html_())
    question.version = 0
    Progress().update(question, {label: {"answer": "old", "state": "right", "earned": 9} for label in question})
    tab = page(RATE)
    assert marks() == 1 and "an older version" in tab.words
    assert "These were your answers. old" in tab.open(RATE, attempt=Progress().record.all("open")[-1].attempt)


def test_the_progress_page_names_slips_that_come_back():
    page(RATE).do("check", "loglik", f"-({RIGHT})")
    assert not Progress().summary().slips
    page(CAMBRIDGE).do("check", "death", "-theta f_1(t)")
    assert "A wrong sign · 2 times" in Tab(exercises.open_page("progress")).words


def test_what_the_browser_kept_is_recovered_and_never_covers_later_work():
    tab = page(RATE)
    draft = {**tab.place, "view": "gone", "time": time.time()}
    tab.do("type", "loglik", "later")
    drafts = [draft | {"part": part, "value": "kept", "key": part} for part in ("loglik", "rate", "nothing")]
    tab.do("recover", drafts=drafts)
    assert tab.reply["taken"] == ["loglik", "rate"] and "Earlier answers (1) kept" in tab.open(RATE)
    assert (tab.box("loglik"), tab.box("rate")) == ("later", "kept")
    assert "limit of 20,000" in tab.do("type", "rate", "1" * 20_001) and not tab.reply["saved"]


@pytest.mark.parametrize("kind", ["table", "formula"])
def test_a_grid_keeps_each_entry_in_its_place(kind):
    part = SimpleNamespace(kind=kind, reader=SimpleNamespace(shape=(2, 2)))
    for grid in ([["a", "f(b, c)"], ["", "[1; 2]"]], [["", ""], ["", ""]]):
        assert controls.grid_of(part, controls.text_of(part, grid)) == grid
    text = controls.text_of(part, [["0,5", "b"], ["c", "d"]])
    assert text == ("[(0,5), b; c, d]" if kind == "formula" else "(0,5), b\nc, d")
    assert controls.control_of(part, "X^T X") == "line"


def test_code_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(student_code, "MOST_SECONDS", 0.05)
    tab = page("mills-ratio")
    assert "stopped" in tab.do("try", "code", "def f():\n  while True: pass", call="f()")
    assert "stopped" in tab.do("check", "code", "while True: pass")
    assert "hello 3" in tab.do("try", "code", "def f():\n  print('hello')\n  return 3", call="f()")


def test_an_exam_gives_nothing_away_and_is_kept_apart_from_practice_and_resits():
    page(CAMBRIDGE).do("check", "mean", "mu + sigma psi(z)")
    tab = Tab(Exam(CAMBRIDGE).widget())
    assert "Start" in tab.words and not Progress().summary().exams
    tab.do("start")
    assert tab.box("mean") == "" and "Solution" not in tab.words and "Hint" not in tab.words
    assert "Right" not in tab.do("check", "death", "theta f_1(t)") and "part of an exam" in tab.do("solution", "death")
    late = Tab(Exam(CAMBRIDGE).widget())
    late.open(CAMBRIDGE)
    assert "1 of 25 marks" in tab.do("hand_in") and "has been handed in" in late.do("type", "death", "0")
    assert page(CAMBRIDGE).box("mean") == "mu + sigma psi(z)" and marks() == 2
    next_day = Exam(CAMBRIDGE)
    next_day.self_mark(CAMBRIDGE, "censoring", [1, 2])
    assert next_day.hand_in().total == 3 == marks() and "Answer:" in next_day.hand_in()._repr_html_()
    with pytest.raises(InputError, match="handed in"):
        next_day.answer(CAMBRIDGE, "mean", "mu")
    tab.do("start")
    late.do("hand_in")  # a tab that still shows the first sitting cannot hand in the second
    assert tab.box("death") == "" and [earned for _, earned in Progress().summary().exams] == [3]


def test_exam_cells_that_are_stale_emptied_or_never_run(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Nothing has been answered"):
        Exam(CAMBRIDGE).hand_in()
    exam = Exam(CAMBRIDGE)
    for label, text in [("death", "f_1(t)"), ("death", "theta f_1(t)"), ("mean", "mu + sigma psi(z)"), ("mean", "")]:
        exam._cell(CAMBRIDGE, label, text)
    assert "still counts" in repr(Exam(CAMBRIDGE)._cell(CAMBRIDGE, "death", ""))
    assert "later one stands" in repr(Exam(CAMBRIDGE)._cell(CAMBRIDGE, "death", "f_1(t)"))
    saved = [code(f"%%answer {CAMBRIDGE} {text}") for text in ("discharge\n(1 - theta) f_2(t)", "death\nedited")]
    (tmp_path / "exam.ipynb").write_text(notebook(saved))
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "exam.ipynb"))
    marked = Exam(CAMBRIDGE).hand_in()
    assert marked.total == 2 and "(death)" in marked.warning and "neither run nor saved" in marked.warning
    with pytest.raises(InputError, match="new sitting"):
        Exam(CAMBRIDGE)._cell(CAMBRIDGE, "death", "theta f_1(t)")
    assert Exam(CAMBRIDGE).hand_in().total == 2 and len(Progress().summary().exams) == 1


@pytest.mark.parametrize("text", ["d*log(lam) - lam*T", "35 log(λ) - 1600λ", "d log(λ) - λQ", RIGHT, WRONG])
def test_an_assessed_notebook_says_readable_only_of_what_marking_reads(text):
    part = catalogue.get(RATE)["loglik"]
    paper = Paper(printed=json.dumps({f"{RATE}.loglik": part.reader.to_json()}))
    assert paper.blanks().blank == [f"{RATE} (loglik)"]
    is_read = paper._cell(RATE, "loglik", text).status == "read"
    assert is_read == (part.check(text).status in ("right", "wrong")) == (not paper.blanks().unreadable)
