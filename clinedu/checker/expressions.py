"""The verdict on a formula."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from clinedu.checker.feedback.slips import Diagnosis, stray, stray_word
from clinedu.checker.feedback.verdict import Verdict, guarded
from clinedu.checker.judging.comparison import Comparison, Counterexample, compare
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.setting import name_of_key
from clinedu.checker.trees.tree import Node
from clinedu.errors import require_choice


def shown(verdict: Verdict, node: Node) -> Verdict:
    """The verdict, with what was read."""
    return replace(verdict, read_as=printing.text(node), latex=printing.latex(node))


def values_in_words(at: Counterexample) -> tuple[str, str]:
    """Both values, with enough figures to tell them apart where a float can."""
    for figures in (4, 7, 10, 15):
        left, right = (f"{value:.{figures}g}" if value is not None else "not real" for value in (at.left, at.right))
        if left != right:
            break
    return left, right


@dataclass(frozen=True)
class Target:
    """A reference formula, and the rules by which an answer must match it."""

    reference: Node
    notation: Notation
    up_to: str | None = None
    parameters: Collection[str] = ()
    strict: bool = False

    def compared(self, answer: Node) -> Comparison:
        """The bare comparison, with no explanation."""
        return compare(
            answer, self.reference, self.notation.setting,
            up_to=self.up_to, parameters=self.parameters, strict=self.strict,
        )  # fmt: skip

    def judge(self, answer: Node) -> Verdict:
        """The verdict on a tree."""
        found = self.compared(answer)
        if found.outcome == "undecided":
            return shown(Verdict("undecided", f"This was not checked, because {found.reason}.", cause="limit"), answer)
        return shown(self._right(found) if found.outcome == "equal" else self._wrong(answer, found), answer)

    def _right(self, found: Comparison) -> Verdict:
        allowed = f", up to a {self.up_to}," if self.up_to else ""
        finding = f"It agrees with the expected answer{allowed} at every point tried."
        if found.points == 1:
            finding = "It has the expected value."
        if found.narrower is not None:
            finding += f" Its domain is narrower, though: it has no real value at {found.narrower.place}."
        return Verdict("right", finding)

    def _wrong(self, answer: Node, found: Comparison) -> Verdict:
        at = found.counterexample
        assert at is not None
        if word := stray_word(self.notation, answer):
            return Verdict("unreadable", word, cause="stray symbol")
        if found.outcome == "nowhere":
            finding = (
                "It has no real value at any point tried. Look for a zero divisor, or the log or root of a negative."
            )
            return Verdict("wrong", finding, counterexample=at, cause="not real")
        if at.left is None:
            finding = f"It has no real value at {at.place}, and it must hold for every allowed value."
            return Verdict("wrong", finding, counterexample=at, cause="domain")
        if found.reason:
            finding = "A factor may be dropped only if it is positive, and yours is zero or negative."
            return Verdict("wrong", finding, counterexample=at, cause="sign")
        slip = None if self.up_to else stray(answer, self.notation)
        slip = slip or (Diagnosis(found.trial, found.witnesses).slip() if found.trial else None)
        cause, advice = slip or stray(answer, self.notation) or (None, "")
        return Verdict("wrong", f"{advice} {self._evidence(at)}".strip(), counterexample=at, cause=cause)

    def _evidence(self, at: Counterexample) -> str:
        if at.second is not None:
            relation = "difference from" if self.up_to == "constant" else "ratio to"
            moved = Counterexample({name: value for name, value in at.second.items() if at.get(name) != value})
            return (
                f"Its {relation} the expected answer must not depend on the parameters, "
                f"but at {at.place} it changes on moving to {moved.place}."
            )
        left, right = values_in_words(at)
        if not tree.free_names(self.notation.setting.expanded(self.reference)):  # its value is the answer
            return f"{f'At {at.place}, it' if at.place else 'It'} comes to {left}, which is not the expected value."
        if left == right:
            return f"At {at.place} it differs from the expected answer, by too little to show in 15 figures."
        return f"At {at.place} it gives {left}, and should give {right}."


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
    """
    require_choice("up_to", up_to, (None, "constant", "factor"))

    def judge() -> Verdict:
        notation = reading.notation_for(assume, define, given, sources=[reference])
        reading.note_letters(notation, answer, reference)
        expected = reading.authored("The reference", reference, notation)
        node = reading.read(answer, notation)
        reading.relate_functions(notation, node, expected)
        return Target(expected, notation, up_to, parameter_names(parameters or ()), strict).judge(node)

    return guarded(judge)
