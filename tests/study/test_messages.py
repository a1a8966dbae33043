"""A slip in the settings is refused with its key, its value and the nearest right one."""

import copy
import json

import jsonschema
import pytest

from evenhand import Registry, StudyError, audit, read_params
from evenhand.host import json_schema, parse_study
from tests.support import ROOT


def adult_with(key, value):
    params = copy.deepcopy(read_params(ROOT / "params.yaml"))
    *path, last = key.split(".")
    section = params
    for step in path:
        section = section[step]
    section[last] = value
    return params


SLIPS = [
    ("sead", 1, "sead: unknown key 'sead'. Did you mean 'seed'?"),
    ("data.hold_out", 0.2, "data.hold_out: unknown key 'hold_out'. Did you mean 'holdout'?"),
    ("data.holdout", 30, "data.holdout: it should be less than 1, not 30"),
    ("data.features", "age", "data.features: it should be a list, not 'age'"),
    ("data.features", ["age", "income"], "data.features: leave out 'income', which is the outcome"),
    ("data.features", ["age", "race"], "uses 'race', outside causal.tiers"),
    ("data.outcome.column", "Incom", "data.outcome.column: unknown column 'Incom'. Did you mean"),
    ("causal.discovery", {"use": "PCC"}, "causal.discovery.use: unknown discovery 'PCC'. Did you"),
    (
        "causal.discovery.alfa",
        0.1,
        "causal.discovery.alfa: unknown key 'alfa'. Did you mean 'alpha",
    ),
    (
        "causal.explaining",
        ["educaton"],
        "causal.explaining: unknown column of the tiers 'educaton'",
    ),
    ("causal.required", [["education", "sex"]], "causal.required"),
    ("decisions.baseline.model", "logistic", "baseline.model: choose a model as {use: logistic}"),
    ("decisions.baseline.model.use", "logit", "unknown model 'logit'. Did you mean 'logistic'?"),
    ("decisions.baseline.score", "age", "decisions.baseline: give exactly one of model, column"),
    ("decisions.baseline.favorable", 1, "decisions.baseline.favorable: it has no meaning beside"),
    (
        "decisions.baseline.threshold",
        50,
        "decisions.baseline.threshold: a model scores from 0 to 1",
    ),
    ("decisions.baseline.similarity", "x", "decisions.baseline.similarity: unknown similarity 'x'"),
    ("decisions.a; echo", {"score": "age"}, "the name 'a; echo' may have only a-z"),
    ("decisions.outcome", {"score": "age"}, "two subjects are named 'outcome'"),
    ("decisions.x", {"column": "race"}, "decisions.x.favorable: say which value of 'race'"),
    ("decisions.x", {"score": "age", "mitigation": {"use": "reweighing"}}, "trains a model"),
    ("gates.four_fifths.subject", "basline", "subject: unknown subject 'basline'. Did you mean 'b"),
    ("gates.four_fifths.measure", "disparate-impact", "Did you mean 'disparate_impact'"),
    ("gates.four_fifths.min", None, "gates.four_fifths: give min, max or both"),
]


@pytest.mark.parametrize(("key", "value", "message"), SLIPS)
def test_a_slip_is_named(adult, key, value, message):
    with pytest.raises(StudyError) as caught:
        audit(adult.head(0), adult_with(key, value))
    assert message in str(caught.value)


def test_params_are_yaml_1_2(tmp_path):
    (tmp_path / "p.yaml").write_text("a: NO\nb: 1e-3\nc: yes")
    assert read_params(tmp_path / "p.yaml") == {"a": "NO", "b": 0.001, "c": "yes"}


@pytest.mark.parametrize("text", ["a: 1\na: 2", "a: [", "- 1", ""])
def test_broken_yaml_is_refused(tmp_path, text):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(StudyError, match=r"p\.yaml"):
        read_params(tmp_path / "p.yaml")


def test_a_study_survives_being_written_out_with_its_defaults():
    study = parse_study(read_params(ROOT / "params.yaml"))
    written = study.model_dump(mode="json", by_alias=True, exclude_none=True)
    assert parse_study(json.loads(json.dumps(written))) == study


def test_the_schema_accepts_the_study_and_refuses_its_slips():
    schema = json_schema(Registry())
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    validator.validate(read_params(ROOT / "params.yaml"))
    for key, value in [
        ("data.hold_out", 0.2),
        ("causal.discovery.alfa", 0.1),
        ("causal.discovery.alpha", "small"),
        ("decisions.baseline.model.use", "logit"),
    ]:
        assert not validator.is_valid(adult_with(key, value)), key
