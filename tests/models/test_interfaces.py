"""The command line, the cells and the scratchpad."""

import json

import pytest
from click.testing import CliRunner
from IPython.core.interactiveshell import InteractiveShell

from clinedu import Model
from clinedu.cli import main
from clinedu.documents import markup
from clinedu.exercises.scratchpad import EXAMPLES, Scratchpad


@pytest.mark.parametrize(("claim", "code"), [("mle(mu) = Xbar", 0), ("mle(mu) = 1/Xbar", 1), ("mle(mu) =", 3)])
def test_the_command(tmp_path, claim, code):
    path = tmp_path / "model.txt"
    path.write_bytes("\ufeff# counts\r\n\r\nX_i ∼ Poisson(μ), i = 1, …, n\r\n".encode())
    result = CliRunner().invoke(main, ["check", "--model", str(path), claim, "--json"])
    assert result.exit_code == code and json.loads(result.output)["message"]


def test_no_claim_is_checked_against_a_model_that_has_been_replaced(capsys):
    shell = InteractiveShell.instance()
    try:
        for cell in ("%load_ext clinedu", "%%model\nX ~ Poisson(mu)", "%%claim\nE[X] = mu\nE[X] = 1"):
            shell.run_cell(cell)
        shown = capsys.readouterr().out
        assert "✓" in shown and "✗" in shown
        for cell in ("%%model\nX ~ Poison(mu)", "%%claim\nE[X] = mu"):
            shell.run_cell(cell)
        assert "no model yet" in capsys.readouterr().out
    finally:
        InteractiveShell.clear_instance()


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_has_a_right_and_a_wrong_claim_and_typesets(name):
    text, claims = EXAMPLES[name]
    model = Model(text)
    assert [model.check(claim).status for claim in claims.splitlines()] == ["right", "wrong"]
    assert not markup.faults(markup.maths(model.latex, offline=True))


def test_the_scratchpad_keeps_drafts_and_clears_old_verdicts():
    pad = Scratchpad()
    pad.check()
    assert "Not right" in pad.verdicts.value
    pad.model_box.value = "X ~ Poisson(mu)"
    assert "Not right" not in pad.verdicts.value
    pad.example.value = "A normal sample"
    pad.example.value = "Censored stays"
    pad.derive()
    assert pad.model_box.value == "X ~ Poisson(mu)" and "next step" in pad.working.value


def test_the_scratchpad_checks_a_solution_with_its_model_or_without():
    pad = Scratchpad()
    pad.solution_box.value = "E[T_1] = lambda"
    pad.check_solution()
    assert "1 wrong" in pad.annotated.value
    pad.model_box.value = ""
    assert not pad.annotated.value
    pad.check_solution()
    assert "1 taken as given" in pad.annotated.value


def test_a_solution_cell_uses_a_model_only_if_it_names_one(capsys):
    shell = InteractiveShell.instance()
    try:
        for cell in ("%load_ext clinedu", "%%model counts\nX ~ Poisson(mu)", "%%solution\nE[X] = 2 mu"):
            shell.run_cell(cell)
        assert "1 taken as given" in capsys.readouterr().out
        shell.run_cell("%%solution counts\nE[X] = 2 mu")
        assert "1 wrong" in capsys.readouterr().out
    finally:
        InteractiveShell.clear_instance()
