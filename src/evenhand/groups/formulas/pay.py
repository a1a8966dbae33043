"""The medians and quartiles of an amount, which pay reports give beside the mean."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import stdtrit

from evenhand.groups.formulas.base import FORMULAS, formula, level
from evenhand.groups.intervals import Intervals, Means, difference
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.intervals import LEVEL
from evenhand.model.measure import Fact


@formula
def median(table: GroupTable) -> Estimates:
    return Estimates(table[_medians], (table[level],))


@formula
def median_gap(table: GroupTable) -> Estimates:
    own = table[_medians]
    reference = Intervals(*(end[:, [table.groups.reference]] for end in own))
    return Estimates(difference(own, reference), (table[level],), table.reference)


def quartile_share(table: GroupTable, quartile: int) -> Estimates:
    """Of the people in a quarter of the amounts, counted from the lowest, each group's share.

    Equal amounts on a boundary are divided in proportion. A withheld group is in no quarter.
    """
    low, high = table[_ranks]
    inside = (np.minimum(high, quartile / 4) - np.maximum(low, (quartile - 1) / 4)).clip(0)
    weight = table.weight * np.nan_to_num(inside / (high - low))
    mass = table.total(weight).sum(axis=1, keepdims=True)
    share, size = table.total(weight) / mass, mass**2 / table.squares(weight).sum(axis=1)[:, None]
    shares = Means(share, size, share * (1 - share), "chance").intervals()
    few = Fact.of("withheld", fewest=table.data.min_group)
    shown = (table.people * (table.people >= table.data.min_group)).sum(axis=1, keepdims=True)
    ends = (np.where(shown >= 4 * table.data.min_group, end, np.nan) for end in shares)
    return Estimates(Intervals(*ends), undefined=lambda _: few)


FORMULAS.update({f"quartile_share:{n}": partial(quartile_share, quartile=n) for n in range(1, 5)})


def _medians(table: GroupTable) -> Intervals:
    """With Woodruff's (1952) interval: that of the share below the median, read back as amounts."""
    quantile, people = _quantiles(table), table[level].size
    middle = quantile(np.full(table.shape, 0.5))
    below = table.mean(np.sign(middle.ravel()[table.cell] - table.values) / 2)
    variance = np.maximum(below.variance, 0 if table.ids is not None else 0.25) / (people - 1)
    half = stdtrit(people - 1, (1 + LEVEL) / 2) * np.sqrt(variance)
    low = np.where(half < 0.5, quantile(0.5 - half), -np.inf)
    return Intervals(middle, low, np.where(half < 0.5, quantile(0.5 + half), np.inf))


def _quantiles(table: GroupTable) -> Callable[[Floats], Floats]:
    """From a share for each cell to its weighted quantile: between two people, their midpoint."""
    order = np.lexsort((table.values, table.cell))
    values, reached = np.append(table.values[order], np.nan), table.weight[order].cumsum()
    mass = table.total(table.weight)
    before, slack = mass.cumsum().reshape(table.shape) - mass, 1e-10 * mass

    def quantile(share: Floats) -> Floats:
        ends = (before + share.clip(1e-9, 1 - 1e-9) * mass + side * slack for side in (-1, 1))
        low, high = (values[reached.searchsorted(end)] for end in ends)
        return np.where(mass > 0, (low + high) / 2, np.nan)

    return quantile


def _ranks(table: GroupTable) -> tuple[Floats, Floats]:
    """For each row, the shares of its segment that have less than it, and at most as much."""
    segment: Ints = table.cell // table.shape[1]
    weight = table.weight * (table.people >= table.data.min_group).ravel()[table.cell]
    first, tie = distinct_rows((segment, table.values), len(segment))
    mass, whole = np.bincount(tie, weight), np.bincount(segment, weight)
    reached = mass.cumsum() - (whole.cumsum() - whole)[segment[first]]
    low, high = (end[tie] / whole[segment] for end in (reached - mass, reached))
    return low, np.where(weight > 0, high, low)
