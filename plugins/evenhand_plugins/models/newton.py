"""Penalised logistic regression by Newton's method, without the import of scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from evenhand import Floats
from evenhand.kit import Ints

MOST_STEPS = 100
TOLERANCE = 1e-10
"""Stop when a step promises less than this, in log-likelihood."""
ROWS_A_COLUMN = 500
"""The Hessian is taken from about this many rows for each column. The gradient is always exact."""
WIDE = 500
"""Beyond this many columns most are levels that never meet, so the Hessian is sparse."""


def sigmoid(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits.clip(-80, 80)))


def dense_if_full(matrix: Any) -> Any:
    """A sparse matrix in the form that multiplies faster."""
    return matrix.toarray() if 8 * matrix.nnz >= matrix.shape[0] * matrix.shape[1] else matrix


@dataclass(frozen=True)
class Logit:
    coefficients: Floats
    """One a column, then the intercept."""

    def logits(self, design: Any) -> Floats:
        logits: Floats = design @ self.coefficients[:-1] + self.coefficients[-1]
        return logits

    def __call__(self, design: Any) -> Floats:
        probabilities: Floats = sigmoid(self.logits(design))
        return probabilities


def fit_logit(design: Any, outcome: Floats, weight: Floats, penalty: float) -> Logit:
    """Minimise Σ weight · log-loss + penalty · |β|² / 2, leaving the intercept free.

    `design` is a CSR array. An outcome may be a share, for a row that stands for several people.
    """
    ridge = np.append(np.full(design.shape[1], penalty), 1e-12)
    rows, inflation = _influential_rows(design, weight)
    sample = dense_if_full(sparse.hstack([design[rows], np.ones((len(rows), 1))], format="csr"))

    def slopes(coefficients: Floats, logits: Floats) -> Floats:
        residual = weight * (sigmoid(logits) - outcome)
        gradient: Floats = np.append(residual @ design, residual.sum()) + ridge * coefficients
        return gradient

    coefficients, logits = np.zeros(len(ridge)), np.zeros(len(weight))
    gradient = slopes(coefficients, logits)
    for _ in range(MOST_STEPS):
        fitted = sigmoid(logits[rows])
        curvature = sparse.diags_array(weight[rows] * inflation * fitted * (1 - fitted))
        step = -_solve(sample.T @ (curvature @ sample) + sparse.diags_array(ridge), gradient)
        promise, change = -gradient @ step, Logit(step).logits(design)
        if promise < TOLERANCE:
            break
        # Halve a step that goes far past the minimum along its line.
        while (gradient := slopes(coefficients + step, logits + change)) @ step > promise / 2:
            step, change, promise = step / 2, change / 2, promise / 2
        coefficients, logits = coefficients + step, logits + change
    return Logit(coefficients)


def _influential_rows(design: Any, weight: Floats) -> tuple[Ints, Floats]:
    """A sample that keeps rare levels and outliers, and how many rows each stands for."""
    squares = sparse.csr_array((design.data**2, design.indices, design.indptr), design.shape)
    leverage = weight * (squares @ (1 / (weight @ squares).clip(1e-12)) + 1 / weight.sum())
    chance = (ROWS_A_COLUMN * leverage).clip(max=1)
    # Multiples of the golden ratio are spread evenly, whatever pattern the rows are in.
    rows = np.flatnonzero(np.arange(len(weight)) * 0.6180339887498949 % 1 < chance)
    return rows, 1 / chance[rows]


def _solve(hessian: Any, gradient: Floats) -> Floats:
    if not sparse.issparse(hessian) or len(gradient) <= WIDE:
        return np.linalg.solve(sparse.csr_array(hessian).toarray(), gradient).astype(np.float64)
    from scipy.sparse.linalg import spsolve

    return np.asarray(spsolve(hessian.tocsc(), gradient, permc_spec="MMD_AT_PLUS_A"))
