from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.mitigation_rivals import aif360_optimized_preprocessing, total_variation
from benchmarks.mitigation_studies import DATA, Split
from evenhand import Context, StudyError
from evenhand_plugins.mitigations.groups import EligibleGroups
from evenhand_plugins.mitigations.optimized_preprocessing import OptimizedPreprocessing
from evenhand_plugins.mitigations.optimized_preprocessing.cells import FeatureGrid
from evenhand_plugins.mitigations.optimized_preprocessing.policy import best_moves
from tests.mitigations.trial import codes_of, fit, table

USE = {"use": "optimized-preprocessing"}


def limits(chances):
    return [{"cost": cost, "chance": chance} for cost, chance in chances.items()]


@pytest.mark.parametrize(
    ("shifts", "chances", "costs", "promotion"),
    [
        ((0, -2), {1: 0.1, 2: 0.05, 3: 0}, {"skill": 2, "town": 3}, 0),
        ((0, -2, -1), {1: 0.1, 2: 0.02, 4: 0}, {"skill": 0.5, "town": 1.5}, 0),
        ((0, -3), {0.4: 0.5, 1: 0.15}, {"skill": 0.3, "town": 0.3}, 0.5),
    ],
)
def test_it_reaches_aif360s_objective(shifts, chances, costs, promotion):
    people = fit(table(2000, shifts), {"use": "reweighing"}).training
    options = OptimizedPreprocessing(limits=limits(chances), costs=costs, promotion=promotion)
    eligible = EligibleGroups(
        "group", labels := people.groups["group"].labels, (True,) * len(labels)
    )
    cells = FeatureGrid.fit(people, ["skill", "town"], codes_of(people), options.bins)
    moves = best_moves(options, people, eligible, cells)

    def distortion(old, new):
        cost = costs["skill"] * abs(old["skill"] - new["skill"])
        cost += costs["town"] * (old["town"] != new["town"])
        return cost + {1: promotion, 0: 0, -1: 1}[new["outcome"] - old["outcome"]]

    binned = pd.DataFrame({feature.name: feature.of(people.frame) for feature in cells.features})
    binned = binned.assign(group=codes_of(people), outcome=people.labels)
    theirs = aif360_optimized_preprocessing(binned, distortion, chances, options.bound)
    assert theirs > 0.005
    assert total_variation(moves) == pytest.approx(theirs, abs=1e-5)
    assert moves.gap([True] * len(shifts)) <= options.bound + 1e-6


@pytest.fixture(scope="module")
def moving():
    """Demotion is dear and moving is cheap, so that features move: the policy and the data."""
    frame = table(3000, (0, -2))
    frame.loc[::40, "town"], frame.loc[1::40, "skill"] = None, np.nan
    trial, given = fit(frame, USE, weighted=True), []

    def record(people):
        given.append(people)
        return trial.model.fit(people)

    options = OptimizedPreprocessing(costs={"skill": 0.1, "town": 0.1}, limits=limits({1: 0.05}))
    policy = options.fit(trial.training, replace(trial.model, fit=record), Context("group"), None)
    return replace(trial, policy=policy), given[0]


def test_the_model_trains_on_evened_outcomes_with_each_groups_weight_kept(moving):
    trial, moved = moving
    codes, before = codes_of(moved), trial.training
    weight = np.bincount(codes, moved.weight)
    assert weight == pytest.approx(np.bincount(codes_of(before), before.weight))
    assert np.ptp(np.bincount(codes, moved.weight * moved.labels) / weight) == pytest.approx(0.02)


def test_people_scored_without_their_outcome_are_moved_as_in_training(moving):
    trial, moved = moving
    policy, before = trial.policy, trial.training

    def in_each_cell(people, chances):
        return np.bincount(codes_of(people), people.weight * chances)

    for cell in range(len(policy.cells)):
        lands = replace(policy, scorer=lambda new, cell=cell: policy.cells.of(new.frame) == cell)
        expected = in_each_cell(moved, lands.scorer(moved))
        assert in_each_cell(before, lands(before.without_outcome())) == pytest.approx(expected)
    chances = policy(trial.new.without_outcome())
    assert ((chances > 0.01) & (chances < 0.99)).any()


def test_all_five_features_of_adult_take_part(adult):
    people = Split.of(adult, DATA["Adult"], USE).training
    five = set(DATA["Adult"]["features"]) - {"sex"}
    cells = FeatureGrid.fit(people, five, people.groups["sex"].codes, OptimizedPreprocessing().bins)
    assert {feature.name for feature in cells.features if len(feature.typical) > 1} == five


def test_limits_too_tight_for_the_bound_are_reported():
    trial = fit(table(), USE | {"promotion": 1, "limits": limits({1: 0.01})})
    best_off, worst_off = trial.rates(trial.training, policy=lambda _: trial.training.labels)
    left = float(trial.notes[0].removeprefix("The limits on distortion leave a gap of ").split()[0])
    assert best_off - worst_off - 0.04 < left < best_off - worst_off


@pytest.mark.parametrize(("name", "message"), [("skil", "'skill'"), ("group", "unprotected")])
def test_a_cost_must_name_a_feature_that_can_move(name, message):
    with pytest.raises(StudyError, match=message):
        fit(table(300), USE | {"costs": {name: 1}})
