"""Headless Chromium, and a real JupyterLab for it to drive."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec

from shared_material import skip_or_fail

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def page(width=1280, height=900):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not (program and find_spec("playwright")):
        skip_or_fail("this test needs Chromium on PATH, and Playwright (uv sync --group check)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        opened = browser.new_page(viewport={"width": width, "height": height})
        opened.set_default_timeout(90_000)
        yield opened
        browser.close()


@contextmanager
def lab(home):
    """Run ``clinedu lab`` with everything that it writes kept under `home`, and give its address and token."""
    private = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("RUNTIME", "CONFIG", "DATA")}
    options = "--no-browser --allow-root --ip=127.0.0.1 --LabApp.expose_app_in_browser=True --LabApp.news_url=None"
    options += " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate --LabApp.extension_manager=readonly"
    command = [sys.executable, "-c", "from clinedu.cli import main; main()", "lab", home / "course", *options.split()]
    with (home / "lab.log").open("w") as log:
        process = subprocess.Popen(command, env=os.environ | private, stdout=log, stderr=log)
    server = None
    try:
        for _ in range(900):
            if "is running at" in (home / "lab.log").read_text():
                break
            assert process.poll() is None, (home / "lab.log").read_text()
            time.sleep(0.1)
        server = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_bytes())
        yield server["url"], server["token"]
    finally:
        os.kill(server["pid"] if server else process.pid, 15)
        process.wait(60)


def wait_for_kernel(page):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")


def run_cell(page, beginning, source=None):
    """Run the first cell whose source begins so, with another source if one is given, and return its locator."""
    index = page.evaluate(
        """async ([beginning, source]) => {
            const notebook = jupyterapp.shell.currentWidget.content;
            const index = notebook.widgets.findIndex((cell) => cell.model.sharedModel.source.startsWith(beginning));
            if (source) notebook.widgets[index].model.sharedModel.source = source;
            notebook.activeCellIndex = index;
            await notebook.scrollToItem(index);
            await jupyterapp.commands.execute("notebook:run-cell");
            return index;
        }""",
        [beginning, source],
    )
    return page.locator(f'.jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell[data-windowed-list-index="{index}"]')
