"""`evenhand init`: examples, the user's own table, and the folder around them."""

import json
import os
import re
from types import SimpleNamespace

import jsonschema
import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand import read_params
from evenhand.cli import main
from evenhand.host import parse_study
from evenhand.scaffold.example import HERE, example, example_names
from evenhand.scaffold.own import flow
from tests.support import ROOT, row, run

OWN = ["--data", "my table.csv", "--outcome", "repaid=yes", "--protected", "sex"]


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "applicant": rng.permutation(200) + 1000,
            "CustomerID": rng.integers(1e8, size=200),
            "Full name": [f"Person {n % 90}" for n in range(200)],
            "applied": "2024-01-" + pd.Series(rng.integers(10, 29, 200)).astype(str),
            "country": "NO",
            "sex": rng.choice(["F", "M"], 200),
            "salary": rng.choice(np.arange(20_000, 90_000), 200, replace=False),
            "branch_id": rng.integers(1, 5, 200),
            "rate: ${x} #1.a": rng.random(200),
            "repaid": rng.choice(["yes", "no"], 200),
        }
    )
    table.to_csv(tmp_path / "my table.csv", sep=";", index=False)
    return table


@pytest.mark.parametrize("name", example_names())
def test_every_example_is_a_valid_study(name):
    assert parse_study(read_params(HERE / "examples" / f"{name}.yaml")).gates
    assert name == "acs-income" or example(name).table.is_file()


def test_an_example_runs_experiments_where_git_knows_nobody(tmp_path, monkeypatch, capsys):
    for name in [
        name for name in os.environ if re.match("GIT_(AUTHOR|COMMITTER)|XDG_CONFIG", name)
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert main(["init", "study", "--example", "berkeley"]) == 0
    assert "cd study\n  dvc repro" in capsys.readouterr().out
    study = tmp_path / "study"
    assert run("git", "status", "--porcelain", cwd=study) == ""
    assert run("git", "ls-files", "data", cwd=study).split()[1:] == ["data/berkeley.csv.dvc"]
    assert read_params(study / "prefect.yaml")["deployments"][0]["name"].startswith("study-")
    assert "analytics = false\n    check_update = false" in (study / ".dvc/config").read_text()
    run("dvc", "exp", "run", "-S", "causal.explaining=[]", cwd=study)
    measures = pd.read_csv(study / "results/measures.csv")
    proxy = row(measures, "outcome", "proxy_effect", "Female").estimate
    assert proxy == pytest.approx(-0.142733, abs=1e-6)


def test_a_study_of_ones_own_table_runs_unedited_inside_a_repository(tmp_path, table):
    run("git", "init", "-q", cwd=tmp_path)
    (study := tmp_path / "study").mkdir()
    (study / ".gitignore").write_text("mine")
    assert main(["init", "study", *OWN]) == 0
    assert not (study / ".git").exists()
    assert (study / ".gitignore").read_text().startswith("mine\n/.evenhand/\n/results/\n")
    params = read_params(study / "params.yaml")
    assert params["data"]["features"] == ["salary", "branch_id", "rate: ${x} #1.a"]
    assert params["data"]["categorical"] == ["branch_id"]
    assert "causal" not in params
    jsonschema.validate(params, json.loads((study / "params.schema.json").read_text()))
    run("dvc", "repro", cwd=study)
    from_file = pd.read_csv(study / "results/measures.csv").estimate
    np.testing.assert_allclose(
        from_file, evenhand.audit(table, params).measures.estimate, atol=1e-6
    )

    text = (study / "params.yaml").read_text()
    (study / "params.yaml").write_text(re.sub(r"# (adjusted:|causal:|gates:|  )", r"\1", text))
    uncommented = parse_study(read_params(study / "params.yaml"))
    assert uncommented.causal and uncommented.gates and "adjusted" in uncommented.decisions


def test_a_recorded_decision_is_measured_on_everyone_and_is_no_feature(tmp_path, table):
    assert main(["init", ".", *OWN, "--score", "salary"]) == 0
    study = parse_study(read_params(tmp_path / "params.yaml"))
    assert not study.learns
    assert "salary" not in study.features
    assert ".csv\n" not in run("git", "ls-files", cwd=tmp_path)


@pytest.mark.parametrize("mine", ["params.yaml", "dvc.yaml", "data/berkeley.csv", "results/a.txt"])
def test_nothing_of_the_users_is_overwritten(tmp_path, capsys, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    assert main(["init", ".", "--example", "berkeley"]) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["mine"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give --data FILE"),
        (["--example", "berkley"], "Did you mean 'berkeley'"),
        (["--example", "adult", "--protected", "race"], "does not go with --example"),
        (["--example", "acs-income", "--data", "my table.csv"], "unknown column 'PINCP'"),
        ([*OWN, "--decision", "country=SE"], "--decision: in 'country', unknown value 'SE'"),
        (["--data", "absent.csv", *OWN[2:]], "there is no file"),
    ],
)
def test_bad_input_leaves_no_folder(tmp_path, table, capsys, flags, message):
    assert main(["init", "study", *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "study").exists()


def test_without_git_or_an_active_environment_it_says_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["init", "study", "--example", "berkeley"]) == 0
    assert re.search("git is not installed(?s:.*)(source|export) ", capsys.readouterr().out)
    assert (tmp_path / "study/data/berkeley.csv.dvc").exists()


@pytest.mark.parametrize("source", ["dollars.csv", "flags.parquet", "booleans.csv", "the loader"])
def test_acs_income_is_read_in_each_of_its_spellings(tmp_path, monkeypatch, source):
    codes = dict.fromkeys(["AGEP", "COW", "SCHL", "MAR", "WKHP", "SEX"], (1.0, 2.0, 1.0))
    table = pd.DataFrame(codes | {"ST": [6, 6, 48], "PINCP": [50_000.0, 50_001.0, 104.0]})
    table.to_csv("dollars.csv", index=False)
    table.assign(PINCP=[0, 1, 0]).astype(int).to_parquet("flags.parquet")
    table.assign(PINCP=[False, True, False]).to_csv("booleans.csv", index=False)
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda **_: SimpleNamespace(frame=table))
    draft = example("acs-income", None if source == "the loader" else tmp_path / source)
    (tmp_path / "made.parquet").write_bytes(draft.table())
    data = read_params(HERE / "examples/acs-income.yaml")["data"]
    measures = evenhand.audit(
        pd.read_parquet("made.parquet"), {"data": data | {"min_group": 1}}
    ).measures
    assert row(measures, "outcome", "parity_difference", "Female").estimate == 1
    assert pd.read_parquet("made.parquet").STATE.astype(int).tolist() == [6, 6, 48]


@pytest.mark.parametrize("text", ["no", "1", "1e3", "a: b", "x\ny", "é #", "null", "-", "[", "😀"])
def test_users_text_stays_text_in_params(tmp_path, text):
    (tmp_path / "p.yaml").write_text(flow({text: [text]}), encoding="utf-8")
    assert read_params(tmp_path / "p.yaml") == {text: [text]}


def test_the_scaffold_holds_links_so_that_each_file_has_one_copy():
    for link, original in {
        "pipeline.yaml": "dvc.yaml",
        "examples/adult.yaml": "params.yaml",
    }.items():
        assert (HERE / link).read_bytes() == (ROOT / original).read_bytes()
