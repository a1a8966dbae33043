"""A policy in service: its draws, scikit-learn's interface, and its table of thresholds."""

import json
from bisect import bisect_right

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from evenhand import StudyError, audit
from evenhand.testing import sample_study, sample_table
from tests.support import prepared, row

pytestmark = pytest.mark.xdist_group("serving")

TABLE = sample_table(3000).assign(
    person=np.arange(3000) + 4 * 10**15, lot=lambda f: np.where(f.group == "a", 0.7, 0.3), half=0.5
)
TABLE["risk"] = np.random.default_rng(0).normal(size=3000) - (TABLE.hired == "yes")
TABLE["risk"] -= TABLE.group == "a"
MODEL, TARGET = {"model": {"use": "logistic"}}, {"mitigation": {"use": "target"}}
PARAMS = {
    "data": sample_study()["data"] | {"features": ["age", "education", "region"]},
    "decisions": {
        "lot": {"probability": "lot"},
        "half": {"probability": "half"},
        "few": {"score": "age", "top": 100},
    },
    "systems": {"slot": {"compete": ["lot", "half"], "rule": "random-tie"}},
}
WITH_IDS = PARAMS | {"data": PARAMS["data"] | {"id": "person"}}


@pytest.fixture(scope="module")
def anonymous():
    return audit(TABLE, PARAMS)


@pytest.fixture(scope="module")
def named():
    return audit(TABLE, WITH_IDS)


@pytest.fixture(scope="module")
def learned():
    risk = {"score": "risk", "better": "lower", "threshold": -0.8}
    decisions = {
        "plain": MODEL,
        "soft": MODEL | {"randomized": True},
        "target": MODEL | TARGET,
        "reweighed": MODEL | {"mitigation": {"use": "reweighing"}},
        "risk": risk | TARGET,
    }
    return audit(TABLE, {"data": PARAMS["data"], "decisions": decisions})


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_thousand_one_row_calls_give_the_audited_rates(named, anonymous, with_ids):
    """The policy reads one column with two values, so the rows repeat."""
    results, rows = (named if with_ids else anonymous), TABLE.head(1000)
    policy = results.policy("lot")
    table = rows[policy.columns]
    drawn = np.array([policy.predict(table[n : n + 1])[0] for n in range(1000)])
    for group in "ab":
        own, audited = (
            drawn[rows.group == group],
            row(results.measures, "lot", "selection_rate", group),
        )
        assert own.mean() == pytest.approx(audited.estimate, abs=5 * (0.21 / len(own)) ** 0.5)
    assert (drawn == policy.predict(rows)).all() == with_ids


def test_a_person_keeps_their_draw_and_no_two_coins_are_one(named):
    shuffled = TABLE.sample(500, random_state=0).astype({"person": str})
    drawn = {s: named.policy(s).predict(TABLE) for s in ("lot", "half", "slot/lot", "slot/half")}
    for subject, everyone in drawn.items():
        assert (named.policy(subject).predict(shuffled) == everyone[shuffled.index]).all()
        audited = row(named.measures, subject, "selection_rate").estimate
        assert everyone.mean() == pytest.approx(audited, abs=0.03)
    assert (drawn["slot/lot"] + drawn["slot/half"] == (drawn["lot"] | drawn["half"])).all()
    others = (
        drawn["lot"],
        prepared(TABLE, WITH_IDS)[1].held_out,
        named.policy("half").predict(TABLE, 1),
    )
    assert abs(np.corrcoef([drawn["half"], *others])[0, 1:]).max() < 0.06
    with pytest.raises(StudyError, match="give the column 'person'"):
        named.policy("lot").predict(TABLE[["lot"]])


def test_with_no_id_batches_have_their_own_coins_and_a_lone_slot_is_refused(anonymous):
    lot = anonymous.policy("lot")
    by_position = np.mean([lot.predict(TABLE[n : n + 50]) for n in range(0, 3000, 50)], axis=0)
    assert 0.25 < by_position.min() < by_position.max() < 0.75
    with pytest.raises(StudyError, match="one joint draw"):
        anonymous.policy("slot/lot").predict(TABLE.head(1))
    assert anonymous.policy("few").predict(TABLE.head(700)).sum() == 100


def test_a_policy_is_a_fitted_classifier(learned):
    policy, truth = learned.policy("soft"), (TABLE.hired == "yes").astype(int)
    pipeline = clone(make_pipeline(FunctionTransformer(), policy)).fit(TABLE, truth)
    assert is_classifier(pipeline)
    expected = roc_auc_score(truth, policy.predict_proba(pa.table(TABLE))[:, 1])
    assert get_scorer("roc_auc")(pipeline, TABLE, truth) == expected > 0.6
    assert pipeline.score(TABLE, truth) == (policy.predict(TABLE) == truth).mean()


@pytest.mark.parametrize("subject", ["plain", "target", "risk"])
def test_the_table_of_thresholds_gives_the_policy_s_chances(learned, subject):
    table = json.loads(json.dumps(learned.policy(subject).thresholds()))
    new = TABLE.assign(group=TABLE.group.mask(TABLE.index % 9 == 0))
    scores = new.risk if table["score"] else learned.policy("soft").predict_proba(new)[:, 1]

    def chance(score, group):
        steps = table["groups"].get(group, table["other"])
        return steps[bisect_right([step["from"] for step in steps[1:]], score)]["chance"]

    expected = learned.policy(subject).predict_proba(new)[:, 1]
    assert list(map(chance, scores, new.group)) == expected.tolist()
    assert pd.Series(expected).nunique() > 1


@pytest.mark.parametrize("subject", ["soft", "reweighed"])
def test_what_is_more_than_thresholds_has_no_table(learned, subject):
    with pytest.raises(StudyError, match="not just thresholds by group"):
        learned.policy(subject).thresholds()
