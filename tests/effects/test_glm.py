import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from evenhand.kit import fit_glm, sigmoid


def table(rows, levels):
    rng = np.random.default_rng(0)
    onehot = sparse.eye_array(levels, format="csr")[rng.integers(levels, size=rows)]
    design = sparse.hstack([rng.normal(size=(rows, 2)), onehot, np.ones((rows, 1))], format="csr")
    predictor = design @ rng.normal(size=levels + 3)
    return sparse.csr_array(design), predictor, rng.uniform(0.5, 2, rows), rng


@pytest.mark.parametrize(("levels", "sketch"), [(3, False), (3, True), (600, False)])
def test_a_logit_matches_scikit_learn(levels, sketch):
    design, predictor, weight, rng = table(8000, levels)
    outcome = (rng.random(8000) < sigmoid(predictor)).astype(float)
    fit = fit_glm(design, outcome, weight, np.append(np.full(levels + 2, 2.0), 0), sketch=sketch)
    peer = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12)
    peer.fit(design[:, :-1], outcome, weight)
    assert fit.coefficients == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-5)
    hessian = (design.T @ design.multiply((weight * fit.mean * (1 - fit.mean))[:, None])).toarray()
    identity = np.eye(levels + 3)
    assert np.allclose(fit.solve(hessian + np.diag(fit.ridge)), identity, atol=1e-8)


@pytest.mark.parametrize("levels", [3, 600])
def test_least_squares_with_redundant_levels_and_large_amounts(levels):
    design, predictor, weight, rng = table(3000, levels)
    amount, weight = 1e6 + 1e4 * (predictor + rng.normal(size=3000)), weight / weight.sum()
    root = np.sqrt(weight)
    exact = np.linalg.lstsq(design.toarray() * root[:, None], amount * root)[0]
    fit = fit_glm(design, amount, weight, 1e-9, "identity")
    assert fit.mean == pytest.approx(design @ exact, rel=1e-6)


def test_separable_rows_converge():
    design = sparse.csr_array([[1.0, 0], [1, 1]])
    fit = fit_glm(design, np.array([0.0, 1]), np.array([0.5, 0.5]), 1e-9)
    assert fit.mean == pytest.approx([0, 1], abs=1e-6)
