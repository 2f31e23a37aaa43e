"""The ``%%solution`` cell, which shows its verdicts as they come."""

from time import monotonic
from typing import Any

from clinedu.solutions.checking import claims_in
from clinedu.solutions.claims import Claim
from clinedu.solutions.result import Solution

_PAUSE = 0.5  # seconds between one showing and the next


def show_solution(text: str, model: Any = None) -> None:
    """Check a solution in a notebook, in one output that grows."""
    from IPython.display import Pretty, display

    claims: list[Claim] = []
    shown, last = None, monotonic()
    for claim in claims_in(text, model):
        claims.append(claim)
        if monotonic() - last > _PAUSE:
            so_far = Pretty("\n".join([*map(str, claims), "Still checking …"]))
            shown = shown or display(so_far, display_id=True)
            shown.update(so_far)
            last = monotonic()
    (shown.update if shown else display)(Solution(text, claims))
