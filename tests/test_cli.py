"""The check and lab commands, and the student's working copy of the course."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from clinedu.cli import main
from clinedu.documents import course


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["-x + 1", "1 - x"], 0, "Right"),
        (["sqrt(s^2)", "s"], 1, "s = -"),
        (["sqrt(s^2)", "s", "--assume", "s=positive"], 0, "Right"),
        (["log(p)", "log(n p)", "--up-to", "constant", "--parameters", "p", "--assume", "n=positive"], 0, "constant"),
        (["z s", "x - m", "--define", "z=(x-m)/s"], 0, "Right"),
        (["|U - L|", "U - L", "--given", "L<U"], 0, "Right"),
        (["x", "(x"], 2, "reference"),
        (["x", "x", "--assume", "x=large"], 2, "domain"),
        (["(x", "x"], 3, "never closed"),
        (["9^9^9^9", "x"], 4, "not checked"),
    ],
)
def test_check(arguments, code, words):
    done = run("check", *arguments)
    assert done.exit_code == code and words in done.output


def test_check_as_json():
    verdict = json.loads(run("check", "mu - s", "mu + s", "--json").output)
    assert (verdict["status"], verdict["cause"], set(verdict["counterexample"])) == ("wrong", "sign", {"mu", "s"})


def test_lab_copies_the_course_and_says_what_it_kept(tmp_path):
    folder = tmp_path / "my cours é"
    assert "0 refreshed" in run("lab", folder, "--copy-only").output
    (folder / course.START).write_text("my notes")
    assert "Kept your notebooks/00-start.ipynb" in run("lab", folder, "--copy-only").output
    assert (folder / course.START).read_text() == "my notes"
    assert run("lab", course.ROOT, "--copy-only").exit_code == 2


@pytest.mark.parametrize("record_lost", [False, True])
def test_a_refresh_updates_only_what_the_student_has_not_changed(tmp_path, record_lost):
    source, folder = tmp_path / "source", tmp_path / "work"
    (source / "notebooks").mkdir(parents=True)
    for name in ("read", "edited", "deleted"):
        (source / f"notebooks/{name}.ipynb").write_text("old")
    course.copy_to(folder, source)
    (folder / "notebooks/edited.ipynb").write_text("mine")
    (folder / "notebooks/deleted.ipynb").unlink()
    if record_lost:
        (folder / course.RECORD).write_text("{")
    for path in source.glob("notebooks/*"):
        path.write_text("new")
    done = course.copy_to(folder, source)
    texts = {path.name: path.read_text() for path in folder.glob("notebooks/*")}
    assert texts["edited.ipynb"] == "mine" and texts[done.kept["notebooks/edited.ipynb"]] == "new"
    assert texts["deleted.ipynb"] == "new" and texts["read.ipynb"] == ("old" if record_lost else "new")
    course.copy_to(folder, source)
    assert {path.name: path.read_text() for path in folder.glob("notebooks/*")} == texts


def test_help_loads_nothing_heavy():
    code = "import sys, clinedu.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "clinedu.cli" in loaded and not {"numpy", "sympy", "pandas", "matplotlib"} & set(loaded)


def test_a_notebook_that_was_only_opened_and_run_is_refreshed(tmp_path):
    source, folder = tmp_path / "source", tmp_path / "work"
    (source / "notebooks").mkdir(parents=True)
    for version in ("old", "old", "new"):
        (source / course.START).write_text(json.dumps({"cells": [{"cell_type": "code", "source": [version]}]}))
        assert not course.copy_to(folder, source).kept and version in (folder / course.START).read_text()
        cells = [{"cell_type": "code", "source": text, "execution_count": 1} for text in (version, "")]
        (folder / course.START).write_text(json.dumps({"cells": cells, "metadata": {"saved": True}}))
