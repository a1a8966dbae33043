"""Recorded runs: fresh data from a DVC import, a remote, `dvc gc` and a clone."""

import json
import shutil

import pytest

from evenhand.cli import main
from evenhand_flows.history.runs import History
from evenhand_flows.home import Home
from tests.flows.rig import Study, contents, table
from tests.support import run, write_params

pytestmark = pytest.mark.xdist_group("flows")

OLD = table(1500)
NEW = table(1500, seed=1).assign(offer=lambda t: t.offer.mask(t.group == "b", "no"))


def state(study):
    """All that is the user's: the branch, the index and every file."""
    files = contents(study.folder)
    kept = (".git/HEAD", ".git/index", ".git/refs/heads/main", ".dvc/config")
    return {k: v for k, v in files.items() if k in kept or not k.startswith((".git/", ".dvc/"))}


@pytest.fixture(scope="module")
def study(tmp_path_factory, alone, server):
    """Two isolated runs, between which the imported table changed. The first could not push."""
    place = tmp_path_factory.mktemp("history")
    study = Study(place, alone | server.env, "imported")
    study.run("git", "rm", "-q", "data.csv")
    OLD.to_csv(place / "source.csv", index=False)
    study.run("dvc", "import-url", "../source.csv", "data.csv")
    with (study.folder / ".dvc/config").open("a") as config:
        config.write(f"    remote = shelf\n['remote \"shelf\"']\n    url = {place / 'shelf'}\n")
    study.run("git", "add", ".")
    study.run("git", "commit", "-qm", "Import the table")
    write_params(study.folder, study.params | {"seed": 1})
    study.run("git", "add", "params.yaml")
    write_params(study.folder, study.params | {"seed": 2})
    (study.folder / "notes.txt").write_text("private")
    study.untouched = state(study)

    (place / "shelf").write_text("a file is in the way")
    study.first = study.run("evenhand", "run", "--isolated", code=1)
    (place / "shelf").unlink()
    study.first_report = study.history.report(study.history.runs[0]).read_bytes()
    NEW.to_csv(place / "source.csv", index=False)
    study.second = study.run("evenhand", "run", "--isolated")
    study.afterwards = state(study)
    return study


def test_a_run_takes_in_the_updated_import_and_touches_nothing_of_the_users(study):
    assert study.recorded() == [study.expected(frame, study.params) for frame in (OLD, NEW)]
    assert study.afterwards == study.untouched
    in_git = study.run("git", "ls-tree", "-r", "--name-only", study.history.runs[1].tag).split()
    assert "data.csv.dvc" in in_git and not {"data.csv", "notes.txt"} & set(in_git)


def test_a_failed_push_loses_no_run(study):
    assert "error: the run is recorded, and the next will push it" in study.first
    assert "Traceback" not in study.first


def test_runs_are_listed_compared_and_plotted(study, tmp_path):
    first, second = study.history.runs
    listed = study.run("evenhand", "runs").splitlines()
    assert [line.split()[0] for line in listed] == ["run", first.id, second.id]
    assert "moved: selection_rate of live, group = b" in study.second
    compared = study.run("evenhand", "runs", "compare", first.id, "latest")
    assert "What changed: the data" in compared
    moved = [line.split() for line in compared.splitlines() if line.endswith(" moved")]
    assert {words[0] for words in moved} == {"live"}
    chart = tmp_path / "impact.svg"
    study.run("evenhand", "runs", "plot", "disparate_impact", "--subject", "live", "--out", chart)
    assert "live, group = b" in chart.read_text() and "own," not in chart.read_text()
    assert "Did you mean 'accuracy'" in study.run("evenhand", "runs", "plot", "acuracy", code=2)


def test_a_fresh_clone_restores_a_run_byte_for_byte_from_the_remote(study, tmp_path):
    clone, back = tmp_path / "clone", tmp_path / "back"
    run("git", "clone", "-q", study.folder, clone, cwd=tmp_path)
    run("evenhand", "runs", "restore", "previous", back, cwd=clone)
    restored = contents(back)
    assert restored["data.csv"].decode() == OLD.to_csv(index=False)
    assert restored["params.yaml"] == study.untouched["params.yaml"]
    assert restored["plugins/desk_model.py"] == study.untouched["plugins/desk_model.py"]
    assert restored["results/report.html"] == study.first_report
    assert restored["results/measures.csv"].decode() == study.expected(OLD, study.params)
    status = run("dvc", "status", "--json", cwd=back).splitlines()[-1]
    assert list(json.loads(status)) == ["resolve"]
    assert "is not empty" in run("evenhand", "runs", "restore", "latest", back, cwd=clone, code=2)

    # Plain git and DVC can open a run too.
    run("git", "checkout", "-q", study.history.runs[1].tag, cwd=clone)
    run("dvc", "pull", "report", cwd=clone)
    assert (clone / "results/measures.csv").read_text() == study.recorded()[1]


def test_a_run_outlasts_dvc_gc_and_a_damaged_one_is_refused(study, tmp_path):
    copy = shutil.copytree(study.folder, tmp_path / "copy")
    run("dvc", "config", "--unset", "core.remote", cwd=copy)
    assert "Removed" in run("dvc", "gc", "--workspace", "--force", cwd=copy)
    run("evenhand", "runs", "restore", "latest", tmp_path / "back", cwd=copy)
    assert (tmp_path / "back/data.csv").read_text() == NEW.to_csv(index=False)

    first, second = study.history.runs
    old, new = (
        copy / study.history.store.path(r.inputs["data.csv"]).relative_to(study.folder)
        for r in (first, second)
    )
    run("evenhand", "runs", "forget", first.id, cwd=copy)
    assert not old.exists() and first.id not in run("evenhand", "runs", cwd=copy)
    new.chmod(0o644)
    new.write_text("damaged")
    output = run("evenhand", "runs", "restore", "latest", tmp_path / "no", cwd=copy, code=2)
    assert "no intact copy of 'data.csv'" in output and not (tmp_path / "no").exists()


def test_a_slip_or_a_pruning_fetch_loses_nothing(study, tmp_path, monkeypatch, capsys):
    copy = shutil.copytree(study.folder, tmp_path / "copy")
    monkeypatch.chdir(copy)
    plot, params = ["runs", "plot", "accuracy", "--out"], (copy / "params.yaml").read_bytes()
    assert main([*plot, "params.yaml"]) == 2 and (copy / "params.yaml").read_bytes() == params
    assert "is not an earlier chart" in capsys.readouterr().err
    assert main([*plot, "chart.svg"]) == main([*plot, "chart.svg"]) == 0
    assert main([*plot, "notes.txt", "--force"]) == 0

    first, second = study.history.runs
    assert main(["runs", "forget", first.id]) == 0
    assert main(["runs", "forget", ""]) == main(["runs", "forget", "2"]) == 2
    run("git", "init", "-q", "--bare", tmp_path / "origin", cwd=copy)
    run("git", "remote", "add", "origin", tmp_path / "origin", cwd=copy)
    run("git", "push", "-q", "origin", "main", cwd=copy)
    run("git", "-c", "fetch.prune=true", "-c", "fetch.pruneTags=true", "fetch", cwd=copy)
    assert run("git", "tag", cwd=copy) == ""
    run("git", "gc", "-q", "--prune=now", cwd=copy)
    assert History(Home(copy)).runs == [second]
    assert run("git", "tag", cwd=copy).split() == [second.tag]
