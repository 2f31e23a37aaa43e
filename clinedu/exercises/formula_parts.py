"""Parts that are answered with a formula, and what they share with those answered by working."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from clinedu.checker.expressions import Target, parameter_names, shown
from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.judging.forms import alternatives
from clinedu.checker.judging.pieces import Finder
from clinedu.checker.reading import answers, authoring
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.chains import Reading
from clinedu.checker.reading.labels import is_slope, key_of
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import names, printing, tree, typesetting
from clinedu.checker.trees.setting import entry_for, name_of_key
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.point import value_at
from clinedu.errors import InputError
from clinedu.exercises.milestones import Milestone, credited, shows_piece
from clinedu.exercises.part import Independent, Part, Root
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
    milestones
        What earns some of the marks when the answer is not right.
    """

    _: KW_ONLY
    up_to: str | None = None
    parameters: Sequence[Any] = ()
    define: Mapping[Any, Any] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    free_of: Sequence[Any] = ()
    in_terms_of: Sequence[Any] = ()
    milestones: Sequence[Milestone] = ()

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

    def value(self, answer: Any) -> Node:
        return self.notation.setting.expanded(
            self.model if answer is self.answer else self.result(self.reader.read(answer))
        )

    def is_built_on(self) -> bool:
        """Whether a later answer that holds this one can be taken to have used it."""
        is_large = sum(1 for _ in tree.walk(self.model)) > 4 or len(tree.free_names(self.model)) > 1  # unlike 1 - p
        return is_large and bool(tree.free_names(self.model)) and authoring.form_of(self.model) == "value"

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
        return [self.answer, *(way for milestone in self.milestones for way in milestone.ways)]

    @cached_property
    def model(self) -> Node:
        return answers.read(self.answer, self.notation, authored=True).node

    @cached_property
    def reader(self) -> Reader:
        form = authoring.form_of(self.model)
        self.notation.laws = form == "law"
        rows = self.model.args if self.model.op == "mat" else ()
        shape = (len(rows), len(rows[0].args)) if rows else None
        return Reader(self.kind, self.notation, replace(self.asked, form=form), shape)

    @property
    def built(self) -> Node:
        """What follow-through rebuilds from earlier answers."""
        return self.model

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

    def credit(self, read: Reading, verdict: Verdict) -> Verdict:
        if len(alternatives(read.node)) > len(alternatives(self.model)) or verdict.cause == "rivals":
            return verdict
        finder, parameters = Finder(self.notation.setting), parameter_names(self.parameters)
        if not self.milestones and self.model.op == "mat":
            return self._entries(read.node, verdict, finder)

        def is_shown(way: Any) -> bool:
            piece = answers.read(way, self.notation, authored=True).node
            return any(shows_piece(node, piece, self.model, finder, parameters) for node in (read.node, *read.steps))

        return credited(verdict, [m for m in self.milestones if any(map(is_shown, m.ways))], self.most_credit)

    def _entries(self, answer: Node, verdict: Verdict, finder: Finder) -> Verdict:
        if answer.op != "mat" or [len(row.args) for row in answer.args] != [len(row.args) for row in self.model.args]:
            return verdict
        ours, theirs = ([entry for row in matrix.args for entry in row.args] for matrix in (answer, self.model))
        return self.by_entries(
            verdict, [finder.same(a, b) for a, b in zip(ours, theirs, strict=True) if b not in (tree.ZERO, tree.ONE)]
        )

    def _with_results(self, step: Node) -> Node:
        """A step of a chain, with earlier parts' answers for their names."""
        results = self.scope.results_before(self.label)
        used = tree.free_names(step) & set(results)
        return tree.substituted(step, {n: answers.read(results[n], self.notation, authored=True).node for n in used})

    def matches(self, read: Reading, reference: Any) -> bool:
        target = self._target(reference)
        same = target.compared(read.node).outcome == "equal"
        return same and self._unfinished(read.node, target.reference) is None

    def follows_through(self, read: Reading, reference: Any, nearby: Sequence[Any] = ()) -> bool:
        # An earlier answer such as 0 can make this part trivial, and then there is nothing to credit.
        node = read.node
        trivial = (not tree.free_names(node) and tree.free_names(self.model)) or (self.model.args and not node.args)
        is_worked = not trivial and self._unfinished(node, self.model) is None
        if isinstance(reference, Root):
            return is_worked and self.is_root(node, reference)
        return is_worked and self.matches(read, reference) and bool(self._target(reference).judge(read))

    def is_root(self, value: Node, root: Root) -> bool:
        """Whether a value solves an equation, which does not hold whatever the value."""
        setting, unknown = self.notation.setting, name_of_key(root.unknown)
        equation = setting.expanded(answers.read(root.expression, self.notation, authored=True).node)
        value, finder = setting.expanded(value), Finder(setting)
        if unknown in tree.free_names(value) or len(alternatives(value)) > 1 or finder.same(equation, tree.ZERO):
            return False
        return finder.same(tree.substituted(equation, {unknown: value}), tree.ZERO)

    def typed(self, answer: Any) -> str:
        return (
            answer
            if isinstance(answer, str)
            else printing.statement(answers.read(answer, self.notation, authored=True).node)
        )

    def latex(self) -> str:
        return typesetting.statement(self.model)
