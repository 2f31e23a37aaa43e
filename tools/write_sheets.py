"""Write the notebooks in exercises/ from the questions: python tools/write_sheets.py

A question keeps its numbers until its VERSION changes. Delete a sheet to draw all of its numbers afresh.
"""

from clinedu.documents import course
from clinedu.exercises.sheet_files import course_sheets

folder = course.ROOT / "exercises"
for name, text in course_sheets(folder).items():
    (folder / name).write_text(text, encoding="utf-8", newline="\n")
