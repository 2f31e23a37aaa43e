"""What runs in an assessed notebook: it shows how each answer is read, and holds nothing to mark it by."""

import json

from clinedu.checker.feedback.verdict import Verdict
from clinedu.errors import InputError, listing
from clinedu.exercises import cells
from clinedu.exercises.reader import Reader


class Paper:
    """Takes the ``%%answer`` cells of an assessed notebook. `printed` says how each part reads what is typed."""

    def __init__(self, *, printed: str) -> None:
        self._readers = json.loads(printed)
        cells.listen(self.answer)

    def answer(self, question: str, label: str, answer: str) -> Verdict:
        """How an answer is read. It is the text in the cell that is marked, so nothing is stored here."""
        if f"{question}.{label}" not in self._readers:
            raise InputError(f"This paper has no part {question}.{label}. Its parts are {listing(self._readers, 60)}.")
        reader = Reader.from_json(self._readers[f"{question}.{label}"])
        if reader.kind in ("written", "function"):
            return Verdict("written", "Your instructor will read this.")
        return reader.preview(answer)
