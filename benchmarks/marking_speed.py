"""Marking a class beside nbgrader, on the same five questions and the same answers.

nbgrader's test cells use the recipe in docs/instructors.md, and every student has the same numbers there. It grades
one submission at a time, so a shorter run can time it on fewer than 300: python marking_speed.py 20

Given a checkout of another version instead, it times the two in turn on 300: python marking_speed.py ../released
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import nbformat
import numpy as np
from harness import duration, report

from clinedu.classroom.assignment import Assignment

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from a_class import Work, rows  # noqa: E402
from shared_material import ROOT  # noqa: E402

QUESTION = """
from clinedu.exercises import Formula
from clinedu.exercises import Number
from clinedu.exercises import Question
VERSION = 1
def draw(rng):
    return dict(d=rng.integers(11, 60), T=rng.integers(900, 2000))
def question(d, T):
    return Question("{name}", f"There are {{d}} events in {{T}} days.", [{part}], assume={assume})
"""
ASSUME = dict.fromkeys(["lambda", "sigma", "d", "T"], "positive") | {"theta": "probability"}
# Each formula: the reference, another right form, and a wrong one.
FORMULAS = {
    "score": ("d/lambda - T", "({k} d - {k} lambda T)/({k} lambda)", "d/lambda + {k} T"),
    "mean": ("mu + sigma psi(z)", "mu + {k} sigma phi(z)/({k} - {k} Phi(z))", "mu - {k} sigma psi(z)"),
    "variance": ("sigma^2 (1 + z psi(z) - psi(z)^2)", "sigma^2 ({k} - {k} psi(z)(psi(z) - z))/{k}", "{k} sigma^2"),
    "weight": ("theta Phibar(a)/(theta Phibar(a) + (1 - theta) Phibar(b))",
               "{k}/({k} + {k} (1/theta - 1) Phi(-b)/Phi(-a))", "{k} theta Phibar(a)"),
}  # fmt: skip


def answers(student):
    """Seven in ten are right. No two students type the same text, so no cache can help."""
    wrong = np.random.default_rng(student).random(len(FORMULAS)) < 0.3
    return {
        name: forms[1 + bad].format(k=student + 2) for (name, forms), bad in zip(FORMULAS.items(), wrong, strict=True)
    }


def run(folder, *command, checkout=None):
    settings = os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})
    began = perf_counter()
    done = subprocess.run(
        [Path(sys.executable).with_name(command[0]), *command[1:]], cwd=folder, env=settings, capture_output=True
    )
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return perf_counter() - began


def with_clinedu(folder, size, checkout=None):
    """The time of each command, and the totals. The last two students hand in late."""
    parts = {name: f"Formula('a', 'Find it.', answer={forms[0]!r})" for name, forms in FORMULAS.items()}
    parts["rate"] = "Number('a', 'Find it.', answer=d / T)"
    for name, part in parts.items():
        (folder / f"{name}.py").write_text(QUESTION.format(name=name, part=part, assume=ASSUME))
    (folder / "set.toml").write_text(f'title = "Set"\nmode = "assessed"\nquestions = {[f"{n}.py" for n in parts]}')
    (folder / "class.csv").write_text("\n".join(["id", *map(str, range(size + 2))]))

    def timed(*arguments):
        return run(folder, "clinedu", *arguments, checkout=checkout)

    times = {"`assign`": timed("assign", "set.toml", "class.csv", "--no-verify")}
    made = Assignment.load(folder / "set")

    def hand_in(student, where):
        work = Work(made, folder / "set", str(student))
        for name, text in answers(student).items():
            work.type(f"{name}.a", text)
        work.save(folder / f"{where}/{student}.ipynb")

    for student in range(size):
        hand_in(student, "in")
    times["`mark`"] = timed("mark", "set", "in")
    hand_in(size, "late")
    times["One late script"] = timed("mark", "set", "late")
    hand_in(size + 1, "in")
    times["One more, in the whole download"] = timed("mark", "set", "in")
    return times, [float(row["so far"]) for row in rows(folder / "set/marks/gradebook.csv")][:size]


def with_nbgrader(folder, size):
    from nbgrader.api import Gradebook

    guide = (ROOT / "docs/instructors.md").read_text(encoding="utf-8")
    answer, test = (re.search(rf"# {kind} cell\n(.*?)```", guide, re.DOTALL)[1] for kind in ("answer", "test"))
    test = test.replace('{"lambda": "positive"}', str(ASSUME))
    tests = {name: test.replace("d/lambda - T", forms[0]) for name, forms in FORMULAS.items()}
    tests["rate"] = "from clinedu import check_number\nassert check_number(score, 20 / 1500)"
    cells = []
    for name, source in tests.items():
        for text, graded in ((answer, False), (source, True)):
            flags = {"grade": graded, "solution": not graded, "locked": graded, "task": False, "schema_version": 3}
            flags |= {"grade_id": f"{name}-test" if graded else name} | ({"points": 1} if graded else {})
            cells.append(nbformat.v4.new_code_cell(text, metadata={"nbgrader": flags}))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    (folder / "source/set").mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "source/set/a.ipynb")
    run(folder, "nbgrader", "generate_assignment", "set")
    for student in range(size):
        notebook = nbformat.read(folder / "release/set/a.ipynb", as_version=4)
        for cell, text in zip(notebook.cells[::2], [*answers(student).values(), "20/1500"], strict=True):
            cell.source = f"score = {text!r}"
        (folder / f"submitted/{student}/set").mkdir(parents=True)
        nbformat.write(notebook, folder / f"submitted/{student}/set/a.ipynb")
    marking = run(folder, "nbgrader", "autograde", "set")
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as book:
        return marking, [book.find_submission("set", str(student)).score for student in range(size)]


def against_checkout(checkout):
    runs = {checkout: [], None: []}
    for _ in range(3):
        for which, found in runs.items():
            with tempfile.TemporaryDirectory() as folder:
                found.append(with_clinedu(Path(folder), 300, which))
    assert runs[checkout][0][1] == runs[None][0][1], "the two must give the same marks"
    table = []
    for command in runs[None][0][0]:
        other, ours = (median(times[command] for times, _ in found) for found in runs.values())
        table.append(
            {"Command": command, "That": duration(other), "This": duration(ours), "Faster": f"{other / ours:.2f}×"}
        )
    report(f"A class of 300 against {checkout}, by the median of three runs.", table)


def against_nbgrader(graded):
    with tempfile.TemporaryDirectory() as folder:
        peer, scores = with_nbgrader(Path(folder), graded)
    table = []
    for size in (30, 300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            times, totals = with_clinedu(Path(folder), size)
        assert totals[:graded] == scores[:size] and len(set(totals)) > 2, "the two must give the same marks"
        ratio = peer / graded / (times["`mark`"] / size)
        shown = {command: duration(time) for command, time in times.items()}
        table.append({"Class": f"{size:,}", **shown, "`mark` against nbgrader": f"{ratio:.0f}×"})
    report(f"Whole commands. nbgrader autograde took {duration(peer / graded)} a submission, over {graded}.", table)


if __name__ == "__main__":
    given = sys.argv[1] if len(sys.argv) > 1 else "300"
    if given.isdigit():
        against_nbgrader(int(given))
    else:
        against_checkout(Path(given).resolve())
