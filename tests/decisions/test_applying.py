"""Fitted decisions and systems on new people, from Python and from the command line."""

import json
import pickle
import resource

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evenhand import StudyError, audit, load_policy, read_params
from evenhand.cli import main
from evenhand.testing import sample_study, sample_table
from tests.support import make_study, prepared, row, write_params

pytestmark = pytest.mark.xdist_group("applying")

MODEL = {"model": {"use": "logistic"}}
PARAMS = {
    "data": sample_study()["data"] | {"features": ["age", "education", "region"]},
    "decisions": {
        "soft": MODEL | {"randomized": True},
        "other": MODEL | {"randomized": True, "features": ["age"]},
        "fair": MODEL | {"mitigation": {"use": "reject-option"}},
        "vendor": {"score": "hours", "threshold": 38},
    },
    "systems": {
        "intake": {"cohort": "soft", "size": 25, "rule": "optimal"},
        "slot": {"compete": ["soft", "other"], "rule": "priority"},
    },
}
TABLE, NEW = sample_table(), sample_table(300, seed=1).drop(columns="hired")


@pytest.fixture(scope="module")
def results():
    return audit(TABLE, PARAMS)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = make_study(tmp_path_factory.mktemp("apply") / "study", TABLE, PARAMS)
    stages = [["resolve"], ["prepare"], *(["decide", d] for d in PARAMS["decisions"]), ["compose"]]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert [main(["stage", *stage]) for stage in stages] == [0] * len(stages)
    return folder


@pytest.mark.parametrize("subject", ["soft", "fair", "intake", "slot/other"])
def test_a_policy_gives_the_held_out_people_the_chances_that_were_measured(results, subject):
    held_out = TABLE[prepared(TABLE, PARAMS)[1].held_out]
    chances = pickle.loads(pickle.dumps(results.policy(subject))).predict_proba(held_out)
    measured = row(results.measures, subject, "selection_rate").estimate
    assert chances.mean(axis=0) == pytest.approx([1 - measured, measured])


def test_rows_keep_their_order_and_only_the_needed_columns_are_asked_for(results):
    policy = results.policy("soft")
    shuffled = NEW.sample(frac=1, random_state=0)[["region", "education", "age"]]
    expected = policy.apply(NEW).probability[shuffled.index]
    pd.testing.assert_series_equal(policy.apply(shuffled).probability, expected)
    with pytest.raises(StudyError, match="education"):
        policy.apply(NEW.drop(columns="education"))


def test_an_unseen_category_works_and_an_unseen_group_stops_only_a_policy_that_needs_it(results):
    strangers = NEW.assign(region="abroad", group=["z", *NEW.group[1:]])
    assert np.isfinite(results.policy("soft").predict_proba(strangers)).all()
    with pytest.raises(StudyError, match="'fair' decides by group, and was not fitted for 'z'"):
        results.policy("fair").predict_proba(strangers)
    with pytest.raises(StudyError, match="group"):
        results.policy("fair").predict_proba(NEW.drop(columns="group"))


def test_draws_repeat_and_respect_the_system(results):
    intake = results.policy("intake")
    assert intake.predict(NEW).sum() == 25
    assert (intake.predict(NEW) == intake.predict(NEW)).all()
    assert (intake.predict(NEW) != intake.predict(NEW, seed=1)).any()
    assert sum(results.policy(f"slot/{task}").predict(NEW) for task in ("soft", "other")).max() == 1


def test_a_blank_score_gets_no_decision(results):
    decided = results.policy("vendor").apply(NEW)
    assert NEW.hours.hasnans
    assert decided.selected.isna().equals(NEW.hours.isna())


def test_the_command_gives_what_python_gives_and_keeps_the_input(results, study, monkeypatch):
    monkeypatch.chdir(study)
    ids = [f"{number:05}" for number in range(len(NEW))]
    NEW.assign(id=ids, remark="=1+1").to_csv("new.csv", index=False)
    assert main(["apply", "intake", "new.csv", "--out", "out.csv"]) == 0
    out, expected = pd.read_csv("out.csv", dtype={"id": str}), results.policy("intake").apply(NEW)
    assert list(out.id) == ids
    assert set(out.remark) == {"'=1+1"}
    np.testing.assert_allclose(out.probability, expected.probability)
    assert list(out.selected) == list(expected.selected)
    assert main(["apply", "intake", "new.csv", "--out", "new.csv"]) == 2
    assert main(["apply", "outcome", "new.csv", "--out", "out.csv"]) == 2


def test_a_policy_that_is_out_of_date_is_refused(study):
    params = read_params(study / "params.yaml")
    soft = MODEL | {"randomized": True, "features": ["age"]}
    write_params(study, params | {"decisions": params["decisions"] | {"soft": soft}})
    try:
        assert load_policy("fair", study).subject == "fair"
        for subject in ("soft", "intake"):
            with pytest.raises(StudyError, match="out of date"):
                load_policy(subject, study)
    finally:
        write_params(study, params)


def test_the_command_accounts_for_rows_and_refuses_what_it_cannot_write(study, monkeypatch, capsys):
    monkeypatch.chdir(study)
    (study / "odd.csv").write_text("id,id,hours\n1,1,40\n,,\n2,2,30\n")
    assert main(["apply", "vendor", "odd.csv", "--out", "OUT.CSV"]) == 0
    assert "Left out row 3: blank.\n1 of 2 selected" in capsys.readouterr().out
    assert main(["apply", "vendor", "odd.csv", "--out", "out.parquet"]) == 2
    assert "two columns named 'id'" in capsys.readouterr().err


def test_plain_reads_an_ordinary_file_in_a_study_of_an_odd_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("F,1\nM,9\n", encoding="utf-16")
    (tmp_path / "new.csv").write_text("sex,points\nF,7\nM,2\n")
    data = {"path": "old.csv", "header": ["sex", "points"], "encoding": "utf-16"}
    decisions = {"d": {"score": "points", "threshold": 5}}
    write_params(tmp_path, {"data": data | {"protected": {"sex": {}}}, "decisions": decisions})
    for stage in (["resolve"], ["prepare"], ["decide", "d"], ["compose"]):
        assert main(["stage", *stage]) == 0
    assert main(["apply", "d", "new.csv", "--out", "out.csv", "--plain"]) == 0
    assert list(pd.read_csv("out.csv").selected) == [1, 0]


def test_every_cell_comes_back_and_only_what_would_run_is_guarded(study, monkeypatch):
    monkeypatch.chdir(study)
    inert = ["+44 20 7946 0958", "+1 (555) 010-0100 x12", "-", "@ana", "-0.50", " a ", "", "NA"]
    running = ["=1+1", "@SUM(A1)", "-2+3", "+A1", "\t=A1", "+cmd|' /C x'!A0", "-SUM(1)", "=A1"]
    new = pa.table(
        {
            "hours": pa.array([40] * 16, pa.int64()),
            "id": [None, *range(4000123456789012345, 4000123456789012360)],
            "rate": [0.1 + 0.2] * 16,
            "text": inert + running,
        }
    )
    pq.write_table(new, "cells.parquet")
    for out in ("cells-out.parquet", "cells.csv"):
        assert main(["apply", "vendor", "cells.parquet", "--out", out]) == 0
    assert pq.read_table("cells-out.parquet").select(new.column_names).equals(new)
    assert main(["apply", "vendor", "cells.csv", "--out", "cells-again.csv"]) == 0
    for out in ("cells.csv", "cells-again.csv"):
        cells = pd.read_csv(out, dtype=str, keep_default_na=False)
        assert list(cells.id) == ["", *map(str, new["id"].to_pylist()[1:])]
        assert set(cells.rate) == {"0.30000000000000004"}
        assert list(cells.text) == inert + [f"'{text}" for text in running]


def test_only_its_own_output_is_replaced_and_a_failure_leaves_nothing(study, monkeypatch, capsys):
    monkeypatch.chdir(study)
    NEW.to_csv("more.csv")
    command, out = ["apply", "vendor", "more.csv", "--out", "mine.csv"], study / "mine.csv"
    assert (main(command), main(command)) == (0, 0)
    out.write_text("edited")
    assert (main(command), out.read_text()) == (2, "edited")
    assert main([*command, "--overwrite"]) == 0
    before, limits = set(study.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        assert main([*command[:-1], "cut-short.csv"]) == 2
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert set(study.iterdir()) == before


def test_the_command_prints_the_thresholds(study, monkeypatch, capsys):
    monkeypatch.chdir(study)
    assert main(["thresholds", "vendor"]) == 0
    steps = json.loads(capsys.readouterr().out)["other"]
    assert steps == [{"from": None, "chance": 0}, {"from": 38, "chance": 1}]
