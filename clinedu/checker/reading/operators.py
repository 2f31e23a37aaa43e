"""The grammar of what binds a variable: derivatives, integrals, sums and products."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import builtins
from clinedu.checker.reading.tokens import Token
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import ONE, TWO, Node, add, div, is_condition, mul, neg, num, power, sym

if TYPE_CHECKING:
    from clinedu.checker.reading.parser import Parser


class Operators:
    """Reads on from where its `parser` stands, and hands back to it for what each operator acts on."""

    def __init__(self, parser: "Parser") -> None:
        self.parser = parser

    def differentials(self) -> list[Node] | None:
        """The x, y of ``∂x ∂y`` or ``dx^2`` ahead."""
        variables: list[Node] = []
        while (self.parser.next.kind == "∂" or self.parser.next[:2] == ("name", "d")) and self.parser.peek(1).kind in (
            "name",
            "(",
        ):
            if self.parser.next.kind != "∂" and self.parser.peek(1).kind == "(":
                break
            self.parser.take()
            variable, times = self.parser.nested(self.parser.atom), 1
            if self.parser.accept("^"):
                order = self.parser.nested(self.parser.atom)
                times = int(order.text) if order.op == "num" and order.text in ("2", "3") else 0
            if not times:
                return None
            variables += [variable] * times
        return variables

    def braced_differentials(self) -> list[Node] | None:
        variables = self.differentials() if self.parser.accept("{") else None
        return variables if self.parser.accept("}") else None

    def derivative(self, top: Node, below: Callable[[], list[Node] | None]) -> Node | None:
        """The derivative that `top` begins, if it is a d or ∂ with differentials below it."""
        if top.op == "neg":
            found = self.derivative(top.args[0], below)
            return found and neg(found)
        factors = tree.factors(top)
        marks = [k for k, f in enumerate(factors) if (f.args[0] if f.op == "pow" else f) in (sym("d"), sym("∂"))]
        if not marks:
            return None
        start, mark = self.parser.at, factors[marks[-1]]
        before, body = factors[: marks[-1]], factors[marks[-1] + 1 :]
        order = mark.args[1] if mark.op == "pow" else ONE
        variables = below()
        plain_d = sym("d") in tree.walk(mark) and self.parser.notation.is_variable("d")
        if not variables or (plain_d if body else not self.parser.starts_factor()):
            self.parser.at = start
            return None
        if order == ONE and len(variables) == 2 and variables[0] == variables[1]:
            variables = [power(variables[0], TWO)]  # ∂/∂σ² is with respect to the variance
        if order != num(len(variables)):
            raise self.parser.error("The order of this derivative differs above and below the line.")
        node = (
            mul(*body)
            if body
            else self.parser.chain()
            if self.parser.next.kind in ("(", "[", "{")
            else self.parser.term()
        )
        try:
            return mul(*before, builtins.apply("diff", [node, *variables], {}))
        except Unreadable as error:
            raise self.parser.error(str(error)) from None

    def limit(self) -> Node:
        return self.parser.signed(lambda: self.parser.nested(self.parser.atom))

    def limits(self) -> dict[str, Node]:
        """What stands below and above a sign, keyed _ and ^."""
        found = {}
        while self.parser.next.kind in ("_", "^") and self.parser.next.kind not in found:
            side = self.parser.take().kind
            found[side] = self.limit()
        return found

    def between_limits(self, body: Node) -> Node:
        """The value of ``[F(u)]_a^b``. Its variable is named in a limit, or is the one that is being integrated."""
        limits, free = self.limits(), tree.free_names(body)
        named = {limit.args[0].text for limit in limits.values() if limit.op == "rel" and limit.text == "="}
        ends = [limit.args[1] if limit.op == "rel" else limit for limit in map(limits.get, "_^") if limit]
        variables = named or free & self.parser.notation.integrated or free
        if len(ends) != 2 or len(variables) != 1 or not variables <= free:
            raise self.parser.error("Give the variable and both limits, as in [F(u)]_{u=a}^{b}.")
        (name,) = variables
        if any(tree.INFINITY in tree.walk(end) for end in ends):  # the integral of its slope takes the limit
            return Node("int", (builtins.apply("diff", [body, sym(name)], {}), *ends), name)
        low, high = (tree.substituted(body, {name: end}) for end in ends)
        return add(high, neg(low))

    def integral(self, token: Token) -> Node:
        if self.parser.next.kind == "(":
            return self.parser.application(token._replace(kind="func", text="integrate"))
        limits = self.limits()
        if len(limits) != 2:
            raise self.parser.error("An integral needs both limits, as in int_0^c f(t) dt.", token)
        self.parser.integrals += 1
        body = ONE if self.parser.at_differential() else self.parser.sum()
        if not self.parser.at_differential():
            raise self.parser.error("This integral needs to end with its variable, as in dt.", token)
        self.parser.integrals -= 1
        self.parser.take()
        return Node("int", (body, limits["_"], limits["^"]), self.parser.take().text)

    def series(self, token: Token) -> Node:
        index, low, high, only = None, None, None, None
        while self.parser.next.kind in ("_", "^"):
            if self.parser.take().kind == "^":
                high = self.limit()
            else:
                index, low, top, only = self.index_range()
                high = top or high
        called = (
            self.parser.next.kind == "("
            and self.parser.text[token.start].isalpha()
            and self.parser.peek(-1).end == self.parser.next.start
        )
        start = self.parser.at
        if called:
            plain, _, _ = self.parser.arguments()
            if self.parser.next.kind == "^" and len(plain) == 1:
                raise self.parser.error("Is the power inside or outside the sum? Write sum((...)^2) or (sum(...))^2.")
            if len(plain) == 4 and plain[1].op == "sym" and index is None:
                index, low, high = plain[1].text, plain[2], plain[3]
            elif len(plain) == 2 and plain[1].op == "sym" and index is None:
                index = plain[1].text
            elif len(plain) != 1:
                raise self.parser.error("Write a sum as sum(x_i) or sum(x_i, (i, 1, n)).", token)
            body = plain[0]
        if not called or (len(plain) == 1 and index):
            self.parser.at = start
            body = self.parser.term(index or "i")
        if index is None:
            body, index = self.indexed(body, token)
        if len(index) != 1:
            raise self.parser.error("The index of a sum or product is one letter.", token)
        if only is not None:
            body = mul(only, body) if token.text == "sum" else Node("if", (only, body, ONE))
        usual = self.parser.notation.limits_of(index)
        return Node(token.text, (body, low or usual[0], high or usual[1]), index)

    def index_range(self) -> tuple[str, Node | None, Node | None, Node | None]:
        """What stands under a sum: its index, any limits, and any condition as in ``i: d_i = 1``."""
        opener = self.parser.take() if self.parser.next.kind in ("{", "(") else None
        if self.parser.next.kind != "name":
            raise self.parser.error("A sum needs an index letter here, as in sum_{i=1}^n.")
        index, low, high, only = self.parser.next.text, None, None, None
        if opener and self.parser.peek(1).kind in ("<", "<=", ">", ">=", "!="):
            only = self.parser.condition()
        else:
            self.parser.take()
        if self.parser.accept("="):
            low = self.parser.sum() if opener else self.limit()
            high = self.parser.sum() if opener and self.parser.accept("..") else None
        if opener:
            only = (
                self.parser.condition()
                if self.parser.accept(":") or self.parser.accept("|") or self.parser.accept(",")
                else only
            )
            if only is not None and not is_condition(only):
                raise self.parser.error("Use one sum for each index.")
            self.parser.close(opener)
        return index, low, high, only

    def indexed(self, body: Node, token: Token) -> tuple[Node, str]:
        """The body of a sum typed with no index, and its index. As in numpy, ``w*m`` stands for w_i m_i."""
        vectors = {
            tree.split(name)[0]: sym(name)
            for name in self.parser.notation.variables
            if name.endswith("_i") and not self.parser.notation.is_variable(name[:-2])
        }
        body = tree.substituted(body, vectors)
        found = tree.free_indices(body)
        if "i" not in found and len(found) != 1:
            raise self.parser.error("Say which index this runs over, as in sum_i.", token)
        return body, "i" if "i" in found else found.pop()

    def mean(self, body: Node) -> Node:
        body, index = self.indexed(body, self.parser.peek(-1))
        low, high = self.parser.notation.limits_of(index)
        return div(Node("sum", (body, low, high), index), high if low == ONE else add(high, neg(low), ONE))
