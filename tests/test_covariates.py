import numpy as np
import pandas as pd
import pytest

from clinedu import InputError, NoEstimateError
from clinedu.tables.covariates import Encoding, as_table, require_full_rank
from clinedu.tables.reader import read_table


@pytest.mark.parametrize(
    "column",
    [
        [1, 0, 1],
        [True, False, True],
        [" Yes", "NO", "y"],
        ["1", "0", "1.0"],
        pd.array([True, False, True], dtype="boolean"),
        pd.array([1, 0, 1], dtype="Int64"),
        pd.Categorical(["yes", "no", "yes"], categories=["yes", "no"]),
        np.array([True, False, True], dtype=object),
    ],
)
def test_every_spelling_of_yes_and_no_is_one_column(column):
    encoding, matrix = Encoding.learn(pd.DataFrame({"smokes": column}))
    assert (encoding.names, matrix.tolist()) == (["smokes"], [[1], [0], [1]])
    assert encoding.matrix({"Smokes ": ["no", "TRUE"]}).tolist() == [[0], [1]]
    assert encoding.matrix([[0], [1]]).tolist() == [[0], [1]]


def test_categories_match_pandas_and_keep_a_declared_order():
    ward = pd.Series(list("cabbac"))
    grade = pd.Categorical([3, 1, 2, 2, 3, 1], categories=[3, 9, 2, 1])
    encoding, matrix = Encoding.learn(pd.DataFrame({"ward": ward, "grade": grade, "sex": list("FMFMMf")}))
    assert encoding.names == ["ward: b", "ward: c", "grade: 2", "grade: 1", "sex: m"]
    assert encoding.owners.tolist() == [0, 0, 1, 1, 2]
    assert (matrix[:, :2] == pd.get_dummies(ward, drop_first=True)).all(axis=None)
    assert encoding.matrix({"sex": "F", "grade": "1", "ward": "C", "other": 0}).tolist() == [[0, 1, 0, 1, 0]]


def test_blanks_are_refused_or_kept():
    table = pd.DataFrame({"age": [50, None, 60], "ward": ["a", "b", " "]}, index=["p", "q", "r"])
    with pytest.raises(InputError, match="'age' is blank in row 'q'"):
        Encoding.learn(table)
    assert np.isnan(Encoding.learn(table, allow_blank=True)[1]).tolist() == [[0, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["12", "<5", "40"], "'<5' in row 1.*category"),
        (["1,5", "2,5", "3,1"], "decimal="),
        ([1.0, np.inf, 2.0], "finite"),
        (pd.date_range("2020", periods=3), "dates"),
        ([f"id{k}" for k in range(200)], "200 different labels"),
    ],
)
def test_a_spoilt_column_is_not_taken_for_categories(column, message):
    with pytest.raises(InputError, match=message):
        Encoding.learn(pd.DataFrame({"alt": column}))


def test_new_patients_must_fit_the_encoding():
    encoding, _ = Encoding.learn(pd.DataFrame({"age": [1, 2], "ward": ["a", "b"]}))
    for patients, message in [
        ({"age": 1, "ward": "z"}, "'z' in row 0.*'a', 'b'"),
        ({"age": 1}, "no column 'ward'"),
        ({"age": "yes", "ward": "a"}, "finite numbers"),
        (np.ones((2, 3)), "a column for each of 'age', 'ward'"),
    ]:
        with pytest.raises(InputError, match=message):
            encoding.matrix(patients)


def test_features_line_up_with_other_columns():
    data = pd.DataFrame({"y": [1, None, 0, 1], "a": [1, None, 2, None], "b": ["u", "", "v", "u"]}, index=[7, 7, 3, 1])
    found = read_table(data, {"y": "y"}, ["A", "b"], outcome="y", optional=["features"])
    table = found.features
    assert found.notes == ("Left out 1 empty row.",)
    assert (table["b"].tolist(), found.columns["y"].tolist()) == (["u", "v", "u"], [1, 0, 1])
    assert table.index.tolist() == [7, 3, 1]
    assert read_table(None, {"y": data["y"]}, np.ones((4, 2)), outcome="y", optional=["y"]).features.index.equals(
        data.index
    )
    with pytest.raises(InputError, match="different indexes"):
        read_table(None, {"y": data["y"]}, data[["a"]].iloc[::-1], outcome="y")
    with pytest.raises(InputError, match="data="):
        as_table(["a"])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_constant_and_collinear_columns_are_named_at_any_scale(scale):
    a, b, c = np.random.default_rng(0).normal(size=(3, 50))
    require_full_rank(np.c_[a * scale, b + 1e6, c], "abc")
    with pytest.raises(NoEstimateError, match="^'b' is constant"):
        require_full_rank(np.c_[a, np.full(50, 0.1 * scale)], "ab")
    with pytest.raises(NoEstimateError, match="^'a', 'c', 'd' are collinear"):
        require_full_rank(np.c_[a, b, c, scale * (a - 2 * c + 5)], "abcd")
