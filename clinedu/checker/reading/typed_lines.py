"""Lines of working as students set them out, read into the sides of each line."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Unreadable, Verdict
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.parser import parse
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.tree import LimitReached, Node, add, neg

MOST_LINES = 30
_CONNECTIVE = (
    r"(?i:(?:[,;.]\s*)?(?<![A-Za-z\\])(?:(?:and |which |this |we )?"
    r"(?:so|then|hence|thus|therefore|giving|gives|get|set|setting|solving|rearranging)|i\.e\.)(?![A-Za-z]),?)"
    r"|(?:[,;]\s*)?(?:<?=>|->|[→⇒⟹⇔⟺∴]|\\(?:implies|iff|(?:Long|Left)?[Rr]ightarrow|therefore))"
)
_NUMBERINGS = ([str(k) for k in range(1, 31)], "i ii iii iv v vi vii viii ix x".split(), list("abcdefghij"))
_REMARK = r"^\s*[A-Za-z]{2}[A-Za-zΑ-Ωα-ω ,'’-]+:(?!=)|^(?=.* (?:the|to|is|we|of|by|for|both) )[A-Za-z ,.'’]*$"
_ESTIMATES = ("{}hat{}", "{}tilde{}", "{}_new", "{}_mle", "{}_MLE")


class Line(NamedTuple):
    """The sides of one line. `other` is a second solution.

    `named` is whether the first side only names something, and `name` is then its `reading.name_key`. `spelt` is
    each side as typed, without spaces.
    """

    number: int
    sides: list[Node]
    continues: bool = False
    named: bool = False
    other: "Line | None" = None
    name: str = ""
    spelt: tuple[str, ...] = ()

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
        return Line(number, nodes, named=len(nodes) > 1 and nodes[0].op == "sym", spelt=tuple(map(str, parts)))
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
    spelt = tuple("".join(text[slice(*span)].split()) for span in spans[continues:])
    return Line(number, nodes, continues, named, other, reading.name_key(text[slice(*spans[0])]) * named, spelt)


def _statements(numbered: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """The lines without their numbering and opening remarks, and divided at each "so" or arrow."""
    marks = [re.match(r"\s*(?:[(\[](\w+)[)\]]\s|(\w+)[.)](?![\d.]))", str(line)) for _, line in numbered]
    labels = [mark[1] or mark[2] for mark in marks if mark]
    counted = len(labels) > 1 and any(labels == numbering[: len(labels)] for numbering in _NUMBERINGS)
    found = []
    for (number, line), mark in zip(numbered, marks, strict=True):
        if not isinstance(line, str):
            found.append((number, line))
            continue
        if mark and counted:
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
