"""Parts that are answered with numbers, a choice, a Python function or words."""

import inspect
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np

from clinedu.checker import functions, numbers
from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.reading.numerals import as_rows
from clinedu.errors import InputError
from clinedu.exercises.part import Independent, Mistake, Part, prose
from clinedu.exercises.reader import Reader


def _plain(value: Any) -> Any:
    """A number or array as Python's own ints, floats and lists."""
    array = np.asarray(value)
    return (array if array.dtype.kind in "iu" else array.astype(float)).tolist()


@dataclass(repr=False, eq=False)
class Number(Part):
    """A part whose answer is one number, under the rule of `clinedu.check_number`.

    `unit` is a word that may follow the number, and `names` are its usual left sides. Follow-through is
    given only within the `possible` range, such as (0, 1) for a probability. By default that is the answer's sign.
    """

    kind = "number"
    _: KW_ONLY
    figures: int = 3
    places: int | None = None
    tolerance: float | None = None
    unit: str = ""
    names: Sequence[str] | None = None
    possible: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.answer = _plain(self.answer)
        self.rule = numbers.Rounding(self.figures, self.places, self.tolerance)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.kind, asked=replace(self.asked, unit=self.unit), shape=numbers.shape_of(self.answer))

    def judge(self, read: Any, reference: Any) -> Verdict:
        return numbers.judge_numbers(read, _plain(reference), self.rule)

    def matches(self, read: Any, reference: Any) -> bool:
        return bool(np.isfinite(_plain(reference)).all()) and super().matches(read, reference)

    def carried(self, answer: Any) -> Any:
        typed = [entry.value for row in self.reader.read(answer) for entry in row]
        values = np.reshape(typed[-np.size(self.answer) :], np.shape(self.answer))
        return values if values.ndim else float(values)

    def follows_through(self, read: Any, reference: Any, nearby: Sequence[Any] = ()) -> bool:
        # An earlier 0 or 1 can make this part trivial, and then there is nothing to credit.
        trivial = np.isin(reference, (0, 1)).all() and not np.isin(self.answer, (0, 1)).all()
        led_to = np.asarray(_plain(reference))
        low, high = self.possible or (
            np.where(np.less(self.answer, 0), -np.inf, 0),
            np.where(np.less(self.answer, 0), 0, np.inf),
        )
        if trivial or not ((low <= led_to) & (led_to <= high)).all():
            return False
        if self.matches(read, reference):
            return True
        moves = (
            np.nan_to_num(np.reshape(np.array(nearby, dtype=float) - led_to, (-1, 2, *led_to.shape)))
            if nearby
            else None
        )
        if moves is None or len(entries := [entry.value for row in read for entry in row]) != led_to.size:
            return False
        allowed = np.vectorize(self.rule.allowed)(led_to.astype(float))
        gap = np.reshape(entries, led_to.shape) - led_to
        least, most = moves.min(axis=1).clip(max=0).sum(axis=0), moves.max(axis=1).clip(min=0).sum(axis=0)
        return bool(((least - allowed <= gap) & (gap <= most + allowed)).all())

    def roundings(self, answer: Any) -> list[Any]:
        values, found = np.asarray(self.carried(answer)), []
        for place in np.ndindex(values.shape) if np.asarray(self.answer).dtype.kind == "f" else ():
            for sign in (-1, 1):
                moved = values.copy()
                moved[place] += sign * self.rule.allowed(float(values[place]))
                found.append(moved if moved.ndim else float(moved))
        return found

    def typed(self, answer: Any) -> str:
        def rounded(value: float) -> str:
            """As few figures as the rule asks for, and one more."""
            close = (f"{value:.{k}g}" for k in range(1, 18))
            return f"{float(next(t for t in close if abs(float(t) - value) <= self.rule.allowed(value) / 10)):.15g}"

        return "\n".join(", ".join(map(rounded, row)) for row in as_rows(_plain(answer)))

    def _precision(self) -> str:
        whole = np.asarray(self.answer).dtype.kind in "iu" and self.places is None and self.tolerance is None
        return "exactly" if whole else str(self.rule)

    def instruction(self) -> str:
        return f"Give a number{f' ({self.unit})' * bool(self.unit)}, {self._precision()}."


@dataclass(repr=False, eq=False)
class Table(Number):
    """A part whose answer is a vector or a small table of numbers. The prompt says what order they go in.

    A wrong one earns whole marks in proportion to its right entries, among those that are not 0 or 1.
    """

    kind = "table"

    def credit(self, read: Any, verdict: Verdict) -> Verdict:
        entries, expected = [entry.value for row in read for entry in row], np.ravel(self.answer).tolist()
        if len(entries) != len(expected):
            return verdict
        pairs = [(a, b) for a, b in zip(entries, expected, strict=True) if b not in (0, 1)]  # those could be guessed
        return self.by_entries(verdict, [abs(a - b) <= self.rule.allowed(b) for a, b in pairs])

    def instruction(self) -> str:
        *rows, columns = np.shape(self.answer)
        layout = f"{rows[0]} rows, one on each line, of " if rows else ""
        return f"Give {layout}{columns} numbers separated by commas, {self._precision()}."


class Option(NamedTuple):
    """One option of a multiple choice, with the reason that it is right or wrong."""

    text: str
    reason: str
    right: bool = False


@dataclass(repr=False, eq=False)
class Choice(Part):
    """A multiple choice. Its answer is the letter of each right option."""

    kind = "choice"
    _: KW_ONLY
    options: Sequence[Option] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.lettered = dict(zip(ascii_lowercase, self.options, strict=False))
        self.answer = ", ".join(letter for letter, option in self.lettered.items() if option.right)
        if not self.answer or len(self.options) < 2:
            raise InputError(f"Part {self.label} needs two or more options, and right=True on at least one.")
        self.mistakes = [Mistake(letter, option.reason) for letter, option in self.lettered.items() if not option.right]

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.kind, options=len(self.options))

    def judge(self, read: str, reference: str) -> Verdict:
        chosen = [self.lettered[letter] for letter in read.split(", ")]
        verdict = Verdict("right" if read == reference else "wrong", "", read)
        if not verdict and all(option.right for option in chosen):
            return replace(verdict, finding="What you chose is true, but it is not all.")
        reasons = (prose(option.reason) for option in chosen if option.right == bool(verdict))
        return replace(verdict, advice=" ".join(reasons))

    def body(self) -> str:
        return "\n".join(
            [self.prompt, "", *(f"- ({letter}) {prose(option.text)}" for letter, option in self.lettered.items())]
        )

    def instruction(self) -> str:
        return "Give the letter of every option that is true." if "," in self.answer else "Give one letter."

    def shown_answer(self) -> str:
        reasons = (f"- ({letter}) {prose(option.reason)}" for letter, option in self.lettered.items())
        return "\n".join([*reasons, "", f"**Answer:** {self.answer}"])


@dataclass(repr=False, eq=False)
class Function(Part):
    """A part whose answer is a Python function, judged by `clinedu.check_function`.

    The model answer is shown as its source, so it may use ``np`` and whatever it imports itself.
    """

    kind = "function"
    _: KW_ONLY
    inputs: functions.Inputs | None = None
    edges: Sequence[tuple] = ()
    rtol: float = 1e-6

    def judge(self, read: Any, reference: Any) -> Verdict:
        return functions.check_function(read, reference, self.inputs, edges=self.edges, rtol=self.rtol)

    def typed(self, answer: Any) -> str:
        return textwrap.dedent(inspect.getsource(answer)).strip()

    def instruction(self) -> str:
        signature = f"{self.answer.__name__}({', '.join(inspect.signature(self.answer).parameters)})"
        return f"Define the Python function `{signature}`. Numpy is imported as `np`."

    def shown_answer(self) -> str:
        return f"```python\n{self.typed(self.answer)}\n```"

    def defined_by(self, source: str, namespace: dict[str, Any]) -> Any:
        """Run a student's own cell in their own kernel, and return the function that it defines."""
        scope = {"np": np, **namespace}
        before = dict(scope)
        exec(compile(source, "<your answer>", "exec"), scope)
        new = {name: f for name, f in scope.items() if inspect.isfunction(f) and f is not before.get(name)}
        return new.get(self.answer.__name__) or next(reversed(new.values()), None)

    def claims(self, verify: Independent) -> Iterator[tuple[Any, Any]]:
        for args in verify.points or functions.trial_inputs(self.inputs, ()):
            yield self.answer(*args), verify.function(*args)


@dataclass(repr=False, eq=False)
class Written(Part):
    """A short written answer. No machine marks it: each point of the `checklist` is worth one mark."""

    kind = "written"
    _: KW_ONLY
    checklist: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.checklist or isinstance(self.checklist, str):
            raise InputError(f"Part {self.label} needs a checklist: a list of points, each worth one mark.")
        self.checklist, self.marks, self.answer = tuple(map(prose, self.checklist)), len(self.checklist), None

    def judge(self, read: Any, reference: Any) -> Verdict:
        return Verdict("undecided", "A written answer is not machine-marked. Mark it against the checklist.")

    def instruction(self) -> str:
        return "Answer in a few sentences. This part is not machine-marked."

    def shown_answer(self) -> str:
        share = "One mark for each point:" if self.marks == len(self.checklist) else "These points share the marks:"
        return "\n".join([share, "", *(f"{k}. {point}" for k, point in enumerate(self.checklist, 1))])
