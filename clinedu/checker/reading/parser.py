"""Tokens as a tree, by recursive descent. Nothing is ever evaluated, as Python or otherwise.

    expression = condition ("if" condition ("else" expression | ...))?
    condition  = negation (("and" | "or") negation)*
    negation   = "not"* sum (("<" | "<=" | "=" | "in" | ...) sum)*
    sum        = term (("+" | "-" | "±") term)*
    term       = sign* factor (("*" | "/" | nothing) factor)*
    factor     = atom ("^" exponent | "!" | "%" | "'" | "_+")*

Names are in `applications`, and what binds a variable is in `binders`. What a grammar file could not say is why this
is written by hand: which bar opens an absolute value, where a sum or an integrand ends, that ``\\frac12`` splits a
number, and what to ask when unsure.
"""

from typing import NamedTuple

from clinedu.checker.reading import builtins, ranking
from clinedu.checker.reading.applications import Applications
from clinedu.checker.reading.cursor import DEEPEST, STARTS, with_sign
from clinedu.checker.reading.tokens import Token
from clinedu.checker.reading.vocabulary import CLOSERS, COMPARISONS
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.tree import ONE, TWO, ZERO, LimitReached, Node, add, div, fn, is_condition, mul, num, power

_EXPONENT = "Where does this exponent end? Put brackets round all of it, as in e^(-a t)."
_SIGNS = ("+", "-", "±", "∓")


class _Step(NamedTuple):
    """One factor of a term: where it starts, and whether "*", "/" or nothing comes before it."""

    start: int
    sign: str
    node: Node


class Parser(Applications):
    """One pass over the tokens."""

    def expression(self) -> Node:
        node = self.condition()
        if self.accept("otherwise"):
            return node
        if not (self.accept("if") or self.accept(",", "if")):
            return node
        test = self._test()
        has_more = self.accept(",") | self.accept(";") | self.accept("else") | self.accept("otherwise")
        return Node("if", (test, node, self.nested(self.expression) if has_more else tree.NOWHERE))

    def _test(self) -> Node:
        token, node = self.next, self.condition()
        if not is_condition(node):
            raise self.error("A condition is wanted here, such as x > 0.", token)
        return node

    def condition(self) -> Node:
        parts, joiner = [self.negation()], self.next
        while self.next.kind in ("and", "or", "without"):
            if self.next.kind != joiner.kind:
                raise self.error("Use brackets where 'and' and 'or' are mixed.")
            self.take()
            parts.append(Node("not", (self.negation(),)) if joiner.kind == "without" else self.negation())
        if len(parts) > 1 and not (self.moments or all(map(is_condition, parts))):
            raise self.error(f"'{joiner.text}' joins two conditions, as in x > 0 and y > 0.", joiner)
        return Node("or", tuple(parts)) if joiner.kind == "or" else tree.all_of(*parts) if parts[1:] else parts[0]

    def negation(self) -> Node:
        if self.accept("not"):
            return Node("not", (self.nested(self.negation if self.moments else self._test),))
        left, links = self.sum(), []
        while self.next.kind in (*COMPARISONS, "in"):
            sign, right = self.take().kind, self.sum()
            links.append(Node("in", (left, right)) if sign == "in" else tree.relation(sign, left, right))
            left = right
        return tree.all_of(*links) if links else left

    def sum(self) -> Node:
        terms = [self.term()]
        while True:
            if self.next.kind in _SIGNS:
                terms.append(with_sign(self.take().kind, self.term()))
            elif not self.bars and self.next.kind == "|" and self.peek(1).kind in ("_", "^"):
                self.take()
                terms = self.evaluated(terms)
            else:
                return add(*terms)

    def term(self, index: str | None = None) -> Node:
        """With an `index`, this is the body of a sum, which ends at a * or another sum once the index is done with."""
        if self.next.kind in _SIGNS:
            return with_sign(self.take().kind, self.nested(lambda: self.term(index)))
        steps = [_Step(self.at, "*", self.factor())]
        while len(steps) <= 4 * DEEPEST:
            start = self.at
            if self.accept("*"):
                steps.append(_Step(start, "*", self.signed(self.factor)))
            elif self.next.kind == "/":
                steps.append(_Step(start, "/", self._denominator(steps[-1].node)))
            elif not self.starts_factor():
                break
            elif self.peek(-1).kind == self.next.kind == "num" and steps[-1].node.op == "num" and not self._marks_one():
                raise self.error("Two numbers stand side by side. Put an operator between them, or close the gap.")
            else:
                steps.append(_Step(start, "", self.factor()))
        else:
            raise LimitReached(f"a product in it has more than {4 * DEEPEST} factors")
        if index:
            last = max((k for k, step in enumerate(steps) if tree.mentions(step.node, index)), default=0)
            ends = (k for k in range(last + 1, len(steps)) if steps[k].sign == "*" or steps[k].node.op in tree.BINDERS)
            if (end := next(ends, None)) is not None:
                self.at, steps = steps[end].start, steps[:end]
        node = steps[0].node
        for _, sign, operand in steps[1:]:
            node = div(node, operand) if sign == "/" else mul(node, operand)
        return node

    def _marks_one(self) -> bool:
        """Whether the number ahead is the 1 of an indicator or a vector of ones."""
        return self.next.text == "1" and (self.peek(1).kind == "_" or self.holds_condition(1))

    def _denominator(self, top: Node) -> Node:
        slash, bracketed = self.take(), self.next.kind in CLOSERS
        factors = [self.signed(self.factor)]
        while self.starts_factor():
            rank = ranking.after_denominator(top, mul(*factors), self.next, tight=self.is_tight, bracketed=bracketed)
            if rank == "outside":
                break
            following = self.factor()
            if rank == "tie":
                below, rest = printing.text(mul(*factors), printing.POWER), printing.text(following, printing.POWER)
                raise self.error(
                    f"This could mean .../({below}*{rest}) or (.../{below})*{rest}. Add brackets or a *.", slash
                )
            factors.append(following)
        return mul(*factors)

    def factor(self) -> Node:
        first = self.next
        node = self.nested(self.atom)
        for _ in range(DEEPEST):
            if self.next.kind not in ("^", "_", "₊", "!", "%", "'"):
                return node
            if self._positive_part():
                node = fn("max", node, ZERO)
            elif first.kind == "[" and self.peek(-1).kind == "]" and self._has_two_limits():
                node = add(*self.evaluated([node]))
            elif self.next.kind == "'":
                node = fn(self.take().kind and "prime", node)
            elif self.transposes(certain=not self._could_be_transposed(node)):
                node = fn("transpose", node)
            elif self.accept("^"):
                node = power(node, self._exponent(node))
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

    def _has_two_limits(self) -> bool:
        return self.next.kind == "_" or (self.next.kind == "^" and "_" in (self.peek(2).kind, self.peek(4).kind))

    def _could_be_transposed(self, node: Node) -> bool:
        """Whether a plain T above this is a transpose. It is a power where T has a meaning of its own."""
        if tree.holds(node, "mat") or tree.free_names(node) & self.notation.arrays:
            return True
        is_number = node.op == "const" or any(not tree.used_names(term) for term in tree.terms(node))
        kinds = [token.kind for token in self.tokens]
        raised = (
            kinds[k - 1] == "^" or kinds[k - 2 : k + 2] == [*"^{", "name", "}"]
            for k, t in enumerate(self.tokens)
            if t.text == "T"
        )
        return not (is_number or self.notation.is_variable("T") or "T" in self.notation.letters) and all(raised)

    def _positive_part(self) -> bool:
        raised = self.next.kind == "^" and self.peek(2).kind not in STARTS and self.accept("^", "+")
        braced = any(self.accept(mark, "{", "+", "}") for mark in "_^")
        return raised or braced or self.accept("_", "+") or self.accept("₊")

    def _exponent(self, base: Node) -> Node:
        """One signed atom, with any power or factorial of its own."""
        bracketed = self.next.kind in CLOSERS or self.peek(self.next.kind == "-").kind in CLOSERS
        if self.comes("num") and self.peek(1).kind in ("_", "'"):
            return num(self.take().text)
        if bracketed and self.next.kind == "{":  # in x^{2}^T and x^{-1}', what follows acts on the power
            return self.nested(self.atom)
        node = self.nested(lambda: self.signed(self.factor))
        is_doubtful = bracketed and node.op == "neg" and base.op == "const" and self.notation.wary  # e^-(a + b)t
        if is_doubtful and self.is_tight and self.starts_factor():
            raise self.error(_EXPONENT)
        while not bracketed:
            if self.starts_factor():
                rank = ranking.after_exponent(base, node, self.next, tight=self.is_tight)
            else:
                rank = ranking.after_operator(base, node, self.next, self.peek(1)) if self.notation.wary else "outside"
            if rank == "tie" and not self.authored:
                raise self.error(_EXPONENT)
            if rank != "inside":
                break
            node = tree.neg(mul(node.args[0], self.factor()))
        return node

    def atom(self) -> Node:
        token = self.next
        if token.kind not in (*STARTS, "|", "‖"):
            raise self.unexpected()
        if (token.kind in ("frac", "∂") or token.text == "d") and (found := self.derivative()):
            return found
        self.take()
        match token.kind:
            case "num":
                return self._number(token)
            case "name":
                return self.named(token)
            case "const":
                return Node("const", (), token.text)
            case "func":
                return self.application(token, "fn")
            case "∂":
                raise self.error("Write a derivative as ∂/∂x followed by what it acts on.", token)
            case "|" | "‖":
                return self._between_bars(token)
            case "frac":
                return div(self.numerator_with_differential() or self._argument(), self._argument())
            case "binom":
                return fn("binomial", self._argument(), self._argument())
            case "root":
                degree = self.atom() if self.next.kind == "[" else TWO
                node = self._argument()
                name = {"2": "sqrt", "3": "cbrt"}.get(degree.text if degree.op == "num" else "")
                return fn(name, node) if name else power(node, div(ONE, degree))
            case "√":
                return fn("sqrt", self.nested(self.atom))
            case "big":
                return self._big(token)
            case "begin":
                return self._environment(token)
        return self._group(token)

    def _number(self, token: Token) -> Node:
        if token.text == "1" and (indicator := self.indicator()):
            return indicator
        if token.text in ("0", "1") and self.next.kind == "_" and self.peek(-2).kind != "^":
            self.take()
            size = self.nested(self.atom)
            if size.op not in ("sym", "num"):
                raise self.error("A vector of ones takes its length as a subscript, as in 1_n.", token)
            return fn("ones", size) if token.text == "1" else ZERO
        return num(token.text)

    def _big(self, token: Token) -> Node:
        if token.text == "int" and any(t.kind == "," for t in self.inside()):
            return builtins.apply("integrate", self.listed(), {})
        return {"int": self.integral, "lim": self.limit}.get(token.text, lambda t: self.series(t, t.text))(token)

    def _between_bars(self, token: Token) -> Node:
        bars = [k for k in range(self.at, len(self.tokens)) if self.tokens[k].kind == "|"]
        doubled = token.kind == "|" and len(bars) > 2 and bars[0] == self.at and bars[1] + 1 == bars[2]
        self.at += doubled
        self.bars += 1
        node = self.nested(self.sum)
        self.bars -= 1
        if not self.accept(*[token.kind] * (1 + doubled)):
            raise self.error("This | is never closed. For an absolute value, abs(...) is safest.", token)
        if not doubled and token.kind == "|":
            return fn("abs", node)
        if self.comes("_", "num") and self.peek(1).text == "2":
            self.at += 2
        return fn("norm", node)

    def _argument(self) -> Node:
        """An argument of a LaTeX command: a group, or a single digit or name."""
        token = self.next
        if token.kind == "num" and token.text[1:].isdigit():
            self.tokens[self.at] = Token("num", token.text[1:], token.start + 1, token.end)
            return num(token.text[0])
        return self.apart([self.take()]).whole() if token.kind in ("num", "name") else self.nested(self.atom)

    def _group(self, opener: Token) -> Node:
        with self.bracket():
            bars = sum(token.kind == "|" for token in self.inside(-1))
            if opener.kind == "{" and (
                self.comes("name", ":") or self.comes("name", "given") or (self.comes("name", "|") and bars % 2)
            ):
                name, self.at = self.next.text, self.at + 2
                rows = [[Node("set", (self._test(),), name)]]
            else:
                rows = self._rows(",", ";")
            node = rows[0][0]
            if self.accept("choose") or self.accept("over"):
                node = fn("binomial", node, self.sum()) if self.peek(-1).kind == "choose" else div(node, self.sum())
            is_interval = len(rows[0]) == 2 and opener.kind in "([" and self.next.kind in (")", "]")
            closer = self.take().kind if is_interval else CLOSERS[opener.kind]
            if not is_interval:
                self.close(opener)
        entries = rows[0]
        if rows[1:]:
            return self._matrix(rows, opener)
        if opener.kind == "[" and all(entry.op == "list" for entry in entries):
            return self._matrix([list(entry.args) for entry in entries], opener)
        if entries[1:]:
            return (
                tree.all_of(*entries)
                if all(map(is_condition, entries))
                else Node("list", tuple(entries), opener.kind + closer)
            )
        if opener.kind == "⟨":
            return Node("stat", (node,), "E")
        return {"⌊": fn("floor", node), "⌈": fn("ceil", node)}.get(opener.kind, node)

    def _rows(self, between: str, below: str) -> list[list[Node]]:
        rows = [[self.expression()]]
        while self.next.kind in (between, below):
            starts_row = self.take().kind == below
            if self.next.kind == "finish":
                break
            rows += [[]] if starts_row else []
            rows[-1].append(self.expression())
        return rows

    def _matrix(self, rows: list[list[Node]], opener: Token) -> Node:
        if len(set(map(len, rows))) > 1:
            raise self.error("The rows of this matrix are not all of one length.", opener)
        return tree.matrix(rows) if rows[1:] or rows[0][1:] else rows[0][0]

    def _environment(self, opener: Token) -> Node:
        if "cases" not in opener.text and "matrix" not in opener.text and opener.text != "array":
            raise self.error(f"The environment {opener.text} is not one that the checker knows.", opener)
        with self.bracket():
            node = self._cases() if "cases" in opener.text else self._matrix(self._rows("&", "row"), opener)
            self.close(opener)
        return fn("det", node) if opener.text == "vmatrix" else node

    def _cases(self) -> Node:
        value = self.sum()
        while self.next.kind in (",", "&", "if", ":") or self.next[:2] in (("word", "for"), ("word", "when")):
            self.take()
        test = None if self.accept("otherwise") or self.accept("else") else self._test()
        while self.next.kind in (",", ".", ";", "row"):
            self.take()
        if test is None:
            return value
        return Node("if", (test, value, tree.NOWHERE if self.next.kind == "finish" else self.nested(self._cases)))
