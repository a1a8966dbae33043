"""Changing a study's parameters by dotted keys."""

import pytest
from ruamel.yaml import YAML

from evenhand import StudyError
from evenhand_flows.overrides import Overrides, as_yaml, overridden

PARAMS = YAML(typ="safe").load("""
data: {path: d.csv, protected: {age.band: {reference: old}}}
causal: {discovery: [{use: pc}, {use: ges}]}
decisions:
  one: {model: &shared {use: logistic}}
  two: {model: *shared}
""")


def changed(*settings):
    return overridden(PARAMS, Overrides(other=list(settings)).changes())


def test_a_key_reaches_into_lists_new_sections_and_dotted_column_names():
    params = changed(
        "causal.discovery.0.alpha=1e-3",
        "data.protected.age.band.reference=no",
        "data.where.home.state=6",
        "gates.g={min: 0.8}",
    )
    assert params["causal"]["discovery"] == [{"use": "pc", "alpha": 0.001}, {"use": "ges"}]
    assert params["data"]["protected"] == {"age.band": {"reference": "no"}}
    assert params["data"]["where"] == {"home.state": 6} and params["gates"] == {"g": {"min": 0.8}}
    assert YAML(typ="safe").load(as_yaml(params)) == params


def test_a_change_does_not_spread_through_a_yaml_alias():
    decisions = changed("decisions.one.model.use=random-forest")["decisions"]
    assert decisions["two"] == PARAMS["decisions"]["one"] == {"model": {"use": "logistic"}}


def test_the_forms_fields_are_keys_too():
    assert Overrides(seed=0, discovery="fci").changes() == {
        "seed": 0,
        "causal.discovery": {"use": "fci"},
    }


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("seed", "write a setting as KEY=VALUE"),
        ("seed=[1", "is not valid YAML"),
        ("causal.discovery.alpha=0.1", "unknown position in the list 'alpha'"),
        ("data.path.x=1", "'d.csv' has no key 'x'"),
        ("data={path: other.csv}", "a run cannot override it"),
    ],
)
def test_a_slip_is_named(setting, message):
    with pytest.raises(StudyError, match=message):
        changed(setting)


def test_no_override_names_another_model_file():
    model = {"use": "fitted", "path": "prod.joblib"}
    params = {"decisions": {"prod": {"model": model}}}
    assert overridden(params, {"decisions.strict": {"model": model, "threshold": 0.9}}) != params
    for changes in (
        {"decisions.prod.model.path": "other.joblib"},
        {"decisions": {"new": {"model": model | {"path": "other.joblib"}}}},
    ):
        with pytest.raises(StudyError, match="another model file"):
            overridden(params, changes)
