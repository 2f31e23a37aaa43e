"""A point at which two expressions part."""

from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.printing import plain_name

_MOST_SHOWN = 9


class Counterexample(dict[str, float]):
    """The value of each name at a point where two expressions part.

    `left` and `right` are their values there, or None where one has no real value. For arrays, they are those in
    the row and column `entry`. When comparing up to a constant or factor, `second` is another point, at which that
    constant, or `ratio`, is different. `functions`, `arrays` and `random` are the names that are not plain numbers.
    """

    left: float | None = None
    right: float | None = None
    entry: tuple[int, int] | None = None
    second: "Counterexample | None" = None
    ratio: bool = False
    functions: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ()
    random: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        """The point in words."""
        hidden = (
            {base_of(name) for name in self.arrays if name not in self.random} if len(self) > _MOST_SHOWN else set()
        )
        shown = {name: value for name, value in self.items() if base_of(name) not in (*hidden, "size")}
        parts = [f"{plain_name(name)} = {value:.6g}" for name, value in shown.items()]
        if drawn := [*self.functions, *sorted(hidden)]:
            parts.append(f"{', '.join(map(plain_name, drawn))} drawn at random")
        if self.random:
            parts.append(f"one possible distribution of {', '.join(map(plain_name, self.random))}")
        return " and ".join(filter(None, [", ".join(parts[: len(shown)]), *parts[len(shown) :]]))
