"""Text drawn from the grammar, and text drawn from its pieces at random."""

import os

from hypothesis import HealthCheck, given, settings, strategies as st

from clinedu import InputError, check, check_number, check_working, exercises
from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.text import parse
from clinedu.checker.reading.vocabulary import BRACKET_FUNCTIONS, COMMON, PREFIX_FUNCTIONS, SIGNS
from clinedu.checker.trees import printing, typesetting
from clinedu.checker.trees.functions import SCALAR_FUNCTIONS
from clinedu.checker.trees.tree import LimitReached
from clinedu.checker.values.balls import FUNCTIONS
from clinedu.documents import markup

RUNS = int(os.environ.get("CLINEDU_FUZZ", 120))
fuzzed = settings(
    max_examples=RUNS, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)

ATOMS = "x y mu sigma_1 thetahat w_i t_{i+1} mu_new X Y A n 0 1 2 0.5 1e-3 pi e inf".split() + [
    r"\bar{x}",
    r"\mu^{(k)}",
]
FORMS = [
    *"(#+#) (#-#) (#±#) (-#) (#*#) (#)(#) (#)/(#) (#)^(#) (#)! (#)_+ exp(#) log(#) sqrt(#) abs(#) Phi(#) f(#) f'(#)".split(),
    *"max(#,#) binomial(#,#) dpois(#,#) 1{#<#} 1{#>=#} E[#] Var(#) Cov(#,#) E[#|#>#] E[#|Y] P(#<#) P(#=#|#<#)".split(),
    *"(#)^⊤ inv(#) tr(#) det(#) norm(#) [[#,#],[#,#]] (#,#) [#,#) sum(w_i*#) max(w_i*#) diff(#,x) N(#,#) X_{(n)}".split(),
    r"\frac{#}{#}", r"\sum_{i=1}^{n} (#)", r"\prod_{i: t_i < #} (#)", r"\sum_{j \in R_i} (#)", r"(\int_0^1 (#) dx)",
    r"(\int (#) dx)", r"(\lim_{x \to 0^+} (#))", r"(\frac{\partial}{\partial y} (#))", "(# if # > # else #)",
    "1{# < # and not # = #}", "1{# in (#, #]}", r"\begin{pmatrix} # \\ # \end{pmatrix}", r"[x + #]_{x=#}^{#}",
]  # fmt: skip


def filled(form, parts):
    return form.replace("{", "{{").replace("}", "}}").replace("#", "{}").format(*parts)


def grown(smaller):
    return st.builds(filled, st.sampled_from(FORMS), st.lists(smaller, min_size=4, max_size=4))


grammatical = st.recursive(st.sampled_from(ATOMS), grown, max_leaves=24)
PIECES = [*ATOMS, *sorted(SIGNS), *sorted(COMMON), *PREFIX_FUNCTIONS, *BRACKET_FUNCTIONS, *"(())+-=^_ \n,$" * 12]
PIECES += [
    r"\sum",
    r"\int",
    r"\lim",
    r"\text{",
    r"\hat",
    r"\begin{cases}",
    r"\end{cases}",
    "E[",
    "P(",
    "dx",
    "per 100",
] * 4
jumbled = st.lists(st.sampled_from(PIECES), max_size=10).flatmap(lambda p: st.sampled_from([" ".join(p), "".join(p)]))


def test_every_named_function_can_be_computed():
    assert set(FUNCTIONS) == SCALAR_FUNCTIONS


@settings(fuzzed, max_examples=4 * RUNS)
@given(grammatical)
def test_a_printed_tree_reads_back_as_itself(text):
    try:
        node = parse(text)
    except (Unreadable, LimitReached):
        return
    assert parse(printing.text(node)) == node
    assert not markup.faults(markup.maths(typesetting.latex(node), offline=True))


def sound(verdict):
    assert verdict.status in ("right", "wrong", "unreadable", "undecided") and verdict.message
    assert "checker failed" not in verdict.message
    return verdict.status


@fuzzed
@given(grammatical, grammatical)
def test_no_tree_differs_from_itself_or_makes_the_checker_fail(text, other):
    try:
        assert sound(check(text, text)) != "wrong"
        sound(check(other, text))
    except InputError:  # the reference could not be read
        pass
    sound(check_working([text, f"= {other}"]))
    sound(check_working([f"{text} = 0", f"x = {other}"]))


@settings(fuzzed, max_examples=4 * RUNS)
@given(st.one_of(jumbled, st.text(max_size=12)))
def test_no_text_makes_the_checker_fail(text):
    for verdict in (check(text, "x + 1"), check_number(text, 1.5), check_number(text, [1, 2]), check_working(text)):
        sound(verdict)
    for part in QUESTION.parts.values():
        sound(part.check(text))


QUESTION = exercises.get("exponential-rate")
