"""A study that has joined a larger DVC project."""

from unittest.mock import Mock

import pytest
from dvc.repo import Repo

from evenhand import StudyError
from evenhand.cli import main
from evenhand.testing import sample_table
from evenhand_flows.grid.plan import SweepGrid
from evenhand_flows.history.record import settings_hash
from evenhand_flows.home import Home
from evenhand_flows.orchestration import sweep_flow
from evenhand_flows.stages.pipeline import Pipeline
from evenhand_flows.stages.workspace import copy_study
from tests.support import run, write_params


def test_a_run_takes_the_study_s_stages_and_the_project_s_table_if_up_to_date(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run("git", "init", "-q", cwd=tmp_path)
    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc/config").touch()
    (tmp_path / "dvc.yaml").write_text(
        "stages:\n  export: {cmd: 'false', deps: [raw], outs: [table.csv]}\n"
    )
    (tmp_path / "raw").write_text("old")
    sample_table(200).to_csv("table.csv", index=False)
    with Repo() as project:
        project.commit("export", force=True)
    roles = ["--outcome", "hired=yes", "--protected", "group"]
    assert main(["init", "audit", "--data", "table.csv", *roles]) == 0
    monkeypatch.chdir("audit")
    copy = copy_study(Home.here(), {"seed": 1})
    copy.dvc.close()
    names = [name for name, _ in copy.in_order()]
    assert (names[0], names[-1]) == ("resolve", "gate")
    table = copy.home.data_file(copy.home.study())
    assert table.is_relative_to(copy.home.folder)
    assert table.read_bytes() == (tmp_path / "table.csv").read_bytes()
    assert not (tmp_path / "audit/.dvc").exists()
    assert settings_hash(copy.home) != settings_hash(Home.here())
    (copy := copy_study(Home.here(), {})).dvc.close()
    assert settings_hash(copy.home) == settings_hash(Home.here())

    assert len(list(sweep_flow._planned(SweepGrid(), ["."]))) == 1

    (tmp_path / "raw").write_text("newer")
    stale = pytest.raises(StudyError, match=r"dvc\.yaml:export, which is out of date")
    with stale:
        copy_study(Home.here(), {})
    with stale:
        list(sweep_flow._planned(SweepGrid(), ["."]))
    with stale, Pipeline(Home.here()).running(Mock(), print):
        pass


def test_a_sweep_refuses_a_model_file_that_the_study_s_own_stage_would_make_again(new_study):
    study = new_study("tuned")
    pipeline, home = study.folder / "dvc.yaml", Home(study.folder)
    stage = "stages:\n  tune: {cmd: 'false', deps: [data.csv], outs: [shift.txt]}\n"
    pipeline.write_text(pipeline.read_text().replace("stages:\n", stage, 1))
    (study.folder / "shift.txt").write_text("1")
    home.check_inputs(home.study())
    params = study.params
    params["decisions"]["own"]["model"]["shift"] = "shift.txt"
    write_params(study.folder, params)
    with pytest.raises(StudyError, match=r"dvc\.yaml:tune, which is out of date"):
        list(sweep_flow._planned(SweepGrid(), [study.folder]))
