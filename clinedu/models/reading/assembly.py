"""A model's statements, put together as a specification."""

import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.tokens import scanned
from clinedu.checker.reading.vocabulary import CONSTANTS, PREFIX_FUNCTIONS
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import GREEK, base_of, letters, unaccented
from clinedu.checker.trees.tree import INFINITY, ONE, ZERO, Node, num, relation, sym
from clinedu.models import distributions
from clinedu.models.algebra import Facts, conjuncts, folded, number, solved
from clinedu.models.distributions import POINT, Distribution
from clinedu.models.reading.clauses import split
from clinedu.models.reading.formulas import IDENTITY, distribution, family, formula, law_node, thresholds
from clinedu.models.reading.statements import Statement, statements
from clinedu.models.specification import Multinomial, Specification

MOST_INDICES = 2
MOST_PARAMETERS = 30
MOST_CASES = 12
_OWN = re.compile(r"(density|mass|hazard|survival)\b\s*(.+)")
_COVARIATES = "cdntwxz"


@dataclass
class Reading:
    """A statement with the trees that it was read as, for display. `laws` has an entry for each case."""

    statement: Statement
    node: Node = ZERO
    given: Node | None = None
    point: str = "x"
    laws: tuple[tuple[Node | None, Distribution], ...] = ()


def read_model(text: str) -> tuple[Specification, list[Reading]]:
    """The specification of a model, and how each of its lines was read."""
    assembly = _Assembly(statements(text))
    return assembly.spec, assembly.readings


class _Assembly:
    def __init__(self, lines: list[Statement]) -> None:
        self.spec, self.readings = Specification(), [Reading(line) for line in lines]
        self.stated: dict[str, list[Reading]] = {}
        self.known: list[str] = []
        for step in (self._declare, self._learn_names, self._read_ranges, self._read_shape, self._read_formula):
            for reading in self.readings:
                with reading.statement.blamed():
                    step(reading)
        for name in self._ordered():
            with self.stated[name][-1].statement.blamed():
                self._add(name)
        self._sort_names()
        for reading in self.readings:
            with reading.statement.blamed():
                self._check(reading)
        self.spec.observed = self.spec.observed or list(self.spec.variables)

    def _declare(self, reading: Reading) -> None:
        line, spec = reading.statement, self.spec
        spec.notation.variables |= dict.fromkeys(line.names, True)
        if line.form in ("matrix", "vector"):
            spec.notation.arrays |= set(line.names)
        if line.form in ("known", "matrix"):
            self.known += line.names
        for name in line.names if line.form in ("~", "=") else ():
            earlier = self.stated.setdefault(name, [])
            if earlier and not ("=" in line.condition and "=" in earlier[0].statement.condition):
                raise Unreadable(f"{name} is already stated on line {spec.lines[name]}. Give this one another name.")
            earlier.append(reading)
            spec.lines.setdefault(name, line.number)

    def _learn_names(self, reading: Reading) -> None:
        """A name that anywhere stands without a bracket after it is a variable, so that φ(1 − x) is a product."""
        line, notation = reading.statement, self.spec.notation
        body = re.sub(
            r"^(?:density|mass|hazard|survival)\b|^[A-Za-z]+(?=\s*\()|\b(?:on|by|scale|rate) *=?", " ", line.body
        )
        is_chance = line.form in ("assume", "known") or re.match("Ber|Bin|Cat|Geo|Mult|Neg", line.body)
        tokens = scanned(body, notation, words=False)
        for token, following in zip(tokens, tokens[1:], strict=False):
            is_bare = token.kind == "name" and following.kind not in ("(", "[", "{", "^", "'", "_")
            is_constant = token.text in CONSTANTS and not (token.text == "pi" and is_chance)
            is_letter = len(base_of(token.text)) == 1 or base_of(token.text) in GREEK
            if is_bare and is_letter and not is_constant and token.text not in (*PREFIX_FUNCTIONS, "T", "I", "chi"):
                notation.variables[token.text] = True

    def _read_ranges(self, reading: Reading) -> None:
        spec = self.spec
        for index, text in reading.statement.ranges.items():
            end = formula(text, spec)
            if spec.ranges.setdefault(index, end) != end:
                raise Unreadable(f"{index} already has another range. Use another letter for this index.")
            if tree.free_indices(end) & set(spec.ranges) or tree.free_names(end) & set(self.stated) or end == INFINITY:
                raise Unreadable("The last value of an index is a number or a constant, such as n.")
            spec.notation.limits[index] = (ONE, end)

    def _read_shape(self, reading: Reading) -> None:
        line = reading.statement
        if line.form in ("matrix", "vector"):
            sizes = [formula(size, self.spec) for size in split(line.body, r"\sby\s|\sx\s|×|\\times")]
            if len(sizes) != (2 if line.form == "matrix" else 1):
                raise Unreadable("Give a shape as `matrix X: n by p` or `vector beta: p`.")
            self.spec.shapes |= dict.fromkeys(line.names, (sizes[0], [*sizes, ONE][1]))

    def _read_formula(self, reading: Reading) -> None:
        line, spec = reading.statement, self.spec
        if line.form == "assume":
            reading.node = tree.all_of(*(formula(piece, spec) for piece in split(line.body, "[,;]")))
            if not all(map(tree.is_condition, conjuncts(reading.node))):
                raise Unreadable("After `assume` comes a condition, such as 0 < theta < 1.")
        if line.form not in ("~", "="):
            return
        name = line.names[0]
        axes = spec.axes(name)
        if missing := [letter for letter in letters(name) if letter in "ij" and letter not in axes]:
            raise Unreadable(f"Give the range of {missing[0]}, as in `, {missing[0]} = 1..n`.")
        if len(axes) > MOST_INDICES:
            raise Unreadable(f"A name may have up to {MOST_INDICES} indices.")
        if line.form == "=":
            reading.node = spec.definitions[name] = formula(line.body, spec, axes)
        elif own := _OWN.fullmatch(line.body):
            reading.node = self._own_law(reading, own[1], own[2])
        else:
            reading.node = law_node(line.body, spec, axes)
        reading.given = formula(line.given, spec, axes) if line.given else None
        self._note_shape(name, reading.node)

    def _note_shape(self, name: str, node: Node) -> None:
        """Record that a name is a vector or a matrix, so that later lines read its transpose and entries."""
        spec = self.spec
        if node.op == "law" and name not in spec.shapes:
            shapes = [shape for shape in map(spec.shape_of, node.args) if shape]
            if not shapes and IDENTITY in tree.walk(node):
                shapes = list(spec.shapes.values())
            if shapes:
                spec.shapes[name] = (shapes[0][0], ONE)
        if spec.shape_of(sym(name) if node.op == "law" else node) if name not in tree.free_names(node) else None:
            spec.notation.arrays.add(name)

    def _own_law(self, reading: Reading, kind: str, text: str) -> Node:
        spec, name = self.spec, reading.statement.names[0]
        body, *support = split(text, r"\son\s", 1)
        if kind in ("density", "mass") and not support:
            example = "(0, inf)" if kind == "density" else "0..inf"
            raise Unreadable(f"Say where the {kind} holds, as in `on {example}`.")
        ends = [ZERO, INFINITY]
        if support:
            interval = re.sub(r"^(?:\\left)?[(\[]|(?:\\right)?[)\]]$", "", support[0]) if kind != "mass" else support[0]
            pieces = split(interval, r"\.\.\.?" if kind == "mass" else ",")
            if len(pieces) != 2:
                raise Unreadable("Write the support as `on (0, inf)`, or for a mass function as `on 0..inf`.")
            ends = [formula(piece, spec, spec.axes(name)) for piece in pieces]
        letter = base_of(name).lower() if base_of(name) not in GREEK else base_of(name)
        spec.notation.variables[letter] = True
        node = formula(body, spec, spec.axes(name))
        free = tree.free_names(node) - set(self.known)
        spellings = (letter, letter + name[len(base_of(name)) :], "t" if kind in ("hazard", "survival") else "x")
        reading.point = next((spelling for spelling in spellings if spelling in free), letter)
        return Node("law", (tree.substituted(node, {reading.point: POINT}), *ends), kind)

    def _ordered(self) -> list[str]:
        """The stated names, each after those that it uses."""
        lookup = Specification(definitions=dict.fromkeys(self.stated, ZERO), ranges=self.spec.ranges)
        graph: dict[str, set[str]] = {}
        for name, readings in self.stated.items():
            graph[name] = set()
            for reading in readings:
                line = reading.statement
                graph[name] |= lookup.listed(reading.node) | (lookup.listed(reading.given or ZERO) - {name})
                graph[name] |= set(line.names[: line.names.index(name)])
                if case := self._case(reading):
                    graph[name] |= lookup.listed(case.args[0])
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1]
            raise self.stated[circle[0]][0].statement.fault(
                f"The model is circular: {' needs '.join(reversed(circle))}. State each name in terms of earlier ones."
            ) from None
        order: list[str] = []
        while len(order) < len(graph):
            order.append(next(name for name in graph if name not in order and graph[name] <= set(order)))
        return order

    def _case(self, reading: Reading) -> Node | None:
        """The ``I_i = j`` for which a line holds. Any other condition is only a reminder."""
        with reading.statement.blamed():
            pieces = [piece for piece in split(reading.statement.condition, ",") if "=" in piece]
            if len(pieces) > 1:
                raise Unreadable("A line may give the case of one variable, as in `T | I = 1 ~ ...`.")
            case = formula(pieces[0], self.spec) if pieces else None
            if case and (case[::2] != ("rel", "=") or case.args[0].op != "sym"):
                raise Unreadable("Write a case as `T | I = 1 ~ ...`, or all of them as `T | I = j ~ ...`.")
            return case

    def _add(self, name: str) -> None:
        spec, readings = self.spec, self.stated[name]
        line = readings[0].statement
        if line.form == "=":
            spec.conditions += thresholds(spec.expanded(readings[0].node), spec)
        elif readings[0].node.text == "Multinomial":
            self._add_multinomial(name, readings[0])
        else:
            for reading in readings:
                reading.laws = tuple((case, self._law(name, reading, node)) for case, node in self._cases(reading))
            cases = [pair for reading in readings for pair in reading.laws]
            if cases[0][0] is None:
                spec.variables[name] = cases[0][1]
            else:
                self._require_every_case(name, [case for case, _ in cases if case])
                spec.variables[name] = distributions.by_cases([(spec.expanded(c or ONE), law) for c, law in cases])

    def _values_of(self, node: Node) -> list[int] | None:
        """The few values that a discrete variable or an indicator takes."""
        node = self.spec.expanded(node)
        if tree.is_condition(node):
            return [0, 1]
        law = self.spec.variables.get(node.text)
        low, high = (number(law.low), number(law.high)) if law and law.discrete else (None, None)
        return None if low is None or high is None or high - low >= MOST_CASES else [*range(int(low), int(high) + 1)]

    def _cases(self, reading: Reading) -> list[tuple[Node | None, Node]]:
        case = self._case(reading)
        if case is None or number(case.args[1]) is not None:
            return [(case, reading.node)]
        chooser, letter = case.args[0], case.args[1].text
        if letter not in tree.free_indices(reading.node):  # Y | X = x ~ Binomial(x, p)
            reading.node = tree.substituted(reading.node, {letter: chooser})
            return [(None, reading.node)]
        values = self._values_of(chooser)
        if values is None:
            raise Unreadable(f"Cases need a variable with at most {MOST_CASES} values, such as a Categorical one.")
        return [(relation("=", chooser, num(k)), tree.with_indices(reading.node, {letter: str(k)})) for k in values]

    def _require_every_case(self, name: str, cases: list[Node]) -> None:
        values = self._values_of(cases[0].args[0])
        if values is None or len({case.args[0] for case in cases}) > 1:
            raise Unreadable(f"The cases of {name} must all be those of one variable with a few values.")
        stated = sorted(number(case.args[1]) or 0 for case in cases)
        if stated != values:
            listed = ", ".join(map(str, values))
            raise Unreadable(f"{name} needs one law for each value of {cases[0].args[0].text}, which takes {listed}.")

    def _law(self, name: str, reading: Reading, node: Node) -> Distribution:
        spec, node = self.spec, self.spec.expanded(node)
        if node.text in ("density", "mass", "hazard", "survival"):
            law = distributions.own(node.text, *node.args)
        else:
            if node.text == "Categorical":
                node = node._replace(args=self._summing_to_one(node.args))
            law = distribution(node, spec, vector=name in spec.shapes)
        if reading.statement.link:
            law = distributions.linked(law, reading.statement.link)
        if reading.given:
            spec.variables[name], event = law, spec.expanded(reading.given)
            spec.conditions += thresholds(event, spec)
            stated = [other.node for other in self.readings if other.statement.form == "assume"]
            law = distributions.truncated(law, name, event, Facts([*spec.conditions, *stated, *law.requires]))
        return law

    def _summing_to_one(self, chances: tuple[Node, ...]) -> tuple[Node, ...]:
        """Where each probability is a name of its own, the last is what the others leave."""
        if all(chance.op == "sym" for chance in chances) and len(set(chances)) == len(chances) > 1:
            self.spec.definitions[chances[-1].text] = rest = tree.add(ONE, *map(tree.neg, chances[:-1]))
            return (*chances[:-1], rest)
        return chances

    def _add_multinomial(self, name: str, reading: Reading) -> None:
        spec, cells = self.spec, tuple(reading.statement.names)
        size, *chances = spec.expanded(reading.node).args
        if len(chances) != len(cells) or reading.given:
            raise Unreadable("Name one count for each probability, as in `(A, B) ~ Multinomial(n, (p, 1 - p))`.")
        if name == cells[0]:
            spec.multinomials.append(Multinomial(cells, size, self._summing_to_one(tuple(chances))))
            spec.variables |= zip(
                cells, distributions.multinomial(size, spec.multinomials[-1].chances, cells), strict=True
            )

    def _sort_names(self) -> None:
        """Decide which free names are constants and which are parameters, and gather the conditions on them."""
        spec = self.spec
        assumed = [spec.expanded(r.node) for r in self.readings if r.statement.form == "assume"]
        ends = [*spec.ranges.values(), *(end for shape in spec.shapes.values() for end in shape)]
        laws = list(spec.variables.values())
        counts = [count for law in laws for count in law.counts]
        spec.sizes = list(dict.fromkeys(name for end in ends for name in sorted(tree.free_names(end))))
        spec.integers = {*spec.sizes, *(name for count in counts for name in tree.free_names(count))}
        trials = {name for law in laws if not law.own for count in law.counts for name in tree.free_names(count)}
        used = [node for law in laws for node in (*law.args, law.density, law.low, law.high)]
        written = [part.text for node in (*used, *spec.definitions.values(), *assumed) for part in _names_in(node)]
        free = list(dict.fromkeys([*written, *spec.sizes, *self.known, *spec.shapes]))
        self.known = [family(name, spec) or name if name not in written else name for name in self.known]
        rows = [spec.axes(name) for name in spec.variables]
        for name in sorted(free, key=lambda name: not spec.axes(name)):
            if (
                name == POINT.text
                or name in spec.ranges
                or spec.find(name)
                or (name not in written and family(name, spec))
            ):
                continue
            axes, letter = spec.axes(name), unaccented(base_of(name))[0]
            is_finest = axes and not any(set(axes) < set(row) for row in rows)
            is_covariate = is_finest or (axes and letter in _COVARIATES)
            is_constant = is_covariate or name in (*self.known, *spec.sizes, *trials)
            (spec.constants if is_constant else spec.parameters).append(name)
        spec.parameters.sort(key=free.index)
        if len(spec.parameters) > MOST_PARAMETERS:
            raise self.readings[-1].statement.fault(f"A model may have up to {MOST_PARAMETERS} parameters.")
        needed = [condition for law in laws for condition in law.requires]
        needed += [relation(">=", count, ONE) for count in counts if count.op == "sym" and count.text in trials]
        conditions = (part for node in (*assumed, *needed, *spec.conditions) for part in conjuncts(folded(node)))
        spec.conditions = [c for c in dict.fromkeys(conditions) if not spec.random_in(c) and not _is_of_arrays(c, spec)]
        self._use_equations()
        spec.notation.variables = dict.fromkeys(spec.names, True)

    def _use_equations(self) -> None:
        """An assumed equation, such as p + q = 1, defines the last of its parameters."""
        spec = self.spec
        for condition in [c for c in spec.conditions if c[::2] == ("rel", "=")]:
            for name in [name for name in reversed(spec.parameters) if name in tree.free_names(condition)]:
                if found := solved(tree.minus(*condition.args), ZERO, name, Facts(spec.conditions)):
                    values = {name: found.value}
                    spec.parameters.remove(name)
                    spec.definitions |= values
                    spec.variables = {other: law.with_values(values) for other, law in spec.variables.items()}
                    spec.multinomials = [
                        m._replace(chances=tuple(map(spec.expanded, m.chances))) for m in spec.multinomials
                    ]
                    spec.conditions = [spec.expanded(c) for c in spec.conditions if c != condition]
                    break

    def _check(self, reading: Reading) -> None:
        line, spec = reading.statement, self.spec
        if line.form == "assume" and (random := spec.random_in(reading.node)):
            raise Unreadable(f"{min(random)} is random. To condition on it, add `, given ...` to its own line.")
        if line.form == "known" and (stated := [name for name in line.names if name in self.stated]):
            raise Unreadable(f"{stated[0]} is stated on line {spec.lines[stated[0]]}, so it is not a constant.")
        if line.form == "observe":
            for name in line.names:
                name = name if name in self.stated else family(name, spec) or name
                if name not in self.stated or not spec.random_in(sym(name)):
                    raise Unreadable(f"{name} is not random. Observe a name that has a ~, or is defined from one.")
                spec.observed += [name] if name not in spec.observed else []
        if line.form in ("~", "="):
            if tree.holds(reading.node, "call") or (line.form == "~" and tree.holds(reading.node, "stat")):
                unknown = next(part.text for part in tree.walk(reading.node) if part.op in ("call", "stat"))
                raise Unreadable(f"{unknown}(...) has no meaning here. For a product, put * before the bracket.")
            loose = (tree.free_indices(reading.node) & set(spec.ranges)) - set(spec.axes(line.names[0]))
            if loose - {case.args[1].text for case in [self._case(reading)] if case}:
                raise Unreadable(f"The index {min(loose)} is on the right but not on the left. Add it, or sum over it.")
            if any(folded(condition) == ZERO for _, law in reading.laws for condition in law.requires):
                raise Unreadable("This law cannot have these arguments. Check their order and their signs.")


def _names_in(node: Node) -> list[Node]:
    """The free names, in the order in which they were written."""
    free = tree.free_names(node)
    return [part for part in tree.walk(node) if part.op == "sym" and part.text in free]


def _is_of_arrays(condition: Node, spec: Specification) -> bool:
    return condition.op == "rel" and any(spec.shape_of(side) for side in condition.args)
