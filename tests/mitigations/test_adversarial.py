import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit, log_softmax

from evenhand_plugins.mitigations.adversarial.networks import Adversary, Perceptron
from evenhand_plugins.mitigations.adversarial.training import projected
from tests.mitigations.trial import fit, table
from tests.support import ROOT

SMALL = {"use": "adversarial", "hidden": 16, "steps": 800}


def by_differences(loss, parameter):
    gradient = np.empty(parameter.shape)
    for index in np.ndindex(parameter.shape):
        ends = []
        for step in (1e-6, -1e-6):
            parameter[index] += step
            ends.append(loss())
            parameter[index] -= step
        gradient[index] = (ends[0] - ends[1]) / 2e-6
    return gradient


@pytest.mark.parametrize("strata", [1, 2])
def test_every_gradient_agrees_with_finite_differences(strata):
    rng = np.random.default_rng(0)
    x, y, group = rng.normal(size=(40, 4)), rng.integers(2, size=40), rng.integers(4, size=40)
    network = Perceptron(*(rng.normal(size=shape) / 2 for shape in [(4, 5), 5, 5, 1]))
    adversary = Adversary(np.array([-0.7]), *rng.normal(size=(2, strata, 3)))
    stratum, known = y % strata, group < 3

    def logits():
        return (
            np.maximum(x @ network.inner + network.inner_bias, 0) @ network.outer
            + network.outer_bias
        )

    def own_loss():
        return np.mean(np.logaddexp(0, logits()) - y * logits())

    def their_loss():
        seen = expit((1 + abs(adversary.sharpness)) * logits())
        guess = log_softmax(seen[:, None] * adversary.slope[stratum] + adversary.bias[stratum], 1)
        return -guess[known, group[known]].sum() / 40

    hidden, scores = network.forward(x)
    guessing, leak = adversary.gradients(scores, stratum, group)
    for loss, parameters, gradients in [
        (own_loss, network, network.gradients(x, hidden, (expit(scores) - y) / 40)),
        (their_loss, network, network.gradients(x, hidden, leak)),
        (their_loss, adversary, guessing),
    ]:
        for parameter, gradient in zip(parameters, gradients, strict=True):
            assert gradient == pytest.approx(by_differences(loss, parameter), abs=1e-7)


def test_the_step_never_helps_the_adversary():
    own, theirs = np.array([3.0, 4]), np.array([2.0, 0])
    assert projected(own, theirs, 0) == pytest.approx([0, 4])
    assert projected(own, theirs, 0.5) == pytest.approx([-1, 4])
    assert projected(own, 0 * theirs, 0.5) == pytest.approx(own)


@pytest.mark.parametrize("decision", [{}, {"threshold": 0.7}, {"randomized": True}])
def test_parity_is_reached_however_the_score_is_used(decision):
    trial = fit(table(4000, (0, -1.2)), SMALL, {"model": {"use": "logistic"}} | decision)
    assert np.ptp(trial.rates(trial.training, policy=trial.plain)) > 0.2
    assert np.ptp(trial.rates(trial.training)) < 0.04
    assert trial.accuracy(trial.new) > trial.accuracy(trial.new, trial.plain) - 0.06


def test_an_adversary_that_sees_the_outcome_evens_out_the_errors():
    trial = fit(table(4000, (0, -1.5)), SMALL | {"measure": "equalized_odds_difference"})
    for outcome in (0, 1):
        before = np.ptp(trial.rates(trial.training, outcome, trial.plain))
        assert np.ptp(trial.rates(trial.training, outcome)) < before / 4
    assert np.ptp(trial.rates(trial.training)) > 0.08


def test_another_processors_rounding_moves_only_the_last_digits():
    """OpenBLAS can be told to use the kernels of an older processor."""
    script = (
        "from tests.mitigations.trial import fit, table\n"
        "model = {'model': {'use': 'logistic'}, 'randomized': True}\n"
        "trial = fit(table(1000), {'use': 'adversarial', 'hidden': 64, 'steps': 400}, model)\n"
        "print(*trial.policy(trial.new))"
    )

    def chances(**env):
        output = subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | env
        )
        return np.array(output.split(), dtype=float)

    assert chances(OPENBLAS_CORETYPE="Nehalem") == pytest.approx(chances(), abs=1e-9)
