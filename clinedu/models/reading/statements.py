"""The lines of a model, sorted by their form. No mathematics is read here."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from clinedu.checker.feedback.verdict import Unreadable, printable
from clinedu.checker.trees.tree import LimitReached
from clinedu.errors import InputError
from clinedu.models.reading.clauses import conditioned, listed_sample, name_in, plain, split, unbracketed

MOST_LINES = 60
LONGEST = 10_000
_RANGE = re.compile(r"(?:for\s+)?([a-z])\s*=\s*(\w+)\s*(?:\.\.\.?|:)\s*(.+)")
_KEYWORD = re.compile(r"(known|assume|observe|matrix|vector)\b:?\s*(.*)", re.IGNORECASE)
_LINK = re.compile(r"\\?(?:operatorname\{)?(logit|log|ln)\}?(?![A-Za-z])\s*(.+)")


@dataclass
class Statement:
    """One line. Its `form` is "~", "=", or the word that starts it, and `body` is what follows that."""

    number: int
    text: str
    form: str = ""
    names: list[str] = field(default_factory=list)
    body: str = ""
    link: str = ""
    condition: str = ""
    given: str = ""
    ranges: dict[str, str] = field(default_factory=dict)

    def fault(self, message: str) -> InputError:
        """An error that names this line."""
        shown = self.text if len(self.text) <= 80 else self.text[:77] + "..."
        return InputError(printable(f"Line {self.number} of the model, “{shown}”: {message}"))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report anything that cannot be read as a fault of this line."""
        try:
            yield
        except Unreadable as error:
            raise self.fault(re.sub(r" See character \d+, near", " See", str(error))) from None
        except LimitReached as limit:
            raise self.fault(f"It cannot be used, because {limit}.") from None


def statements(text: str) -> list[Statement]:
    """Each line that says something, numbered from the first such line."""
    if not isinstance(text, str):
        raise InputError(f"A model is text, with one statement a line; got {type(text).__name__}.")
    if len(text) > LONGEST:
        raise InputError(f"A model may have up to {LONGEST:,} characters; this has {len(text):,}.")
    lines = re.split(r"\r?\n|\r(?!ho|ight)", text.removeprefix("\ufeff").strip())
    found = [Statement(k, line.strip()) for k, line in enumerate(lines, 1) if line.split("#")[0].strip(" \t$`")]
    found = [line for line in found if not re.fullmatch(r"\\(?:begin|end)\{\w+\*?\}|```\w*", line.text)]
    if len(found) > MOST_LINES:
        raise InputError(f"A model may have up to {MOST_LINES} lines; this has {len(found)}.")
    for statement in found:
        with statement.blamed():
            _sort(statement)
    if not any(statement.form == "~" for statement in found):
        raise InputError("A model needs at least one random variable, such as `X_i ~ Poisson(mu), i = 1..n`.")
    return found


def _sort(statement: Statement) -> None:
    line = plain(statement.text)
    if keyword := _KEYWORD.fullmatch(line):
        statement.form, statement.body = keyword[1].lower(), keyword[2]
        if statement.form in ("matrix", "vector"):
            names, colon, statement.body = statement.body.partition(":")
            if not colon:
                raise Unreadable("Give a shape as `matrix X: n by p` or `vector beta: p`.")
            statement.names = [name_in(name) for name in split(names, ",")]
        elif statement.form != "assume":
            statement.names = [name_in(name) for name in split(unbracketed(statement.body), r",|\sand\s")]
        return
    sides = split(line, "~", 1)
    statement.form = "~" if sides[1:] else "="
    sides = sides if sides[1:] else split(line, r":=|(?<![<>!])=", 1)
    if not sides[1:]:
        raise Unreadable(
            "A line gives a law with ~, a definition with =, or starts with known, assume, observe, matrix or vector."
        )
    left, statement.condition = conditioned(sides[0])
    statement.body, *clauses = split(sides[1], r",|\s(?=given\s|for\s+[a-z]\s*=)")
    for clause in filter(None, clauses):
        if found := _RANGE.fullmatch(clause):
            if found[2] != "1":
                raise Unreadable(f"An index starts at 1, as in {found[1]} = 1..n.")
            statement.ranges[found[1]] = found[3]
        elif clause.startswith("given") and statement.form == "~" and not statement.given:
            statement.given = clause.removeprefix("given")
        else:
            raise Unreadable(f"After a comma comes `given ...` or a range such as `i = 1..n`, and not “{clause}”.")
    if sample := listed_sample(left):
        left, statement.ranges["i"] = f"{sample[1]}_i", sample[2]
    if statement.form == "~" and (link := _LINK.fullmatch(left)):
        statement.link, left = link[1].replace("ln", "log"), link[2]
    statement.names = [name_in(name) for name in split(unbracketed(left), ",")]
    if statement.form == "=" and (statement.names[1:] or statement.condition):
        raise Unreadable("A definition has one name on its left, as in `M = max(X_i)`.")
