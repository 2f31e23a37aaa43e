"""The one object that users hold."""

from collections.abc import Sequence

from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees.tree import Node
from clinedu.models.judging.judge import verdict_on
from clinedu.models.reading import quantities
from clinedu.models.reading.assembly import read_model
from clinedu.models.reading.claims import claims_in, claims_of
from clinedu.models.reading.soundness import require_sound
from clinedu.models.values.evidence import Theory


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
