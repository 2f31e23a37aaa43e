import pytest
from a_class import BEN, ESSAY, LUKASZ, ZOE, Course


@pytest.fixture
def course(tmp_path):
    """A class that has been marked in full: 6, 5 and 4 out of 6."""
    course = Course(tmp_path)
    for id in (ZOE, BEN, LUKASZ):
        course.work(id).type(ESSAY, f"The essay of {id}.").save(tmp_path / f"in/{id}.ipynb")
    course.run("mark", tmp_path / "in")
    course.enter({(ZOE, ESSAY): {"mark": "3", "comment": "Well put."}, (BEN, ESSAY): "2", (LUKASZ, ESSAY): "1"})
    assert course.totals == ["6", "5", "4"]
    return course
