"""Slides and the site. Building the site is also the test that every link in the course works."""

import shutil

import browser
import pytest
from click.testing import CliRunner
from shared_material import ROOT

from clinedu import InputError, exercises, publishing
from clinedu.cli import main
from clinedu.documents.notebooks import markdown, notebook


def test_the_site_holds_every_lesson_question_and_public_name(tmp_path):
    done = CliRunner().invoke(main, ["site", str(tmp_path)])
    assert done.exit_code == 0, done.output
    pages = {
        path.relative_to(tmp_path).as_posix(): path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html")
    }
    assert all(f"notebooks/{path.stem}.html" in pages["index.html"] for path in ROOT.glob("notebooks/*.ipynb"))
    questions = "".join(text for name, text in pages.items() if name.startswith("exercises"))
    assert all(f"<code>{id}</code>" in questions for id in exercises.bank())
    assert "FatalityFit" in pages["api/clinedu.fatality.html"]
    assert "<math" in questions and "$" not in questions


def test_a_broken_link_or_formula_stops_the_site(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "docs", source / "docs")
    (source / "docs/new.md").write_text(r"[a](answers.md#nowhere) [b](lost.md) [c](answers.md#domains) $\nosuch x$")
    with pytest.raises(InputError) as refusal:
        publishing.site(tmp_path / "site", source=source)
    found = [line.split(": ")[-1] for line in str(refusal.value).splitlines() if line.startswith("docs/new")]
    assert found == [r"\nosuch", "answers.html#nowhere", "lost.html"] and not (tmp_path / "site").exists()


def test_other_files_are_never_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="overwritten"):
        publishing.site(tmp_path)
    with pytest.raises(InputError, match="not a set of slides"):
        publishing.slides(1, tmp_path / "index.html")
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.parametrize("lesson", sorted(path.stem for path in ROOT.glob("notebooks/[0-9]*.ipynb")))
def test_every_lesson_makes_slides(lesson, tmp_path):
    deck = publishing.slides(lesson, tmp_path / "deck.html").read_text(encoding="utf-8")
    assert deck.count("<section>") > 5 and "<math" in deck and "\\displaystyle" not in deck


def test_slides_from_a_notebook_of_ones_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.ipynb").write_text(notebook([markdown("# One\n\n$x^2$\n\n## Two"), markdown("More")]))
    for _ in range(2):
        assert CliRunner().invoke(main, ["slides", "mine.ipynb"]).exit_code == 0
    assert (tmp_path / "mine.html").read_text(encoding="utf-8").count(">Two</h2>") == 2
    assert "05-em" in CliRunner().invoke(main, ["slides", "em"]).output


def test_a_derivation_unfolds_a_step_at_a_time_with_no_network(tmp_path):
    deck = publishing.slides("01-likelihood", tmp_path / "deck.html")
    with browser.page() as page:
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(deck.as_uri())
        slide = page.locator("section.current")
        for _ in range(40):
            if slide.locator("mtext", has_text="totals").count():
                break
            page.keyboard.press("ArrowRight")
        seen = []
        for _ in range(3):
            seen.append([slide.locator("mtext", has_text=word).is_visible() for word in ("split", "totals")])
            page.keyboard.press("ArrowRight")
        assert seen == [[False, False], [True, False], [True, True]]
        assert slide.locator(".code").is_visible()
        page.keyboard.press("c")
        assert not slide.locator(".code").is_visible() and fetched == [deck.as_uri()]
