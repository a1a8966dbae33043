"""From a table to people: groups, counts, weights, the held-out share, and new people."""

import pickle

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand import UNKNOWN, StudyError
from evenhand.host import parse_study, read_table
from evenhand.people.profile import new_people
from tests.support import prepared

OUTCOME = {"column": "hired", "favorable": "yes"}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": rng.choice(["Female", "Male"], 300, p=[0.4, 0.6]),
            "race": rng.choice(["Asian", "Black", "White"], 300, p=[0.2, 0.3, 0.5]),
            "age": rng.integers(18, 70, 300),
            "job": rng.choice([1, 2, 10], 300),
            "hired": rng.choice(["yes", "no"], 300),
        }
    )


def people_of(table, seed=7, **data):
    data = {"outcome": OUTCOME, "protected": {"sex": {}}} | data
    return prepared(table, {"seed": seed, "data": data})[1]


def labels_of(groups):
    return [groups.labels[code] if code != UNKNOWN else None for code in groups.codes]


def test_the_reference_is_the_largest_group_unless_one_is_named(table):
    for rule, expected in (({}, "Male"), ({"reference": " female"}, "Female")):
        groups = people_of(table, protected={"sex": rule}).people.groups["sex"]
        assert groups.labels[groups.reference] == expected


def test_a_cut_starts_a_group_and_an_empty_group_is_dropped():
    table = pd.DataFrame({"age": [24.9, 25, 59, 60, None], "hired": ["yes", "no"] * 2 + ["no"]})
    result = people_of(table, protected={"age": {"cuts": [10, 25, 60], "reference": 70}})
    groups = result.people.groups["age"]
    expected = ["10 to under 25", "25 to under 60", "25 to under 60", "60 and over", None]
    assert labels_of(groups) == expected
    assert (len(groups.labels), groups.reference) == (3, 2)


def test_intersections_are_every_pair_and_all_together(table):
    table.loc[0, "race"] = None
    protected = {"sex": {"reference": "Female"}, "race": {}, "job": {}}
    groups = people_of(table, protected=protected).people.groups
    assert list(groups)[3:] == ["sex & race", "sex & job", "race & job", "sex & race & job"]
    joint = groups["sex & race"]
    assert labels_of(joint) == [None, *(table.sex + " & " + table.race)[1:]]
    assert (joint.labels[joint.reference], joint.columns) == ("Female & White", ("sex", "race"))
    assert len(people_of(table, protected=protected, intersections=False).people.groups) == 3


def test_an_intersection_with_very_many_groups_is_left_out_and_noted(table):
    table = table.assign(
        a=[f"a{n % 20}" for n in range(300)], b=[f"b{n // 20}" for n in range(300)]
    )
    result = people_of(table, protected={"a": {}, "b": {}})
    assert list(result.people.groups) == ["a", "b"]
    assert "'a & b'" in result.intake.notes[-1]


def test_a_row_stands_for_its_count_and_rows_for_nobody_are_accounted_for():
    table = pd.DataFrame({"sex": [*"FFMMX"], "hired": ["yes", "no"] * 2 + ["no"]})
    result = people_of(
        table.assign(n=[2, 1, 3, None, 0], w=[1.5, 1, 2, 1, 1]), count="n", weight="w"
    )
    assert list(result.people.frame.index) == [1, 1, 2, 3, 3, 3]
    assert list(result.people.weight) == [1.5, 1.5, 1, 2, 2, 2]
    assert result.people.groups["sex"].labels == ("F", "M")
    assert result.intake.notes == ("Left out 2 rows (4, 5): 'n' is 0 or blank.",)
    assert (result.intake.rows, result.intake.people) == (5, 6)


def test_where_keeps_the_rows_that_meet_every_condition(table):
    result = people_of(table, where={"race": ["black", "Asian"], "job": 10.0})
    expected = table.index[(table.race != "White") & (table.job == 10)] + 1
    assert list(result.people.frame.index) == list(expected)
    assert f"Left out {300 - len(expected)} rows" in result.intake.notes[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"protected": {"age": {}}}, "Cut it into groups"),
        ({"protected": {"age": {"cuts": [60, 25]}}}, "above the one before"),
        ({"protected": {"sex": {"cuts": [1]}}}, "should hold numbers"),
        ({"protected": {"sex": {"reference": "Men"}}}, "Choose from 'Female', 'Male'"),
        ({"protected": {"hired": {}}}, "already data.outcome"),
        ({"where": {"sex": "Male"}}, "only one group"),
        ({"where": {"race": "Blak"}}, "Did you mean 'Black'"),
        ({"features": ["Hired"]}, "Spell it one way"),
        ({"outcome": {"column": "hired"}}, "which of its values is favourable"),
        ({"outcome": {"column": "age", "at_least": 100}}, "runs from 18 to 69"),
        ({"count": "half"}, "whole number"),
        ({"count": "huge"}, "limit is 50,000,000 people"),
        ({"weight": "minus"}, "negative in row 1"),
        ({"features": ["lists"]}, "one number or label a row"),
        ({"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(table, data, cause):
    with pytest.raises(StudyError, match=cause):
        people_of(table.assign(half=0.5, huge=1e9, minus=-1, lists=[[1]] * 300), **data)


def test_too_many_groups_or_labels_are_refused():
    table = pd.DataFrame({"sex": ["F", "M"] * 25_001, "hired": ["yes", "no"] * 25_001})
    table["name"] = "n" + table.index.astype(str)
    with pytest.raises(StudyError, match="50,000 different labels"):
        people_of(table, features=["name"])
    with pytest.raises(StudyError, match="500 groups"):
        people_of(table.head(501), protected={"name": {}})


def test_every_group_of_two_has_someone_in_training(table):
    table["sex"] = [f"pair {n // 2}" for n in range(300)]
    for seed in range(3):
        result = people_of(table, seed, holdout=0.8)
        assert len(set(result.people.groups["sex"].codes[~result.held_out])) == 150


def test_any_data_frame_gives_the_numbers_of_its_file(table, tmp_path):
    frame = pd.DataFrame(
        {
            "sex": pd.Categorical(table.sex, ["Unused", "Male", "Female"]),
            "job": table.job.astype("Int64").mask(table.index % 11 == 0),
            2024: table.age.astype(object).mask(table.index % 7 == 0),
            "day": pd.to_datetime("2024-01-01") + pd.to_timedelta(table.job, "D"),
            "score": (table.age / 100).astype("float32"),
            "hired": (table.hired == "yes").astype("boolean").mask(table.index % 13 == 0),
        }
    ).set_axis(["same"] * 300)
    before = frame.copy()
    params = {
        "data": {
            "outcome": {"column": "hired", "favorable": True},
            "protected": {"sex": {}, "job": {"reference": 2}},
            "features": [2024, "day"],
        },
        "decisions": {
            "model": {"model": {"use": "logistic"}},
            "vendor": {"score": "score", "threshold": 0.35},
        },
    }
    expected = evenhand.audit(frame, params).measures
    pd.testing.assert_frame_equal(frame, before)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.rename(columns=str).to_parquet(tmp_path / "t.parquet")
    for name in ("t.csv", "t.parquet"):
        from_file = read_table(tmp_path / name, parse_study(params).data)
        measures = evenhand.audit(from_file, params).measures
        pd.testing.assert_frame_equal(measures, expected, check_exact=True)


@pytest.fixture
def profile(table):
    protected = {"sex": {}, "age": {"cuts": [40]}}
    result = people_of(table, protected=protected, features=["job", "race"], categorical=["job"])
    return pickle.loads(pickle.dumps(result.profile))


def test_new_people_are_typed_as_the_study_typed_its_own(profile):
    table = pd.DataFrame({"SEX": ["male", "X", None], "age": ["40", "?", "7"], "job": [10.0, 3, 1]})
    new = new_people(table, profile, ["sex", "age", "job"])
    frame, groups = new.people.frame, new.people.groups
    assert list(frame.job) == ["10", "3", "1"]
    assert "race" not in frame
    assert labels_of(groups["sex"]) == ["Male", None, None]
    assert labels_of(groups["age"]) == ["40 and over", None, "under 40"]
    assert labels_of(groups["sex & age"]) == ["Male & 40 and over", None, None]
    assert new.unseen == {"sex": ("X",)}


@pytest.mark.parametrize("dtype", [object, "category", "string", "Float32", "float64", "bool"])
def test_a_lone_cell_is_read_as_in_a_batch_however_often_it_comes(profile, dtype):
    def read(column):
        try:
            new = new_people(column.to_frame(), profile, [column.name])
        except StudyError as error:
            return str(error)
        codes = [int(own.codes[0]) for own in new.people.groups.values()]
        return str(new.people.frame.iloc[0, 0]), codes, new.unseen

    texts = dtype in (object, "category", "string")
    for name in ("sex", "age", "job"):
        for cell in [1, 1.0, True, 0.7, np.inf, None, *([" f", "F", "1", "?", "old"] * texts)] * 2:
            batch = pd.Series([cell, cell], name=name, dtype=object).astype(dtype)
            assert read(batch[1:]) == read(batch)


def test_new_people_need_no_group_unless_it_is_asked_for(profile):
    new = new_people(pd.DataFrame({"job": [1, 2]}), profile, ["job"])
    assert (new.people.groups["sex & age"].codes == UNKNOWN).all()
    with pytest.raises(StudyError, match="unknown column 'sex'"):
        new_people(pd.DataFrame({"job": [1]}), profile, ["sex"])
    with pytest.raises(StudyError, match="row 1 has 'old'"):
        new_people(pd.DataFrame({"age": ["old"]}), profile, ["age"])
