"""What the benchmarks share: timing, calling R, and printing a Markdown table."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import pandas as pd

SHARED = Path(__file__).resolve().parents[2] / "shared"
TUNING, HELD_OUT = 1, 2027  # seeds of the random designs that methods may be tuned on, and of those that they may not


def seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """The median time of `repeats` calls, after one call to warm up."""
    work()
    times = []
    for _ in range(repeats):
        began = perf_counter()
        work()
        times.append(perf_counter() - began)
    return median(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most memory that one call allocates at once."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def in_r(code: str, data: pd.DataFrame) -> Any:
    """Run R code that finds `data` defined and sets `result`, and return that. $RSCRIPT names the program."""
    program = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not program:
        raise SystemExit("This benchmark needs R: see docs/benchmarks.md.")
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        ending = 'jsonlite::write_json(result, "result.json", auto_unbox = TRUE, digits = NA)'
        Path(folder, "run.R").write_text(f'data <- read.csv("data.csv")\n{code}\n{ending}\n', encoding="utf-8")
        done = subprocess.run([program, "run.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        return json.loads(Path(folder, "result.json").read_text(encoding="utf-8"))


def duration(time: float) -> str:
    """A time to three figures, with its unit."""
    return f"{time * 1e3:.3g} ms" if time < 0.9995 else f"{time:.3g} s"


def report(title: str, rows: list[dict[str, object]]) -> None:
    """Print rows of ready-formatted cells as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print(f"\n{title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)


def run_sections(*sections: Callable[[], None]) -> None:
    """Run the sections that the command line names, or all of them."""
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
