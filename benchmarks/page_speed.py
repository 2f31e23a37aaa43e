"""The student's page in real JupyterLab, with an empty record and with 10,000 simulated attempts. It needs Chromium.

Each time is taken in the browser, from the click or keystroke to the frame after the reply has been shown.
"""

import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from harness import duration, report

from clinedu import exercises
from clinedu.exercises.practice import Practice
from clinedu.exercises.record import Record

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browser  # noqa: E402

TYPED = r"\theta \bar\Phi(z_1) / (\theta \bar\Phi(z_1) + (1 - \theta) \bar\Phi(z_2))"
TIMED = """async ([selector, text]) => {
    const root = document.querySelector(".clinedu-page"), target = root.querySelector(selector);
    const began = performance.now();
    if (text === null) target.click();
    else { target.value = text; target.dispatchEvent(new Event("input", { bubbles: true })); }
    await new Promise((done) => new MutationObserver(() => root.ariaBusy === "false" && done()).observe(root, { attributes: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - began) / 1000;
}"""  # noqa: E501


def simulate(attempts, scratch):
    """Attempts spread over the bank. Each has every part typed a letter at a time, up to ten, and marked."""
    patterns = []
    for question in map(exercises.get, exercises.bank()):
        practice = Practice(question, Record(scratch))
        for label, part in question.parts.items():
            text = "1" if part.kind == "function" else part.typed(part.answer)
            for typed in [*(text[:k] for k in range(1, min(10, len(text)))), text]:
                practice.type(label, typed, "simulated")
            practice.check(label, text)
        patterns.append(practice.record.all(question=question.id))
    entries = [
        e._replace(attempt=f"{k}") for k, pattern in enumerate(islice(cycle(patterns), attempts)) for e in pattern
    ]
    exercises.Progress().record.add(*entries)


def timings(attempts):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        os.environ["CLINEDU_PROGRESS"] = str(home / "progress.sqlite")
        if attempts:
            simulate(attempts, home / "scratch.sqlite")
        with browser.page() as page, browser.lab(home) as (address, token):
            page.goto(f"{address}lab/tree/exercises/fatality.ipynb?token={token}")
            browser.wait_for_kernel(page)
            page.keyboard.press("Shift+Enter")
            page.get_by_role("heading", name="Exercises: Case fatality").wait_for()

            def timed(selector, text=None):
                return page.evaluate(TIMED, [selector, text])

            opening, listing = [], []
            for id in page.eval_on_selector_all("[data-question]", "all => all.map(one => one.dataset.question)"):
                opening.append(timed(f'[data-question="{id}"]'))
                listing.append(timed("[data-screen=list]"))
            timed("[data-question=cambridge-2010-37-5]")
            typing = [timed("[data-part=weight] .control", TYPED[: k + 1]) for k in range(len(TYPED))]
            return {
                "Open a question for the first time": opening,
                "Preview a keystroke, and save it": typing,
                "Check an answer": [timed("[data-part=weight] [data-action=check]")],
                "Return to the list": listing,
                "Open the progress page for the first time": [timed("[data-screen=progress]")],
            }


if __name__ == "__main__":
    columns = {"No attempts": timings(0), "10,000 attempts": timings(10_000)}
    rows = [
        {"Action": action}
        | {name: f"{duration(median(t[action]))} ({duration(max(t[action]))})" for name, t in columns.items()}
        for action in columns["No attempts"]
    ]
    report("The page: median, and slowest", rows)
