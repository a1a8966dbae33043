"""An estimate with its 95% interval."""

from math import nan
from statistics import NormalDist
from typing import NamedTuple

LEVEL = 0.95


def critical(comparisons: float = 1) -> float:
    """The normal quantile for an interval that holds for this many comparisons at once."""
    return NormalDist().inv_cdf(1 - (1 - LEVEL) / (2 * max(1, comparisons)))


Z = critical()


class Interval(NamedTuple):
    estimate: float = nan
    low: float = nan
    high: float = nan


def widened(interval: Interval, comparisons: float) -> Interval:
    """An interval that holds for this many comparisons at once, by Bonferroni's rule."""
    if comparisons <= 1:
        return interval
    estimate, stretch = interval.estimate, critical(comparisons) / Z
    return Interval(estimate, *(estimate + (end - estimate) * stretch for end in interval[1:]))
