"""The `regression` estimator of Lin, Clark and Ravindranath: pure imputation, as in R's `paths`.

μ is a main-effects logit on A, X and M; ν is a logit of the imputed μ(b) on X among those with
A = a; θ is the mean of ν over everyone. For an amount both are linear. A person's score adds their
first-order influence through both fits, whose spread is what a bootstrap converges to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand import Estimator, kit

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand import Floats, Sample, Theta
    from evenhand.kit import GLM, Ints, LinkFunction

RIDGE = 1e-9
"""Just enough to settle redundant levels and separable data."""
PEOPLE_PER_TERM = 5
"""With fewer, a regression overfits, and its intervals are too narrow."""


class Regression(Estimator):
    """Main-effects regressions, to compare with published work."""

    name = "regression"
    assumption = "The effects are biased if the main-effects regressions behind them are wrong."

    def scores(
        self,
        sample: Sample,
        values: Floats,
        link: LinkFunction,
        thetas: Sequence[Theta],
        rng: Generator,
    ) -> Iterator[Floats]:
        from scipy.sparse import block_array, csr_array

        weight = sample.weight
        cell, design = _design(sample, thetas[0].columns)
        size = design.shape[0]
        both = block_array([[design, None], [design, csr_array(np.ones((size, 1)))]], format="csr")
        row = cell + size * sample.group
        mu = _fit(both, row, values, weight, link)
        for theta in thetas:
            as_b = cell + size * theta.b
            scores = mu.mean[as_b]
            derivative = np.ones(len(values))  # of θ, in each person's imputed value
            if theta.mediators:
                among = sample.group == theta.a
                own, covariates = _design(sample, theta.covariates)
                nu = _fit(covariates, own, scores, weight * among, link)
                derivative = among * _influence(nu, own, weight)[own]
                scores = nu.mean[own] + derivative * (scores - nu.mean[own])
            influence = _influence(mu, as_b, weight * derivative)[row] * (values - mu.mean[row])
            yield scores + influence - weight @ influence

    def refusal(self, sample: Sample, theta: Theta) -> str:
        columns, people = (sample.frame[name] for name in theta.columns), len(sample.weight)
        terms = sum(c.nunique(dropna=False) if kit.is_nominal(c) else 1 for c in columns)
        if terms * PEOPLE_PER_TERM <= people:
            return ""
        return (
            f"too many terms for the regression estimator: {terms}, for {people} people. "
            "Use the robust one"
        )

    def caveats(self, frame: pd.DataFrame) -> Iterator[str]:
        numbers = (name for name in frame if not kit.is_nominal(frame[name]))
        if whole := [name for name in numbers if not (frame[name].dropna() % 1).any()]:
            yield (
                f"The regression estimator reads {kit.listing(whole)} as quantities. "
                "List any that are codes in data.categorical."
            )


def _fit(design: Any, row: Ints, values: Floats, weight: Floats, link: LinkFunction) -> GLM:
    """A fit in which the people who share a row of the design are merged."""
    mass = np.bincount(row, weight, design.shape[0]).astype(float)
    total = np.bincount(row, weight * values, design.shape[0])
    return kit.fit_glm(design, total / np.where(mass > 0, mass, 1), mass, RIDGE, link)


def _influence(fit: GLM, row: Ints, weight: Floats) -> Floats:
    """How far Σ weight · mean[row] moves with a residual in each row of the design."""
    gradient = fit.design.T @ (np.bincount(row, weight, len(fit.mean)) * fit.variance)
    influence: Floats = fit.design @ fit.solve(gradient)
    return influence


def _design(sample: Sample, columns: tuple[str, ...]) -> tuple[Ints, Any]:
    """Each person's distinct row, and those rows as an intercept, numbers and one-hot levels."""
    from scipy.sparse import csr_array, hstack

    from evenhand import Encoder

    def encode() -> tuple[Ints, Any]:
        frame = sample.frame[list(columns)]
        first, cell = kit.distinct_rows((frame[column] for column in columns), len(frame))
        distinct = frame.take(first)
        ones = csr_array(np.ones((len(first), 1)))
        return cell, hstack([ones, Encoder.fit(distinct).sparse(distinct)], format="csr")

    return sample.once(("design", columns), encode)
