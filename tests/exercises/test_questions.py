"""An instructor's own question file, follow-through, and the faults that verification must catch."""

import pytest
from click.testing import CliRunner
from shared_material import documented

from clinedu import InputError, exercises
from clinedu.cli import main

EXAMPLE = documented("questions.md", "attack-rate.py")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "attack-rate.py").write_text(EXAMPLE, encoding="utf-8")
    return tmp_path / "attack-rate.py"


def test_the_documented_example_passes_and_draws_fresh_numbers(file):
    assert CliRunner().invoke(main, ["verify", str(file)]).exit_code == 0
    assert exercises.get(file, seed=1).values == exercises.get(file, seed=1).values != exercises.get(file).values


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("answer=estimate,", "answer=estimate + 1 / n,", "independent check gives"),
        ("{k: ill, n: guests}", "{k: ill, n: guests + 1}", "part value"),
        ("Mistake(k / (n - k)", "Mistake(1 - (n - k) / n", "mistake 1"),
        ("estimate.at(k=ill", "estimate.at(k=ill + 1", "follow"),
        ('hints=["Use your formula."],', "", "needs hints"),
        ('r"Find the', '"\\theta Find the', "control character"),
        ("VERSION = 1", "", "VERSION"),
        ("def draw(rng):", "def draw(rng)", "line 13"),
        ("rng.integers(11, 30)", "rng.integer(11, 30)", "line 14"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")
def test_verify_names_the_file_and_the_fault(file, old, new, words):
    file.write_text(EXAMPLE.replace(old, new), encoding="utf-8")
    done = CliRunner().invoke(main, ["verify", str(file)])
    assert done.exit_code == 1 and "attack-rate.py" in done.output and words in done.output, done.output


def test_follow_through_is_given_only_for_what_follows(file):
    question = exercises.get(file)
    ill, guests = question.values["ill"], question.values["guests"]
    attempt = exercises.Attempt(question)
    assert attempt.answer("value", f"{ill}/{guests - ill}").earned == 0
    assert "odds" in attempt.answer("estimate", "k/(n - k)").verdict.message
    assert (attempt["value"].state, attempt.total) == ("follow-through", 1)
    assert not question["value"].check(f"{ill}/{guests - ill}")
    assert attempt.answer("value", f"{ill}/{guests}").state == "right"
    attempt.answer("estimate", "1")
    assert attempt.answer("value", "1").earned == 0


def test_what_is_not_marked_is_not_zero():
    question = exercises.get("cambridge-2010-37-5")
    written = next(label for label, part in question.parts.items() if part.kind == "written")
    attempt = exercises.Attempt(question)
    assert attempt.answer(written, "In words.").earned is None and attempt.answer("mean", "mu + (").earned is None
    assert "your own marking" in attempt.self_mark(written, [1]).score and attempt.total == 1
    with pytest.raises(InputError, match="machine-marked"):
        attempt.self_mark("mean", [1])


@pytest.mark.parametrize(
    ("names", "typed", "status"),
    [
        (["v"], "v = sigma^2/n", "right"),
        (["v"], "s = sigma^2/n", "unreadable"),
        *(([], f"{left} = sigma^2/n", "right") for left in ("J", "R(n)", "Var(mean)", "dl/dsigma")),
        *(([], f"{left} = sigma^2/n", "unreadable") for left in (r"\hat\sigma", "sigma^2", "log n", "1 - w")),
        ([], r"v = s/n, \quad s = \sigma^2", "right"),
        ([], "v = s/n, s = sigma", "wrong"),
        ([], "v = sigma^2/n, s = sigma", "unreadable"),
        ([], "σ² nⁿ/nⁿ⁺¹", "right"),
    ],
)
def test_left_sides_and_trailing_definitions(names, typed, status):
    part = exercises.Formula("v", "Find it.", answer="sigma^2/n", names=names)
    exercises.Question("A variance", "", [part], assume={"n": "positive"})
    assert part.check(typed).status == status


@pytest.mark.parametrize(
    ("typed", "status"), [("U - L", "unreadable"), ("2 g", "unreadable"), ("h", "wrong"), ("h + h", "right")]
)
def test_a_symbol_that_only_the_text_defines_is_never_marked_wrong(typed, status):
    part = exercises.Formula("width", "Find the width.", answer="2 h")
    exercises.Question("Cut-offs", r"Here $X \sim N(0, 1)$, $L = -h$ and $U = h$.", [part])
    assert part.check(typed).status == status


def test_a_counterexample_gives_only_the_names_that_matter():
    part = exercises.Formula("width", "Find the width.", answer="2 h")
    exercises.Question("Cut-offs", "", [part], assume={"p": "probability", "q": "probability"}, given=["p < q"])
    assert set(part.check("h").counterexample) == {"h"}


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        *(
            (f"d/λ = T\n{left} = d/T", "right")
            for left in ("lambda_new", r"\lambda^{(k+1)}", "λ_MLE", r"\tilde\lambda")
        ),
        ("0 = d/lambda - T\nd/T = lambda", "right"),
        ("0 = d/lambda - T\nT/d = lambda", "wrong"),
        ("d/λ = T\nlambda_new = T/d", "wrong"),
        ("d/λ = T\nλ T = d", "wrong"),
        ("U = d/λ - T\nλ = d/T", "right"),
        ("U = d/λ + T\nλ = d/T", "wrong"),
        ("l(λ) = d log λ - λT\nl'(λ) = d/λ - T = 0\nλ = d/T", "right"),
        ("l = d log λ + λT\nd/λ - T = 0\nλ = d/T", "wrong"),
        (r"\frac{\partial\ell}{\partial\lambda} = d/λ - T = 0" + "\nλhat = d/T", "right"),
        ("dl/dlambda = T - d/λ = 0\nλ = d/T", "wrong"),
        ("l'(λ) = d/λ^2 - T/λ = 0\nλ = d/T", "wrong"),
        ("l''(λ) = d/λ - T = 0\nλ = d/T", "wrong"),
        ("U(λ) = d/λ - T\nU(T) = 0\nλ = d/T", "wrong"),
        ("λ = d/T\nd/T = λ", "wrong"),
        ("d/λ - T = 0\nλ = d/T ≈ 0.0219", "right"),
        ("d/λ - T = 0\nλ = d/T ≈ 0.0319", "wrong"),
        ("d/λ_1 - T = 0\nλ_1 = d/T", "unreadable"),
        ("(i) d/λ - T = 0\n(ii) λ = d/T", "right"),
        ("d/λ - T = 0\n1.d = λT\n2.λ = d/T", "right"),
        ("d/λ - T = 0\nMultiply by λ: d - λT = 0\nλ = d/T", "right"),
    ],
)
def test_an_equation_solved_as_students_write_it(typed, status):
    assert exercises.get("exponential-rate")["solve"].check(typed).status == status


@pytest.mark.parametrize(
    ("typed", "status"),
    [("Shat/t_i", "right"), ("S/t_new", "unreadable"), ("S t_i", "wrong"), ("S/t_1", "unreadable")],
)
def test_a_hat_or_an_index_too_many_is_read_or_queried(typed, status):
    part = exercises.Formula("ratio", "Find it.", answer="S/t")
    exercises.Question("A ratio", "", [part])
    assert part.check(typed).status == status
