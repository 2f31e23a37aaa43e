"""The record of what was set: the questions' own text, and the numbers that each student drew."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from clinedu.classroom.plan import Plan
from clinedu.documents.storage import Damaged, load_versioned, save_versioned
from clinedu.errors import InputError
from clinedu.exercises.catalogue import Source
from clinedu.exercises.question import Question

FORMAT = 1
RECORD = "assignment.json"
CODE = r"paper-[0-9a-f]{12}"


def _digest(*content: Any) -> str:
    return sha256(json.dumps(content).encode()).hexdigest()


@dataclass(frozen=True)
class Student:
    """`code` is printed in the student's notebook, and belongs to this student with these `values` alone."""

    id: str
    name: str
    code: str
    values: dict[str, dict[str, Any]]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(frozen=True)
class Assignment:
    """A plan, and everyone who has been given a paper from it."""

    plan: Plan
    students: list[Student]

    @classmethod
    def drawn(cls, plan: Plan, names: Mapping[str, str], earlier: "Assignment | None" = None) -> "Assignment":
        """Draw numbers for each student. Anyone who has a paper from `earlier` keeps it, on the list or not."""
        kept = {student.id.casefold(): student for student in earlier.students} if earlier else {}
        students = []
        for id, name in names.items():
            if old := kept.pop(id.casefold(), None):
                students.append(Student(id, name, old.code, old.values))
                continue
            values = {s.id: s.draw(int(_digest(plan.seed, plan.title, plan.mode, id, s.id), 16)) for s in plan.sources}
            code = _digest(plan.title, plan.mode, id, values, [source.version for source in plan.sources])
            students.append(Student(id, name, f"paper-{code[:12]}", values))
        return cls(plan, students + list(kept.values()))

    def save(self, folder: Path) -> None:
        """Write the record."""
        plan = self.plan
        settings = {key: getattr(plan, key) for key in ("title", "mode", "instructions", "seed", "marks")}
        questions = [{"id": source.id, "source": source.text} for source in plan.sources]
        save_versioned(
            folder / RECORD, FORMAT, settings | {"questions": questions, "students": list(map(asdict, self.students))}
        )

    @classmethod
    def load(cls, folder: Path) -> "Assignment":
        """Read the record. Its questions are Python, so open only your own."""
        if not (folder / RECORD).is_file():
            raise InputError(f"{folder} has no {RECORD}. Name the folder that clinedu assign wrote.")
        saved = load_versioned(folder / RECORD, FORMAT)
        try:
            sources = [Source(question["id"], question["source"]) for question in saved.pop("questions")]
            students = [Student(**student) for student in saved.pop("students")]
            return cls(Plan(sources=sources, **saved), students)
        except (KeyError, TypeError):
            raise Damaged(f"{folder / RECORD} is damaged, or was not written by clinedu.") from None

    @cached_property
    def _built(self) -> dict[str, tuple[dict[str, Any], Question]]:
        return {}

    def questions(self, student: Student) -> list[Question]:
        """The questions with this student's numbers."""
        for source in self.plan.sources:
            values = student.values[source.id]
            if source.id not in self._built or self._built[source.id][0] != values:
                self._built[source.id] = values, source.build(values, self.plan.marks.get(source.id))
        return [self._built[source.id][1] for source in self.plan.sources]

    @cached_property
    def worth(self) -> dict[str, float]:
        """The marks of each part, keyed QUESTION.PART."""
        return worth_of(self.questions(self.students[0]))

    @cached_property
    def file_names(self) -> dict[str, str]:
        """A name for each student's files, by paper code, that is safe and distinct on any file system."""
        names: dict[str, str] = {}
        taken = {"con", "prn", "aux", "nul", "", *(f"{port}{k}" for port in ("com", "lpt") for k in range(10))}
        for student in self.students:
            name = re.sub(r"\W+", "-", f"{student.id} {student.name}")[:50].strip("-")
            names[student.code] = f"{name}-{student.code}".strip("-") if name.casefold() in taken else name
            taken.add(name.casefold())
        return names


def worth_of(questions: list[Question]) -> dict[str, float]:
    """The marks of each part of these questions, keyed QUESTION.PART."""
    return {f"{q.id}.{label}": part.marks for q in questions for label, part in q.parts.items()}
