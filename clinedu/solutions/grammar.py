"""What derivations write and single answers do not: p(y | θ), sums over a sample space, d(g(z)) and dots."""

import re
from collections.abc import Sequence

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.applications import Arguments
from clinedu.checker.reading.binders import Range
from clinedu.checker.reading.cursor import partner
from clinedu.checker.reading.laws import LAWS, NAMED
from clinedu.checker.reading.parser import Parser
from clinedu.checker.reading.text import Text
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import BRACKET_FUNCTIONS, CONSTANTS, MOMENTS, PREFIX_FUNCTIONS
from clinedu.checker.trees import tree, typesetting
from clinedu.checker.trees.names import GREEK, base_of, joined, letters, parts, unaccented
from clinedu.checker.trees.tree import INFINITY, ONE, ZERO, Node, mul, neg, sym

_BUILT_IN = (*PREFIX_FUNCTIONS, *BRACKET_FUNCTIONS, *MOMENTS, *CONSTANTS)
_DENSITIES = ("p", "f", "q", "pi")
"""Letters that stand for a different density with each set of arguments."""


def inverse_of(name: str) -> str:
    """The name that is given to g^{-1}."""
    base, subscript, _ = parts(name)
    return joined(base + "inv", subscript)


def _letters_of(node: Node) -> str:
    """The arguments of a density, as a word for its name."""
    names = [part.text for part in tree.walk(node) if part.op == "sym"]
    return "".join(unaccented(base_of(name))[0] + "each" * bool(set(letters(name)) & set("ijk")) for name in names)


class DerivationParser(Parser):
    """Any name before a bracket that holds only names is a function."""

    def named(self, token: Token) -> Node:
        name, inside = token.text, self.inside()
        if token.font == "cal" and len(name) == 1 and self.next.kind != "(":
            return sym(f"{name}space")
        if name == "d" and token.font and self.next.kind == "name":
            return sym(f"differential_{base_of(self.take().text)}")
        if base_of(name) == "I" and len(name) == 3 and name[2] in "npkmq":
            return tree.fn("eye", sym(name[2]))
        if name == "P" and not token.font and not self.holds_condition() and {"+", "-"} & {t.kind for t in inside}:
            return sym(name)  # a matrix
        if name == "psi" and "Gamma" in self.text and self.next.kind == "(":
            return self.application(token._replace(text="digamma"), "fn")
        if name == "p" and self.holds_condition():
            return self.moment(token._replace(text="P"))
        if name == "sigma" and [t.kind for t in inside] == ["name"] and inside[0].text in "XYZ":
            return self.moment(token._replace(text="SD"))
        is_free = name not in _BUILT_IN or name == "pi"
        if is_free and self._inverse_ahead() and base_of(name) in "fgFGhQ":
            self.at = next(
                k
                for k in range(self.at, len(self.tokens))
                if self.tokens[k].kind == "(" and self.tokens[k - 1].kind != "^"
            )
            return self._call(token._replace(text=inverse_of(name)), self.arguments())
        is_law = name.lower() in NAMED and (len(name) > 1 or (name[0].isupper() and token.font))
        if is_free and not is_law and self.next.kind == "(" and self._holds_arguments(token, inside):
            return self.application(token, "call")
        if is_free and self.next.kind == "'" and self._bracket_ahead() and base_of(name) not in self.notation.arrays:
            return self.application(token, "call")
        return super().named(token)

    def _inverse_ahead(self) -> bool:
        return self.comes("^", "{", "-", "num", "}", "(") or self.comes("^", "-", "num", "(")

    def _holds_arguments(self, token: Token, inside: list[Token]) -> bool:
        kinds = {part.kind for part in inside}
        if token.text in ("B", "C", "beta") and "," in kinds and not kinds & {";", "|", "given"}:
            return False
        if self.notation.is_function(token.text) and not self.notation.is_variable(token.text):
            return True
        if re.fullmatch(r"[fFMGQS]_[U-Z]+", token.text):  # a variable's density, or some other function of its law
            return True
        is_word = len(base_of(token.text)) > 1 and unaccented(base_of(token.text))[0] not in GREEK and token.font
        is_lone = (
            len(inside) == 1
            and self.is_tight
            and (inside[0].kind == "name" or self.notation.is_function(token.text) or token.text == "p")
        )
        return bool(is_word or is_lone or kinds & {",", ";", "given"})

    def _call(self, token: Token, found: Arguments) -> Node:
        name, (plain, _, given) = token.text, found
        if len(given) == 1 and (given[0].args[-1] if given[0].text == "=" else given[0]).text.isdigit():
            return super()._call(token, found)
        if name in _DENSITIES and (name != "f" or given or plain[1:]) and all(tree.free_names(arg) for arg in plain):
            ending = "given" + "".join(map(_letters_of, given)) if given else ""
            name = f"{name}_of{''.join(map(_letters_of, plain))}{ending}"
        return Node("call", (*plain, *given), name)

    def law(self, token: Token, name: str) -> Node:
        found = super().law(token, name)
        if name == "Normal" and found.op != "law":  # the point, the mean and the variance, which may be arrays
            exponent, variance = found.args[0].args[0].args[0].args[0].args[0], found.args[1].args[0].args[2:]
            return Node("normal", (exponent, mul(*variance), found))
        # A discrete law's point is taken to be one that it can take.
        return found.args[1] if LAWS[name].discrete and found.op == "if" else found

    def _number(self, token: Token) -> Node:
        if token.text in ("0", "1") and self.comes("_", "{") and not self.holds_condition(1):
            size = "".join(part.text for part in self.inside(1))
            if token.text == "0" or re.fullmatch(r"(\w)(?:\\times)?\1", size):
                self.at = (partner(self.tokens, self.at + 1) or self.at) + 1
                ones = tree.fn("ones", sym(size[0]))
                return ZERO if token.text == "0" else mul(ones, tree.fn("transpose", ones))
        return super()._number(token)

    def _limit(self) -> Node:
        node = super()._limit()
        for term in tree.terms(node.args[0] if node.op == "div" else node):  # ∞ - μ is ∞
            if term in (INFINITY, neg(INFINITY)):
                return term
        return node

    def at_differential(self) -> bool:
        is_general = (
            self.integrals and self.next[:2] == ("name", "d") and self.next.font and self.peek(1).kind in ("(", "[")
        )
        return bool(is_general) or super().at_differential()

    def integral(self, token: Token) -> Node:
        is_over_space = self.next.kind == "_" and self.peek(1 + (self.peek(1).kind == "{")).font == "cal"
        if is_over_space:
            self.at += 4 if self.peek(1).kind == "{" else 2
        start = self.at
        node = super().integral(token)
        if node.text in ("(", "["):  # d(g(z)) is g'(z) dz
            self.at -= 1
            measure = self.atom()
            names = tree.free_names(measure) & tree.free_names(node.args[0]) - frozenset().union(
                *map(tree.free_names, node.args[1:] if node.op == "int" else ())
            )
            name = next((name for name in ("z", "u", "y", "x", "t") if name in names), None)
            if name is None or node.op != "int":
                raise self.error("The variable of this integral is not clear.", self.tokens[start])
            node = Node("int", (mul(node.args[0], tree.derivative(measure, name)), *node.args[1:]), name)
        return over_space(node.args[0], node.text) if is_over_space else node

    def over(self, op: str, args: list[Node], token: Token, under: Range) -> Node:
        only = under.only
        if only is not None and only.op == "in" and only.args[0].op == "sym" and op == "sum":
            name, members = only.args[0].text, only.args[1]
            if members.op == "list":
                return tree.add(*(tree.substituted(args[0], {name: member}) for member in members.args))
            if members.text.endswith("space"):
                return over_space(args[0], name)
        return super().over(op, args, token, under)

    def _first_of_range(self, node: Node, typed: list[str]) -> Range:
        if node.op == "in" and node.args[0].op == "sym" and len(node.args[0].text) == 1:
            return Range([node.args[0].text], only=node)
        return super()._first_of_range(node, typed)

    def sum(self) -> Node:
        return _filled(super().sum())

    def term(self, index: str | None = None) -> Node:
        return _filled(super().term(index))

    def atom(self) -> Node:
        if self.accept(".."):
            return Node("dots")
        node = super().atom()
        if node[::2] != ("fn", "binomial") or node.args[1].op != "list":
            return node
        top, (*counts, last) = node.args[0], node.args[1].args  # a multinomial coefficient
        if Node("dots") in counts:
            return tree.div(
                tree.fn("factorial", top),
                _filled(mul(*(c if c.op == "dots" else tree.fn("factorial", c) for c in (*counts, last)))),
            )
        return tree.div(tree.fn("factorial", top), mul(*(tree.fn("factorial", count) for count in (*counts, last))))


def over_space(body: Node, name: str) -> Node:
    """A sum or integral over all that a variable can be. A few random points stand for that space."""
    index = {"x": "u", "y": "v"}.get(name, "w")
    return Node("sum", (tree.substituted(body, {name: sym(f"{name}point_{index}")}), ONE, tree.num(3)), index)


def _filled(node: Node) -> Node:
    """``x_1 + ... + x_n`` as a sum, and likewise a product."""
    if node.op not in ("add", "mul") or Node("dots") not in node.args:
        return node
    place = node.args.index(Node("dots"))
    before, after = node.args[:place], node.args[place + 1 :]
    for top in sorted(tree.free_indices(after[0])) if before and after else ():
        index = "j" if top in ("k", "p", "m") and top != "j" else "i"
        body = tree.with_indices(after[0], {top: index})
        count = next((k for k in (2, 1) if before[-k:][:1] == (tree.with_indices(body, {index: "1"}),)), 0)
        if count:
            series = Node("sum" if node.op == "add" else "prod", (body, ONE, sym(top)), index)
            return (tree.add if node.op == "add" else mul)(*before[:-count], series, *after[1:])
    raise Unreadable("The dots in this could not be filled in.")


def typeset(whole: Node) -> str:
    """A tree as LaTeX, with this grammar's own names and nodes shown as they were written."""

    def shown(node: Node) -> Node:
        if node.op == "normal":
            return (
                node.args[2]
                if [part.op for part in node.args[0].args[1:]] != ["neg"]
                else Node("call", (node.args[0].args[0], _given(node)), "N")
            )
        if node.op == "call" and "_of" in node.text:
            name, _, rest = node.text.partition("_of")
            letters = len(rest.partition("given")[0])
            count = sum(len("".join(map(_letters_of, node.args[:k]))) < letters for k in range(len(node.args)))
            return Node(
                "call", (*node.args[:count], *([Node("given", node.args[count:])] if node.args[count:] else [])), name
            )
        if node.op == "sym" and node.text.startswith("differential_"):
            return mul(sym("d"), sym(node.text.partition("_")[2]))
        return node._replace(text=node.text.replace("point", "")) if node.op == "sym" else node

    return re.sub(r"\\mathrm\{(\w)inv\}", r"\1^{-1}", typesetting.statement(tree.rebuilt(whole, shown)))


def _given(normal: Node) -> Node:
    return Node("given", (normal.args[0].args[1].args[0], normal.args[1]))


class DerivationText(Text):
    """One passage of a derivation."""

    parser = DerivationParser

    def side(self, tokens: Sequence[Token], *, law: bool = False) -> Node:
        """The tree of one side. Rather than ask, it takes the conventional reading."""
        self.authored = True
        node = self.tree(tokens, law=law)
        if tree.holds(node, "dots"):
            raise Unreadable("The dots in this could not be filled in.")
        return node
