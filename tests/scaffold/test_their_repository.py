"""`evenhand init` in a team's own repository, and what it leaves behind."""

import json
import stat
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand import load_policy, read_params
from evenhand.cli import main
from evenhand.testing import sample_table
from tests.support import row, run, write_params

OWN = ["--outcome", "hired=yes", "--protected", "group=a"]
TRAIN = """
import joblib, pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

table = pd.read_csv("data/raw.csv")
table["part"] = ["train", "test"] * (len(table) // 2)
table.to_csv("data/loans.csv", index=False)
train = table[table.part == "train"]
steps = [("codes", OneHotEncoder(handle_unknown="ignore"), ["job"]), ("n", StandardScaler(), ["x"])]
model = make_pipeline(ColumnTransformer(steps), LogisticRegression())
joblib.dump(model.fit(train[["x", "job"]], train.hired), "model.joblib")
"""


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


def applicants(shift, size=6000):
    rng = np.random.default_rng(0)
    group, job = rng.choice(["a", "b"], size), rng.integers(1, 5, size)
    x = rng.normal(size=size) - shift * (group == "b")
    hired = np.where(x + 0.6 * (job % 2) + rng.logistic(size=size) > 0, "yes", "no")
    return pd.DataFrame({"group": group, "job": job, "x": x, "hired": hired})


def test_the_root_s_gate_follows_the_team_s_pipeline_and_fails_when_the_data_turn_unfair(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / ".gitignore").write_text("data/\n")
    (tmp_path / "train.py").write_text(TRAIN)
    (tmp_path / "dvc.yaml").write_text(
        f"stages:\n  train:  # ours\n    cmd: {sys.executable} train.py\n"
        "    deps: [data/raw.csv]\n    outs: [data/loans.csv, model.joblib]\n"
    )
    applicants(0).to_csv("data/raw.csv", index=False)
    run("git", "init", "-q", cwd=tmp_path)
    run("dvc", "init", "-q", cwd=tmp_path)
    exec(TRAIN, {})
    flags = ["--data", "data/loans.csv", "--model", "model.joblib", "--holdout", "part=test"]
    assert main(["init", "audit", *flags, *OWN]) == 0
    study = tmp_path / "audit"
    assert not (study / ".dvc").exists() and not (study / "data").exists()
    assert "# ours" in (tmp_path / "dvc.yaml").read_text()

    params = read_params(study / "params.yaml")
    params["decisions"]["fair"] = params["decisions"]["model"] | {"mitigation": {"use": "target"}}
    bound = {"measure": "impact_ratio", "min": 0.8}
    gates = {"live": bound | {"subject": "model"}, "next": bound | {"subject": "fair", "min": 0.7}}
    write_params(study, params | {"gates": gates})
    run("dvc", "repro", cwd=tmp_path)

    applicants(1).to_csv("data/raw.csv", index=False)
    assert "exited with 3" in run("dvc", "repro", cwd=tmp_path, code=255)
    verdicts = json.loads((study / "results/gates.json").read_text())
    assert [verdict["passed"] for verdict in verdicts] == [False, True]
    test = pd.read_csv("data/loans.csv").query("part == 'test'")
    own = joblib.load("model.joblib").predict(test[["x", "job"]]) == "yes"
    measures = pd.read_csv(study / "results/measures.csv").fillna({"group": ""})
    rate = row(measures, "model", "selection_rate", "b").estimate
    assert rate == pytest.approx(own[test.group == "b"].mean(), abs=1e-10)
    assert (load_policy("model", study).predict(test) == own).all()


@pytest.mark.parametrize(
    "stage",
    [
        "{cmd: x, wdir: .., outs: [{final.joblib: {cache: false}}]}",
        "{foreach: [final], do: {cmd: x, wdir: .., outs: ['${item}.joblib']}}",
    ],
)
def test_a_model_that_a_stage_writes_must_be_a_dependency(stage, tmp_path, monkeypatch, capsys):
    for folder in (".dvc", "tuning", "audit"):
        (tmp_path / folder).mkdir()
    (tmp_path / "tuning/dvc.yaml").write_text(f"stages: {{tune: {stage}}}")
    (tmp_path / "tuning/dvc.lock").write_text("stages: {tune@final: {outs: [path: final.joblib]}}")
    (table := applicants(0, 50)).to_csv("table.csv", index=False)
    joblib.dump(LogisticRegression().fit(table[["x"]], table.hired), "final.joblib")
    model = {"use": "fitted", "path": "../final.joblib", "unseen": True}
    data = {"path": "../table.csv", "protected": {"group": {}}, "features": ["x"]}
    write_params(tmp_path / "audit", {"data": data, "decisions": {"new": {"model": model}}})
    pipeline = tmp_path / "audit/dvc.yaml"
    pipeline.write_text("stages:\n  resolve:\n    deps:\n      - ${data.path}\n")
    monkeypatch.chdir("audit")
    assert main(["stage", "resolve"]) == 2
    error, line = capsys.readouterr().err.splitlines()
    assert "tuning/dvc.yaml:tune" in error and line == "      - ${decisions.new.model.path}"
    pipeline.write_text(pipeline.read_text() + line)
    assert main(["stage", "resolve"]) == 0


def test_a_model_whose_class_1_is_the_bad_one_can_start_a_study(tmp_path, capsys):
    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc/config").write_text("[core]\nno_scm = true\n")
    (table := applicants(0, 400)).to_csv("table.csv", index=False)
    refusals = LogisticRegression().fit(table[["x"]], (table.hired == "no").astype(int))
    joblib.dump(refusals, "model.joblib")
    command = ["init", ".", "--data", "table.csv", "--model", "model.joblib", "--unseen", *OWN]
    assert main(command) == 2
    assert "--model-favorable" in capsys.readouterr().err
    assert main([*command, "--model-favorable", "0"]) == 0
    assert read_params("params.yaml")["decisions"]["model"]["model"]["favorable"] == "0"


def test_a_repository_that_ignores_data_takes_a_table_from_outside_or_an_example(tmp_path):
    sample_table(200).to_csv("outside.csv", index=False)
    run("git", "init", "-q", "repository", cwd=tmp_path)
    (tmp_path / "repository/.gitignore").write_text("data/\n")
    assert main(["init", "repository/own", "--data", "outside.csv", *OWN]) == 0
    assert main(["init", "repository/example", "--example", "berkeley"]) == 0
    assert read_params("repository/own/params.yaml")["data"]["path"] == "data/outside.csv"


def test_no_cell_reaches_the_settings_and_a_private_table_stays_private(tmp_path):
    name = "care \U0001f9d1\u200d\U0001f9bd"
    table = sample_table(200).assign(
        pay=np.arange(200) // 2 * 731 + 50_000, **{name: [1.5, 2] * 100}
    )
    table["leave"] = [*np.arange(199) % 40, "has diabetes"]
    table.to_csv("staff.csv", index=False)
    (tmp_path / "staff.csv").chmod(0o600)
    assert main(["init", "study", "--data", "staff.csv", *OWN]) == 0
    text = (tmp_path / "study/params.yaml").read_text().replace(",", "")
    assert "diabetes" not in text and str(table.pay.max()) not in text
    assert name in read_params("study/params.yaml")["data"]["features"]
    for path in ("data/staff.csv", ".dvc/cache", ".evenhand"):
        assert not (tmp_path / "study" / path).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_a_failed_start_leaves_nothing_and_can_be_tried_again(tmp_path, capsys):
    run("git", "init", "-q", cwd=tmp_path)
    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc/config").touch()
    (tmp_path / "dvc.yaml").write_text("stages: [broken\n")
    sample_table(200).to_csv("table.csv", index=False)
    command = ["init", "audits/first", "--data", "table.csv", *OWN]
    assert main(command) == 2
    assert "stage add" in capsys.readouterr().err
    assert not (tmp_path / "audits").exists()
    (tmp_path / "dvc.yaml").unlink()
    assert main(command) == 0
