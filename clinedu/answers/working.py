"""The verdict on lines of working: a chain of equal expressions, or an equation solved line by line."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from clinedu.answers import reading
from clinedu.answers.expressions import Target, values_in_words
from clinedu.answers.notation import Notation
from clinedu.answers.parser import parse
from clinedu.answers.slips import Diagnosis, stray_word
from clinedu.answers.verdict import Unreadable, Verdict, guarded
from clinedu.symbolic import printing, tree
from clinedu.symbolic.equations import same_solutions
from clinedu.symbolic.setting import name_of_key
from clinedu.symbolic.tree import LimitReached, Node, add, neg

MOST_LINES = 30
_CONNECTIVE = (
    r"(?i:(?:[,;.]\s*)?(?<![A-Za-z\\])(?:(?:and |which |this |we )?"
    r"(?:so|then|hence|thus|therefore|giving|gives|get|set|setting|solving|rearranging)|i\.e\.)(?![A-Za-z]),?)"
    r"|(?:[,;]\s*)?(?:<?=>|->|[→⇒⟹⇔⟺∴]|\\(?:implies|iff|(?:Long|Left)?[Rr]ightarrow|therefore))"
)
_REMARK = r"^\s*[A-Za-z][A-Za-z ,'’-]{2,}:(?!=)|^(?=.* (?:the|to|is|we|of|by|for|both) )[A-Za-z ,.'’]*$"
_ESTIMATES = ("{}hat{}", "{}tilde{}", "{}_new", "{}_mle", "{}_MLE")


class Line(NamedTuple):
    """The sides of one line. `other` is a second solution.

    `named` is whether the first side only names something, and `name` is then its `reading.name_key`.
    """

    number: int
    sides: list[Node]
    continues: bool = False
    named: bool = False
    other: "Line | None" = None
    name: str = ""

    @property
    def residual(self) -> Node:
        """An expression that is zero where the line's last equation holds."""
        solved = self.named and self.sides[0].op == "sym" and self.sides[-1] != tree.ZERO  # as in λ = 7/110 = ...
        gap = add(self.sides[0 if solved else -2], neg(self.sides[-1]))
        return tree.mul(gap, self.other.residual) if self.other else gap


def _line(number: int, typed: Any, notation: Notation) -> Line:
    if not isinstance(typed, str):
        parts = typed.args if getattr(typed, "is_Equality", False) else [typed]
        nodes = [reading.read(part, notation) for part in parts]
        return Line(number, nodes, named=len(nodes) > 1 and nodes[0].op == "sym")
    text = re.sub(r"\\\\\s*$", "", reading.cleaned(typed))
    if re.search(r"±|\\pm", text):
        plus, minus = (_line(number, re.sub(r"±|\\pm", sign, text), notation) for sign in "+-")
        return plus._replace(other=minus)
    main, notation, own = reading.own_definitions(text, notation)
    first, *others = reading.pieces(text, r"(?<![A-Za-z])or(?![A-Za-z])", main)
    spans = reading.sides(text, first)
    continues = len(spans) > 1 and not text[slice(*spans[0])].strip()
    named = len(spans) > 1 and not continues and reading.is_name(text, spans[0], notation)
    nodes = []
    for k, span in enumerate(spans[continues:]):
        try:
            nodes.append(own.expanded(parse(text, notation, *span)))
            notation.integrated.update(part.text for part in tree.walk(nodes[-1]) if part.op == "int")
        except Unreadable:
            if k or not named:
                raise
            nodes.append(tree.sym("result"))  # a name such as E[Y | Y > c]
    other = _line(number, text[others[0][0] : main[1]], notation) if others else None
    if other and min(len(nodes), len(other.sides)) < 2:
        raise Unreadable("'or' joins two equations, as in x = 2 or x = -2.")
    return Line(number, nodes, continues, named, other, reading.name_key(text[slice(*spans[0])]) * named)


def _statements(numbered: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """The lines without their numbering and opening remarks, and divided at each "so" or arrow."""
    marks = [re.match(rf"\s*(?:\({k}\)|{k}[.)])\s", str(line)) for k, (_, line) in enumerate(numbered, 1)]
    found = []
    for (number, line), mark in zip(numbered, marks, strict=True):
        if not isinstance(line, str):
            found.append((number, line))
            continue
        if mark and all(marks) and len(marks) > 1:
            line = " " * mark.end() + line[mark.end() :]
        text = re.sub(_REMARK, lambda remark: " " * len(remark[0]), reading.cleaned(line))
        spans = reading.pieces(text, _CONNECTIVE)
        found += [(number, " " * start + text[start:end]) for start, end in spans if text[start:end].strip()]
    return found


def read_lines(typed: Any, notation: Notation) -> list[Line]:
    """Each line that is not blank. `typed` is a sequence of lines, or text with a line break between them."""
    if isinstance(typed, str):
        if len(typed) > MOST_LINES * reading.LONGEST:
            raise LimitReached(f"it is longer than {MOST_LINES * reading.LONGEST:,} characters")
        typed = re.sub(r"\\(?:begin|end)\{align\w*\*?\}", "", typed).strip("\n$ ").replace("\r\n", "\n").split("\n")
    if not isinstance(typed, list | tuple):
        raise Unreadable("Give the working as a list of lines, or as text with one step on each line.")
    numbered = [
        (number, line)
        for number, line in enumerate(map(reading.uncommented, typed), 1)
        if not isinstance(line, str) or line.strip()
    ]
    if len(numbered) > MOST_LINES:
        raise LimitReached(f"it has more than {MOST_LINES} lines")
    lines, notation = [], notation.copy()  # it learns the variables of the student's own integrals
    for number, line in _statements(numbered)[: 3 * MOST_LINES + 1]:
        try:
            lines.append(_line(number, line, notation))
        except Unreadable as error:
            raise Unreadable(f"In line {number}: {error}") from None
    if not lines:
        raise Unreadable("Nothing was typed.")
    if sum(len(line.sides) for line in lines) > 3 * MOST_LINES:
        raise LimitReached(f"it has more than {3 * MOST_LINES} steps")
    return lines


def shown_lines(verdict: Verdict, lines: list[Line]) -> Verdict:
    """The verdict, with what was read."""

    def written(line: Line, show: Any, word: str) -> str:
        rest = f" {word} {written(line.other, show, word)}" if line.other else ""
        return "= " * line.continues + " = ".join(map(show, line.sides)) + rest

    rows = (rf"&({line.number}) \quad " + written(line, printing.latex, r"\text{ or }") for line in lines)
    latex = r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}"
    return replace(verdict, read_as="\n".join(written(line, printing.text, "or") for line in lines), latex=latex)


def unhatted(line: Line, unknown: str) -> Line:
    """The line with the unknown's own name for its estimate or its next iterate."""
    base, mark, subscript = unknown.partition("_")
    values = {form.format(base, mark + subscript): tree.sym(unknown) for form in _ESTIMATES[: 2 if subscript else None]}
    sides = [tree.substituted(side, values) for side in line.sides]
    if line.name == reading.name_key(unknown) and unknown not in tree.free_names(sides[-1]):
        sides[0] = tree.sym(unknown)  # such as λ^(k+1), which was parsed as a power
    return line._replace(sides=sides, other=line.other and unhatted(line.other, unknown))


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
                (line.number, line.sides[-1] if self._labels(line, lines) else unhatted(line, self.unknown).residual)
                for line in lines
                if not (self._labels(line, lines) and line.sides[1:] == [tree.ZERO])  # "U = 0" says nothing new
            ]
        if any(line.other for line in lines):
            raise Unreadable("Two solutions are given, but it is not clear what is being solved for.")
        return [
            (line.number, side)
            for line in lines
            for side in line.sides[line.named and not self._is_quantity(line, lines) :]
        ]

    def _labels(self, line: Line, lines: list[Line]) -> bool:
        """Whether a line among equations only names an expression, as in U(λ) = d/λ - T, or sets that name to 0."""
        if not (self.unknown and line.named) or (len(line.sides) > 2 and line.sides[-1] == tree.ZERO):
            return False
        head = line.name.partition("(")[0]
        if not re.fullmatch(rf"{reading.SLOPE}|(?:[USsulLQ]|score|logL)(?:\(.*\))?", line.name):
            return False
        used = (name for other in lines for side in other.sides[other.named :] for name in tree.free_names(side))
        return head not in (self.unknown, *used) and not reading.has_meaning(head, self.notation)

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

    def judge(self, lines: list[Line]) -> Verdict:
        """Check each step against the one before."""
        steps = self.steps(lines)
        pairs = [(number, self, new, old) for (_, old), (number, new) in zip(steps, steps[1:], strict=False)]
        if self.unknown:  # in "U = a = b = 0", a = b is an identity
            chain = replace(self, unknown=None)
            for line in lines:
                sides = unhatted(line, self.unknown).sides
                inner = (
                    sides[1:]
                    if sides[0] == tree.sym(self.unknown) or self._labels(line, lines)
                    else sides[line.named : -1]
                )
                pairs += [(line.number, chain, new, old) for old, new in zip(inner, inner[1:], strict=False)]
        undecided, labelled = None, [line.sides[-1] for line in lines if self._labels(line, lines)]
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
