"""The pipeline under real DVC: what reruns, what does not, and what is recorded."""

import json
import re
import shutil

import pandas as pd
import pytest

from evenhand import Registry, StudyError, audit, load_policy, load_results, read_params
from evenhand.host import code_fingerprint, parse_study
from evenhand.testing import sample_study, sample_table
from tests.flows.rig import contents
from tests.support import make_study, run, write_params

pytestmark = pytest.mark.xdist_group("dvc")

PLUGIN = """
from pathlib import Path
from evenhand import InputFile, Model, hookimpl

class Flat(Model):
    name = "flat"
    meddle: bool = False
    table: InputFile | None = None

    def fit(self, features, outcome, weight, rng):
        if self.meddle:
            Path("data.csv").write_text(Path("data.csv").read_text().replace(",no", ",yes", 9))
        if Path("during.py").exists():
            exec(Path("during.py").read_text())
        chance = 0.25 * float(Path(self.table or Path(__file__).with_name("scale.txt")).read_text())
        if Path("after.py").exists():
            exec(Path("after.py").read_text())
        return lambda frame: [chance] * len(frame)

@hookimpl
def evenhand_models():
    return [Flat]
"""
PARAMS = sample_study() | {
    "similarities": {},
    "decisions": {
        "plain": {"model": {"use": "logistic"}},
        "fair": {"model": {"use": "logistic"}, "mitigation": {"use": "reject-option"}},
        "flat": {"model": {"use": "flat"}, "randomized": True},
    },
}
AFTER_A_DECISION = ["compose", "measure", "report", "gate"]


def new_study(folder):
    (folder / "plugins").mkdir(parents=True)
    (folder / "plugins" / "flat.py").write_text(PLUGIN)
    (folder / "plugins" / "scale.txt").write_text("1")
    return make_study(folder, sample_table(600), PARAMS)


def repro(folder, **options):
    """The stages that ran after `resolve`."""
    return re.findall(r"Running stage '(.+)'", run("dvc", "repro", cwd=folder, **options))[1:]


def edit(folder, change):
    params = read_params(folder / "params.yaml")
    change(params)
    write_params(folder, params)


def measures(folder):
    texts = ("attribute", "group", "note", "segment", "versus")
    table = pd.read_csv(folder / "results" / "measures.csv", dtype=dict.fromkeys(texts, "str"))
    return table.fillna(dict.fromkeys(texts, ""))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("first") / "study")
    output = run("dvc", "repro", cwd=folder, env={"PYTHONHASHSEED": "1"})
    assert not re.search(r"warn|traceback", output, re.IGNORECASE), output
    run("git", "add", ".", cwd=folder)
    run("git", "commit", "-qm", "Run", cwd=folder)
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "a copy; of it")


def test_a_second_run_does_nothing(study):
    assert repro(study) == []


def test_the_same_seed_gives_the_same_bytes_elsewhere_and_the_same_numbers_in_python(
    finished, tmp_path
):
    other = new_study(tmp_path / "other")
    repro(other, env={"PYTHONHASHSEED": "2", "EVENHAND_THREADS": "1"})
    for name in ("measures.csv", "metrics.json", "report.html"):
        assert (other / "results" / name).read_bytes() == (finished / "results" / name).read_bytes()
    people = [(folder / ".evenhand/people.pkl").read_bytes() for folder in (other, finished)]
    assert people[0] == people[1]
    for results in (audit(sample_table(600), PARAMS, other / "plugins"), load_results(other)):
        pd.testing.assert_frame_equal(results.measures, measures(finished), check_exact=True)


def test_an_experiment_on_one_option_retrains_one_decision(study):
    option = "+decisions.fair.mitigation.bound=0.2"
    output = run("dvc", "exp", "run", "-S", option, cwd=study)
    assert re.findall(r"Running stage '(.+)'", output)[1:] == ["decide@fair", *AFTER_A_DECISION]
    moved = json.loads(run("dvc", "metrics", "diff", "--json", cwd=study))["results/metrics.json"]
    assert {key.partition(".")[0] for key in moved} == {"fair"}
    assert "WARNING" not in run("dvc", "plots", "show", cwd=study)
    assert "Path effects" in (study / "dvc_plots" / "index.html").read_text()


def flat_rate(study):
    rates = load_results(study).measures.query("subject == 'flat' and measure == 'selection_rate'")
    (rate,) = set(rates.estimate)
    return rate


def test_editing_a_plugin_or_a_file_that_it_names_reruns_what_uses_it(study):
    (study / "plugins" / "flat.py").write_text(PLUGIN.replace("0.25", "0.75"))
    (study / "mine.txt").write_text("1")
    edit(study, lambda params: params["decisions"]["flat"]["model"].update(table="mine.txt"))
    assert repro(study) == ["decide@flat", *AFTER_A_DECISION] and flat_rate(study) == 0.75
    (study / "mine.txt").write_text("0.5")
    assert repro(study) == ["decide@flat", *AFTER_A_DECISION] and flat_rate(study) == 0.375


@pytest.mark.parametrize(
    "file", ["plugins/flat.py", "plugins/scale.txt", "plugins/new.txt", "mine"]
)
def test_each_file_of_a_plugin_outdates_its_results_policies_and_sweeps(study, file):
    def fingerprint():
        named = {"decisions": {"flat": {"model": {"use": "flat", "table": "mine"}}}, "gates": {}}
        return code_fingerprint(parse_study(PARAMS | named, Registry(study / "plugins")))

    with pytest.raises(StudyError, match=r"decisions\.flat\.model: there is no file 'mine'"):
        fingerprint()
    (study / "mine").touch()
    before = fingerprint()
    with (study / file).open("a") as text:
        text.write("\n")
    assert fingerprint() != before
    if file != "mine":
        for load in (load_results, lambda folder: load_policy("flat", folder)):
            with pytest.raises(StudyError, match="out of date"):
                load(study)
        assert load_policy("plain", study) and load_results(study, check=False).passed


def test_an_edit_that_is_undone_leaves_no_result_behind(study):
    """First between `resolve` and the stage, and then within the stage."""
    edit(study, lambda params: params["decisions"]["flat"].update(job="other"))
    run("evenhand", "stage", "resolve", cwd=study)
    (study / "plugins" / "flat.py").write_text(PLUGIN.replace("0.25", "0.75"))
    output = run("dvc", "repro", "-s", "decide@flat", cwd=study, code=255)
    assert "plugins/flat.py changed while the study was running" in output
    (study / "plugins" / "flat.py").write_text(PLUGIN)

    for name, scale in (("during.py", 2), ("after.py", 1)):
        (study / name).write_text(f"Path('plugins/scale.txt').write_text('{scale}')")
    output = run("evenhand", "stage", "decide", "flat", cwd=study, code=2)
    assert "plugins changed while the study was running" in output
    with pytest.raises(StudyError, match="Run `dvc repro`"):
        load_policy("flat", study)
    (study / "during.py").unlink()
    (study / "after.py").unlink()
    assert repro(study)[0] == "decide@flat" and flat_rate(study) == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decisions: {2024: {}}", "decisions: the name 2024 is not read as text"),
        ("decisions: {true: {}}", "decisions: the name True is not read as text"),
        ("data: {where: {day: [2026-01-01]}}", "data.where.day: DVC cannot read the date"),
        ("gates: {1: {}, '1': {}}", "gates: 1 is given twice"),
    ],
)
def test_what_dvc_would_read_differently_is_an_error(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(StudyError, match=message):
        read_params(tmp_path / "params.yaml")


def test_a_new_seed_is_never_put_over_old_measures(study):
    edit(study, lambda params: params.update(seed=99))
    run("evenhand", "stage", "resolve", cwd=study)
    with pytest.raises(StudyError, match="the results are out of date"):
        load_results(study)
    assert "people.pkl is from other" in run("evenhand", "stage", "measure", cwd=study, code=2)
    output = run("dvc", "repro", "-s", "report", cwd=study, code=255)
    assert "measured.pkl is from other settings" in output
    assert not (study / "results" / "provenance.json").exists()


def test_a_user_s_files_among_the_results_stop_the_run_before_dvc_deletes_them(study):
    own = {"plots/mine/chart.png": b"mine", "graphs/.notes": b"notes", "summary.txt": b"edited"}
    (study / "results/plots/mine").mkdir()
    for name, content in (own | {"beside.txt": b"kept"}).items():
        (study / "results" / name).write_bytes(content)
    before = contents(study / "results")
    edit(study, lambda params: params.update(about={"auditor": "someone"}))
    output = run("dvc", "repro", cwd=study, code=255)
    assert all(repr(name) in output for name in own) and "beside" not in output
    assert contents(study / "results") == before

    # As dvc.yaml says, a lock file that a kill left empty is deleted, and nothing else reruns.
    for name in own:
        (study / "results" / name).unlink()
    (study / "dvc.lock").write_text("")
    assert "validation failed" in run("dvc", "repro", cwd=study, code=255)
    assert '"validation failed"' in (study / "dvc.yaml").read_text()
    (study / "dvc.lock").unlink()
    assert repro(study) == ["report", "gate"] and (study / "results/beside.txt").exists()


def test_removed_decisions_leave_the_results(study):
    edit(study, lambda params: params["decisions"].pop("fair"))
    assert repro(study) == AFTER_A_DECISION
    assert set(measures(study).subject) == {"outcome", "plain", "flat"}
    edit(study, lambda params: params.update(decisions={}))
    repro(study)
    assert set(measures(study).subject) == {"outcome"}
    assert measures(study).estimate[0] == 600


def test_a_failed_gate_stops_the_run_every_time_and_leaves_the_report(study, finished):
    gate = {"subject": "plain", "measure": "accuracy", "min": 0.99}
    edit(study, lambda params: params.update(gates={"too_high": gate}))
    assert repro(study, code=255) == ["report", "gate"]
    assert repro(study, code=255) == ["gate"]
    assert "too_high" in (study / "results" / "report.html").read_text()
    run("evenhand", "stage", "gate", cwd=study, code=3)
    # Back at the first settings, the report comes from the cache. Every file of it must.
    write_params(study, read_params(finished / "params.yaml"))
    assert repro(study) == []
    assert contents(study / "results") == contents(finished / "results")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: p["data"].update(holdot=0.2), "data.holdot: unknown key"),
        (lambda p: p["decisions"]["plain"]["model"].update(use="logit"), "unknown model 'logit'"),
        (lambda p: p["causal"]["tiers"].append(["huors"]), "unknown column 'huors'"),
        (lambda p: p["decisions"].update({2024: p["decisions"]["plain"]}), "Put it in quotes"),
    ],
)
def test_a_slip_stops_the_first_stage_with_one_message(study, change, message):
    edit(study, change)
    output = run("dvc", "repro", cwd=study, code=255)
    assert output.count(message) == output.count("Running stage") == 1
    assert "Traceback" not in output
    assert (study / "results" / "report.html").exists()
    with pytest.raises(StudyError, match="the results are out of date"):
        load_results(study)


def test_data_edited_during_a_run_is_never_reported_as_current(study):
    edit(study, lambda params: params["decisions"]["flat"]["model"].update(meddle=True))
    assert "data.csv changed while the study" in run("dvc", "repro", cwd=study, code=255)
    assert "prepare" in json.loads(run("dvc", "status", "--json", cwd=study).splitlines()[-1])
    with pytest.raises(StudyError, match="Run `dvc repro`"):
        load_results(study)
