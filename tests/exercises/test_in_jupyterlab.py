"""A student's first exercise, in real JupyterLab."""

import browser

from clinedu import exercises


def open_widget(page):
    browser.wait_for_kernel(page)
    browser.run_cell(page, "# Run this cell first.")
    cell = browser.run_cell(page, 'sheet.widget("exponential-rate")')
    return cell, cell.get_by_placeholder("Your answer to (loglik)")


def test_wrong_answer_hint_correction_and_restart(tmp_path):
    with browser.page() as page, browser.lab(tmp_path) as (address, token):
        page.goto(f"{address}?token={token}")
        page.get_by_role("heading", name="Clinical statistics, derived and checked").wait_for()
        page.goto(f"{address}lab/tree/exercises/foundations.ipynb?reset")
        page.get_by_role("heading", name="Exercises: Foundations").wait_for()
        cell, box = open_widget(page)

        box.fill("-d log(lambda) - T/lambda")
        cell.locator("p", has_text="Read as").locator("mjx-container").first.wait_for()
        cell.get_by_role("button", name="Check").first.click()
        cell.get_by_text("is the rate, not the mean").wait_for()
        cell.get_by_role("button", name="Hint").first.click()
        cell.get_by_text("An infected line contributes a density").wait_for()
        box.fill(r"d\log\lambda - \lambda T")
        cell.get_by_role("button", name="Check").first.click()
        cell.get_by_text("Saved: 1 of 5 marks").wait_for()

        header = "%%answer exponential-rate solve"
        typed = browser.run_cell(page, header, header + "\n\\frac{d}{\\lambda} - T = 0\n\\lambda = d/T")
        typed.get_by_text("2 of 2 marks").wait_for()

        page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        cell, box = open_widget(page)
        cell.get_by_text("Saved: 3 of 5 marks").wait_for()
        assert box.input_value() == r"d\log\lambda - \lambda T"
    assert exercises.Progress().attempts()["exponential-rate"][0]["parts"]["loglik"]["hints"] == 1
