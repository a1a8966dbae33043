"""Saved results replace earlier results, and nothing else."""

import json

import pytest

from evenhand import StudyError, audit
from evenhand.runtime.files import sha256, write_json
from evenhand.testing import sample_study, sample_table
from tests.flows.rig import contents


@pytest.fixture(scope="module")
def plain():
    return audit(sample_table(200), {"data": sample_study()["data"]})


def test_an_earlier_studys_files_go_and_the_users_stay(plain, tmp_path):
    causal = {"tiers": [["group"], ["hours"]], "estimator": {"use": "regression"}}
    audit(sample_table(200), {"data": sample_study()["data"], "causal": causal}).save(tmp_path)
    assert (tmp_path / "graphs/pc.gml").exists()
    own = {"graphs/mine.gml": b"mine", "graphs/pc.dot": b"edited", "notes.txt": b"notes"}
    for name, content in own.items():
        (tmp_path / name).write_bytes(content)
    plain.save(tmp_path)
    assert contents(tmp_path) == plain.files() | own


@pytest.mark.parametrize("name", ["measures.csv", "summary.txt", "provenance.json"])
@pytest.mark.parametrize("beside_results", [False, True])
def test_a_file_in_the_way_is_overwritten_only_on_request(plain, tmp_path, name, beside_results):
    if beside_results:
        plain.save(tmp_path)
    (tmp_path / name).write_text("[]")
    before = contents(tmp_path)
    with pytest.raises(StudyError, match=f"already has '{name}', which Evenhand did not write"):
        plain.save(tmp_path)
    assert contents(tmp_path) == before
    plain.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == plain.files()


def test_a_list_of_files_reaches_nothing_outside_its_folder(plain, tmp_path):
    plain.save(tmp_path / "out")
    (outside := tmp_path / "table.csv").write_text("mine")
    provenance = json.loads((tmp_path / "out/provenance.json").read_text())
    provenance["files"] |= dict.fromkeys(["../table.csv", str(outside)], sha256(outside))
    write_json(tmp_path / "out/provenance.json", provenance)
    plain.save(tmp_path / "out")
    assert outside.exists()
