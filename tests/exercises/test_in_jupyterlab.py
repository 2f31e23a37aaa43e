"""Whole journeys in real JupyterLab. Set CLINEDU_SCREENSHOTS to a folder to see each state."""

import json
import os
from types import SimpleNamespace

import browser
import pytest

from clinedu import classroom, exercises
from clinedu.documents.notebooks import code, notebook
from clinedu.exercises.page.rendering import letters
from clinedu.exercises.sheet import printed
from clinedu.exercises.sheet_files import setup_cell

LETTER = letters(exercises.get("cambridge-2010-37-5"))
STYLES = {
    "death": r"The contribution is $\theta f_1(t)$.",
    "censored": r"P(T > c) = \theta S_1(c) + (1 - \theta) S_2(c) = 1 - \theta F_1(c) - (1 - \theta) F_2(c)",
    "weight": "w_1 <- theta*pnorm(z_1, lower.tail=FALSE)/(theta*pnorm(-z_1) + (1-theta)*(1 - pnorm(z_2)))",
    "mean": r"m = E[Y \mid Y > \log c] = \mu + \sigma\psi(z)",
    "mu-update": r"\mu^{(k+1)} = \frac{\sum_i w_i m_i}{\sum_i w_i}",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLINEDU_PROGRESS", str(home / "progress.json"))
        with browser.page(1000, 1100) as page, browser.lab(home) as (address, token):
            page.goto(f"{address}?token={token}")
            page.get_by_role("heading", name="Clinical statistics, derived and checked").wait_for()
            browser.wait_for_kernel(page)
            browser.close_notebook(page)
            browser.command(page, "application:toggle-left-area")
            yield SimpleNamespace(page=page, address=address, course=home / "course", progress=home / "progress.json")
            assert not page.locator(".jp-Dialog, .Toastify__toast").count()


class Student:
    def __init__(self, page):
        self.page = page
        self.notebook = page.locator(".jp-NotebookPanel")
        self.screen = self.notebook.locator(".clinedu-page")

    def open(self, path):
        browser.open_notebook(self.page, path)
        self.page.keyboard.press("Shift+Enter")

    def press(self, name, part=None):
        (self.part(part) if part else self.screen).get_by_role("button", name=name).first.click()

    def part(self, letter):
        return self.screen.get_by_role("region", name=f"Part ({letter})")

    def box(self, letter):
        return self.screen.get_by_label(f"Your answer to part ({letter})")

    def sees(self, text, part=None):
        (self.part(part) if part else self.screen).get_by_text(text).first.wait_for()

    def answers(self, letter, text, key="Enter"):
        self.box(letter).fill(text)
        self.page.keyboard.press(key)

    def look(self, name, part=None):
        if part and os.environ.get("CLINEDU_SCREENSHOTS"):
            self.part(part).evaluate("card => card.scrollIntoView()")
        browser.screenshot(self.page, name)


def test_a_sheet_through_a_restart_a_reload_and_the_next_day(lab):
    page, student = lab.page, Student(lab.page)
    student.open("exercises/foundations.ipynb")
    student.sees("Exercises: Foundations")
    student.look("list")
    student.screen.get_by_role("button", name="The rate of catheter infection").press("Enter")
    student.box("a").press_sequentially("-d log(lambda) - T/lambda")
    student.part("a").locator(".reading mfrac").wait_for()
    page.keyboard.press("Enter")
    student.sees("is the rate, not the mean")
    for key in ("Tab", "Tab", "d", "d", "Enter"):  # to Hint, past JupyterLab's shortcut that deletes a cell
        page.keyboard.press(key)
    student.sees("An infected line contributes a density")
    student.answers("b", "d/lambda - T = 0\nd = lambda T\nlambda = 2d/T", "Shift+Enter")
    student.part("b").get_by_role("img", name="does not follow").wait_for()
    assert student.part("b").get_by_role("img", name="follows").count() == 2
    student.look("wrong")

    browser.restart_kernel(page)
    student.box("a").fill(r"d\log\lambda - \lambda T")
    student.sees("kept in this browser")
    student.look("restarted")
    browser.command(page, "notebook:run-all-cells")
    student.part("a").locator(".reading:not(.note *)").wait_for()
    assert student.box("a").input_value() == r"d\log\lambda - \lambda T"
    student.press("Check", "a")
    student.sees("1 of 5 marks")

    student.press("All questions")
    student.press("inverse Mills ratio")
    editor = student.screen.locator("textarea.function")
    editor.press_sequentially("def double(z):\nreturn 2 * z")
    student.screen.get_by_label("A call to try").fill("double(21)")
    page.keyboard.press("Enter")
    student.screen.locator("pre", has_text="42").wait_for()
    student.look("function")

    browser.close_notebook(page)
    browser.open_notebook(page, "exercises/foundations.ipynb")
    student.notebook.get_by_text("Your work is saved.").wait_for()
    assert "model not found" not in student.notebook.inner_text()
    student.look("next-day")
    page.keyboard.press("Shift+Enter")
    student.sees("1 of 5")
    student.press("Three weeks on a ward")
    student.screen.get_by_label("Row 1, column 1").first.fill("12")
    student.sees("Fill in every entry")
    student.look("grid")
    student.screen.get_by_role("link", name="Lesson 3").click()
    page.wait_for_function("jupyterapp.shell.currentWidget.context.path === 'notebooks/03-hazards.ipynb'")

    browser.wait_for_kernel(page)
    browser.run_cell(page, "widgets.two_hazards()").locator(".noUi-handle").first.wait_for()
    browser.close_notebook(page)
    browser.open_notebook(page, "notebooks/03-hazards.ipynb")
    lesson = page.evaluate("jupyterapp.shell.currentWidget.model.toString()")
    assert "Run this cell to use the widget." in lesson and "widget-view" not in lesson
    browser.close_notebook(page)
    browser.open_notebook(page, "exercises/foundations.ipynb")
    browser.close_notebook(page)


def test_the_cambridge_question_in_several_styles_and_two_tabs(lab):
    page, student = lab.page, Student(lab.page)
    student.open("exercises/fatality.ipynb")
    student.press("Case fatality from censored data")
    student.sees("From part (e) on")
    for label, text in STYLES.items():
        student.answers(LETTER[label], text)
        student.sees("✓ Right.", LETTER[label])
    student.answers(LETTER["variance"], "sigma^2")
    student.answers(LETTER["second-moment"], "(mu + sigma psi(z))^2 + sigma^2")
    student.sees("by follow-through", LETTER["second-moment"])
    student.press("Solution", "c")
    student.answers("c", "(1 - theta) f_2(t)")
    student.sees("after seeing the solution", "c")
    student.box("a").fill("Those still in hospital. It costs $5 <b>or</b> $6.")
    student.press("Mark it myself")
    student.part("a").get_by_role("checkbox").first.check()
    student.sees("by your own marking", "a")
    student.look("written", "a")
    student.look("follow-through", "g")

    browser.command(page, "docmanager:save")
    other = Student(page.context.new_page())
    other.page.goto(f"{lab.address}lab/workspaces/other/tree/exercises/fatality.ipynb")
    other.press("Case fatality from censored data")  # the kernel is alive, so the page comes back unasked
    assert other.box(LETTER["mu-update"]).input_value() == STYLES["mu-update"]
    assert other.box("a").input_value().endswith("<b>or</b> $6.")
    other.answers("b", "f_1(t)")
    other.sees("Your earlier 1 still counts", "b")
    other.page.reload()
    other.sees("11 of 2")
    other.page.close()
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    student.sees("Not right", "b")
    assert student.box("b").input_value() == "f_1(t)"
    student.part("b").get_by_text("Earlier answers").click()
    student.look("earlier", "b")
    student.press("Put back", "b")
    student.sees("✓ Right.", "b")
    browser.close_notebook(page)


def test_an_exam_in_the_dark_at_800_pixels(lab):
    page, student = lab.page, Student(lab.page)
    page.set_viewport_size({"width": 800, "height": 1100})
    browser.command(page, "apputils:change-theme", theme="JupyterLab Dark")
    page.wait_for_function(
        "document.body.dataset.jpThemeLight === 'false' && !document.getElementById('jupyterlab-splash')"
    )
    student.open("exercises/exam-cambridge.ipynb")
    student.sees("45 minutes")
    student.look("exam-front")
    student.press("Start")
    assert student.box("b").input_value() == ""
    student.answers("b", "theta f_1(t)")
    student.answers("c", "(1 - theta")
    student.box("a").fill("Those in hospital.")
    student.sees(f"3 of {len(LETTER)} parts answered")
    student.look("exam", "a")
    assert "Right" not in student.screen.inner_text()

    browser.restart_kernel(page)
    browser.command(page, "notebook:run-all-cells")
    student.sees(f"3 of {len(LETTER)} parts answered")
    student.screen.get_by_role("columnheader", name="Answered").wait_for()
    assert "0:40:00" < student.screen.get_by_role("timer").inner_text() < "0:45:00"
    student.press("Hand in")
    student.sees("cannot be read")
    student.sees("Blank: (d), (e)")
    student.look("exam-review")
    student.press("Hand in now")
    student.sees("Handed in on")
    student.look("exam-marks")

    browser.command(page, "notebook:run-all-cells")
    student.sees("Start a new sitting")
    student.press("Script of")
    student.press("Case fatality from censored data")
    student.part("a").get_by_role("checkbox").last.check()
    student.sees("2 of 2")
    student.look("exam-script")
    assert student.screen.evaluate("root => root.scrollWidth <= root.clientWidth && root.clientWidth < 800")
    student.press("My progress")
    student.sees("Past exams")
    student.look("progress")
    browser.close_notebook(page)


def test_answer_cells_work_alone_in_an_old_sheet_and_an_assessed_paper(lab, tmp_path):
    page, student = lab.page, Student(lab.page)
    question = exercises.get("cure-model")
    first = setup_cell("exercises", "Sheet", printed([question]))
    old = [first, code("%%answer cure-model survival\n1 - θ + θe^(-λc)"), code('sheet.hint("cure-model", "oops")')]
    (lab.course / "old.ipynb").write_text(notebook(old), encoding="utf-8")
    browser.open_notebook(page, "old.ipynb")
    browser.run_cell(page, "%%answer").get_by_text("Right.").wait_for()
    assert exercises.Progress(lab.progress).parts(question)["survival"]["state"] == "right"
    refusal = browser.run_cell(page, "sheet.hint")
    refusal.get_by_text("has no part 'oops'").wait_for()
    assert "Traceback" not in refusal.inner_text()
    browser.close_notebook(page)

    (tmp_path / "test.toml").write_text(
        'title = "Test"\nmode = "assessed"\nquestions = ["mills-ratio"]\nallow_bank = true'
    )
    (tmp_path / "class.csv").write_text("id,name\n1,Ann")
    classroom.assign(tmp_path / "test.toml", tmp_path / "class.csv", tmp_path / "out")
    paper = json.loads(next((tmp_path / "out/notebooks").iterdir()).read_bytes())
    paper["cells"].append(code("double(np.ones(2))") | {"id": "tried"})
    (lab.course / "paper.ipynb").write_text(json.dumps(paper))
    browser.open_notebook(page, "paper.ipynb")
    header = "%%answer mills-ratio code"
    browser.run_cell(page, header, f"{header}\ndef double(z)\n  return z").get_by_text("is not Python").wait_for()
    browser.run_cell(page, header, f"{header}\ndef double(z):\n  return 2 * z").get_by_text("Recorded").wait_for()
    browser.run_cell(page, "double(").get_by_text("array([2., 2.])").wait_for()
    browser.command(page, "docmanager:save")
    blanks = browser.run_cell(page, "# Run this cell first.").get_by_text("Still blank")
    assert "(code)" not in blanks.inner_text() and "last saved" in blanks.inner_text()
    student.look("assessed")
