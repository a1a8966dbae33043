"""Alternating training of the predictor and its adversary."""

from collections.abc import Iterable, Sequence
from math import log

import numpy as np

from evenhand import Encoder, People
from evenhand.kit import dense_if_full, sigmoid
from evenhand_plugins.mitigations.adversarial import Adversarial
from evenhand_plugins.mitigations.adversarial.networks import Adversary, Array, Perceptron
from evenhand_plugins.mitigations.groups import EligibleGroups

LEARNING_RATE = 0.008
SHARPNESS = 8.0
"""The adversary sees the score sharpened towards the decision, since the gap is in decisions."""
DECAY = 20.0
"""The L2 penalty on the summed loss, against overfitting a small table."""


class Adam:
    """Kingma and Ba (2015). It changes the parameters in place."""

    def __init__(self, parameters: Sequence[Array]) -> None:
        self.states = [(p, np.zeros_like(p), np.zeros_like(p)) for p in parameters]
        self.steps = 0

    def step(self, gradients: Iterable[Array], rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for (parameter, mean, square), gradient in zip(self.states, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)


def projected(own: Array, adversary: Array, strength: float) -> Array:
    """∇L_P − proj_{∇L_A} ∇L_P − α ∇L_A, the predictor's update in Zhang and others."""
    overlap = float(np.vdot(own, adversary)) / (float(np.vdot(adversary, adversary)) + 1e-30)
    return own - (overlap + strength) * adversary


def train(
    options: Adversarial,
    encoder: Encoder,
    people: People,
    eligible: EligibleGroups,
    threshold: float | None,
    rng: np.random.Generator,
) -> Perceptron:
    """Update each in turn on batches drawn by weight. The learning rate falls linearly to 0.

    It is all in double precision. In single, training amplifies a processor's rounding until it
    changes decisions.
    """
    inputs = encoder.sparse(people.frame)
    outcome, groups = people.labels, eligible.codes(people)
    totals, strata = eligible.totals(people).T, outcome.astype(np.intp)
    if options.measure == "parity_difference":
        totals, strata = totals.sum(axis=0, keepdims=True), np.zeros_like(strata)

    network = Perceptron.random(inputs.shape[1], options.hidden, rng)
    # Where the score is itself the chance, a sharpness of 0 shows it as it is, and stays 0.
    sharpness, centre = 0.0, 0.0
    if threshold is not None:
        sharpness, centre = SHARPNESS, log((threshold + 1e-9) / (1 - threshold + 1e-9))
    adversary = Adversary(np.full(1, sharpness), np.zeros(totals.shape), np.log(totals))
    predictor_steps, shares = Adam(network), totals / totals.sum(axis=1, keepdims=True)
    decay = DECAY / len(people)
    drawn = people.weight / people.weight.sum()
    for step, rows in enumerate(rng.choice(len(people), (options.steps, options.batch), p=drawn)):
        batch = dense_if_full(inputs[rows])
        hidden, logits = network.forward(batch)
        adversary_gradient, leak = adversary.gradients(logits - centre, strata[rows], groups[rows])
        own = network.gradients(batch, hidden, (sigmoid(logits) - outcome[rows]) / len(rows))
        theirs = network.gradients(batch, hidden, leak)
        layers = zip(network, own, theirs, strict=True)
        gradients = [projected(a + decay * w, b, options.strength) for w, a, b in layers]
        predictor_steps.step(gradients, LEARNING_RATE * (1 - step / options.steps))
        adversary = adversary.improved(adversary_gradient, logits - centre, strata[rows], shares)
    return network
