"""The grammar of a name and what follows it: a variable, a function, a moment or a law."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import builtins, library, ranking
from clinedu.checker.reading.binders import Binders, Range
from clinedu.checker.reading.cursor import STARTS, Cursor
from clinedu.checker.reading.laws import LAWS, LIBRARY, NAMED
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.tokens import Token, scanned
from clinedu.checker.reading.vocabulary import (
    ABSTRACT,
    BRACKET_FUNCTIONS,
    COMPARISONS,
    CONSTANTS,
    GAMMA_FAMILY,
    INVERSE,
    MOMENTS,
    PREFIX_FUNCTIONS,
)
from clinedu.checker.trees import tree
from clinedu.checker.trees.conventions import mean_of
from clinedu.checker.trees.names import GREEK, base_of, is_capital, parts, unaccented
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.setting import entry_for
from clinedu.checker.trees.tree import ONE, ZERO, Node, fn, is_condition, minus, mul, neg, power, sym

_KEYWORD = re.compile(r"([A-Za-z][A-Za-z.]*\d?)\s*=(?!=)\s*((?:TRUE|True|T|FALSE|False|F)(?=\s*[,)]))?")
_OPENERS = ("(", "[", "{")


class Arguments(NamedTuple):
    """What stands in a function's bracket. `given` is what follows a bar or a semicolon."""

    plain: list[Node]
    keywords: dict[str, Node]
    given: list[Node]


@lru_cache(maxsize=512)
def formula(parser: type[Cursor], text: str, names: tuple[str, ...]) -> Node:
    """One of the formulas in the table of laws."""
    notation = Notation(variables=dict.fromkeys(names, True))
    return parser(text, scanned(text, notation, words=False), notation, authored=True).whole()


class Applications(Binders):
    """`named` decides what a name is, and the other methods read on from it."""

    def _formula(self, text: str, names: tuple[str, ...]) -> Node:
        return formula(type(self), text, names)

    @cached_property
    def bare(self) -> set[str]:
        """The names that somewhere stand without a bracket after them, and so are variables."""
        kinds = "".join(t.kind if t.kind in ("(", "[", "'", "^") else "." for t in self.tokens)
        named = ((k, t) for k, t in enumerate(self.tokens) if t.kind == "name")
        return {
            t.text
            for k, t in named
            if not re.compile(r"'*[(\[]|\^" if t.text == "E" else r"'*[(\[]").match(kinds, k + 1)
        }

    def _bracket_ahead(self) -> bool:
        """Whether a bracket follows, perhaps after a prime or a simple power, as in Φ^{-1}(p)."""
        ahead = self.tokens[self.at : self.at + 8]
        kinds = "".join({"num": "0"}.get(t.kind, t.kind if len(t.kind) == 1 else "w") for t in ahead)
        return bool(re.match(r"'*(?:\^(?:-?0|[({]-?0[)}]))?[(\[{]", kinds))

    def holds_condition(self, ahead: int = 0) -> bool:
        """Whether the bracket that opens there has a relation directly in it."""
        return any(token.kind in (*COMPARISONS, "in") for token in self.inside(ahead))

    def named(self, token: Token) -> Node:
        name, notation, opens = token.text, self.notation, self._bracket_ahead()
        separators = {t.kind for t in self.inside() if self.next.kind == "("} & {",", ";", "given", "|"}
        if "|" in separators and sum(t.kind == "|" for t in self.inside()) % 2 == 0:
            separators.remove("|")
        if self._is_moment(token):
            return self.moment(token)
        if name == "I" and (indicator := self.indicator()):
            return indicator
        if notation.is_function(name) and (opens or not notation.is_variable(name)):
            return self.application(token, "call")
        if law := self._law_name(token, separators):
            return self.law(token, law)
        if self.next.kind == "_" and (subscripted := self._with_subscript(token)):
            return subscripted
        if separators == {","} and name in ("C", "B", "beta") and self.next.kind == "(":
            return self.application(token._replace(text="binomial" if name == "C" else "betafn"), "fn")
        if name == "t" and self.comes("(") and ("%*%" in self.text or self.peek(1).text in notation.arrays):
            return self.application(token._replace(text="transpose"), "fn")
        if notation.is_variable(name) and not separators - {","}:
            return sym(name)
        if name in PREFIX_FUNCTIONS or (opens and name in LIBRARY):
            return self.application(token._replace(text=PREFIX_FUNCTIONS.get(name, name)), "fn")
        if name in BRACKET_FUNCTIONS and (opens or name in notation.applied or name in notation.arguments):
            return self.application(token._replace(text=BRACKET_FUNCTIONS[name]), "fn")
        if name == "gamma" and opens and notation.applied & GAMMA_FAMILY:
            return self.application(token._replace(text="Gamma"), "fn")
        if name in CONSTANTS and (name != "E" or name not in self.bare):
            return Node("const", (), CONSTANTS[name])
        return self._unknown(token, opens, bool(separators))

    def _unknown(self, token: Token, opens: bool, several: bool) -> Node:
        name, letter = token.text, unaccented(base_of(token.text))[0]
        usual = letter in ABSTRACT or base_of(name) in map(base_of, self.notation.functions)
        is_word = len(letter) > 2 and letter not in GREEK
        applied = self.next.kind == "(" or (opens and self.next.kind in ("'", "^"))
        if several or (applied and (self.next.kind == "'" or token.font == "rm") and not is_capital(name)):
            return self.application(token, "call")
        if applied and name not in self.bare and (usual or (is_word and (token.font or letter.isupper()))):
            return self.application(token, "call")
        if is_word and self.next.kind == "(" and self.is_tight:
            close = get_close_matches(name.lower(), [*PREFIX_FUNCTIONS, *BRACKET_FUNCTIONS, *LIBRARY], n=1)
            advice = f"Did you mean {close[0]}?" if close else "For a product, put * before the bracket."
            raise self.error(f"There is no function called {name}. {advice}", token)
        return sym(name)

    def indicator(self) -> Node | None:
        """The condition after a 1 or an I, as in ``1{x > c}``, ``I_{x > c}`` or ``I_{(0, θ)}(x)``."""
        lowered = self.next.kind == "_"
        if self.peek(lowered).kind in _OPENERS and self.holds_condition(lowered):
            self.at += lowered
            return self.nested(self.atom)
        if lowered and self.peek(1).kind == "{" and self.peek(2).kind in _OPENERS:
            self.take()
            below = self.nested(self.atom)
            return below if is_condition(below) else Node("in", (self.nested(self.atom), below))
        return None

    def _with_subscript(self, token: Token) -> Node | None:
        """A name whose subscript is an expression: an order statistic, or a normal or t quantile."""
        name = token.text
        if name == "chi" or name in PREFIX_FUNCTIONS:
            return None
        self.take()
        is_rank = self.comes("(") or self.comes("{", "(")
        opener = self.next
        below = self.nested(self.atom)
        if is_rank and "_" not in name and below.op != "list":
            return Node("order", (sym(f"{name}_i"), *self.notation.limits_of("i"), below), "i")
        if name == "z" and below.op != "list":
            return fn("probit", _upper(below))
        if name == "t" and below.op == "list" and len(below.args) == 2:
            freedom, level = sorted(
                below.args, key=lambda node: any(p.text == "alpha" or "." in p.text for p in tree.walk(node))
            )
            return library.called("qt", [_upper(level), freedom], {}, self._formula)
        raise self.error("A subscript holds letters and digits, as in w_{i1} or t_{i-1}.", opener)

    def _is_moment(self, token: Token) -> bool:
        name, base = token.text, base_of(token.text)
        if base not in MOMENTS and (name, token.font) != ("V", "bb"):
            return False
        if token.font in ("bb", "rm") and self.next.kind in (*STARTS, "_", "^"):
            return self.next.kind != "^" or self._bracket_ahead()
        if self.notation.is_function(name) or not self._bracket_ahead():
            is_capital_next = self.next.kind == "name" and is_capital(self.next.text)
            return name == "E" and is_capital_next and not self.notation.knows("E") and self.next.text in "XYZ"
        if self.holds_condition() or (base == "E" and self.next.kind == "["):
            return True
        return name == base and not self.notation.is_variable(name) and name not in self.bare

    def moment(self, token: Token) -> Node:
        """E, Var, Cov, Corr, SD or P, with what it acts on."""
        kind = MOMENTS.get(base_of(token.text), "Var")
        limits = self.limits()  # a subscript only names the law, and a power is that of the whole
        self.moments += 1
        plain, _, given = self.arguments() if self.next.kind in _OPENERS else Arguments([self.factor()], {}, [])
        self.moments -= 1
        if kind == "P":
            plain = [tree.all_of(*(self._event(node, token) for node in plain))]
            given = [self._event(node, token) if node.args else node for node in given if node.op != "sum"] + [
                node for node in given if node.op == "sum"
            ]
        if kind == "Cov" and len(plain) == 1:
            kind = "Var"
        if len(plain) != (2 if kind in ("Cov", "Corr") else 1):
            raise self.error(f"{kind} takes {'two arguments' if kind in ('Cov', 'Corr') else 'one argument'}.", token)
        node = Node("stat", (*plain, *([Node("given", tuple(given))] if given else [])), kind)
        return power(node, limits["^"]) if "^" in limits else node

    def _event(self, node: Node, token: Token) -> Node:
        """An event, in which AB is "A and B", and Ā, A′ and A^c are "not A"."""
        if node.op == "sym" and base_of(node.text).endswith("bar"):
            return Node("not", (sym(node.text.replace("bar", "")),))
        if node[::2] == ("fn", "prime") or (node.op == "pow" and node.args[1] in (sym("c"), sym("C"))):
            return Node("not", (self._event(node.args[0], token),))
        if node.op in ("mul", "and", "or", "not"):
            return Node("and" if node.op == "mul" else node.op, tuple(self._event(arg, token) for arg in node.args))
        if node.op == "sym" or is_condition(node):
            return node
        raise self.error("P(...) takes an event, such as X > 1, or A or B. For a product, write P*(...).", token)

    def _law_name(self, token: Token, separators: set[str]) -> str | None:
        name = token.text
        law = NAMED.get(name.lower()) if is_capital(name) else None
        if not law or self.next.kind != "(" or (self.notation.is_variable(name) and not separators):
            return None
        if name in ("Exp", "Gamma"):  # each is a function too
            return law if separators or (self.notation.laws and self.at == 1) else None
        return law if len(name) > 1 or (separators and (name == "N" or token.font or self.notation.laws)) else None

    def stated_law(self) -> Node:
        """The law that must come next, as one does after ~."""
        token = self.take()
        if token.text in ("ln", "log") and self.next.text in ("N", "Normal"):
            token = self.take()._replace(text="Lognormal")
        base, subscript, _ = parts(token.text) if token.kind == "name" else ("", "", "")
        law = "ChiSquared" if base == "chi" else NAMED.get(base.lower())
        if not law:
            raise self.error(f"This is not a law that the checker knows. It has {', '.join(LAWS)}.", token)
        below = self.limits()
        if base == "chi" and "_" not in below:
            below |= self.limits()
        if "_" in below or (subscript and self.next.kind != "("):
            freedom = below.get("_") or self.apart(scanned(subscript, self.notation, words=False)).whole()
            return self._blamed(token, library.law_of, law, builtins.opened([ZERO, freedom])[1:], {})
        return self.law(token, law)

    def law(self, token: Token, name: str) -> Node:
        """A law, or with a point before a semicolon, its density there."""
        if self.next.kind not in _OPENERS:
            raise self.error(f"{name} needs its parameters, in brackets.", token)
        plain, keywords, given = self.arguments(keywords=True)
        law = self._blamed(token, library.law_of, name, given or plain, keywords)
        if not given:
            return law
        if len(plain) != 1:
            raise self.error(f"Write the density as {token.text}(x; ...), with one point.", token)
        return library.written_out(LAWS[name], "density", plain[0], law.args, self._formula, supported=True)

    def arguments(self, *, keywords: bool = False) -> Arguments:
        """A bracketed list."""
        opener, found = self.take(), Arguments([], {}, [])
        target = found.plain
        with self.bracket():
            while True:
                key = _KEYWORD.match(self.text, self.next.start) if keywords else None
                if key and (found.plain or len(key[1]) > 1 or key[1] in "xqpnk"):
                    while self.next.start < key.end() and self.next.kind != "end":
                        self.take()
                    found.keywords[key[1]] = (ONE if key[2][0] == "T" else ZERO) if key[2] else self.nested(self.sum)
                else:
                    target.append(self.nested(self.expression))
                if self.accept("|") or self.accept("given") or self.accept(";"):
                    target = found.given
                elif not self.accept(","):
                    break
            self.close(opener)
        return found

    def application(self, token: Token, op: str) -> Node:
        """A built-in function ("fn") or another ("call"), with its primes, power and arguments."""
        name, primes, exponent, base = token.text, 0, None, None
        if op == "fn" and name in ("max", "min") and self.next.kind == "_":
            return self.series(token, "most" if name == "max" else "least")
        while self.accept("'"):
            primes += 1
        if name == "log" and self.accept("_"):
            base = self.nested(self.atom)
        if self.accept("^"):
            exponent = self.signed(lambda: self.nested(self.atom))
        if exponent == neg(ONE):
            if op == "call" or name not in INVERSE:
                raise self.error(
                    f"{name}^-1 could be an inverse or a reciprocal. For the latter, write 1/{name}(...).", token
                )
            name, exponent = INVERSE[name], None
        found = self._operands(token, op)
        if primes > 3 or (primes and len(found.plain) != 1):
            raise self.error("A function of one argument may have up to three primes.", token)
        at = found.plain[0] if found.plain else ZERO
        variable = at.text if at.op == "sym" else next(c for c in "uvxyw" if not self.notation.knows(c) or c == "w")
        found = found._replace(plain=[sym(variable)] if primes else [*found.plain, *filter(None, [base])])
        node = self._blamed(token, self._built_in if op == "fn" else self._call, token._replace(text=name), found)
        for order in range(primes, 0, -1):
            node = Node("diff", (node, at if order == 1 else sym(variable)), variable)
        return node if exponent is None else power(node, exponent)

    def _operands(self, token: Token, op: str) -> Arguments:
        name, usual = token.text, self.notation.arguments.get(token.text)
        # In ψ(ψ - z) the bracket is a factor, since a bare ψ cannot be part of its own argument.
        if usual and not (self.next.kind in _OPENERS and name not in self.bare & {t.text for t in self.inside()}):
            return Arguments([sym(usual)], {}, [])
        if self.next.kind in _OPENERS and not any(inner.kind in ("choose", "over") for inner in self.inside()):
            return self.arguments(keywords=name in LIBRARY or name in ("log", "diff", "integrate", "weighted"))
        if op == "fn" and name in PREFIX_FUNCTIONS.values() and self.next.kind in (*STARTS, "|", "‖", "-"):
            return Arguments([self._bare_argument()], {}, [])
        shown = plain_name(name) if op == "call" or name in GREEK else name
        raise self.error(f"{shown} is a function, so it needs an argument, as in {shown}(...).", token)

    def _bare_argument(self) -> Node:
        """The argument in ``ln t``: the next factor, or a number with the names after it, as in ``log 2π``."""
        factors = [self.signed(self.factor)]
        while factors[0].op == "num" and self.next.kind == "name" and self.is_tight and not self.at_differential():
            factors.append(self.factor())
        if self.next.kind == "/" and not self.authored:
            tight = self.is_tight and self.peek(1).start == self.next.end
            if ranking.after_argument(mul(*factors), self.peek(1), tight=tight) == "tie":
                raise self.error("This could mean log(a/b) or log(a)/b. Put brackets round the function's argument.")
        return mul(*factors)

    def _blamed(self, token: Token, build: Callable[..., Node], *args: Any) -> Node:
        """What `build` makes, with any complaint placed at the token."""
        try:
            return build(*args)
        except Unreadable as error:
            raise error if error.position is not None else self.error(str(error), token) from None

    def _built_in(self, token: Token, found: Arguments) -> Node:
        name, (plain, keywords, given) = token.text, found
        if given:
            raise Unreadable(f"{name} takes no | or ; in its bracket.")
        if name in LIBRARY:
            return library.called(name, plain, keywords, self._formula)
        if name in ("phi", "Phi", "Phibar") and len(plain) == 3:
            upper = {"lower": ZERO} if name == "Phibar" else {}
            return library.called("dnorm" if name == "phi" else "pnorm", plain, upper, self._formula)
        if name == "weighted" and len(plain) + len(keywords) == 2:
            weight = [*plain, *keywords.values()][1]
            return tree.div(*(self.over("sum", [body], token, Range([])) for body in (mul(weight, plain[0]), weight)))
        if name in ("mean", "weighted") and len(plain) == 1:
            body, index = self.indexed(plain[0], token)
            return mean_of(body, index, *self.notation.limits_of(index))
        ranged = len(plain) > 1 and plain[1].op == "list" and len(plain[1].args) == 3
        if name in ("max", "min") and (ranged or (len(plain) == 1 and plain[0].op != "list")):
            return self.over("most" if name == "max" else "least", builtins.opened(plain), token, Range([]))
        if name == "ordered" and ranged and len(plain) == 3:
            node = self.over("order", builtins.opened(plain[:2]), token, Range([]))
            return node._replace(args=(*node.args, plain[2]))
        if name == "ordered":
            raise Unreadable("Write the k-th smallest as X_(k).")
        return builtins.apply(name, plain, keywords)

    def _call(self, token: Token, found: Arguments) -> Node:
        name, (plain, _, given) = token.text, found
        if len(given) == 1 and (label := given[0].args[-1] if given[0].text == "=" else given[0]).text.isdigit():
            name, given = name + ("" if "_" in name else "_") + label.text, []  # f(t | I = 1) is f_1(t)
        count = (entry_for(self.notation.functions, name) or [None])[0]
        if count == len(plain):
            given = []  # f(t; θ) is the f(t) of the question
        if count not in (None, len(plain) + len(given)):
            raise Unreadable(f"{plain_name(name)} takes {count} argument(s) here.")
        return Node("call", (*plain, *given), name)


def _upper(level: Node) -> Node:
    """The probability below a critical value. Whether it is called z_{α/2} or z_{1-α/2}, it is the positive one."""
    is_large = (level.op == "add" and level.args[0] == ONE) or (level.op == "num" and float(level.text) > 0.5)
    return level if is_large else minus(ONE, level)
