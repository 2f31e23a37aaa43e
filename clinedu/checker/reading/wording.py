"""Words around an answer are not judged, so any that would change its value are queried."""

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import labels
from clinedu.checker.reading.sentences import CONNECTIVES, Statement, states
from clinedu.checker.reading.vocabulary import COMMON, PREFIX_FUNCTIONS

_DENIALS = frozenset("not never no isn't cannot can't neither nor wrong".split())
_CHANGES = frozenset(
    """twice thrice half double triple root square inverse reciprocal negative divided multiplied less more above below
    under greater smaller larger exceeds hundred thousand million billion hundreds thousands millions factorial
    transposed transpose logarithm exponential complement sum product""".split()
) | frozenset(PREFIX_FUNCTIONS) - {"max", "min"}
_HEADINGS = frozenset("answer ans result solution estimate mle value equivalently namely".split())


def require_harmless(statement: Statement, *, number: bool = False) -> None:
    """Refuse a result whose words deny it, calculate with it, or could be symbols. A `number` may have any unit."""
    words, trail = statement.words, [token.text.lower() for token in statement.trail]
    last_clause = words[max((k + 1 for k in range(len(words)) if states(words[: k + 1])), default=0) :]
    if statement.signs and statement.sides[0]:
        last_clause = []  # they lead up to the left side, and not to the value
    for word in (*_DENIALS.intersection(words), *_CHANGES.intersection(last_clause), *_CHANGES.intersection(trail[:1])):
        raise Unreadable(f"The word “{word}” could change the value. Write the whole answer in symbols.")
    if _DENIALS.intersection(trail[:2]) and "is" in trail[:2]:
        raise Unreadable("This says what the answer is not. Say what it is.")
    if number:
        return
    for word in (*last_clause[-1:], *trail[:1]):
        harmless = (
            word in (*COMMON, *CONNECTIVES, *_HEADINGS) or labels.quantities(word) or word.endswith(("ing", "ly", "s"))
        )
        if statement.is_mention or not (harmless or (word in trail and trail[1:])):
            raise Unreadable(
                f"“{word}” is not one of the symbols here. If it is only a word, leave it out.", cause="stray symbol"
            )
