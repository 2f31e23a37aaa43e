"""A part that is marked against the question's model, and needs no route of its own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable, Verdict
from clinedu.errors import InputError
from clinedu.exercises.part import Part
from clinedu.exercises.reader import Reader


@dataclass(repr=False, eq=False)
class Claim(Part):
    """A part whose `answer` is a claim about the question's model, such as ``"mle(mu) = Xbar"``.

    The student gives the right side, which may be a law or a matrix. For "... is sufficient for" or "... is unbiased
    for", they give the statistic. Whatever the model confirms earns the marks. A mistake's answer, and what `follow`
    takes and returns, are such right sides, as text.
    """

    kind = "claim"

    @cached_property
    def reader(self) -> Reader:
        from clinedu.models.answers import Gap

        if not self.scope.model:
            raise InputError(f"Part {self.label} is a Claim, so its question needs model=...")
        try:
            return Reader(self.kind, model=self.scope.model, gap=tuple(Gap.of(str(self.answer))[0]))
        except Unreadable as error:
            raise InputError(f"The answer to part {self.label} cannot be read. {error}") from None

    def against_the_model(self) -> Verdict:
        """The model's verdict on this part's own answer."""
        return self.reader.claims[0].check(self.answer)

    def judge(self, read: Any, reference: Any) -> Verdict:
        model, gap = self.reader.claims
        if gap.is_unfinished(gap.read(read, model), gap.read(reference, model)):
            finding = "It still holds a moment, an estimate, a derivative or an integral. Work that out."
            return self.reader.shown(Verdict("wrong", finding, cause="unfinished"), read)
        return replace(model.check(gap.filled(read)), counterexample=None)

    def matches(self, read: Any, reference: Any) -> bool:
        model, gap = self.reader.claims
        return bool(gap.is_same(gap.read(read, model), gap.read(str(reference), model), model))

    def carried(self, answer: Any) -> str:
        from clinedu.checker.trees import printing

        model, gap = self.reader.claims
        return f"({printing.text(gap.answer_in(gap.read(answer, model)))})"

    def trivialises(self, answer: Any) -> bool:
        model, gap = self.reader.claims
        return not gap.answer_in(gap.read(answer, model)).args and bool(
            gap.answer_in(gap.read(self.answer, model)).args
        )

    def instruction(self) -> str:
        before = self.reader.gap[0].strip()
        if before.startswith(("loglik", "likelihood")):
            dropped = "Terms" if before.startswith("loglik") else "Factors"
            return f"{dropped} that are free of the parameters may be left out."
        return (
            "Name the law with its arguments. N takes a mean and a variance, and Gamma a shape and a rate."
            if before.endswith("~")
            else ""
        )
