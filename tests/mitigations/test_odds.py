"""Equalized odds, and its calibrated form."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from benchmarks.mitigation_rivals import GROUPS, dataset, silence
from evenhand_plugins.mitigations.equalized_odds.mixing import chances_by_decision
from tests.mitigations.trial import VENDOR, codes_of, fit, table

CHANCE = {"probability": "score"}


@pytest.mark.parametrize("decision", [VENDOR, CHANCE])
def test_the_weighted_odds_of_four_groups_are_equal(decision):
    trial = fit(table(4000, (0, -1, 1, -2)), {"use": "equalized-odds"}, decision, weighted=True)
    false, true = (trial.rates(trial.training, outcome) for outcome in (0, 1))
    assert np.ptp(false) < 1e-12
    assert np.ptp(true) < 1e-12
    assert true[0] - false[0] > 0.2


@silence()
def test_the_chances_are_aif360s_on_the_same_people():
    from aif360.algorithms.postprocessing import EqOddsPostprocessing

    trial = fit(table(), {"use": "equalized-odds"}, VENDOR)
    people = trial.training
    truth, selected = dataset(people.labels, codes_of(people) == 0), trial.plain(people)
    decided = truth.copy()
    decided.labels = selected[:, None]
    mixes = EqOddsPostprocessing(**GROUPS).fit(truth, decided).model_params.x.reshape(2, 2)
    theirs = mixes[codes_of(people), 1 - selected.astype(int)]
    assert trial.policy(people) == pytest.approx(theirs, abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_two_groups_decide_the_optimum_for_all(seed):
    own = np.random.default_rng(seed).uniform(0.02, 0.98, (5, 2))  # some worse than chance
    if_refused, if_selected = chances_by_decision(own, np.ones((5, 2)), [True] * 5)[0][:, :5, None]
    reached = own * if_selected + (1 - own) * if_refused
    equalities = np.zeros((10, 12))  # the unknowns: two chances a group, then the shared point
    for group, outcome in np.ndindex(5, 2):
        rate = own[group, outcome]
        equalities[2 * group + outcome, [2 * group, 2 * group + 1, 10 + outcome]] = (
            rate,
            1 - rate,
            -1,
        )
    best = linprog([0] * 10 + [1, -1], A_eq=equalities, b_eq=np.zeros(10), bounds=(0, 1))
    assert reached == pytest.approx(np.tile(best.x[10:], (5, 1)), abs=1e-9)


def test_where_only_a_lottery_is_equal_it_says_so():
    frame = table(1000)
    frame.loc[frame.group == "g1", "score"] = 0.1
    trial = fit(frame, {"use": "equalized-odds"}, VENDOR)
    assert trial.policy(trial.new) == pytest.approx(trial.plain(trial.training).mean())
    assert "the same for nearly everyone" in trial.notes[0]


@pytest.mark.parametrize("cost", ["fnr", "fpr", "weighted"])
def test_calibrated_costs_are_equal_and_base_rates_are_kept(cost):
    options = {"use": "calibrated-equalized-odds", "cost": cost}
    trial = fit(table(6000, (0, -0.5, 0.3)), options, CHANCE, weighted=True)
    people = trial.training
    base = trial.rates(people, policy=lambda _: people.labels)
    false_positive, false_negative = trial.rates(people, 0), 1 - trial.rates(people, 1)
    weighted = false_positive * (1 - base) + false_negative * base
    assert np.ptp({"fpr": false_positive, "fnr": false_negative, "weighted": weighted}[cost]) < 1e-9
    assert trial.rates(people) == pytest.approx(base, abs=0.03)


@silence()
def test_calibrated_chances_are_aif360s_on_the_same_people():
    from aif360.sklearn.postprocessing import CalibratedEqualizedOdds

    trial = fit(table(), {"use": "calibrated-equalized-odds"})
    people, codes = trial.training, codes_of(trial.training)
    scores, index = trial.model.fit(people)(people), pd.Index(codes, name="group")
    peer = CalibratedEqualizedOdds(cost_constraint="fnr")
    peer.fit(pd.DataFrame({0: 1 - scores, 1: scores}, index), pd.Series(people.labels, index))
    mix, base = np.array(peer.mix_rates_)[codes], np.array(peer.base_rates_)[codes]
    assert mix.max() > 0.1
    assert trial.policy(people) == pytest.approx((1 - mix) * (scores >= 0.5) + mix * (base >= 0.5))


def test_a_cost_that_withholding_cannot_reach_is_reported():
    trial = fit(table(4000, (0, -4)), {"use": "calibrated-equalized-odds"}, CHANCE)
    assert "No share of withheld scores equalises the cost for 'g0'" in trial.notes[0]
