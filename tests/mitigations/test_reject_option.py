import numpy as np
import pytest

from benchmarks.mitigation_rivals import aif360_reject_option
from evenhand import StudyError
from evenhand_plugins.mitigations.reject_option.search import _best_within
from tests.mitigations.trial import VENDOR, codes_of, fit, table

USE = {"use": "reject-option"}
AS_AIF360 = USE | {"objective": "balanced_accuracy"}
AIF360_NAMES = {
    "parity_difference": "Statistical parity difference",
    "equal_opportunity_difference": "Equal opportunity difference",
    "average_odds_difference": "Average odds difference",
}
either = pytest.mark.parametrize("options", [USE, AS_AIF360], ids=["kept", "as aif360"])


@pytest.mark.parametrize("decision", [VENDOR | {"threshold": 0.8}, {"probability": "score"}])
def test_it_selects_as_many_and_moves_no_more_people_than_the_bound_needs(decision):
    trial = fit(table(6000, (0, -1.5), shares=(0.85, 0.15)), USE, decision)
    people = trial.training
    assert trial.policy(people).mean() == pytest.approx(trial.plain(people).mean(), abs=1e-3)
    assert 0.047 < np.ptp(trial.rates(people)) <= 0.05


def test_nothing_changes_where_the_bound_holds():
    trial = fit(table(6000, (0, -0.1)), USE, VENDOR | {"threshold": 0.8})
    assert (trial.policy(trial.new) == trial.plain(trial.new)).all()


def test_options_that_cannot_apply_are_not_passed_over():
    assert "are not used" in fit(table(300), USE | {"margins": 10}, VENDOR).notes[0]
    with pytest.raises(StudyError, match="cannot go with `top`"):
        fit(table(300), AS_AIF360, {"score": "score", "top": 0.3})


@pytest.mark.parametrize("measure", AIF360_NAMES)
@pytest.mark.parametrize("shift", [-1.5, 1], ids=["reference best off", "reference worst off"])
def test_it_decides_as_aif360_does(measure, shift):
    frame = table(1500, (0, shift))
    frame["score"] = frame.score.round(2)  # ties, some of them on the grid
    options = AS_AIF360 | {"measure": measure, "thresholds": 15, "margins": 12}
    trial = fit(frame, options, VENDOR, weighted=True)
    people, best_off = trial.training, int(shift > 0)
    cuts = aif360_reject_option(
        people.frame.score.to_numpy(),
        people.labels,
        codes_of(people) == best_off,
        people.weight,
        num_class_thresh=15,
        num_ROC_margin=12,
        metric_name=AIF360_NAMES[measure],
    )
    assert cuts[0] < cuts[1]
    for some in (people, trial.new):
        theirs = some.frame.score > cuts[(codes_of(some) == best_off) * 1]
        assert (trial.policy(some) == theirs).all()
    assert not trial.notes


@either
def test_a_bound_out_of_reach_is_reported_and_the_gap_is_the_least(options):
    frame = table(1000)
    frame["score"] = np.where(frame.group == "g0", frame.skill > 0, frame.skill > 1) * 1.0
    frame.loc[(frame.group == "g1") & (frame.skill.between(0.5, 1)), "score"] = 0.3
    trial = fit(frame, options, VENDOR)
    assert "No threshold and margin" in trial.notes[0]
    before = np.ptp(trial.rates(trial.training, policy=trial.plain))
    assert 0.05 < np.ptp(trial.rates(trial.training)) < before


@either
def test_every_pair_of_many_groups_is_within_the_bound(options):
    trial = fit(table(8000, np.linspace(0, -2, 20)), options, VENDOR)
    assert np.ptp(trial.rates(trial.training)) <= 0.05
    assert trial.accuracy(trial.new) > 0.75


@either
def test_a_score_with_a_long_tail_is_not_lost_between_grid_points(options):
    frame = table()
    frame["score"] = (frame.score / (1 - frame.score)) ** 2
    trial = fit(frame, options, VENDOR | {"threshold": 1})
    assert np.ptp(trial.rates(trial.training)) <= 0.05
    assert trial.accuracy(trial.new) > 0.75


def test_the_best_cut_in_a_window_is_what_a_plain_search_finds():
    rng = np.random.default_rng(0)
    rates, gains, tops = np.linspace(0, 1, 101), rng.normal(size=101), rng.random(200)
    inside = (rates >= tops[:, None] - 0.05) & (rates <= tops[:, None])
    assert (_best_within(rates, gains, tops, 0.05) == np.where(inside, gains, -9).argmax(1)).all()


def test_a_model_that_states_no_threshold_gets_aif360s_choice():
    frame, model = table(3000, (0, -1.5)), {"model": {"use": "logistic"}}
    default, chosen, kept = (
        (trial := fit(frame, options, decision)).policy(trial.new)
        for options, decision in (
            (USE, model),
            (AS_AIF360, model),
            (USE, model | {"threshold": 0.5}),
        )
    )
    assert (default == chosen).all() and (default != kept).any()
