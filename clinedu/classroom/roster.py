"""Changes to the class. A student keeps their paper code and numbers whatever happens to their name or id."""

import secrets
from collections.abc import Mapping
from dataclasses import replace

from clinedu.classroom.assignment import Assignment, Student, digest
from clinedu.classroom.class_list import fault_in
from clinedu.classroom.plan import Plan
from clinedu.errors import InputError, counted, listing


def enrolled(plan: Plan, names: Mapping[str, str], earlier: Assignment | None) -> tuple[list[Student], list[str]]:
    """Everyone who has a paper once this class list is taken up, and a line on each thing that the list changed."""
    if earlier is None:
        return [_drawn(plan, id, name) for id, name in names.items()], []
    unlisted = {student.id.casefold(): student for student in earlier.everyone}
    known = {id: unlisted.pop(id.casefold()) for id in names if id.casefold() in unlisted}
    for id in names:
        if id not in known and (found := [s for s in earlier.called(id) if s.id.casefold() in unlisted]):
            if len(found) > 1 or (names[id] and found[0].name and not _has_had(found[0], names[id])):
                raise _unclear(id, names[id], found[0])
            known[id] = unlisted.pop(found[0].id.casefold())
    namesakes = {s.name.casefold(): s for s in unlisted.values() if s.name and not s.dropped}
    everyone, lines = [], []
    for id, name in names.items():
        if id not in known:
            if name.casefold() in namesakes:
                raise _unclear(id, name, namesakes[name.casefold()])
            everyone.append(_drawn(plan, id, name))
            continue
        # An old copy of the list must not undo a correction, nor a spreadsheet strip the zeros.
        old = known[id]
        padded = id not in old.former_ids and id.lstrip("0") == old.id.lstrip("0") and len(id) > len(old.id)
        new = changed(old, id=id if padded else None, name=name if name and name not in old.former_names else None)
        everyone.append(new)
        if new != old:
            lines.append(f"{old} is now {new}.")
        elif old.dropped:
            lines.append(f"{old} is on the list, and stays dropped. To undo that, use clinedu student --restore.")
        elif name in old.former_names and name != old.name:
            lines.append(f"{old} is on the list by a former name. To go back to it, use clinedu student --name.")
    if other := [f"{id} as {known[id].id}" for id in known if id.casefold() != known[id].id.casefold()]:
        lines.append(f"Recognised {listing(other)}.")
    if added := [id for id in names if id not in known]:
        lines.append(f"Added {counted(len(added), 'student')}: {listing(added)}.")
    if kept := [student.id for student in unlisted.values() if not student.dropped]:
        lines.append(f"Not on this list, and kept: {listing(kept)}. To remove one, use clinedu student --drop.")
    return everyone + list(unlisted.values()), lines


def _drawn(plan: Plan, id: str, name: str) -> Student:
    values = {s.id: s.draw(int(digest(plan.seed, plan.title, plan.mode, id, s.id), 16)) for s in plan.sources}
    return Student(id, name, f"paper-{secrets.token_hex(6)}", values)


def _has_had(student: Student, name: str) -> bool:
    return name.casefold() in map(str.casefold, (student.name, *student.former_names))


def _unclear(id: str, name: str, student: Student) -> InputError:
    return InputError(
        f"The class list's {f'{name} ({id})'.strip()} may be {student}, who already has a paper. If so, first correct "
        "the id or name with clinedu student. If they are two people, put both on the list."
    )


def changed(student: Student, *, id: str | None = None, name: str | None = None) -> Student:
    """The student with another id or name. The old one is remembered, since files and lists still carry it."""
    if id is not None and id != student.id:
        student = replace(student, id=id, former_ids=[*student.former_ids, student.id])
    if name is not None and name != student.name:
        student = replace(student, name=name, former_names=[*student.former_names, *filter(None, [student.name])])
    return student


def with_student(made: Assignment, student: Student) -> Assignment:
    """The assignment with new details for one of its students."""
    if fault := fault_in(student.id, student.name):
        raise InputError(f"For {student.id!r}, {fault}.")
    for other in made.called(student.id):
        if other.code != student.code and other.id.casefold() == student.id.casefold():
            raise InputError(f"{other} already has that id. Give them another one first.")
    made = replace(made, everyone=[student if each.code == student.code else each for each in made.everyone])
    if not made.students:
        raise InputError(f"{student} is the only student left, and cannot be dropped.")
    return made
