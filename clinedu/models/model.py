"""The one object that users hold."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded, printable
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.errors import InputError
from clinedu.models.display import typeset
from clinedu.models.judging.judge import verdict_on
from clinedu.models.reading import quantities
from clinedu.models.reading.assembly import read_model
from clinedu.models.reading.claims import claims_in, claims_of
from clinedu.models.reading.soundness import require_sound
from clinedu.models.specification import Unsupported
from clinedu.models.values.evidence import Theory

if TYPE_CHECKING:  # checking a claim loads neither sympy nor pandas
    import pandas as pd

    from clinedu.models.fitting.generated import Generated
    from clinedu.models.fitting.result import ModelFit
    from clinedu.symbolic.derivation import Derivation


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    """Report a limit as the reason that something cannot be done."""
    try:
        with np.errstate(all="ignore"):
            yield
    except LimitReached as limit:
        raise InputError(f"This model cannot be {what}, because {limit}.") from None
    except Unreadable as error:
        raise InputError(f"This model cannot be {what}. {error}") from None


class Model:
    """A statistical model, stated as text with one statement a line.

    The page "Models" of the manual gives every line form, law and kind of claim, and the lesson "A past paper, with no
    solutions" shows them in use. Nothing that is typed is ever run as code.

    Examples
    --------
    >>> counts = Model("X_i ~ Poisson(mu), i = 1..n")
    >>> counts.check("Var(Xbar) = mu/n").status
    'right'
    >>> counts.check("information(mu) = 1/mu").cause
    'one observation for the sample'
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._spec, self._readings = read_model(text)
        require_sound(self._spec, self._readings)
        self._theory = Theory(self._spec)

    @property
    def notation(self) -> Notation:
        """The names with which the checker's parser reads mathematics in this model's terms."""
        return quantities.notation_for(self._spec)

    def preview(self, claim: str) -> Verdict:
        """How a claim is read, with no judgement of it."""

        def read() -> Verdict:
            first = claims_in(claim, self._spec)[0]
            return Verdict("read", "", first.read_as, first.latex)

        return guarded(read)

    def check(
        self, claim: str | Node, right: Node | None = None, *, given: Sequence[Node] = (), seed: int = 0
    ) -> Verdict:
        """Whether a claim holds for every value that the model allows, or on the range that it states.

        A claim is text, or a relation from the checker's parser, or two trees that are said to be equal. With trees,
        `given` are the conditions under which they are claimed. Where the routes cannot tell, it is "undecided".
        """

        def judge() -> Verdict:
            if isinstance(claim, Node):
                return verdict_on(claims_of(claim, right, self._spec, given), self._theory, seed)
            if not isinstance(claim, str):
                raise Unreadable(f"A claim is text, such as 'E[X] = mu'; got {type(claim).__name__}.")
            return verdict_on(claims_in(claim, self._spec), self._theory, seed)

        return guarded(judge)

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters on which the likelihood depends, in the order of `score` and `information`."""
        with _refusing("given a likelihood"):
            return sorted(self._theory.estimated, key=lambda name: name not in self._spec.shapes)

    def _require_parameters(self) -> None:
        if not self._theory.estimated:
            raise Unsupported("the law of what it observes has no unknown parameter")

    @cached_property
    def _quantities(self) -> Any:
        from clinedu.models.symbols.linear import LinearQuantities
        from clinedu.models.symbols.quantities import Quantities

        self._require_parameters()
        return (LinearQuantities if self._spec.shapes else Quantities)(self._theory)

    def _quantity(self, name: str) -> Any:
        with _refusing("derived"):
            return getattr(self._quantities, name)

    @property
    def loglik(self) -> Any:
        """The log-likelihood with every constant, as a sympy expression. It holds where the data are possible."""
        return self._quantity("loglik")

    @property
    def score(self) -> Any:
        """The derivatives of the log-likelihood, as a sympy column with a row for each of `parameters`."""
        return self._quantity("score")

    @property
    def observed_information(self) -> Any:
        """Minus the second derivatives of the log-likelihood, as a sympy matrix."""
        return self._quantity("observed_information")

    @property
    def information(self) -> Any:
        """The expected information, as a sympy matrix. An entry with no closed form is left as E(...)."""
        import sympy as sp

        expected = self._quantity("information")
        return self.observed_information.applyfunc(sp.Function("E")) if expected is None else expected

    def derive(self) -> "Derivation":
        """The steps from one observation's contribution to the log-likelihood, score, information and estimate.

        Each line is checked against quadrature, finite differences or an optimiser. ``.reveal()`` unfolds them.
        """
        from clinedu.models.symbols.steps import steps_of

        with _refusing("derived"):
            return steps_of(self._quantities, self._theory)

    def simulate(self, n: int, values: Mapping[Any, Any], seed: int = 0, *, hidden: bool = False) -> "pd.DataFrame":
        """Draw n observations, with a column for each observed name and each constant, as `fit` takes them.

        `values` maps each parameter and constant to a number or an array. With `hidden`, the variables that are not
        observed have columns too. A model with no index is drawn n times.
        """
        from clinedu.models.fitting.data import simulated

        with _refusing("simulated"):
            return simulated(self._theory, n, values, seed, hidden=hidden)

    @cached_property
    def _code(self) -> "Generated | None":
        from clinedu.models.fitting.generated import Generated

        try:
            return Generated(self._theory)
        except Unsupported:  # the fit then evaluates the likelihood's tree, and takes differences
            return None

    def fit(self, data: Any, *, seed: int = 0) -> "ModelFit":
        """The maximum likelihood estimate, from a DataFrame or a dict whose names are the model's without the index.

        Examples
        --------
        >>> fit = Model("X_i ~ Poisson(mu), i = 1..n").fit({"X": [2, 0, 3, 1, 4]})
        >>> print(f"{fit.params['mu']:.3f} {fit.se['mu']:.3f}")
        2.000 0.632
        """
        from clinedu.models.fitting.data import frame_of, require_possible
        from clinedu.models.fitting.search import fitted

        with _refusing("fitted"):
            self._require_parameters()
            frame = frame_of(self._theory, data)
            require_possible(frame)
            return fitted(frame, self._code, seed)

    def __repr__(self) -> str:
        spec = self._spec
        roles = (("Observed", spec.observed), ("Parameters", spec.parameters), ("Known", spec.constants))
        summary = " ".join(f"{word}: {', '.join(names)}." for word, names in roles if names)
        return printable("\n".join([*(reading.statement.text for reading in self._readings), summary]))

    @property
    def latex(self) -> str:
        """The model typeset, with each density as it was read."""
        return typeset(self._spec, self._readings)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"
