"""95% intervals in closed form that stay honest for small groups and for rates of 0 or 1.

A rate gets Wilson's interval. Differences and ratios are built from the two rates' intervals by
the method of variance estimates recovery (Newcombe 1998; Donner and Zou 2012).
"""

from dataclasses import dataclass
from math import hypot, inf, nan, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evenhand.model.arrays import Floats, Ints

LEVEL = 0.95


def critical(comparisons: int = 1) -> float:
    """The normal quantile for an interval that holds for this many comparisons at once."""
    return NormalDist().inv_cdf(1 - (1 - LEVEL) / (2 * max(1, comparisons)))


Z = critical()


class Interval(NamedTuple):
    estimate: float = nan
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Mean:
    """A weighted mean, with what its interval needs."""

    value: float
    size: float
    """Kish's effective number of people: (Σw)² / Σw²."""
    spread: float
    """Σw²(x − mean)² / Σw², so that the mean's variance is spread / size."""
    is_rate: bool = True

    def interval(self, z: float = Z) -> Interval:
        if not self.size:
            return Interval()
        return self._wilson(z) if self.is_rate else self._student(z)

    def _wilson(self, z: float) -> Interval:
        p = min(max(self.value, 0.0), 1.0)
        # Chances vary less than coin flips. How much less is shrunk towards no less at all, by z²
        # imagined people, so that a few people who share one chance do not look certain.
        coin = p * (1 - p)
        dispersion = (self.size * self.spread / coin + Z**2) / (self.size + Z**2) if coin else 1
        n = self.size / dispersion
        centre = (p + z**2 / (2 * n)) / (1 + z**2 / n)
        half = z * sqrt(coin / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
        return Interval(p, 0.0 if p == 0 else centre - half, 1.0 if p == 1 else centre + half)

    def _student(self, z: float) -> Interval:
        from scipy.special import stdtrit

        if self.size < 1.5:
            return Interval(self.value, -inf, inf)
        half = stdtrit(self.size - 1, NormalDist().cdf(z)) * sqrt(self.spread / (self.size - 1))
        return Interval(self.value, self.value - half, self.value + half)


def means(values: Floats, weight: Floats, codes: Ints, groups: int, is_rate: bool) -> list[Mean]:
    """The weighted mean of each group. The code -1 is in no group."""
    bins, squared = codes + 1, weight**2

    def total(terms: Floats) -> Floats:
        return np.bincount(bins, terms, groups + 1).astype(np.float64)

    mass, squares = total(weight), total(squared)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total(weight * values) / mass
        spread = total(squared * (values - np.nan_to_num(mean)[bins]) ** 2) / squares
        size = np.nan_to_num(mass**2 / squares)
    return [
        Mean(*row, is_rate)
        for row in zip(mean[1:].tolist(), size[1:].tolist(), spread[1:].tolist(), strict=True)
    ]


def difference(a: Interval, b: Interval) -> Interval:
    gap = a.estimate - b.estimate
    return Interval(
        gap,
        gap - hypot(a.estimate - a.low, b.high - b.estimate),
        gap + hypot(a.high - a.estimate, b.estimate - b.low),
    )


def ratio(a: Interval, b: Interval) -> Interval:
    """a / b for a ≥ 0 and b > 0: the ratios r for which the interval of a − r·b holds 0."""
    if not (b.estimate > 0 and a.estimate >= 0):
        return Interval()
    product = a.estimate * b.estimate
    a_low, a_high = (end * (2 * a.estimate - end) for end in (max(a.low, 0), a.high))
    b_low, b_high = (end * (2 * b.estimate - end) for end in (max(b.low, 0), b.high))
    low = a_low / (product + sqrt(max(product**2 - a_low * b_high, 0))) if a_low > 0 else 0.0
    high = (product + sqrt(max(product**2 - a_high * b_low, 0))) / b_low if b_low > 0 else inf
    return Interval(a.estimate / b.estimate, low, high)


def magnitude(a: Interval) -> Interval:
    """|a|."""
    return Interval(abs(a.estimate), max(a.low, -a.high, 0), max(-a.low, a.high))
