"""Logistic regression."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand import Model

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand import Floats, Predictor


class Logistic(Model):
    """Logistic regression on standardised numbers and one-hot levels."""

    name = "logistic"
    penalty: float = Field(1.0, gt=0, description="The strength of the L2 penalty.")

    def space(self) -> dict[str, list[float]]:
        return {"penalty": [self.penalty * 4.0**k for k in range(-1, 7)]}

    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        import numpy as np
        from scipy import sparse

        from evenhand import Encoder
        from evenhand.kit import fit_glm, sigmoid

        encoder = Encoder.fit(features)
        design = sparse.hstack([encoder.sparse(features), np.ones((len(weight), 1))], format="csr")
        ridge = np.append(np.full(design.shape[1] - 1, self.penalty), 1e-12)  # a free intercept
        beta = fit_glm(design, outcome, weight / weight.mean(), ridge, sketch=True).coefficients
        return lambda frame: sigmoid(encoder.sparse(frame) @ beta[:-1] + beta[-1])
