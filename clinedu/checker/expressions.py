"""The verdict on a formula."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from clinedu.checker.feedback.evidence import failure_in_words
from clinedu.checker.feedback.slips import slip_in
from clinedu.checker.feedback.verdict import Verdict, guarded
from clinedu.checker.judging import data as numbers
from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.forms import RIVALS, compare_forms
from clinedu.checker.judging.trial import Comparison
from clinedu.checker.reading import answers, authoring, symbols
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.chains import Reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import printing, tree, typesetting
from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.setting import Setting, name_of_key
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.work import WORK, Budget
from clinedu.errors import require_choice


def shown(verdict: Verdict, reading: Reading) -> Verdict:
    """The verdict, with what was read."""
    chain = (*reading.steps, reading.node, *reading.value)
    return replace(
        verdict,
        read_as=" = ".join(map(printing.text if chain[1:] else printing.statement, chain)),
        latex=" = ".join(map(typesetting.latex if chain[1:] else typesetting.statement, chain)),
    )


@dataclass(frozen=True)
class Target:
    """A reference formula, and the rules by which an answer must match it. `data` may be put in for their symbols."""

    reference: Node
    notation: Notation
    up_to: str | None = None
    parameters: Collection[str] = ()
    strict: bool = False
    data: Mapping[str, str] = field(default_factory=dict)

    def compared(self, answer: Node, budget: Budget | None = None, *, explain: bool = False) -> Comparison:
        """The bare comparison."""
        budget = budget or Budget(WORK)
        found = self._within(self.notation.setting, answer, budget, explain)
        if found.outcome != "equal" and self.data:
            wider = numbers.put_in(self.notation.setting, numbers.quotes(answer, self.data), answer)
            if wider and (second := self._within(wider, answer, budget, explain=False)).outcome == "equal":
                return second
        return found

    def _within(self, setting: Setting, answer: Node, budget: Budget, explain: bool) -> Comparison:
        def values(left: Node, right: Node) -> Comparison:
            return compare(
                left, right, setting, up_to=self.up_to, parameters=self.parameters, strict=self.strict,
                budget=Budget(WORK, budget), explain=explain,
            )  # fmt: skip

        return compare_forms(answer, self.reference, values, setting, budget)

    def judge(self, reading: Reading) -> Verdict:
        """The verdict on an answer, and on each link of any chain that leads to it."""
        budget = Budget(1.2 * WORK)
        found = self.compared(reading.node, budget, explain=True)
        if found.outcome != "equal":
            return shown(self._refuted(reading.node, found), reading)
        for step in reading.steps:
            if (link := self.compared(step, budget, explain=True)).outcome != "equal":
                verdict = self._refuted(step, link)
                place = f"The end of your chain is right. Look at {printing.text(step)}, which comes before it."
                return shown(
                    replace(verdict, finding=f"{place} {verdict.finding}", cause=verdict.cause or "chain"), reading
                )
        for value in reading.value:
            if not numbers.agree(value, reading.node, self.notation.setting, self.data):
                finding = f"The formula is right, but with the question's numbers it is not {printing.text(value)}."
                return shown(Verdict("wrong", finding, cause="chain"), reading)
        return shown(self._right(found), reading)

    def _right(self, found: Comparison) -> Verdict:
        allowed = f", up to a {self.up_to}," if self.up_to else ""
        finding = f"It agrees with the expected answer{allowed} at every point tried."
        if found.points == 1:
            finding = "It has the expected value."
        if found.narrower is not None:
            finding += f" Its domain is narrower, though: it has no real value at {found.narrower.place}."
        return Verdict("right", finding)

    def _refuted(self, answer: Node, found: Comparison) -> Verdict:
        at = found.counterexample
        if found.outcome == "undecided":
            return Verdict("undecided", f"This was not checked, because {found.reason}.", cause="limit")
        if at is None:
            return Verdict("wrong", found.reason, cause="rivals" if found.reason == RIVALS else "form")
        if found.outcome == "nowhere":
            finding = "It has no real value anywhere. Look for a zero divisor, or the log or root of a negative."
            return Verdict("wrong", finding, counterexample=at, cause="not real")
        if at.left is None:
            finding = f"It has no real value at {at.place}, and it must hold for every allowed value."
            return Verdict("wrong", finding, counterexample=at, cause="domain")
        if found.reason:
            finding = "A factor may be dropped only if it is positive, and yours is zero or negative."
            return Verdict("wrong", finding, counterexample=at, cause="sign")
        stray = self._stray(answer)
        cause, advice = (None if self.up_to else stray) or slip_in(found) or stray or (None, "")
        if tree.is_condition(self.reference) and at.right is not None:
            evidence = f"With {at.place}, it " + ("holds, and should not." if at.left else "fails, and should hold.")
        else:
            evidence = failure_in_words(at, secret=not tree.free_names(self.notation.setting.expanded(self.reference)))
        return Verdict("wrong", f"{advice} {evidence}".strip(), counterexample=at, cause=cause)

    def _stray(self, answer: Node) -> tuple[str, str] | None:
        """A name in the answer that the question does not have."""
        known = sorted([*self.notation.variables, *self.notation.functions])
        for name in symbols.unknown_names(answer, self.notation):
            if name.endswith(("_old", "_new", "_prev")):
                return "iterate", f"Check which iterate you need where you have {plain_name(name)}."
            if base_of(name).endswith("bar") and self.notation.family(base_of(name)[:-3]):
                continue
            close = [other for other in known if other.lower() == name.lower() or base_of(other) == base_of(name)]
            advice = f" It has {' and '.join(map(plain_name, close[:3]))}." if close else ""
            if name.endswith("_2") and base_of(name) in known:
                advice = f" For a square, write {base_of(name)}^2."
            return "stray symbol", f"Your answer has {plain_name(name)}, which this question does not.{advice}"
        return None


def parameter_names(parameters: Iterable[Any]) -> list[str]:
    """The canonical names of `parameters`, which may be one name."""
    return [name_of_key(name) for name in ([parameters] if isinstance(parameters, str) else parameters)]


def check(
    answer: Any,
    reference: Any,
    assume: Mapping[Any, Any] | None = None,
    up_to: str | None = None,
    *,
    parameters: Iterable[Any] | None = None,
    define: Mapping[Any, Any] | None = None,
    given: Iterable[Any] = (),
    strict: bool = False,
) -> Verdict:
    r"""Decide whether a typed answer equals a reference formula, and if not, say why.

    Either may be plain text, Python or R spelling, Unicode, LaTeX or a sympy object. No text is ever
    run as code. The two are compared at seeded points in ball arithmetic, so "wrong" rests on a proved
    difference, and "right" on agreement everywhere that was tried.

    Parameters
    ----------
    assume
        Each name's domain: "real" (the default), "positive", "nonnegative", "negative", "probability",
        "integer", "positive_integer", "nonnegative_integer" or a finite set. For an abstract function:
        "function", "positive_function", "density", "cdf", "survival", "hazard" or "cumulative_hazard".
        For an array: "vector(n)", "matrix(n, p)", "symmetric(n)", "positive_definite(n)" or "diagonal(n)".
        For a random variable: "event", or "random", "independent" or "iid" before any of the others.
    up_to, parameters
        "constant" or "factor" lets the answer differ by a term or a positive factor free of `parameters`.
    define
        Symbols that an answer may use or write out, such as ``{"z": "(x - mu)/sigma"}``.
    given
        Joint constraints, such as ``["L < U", "p + q + r = 1"]``.
    strict
        Whether the answer must be real wherever the reference is. Otherwise the two are compared on the
        domain that they share.

    Raises
    ------
    InputError
        For a fault in the reference or the options. No answer raises.

    Examples
    --------
    >>> check(r"\frac{e^x}{1+e^x}", "1/(1 + exp(-x))").status
    'right'
    >>> check("mu - sigma*z", "mu + sigma*z", assume={"sigma": "positive"}).cause
    'sign'
    >>> check("E(X^2) - E(X)^2", "Var(X)").status, check("A^T B^T", "(A B)^T").status
    ('right', 'wrong')
    """
    require_choice("up_to", up_to, (None, "constant", "factor"))

    def judge() -> Verdict:
        notation = authoring.notation_for(assume, define, given, sources=[reference])
        authoring.note_letters(notation, answer, reference)
        expected = authoring.authored("The reference", reference, notation)
        form = authoring.form_of(expected.node)
        notation.laws = form == "law"
        reading = answers.read(
            answer, notation, Asked(names=(expected.label,) if expected.label else (), up_to=up_to, form=form)
        )
        authoring.relate_functions(notation, reading.node, expected.node)
        return Target(expected.node, notation, up_to, parameter_names(parameters or ()), strict).judge(reading)

    return guarded(judge)
