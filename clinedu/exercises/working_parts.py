"""Parts that are answered with lines of working: from a start to a result, or to a result that is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

from clinedu.checker.expressions import parameter_names
from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.judging.forms import alternatives
from clinedu.checker.judging.marker import Marker, estimates_of
from clinedu.checker.judging.pieces import Finder
from clinedu.checker.reading.lines import Line, read_lines
from clinedu.checker.trees import names, printing, tree
from clinedu.checker.trees.setting import Setting, name_of_key
from clinedu.checker.trees.tree import Node
from clinedu.checker.working import judge_lines, shown_lines
from clinedu.errors import InputError
from clinedu.exercises.formula_parts import Symbolic
from clinedu.exercises.milestones import Milestone, credited, same_equation, same_stage
from clinedu.exercises.reader import Reader

Stage = tuple[Node, ...]
"""An expression, or the two sides of an equation."""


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
        lines = [self.start, *self.answer, *(way for milestone in self.milestones for way in milestone.ways)]
        return [side for line in lines for side in (line.args if getattr(line, "is_Equality", False) else [line])]

    @property
    def built(self) -> Node:
        """What follow-through rebuilds from earlier answers."""
        (opening,) = self._authored([self.start])
        return tree.minus(*opening.sides[-2:]) if self._unknown else opening.sides[-1]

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
        if isinstance(start, Node):  # as follow-through has rebuilt it
            (opening,) = self._authored([self.start])
            opening = opening._replace(sides=[start, tree.ZERO] if self._unknown else [start])
        else:
            (opening,) = self._authored([start])
        marker.start(opening)
        verdict = judge_lines(marker, read)
        if verdict.status == "wrong":
            return credited(verdict, self._shown(read, verdict, opening, marker), self.most_credit)
        if not verdict:
            return verdict
        return replace(shown_lines(self._finished(verdict, read, opening, marker), read), lines=verdict.lines)

    def _finished(self, verdict: Verdict, read: list[Line], opening: Line, marker: Marker) -> Verdict:
        """The verdict on working in which every line is true."""
        unfinished = self._incomplete(marker, opening, is_own=opening.sides == self._authored([self.start])[0].sides)
        if unfinished is None:
            return verdict
        return credited(unfinished, self._shown(read, verdict, opening, marker), self.most_credit)

    def _stage(self, line: Line, marker: Marker) -> Stage:
        return tuple(map(marker.meaning, line.sides[-2:] if self._unknown else line.sides[-1:]))

    def _stages(self, read: list[Line], verdict: Verdict, marker: Marker, *, main: bool = False) -> Iterator[Stage]:
        """Each expression and equation before the first slip. The `main` ones leave out side calculations."""
        statuses, finder = dict(verdict.lines), Finder(marker.setting)
        for line in takewhile(lambda line: statuses.get(line.number) != "wrong", read):
            sides = [marker.meaning(side) for side in line.sides]
            is_new = len(set(sides)) == len(sides) and statuses.get(line.number) in ("right", "given")
            if self._unknown and is_new and (not main or self._unknown in tree.free_names(tree.add(*sides))):
                yield from pairwise(sides)
            if is_new and not (main and self._unknown):
                written = (side for side in sides[bool(line.label) :] if not main or finder.same(side, self.model))
                yield from ((side,) for side in written)

    @staticmethod
    def _is_at(finder: Finder, ends: list[Node]) -> Callable[[Stage, Stage], bool]:
        def is_at(stage: Stage, other: Stage) -> bool:
            if len(stage) != len(other):
                return False
            return same_equation(stage, other, finder) if stage[1:] else same_stage(stage[0], other[0], finder, ends)

        return is_at

    def _shown(self, read: list[Line], verdict: Verdict, opening: Line, marker: Marker) -> list[Milestone]:
        """The milestones that the working passes through before any slip."""
        is_at = self._is_at(Finder(marker.setting), [opening.sides[-1], self.model])
        stages = list(self._stages(read, verdict, marker)) if self.milestones else []

        def is_shown(way: Any) -> bool:
            (line,) = self._authored([way])
            wanted = tuple(map(marker.meaning, line.sides[-2:]))
            if wanted[1:] and not self._unknown:  # a side calculation, of which both sides must be there
                return all(any(is_at(stage, (side,)) for stage in stages) for side in wanted)
            return any(is_at(stage, wanted) for stage in stages)

        return [milestone for milestone in self.milestones if any(map(is_shown, milestone.ways))]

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

    def follows_through(self, read: list[Line], reference: Any, nearby: Sequence[Any] = ()) -> bool:
        return bool(tree.free_names(self.result(read))) and bool(self._from(reference, read))

    def typed(self, answer: Any) -> str:
        return answer if isinstance(answer, str) else shown_lines(Verdict("read", ""), self._authored(answer)).read_as

    def instruction(self) -> str:
        step = "step" if self.unknown is None else "equation"
        return f"Give your working, one {step} on each line. {super().instruction()}".strip()


@dataclass(repr=False, eq=False)
class ShowThat(Working):
    """Working whose result the prompt gives, so that the marks are for the way there.

    The last line of `answer` is that result. Each of the `milestones` earns its marks on any valid route that passes
    through it, and what is left of `marks` is for arriving. The start and the result alone earn nothing. Valid
    working that arrives by some other way is left for a person.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.milestones:
            raise InputError(f"Part {self.label} needs milestones: the stages of the working that earn marks.")

    def _finished(self, verdict: Verdict, read: list[Line], opening: Line, marker: Marker) -> Verdict:
        finder, (goal,) = Finder(marker.setting), self._authored(self.answer[-1:])
        shown = self._shown(read, verdict, opening, marker)
        is_at = self._is_at(finder, [])
        has_arrived = any(is_at(stage, self._stage(goal, marker)) for stage in self._stages(read, verdict, marker))
        if not has_arrived:
            unfinished = Verdict("wrong", "Each line follows, but the result is not reached.", cause="unfinished")
            return credited(unfinished, shown, self.most_credit)
        if len(shown) == len(self.milestones):
            return verdict
        ends = [self._stage(line, marker) for line in (opening, goal)]
        between = [s for s in self._stages(read, verdict, marker, main=True) if not any(is_at(s, end) for end in ends)]
        if not shown and not between:
            return Verdict(
                "wrong", "The result is given. The marks are for the steps that lead to it.", cause="unfinished"
            )
        finding = (
            "Each line follows, but the steps are not those of the mark scheme. A person must judge if they are enough."
        )
        return Verdict("undecided", finding, cause="another route")

    def is_built_on(self) -> bool:
        return False  # later parts use the result that was given

    def follows_through(self, read: list[Line], reference: Any, nearby: Sequence[Any] = ()) -> bool:
        return False
