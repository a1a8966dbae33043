"""A study, its results and a recorded run that version 0.1.0 made still open and rerun."""

import tarfile

import pandas as pd
import pytest

from evenhand import StudyError, audit, findings, load_policy, load_results, read_params
from evenhand.cli import main
from evenhand.host import as_csv
from tests.flows.rig import contents
from tests.support import ROOT, row, run

pytestmark = pytest.mark.xdist_group("flows")

KEY = ["subject", "attribute", "group", "measure"]
FIRST_EIGHT = [*KEY, "estimate", "low", "high", "note"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests" / "released" / "study-0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def runs(capsys):
    def command(*words):
        assert main(["runs", *map(str, words)]) == 0
        return capsys.readouterr().out

    return command


def assert_reran(folder, old):
    """The recorded decision is now measured on everyone, which is enough to fail its gate."""
    new = load_results(folder)
    table, params = pd.read_csv(folder / "data/people.csv"), read_params(folder / "params.yaml")
    pd.testing.assert_frame_equal(new.measures, audit(table, params).measures, check_exact=True)
    assert list(new.measures)[:8] == FIRST_EIGHT
    assert set(map(tuple, old.measures[KEY].values)) <= set(map(tuple, new.measures[KEY].values))
    assert new.provenance["intake"]["people"] == old.provenance["intake"]["people"]
    for group, offers in table.dropna(subset="offer").groupby("group").offer:
        rate = row(new.measures, "live", "selection_rate", group).estimate
        assert rate == pytest.approx((offers == "yes").mean())
    assert [(v.gate, v.status) for v in new.gates] == [
        ("enough_people", "pass"),
        ("four_fifths", "fail"),
    ]
    assert findings(new)
    assert len(load_policy("both", folder).apply(table)) == len(table)


def test_its_results_open_whole_and_as_they_were_written(study, tmp_path):
    files, results = contents(study / "results"), load_results(study)
    assert as_csv(results.measures[FIRST_EIGHT]).encode() == files["measures.csv"]
    impact = row(results.measures, "live", "disparate_impact", "=b")
    assert [round(impact[c], 4) for c in ("estimate", "low", "high")] == [0.5761, 0.3862, 0.8345]
    assert [(v.gate, v.status, v.passed) for v in results.gates] == [
        ("enough_people", "pass", True),
        ("four_fifths", "inconclusive", True),
    ]
    assert results.passed
    assert results.provenance["versions"]["evenhand"] == "0.1.0"
    assert list(results.study.decisions) == ["live", "model"]
    assert results.report().encode() == files["report.html"]
    assert f"{results}\n".encode() == files["summary.txt"]
    assert "four_fifths" in results._repr_html_()
    results.save(tmp_path / "saved")
    assert contents(tmp_path / "saved") == files


def test_what_needs_its_pickles_says_to_rerun(study):
    for subject in ("live", "model", "both"):
        with pytest.raises(StudyError, match=r"out of date.*Run `dvc repro`"):
            load_policy(subject, study)
    with pytest.raises(StudyError, match="Run `dvc repro`"):
        findings(load_results(study))


def test_its_results_are_refused_once_a_later_run_has_begun(study):
    assert main(["stage", "resolve"]) == 0
    with pytest.raises(StudyError, match="out of date"):
        load_results(study)
    assert load_results(study, check=False).passed


def test_new_results_replace_its_own(study):
    results = audit(
        pd.read_csv(study / "data/people.csv"), {"data": read_params("params.yaml")["data"]}
    )
    results.save(study / "results")
    assert contents(study / "results") == results.files()


def test_its_run_is_restored_and_reruns_under_dvc(study, runs, tmp_path):
    back = tmp_path / "back"
    runs("restore", "latest", back)
    assert contents(back / "results") == contents(study / "results")
    old = load_results(back)
    run("dvc", "repro", "report", cwd=back)
    assert_reran(back, old)
    assert (back / "dvc.yaml").read_bytes() == (study / "dvc.yaml").read_bytes()


def test_its_run_stands_beside_a_new_one(study, runs, server, alone, tmp_path):
    old, files = load_results(study), contents(study / "results")
    (first,) = (line.split()[0] for line in runs().splitlines()[1:])
    output = run("evenhand", "run", cwd=study, env=alone | server.env, code=3)
    assert f"since the run {first}" in output
    assert_reran(study, old)
    assert run("git", "diff", "--name-only", cwd=study) == ""  # dvc.yaml and params.yaml

    assert [line.split()[3] for line in runs("list").splitlines()[1:]] == ["589", "589"]
    assert f"since the run {first}. What changed: the code." in runs("compare", first, "latest")
    runs("plot", "disparate_impact", "--subject", "live", "--out", tmp_path / "impact.svg")
    assert "live, group = =b" in (tmp_path / "impact.svg").read_text()
    runs("restore", first, tmp_path / "back")
    assert contents(tmp_path / "back" / "results") == files
