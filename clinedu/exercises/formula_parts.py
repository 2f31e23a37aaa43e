"""Parts that are answered in symbols: a formula, or lines of working."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from clinedu.checker import working
from clinedu.checker.expressions import Target, parameter_names, shown
from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.typed_lines import Line, shown_lines, unhatted
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.setting import name_of_key
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.point import value_at
from clinedu.errors import InputError
from clinedu.exercises import doubts
from clinedu.exercises.part import Independent, Part
from clinedu.exercises.reader import Reader


def _unevaluated(node: Node) -> bool:
    """Whether calculus is left undone. F′(t) and the integral of an abstract f are as far as one can go."""
    return any(
        (part.op == "diff" and part.args[0].op not in ("call", "diff"))
        or (part.op == "int" and not any(inner.op == "call" for inner in tree.walk(part)))
        for part in tree.walk(node)
    )


@dataclass(repr=False, eq=False)
class Symbolic(Part):
    """A part that is read with the question's notation.

    Attributes
    ----------
    up_to, parameters
        As for `clinedu.check`.
    define
        Definitions that hold in this part alone.
    aliases
        Other spellings of names that this part accepts, such as ``{"mu_j": "mu"}``.
    free_of
        Names that the answer must not use, such as a defined symbol that is itself the answer.
    """

    _: KW_ONLY
    up_to: str | None = None
    parameters: Sequence[Any] = ()
    define: Mapping[Any, Any] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    free_of: Sequence[Any] = ()

    def expressions(self) -> list[Any]:
        """The author's expressions, from which the question learns its names."""
        raise NotImplementedError

    @cached_property
    def notation(self) -> Notation:
        """The question's notation, with this part's own definitions and aliases."""
        notation = self.question.notation_with(self.define) if self.define else self.question.notation.copy()
        for alias, name in self.aliases.items():
            table: dict[str, Any] = (
                notation.functions if notation.is_function(name_of_key(name)) else notation.variables
            )
            table[name_of_key(alias)] = None if table is notation.functions else True
        return notation

    @cached_property
    def _model(self) -> Any:
        return self.reader.read(self.answer)

    def _renamed(self, node: Node) -> Node:
        names = {name_of_key(alias): name_of_key(name) for alias, name in self.aliases.items()}
        return tree.rebuilt(
            node, lambda n: n._replace(text=names.get(n.text, n.text)) if n.op in ("sym", "call") else n
        )

    def _unfinished(self, node: Node, reference: Node) -> Verdict | None:
        """Why an expression that has the right value is not yet an answer."""
        if _unevaluated(node) and not _unevaluated(reference):
            return Verdict("wrong", "It still holds a derivative or an integral. Work that out.", cause="unfinished")
        banned = parameter_names(self.free_of)
        for part in tree.walk(node):
            if part.op in ("sym", "call", "fn") and any(tree.matching(name, part.text) is not None for name in banned):
                finding = f"This part wants an answer without {printing.plain_name(part.text)}. Write that out."
                return Verdict("wrong", finding, cause="unfinished")
        return None

    def _strictly(self, reference: Node) -> Target:
        return Target(reference, self.notation, self.up_to, parameter_names(self.parameters), strict=True)

    def doubt(self, read: Any) -> str:
        return doubts.about(
            self.written(read), self.result(read), self._strictly(self.result(self._model)), self.question
        )

    def written(self, read: Any) -> list[Node]:
        """Every expression in an answer."""
        return [self._renamed(read)]

    def result(self, read: Any) -> Node:
        """The expression that an answer arrives at."""
        return self._renamed(read)

    def carried(self, answer: Any) -> Any:
        from clinedu.checker.trees.from_sympy import Placeholder

        return Placeholder.of(self.result(self.reader.read(answer)), self.notation.setting)

    def trivialises(self, answer: Any) -> bool:
        return not self.result(self.reader.read(answer)).args and bool(self.result(self._model).args)

    def claims(self, verify: Independent) -> Iterator[tuple[Any, Any]]:
        if len(verify.points) < (2 if self.up_to else 1):
            raise InputError("its Independent needs a point, or two if the answer is up to a constant or factor")
        wanted, result = inspect.signature(verify.function).parameters, self.result(self._model)
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
        pairs = []
        for point in verify.points:
            values = {name_of_key(key): value for key, value in point.items()}
            keywords = {name: values[name_of_key(name)] for name in wanted if name_of_key(name) in values}
            pairs.append(
                (
                    value_at(result, values, self.notation.setting),
                    verify.function(**(values if takes_all else keywords)),
                )
            )
        (first, other), rest = pairs[0], pairs[1:]
        if self.up_to:
            pairs = [(a - first, b - other) if self.up_to == "constant" else (a / first, b / other) for a, b in rest]
        yield from pairs

    def instruction(self) -> str:
        dropped = {"constant": "Terms", "factor": "Positive factors"}.get(self.up_to or "")
        names = ", ".join(f"${printing.tex_name(name)}$" for name in parameter_names(self.parameters))
        return f"{dropped} that are free of {names} may be left out." if dropped else ""


@dataclass(repr=False, eq=False)
class Formula(Symbolic):
    """A part whose answer is one expression, which must hold on all of the declared domain.

    `names` are the left sides that a student may put before it, such as ``["m", "E[Y | Y > c]"]``.
    """

    kind = "formula"
    _: KW_ONLY
    names: Sequence[str] = ()

    def expressions(self) -> list[Any]:
        return [self.answer]

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.kind, self.notation, tuple(self.names))

    def _target(self, reference: Any) -> Target:
        return self._strictly(self._model if reference is self.answer else reading.read(reference, self.notation))

    def judge(self, read: Node, reference: Any) -> Verdict:
        target = self._target(reference)
        verdict = target.judge(self._renamed(read))
        unfinished = self._unfinished(read, target.reference) if verdict else None
        return shown(verdict if unfinished is None else unfinished, read)

    def matches(self, read: Node, reference: Any) -> bool:
        target = self._target(reference)
        same = target.compared(self._renamed(read)).outcome == "equal"
        return same and self._unfinished(read, target.reference) is None

    def follows_through(self, read: Node, reference: Any) -> bool:
        # An earlier answer such as 0 can make this part trivial, and then there is nothing to credit.
        trivial = (not tree.free_names(read) and tree.free_names(self._model)) or (self._model.args and not read.args)
        return not trivial and self.matches(read, reference)

    def typed(self, answer: Any) -> str:
        return answer if isinstance(answer, str) else printing.text(reading.read(answer, self.notation))

    def latex(self) -> str:
        return printing.latex(self._model)


@dataclass(repr=False, eq=False)
class Working(Symbolic):
    """A part whose answer is lines of working, from `start` to a finished form.

    `answer` lists the model's lines after `start`. They are equal expressions or, with an `unknown`,
    equations (``sympy.Eq`` or text), the last of which has the unknown alone on its left. A named mistake
    is a list of lines too, and is recognised by its last. `follow` returns another `start`.
    """

    kind = "working"
    _: KW_ONLY
    start: Any = None
    unknown: Any = None

    def expressions(self) -> list[Any]:
        lines = [self.start, *self.answer]
        return [side for line in lines for side in (line.args if getattr(line, "is_Equality", False) else [line])]

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.kind, self.notation)

    @cached_property
    def _rules(self) -> working.Working:
        unknown = None if self.unknown is None else name_of_key(self.unknown)
        return working.Working(self.notation, unknown, False, self.up_to, parameter_names(self.parameters))

    def result(self, read: list[Line]) -> Node:
        return self._renamed(self._solved(read[-1])[-1])

    def doubt(self, read: list[Line]) -> str:
        unknown, (left, *rest) = self._rules.unknown, self._solved(read[-1])
        if unknown and left.op == "sym" and left.text != unknown and left.text.startswith(f"{unknown}_"):
            return f"Call the unknown {printing.plain_name(unknown)} throughout."
        if (
            len(rest) > 1
            and tree.free_names(rest[0])
            and not tree.free_names(rest[-1])
            and rest[-1] != tree.ZERO
            and unknown
        ):
            return "This part is marked in symbols. Leave out the numerical value."
        return super().doubt(read)

    def written(self, read: list[Line]) -> list[Node]:
        return [self._renamed(side) for line in read for side in self._solved(line)[line.named :]]

    def _solved(self, line: Line) -> list[Node]:
        """A line's sides, turned round if it has the unknown alone on its right."""
        unknown = self._rules.unknown
        sides = unhatted(line, unknown).sides if unknown else line.sides
        return sides[::-1] if unknown and sides[-1] == tree.sym(unknown) else sides

    def judge(self, read: list[Line], reference: Any) -> Verdict:
        return self._from(self.start, read)

    def _from(self, start: Any, read: list[Line]) -> Verdict:
        lines = [line._replace(sides=list(map(self._renamed, line.sides))) for line in read]
        opening = self.reader.read([start])[0]._replace(number=0)
        verdict = self._rules.judge([opening, *lines])
        unfinished = self._incomplete(opening, lines) if verdict else None

        return shown_lines(verdict if unfinished is None else unfinished, read)

    def _incomplete(self, opening: Line, lines: list[Line]) -> Verdict | None:
        last, unknown = lines[-1], self._rules.unknown
        if unknown:
            model = self._model[-1]
            if last.other and not model.other:
                return Verdict("wrong", "Only one of those two values is possible. Say which.", cause="unfinished")
            left, *_, right = self._solved(last)
            if left not in (tree.sym(unknown), self._solved(model)[0]) or unknown in tree.free_names(right):
                finding = f"Each line follows. Now finish, with {printing.text(model.sides[0])} alone on the left."
                return Verdict("wrong", finding, cause="unfinished")
        steps = {frozenset(line.spelt) if unknown else side for line in lines for side in line.spelt[line.named :]}
        if len(steps) < 2 or last.sides[-1] == opening.sides[-1] != tree.ZERO:
            return Verdict("wrong", "Show at least two steps, ending with the result.", cause="unfinished")
        return self._unfinished(last.sides[-1], self.result(self._model))

    def matches(self, read: list[Line], reference: Any) -> bool:
        target = Target(self.result(self.reader.read(reference)), self.notation, self.up_to, self._rules.parameters)
        model = self.result(self._model)
        is_slip = target.compared(model).outcome != "equal"
        return is_slip and target.compared(self.result(read)).outcome == "equal"

    def follows_through(self, read: list[Line], reference: Any) -> bool:
        return bool(tree.free_names(self.result(read))) and bool(self._from(reference, read))

    def typed(self, answer: Any) -> str:
        return self.reader.preview(answer).read_as

    def instruction(self) -> str:
        step = "step" if self.unknown is None else "equation"
        return f"Give your working, one {step} on each line. {super().instruction()}".strip()
