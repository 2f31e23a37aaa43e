"""The progress file: sharing it, failing to write it, and carrying format 1 into it."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from a_student import Tab

from clinedu import InputError, exercises
from clinedu.exercises import Exam, Progress, Sheet

CAMBRIDGE, RATE = "cambridge-2010-37-5", "exponential-rate"
SAMPLES = sorted(Path(__file__).parent.glob("progress-format-1*.json"), key=lambda path: len(path.name))
WRITER = """
import sys
from clinedu.exercises import Progress
from clinedu.exercises.record import entry
record = Progress().record
print("ready", flush=True)
sys.stdin.readline()
for k in range(int(sys.argv[1])):
    record.add(entry("text", text="x" * 20_000))
    print(k, flush=True)
"""


def writers(*counts):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([sys.executable, "-c", WRITER, str(count)], **pipes) for count in counts]
    assert all(process.stdout.readline() == "ready\n" for process in started)
    for process in started:
        process.stdin.close()
    return started


def marks():
    return Progress().summary().summary()["marks"].sum()


def test_two_kernels_at_once_lose_nothing():
    assert [process.wait() for process in writers(25, 25)] == [0, 0]
    assert len(Progress().record.all("text")) == 50


def test_a_kill_while_writing_leaves_every_finished_write():
    (process,) = writers(10_000)
    for _ in range(15):
        process.stdout.readline()
    process.kill()
    process.wait()
    assert len(Progress().record.all("text")) >= 15 and not list(Progress().path.parent.glob("*damaged*"))


@pytest.mark.parametrize("change", ["UPDATE Entry SET text = ''", "DELETE FROM Entry"])
def test_the_file_itself_refuses_any_change(change):
    Sheet(CAMBRIDGE).answer(CAMBRIDGE, "death", "theta f_1(t)")
    with closing(sqlite3.connect(Progress().path)) as sql, pytest.raises(sqlite3.IntegrityError, match="only added"):
        sql.execute(change)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("progress.json", text)
        for text in ["", '{"format": 1, "questions": {"a"', '{"format": 1, "questions": {"a": 1}}']
    ]
    + [("progress.sqlite", "no database " * 99)],
)
def test_a_damaged_file_is_set_aside(tmp_path, name, content, capsys):
    (tmp_path / name).write_text(content)
    assert Sheet(CAMBRIDGE).answer(CAMBRIDGE, "death", "theta f_1(t)")
    assert "set aside" in capsys.readouterr().out and marks() == 1
    assert [aside.read_text() for aside in tmp_path.glob("*damaged*")] == [content]


def test_a_file_from_a_later_release_is_refused_and_left_alone():
    with closing(sqlite3.connect(Progress().path)) as sql:
        sql.execute("PRAGMA user_version = 99")
    before = Progress().path.read_bytes()
    with pytest.raises(InputError, match="Upgrade"):
        Sheet(CAMBRIDGE).answer(CAMBRIDGE, "death", "theta f_1(t)")
    assert Progress().path.read_bytes() == before


def test_a_verdict_shows_when_it_cannot_be_saved_and_is_saved_once_it_can(tmp_path, capsys):
    (tmp_path / "folder").write_text("a file is in the way")
    sheet = Sheet(CAMBRIDGE, progress=tmp_path / "folder/progress.json")
    assert sheet.answer(CAMBRIDGE, "death", "theta f_1(t)") and "could not be saved" in capsys.readouterr().out
    tab = Tab(sheet.widget(CAMBRIDGE))
    shown = tab.do("check", "mean", "mu + sigma psi(z)")
    assert "Right" in shown and "3 of 25" in shown and "could not be saved" in shown and not tab.reply["saved"]
    (tmp_path / "folder").unlink()
    assert "could not" not in tab.do("type", "variance", "s") and tab.reply["saved"]
    assert Progress(sheet.progress.path).summary().summary()["marks"].sum() == 3


def test_the_file_can_be_copied_under_any_name(tmp_path):
    Sheet(CAMBRIDGE).answer(CAMBRIDGE, "death", "theta f_1(t)")
    assert Progress(shutil.copy(Progress().path, tmp_path / "copy.json")).attempts() == Progress().attempts() != {}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize("name", ["progress.json", "progress.sqlite"])
def test_format_1_is_carried_over_whole_and_once(tmp_path, sample, name):
    shutil.copy(sample, tmp_path / name)
    assert Progress().attempts() == json.loads(sample.read_bytes())["questions"]
    assert Progress().record.all() == Progress().record.all()
    assert sample.read_bytes() in [path.read_bytes() for path in tmp_path.iterdir()]


def test_format_1_shows_on_the_page(tmp_path):
    shutil.copy(SAMPLES[0], tmp_path / "progress.json")
    tab = Tab(Sheet(CAMBRIDGE).widget(CAMBRIDGE))
    assert tab.box("mean") == "mu - sigma*psi(z)" and tab.box("censoring") == "In words."
    assert all(words in tab.words for words in ("Not right", "Hint 1 of 2", "by your own marking", "2 of 25"))
    assert Progress().summary().summary().loc["fatality", ["marks", "of them self-marked"]].tolist() == [2, 1]
    Sheet(RATE).answer(RATE, "loglik", "d")
    assert "1780" in Tab(Sheet(RATE).widget(RATE)).words


def test_format_1_exams_keep_their_marks_and_an_open_one_carries_on(tmp_path):
    shutil.copy(SAMPLES[1], tmp_path / "progress.json")
    assert marks() == 5  # as the release reports it
    tab = Tab(Sheet(CAMBRIDGE).widget(CAMBRIDGE))
    assert "4 of 25" in tab.words and "3 of 25" in tab.words and "All attempts (2)" in tab.words
    assert "SystemExit" in Tab(Sheet("mills-ratio").widget("mills-ratio")).box("code")
    assert Exam("cure-model").hand_in().attempts[0]["survival"].state == "right"


def test_later_work_with_the_first_release_is_added_and_covers_nothing(tmp_path):
    path = shutil.copy(SAMPLES[0], tmp_path / "progress.json")
    Sheet(CAMBRIDGE).answer(CAMBRIDGE, "mean", "mu + sigma psi(z)")
    path.write_text(path.read_text().replace("In words.", "In other words."))
    assert Tab(Sheet(CAMBRIDGE).widget(CAMBRIDGE)).box("mean") == "mu + sigma psi(z)" and marks() == 4
    assert "In other words." in str(Progress().attempts()) and len(Progress().attempts()[RATE]) == 1


def test_update_and_parts():
    question, progress = exercises.get(CAMBRIDGE), Progress()
    progress.update(question, {"death": {"answer": "x"}}, exam=True)
    assert progress.parts(question, exam=True) == {"death": {"answer": "x"}} and not progress.parts(question)
    progress.update(question, {"death": {"state": "right", "earned": 1}}, exam=True, close=True)
    assert progress.parts(question) == {"death": {"answer": "x", "state": "right", "earned": 1}} and marks() == 1
