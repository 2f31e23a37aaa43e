"""What runs in an assessed notebook: it shows how each answer is read, and holds nothing to mark it by."""

import json
from dataclasses import dataclass

from clinedu.checker.feedback.verdict import Unreadable, Verdict, as_text, panel
from clinedu.errors import InputError, listing
from clinedu.exercises import cells, student_code
from clinedu.exercises.reader import Reader


@dataclass(frozen=True, repr=False)
class Blanks:
    """The parts that are `blank`, and why each that is `unreadable` is so. `saved` says if the file was looked at."""

    blank: list[str]
    unreadable: dict[str, str]
    saved: bool

    def __repr__(self) -> str:
        lines = [f"Still blank: {', '.join(self.blank)}."] if self.blank else []
        lines += [f"{part} cannot be read. {why}" for part, why in self.unreadable.items()]
        basis = "the notebook as it was last saved" if self.saved else "only the cells run since the first cell"
        advice = f"This looks at {basis}. Before you hand in, save the notebook and run this cell again."
        return "\n".join([*(lines or ["Every part has an answer that can be read."]), advice])

    def _repr_html_(self) -> str:
        return panel("#E69F00" if self.blank or self.unreadable else "#009E73", as_text(repr(self)))


class Paper:
    """Takes the ``%%answer`` cells of an assessed notebook. `printed` says how each part reads what is typed."""

    def __init__(self, *, printed: str) -> None:
        self._readers = json.loads(printed)
        self._run: dict[tuple[str, str], str] = {}
        cells.listen(self._cell)

    def _cell(self, question: str, label: str, text: str) -> Verdict | None:
        self._run[question, label] = text
        verdict = self.answer(question, label, text) if text else None
        if verdict is not None and verdict.status == "written" and self._reader(question, label).kind == "function":
            try:
                student_code.run(text, cells.student_namespace())
            except Unreadable as error:
                return Verdict("unreadable", str(error))
        return verdict

    def _reader(self, question: str, label: str) -> Reader:
        if f"{question}.{label}" not in self._readers:
            raise InputError(f"This paper has no part {question}.{label}. Its parts are {listing(self._readers, 60)}.")
        return Reader.from_json(self._readers[f"{question}.{label}"])

    def answer(self, question: str, label: str, answer: str) -> Verdict:
        """How an answer is read. It is the text in the cell that is marked, so nothing is stored here."""
        reader = self._reader(question, label)
        if reader.kind == "function" and (verdict := student_code.preview(answer)).status != "read":
            return verdict
        if reader.kind in ("written", "function"):
            return Verdict("written", "Your instructor will read this.")
        return reader.preview(answer)

    def blanks(self) -> Blanks:
        """What is still blank, or cannot be read, in the saved notebook: the file that will be handed in."""
        saved = cells.saved_answers()
        texts = {
            f"{id}.{label}".casefold(): text for (id, label), text in (self._run if saved is None else saved).items()
        }
        blank, unreadable = [], {}
        for key in self._readers:
            question, label = key.split(".")
            if not (text := texts.get(key.casefold())):
                blank.append(f"{question} ({label})")
            elif (verdict := self.answer(question, label, text)).status not in ("read", "written"):
                unreadable[f"{question} ({label})"] = verdict.message
        return Blanks(blank, unreadable, saved is not None)
