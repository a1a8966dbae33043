"""The `robust` estimator: cross-fitted and multiply robust (Zhou 2022, ordered mediators).

With μ = E[Y | A = b, X, M] and ν = E[μ | A = a, X], a person's score for θ(b, a) is

    1{A=b} / π(a|X) · π(a|X,M) / π(b|X,M) · (Y − μ)  +  1{A=a} / π(a|X) · (μ − ν)  +  ν

Its mean is the estimate, and its spread gives the interval.
"""

from collections.abc import Iterator, Sequence

from evenhand.effects.contrasts import Theta
from evenhand.effects.sample import Sample
from evenhand.model.arrays import Floats


def robust_scores(
    sample: Sample, values: Floats, is_amount: bool, thetas: Sequence[Theta]
) -> Iterator[Floats]:
    """The scores of some means that have the same columns, and so share a model of the subject."""
    cells = sample.cells(thetas[0].columns)
    by_group = cells.regress_by_group(values, is_amount)
    for theta in thetas:
        mu = by_group[theta.b]
        correction = sample.reweighting(theta) * (values - mu) * cells.stretch
        if not theta.mediators:
            yield correction + mu
            continue
        nu = sample.cells(theta.covariates).regress(mu, is_amount, among=sample.group == theta.a)
        to_everyone = sample.reweighting(Theta(theta.covariates, (), theta.a, theta.a))
        yield correction + to_everyone * (mu - nu) + nu
