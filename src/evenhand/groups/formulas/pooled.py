"""Gaps within segments, pooled with the weights of Mantel and Haenszel (1959).

A segment with n people of the group and m of the reference has the weight n·m / (n + m). The
estimates and the test hold for a few large segments, and for thousands of tiny ones.
"""

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr, stdtrit

from evenhand.groups.formulas.base import formula, level
from evenhand.groups.intervals import Intervals, Means
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Bools, Floats
from evenhand.model.intervals import LEVEL, Z
from evenhand.model.measure import Fact

FEWEST_TO_TEST = 20
"""The people that a segment needs, at the least, to count in the test of heterogeneity."""


class Strata:
    """Each group beside the reference, in the segments that have both."""

    def __init__(self, table: GroupTable) -> None:
        self.table, self.sides = table, (table[level], table[level].of(table.reference))
        own, reference = self.sides
        self.has_both = (own.size > 0) & (reference.size > 0)
        self.size, self.gap = own.size + reference.size, own.value - reference.value
        self.weight = own.size * reference.size / self.size
        self.pooled_gap = self.sum(self.weight * self.gap) / self.sum(self.weight)
        squares = sum(side.size * side.variance for side in self.sides) + self.weight * self.gap**2
        self.variance: Floats = squares / (self.size - 1)
        """Among all of a segment's people, of either group."""

    def sum(self, terms: Floats, among: Bools | bool = True) -> Floats:
        total: Floats = np.where(self.has_both & among, terms, 0).sum(axis=0, keepdims=True)
        return total

    def counts(self) -> list[Floats]:
        """Selected and not selected in the group, then in the reference."""
        return [own.size * share for own in self.sides for share in (own.value, 1 - own.value)]

    def odds_ratio(self, among: Bools | bool = True) -> Floats:
        a, b, c, d = self.counts()
        return self.sum(a * d / self.size, among) / self.sum(b * c / self.size, among)

    def gap_variance(self) -> Floats:
        """Of each segment's gap. One person shows no spread, and takes the whole segment's."""

        def of_mean(side: Means) -> Floats:
            return np.where(side.size > 1.5, side.variance / (side.size - 1), self.variance)

        return of_mean(self.sides[0]) + of_mean(self.sides[1])

    def p_values(self) -> Floats:
        """Cochran, Mantel and Haenszel's test, with no correction for continuity."""
        variance = self.sum(self.weight * self.variance) * self.design_effect()
        z = self.sum(self.weight * self.gap) / np.sqrt(variance)
        return np.where(variance > 0, 2 * ndtr(-abs(z)), 1)

    def design_effect(self) -> Floats | float:
        """How much the variance grows because one person has rows in several segments."""
        table = self.table
        if table.ids is None:
            return 1.0
        segment, group = np.divmod(table.cell, table.shape[1])
        person, mass = np.unique(table.ids, return_inverse=True)[1], table.total(table.weight)
        own, reference = self.sides
        centre = (own.size * own.value + reference.size * reference.value) / self.size
        effects = np.ones((1, table.shape[1]))
        for code in table.groups.compared:
            side = (group == code) * 1.0 - (group == table.groups.reference)
            share = self.weight[segment, code] * table.weight / mass[segment, group]
            influence = side * share * (table.values - centre[segment, code])
            # A residual from a small segment's own mean is shrunk by this much.
            shrinkage = 1 - 1 / self.size[segment, code]
            whole, root = (np.nan_to_num(influence / shrinkage**power) for power in (1, 0.5))
            across = np.square(np.bincount(person, whole)).sum() - table.squares(whole).sum()
            effects[0, code] += np.fmax(across / table.squares(root).sum(), 0)
        return effects

    def estimates(self, intervals: Intervals, p_values: Floats, otherwise: str) -> Estimates:
        reason = Fact(
            otherwise if self.has_both[:, self.table.groups.compared].all() else "no_strata"
        )
        return Estimates(intervals, (), self.table.reference[:1], lambda _: reason, p_values)


@formula
def pooled_gap(table: GroupTable) -> Estimates:
    strata = Strata(table)
    share, gap = strata.weight / strata.sum(strata.weight), strata.pooled_gap
    variance = strata.sum(share**2 * strata.gap_variance()) * strata.design_effect()
    tests = strata.p_values()
    if table.subject.scale == "chance":
        # As in Wilson's interval, a few people who all had one result must not look certain.
        variance += sum((Z / 2 * strata.sum(share**2 / side.size)) ** 2 for side in strata.sides)
        half = Z * np.sqrt(variance)
    else:
        freedom = (np.minimum(*(strata.sum(side.size) for side in strata.sides)) - 1).clip(1)
        half = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(variance)
        tests = np.fmax(tests, 2 * stdtr(freedom, -abs(gap) / np.sqrt(variance)))
    return strata.estimates(Intervals(gap, gap - half, gap + half), tests, "no_strata")


@formula
def pooled_odds_ratio(table: GroupTable) -> Estimates:
    """With the variance of Robins, Breslow and Greenland (1986)."""
    strata = Strata(table)
    (a, b, c, d), n = strata.counts(), strata.size
    r, s = (terms / strata.sum(terms) for terms in (a * d / n, b * c / n))
    each = (a + d) / strata.sum(a * d / n) + (b + c) / strata.sum(b * c / n)
    factor = np.exp(Z * np.sqrt(strata.sum((r + s) * each / (2 * n)) * strata.design_effect()))
    ratio, unbounded = strata.odds_ratio(), np.isnan(factor)
    ends = np.where(unbounded, 0, ratio / factor), np.where(unbounded, np.inf, ratio * factor)
    return strata.estimates(Intervals(ratio, *ends), strata.p_values(), "one_result")


@formula
def heterogeneity(table: GroupTable) -> Estimates:
    """Whether segments differ: Breslow and Day's χ² for odds ratios, or Cochran's Q for gaps.

    Each segment's term is too large by about 1 / its size, so the more there are, the larger a
    segment must be to count.
    """
    strata = Strata(table)
    large = strata.size >= np.maximum(FEWEST_TO_TEST, 5 * np.sqrt(strata.sum(np.ones(table.shape))))
    if table.subject.scale == "chance":
        a, b, c, _ = strata.counts()
        fitted = _fitted_counts(a + b, strata.size - a - b, a + c, strata.odds_ratio(large))
        large &= fitted.min(axis=0) >= 1
        terms = (a - fitted[0]) ** 2 * (1 / fitted).sum(axis=0)
    else:
        large &= np.minimum(*(side.size for side in strata.sides)) >= FEWEST_TO_TEST / 2
        variance = np.maximum(strata.gap_variance(), strata.variance / strata.weight)
        common = strata.sum(strata.gap / variance, large) / strata.sum(1 / variance, large)
        terms = (strata.gap - common) ** 2 / variance
    freedom = strata.sum(np.ones(table.shape), large) - 1
    statistic = np.where(freedom > 0, strata.sum(terms, large), np.nan)
    reference, tests = table.reference[:1], chdtrc(freedom, statistic)
    return Estimates(
        Intervals(*[statistic] * 3), (), reference, lambda _: Fact("few_strata"), tests
    )


def _fitted_counts(people: Floats, others: Floats, selected: Floats, ratio: Floats) -> Floats:
    """The four counts with these margins and this odds ratio: the root of a quadratic."""
    linear, constant = others - selected + ratio * (people + selected), ratio * people * selected
    a = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - ratio) * constant))
    return np.array([a, people - a, selected - a, others - selected + a])
