"""Typed text as tokens. Nothing here raises: what has no meaning becomes a token of kind "fault"."""

import re
import unicodedata
from typing import NamedTuple

from clinedu.checker.reading.cleaning import closing
from clinedu.checker.reading.laws import LIBRARY, SCIPY, SCIPY_METHODS
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.spelling import NAMES, Speller
from clinedu.checker.reading.vocabulary import (
    BIG,
    BRACKET_FUNCTIONS,
    CONSTANTS,
    GRAMMAR,
    MOMENTS,
    PREFIX_FUNCTIONS,
    SIGNS,
    SPELLINGS,
    SPOKEN,
)
from clinedu.checker.trees.names import ACCENTS, GREEK, MARKS, joined, parts


class Token(NamedTuple):
    """`kind` is num, name, func, big, word, fault, newline, begin, finish, end, or the sign itself.

    A fault's `text` says what is wrong. `font` is "rm", "bf", "bb" or "cal" for a letter that LaTeX sets so.
    """

    kind: str
    text: str
    start: int
    end: int
    font: str = ""


_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵏᵐⁿᵖʳˢᵗˣʸᶻ"
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₙ", "0123456789ijklmn")
_COMBINING = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde"}
_SIZES = r"(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])"
_ATOM = r"\\[A-Za-z]+|[A-Za-zΑ-Ωα-ω]"
_FONT = r"math[a-z]+|operatorname\*?|text(?:rm|it|bf|sf|tt)?|mbox|boldsymbol|bm|vec|underline"
_MODULES = r"(?:(?:np|numpy|math|sp|sym|sympy|scipy|special|stats|st|mp|mpmath|linalg)\.)"
_SCAN = re.compile(
    rf"""(?P<skip>[ \t\r\f\v\u00a0\u2000-\u200b\u202f\u2061\u2062]+|\\[,;:!\ ]|\\{_SIZES}\.?
        |\\(?:displaystyle|textstyle|q?quad|(?:no)?limits|rm|it|bf|hline|small)(?![A-Za-z]))
    |(?P<newline>\n|\\\\)
    |(?P<dollar>\$\$?|\\[()\[\]])
    |\\(?P<environment>begin|end)\{{(?P<title>[A-Za-z]+)\*?\}}(?:\{{[lcr|\ ]+\}})?
    |\\(?P<font>{_FONT})(?![A-Za-z])\s*
    |(?P<mixed>[0-9]+[¼-¾⅐-⅞])
    |(?P<num>(?:[0-9]+(?:\.[0-9]+|\.(?=[*/)+,]))?|(?<![A-Za-z.])\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<fraction>[¼-¾⅐-⅞])
    |(?P<raised>[{_RAISED}]+)
    |(?P<transposed>ᵀ|(?<=[\w)\]])\.T(?![A-Za-z]))
    |\\(?:wide)?(?P<accent>hat|bar|tilde|overline)(?![A-Za-z])\s*|(?P<spelt>hat|bar|tilde)(?=\(\w+\))
    |(?P<library>{_MODULES}*(?:{"|".join(SCIPY)})\.(?:{"|".join(SCIPY_METHODS)})(?![A-Za-z]))
    |(?P<weighted>weighted\.mean|(?:np|numpy)\.average)
    |(?P<dotted>{_MODULES}+[A-Za-z][A-Za-z0-9]*)
    |(?P<abbreviation>(?:i\.e|e\.g|w\.r\.t|i\.i\.d|s\.[efdt]|d\.p|approx|cf)(?:\.|(?![A-Za-z])(?=\s))|[A-Za-z]+['’](?:s|t|ve|ll|re)(?=\s+[a-z]{{2}}))
    |(?P<numbered>(?:log1p|expm1|log10|log2)(?=\s*\())
    |(?P<command>\\[A-Za-z]+)
    |(?P<run>[A-Za-z]+)
    |(?P<sign>\.\.\.?|\*\*|<=>|==>|[<>=:~]=|=:|=>|->|(?<=\s)<-(?=\s)|!=(?!=)|&&|%\*%|\+/?-(?!-)|\\[{{}}%|]|.)""",
    re.VERBOSE | re.DOTALL,
)
_SUBSCRIPT = re.compile(
    r"""[ ]*_[ ]*(?:(?P<braced>(?:\\(?:math|text)[a-z]*\s*)?\{)
        |\((?P<round>\s*[A-Za-z0-9]{1,3}(?:\s*[-+,]\s*[A-Za-z0-9])*\s*)\)
        |(?P<greek>\\[A-Za-z]+|[Α-Ωα-ω])|(?P<plain>[A-Za-z0-9]+))
    |(?P<lowered>[₀-₉ᵢⱼₖₗₘₙ]+)|(?P<digits>[0-9]+(?![0-9]*\.[0-9]))
    |\[(?P<square>\s*(?:[ijkl](?:\s*[-+]\s*[0-9])?|[0-9]+)(?:\s*,\s*(?:[ijkld]|[0-9]+))*\s*)\]""",
    re.VERBOSE,
)
_MARK = re.compile(
    r"""\s*\^\s*(?:(?P<latex>\{)\s*(?:\\left)?\(\s*(?P<letter>[ijkmnrst]|[01])\s*(?P<step>[-+]\s*1)?\s*(?:\\right)?\)\s*\}
        |\(\s*(?P<plain>[kmrt])\s*(?P<plain_step>[-+]\s*1)?\s*\)
        |(?P<opening>(?:[({]|\\(?:text|math)[a-z]*)*)\s*(?P<word>new|old|next|current|prev|\*|\\ast|\\star)(?![A-Za-z*]))
    |(?P<star>\*)(?=\s*(?:[=≈,)]|\Z))""",
    re.VERBOSE,
)
_MARK_WORDS = {"next": "new", "current": "old", "+1": "new", "-1": "prev", "": "old", "0": "old", "1": "new"}
_ACCENT_AFTER = re.compile(r"[ -]?(hat|bar|tilde)(?![A-Za-z])")
_OPENS = re.compile(rf"\s*(?:\\[,!]\s*)?(?:\\{_SIZES})?\s*[(\[]")
_SIMPLE = re.compile(r"[A-Za-z0-9•]+|(?:[A-Za-z](?:[-+][0-9]{1,3})?|[0-9])+")
_FONTS = {"mathbb": "bb", "mathcal": "cal", "mathscr": "cal", "mathit": ""}
_FONTS |= dict.fromkeys(["mathbf", "boldsymbol", "bm", "vec", "underline"], "bf")


def scanned(text: str, notation: Notation, *, words: bool = True) -> list[Token]:
    """All the tokens, ending with one of kind "end". Unless there may be `words`, every letter is mathematics."""
    scanner = _Scanner(text, notation, words)
    scanner.scan(len(text))
    return [*scanner.found, Token("end", "", len(text), len(text))]


class _Scanner:
    def __init__(self, text: str, notation: Notation, words: bool) -> None:
        self.text, self.notation, self.words, self.speller = text, notation, words, Speller(notation)
        self.at, self.end, self.font, self.in_dollars = 0, len(text), "", False
        self.found: list[Token] = []
        self.environments = 0

    def scan(self, end: int) -> None:
        outer, self.end = self.end, end
        while self.at < end:
            match = _SCAN.match(self.text, self.at, end)
            assert match
            start, self.at = match.span()
            self._take(match, start)
        self.end = outer

    def _emit(self, kind: str, text: str, start: int) -> None:
        self.found.append(Token(kind, text, start, self.at, self.font))

    def _take(self, match: re.Match[str], start: int) -> None:
        text = match[0]
        match match.lastgroup:
            case "num":
                self._emit("num", text.replace("−", "-").rstrip("."), start)
            case "newline":
                if not self.environments or text != "\n":
                    self._emit("row" if self.environments else "newline", text, start)
            case "dollar":
                self.in_dollars = not self.in_dollars if "$" in text else text[1] in "(["
            case "title":
                opens = match["environment"] == "begin"
                self.environments = max(0, self.environments + (1 if opens else -1))
                self._emit("begin" if opens else "finish", match["title"], start)
            case "font":
                self._in_font(match["font"], start)
            case "raised" | "fraction" | "mixed":
                inner = unicodedata.normalize("NFKD", f"{text[:-1]}+{text[-1]}" if match["mixed"] else text)
                spelt = "₊" if inner == "+" else f"^({inner})" if match["raised"] else f"({inner})"
                inside = scanned(spelt, self.notation, words=False)[:-1]
                self.found += [token._replace(start=start, end=self.at) for token in inside]
            case "transposed":
                self.found += [Token(kind, kind, start, self.at) for kind in "^⊤"]
            case "accent" | "spelt":
                self._accented((match["accent"] or match["spelt"]).replace("overline", "bar"), start)
            case "library" | "dotted" | "numbered":
                self._dotted(text, start)
            case "weighted":
                self._emit("func", "weighted", start)
            case "abbreviation":
                self._emit("word", text.replace(".", ""), start)
            case "run":
                self._run(text, start)
            case "command" | "sign":
                self._sign(text, start)

    def _sign(self, text: str, start: int) -> None:
        word = SPELLINGS.get(text.lstrip("\\"), text.lstrip("\\"))
        if text == "&" and not self.environments and re.match(r"\s*(?:[=<>]|\\[a-z])", self.text[self.at :]):
            return  # it only aligns
        if text == "~" and not re.match(r"\s*(?:[\d.A-Z]|\\math|[a-z]+\s*[(_^]|\\?chi|χ)", self.text[self.at :]):
            return  # LaTeX's space
        if (
            text == "."
            and self.found
            and self.found[-1].kind == "num"
            and self.text[self.at :].lstrip(" ")[:1] in tuple("-/")
        ):
            return  # the point of 2.
        if text in "ᵢⱼₖ" and self.found and self.found[-1].kind == "big":
            self.found += [Token("_", "_", start, start), Token("name", text.translate(_LOWERED), start, self.at)]
        elif text in SIGNS:
            self._emit(SIGNS[text], text, start)
        elif word in BIG or (word == "Sigma" and self._is_sum()):
            self._emit("big", BIG.get(word, "sum"), start)
        elif word in NAMES or word in CONSTANTS or word in ("l", "Pr"):
            self._name(word, start)
        elif text[0] == "\\" and text[1:]:
            self._emit("fault", f"The LaTeX command {text} is not one that the checker knows.", start)
        else:
            self._emit("fault", f"The character {text!r} has no meaning in a formula.", start)

    def _is_sum(self) -> bool:
        """Whether a capital sigma is a sum, and not a covariance matrix."""
        after = self.text[self.at : self.at + 60]
        indexed = re.match(r"\s*(?:_\s*[({]?\s*[ijkl](?![A-Za-z])|[ᵢⱼₖ])|[^=]*?(?:_\{?[ijk]|[ᵢⱼₖ])|\s*\(?\w", after)
        return "Sigma" not in self.speller.bases and bool(indexed) and not re.match(r"\s*[A-Z](?![_ᵢⱼ])", after)

    def _argument(self) -> tuple[int, int, int] | None:
        """Where the argument of a command starts and ends, and where the text resumes."""
        if self.text[self.at : self.at + 1] == "(":
            end = self.text.find(")", self.at, self.end)
            return (self.at + 1, end, end + 1) if end > 0 else None
        if self.text[self.at : self.at + 1] == "{":
            close = closing(self.text, self.at)
            return (self.at + 1, close, close + 1) if close and close < self.end else None
        atom = re.compile(rf"\\(?:{_FONT})\s*\{{[^{{}}]*\}}|{_ATOM}|\d").match(self.text, self.at, self.end)
        return (self.at, atom.end(), atom.end()) if atom else None

    def _inside(self, first: int, last: int, resume: int, *, words: bool = False) -> list[Token]:
        """The tokens of an argument, which are taken back off the list."""
        count, outer = len(self.found), (self.words, self.in_dollars)
        self.at, self.words, self.in_dollars = first, words, not words
        self.scan(last)
        self.at, (self.words, self.in_dollars) = resume, outer
        inside, self.found = self.found[count:], self.found[:count]
        return inside

    def _in_font(self, command: str, start: int) -> None:
        if (span := self._argument()) is None:
            return
        content, outer = self.text[span[0] : span[1]].strip(), self.font
        is_text = command.startswith(("text", "mbox"))
        self.font = _FONTS.get(command, "rm")
        opens = bool(_OPENS.match(self.text, span[2], self.end))
        if content.isalpha() and content.isascii() and not re.fullmatch("d[a-z]", content):
            self.at = span[2]
            padded = content != self.text[span[0] : span[1]]
            is_word = content.lower() in (*GRAMMAR, "for", "where", "with") or (
                is_text and (padded or content.islower())
            )
            is_word = is_word and not (
                content.startswith("const") and self.found and self.found[-1].kind in ("+", "-", "*")
            )
            if is_word and not (opens and not padded) and not self.speller.is_one_name(content, opens):
                self._word(content, start)
            else:
                self._name(content, start)
        else:
            inside = self._inside(*span, words=is_text)
            if len(inside) == 1 and inside[0].kind == "name":
                self._name(*parts(inside[0].text)[:1], start, *parts(inside[0].text)[1:])
            else:
                self.found += inside
        self.font = outer

    def _accented(self, accent: str, start: int) -> None:
        span = self._argument()
        inside = self._inside(*span) if span else []
        if len(inside) == 1 and inside[0].kind == "name":
            base, subscript, mark = parts(inside[0].text)
            self._name(base + accent, start, subscript, mark)
        elif len(inside) == 3 and (inside[0].kind, inside[1].kind) == ("name", "^"):  # over all of σ²
            base, subscript, mark = parts(inside[0].text)
            self.found += [inside[0]._replace(text=joined(base + accent, subscript, mark), start=start), *inside[1:]]
        else:
            self._emit("fault", "A hat, bar or tilde goes on one name, as in \\hat\\theta.", start)

    def _dotted(self, text: str, start: int) -> None:
        word = text.rpartition(".")[2]
        word = {"gamma": "Gamma", "where": "ifelse", "beta": "betafn"}.get(word, word)
        library = ".".join(text.split(".")[-2:])
        if word in CONSTANTS:
            self._emit("const", CONSTANTS[word], start)
        elif word in BIG:
            self._emit("big", BIG[word], start)
        elif library in LIBRARY or word in PREFIX_FUNCTIONS or word in BRACKET_FUNCTIONS:
            self._emit("func", library if library in LIBRARY else (PREFIX_FUNCTIONS | BRACKET_FUNCTIONS)[word], start)
        elif word != "array":
            self._emit("fault", f"There is no function called {text}.", start)

    def _word(self, word: str, start: int) -> None:
        self._emit(SPOKEN.get(word, "word"), word, start)
        if word in ("squared", "cubed"):
            self.found[-1:] = [Token("^", "^", start, start), Token("num", "23"[word == "cubed"], start, self.at)]

    def _run(self, run: str, start: int) -> None:
        before, after = self.text[max(0, start - 30) : start], self.text[self.at : min(self.end, self.at + 30)]
        opens = bool(_OPENS.match(after)) and not (run[0] == "d" and re.search(r"d\w*\s*/\s*\Z", before))  # d/dbeta (
        prose = self.words and not self.in_dollars
        if (
            self.speller.is_english(run, before, after)
            if prose
            else run in (*GRAMMAR, "where") and not _touches(before, after)
        ):
            self._word(run, start)
        elif run in BIG and run not in self.speller.bases or (run == "Sigma" and self._is_sum()):
            self._emit("big", BIG.get(run, "sum"), start)
        elif self.speller.is_one_name(run, opens) or (opens and run in LIBRARY and "," in after):
            self._name(SPELLINGS.get(run, run) if run not in self.speller.bases else run, start)
        elif re.fullmatch("[mnN]C[a-z]" if self.notation.knows("C") else "[a-zN]C[a-z]", run):
            spelt = scanned(f"binomial({run[0]}, {run[2]})", self.notation, words=False)[:-1]
            self.found += [token._replace(start=start, end=self.at) for token in spelt]
        else:
            typeset = "\\" in self.text and (self.in_dollars or "$" not in self.text)
            *first, last = self.speller.pieces(run, opens, typeset=typeset or (before[-1:] == "^" and run[0] == "T"))
            for piece in first:
                self.found.append(Token("big" if piece == "sum" else "name", piece, start, start, self.font))
            if last == "sum":
                self._emit("big", last, start)
            else:
                self._name(parts(last)[0], start, parts(last)[1])

    def _name(self, base: str, start: int, subscript: str = "", mark: str = "") -> None:
        """Emit a name with the accents, subscripts and iteration mark that follow it."""
        is_function = base in PREFIX_FUNCTIONS or (base in MOMENTS and self.font) or base == "chi"
        while self.at < self.end and (not is_function or base in self.speller.bases):
            if self.text[self.at] in _COMBINING:
                base, self.at = base + _COMBINING[self.text[self.at]], self.at + 1
            elif accent := _ACCENT_AFTER.match(self.text, self.at, self.end):
                base, self.at = base + accent[1], accent.end()
            elif part := self._subscript(base, subscript) or self._mark(base):
                base += part if part in ACCENTS else ""
                mark = part if part in MARKS else mark
                subscript += "" if part in ACCENTS or part in MARKS else part
            else:
                break
        self._emit("name", joined(base, subscript, mark), start)

    def _mark(self, base: str) -> str:
        """The mark of μ^{(k+1)}, μ^{old} or c^*, none of which is a power."""
        found = _MARK.match(self.text, self.at, self.end)
        if not found or base in CONSTANTS:
            return ""
        letter, step = found["letter"] or found["plain"], re.sub(r"\s", "", found["step"] or found["plain_step"] or "")
        has_meaning = letter and (self.notation.knows(letter) or letter in self.notation.letters)
        if found["plain"] and (has_meaning or not self.speller.bases) or (step and has_meaning):
            return ""
        self.at = found.end()
        for _ in re.findall("[({]", found["opening"] or ""):
            self.at = re.compile(r"\s*[)}]?").match(self.text, self.at, self.end).end()  # type: ignore[union-attr]
        word = found["word"] or found["star"] or (letter if letter.isdigit() else step)
        return _MARK_WORDS.get(word, word if word in MARKS else "star")

    def _subscript(self, base: str, so_far: str) -> str:
        """The next piece of a subscript. One that holds an expression, or is a rank, is left to the parser."""
        match = _SUBSCRIPT.match(self.text, self.at, self.end)
        # In \frac n2 the digit is the denominator.
        unbraced = bool(self.found) and self.found[-1].kind in ("frac", "binom")
        is_upper_limit = [token.kind for token in self.found[-2:]] in (["big", "^"], ["]", "^"])  # the b of ∫^b_a
        if not match or is_upper_limit or (match.lastgroup == "digits" and (so_far or unbraced)):
            return ""
        raw, end = match[match.lastgroup or 0], match.end()
        if match["braced"]:
            close = closing(self.text, end - 1)
            if close is None or close >= self.end:
                return ""
            raw, end = self.text[end:close], close + 1
        raw = re.sub(r"\\(?:bullet|cdot)|[·.]", "•", re.sub(rf"\\(?:{_FONT}|rm)(?![A-Za-z])", "", raw))
        part = (
            re.sub(r"[\s\\,{}]", "", re.sub(r"\\(?:mid|vert)|\|", "given", raw)).translate(_LOWERED).replace("−", "-")
        )
        part = SPELLINGS.get(part, part)
        if match["plain"] and part not in (*ACCENTS, *MARKS):
            kept = self._subscript_length(f"{base}_{so_far}", part, end)
            end, part = end - len(part) + kept, part[:kept]
        if re.fullmatch(r"\([ijkl]\)", part) and base.islower() and self.notation.knows(f"{base}_{part[1]}"):
            part = part[1]  # the question's t_j, written as ordered times
        is_rank = match["round"] and self.notation.family(base) and (base[0].isupper() or part == "n")
        is_quantile = base in ("z", "t") and bool(re.search(r"alpha|α|\d•\d", raw)) and part not in GREEK
        if not _SIMPLE.fullmatch(part) or len(part) > 20 or is_quantile or (is_rank and "," not in raw):
            return ""
        if match["square"] and (self.notation.is_variable(part) or base in MOMENTS):
            return ""
        self.at = end
        return part

    def _subscript_length(self, stem: str, run: str, end: int) -> int:
        """How much of an unbraced run is the subscript: all of w_ij, but only the i of w_im_i."""
        continues, bases = self.text[end : end + 1] == "_", self.speller.bases
        if len(run) == 1 or (self.notation.knows(stem + run) and not (continues and run[-1] in bases)):
            return len(run)
        for length in range(len(run) - 1, 0, -1):
            rest = run[length:]
            if (rest in bases or rest in NAMES) and (continues or self.notation.knows(stem + run[:length])):
                return length
        digits = re.match(r"[0-9]+(?=[A-Za-z])", run)
        if digits and run[digits.end() :] not in "ijkl":
            return digits.end()
        return 1 if continues and not self.text.startswith((*ACCENTS, *MARKS), end + 1) else len(run)


def _touches(before: str, after: str) -> bool:
    return bool(before[-1:].strip(",;") and not before.endswith((" ", "$", "\n"))) or after[:1] in ("^", "_", "}")
