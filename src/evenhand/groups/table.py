"""One subject's values, sorted into the segments and the groups of one attribute."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evenhand.groups.intervals import Intervals, Means
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.comparators import comparators_under
from evenhand.model.encoding import distinct_rows
from evenhand.model.measure import Fact
from evenhand.model.people import UNKNOWN, Groups, People
from evenhand.model.subject import Subject
from evenhand.study.data import Data


class Estimates(NamedTuple):
    """One measure in every cell of a `GroupTable`; or, if it is pooled, in one row of cells."""

    intervals: Intervals
    rests_on: tuple[Means, ...] = ()
    """If one of these is a mean of nobody, that is why there is no estimate."""
    versus: Ints | None = None
    """The group that the others are compared with, in each segment."""
    undefined: Callable[[int], Fact] | None = None
    """Why else a segment may have no estimate."""
    p_values: Floats | None = None
    flags: tuple[tuple[Fact, Bools], ...] = ()
    """Caveats, each with the cells that it is about."""

    @classmethod
    def none(cls, shape: tuple[int, int], reason: Fact) -> "Estimates":
        return cls(Intervals(*[np.full(shape, np.nan)] * 3), undefined=lambda _: reason)


Rate = Callable[["GroupTable"], Means]
Shared = TypeVar("Shared")


class GroupTable:
    """Its cells have a row for each segment and a column for each group."""

    def __init__(
        self, people: People, subject: Subject, data: Data, groups: Groups, segments: Groups
    ) -> None:
        self.groups, self.segments, self.data = groups, segments, data
        self.shape = len(segments.labels), len(groups.labels)
        counted = (
            ~np.isnan(subject.values) & (groups.codes != UNKNOWN) & (segments.codes != UNKNOWN)
        )
        self.counted = counted
        self.cell = (segments.codes * self.shape[1] + groups.codes)[counted]
        self.subject, self.weight = subject.among(counted), people.weight[counted]
        self.values = self.subject.values
        self.truth = (
            np.full(len(self.cell), np.nan) if people.outcome is None else people.outcome[counted]
        )
        self.ids = None if people.ids is None else people.ids[counted]
        self.count = None if people.count is None else people.count[counted]
        self.reference = np.full(self.shape[0], groups.reference)
        self._rates: dict[object, Any] = {}

    def __getitem__(self, rate: Callable[["GroupTable"], Shared]) -> Shared:
        """A rate, or anything else that formulas share, computed once."""
        if rate not in self._rates:
            self._rates[rate] = rate(self)
        shared: Shared = self._rates[rate]
        return shared

    @cached_property
    def people(self) -> Floats:
        """How many different people each cell has."""
        return self.squares(np.ones(len(self.cell)), power=0)

    @cached_property
    def comparators(self) -> Bools:
        """The groups that may set the impact ratios. A withheld group never does."""
        return comparators_under(self.people, self.data.comparator, self.data.min_group)

    @cached_property
    def each_weight(self) -> Floats:
        """The weight of one of a row's people. `weight` is that of them all."""
        return self.weight if self.count is None else np.asarray(self.weight / self.count)

    def total(self, terms: Floats, cell: Ints | None = None) -> Floats:
        totals = np.bincount(
            self.cell if cell is None else cell, terms, self.shape[0] * self.shape[1]
        )
        return totals.astype(np.float64).reshape(self.shape)

    def squares(self, terms: Floats, power: int = 2) -> Floats:
        """Each cell's sum of its people's squared terms.

        A row's term is shared equally among its people, and one person's rows are added up.
        """
        if self.count is not None:
            return self.total(self.count * (terms / self.count) ** power)
        if self.ids is None:
            return self.total(terms**power)
        first, person = self._persons
        return self.total(np.float_power(np.bincount(person, terms), power), self.cell[first])

    def mean(
        self,
        values: Floats,
        among: Floats | float = 1,
        if_empty: str = "nobody",
        within: Floats | None = None,
    ) -> Means:
        """The weighted mean in each cell. `among` multiplies the weights, and NaN counts as 0.

        `within` is the variance among the people of a row, if their values differ.
        """
        values, weight = np.nan_to_num(values), self.weight * np.nan_to_num(among)
        mass, squares = self.total(weight), self.squares(weight)
        mean = self.total(weight * values) / mass
        # A second pass takes out the rounding, so that equal amounts have equal means.
        mean += self.total(weight * (values - np.nan_to_num(mean).ravel()[self.cell])) / mass
        deviations = values - np.nan_to_num(mean).ravel()[self.cell]
        variance = self.squares(weight * deviations) / squares
        if within is not None:
            variance += self.squares(weight * np.sqrt(within)) / squares
        return Means(mean, np.nan_to_num(mass**2 / squares), variance, self.subject.scale, if_empty)

    @cached_property
    def _persons(self) -> tuple[Ints, Ints]:
        return distinct_rows((self.ids, self.cell), len(self.cell))
