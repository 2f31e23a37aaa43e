"""The verdicts on a whole written solution."""

from collections.abc import Iterator
from typing import Any

from clinedu.errors import InputError
from clinedu.solutions.claims import Claim
from clinedu.solutions.reader import Reader
from clinedu.solutions.result import Solution

LONGEST = 60_000


def claims_in(text: str, model: Any = None) -> Iterator[Claim]:
    """The claims of `check_solution`, each as soon as it has been judged."""
    if not isinstance(text, str):
        raise InputError(f"Give the solution as text; got {type(text).__name__}.")
    if len(text) > LONGEST:
        raise InputError(f"This has {len(text):,} characters, and the limit is {LONGEST:,}. Check it in parts.")
    return Reader(text.replace("\r\n", "\n"), model).claims()


def check_solution(text: str, model: Any = None) -> Solution:
    r"""Check every claim in a written solution, as a marker would, from the top.

    Each relation sign is a claim. It is confirmed, taken as a definition or a hypothesis, found wrong, credited as
    following from an earlier slip, or left unchecked. A claim is called wrong only if every reasonable reading of it
    fails. Prose is not judged.

    Parameters
    ----------
    text
        Markdown, LaTeX or plain text, of up to 60,000 characters.
    model
        A `Model`, or its text. Without one, lines such as ``X_i ~ Poisson(mu)`` in the solution serve.

    Examples
    --------
    >>> marked = check_solution('''
    ... Let l = d log(lambda) - lambda T.
    ... Then dl/dlambda = d/lambda + T.
    ... Setting this to zero gives lambda = -d/T.
    ... ''')
    >>> [claim.status for claim in marked.claims], marked.first_slip.line
    (['given', 'wrong', 'carried'], 3)
    """
    claims = list(claims_in(text, model))
    return Solution(text.replace("\r\n", "\n"), claims)
