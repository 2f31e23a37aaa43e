"""Whose a file is, by its paper code, and whether its name or metadata says otherwise."""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property
from html import unescape
from typing import NamedTuple

from clinedu.classroom.assignment import Assignment, Student
from clinedu.classroom.submissions import Notebook

LONGEST_NAME = 8  # in words
# The numbers that Moodle and Canvas give a submission, and a file's ending.
_NOT_A_NAME = re.compile(r"\d+_assignsubmission_\w+|_\d+_\d+_|\.(?:ipynb|zip)\b")


class Owner(NamedTuple):
    """The paper code in a file, that of anyone else whom it names, and any reason not to trust the first."""

    paper: str
    named: str = ""
    doubt: str = ""


def _words(text: str) -> list[str]:
    """Words without the case and accents that file names lose."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", plain)


class Owners:
    """The ways in which the class's students can be named."""

    def __init__(self, made: Assignment) -> None:
        self.made = made

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for student in self.made.everyone:
            spellings = []
            for id in (student.id, *student.former_ids):
                spellings += ["".join(_words(id)), *([id.lstrip("0")] if len(id.lstrip("0")) > 2 else [])]
            for words in map(_words, (student.name, *student.former_names)):
                spellings += ["".join(words[k:] + words[:k]) for k in range(len(words))]  # surname first, too
            for spelling in spellings:
                found.setdefault(spelling, set()).add(student.code)
        found.pop("", None)
        for word in _words(self.made.plan.title):  # the 2027 of "Exam 2027" is not candidate 2027
            found.pop(word, None)
        return found

    def _mentioned(self, text: str) -> list[set[str]]:
        """For each id or name in a path or a line of text, the paper codes of those who have it."""
        found = []
        for piece in re.split(r"[/\\]", _NOT_A_NAME.sub(" ", text[-1000:])):
            words, reached = _words(piece), 0
            for start in range(len(words)):
                for end in range(min(len(words), start + LONGEST_NAME), max(start, reached), -1):
                    span = words[start:end]
                    spelling = "".join(span)
                    # The 1 of "copy (1)" is no id, and nor is the 0104 of a date.
                    telling = len(spelling) > 2 or len(span) == len(words)
                    if telling and spelling in self._spellings and (len(span) == 1 or not spelling.isdigit()):
                        found.append(self._spellings[spelling])
                        reached = end
                        break
        return found

    def of(self, name: str, notebook: Notebook, *, despite: Collection[str] = ()) -> Owner:
        """Whose the file with this name is, `despite` any mention in it of the students with these codes."""
        made = self.made
        owners = [made.by_code[code] for code in sorted(notebook.codes) if code in made.by_code]
        if len(owners) > 1:
            return Owner("", "", f"It holds the paper codes of {' and '.join(map(str, owners[:5]))}.")
        if not owners:
            mentioned = set().union(*self._mentioned(name))
            return Owner("", mentioned.pop() if len(mentioned) == 1 else "", self._unknown(notebook))
        (owner,) = owners
        in_name = [codes for codes in self._mentioned(name) if codes.isdisjoint(despite)]
        for where, mentions in (("name", in_name), ("heading", self._mentioned(self._addressee(notebook, owner)))):
            if others := [codes for codes in mentions if owner.code not in codes]:
                other = made.by_code[min(others[0])]
                return Owner(owner.code, other.code, f"It has the paper code of {owner}, but its {where} says {other}.")
        claimed = made.called(notebook.student)
        if notebook.student and owner not in claimed:
            says = claimed[0] if claimed else notebook.student
            doubt = f"It has the paper code of {owner}, but its metadata says {says}."
            return Owner(owner.code, claimed[0].code if claimed else owner.code, doubt)
        return Owner(owner.code)

    @staticmethod
    def _addressee(notebook: Notebook, owner: Student) -> str:
        """Whom the notebook's heading says that it is for, if that has been changed."""
        line = re.search(r"^For (.{1,2000}) · `paper-", "".join(notebook.sources[:1]), re.MULTILINE)
        said = unescape(re.sub(r"</?span[^>]*>", "", line[1])) if line else ""
        return "" if said == str(owner) else said

    def _unknown(self, notebook: Notebook) -> str:
        if notebook.fault or not notebook.title:
            return notebook.fault or "It has no paper code of this assignment, so it is not known whose it is."
        if notebook.title != self.made.plan.title:
            return f"It is the wrong assignment: {notebook.title}, for {notebook.student}."
        if self.made.called(notebook.student):
            return f"It is {notebook.student}'s, but from another draft of this assignment, perhaps with other numbers."
        return f"It is for {notebook.student}, who is not on the class list."
