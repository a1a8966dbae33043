"""A decision judged against the outcome."""

import numpy as np

from evenhand.groups.formulas.base import formula, gap
from evenhand.groups.intervals import Intervals, Means, difference, magnitude
from evenhand.groups.table import Estimates, GroupTable


@formula
def true_positive_rate(table: GroupTable) -> Means:
    return table.mean(table.values, table.truth, "nobody_favourable", table.subject.variance)


@formula
def false_positive_rate(table: GroupTable) -> Means:
    return table.mean(table.values, 1 - table.truth, "nobody_unfavourable", table.subject.variance)


@formula
def precision(table: GroupTable) -> Means:
    return table.mean(table.truth, table.values * ~np.isnan(table.truth), "nobody_selected_known")


@formula
def accuracy(table: GroupTable) -> Means:
    right = table.values * table.truth + (1 - table.values) * (1 - table.truth)
    return table.mean(right, 1.0 - np.isnan(right), "nobody_known", table.subject.variance)


@formula
def balanced_accuracy(table: GroupTable) -> Estimates:
    both = table[true_positive_rate], table[false_positive_rate]
    informedness = difference(*(rate.intervals() for rate in both))
    return Estimates(Intervals(*((1 + end) / 2 for end in informedness)), both)


@formula
def equal_opportunity_difference(table: GroupTable) -> Estimates:
    return gap(table, true_positive_rate, tested=True)


@formula
def equalized_odds_difference(table: GroupTable) -> Estimates:
    """The larger of two gaps. Either may be the one that is too high, so the low end is joint."""
    both = (true_positive_rate, false_positive_rate)
    single, joint = (
        Intervals(*np.max([magnitude(gap(table, rate, n).intervals) for rate in both], axis=0))
        for n in (1, 2)
    )
    return Estimates(single._replace(low=joint.low), tuple(table[r] for r in both), table.reference)


@formula
def predictive_parity_difference(table: GroupTable) -> Estimates:
    return gap(table, precision)
