"""Tables and studies as they come: several attributes, blanks, amounts, models and systems."""

import numpy as np
import pandas as pd
import pytest

import evenhand
from benchmarks.worlds import WORLDS
from evenhand import StudyError
from evenhand.testing import sample_study, sample_table
from tests.effects.studies import PARTS, by_measure, discrete, effects, study, with_causal

TIERS = [["x", "a"], ["e"], ["p"]]
ESTIMATORS = pytest.mark.parametrize("use", ["robust", "regression"])


@pytest.fixture(scope="module")
def messy():
    rng, n = np.random.default_rng(0), 1500
    frame = WORLDS["confounded"].table(rng, n)
    frame["origin"] = rng.choice(["north", "south", "east", None], n, p=[0.6, 0.3, 0.05, 0.05])
    frame.loc[:2, "origin"] = "isle"
    frame["job"] = rng.integers(100, size=n).astype(str)
    frame["constant"], frame["twin"], frame["weight"] = 1, frame.skill, rng.uniform(1, 4, n)
    for column in ("skill", "job", "outcome", "sighted"):
        frame.loc[rng.random(n) < 0.1, column] = None
    return frame


@ESTIMATORS
def test_the_parts_sum_to_the_gap_for_every_subject_attribute_and_group(messy, use):
    protected = {"sex": {"reference": "m"}, "origin": {}, "age": {"cuts": [0.5]}}
    tiers = [["age", "sex", "origin", "constant"], ["skill", "twin", "home"], ["hours", "job"]]
    outcome = {"column": "outcome", "favorable": 1}
    params = study(tiers, ["skill", "hours"], outcome=outcome, protected=protected, weight="weight")
    params["data"]["min_group"] = 1
    params["decisions"] = {"rule": {"probability": "sighted"}}
    measures = evenhand.audit(messy, with_causal(params, estimator={"use": use})).measures
    table = measures.pivot(index=["subject", "attribute", "group"], columns="measure")
    estimates = table.estimate.dropna(subset="total_effect")
    assert len(estimates) == 2 * 4  # f, south, east and one band of age; no intersection
    np.testing.assert_allclose(
        estimates[PARTS].sum(axis=1, skipna=False), estimates.parity_difference, atol=1e-10
    )
    halves = estimates.direct_effect + estimates.interaction_effect
    np.testing.assert_allclose(estimates.total_direct_effect, halves, atol=1e-10)
    assert table.note.direct_effect["rule", "origin", "isle"].startswith("too few people: isle has")


def test_a_comparison_uses_its_two_groups_alone():
    frame = discrete()
    third = discrete(3000, seed=1).assign(a="other", y=lambda t: 1 - t.y)
    together = effects(pd.concat([frame, third]), study(TIERS), group="g")
    pd.testing.assert_frame_equal(together, effects(frame, study(TIERS)))


@ESTIMATORS
def test_an_amount_keeps_its_unit_and_is_not_set_against_chances(use):
    world = WORLDS["amount"]
    frame = world.table(np.random.default_rng(0)).assign(offer=lambda t: 1.0 * (t.skill > 0))
    params = with_causal(world.study(), estimator={"use": use})
    params["decisions"] = {"offer": {"probability": "offer"}}
    rows, cents = (effects(frame.assign(outcome=frame.outcome * k), params) for k in (1, 1e5))
    np.testing.assert_allclose(cents.estimate[PARTS] / 1e5, rows.estimate[PARTS], atol=1e-4)
    assert not effects(frame, params, "offer").index.str.startswith("change:").any()


@ESTIMATORS
def test_subjects_that_tell_nobody_apart(use):
    frame = discrete().assign(nobody=0.0, copy=lambda t: t.y)
    params = with_causal(study(TIERS, ["e"]), estimator={"use": use})
    params["decisions"] = {name: {"probability": name} for name in ("nobody", "copy")}
    assert (effects(frame, params, "nobody").estimate[PARTS] == 0).all()
    changes = effects(frame, params, "copy").loc[[f"change:{part}" for part in PARTS]]
    assert (changes.estimate == 0).all()
    assert (changes.error < 1e-3).all()  # paired: each effect alone has about ten times this


def test_what_cannot_see_the_attribute_has_no_direct_effect():
    world = WORLDS["confounded"]
    seen = ["age", "skill", "home", "hours"]
    params = world.study() | {
        "decisions": {
            "blind": {"model": {"use": "logistic"}, "features": seen},
            "early": {"model": {"use": "logistic"}, "features": ["age"]},
            "smooth": {
                "model": {"use": "logistic"},
                "features": ["skill", "home"],
                "randomized": True,
                "similarity": "merit",
                "mitigation": {"use": "lipschitz"},
            },
            "score": {"score": "skill", "threshold": 0},
            "sighted": {"model": {"use": "logistic"}, "features": [*seen, "sex"]},
            "adjusted": {
                "model": {"use": "logistic"},
                "features": seen,
                "mitigation": {"use": "reject-option"},
            },
        },
        "similarities": {"merit": {"use": "weighted", "weights": {"skill": 0.1, "home": 0.2}}},
        "systems": {
            "both": {"all_of": ["blind", "score"]},
            "any": {"any_of": ["blind", "sighted"]},
        },
    }
    measures = evenhand.audit(world.table(np.random.default_rng(0), 12_000), params).measures
    rows = {name: by_measure(measures, name, "f") for name in measures.subject.unique()}
    for name in ("blind", "early", "smooth", "score", "both"):
        exact = rows[name].loc[["direct_effect", "interaction_effect"], ["estimate", "low", "high"]]
        assert (exact == 0).all().all(), name
    assert rows["early"].estimate.total_effect == rows["score"].estimate["via:hours"] == 0
    assert rows["blind"].high.proxy_effect < 0
    assert rows["sighted"].high.direct_effect < 0 < rows["adjusted"].low.direct_effect
    assert rows["any"].error.direct_effect > 0


def test_columns_that_separate_the_groups_only_together_are_named_together():
    rng, n = np.random.default_rng(0), 4000
    frame = pd.DataFrame(rng.normal(size=(n, 4)), columns=["u", "v", "idle", "noise"])
    frame = frame.assign(a=np.where(frame.u + frame.v > 0, "g", "r"), y=1 * (frame.noise > 0))
    rows = effects(frame, study([["a"], ["idle", "u"], ["v"]]))
    assert rows.note.direct_effect.split(",")[:2] in (
        ["too little overlap: given 'u'", " 'v'"],
        ["too little overlap: given 'v'", " 'u'"],
    )
    assert "idle" not in rows.note.direct_effect
    assert rows.estimate.notna()[["total_effect", "via:idle+u"]].all()


def test_a_small_group_with_no_counterparts_is_refused_and_one_with_them_is_not():
    rng, n = np.random.default_rng(0), 20_000
    frame = pd.DataFrame({"a": ["g"] * 100 + ["r"] * n, "y": rng.integers(2, size=n + 100)})
    frame["m"] = rng.normal(size=len(frame))
    params = study([["a"], ["m"]])
    assert effects(frame, params).estimate.notna().all()
    frame.loc[:49, "m"] += 8
    assert "too little overlap: given 'm'" in effects(frame, params).note["via:m"]


def test_regression_refuses_more_levels_than_it_can_fit():
    frame = discrete(600).assign(p=[f"level {i // 2}" for i in range(600)])
    assert effects(frame, study(TIERS)).estimate.notna().all()
    rows = effects(frame, with_causal(study(TIERS), estimator={"use": "regression"}))
    assert rows.note.direct_effect.startswith("too many terms for the regression estimator: 302")
    assert rows.estimate.notna()[["total_effect", "via:e"]].all()


def test_a_model_may_not_use_a_column_outside_the_tiers():
    params = study([["x", "a"], ["e"]])
    params["decisions"] = {"m": {"model": {"use": "logistic"}, "features": ["e", "p"]}}
    with pytest.raises(StudyError, match=r"'p', outside causal\.tiers"):
        evenhand.audit(discrete(), params)


def test_subjects_with_the_same_chances_get_the_same_effects():
    model = {"model": {"use": "logistic"}, "randomized": True}
    study = sample_study() | {
        "decisions": {"first": model, "second": model | {"features": ["group", "age"]}},
        "systems": {"slot": {"compete": ["first", "second"], "rule": "priority"}},
    }
    rows = evenhand.audit(sample_table(), study).measures.query("measure.str.endswith('_effect')")
    alone, in_slot = (rows.estimate[rows.subject == name] for name in ("first", "slot/first"))
    assert len(alone)
    np.testing.assert_array_equal(alone, in_slot)
