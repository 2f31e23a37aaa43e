"""Parts that are answered in symbols: a formula, or lines of working."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from clinedu.checker.expressions import Target, parameter_names, shown
from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.judging.forms import alternatives
from clinedu.checker.judging.marker import Marker, estimates_of
from clinedu.checker.reading import answers, authoring
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.chains import Reading
from clinedu.checker.reading.labels import is_slope, key_of
from clinedu.checker.reading.lines import Line, read_lines
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import names, printing, tree, typesetting
from clinedu.checker.trees.setting import Setting, entry_for, name_of_key
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.point import value_at
from clinedu.checker.working import judge_lines, shown_lines
from clinedu.errors import InputError
from clinedu.exercises.part import Independent, Part
from clinedu.exercises.reader import Reader
from clinedu.exercises.scope import names_in


def _unevaluated(node: Node, named: tuple[str, ...] = ()) -> bool:
    """Whether calculus is left undone. F′(t) and the integral of an abstract f are as far as one can go.

    So is the derivative of a `named` function.
    """
    return any(
        (part.op == "diff" and part.args[0].op not in ("call", "diff") and not _is_named(part, named))
        or part.op == "lim"
        or (part.op in ("int", "anti") and not any(inner.op == "call" for inner in tree.walk(part)))
        for part in tree.walk(node)
    )


def _is_named(derivative: Node, named: tuple[str, ...]) -> bool:
    body = derivative.args[0]
    return body.text in named and body.args == (tree.sym(derivative.text),)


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
    in_terms_of
        The symbols to which the answer must come down. By default, any that the prompt lists after those words.
    """

    _: KW_ONLY
    up_to: str | None = None
    parameters: Sequence[Any] = ()
    define: Mapping[Any, Any] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    free_of: Sequence[Any] = ()
    in_terms_of: Sequence[Any] = ()

    def expressions(self) -> list[Any]:
        """The author's expressions, from which the question learns its names."""
        raise NotImplementedError

    @cached_property
    def notation(self) -> Notation:
        """The question's notation, with this part's own definitions and aliases."""
        notation = self.scope.notation_with(self.define) if self.define else self.scope.notation.copy()
        for alias, name in self.aliases.items():
            if notation.is_function(name_of_key(name)):
                notation.functions[name_of_key(alias)] = None
            else:
                notation.variables[name_of_key(alias)] = True
        return notation

    @cached_property
    def asked(self) -> Asked:  # type: ignore[override]
        asked = super().asked
        found_earlier = set(map(key_of, asked.taken))
        return replace(
            asked,
            aliases={name_of_key(alias): name_of_key(name) for alias, name in self.aliases.items()},
            terms=tuple(parameter_names(self.in_terms_of)) or asked.terms,
            updated=tuple(name for name in parameter_names(self.define) if key_of(name) in found_earlier),
            earlier=tuple(self.scope.results_before(self.label)),
            parameters=tuple(parameter_names(self.parameters)),
            up_to=self.up_to,
        )

    @property
    def model(self) -> Node:
        """The expression that the model answer arrives at."""
        raise NotImplementedError

    def result(self, read: Any) -> Node:
        """The expression that an answer arrives at."""
        raise NotImplementedError

    def _unfinished(self, node: Node, reference: Node) -> Verdict | None:
        """Why an expression that has the right value is not yet an answer."""
        asks_for_slope = (
            self.asked.terms or any(is_slope(key) for key in self.asked.own_keys) or "erivative" in self.prompt
        )
        if _unevaluated(node, () if asks_for_slope else ("psi", "Gamma", "digamma")) and not _unevaluated(reference):
            return Verdict(
                "wrong", "It still holds a derivative, an integral or a limit. Work that out.", cause="unfinished"
            )
        banned = parameter_names(self.free_of)
        for part in (part for part in tree.walk(node) if part.op in ("sym", "call", "fn")):
            if any(names.matching(name, part.text) is not None for name in banned):
                finding = f"This part wants an answer without {printing.plain_name(part.text)}. Write that out."
                return Verdict("wrong", finding, cause="unfinished")
            if part.op != "fn" and self._is_shorthand(part.text, reference):
                wanted = ", ".join(map(printing.plain_name, dict.fromkeys(self.asked.terms)))
                finding = f"This part wants an answer in terms of {wanted}. Write out {printing.plain_name(part.text)}."
                return Verdict("wrong", finding, cause="unfinished")
        return None

    def _is_shorthand(self, name: str, reference: Node) -> bool:
        """Whether a defined name stands in for work that "in terms of" asks to see."""
        setting = self.notation.setting
        meaning = entry_for(setting.symbols, name)
        if not self.asked.terms or not (entry_for(setting.functions, name) or (meaning and meaning[0].args)):
            return False
        offered = (*self.asked.terms, *names_in(self.prompt), *tree.used_names(reference))
        return all(names.matching(other, name) is None for other in offered)

    def _strictly(self, reference: Node) -> Target:
        return Target(reference, self.notation, self.up_to, parameter_names(self.parameters), True, self.asked.data)

    def carried(self, answer: Any) -> Any:
        from clinedu.exercises.carrying import Carried

        return Carried.of(self.result(self.reader.read(answer)), self.notation.setting)

    def trivialises(self, answer: Any) -> bool:
        result = self.result(self.reader.read(answer))
        return len(alternatives(result)) > 1 or (not result.args and bool(self.model.args))

    def claims(self, verify: Independent) -> Iterator[tuple[Any, Any]]:
        if len(verify.points) < (2 if self.up_to else 1):
            raise InputError("its Independent needs a point, or two if the answer is up to a constant or factor")
        wanted, result = inspect.signature(verify.function).parameters, self.model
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
        names = ", ".join(f"${typesetting.tex_name(name)}$" for name in parameter_names(self.parameters))
        return f"{dropped} that are free of {names} may be left out." if dropped else ""


@dataclass(repr=False, eq=False)
class Formula(Symbolic):
    """A part whose answer is one expression, which must hold on all of the declared domain.

    `names` are its usual left sides, such as ``["m", "E[Y | Y > c]"]``. Any other is allowed, unless it names
    something else.
    """

    kind = "formula"
    _: KW_ONLY
    names: Sequence[str] = ()

    def expressions(self) -> list[Any]:
        return [self.answer]

    @cached_property
    def model(self) -> Node:
        return answers.read(self.answer, self.notation, authored=True).node

    @cached_property
    def reader(self) -> Reader:
        form = authoring.form_of(self.model)
        self.notation.laws = form == "law"
        return Reader(self.kind, self.notation, replace(self.asked, form=form))

    def result(self, read: Reading) -> Node:
        return read.node

    def _target(self, reference: Any) -> Target:
        return self._strictly(
            self.model if reference is self.answer else answers.read(reference, self.notation, authored=True).node
        )

    def judge(self, read: Reading, reference: Any) -> Verdict:
        target = self._target(reference)
        verdict = shown(target.judge(read._replace(steps=tuple(map(self._with_results, read.steps)))), read)
        unfinished = self._unfinished(read.node, target.reference) if verdict else None
        return verdict if unfinished is None else shown(unfinished, read)

    def _with_results(self, step: Node) -> Node:
        """A step of a chain, with earlier parts' answers for their names."""
        results = self.scope.results_before(self.label)
        used = tree.free_names(step) & set(results)
        return tree.substituted(step, {n: answers.read(results[n], self.notation, authored=True).node for n in used})

    def matches(self, read: Reading, reference: Any) -> bool:
        target = self._target(reference)
        same = target.compared(read.node).outcome == "equal"
        return same and self._unfinished(read.node, target.reference) is None

    def follows_through(self, read: Reading, reference: Any) -> bool:
        # An earlier answer such as 0 can make this part trivial, and then there is nothing to credit.
        node = read.node
        trivial = (not tree.free_names(node) and tree.free_names(self.model)) or (self.model.args and not node.args)
        return not trivial and self.matches(read, reference) and bool(self._target(reference).judge(read))

    def typed(self, answer: Any) -> str:
        return (
            answer
            if isinstance(answer, str)
            else printing.statement(answers.read(answer, self.notation, authored=True).node)
        )

    def latex(self) -> str:
        return typesetting.statement(self.model)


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

    @property
    def _unknown(self) -> str | None:
        return None if self.unknown is None else name_of_key(self.unknown)

    @cached_property
    def reader(self) -> Reader:
        estimates = dict.fromkeys(estimates_of(self._unknown), self._unknown) if self._unknown else {}
        return Reader(self.kind, self.notation, replace(self.asked, aliases={**estimates, **self.asked.aliases}))

    def _authored(self, lines: Any) -> list[Line]:
        return read_lines(lines, self.notation, authored=True)

    @cached_property
    def model(self) -> Node:
        return self.result(self._authored(self.answer))

    def result(self, read: list[Line]) -> Node:
        """The last value given to the unknown in symbols, or the end of the last line."""
        alone = tree.sym(self._unknown or "")
        solved = [
            line.sides[::-1] if line.sides[-1] == alone else line.sides
            for line in read
            if alone in (line.sides[0], line.sides[-1])
        ]
        values = [side for sides in solved for side in sides[1:] if tree.used_names(side)]
        return values[-1] if values else read[-1].sides[-1]

    def judge(self, read: list[Line], reference: Any) -> Verdict:
        return self._from(self.start, read)

    def _from(self, start: Any, read: list[Line]) -> Verdict:
        marker = Marker(
            self.notation,
            self._unknown,
            up_to=self.up_to,
            parameters=parameter_names(self.parameters),
            data=self.asked.data,
        )
        (opening,) = self._authored([start])
        marker.start(opening)
        verdict = judge_lines(marker, read)
        unfinished = self._incomplete(marker, opening, is_own=start is self.start) if verdict else None
        return verdict if unfinished is None else shown_lines(unfinished, read)

    def _incomplete(self, marker: Marker, opening: Line, *, is_own: bool) -> Verdict | None:
        """Why working in which every line is true does not yet earn the marks."""
        reached, start = marker.solution if self._unknown else marker.main, opening.sides[-1]
        if reached is None:
            alone = printing.plain_name(self._unknown or "")
            return Verdict(
                "wrong", f"Each line follows. Now finish, with {alone} alone on the left.", cause="unfinished"
            )
        if len(alternatives(reached)) > len(alternatives(self.model)):
            return Verdict("wrong", "Only one of those values is possible. Say which.", cause="unfinished")
        own = {
            name: value for name, value in marker.setting.symbols.items() if name not in self.notation.setting.symbols
        }
        reached = Setting(symbols=own).expanded(reached)
        about = {names.base_of(name) for name in tree.used_names(self.notation.setting.expanded(start))} - {"n"}
        used = {
            names.unaccented(names.base_of(name))[0]
            for step in marker.steps.values()
            for name in tree.used_names(marker.setting.expanded(step))
        }
        if len(marker.steps) < 2 or (not self._unknown and (reached == start or (about and not about & used))):
            return Verdict("wrong", "Show the steps that lead from the start to the result.", cause="unfinished")
        if (
            is_own
            and marker.setting.conditions != self.notation.setting.conditions
            and self._strictly(self.model).compared(reached).outcome != "equal"
        ):
            return Verdict(
                "wrong", "The result holds only under a condition that the question does not give.", cause="domain"
            )
        return self._unfinished(reached, self.model)

    def matches(self, read: list[Line], reference: Any) -> bool:
        target = replace(self._strictly(self.result(self._authored(reference))), strict=False)
        is_slip = target.compared(self.model).outcome != "equal"
        return is_slip and target.compared(self.result(read)).outcome == "equal"

    def follows_through(self, read: list[Line], reference: Any) -> bool:
        return bool(tree.free_names(self.result(read))) and bool(self._from(reference, read))

    def typed(self, answer: Any) -> str:
        return answer if isinstance(answer, str) else shown_lines(Verdict("read", ""), self._authored(answer)).read_as

    def instruction(self) -> str:
        step = "step" if self.unknown is None else "equation"
        return f"Give your working, one {step} on each line. {super().instruction()}".strip()
