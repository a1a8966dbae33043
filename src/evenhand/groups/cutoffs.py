"""Each group's impact ratio, had a score been cut anywhere else."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.groups.table import GroupTable
from evenhand.model.people import Groups, People
from evenhand.model.subject import Subject
from evenhand.study.data import Data

CUTOFFS = 100
FEWEST = 30
"""A smaller group has no curve, which would tell where each of its people ranks."""


@dataclass(frozen=True)
class CutoffCurves:
    subject: str
    attribute: str
    shares: tuple[float, ...]
    """The share of the people that each cut-off selects. There is one at each percentile."""
    ratios: Mapping[str, tuple[float, ...]]
    """By group, its impact ratio at each cut-off."""


def cutoff_curves(people: People, subject: Subject, data: Data) -> Iterator[CutoffCurves]:
    if subject.scores is None or people.sums:
        return
    everyone = Groups(("",), np.zeros(len(people), dtype=np.intp), 0, ())
    for attribute in filter(people.groups.__contains__, data.protected):
        table = GroupTable(people, subject, data, people.groups[attribute], everyone)
        shown = np.flatnonzero(table.people[0] >= max(FEWEST, data.min_group))
        if len(shown) < 2 or not table.comparators.any():
            continue
        assert table.subject.scores is not None
        demerit, levels = -table.subject.scores, np.arange(1, CUTOFFS) / CUTOFFS
        cuts = np.unique(np.quantile(demerit, levels, weights=table.weight, method="inverted_cdf"))
        band, groups = np.searchsorted(cuts, demerit), table.shape[1]
        mass = np.bincount(band * groups + table.cell, table.weight, (len(cuts) + 1) * groups)
        selected = mass.reshape(-1, groups).cumsum(axis=0)
        counts = np.bincount(band, table.count, len(selected)).cumsum()
        kept = (counts >= FEWEST) & (counts < counts[-1])
        with np.errstate(all="ignore"):
            rates = selected[kept] / selected[-1]
            ratios = rates / rates[:, table.comparators[0]].max(axis=1, keepdims=True)
        if kept.any():
            yield CutoffCurves(
                subject.name,
                attribute,
                tuple((selected[kept].sum(axis=1) / selected[-1].sum()).tolist()),
                {table.groups.labels[code]: tuple(ratios[:, code].tolist()) for code in shown},
            )
