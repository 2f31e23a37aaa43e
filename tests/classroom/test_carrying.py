"""In a marked paper, a part that may rest on an earlier slip never gets a silent 0."""

from a_class import Work, rows
from click.testing import CliRunner

from clinedu.classroom.assignment import Assignment
from clinedu.cli import main

MEAN, MCID = "mu + sqrt(r) (x - mu)", "mu + (theta - mu)/sqrt(r)"
SCRIPTS = {
    "carried": ({"mean": MEAN, "mcid": MCID}, {"mean": "1", "mcid": "2"}),
    "two-slips": ({"mean": MEAN, "mcid": "mu + theta"}, {"mean": "1", "mcid": "not marked"}),
    "one-slip": ({"mcid": "mu + theta"}, {"mean": "2", "mcid": "0"}),
    "further": ({"mean": MEAN, "recover": "mu + c"}, {"mcid": "2", "recover": "not marked"}),
}


def test_a_lost_mark_after_a_lost_mark_goes_to_a_person(tmp_path):
    (tmp_path / "w.toml").write_text(
        'title = "Noise"\nmode = "assessed"\nallow_bank = true\nquestions = ["noisy-score"]\n'
    )
    (tmp_path / "class.csv").write_text("\n".join(["id,name", *(f"{id},{id}" for id in SCRIPTS)]))
    folder = tmp_path / "w"

    def run(*words):
        result = CliRunner().invoke(main, list(map(str, words)))
        assert result.exit_code == 0, result.output

    run("assign", tmp_path / "w.toml", tmp_path / "class.csv")
    for id, (answers, _) in SCRIPTS.items():
        work = Work(Assignment.load(folder), folder, id)
        for label, answer in answers.items():
            work.type(f"noisy-score.{label}", answer)
        work.save(tmp_path / f"in/{id}.ipynb")
    run("mark", folder, tmp_path / "in")
    for row in rows(folder / "marks/gradebook.csv"):
        expected = SCRIPTS[row["id"]][1]
        assert {label: row[f"noisy-score.{label}"].lower() for label in expected} == expected
    reasons = {row["id"]: row["why"] for row in rows(folder / "marks/review.csv") if "follow" in row["why"]}
    assert set(reasons) == {"two-slips", "further"} and "may follow from part mean" in reasons["two-slips"]
    assert "is the correlation" in (folder / "marks/report.html").read_text(encoding="utf-8")


def test_derivations_and_claims_are_marked_in_a_paper(tmp_path):
    (tmp_path / "w.toml").write_text(
        'title = "Jumps"\nmode = "assessed"\nallow_bank = true\nquestions = ["nelson-aalen"]'
    )
    (tmp_path / "class.csv").write_text("id\nall\nsome")
    CliRunner().invoke(main, ["assign", str(tmp_path / "w.toml"), str(tmp_path / "class.csv")])
    made = Assignment.load(tmp_path / "w")
    Work(made, tmp_path / "w", "all").save(tmp_path / "in/all.ipynb")
    some = Work(made, tmp_path / "w", "some").type("nelson-aalen.jump", "d/h - n = 0\nh = n/d")
    some.type("nelson-aalen.information", "h/n").save(tmp_path / "in/some.ipynb")
    CliRunner().invoke(main, ["mark", str(tmp_path / "w"), str(tmp_path / "in")])
    assert {row["id"]: row["total"] for row in rows(tmp_path / "w/marks/gradebook.csv")} == {"all": "10", "some": "8"}
