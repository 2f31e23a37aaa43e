"""Headless Chromium (or the Firefox that $CLINEDU_FIREFOX names), and a real JupyterLab for it to drive."""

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
        if firefox := os.environ.get("CLINEDU_FIREFOX"):
            browser = playwright.firefox.launch(executable_path=shutil.which(firefox), channel="moz-firefox")
        else:
            browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        opened = browser.new_context(viewport={"width": width, "height": height}).new_page()
        opened.set_default_timeout(90_000)
        yield opened
        browser.close()


@contextmanager
def lab(home):
    """Run ``clinedu lab`` with everything that it writes kept under `home`, and give its address and token."""
    private = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("RUNTIME", "CONFIG", "DATA")}
    options = "--no-browser --allow-root --ip=127.0.0.1 --LabApp.expose_app_in_browser=True"
    options += " --LabApp.extension_manager=readonly"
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


def command(page, name, **arguments):
    page.evaluate("async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments])


def open_notebook(page, path):
    command(page, "docmanager:open", path=path)
    # The current widget is the one with the focus, which a launcher or a closing tab can take for a moment.
    page.wait_for_function(
        """path => {
            const { shell } = jupyterapp;
            const opened = [...shell.widgets("main")].find((each) => each.context?.path === path);
            if (opened && shell.currentWidget !== opened) shell.activateById(opened.id);
            return opened && shell.currentWidget === opened && opened.node.contains(document.activeElement);
        }""",
        arg=path,
    )
    wait_for_kernel(page)


def restart_kernel(page):
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    wait_for_kernel(page)


def close_notebook(page):
    """Save the notebook, stop its kernel and close it, as at the end of a day."""
    command(page, "docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.evaluate("jupyterapp.shell.currentWidget.dispose()")


def screenshot(page, name):
    """Keep a picture in the folder $CLINEDU_SCREENSHOTS, if that is set."""
    if folder := os.environ.get("CLINEDU_SCREENSHOTS"):
        page.wait_for_timeout(400)
        page.screenshot(path=os.path.join(folder, f"{name}.png"))


def wait_for_kernel(page):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")


def run_cell(page, beginning, source=None):
    """Run the first cell whose source begins so, with another source if one is given, and return its locator."""
    panel, index = page.evaluate(
        """async ([beginning, source]) => {
            const notebook = jupyterapp.shell.currentWidget.content;
            const index = notebook.widgets.findIndex((cell) => cell.model.sharedModel.source.startsWith(beginning));
            if (source) notebook.widgets[index].model.sharedModel.source = source;
            notebook.activeCellIndex = index;
            await notebook.scrollToItem(index);
            await jupyterapp.commands.execute("notebook:run-cell");
            return [jupyterapp.shell.currentWidget.id, index];
        }""",
        [beginning, source],
    )
    return page.locator(f'[id="{panel}"] .jp-Cell[data-windowed-list-index="{index}"]')
