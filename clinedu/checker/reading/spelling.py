"""What a run of letters spells: one name, a product such as ``βSI``, or a word of English."""

import re
from functools import cached_property

from clinedu.checker.reading.laws import LIBRARY, NAMED
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.vocabulary import (
    BIG,
    BRACKET_FUNCTIONS,
    COMMON,
    CONSTANTS,
    MOMENTS,
    PREFIX_FUNCTIONS,
    SPELLINGS,
    SPOKEN,
)
from clinedu.checker.trees.names import GREEK, base_of, unaccented

NAMES = frozenset(PREFIX_FUNCTIONS) | frozenset(GREEK) | {"Phibar"}
"""Runs that are one name in any question."""

# A run is split into the pieces of least total price.
_KNOWN, _USUAL, _STRANGE = 1.0, 1.1, 100.0
_JOINS_BEFORE = re.compile(r"(?:[+*/^_±×·−]|(?<![A-Za-z]{2})-|[\w)\]}/^_]\(|\{|\d(?=\Z))[ \t]*\Z")
_JOINS_AFTER = re.compile(r"[ \t]*(?:[*/^×·]|[-+−](?:[ \t]|[^A-Za-z\d])|[-+−][A-Za-z](?![A-Za-z]))|[_\d'²³!(\[]")
_DEFINED = re.compile(r"[ \t]*(?::?=|<-)")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"([A-Za-z]{2,})[ \t-]+\Z"), re.compile(r"[ \t-]+([A-Za-z]{2,})")


class Speller:
    """Reads runs of letters with a question's names."""

    def __init__(self, notation: Notation) -> None:
        self.notation, self.bases = notation, notation.bases()

    @cached_property
    def glued(self) -> dict[str, str]:
        """Names that may be typed without their underscore: wi for w_i, or vB for v_B where there is no v."""
        found = {}
        for name in (*self.notation.variables, *self.notation.functions):
            word, base = name.replace("_", ""), base_of(name)
            if (
                base == name
                or not word.isalpha()
                or (word in (*NAMES, *CONSTANTS) and word != "xi")
                or self.notation.knows(word)
            ):
                continue
            if re.search("_[ijkl]+$", name):
                found[word] = name
            elif not self.notation.knows(base) and word not in BRACKET_FUNCTIONS:
                found[word] = name
                if word[-1].isupper() and not self.notation.knows(word[-1].lower()):
                    found.setdefault(word[:-1] + word[-1].lower(), name)
        return found

    def is_one_name(self, run: str, opens: bool) -> bool:
        """Whether the run is a whole name. `opens` says whether a bracket follows it."""
        if len(run) == 1 or run in self.bases:
            return True
        if run in self.glued:
            return False
        letter, accent = unaccented(run)
        return (
            run in (*NAMES, *CONSTANTS, *SPELLINGS, *BIG)
            or (opens and (run in BRACKET_FUNCTIONS or run in MOMENTS or (len(run) > 2 and run in LIBRARY)))
            or (opens and len(run) > 2 and run[0].isupper() and run.lower() in NAMED)
            or bool(accent and (letter in GREEK or letter in self.bases or len(letter) == 1))
        )

    def _split(self, run: str) -> tuple[float, list[str]]:
        known = self.bases | self.notation.letters | set(self.glued)
        best: list[tuple[float, list[str]]] = [(0, [])]
        for stop in range(1, len(run) + 1):
            options = []
            for begin in range(max(0, stop - 12), stop):
                piece = run[begin:stop]
                if piece in known:
                    price = _KNOWN
                elif piece in NAMES or piece in ("d", "e", "sum"):
                    price = _USUAL
                elif len(piece) == 1:
                    price = _STRANGE
                else:
                    continue
                options.append((best[begin][0] + price, [*best[begin][1], self.glued.get(piece, piece)]))
            best.append(min(options))
        return best[-1]

    def pieces(self, run: str, opens: bool, *, typeset: bool) -> list[str]:
        """The run as the fewest known names, or whole if no split is plausible. LaTeX sets each letter alone."""
        price, pieces = self._split(run)
        if run == "sd" and price > _STRANGE:
            return [run]
        plausible = price < _STRANGE or len(run) == 2 or (price < 2 * _STRANGE and len(pieces) == 2 and len(run) > 3)
        plausible = plausible or (opens and pieces[-1] in PREFIX_FUNCTIONS and len(pieces) <= 3)
        hides_function = opens and any(piece in PREFIX_FUNCTIONS for piece in pieces[:-1])
        return pieces if not hides_function and (plausible or (typeset and not opens)) else [run]

    def is_english(self, run: str, before: str, after: str) -> bool:
        """Whether the run is a word of a sentence, given the text on each side of it."""
        if run in self.bases or run in self.glued or run in GREEK or run in SPELLINGS:
            return False
        joined = bool(_JOINS_BEFORE.search(before) or _JOINS_AFTER.match(after))
        neighbours = [found[1] for found in (_WORD_BEFORE.search(before), _WORD_AFTER.match(after)) if found]
        in_a_sentence = [word for word in neighbours if word.lower() in COMMON or self._is_no_product(word)]
        if len(run) == 1:  # the "a" of "is a maximum", or the "I" of "I get"
            return run in "aAI" and not joined and bool(_WORD_AFTER.match(after)) and neighbours[-1] in in_a_sentence
        price, pieces = self._split(run)
        if (run.lower() in COMMON and not (run[0].islower() and run[-1].isupper())) or run in SPOKEN:  # not aX + bY
            ends = not in_a_sentence and re.match(r"[ \t]*(?:[)\]}=\n]|\Z)", after)
            tight = after[:1] in ("^", "_", "/", "*") or before[-1:] in ("^", "/", "*")
            return not (tight or (price < _STRANGE and (joined or ends) and before.strip() + after.strip()[:1] != "("
                                  and len(run) < 4 and not in_a_sentence))  # fmt: skip
        if joined or (_DEFINED.match(after) and not in_a_sentence):
            return False
        if self.is_one_name(run, opens=False):  # the "sum" of "the sum of", or the "log" of "log likelihood"
            follower = _WORD_AFTER.match(after)
            alone = not after.strip() or after.lstrip()[0] in ".,:)\n"
            is_operator = run in PREFIX_FUNCTIONS or run in BIG
            return is_operator and bool((follower and follower[1] in in_a_sentence) or (alone and in_a_sentence))
        if price < _STRANGE:
            return bool(in_a_sentence) and len(pieces) > 2 and run.isalpha() and bool(re.search("[aeiou]", run))
        if len(run) == 2:
            return run.lower() in ("sd", "se") or (run.isupper() and bool(in_a_sentence or after[:1] == ":"))
        return price >= 2 * _STRANGE or len(pieces) > 2 and (len(run) > 3 or bool(in_a_sentence))

    def _is_no_product(self, run: str) -> bool:
        return len(run) > 3 and not self.is_one_name(run, opens=True) and len(self._split(run)[1]) > 3
