"""`evenhand cases`, in a study's folder and beside an audit."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.adjusted.cases import _nearest
from evenhand.cli import main

FLAGS = ["--outcome", "pay", "--log", "--protected", "sex=M", "--id", "id"]
FLAGS += ["--control", "job", "--control", "years"]


@pytest.fixture
def staff(tmp_path, monkeypatch):
    rng, n = np.random.default_rng(0), 400
    frame = pd.DataFrame({"id": [f"E{i:03}" for i in range(n)], "sex": rng.choice(["F", "M"], n)})
    frame = frame.assign(
        job=rng.choice(["clerk", "nurse"], n), years=rng.uniform(0, 30, n).round(3)
    )
    frame["fair"] = np.exp(10 + 0.02 * frame.years + 0.4 * (frame.job == "nurse"))
    frame["pay"] = frame.fair * rng.lognormal(0, 0.02, n) * np.where(frame.sex == "F", 0.95, 1)
    frame.loc[:1, ["sex", "id"]] = [["F", "=cmd()"], ["F", "blank"]]
    frame.loc[0, "pay"] /= 2
    frame.loc[1, "years"] = None
    monkeypatch.chdir(tmp_path)
    frame.to_csv("staff.csv", index=False)
    return frame.set_index("id")


def write_study(**sections):
    data = {"path": "staff.csv", "id": "id", "protected": {"sex": {"reference": "M"}}}
    params = sections | {"data": data | sections.get("data", {})}
    Path("params.yaml").write_text(json.dumps(params))
    return params


def test_an_audits_cases_are_the_underpaid_with_their_nearest_files(staff, tmp_path):
    assert main(["audit", "staff.csv", *FLAGS]) == 0
    assert not any(b"E01" in file.read_bytes() for file in (tmp_path / "audit").rglob("*.[chjt]*"))
    assert (
        main(["cases", "outcome", "--audit", "audit", "--data", "staff.csv", "--out", "c.csv"]) == 0
    )
    cases = pd.read_csv("c.csv")
    assert len(cases) == (staff.sex == "F").sum()
    assert (cases.id.iloc[0], cases.id.iloc[-1]) == ("'=cmd()", "blank")
    assert cases.difference.dropna().is_monotonic_increasing
    cases, men = cases.iloc[1:-1].set_index("id"), staff[staff.sex == "M"]
    assert (cases.expected / staff.fair).median() == pytest.approx(1, abs=0.01)
    for name, case in cases.iterrows():
        alike = men[men.job == staff.job[name]]
        assert (alike.years - staff.years[name]).abs().min() == pytest.approx(
            abs(staff.years[case.nearest_1] - staff.years[name])
        )
        assert case.nearest_1_result == pytest.approx(alike.pay[case.nearest_1])


@pytest.mark.parametrize("rows_each", [1, 6])
@pytest.mark.parametrize("columns", ["ab", "xy", "abxy", "az"])
def test_the_nearest_files_are_those_of_comparing_every_pair(columns, rows_each):
    rng, n = np.random.default_rng(0), 600
    numbers = {"x": rng.normal(size=n), "y": rng.lognormal(size=n), "z": rng.poisson(1, n) / 1}
    labels = {name: pd.Categorical(rng.geometric(0.3, n).astype(str)) for name in "ab"}
    controls, members = pd.DataFrame(numbers | labels)[list(columns)], rng.random(n) < 0.4
    squares = sum(
        (np.subtract.outer(own, own) / own.std()) ** 2
        if name in numbers
        else 9 * np.not_equal.outer(own, own)
        for name, own in ((name, np.asarray(controls[name])) for name in columns)
    )[members][:, ~members]
    person = np.arange(n) // rows_each
    found, owner = _nearest(controls, person, members, ~members), person[~members]
    by_person = pd.DataFrame(squares.T).groupby(owner).min().to_numpy().T
    assert np.take_along_axis(squares, found, 1) == pytest.approx(np.sort(by_person)[:, :3])
    assert (np.diff(np.sort(owner[found])) > 0).all()


def test_where_lower_is_better_the_highest_come_first(staff):
    write_study(data={"outcome": {"column": "pay", "better": "lower"}, "controls": ["job"]})
    assert main(["cases", "outcome", "--out", "c.csv"]) == 0
    assert pd.read_csv("c.csv").difference.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["outcome", "--out", "staff.csv", "--overwrite"], "is an input"),
        (["outcome", "--out", "link.csv", "--overwrite"], "is an input"),
        (["outcome", "--out", "mine.csv"], "exists"),
        (["outcome", "--out", "results/c.csv"], "names nobody"),
        (["outcom", "--out", "c.csv"], "'outcome'"),
        (["outcome", "--out", "c.csv"], "say what makes people alike"),
    ],
)
def test_it_refuses_and_loses_nothing(staff, tmp_path, capsys, words, message):
    write_study(data={"outcome": {"column": "pay"}})
    (tmp_path / "link.csv").hardlink_to("staff.csv")
    (tmp_path / "mine.csv").write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert main(["cases", *words]) != 0
    assert message in capsys.readouterr().err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_worst_pairs_are_those_of_the_check(staff):
    params = write_study(
        decisions={"bonus": {"score": "pay", "similarity": "same"}},
        similarities={"same": {"use": "weighted", "weights": {"fair": 0.0001}}},
    )
    assert main(["cases", "bonus", "--out", "pairs.csv"]) == 0
    pairs = pd.read_csv("pairs.csv").replace("'=cmd()", "=cmd()")
    measures = evenhand.audit(pd.read_csv("staff.csv"), params).measures.set_index("measure")
    assert pairs.excess[0] == pytest.approx(measures.estimate.max_excess)
    assert len(pairs) > 5
    assert pairs.excess.is_monotonic_decreasing
    apart = staff.fair[pairs.lower_id].to_numpy() - staff.fair[pairs.higher_id].to_numpy()
    np.testing.assert_allclose(pairs.excess, 1 - abs(apart) * 0.0001, atol=1e-9)


def test_with_several_rows_each_the_nearest_are_three_people_and_the_cost_says_so(staff):
    pd.concat([staff.assign(years=staff.years + n / 100) for n in range(3)]).to_csv("staff.csv")
    params = write_study(data={"outcome": {"column": "pay"}, "controls": ["job", "years"]})
    assert main(["cases", "outcome", "--out", "c.csv"]) == 0
    cases = pd.read_csv("c.csv").dropna(subset="expected")
    assert (cases[["nearest_1", "nearest_2", "nearest_3"]].nunique(axis=1) == 3).all()
    measures, women = evenhand.audit(pd.read_csv("staff.csv"), params).measures, staff.sex == "F"
    (note,) = measures.note[measures.measure == "cost_to_close"]
    assert (
        note
        == f"for all {women.sum()} people of the group, summed over their {3 * women.sum()} rows"
    )


def test_nobody_is_expected_to_get_less_than_anyone_in_the_reference(staff):
    staff["pay"] = np.exp(staff.years.fillna(0) / 4) * np.random.default_rng(0).lognormal(0, 1, 400)
    staff.to_csv("staff.csv")
    write_study(data={"outcome": {"column": "pay"}, "controls": ["job", "years"]})
    assert main(["cases", "outcome", "--out", "c.csv"]) == 0
    assert pd.read_csv("c.csv").expected.min() == pytest.approx(staff.pay[staff.sex == "M"].min())
