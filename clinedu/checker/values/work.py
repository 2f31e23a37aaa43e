"""The precision of the arithmetic, and the limit on how much of it one verdict may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import RLock
from typing import Any

from flint import ctx

from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.checker.values.balls import PRICES

BITS = 256
WORK = 1_000_000
_PRECISION = RLock()  # flint's precision is global, and widgets run on their own thread


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits."""
    with _PRECISION:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


class Budget:
    """Counts operations, so that a limit on work gives the same verdict on every machine.

    What is spent is also charged to the budget that this one is a `share` of.
    """

    def __init__(self, operations: float, share: "Budget | None" = None) -> None:
        self.left, self.whole = operations, share
        self.integrals: dict[tuple, Any] = share.integrals if share else {}  # what has been paid for is kept

    def spend(self, operations: float) -> None:
        """Charge for operations at the present precision."""
        self.left -= operations * (1 + (ctx.prec / 700) ** 2)
        if self.whole is not None:
            self.whole.spend(operations)
        if self.left < 0:
            raise LimitReached("it needs more arithmetic than the checker allows")


@lru_cache(maxsize=4096)
def cost(node: Node) -> int:
    """Roughly what one pass over a tree costs, in multiplications."""
    own = PRICES.get(node.text, 4) if node.op in ("fn", "pow") else 30 if node.op == "call" else 1
    return own + 2 * ("_" in node.text) + sum(map(cost, node.args))
