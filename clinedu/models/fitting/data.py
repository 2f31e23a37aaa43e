"""Tables as the values of a model's names, and draws from a model as a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.names import base_of, canonical, indices
from clinedu.checker.trees.tree import sym
from clinedu.errors import InputError, listing, require_count
from clinedu.models.specification import Specification
from clinedu.models.values.arrays import Array
from clinedu.models.values.drawing import drawn
from clinedu.models.values.evidence import Evidence, Theory
from clinedu.models.values.frame import MOST_AT_ONCE, Frame, Work
from clinedu.models.values.settings import is_proper
from clinedu.tables import columns

MOST_ROWS = 2_000_000


def column_name(name: str, spec: Specification) -> str:
    """A name without its indices: Y for Y_i, and x1 for x_i1."""
    if not spec.axes(name):
        return name
    return base_of(name) + "".join(place for place in indices(name) if place not in spec.ranges)


def _meaning(key: Any, spec: Specification) -> str | None:
    name = canonical(str(getattr(key, "name", key)))
    return next((other for other in spec.names if name in (other, canonical(column_name(other, spec)))), None)


def _laid_out(name: str, value: Any, frame: Frame) -> Any:
    """Numbers as a frame stores this name."""
    spec = frame.spec
    try:
        array = np.asarray(value, dtype=float)
        if not np.isfinite(array).all() and (name not in spec.constants or np.isnan(array).any()):
            raise ValueError
        if name in spec.shapes:
            array = array.reshape(len(array), -1)
            for size, length in zip(spec.shapes[name], array.shape, strict=True):
                frame.values.setdefault(size.text, np.array([float(length)]))
            return Array(array.reshape(1, *map(frame.whole, spec.shapes[name])))
        for axis, length in zip(
            spec.axes(name), array.shape if array.ndim == len(spec.axes(name)) else (), strict=False
        ):
            frame.values.setdefault(spec.ranges[axis].text, np.array([float(length)]))
        return np.broadcast_to(array, frame.extent(name))[..., None]
    except (TypeError, ValueError):
        wanted = (
            "one number for each index, or one for all" if spec.axes(name) else "of the shape that the model states"
        )
        raise InputError(f"The value of {column_name(name, spec)} must be finite numbers, {wanted}.") from None


def _require_conditions(frame: Frame) -> None:
    spec = frame.spec
    for condition in spec.conditions:
        if spec.listed(condition) <= set(frame.values):
            loose = tree.relation("<", tree.fn("abs", tree.minus(*condition.args)), tree.num("1e-6"))
            if not frame.holds(loose if condition.text == "=" else condition).all():
                raise InputError(f"The model needs {printing.statement(condition)}, which these values break.")
    for name in spec.integers & set(frame.values) & set(spec.names):
        if np.any(frame.values[name] % 1):
            raise InputError(f"{column_name(name, spec)} must be a whole number.")


def simulated(theory: Theory, n: int, values: Mapping[Any, Any], seed: int, *, hidden: bool) -> pd.DataFrame:
    """A table with a row for each observation."""
    spec = theory.spec
    require_count("n", n, most=MOST_ROWS)
    if not hasattr(values, "items"):
        raise InputError("values must map each parameter and constant to its value, as in {'mu': 2}.")
    given = {_meaning(key, spec): value for key, value in values.items()}
    wanted = [*spec.parameters, *spec.constants]
    if strange := [key for key in values.keys() if _meaning(key, spec) not in wanted]:  # noqa: SIM118 (a Series)
        raise InputError(f"{listing(strange)} is no parameter or constant. The model has {listing(wanted, 30)}.")
    sizes = [name for name in wanted if name in spec.integers and not spec.axes(name) and name not in given]
    is_repeated = not spec.ranges and not spec.shapes and "n" not in sizes
    if sizes and not is_repeated:
        given["n" if "n" in sizes else sizes[0]] = n
    frame = Evidence(spec, {}, Work(), theory)
    for name in sorted(filter(None, given), key=lambda name: (name not in spec.sizes, name not in spec.shapes)):
        if not spec.axes(name) or all(
            spec.ranges[a].op == "num" or spec.ranges[a].text in given for a in spec.axes(name)
        ):
            frame.values[name] = _laid_out(name, given[name], frame)
    if missing := [column_name(name, spec) for name in wanted if name not in frame.values]:
        raise InputError(f"values must also give {listing(missing, 30)}.")
    if max(np.prod(frame.extent(name)) for name in spec.variables) > MOST_AT_ONCE:
        raise InputError(f"At most {MOST_AT_ONCE:,} values of one variable can be drawn.")
    _require_conditions(frame)
    for name, law in spec.variables.items():
        if law.own and not spec.parents(name) and not any(map(spec.axes, law.names)):
            first = frame.varied({size: np.ones(1) for size in spec.sizes if size not in law.names})
            if not is_proper(first, name).all():
                raise InputError(f"At these values the law of {column_name(name, spec)} does not integrate to 1.")
    frame = drawn(frame, n if is_repeated else 1, np.random.default_rng(seed))
    names = [*spec.observed, *(name for name in spec.constants if name not in spec.sizes)]
    names += [name for name in spec.variables if hidden and name not in names]
    return _table(frame, names, n if is_repeated else 1)


def _table(frame: Frame, names: list[str], copies: int) -> pd.DataFrame:
    spec, table = frame.spec, dict[str, Any]()
    finest = max(map(spec.axes, names), key=len)
    shape = [frame.whole(spec.ranges[axis]) for axis in finest]
    places = dict(zip(finest, np.indices(shape).reshape(len(shape), -1), strict=True)) if finest[1:] else {}
    table |= {axis: pd.Series(place + 1) for axis, place in places.items()}
    for name in names:
        value, label = frame.values[name], column_name(name, spec)
        if isinstance(value, Array):
            entries = value.data[0].T
            table |= {f"{label}_{k}" if entries[1:].size else label: pd.Series(c) for k, c in enumerate(entries, 1)}
            continue
        axes = spec.axes(name)
        value = value[tuple(places[axis] for axis in axes)] if axes and set(axes) <= set(places) else value
        value = np.ravel(value)
        if np.isnan(value).any():
            raise InputError(f"{label} could not be drawn at these values. Check that its law's arguments are allowed.")
        is_whole = name in spec.lines and spec.is_discrete(sym(name)) and not np.any(value % 1)
        value = value.astype(int) if is_whole else value
        table[label] = pd.Series(value) if axes or len(value) > 1 else value[0]
    has_rows = any(isinstance(column, pd.Series) for column in table.values())
    return pd.DataFrame(table, index=None if has_rows else range(copies))


def frame_of(theory: Theory, data: Any) -> Evidence:
    """The data as values. A constant that the likelihood does not use may be left out."""
    spec = theory.spec
    if not isinstance(data, pd.DataFrame | Mapping):
        raise InputError(f"data must be a DataFrame, or a dict of columns; got {type(data).__name__}.")
    frame = Evidence(spec, {}, Work(), theory)
    needed = spec.listed(theory.density)
    names = [name for name in (*spec.observed, *spec.constants) if name not in spec.sizes]
    given = _from_table(data, names, needed, spec) if isinstance(data, pd.DataFrame) else _from_mapping(data, spec)
    for name in sorted(given, key=lambda name: -np.ndim(given[name])):
        if np.size(given[name]) > MOST_ROWS or not np.size(given[name]):
            raise InputError(f"A fit takes from 1 to {MOST_ROWS:,} rows.")
        frame.values[name] = _laid_out(name, given[name], frame)
    for found in spec.multinomials:
        counts = [name for name in spec.observed if spec.random_in(sym(name)) <= set(found.cells)]
        if found.size.op == "sym" and found.size.text not in frame.values and set(counts) <= set(frame.values):
            frame.values[found.size.text] = sum(frame.values[name] for name in counts)
    if missing := [column_name(name, spec) for name in (*names, *spec.sizes) if name in needed - set(frame.values)]:
        raise InputError(f"The data must also give {listing(missing)}.")
    _require_conditions(frame)
    return frame.varied({})


def _from_mapping(data: Mapping[Any, Any], spec: Specification) -> dict[str, Any]:
    return {name: value for key, value in data.items() if (name := _meaning(key, spec)) and name not in spec.parameters}


def _from_table(data: pd.DataFrame, names: list[str], needed: set[str], spec: Specification) -> dict[str, Any]:
    labels = {name: column_name(name, spec) for name in names}
    exact = {canonical(str(label).strip()): label for label in data.columns}
    found: dict[str, list[pd.Series]] = {}
    for name, label in labels.items():
        parts = [exact[key] for key in exact if key.startswith(f"{label}_") and name in spec.shapes]
        is_own = [other.lower() for other in labels.values()].count(label.lower()) == 1
        if parts or canonical(label) in exact:
            found[name] = [columns.named(data, part) for part in parts or [exact[canonical(label)]]]
        elif name in needed:
            found[name] = [columns.named(data if is_own else data.iloc[:, :0], label)]
    finest = max((spec.axes(name) for name in found), key=len)
    given: dict[str, Any] = {}
    for axes in dict.fromkeys(spec.axes(name) for name in found):
        group = [name for name in found if spec.axes(name) == axes]
        kept = ~np.logical_and.reduce([columns.blank(column) for name in group for column in found[name]])
        for name in group:
            values = np.column_stack([_numbers(column if kept.all() else column[kept]) for column in found[name]])
            if name in spec.shapes:
                given[name] = values
            elif axes and finest[1:]:
                given[name] = _grid(values[:, 0], data[kept], axes, labels[name])
            elif axes:
                given[name] = values[:, 0]
            elif len(np.unique(values)) == 1:
                given[name] = values[0, 0]
            else:
                raise InputError(
                    f"The model has one {labels[name]}, but its column has several values. "
                    f"For one in each row, write {labels[name]}_i in the model."
                )
    return given


def _numbers(column: pd.Series) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(column):
        tidied = column.map(columns.tidy)
        if columns.is_yes_no(tidied.dropna().unique()) and not tidied.isin([-1]).any():
            column = tidied.map(columns.YES_NO).astype(float)
    return columns.numbers(column)


def _grid(values: np.ndarray, data: pd.DataFrame, axes: tuple[str, ...], label: str) -> np.ndarray:
    """A column laid out by the columns that are named after its indices."""
    codes = [pd.factorize(columns.named(data, axis), sort=True)[0] for axis in axes]
    grid = np.full([code.max() + 1 for code in codes], np.nan)
    grid[*codes] = values
    if (
        min(map(np.min, codes)) < 0
        or np.isnan(grid).any()
        or (grid[*codes] != values).any()
        or (axes[1:] and grid.size != len(values))
    ):
        raise InputError(f"{label} needs exactly one value for each {' and '.join(axes)}.")
    return grid


def require_possible(frame: Evidence) -> None:
    """Refuse data that the model cannot give, whatever its parameters."""
    spec = frame.spec
    for block in frame.theory.root.walk():
        names = [name for name in spec.observed if spec.axes(name) == block.axes and name in frame.values]
        if not names:
            continue
        options = [
            tree.all_of(*group.when, *(c for c in group.implied if spec.listed(c) <= set(frame.values)), tree.ONE)
            for group in block.groups
        ]
        counts = [name for name in names if name in spec.variables and spec.variables[name].discrete]
        whole = [tree.relation("=", tree.fn("floor", sym(name)), sym(name)) for name in counts]
        possible = np.ravel(frame.for_each(names[0], tree.all_of(tree.Node("or", tuple(options)), *whole)) == 1)
        if not possible.all():
            rules = " or ".join(printing.statement(tree.all_of(*option.args[:-1])) for option in options if option.args)
            raise InputError(
                f"The model cannot give observation {listing(np.flatnonzero(~possible) + 1)} (counted from 1). "
                f"It needs {rules}{', in whole numbers' if counts else ''}."
            )
