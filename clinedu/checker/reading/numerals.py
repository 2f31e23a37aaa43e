"""A number, a vector or a small table, read from among its labels and units."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import answers, labels, wording
from clinedu.checker.reading.asked import Asked, shown_mathematics
from clinedu.checker.reading.cleaning import LONGEST, cleaned
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import CONNECTIVES, EQUALITIES, Statement, chained
from clinedu.checker.reading.text import Text
from clinedu.checker.reading.tokens import Token
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.checker.values.point import is_rough, value_at
from clinedu.checker.values.work import WORK
from clinedu.errors import counted

_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_TIMES = {"hour": "h|hrs?|hours?", "day": "days?", "week": "wks?|weeks?", "month": "months?", "year": "yrs?|years?"}
_PRECISION = r"\d ?(?:s\.? ?f|d\.? ?p|sig\.? ?fig\w*|significant figures?|decimal places?)\.?"
_UNIT = r"(?:mm ?Hg|mm|cm|[km]g|m[lL]|mmol)(?:/[A-Za-z]+)?"
_RESPELLINGS = [
    (rf"(?<=[\d%]) *(?: to |, |\((?:to )?){_PRECISION}\)?", ""),
    (r"(?<=[\d)]) ?x ?(?=[\d(])", "*"),
    (r"(?<=\d) ?per ?cent\b", "%"),
    (r"(?<=\d)(?:\.\.\.|…|\\[lc]?dots)(?!\s*\d)", ""),
    (r"(?<=\d)\s*/\s*(10+|1,000) +(?=[A-Za-z]{3})", r" per \1 "),
    (rf"(?<=\d)(?:\\[, ]| )*(?:\\(?:text|mathrm)\{{ ?)?{_UNIT}\}}?(?![A-Za-z])", " units"),
    (r"(?<=\d) ?(?:h|hrs?)\b", " hours"),
    (r"(?<=\d) y\b", " years"),
    (r"(?<=\d) ?/ ?(?=hour|day|week|month|year|yr|person|patient)", " per "),
    (r"\b(min|max)(?= +[-.\d])", r"\1imum"),
    (r"(?<![\w)\]])(?:~|∼|\\sim)(?=\s*[-.\d])", ""),
    (r"(?<=\d)\{,\}(?=\d{3})|(?<=\d)\\,(?=\d{3})", ""),
]


class Entry(NamedTuple):
    """One typed number. `unit` is the place value of its last figure, or 0 if it is not a plain decimal."""

    node: Node
    value: float
    unit: float
    label: str = ""


Rows = list[list[Entry]]


def as_rows(value: Any) -> list[list[Any]]:
    """A number, a vector or a table as a list of rows."""
    value = value.to_numpy() if hasattr(value, "to_numpy") else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return [[value]]
    nested = any(isinstance(row, list | tuple) or getattr(row, "ndim", 0) for row in value)
    return [as_rows(row)[0] for row in value] if nested else [[as_rows(cell)[0][0] for cell in value]]


def entry_of(node: Node) -> Entry:
    """The value of a tree that has no symbols."""
    if names := sorted(tree.used_names(node)):
        raise Unreadable(
            f"A number is wanted, but this has the symbol {printing.plain_name(names[0])}.", cause="stray symbol"
        )
    if tree.holds(node, "pm", "list", "mat", "law") or tree.is_condition(node):
        raise Unreadable("Give one number here, without ± or a range.", cause="rivals")
    value = value_at(node, {}, work=WORK / (2 if is_rough(node) else 20))
    if not math.isfinite(value):
        raise Unreadable(f"{printing.text(node)} has no finite real value.")
    # A plain decimal may carry a sign, a per cent sign or a power of ten.
    digits = node
    while digits.op == "neg" or (
        digits.op in ("mul", "div")
        and re.fullmatch(r"100|10\^\(?-?\d+\)?", printing.text(digits.args[-1]))
        and not digits.args[2:]
    ):
        digits = digits.args[0]
    if digits.op != "num":
        return Entry(node, value, 0)
    typed = Decimal(digits.text)
    scale = abs(value / float(typed)) if float(typed) else 1
    return Entry(node, value, scale * 10.0 ** max(-300, int(typed.as_tuple().exponent)))


def agree(first: Entry, second: Entry) -> bool:
    """Whether two numbers are equal, but for rounding in either. Rounded figures in a sum are allowed 5%."""
    rounded = any("." in part.text for entry in (first, second) if not entry.unit for part in tree.walk(entry.node))
    slack = max(first.unit, second.unit, (0.05 if rounded else 1e-9) * abs(first.value))
    return abs(first.value - second.value) <= slack


def read_numbers(answer: Any, shape: tuple[int, int] | None, asked: Asked = answers.ANY) -> Rows:
    """The rows of numbers in an answer, arranged in `shape` if that is known. Rivals for one number share its row."""
    if not isinstance(answer, str):
        cells = as_rows(answer)
        if sum(map(len, cells)) > LONGEST:
            raise LimitReached(f"it has more than {LONGEST:,} entries")
        return _arranged(
            [[entry_of(answers.read(cell, Notation(), asked).node) for cell in row] for row in cells], shape
        )
    text = cleaned(answer, lines=True)
    for pattern, spelling in _RESPELLINGS:
        text = re.sub(pattern, spelling, text)
    if re.search(r"\d·\d", text):
        raise Unreadable("A raised dot could be a product or a decimal point. Use * or a full stop.")
    if shape == (1, 1):
        return [_single(text, asked)]
    if shape == (1, 2) and (ends := re.fullmatch(r"(\D*[\d.]+%?)(?:[-–]| [-–] )([\d.]+%?\D*)", text)):
        text = f"{ends[1]}, {ends[2]}"
    return _arranged(_table(text, asked), shape)


def _single(typed: str, asked: Asked) -> list[Entry]:
    if not re.search(r"\d", typed):
        typed = re.sub(rf"(?i)\b({'|'.join(_COUNTS)})\b", lambda word: str(_COUNTS.index(word[0].lower())), typed)
    typed = re.sub(r"\bper (\d+),(\d{3})", r"per \1\2", typed)
    if re.fullmatch(r"[^\d,]*(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))[^\d,]*", typed):  # it cannot be marking thousands
        typed = typed.replace(",", ".")
    text = Text(typed, Notation(), lines=True)
    _require_units(typed, asked)
    found = [statement for statement in chained(text.statements) if statement.words[-1:] != ["per"]]
    stated = [statement for statement in found if statement.is_asserted]
    stated = stated or [s for s in found if s.role != "definition"] or found
    stated = [s for s in stated if any(token.kind in ("num", "const") for token in s.sides[-1])] or stated
    if not stated:
        raise Unreadable("There is no number in this." if typed.strip() else "Nothing was typed.")
    objections = [_objection(text, statement, asked) for statement in stated]
    sound = [statement for statement, objection in zip(stated, objections, strict=True) if not objection]
    if not sound:
        raise Unreadable(objections[-1], cause="label")
    last = _chain(text, sound[-1], asked)
    rivals = []
    for other, following in zip(sound, sound[1:], strict=False):
        is_working = following.joiner == "=>" or CONNECTIVES & set(following.words)
        if following.role != "alternative" and (is_working or (other.signs and _label(text, other) != last.label)):
            continue
        if not agree(entry := _chain(text, other, asked), last):
            if following.role != "alternative":
                raise Unreadable("There is more than one number here. Give the one that is asked for.", cause="rivals")
            rivals.append(entry)
        elif 0 < entry.unit < last.unit:
            last = entry
    return [*rivals, last]


def _require_units(text: str, asked: Asked) -> None:
    """Query a unit of time, or a "per 100", other than the question's."""
    stated = f"{asked.unit or asked.prompt}".lower()
    wanted = [unit for unit, pattern in _TIMES.items() if re.search(rf"\b(?:{pattern})\b", stated)]
    for unit, pattern in _TIMES.items():
        if wanted and unit not in wanted and re.search(rf"\d\s*(?:{pattern})\b", text):
            raise Unreadable(f"This is in {unit}s. Give it in the question's units.", cause="units")
    for scale in re.findall(r"\bper (\d+)", text):
        if asked.prompt and not re.search(
            rf"\b{scale}\b", f"{asked.prompt} {asked.unit} {' '.join(asked.scales)}".replace(",", "")
        ):
            raise Unreadable(f"This is per {scale}. Give it in the question's units.", cause="units")


def _label(text: Text, statement: Statement) -> str:
    left = statement.sides[0] if statement.signs else []
    is_number = not any(token.kind in ("name", "fault") and token.text not in _FUNCTIONS for token in left)
    return "" if is_number else text.spelt(left)


_FUNCTIONS = ("e", "pi", "exp", "log", "ln", "sqrt", "Phi", "phi", "pnorm", "dnorm", "qnorm")


def _objection(text: Text, statement: Statement, asked: Asked) -> str:
    label = _label(text, statement)
    if objection := asked.objection(text.spelt(statement.lead), text.notation, in_words=True):
        return objection
    if re.match(r"1\s*[-−]", label) and not asked.is_own(label) and "one minus" not in asked.prompt:
        return f"The left side, {label[:60]}, is more than a name for the result. Give what is asked for alone."
    # A part that gives its number no name is often the value of an earlier part's result.
    return (asked if asked.own else replace(asked, taken=())).objection(label, Notation())


def _chain(text: Text, statement: Statement, asked: Asked) -> Entry:
    """The value of ``rate = 35/1.6 = 21.9``, in which every link that can be worked out must hold."""
    wording.require_harmless(statement, number=True)
    *steps, last = statement.sides
    signs = [sign.kind for sign in statement.signs]
    if steps and signs[-1] in ("<", ">") and signs[0] in EQUALITIES and len(steps) > 1:  # "= 0.03 < 0.05"
        (*steps, last), signs = steps, signs[:-1]
    is_bound = len(signs) == 1 and asked.takes_bound(signs[0])
    if any(sign not in EQUALITIES for sign in signs) and not is_bound:
        raise Unreadable("Give the number itself, and not an inequality.")
    entries = _with_remark(text, last)
    data = {name: text_number(value) for name, value in asked.data.items()}
    for side in reversed([side for side in steps if len(side) != 1 or side[0].kind == "num"]):  # a lone name is a label
        try:
            entries.insert(0, entry_of(tree.substituted(text.tree(side), data)))
        except Unreadable:  # a label, or a formula
            continue
    for before, after in zip(entries, entries[1:], strict=False):
        if not agree(before, after):
            shown = f"{printing.text(before.node)} comes to {before.value:.4g}, and not to {printing.text(after.node)}"
            raise Unreadable(f"{shown}. Mend that step, or give one number.", cause="chain")
    decimals = [entry for entry in entries if entry.unit and entries[-1].unit]
    best = min(reversed(decimals), key=lambda entry: entry.unit) if decimals else entries[-1]
    return best._replace(label=_label(text, statement) or text.spelt(statement.lead))


def text_number(value: str) -> Node:
    """The tree of a decimal, which may be negative."""
    return tree.neg(tree.num(value[1:])) if value.startswith("-") else tree.num(value)


def _with_remark(text: Text, side: list[Token]) -> list[Entry]:
    """One number, or two where a bracket after it says the same again, as in ``0.819 (82%)``."""
    opener = 2 if side[1:2] and side[1].kind == "%" else 1
    if (
        side[opener:]
        and side[0].kind == "num"
        and side[opener].kind == "("
        and side[-1].kind == ")"
        and side[opener - 1].end < side[opener].start
    ):
        first, second = entry_of(text.tree(side[:opener])), entry_of(text.tree(side[opener:]))
        if agree(first, second):
            return [second, first]
        if "." in side[0].text:
            raise Unreadable("Is the bracket at the end a factor or a remark? Put * before it, or leave it out.")
    return [entry_of(text.tree(side))]


def _pieces(text: str, separator: str) -> list[str]:
    """The stretches between the matches of a pattern that lie outside all brackets."""
    found, depth, start = [], 0, 0
    for match in re.finditer(rf"(?P<cut>{separator})|(?P<open>[(\[{{])|(?P<shut>[)\]}}])", text):
        if match["cut"] is not None and depth == 0:
            found.append(text[start : match.start()])
            start = match.end()
        depth += bool(match["open"]) - bool(match["shut"])
    return [piece.strip() for piece in (*found, text[start:]) if piece.strip()]


def _unwrapped(text: str) -> str:
    text = text.strip(" \t\r\n|,.") if not re.match(r"\s*\.\d", text) else text.strip().rstrip("|,.")
    while text[:1] in ("(", "[", "{") and len(_pieces(text + "|0", r"(?<=[)\]}])(?=.)")[0]) == len(text):
        text = text[1:-1].strip()
    return text


def _table(text: str, asked: Asked) -> Rows:
    if ";" in text and "." not in text and re.search(r"(?<!\d)0,\d", text):
        raise Unreadable("Use a point for decimals, and a space after each comma between numbers.")
    text = re.sub(r"\\(?:begin|end)\{\w*matrix\}|\\left|\\right|(?:np\.)?array(?=\()|\bc(?=\()|\$|\\[()\[\]]", "", text)
    text = re.sub(r"\\[,;! ]|\\q?quad", " ", text.replace("\\\\", ";"))
    text = re.sub(r"(?:<=?|≤|\\leq?)\s*\\?[A-Za-zα-ω_]+\s*(?:<=?|≤|\\leq?)", ",", text)
    heading, names = _pieces(text, r"=|:|∈|\\in\b|\bis\b|\bare\b|\bfrom\b|\bbetween\b"), []
    if len(heading) == 2 and (heading[1][0] in "([" or not labels.quantities(heading[0])):
        text, names = heading[1], _pieces(_unwrapped(heading[0]), ",| and ")
    if re.search(r"±|\\pm|\+/?-", text) and re.search(r"interval|ends|limits", asked.prompt):
        ends = [entry_of(node) for node in tree.with_each_sign(answers.read(text, Notation()).node)]
        return [sorted(ends, key=lambda entry: entry.value)]
    lines = _pieces(_unwrapped(text), r"[;\n]|(?<=\]),|(?<=\]) +(?=\[)|(?<=\)),(?=\s*\([^()]*,)")
    between = r"[,&|\t]| (?:to|and) |(?<=[0-9%])[ \t]+(?=[-−]?\.?[0-9])"
    cells = [_pieces(_unwrapped(line), between) for line in lines if not re.fullmatch(r"[-|: ]+", line)]
    if sum(map(len, cells)) > 400:
        raise LimitReached("it has more than 400 entries")
    rows = [[_cell(cell, asked) for cell in row if re.search(r"\d|\b(?:e|pi)\b", cell)] for row in cells]
    rows = [row for row in rows if row]
    entries = [entry for row in rows for entry in row]
    if len(names) == len(entries) > 1:
        entries = [entry._replace(label=name) for entry, name in zip(entries, names, strict=True)]
    return [_in_order(entries, asked)] if len(entries) > 1 and all(entry.label for entry in entries) else rows


def _cell(text: str, asked: Asked) -> Entry:
    entry, *rivals = _single(text, Asked(unit=asked.unit))
    if rivals:
        raise Unreadable("Give one number for each entry.", cause="rivals")
    return entry


def _in_order(entries: list[Entry], asked: Asked) -> list[Entry]:
    """Labelled entries, in the order in which the question asks for them."""
    clauses = " ".join(asked.clauses)
    named = [labels.quantity_of(entry.label) for entry in entries]
    orders: list[tuple[Sequence[str | None], Sequence[str | None]]] = [
        (named, ["lower end", "upper end"]),
        (named, labels.quantities(re.sub(r"\$[^$]*\$", "", clauses))),
        ([labels.key_of(e.label) for e in entries], [labels.key_of(latex) for latex in shown_mathematics(clauses)]),
    ]
    for given, wanted in orders:
        if len(set(given)) == len(given) and set(given) <= set(wanted):
            return [entries[k] for k in sorted(range(len(given)), key=lambda k: wanted.index(given[k]))]  # noqa: B023
    patterns = {re.sub(r"-?\d+", "", entry.label) for entry in entries}
    numbers = [tuple(map(int, re.findall(r"-?\d+", entry.label))) for entry in entries]
    if len(patterns) == 1 and len(set(numbers)) == len(entries):  # such as w_5 and w_6
        return [entry for _, entry in sorted(zip(numbers, entries, strict=True))]
    raise Unreadable(
        "These labels do not say which entry is which. Give the numbers alone, in the order asked for.", cause="label"
    )


def _arranged(rows: Rows, shape: tuple[int, int] | None) -> Rows:
    """A vector may be typed as a row or a column, and a table as one row."""
    if shape is None:
        return rows
    lengths, (height, width) = [len(row) for row in rows], shape
    flat = len(rows) == 1 or (height == 1 and set(lengths) == {1})
    if lengths != [width] * height and not (flat and sum(lengths) == height * width):
        wanted = counted(width, "number") + (f" in each of {height} rows" if height > 1 else "")
        raise Unreadable(
            f"Expected {wanted}, but found {' and '.join(map(str, lengths[:6])) or 0}. "
            "Separate numbers with commas, and rows with semicolons or new lines.",
            cause="count",
        )
    entries = [entry for row in rows for entry in row]
    return [entries[k : k + width] for k in range(0, len(entries), width)]
