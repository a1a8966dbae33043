"""The `causal` mitigation, against the true effects of its policy."""

import numpy as np
import pytest

import evenhand
from benchmarks.bench_causal import REMOVED, adult_study, among_few_people, estimates, true_effects
from benchmarks.worlds import WORLDS
from evenhand import StudyError
from evenhand.testing import sample_study, sample_table
from tests.effects.studies import by_measure, with_causal
from tests.mitigations.trial import fit, table
from tests.support import row

CAUSAL = {"model": {"use": "logistic"}, "mitigation": {"use": "causal"}}


@pytest.mark.parametrize("randomized", [False, True])
def test_it_removes_the_true_unfair_effects_and_keeps_the_explained(randomized):
    truth = true_effects(WORLDS["confounded"], 20_000, 11, 30_000, randomized=randomized)
    assert (truth.loc["unmitigated", ["direct_effect", "proxy_effect"]] < -0.05).all()
    assert truth.loc["causal", REMOVED].abs().max() < 0.01
    assert truth.explained_effect.causal < -0.05
    assert truth.proxy_effect.dropped < -0.01  # the proxy also acts through hours


def test_among_few_people_it_leaves_under_a_fifth_of_a_continuous_proxys_effect():
    before, left = np.transpose([among_few_people(seed, fresh=8000) for seed in range(6)])
    assert np.abs(left).mean() < -before.mean() / 5


@pytest.mark.parametrize("seed", [0, 2])
def test_it_does_not_overturn_many_decisions_for_a_weak_proxy(seed):
    frame = table(3000, (0, -0.6), seed)
    frame = frame.drop(frame.query("group == 'g1' and town == 'west'").index[::3])
    causal = {"tiers": [["group"], ["skill", "town"]], "explaining": ["skill"], "stability": 0}
    decision = {"model": CAUSAL["model"], "threshold": 0.2}
    trial = fit(frame, CAUSAL["mitigation"], decision, causal=causal)
    assert np.mean(trial.policy(trial.new) != trial.plain(trial.new)) < 0.15


def test_under_top_it_keeps_the_share():
    world = WORLDS["confounded"]
    params = world.study() | {"decisions": {"fair": CAUSAL | {"top": 0.3}}}
    measures = evenhand.audit(world.table(np.random.default_rng(0), 6000), params).measures
    assert row(measures, "fair", "selection_rate").estimate == pytest.approx(0.3, abs=1e-3)
    proxy = row(measures, "fair", "proxy_effect", "f")
    assert proxy.low < 0 < proxy.high


def test_a_tolerance_leaves_that_much():
    mitigation = {"use": "causal", "tolerance": 0.03}
    truth = true_effects(WORLDS["confounded"], 20_000, 11, 30_000, mitigation=mitigation)
    assert truth.proxy_effect.causal == pytest.approx(-0.03, abs=0.01)


def test_it_cancels_the_paths_of_a_proxy_that_the_model_does_not_see():
    features = ["age", "town", "skill", "hours"]
    truth = true_effects(WORLDS["confounded"], 20_000, 11, 30_000, features=features)
    assert abs(truth.proxy_effect.causal) < 0.007 < 0.015 < abs(truth.proxy_effect.dropped)


def test_on_adult_it_is_more_accurate_than_dropping_the_proxy(adult):
    found = estimates(adult, adult_study(20))
    assert found.loc["causal", REMOVED].abs().max() < 0.02
    assert found.explained_effect.causal < -0.03
    assert found.accuracy.causal > found.accuracy.dropped + 0.004
    assert abs(found.proxy_effect.causal) < abs(found.proxy_effect.dropped)


def test_every_group_is_served_and_the_attribute_is_not_read():
    features = ["group", "age", "education", "region", "hours"]
    plain = {"model": CAUSAL["model"], "features": features}
    params = sample_study() | {"decisions": {"plain": plain, "fair": plain | CAUSAL}}
    results = evenhand.audit(sample_table(30_000), with_causal(params, stability=0))
    assert by_measure(results.measures, "plain", "b").estimate.proxy_effect < -0.05
    for group in "bc":
        assert by_measure(results.measures, "fair", group).estimate[REMOVED].abs().max() < 0.02
    assert "group" not in results.policy("fair").columns


def test_without_overlap_it_hides_the_proxies_and_says_so():
    world, rng = WORLDS["confounded"], np.random.default_rng(0)
    frame = world.table(rng).assign(home=lambda t: np.where(t.home, t.sex, "single"))
    results = evenhand.audit(frame, world.study() | {"decisions": {"fair": CAUSAL}})
    assert "only kept from seeing 'home'" in results.measured.subjects["fair"].notes[0]
    assert "home" not in results.policy("fair").columns


def test_an_attribute_outside_the_tiers_is_an_error():
    world = WORLDS["confounded"]
    params = world.study() | {"decisions": {"fair": CAUSAL | {"attribute": "blind"}}}
    params["data"]["protected"]["blind"] = {}
    with pytest.raises(StudyError, match=r"'blind' has no paths.*one of 'sex'"):
        evenhand.audit(world.table(np.random.default_rng(0)), params)
