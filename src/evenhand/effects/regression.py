"""The `regression` estimator of Lin, Clark and Ravindranath: pure imputation, as in R's `paths`.

μ is a main-effects logit on A, X and M; ν is a logit of the imputed μ(b) on X among those with
A = a; θ is the mean of ν over everyone. For an amount both are linear. A person's score adds their
first-order influence through both fits, whose spread is what a bootstrap converges to.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array, hstack

from evenhand.effects.contrasts import Theta
from evenhand.effects.sample import Sample
from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import Encoder, distinct_rows
from evenhand.model.glm import GLM, Link, fit_glm

RIDGE = 1e-9
"""Just enough to settle redundant levels and separable data."""


def regression_scores(
    sample: Sample, values: Floats, is_amount: bool, thetas: Sequence[Theta]
) -> Iterator[Floats]:
    """The scores of some means that have the same columns, and so share a model of the subject."""
    weight = sample.weight
    link: Link = "identity" if is_amount else "logit"
    cell, design = _design(sample, thetas[0].columns)
    size = design.shape[0]
    both = block_array([[design, None], [design, csr_array(np.ones((size, 1)))]], format="csr")
    row = cell + size * sample.group
    model = _fit(both, row, values, weight, link)
    for theta in thetas:
        as_b = cell + size * theta.b
        scores = model.mean[as_b]
        reliance = np.ones(len(values))  # how far θ moves with each person's imputed value
        if theta.mediators:
            among = sample.group == theta.a
            own, covariates = _design(sample, theta.covariates)
            second = _fit(covariates, own, scores, weight * among, link)
            reliance = among * _influence(second, own, weight)[own]
            scores = second.mean[own] + reliance * (scores - second.mean[own])
        influence = _influence(model, as_b, weight * reliance)[row] * (values - model.mean[row])
        yield scores + influence - weight @ influence


def _fit(design: Any, row: Ints, values: Floats, weight: Floats, link: Link) -> GLM:
    """A fit in which the people who share a row of the design are merged."""
    mass = np.bincount(row, weight, design.shape[0]).astype(float)
    total = np.bincount(row, weight * values, design.shape[0])
    return fit_glm(design, total / np.where(mass > 0, mass, 1), mass, RIDGE, link)


def _influence(fit: GLM, row: Ints, weight: Floats) -> Floats:
    """How far Σ weight · mean[row] moves with a residual in each row of the design."""
    gradient = fit.design.T @ (np.bincount(row, weight, len(fit.mean)) * fit.variance)
    influence: Floats = fit.design @ fit.solve(gradient)
    return influence


def _design(sample: Sample, columns: tuple[str, ...]) -> tuple[Ints, Any]:
    """Each person's distinct row, and those rows as an intercept, numbers and one-hot levels."""

    def encode() -> tuple[Ints, Any]:
        frame = sample.frame[list(columns)]
        first, cell = distinct_rows((frame[column] for column in columns), len(frame))
        distinct = frame.take(first)
        ones = csr_array(np.ones((len(first), 1)))
        return cell, hstack([ones, Encoder.fit(distinct).sparse(distinct)], format="csr")

    return sample.once(("design", columns), encode)
