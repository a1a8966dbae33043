"""Each group's rate or mean, and the gaps and ratios between them."""

import numpy as np

from evenhand.groups.formulas.base import formula, gap, level
from evenhand.groups.intervals import Intervals, Means, difference, ratio
from evenhand.groups.significance import p_values
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats
from evenhand.model.measure import Fact

MARKED_GAP = 0.05
"""The gap in mean pay within a category of workers that the EU's Directive 2023/970 asks about."""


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
    rivals = candidates.sum(axis=1, keepdims=True) - candidates
    jointly, adverse = means.intervals(rivals), np.fmax if lower else np.fmin
    low = high = np.where(candidates, 1, np.nan)
    for code in np.flatnonzero(candidates.any(axis=0)):
        rival = means.of(np.full(len(best), code))
        is_rival = candidates[:, [code]] & (np.arange(table.shape[1]) != code)
        # The low end exists even if nobody in the rival group is selected.
        base = rival.value if table.subject.log else rival.value.clip(1e-300)
        single = _ratio(table, own, rival.intervals()._replace(estimate=base))
        joint = _ratio(table, jointly, rival.intervals(rivals))
        low = np.where(is_rival, adverse(low, (joint if lower else single).low), low)
        high = np.where(is_rival, adverse(high, (single if lower else joint).high), high)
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


def _ratio(table: GroupTable, a: Intervals, b: Intervals) -> Intervals:
    """Of two means. For logs it is that of the geometric means."""
    return Intervals(*np.exp(difference(a, b))) if table.subject.log else ratio(a, b)


def _change(table: GroupTable) -> Floats:
    assert table.subject.unmitigated is not None
    return table.values - table.subject.unmitigated


def _no_ratio(table: GroupTable, base: str) -> Fact:
    is_rate = table.subject.scale == "chance"
    return Fact.of("nobody_selected", group=base) if is_rate else Fact.of("not_positive")
