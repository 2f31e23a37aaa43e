"""The manual's worked example, and students who fill in their notebooks."""

import csv
import json

from click.testing import CliRunner
from shared_material import documented

from clinedu.classroom.assignment import Assignment
from clinedu.cli import main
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


QUESTION = """
from clinedu.exercises import Formula, Number, Question, Written

VERSION = 1


def draw(rng):
    return {"deaths": rng.integers(11, 60)}


def question(deaths):
    return Question(
        "A rate",
        "There are $d$ deaths in $T$ years.",
        [
            Formula("formula", "Estimate the rate.", answer="d/T", marks=2),
            Number("value", f"Find it for {deaths} deaths in 100 years.", answer=deaths / 100),
            Written("essay", "Why might it mislead?", checklist=["Age.", "Season.", "Censoring."]),
        ],
        assume={"d": "positive", "T": "positive"},
    )
"""
FORMULA, NUMBER, ESSAY = "rate.formula", "rate.value", "rate.essay"
ZOE, BEN, LUKASZ = "0042", "0107", "0200"


class Course:
    """A class of three with a formula, a number and a written part, run from the command line."""

    def __init__(self, home):
        self.home, self.folder, self.review = home, home / "w", home / "w/marks/review.csv"
        if self.folder.exists():
            return
        (home / "rate.py").write_text(QUESTION)
        (home / "w.toml").write_text('title = "Rates"\nmode = "assessed"\nquestions = ["rate.py"]\n')
        self.list_class(f"{ZOE},Zoë Adler", f"{BEN},Ben Okafor", f"{LUKASZ},Łukasz Nowak")
        self.assign()

    def list_class(self, *lines):
        (self.home / "class.csv").write_text("\n".join(["id,name", *lines]), encoding="utf-8")

    def edit(self, name, old, new):
        text = (self.home / name).read_text(encoding="utf-8")
        assert old in text
        (self.home / name).write_text(text.replace(old, new), encoding="utf-8")

    def run(self, command, *arguments, code=0, answer=None):
        where = [self.home / "w.toml", self.home / "class.csv"] if command == "assign" else [self.folder]
        done = CliRunner().invoke(main, list(map(str, [command, *where, *arguments])), answer, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output

    def assign(self, **options):
        return self.run("assign", "--no-verify", **options)

    def work(self, id):
        return Work(Assignment.load(self.folder), self.folder, id)

    def hand_in(self, work, name):
        work.save(self.home / name)
        return self.run("mark", self.home / name.split("/")[0])

    def filled(self, marks, table=None):
        """The review list with these cells typed in. A mark for a part that has no row gets a new one."""
        table = [dict(row) for row in (rows(self.review) if table is None else table)]
        for (id, part), typed in marks.items():
            if not any((row["id"], row["part"]) == (id, part) for row in table):
                table.append({"id": id, "part": part})
            row = next(row for row in table if (row["id"], row["part"]) == (id, part))
            row.update(typed if isinstance(typed, dict) else {"mark": typed})
        return table

    def enter(self, marks, table=None, **options):
        write_rows(self.review, self.filled(marks, table), **options)
        return self.run("mark")

    def listed(self, id, part):
        return next(row for row in rows(self.review) if (row["id"], row["part"]) == (id, part))

    @property
    def gradebook(self):
        return {row["id"]: row for row in rows(self.folder / "marks/gradebook.csv")}

    @property
    def totals(self):
        return [row["total"] for row in self.gradebook.values()]

    def snapshot(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file() and path.name != ".lock"}
