"""The `regression` estimator of Lin, Clark and Ravindranath: pure imputation, as in R's `paths`.

μ is a main-effects logit on A, X and M; ν is a logit of the imputed μ(b) on X among those with
A = a; θ is the mean of ν over everyone. For an amount both are linear. A person's score adds their
first-order influence through both fits, whose spread is what a bootstrap converges to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import block_array, csr_array, hstack
from scipy.special import expit

from evenhand.effects.contrasts import Theta
from evenhand.effects.sample import Sample
from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import Encoder, distinct_rows

RIDGE = 1e-9
"""Just enough to settle redundant levels and separable data."""
STEPS = 50


def regression_scores(
    sample: Sample, values: Floats, is_amount: bool, thetas: Sequence[Theta]
) -> Iterator[Floats]:
    """The scores of some means that have the same columns, and so share a model of the subject."""
    weight = sample.weight
    cell, design = _design(sample, thetas[0].columns)
    size = design.shape[0]
    both = block_array([[design, None], [design, csr_array(np.ones((size, 1)))]], format="csr")
    row = cell + size * sample.group
    model = Fit.of(both, row, values, weight, is_amount)
    for theta in thetas:
        as_b = cell + size * theta.b
        scores = model.mean[as_b]
        reliance = np.ones(len(values))  # how far θ moves with each person's imputed value
        if theta.mediators:
            among = sample.group == theta.a
            own, covariates = _design(sample, theta.covariates)
            second = Fit.of(covariates, own, scores, weight * among, is_amount)
            reliance = among * second.leverage(own, weight)[own]
            scores = second.mean[own] + reliance * (scores - second.mean[own])
        influence = model.leverage(as_b, weight * reliance)[row] * (values - model.mean[row])
        yield scores + influence - weight @ influence


@dataclass(frozen=True)
class Fit:
    """A generalised linear model on merged rows, by Newton's method."""

    design: Any
    mean: Floats
    slope: Floats
    """The derivative of each row's mean in its linear predictor."""
    hessian: Any

    @classmethod
    def of(cls, design: Any, row: Ints, values: Floats, weight: Floats, linear: bool) -> "Fit":
        size, width = design.shape
        mass, total = (np.bincount(row, terms, size) for terms in (weight, weight * values))

        def loss(beta: Floats) -> float:
            margin = design @ beta
            cumulant = margin**2 / 2 if linear else np.logaddexp(0, margin)
            return float(mass @ cumulant - total @ margin + RIDGE * (beta @ beta) / 2)

        beta = np.zeros(width)
        for _ in range(STEPS):
            mean = design @ beta if linear else expit(design @ beta)
            slope = np.ones(size) if linear else mean * (1 - mean)
            gram = (design.T @ design.multiply((mass * slope)[:, None])).toarray()
            hessian = cho_factor(gram + RIDGE * np.eye(width))
            gradient = design.T @ (total - mass * mean) - RIDGE * beta
            step, now = cho_solve(hessian, gradient), loss(beta)
            if step @ gradient < 1e-11 * max(1, abs(now)):
                break
            while loss(beta + step) > now:
                step /= 2
            beta += step
        return cls(design, mean, slope, hessian)

    def leverage(self, row: Ints, weight: Floats) -> Floats:
        """How far Σ weight · mean[row] moves with a residual in each row of the design."""
        pull = self.design.T @ (np.bincount(row, weight, len(self.mean)) * self.slope)
        leverage: Floats = self.design @ cho_solve(self.hessian, pull)
        return leverage


def _design(sample: Sample, columns: tuple[str, ...]) -> tuple[Ints, Any]:
    """Each person's distinct row, and those rows as an intercept, numbers and one-hot levels."""

    def encode() -> tuple[Ints, Any]:
        frame = sample.frame[list(columns)]
        first, cell = distinct_rows((frame[column] for column in columns), len(frame))
        distinct = frame.take(first)
        ones = csr_array(np.ones((len(first), 1)))
        return cell, hstack([ones, Encoder.fit(distinct).sparse(distinct)], format="csr")

    return sample.once(("design", columns), encode)
