"""What was set: the questions' own text, and the numbers that each student drew."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from clinedu.classroom.plan import Plan
from clinedu.documents.storage import Damaged, load_versioned
from clinedu.errors import InputError
from clinedu.exercises.catalogue import Source
from clinedu.exercises.question import Question

FORMAT = 2
SETTING = "assignment.json"
CODE = r"paper-[0-9a-f]{12}"


def digest(*content: Any) -> str:
    """Text that identifies plain values."""
    return sha256(json.dumps(content).encode()).hexdigest()


def unpadded(id: str) -> str:
    """An id as it may come back from a spreadsheet, which drops leading zeros."""
    return id.casefold().lstrip("0")


@dataclass(frozen=True)
class Student:
    """`code` is printed in the student's notebook, and belongs to this student with these `values` alone."""

    id: str
    name: str
    code: str
    values: dict[str, dict[str, Any]]
    former_ids: list[str] = field(default_factory=list)
    former_names: list[str] = field(default_factory=list)
    dropped: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(frozen=True, repr=False)
class Assignment:
    """A plan, and `everyone` who has been given a paper from it. `worth` is the marks of each QUESTION.PART."""

    plan: Plan
    everyone: list[Student]
    worth: dict[str, float]

    @classmethod
    def of(cls, plan: Plan, everyone: list[Student]) -> "Assignment":
        """The assignment, with the marks that its questions carry."""
        return cls(plan, everyone, worth_of(cls(plan, everyone, {}).questions(everyone[0])))

    def __repr__(self) -> str:
        return f"{self.plan.title}, set for {len(self.students):,}"

    def to_json(self) -> bytes:
        """The content of assignment.json."""
        plan = self.plan
        content = {key: getattr(plan, key) for key in ("title", "mode", "instructions", "seed", "marks")}
        content["questions"] = [{"id": source.id, "source": source.text} for source in plan.sources]
        content |= {"worth": self.worth, "students": list(map(vars, self.everyone))}
        return json.dumps({"format": FORMAT, **content}, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Assignment":
        """The inverse of `to_json`. Format 1 has no `worth`."""
        sources = [Source(question["id"], question["source"]) for question in saved["questions"]]
        plan = Plan(saved["title"], saved["mode"], saved["instructions"], saved["seed"], sources, saved["marks"])
        return cls(plan, [Student(**student) for student in saved["students"]], saved.get("worth", {}))

    @classmethod
    def load(cls, folder: Path) -> "Assignment":
        """Read assignment.json. Its questions are Python, so open only your own."""
        try:
            return cls.from_json(load_versioned(folder / SETTING, FORMAT))
        except (KeyError, TypeError):
            raise Damaged(f"{folder / SETTING} is damaged, or was not written by clinedu.") from None

    @cached_property
    def students(self) -> list[Student]:
        """Everyone who has not been dropped."""
        return [student for student in self.everyone if not student.dropped]

    @cached_property
    def by_code(self) -> dict[str, Student]:
        """Everyone, by paper code."""
        return {student.code: student for student in self.everyone}

    @cached_property
    def _by_id(self) -> dict[str, list[Student]]:
        found: dict[str, list[Student]] = {}
        for student in self.everyone:
            for id in {unpadded(id) for id in (student.id, *student.former_ids)}:
                found.setdefault(id, []).append(student)
        return found

    def called(self, id: str) -> list[Student]:
        """Whoever has this id or had it, with or without leading zeros."""
        return self._by_id.get(unpadded(id), [])

    def student(self, id: str) -> Student:
        """The one student whom an id means."""
        found = [student for student in self.called(id) if student.id.casefold() == id.casefold()] or self.called(id)
        if len(found) > 1:
            raise InputError(f"the id {id!r} could be {' or '.join(map(str, found))}. Give it in full.")
        if not found:
            raise InputError(f"no student has the id {id!r}.")
        return found[0]

    @cached_property
    def _build(self) -> Callable[[Source, str], Question]:
        marks = self.plan.marks
        return lru_cache(2000)(lambda source, values: source.build(json.loads(values), marks.get(source.id)))

    def question(self, source: Source, student: Student) -> Question:
        """One question with this student's numbers."""
        return self._build(source, json.dumps(student.values[source.id]))

    def questions(self, student: Student) -> list[Question]:
        """The questions with this student's numbers."""
        return [self.question(source, student) for source in self.plan.sources]

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        """Each question's parts in order, as QUESTION.PART."""
        return {s.id: [key for key in self.worth if key.partition(".")[0] == s.id] for s in self.plan.sources}

    @cached_property
    def texts(self) -> dict[str, str]:
        """For each question, a digest that changes when it is mended or its marks are changed."""
        return {
            source.id: digest(source.text, [float(self.worth[key]) for key in self.parts[source.id]])[:16]
            for source in self.plan.sources
        }

    @cached_property
    def file_names(self) -> dict[str, str]:
        """A name for each student's files, by paper code, that is safe and distinct on any file system."""
        names: dict[str, str] = {}
        taken = {"con", "prn", "aux", "nul", "", *(f"{port}{k}" for port in ("com", "lpt") for k in range(10))}
        for student in self.students:
            name = re.sub(r"\W+", "-", f"{student.id} {student.name}")[:50].strip("-")
            names[student.code] = f"{name}-{student.code}".strip("-") if name.casefold() in taken else name
            taken.add(name.casefold())
        # The same bytes in any locale, even one that has no such letters.
        return {code: os.fsdecode(name.encode()) for code, name in names.items()}


def worth_of(questions: list[Question]) -> dict[str, float]:
    """The marks of each part of these questions, keyed QUESTION.PART."""
    return {f"{q.id}.{label}": float(part.marks) for q in questions for label, part in q.parts.items()}
