"""The verdict on lines of working: a chain of equal expressions, or an equation solved line by line."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from clinedu.checker.expressions import Target, values_in_words
from clinedu.checker.feedback.slips import Diagnosis, stray_word
from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded
from clinedu.checker.judging.equations import same_solutions
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.typed_lines import MOST_LINES, Line, read_lines, shown_lines, unhatted
from clinedu.checker.trees import tree
from clinedu.checker.trees.setting import name_of_key
from clinedu.checker.trees.tree import Node


def _unknown_in(lines: list[Line]) -> str | None:
    """The name that the lines solve for, if they are equations and not a chain."""
    if len(lines) < 2 or any(line.continues or len(line.sides) < 2 for line in lines):
        return None
    opening = tree.free_names(lines[0].residual)
    if all(line.named and line.sides[0] == lines[0].sides[0] for line in lines):
        names = tree.free_names(lines[0].sides[0])
        if not any(names <= tree.free_names(side) for line in lines for side in line.sides[1:]):
            return None  # m = ..., m = ... is a chain
    left, right = ({name.replace("hat", "") for name in tree.free_names(side)} for side in lines[-1].sides[-2:])
    for alone in (left, right, opening):
        if len(alone) == 1 and alone <= {name.replace("hat", "") for name in opening}:
            return alone.pop()
    return None


@dataclass(frozen=True)
class Working:
    """The rules for one piece of working. With an `unknown`, its lines are equations."""

    notation: Notation
    unknown: str | None = None
    strict: bool = False
    up_to: str | None = None
    parameters: Collection[str] = ()

    def steps(self, lines: list[Line]) -> list[tuple[int, Node]]:
        """What must agree from each step to the next, with its line number: expressions, or residuals."""
        if self.unknown:
            if loose := [line.number for line in lines if len(line.sides) < 2]:
                raise Unreadable(f"Each line here is an equation, but line {loose[0]} does not have two sides.")
            return [
                (
                    line.number,
                    line.sides[-1] if self._only_names(line, lines) else unhatted(line, self.unknown).residual,
                )
                for line in lines
                if not (self._only_names(line, lines) and line.sides[1:] == [tree.ZERO])  # "U = 0" says nothing new
                if self._order(line, lines) != 0
            ]
        if any(line.other for line in lines):
            raise Unreadable("Two solutions are given, but it is not clear what is being solved for.")
        return [
            (line.number, side)
            for line in lines
            for side in line.sides[line.named and not self._is_quantity(line, lines) :]
        ]

    def _only_names(self, line: Line, lines: list[Line]) -> bool:
        """Whether a line among equations only names an expression, as in U(λ) = d/λ - T, or sets that name to 0."""
        return self._is_label(line, lines) and not (len(line.sides) > 2 and line.sides[-1] == tree.ZERO)

    def _is_label(self, line: Line, lines: list[Line]) -> bool:
        """Whether a line's first side is a usual name for a log-likelihood or its slope, with no other meaning here."""
        if not (self.unknown and line.named):
            return False
        head, _, argument = line.name.removesuffix(")").partition("(")
        usual = re.fullmatch(reading.SLOPE, line.name) or re.fullmatch("[USsulLQ]|score|logL", head)
        used = (name for other in lines for side in other.sides[other.named :] for name in tree.free_names(side))
        free = head not in (self.unknown, *used) and not reading.has_meaning(head, self.notation)
        return bool(usual) and free and argument in ("", reading.name_key(self.unknown))

    def _order(self, line: Line, lines: list[Line]) -> int | None:
        """Where the working opens with dF/dx = 0: 0 if this line's label stands for F, and 1 if for its slope."""
        opening = lines[0].sides
        if not (opening[0].op == "diff" and opening[-1] == tree.ZERO and self._is_label(line, lines)):
            return None
        head, x = line.name.partition("(")[0], re.escape(reading.name_key(self.unknown or ""))
        if re.fullmatch(rf"[USsu]|score|[lLQ]['′’]|(?:[dt]?frac)?(partial|∂|d)(?:[lLQ]|logL)/?\1{x}", head):
            return 1
        if head in ("l", "logL", "Q") and line.sides[-1] != tree.ZERO:
            return 0
        if re.fullmatch(reading.SLOPE, line.name):
            raise Unreadable(f"In line {line.number}: only the first derivative is checked here. Leave any other out.")
        return None

    def _is_quantity(self, line: Line, lines: list[Line]) -> bool:
        """Whether a first side that looks like a name is really a known quantity, as x is in x = 2x/2."""
        first = line.sides[0]
        parts = [part for part in tree.walk(first) if part.op in ("sym", "call")]
        later = {part.text for other in lines for side in other.sides[other.named :] for part in tree.walk(side)}
        return bool(parts) and (parts[0].text in later or self.notation.setting.expanded(parts[0]) != parts[0])

    def flaw(self, new: Node, old: Node) -> Verdict | None:
        """Why `new` does not follow from `old`, or None if it does."""
        if self.unknown:
            found = same_solutions(new, old, self.unknown, self.notation.setting)
        else:
            found = Target(old, self.notation, self.up_to, self.parameters, self.strict).compared(new)
        at = found.counterexample
        if at is None:
            return None if found.outcome == "equal" else Verdict("undecided", f"It was not checked: {found.reason}.")
        if self.unknown:
            which = "the earlier equation but not this one" if at.left else "this equation but not the earlier one"
            return Verdict("wrong", f"The values {at.place} satisfy {which}.", counterexample=at)
        cause, advice = (found.trial and Diagnosis(found.trial, found.witnesses).slip()) or (None, "")
        now, before = values_in_words(at)
        finding = f"{advice} {f'At {at.place} the' if at.place else 'The'} value changes from {before} to {now}."
        return Verdict("wrong", finding.strip(), counterexample=at, cause=cause)

    def _identities(self, line: Line, lines: list[Line]) -> Iterator[tuple["Working", Node, Node]]:
        """What an equation's line also claims, as a = b in "U = a = b = 0": the rules, the new side and the old."""
        if not self.unknown:
            return
        chain, sides = replace(self, unknown=None), unhatted(line, self.unknown).sides
        is_chain = sides[0] == tree.sym(self.unknown) or self._only_names(line, lines)
        for old, new in pairwise(sides[1:] if is_chain else sides[line.named : -1]):
            yield chain, new, old
        order, slope = self._order(line, lines), lines[0].sides[0]
        if order == 0:
            yield replace(chain, up_to="constant", parameters=[self.unknown]), sides[1], slope.args[0]
        elif order and sides[1] != tree.ZERO:
            yield chain, sides[1], slope

    def judge(self, lines: list[Line]) -> Verdict:
        """Check each step against the one before."""
        pairs = [(number, self, new, old) for (_, old), (number, new) in pairwise(self.steps(lines))]
        pairs += [(line.number, *identity) for line in lines for identity in self._identities(line, lines)]
        undecided, labelled = None, [line.sides[-1] for line in lines if self._only_names(line, lines)]
        for number, rules, new, old in sorted(pairs, key=lambda pair: pair[0]):
            flaw = rules.flaw(new, old)
            if flaw is not None and rules is self and (new in labelled or old in labelled):
                # A named expression is taken to be set to zero, but the student may not have meant that.
                flaw = Verdict("undecided", "A line names an expression without setting it equal to anything.")
            if flaw is not None and flaw.status == "wrong":
                if word := stray_word(self.notation, new, old):
                    return shown_lines(Verdict("unreadable", word, cause="stray symbol"), lines)
                finding = f"Line {number} does not follow from what comes before it. {flaw.finding}"
                return shown_lines(replace(flaw, finding=finding, first_wrong_line=number), lines)
            if flaw is not None and undecided is None:
                undecided = replace(flaw, finding=f"Line {number} may or may not follow. {flaw.finding}")
        verdict = Verdict("right", "Each line follows from the one before.") if undecided is None else undecided
        return shown_lines(verdict, lines)


def check_working(
    lines: Any,
    assume: Mapping[Any, Any] | None = None,
    *,
    unknown: Any = None,
    define: Mapping[Any, Any] | None = None,
    given: Iterable[Any] = (),
) -> Verdict:
    """Find the first line of working that does not follow from the one before.

    `lines` is a list, or text with one step on each line. They are a chain of equal expressions, or
    equations with the same solutions for `unknown`, which by default is what the last line solves for.
    Derivatives and definite integrals may appear. The other options are those of `check`.

    >>> check_working(["(x + 1)^2 - 1", "= x^2 + 2x", "= x(x + 1)"]).first_wrong_line
    3
    >>> positive = dict.fromkeys(["d", "T", "lambda"], "positive")
    >>> check_working(["d/lambda - T = 0", "d = lambda T", "lambda = d/T"], positive).status
    'right'
    """

    def judge() -> Verdict:
        typed = lines if isinstance(lines, list | tuple) else [lines]
        notation = reading.notation_for(assume, define, given, sources=typed[:1])
        reading.note_letters(notation, *typed[:MOST_LINES])
        opening = read_lines(lines, notation)[0]
        for side in opening.sides[opening.named :]:
            notation.learn(side)
        read = read_lines(lines, notation)
        reading.relate_functions(notation, *(side for line in read for side in line.sides))
        working = Working(notation, name_of_key(unknown) if unknown is not None else _unknown_in(read))
        if len(working.steps(read)) < 2:
            raise Unreadable("Working needs at least two steps. To check one formula, use check.")
        return working.judge(read)

    return guarded(judge)
