"""Two estimates of each group's mean, from each person's probabilities b of being in the groups.

The regression of the value on b is right if b has no bearing on the value within a group. The mean
weighted by b is right if the group has no bearing on the value at a given b (Chen and others 2019;
Elzayn and others 2023). Both are weighted sums of the values, so their covariances are sandwiches.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.model.intervals import Z

SINGULAR = 1e-10


class Rows(NamedTuple):
    probabilities: Floats
    values: Floats
    weight: Floats
    person: Ints

    def take(self, positions: Ints) -> "Rows":
        b, values, weight, person = self
        return Rows(b[positions], values[positions], weight[positions], person[positions])


class LinearFit(NamedTuple):
    """Estimates, one for each column, that are sums of the rows' values times `shares`."""

    shares: Floats
    """NaN in a column that cannot be estimated."""
    residuals: Floats
    """Scaled up for what fitting took from them."""


class JointEstimates(NamedTuple):
    value: Floats
    covariance: Floats
    null_covariance: Floats
    """As it would be if the values had one distribution in every group."""


Estimator = Callable[[Rows], LinearFit]


def regression(rows: Rows) -> LinearFit:
    """Least squares on the probabilities, with no intercept. The residuals are those of HC3."""
    b, values, weight, _ = rows
    gram = b.T @ (b * weight[:, None])
    inverse = np.linalg.pinv(gram, SINGULAR, hermitian=True)
    shares = weight[:, None] * b @ inverse
    left = 1 - (shares * b).sum(axis=1)
    residuals = np.where(left > 1e-6, (values - b @ (values @ shares)) / left, values.std())
    identified = np.isclose((inverse @ gram).diagonal(), 1, rtol=0, atol=1e-6)
    return LinearFit(np.where(identified, shares, np.nan), residuals[:, None])


def weighted(rows: Rows) -> LinearFit:
    shares = rows.weight[:, None] * rows.probabilities
    shares /= shares.sum(axis=0)
    residuals = (rows.values[:, None] - rows.values @ shares) / (1 - shares).clip(1e-6)
    return LinearFit(shares, residuals)


def pooled_regression(rows: Rows, segment: Ints, reference: int) -> LinearFit:
    """Each group's gap, with a fixed effect for each segment."""
    b = np.column_stack([_centred(own, rows, segment) for own in rows.probabilities.T])
    b[:, reference] = 0
    b[abs(b) < SINGULAR] = 0
    shares, residuals = regression(
        rows._replace(probabilities=b, values=_centred(rows.values, rows, segment))
    )
    return LinearFit(shares, residuals * _lost_to_centring(segment))


def pooled_weighted(rows: Rows, segment: Ints, reference: int) -> LinearFit:
    """The segments' weighted gaps, averaged with the weights of Mantel and Haenszel."""
    mass = rows.weight[:, None] * rows.probabilities
    totals = np.column_stack([np.bincount(segment, own) for own in mass.T])[segment]
    base = totals[:, [reference]]
    both = (totals + base).clip(1e-300)
    shares = (mass * base - mass[:, [reference]] * totals) / both
    shares /= (mass * base / both).sum(axis=0)
    residuals = _centred(rows.values, rows, segment)[:, None] * _lost_to_centring(segment)
    return LinearFit(shares, residuals)


def joint_estimates(fit: LinearFit, rows: Rows, is_rate: bool) -> JointEstimates:
    """The rows of one person are added up first."""
    person = np.unique(rows.person, return_inverse=True)[1]

    def sandwich(terms: Floats) -> Floats:
        summed = np.column_stack([np.bincount(person, own) for own in terms.T])
        return np.asarray(summed.T @ summed, np.float64)

    # As in Wilson's interval, a few people who all had one result must not look certain.
    spread = sandwich(fit.shares).diagonal()
    covariance = sandwich(fit.shares * fit.residuals) + np.diag((Z / 2 * spread) ** 2) * is_rate
    null = fit.shares.T @ fit.shares * np.cov(rows.values, aweights=rows.weight, ddof=0)
    return JointEstimates(rows.values @ fit.shares, covariance, null)


def _centred(values: Floats, rows: Rows, segment: Ints) -> Floats:
    means = np.bincount(segment, rows.weight * values) / np.bincount(segment, rows.weight)
    return np.asarray(values - means[segment])


def _lost_to_centring(segment: Ints) -> Floats:
    sizes = np.bincount(segment)[segment, None]
    return np.asarray(np.sqrt(sizes / (sizes - 1).clip(1)))
