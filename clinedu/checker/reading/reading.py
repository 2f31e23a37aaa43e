"""A whole answer as a tree: its wrapping dropped, its left side checked, and its own definitions put in."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.parser import parse
from clinedu.checker.reading.tokens import Scanner, normalised
from clinedu.checker.reading.vocabulary import SPELLINGS
from clinedu.checker.trees import tree
from clinedu.checker.trees.domains import Domain
from clinedu.checker.trees.setting import Setting, domains_of
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.errors import InputError

LONGEST = 2000
Span = tuple[int, int]
_EQUALS = r"(?<![<>!=:])(?::?==?|≈|∝|\\(?:approx|propto|equiv)(?![A-Za-z]))"
_WHERE = r"[,;]?(?:\s|\\[,; ]|\\q?quad)*(?<![A-Za-z])(?<!np\.)(?:where|with)(?![A-Za-z])"
_AND = r"(?:[,;]|(?<![A-Za-z])and(?![A-Za-z])|\n)+(?:\s*and(?![A-Za-z]))?"
_MOMENT = r"\s*(?:E|Var|var|P|Pr|\\Pr|se|SE|sd)\s*(?:\\left)?\s*[(\[].*[)\]]\s*"
SLOPE = r"-?(?:(?:[dt]?frac)?(?:partial|∂|d)(?:\^2)?(?:[lLQUmv]|logL)/?(?:partial|∂|d)[\w^∂]+|[lLQ]['′’]+\([\w,]+\))"
_ESCAPED = {
    "\a": ("a", ""),
    "\b": ("b", ""),
    "\f": ("f", ""),
    "\v": ("v", ""),
    "\t": ("t", "(?=heta|au(?![a-z])|imes|anh?(?![a-z])|ext|frac|ilde|herefore)"),
    "\r": ("r", "(?=ight|ho(?![a-z])|vert|floor|ceil|m(?![a-z]))"),
    # A line that defines u, straight after another line, is no \nu.
    "\n": ("n", r"(?=u(?![A-Za-z])|eq(?![a-z])|e +[A-Za-z0-9\\])(?!(?<=\S\n)u\s*=)"),
}


def uncommented(answer: Any) -> Any:
    """Typed text without anything from a # to the end of its line."""
    return re.sub(r"#.*", "", answer) if isinstance(answer, str) else answer


def cleaned(text: str, *, lines: bool = False) -> str:
    r"""The text as it was meant, with what is only wrapping blanked out, so that positions stay put.

    LaTeX in an ordinary Python string arrives with the \t of \theta turned into a tab, and so on. In text
    that has `lines`, a newline is always a newline.
    """
    if len(text) > LONGEST:
        raise LimitReached(f"it is longer than {LONGEST:,} characters")
    for character, (letter, before) in _ESCAPED.items():
        if character in text and not (lines and character == "\n"):
            text = re.sub(character + before, rf"\\{letter}", text)
    text = re.sub(
        r"\$|\\[()\[\]]|(?<!&)&(?=\s*=)|`|\\(?:begin|end)\{(?:align|equation)\w*\*?\}", _blank, normalised(text)
    )
    text = re.sub(r"(?<!\.)[.;](?=\s*$)", " ", text)
    text = re.sub(
        r"(?<=[A-Za-zΑ-Ωα-ω])(\^(?:\d|\{\d\})|²)(_(?:[0-9ijk](?![A-Za-z0-9])|\{\w+\})|[₀-₉ᵢⱼ])", r"\2\1", text
    )  # σ^2_1
    boxed = re.fullmatch(r"(\s*\\boxed\s*\{)(.*)\}\s*", text, re.DOTALL)
    return _blank(boxed, 1) + boxed[2] if boxed and "=" in boxed[2] else text


def _blank(match: re.Match[str], group: int = 0) -> str:
    return " " * len(match[group])


def pieces(text: str, separator: str, span: Span | None = None) -> list[Span]:
    """The stretches between the matches of a pattern that lie outside all brackets."""
    start, end = span or (0, len(text))
    found, depth = [], 0
    pattern = re.compile(rf"(?:sum|prod|[Σ∑Π∏])_[a-z]\s*=|(?P<cut>{separator})|(?P<open>[(\[{{])|(?P<shut>[)\]}}])")
    for match in pattern.finditer(text, start, end):
        if match["cut"] is not None and depth == 0:
            found.append((start, match.start()))
            start = match.end()
        depth += bool(match["open"]) - bool(match["shut"])
    return [*found, (start, end)]


def sides(text: str, span: Span | None = None) -> list[Span]:
    """The stretches between equals signs."""
    return pieces(text, _EQUALS, span)


def name_key(left: str) -> str:
    r"""A left side without what does not change its meaning: hats, iteration marks, i and j, and spacing.

    >>> name_key(r"\hat\sigma_j^{2\,(k+1)}"), name_key("E[Y | Y > c]")
    ('sigma^2', 'E(Y|Y>c)')
    """
    key = normalised(left).translate(str.maketrans("[]²₀₁₂₃ᵢⱼ", "()\1" + "0123ij")).replace("\1", "^2")
    key = re.sub(r"\\(?:left|right|[,;! ])|[\s{}\u0302\u0303]|\\?(?:wide)?(?:hat|tilde)", "", key.replace(r"\mid", "|"))
    key = re.sub(r"[A-Za-z]+|[Α-Ωα-ω]", lambda word: SPELLINGS.get(word[0], word[0]), key).replace("\\", "")
    key = re.sub(r"\^?\((?:[kmrt]\+1|new)\)|[_^]?new|\^?\*$|'$", "", key.replace("**", "^").replace("Pr(", "P("))
    key = re.sub(r"_([0-9ij,]+)", lambda subscript: re.sub("[ij,]", "", subscript[1]), key).replace("_", "")
    return re.sub(r"^\((\w+(?:\^2)?)\)", r"\1", key)


def is_name(text: str, span: Span, notation: Notation) -> bool:
    """Whether this side only names a result, as ``m``, ``σ̂²``, ``ℓ(λ)``, ``E[Y]`` and ``dℓ/dλ`` do."""
    left = text[slice(*span)]
    key = name_key(left)
    if re.match(r"\s*\\?(?:sum|prod|int(?![a-z])|[Σ∑Π∏∫])", left):
        return False
    if re.fullmatch(_MOMENT, left) or re.fullmatch(SLOPE, key):
        return True
    match = re.fullmatch(r"(?:log|ln)?([^\W\d]\w*\u0304?)(?:\^2)?(?:\([\w,;|=^]*\))?", key)
    if not match:
        return False
    try:  # one word, and not a product of known ones such as pS
        words = [t for t in Scanner(match[1], notation).tokens() if t.kind not in ("end", "num")]
    except Unreadable:
        return False
    return (
        len(words) == 1
        and words[0].kind != "func"
        or not all(t.kind != "name" or notation.knows(t.text) for t in words)
    )


def _require_name(text: str, span: Span, notation: Notation, names: Collection[str] | None) -> None:
    left = " ".join(text[slice(*span)].split())
    if not left:
        return
    if names is None:
        if not is_name(text, span, notation):
            raise Unreadable(f"The left side, {left}, is more than a name. Give the final expression alone.")
        return
    key, known = name_key(left), {name_key(name) for name in names}
    head = re.sub(r"\([\w,;]*\)$", "", key)
    if not names and is_name(text, span, notation) and not has_meaning(head, notation):
        return
    if key not in known and (re.fullmatch(_MOMENT, left) or head not in known):
        asked = f"This part asks for {next(iter(names))}. " if names else ""
        raise Unreadable(f"{asked}Is that what your left side, {left}, means? If so, give the right side alone.")


def has_meaning(key: str, notation: Notation) -> bool:
    """Whether a left side is one of the question's own symbols, or its square or log."""
    bare = re.sub(r"^(?:log|ln)|\^2$", "", key)
    return bare in {name_key(name) for name in (*notation.variables, *notation.functions)}


def right_side(text: str, span: Span | None, notation: Notation, names: Collection[str] | None) -> Span:
    """What follows the last equals sign. Everything before it must only name the result."""
    *lefts, right = sides(text, span)
    for left in lefts:
        _require_name(text, left, notation, names)
    return right


def own_definitions(text: str, notation: Notation) -> tuple[Span, Notation, Setting]:
    """Split off a "where r = ..." clause. Returns the rest, the notation that knows r, and r's meaning."""
    main, *clauses = pieces(text, _WHERE) if "w" in text else [(0, len(text))]
    own = Setting()
    if not clauses:
        return main, notation, own
    notation = notation.copy()
    spans = [span for clause in clauses for span in pieces(text, _AND, clause) if text[slice(*span)].strip()]
    equations = [sides(text, span) for span in spans]
    if not equations or any(len(equation) != 2 for equation in equations):
        raise Unreadable("After 'where', define each symbol, as in: where r = a/b, s = a + b.")
    lefts = [_declare(text[slice(*left)], notation) for left, _ in equations]
    for left, (_, right) in zip(lefts, equations, strict=True):
        own.define(left, parse(text, notation, *right))
    return main, notation, own


def _declare(left: str, notation: Notation) -> Node:
    """Read the ``z`` or ``S(t)`` on the left of a definition, and make the notation know it."""
    head, bracket, rest = left.strip().partition("(")
    word = re.match("[A-Za-z]*", head)
    alone = Notation(variables={word[0]: True} if word and word[0] else {})
    tokens = Scanner(head, alone).tokens()
    name = tokens[0].text
    if len(tokens) != 2 or tokens[0].kind not in ("name", "const", "func"):
        raise Unreadable(f"Only a name, or a function such as g(x), can be defined; {left.strip()} is neither.")
    if not bracket:
        notation.functions.pop(name, None)
        notation.variables[name] = True
        return tree.sym(name)
    args = tuple(parse(argument, Notation()) for argument in rest.removesuffix(")").split(","))
    if any(arg.op != "sym" for arg in args):
        raise Unreadable(f"The arguments in {left.strip()} must be names.")
    notation.variables.pop(name, None)
    notation.functions[name] = len(args)
    return Node("call", args, name)


def _on_one_line(text: str) -> str:
    """Definitions on the lines above an answer, as one would write them in Python, moved to a "where" clause."""
    if "\n" not in text.strip() or len(text) > LONGEST:
        return text
    text = text.strip()
    breaks = r"(?<![-+*/^=,\\&\s])[ \t\r]*\n(?!\s*(?:[-+*/^=&]|where|with|and))\s*"
    *above, last = (text[slice(*span)] for span in pieces(text, breaks))
    if above and all(re.match(r"[\w\\{}]+(?:\([\w, ]+\))?\s*=", line) and len(sides(line)) == 2 for line in above):
        return f"{last} where {', '.join(above)}"
    if above and not re.search(r"[\\\a\b\f\v$]|\nu|where", text):  # LaTeX may break its lines anywhere
        raise Unreadable("There is more than one line here. Give one expression, after any definitions that it uses.")
    return text


def _with_where(text: str) -> str:
    """An answer followed by ", q = 1 - p", with the "where" that was left out."""
    (_, end), *rest = pieces(text, r"[,;](?:\s|\\[,; ]|\\q?quad)*(?=[\w\\{}]+\s*=)") if "=" in text else [(0, 0)]
    return f"{text[:end]} where {text[rest[0][0] :]}" if rest and len(pieces(text, _WHERE, (0, end))) == 1 else text


def read(answer: Any, notation: Notation, names: Collection[str] | None = None) -> Node:
    """The tree of typed text, a number or a sympy object.

    `names` are the left sides that the answer may have. None allows any that is only a name, and an empty
    list any such that the question does not use.
    """
    if isinstance(answer, Node):
        return answer
    if answer is None or answer is Ellipsis:
        raise Unreadable("Nothing was typed.")
    if isinstance(answer, int | float) and not isinstance(answer, bool):
        if isinstance(answer, int) and answer.bit_length() > 3 * LONGEST:
            raise LimitReached(f"it is longer than {LONGEST:,} characters")
        if answer != answer:
            raise Unreadable("This is not a number.")
        answer = str(answer)
    if not isinstance(answer, str):
        return _from_sympy(answer, notation, names)
    typed = cleaned(
        _on_one_line(re.sub(r"(?m)^\s*∴|(?<=\w )<-(?= )", lambda m: "=" * ("<" in m[0]), uncommented(answer)))
    )
    text = _with_where(typed)
    main, notation, own = own_definitions(text, notation)
    node = parse(text, notation, *right_side(text, main, notation, names))
    expanded = own.expanded(node)
    if text != typed and expanded == node:
        raise Unreadable("There are two statements here. Give one expression, and then any definitions that it uses.")
    return expanded


def _from_sympy(answer: Any, notation: Notation, names: Collection[str] | None) -> Node:
    from clinedu.checker.trees.from_sympy import from_sympy

    if getattr(answer, "is_Equality", False):
        left = str(answer.lhs)
        _require_name(left, (0, len(left)), notation, names)
        answer = answer.rhs
    try:
        return from_sympy(answer)
    except InputError as error:
        raise Unreadable(str(error)) from None


def authored(what: str, expression: Any, notation: Notation, *, condition: bool = False) -> Node:
    """Read one of the question's own expressions, learning its names. A fault in it is the author's."""
    try:
        if not condition:
            node = read(expression, notation)
        elif isinstance(expression, str):
            node = parse(cleaned(expression), notation, condition=True)
        else:
            from clinedu.checker.trees.from_sympy import from_sympy

            node = from_sympy(expression)
    except Unreadable as error:
        raise InputError(f"{what} cannot be read. {error}") from None
    notation.learn(node)
    return node


def notation_for(
    assume: Mapping[Any, Any] | None = None,
    define: Mapping[Any, Any] | None = None,
    given: Iterable[Any] = (),
    indices: Mapping[str, tuple[Any, Any]] | None = None,
    *,
    sources: Iterable[Any] = (),
) -> Notation:
    """The notation that a question declares. Sympy objects among `sources` add their symbols' domains."""
    notation = Notation(Setting(domains_of(assume)))
    setting, define = notation.setting, dict(define or {})
    for name, domain in setting.domains.items():
        if domain.is_function:
            notation.functions[name] = None
        else:
            notation.variables[name] = True
    objects = [source for source in (*sources, *define.values()) if hasattr(source, "atoms")]
    if objects:
        from clinedu.checker.trees.from_sympy import implied_domains

        implied = implied_domains(*objects)
        setting.domains |= {name: Domain(kind) for name, kind in implied.items() if not setting.declared(name)}
    for index, limits in (indices or {}).items():
        low, high = (authored(f"A limit of {index}", limit, notation) for limit in limits)
        setting.ranges[str(index)] = (low, high)
    try:
        lefts = [_declare(cleaned(str(left).replace("[", "_{").replace("]", "}")), notation) for left in define]
    except Unreadable as error:
        raise InputError(str(error)) from None
    for left, right in zip(lefts, define.values(), strict=True):
        local = {arg.text for arg in left.args} - set(notation.variables)
        setting.define(left, authored(f"The definition of {left.text}", right, notation))
        for name in local:
            notation.variables.pop(name, None)
    for condition in [given] if isinstance(given, str) else given:
        setting.constrain(authored("A condition in `given`", condition, notation, condition=True))
    return notation


def note_letters(notation: Notation, *texts: Any) -> None:
    """Record the letters that stand alone in these texts."""
    for text in texts:
        if isinstance(text, str):
            notation.letters.update(re.findall(r"(?<![A-Za-z\\_])[A-Za-z](?![A-Za-z])", text[:LONGEST]))


def relate_functions(notation: Notation, *nodes: Node) -> None:
    """Where two of f, F and S appear undeclared, make them one distribution's density, cdf and survival."""
    parts = [part for node in nodes for part in tree.walk(node)]
    calls = {p.text for p in parts if p.op == "call" and tree.split(p.text)[0] in ("f", "F", "S")}
    calls = {name for name in calls if not notation.setting.declared(name)}
    if len({name[0] for name in calls}) > 1:
        line = "" if any(part.op == "int" and part.args[1] == tree.ZERO for part in parts) else "real_"
        kinds = {"f": "density", "F": "cdf", "S": "survival"}
        notation.setting.domains |= {name: Domain(line + kinds[name[0]]) for name in calls}
