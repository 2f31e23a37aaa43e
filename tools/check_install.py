"""Install the project in a clean environment outside the checkout, and use each part of it there.

python tools/check_install.py installs a built wheel; with --git, the last commit by its local git URL. It needs uv.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
USE = """
import json
from pathlib import Path

import clinedu
from clinedu import datasets
from clinedu import exercises
from clinedu import fatality
from clinedu import mcid
from clinedu import multistage
from clinedu import raters

assert "site-packages" in clinedu.__file__ and "GPL" in datasets.terms("icu_pneumonia")
assert round(fatality.fit("time", "outcome", data=datasets.icu_pneumonia()).theta, 3) == 0.115
assert round(raters.fit(datasets.carcinoma(), classes=2).loglik, 2) == -317.26
assert multistage.fit_ordinal([0, 1, 0, 0, 1, 1, 1, 0], [[0]] * 4 + [[1]] * 4).coef.round(3).tolist() == [2.197]
assert mcid.fit([1, 2, 3, 4, 5, 6, 7, 8] * 9, [0, 0, 1, 0, 1, 0, 1, 1] * 9).predict() in (3, 5, 7)
assert exercises.Sheet("cambridge-2010-37-5").answer("cambridge-2010-37-5", "mean", "mu + sigma psi(z)")

notebook = json.loads(next(Path("week/notebooks").iterdir()).read_bytes())
next(cell for cell in notebook["cells"] if cell["source"][0].startswith("%%"))["source"].append("d ln λ - λT")
Path("handed in").mkdir()
Path("handed in/mine.ipynb").write_text(json.dumps(notebook))
"""

with tempfile.TemporaryDirectory(prefix="clinedu é ") as name:
    folder = Path(name)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    settings = os.environ | {"CLINEDU_PROGRESS": str(folder / "progress.json"), "VIRTUAL_ENV": str(folder / "env")}

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=folder, env=settings, check=True)

    run("uv", "venv", "-q", "--python", sys.executable, "env")
    if "--git" in sys.argv:
        run("uv", "pip", "install", "-q", f"git+{ROOT.as_uri()}")
    else:
        run("uv", "build", "-q", "--wheel", "--out-dir", ".", ROOT)
        run("uv", "pip", "install", "-q", next(folder.glob("*.whl")).name)

    (folder / "week.toml").write_text('title = "Week"\nmode = "practice"\nquestions = ["exponential-rate"]')
    (folder / "class.csv").write_text("id,name\n007,Zoë", encoding="utf-8")
    run(programs / "clinedu", "lab", "my course", "--copy-only")
    run(programs / "clinedu", "assign", "week.toml", "class.csv")
    run(programs / "python", "-c", USE)
    run(programs / "clinedu", "mark", "week", "handed in")
    run(programs / "clinedu", "student", "week", "7", "--name", "Zoë Adler")
    run(programs / "clinedu", "remark", "week", "--yes")
    run(programs / "clinedu", "slides", "5")
    run(programs / "jupyter", "execute", "my course/notebooks/00-start.ipynb")
    assert '"1","1","5"' in (folder / "week/marks/gradebook.csv").read_text(encoding="utf-8")
    assert len(list(folder.glob("my course/*/*.ipynb"))) == len(list(ROOT.glob("[ne]*/*.ipynb")))
print("The installed copy works.")
