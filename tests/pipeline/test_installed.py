"""Installed from a wheel or a git URL, in a new environment outside the checkout."""

import os
import shutil
import sys

import pandas as pd
import pytest

from evenhand import read_params
from tests.flows.rig import Process, Server, contents
from tests.support import ROOT, row, run, write_params

pytestmark = pytest.mark.xdist_group("installed")


def environment(folder, *requirements):
    """Install into a new environment, and give the variables that activate it."""
    run("uv", "venv", "-q", "--python", sys.executable, folder / "env", cwd=folder)
    pins = ("-c", ROOT / "constraints.txt", "--python", folder / "env")
    run("uv", "pip", "install", "-q", *pins, *requirements, cwd=folder)
    path = f"{folder / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("uv", "build", "-q", "--wheel", "--out-dir", folder, cwd=ROOT)
    example = shutil.copytree(ROOT / "examples" / "evenhand-calibration", folder / "example")
    return environment(folder, *folder.glob("*.whl"), example)


def test_the_adult_study_runs_from_the_wheel(wheel, tmp_path):
    run("evenhand", "init", "x", "--example", "adult", cwd=tmp_path, env=wheel)
    output = run("dvc", "repro", cwd=tmp_path / "x", env=wheel)
    assert "warning" not in output.lower()
    assert "results/report.html" in output
    measures = pd.read_csv(tmp_path / "x/results/measures.csv").fillna({"group": ""})
    baseline = row(measures, "baseline", "disparate_impact", "Female")
    for name in ("reweighing", "reject-option", "optimized-preprocessing", "adversarial"):
        assert row(measures, name, "disparate_impact", "Female").low > baseline.high + 0.15
        assert 0.08 < row(measures, name, "selection_rate").estimate < 0.6


def test_the_example_package_works_once_installed(wheel, tmp_path):
    assert "[evenhand-calibration" in run("evenhand", "plugins", "check", cwd=tmp_path, env=wheel)
    contract = (
        "from evenhand.testing import check_plugin; import evenhand_calibration as c;"
        "check_plugin(c.Calibration); check_plugin(c.CalibratedBayes)"
    )
    run("python", "-c", contract, cwd=tmp_path, env=wheel)
    run("evenhand", "init", "x", "--example", "berkeley", cwd=tmp_path, env=wheel)
    study = tmp_path / "x"
    bayes = {"model": {"use": "calibrated-bayes"}, "randomized": True}
    added = {"decisions": {"bayes": bayes}, "checks": {"c": {"use": "calibration"}}, "gates": {}}
    write_params(study, read_params(study / "params.yaml") | added)
    run("dvc", "repro", cwd=study, env=wheel)
    measures = pd.read_csv(study / "results/measures.csv").fillna({"group": ""})
    chance, hits, alarms = (
        row(measures, "bayes", name, "Female").estimate
        for name in ("selection_rate", "true_positive_rate", "false_positive_rate")
    )
    admitted = (chance - alarms) / (hits - alarms)  # the outcome's rate among the same people
    error = row(measures, "bayes", "calibration_error", "Female").estimate
    assert error == pytest.approx(chance - admitted)


def test_serve_run_restore_and_sweep_work_from_the_wheel(wheel, tmp_path):
    env = wheel | {"PREFECT_HOME": str(tmp_path / "prefect"), "PREFECT_API_URL": ""}
    run("evenhand", "init", "x", "--example", "berkeley", cwd=tmp_path, env=env)
    study = tmp_path / "x"
    serve = Process(("evenhand", "serve", "--port", "0"), study, env, tmp_path)
    try:
        env |= Server(serve).env
        run("evenhand", "run", cwd=study, env=env)
        run("evenhand", "runs", "restore", "latest", "../back", cwd=study, env=env)
        run("evenhand", "sweep", "--seeds", "2", "--workers", "1", cwd=study, env=env)
    finally:
        serve.clear()
    assert contents(tmp_path / "back/results").items() <= contents(study / "results").items()
    swept = pd.read_csv(study / "results/sweeps/latest/measures.csv")
    direct = swept.query("measure == 'direct_effect'").estimate
    assert list(direct) == pytest.approx([0.070969] * 2, abs=1e-6)


def test_berkeley_runs_from_a_git_url(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    env = environment(tmp_path, f"evenhand @ git+{ROOT.resolve().as_uri()}")
    run("evenhand", "init", "x", "--example", "berkeley", cwd=tmp_path, env=env)
    run("dvc", "repro", cwd=tmp_path / "x", env=env)
    measures = pd.read_csv(tmp_path / "x/results/measures.csv")
    direct = row(measures, "outcome", "direct_effect", "Female").estimate
    assert direct == pytest.approx(0.070969, abs=1e-6)
