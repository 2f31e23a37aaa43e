"""A claim with a gap in it, as a question sets one: the student gives its right side, or its statistic."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node
from clinedu.models.judging.judge import WORK, found
from clinedu.models.model import Model
from clinedu.models.reading.claims import Claim, claims_in
from clinedu.models.reading.clauses import plain, split
from clinedu.models.values.frame import Work

_SIGN = r"(?<![<>!:])=|~|->|∝|\\propto"
_PROPERTY = r"\s(?=(?:is|are)\s)"
_RANGE, _WHERE = r",?\s+(?=for\s)", r",?\s+(?=where\s)"


@lru_cache(maxsize=64)
def model_from(text: str) -> Model:
    """The model for some text, which is read once for all the parts and students that share it."""
    return Model(text)


class Gap(NamedTuple):
    """The text of a claim `before` and `after` its answer."""

    before: str
    after: str

    @classmethod
    def of(cls, claim: str) -> tuple["Gap", str]:
        """A whole claim as its gap, and the answer that fills it."""
        text, *where = split(plain(claim), _WHERE, 1)
        own = "".join(f" {clause}" for clause in where)
        subject, *rest = split(text, _PROPERTY, 1)
        if rest:
            return cls("", f" {rest[0]}"), subject + own
        text, *ranges = split(text, _RANGE)
        if len(sides := split(text, _SIGN)) != 2:
            raise Unreadable("It must have one =, ~ or ->, or say that a statistic is sufficient or unbiased.")
        return cls(text.removesuffix(sides[1]), "".join(f", {clause}" for clause in ranges)), sides[1] + own

    def filled(self, answer: str) -> str:
        """The claim that an answer makes. Any left side or range of the student's own gives way to the question's."""
        text, *where = split(" ".join(plain(answer).split()), _WHERE, 1)
        text = split(split(text, _PROPERTY)[0], _RANGE)[0]
        text = split(split(text, _SIGN)[-1], r",(?=[^,]*[<>≤≥])")[0]
        if split(text, r"[<>≤≥]|!=")[1:]:
            raise Unreadable("Give a formula here, and not an inequality.")
        return f"{self.before}{text}{self.after}" + "".join(f" {clause}" for clause in where)

    def read(self, answer: str, model: Model) -> Claim:
        """The claim that an answer makes, as it is read."""
        first, *others = claims_in(self.filled(answer), model._spec)
        if others:
            raise Unreadable("Give one answer.")
        return first

    def answer_in(self, claim: Claim) -> Node:
        """The part of a claim that was typed as the answer."""
        if self.before:
            return claim.right
        return claim.left.args[0] if claim.left.op == "stat" else claim.left

    def is_unfinished(self, claim: Claim, key: Claim) -> bool:
        """Whether an answer still holds a moment, an estimate or calculus, where the question's own does not."""
        undone = ("stat", "call", "int", "diff")
        return any(tree.holds(self.answer_in(claim), op) > tree.holds(self.answer_in(key), op) for op in undone)

    def is_same(self, first: Claim, second: Claim, model: Model) -> bool:
        """Whether two answers are the same formula, or the same law."""
        sides = [self.answer_in(claim) for claim in (first, second)]
        if sides[0] == sides[1]:
            return True
        if "law" in (sides[0].op, sides[1].op):
            if sides[0].text != sides[1].text or len(sides[0].args) != len(sides[1].args):
                return False
            pairs = list(zip(sides[0].args, sides[1].args, strict=True))
        else:
            pairs = [(sides[0], sides[1])]
        both = replace(
            first, kind="relation", sign="=", given=(), points=tuple(dict.fromkeys(first.points + second.points))
        )
        with np.errstate(all="ignore"):
            findings = (found(replace(both, left=a, right=b), model._theory, Work(WORK), 0) for a, b in pairs)
            return all(finding.status == "right" for finding in findings)
