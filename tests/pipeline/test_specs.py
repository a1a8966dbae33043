"""A stage reads each key of the schema as the user gave it, or cannot read it at all."""

import copy
import json
from pathlib import Path

import pytest
from pydantic import create_model

from evenhand import read_params
from evenhand.host import Study, parse_study
from evenhand.model.settings import Settings
from evenhand.pipeline import specs
from evenhand.pipeline.layout import SPECS
from evenhand.runtime.files import write_atomically
from evenhand.study import loading
from tests.support import ROOT

PARAMS = read_params(ROOT / "params.yaml") | {"seed": 3, "checks": {"s": {"use": "subgroup-scan"}}}
PARAMS["decisions"]["paths"] = {"model": {"use": "logistic"}, "mitigation": {"use": "causal"}}
PARAMS["decisions"]["live"] = {"column": "income2", "favorable": "yes"}
PARAMS["causal"] |= {
    "required": [["age", "education"]],
    "forbidden": [["sex", "workclass"]],
    "stability": 3,
    "estimator": {"use": "regression"},
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(params):
    return specs.stage_specs(params, parse_study(params), "hash")


def stage_studies(params):
    for stage, text in written(params).items():
        write_atomically(Path(SPECS, f"{stage}.json"), text)
        yield stage, specs.read_spec(stage)[0]


def unreadable(whole, part, prefix=""):
    """Walk every field of the schema. Give those that raise, and see that the rest are right."""
    for key in type(whole).model_fields:
        expected = getattr(whole, key)
        if not hasattr(part, key):
            yield prefix + key
        elif isinstance(found := getattr(part, key), specs.OwnDecision):
            assert found[found.name] == expected[found.name]
        elif isinstance(expected, Settings):
            yield from unreadable(expected, found, f"{prefix}{key}.")
        else:
            assert found == expected, prefix + key


def test_every_key_is_as_given_or_unreadable():
    whole = parse_study(PARAMS)
    withheld = dict(specs.withheld_keys(whole))
    for stage, study in stage_studies(PARAMS):
        assert set(unreadable(whole, study)) == set(withheld[stage]), stage


def test_a_new_key_reaches_every_stage(monkeypatch):
    data = create_model("Data", __base__=Study.model_fields["data"].annotation, new=(int, 0))
    wider = create_model("Study", __base__=Study, data=(data, ...), new=(int, 0))
    monkeypatch.setattr(loading, "Study", wider)
    params = PARAMS | {"new": 1, "data": PARAMS["data"] | {"new": 2}}
    assert {(study.new, study.data.new) for _, study in stage_studies(params)} == {(1, 2)}


def test_features_that_come_from_the_tiers_reach_every_stage():
    params = copy.deepcopy(PARAMS)
    del params["data"]["features"]
    assert {study.features for _, study in stage_studies(params)} == {parse_study(params).features}


def test_a_decision_cannot_depend_on_the_others():
    studies = dict(stage_studies(PARAMS))
    assert studies["decide-baseline"].learns  # its own decision settles that
    for ask in (lambda s: s.learns, lambda s: s.decisions.get("bank"), lambda s: len(s.decisions)):
        with pytest.raises(AttributeError, match="not given the other decisions"):
            ask(studies["decide-live"])


def test_a_stage_fingerprints_the_plugins_of_the_keys_that_it_reads():
    code = {stage: set(json.loads(text)["code"]) for stage, text in written(PARAMS).items()}
    everything = {f"{p.kind} {p.name}" for _, p in parse_study(PARAMS).plugins()}
    own = {"evenhand", "model logistic"}
    assert code["measure"] == code["report"] == {"evenhand", *everything}
    assert code["prepare"] == {"evenhand"}
    assert code["discover"] == {"evenhand", "discovery pc"}
    assert code["decide-reweighing"] == {*own, "mitigation reweighing"}
    assert code["decide-bank"] == {*own, "mitigation lipschitz", "similarity weighted"}
    assert code["decide-paths"] >= {*own, "mitigation causal", "discovery pc"}


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        (lambda p: p["gates"].clear(), set()),
        (lambda p: p["checks"].clear(), {"measure"}),
        (lambda p: p["causal"].update(estimator={"use": "robust"}), {"decide-paths", "measure"}),
        (lambda p: p["causal"].update(stability=4), {"discover", "decide-paths", "measure"}),
        (lambda p: p["decisions"].pop("reweighing"), {"compose", "measure"}),
    ],
)
def test_a_change_leaves_the_specs_of_other_stages_alone(change, stages):
    change(params := copy.deepcopy(PARAMS))
    before = written(PARAMS)
    changed = {stage for stage, text in written(params).items() if text != before[stage]}
    assert changed == {*stages, "report"}
