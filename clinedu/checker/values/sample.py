"""The exact value of each name at one sample point, drawn when it is first needed."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from clinedu.checker.trees import names, tree
from clinedu.checker.trees.domains import REAL, Domain
from clinedu.checker.trees.setting import Bound, Setting, entry_for
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.checker.values.arrays import Value, is_array
from clinedu.checker.values.balls import NotReal
from clinedu.checker.values.draws import draw
from clinedu.checker.values.work import Budget
from clinedu.errors import InputError

MOST_TERMS = 10_000
_SHORT = Domain("set", tuple(map(Fraction, (2, 3, 3, 4))))
_LENGTH, _SHARE, _POSITIVE = Domain("length"), Domain("probability"), Domain("positive")


class Sample:
    """Values for all names.

    Parameters
    ----------
    lengths
        Names that are limits of sums, which take small whole values.
    fixed
        Values, or Python functions, to use in place of drawn ones.
    redrawn
        Names that take their values from another seed.
    """

    def __init__(
        self,
        setting: Setting,
        style: str,
        seed: int,
        budget: Budget,
        *,
        lengths: frozenset[str] = frozenset(),
        fixed: Mapping[str, Any] | None = None,
        redrawn: frozenset[str] = frozenset(),
    ) -> None:
        self.setting, self.style, self.seed, self.budget = setting, style, seed, budget
        self.lengths, self.fixed, self.redrawn = lengths, fixed or {}, redrawn
        self.exact: dict[str, Fraction] = {}
        self.indices: dict[str, int] = {}

    def value(self, node: Node) -> Value:
        """A tree's value here, which limits and bounds need."""
        raise NotImplementedError

    def resolved(self, name: str) -> str:
        """The name with numbers in place of its index letters."""
        if "_" not in name:
            return name
        for letter in names.letters(name):
            if letter in self.setting.ranges and letter not in self.indices:
                self.indices[letter] = int(self.number(letter))
        return names.reindexed(name, self.indices) if self.indices else name

    def number(self, name: str) -> Fraction:
        """The exact value of a variable."""
        if name not in self.exact:
            self.exact[name] = self._drawn(name)
        return self.exact[name]

    def seed_for(self, name: str) -> int:
        """The seed of a name's draws."""
        moved = (name == p or names.base_of(name) == p or names.matching(p, name) for p in self.redrawn)
        return self.seed + 1_000_003 if any(moved) else self.seed

    def span(self, low: Node, high: Node) -> range:
        """The whole numbers from one limit to another."""
        first, last = self.value(low), self.value(high)
        if is_array(first) or is_array(last) or not (first.is_integer() and last.is_integer()):
            raise NotReal
        if not abs(first) + abs(last) <= MOST_TERMS + 1:
            raise LimitReached(f"a sum or product in it runs past {MOST_TERMS:,}")
        return range(int(first.unique_fmpz()), int(last.unique_fmpz()) + 1)

    def _drawn(self, name: str) -> Fraction:
        if name in self.fixed:
            return Fraction(self.fixed[name])
        if self.style == "fixed":
            raise InputError(f"No value was given for {name}.")
        seed = self.seed_for(name) if self.redrawn else self.seed
        if name in self.setting.ranges:
            span = self.span(*self.setting.ranges[name])
            if not span:
                raise NotReal
            return draw(Domain("set", tuple(map(Fraction, span))), name, self.style, seed)
        for total in self.setting.simplexes:
            if name in (members := self._members(total, name)):
                shares = {member: draw(_SHARE, member, self.style, seed) for member in members}
                return shares[name] / sum(shares.values())
        if "_" in name and (entry := self._entry(name, seed)) is not None:
            return entry
        domain = self.setting.domain(name)
        value = draw(self._length(name, domain) or domain, name, self.style, seed)
        bound = entry_for(self.setting.bounds, name) if self.setting.bounds else None
        return self._within(name, value, domain, *bound) if bound else value

    def _length(self, name: str, domain: Domain) -> Domain | None:
        """The domain of a name that counts the terms of a sum. Nested or independent terms must be fewer."""
        is_member = "_" in name and any(names.matching(length, name) for length in self.lengths)
        if not (name in self.lengths or is_member) or domain.values or domain.kind == "size":
            return None
        is_dear = is_member or any(other.random in ("iid", "independent") for other in self.setting.domains.values())
        return _SHORT if is_dear else _LENGTH

    def _entry(self, name: str, seed: int) -> Fraction | None:
        """An entry of a special matrix, such as V_12, or of an array whose own name has a subscript, such as x_1.2."""
        whole, _, place = name.rpartition("." if "." in name else "_")
        kind = self.setting.domain(whole).kind
        if kind not in ("symmetric", "positive_definite", "diagonal") or len(place) != 2:
            return draw(REAL, name, self.style, seed) if "." in name else None
        key = f"{whole}_{min(place)}{max(place)}"
        if kind == "symmetric":
            return draw(REAL, key, self.style, seed)
        if place[0] == place[1]:
            return (kind == "positive_definite") + draw(_POSITIVE, key, self.style, seed)
        # The diagonal outweighs the rest of its row, which makes a symmetric matrix positive definite.
        return Fraction(0) if kind == "diagonal" else (draw(_SHARE, key, self.style, seed) - Fraction(1, 2)) / 4

    def _within(self, name: str, value: Fraction, domain: Domain, bound: Bound, index: dict[str, str]) -> Fraction:
        """The value, moved if need be to the right side of its bound."""
        limit = tree.with_indices(bound.limit, index)
        if not all(map(str.isdigit, index.values())) or any(n.endswith("_0") for n in tree.free_names(limit)):
            return value
        ball = self.value(limit)
        if not abs(ball) < 1e300:
            raise NotReal
        edge = Fraction(float(ball))
        if (value - edge) * bound.side > 0:
            return value
        gap = draw(Domain("positive_integer") if "integer" in domain.kind else _POSITIVE, name, self.style, self.seed)
        share = draw(_SHARE, name, self.style, self.seed)
        nearer = edge + (1 - edge) * share if bound.side > 0 and edge > 0 else edge * share
        return next((option for option in (edge + bound.side * gap, nearer) if domain.holds(option)), value)

    def _members(self, total: Node, name: str) -> list[str]:
        """The variables of a simplex that share this name's other indices."""
        patterns = [member.text for member in (total.args if total.op == "add" else total.args[:1])]
        found = next((m for pattern in patterns if (m := names.matching(pattern, name)) is not None), None)
        if found is None:
            return []
        if total.op == "add":
            return [names.reindexed(pattern, found) for pattern in patterns]
        return [names.reindexed(patterns[0], {**found, total.text: k}) for k in self.span(*total.args[1:])]
