"""Typed text as tokens. The question's names decide how a run of letters such as ``βSI`` splits."""

import re
import unicodedata
from difflib import get_close_matches
from typing import NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.vocabulary import (
    ABSTRACT,
    BIG,
    BRACKET_FUNCTIONS,
    CONSTANTS,
    GAMMA_FAMILY,
    PREFIX_FUNCTIONS,
    SIGN_WORDS,
    SIGNS,
    SPELLINGS,
)
from clinedu.checker.trees.tree import ACCENTS, GREEK, canonical, split


class Token(NamedTuple):
    """`kind` is num, name, call, func, const, big, keyword, end, or the sign itself."""

    kind: str
    text: str
    start: int
    end: int


_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵏᵐⁿᵖʳˢᵗˣʸᶻ"
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₙ", "0123456789ijklmn")
_COMBINING = {**{mark: word for word, mark in ACCENTS.items()}, "\u0305": "bar"}
_SIZES = r"(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])"
_ATOM = r"\\[A-Za-z]+|[A-Za-zΑ-Ωα-ω]"
_SCAN = re.compile(
    rf"""(?P<skip>[\s~$\u200b\u2061\u2062]+|\\[,;:!\ \\]|\\{_SIZES}\.?
        |\\(?:displaystyle|textstyle|q?quad|(?:no)?limits|boxed|rm|math[a-z]+|boldsymbol)(?![A-Za-z]))
    |(?P<indicator>[1I]\s*_\s*(?=[({{\[][^()]*?(?:[<>=≤≥≠]|\\[lgn]e|\\[lg]t)))
    |(?P<mixed>[0-9]+[¼-¾⅐-⅞])
    |(?P<num>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<fraction>[¼-¾⅐-⅞])
    |(?P<raised>[{_RAISED}]+)
    |(?P<keyword>(?:lower(?:\.tail)?|mean|sd|loc|scale|base|at)\s*=(?!=))
    |(?P<accent>\\(?:wide)?(?P<mark>hat|bar|tilde|overline)\s*(?:\{{\s*(?P<inside>[^{{}}]+(?:\{{[^{{}}]*\}})?)\s*\}}|(?P<atom>{_ATOM}))
        |(?P<spelt>hat|bar|tilde)\((?P<argument>\w+)\))
    |(?P<dotted>(?:(?:np|numpy|math|sp|sym|sympy|scipy|special|stats|st|mp|mpmath)\.)*norm\.[a-z]+
        |(?:(?:np|numpy|math|sp|sym|sympy|scipy|special|mp|mpmath)\.)+[A-Za-z][A-Za-z0-9]*)
    |(?P<numbered>(?:log1p|expm1|log10|log2)(?=\s*\())
    |(?P<command>\\[A-Za-z]+)
    |(?P<run>[A-Za-z]+)
    |(?P<sign>\.\.\.?|\*\*|[<>=]=|!=(?!=)|&&|\\[{{}}%]|.)""",
    re.VERBOSE | re.DOTALL,
)
_SUBSCRIPT = re.compile(
    r"""\s*_\s*(?:\{(?P<braced>[^{}]*)\}|\((?P<round>\s*[A-Za-z0-9]{1,3}(?:\s*[-+,]\s*[A-Za-z0-9])*\s*)\)
        |(?P<greek>\\[A-Za-z]+|[Α-Ωα-ω])|(?P<plain>[A-Za-z0-9]+))
    |(?P<lowered>[₀-₉ᵢⱼₖₗₘₙ]+)|(?P<digits>[0-9]+(?![0-9]*\.[0-9]))|\[(?P<square>\s*(?:[ijkl](?:\s*[-+]\s*[0-9])?|[0-9]+)(?:\s*,\s*(?:[ijkld]|[0-9]+))*\s*)\]""",
    re.VERBOSE,
)
_ITERATION = re.compile(r"\s*\^\s*(?:\{\s*\(\s*([kmrt])\s*\)\s*\}|[({]*\s*(old)\s*[)}]*)")
_ACCENT = re.compile("hat|bar|tilde")
_OPENS = re.compile(rf"\s*(?:\\[,!]\s*)?(?:\\{_SIZES})?\s*\(")
_WORDS = frozenset(PREFIX_FUNCTIONS) | frozenset(GREEK) | {"Phibar"}


def normalised(text: str) -> str:
    """The text with styled letters made plain, accents set apart, and LaTeX's font commands blanked."""
    if not text.isascii():
        plain = ("Lu", "Ll", "Nd")
        text = "".join(unicodedata.normalize("NFKD", c) if unicodedata.category(c) in plain else c for c in text)
    fonts = r"\\(?:math[a-z]+|operatorname\*?|text(?:rm|it|bf)?|mbox|boldsymbol|bm)\s*\{([^{}]*)\}"
    return re.sub(fonts, lambda found: f"{found[1]} ".rjust(len(found[0])), text) if "\\" in text else text


class Scanner:
    """Reads `text[start:end]`."""

    def __init__(self, text: str, notation: Notation, start: int = 0, end: int | None = None) -> None:
        self.text, self.notation, self.at, self.end = text, notation, start, len(text) if end is None else end
        self.bases = notation.bases()
        self.found: list[Token] = []

    def tokens(self) -> list[Token]:
        """All the tokens, ending with one of kind "end"."""
        while self.at < self.end:
            match = _SCAN.match(self.text, self.at, self.end)
            assert match and match.lastgroup
            start, self.at = match.span()
            self._take(match, start)
        self.found.append(Token("end", "", self.end, self.end))
        return self._classified()

    def _emit(self, kind: str, text: str, start: int) -> None:
        self.found.append(Token(kind, text, start, self.at))

    def _take(self, match: re.Match[str], start: int) -> None:
        kind, text = match.lastgroup, match[0]
        if kind == "num":
            self._emit("num", text.replace("−", "-").rstrip("."), start)
        elif kind in ("raised", "fraction", "mixed"):
            inner = unicodedata.normalize("NFKD", f"{text[:-1]}+{text[-1]}" if kind == "mixed" else text)
            spelt = "₊" if inner == "+" else f"^({inner})" if kind == "raised" else f"({inner})"
            self.found += [Token(t.kind, t.text, start, self.at) for t in Scanner(spelt, self.notation).tokens()[:-1]]
        elif kind == "keyword":
            self._emit("keyword", "lower.tail" if text.startswith("lower") else text.rstrip("= "), start)
        elif kind == "accent":
            inside = match["inside"] or match["atom"] or match["argument"]
            if not re.fullmatch(rf"(?:{_ATOM}|[A-Za-z]+)\s*(?:_?\{{?[A-Za-z0-9, ]+\}}?)?\s*", inside):
                raise Unreadable("A hat, bar or tilde goes on one name, as in \\hat\\theta.", self.text, start)
            base, _, subscript = canonical(inside).partition("_")
            mark = (match["mark"] or match["spelt"]).replace("overline", "bar")
            self._name(SPELLINGS.get(base, base) + mark, start, subscript)
        elif kind == "dotted":
            word = text[text.index("norm.") :] if "norm." in text else text.rpartition(".")[2]
            word = {"gamma": "Gamma", "where": "ifelse"}.get(word, word)
            if word in CONSTANTS or word in BIG:
                self._emit("const" if word in CONSTANTS else "big", (CONSTANTS | BIG)[word], start)
            elif word in PREFIX_FUNCTIONS or word in BRACKET_FUNCTIONS:
                self._emit("func", (PREFIX_FUNCTIONS | BRACKET_FUNCTIONS)[word], start)
            else:
                raise self._unknown_function(text, start)
        elif kind == "numbered":
            self._emit("func", text, start)
        elif text in SIGNS and kind != "skip":
            self._emit(SIGNS[text], text, start)
        elif kind == "run":
            self._run(text, start)
        elif kind in ("command", "sign"):
            word = SIGN_WORDS.get(text) or SPELLINGS.get(text.lstrip("\\"), text.lstrip("\\"))
            if word in BIG:
                self._emit("big", BIG[word], start)
            elif word in _WORDS or word in CONSTANTS or word == "l":
                self._name(word, start)
            else:
                raise Unreadable(_strange(text), self.text, start)

    def _unknown_function(self, word: str, start: int) -> Unreadable:
        close = get_close_matches(word.lower(), [*PREFIX_FUNCTIONS, *BRACKET_FUNCTIONS, *sorted(self.bases)], n=1)
        advice = f"Did you mean {close[0]}?" if close else "For a product, put * before the bracket."
        return Unreadable(f"There is no function called {word}. {advice}", self.text, start)

    def _run(self, run: str, start: int) -> None:
        opens = bool(_OPENS.match(self.text, self.at, self.end))
        if run in BIG and run not in self.bases:
            self._emit("big", BIG[run], start)
            return
        *first, last = self._pieces(run, opens, start)
        for piece in first:
            self._emit("word", piece, start)
        base, _, subscript = last.partition("_")
        self._name(base, start, subscript)

    def _glues(self, name: str) -> bool:
        """Whether a name may be typed without its underscore: wi for w_i, or vB for v_B where there is no v."""
        if re.search("_[ijkl]+$", name):
            return name != "p_i"
        word, base = name.replace("_", ""), name.partition("_")[0]
        taken = word in _WORDS or word in CONSTANTS or word in BRACKET_FUNCTIONS or self.notation.knows(word)
        return base != name and word.isalpha() and not taken and not self.notation.knows(base)

    def _pieces(self, run: str, opens: bool, start: int) -> list[str]:
        """A run of letters as names: whole if it is one, else in the fewest known pieces."""
        if len(run) == 1 or run in self.bases:
            return [run]
        names = (*self.notation.variables, *self.notation.functions)
        glued = {name.replace("_", ""): name for name in names if self._glues(name)}
        whole = SPELLINGS.get(run, run)
        accented = re.fullmatch(r"(\w+?)(?:hat|bar|tilde)", run)
        if run not in glued and (
            whole in _WORDS
            or whole in CONSTANTS
            or run in SPELLINGS
            or (opens and run in BRACKET_FUNCTIONS)
            or (accented and (accented[1] in GREEK or accented[1] in self.bases or len(accented[1]) == 1))
        ):
            return [whole]
        known = self.bases | self.notation.letters | set(glued)
        best: list[tuple[float, list[str]]] = [(0, [])]
        for stop in range(1, len(run) + 1):
            options = []
            for begin in range(max(0, stop - 12), stop):
                piece = run[begin:stop]
                price = 1 if piece in known else 1.1 if piece in _WORDS or piece in "de" and not piece[1:] else 100
                if price < 100 or len(piece) == 1:
                    options.append((best[begin][0] + price, [*best[begin][1], glued.get(piece, piece)]))
            best.append(min(options))
        price, pieces = best[-1]
        hides_function = opens and any(piece in PREFIX_FUNCTIONS for piece in pieces[:-1])
        plausible = price < 100 or len(run) == 2 or (price < 200 and len(pieces) == 2 and len(run) > 3)
        plausible = plausible or (opens and pieces[-1] in PREFIX_FUNCTIONS and len(pieces) <= 3)
        if not hides_function and (plausible or ("\\" in self.text and not opens)):
            return pieces
        if opens:
            raise self._unknown_function(run, start)
        return [run]

    def _name(self, base: str, start: int, subscript: str = "") -> None:
        """Emit a name with the accents and subscripts that follow it."""
        takes_subscript = base not in PREFIX_FUNCTIONS or base in self.bases
        while takes_subscript and self.at < self.end:
            if self.text[self.at] in _COMBINING:
                base += _COMBINING[self.text[self.at]]
                self.at += 1
                continue
            if base in GREEK and (accent := _ACCENT.match(self.text, self.at, self.end)):  # θhat
                base, self.at = base + accent[0], accent.end()
                continue
            match = _SUBSCRIPT.match(self.text, self.at, self.end)
            # In \frac n2 the digit is the denominator.
            unbraced = bool(self.found) and self.found[-1].kind in ("frac", "binom")
            if not match or (match.lastgroup == "digits" and (subscript or unbraced)):
                break
            part = re.sub(r"[\s\\,]", "", match[match.lastgroup or 0]).translate(_LOWERED).replace("−", "-")
            if part == "+" or (match.lastgroup == "square" and self.notation.is_variable(part)):
                break
            self.at = match.end()
            if part in ACCENTS:
                base += part
                continue
            if match.lastgroup == "plain":
                kept = self._subscript_length(f"{base}_{subscript}", part)
                self.at, part = self.at - len(part) + kept, part[:kept]
            part = SPELLINGS.get(part, part)
            if not re.fullmatch(r"[A-Za-z0-9]+|(?:[A-Za-z](?:[-+][0-9]{1,3})?|[0-9])+", part) or len(part) > 20:
                raise Unreadable("A subscript holds letters and digits, as in w_{i1} or t_{i-1}.", self.text, start)
            subscript += part
        iteration = _ITERATION.match(self.text, self.at, self.end)
        if iteration and self.bases and not self.notation.knows(iteration[1] or iteration[2]):
            self.at = iteration.end()  # μ^{(k)} is the present iterate, not a power
        self._emit("word", f"{base}_{subscript}" if subscript else base, start)

    def _subscript_length(self, stem: str, run: str) -> int:
        """How much of an unbraced run is the subscript: all of w_ij, but only the i of w_im_i."""
        continues = self.text[self.at : self.at + 1] == "_"
        if len(run) == 1 or (self.notation.knows(stem + run) and not (continues and run[-1] in self.bases)):
            return len(run)
        for length in range(len(run) - 1, 0, -1):
            rest = run[length:]
            if (rest in self.bases or rest in _WORDS) and (continues or self.notation.knows(stem + run[:length])):
                return length
        digits = re.match(r"[0-9]+(?=[A-Za-z])", run)
        if digits and run[digits.end() :] not in "ijkl":
            return digits.end()
        return 1 if continues and not self.text.startswith(tuple(ACCENTS), self.at + 1) else len(run)

    def _classified(self) -> list[Token]:
        """Decide which words are variables, constants and functions."""
        tokens, notation = self.found, self.notation

        def applied(k: int, brackets: str = "(") -> bool:
            k += 1
            while tokens[k].kind == "'":
                k += 1
            return tokens[k].kind in brackets

        bare = {token.text for k, token in enumerate(tokens) if token.kind == "word" and not applied(k)}
        function_bases = {split(name)[0] for name in notation.functions}
        for k, (kind, name, start, end) in enumerate(tokens):
            if kind != "word":
                continue
            base = split(name)[0]
            if notation.is_function(name):
                kind = "call"
            elif notation.is_variable(name):
                kind = "name"
            elif name in PREFIX_FUNCTIONS:
                kind, name = "func", PREFIX_FUNCTIONS[name]
            elif name in BRACKET_FUNCTIONS and (name in notation.applied or self._takes_bracket(k)):
                kind, name = "func", BRACKET_FUNCTIONS[name]
            elif name == "gamma" and notation.applied & GAMMA_FAMILY and applied(k):
                kind, name = "func", "Gamma"
            elif name in CONSTANTS:
                kind, name = "const", CONSTANTS[name]
            else:
                abstract = (
                    base in ABSTRACT or base in function_bases or (base[:-3] in ABSTRACT and base[-3:] in ACCENTS)
                )
                kind = "call" if abstract and name not in bare else "name"
            tokens[k] = Token(kind, name, start, end)
        return tokens

    def _takes_bracket(self, k: int) -> bool:
        """Whether a bracket follows, perhaps after a prime or a simple power, as in Φ^{-1}(p)."""
        kinds = "".join(
            {"num": "0"}.get(t.kind, t.kind if len(t.kind) == 1 else "w") for t in self.found[k + 1 : k + 9]
        )
        return bool(re.match(r"'*(?:\^(?:-?0|[({]-?0[)}]))?[(\[{]", kinds))


def _strange(text: str) -> str:
    if text in ("±", r"\pm", "∓"):
        return "Give one expression, without ±."
    if text in (r"\in", "∈"):
        return "A set cannot be used here. Multiply by an indicator, as in sum_i 1{d_i = 1} x_i."
    if text == r"\begin":
        return "A LaTeX environment cannot be read here. For cases, use indicators such as 1{x > 0}."
    if text == ".":
        return "A full stop stands alone here. For a product, use *."
    if text[0] == "\\" and text[1:]:
        return f"The LaTeX command {text} is not one that the checker knows."
    return f"The character {text!r} has no meaning in a formula."
