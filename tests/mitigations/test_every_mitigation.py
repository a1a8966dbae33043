"""What all the group mitigations promise alike."""

import subprocess
import sys

import numpy as np
import pytest

from evenhand import StudyError, audit, read_params
from evenhand_plugins.mitigations.tuning import TuningScores
from tests.mitigations.trial import VENDOR, codes_of, fit, table
from tests.support import ROOT, row

pytestmark = pytest.mark.filterwarnings("error")
TRAINING = [
    {"use": "reweighing"},
    {"use": "optimized-preprocessing"},
    {"use": "adversarial", "hidden": 16, "steps": 600},
    {"use": "exponentiated-gradient"},
]
POST = [
    {"use": "reject-option"},
    {"use": "equalized-odds"},
    {"use": "calibrated-equalized-odds"},
    {"use": "target"},
]


def each(mitigations):
    return pytest.mark.parametrize("mitigation", mitigations, ids=lambda m: m["use"])


def test_the_papers_four_raise_disparate_impact_on_adult(adult):
    params = read_params(ROOT / "params.yaml")
    four = ["reweighing", "reject-option", "optimized-preprocessing", "adversarial"]
    decisions = {name: params["decisions"][name] for name in ["baseline", *four]}
    study = {"seed": params["seed"], "data": params["data"], "decisions": decisions}
    measures = audit(adult, study).measures
    baseline = row(measures, "baseline", "disparate_impact", "Female")
    skill = row(measures, "baseline", "balanced_accuracy").estimate
    for name in four:
        assert row(measures, name, "disparate_impact", "Female").low > baseline.high + 0.2
        assert 0.1 < row(measures, name, "selection_rate").estimate < 0.5
        assert row(measures, name, "balanced_accuracy").estimate > skill - 0.05
    assert row(measures, "reject-option", "disparate_impact", "Female").low > 0.8


@each(TRAINING + POST)
def test_blank_small_and_new_groups_are_decided_on_their_merits(mitigation):
    frame = table(3000, (0, -1, -0.5))
    frame["held_out"] = frame.index % 10 < 3
    held_out, trained = frame.index[frame.held_out], frame.index[~frame.held_out]
    frame.loc[::15, "group"] = None
    frame.loc[trained[:3], "group"] = "handful"
    frame.loc[trained[frame.outcome[trained] == 0][3:43], "group"] = "all refused"
    frame.loc[held_out[:400], "group"] = ["handful", "unseen"] * 200
    trial = fit(frame, mitigation)
    chances, groups = trial.policy(trial.new), trial.new.groups["group"]
    for code in (-1, groups.labels.index("handful"), groups.labels.index("unseen")):
        own, skill = groups.codes == code, trial.new.frame.skill
        assert chances[own & (skill > 0.8)].mean() > 0.7
        assert chances[own & (skill < -1)].mean() < 0.3
    assert any("'handful'" in note and "'unseen'" in note for note in trial.notes)


@each(TRAINING + POST)
def test_with_no_two_groups_to_compare_the_decision_stands(mitigation):
    trial = fit(table(60), mitigation)
    assert (trial.policy(trial.new) == trial.plain(trial.new)).all()
    assert "Nothing is evened out" in trial.notes[0]


@each(TRAINING + POST)
def test_a_policy_that_tells_nobody_apart_says_so(mitigation):
    trial = fit(table(600, (1, 1)).assign(skill=0, town="east"), mitigation)
    assert "decides the same for nearly everyone" in trial.notes[-1]


@each([*POST, {"use": "target", "measure": "impact_ratio"}, TRAINING[1]])
@pytest.mark.parametrize("tiny", ["best off", "least predictable"])
def test_a_tiny_group_never_sets_the_standard(mitigation, tiny):
    frame = table(10_000, (0, -1, 1.5 * (tiny == "best off")), shares=(0.5, 0.49, 0.01))
    frame["held_out"] = frame.index % 10 < 3  # the random split would move with the labels
    if tiny == "least predictable":
        own = frame.group == "g2"
        frame.loc[own, "outcome"] = np.arange(own.sum()) % 2
    unknown = frame.assign(group=frame.group.replace("g2", None))
    first, second = (fit(own, mitigation) for own in (frame, unknown))
    assert first.rates(first.new)[:2] == pytest.approx(second.rates(second.new), abs=0.02)
    assert first.accuracy(first.new) == pytest.approx(second.accuracy(second.new), abs=0.01)


@each(POST)
def test_a_vendors_scale_does_not_matter(mitigation):
    frame = table()
    points = frame.assign(score=300 + 550 * frame.score)
    trials = fit(frame, mitigation, VENDOR), fit(points, mitigation, VENDOR | {"threshold": 575})
    first, second = (trial.policy(trial.new) for trial in trials)
    assert np.abs(first - second).mean() < 0.02
    assert np.abs(first - trials[0].plain(trials[0].new)).mean() > 0.02


@each(TRAINING)
def test_one_that_trains_refuses_a_recorded_score(mitigation):
    with pytest.raises(StudyError, match="trains a model"):
        fit(table(100), mitigation, VENDOR)


@each([*TRAINING[1:], POST[0]])
def test_six_groups_with_a_middling_reference_are_brought_together(mitigation):
    trial = fit(table(6000, (0, 1, -1, -0.5, 0.5, -1.5)), mitigation)
    assert np.ptp(trial.rates(trial.training, policy=trial.plain)) > 0.55
    assert np.ptp(trial.rates(trial.training)) < 0.15
    assert trial.accuracy(trial.new) > 0.7


@each([*TRAINING[2:], POST[0]])
def test_survey_weights_decide_what_parity_is(mitigation):
    trial = fit(table(6000, (0, -2)), mitigation, weighted=True)
    chances, codes = trial.policy(trial.training), codes_of(trial.training)
    assert np.ptp(trial.rates(trial.training)) < 0.06
    assert chances[codes == 0].mean() - chances[codes == 1].mean() > 0.12


@pytest.mark.parametrize(("model", "own"), [("logistic", True), ("random-forest", False)])
def test_tuning_scores_are_as_good_as_new_peoples_and_no_better(model, own):
    trial = fit(table(5000), {"use": "reweighing"}, {"model": {"use": model}})
    scorer, people, scores = TuningScores.fit(trial.training, trial.model, np.random.default_rng(0))
    error = np.mean((scorer(trial.new) - trial.new.labels) ** 2)
    assert np.mean((scores - people.labels) ** 2) == pytest.approx(error, rel=0.1)
    assert (scores == scorer(people)).all() == own


def test_aif360_prints_nothing_and_leaves_logging_alone():
    script = (
        "import logging; from tests.mitigations.trial import fit, table\n"
        "for use in ('reweighing', 'equalized-odds'): fit(table(300), {'use': use})\n"
        "assert not logging.getLogger().handlers"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
