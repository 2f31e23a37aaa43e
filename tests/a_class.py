"""The manual's worked example, and students who fill in their notebooks."""

import csv
import json

from shared_material import documented

from clinedu.exercises import cells

EXAMPLE = {"attack-rate.py": "questions.md", "week-3.toml": "instructors.md", "class.csv": "instructors.md"}


def write_example(folder):
    for name, page in EXAMPLE.items():
        (folder / name).write_text(documented(page, name), encoding="utf-8")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, table, **options):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]), **options)
        writer.writeheader()
        writer.writerows(table)


class Work:
    """A student's notebook, which begins with every part answered rightly."""

    def __init__(self, made, folder, id):
        self.student = next(student for student in made.students if student.id == id)
        self.notebook = json.loads((folder / "notebooks" / f"{made.file_names[self.student.code]}.ipynb").read_bytes())
        self.parts = {f"{q.id}.{label}": part for q in made.questions(self.student) for label, part in q.parts.items()}
        self.cells = {
            f"{question}.{label}": cell
            for cell in self.notebook["cells"]
            for question, label, _ in cells.answers_in("".join(cell["source"]))
        }
        for key, part in self.parts.items():
            self.type(key, "In words." if part.kind == "written" else part.typed(part.answer))

    def type(self, key, text):
        self.cells[key]["source"] = cells.blank_cell(*key.split(".")) + text
        return self

    def add(self, source, *, after, kind="code"):
        position = self.notebook["cells"].index(self.cells[after]) + 1
        self.notebook["cells"].insert(position, self.cells[after] | {"source": source, "cell_type": kind})
        return self

    def delete(self, key):
        self.notebook["cells"].remove(self.cells[key])
        return self

    @property
    def text(self):
        return json.dumps(self.notebook)

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text, encoding="utf-8")
