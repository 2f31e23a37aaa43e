"""Chains of equalities and inequalities that are checked as they are written."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from html import escape
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.counterexample import Counterexample
from clinedu.checker.judging.forms import compare_forms, equations
from clinedu.checker.judging.trial import Comparison
from clinedu.checker.trees import tree
from clinedu.checker.trees.from_sympy import from_sympy, implied_domains, name_of
from clinedu.checker.trees.setting import Setting, domains_of
from clinedu.checker.values.point import value_at
from clinedu.checker.values.work import WORK, Budget
from clinedu.errors import InputError, require_choice
from clinedu.symbolic.functions import written_out

_RELATIONS = {"=": "=", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_WIDE = 150  # characters of LaTeX, past which a reason goes under its line and not beside it


class CheckFailed(AssertionError):
    """A step or a numerical check is false. For a step, `counterexample` shows where."""

    counterexample: Counterexample | None = None


class Step(NamedTuple):
    """One line. `basis` is "proved" or "confirmed numerically", and says nothing of the `reason`."""

    expression: sp.Expr
    reason: str
    basis: str
    up_to: str | None
    relation: str = "="

    @property
    def checked(self) -> str:
        """What was checked, and how."""
        kind = "equivalence" if _is_statement(self.expression) else "equality" if self.relation == "=" else "inequality"
        return f"{kind} {self.basis}"


def _is_statement(expression: Any) -> bool:
    return isinstance(expression, sp.core.relational.Relational | sp.And | sp.Or)


def _typeset(expression: sp.Expr) -> str:
    # Sympy writes w[i] as {w}_{i} and pads brackets, which makes lines longer than they need be.
    return sp.latex(expression).replace(r"\limits", "")


def _prose(reason: str) -> str:
    """Words, with any $...$ left as mathematics."""
    parts = reason.split("$")
    return "".join(part if k % 2 else rf"\text{{{re.sub(r'[{}]', '', part)}}}" for k, part in enumerate(parts) if part)


class Derivation:
    r"""A chain of equal expressions. Each step is checked when it is added, and a false one raises.

    A step is first compared numerically, by the comparison that marks students' answers. If sympy can
    also reduce the difference to zero, it is shown as proved, and otherwise as confirmed numerically.
    The expressions may hold matrices, limits, and the unevaluated moments of `sympy.stats`. A chain of
    inequalities, such as ``x < 1``, is checked for having the same solutions at each step.
    Integrals and limits are always checked numerically, so sympy never vouches for itself.

    Parameters
    ----------
    start
        The first expression.
    name
        LaTeX for what is being derived, shown at the left.
    assume
        Domains by name, as for `clinedu.check`. They add to the symbols' own sympy assumptions.
    define
        What symbols or functions stand for, such as ``{z: (x - mu)/sigma, S(t): 1 - F(t)}``.
    given
        Joint constraints, such as ``[L < U, Eq(p + q + r, 1)]``.

    Examples
    --------
    >>> rate, d, T = sp.symbols("lambda d T", positive=True)
    >>> chain = Derivation(sp.log(rate**d * sp.exp(-rate * T)), name=r"\ell")
    >>> chain.step(sp.expand_log(chain.result), "the log of a product")
    log(lambda**d*exp(-T*lambda))
      = -T*lambda + d*log(lambda)    [the log of a product; equality proved]
    """

    def __init__(
        self,
        start: Any,
        *,
        name: str = "",
        assume: Mapping[Any, Any] | None = None,
        define: Mapping[Any, Any] | None = None,
        given: Iterable[Any] = (),
    ) -> None:
        from_sympy(start)  # refuses a string before sympify could run it
        self.start, self.name = sp.sympify(start), name
        self.steps: list[Step] = []
        self._assume, self._define, self._given = dict(assume or {}), dict(define or {}), list(given)

    @property
    def result(self) -> sp.Expr:
        """The last expression."""
        return self.steps[-1].expression if self.steps else self.start

    def step(
        self,
        expression: Any,
        reason: str,
        *,
        up_to: str | None = None,
        parameters: Iterable[Any] = (),
        relation: str = "=",
    ) -> "Derivation":
        """Check that `expression` equals the last line, add it, and return the chain for display.

        `reason` may hold $mathematics$. With ``up_to="constant"`` or ``"factor"``, the step may drop a
        term or a factor that is free of `parameters`. With a `relation` such as ``"<="``, the claim is that the
        last line is at most the new one, wherever both are real.
        """
        require_choice("relation", relation, _RELATIONS if up_to is None else ["="])
        new, parameters = from_sympy(expression), list(parameters)
        expression = sp.sympify(expression)
        if self.steps and self.steps[-1][:2] == (expression, reason):
            return self  # the cell was run twice
        implied = implied_domains(self.result, expression, *self._define.values(), *self._given)
        setting = Setting(domains_of(implied) | domains_of(self._assume))
        setting.declare_sizes()
        for left, right in self._define.items():
            setting.define(from_sympy(left), from_sympy(right))
        for condition in self._given:
            setting.constrain(from_sympy(condition))
        old, budget = from_sympy(self.result), Budget(60 * WORK)
        if relation != "=":
            found = compare(tree.relation(relation, old, new), tree.ONE, setting, budget=budget)
        elif equations(new) and equations(old):
            found = compare_forms(new, old, partial(compare, setting=setting), setting, budget)
        else:
            found = compare(
                new, old, setting, up_to=up_to, parameters=list(map(name_of, parameters)), strict=True, budget=budget
            )
        self._require(found, reason, up_to, plain=relation == "=" and not _is_statement(expression))
        proved = relation == "=" and self._proves(expression, up_to, parameters)
        self.steps.append(Step(expression, reason, "proved" if proved else "confirmed numerically", up_to, relation))
        return self

    def _require(self, found: Comparison, reason: str, up_to: str | None, *, plain: bool) -> None:
        if found.outcome == "form":
            raise CheckFailed(f"The step '{reason}' is false. {found.reason}")
        if found.outcome == "undecided":
            raise CheckFailed(f"The step '{reason}' could not be checked: {found.reason}.")
        if (at := found.counterexample) is not None:
            old, now = ("not real" if value is None else f"{value:.10g}" for value in (at.right, at.left))
            message = f"The step '{reason}' is false. {f'At {at.place}, the' if at.place else 'The'} "
            message += f"line before is {old} and the new line is {now}." if plain else "claim fails."
            if at.second is not None:
                message += f" The {up_to} between them is different at {at.second.place}."
            error = CheckFailed(message)
            error.counterexample = at
            raise error

    def _proves(self, new: sp.Expr, up_to: str | None, parameters: list[Any]) -> bool:
        if _is_statement(new) or any(side.has(sp.Limit) or _is_beyond_algebra(side) for side in (new, self.result)):
            return False
        if isinstance(new, sp.MatrixBase) and isinstance(self.result, sp.MatrixBase):
            return not up_to and all(map(_vanishes, (new - self.result).doit(integrals=False)))
        if new.is_Matrix or self.result.is_Matrix:
            return False
        gap = sp.log(new / self.result) if up_to == "factor" else new - self.result
        for _ in self._define:
            for left, right in self._define.items():
                applied = isinstance(left, AppliedUndef)
                gap = gap.replace(left.func, sp.Lambda(left.args, right)) if applied else gap.subs(left, right)
        gap = gap.doit(integrals=False) if not gap.has(sp.Sum, sp.Product, sp.Integral) else gap
        if not up_to:
            return _vanishes(gap)
        symbols = all(isinstance(parameter, sp.Symbol) for parameter in parameters)
        return symbols and all(_vanishes(gap.diff(parameter)) for parameter in parameters)

    def _rows(self) -> list[str]:
        """The rows of an aligned environment. The first holds the start and, if it has no name, a step."""
        rows = [f"{self.name} &= {_typeset(self.start)}"] if self.name else []
        left = "" if self.name else _typeset(self.start)
        if len(left) > _WIDE / 2 or (left and not self.steps):
            rows, left = [rf"&\phantom{{=}} {left}"], ""
        lines = [_typeset(step.expression) for step in self.steps]
        wide = len(left) + max(map(len, [*lines, *rows]), default=0) > _WIDE
        wide = wide or any(len(step.reason) > 60 for step in self.steps)
        for step, line in zip(self.steps, lines, strict=True):
            sign = (
                r"\propto"
                if step.up_to == "factor"
                else r"\iff"
                if _is_statement(step.expression)
                else _RELATIONS[step.relation]
            )
            ending = r" + \text{const}" if step.up_to == "constant" else ""
            remark = rf"{{\small {_prose(step.reason)} \;\; \textit{{({step.checked})}}}}"
            rows.append(f"{left} &{sign} {line}{ending}" + (r" \\ &\qquad " if wide else r" &&\quad ") + remark)
            left = ""
        return rows

    def _repr_latex_(self) -> str:
        return _aligned(self._rows())

    def __repr__(self) -> str:
        signs = {"constant": "= const +", "factor": "∝"}
        lines = (
            f"  {signs.get(s.up_to or '', s.relation)} {s.expression}    [{s.reason}; {s.checked}]" for s in self.steps
        )
        return "\n".join([str(self.start), *lines])

    def reveal(self) -> "Reveal":
        """The chain with each step folded away until it is clicked, for lecturing. It needs no kernel."""
        return Reveal(self._rows())


def _aligned(rows: list[str]) -> str:
    return r"$\displaystyle \begin{aligned} " + r" \\[6pt] ".join(rows) + r" \end{aligned}$"


class Reveal:
    """A derivation that unfolds a step at a time."""

    def __init__(self, rows: list[str]) -> None:
        self._rows = rows

    def __repr__(self) -> str:
        return f"A derivation in {len(self._rows)} lines, revealed one at a time."

    def _repr_html_(self) -> str:
        first, *rest = (f"<p>{escape(_aligned([row]))}</p>" for row in self._rows)
        return first + "".join(f"<details><summary>next step</summary>{row}" for row in rest) + "</details>" * len(rest)


def _is_beyond_algebra(expression: Any) -> bool:
    """Whether it holds matrix symbols or moments, whose rules the checker is sure of and sympy's simplifier is not."""
    return expression.has(sp.MatrixSymbol) or tree.holds(from_sympy(expression), "stat", "anti")


def _vanishes(gap: sp.Expr) -> bool:
    """Whether sympy reduces this to zero, by methods whose cost is bounded by its size."""
    if gap == 0:
        return True
    if sp.count_ops(gap) > 300 or gap.has(sp.Integral):
        return False
    gap = written_out(gap).replace(sp.erfc, lambda x: 1 - sp.erf(x))
    top = sp.expand(sp.numer(sp.together(sp.expand_log(gap))))
    return top == 0 or (sp.count_ops(top) <= 60 and sp.simplify(top) == 0)


def confirm(left: Any, right: Any, reason: str, **options: Any) -> Derivation:
    """Check and show one equality or inequality. The options are those of `Derivation` and its `step`.

    >>> x = sp.Symbol("x")
    >>> confirm((x + 1) ** 2, x**2 + 2 * x + 1, "expand").steps[0].basis
    'proved'
    """
    step = {key: options.pop(key) for key in ("up_to", "parameters", "relation") if key in options}
    return Derivation(left, **options).step(right, reason, **step)


def evaluate(expression: Any, at: Mapping[Any, Any] | None = None, /, **values: Any) -> float:
    """The value of a sympy expression, with its sums, integrals and derivatives worked out.

    Give a number for each symbol, a sequence for each indexed name (its first entry has index 1), and a
    Python function for each abstract one.

    >>> w, i, n = sp.IndexedBase("w"), sp.Symbol("i"), sp.Symbol("n")
    >>> evaluate(sp.Sum(w[i] ** 2, (i, 1, n)), n=2, w=[3, 4])
    25.0
    """
    if at is not None and not isinstance(at, Mapping):
        raise InputError("Give the values as a mapping from symbols, or as keywords.")
    return value_at(from_sympy(expression), {**(at or {}), **values})
