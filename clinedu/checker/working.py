"""The verdict on lines of working: a chain of equal expressions, or an equation solved line by line."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded
from clinedu.checker.judging.marker import Marker, estimates_of
from clinedu.checker.reading import authoring
from clinedu.checker.reading.lines import MOST_LINES, Line, read_lines
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import EQUALITIES
from clinedu.checker.trees import printing, tree, typesetting
from clinedu.checker.trees.setting import name_of_key

_WORST_FIRST = ("wrong", "undecided", "given", "right")
TYPESET_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "≈": r"\approx", "∝": r"\propto", "~": r"\sim", "in": r"\in"}


def shown_lines(verdict: Verdict, lines: list[Line]) -> Verdict:
    """The verdict, with what was read."""

    def written(line: Line, show: Any, spellings: Mapping[str, str]) -> str:
        signs = [spellings.get(sign, sign) for sign in line.signs]
        signs = signs if line.continues else ["", *signs]
        return " ".join(f"{sign} {show(side)}" for sign, side in zip(signs, line.sides, strict=True)).strip()

    lines = sorted(lines, key=lambda line: line.number)
    rows = (rf"&({line.number}) \quad " + written(line, typesetting.latex, TYPESET_SIGNS) for line in lines)
    latex = r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}"
    return replace(verdict, read_as="\n".join(written(line, printing.text, {}) for line in lines), latex=latex)


def judge_lines(marker: Marker, lines: list[Line]) -> Verdict:
    """The verdict on the first line that does not follow, or else on the whole."""
    doubt = None
    statuses: dict[int, str] = {}
    for line in lines:
        statuses.setdefault(line.number, "right")
        for verdict in marker.take(line):
            statuses[line.number] = min(statuses[line.number], verdict.status, key=_WORST_FIRST.index)
            if verdict.status == "wrong":
                finding = f"Line {line.number} does not follow. {verdict.finding}"
                verdict = replace(verdict, finding=finding, first_wrong_line=line.number)
                return replace(shown_lines(verdict, lines), lines=tuple(sorted(statuses.items())))
            if verdict.status == "undecided" and doubt is None:
                doubt = replace(
                    verdict, finding=f"Line {line.number} may or may not follow. {verdict.finding}", cause="limit"
                )
    verdict = Verdict("right", "Each line follows.") if doubt is None else doubt
    return replace(shown_lines(verdict, lines), lines=tuple(sorted(statuses.items())))


def unknown_in(lines: list[Line], notation: Notation) -> str | None:
    """The name that the lines solve for, if they are equations and not a chain."""
    equations = [
        line
        for line in lines
        if line.role not in ("definition", "aside", "condition") and set(line.signs) <= set(EQUALITIES)
    ]
    if len(equations) < 2 or len(equations[0].sides) < 2 or equations[-1].continues:
        return None
    first, last = equations[0], equations[-1]
    if len(last.sides) < 2 or (
        first.label and all(line.label == first.label for line in equations) and not _is_solved(first)
    ):
        return None
    earlier = frozenset().union(
        *(
            tree.free_names(side)
            for line in equations[:-1]
            for side in line.sides[bool(line.label) and not _is_solved(line) :]
        )
    )
    for side in (last.sides[0], last.sides[-1]):
        solved = [name for name in earlier if side.op == "sym" and side.text in (name, *estimates_of(name))]
        if solved:
            return solved[0]
    if Marker(notation).is_identity(first):
        return None
    shared = sorted(earlier & tree.free_names(tree.add(*last.sides)))
    return next((name for name in ("x", "theta", "lambda", "y", "t", *shared) if name in shared), None)


def _is_solved(line: Line) -> bool:
    """Whether a line such as x = 2, or x = 3 - x, is about its left side, and does not merely name its right."""
    rest = tree.used_names(tree.add(*line.sides[1:]))
    return line.sides[0].op == "sym" and (not rest or line.sides[0].text in rest)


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
        notation = authoring.notation_for(assume, define, given, sources=typed[:MOST_LINES])
        authoring.note_letters(notation, *typed[:MOST_LINES])
        wider = notation.copy()
        opening = read_lines(lines, notation)[0]
        for side in opening.sides[bool(opening.label) :]:
            wider.learn(side)
        read = read_lines(lines, wider)
        authoring.relate_functions(wider, *(side for line in read for side in line.sides))
        if len(read) < 2 and len(read[0].sides) < 2 + bool(read[0].label):
            raise Unreadable("Working needs at least two steps. To check one formula, use check.")
        return judge_lines(Marker(wider, unknown_in(read, wider) if unknown is None else name_of_key(unknown)), read)

    return guarded(judge)
