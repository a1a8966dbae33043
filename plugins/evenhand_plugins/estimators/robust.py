"""The `robust` estimator (Zhou 2022, ordered mediators).

With μ = E[Y | A = b, X, M] and ν = E[μ | A = a, X], a person's score for θ(b, a) is

    1{A=b} / π(a|X) · π(a|X,M) / π(b|X,M) · (Y − μ)  +  1{A=a} / π(a|X) · (μ − ν)  +  ν
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from evenhand import Estimator, Theta

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Floats, Sample
    from evenhand.kit import LinkFunction


class Robust(Estimator):
    """Cross-fitted and multiply robust. It learns any shape."""

    name = "robust"
    assumption = (
        "No straight-line model is assumed: the method is cross-fitted and multiply robust."
    )

    def scores(
        self,
        sample: Sample,
        values: Floats,
        link: LinkFunction,
        thetas: Sequence[Theta],
        rng: Generator,
    ) -> Iterator[Floats]:
        fit = sample.cross_fit(thetas[0].columns)
        by_group = fit.regress_by_group(values, link)
        for theta in thetas:
            mu = by_group[theta.b]
            correction = sample.reweighting(theta) * (values - mu) * fit.residual_scale
            if not theta.mediators:
                yield correction + mu
                continue
            nu = sample.cross_fit(theta.covariates).regress(mu, link, sample.group == theta.a)
            to_everyone = sample.reweighting(Theta(theta.covariates, (), theta.a, theta.a))
            yield correction + to_everyone * (mu - nu) + nu
