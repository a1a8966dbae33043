"""Penalised logistic and linear regression on a sparse design, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from scipy import sparse

from evenhand.model.arrays import Floats, Ints

LinkFunction = Literal["logit", "identity"]
"""How a mean depends on the linear predictor: `logit` for a chance, `identity` for an amount."""

MAX_STEPS = 100
TOLERANCE = 1e-14
"""Stop when the Newton decrement is less than this share of the loss's scale."""
SOLVE_TOLERANCE = 1e-10
SKETCH_ROWS = 500
"""A sketched Hessian is taken from about this many rows for each column."""
WIDE = 500
"""Beyond this many columns most are levels that never meet, so the Hessian is sparse."""


def sigmoid(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits.clip(-80, 80)))


def inverse_link(predictor: Floats, link: LinkFunction) -> Floats:
    """The mean at a linear predictor."""
    mean: Floats = sigmoid(predictor) if link == "logit" else predictor
    return mean


def variance_function(mean: Floats, link: LinkFunction) -> Floats:
    """The derivative of the mean in the linear predictor."""
    return mean * (1 - mean) if link == "logit" else np.ones(len(mean))


def dense_if_full(matrix: Any) -> Any:
    """A sparse matrix in the form that multiplies faster."""
    return matrix.toarray() if 8 * matrix.nnz >= matrix.shape[0] * matrix.shape[1] else matrix


@dataclass(frozen=True)
class GLM:
    """A fitted generalised linear model."""

    design: Any
    weight: Floats
    ridge: Floats
    coefficients: Floats
    mean: Floats
    """The fitted mean of each row of the design."""
    variance: Floats
    """The variance function at each row's mean."""

    @cached_property
    def solve(self) -> Callable[[Floats], Floats]:
        """v ↦ H⁻¹ v, for a vector or a matrix, with H the exact Hessian at the coefficients."""
        return _factor(dense_if_full(self.design), self.weight * self.variance, self.ridge)


def fit_glm(
    design: Any,
    response: Floats,
    weight: Floats,
    ridge: Floats | float,
    link: LinkFunction = "logit",
    sketch: bool = False,
) -> GLM:
    """Minimise Σ weight · loss + Σ ridge · β² / 2, for log-loss or half the squared error.

    Parameters
    ----------
    design
        A CSR array, with a column of ones if there is to be an intercept.
    response, weight
        One for each row. A response may be a mean, for a row that stands for several people.
    ridge
        One for each coefficient, or one for all. Redundant columns need it above zero.
    link
        `logit` or `identity`.
    sketch
        Take each step's Hessian from a sample of rows, which is faster and suits a ridge that is
        not tiny. The gradient is exact, so the minimum is the same.
    """
    penalty = np.full(design.shape[1], ridge, dtype=float)
    rows, inflation = _leverage_sample(design, weight) if sketch else (slice(None), 1.0)
    sampled = dense_if_full(design[rows])
    tolerance = TOLERANCE * max(weight.sum(), weight @ response**2)

    def gradient_at(coefficients: Floats, predictor: Floats) -> Floats:
        residual = weight * (inverse_link(predictor, link) - response)
        gradient: Floats = residual @ design + penalty * coefficients
        return gradient

    coefficients, predictor = np.zeros(len(penalty)), np.zeros(len(weight))
    gradient = gradient_at(coefficients, predictor)
    for _ in range(MAX_STEPS):
        variance = variance_function(inverse_link(predictor[rows], link), link)
        step = -_factor(sampled, weight[rows] * inflation * variance, penalty)(gradient)
        decrement, change = -gradient @ step, design @ step
        if decrement <= tolerance:
            break
        # Halve a step that goes far past the minimum along its line.
        while (
            gradient := gradient_at(coefficients + step, predictor + change)
        ) @ step > decrement / 2:
            step, change, decrement = step / 2, change / 2, decrement / 2
        coefficients, predictor = coefficients + step, predictor + change
    mean = inverse_link(predictor, link)
    return GLM(design, weight, penalty, coefficients, mean, variance_function(mean, link))


def _factor(design: Any, curvature: Floats, ridge: Floats) -> Callable[[Floats], Floats]:
    """v ↦ H⁻¹ v, for H = Xᵀ diag(curvature) X + diag(ridge)."""
    hessian = design.T @ (sparse.diags_array(curvature) @ design) + sparse.diags_array(ridge)
    if not sparse.issparse(hessian) or len(ridge) <= WIDE:
        return partial(np.linalg.solve, sparse.csr_array(hessian).toarray())
    # Factors fill in when two columns both have many levels, so use conjugate gradients.
    from scipy.sparse.linalg import cg

    jacobi = sparse.diags_array(1 / hessian.diagonal())

    def solve(vector: Floats) -> Floats:
        solution: Floats = cg(hessian, vector, rtol=SOLVE_TOLERANCE, M=jacobi)[0]
        return solution

    return partial(np.apply_along_axis, solve, 0)


def _leverage_sample(design: Any, weight: Floats) -> tuple[Ints, Floats]:
    """A sample of rows that keeps rare levels and outliers, and how many rows each stands for."""
    squares = sparse.csr_array((design.data**2, design.indices, design.indptr), design.shape)
    leverage = weight * (squares @ (1 / (weight @ squares).clip(1e-12)))
    chance = (SKETCH_ROWS * leverage).clip(max=1)
    # Multiples of the golden ratio are spread evenly, whatever pattern the rows are in.
    rows = np.flatnonzero(np.arange(len(weight)) * 0.6180339887498949 % 1 < chance)
    return rows, 1 / chance[rows]
