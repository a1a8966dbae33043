"""Changes in AUC and in impact ratios between two decisions on the same people.

Each standard error is by the delta method, with the rows of one person taken together.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from evenhand.groups.placements import placements
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.comparators import comparators_under
from evenhand.model.intervals import Z
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import Groups, People
from evenhand.model.subject import Subject
from evenhand.study.data import Data


class PairedChange(NamedTuple):
    before: Floats
    after: Floats
    error: Floats
    """The standard error of after − before."""


def search_rows(people: People, subject: Subject, data: Data) -> Iterator[Measure]:
    """What a search's choice gains and costs, on people who had no part in the search."""
    own, new, plain = subject.unmitigated_scores, subject.scores, subject.unmitigated
    if (
        not (subject.search and subject.search.chosen)
        or own is None
        or new is None
        or plain is None
    ):
        return
    if len(np.unique(people.labels[known := ~np.isnan(people.labels)])) == 2:
        auc = auc_change(people.take(known), own[known], new[known])
        yield _row("auc", float(auc.after - auc.before), float(auc.error))
    for attribute in subject.search.attributes:
        groups = people.groups[attribute]
        sizes = np.bincount(groups.codes + 1, minlength=len(groups.labels) + 1)[1:]
        comparators = comparators_under(sizes.astype(float), data.comparator, data.min_group)
        before, after, error = impact_ratio_changes(
            people, groups, comparators, plain, subject.values
        )
        for code, group in enumerate(groups.labels):
            row = _row("impact_ratio", float(after[code] - before[code]), float(error[code]))
            yield row._replace(attribute=attribute, group=group)


def _row(measure: str, change: float, error: float) -> Measure:
    if np.isnan(change):
        return Measure(f"improvement:{measure}", reason=Fact.of("no_change", measure=measure))
    return Measure(f"improvement:{measure}", change, change - Z * error, change + Z * error)


def auc_change(people: People, before: Floats, after: Floats) -> PairedChange:
    """Of two scores, with the error of DeLong and others (1988). Both outcomes must occur."""
    good = people.labels == 1
    share = people.weight / np.where(good, people.weight @ good, people.weight @ ~good)
    one_cell = np.zeros(len(people), dtype=np.intp)
    placed = np.array([placements(own, people.labels, share, one_cell) for own in (before, after)])
    auc = placed @ (share * good)
    influence = share * (placed[1] - placed[0] - (auc[1] - auc[0]))
    return PairedChange(
        auc[0], auc[1], np.sqrt((np.bincount(_person(people), influence) ** 2).sum())
    )


def impact_ratio_changes(
    people: People, groups: Groups, comparators: Bools, before: Floats, after: Floats
) -> PairedChange:
    """For each group: its rate over the best comparator's, under two sets of chances.

    NaN for an empty group, or where no comparator is selected.
    """
    known, count = groups.codes >= 0, len(groups.labels)
    codes, person = groups.codes[known], _person(people)[known]
    share = people.weight[known] / np.bincount(codes, people.weight[known], count)[codes]
    present, eye = np.bincount(codes, minlength=count) > 0, np.eye(count)
    ratios, slopes, deviations = [], [], []
    for chances in (before[known], after[known]):
        rates = np.bincount(codes, share * chances, count)
        best = np.where(comparators, rates, -1).argmax()
        highest = rates[best] or np.nan
        ratios.append(np.where(present, rates / highest, np.nan))
        slopes.append((eye - np.outer(rates / highest, eye[best])) / highest)
        entries = share * (chances - rates[codes]), (person, codes)
        deviations.append(sparse.csr_array(entries, shape=(len(people), count)))
    both: Any = sparse.hstack(deviations)
    # As in Wilson's interval, the last term keeps a small, uniform group from looking sure.
    floor = np.tile(Z * np.bincount(codes, share**2, count) / 2, 2) ** 2
    covariance, slope = (
        (both.T @ both).toarray() + np.diag(floor),
        np.hstack([-slopes[0], slopes[1]]),
    )
    return PairedChange(
        ratios[0], ratios[1], np.sqrt(((slope @ covariance) * slope).sum(axis=1).clip(0))
    )


def _person(people: People) -> Ints:
    if people.ids is None:
        return np.arange(len(people))
    return np.unique(people.ids, return_inverse=True)[1]
