"""Withhold the figures of groups so small that they would describe individuals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan

import numpy as np

from evenhand.adjusted.adjust import Adjusted
from evenhand.adjusted.regression import INTERCEPT, Coefficient
from evenhand.effects.details import Comparison, Explained
from evenhand.model.catalogue import definition_of
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.results.sums import Compared, Sum, revealing_sums
from evenhand.study.data import Data

KINDS = SMALL, COMPLEMENT = "withheld", "withheld_total"
CLEAR = 0.05
"""A group whose gap has such a p-value is the last to be withheld for another's sake."""
LEVELS = ("mean", "selection_rate")
NO_TOTAL = ("median", "quartile_share:", "heterogeneity", "adjusted_gap", "group_auc", "features_")
"""How the names begin of the measures that give no group's total."""


def withhold(
    rows: Sequence[Measure], measured: Sequence[tuple[Subject, People]], fewest: int
) -> list[Measure]:
    """A group of under `fewest` people keeps its count, and loses every figure about or against it.

    Of an amount, the means and gaps go too from which such a group's total could be worked out.
    `measured` has each subject with its people. This is no formal guarantee of privacy.
    """
    few = {
        (row.subject, row.segment, row.attribute, row.group)
        for row in rows
        if row.measure == "people" and 0 < row.estimate < fewest
    }
    revealing = dict(_revealing(rows, measured, fewest))
    if not few and not any(revealing.values()):
        return list(rows)

    def published(row: Measure) -> Measure:
        entry = definition_of(row.measure)
        if entry and entry.unit == "count":
            return row
        groups = row.group, row.versus or row.group
        if any((row.subject, row.segment, row.attribute, group) in few for group in groups):
            return _blank(row, Fact.of(SMALL, fewest=fewest))
        if row.reason or not (sums := revealing.get(row.subject)):
            return row
        if row.measure == "pooled_gap":
            reveals = Sum("", row.attribute, row.group, pooled=True) in sums
        elif row.attribute or (entry and entry.unit in ("level", "gap")):
            reveals = any(Sum(row.segment, row.attribute, group) in sums for group in groups)
        else:
            return row
        if reveals and not row.measure.startswith(NO_TOTAL):
            return _blank(row, Fact.of(COMPLEMENT, fewest=fewest, row=row))
        return row

    return list(map(published, rows))


def as_measured(row: Measure) -> Measure:
    """The row before it was withheld for another group's sake. Gates judge it, but hide it."""
    own = dict(row.reason.values).get("row") if row.reason else None
    return own if isinstance(own, Measure) else row


def withhold_details(
    adjusted: Adjusted, effects: Explained, rows: Sequence[Measure], data: Data
) -> tuple[Adjusted, Explained]:
    """What the results hold beside the rows, without the groups that the rows withhold.

    A regression's intercept and its terms for the segments give their totals, so where an amount
    is withheld they go too.
    """
    means = [r for r in rows if r.reason and r.reason.kind in KINDS and r.measure in LEVELS]
    amounts = {row.subject for row in means if row.measure == "mean"}
    gone = {(row.subject, row.attribute, row.group) for row in means if not row.segment}
    dividing = {INTERCEPT, *(by.column for by in data.segments)}

    def shown(subject: str, attribute: str, *groups: str) -> bool:
        return all((subject, attribute, group) not in gone for group in groups)

    def terms(subject: str, attribute: str) -> Iterator[Coefficient]:
        for own in adjusted.coefficients[subject, attribute]:
            if own.term == attribute:
                yield from [own] * shown(subject, attribute, own.level, own.versus)
            elif subject not in amounts or own.term not in dividing:
                yield own

    def paths(own: Comparison) -> Comparison:
        pair = own.attribute, own.group, own.reference
        return replace(
            own,
            ranges=tuple(r for r in own.ranges if shown(r.subject, *pair)),
            under_graphs=tuple(g for g in own.under_graphs if shown(g.row.subject, *pair)),
            sensitivity=tuple(s for s in own.sensitivity if shown(s.subject, *pair)),
        )

    attributes = (
        replace(own, comparisons=tuple(map(paths, own.comparisons))) for own in effects.attributes
    )
    return (
        Adjusted(coefficients={key: list(terms(*key)) for key in adjusted.coefficients}),
        replace(effects, measures=(), attributes=tuple(attributes)),
    )


def _revealing(
    rows: Sequence[Measure], measured: Sequence[tuple[Subject, People]], fewest: int
) -> Iterator[tuple[str, set[Sum]]]:
    """The subjects share one order, since a prediction's mean error gives the outcome's mean."""
    amounts = {own.name: (own, people) for own, people in measured if own.scale == "amount"}
    compared = Compared(set(), set())
    for row in rows if amounts else ():
        if row.measure in ("impact_ratio", "parity_difference") and row.subject in amounts:
            compared.bases.add(Sum(row.segment, row.attribute, row.versus))
            if row.p_value <= CLEAR:
                compared.clear.add(Sum(row.segment, row.attribute, row.group))
    for name, (subject, people) in amounts.items():
        if fewest > 1 and (known := ~np.isnan(subject.values)).any():
            own = people if known.all() else people.take(known)
            yield name, revealing_sums(own, fewest, compared)


def _blank(row: Measure, reason: Fact) -> Measure:
    flags = tuple(flag for flag in row.flags if flag.kind == "small_group")
    return row._replace(
        estimate=nan, low=nan, high=nan, p_value=nan, note="", flags=flags, reason=reason
    )
