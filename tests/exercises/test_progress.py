"""Saved progress, exam mode and the widget."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clinedu import InputError, exercises
from clinedu.exercises import Exam, Progress, Sheet

CAMBRIDGE = "cambridge-2010-37-5"
WRITER = """
import sys
from clinedu import exercises
question, progress = exercises.get("cambridge-2010-37-5"), exercises.Progress()
print("ready", flush=True)
sys.stdin.readline()
for k in range(int(sys.argv[2])):
    progress.update(question, {f"{sys.argv[1]}-{k}": {"answer": "x" * 20_000}})
    print(k, flush=True)
"""


def writers(*jobs):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([sys.executable, "-c", WRITER, name, str(count)], **pipes) for name, count in jobs]
    assert all(process.stdout.readline() == "ready\n" for process in started)
    for process in started:
        process.stdin.close()
    return started


def saved():
    return Progress().parts(exercises.get(CAMBRIDGE))


def test_two_kernels_at_once_lose_nothing():
    assert [process.wait() for process in writers(("a", 25), ("b", 25))] == [0, 0]
    assert len(saved()) == 50


def test_a_kill_while_writing_leaves_every_finished_write():
    (process,) = writers(("a", 10_000))
    for _ in range(15):
        process.stdout.readline()
    process.kill()
    process.wait()
    assert len(saved()) >= 15 and not list(Progress().path.parent.glob("*damaged*"))


@pytest.mark.parametrize(
    "content", ["", '{"format": 1, "questions": {"a"', "[]", '{"format": 1, "questions": {"a": 1}}']
)
def test_a_damaged_file_is_set_aside(content, capsys):
    path = Progress().path
    for count in (1, 2):
        path.write_text(content)
        assert Sheet(CAMBRIDGE).answer(CAMBRIDGE, "death", "theta f_1(t)")
        assert "set aside" in capsys.readouterr().out
        assert [aside.read_text() for aside in path.parent.glob("*damaged*")] == [content] * count


def test_a_file_from_a_later_release_is_refused_and_left_alone():
    Progress().path.write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        Sheet(CAMBRIDGE).answer(CAMBRIDGE, "death", "theta f_1(t)")
    assert Progress().path.read_text() == '{"format": 99}'


def test_format_1_opens_whole():
    shutil.copy(Path(__file__).parent / "progress-format-1.json", Progress().path)
    boxes = Sheet(CAMBRIDGE).widget(CAMBRIDGE).boxes
    assert boxes["mean"].entry.value == "mu - sigma*psi(z)" and "Not right" in boxes["mean"].feedback.value
    table = Progress().summary().summary()
    assert table.loc["fatality", ["marks", "of them self-marked"]].tolist() == [2, 1]
    assert Sheet("exponential-rate").widget("exponential-rate").practice.question.values == {
        "infections": 30,
        "days": 1780,
    }


def test_widget_previews_checks_hints_and_draws_new_numbers():
    id = "exponential-rate"
    panel = Sheet(id).widget(id)
    first = panel.practice.question
    part = next(part for part in first.parts.values() if part.kind == "number")
    box = panel.boxes[part.label]
    box.entry.value = "1/3"
    assert "frac{1}{3}" in box.feedback.value and "not yet marked" in box.feedback.value and not Progress().attempts()
    check, hint, solution = box.buttons.children
    check.click()
    hint.click()
    assert "Not right" in box.feedback.value and "Hint 1" in box.help.value and "Answer" not in box.help.value
    solution.click()
    assert "Answer" in box.help.value
    box.entry.value = part.typed(part.answer)
    check.click()
    assert f"Saved: {part.marks} of" in panel.total.value
    panel.new_numbers()
    assert panel.practice.question.values != first.values and "Saved: 0 of" in panel.total.value
    assert Sheet(id).widget(id).practice.question.values == panel.practice.question.values
    summary = Progress().summary()
    assert summary.summary()["marks"].sum() == part.marks and summary.next[0] == id


def test_an_exam_gives_nothing_away_until_it_is_handed_in_and_survives_a_restart():
    right, wrong = (Exam(CAMBRIDGE).answer(CAMBRIDGE, *given) for given in [("death", "theta f_1(t)"), ("mean", "mu")])
    assert (right.status, right.message) == (wrong.status, wrong.message)
    assert Progress().summary().summary()["marks"].sum() == 0
    exam = Exam(CAMBRIDGE)
    assert not exam.widget().children[0].boxes["mean"].buttons.children
    marked = exam.hand_in()
    assert marked.total == 1 and all(
        words in marked._repr_html_() for words in ("Not right", "Not answered", "Answer:")
    )
    with pytest.raises(InputError, match="handed in"):
        exam.answer(CAMBRIDGE, "mean", "mu + sigma*psi(z)")
    with pytest.raises(InputError, match="Nothing has been answered"):
        Exam(CAMBRIDGE).hand_in()
