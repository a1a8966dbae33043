"""Each group's rate or mean, and the gaps and ratios between them."""

from typing import Any

import numpy as np

from evenhand.groups.formulas.base import formula, gap, level
from evenhand.groups.intervals import Intervals, Means, difference, ratio
from evenhand.groups.significance import p_values
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats
from evenhand.model.measure import Fact

MARKED_GAP = 0.05
"""The gap in mean pay within a category of workers that the EU's Directive 2023/970 asks about."""

PAIRS = 50_000
"""About how many pairs of a cell and a rival are compared at a time."""


@formula
def people(table: GroupTable) -> Estimates:
    counts, flag = Intervals(*[table.people] * 3), Fact("possible_comparator")
    return Estimates(counts, flags=((flag, table.comparators),))


@formula
def selection_rate(table: GroupTable) -> Means:
    return table[level]


@formula
def mean(table: GroupTable) -> Means:
    return table[level]


@formula
def share_gained(table: GroupTable) -> Means:
    return table.mean(_change(table).clip(0))


@formula
def share_lost(table: GroupTable) -> Means:
    return table.mean((-_change(table)).clip(0))


@formula
def parity_difference(table: GroupTable) -> Estimates:
    gaps = gap(table, level, tested=True)
    if table.subject.scale == "chance" or not table.segments.columns:
        return gaps
    size, reference = gaps.intervals.estimate, table[level].of(table.reference).value
    share = abs(np.expm1(size) if table.subject.log else size / reference)
    wide = Fact.of("wide_gap", share=MARKED_GAP), share.round(12) >= MARKED_GAP
    return gaps._replace(flags=(wide,))


@formula
def disparate_impact(table: GroupTable) -> Estimates:
    means, reference = table[level], table.groups.labels[table.groups.reference]
    ratios = _ratio(table, means.intervals(), means.of(table.reference).intervals())
    return Estimates(ratios, (means,), table.reference, lambda _: _no_ratio(table, reference))


@formula
def impact_ratio(table: GroupTable) -> Estimates:
    """Against the best-off of the possible comparators.

    The interval allows that another of them may truly be the best. The ratio is then the most
    adverse of several, so its favourable end must hold for all of them at once.
    """
    means, candidates = table[level], table.comparators
    lower = table.subject.better == "lower"
    best = np.where(candidates, -means.value if lower else means.value, -np.inf).argmax(axis=1)
    own, comparator = means.intervals(), means.of(best)
    low, high = _against_rivals(table)
    compared = candidates.any(axis=1) & ((table.people > 0).sum(axis=1) > 1)
    estimate = np.where(
        compared[:, None], _ratio(table, own, comparator.intervals()).estimate, np.nan
    )

    def undefined(segment: int) -> Fact:
        return (
            _no_ratio(table, table.groups.labels[best[segment]])
            if compared[segment]
            else Fact("alone")
        )

    tests = np.where(
        np.arange(table.shape[1]) == best[:, None], np.nan, p_values(means, comparator)
    )
    return Estimates(Intervals(estimate, low, high), (means,), best, undefined, tests)


def _against_rivals(table: GroupTable) -> tuple[Floats, Floats]:
    """The ends of each cell's most adverse ratio to any other possible comparator.

    Arrays here have three axes: the segments, the groups, and a batch of their rivals.
    """
    means, candidates = table[level], table.comparators
    lower = table.subject.better == "lower"
    adverse, count = np.fmax if lower else np.fmin, candidates.sum(axis=1, keepdims=True)
    own, among_others, among_all = (means.intervals(n) for n in (1, count - 1, count))
    # The low end exists even if nobody in the rival group is selected.
    bases = own._replace(estimate=means.value if table.subject.log else means.value.clip(1e-300))

    def across(found: Intervals, index: Any) -> Intervals:
        return Intervals(*(end[index] for end in found))

    def jointly(index: Any) -> Intervals:
        ends = zip(across(among_others, index), across(among_all, index), strict=True)
        return Intervals(*(np.where(candidates[..., None], *both) for both in ends))

    low = high = np.where(candidates, 1, np.nan)
    codes, batch = np.flatnonzero(candidates.any(axis=0)), max(1, PAIRS // max(low.size, 1))
    for start in range(0, len(codes), batch):
        some = codes[start : start + batch]
        groups, rivals = np.s_[..., None], np.s_[:, None, some]
        is_rival = candidates[rivals] & (np.arange(table.shape[1])[:, None] != some)
        single = _ratio(table, across(own, groups), across(bases, rivals))
        joint = _ratio(table, jointly(groups), jointly(rivals))
        lows, highs = (joint.low, single.high) if lower else (single.low, joint.high)
        low = adverse(low, adverse.reduce(np.where(is_rival, lows, np.nan), axis=2))
        high = adverse(high, adverse.reduce(np.where(is_rival, highs, np.nan), axis=2))
    return low, high


def _ratio(table: GroupTable, a: Intervals, b: Intervals) -> Intervals:
    """Of two means. For logs it is that of the geometric means."""
    return Intervals(*np.exp(difference(a, b))) if table.subject.log else ratio(a, b)


def _change(table: GroupTable) -> Floats:
    assert table.subject.unmitigated is not None
    return table.values - table.subject.unmitigated


def _no_ratio(table: GroupTable, base: str) -> Fact:
    is_rate = table.subject.scale == "chance"
    return Fact.of("nobody_selected", group=base) if is_rate else Fact.of("not_positive")
