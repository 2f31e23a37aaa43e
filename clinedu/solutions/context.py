"""What a solution says about its symbols: which are random, their laws, ranges and conditions."""

import re
from dataclasses import dataclass, field

from clinedu.checker.reading import text as formulas
from clinedu.checker.reading.laws import LAWS
from clinedu.checker.trees import shapes, tree
from clinedu.checker.trees.conventions import mean_of
from clinedu.checker.trees.domains import Domain
from clinedu.checker.trees.names import base_of, is_capital, joined, letters, parts, unaccented
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import INFINITY, ONE, TWO, Node, div, fn, minus, mul, neg, sym
from clinedu.solutions.facts import Fact, Facts

_COVARIANCES = ("V", "Sigma", "Lambda", "P", "W", "Omega")
_MOMENTS = {"mu": "E", "sigma": "SD", "Sigma": "Var"}
_INDEPENDENT = re.compile(r"\bindependen|\bi\.?i\.?d\b|random sample|uncorrelated")
_IDENTICAL = re.compile(r"identically|\bi\.?i\.?d\b|random sample")


@dataclass
class Context:
    """It grows as the solution is read from the top.

    Attributes
    ----------
    other_laws
        What each law would be under its other convention, until the text shows which it means.
    of_earlier_parts
        The facts from before the latest "(b)" or the like. Their names may be given new meanings.
    hypotheses
        What the text supposes an expression to equal.
    random
        The bases of the names that the text calls random.
    murky
        The bases of names about which the text says something that could not be used. No claim in them is accused
        unless one small change would mend it.
    moments
        The mean and variance of each variable for which both are stated.
    sizes
        The n_i, where the data come in groups.
    independence
        "iid", "independent" or "", as far as the prose mentions either.
    """

    facts: Facts = field(default_factory=Facts)
    laws: dict[str, Node] = field(default_factory=dict)
    other_laws: dict[str, Node] = field(default_factory=dict)
    ranges: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    conditions: list[Node] = field(default_factory=list)
    hypotheses: dict[Node, Node] = field(default_factory=dict)
    of_earlier_parts: set[Fact] = field(default_factory=set)
    simplexes: list[Node] = field(default_factory=list)
    random: set[str] = field(default_factory=set)
    murky: set[str] = field(default_factory=set)
    moments: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    sizes: Node | None = None
    shares: set[str] = field(default_factory=set)
    families: set[str] = field(default_factory=set)
    independence: str = ""
    directions: tuple[bool, ...] = (True,)

    def hear(self, prose: str) -> None:
        """Note what some prose says of independence, and of whether a function g may fall."""
        if "decreasing" in prose:
            self.directions = (False, True)
        if _IDENTICAL.search(prose):
            self.independence = "iid"
        elif _INDEPENDENT.search(prose):
            self.independence = self.independence or "independent"

    def see(self, node: Node) -> None:
        """Note the families and probabilities in a tree."""
        for part in tree.walk(node):
            if part.op == "sym" and letters(part.text)[:1] in (("i",), ("j",)):
                self.families.add(base_of(part.text))
            if part.op == "sum" and part.args[0].op == "sum" and tree.free_indices(part.args[0].args[2]) == {"i"}:
                self.sizes, self.ranges["i"] = part.args[0].args[2], (part.args[1], part.args[2])
            if (
                part.op == "add"
                and part.args[0] == ONE
                and part.args[1].op == "neg"
                and part.args[1].args[0].op == "sym"
            ):
                self.shares.add(unaccented(base_of(part.args[1].args[0].text))[0])

    def cloud(self, *nodes: Node) -> None:
        """Note that something is known of these names which the checker cannot use."""
        self.murky |= {base_of(name) for node in nodes for name in tree.used_names(node)}

    def state_law(self, subject: Node, law: Node) -> None:
        """Take in a line of the model."""
        if subject.op != "sym":
            return
        name = subject.text
        self.random.add(base_of(name))
        self.laws[name] = law
        self.facts.forget(joined(letter, base_of(name)) for letter in "fF")
        at = sym("x" if "x" not in tree.free_names(law) else "value")
        self.facts.add(
            Fact(Node("call", (at,), joined("f", base_of(name))), formulas.of_law(law, "density", at, supported=True))
        )
        if LAWS[law.text].cdf and not LAWS[law.text].discrete:
            density = formulas.of_law(law, "density", sym("w"), supported=True)
            self.facts.add(
                Fact(Node("call", (at,), joined("F", base_of(name))), Node("int", (density, neg(INFINITY), at), "w"))
            )
        if law.text == "Normal" and not any(map(is_capital, tree.free_names(law))):
            self.moments[name] = (law.args[0], law.args[1])
        if letters(name):
            self.independence = "iid" if self.independence != "independent" else self.independence
        if law.text == "Uniform" and all(arg.op == "sym" for arg in law.args):
            self.suppose(tree.relation("<", *law.args))
        if law.text in ("Bernoulli", "Binomial", "Geometric") and law.args[-1].op == "sym":
            self.shares.add(base_of(law.args[-1].text))

    def doubt_convention(self, subject: Node, law: Node) -> None:
        """Books differ on whether an exponential or gamma law is given its rate or its scale."""
        if subject.op == "sym" and law.text in ("Exponential", "Gamma"):
            self.other_laws[subject.text] = law._replace(args=(*law.args[:-1], div(ONE, law.args[-1])))

    def swap_conventions(self) -> None:
        """Take the other convention, wherever there is one."""
        for name, other in list(self.other_laws.items()):
            self.other_laws[name] = self.laws[name]
            self.state_law(sym(name), other)

    def note_moment(self, moment: Node) -> None:
        """Once a variable's mean and variance have both been stated, keep them together."""
        subject = moment.args[0]
        if moment.text in ("E", "Var") and subject.op == "sym":
            self.random.add(base_of(subject.text))
            stated = [next(self.facts.about(Node("stat", (subject,), kind)), (None, None))[1] for kind in ("E", "Var")]
            if (
                stated[0]
                and stated[1]
                and not any(tree.holds(value, "stat", "call", "int") for value in stated if value)
            ):
                self.moments.setdefault(subject.text, (stated[0], stated[1]))

    def suppose(self, condition: Node) -> None:
        """Take a condition in place of any earlier one on the same variable, as when a proof turns to its next case."""
        variables = tree.free_names(condition) & set("xyztu")
        self.conditions = [c for c in self.conditions if not (variables & tree.free_names(c))] + [condition]

    def usual(self, whole: Node) -> Node:
        """The tree with x̄, s², s_xy and σ_X written out, where the text has not said what they are."""

        def mean(letter: str) -> Node:
            return mean_of(sym(f"{letter}_i"), "i", *self.ranges.get("i", (ONE, sym("n"))))

        def grouped(letter: str, within: bool, size: Node) -> Node:
            total = Node("sum", (sym(f"{letter}_ij"), ONE, size), "j")
            return (
                div(total, size)
                if within
                else div(*(Node("sum", (body, *self.ranges["i"]), "i") for body in (total, size)))
            )

        def covariance(a: str, b: str) -> Node:
            body = mul(minus(sym(f"{a}_i"), mean(a)), minus(sym(f"{b}_i"), mean(b)))
            return div(Node("sum", (body, ONE, sym("n")), "i"), minus(sym("n"), ONE))

        def change(part: Node) -> Node:
            base, subscript, _ = parts(part.text) if part.op == "sym" else ("", "", "")
            letter, accent = unaccented(base)
            if self.sizes and (part == sym("n") or (accent == "bar" and subscript.strip("•") in ("", "i"))):
                return (
                    grouped(letter, "i" in subscript, self.sizes)
                    if accent
                    else Node("sum", (self.sizes, *self.ranges["i"]), "i")
                )
            if base in _MOMENTS and 0 < len(subscript) < 3 and set(subscript) <= self.random & set("UVWXYZ"):
                return Node("stat", tuple(map(sym, subscript)), "Cov" if subscript[1:] else _MOMENTS[base])
            if accent == "bar" and not subscript and letter in self.families:
                return mean(letter)
            if base == "s" and 0 < len(subscript) < 3 and set(subscript) <= self.families:
                found = covariance(subscript[0], subscript[-1])
                return found if subscript[1:] else fn("sqrt", found)
            return part

        return tree.rebuilt(whole, change)

    def typed(self, sides: list[Node], *, independent: bool, conditions: bool) -> tuple[list[Node], Setting]:
        """Two sides, and a setting for all their names. A number is positive unless its sign plainly matters."""
        setting = Setting(
            ranges={k: v for k, v in self.ranges.items() if any(k in tree.free_indices(s) for s in sides)}
        )
        kind = (self.independence or "iid") if independent else "random"
        inside = {
            name for side in sides for part in tree.walk(side) if part.op == "stat" for name in tree.free_names(part)
        }
        random = {base_of(name) for name in inside if base_of(name) in self.random}
        if not random or not shapes.has_arrays(sides, setting):  # among matrices, X is often a fixed design
            random |= {base_of(name) for name in inside if base_of(name) in tuple("XYZ")}
        alone = (arg for side in sides for part in tree.walk(side) if part.op == "stat" for arg in part.args)
        random |= {base_of(arg.text) for arg in alone if arg.op == "sym" and base_of(arg.text) in tuple("UVWXYZ")}
        if inside and not random:
            raise tree.LimitReached("it is not clear which names are random")
        setting.domains |= dict.fromkeys(random, Domain("real", random=kind))
        sides = [_with_normals(side) for side in sides]
        if len(
            summed := {n[0] for s in sides for n in tree.free_names(s) if "_" in n and letters(n) == ("i",)}
        ) and shapes.has_arrays(sides, setting):
            whole = {name for side in sides for name in tree.free_names(side)} & summed
            setting.domains |= {
                name: Domain("vector", shape=("n", "1"), random=setting.domain(name).random) for name in whole
            }
            setting.declare_sizes()
        if shapes.has_arrays(sides, setting):
            sides, _, setting = shapes.typed(sides, setting, alike=True)
            sides = _with_usual_sizes(sides, setting)
        names = frozenset().union(*map(tree.free_names, sides))
        relevant = [c for c in self.conditions if conditions and tree.free_names(c) & names]
        for condition in (
            *relevant,
            *(s for s in self.simplexes if {base_of(n) for n in tree.free_names(s.args[0])} & set(map(base_of, names))),
        ):
            setting.constrain(condition)
        signed = {
            name
            for side in sides
            for part in tree.walk(side)
            if part.text in ("abs", "sign")
            for name in tree.free_names(part)
        }
        signed |= {name for c in relevant for name in tree.free_names(c) if c.text != "!=" and c.args[-1] == tree.ZERO}
        for name in sorted(names.union(*map(tree.free_names, relevant))):
            domain = setting.domain(name)
            is_entry = setting.domain(base_of(name)).shape is not None
            if domain.kind == "real" and not domain.random and not is_entry and name not in signed:
                is_share = unaccented(base_of(name))[0] in self.shares
                setting.domains[name] = Domain("probability" if is_share else "positive")
        return sides, setting


def _with_normals(whole: Node) -> Node:
    """Each normal density, in its form for a vector if its variance is a matrix."""

    def change(part: Node) -> Node:
        if part.op != "normal":
            return part
        gap, variance, scalar = part.args
        if not any(is_capital(name) for name in tree.free_names(variance)):
            return scalar
        distance = mul(fn("transpose", gap), fn("inv", variance), gap)
        return div(
            fn("exp", neg(div(distance, TWO))), fn("sqrt", fn("det", mul(TWO, Node("const", (), "pi"), variance)))
        )

    return tree.rebuilt(whole, change)


def _with_usual_sizes(sides: list[Node], setting: Setting) -> list[Node]:
    """The data have n rows and the design p columns, and a square V or Σ is a covariance matrix."""
    renamed: dict[str, str] = {}
    for name, axis, size in (
        ("X", 0, "n"),
        ("y", 0, "n"),
        ("V", 0, "n"),
        ("X", 1, "p"),
        ("beta", 0, "p"),
        ("betahat", 0, "p"),
    ):
        found = (setting.domain(name).shape or ("", ""))[axis]
        if found.startswith("size") and "+" not in found and found not in renamed and size not in renamed.values():
            renamed[found] = size
    for name, domain in list(setting.domains.items()):
        if domain.shape:
            rows, columns = ("+".join(renamed.get(atom, atom) for atom in size.split("+")) for size in domain.shape)
            is_covariance = rows == columns and unaccented(base_of(name))[0] in _COVARIANCES and not domain.random
            setting.domains[name] = domain._replace(
                shape=(rows, columns), kind="positive_definite" if is_covariance else domain.kind
            )
    setting.domains |= {
        size: Domain("size")
        for domain in list(setting.domains.values())
        for size in domain.shape or ()
        if size.isalpha()
    }
    return [tree.substituted(side, {old: sym(new) for old, new in renamed.items()}) for side in sides]
