"""The guide's commands, the files that an instructor types, and the notebooks that students get."""

import json
import re
import shlex
import shutil

import nbformat
import pytest
from a_class import Work, rows, write_example
from click.testing import CliRunner
from nbclient import NotebookClient
from shared_material import ROOT

from clinedu import InputError, classroom, exercises
from clinedu.classroom.assignment import Assignment
from clinedu.classroom.class_list import read_class
from clinedu.cli import main
from clinedu.exercises.reader import Reader


@pytest.fixture
def home(tmp_path, monkeypatch):
    write_example(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_the_guide_from_nothing_to_a_marked_class(home):
    guide = (ROOT / "docs/instructors.md").read_text(encoding="utf-8")
    commands = re.findall(r"^clinedu ((?:verify|assign|mark) .*)", guide, re.MULTILINE)
    for command in commands:
        if "submissions.zip" in command:
            made = Assignment.load(home / "week-3")
            Work(made, home / "week-3", "0042").save(home / "in/zoe.ipynb")
            Work(made, home / "week-3", "0107").type("attack-rate.estimate", "k/(n").save(home / "in/ben.ipynb")
            shutil.make_archive("submissions", "zip", "in")
        if command == "mark week-3":
            edit(home / "week-3/marks/review.csv", '"attack-rate.estimate",""', '"attack-rate.estimate","1"')
        done = CliRunner().invoke(main, shlex.split(command))
        assert done.exit_code == 0, done.output
    assert [(row["id"], row["total"]) for row in rows(home / "week-3/marks/gradebook.csv")] == [
        ("0042", "9"),
        ("0107", "8"),
    ]
    assert made.students[0].values != made.students[1].values
    for page in home.glob("week-3/**/*.html"):
        assert not re.search(r"""(src|href)=["']?http|\$""", page.read_text(encoding="utf-8")), page


@pytest.mark.parametrize(("mode", "shown"), [("assessed", "not yet marked"), ("practice", "Right")])
def test_a_students_notebook_runs(home, mode, shown):
    edit(home / "week-3.toml", "assessed", mode)
    work = Work(classroom.assign("week-3.toml", "class.csv", verify=False), home / "week-3", "0042")
    (home / "attack-rate.py").unlink()
    notebook = nbformat.reads(work.text, as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook).execute()
    outputs = [output["data"]["text/plain"] for cell in notebook.cells for output in cell.get("outputs", [])]
    overall = outputs.pop(0 if mode == "assessed" else -1)
    assert ("Still blank" if mode == "assessed" else "marks here") in overall
    assert len(outputs) == len(work.parts) and all(shown in output and "Read as" in output for output in outputs)


def test_an_assessed_paper_holds_no_answer(home):
    made = classroom.assign("week-3.toml", "class.csv", verify=False)
    given = "".join(path.read_text(encoding="utf-8") for path in home.glob("week-3/[np]*/0042*"))
    assert "wedding" in given
    for part in Work(made, home / "week-3", "0042").parts.values():
        assert not any(secret in given for secret in (part.typed(part.answer), part.solution[:12], part.hints[0][:16]))


@pytest.mark.parametrize("id", exercises.bank())
def test_an_assessed_paper_reads_answers_as_the_marker_does(id):
    for part in exercises.get(id).parts.values():
        if part.kind not in ("written", "function"):
            carried = Reader.from_json(json.loads(json.dumps(part.reader.to_json())))
            for typed in map(part.typed, [part.answer, *(mistake.answer for mistake in part.mistakes)]):
                assert carried.preview(typed) == part.reader.preview(typed)


def test_a_second_run_keeps_everyones_numbers_and_work(home):
    first = classroom.assign("week-3.toml", "class.csv", verify=False)
    work = Work(first, home / "week-3", "0042")
    work.save(home / "week-3/notebooks/0042-Zoë-Adler.ipynb")
    (home / "class.csv").write_text("id,name\n0300,New\n0042,Zoë Adler", encoding="utf-8")
    edit(home / "attack-rate.py", "rng.integers(11, 30)", "rng.integers(40, 50)")
    second = classroom.assign("week-3.toml", "class.csv", verify=False)
    assert second.students[1:] == first.students and second.students[0].id == "0300"
    assert work.text in [path.read_text(encoding="utf-8") for path in home.glob("week-3/notebooks/*")]
    edit(home / "attack-rate.py", "VERSION = 1", "VERSION = 2")
    with pytest.raises(InputError, match="new folder"):
        classroom.assign("week-3.toml", "class.csv", verify=False)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("week-3.toml", "allow_bank = true", "", "holds the solutions to 'exponential-rate'"),
        ("week-3.toml", 'mode = "assessed"', "", "mode ="),
        ("week-3.toml", "instructions", "instruction", "no setting instruction"),
        ("week-3.toml", '"Week 3: rates"', "“Week 3”", "straight quotes"),
        ("week-3.toml", "exponential-rate", "exponential-rat", "Did you mean"),
        ("week-3.toml", "rate.value = 2", "rate.valu = 2", "no part 'valu'"),
        ("week-3.toml", "value = 2", "value = -2", "must be a number"),
        ("week-3.toml", "allow_bank", "format = 2\nallow_bank", "Upgrade"),
        ("attack-rate.py", "answer=estimate,", "answer=estimate / 2,", "attack-rate.py, seed 0, part estimate"),
        ("class.csv", "0107", "0042", "row 4: 0042 is also in row 3"),
        ("class.csv", "0107", "", "no identifier"),
        ("class.csv", "0107", "2.01E+09", "has rounded"),
        ("class.csv", "Ben Okafor", "Okafor, Ben", "more cells than headings"),
        ("class.csv", "id,", "who,", "no header row"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(home, name, old, new, words):
    edit(home / name, old, new)
    done = CliRunner().invoke(main, ["assign", "week-3.toml", "class.csv"])
    assert done.exit_code == 2 and words in done.output and not (home / "week-3").exists(), done.output


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffID;Name\r\n007;Zoë Adler\r\n;\r\n\r\n08;Ben Okafor\r\n",
        "Clinical statistics, Lent term,,\n\nStudent Number,First name,SURNAME\n007,Zoë,Adler\n08, Ben ,Okafor\n,,",
        'sep=;\nname;tutor;student_id\n"Zoe\u0308 Adler";"Lee; K";007\nBen Okafor;;"08"',
        "Full name\tEmail\tID number\nZoë Adler\tz@example.org\t007\nBen Okafor\t\t08",
    ],
)
def test_class_lists_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "class.csv").write_bytes(text.encode())
    assert read_class(tmp_path / "class.csv") == {"007": "Zoë Adler", "08": "Ben Okafor"}


def test_a_class_list_in_another_encoding_gets_a_remedy(tmp_path):
    (tmp_path / "class.csv").write_bytes("id,name\n1,Zoë".encode("cp1252"))
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_class(tmp_path / "class.csv")


def test_a_practice_paper_shares_no_numbers_or_codes_with_the_assessed_one(home):
    assessed = classroom.assign("week-3.toml", "class.csv", verify=False).students[0]
    edit(home / "week-3.toml", "assessed", "practice")
    practice = classroom.assign("week-3.toml", "class.csv", "practice", verify=False).students[0]
    assert assessed.code != practice.code and assessed.values != practice.values
