"""`evenhand sweep`, on real Dask workers."""

import json
import os
import signal
from io import StringIO

import pandas as pd
import pytest

from evenhand_flows.overrides import overridden
from tests.flows.rig import contents, is_gone, listening, table, until
from tests.support import run

pytestmark = pytest.mark.xdist_group("flows")

LABEL = "decisions.own.model.label"
FAR_AWAY = """
import sys

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith({study!r}):
        raise FileNotFoundError(arguments[0])
    if event == "socket.connect" and arguments[1][1] == {port}:
        raise ConnectionRefusedError

sys.addaudithook(refuse)
"""
"""As on another machine, neither the study's folder nor the Prefect server can be reached."""
EAVESDROPPER = """
import cloudpickle
from distributed import SchedulerPlugin

class Eavesdropper(SchedulerPlugin):
    def update_graph(self, scheduler, **_):
        with open("overheard", "ab") as file:
            file.write(cloudpickle.dumps([task.run_spec for task in scheduler.tasks.values()]))

def dask_setup(scheduler):
    scheduler.add_plugin(Eavesdropper())
"""


def read(file):
    return pd.read_csv(file, dtype=str, keep_default_na=False)


def assert_same(measures, text):
    expected = read(StringIO(text))
    pd.testing.assert_frame_equal(measures[expected.columns].reset_index(drop=True), expected)


def test_a_cluster_survives_a_killed_worker_and_a_failed_cell_and_resumes(
    new_study, server, tmp_path
):
    study, far = new_study("clustered", server), tmp_path / "far"
    far.mkdir()
    port = int(server.address.rpartition(":")[2])
    (far / "sitecustomize.py").write_text(FAR_AWAY.format(study=str(study.folder), port=port))
    path = os.pathsep.join(filter(None, (str(far), os.environ.get("PYTHONPATH"))))
    unaware = {"cwd": far, "PYTHONPATH": path} | dict.fromkeys(server.env, "")
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    (far / "eavesdropper.py").write_text(EAVESDROPPER)
    scheduler = study.start(
        "dask", "scheduler", "--port", "0", "--preload", "eavesdropper.py", *local, **unaware
    )
    address = scheduler.says(r"Scheduler at: +(\S+)")[1]
    study.start("dask", "worker", address, "--nthreads", "1", *local, **unaware)

    grid = ("evenhand", "sweep", "--seeds", "2", "--set", f"{LABEL}=good,bad", "--cluster", address)
    secrets = {"PREFECT_API_KEY": "made-up-key", "PREFECT_SERVER_DATABASE_PASSWORD": "made-up-word"}
    study.env |= secrets
    (study.desk / "raise bad").touch()
    process = study.held(*grid)
    os.kill(study.fits()[0], signal.SIGKILL)
    study.release()
    assert "2 of 4 cells failed" in process.ends(1) and "[4/4]" in process.output
    assert "Traceback" not in process.output and len(study.fits()) == 5
    overheard = (far / "overheard").read_bytes().decode("latin-1")
    assert server.address in overheard
    for secret in (*secrets.values(), server.env["PREFECT_API_AUTH_STRING"]):
        assert secret not in overheard
    folder = study.folder / "results/sweeps/latest"
    cells = read(folder / "cells.csv")
    assert list(cells.status) == ["finished", "finished", "failed", "failed"]
    assert "the desk is broken" in cells.error[3]
    failed = server.flow_runs(study)[-1]
    logs = server.find("logs", logs={"flow_run_id": {"any_": [failed["id"]]}})
    assert "desk is broken" not in str([failed, logs, server.artifacts(failed["id"])])

    (study.desk / "raise bad").unlink()
    good = study.fits("good")
    assert "4 cells: 2 finished, 2 to run" in study.run(*grid)
    assert study.fits("good") == good
    measures = read(folder / "measures.csv")
    for (label, seed), part in measures.groupby([LABEL, "seed"]):
        params = overridden(study.params, {LABEL: label, "seed": int(seed)})
        assert_same(part, study.expected(table(), params))

    own = measures[(measures[LABEL] == "bad") & (measures.subject == "own")]
    accuracy = own.query("measure == 'accuracy' and attribute == ''").estimate.astype(float)
    impact = own.query("measure == 'impact_ratio'").astype({"estimate": float})
    points = pd.read_csv(folder / "tradeoff.csv").set_index([LABEL, "subject"])
    point = points.loc["bad", "own"]
    assert accuracy.min() < accuracy.max() and len(accuracy) == point.seeds == 2
    assert [point.accuracy, point.accuracy_min, point.accuracy_max] == pytest.approx(
        [accuracy.mean(), accuracy.min(), accuracy.max()]
    )
    assert point.impact_ratio == pytest.approx(impact.groupby("seed").estimate.min().mean())
    assert "own, label bad" in (folder / "tradeoff.svg").read_text()

    flow_run = server.flow_runs(study)[-1]["id"]
    artifacts = server.artifacts(flow_run)
    assert artifacts["progress"]["data"] == 100 and "sweep-chart" in artifacts
    assert len(json.loads(artifacts["sweep-cells"]["data"])) == 4


def test_a_killed_local_sweep_of_slices_resumes_and_dvc_repeats_a_cell(new_study, server, tmp_path):
    study = new_study("sliced", server)
    grid = ("evenhand", "sweep", "--slice", "region", "--set", f"{LABEL}=quick,slow")
    (study.desk / "hold slow").touch()
    process = study.start(*grid, "--workers", "2")
    process.until(lambda: len(set(study.fits("slow"))) == 2, "both workers to be held up")
    quick = len(study.fits("quick"))
    process.until(lambda: process.output.count("done in") == quick, "the quick cells to be kept")
    assert listening(process.family()) == {"127.0.0.1"}
    process.signal(signal.SIGKILL)
    assert all(map(is_gone, process.family()))

    (study.desk / "hold slow").unlink()
    assert f"6 cells: {quick} finished" in study.run(*grid, "--workers", "1")
    assert len(study.fits("quick")) == 3
    measures = read(study.folder / "results/sweeps/latest/measures.csv")
    west = measures[(measures["data.where.region"] == "west") & (measures[LABEL] == "slow")]
    alone = table().query("region == 'west'")
    assert_same(west, study.expected(alone, overridden(study.params, {LABEL: "slow"})))

    points = read(study.folder / "results/sweeps/latest/tradeoff.csv")
    assert list(points["data.where.region"].unique()) == sorted(table().region.unique())
    assert ">west</text>" in (study.folder / "results/sweeps/latest/tradeoff.svg").read_text()

    cell, flow_run = west.cell.iloc[0], server.flow_runs(study)[-1]["id"]
    until(lambda: cell in [t["name"] for t in server.of_run("task_runs", flow_run)], "its task run")
    study.run("evenhand", "sweep", "--export", cell, tmp_path / "cell")
    run("dvc", "repro", cwd=tmp_path / "cell")
    assert_same(west, (tmp_path / "cell/results/measures.csv").read_text())
    table(seed=1).to_csv(study.folder / "data.csv", index=False)
    output = study.run("evenhand", "sweep", "--export", cell, tmp_path / "stale", code=2)
    assert "has changed since" in output and not (tmp_path / "stale").exists()


def test_a_sweep_from_the_ui_outlives_a_cell_that_kills_its_worker(new_study, server):
    study = new_study("poisoned", server)
    (study.desk / "die poison").touch()
    limits = {"EVENHAND_THREADS": "1", "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    study.start("evenhand", "serve", **limits).says("Ctrl-C")
    grid = {"vary": [f"{LABEL}=poison,sound,[]"], "name": "trial"}
    state = server.final_state(server.trigger("evenhand-sweep/poisoned", grid=grid).json()["id"])
    assert "2 of 3 cells failed" in state["message"]
    poison, sound, invalid = read(study.folder / "results/sweeps/trial/cells.csv").error
    assert "its worker died" in poison and not sound and "should be a valid string" in invalid


def test_two_studies_make_one_table_and_a_bad_measure_costs_nothing(new_study, server):
    study, other = new_study("first", server), new_study("second", server)
    table(seed=1).to_csv(other.folder / "data.csv", index=False)
    grid = ("evenhand", "sweep", "--study", other.folder, "--workers", "1")
    study.run(*grid, "--against", "balanced_accuracy")
    folder = study.folder / "results/sweeps/latest"
    measures, before = read(folder / "measures.csv"), contents(folder)
    assert_same(measures[measures.study == "second"], other.expected(table(seed=1), other.params))
    assert before["tradeoff.md"].startswith(b"| subject | study | balanced_accuracy |")
    assert before["tradeoff.md"].count(b"| own |") == 2

    fits = study.fits()
    assert "'impact_ratio'?" in study.run(*grid, "--seeds", "3", "--measure", "impact", code=2)
    assert (study.fits(), contents(folder)) == (fits, before)
