"""What data say about the parameters: the likelihood, its derivatives, the estimate and an EM step."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import Node, sym
from clinedu.models.algebra import Facts, solved
from clinedu.models.likelihood import Block, likelihood_of
from clinedu.models.specification import Specification, Unsupported
from clinedu.models.values import arrays
from clinedu.models.values.arrays import Array
from clinedu.models.values.climbing import Height, climbed
from clinedu.models.values.completions import completed, expected_loglik
from clinedu.models.values.coordinates import Coordinates, support_conditions
from clinedu.models.values.drawing import with_data
from clinedu.models.values.frame import Frame, Scope, TooLarge, Work, rows_of, slope, steady

_TARGET = sym("@target")
_FEW = 64
_STARTS = 4
Move = Callable[[Frame, Any], Frame]


class Theory:
    """A model's likelihood, which is worked out when it is first needed."""

    def __init__(self, spec: Specification) -> None:
        self.spec = spec

    @cached_property
    def root(self) -> Block:
        """The likelihood, by cases."""
        return likelihood_of(self.spec)

    @cached_property
    def complete(self) -> Block:
        """The same, with every variable of the complete data."""
        return likelihood_of(self.spec, every_variable=True)

    @cached_property
    def density(self) -> Node:
        """The likelihood."""
        return self.root.density

    @cached_property
    def estimated(self) -> list[str]:
        """The parameters on which the likelihood depends."""
        return [name for name in self.spec.parameters if name in self.spec.listed(self.density)]

    @cached_property
    def coordinates(self) -> Coordinates:
        """Free coordinates for those parameters."""
        return Coordinates(self.spec, self.estimated, self.root)

    def loglik(self, frame: Frame) -> np.ndarray:
        """The log-likelihood for each member of a batch, which is halved until it fits in memory."""
        try:
            return np.atleast_1d(frame.log(self.density))
        except TooLarge:
            if (count := frame.batch) == 1:
                raise
            halves = np.array_split(np.arange(count), 2)
            return np.concatenate([self.loglik(frame.taken(half)) + 0 * half for half in halves])


class Evidence(Frame):
    """A frame that holds data."""

    def __init__(self, spec: Specification, values: dict[str, Any], work: Work, theory: Theory) -> None:
        super().__init__(spec, values, work)
        self.theory = theory

    def called(self, node: Node, scope: Scope) -> Any:
        name, args = node.text, node.args
        if name in ("mle", "update"):
            if missing := (self.spec.listed(args[0]) & set(self.spec.parameters)) - set(self.theory.estimated):
                raise Unsupported(f"the likelihood does not depend on {plain_name(min(missing))}")
            if name == "mle" and (linear := self._if_linear(args[0])) is not None:
                return linear.value(args[0], scope)
            key = Node("call", (), name)
            if key not in self._memo:
                self._memo[key] = self._estimate() if name == "mle" else self._update()
            return self._memo[key].value(args[0], scope)
        if name == "at":  # a quantity, then each parameter and its value
            values = {key.text: self.value(value, scope) for key, value in zip(args[1::2], args[2::2], strict=True)}
            return with_data(self).varied(values).value(args[0], scope)
        if name in ("density", "hazard"):
            raise Unsupported("it has a density or a hazard inside a moment")
        data = with_data(self)
        if name in ("loglik", "likelihood"):
            return self.theory.loglik(data) if name == "loglik" else np.exp(self.theory.loglik(data))
        moves = [move for arg in args for move in self._moves(arg, scope)]
        self.work.admit(1e-7 if name == "score" else 1e-6)

        def rise(move: Move) -> Any:
            if data.batch > _FEW:
                return slope(lambda h: self.theory.loglik(move(data, h)), 1e-4)
            return steady(lambda step: slope(lambda h: self.theory.loglik(move(data, h)), step), 1e-3, 1e-7)

        def bend(first: Move, second: Move) -> Any:
            def at(step: float) -> Any:
                return -slope(lambda h: slope(lambda k: self.theory.loglik(second(first(data, h), k)), step), step)

            return at(1e-3) if data.batch > _FEW else steady(at, 2e-3, 1e-6)

        if name == "score":
            return arrays.assembled([[rise(move)] for move in moves])
        lower = [[bend(first, second) for second in moves[: k + 1]] for k, first in enumerate(moves)]
        return arrays.assembled([[lower[max(j, k)][min(j, k)] for j in range(len(moves))] for k in range(len(moves))])

    def _moves(self, target: Node, scope: Scope) -> list[Move]:
        """For each number in a parameter, or for a function of one, how to move it by a small step."""
        spec = self.spec
        names = [name for name in tree.free_names(target) if (spec.find(name) or [""])[0] in spec.parameters]
        if len(names) != 1:
            raise Unreadable("A score or an information is for a parameter, or for a function of one, such as sigma^2.")
        listed, places = spec.find(names[0]) or ("", {})
        if any(listed in spec.listed(condition) for condition, _, _ in support_conditions(self.theory.root)):
            raise Unsupported(f"the support depends on {plain_name(listed)}, so its score has no one meaning")
        if listed in spec.shapes:
            units = np.eye(self.values[listed].shape[0])[:, None, :, None]
            units = units if target.op == "sym" else units[[self.whole(target.args[1]) - 1]]
            return [lambda f, h, e=e: f.varied({listed: Array(f.values[listed].data + h * e)}) for e in units]  # type: ignore[misc]
        found = solved(target, _TARGET, names[0], Facts(spec.conditions))
        if found is None:
            raise Unsupported("the parameter cannot be recovered from the function that it names")
        member = np.zeros((*self.extent(listed), 1), dtype=bool)
        member[tuple(int(self.index(places.get(a, a), scope).item()) - 1 for a in spec.axes(listed))] = True

        def move(frame: Frame, step: Any) -> Frame:
            value = frame.varied({_TARGET.text: frame.value(target, scope) + step}).value(found.value, scope)
            return frame.varied({listed: np.where(member, value, frame.values[listed])})

        return [move]

    def _if_linear(self, target: Node) -> Frame | None:
        """Estimates for a large batch from those of a few members, where these prove to be linear in the data."""
        spec, theory, count = self.spec, self.theory, self.batch
        wanted = [limits for limits in theory.coordinates.limits if limits.name in spec.listed(target)]
        is_smooth = all(name in spec.variables and not spec.variables[name].discrete for name in spec.observed)
        if count < 1000 or self.counts is not None or not is_smooth or any(one.lows or one.highs for one in wanted):
            return None
        rows = np.concatenate([np.ones((1, count)), *(rows_of(self.values[name], count) for name in spec.observed)])
        few = np.random.default_rng(0).choice(count, 150 + 4 * len(rows), replace=False)
        found, values = self.taken(few)._estimate(), {}
        for name in (limits.name for limits in wanted):
            estimates = rows_of(found.values[name], len(few))
            if not np.isfinite(estimates.sum() + rows.sum()):
                return None
            weights = np.linalg.lstsq(rows[:, few].T, estimates.T)[0].T
            if np.abs(weights @ rows[:, few] - estimates).max() > 1e-4 * estimates.std(axis=1).min():
                return None
            everywhere = weights @ rows
            values[name] = (
                Array(everywhere.T[..., None]) if name in spec.shapes else everywhere.reshape(*self.extent(name), -1)
            )
        return self.varied(values)

    def _estimate(self) -> Frame:
        data, theory = with_data(self), self.theory
        copies, data = _distinct(data)

        def height(z: np.ndarray, members: np.ndarray) -> np.ndarray:
            self.work.spend(60_000 + 40 * z.size)
            trial = theory.coordinates.values(z, data.taken(members))
            return np.where(theory.coordinates.allows(trial), theory.loglik(trial), -np.inf)

        flat = _maximum(height, theory.coordinates, data, thorough=data.batch <= _FEW and self.counts is None)
        return theory.coordinates.placed(flat[:, copies], self)

    def _update(self) -> Frame:
        data, theory = with_data(self), self.theory
        if data.batch > _FEW:
            raise Unsupported("an EM step cannot be used inside a moment or a limit")
        coordinates = Coordinates(self.spec, theory.estimated, None)
        columns = []
        for member in range(data.batch):
            one = data.taken([member])
            parts = completed(theory.complete, one)

            def height(z: np.ndarray, _: np.ndarray) -> np.ndarray:
                trial = coordinates.values(z, one)  # noqa: B023
                return np.where(coordinates.allows(trial), expected_loglik(parts, trial), -np.inf)  # noqa: B023

            columns.append(_maximum(height, coordinates, one, thorough=False))
        self.work.admit(1e-5)
        return coordinates.placed(np.concatenate(columns, axis=1), self)


def _distinct(data: Evidence) -> tuple[np.ndarray, Evidence]:
    """The different data sets in a batch, and which of them each member is."""
    spec, count = data.spec, data.batch
    is_discrete = all(spec.is_discrete(sym(name)) for name in spec.observed)
    if count == 1 or not is_discrete or data.counts is not None:
        return np.arange(count), data
    rows = [np.broadcast_to(v, (*v.shape[:-1], count)).reshape(-1, count) for v in map(data.values.get, spec.observed)]  # type: ignore[union-attr, arg-type]
    rows += [
        np.broadcast_to(data.values[name], count)[None] for name in spec.parameters if np.ndim(data.values[name]) == 1
    ]
    table = np.concatenate(rows)
    _, first, copies = np.unique(np.cos(np.arange(len(table)) + 0.5) @ table, return_index=True, return_inverse=True)
    return copies, data.taken(first)


def _maximum(height: Height, coordinates: Coordinates, data: Frame, *, thorough: bool) -> np.ndarray:
    """The parameters at the maximum, for each member. Each is NaN where it runs away, or is not the only one.

    The climb starts from the true values and, to be `thorough`, from a few others.
    """
    start, count = coordinates.of(data), data.batch
    tries = _STARTS if thorough else 1
    shifts = np.random.default_rng(0).normal(scale=0.8, size=(len(start), tries, 1)) * (np.arange(tries) > 0)[:, None]
    members = np.tile(np.arange(count), tries)
    found = climbed(height, (start[:, None] + shifts).reshape(len(start), -1), members, polish=count <= _FEW)
    data.work.admit(1e-5)

    def parameters(z: np.ndarray) -> np.ndarray:
        return coordinates.flat(coordinates.values(z, data.taken(members)))

    flat = parameters(found.z)
    # On a boundary, going further changes nothing. Where the estimate runs away or lies on a ridge, it does.
    beyond = found.z + 10 * found.far * np.sign(found.z)
    further = parameters(beyond)
    is_sure = found.settled & (found.far.any(axis=0) | (found.curvature > 1e-5))
    if found.far.any():
        gain = height(beyond, members) - found.height
        is_sure &= (np.abs(further - flat) < 1e-3).all(axis=0) & ~(gain > 0.01)
        # One on the boundary is put exactly there, so that its reciprocal is infinite. A small one stays as it is.
        flat = np.where((gain < -1e-10) | ~found.far, flat, np.round(further, 7))
    flat, heights = flat.reshape(-1, tries, count), found.height.reshape(tries, count)
    best = heights.argmax(axis=0), np.arange(count)
    chosen = flat[:, *best]
    is_rival = (heights > heights[best] - 1e-7) & (
        np.abs(flat - chosen[:, None]) > 1e-3 * (1 + np.abs(chosen[:, None]))
    )
    return np.where(is_sure.reshape(tries, count)[best] & ~is_rival.any(axis=1), chosen, np.nan)
