"""Penalised logistic and linear regression on a sparse design, by Newton's method."""

from collections.abc import Callable, Iterator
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
BLOCK = 2**19
"""The cells in a block of rows, which then fits the processor's cache as a plain array."""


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


def row_blocks(design: Any) -> Iterator[tuple[slice, Any]]:
    """A CSR array's rows, some at a time, each block in the form that multiplies faster."""
    size = max(BLOCK // design.shape[1], 10 * design.shape[1])
    for start in range(0, design.shape[0], size):
        yield (rows := slice(start, start + size)), dense_if_full(design[rows])


def gram(design: Any, weight: Floats) -> Any:
    """Xᵀ diag(weight) X, as a sparse array. No weight may be negative."""
    roots = (sparse.diags_array(np.sqrt(weight[rows])) @ own for rows, own in row_blocks(design))
    return sparse.csr_array(sum(root.T @ root for root in roots))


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
    def information(self) -> Any:
        """The exact Hessian at the coefficients, without the ridge."""
        return gram(self.design, self.weight * self.variance)

    @cached_property
    def solve(self) -> Callable[[Floats], Floats]:
        """v ↦ H⁻¹ v, for a vector or a matrix, with H the exact Hessian at the coefficients."""
        return _factor(self.information, self.ridge)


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
    sampled = design[rows] if sketch else design
    tolerance = TOLERANCE * max(weight.sum(), weight @ response**2)

    def gradient_at(coefficients: Floats, predictor: Floats) -> Floats:
        residual = weight * (inverse_link(predictor, link) - response)
        gradient: Floats = residual @ design + penalty * coefficients
        return gradient

    coefficients, predictor = np.zeros(len(penalty)), np.zeros(len(weight))
    gradient = gradient_at(coefficients, predictor)
    for count in range(MAX_STEPS):
        if link == "logit" or not count:  # least squares has one Hessian
            variance = variance_function(inverse_link(predictor[rows], link), link)
            solve = _factor(gram(sampled, weight[rows] * inflation * variance), penalty)
        step = -solve(gradient)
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


def _factor(information: Any, ridge: Floats) -> Callable[[Floats], Floats]:
    """v ↦ H⁻¹ v, for H = information + diag(ridge)."""
    hessian = information + sparse.diags_array(ridge)
    if len(ridge) <= WIDE or 2 * hessian.nnz > len(ridge) ** 2:
        return partial(np.linalg.solve, hessian.toarray())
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
