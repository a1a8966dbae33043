"""What a mitigation does to a model's parity and accuracy, with intervals for the same people."""

from collections.abc import Iterator
from itertools import product
from math import sqrt

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.model.intervals import Interval, Z
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import People
from evenhand.model.subject import Subject

BeforeAndAfter = tuple[Floats, Floats]
"""A value before and after the mitigation, and the covariance of the two."""


def improvements(people: People, subject: Subject, truth: Floats | None) -> Iterator[Measure]:
    if subject.unmitigated is None:
        return
    chances = np.nan_to_num(np.stack([subject.unmitigated, subject.values]))
    weight = people.weight * ~np.isnan(subject.values)
    weights = {"disparate_impact": weight}
    if truth is not None:
        weights["equal_opportunity_difference"] = weight * np.nan_to_num(truth)
        yield from _accuracy(chances, weight * ~np.isnan(truth), np.nan_to_num(truth), people.ids)
    for (attribute, groups), (measure, weight) in product(people.groups.items(), weights.items()):
        rates = _paired_rates(chances, weight, groups.codes, len(groups.labels), people.ids)
        reference = rates[groups.reference]
        for code in groups.compared:
            row = Measure(f"improvement:{measure}", attribute=attribute, group=groups.labels[code])
            row = row._replace(versus=groups.labels[groups.reference])
            gap = _gap(rates[code], reference, as_ratio=measure == "disparate_impact")
            if gap is None:
                yield row._replace(reason=Fact.of("no_change", measure=measure))
            else:
                yield row._replace(**_nearer_to_zero(*gap)._asdict())


def _accuracy(
    chances: Floats, weight: Floats, truth: Floats, ids: Ints | None
) -> Iterator[Measure]:
    right = chances * truth + (1 - chances) * (1 - truth)
    for mean, covariance in filter(
        None, _paired_rates(right, weight, np.zeros(len(truth), int), 1, ids)
    ):
        change, half = mean[1] - mean[0], Z * sqrt(covariance.trace() - 2 * covariance[0, 1])
        yield Measure("improvement:accuracy", change, change - half, change + half)


def _paired_rates(
    chances: Floats, weight: Floats, codes: Ints, groups: int, ids: Ints | None
) -> list[BeforeAndAfter | None]:
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(groups + 1))
    rates: list[BeforeAndAfter | None] = []
    for rows in np.split(order, starts)[1:-1]:
        if not (mass := weight[rows].sum()):
            rates.append(None)
            continue
        share = weight[rows] / mass
        mean = chances[:, rows] @ share
        deviations = (chances[:, rows] - mean[:, None]) * share
        if ids is not None:  # the rows of one person count as one
            person = np.unique(ids[rows], return_inverse=True)[1]
            share = np.bincount(person, share).astype(np.float64)
            deviations = np.stack([np.bincount(person, own) for own in deviations])
        # As in Wilson's interval, the last term keeps a small, uniform group from looking sure.
        rates.append((mean, deviations @ deviations.T + np.eye(2) * (Z * (share @ share) / 2) ** 2))
    return rates


def _gap(
    group: BeforeAndAfter | None, reference: BeforeAndAfter | None, as_ratio: bool
) -> BeforeAndAfter | None:
    """The signed distance from parity, by the delta method."""
    if group is None or reference is None or (as_ratio and not reference[0].all()):
        return None
    if not as_ratio:
        return group[0] - reference[0], group[1] + reference[1]
    ratio = group[0] / reference[0]
    covariance = group[1] + np.outer(ratio, ratio) * reference[1]
    return ratio - 1, covariance / np.outer(reference[0], reference[0])


def _nearer_to_zero(gap: Floats, covariance: Floats) -> Interval:
    """|before| − |after|. Where a gap's sign is in doubt, the interval covers both signs."""
    error = np.sqrt(covariance.diagonal())
    signs = [[s for s in (1, -1) if s * g > -Z * e] for g, e in zip(gap, error, strict=True)]
    ends = []
    for first, second in product(*signs):
        contrast = np.array([first, -second])
        half = Z * sqrt(contrast @ covariance @ contrast)
        ends += [contrast @ gap - half, contrast @ gap + half]
    before, after = abs(gap) + Z * error  # nothing can gain more than there was to gain
    low, high = max(min(ends), -after), min(max(ends), before)
    return Interval(float(abs(gap[0]) - abs(gap[1])), float(low), float(high))
