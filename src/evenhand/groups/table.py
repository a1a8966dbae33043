"""One subject's values, sorted into the groups of one attribute."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.groups.intervals import Intervals, Means
from evenhand.model.arrays import Floats, Ints
from evenhand.model.measure import Fact
from evenhand.model.people import Groups
from evenhand.model.subject import Subject


class Estimates(NamedTuple):
    """One measure in every cell of a `GroupTable`."""

    intervals: Intervals
    rests_on: tuple[Means, ...] = ()
    """If one of these is a mean of nobody, that is why there is no estimate."""
    versus: Ints | None = None
    """The group that the others are compared with, in each segment."""
    undefined: Callable[[int], Fact] | None = None
    """Why else a segment may have no estimate."""


Rate = Callable[["GroupTable"], Means]


class GroupTable:
    """Its cells have a row for each segment and a column for each group.

    `truth` is the 0/1 outcome that the subject is judged against, if there is one.
    """

    def __init__(
        self, subject: Subject, weight: Floats, truth: Floats | None, groups: Groups
    ) -> None:
        self.subject, self.groups, self.shape = subject, groups, (1, len(groups.labels))
        rows = np.flatnonzero(~np.isnan(subject.values) & (groups.codes >= 0))
        self.cell, self.values, self.weight = groups.codes[rows], subject.values[rows], weight[rows]
        self.truth = np.full(len(rows), np.nan) if truth is None else truth[rows]
        self.unmitigated = self.values if subject.unmitigated is None else subject.unmitigated[rows]
        self.reference = np.full(self.shape[0], groups.reference)
        self._rates: dict[Rate, Means] = {}

    def __getitem__(self, rate: Rate) -> Means:
        if rate not in self._rates:
            self._rates[rate] = rate(self)
        return self._rates[rate]

    @cached_property
    def people(self) -> Floats:
        return self.total(None)

    def total(self, terms: Floats | None) -> Floats:
        totals = np.bincount(self.cell, terms, self.shape[0] * self.shape[1])
        return totals.astype(np.float64).reshape(self.shape)

    def mean(self, values: Floats, among: Floats | float = 1, if_empty: str = "nobody") -> Means:
        """The weighted mean in each cell. `among` multiplies the weights, and NaN counts as 0."""
        values, weight = np.nan_to_num(values), self.weight * np.nan_to_num(among)
        mass, squares = self.total(weight), self.total(weight**2)
        mean = self.total(weight * values) / mass
        deviations = values - np.nan_to_num(mean).ravel()[self.cell]
        variance = self.total((weight * deviations) ** 2) / squares
        return Means(mean, np.nan_to_num(mass**2 / squares), variance, self.subject.scale, if_empty)
