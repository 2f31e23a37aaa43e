"""Write the notebooks in exercises/: python tools/write_sheets.py

Each only opens its page, which finds the questions for itself. So a new question needs no new notebook.
"""

from clinedu.documents import course
from clinedu.exercises.sheet_files import course_sheets

folder = course.ROOT / "exercises"
for name, text in course_sheets().items():
    (folder / name).write_text(text, encoding="utf-8", newline="\n")
