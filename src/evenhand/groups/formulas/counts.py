"""The figures that courts and regulators use for a gap in selections."""

import numpy as np

from evenhand.groups.formulas.base import formula, level
from evenhand.groups.intervals import Intervals, Means, difference
from evenhand.groups.significance import test_statistic
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats
from evenhand.model.intervals import Z
from evenhand.model.measure import Fact


@formula
def odds_ratio(table: GroupTable) -> Estimates:
    """Woolf's interval, with half a person added to each count so that it always exists."""
    sides = table[level], table[level].of(table.reference)
    a, b, c, d = (own.trials * share for own in sides for share in (own.value, 1 - own.value))
    estimate, smoothed = a * d / (b * c), (a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5))
    factor = np.exp(Z * np.sqrt(sum(1 / (count + 0.5) for count in (a, b, c, d))))
    low, high = np.minimum(smoothed / factor, estimate), np.maximum(smoothed * factor, estimate)
    return Estimates(
        Intervals(estimate, low, high), sides[:1], table.reference, lambda _: Fact("one_result")
    )


@formula
def standard_deviations(table: GroupTable) -> Estimates:
    """It describes these people, and so has no interval."""
    z = test_statistic(table[level], table[level].of(table.reference))
    return Estimates(
        Intervals(z, z, z), (table[level],), table.reference, lambda _: Fact("no_spread")
    )


@formula
def shortfall(table: GroupTable) -> Estimates:
    """How many more of the group would be selected at everyone's rate.

    That is n·m / (n + m) times the gap between the m other people and the group's n.
    """
    own, mass = table[level], table.total(table.weight)

    def others(totals: Floats) -> Floats:
        rest: Floats = np.nansum(totals, axis=1, keepdims=True) - totals
        return rest

    rate = (others(mass * own.value) / others(mass)).clip(0, 1)
    trials = others(mass) ** 2 / others(mass**2 / own.trials)
    gaps = difference(Means(rate, trials, rate * (1 - rate), "chance").intervals(), own.intervals())
    people = mass * others(mass) / mass.sum(axis=1, keepdims=True)
    return Estimates(
        Intervals(*(people * end for end in gaps)), (own,), undefined=lambda _: Fact("alone")
    )
