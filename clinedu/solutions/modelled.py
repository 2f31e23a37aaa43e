"""What a model says of the claims that algebra cannot settle: a likelihood, an estimate, a moment or a law."""

import re
from typing import Any

from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of, unaccented
from clinedu.checker.trees.tree import Node
from clinedu.errors import InputError
from clinedu.solutions.links import Finding

MOST_QUERIES = 12  # in one solution, since each can take a second
_NAMED = re.compile(r"likelihood|\bmle\b|information|score")
_OF_SOMETHING_ELSE = re.compile(r"contribut|complete|each|\bone\b|single|profile|partial|conditional|observed|moment")


class Modelled:
    """The model that was given or, failing that, the one that the solution's own ``~`` lines state.

    One that was read from the solution may not be all that its writer meant, so it never makes a claim wrong.
    """

    def __init__(self, given: Any) -> None:
        self.lines: list[str] = []
        self.is_given, self.queries = given is not None, 0
        self._model = given
        if isinstance(given, str):
            from clinedu.models import Model

            self._model = Model(given)
        elif given is not None and not hasattr(given, "check"):
            raise InputError(f"model must be a Model or its text; got {type(given).__name__}.")

    @property
    def text(self) -> str:
        """The lines of a model that was given."""
        return self._model.text if self.is_given else ""

    def hear(self, line: str) -> None:
        """Take in a line of the model from the solution."""
        if not self.is_given:
            self.lines.append(line)
            self._model = None

    def _current(self) -> Any:
        if self._model is None and self.lines:
            from clinedu.models import Model

            try:
                self._model = Model("\n".join(self.lines))
            except InputError:
                self._model = False
        return self._model

    def finding(self, head: Node, claim: str, cue: str, *, may_accuse: bool) -> Finding | None:
        """The model's finding on a claim whose left side is `head`, if it has one. `cue` is the words before it."""
        is_moment = tree.holds(head, "stat") or "~" in claim
        is_estimate = head.op == "sym" and unaccented(base_of(head.text))[1] == "hat"
        is_function = head.op in ("call", "diff", "fn", "neg") and tree.holds(head, "call")
        if not (is_moment or is_estimate or is_function) or self.queries >= MOST_QUERIES or not self._current():
            return None
        verdict = self._model.check(claim)
        self.queries += verdict.status != "unreadable"
        if verdict:
            return Finding("right", verdict.message)
        if verdict.status != "wrong":
            return None
        is_meant = is_moment or claim.startswith(("mle", "loglik", "information", "score"))
        is_meant = is_meant or bool(_NAMED.search(cue) and not _OF_SOMETHING_ELSE.search(cue))
        if self.is_given and may_accuse and is_meant:
            return Finding("wrong", verdict.message, False, verdict.cause)
        return Finding(
            "undecided", f"It is not what the model gives, but it may mean something else. {verdict.message}"
        )
