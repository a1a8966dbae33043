"""The group measures. Each is one function here, named as its entry in the catalogue."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from evenhand.groups.intervals import Intervals, Means, difference, magnitude, ratio
from evenhand.groups.table import Estimates, GroupTable, Rate
from evenhand.model.measure import Fact

Formula = TypeVar("Formula", bound=Callable[[GroupTable], Means | Estimates])
FORMULAS: dict[str, Callable[[GroupTable], Means | Estimates]] = {}
"""In the order of a group's rows."""


def formula(function: Formula) -> Formula:
    FORMULAS[function.__name__] = function
    return function


def level(table: GroupTable) -> Means:
    """The subject's own mean, which gaps and ratios compare."""
    return table.mean(table.values)


def gap(table: GroupTable, rate: Rate, comparisons: int = 1) -> Estimates:
    """Each group's rate minus the reference's."""
    sides = (
        means.intervals(comparisons) for means in (table[rate], table[rate].of(table.reference))
    )
    return Estimates(difference(*sides), (table[rate],), table.reference)


@formula
def people(table: GroupTable) -> Estimates:
    return Estimates(Intervals(table.people, table.people, table.people))


@formula
def selection_rate(table: GroupTable) -> Means:
    return table[level]


@formula
def mean(table: GroupTable) -> Means:
    return table[level]


@formula
def true_positive_rate(table: GroupTable) -> Means:
    return table.mean(table.values, table.truth, "nobody_favourable")


@formula
def false_positive_rate(table: GroupTable) -> Means:
    return table.mean(table.values, 1 - table.truth, "nobody_unfavourable")


@formula
def precision(table: GroupTable) -> Means:
    return table.mean(table.truth, table.values * ~np.isnan(table.truth), "nobody_selected_known")


@formula
def accuracy(table: GroupTable) -> Means:
    right = table.values * table.truth + (1 - table.values) * (1 - table.truth)
    return table.mean(right, 1.0 - np.isnan(right), "nobody_known")


@formula
def share_gained(table: GroupTable) -> Means:
    return table.mean((table.values - table.unmitigated).clip(0))


@formula
def share_lost(table: GroupTable) -> Means:
    return table.mean((table.unmitigated - table.values).clip(0))


@formula
def balanced_accuracy(table: GroupTable) -> Estimates:
    both = table[true_positive_rate], table[false_positive_rate]
    informedness = difference(*(rate.intervals() for rate in both))
    return Estimates(Intervals(*((1 + end) / 2 for end in informedness)), both)


@formula
def parity_difference(table: GroupTable) -> Estimates:
    return gap(table, level)


@formula
def disparate_impact(table: GroupTable) -> Estimates:
    means, reference = table[level], table.groups.labels[table.groups.reference]
    ratios = ratio(means.intervals(), means.of(table.reference).intervals())
    return Estimates(ratios, (means,), table.reference, lambda _: _no_ratio(table, reference))


@formula
def impact_ratio(table: GroupTable) -> Estimates:
    """Against the best-off group. The interval allows that another group may truly be the best."""
    means = table[level]
    present, own = means.size > 0, means.intervals()
    best = np.where(present, means.value, -np.inf).argmax(axis=1)
    rivals = present.sum(axis=1, keepdims=True) - present
    estimate = np.where(rivals, ratio(own, means.of(best).intervals()).estimate, np.nan)
    low, high, jointly = np.ones(table.shape), np.ones(table.shape), means.intervals(rivals)
    for code in np.flatnonzero(present.any(axis=0)):
        rival = means.of(np.full(len(best), code))
        is_rival = present[:, [code]] & (np.arange(table.shape[1]) != code)
        # The low end exists even if nobody in the rival group is selected.
        floor = ratio(own, rival.intervals()._replace(estimate=rival.value.clip(1e-300))).low
        np.fmin(low, floor, out=low, where=is_rival)
        np.fmin(high, ratio(jointly, rival.intervals(rivals)).high, out=high, where=is_rival)

    def undefined(segment: int) -> Fact:
        return Fact.of("alone") if present[segment].sum() < 2 else _no_ratio(table, None)

    return Estimates(Intervals(estimate, low, high), (means,), best, undefined)


@formula
def equal_opportunity_difference(table: GroupTable) -> Estimates:
    return gap(table, true_positive_rate)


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


def _no_ratio(table: GroupTable, base: str | None) -> Fact:
    is_rate = table.subject.scale == "chance"
    return Fact.of("nobody_selected", group=base) if is_rate else Fact.of("not_positive")
