"""The shape of every part of a tree: a number, a vector or a matrix.

Declared shapes are checked. An undeclared name takes the most usual shape that lets the tree be worked out: a
capital is a matrix, a small letter to the right of a matrix is a vector, and any other is a number. The search
backtracks, allowing one more departure from those habits at a time.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.domains import REAL, Domain, Shape
from clinedu.checker.trees.names import base_of, is_capital, letters, matching, parts, reindexed
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import ONE, ZERO, LimitReached, Node

SCALAR: Shape = ("1", "1")
OF_ARRAYS = frozenset({"transpose", "prime", "inv", "tr", "det", "norm", "diag", "rank", "eye", "ones"})
_MOST_STEPS, _MOST_DEPARTURES = 12_000, 9


class Mismatch(Exception):
    """No choice of shapes lets the tree be worked out. The message names the part that fails."""


class Guess(NamedTuple):
    """The shapes chosen so far. A size such as #3 is still open, and `same` says what it has been tied to."""

    shapes: dict[str, Shape]
    same: dict[str, str]
    departures: int = 0

    def size(self, size: str) -> str:
        """What a size has come to."""
        while size in self.same:
            size = self.same[size]
        return _total([self.size(part) for part in size.split("+")]) if "+" in size else size

    def tied(self, *pairs: tuple[str, str]) -> "Guess | None":
        """The guess with each pair of sizes made equal, or None if one cannot be. An open size is never 1."""
        guess = self
        for pair in pairs:
            a, b = sorted(map(guess.size, pair), key=lambda size: not _is_open(size))
            if a != b:
                if not _is_open(a) or b == "1" or a in b.split("+"):
                    return None
                guess = guess._replace(same={**guess.same, a: b})
        return guess


Found = tuple[Node, Shape, Guess]


def _is_open(size: str) -> bool:
    return size[0] == "#" and "+" not in size


def _total(sizes: Sequence[str]) -> str:
    atoms = [atom for size in sizes for atom in size.split("+")]
    count = sum(int(atom) for atom in atoms if atom.isdigit())
    return "+".join(sorted(atom for atom in atoms if not atom.isdigit()) + ([str(count)] if count else []))


def size_tree(size: str) -> Node:
    """A size as an expression."""
    return tree.add(*(tree.num(atom) if atom.isdigit() else tree.sym(atom) for atom in size.split("+")))


def has_arrays(nodes: Sequence[Node], setting: Setting) -> bool:
    """Whether any notation or declaration makes part of these trees an array."""
    declared = any(domain.shape or domain.kind == "array" for domain in setting.domains.values())
    for op, _, name in (part for node in nodes for part in tree.walk(node)):
        if op == "mat" or (op == "fn" and name in OF_ARRAYS):
            return True
        if declared and op == "sym" and (setting.domain(name).shape or setting.domain(name).kind == "array"):
            return True
    return False


def typed(nodes: Sequence[Node], setting: Setting, *, alike: bool = False) -> tuple[list[Node], list[Shape], Setting]:
    """The trees with each I given its size, their shapes, and a setting that declares every name in them.

    If `alike`, the trees must have one shape.
    """
    search = _Search(nodes, setting)
    for search.allowed in range(_MOST_DEPARTURES):
        search.cut_short = False
        for found, shapes, guess in search.each(nodes, Guess({}, {})):
            together = search.alike(found, shapes, guess) if alike else (SCALAR, guess)
            if together is not None:
                return search.settled(found, shapes, together[1])
        if not search.cut_short:
            break
    raise Mismatch(printing.text(search.failed or nodes[0]))


class _Search:
    def __init__(self, nodes: Sequence[Node], setting: Setting) -> None:
        self.setting, self.allowed, self.cut_short, self.steps, self.opened = setting, 0, False, 0, 0
        self.failed: Node | None = None
        every = [part for node in nodes for part in tree.walk(node)]
        marked = (part.args[0] for part in every if part.op == "fn" and part.text in OF_ARRAYS)
        # Where the only arrays are written out entry by entry, a capital is as likely as not a number.
        self.capitals_are_arrays = any(node.op not in ("mat", "list") for node in marked)
        self.numbers = {part.text for part in every if part.op in (*tree.OVER_AN_INDEX, "int", "lim")}
        self.numbers |= {size for domain in setting.domains.values() for size in domain.shape or ()}

    def open(self) -> str:
        self.opened += 1
        return f"#{self.opened}"

    def settled(self, nodes: list[Node], shapes: list[Shape], guess: Guess) -> tuple[list[Node], list[Shape], Setting]:
        setting = self.setting.copy()
        taken = sum(name.startswith("size_") for name in setting.domains)
        names: dict[str, str] = {}

        def fixed(size: str) -> str:
            return re.sub(r"#\d+", lambda m: names.setdefault(m[0], f"size_{taken + len(names)}"), guess.size(size))

        def sized(part: Node) -> Node:
            return size_tree(fixed(part.text)) if part.op == "size" else part

        for name, (rows, columns) in guess.shapes.items():
            known = setting.domain(name)
            kind = "vector" if columns == "1" else "matrix"
            array = Domain(kind, shape=(fixed(rows), fixed(columns)), random=known.random)
            setting.domains[name] = known if (rows, columns) == SCALAR else array
        found = [tree.rebuilt(node, sized) for node in nodes]
        final = [(fixed(rows), fixed(columns)) for rows, columns in shapes]
        setting.domains |= dict.fromkeys(names.values(), Domain("size"))
        return found, final, setting

    def each(
        self, nodes: Sequence[Node], guess: Guess, wish: str = ""
    ) -> Iterator[tuple[list[Node], list[Shape], Guess]]:
        """Every way to shape several trees at once."""
        if not nodes:
            yield [], [], guess
            return
        for node, shape, after in self.shaped(nodes[0], guess, wish):
            for others, shapes, last in self.each(nodes[1:], after, wish):
                yield [node, *others], [shape, *shapes], last

    def alike(self, nodes: list[Node], shapes: list[Shape], guess: Guess) -> tuple[Shape, Guess] | None:
        """The one shape of several trees. A plain 0 fits any."""
        first, *rest = [shape for node, shape in zip(nodes, shapes, strict=True) if node != ZERO] or [SCALAR]
        tied = guess.tied(*(pair for shape in rest for pair in zip(first, shape, strict=True)))
        return None if tied is None else (first, tied)

    def shaped(self, node: Node, guess: Guess, wish: str = "") -> Iterator[Found]:
        """Every way to shape a tree. `wish` is "array" or "number" where its place suggests one."""
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise LimitReached("the shapes of its vectors and matrices could not be worked out")
        any_found = False
        for found in self._ways(node, guess, wish):
            any_found = True
            yield found
        if not any_found and self.failed is None and node.args and node.op not in ("row", "given"):
            self.failed = node

    def _ways(self, node: Node, guess: Guess, wish: str) -> Iterator[Found]:
        if node.op == "sym":
            yield from self._name(node, guess, wish)
        elif node.op == "mul":
            for factors, shape, after in self._product(node.args, SCALAR, guess):
                yield Node("mul", tuple(factors)), shape, after
        elif node.op == "list":  # a vector, which is a column unless only a row will do
            entries = list(node.args)
            for rows in ([[entry] for entry in entries], [entries])[:: -1 if wish == "row" else 1]:
                yield from self.shaped(tree.matrix(rows), guess)
        elif node.op == "in":
            yield node, SCALAR, guess
        else:
            for head, leading, after in self._first(node, guess, wish):
                rest = node.args[len(head) :]
                numbers = node.op in ("div", "pow", "mat", "row", *tree.OVER_AN_INDEX, "int")
                for tail, shapes, last in self.each(rest, after, "number" if numbers else ""):
                    whole = Node(node.op, (*head, *tail), node.text)
                    if (result := self._rule(whole, [*leading, *shapes], last)) is not None:
                        yield whole, *result

    def _first(self, node: Node, guess: Guess, wish: str) -> Iterator[tuple[list[Node], list[Shape], Guess]]:
        if node.op == "fn" and node.text in OF_ARRAYS - {"eye", "ones"}:
            wish = "row" if node.args[0].op == "list" and node.text in ("transpose", "prime") else "array"
        elif node.op in ("row", "mat"):
            wish = "" if self.capitals_are_arrays else "number"
        elif node.op in ("fn", "pow", "call"):
            wish = ""
        return self.each(node.args[:1], guess, wish)

    def _name(self, node: Node, guess: Guess, wish: str) -> Iterator[Found]:
        name, declared = node.text, self.setting.declared(node.text)
        family = reindexed(name, dict.fromkeys(set(letters(name)) & set("ijkl"), "i"))
        chosen = next((s for key, s in guess.shapes.items() if key == family or matching(key, name) is not None), None)
        is_bold = self.setting.domains.get(name, REAL).kind == "array"
        if declared and declared.shape:
            yield node, declared.shape, guess
        elif chosen:
            yield node, chosen, guess
        elif (declared and not declared.random and not is_bold) or name in self.numbers or self._is_entry(name, guess):
            yield node, SCALAR, guess
        elif base_of(name) == "I":
            size = parts(name)[1] or self.open()
            yield tree.fn("eye", Node("size", (), size)), (size, size), guess
        else:
            for departures, shape in self._habits(name, "bold" if is_bold else wish):
                if guess.departures + departures > self.allowed:
                    self.cut_short = True
                else:
                    yield node, shape, Guess({**guess.shapes, family: shape}, guess.same, guess.departures + departures)

    def _is_entry(self, name: str, guess: Guess) -> bool:
        whole = guess.shapes.get(base_of(name), SCALAR)
        return "_" in name and whole != SCALAR and (bool(letters(name)) or name[-1].isdigit())

    def _habits(self, name: str, wish: str) -> list[tuple[int, Shape]]:
        vector, matrix = (self.open(), "1"), (self.open(), self.open())
        if wish == "bold":
            return [(0, matrix), (1, vector)] if is_capital(name) else [(0, vector)]
        if wish == "number":
            return [(0, SCALAR), (2, vector), (2, matrix)]
        if is_capital(name) and self.capitals_are_arrays and len(base_of(name)) != 3:  # such as RSS
            return [(0, matrix), (1, vector), (3 if wish else 1, SCALAR)]
        if wish:
            return [(0, vector), (2, SCALAR), (3, matrix)]
        return [(0, SCALAR), (1, vector), (3, matrix)]

    def _product(
        self, factors: Sequence[Node], so_far: Shape, guess: Guess
    ) -> Iterator[tuple[list[Node], Shape, Guess]]:
        if not factors:
            yield [], so_far, guess
            return
        for node, shape, after in self.shaped(factors[0], guess, "array" if so_far[1] != "1" else ""):
            tied = after if SCALAR in (shape, so_far) else after.tied((so_far[1], shape[0]))
            if tied is not None:
                grown = so_far if shape == SCALAR else shape if so_far == SCALAR else (so_far[0], shape[1])
                for others, final, last in self._product(factors[1:], grown, tied):
                    yield [node, *others], final, last

    def _rule(self, node: Node, shapes: list[Shape], guess: Guess) -> tuple[Shape, Guess] | None:
        """The shape of an operation on operands of these shapes."""
        op, args, name = node
        if op == "mat" or op == "row":
            along = op == "row"
            tied = guess.tied(*((shapes[0][not along], shape[not along]) for shape in shapes))
            total = _total([shape[along] for shape in shapes])
            return tied and ((shapes[0][0], total) if along else (total, shapes[0][1]), tied)
        if op == "fn" and name in ("eye", "ones"):
            size = args[0].text if not args[0].args else _total([part.text for part in args[0].args])
            return (size, size if name == "eye" else "1"), guess
        if all(shape == SCALAR for shape in shapes):
            return SCALAR, guess
        first = shapes[0]
        if op == "add" or (op == "rel" and name in ("=", "!=")):
            together = self.alike(list(args), shapes, guess)
            return together if op == "add" or not together else (SCALAR, together[1])
        if op == "if":
            return self.alike(list(args[1:]), shapes[1:], guess)
        if op == "diff":  # a gradient is a column, and a column's derivative is its Jacobian
            if SCALAR in shapes:
                return shapes[first == SCALAR], guess
            return ((first[first[0] == "1"], shapes[1][0]), guess) if "1" in first and shapes[1][1] == "1" else None
        if op in ("call", "given"):
            return SCALAR, guess
        if op == "stat":
            return self._moment(node, shapes, guess)
        if op == "fn":
            return self._function(name, shapes, guess)
        if op == "pow" and args[0].text == "e":
            return self._function("exp", shapes[1:], guess)
        if any(shape != SCALAR for shape in shapes[1:]):
            return None
        if op == "pow":
            tied = guess.tied(first)
            return tied and (first, tied)
        return (first, guess) if op in ("neg", "pm", "div", "sum", "int", "lim") else None

    def _moment(self, node: Node, shapes: list[Shape], guess: Guess) -> tuple[Shape, Guess] | None:
        own = shapes[:-1] if node.args[-1].op == "given" else shapes
        if node.text == "E" or all(shape == SCALAR for shape in own):
            return own[0], guess
        columns = all(shape[1] == "1" for shape in own)
        return ((own[0][0], own[-1][0]), guess) if columns and node.text in ("Var", "Cov") else None

    def _function(self, name: str, shapes: list[Shape], guess: Guess) -> tuple[Shape, Guess] | None:
        rows, columns = shapes[0]
        if name in ("transpose", "prime"):
            return (columns, rows), guess
        if name in ("norm", "rank") or (name == "abs" and "1" in shapes[0]):
            return SCALAR, guess
        if len(shapes) > 1:
            return None
        if "1" in shapes[0] and name not in ("inv", "tr", "det"):
            length = columns if rows == "1" else rows
            return (length, length) if name == "diag" else shapes[0], guess  # any other acts on each entry
        tied = guess.tied((rows, columns))
        results = {"inv": shapes[0], "exp": shapes[0], "sqrt": shapes[0], "diag": (rows, "1")}
        results |= dict.fromkeys(["tr", "det", "abs"], SCALAR)
        return (results[name], tied) if tied and name in results else None


def could_be_matrices(nodes: Sequence[Node], setting: Setting) -> list[str]:
    """Undeclared capitals that are only multiplied, added and raised to -1, as matrices are and numbers seldom are."""
    every = [part for node in nodes for part in tree.walk(node)]
    names = sorted({part.text for part in every if part.op == "sym"})
    inverted = any(part.op == "pow" and part.args[1] == tree.neg(ONE) for part in every)
    plain = all(part.op in ("sym", "num", "mul", "add", "neg", "pow") for part in every)
    undeclared = all(is_capital(name) and not setting.declared(name) for name in names)
    return names if inverted and plain and undeclared else []
