"""`evenhand run`, against a real Prefect server."""

import os
import re
import shutil
import signal
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import psutil
import pytest

from evenhand import StudyError
from evenhand.host import QUIET
from evenhand_flows.home import Home
from evenhand_flows.stages.pipeline import Pipeline
from tests.flows.rig import contents, is_gone, table, until
from tests.support import run, write_params

pytestmark = pytest.mark.xdist_group("flows")

KILLED_AS_IT_BEGINS = """
import os, prefect
from prefect.flow_engine import FlowRunEngine
from evenhand.cli import main

FlowRunEngine.begin_run = lambda _: os.kill(os.getpid(), 9)
with prefect.tags("unbegun"):
    main(["run"])
"""


def test_stages_run_side_by_side_a_second_run_waits_and_dvc_agrees(new_study, server, tmp_path):
    study = new_study("sharing", server)
    decisions = {"one": study.decision("one"), "two": study.decision("two")}
    write_params(study.folder, study.params | {"decisions": decisions})
    twin = shutil.copytree(study.folder, tmp_path / "twin")

    first = study.held("evenhand", "run")
    first.until(lambda: study.fits("one") and study.fits("two"), "both fits at once")
    flow_run = server.flow_runs(study)[0]["id"]
    logs = {"flow_run_id": {"any_": [flow_run]}}
    line = "decide@two: fitting two with 1 threads"
    until(lambda: line in [log["message"] for log in server.find("logs", logs=logs)], "its log")
    second = study.start("evenhand", "run")
    second.says("Waiting for another run")
    study.release()
    first.ends()
    assert re.findall(r"^(\S+): done in", second.ends(), re.M) == ["resolve"]
    assert "No measure moved" in second.output and len(study.fits()) == 2

    stages = {"resolve", "prepare", "discover", "decide@one", "decide@two", "compose", "measure"}
    wanted = dict.fromkeys(stages | {"report", "gate"}, "Completed")
    until(
        lambda: (
            {t["name"]: t["state_name"] for t in server.of_run("task_runs", flow_run)} == wanted
        ),
        "a task for each stage",
    )
    assert re.findall(r"Running stage '(.+)'", study.run("dvc", "repro")) == ["resolve"]
    run("dvc", "repro", cwd=twin)
    assert contents(twin / "results") == contents(study.folder / "results")
    assert study.recorded() == [(twin / "results/measures.csv").read_text()] * 2


def test_a_killed_stage_is_retried_and_a_killed_run_leaves_nothing_behind(new_study, server):
    study = new_study("killing", server)
    process = study.held("evenhand", "run")
    os.kill(study.fits()[0], signal.SIGKILL)
    study.release()
    process.ends()
    before = study.recorded()
    assert len(study.fits()) == 2 and before == [study.expected(table(), study.params)]

    write_params(study.folder, study.params | {"seed": 1})
    process = study.held("evenhand", "run")
    stage, killed = psutil.Process(study.fits()[-1]), server.flow_runs(study)[-1]["id"]
    until(lambda: "decide@own" in server.unfinished_tasks(killed), "its task")
    process.signal(signal.SIGHUP)  # as closing the terminal does
    assert is_gone(stage) and study.recorded() == before

    study.release()
    study.start(sys.executable, "-c", KILLED_AS_IT_BEGINS).ends(-signal.SIGKILL)
    (unbegun,) = server.find("flow_runs", flow_runs={"tags": {"all_": ["unbegun"]}})
    assert unbegun["state_type"] == "PENDING"
    (study.folder / ".dvc/tmp/rwlock").write_text('{"wri')  # as a kill at the worst time leaves it
    study.run("evenhand", "run")
    assert study.recorded() == [*before, study.expected(table(), study.params)]
    assert not server.unfinished_tasks(killed)
    assert server.get(f"flow_runs/{unbegun['id']}")["state_type"] == "CRASHED"
    assert [r["state_name"] for r in server.flow_runs(study)] == [
        "Completed",
        "Crashed",
        "Completed",
    ]


def test_an_edit_during_a_run_is_never_recorded_with_the_old_results(new_study, server):
    study = new_study("editing", server)

    def edit(seed):
        write_params(study.folder, study.params | {"seed": seed})

    def replace_data(seed):
        table(seed=seed).to_csv(study.folder / "data.csv", index=False)

    for name, change in (("params.yaml", edit), ("data.csv", replace_data)):
        process = study.held("evenhand", "run")
        change(1)
        study.release()
        assert f"error: {name} changed while the study was running" in process.ends(2)
        assert "Traceback" not in process.output and not study.recorded()

    # `dvc repro` meets an edit too, and a run that starts meanwhile waits for it.
    dvc = study.held("dvc", "repro")
    edit(2)
    process = study.start("evenhand", "run")
    process.says("Waiting for a DVC command")
    study.release()
    assert "params.yaml changed while the study was running" in dvc.ends(255)
    process.ends()
    assert study.recorded() == [study.expected(table(seed=1), study.params)]

    # An isolated run goes on with the inputs that it copied.
    edit(3)
    params, text = study.params, (study.folder / "params.yaml").read_bytes()
    process = study.held("evenhand", "run", "--isolated")
    edit(4)
    replace_data(2)
    study.release()
    process.ends()
    assert study.recorded()[1] == study.expected(table(seed=1), params)
    study.run("evenhand", "runs", "restore", "latest", "../back")
    assert (study.folder / "../back/params.yaml").read_bytes() == text
    assert (study.folder / "../back/data.csv").read_text() == table(seed=1).to_csv(index=False)


def test_a_file_beside_a_plugin_is_an_input_of_the_run(new_study):
    study = new_study("beside")
    (scale := study.folder / "plugins/scale.txt").write_text("1")
    inputs = Pipeline(Home(study.folder)).inputs
    scale.write_text("22")
    with pytest.raises(StudyError, match=r"plugins/scale\.txt changed while"):
        inputs.check_unchanged()


def test_a_failing_stage_is_not_retried_and_ctrl_c_ends_every_stage(new_study, server):
    study = new_study("failing", server)
    (study.desk / "raise plain").touch()
    output = study.run("evenhand", "run", code=2)
    assert "the desk is broken" in output.partition("\nerror: ")[2]
    assert "Traceback" not in output and len(study.fits()) == 1
    failed = server.flow_runs(study)[0]
    address = re.search(
        r"stage decide@own refused its input.* at (\S+) on", failed["state"]["message"]
    )
    assert "the desk is broken" in server.page(address[1]).text
    until(lambda: "FAILED" in str(server.of_run("task_runs", failed["id"])), "the task's state")
    logs = {"flow_run_id": {"any_": [failed["id"]]}}
    until(lambda: "Finished in state Failed" in str(server.find("logs", logs=logs)), "its logs")
    home = Path(study.env["PREFECT_HOME"])
    for file in (*home.glob("prefect.db*"), *home.glob("storage/*")):
        saved = file.read_bytes()
        if file.parent.name == "storage":
            saved = b64decode(saved)
        assert b"ArithmeticError: the desk is broken" not in saved

    process = study.held("evenhand", "run")
    process.signal(signal.SIGINT)
    assert "Traceback" not in process.ends(130)
    assert len(study.fits()) == 2 and not study.recorded()


def test_it_works_alone_in_a_subfolder_of_a_new_repository(new_study, tmp_path):
    """With no server, commit or git identity, files outside the study, and a user's stage."""
    study = new_study("My study")
    shutil.rmtree(study.folder / ".git")
    run("git", "init", "-q", cwd=tmp_path)
    (study.folder / "data.csv").rename(tmp_path / "people.csv")
    (tmp_path / "shift.txt").write_text("3")
    params = study.params
    params["decisions"]["own"]["model"]["shift"] = "../shift.txt"
    write_params(study.folder, params | {"data": params["data"] | {"path": "../people.csv"}})
    own = "stages:\n  count:\n    cmd: wc -l < params.yaml > results/lines\n"
    own += "    deps: [results/measures.csv]\n    outs: [results/lines]\n"
    pipeline = study.folder / "dvc.yaml"
    pipeline.write_text(pipeline.read_text().replace("stages:\n", own, 1))
    nobody = [f"GIT_{who}_{what}" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")]
    study.env |= dict.fromkeys(nobody, "") | {"GIT_CONFIG_GLOBAL": os.devnull}

    process = study.start("evenhand", "run", "--isolated")
    process.says("resolve: done")
    family = process.family()
    assert "temporary Prefect server" in process.ends()
    until(lambda: all(map(is_gone, family)), "the temporary server to end")
    assert study.recorded() == [study.expected(table(), params)]
    study.run("evenhand", "runs", "restore", "latest", tmp_path / "back")
    assert int((tmp_path / "back/results/lines").read_text()) > 0
    assert (tmp_path / "back/outside/people.csv").read_text() == table().to_csv(index=False)
    assert (tmp_path / "back/outside/shift.txt").read_text() == "3"
    in_git = run("git", "ls-tree", "-r", "--name-only", study.history.runs[0].tag, cwd=tmp_path)
    assert "My study/outside/people.csv.dvc\n" in in_git and "people.csv\n" not in in_git


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--set", "sed=1"], "unknown key 'sed'. Did you mean 'seed'?"),
        (["run", "--set", "data.path=other.csv"], "data.path: a run cannot override it"),
        (["sweep", "--seeds", "0"], "--seeds 0: Input should be greater than or equal to 1"),
        (["serve", "--cron", "at dawn"], "the schedule is not valid"),
        (["runs", "restore", "latest", "x"], "this study has no recorded run"),
    ],
)
def test_a_slip_gets_one_message_before_any_server_starts(new_study, words, message):
    output = new_study("slipping").run("evenhand", *words, code=2)
    assert message in output and output.count("\n") == 1


@pytest.mark.parametrize("text", ["schema: '2.0'\nstages:\n  resolve:\n    c", "schema: '2.", ""])
def test_a_lock_file_cut_short_says_what_to_do(new_study, text):
    study = new_study("cut")
    (study.folder / "dvc.lock").write_text(text)
    with pytest.raises(StudyError, match=r"dvc\.lock is damaged.*Delete it"):
        Pipeline(Home(study.folder))


def test_help_is_light_and_importing_a_flow_turns_telemetry_off():
    script = """
import contextlib, io, os, sys
from evenhand.cli import main
from evenhand.runtime.process import QUIET
for command in ("run", "serve", "sweep", "runs"):
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
        main([command, "--help"])
    assert "examples:" in text.getvalue()
assert not {"prefect", "dvc", "pandas"} & set(sys.modules)
for name in QUIET:
    del os.environ[name]
from evenhand_flows.orchestration.logs import say
from prefect.settings import get_current_settings
settings = get_current_settings()
assert not settings.server.analytics_enabled and not settings.cloud.enable_orchestration_telemetry
print(*(os.environ[name] for name in QUIET))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == list(QUIET.values()), done.stderr
