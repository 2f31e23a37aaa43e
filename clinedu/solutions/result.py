"""A checked solution."""

from collections import Counter
from dataclasses import dataclass

from clinedu.errors import counted
from clinedu.solutions.claims import MARKS, Claim
from clinedu.solutions.page import annotated


@dataclass(frozen=True, repr=False)
class Solution:
    """A solution's `text`, with a verdict on each of its `claims`. In a notebook it shows itself, annotated."""

    text: str
    claims: list[Claim]

    @property
    def first_slip(self) -> Claim | None:
        """The first wrong claim, if there is one."""
        return next((claim for claim in self.claims if claim.status == "wrong"), None)

    def summary(self) -> str:
        """How many claims were confirmed, and how many were not checked."""
        if not self.claims:
            return "No claim was found. Each needs a relation sign, such as =."
        counts = Counter(MARKS[claim.status][1] for claim in self.claims)
        counts["not checked"] += 0
        listed = ", ".join(
            f"{counts[words]} {words}" for words in dict.fromkeys(m[1] for m in MARKS.values()) if words in counts
        )
        slip = f" The first slip is in line {self.first_slip.line}." if self.first_slip else ""
        return f"{counted(len(self.claims), 'claim')}: {listed}.{slip} Prose is not judged."

    def html(self, *, offline: bool = False) -> str:
        """The solution typeset, with a mark beside every claim. It is left for Jupyter to typeset, unless `offline`."""
        return annotated(self.text, self.claims, self.summary(), offline=offline)

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.claims), self.summary()])
