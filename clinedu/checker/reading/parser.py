"""Tokens as a tree, by recursive descent. Nothing is ever evaluated, as Python or otherwise.

    condition  = comparison (("and" | "or") comparison)*
    comparison = sum (("<" | "<=" | "=" | ...) sum)*
    sum        = term (("+" | "-") term)*
    term       = signed (("*" | "/") signed)*
    signed     = ("+" | "-")* factor factor*          side by side is a product
    factor     = atom ("^" exponent | "!" | "%" | "_+")*

Derivatives, integrals and sums are in `operators`.

What a grammar file could not say is why this is written by hand: which bar opens an absolute value,
where a sum or an integrand ends, that ``\\frac12`` splits a number, and what to ask when unsure.
"""

from collections.abc import Callable

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import builtins
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.operators import Operators
from clinedu.checker.reading.tokens import Scanner, Token
from clinedu.checker.reading.vocabulary import INVERSE, PREFIX_FUNCTIONS
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.setting import entry_for
from clinedu.checker.trees.tree import (
    ONE,
    TWO,
    ZERO,
    LimitReached,
    Node,
    add,
    div,
    fn,
    is_condition,
    mul,
    neg,
    num,
    power,
    sym,
)

DEEPEST = 40
_CLOSERS = {"(": ")", "[": "]", "{": "}", "⌊": "⌋", "⌈": "⌉"}
_STARTS = frozenset({"num", "name", "call", "func", "const", "big", "frac", "binom", "root", "√", "∂", *_CLOSERS})
_RELATIONS = ("<", "<=", ">", ">=", "=", "!=")
_NEED_SYMBOLS = ("P", "Pr", "Var", "var")


def parse(text: str, notation: Notation, start: int = 0, end: int | None = None, *, condition: bool = False) -> Node:
    """The tree of `text[start:end]`, all of which must be one expression or, if asked for, a condition."""
    parser = Parser(text, Scanner(text, notation, start, end).tokens(), notation)
    node = parser.condition() if condition else parser.sum()
    if parser.next.kind != "end":
        raise parser.unexpected()
    if "∂" in (token.kind for token in parser.tokens) and any(part.text == "∂" for part in tree.walk(node)):
        raise Unreadable("Write a derivative as ∂/∂x followed by what it acts on.")
    return node


class Parser:
    """One pass over the tokens."""

    def __init__(self, text: str, tokens: list[Token], notation: Notation) -> None:
        self.text, self.tokens, self.notation = text, tokens, notation
        self.at = self.depth = self.bars = self.integrals = 0
        self.operators = Operators(self)

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *kinds: str) -> bool:
        """Consume these kinds of token if they come next, in this order."""
        if all(self.peek(k).kind == kind for k, kind in enumerate(kinds)):
            self.at += len(kinds)
            return True
        return False

    def error(self, message: str, token: Token | None = None) -> Unreadable:
        return Unreadable(message, self.text, (token or self.next).start)

    def unexpected(self) -> Unreadable:
        token, before = self.next, self.tokens[self.at - 1] if self.at else None
        after = self.text[before.start : before.end] if before else ""
        if token.kind == "end":
            return (
                self.error(f"Something is missing after the last {after}.", before)
                if before
                else Unreadable("Nothing was typed.")
            )
        if token.kind in _CLOSERS.values():
            if before and before.kind in (*_CLOSERS, "+", "-", "*", "/", "^", ","):
                return self.error(f"Something is missing between {after} and {token.text}.")
            return self.error(f"This {token.text} closes a bracket that was never opened.")
        if token.kind == "," and before and before.kind == self.peek(1).kind == "num":
            return self.error("A comma in a number is ambiguous. Use a point for decimals, and nothing for thousands.")
        if token.kind == ",":
            return self.error("A comma cannot stand here. Give one expression.")
        if token.kind in _RELATIONS:
            return self.error(
                f"An expression was expected, not a statement with {token.text}. An indicator is 1{{x > 0}}."
            )
        where = f"follow {after}" if before else "come first"
        return self.error(f"{self.text[token.start : token.end].strip()} cannot {where}.")

    def close(self, opener: Token) -> None:
        if self.accept(_CLOSERS[opener.kind]):
            return
        if self.next.kind == "end":
            raise self.error(f"This {opener.text} is never closed.", opener)
        if self.next.kind in _CLOSERS.values():
            raise self.error(f"A {opener.text} is closed by {self.next.text}.")
        raise self.unexpected()

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > DEEPEST:
            raise LimitReached(f"it is nested more than {DEEPEST} deep")
        node = read()
        self.depth -= 1
        return node

    def condition(self) -> Node:
        node = self.comparison()
        while is_condition(node) and self.next.kind in ("and", "or"):
            joiner, other = self.take(), self.comparison()
            if not is_condition(other):
                raise self.error(f"'{joiner.text}' joins two conditions, as in x > 0 and y > 0.", joiner)
            node = mul(node, other) if joiner.kind == "and" else Node("rel", (ZERO, add(node, other)), "<")
            if self.next.kind in ("and", "or") and self.next.kind != joiner.kind:
                raise self.error("Use brackets where 'and' and 'or' are mixed.")
        return node

    def comparison(self) -> Node:
        left, links = self.sum(), []
        while self.next.kind in _RELATIONS:
            sign, right = self.take().kind, self.sum()
            links.append(
                Node("rel", (right, left), sign.replace(">", "<")) if ">" in sign else Node("rel", (left, right), sign)
            )
            left = right
        return mul(*links) if links else left

    def sum(self) -> Node:
        terms = [self.term()]
        while self.next.kind in ("+", "-"):
            terms.append(neg(self.term()) if self.take().kind == "-" else self.term())
        return add(*terms)

    def term(self, index: str | None = None) -> Node:
        """With an `index`, this is the body of a sum, and ends before any last factors that are free of it."""
        steps = [(self.at, "*", self.signed())]
        while self.next.kind in ("*", "/"):
            at, sign = self.at, self.take()
            if sign.kind == "*":
                steps.append((at, "*", self.signed()))
            elif derivative := self.operators.derivative(steps[-1][2], self.operators.differentials):
                steps[-1] = (*steps[-1][:2], derivative)
            else:
                steps.append((at, "/", self.denominator(sign)))
        while index and len(steps) > 1 and not tree.mentions(steps[-1][2], index):
            self.at = steps.pop()[0]
        if len(steps) > 4 * DEEPEST:
            raise LimitReached(f"a product in it has more than {4 * DEEPEST} factors")
        negative = steps[0][2].op == "neg" and len(steps) > 1
        node = steps[0][2].args[0] if negative else steps[0][2]
        for _, operation, operand in steps[1:]:
            node = div(node, operand) if operation == "/" else mul(*tree.factors(node), operand)
        return neg(node) if negative else node

    def denominator(self, slash: Token) -> Node:
        node = self.signed(self.factor)
        if self.starts_factor():
            # Whoever brackets a product and then leaves a gap, as in 1/(2 s) x, has ended the denominator.
            if node.op == "mul" and self.peek(-1).kind == ")" and self.peek(-1).end < self.next.start:
                self.tokens.insert(self.at, Token("*", "*", self.next.start, self.next.start))
                return node
            below, rest = printing.text(node, 2), printing.text(self.chain(), 2)
            raise self.error(
                f"This could mean .../({below}*{rest}) or (.../{below})*{rest}. Add brackets or a *.", slash
            )
        return node

    def signed(self, read: Callable[[], Node] | None = None) -> Node:
        if self.next.kind in ("+", "-"):
            negative = self.take().kind == "-"
            node = self.nested(lambda: self.signed(read))
            return neg(node) if negative else node
        return (read or self.chain)()

    def starts_factor(self) -> bool:
        kind = self.next.kind
        return (kind in _STARTS and not self.at_differential()) or (
            kind == "|" and not self.bars and not self.at_given()
        )

    def at_differential(self) -> bool:
        if not (self.integrals and self.next[:2] == ("name", "d") and self.peek(1).kind == "name"):
            return False
        return not self.notation.is_variable("d") or self.peek(2).kind not in ("name", "func", "call", "^")

    def at_given(self) -> bool:
        """Whether the bar ahead is that of f(t | I = 1)."""
        kinds = [self.peek(k).kind for k in range(1, 5)]
        return kinds[:2] == ["num", ")"] or (kinds[:2] == ["name", "="] and kinds[3] == ")")

    def chain(self) -> Node:
        factors = [self.factor()]
        while self.starts_factor():
            before, token = self.tokens[self.at - 1], self.next
            if before.kind == token.kind == "num" and factors[-1].op == "num":
                raise self.error("Two numbers stand side by side. Put an operator between them, or close the gap.")
            factor = self.factor()
            if is_condition(factor) and token.kind in _CLOSERS:
                if factors[-1].text in (*_NEED_SYMBOLS, "e") and before.end == token.start:
                    raise self.error("Write this probability or expectation out in the question's symbols.", before)
                if factors[-1] in (ONE, sym("I")):
                    factors.pop()
            elif token.kind == "[" and self.text[before.start : before.end] == "E" and before.kind == "const":
                raise self.error("Write this expectation out in the question's symbols.", before)
            factors.append(factor)
        return mul(*factors)

    def factor(self) -> Node:
        square = self.next.kind == "["
        node = self.nested(self.atom)
        for _ in range(DEEPEST):
            if self.positive_part():
                node = fn("max", node, ZERO)
            elif square and self.next.kind == "_":
                node, square = self.operators.between_limits(node), False
            elif self.accept("^"):
                node = power(node, self.exponent())
            elif self.accept("!"):
                if self.next.kind == "!":
                    raise self.error("The double factorial is not read. For a factorial of a factorial, write (n!)!.")
                node = fn("factorial", node)
            elif node.op == "num" and self.accept("%"):
                if self.starts_factor():
                    raise self.error("% means per cent here. Put * after it for a product.")
                node = div(node, num(100))
            else:
                return node
        raise LimitReached(f"it is nested more than {DEEPEST} deep")

    def positive_part(self) -> bool:
        raised = self.next.kind == "^" and self.peek(2).kind not in _STARTS and self.accept("^", "+")
        braced = any(self.accept(mark, "{", "+", "}") for mark in "_^")
        return raised or braced or self.accept("_", "+") or self.accept("₊")

    def exponent(self) -> Node:
        """One signed atom, with any power or factorial of its own."""
        return self.nested(lambda: self.signed(self.factor))

    def atom(self) -> Node:
        token = self.next
        if token.kind not in _STARTS and token.kind != "|":
            raise self.unexpected()
        self.take()
        match token.kind:
            case "num":
                return num(token.text)
            case "name" | "∂":
                return sym(token.text if token.kind == "name" else "∂")
            case "const":
                return Node("const", (), token.text)
            case "|":
                self.bars += 1
                node = self.sum()
                self.bars -= 1
                if not self.accept("|"):
                    raise self.error("This | is never closed. For an absolute value, abs(...) is safest.", token)
                return fn("abs", node)
            case "frac":
                top = self.argument()
                return self.operators.derivative(top, self.operators.braced_differentials) or div(top, self.argument())
            case "binom":
                return fn("binomial", self.argument(), self.argument())
            case "root":
                degree = self.atom() if self.next.kind == "[" else TWO
                node = self.argument()
                name = {"2": "sqrt", "3": "cbrt"}.get(degree.text if degree.op == "num" else "")
                return fn(name, node) if name else power(node, div(ONE, degree))
            case "√":
                return fn("sqrt", self.nested(self.atom))
            case "func" | "call":
                return self.application(token)
            case "big":
                return self.operators.integral(token) if token.text == "int" else self.operators.series(token)
        return self.group(token)

    def group(self, opener: Token) -> Node:
        outer, self.bars, self.integrals = (self.bars, self.integrals), 0, 0
        node = self.condition()
        while is_condition(node) and self.accept(","):
            node = mul(*tree.factors(node), self.condition())
        if self.accept("choose"):
            node = fn("binomial", node, self.sum())
        if self.next.kind == "|" and self.tokens[self.at - 1].kind != "|":
            raise self.error("Write this conditional probability or expectation out in the question's symbols.")
        self.close(opener)
        self.bars, self.integrals = outer
        return {"⌊": fn("floor", node), "⌈": fn("ceil", node)}.get(opener.kind, node)

    def argument(self) -> Node:
        """An argument of a LaTeX command: a group, or a single digit or name."""
        token = self.next
        if token.kind == "num" and token.text[1:].isdigit():
            self.tokens[self.at] = Token("num", token.text[1:], token.start + 1, token.end)
            return num(token.text[0])
        return self.nested(self.atom)

    def arguments(self) -> tuple[list[Node], dict[str, Node], str]:
        """A bracketed list: its plain entries, its keyword entries, and the j of any "| I = j"."""
        opener = self.take()
        outer, self.bars, self.integrals = (self.bars, self.integrals), 0, 0
        plain: list[Node] = []
        keywords, given = {}, ""
        while True:
            if self.next.kind == "keyword":
                key = self.take().text
                keywords[key] = self.truth() if key == "lower.tail" else self.sum()
            elif plain and self.accept("(", "name", ","):  # the (i, 1, n) of a sum or integral
                plain += [sym(self.peek(-2).text), self.sum()]
                plain += [self.sum()] if self.accept(",") else []
                self.close(opener._replace(kind="(", text="("))
            elif plain and self.accept("name", "="):  # or its i = 1..n
                plain += [sym(self.peek(-2).text), self.sum()]
                if not (self.accept("..") or self.accept(":")):
                    raise self.error("Give the range as i = 1..n.")
                plain.append(self.sum())
            else:
                plain.append(self.condition())
            if not self.accept(","):
                break
        if self.next.kind == "|" and self.at_given():
            self.at += 1 if self.peek(1).kind == "num" else 3
            given = self.take().text
        self.close(opener)
        self.bars, self.integrals = outer
        return plain, keywords, given

    def truth(self) -> Node:
        start = self.next.start
        while self.next.kind in ("name", "const", "call"):
            self.take()
        word = self.text[start : self.next.start].strip()
        if word not in ("T", "TRUE", "F", "FALSE"):
            raise self.error("lower.tail is TRUE or FALSE.")
        return ONE if word[0] == "T" else ZERO

    def application(self, token: Token) -> Node:
        name, primes, exponent, base = token.text, 0, None, None
        while self.accept("'"):
            primes += 1
        if name == "log" and self.accept("_"):
            base = self.nested(self.atom)
        if self.accept("^"):
            exponent = self.signed(lambda: self.nested(self.atom))
        if exponent == neg(ONE):
            if token.kind == "call" or name not in INVERSE:
                raise self.error(
                    f"{name}^-1 could be an inverse or a reciprocal. For the latter, write 1/{name}(...).", token
                )
            name, exponent = INVERSE[name], None
        if self.next.kind in ("(", "[", "{"):
            plain, keywords, given = self.arguments()
        elif token.kind == "func" and name in PREFIX_FUNCTIONS.values() and self.next.kind in (*_STARTS, "|", "-"):
            plain, keywords, given = [self.bare_argument()], {}, ""
        else:
            raise self.error(f"{name} is a function, so it needs an argument, as in {name}(...).", token)
        if primes > 3 or (primes and len(plain) != 1):
            raise self.error("A function of one argument may have up to three primes.", token)
        at = plain[0]
        try:
            node = self.applied(
                token, name, [sym("ξ")] if primes else plain + [base] * (base is not None), keywords, given
            )
        except Unreadable as error:
            raise self.error(str(error), token) from None
        for order in range(primes, 0, -1):
            node = Node("diff", (node, at if order == 1 else sym("ξ")), "ξ")
        if primes:
            fresh = at.text if at.op == "sym" else next(c for c in "uvxyw" if not self.notation.knows(c) or c == "w")
            node = tree.rebuilt(node, lambda part: part._replace(text=fresh) if part.text == "ξ" else part)
        return node if exponent is None else power(node, exponent)

    def applied(self, token: Token, name: str, plain: list, keywords: dict[str, Node], given: str) -> Node:
        if token.kind == "func":
            if given:
                raise Unreadable(f"{name} cannot be conditioned with |.")
            return (
                self.operators.mean(plain[0])
                if name == "mean" and len(plain) == 1
                else builtins.apply(name, plain, keywords)
            )
        name += given if "_" in name or not given else f"_{given}"
        count = (entry_for(self.notation.functions, name) or [None])[0]
        if keywords or count not in (None, len(plain)):
            raise Unreadable(f"{name} takes {count or 1} argument(s) here.")
        return Node("call", tuple(plain), name)

    def bare_argument(self) -> Node:
        """The argument in ``ln t``: the next factor, or a number with the names after it, as in ``log 2π``."""
        factors = [self.signed(self.factor)]
        while factors[0].op == "num" and self.next.kind in ("name", "const") and not self.at_differential():
            factors.append(self.factor())
        return mul(*factors)
