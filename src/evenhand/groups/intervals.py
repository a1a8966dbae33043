"""95% intervals in closed form, for arrays of groups at once.

A rate gets Wilson's interval, and a mean Student's. Differences and ratios are built from the two
sides' intervals by the method of variance estimates recovery (Newcombe 1998; Donner and Zou 2012).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri, stdtrit

from evenhand.model.arrays import Floats, Ints
from evenhand.model.intervals import LEVEL, Z
from evenhand.model.subject import ValueScale


class Intervals(NamedTuple):
    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Means:
    """Weighted means, with a row for each segment and a column for each group."""

    value: Floats
    size: Floats
    """Kish's effective number of people: (Σw)² / Σw², with w each person's total weight."""
    variance: Floats
    """Σw²(x − mean)² / Σw², so that the mean's own variance is this over `size`."""
    scale: ValueScale
    if_empty: str = "nobody"
    """The kind of fact that explains a mean of nobody."""

    def of(self, groups: Ints) -> "Means":
        """Just one group's mean in each segment, as a column that broadcasts against all."""
        value, size, variance = (
            np.take_along_axis(own, groups[:, None], axis=1)
            for own in (self.value, self.size, self.variance)
        )
        return replace(self, value=value, size=size, variance=variance)

    def intervals(self, comparisons: Ints | int = 1) -> Intervals:
        """Intervals that hold for this many comparisons at once, by Bonferroni's rule."""
        z = ndtri(1 - (1 - LEVEL) / (2 * np.maximum(comparisons, 1)))
        return self._wilson(z) if self.scale == "chance" else self._student(z)

    @property
    def trials(self) -> Floats:
        """The number of coin flips whose mean would be as precise as this rate.

        Chances vary less than coin flips, and the rows of one person more. The ratio of variances
        is shrunk towards 1 by z² pseudo-observations, so that a few people do not look certain.
        """
        binomial = self.value * (1 - self.value)
        dispersion = (self.size * self.variance / binomial + Z**2) / (self.size + Z**2)
        return self.size / np.where(binomial > 0, dispersion, 1)

    def _wilson(self, z: Floats) -> Intervals:
        p, n = self.value.clip(0, 1), self.trials
        return Intervals(p, _low_end(p, n, z), 1 - _low_end(1 - p, n, z))

    def _student(self, z: Floats) -> Intervals:
        half = stdtrit(self.size - 1, ndtr(z)) * np.sqrt(self.variance / (self.size - 1))
        half = np.where(self.size < 1.5, np.inf, half)
        return Intervals(self.value, self.value - half, self.value + half)


def _low_end(p: Floats, n: Floats, z: Floats) -> Floats:
    """Wilson's bound is too high at up to three successes, where Poisson's takes its place
    (Brown, Cai and DasGupta 2001)."""
    wilson = (p + z**2 / (2 * n) - z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))) / (
        1 + z**2 / n
    )
    poisson = gammaincinv(np.where(p * n < 3.5, p * n, np.nan), ndtr(-z)) / n
    return np.where(p == 0, 0, np.fmin(wilson, poisson))


def difference(a: Intervals, b: Intervals) -> Intervals:
    gap = a.estimate - b.estimate
    return Intervals(
        gap,
        gap - np.hypot(a.estimate - a.low, b.high - b.estimate),
        gap + np.hypot(a.high - a.estimate, b.estimate - b.low),
    )


def ratio(a: Intervals, b: Intervals) -> Intervals:
    """a / b for a ≥ 0 and b > 0: the ratios r for which the interval of a − r·b holds 0."""
    product = a.estimate * b.estimate
    a_low, a_high = (end * (2 * a.estimate - end) for end in (a.low.clip(0), a.high))
    b_low, b_high = (end * (2 * b.estimate - end) for end in (b.low.clip(0), b.high))
    low = a_low / (product + np.sqrt((product**2 - a_low * b_high).clip(0)))
    high = (product + np.sqrt((product**2 - a_high * b_low).clip(0))) / b_low
    ends = a.estimate / b.estimate, np.where(a_low > 0, low, 0), np.where(b_low > 0, high, np.inf)
    return Intervals(*(np.where((b.estimate > 0) & (a.estimate >= 0), end, np.nan) for end in ends))


def magnitude(a: Intervals) -> Intervals:
    """|a|."""
    return Intervals(
        abs(a.estimate), np.maximum(a.low, -a.high).clip(0), np.maximum(-a.low, a.high)
    )
