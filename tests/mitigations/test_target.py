from statistics import NormalDist

import numpy as np
import pytest

from evenhand import StudyError
from tests.mitigations.trial import VENDOR, codes_of, fit, table

USE = {"use": "target"}


def impact(trial, people):
    rates = trial.rates(people)
    return rates[1:].min() / rates[0]


def holds(trial):
    ratios = trial.rates(trial.new) / trial.rates(trial.new)[0]
    return ratios.min() >= 0.8 and ratios.max() <= 1.25


def promised(trial):
    return not any("cannot promise" in note for note in trial.notes)


@pytest.mark.parametrize(
    ("confidence", "rows", "shifts", "weighted", "fewest", "most"),
    [
        (0.99, 4000, (0, 1.5), False, 38, 40),
        (0.9, 12_000, (0, -1, -0.5, 1), True, 34, 40),
        (0.6, 2500, (0, -1.5), False, 26, 37),
    ],
)
def test_the_bound_holds_both_ways_on_new_people_as_often_as_promised(
    confidence, rows, shifts, weighted, fewest, most
):
    options = USE | {"min": 0.8, "confidence": confidence}
    trials = [fit(table(rows, shifts, seed), options, VENDOR, weighted) for seed in range(40)]
    assert all(map(promised, trials))
    assert fewest <= sum(map(holds, trials)) <= most


def test_a_minority_too_small_to_promise_for_is_taken_to_parity_and_no_further():
    trials = [fit(table(3000, (0, -1.5), seed, (0.9, 0.1)), USE, VENDOR) for seed in range(10)]
    assert not any(map(promised, trials))
    for trial in trials:
        people = trial.training
        assert impact(trial, people) == pytest.approx(1)
        assert (trial.policy(people) % 1 > 0).mean() < 0.01
        assert trial.policy(people).mean() == pytest.approx(trial.plain(people).mean(), abs=0.02)


@pytest.mark.parametrize("decision", [{"threshold": 0.2}, {"threshold": 0.8}, {"randomized": True}])
def test_nothing_changes_where_the_bound_holds_with_room(decision):
    trial = fit(table(20_000, (0, -0.05)), USE, {"model": {"use": "logistic"}} | decision)
    assert (trial.policy(trial.new) == trial.plain(trial.new)).all()
    assert trial.notes == ["The bounds already hold with room, so nothing is changed."]


def test_a_randomized_decision_keeps_its_selection_rate():
    trial = fit(table(10_000, (-1, -2)), USE, {"model": {"use": "logistic"}, "randomized": True})
    assert holds(trial)
    people = trial.training
    assert trial.policy(people).mean() == pytest.approx(trial.plain(people).mean())


@pytest.mark.parametrize("options", [{}, {"objective": "accuracy"}])
def test_under_top_it_fills_exactly_the_seats_of_each_batch(options):
    trial = fit(table(10_000), USE | options, {"score": "score", "top": 0.25})
    assert holds(trial)
    assert trial.policy(trial.new).mean() == pytest.approx(0.25, abs=0.5 / len(trial.new))
    assert trial.policy(trial.new.take(np.arange(40))).sum() == pytest.approx(10)


def test_costs_set_the_chance_at_which_selecting_pays():
    costs = {"false_positive": 3, "false_negative": 1}
    trial = fit(table(20_000, (0, 0)), USE | {"costs": costs}, VENDOR)
    assert np.mean(trial.policy(trial.new) != (trial.new.frame.score > 0.75)) < 0.02


def test_it_holds_around_a_forest_that_knows_its_training_people_by_heart():
    forest = {"model": {"use": "random-forest", "trees": 20, "min_leaf": 1}}
    trials = [fit(table(2500, (0, -1.5), seed), USE, forest) for seed in range(8)]
    assert min(impact(trial, trial.new) for trial in trials) >= 0.8


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.7])
def test_no_pair_of_thresholds_that_is_as_safe_costs_less_at_the_decisions_own(threshold):
    trial = fit(table(20_000), USE, VENDOR | {"threshold": threshold})
    people, grid = trial.training, np.linspace(0.05, 0.9, 341)
    truth = people.frame.score.to_numpy()
    own = [truth[codes_of(people) == code] for code in (0, 1)]
    rate = [(scores > grid[:, None]).mean(axis=1) for scores in own]
    gain = [(scores > grid[:, None]) @ (scores - threshold) for scores in own]
    variance = [r * (1 - r) / len(s) / 0.3 for r, s in zip(rate, own, strict=True)]
    margin = NormalDist().inv_cdf(0.995) * np.sqrt(0.64 * variance[0][:, None] + variance[1])
    best = np.where(rate[1] - 0.8 * rate[0][:, None] >= margin, gain[0][:, None] + gain[1], 0).max()
    ours = trial.policy(people) @ (truth - threshold)
    assert ours / len(people) == pytest.approx(best / len(people), abs=2.5e-4)
    assert (trial.policy(people) % 1 > 0).mean() < 0.01


def test_several_bounds_hold_at_once():
    bounds = [
        {"measure": "impact_ratio", "min": 0.6},
        {"measure": "parity_difference", "min": -0.2, "max": 0.2},
        {"measure": "equalized_odds_difference", "max": 0.08},
    ]
    trial = fit(table(30_000, (0, -1, 1)), USE | {"bounds": bounds}, VENDOR)
    rates = trial.rates(trial.new)
    assert rates.min() / rates.max() >= 0.6
    assert np.abs(rates - rates[0]).max() <= 0.2
    for outcome in (0, 1):
        among = trial.rates(trial.new, outcome)
        assert np.abs(among - among[0]).max() <= 0.08
    assert trial.accuracy(trial.new) > 0.75
    assert not trial.notes


def test_six_groups_are_each_held_near_the_best_off():
    frame = table(40_000, (0, 1, -1, -0.5, 0.5, -1.5))
    trial = fit(frame, USE | {"measure": "impact_ratio"}, VENDOR)
    rates = trial.rates(trial.new)
    assert rates.min() / rates.max() >= 0.8
    assert trial.accuracy(trial.new) > 0.75


def test_an_upper_bound_on_a_ratio_holds():
    trial = fit(table(10_000, (0, 1.5)), USE | {"max": 1.1}, VENDOR)
    assert 1 < impact(trial, trial.training) <= 1.1
    fresh = fit(table(60_000, (0, 1.5), seed=1), USE, VENDOR).training
    assert 1 < impact(trial, fresh) <= 1.1


def test_a_larger_batch_needs_less_room():
    small, large = (fit(table(), USE | {"batch": n}, VENDOR) for n in (600, 10**6))
    assert impact(small, small.training) > impact(large, large.training) + 0.05 > 0.85


def test_balanced_accuracy_selects_more_where_the_outcome_is_rare():
    frame = table(6000, (-2, -3))
    plain, balanced = (
        fit(frame, USE | o, VENDOR) for o in ({}, {"objective": "balanced_accuracy"})
    )
    assert balanced.policy(plain.new).mean() > plain.policy(plain.new).mean() + 0.1


def test_a_score_with_few_values_is_split_by_lot():
    frame = table()
    frame["score"] = (frame.score > 0.5) * 1.0
    trial = fit(frame, USE, VENDOR)
    assert 0.8 <= impact(trial, trial.new) < 1
    assert trial.accuracy(trial.new) > 0.7


def test_bounds_that_only_a_constant_meets_are_reported():
    bounds = [{"min": 0.99}, {"measure": "equalized_odds_difference", "max": 0.005}]
    trial = fit(table(3000, (0, -2)), USE | {"bounds": bounds}, VENDOR)
    assert impact(trial, trial.training) >= 0.99 - 1e-9  # the solver stops exactly at the bound
    assert "decides the same for nearly everyone" in trial.notes[-1]
    assert not promised(trial)


def test_a_ratio_is_never_met_by_selecting_nobody():
    frame = table(3000)
    frame["outcome"] = (np.arange(3000) % 20 == 0) * 1
    trial = fit(frame, USE | {"objective": "accuracy", "batch": 10**6}, VENDOR)
    assert impact(trial, trial.training) >= 0.8
    assert not promised(trial)
    assert "decides the same for nearly everyone" in trial.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min": 80}, "rules out parity"),
        ({"measure": "parity_difference", "min": 0.1}, "rules out parity"),
        ({"measure": "parity_difference"}, "give min, max or both"),
        ({"measure": "equalized_odds_difference", "min": -0.1}, "only max"),
        ({"bounds": [{"measure": "impact_ratio", "max": 1.2}]}, "only min"),
        ({"objective": "accuracy", "costs": {"false_positive": 2}}, "not both"),
        ({"measure": "disparate_impakt"}, "disparate_impact"),
    ],
)
def test_a_bound_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(StudyError, match=message):
        fit(table(100), USE | options, VENDOR)
