"""The grammar of what binds a variable: derivatives, integrals, limits, sums and products."""

from typing import NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import builtins
from clinedu.checker.reading.cursor import Cursor, partner, with_sign
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import CLOSERS
from clinedu.checker.trees import names, tree
from clinedu.checker.trees.tree import INFINITY, ONE, TWO, ZERO, Node, add, is_condition, minus, mul, neg, power, sym


class Range(NamedTuple):
    """What stands under a sum: its indices, any limits, and any condition on its terms."""

    indices: list[str]
    low: Node | None = None
    high: Node | None = None
    only: Node | None = None


class Binders(Cursor):
    """Each method reads on from the sign that names it."""

    differential: str | None = None
    """The x of an integral whose dx stood in a numerator."""

    def _is_d(self) -> bool:
        return self.next.kind == "∂" or self.next[:2] == ("name", "d")

    def _order(self) -> int:
        """The 2 of d², or 0 if what is raised is no order."""
        for raised in (("^", "num"), ("^", "{", "num", "}"), ("^", "(", "num", ")")):
            if self.accept(*raised):
                digits = self.peek(-1 if len(raised) == 2 else -2).text
                return int(digits) if digits in ("1", "2", "3") else 0
        return 1

    def _differentials(self) -> list[Node]:
        """The x, y of ``∂x ∂y`` or ``dx^2`` ahead."""
        variables: list[Node] = []
        while self._is_d() and (self.peek(1).kind == "name" or (self.comes("∂", "(") or self.comes("∂", "{"))):
            self.take()
            plain = self.next.kind == "name" and self.next.text not in ("log", "ln")
            variable = sym(self.take().text) if plain else self.nested(self.atom)
            variables += [variable] * self._order()
            self.transposes()
        return variables

    def transposes(self, *, certain: bool = False) -> bool:
        """Consume a raised ⊤ or T. If `certain`, a plain T is left, since it could be a power."""
        for place, kinds in enumerate((("^", "name"), ("^", "{", "name", "}")), 1):
            token = self.peek(place)
            if self.comes(*kinds) and token.text == "T" and (token.font or not certain):
                return self.accept(*kinds)
        return self.accept("^", "⊤") or self.accept("^", "{", "⊤", "}") or self.accept("'")

    def derivative(self) -> Node | None:
        """A derivative written as a fraction, if one starts here."""
        start = self.at
        braced = self.accept("frac", "{")
        found = self._fraction_of_differentials(start, braced) if self._is_d() else None
        if found is None:
            self.at = start
            return None
        above, order, variables = found
        if order == 1 and len(variables) == 2 and variables[0] == variables[1]:
            variables = [power(variables[0], TWO)]  # ∂/∂σ² is with respect to the variance
        if order != len(variables):
            raise self.error("The order of this derivative differs above and below the line.", self.tokens[start])
        body = self.apart(above).whole() if above else self._operand()
        try:
            return builtins.derivative(body, variables)
        except Unreadable as error:
            raise self.error(str(error), self.tokens[start]) from None

    def _operand(self) -> Node:
        if self.next.kind not in CLOSERS:
            return self.nested(self.term)
        factors = [self.factor()]
        while self.starts_factor():
            factors.append(self.factor())
        return mul(*factors)

    def _fraction_of_differentials(self, start: int, braced: bool) -> tuple[list[Token], int, list[Node]] | None:
        mark, order = self.take(), self._order()
        end = partner(self.tokens, start + 1) if braced else self._slash()
        if end is None or end < self.at:
            return None
        above, self.at = self.tokens[self.at : end], end + 1
        opener = self.take() if self.next.kind in ("{", "(") else None
        variables = self._differentials()
        if not variables or (opener and not self.accept(CLOSERS[opener.kind])):
            return None
        if not above:
            return (above, order, variables) if self.starts_factor() else None
        if mark.kind == "name" and not mark.font and self.notation.is_variable("d"):  # is d x/d y a ratio?
            letters = (t.text for t in above if t.kind == "name" and t.text not in ("log", "ln"))
            if above[0].kind != "(" and all(map(self.notation.is_variable, letters)) and len(above) > 0:
                return None if above[0].text not in ("l", "L", "Q") else (above, order, variables)
        return above, order, variables

    def _slash(self) -> int | None:
        """The place of the / in ``d log L(θ)/dθ``."""
        k: int | None = self.at
        while k is not None and self.tokens[k].kind in ("name", "func", "'", "(", "["):
            k = partner(self.tokens, k)
            k = None if k is None else k + 1
        return k if k is not None and self.tokens[k].kind == "/" else None

    def _limit(self) -> Node:
        """One limit, which is never a function of what follows it."""
        if self.comes("name", "(") or self.comes("name", "["):
            return self.apart([self.take()]).whole()
        return self.signed(lambda: self.nested(self.atom))

    def limits(self) -> dict[str, Node]:
        """What stands below and above a sign, keyed _ and ^."""
        found = {}
        while self.next.kind in ("_", "^") and self.next.kind not in found:
            side = self.take().kind
            found[side] = self._limit()
        return found

    def evaluated(self, terms: list[Node]) -> list[Node]:
        """``[F(u)]_a^b`` or ``F(u)|_{u=a}``. Leading terms without the variable stay outside."""
        limits, free = self.limits(), tree.free_names(add(*terms))
        ends = [limit for limit in map(limits.get, "_^") if limit]
        named = {end.args[0].text for end in ends if end[::2] == ("rel", "=") and end.args[0].op == "sym"}
        ends = [end.args[1] if end.op == "rel" else end for end in ends]
        if len(ends) == 1 and limits.get("_", ZERO).op == "and":  # several names are set at once
            pairs = [part.args for part in limits["_"].args if part.text == "=" and part.args[0].op == "sym"]
            return [tree.substituted(add(*terms), {name.text: value for name, value in pairs})]
        variables = named or free & self.notation.integrated or free - frozenset().union(*map(tree.free_names, ends))
        variables = variables or free
        if len(variables) != 1 or len(ends) not in ((1, 2) if named else (2,)):
            raise self.error("Give the variable and both limits, as in [F(u)]_{u=a}^{b}.")
        (name,) = variables
        first = next((k for k, term in enumerate(terms) if name in tree.free_names(term)), len(terms) - 1)
        body = add(*terms[first:])
        if name not in tree.free_names(body):  # it is a name, such as l, for something that depends on the variable
            raise self.error(f"What stands before the limits does not hold {name}.")
        if len(ends) == 2 and any(INFINITY in tree.walk(end) for end in ends):  # its slope's integral takes the limit
            return [*terms[:first], Node("int", (tree.derivative(body, name), *ends), name)]
        values = [tree.substituted(body, {name: end}) for end in ends]
        return [*terms[:first], minus(values[1], values[0]) if values[1:] else values[0]]

    def integral(self, token: Token) -> Node:
        if any(self.peek(k)[1::3] == ("R", "bb") for k in (1, 2)) and self.next.kind == "_":
            self.at += 4 if self.peek(1).kind == "{" else 2
            limits = {"_": neg(INFINITY), "^": INFINITY}
        else:
            limits = self.limits()
        if len(limits) == 1:
            raise self.error("An integral needs both limits, as in int_0^c f(t) dt, or neither.", token)
        self.integrals += 1
        body = ONE if self.at_differential() else self.nested(self.sum)
        name, self.differential = self.differential, None
        if name is None and not self.at_differential():
            raise self.error("This integral needs to end with its variable, as in dt.", token)
        self.integrals -= 1
        if name is None:
            self.take()
            name = self.take().text
        self.notation.integrated.add(name)
        return Node("int", (body, limits["_"], limits["^"]), name) if limits else Node("anti", (body, sym(name)), name)

    def numerator_with_differential(self) -> Node | None:
        r"""The numerator of ``\int \frac{x dx}{1 + x}``, if one starts here."""
        end = partner(self.tokens, self.at) if self.integrals and self.next.kind == "{" else None
        if end is None or end < self.at + 3 or self.tokens[end - 2][:2] != ("name", "d"):
            return None
        if self.tokens[end - 1].kind != "name" or (self.notation.is_variable("d") and not self.tokens[end - 2].font):
            return None
        above, self.at, self.differential = self.tokens[self.at + 1 : end - 2], end + 1, self.tokens[end - 1].text
        return self.apart(above).whole() if above else ONE

    def limit(self, token: Token) -> Node:
        self.accept("_")
        end = partner(self.tokens, self.at) if self.next.kind in ("{", "(") else None
        below = self.tokens[self.at + 1 : end] if end else []
        if end is None or len(below) < 3 or (below[0].kind, below[1].kind) != ("name", "->"):
            raise self.error("Write a limit as lim_{x -> 0} f(x).", token)
        target, side = below[2:], ZERO
        for ending in ("^{+}", "^{-}", "^+", "^-", "+", "-"):
            if len(target) > len(ending) and "".join(t.kind for t in target[-len(ending) :]) == ending:
                target, side = target[: -len(ending)], ONE if "+" in ending else neg(ONE)
        self.at = end + 1
        name, terms = below[0].text, [self.nested(self.term)]
        self._gather(terms, name)
        return Node("lim", (add(*terms), self.apart(target).whole(), side), name)

    def _gather(self, terms: list[Node], name: str) -> None:
        """Take in further terms that would have no meaning outside, as the a_i of ``Σ t_i - a_i`` has none."""
        while self.next.kind in ("+", "-") and self.peek(1).kind != "big":
            start, sign = self.at, self.take().kind
            ahead = self.tokens[self.at : self._end_of_term()]
            uses = any(t.kind == "name" and name in (t.text, *names.letters(t.text)) for t in ahead)
            if not uses or any(t.kind == "big" or t.text in ("mean", "max", "min") for t in ahead):
                self.at = start
                return
            terms.append(with_sign(sign, self.nested(self.term)))

    def _end_of_term(self) -> int:
        depth = 0
        for k in range(self.at, len(self.tokens)):
            kind = self.tokens[k].kind
            depth += (kind in CLOSERS) - (kind in CLOSERS.values())
            if depth < 0 or (not depth and kind in ("+", "-", ",", "=", "<", ">", "<=", ">=", "|")):
                return k
        return len(self.tokens)

    def series(self, token: Token, op: str) -> Node:
        """A sum, product, maximum or minimum over an index."""
        under, high = Range([]), None
        while self.next.kind in ("_", "^"):
            if self.take().kind == "^":
                high = self._limit()
            else:
                under = self._range()
        under = under._replace(high=high or under.high)
        called = self.next.kind == "(" and self.text[token.start].isascii() and self.text[token.start] != "\\"
        if called and self.is_tight and (not under.indices or any(t.kind == "," for t in self.inside())):
            return self.over(op, self.listed(), token, under)
        index = under.indices[0] if under.indices else "i"
        used_before = any(t.kind == "name" and index in names.letters(t.text) for t in self.tokens[: self.at - 1])
        self.indices = [*self.indices, *(under.indices or "i")]
        terms = [self.nested(lambda: self.term(index))]
        if op == "sum" and not called and not used_before and tree.mentions(terms[0], index):
            self._gather(terms, index)
        self.indices = self.indices[: -len(under.indices or "i")]
        return self.over(op, [add(*terms)], token, under)

    def listed(self) -> list[Node]:
        """The arguments of sum(...), where a range may be given as ``i = 1..n``."""
        opener = self.take()
        args: list[Node] = []
        with self.bracket():
            while not args or self.accept(","):
                args.append(self.nested(self.expression))
                if args[-1][::2] == ("rel", "=") and (self.accept("..") or self.accept(":")):
                    args[-1:] = [*args[-1].args, self.sum()]
            self.close(opener)
        if self.next.kind == "^" and len(args) == 1 and self.peek(-1).start > opener.start and tree.terms(args[0])[1:]:
            raise self.error("Is the power inside or outside the sum? Write sum((...)^2) or (sum(...))^2.")
        return builtins.opened(args)

    def over(self, op: str, args: list[Node], token: Token, under: Range) -> Node:
        """The tree for an operation on a body, and perhaps an index and its limits."""
        body, *rest = args
        if rest and (under.indices or len(rest) not in (1, 3) or rest[0].op != "sym"):
            raise self.error("Write a sum as sum(x_i) or sum(x_i, (i, 1, n)).", token)
        if rest:
            under = Range([rest[0].text], *rest[1:])
        if not under.indices:
            body, index = self.indexed(body, token)
            under = under._replace(indices=[index])
        if any(len(index) != 1 for index in under.indices):
            raise self.error("The index of a sum or product is one letter.", token)
        if (only := under.only) is not None:
            pair = only.op == "rel" and {arg.text for arg in only.args} == {"i", "j"}
            if pair and under.indices == ["i"] and "j" not in self.indices and tree.mentions(body, "j"):
                under = under._replace(indices=["i", "j"])  # over the pairs with i < j
            if op not in ("sum", "prod"):
                raise self.error("A maximum or minimum cannot be taken over a condition here.", token)
            body = mul(only, body) if op == "sum" else Node("if", (only, body, ONE))
        for index in reversed(under.indices):
            low, high = self.notation.limits_of(index)
            body = Node(op, (body, under.low or low, under.high or high), index)
        return body

    def _range(self) -> Range:
        if self.next.kind not in ("{", "("):
            if self.next.kind != "name":
                raise self.error("A sum needs an index letter here, as in sum_{i=1}^n.")
            return Range([self.take().text], self._limit() if self.accept("=") else None)
        typed = [token.text for token in self.inside() if token.kind == "name"]
        opener = self.take()
        with self.bracket():
            found = self._first_of_range(self.expression(), typed)
            if found.low and self.accept(".."):
                found = found._replace(high=self.sum())
            while self.accept(":") or self.accept("|") or self.accept("given") or self.accept(",") or self.accept(";"):
                if self.accept("..", ","):
                    found = found._replace(high=self.sum())
                elif is_condition(more := self.expression()) and not (found.low is None and self._starts(more)):
                    found = found._replace(only=tree.all_of(*filter(None, [found.only, more])))
                else:
                    second = self._first_of_range(more, [])
                    found = second._replace(indices=[*found.indices, *second.indices])
            self.close(opener)
        return found

    def _starts(self, node: Node) -> bool:
        """Whether this is the "j = 1" of ``i, j = 1``."""
        return node[::2] == ("rel", "=") and node.args[0] in map(sym, "ijkl") and node.args[1].op == "num"

    def _first_of_range(self, node: Node, typed: list[str]) -> Range:
        if node.op == "sym":
            return Range([node.text])
        if node[::2] == ("rel", "=") and node.args[0].op == "sym" and "_" not in node.args[0].text:
            return Range([node.args[0].text], node.args[1])
        if node.op == "and" and [part.text for part in node.args] == ["<=", "<="]:
            (low, index), (again, high) = (part.args for part in node.args)
            if index == again and index.op == "sym" and len(index.text) == 1:
                return Range([index.text], low, high)
        # The index is the first letter typed that no outer sum has taken, as the j of t_j ≥ t_i is.
        letters = [
            letter for name in typed for letter in names.letters(name) or ([name] if name in tuple("ijkl") else [])
        ]
        letters = [letter for letter in letters if letter not in self.indices]
        if not (is_condition(node) and letters):
            raise self.error("Say which index this sum runs over, as in sum_{i: t_i <= t}.")
        return Range(letters[:1], only=node)

    def indexed(self, body: Node, token: Token) -> tuple[Node, str]:
        """The body of a sum typed with no index, and its index. As in numpy, ``w*m`` stands for w_i m_i."""
        plain = {name: family for name in tree.free_names(body) if (family := self.notation.family(name))}
        if tree.free_indices(body):
            is_own = {
                name
                for name, family in plain.items()
                if self.notation.is_variable(name) or family in tree.free_names(body)
            }
            plain = {name: family for name, family in plain.items() if name not in is_own and not self.authored}
        body = tree.substituted(body, {name: sym(f"{name}_{min(plain.values())[-1]}") for name in plain})
        found = {index for index in tree.free_indices(body) if index.islower()}
        found = found - set(self.indices) or found
        if "i" not in found and len(found) != 1:
            raise self.error("Say which index this runs over, as in sum(x_i).", token)
        return body, "i" if "i" in found else found.pop()
