"""Whom the effects rest on, and the findings that they lead to."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evenhand
from evenhand.report.findings import find
from evenhand.report.view import View
from tests.effects.studies import PARTS, by_measure, discrete, effects, study, with_causal

TIERS = [["x", "a"], ["e"], ["p"]]
NUMBERS = ["estimate", "low", "high"]


def findings(results):
    return [finding for finding in find(View(results)) if finding.topic == "paths"]


def test_a_model_changes_nothing_about_the_records_and_is_paired_on_its_own_people():
    frame, params = discrete().assign(rule=lambda t: t.e * t.y), study(TIERS, ["e"])
    params["decisions"] = {"rule": {"column": "rule", "favorable": 1}}
    alone = evenhand.audit(frame, params).measures
    params["decisions"]["fair"] = {
        "model": {"use": "logistic"},
        "mitigation": {"use": "reweighing"},
    }
    beside = evenhand.audit(frame, params).measures
    pd.testing.assert_frame_equal(beside[beside.subject != "fair"], alone, check_exact=True)
    fair = by_measure(beside, "fair", "g").estimate
    assert fair[PARTS].sum() == pytest.approx(fair.parity_difference, abs=1e-10)
    assert (
        fair.people_in_effects
        == beside.query("subject == 'fair' and measure == 'people'").estimate.max()
        < 2000
    )


def test_a_change_is_measured_on_the_people_whom_both_share():
    frame = discrete().assign(rule=lambda t: (1.0 * t.e * t.p).mask(t.index < 2000))
    frame["y"] = frame.y.mask(frame.index >= 5000)
    params = study(TIERS, ["e"]) | {"decisions": {"rule": {"probability": "rule"}}}
    before, after = (effects(frame.dropna(), params, s).estimate for s in ("outcome", "rule"))
    changes = effects(frame, params, "rule").estimate[[f"change:{part}" for part in PARTS]]
    assert list(changes) == pytest.approx(list((before - after)[PARTS]), abs=1e-12)


def lender(seed=0):
    """Blind to the group. A fifth of the scores were lost afterwards."""
    rng, n = np.random.default_rng(seed), 8000
    group = rng.random(n) < 0.25
    score = rng.normal(size=n) - 0.8 * group
    y = 1 * (rng.random(n) < expit(1 + 2.5 * score))
    score[rng.random(n) < 0.2] = np.nan
    return pd.DataFrame({"a": np.where(group, "g", "r"), "score": score, "y": y})


def test_a_blank_is_not_booked_as_a_direct_effect():
    params, blind_lender = study([["a"], ["score"]], ["score"]), lender()
    direct = [effects(lender(seed), params).estimate.total_direct_effect for seed in range(12)]
    assert np.mean(direct) == pytest.approx(0, abs=0.008)  # as a level, it is −0.05
    results = evenhand.audit(blind_lender, params)
    rows, (finding,) = by_measure(results.measures, group="g"), findings(results)
    assert rows.estimate[PARTS].sum() == pytest.approx(rows.estimate.parity_difference, abs=1e-10)
    assert rows.estimate.people_in_effects == (complete := blind_lender.score.count())
    assert f"{complete:,} of 8,000 people with no blank in 'score'" in finding.detail
    filled = effects(blind_lender, study([["a"], ["score"]], ["score"], fill={"score": -9}))
    assert filled.high.total_direct_effect < 0


def test_a_model_that_was_given_the_blank_keeps_its_people():
    params = study([["a"], ["score"]]) | {"decisions": {"m": {"model": {"use": "logistic"}}}}
    results = evenhand.audit(lender(), params)
    rows = by_measure(results.measures, "m", "g")
    assert rows.estimate.people_in_effects == results.measured.intake.held_out
    assert rows.estimate.proxy_effect == pytest.approx(rows.estimate.parity_difference)


def test_copies_of_a_person_add_no_certainty():
    frame = discrete(1500).assign(id=lambda t: t.index)
    once = effects(frame, study(TIERS, ["e"]))
    copies = effects(pd.concat([frame] * 4, ignore_index=True), study(TIERS, ["e"], id="id"))
    names = [*PARTS, "total_direct_effect", "people_in_effects"]
    pd.testing.assert_frame_equal(copies.loc[names, NUMBERS], once.loc[names, NUMBERS], rtol=1e-6)


def test_a_later_stage_is_weighted_by_the_chance_of_reaching_it():
    frame = discrete().assign(first=lambda t: 0.1 + 0.8 * t.e, second=lambda t: 0.2 + 0.5 * t.y)
    params = study(TIERS, ["e"], controls=["e", "p"]) | {
        "decisions": {name: {"probability": name} for name in ("first", "second")},
        "systems": {"hiring": {"stages": ["first", "second"]}},
    }
    rows = by_measure(evenhand.audit(frame, params).measures, "second", "g").estimate
    assert rows[PARTS].sum() == pytest.approx(rows.parity_difference, abs=1e-10)
    parts = rows[["adjusted_gap", "explained_by:e", "explained_by:p"]]
    assert parts.sum() == pytest.approx(rows.parity_difference, abs=1e-10)


def test_a_persons_rows_share_a_fold():
    ids = np.arange(400) // 4
    sample = evenhand.Sample(pd.DataFrame(index=ids), ids % 3 == 0, np.ones(400), ids=ids)
    assert (pd.Series(sample.folds).groupby(ids).nunique() == 1).all()
    assert list(np.bincount(sample.folds)) == [80] * 5


def test_every_subject_and_harmed_group_gets_its_finding_with_the_worse_off_first():
    rng = np.random.default_rng(0)
    a = np.repeat(["r", "ahead", "clerks", "few", "same"], [3000, 900, 900, 60, 900])
    job = 1 * (rng.random(len(a)) < np.where(a == "clerks", 0.9, 0.1))
    rate = 0.6 + 0.3 * (a == "ahead") - 0.2 * (a == "clerks") * job - 0.5 * (a == "few")
    frame = pd.DataFrame({"a": a, "job": job, "y": 1 * (rng.random(len(a)) < rate)})
    params = study([["a"], ["job"]], ["job"])
    params["decisions"] = {"copy": {"column": "copy", "favorable": 1}}
    found = findings(evenhand.audit(frame.assign(copy=frame.y), params))
    assert [finding.tone for finding in found] == ["bad"] * 6
    for first, name in ((0, "selection rate of copy"), (3, "favourable outcome")):
        few, clerks, ahead = (finding.headline for finding in found[first : first + 3])
        assert all(name in headline for headline in (few, clerks, ahead))
        assert "for few (60 people)" in few
        assert "for clerks" in clerks
        assert "lower for people whose a is r than for ahead" in ahead


@pytest.mark.parametrize(
    ("better", "words"),
    [
        ("higher", "Negative is worse for people whose a is g"),
        ("lower", "positive is worse for people whose a is g"),
        (None, "Negative means that it is lower for people whose a is g"),
    ],
)
def test_an_amount_is_worded_by_its_direction(better, words):
    frame = discrete(1500).assign(y=lambda t: t.y + (t.a == "g"))
    results = evenhand.audit(frame, study(TIERS, outcome={"column": "y", "better": better}))
    assert words in findings(results)[0].detail
    assert ("worse" in results.report()) == bool(better)


def test_rounding_is_not_an_effect():
    rng = np.random.default_rng(0)
    frame = discrete(2000).assign(y=lambda t: 50_000 + 4000 * t.e + rng.normal(0, 900, 2000))
    params = with_causal(
        study([["a"], ["e"], ["p"]], outcome={"column": "y"}), estimator={"use": "regression"}
    )
    assert list(effects(frame, params).loc["interaction_effect", NUMBERS]) == [0, 0, 0]


def test_robustness_holds_where_a_small_group_varies_less():
    """Nothing causes y but u, which explains 9% of both the group and y."""
    rng, n, share = np.random.default_rng(0), 40_000, 0.09
    a = rng.random(n) < 0.1
    u = np.sqrt(share / (1 - share)) * a / a.std() + rng.normal(size=n)
    noise = rng.normal(size=n) * np.where(a, 0.4, 1)
    y = np.sqrt(share) * u + np.sqrt(1 - share) * noise / noise.std()
    frame = pd.DataFrame({"a": np.where(a, "g", "r"), "m": rng.integers(2, size=n), "y": y})
    rows = effects(frame, study([["a"], ["m"]], outcome={"column": "y"}))
    for effect in ("total_effect", "total_direct_effect"):
        assert rows.estimate[f"robustness:{effect}"] == pytest.approx(share, rel=0.08)
