"""The predictor and its adversary, with their gradients."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand import Encoder, Floats
from evenhand.kit import Ints, distinct_rows, in_parallel, sigmoid

Array = NDArray[Any]
BATCH = 4096
DAMPING = 0.2
"""The share of a full Newton step that the adversary takes on each batch."""


class Perceptron(NamedTuple):
    """The predictor: logit = relu(x · inner + inner_bias) · outer + outer_bias."""

    inner: Array
    inner_bias: Array
    outer: Array
    outer_bias: Array

    @classmethod
    def random(cls, width: int, hidden: int, rng: np.random.Generator) -> Perceptron:
        """Glorot's uniform initialisation."""
        inner = rng.uniform(-1, 1, (width, hidden)) * np.sqrt(6 / (width + hidden))
        outer = rng.uniform(-1, 1, hidden) * np.sqrt(6 / (hidden + 1))
        return cls(inner, np.zeros(hidden), outer, np.zeros(1))

    def forward(self, inputs: Any) -> tuple[Array, Array]:
        """The hidden units and the logits."""
        hidden = inputs @ self.inner
        hidden += self.inner_bias
        np.maximum(hidden, 0, out=hidden)
        return hidden, hidden @ self.outer + self.outer_bias

    def gradients(self, inputs: Any, hidden: Array, slopes: Array) -> Perceptron:
        """The gradient of a loss, given its slope in each logit."""
        passed = (hidden > 0) * slopes[:, None]
        inner, inner_bias = inputs.T @ passed * self.outer, passed.sum(axis=0) * self.outer
        return Perceptron(inner, inner_bias, slopes @ hidden, slopes.sum(keepdims=True))

    def score(self, encoder: Encoder, frame: pd.DataFrame) -> Floats:
        first, inverse = distinct_rows((frame[name] for name in encoder.columns), len(frame))
        inputs = encoder.sparse(frame.take(first))
        batches = (inputs[start : start + BATCH] for start in range(0, len(first), BATCH))
        logits = in_parallel(lambda batch: self.forward(batch)[1], batches)
        scores: Floats = sigmoid(np.concatenate([np.empty(0), *logits]))
        return scores[inverse]


class Adversary(NamedTuple):
    """Predicts the group, by softmax, from s = σ((1 + |sharpness|) · logit).

    It has a slope and a bias for each group in each stratum. With the outcomes as strata it
    sees s·y and s·(1 − y), as in the paper; with one stratum it sees s alone.
    """

    sharpness: Array
    slope: Array
    bias: Array

    def gradients(self, logits: Array, strata: Ints, groups: Ints) -> tuple[Adversary, Array]:
        """The gradient of its mean log-loss, and that loss's slope in each logit.

        A person whose code is past the last group adds nothing to the loss.
        """
        steepness = 1 + np.abs(self.sharpness)
        seen = sigmoid(steepness * logits)
        guess = seen[:, None] * self.slope[strata] + self.bias[strata]
        guess = np.exp(guess - guess.max(axis=1, keepdims=True))
        truth = groups[:, None] == np.arange(guess.shape[1])
        error = guess / guess.sum(axis=1, keepdims=True) - truth
        error *= truth.any(axis=1, keepdims=True) / len(logits)
        through = (error * self.slope[strata]).sum(axis=1) * seen * (1 - seen)
        member = np.arange(len(self.bias))[:, None] == strata
        sharpness = np.sign(self.sharpness) * (through @ logits)
        return Adversary(sharpness, (member * seen) @ error, member @ error), through * steepness

    def improved(
        self, gradient: Adversary, logits: Array, strata: Ints, shares: Array
    ) -> Adversary:
        """The adversary after a damped Newton step.

        Under Adam it lags behind the predictor, and training oscillates. `shares` is each group's
        share of each stratum.
        """
        seen = sigmoid((1 + np.abs(self.sharpness)) * logits)
        member = np.arange(len(self.bias))[:, None] == strata
        powers = np.column_stack([seen**2, seen, seen, np.ones(len(seen))])
        moments = (member @ powers).reshape(-1, 2, 2) / len(seen) + 1e-3 * np.eye(2)
        slopes = np.stack([gradient.slope, gradient.bias], axis=1)
        step = np.linalg.solve(moments, slopes) / shares[:, None]
        steps = gradient.sharpness, step[:, 0], step[:, 1]
        return Adversary(*(own - DAMPING * step for own, step in zip(self, steps, strict=True)))
