"""The symbols of an answer, matched to the question's. A harmless other spelling is read, and any other is queried."""

from collections.abc import Collection
from difflib import get_close_matches

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.labels import head_of, key_of
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import tree
from clinedu.checker.trees.conventions import mean_of
from clinedu.checker.trees.names import GREEK, base_of, joined, letters, matching, parts, reindexed, unaccented
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, Node, minus, sym

LOOKALIKES = {
    "u": "mu", "Psi": "psi", "Lambda": "lambda", "Theta": "theta", "o": "sigma", "B": "beta", "w": "omega",
    "v": "nu", "p": "rho", "sd": "sigma", "lam": "lambda", "sig": "sigma", "th": "theta",
}  # fmt: skip
"""What students type in place of a letter that their keyboard lacks."""

_CONSTANTS = ("const", "constant", "constants", "cst", "C", "c", "K", "k")


def unknown_names(node: Node, notation: Notation) -> list[str]:
    """The names in a tree to which the question gives no meaning."""
    indices = {*notation.limits, *notation.setting.ranges}
    entries = (name for name in tree.used_names(node) if base_of(name) not in notation.arrays)
    unknown = (name for name in entries if not notation.knows(name) and name not in indices)
    return sorted(name for name in unknown if not (notation.arrays and base_of(name) == "I"))


def without_constant(node: Node, notation: Notation, asked: Asked) -> Node:
    """The tree without a "+ const", or any term or factor that may be left out and is in the text's other symbols."""

    def is_constant(part: Node) -> bool:
        unknown, inner = unknown_names(part, notation), part.args[0] if part.op == "neg" else part
        if inner.op == "sym" and inner.text in _CONSTANTS:
            return bool(unknown)
        has_parameter = any(base_of(name) in map(base_of, asked.parameters) for name in tree.used_names(part))
        is_shown = all(name == "n" or any(matching(s, name) is not None for s in asked.shown or ()) for name in unknown)
        return bool(unknown and asked.parameters) and is_shown and not has_parameter

    pieces = {"constant": tree.terms(node), "factor": tree.factors(node)}.get(asked.up_to or "", ())
    kept = [part for part in pieces if not is_constant(part)]
    return node if not kept else tree.add(*kept) if asked.up_to == "constant" else tree.mul(*kept)


def _written_out(node: Node, notation: Notation) -> Node:
    """A sum over j of π_j, term by term, where the question has only π_1 and π_2."""

    def change(part: Node) -> Node:
        members = [n for n in unknown_names(part, notation) if letters(n) == (part.text,)] if part.op == "sum" else []
        count = 0
        while members and count < 9 and notation.knows(reindexed(members[0], {part.text: count + 1})):
            count += 1
        if count < 2 or part.args[1] != ONE or (part.args[2].op == "num" and part.args[2].text != str(count)):
            return part
        return tree.add(*(tree.with_indices(part.args[0], {part.text: str(k + 1)}) for k in range(count)))

    return tree.rebuilt(node, change)


def respelt(node: Node, notation: Notation, asked: Asked, own: Collection[str] = ()) -> Node:
    """The tree in the question's own symbols. `own` are those that the student has defined.

    In a part of a question, a symbol that has no meaning there is queried.
    """
    if asked.aliases:
        node = _renamed(node, {name: Node("", (), other) for name, other in asked.aliases.items()})
    if asked.shown is not None and "_i" not in asked.prompt and not tree.holds(node, *tree.OVER_AN_INDEX):
        # One patient's t_i, in a part that calls it t
        single = [n for n in tree.used_names(node) if n.endswith("_i") and notation.knows(n) and notation.knows(n[:-2])]
        node = _renamed(node, {name: Node("", (), name[:-2]) for name in single if notation.is_variable(name[:-2])})
    if set(unknown_names(node, notation)) <= set(own):
        return node
    node = _written_out(node, notation)
    unknown = [name for name in unknown_names(node, notation) if name not in own]
    summed = {part.text for series in tree.walk(node) if series.op in tree.OVER_AN_INDEX for part in tree.walk(series)}
    meanings = {name: _meaning(name, notation, asked, name in summed) for name in unknown}
    used = tree.used_names(node)
    node = _renamed(
        node, {name: new for name, new in meanings.items() if new and not (new.text in used and "hat" in name)}
    )
    for name in unknown_names(node, notation):
        if name not in own and (question := _query(name, node, notation, asked)):
            raise Unreadable(question, cause="stray symbol")
    return node


def _renamed(node: Node, meanings: dict[str, Node]) -> Node:
    """A meaning with no op is another name. One that is "not" is one minus the function of that name."""

    def change(part: Node) -> Node:
        meaning = meanings.get(part.text) if part.op in ("sym", "call", "diff") else None
        if meaning is None:
            return part
        if meaning.op == "not":
            return minus(ONE, part._replace(text=meaning.text))
        return part._replace(text=meaning.text) if not meaning.op else meaning if part.op == "sym" else part

    return tree.rebuilt(node, change)


def _meaning(name: str, notation: Notation, asked: Asked, summed: bool) -> Node | None:
    base, subscript, mark = parts(name)
    letter, accent = unaccented(base)
    if mark:
        plain = asked.aliases.get(joined(base, subscript), joined(base, subscript))
        if not notation.knows(plain):
            return None
        if plain in asked.updated:  # the old iterate is then a quantity of its own
            return Node("", (), plain if mark == "new" else joined(plain, "", "old"))
        is_computed = bool(letters(plain)) and asked.shown is not None
        return Node("", (), plain) if mark == "old" or (mark == "new" and is_computed) else None
    if asked.shown is None:
        return None
    plain = joined(letter, subscript)
    if accent == "bar" and not subscript and (family := notation.family(letter)):
        return mean_of(sym(family), family[-1], *notation.limits_of(family[-1]))
    if accent == "bar" and letter == "F" and notation.is_function(plain):
        return Node("not", (), plain)
    if accent == "hat" and notation.knows(plain):
        is_found_here = key_of(plain) in {head_of(key_of(other)) for other in (*asked.own, *asked.taken)}
        return Node("", (), plain) if plain in asked.terms or not (is_found_here or name in asked.shown) else None
    if subscript == "i" and not summed and notation.knows(base) and name not in asked.shown:
        return Node("", (), base)  # one patient's t_i, where the question calls it t
    same_but_for_case = [
        other for other in notation.variables if parts(other)[0] == base and other.lower() == name.lower()
    ]
    return Node("", (), same_but_for_case[0]) if len(same_but_for_case) == 1 and name not in asked.shown else None


def _query(name: str, node: Node, notation: Notation, asked: Asked) -> str:
    """What to ask about a name that the question lacks. `check` asks only where it is not plainly a variable."""
    shown, (base, _, mark) = plain_name(name), parts(name)
    stand_in = LOOKALIKES.get(name, "")
    is_stand_in = stand_in in (*notation.variables, *notation.applied) and stand_in not in tree.used_names(node)
    letter = unaccented(base)[0]
    if is_stand_in or (name == "Psi" and "psi" in notation.arguments):
        return f"There is no {name} here. If you mean {plain_name(stand_in)}, type {stand_in}."
    if asked.shown is None:
        if name == "x" and any(sym("x") in part.args[1:-1] for part in tree.walk(node) if part.op == "mul"):
            return "There is no x here. If you mean times, type *."
        if len(letter) <= 2 or letter in GREEK:
            return ""
    elif mark == "old" and joined(*parts(name)[:2]) in asked.updated:
        return ""
    elif key_of(name) in asked.own_keys:
        return f"{shown} is what this part asks for. Write it out in the question's symbols."
    elif any(matching(other, name) is not None for other in asked.shown) or key_of(name) in map(key_of, asked.taken):
        return f"This part cannot mark an answer in terms of {shown}. Write that out."
    return (
        f"{shown if letter in GREEK or len(letter) == 1 else f'“{name}”'} is not one of this question's symbols. "
        + (_suggestion(name, notation, asked) or "Write it out, or say what it stands for with “where”.")
    )


def _suggestion(name: str, notation: Notation, asked: Asked) -> str:
    """Only a symbol that the question's text shows is ever suggested, so nothing of the answer leaks."""
    known = sorted(other for other in (*notation.variables, *notation.functions) if other not in asked.aliases)
    known = [other for other in known if asked.shown is None or other in asked.shown]
    base = unaccented(base_of(name))[0]
    if name == "x":
        return "If you mean times, type *."
    if name.endswith("_2") and base in known:
        return f"For a square, write {base}^2."
    close = [other for other in known if other.lower() == name.lower()]
    close = close or [other for other in known if base_of(other) == base or (len(name) > 1 and other.startswith(name))]
    close = close or get_close_matches(name, known, n=1, cutoff=0.65)
    if close:
        return f"Did you mean {' or '.join(close[:3])}?"
    return f"It has {', '.join(map(plain_name, known))}." if 0 < len(known) <= 12 else ""
