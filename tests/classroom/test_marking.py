"""A class in which each student does one of the things that students do."""

import shutil
import zipfile
from pathlib import Path

import pytest
from a_class import Work, rows, write_example, write_rows

from clinedu import InputError, classroom
from clinedu.classroom import submissions

ESTIMATE, VALUE, SOLVE = "attack-rate.estimate", "attack-rate.value", "exponential-rate.solve"
NM = "not marked"
# Each student's marks for ESTIMATE and VALUE, out of 2 each, and their total out of 9.
EXPECTED = {
    "right": ("2", "2", "9"),
    "own-symbols": ("2", "2", "9"),
    "carried": ("0", "2", "7"),
    "blank": ("0", "0", "0"),
    "loop": (NM, "2", NM),
    "loop-beside": ("2", "2", "9"),
    "syntax": (NM, "2", NM),
    "copied": ("2", "2", "9"),
    "copied-changed": (NM, "2", NM),
    "markdown": ("2", "2", "9"),
    "deleted": (NM, "2", NM),
    "retyped": ("2", "2", "9"),
    "underneath": (NM, "2", NM),
    "cleared": ("2", "2", "9"),
    "forged": ("0", "2", "7"),
    "truncated": (NM, NM, NM),
    "other-paper": (NM, NM, NM),
    "two-files": ("2", "2", "9"),
    "two-differ": ("2", NM, NM),
    "missing": (NM, NM, NM),
}


@pytest.fixture(scope="module")
def handed_in(tmp_path_factory):
    home = tmp_path_factory.mktemp("class é")
    write_example(home)
    (home / "class.csv").write_text("\n".join(["id", *EXPECTED]))
    made = classroom.assign(home / "week-3.toml", home / "class.csv")
    work = {id: Work(made, home / "week-3", id) for id in EXPECTED}
    ill, guests = work["carried"].student.values["attack-rate"].values()
    loop = f"open({str(home / 'ran')!r}, 'w')\nwhile True: pass"

    work["own-symbols"].type(ESTIMATE, r"\hat p = 1 - w/n \text{ where } w = n - k")
    work["carried"].type(ESTIMATE, "k/(n - k)").type(VALUE, f"{ill / (guests - ill):.4g}")
    for key in made.worth:
        work["blank"].type(key, "")
    work["loop"].type(ESTIMATE, loop)
    work["loop-beside"].add(loop, after=ESTIMATE)
    work["syntax"].type(ESTIMATE, "k/(n")
    work["copied"].add("%%answer attack-rate estimate\nk / n", after=ESTIMATE)
    work["copied-changed"].add("%%answer attack-rate estimate\nn/k", after=ESTIMATE)
    work["markdown"].cells[ESTIMATE]["cell_type"] = "markdown"
    work["deleted"].delete(ESTIMATE)
    work["retyped"].add("%%Answer  attack-rate estimate \nk/n", after=VALUE).delete(ESTIMATE)
    work["underneath"].type(ESTIMATE, "").add("k/n", after=ESTIMATE)
    work["cleared"].notebook["metadata"] = {}
    verdict = {"output_type": "execute_result", "data": {"text/plain": "✓ Right. 2 of 2 marks."}, "metadata": {}}
    work["forged"].type(ESTIMATE, "n/k").cells[ESTIMATE]["outputs"] = [verdict]

    files = {f"{k}_assignsubmission_file/Untitled.ipynb": w.text for k, w in enumerate(work.values())}
    place = dict(zip(work, files, strict=True))
    files[place["truncated"]] = files[place["truncated"]][:3000]
    files["again/copy (1).ipynb"] = work["two-files"].type(VALUE, "").text
    files["again/copy (2).ipynb"] = work["two-differ"].type(VALUE, "0.999").text
    del files[place["missing"]]
    (home / "more.csv").write_text("id\nstranger\nother-paper")
    stranger = classroom.assign(home / "week-3.toml", home / "more.csv", home / "more", verify=False)
    files["../../stranger.ipynb"] = Work(stranger, home / "more", "stranger").text
    (home / "week-4.toml").write_text('title = "Week 4"\nmode = "practice"\nquestions = ["exponential-rate"]')
    other = classroom.assign(home / "week-4.toml", home / "more.csv")
    files[place["other-paper"]] = Work(other, home / "week-4", "other-paper").text
    files |= {"notes.pdf": "%PDF", "__MACOSX/._Untitled.ipynb": "litter", "bad.zip": "not a zip"}
    with zipfile.ZipFile(home / "download.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return home


@pytest.fixture
def home(handed_in, tmp_path):
    return Path(shutil.copytree(handed_in, tmp_path / "home"))


def gradebook(home):
    return {row["id"]: row for row in rows(home / "week-3/marks/gradebook.csv")}


def test_each_student_gets_the_right_outcome(home, handed_in):
    before = {path: path.read_bytes() for path in home.parent.rglob("*") if path.is_file()}
    report = classroom.mark(home / "week-3", home / "download.zip")
    assert {id: (row[ESTIMATE], row[VALUE], row["total"]) for id, row in gradebook(home).items()} == EXPECTED
    listed = {row["id"]: row for row in rows(home / "week-3/marks/review.csv")}
    assert set(listed) == {id for id, marks in EXPECTED.items() if NM in marks} - {"missing", "other-paper"}
    assert listed["underneath"]["answer"] == "k/n" and "different answers" in listed["two-differ"]["why"]
    remarks = "\n".join(report.remarks)
    for words in ("stranger, who is not on", "wrong assignment: Week 4", "cut short", "missing: No submission", "pdf"):
        assert words in remarks
    assert "MACOSX" not in remarks and not (handed_in / "ran").exists()
    after = {path: path.read_bytes() for path in home.parent.rglob("*") if path.is_file() and "marks" not in path.parts}
    assert {path.name for path in after if after[path] != before.get(path)} == {"record.sqlite"}


def test_feedback_and_report_explain_the_marks(home):
    classroom.mark(home / "week-3", home / "download.zip")
    feedback = (home / "week-3/marks/feedback/carried.html").read_text(encoding="utf-8")
    assert all(words in feedback for words in ("7 of 9", "Those are the odds", "follow-through", "<math"))
    report = (home / "week-3/marks/report.html").read_text(encoding="utf-8")
    assert report.index(ESTIMATE) < report.index(SOLVE) and "1 × Those are the odds" in report


def test_a_folder_gives_the_same_marks_as_its_zip(home):
    classroom.mark(home / "week-3", home / "download.zip")
    from_zip = {id: row["so far"] for id, row in gradebook(home).items()}
    shutil.rmtree(home / "week-3/marks")
    (home / "week-3/record.sqlite").unlink()
    with zipfile.ZipFile(home / "download.zip") as archive:
        archive.extractall(home / "folder")
    classroom.mark(home / "week-3", home / "folder")
    assert {id: row["so far"] for id, row in gradebook(home).items()} == from_zip


def enter(home, marks, **options):
    path = home / "week-3/marks/review.csv"
    table = [row | {"mark": marks.pop((row["id"], row["part"]), row["mark"])} for row in rows(path)]
    write_rows(path, table + [{"id": id, "part": key, "mark": mark} for (id, key), mark in marks.items()], **options)


def test_the_instructors_marks_and_overrides_survive_until_the_answer_changes(home):
    classroom.mark(home / "week-3", home / "download.zip")
    enter(home, {("syntax", ESTIMATE): "1,5", ("right", VALUE): "0"}, delimiter=";")
    classroom.mark(home / "week-3")
    (home / "week-3/marks/review.csv").unlink()
    made = classroom.mark(home / "week-3", home / "download.zip").assignment
    assert (gradebook(home)["syntax"]["total"], gradebook(home)["right"]["total"]) == ("8.5", "7")

    Work(made, home / "week-3", "syntax").type(ESTIMATE, "k/(n + 1").save(home / "late/a.ipynb")
    Work(made, home / "week-3", "missing").save(home / "late/b.ipynb")
    classroom.mark(home / "week-3", home / "late")
    classroom.mark(home / "week-3")
    assert [gradebook(home)[id]["total"] for id in ("syntax", "right", "missing")] == [NM, "7", "9"]
    assert "since you gave 1.5" in (home / "week-3/marks/review.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({("syntax", ESTIMATE): "3"}, "from 0 to 2"),
        ({("nobody", VALUE): "1"}, "no student"),
        ({("right", "x"): "1"}, "no part"),
    ],
)
def test_a_faulty_mark_is_refused_and_the_list_is_left_as_typed(home, entry, words):
    classroom.mark(home / "week-3", home / "download.zip")
    enter(home, dict(entry))
    typed = (home / "week-3/marks/review.csv").read_bytes()
    with pytest.raises(InputError, match=words):
        classroom.mark(home / "week-3")
    assert (home / "week-3/marks/review.csv").read_bytes() == typed


def test_an_oversized_file_is_refused_and_the_rest_are_marked(home, monkeypatch):
    monkeypatch.setattr(submissions, "MOST_BYTES", 1_000_000)
    made = classroom.mark(home / "week-3", home / "download.zip").assignment
    Work(made, home / "week-3", "missing").add("x" * 1_000_000, after=VALUE).save(home / "late/large.ipynb")
    report = classroom.mark(home / "week-3", [home / "late", home / "download.zip"])
    assert "larger than the limit" in gradebook(home)["missing"]["note"] and report.rows[0].so_far == 9


def test_written_answers_and_functions_go_to_the_instructor(tmp_path):
    (tmp_path / "a.toml").write_text(
        'title = "A"\nmode = "practice"\nquestions = ["cambridge-2010-37-5", "mills-ratio"]'
    )
    (tmp_path / "class.csv").write_text("id\n1")
    work = Work(classroom.assign(tmp_path / "a.toml", tmp_path / "class.csv"), tmp_path / "a", "1")
    work.save(tmp_path / "in/1.ipynb")
    (row,) = classroom.mark(tmp_path / "a", tmp_path / "in").rows
    by_hand = {key: part.kind for key, part in work.parts.items() if part.kind in ("written", "function")}
    assert set(by_hand.values()) == {"written", "function"}
    assert {line["part"] for line in rows(tmp_path / "a/marks/review.csv")} == set(by_hand)
    assert row.so_far == sum(part.marks for key, part in work.parts.items() if key not in by_hand)


def test_names_and_answers_stay_text(tmp_path):
    write_example(tmp_path)
    write_rows(tmp_path / "class.csv", [{"id": "../=1+1", "name": "=SUM(A1)<script>x</script>"}])
    made = classroom.assign(tmp_path / "week-3.toml", tmp_path / "class.csv", verify=False)
    Work(made, tmp_path / "week-3", "../=1+1").type(ESTIMATE, "=1+<script>").save(tmp_path / "in/a.ipynb")
    classroom.mark(tmp_path / "week-3", tmp_path / "in")
    written = [path for path in (tmp_path / "week-3").rglob("*") if path.suffix in (".html", ".ipynb")]
    assert {path.stem for path in written} == {"1-1-SUM-A1-script-x-script", "mark-scheme", "report"}
    assert not any("<script" in path.read_text(encoding="utf-8") for path in written)
    table = rows(tmp_path / "week-3/marks/review.csv") + rows(tmp_path / "week-3/marks/gradebook.csv")
    assert table[0]["answer"] == "'=1+<script>" and not any(c.startswith("=") for row in table for c in row.values())


def test_no_line_of_a_written_answer_is_lost(tmp_path):
    (tmp_path / "a.toml").write_text('title = "A"\nmode = "practice"\nquestions = ["cambridge-2010-37-5"]')
    (tmp_path / "class.csv").write_text("id\n1")
    work = Work(classroom.assign(tmp_path / "a.toml", tmp_path / "class.csv"), tmp_path / "a", "1")
    work.type("cambridge-2010-37-5.censoring", words := "Two reasons.\n# of deaths is small\n#2 it is winter")
    work.type("cambridge-2010-37-5.death", "# theta f_1(t)").save(tmp_path / "in/1.ipynb")
    classroom.mark(tmp_path / "a", tmp_path / "in")
    assert {words, "# theta f_1(t)"} <= {row["answer"] for row in rows(tmp_path / "a/marks/review.csv")}
