"""What a user waits for: each command from a cold start, each widget's redraw, and each lesson."""

import inspect
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from statistics import median
from time import perf_counter

import matplotlib
import nbformat
from harness import duration, report, seconds
from nbclient import NotebookClient

from clinedu import exercises
from clinedu.documents import course
from clinedu.sliders import Explorer

COMMANDS = [
    ["--help"],
    ["check", "e^x/(1 + e^x)", "expit(x)"],
    ["lab", "course", "--copy-only"],
    ["verify", str(course.ROOT / "exercises/foundations/cure-model.py")],
    ["slides", "5"],
    ["site"],
]


def commands(folder):
    program = Path(sys.executable).with_name("clinedu")
    for words in COMMANDS:
        time = seconds(lambda w=words: subprocess.run([program, *w], cwd=folder, capture_output=True, check=True), 3)
        yield {"Action": f"`clinedu {words[0]}`", "Time": duration(time)}
    sheet = exercises.Sheet(exercises.bank("fatality"), progress=Path(folder, "progress.json"))
    actions = {
        "Answer a part and save it": lambda: sheet.answer("cambridge-2010-37-5", "mean", "mu - sigma psi(z)"),
        "Show the summary of progress": sheet.summary,
    }
    yield from ({"Action": name, "Time": duration(seconds(action, 3))} for name, action in actions.items())


def redraws():
    for path in sorted(course.ROOT.glob("clinedu/*/widgets.py")):
        for name, make in inspect.getmembers(import_module(f"clinedu.{path.parent.name}.widgets"), inspect.isfunction):
            if name.startswith("_") or inspect.signature(make).return_annotation is not Explorer:
                continue
            times = []
            for control in make().controls.values():
                start = control.value
                ends = getattr(control, "_options_values", None) or (
                    [not start] if isinstance(start, bool) else [control.min, control.max]
                )
                for position in [*(end for end in ends if end != start), start]:
                    began = perf_counter()
                    control.value = position
                    times.append(perf_counter() - began)
            widget = f"{path.parent.name}.{name}"
            yield {"Widget": widget, "Median redraw": duration(median(times)), "Slowest": duration(max(times))}


def lessons():
    for path in sorted(course.ROOT.glob("notebooks/*.ipynb")):
        began = perf_counter()
        NotebookClient(nbformat.read(path, as_version=4)).execute(cwd=path.parent)
        yield {"Lesson": path.stem, "Time, with a new kernel": duration(perf_counter() - began)}


if __name__ == "__main__":
    matplotlib.use("agg")
    with tempfile.TemporaryDirectory() as folder:
        report("Commands and exercises", list(commands(folder)))
    report("Widgets, moved to the ends of each control", list(redraws()))
    report("Lessons", list(lessons()))
