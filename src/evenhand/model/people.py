"""The people whom a study is about, as every plugin and measure sees them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.errors import StudyError
from evenhand.model.originals import Originals

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = -1
"""The code of a person whose group is blank."""


@dataclass(frozen=True)
class Groups:
    """One protected attribute: its groups, and each person's.

    Parameters
    ----------
    labels : The names of the groups.
    codes : Each person's group, as a position in `labels`, or `UNKNOWN`.
    reference : The position of the group that the others are compared with.
    columns : The column behind it, or several for an intersection.

    Examples
    --------
    >>> Groups(("Female", "Male"), np.array([0, 1, UNKNOWN]), 1, ("sex",)).compared
    [0]
    """

    labels: tuple[str, ...]
    codes: Ints
    reference: int
    columns: tuple[str, ...]

    @property
    def compared(self) -> list[int]:
        """The codes of the groups that are compared with the reference."""
        return [code for code in range(len(self.labels)) if code != self.reference]

    def take(self, positions: Ints) -> Groups:
        return replace(self, codes=self.codes[positions])


@dataclass(frozen=True)
class GroupProbabilities:
    """A protected attribute that is known only as each person's probability of each group."""

    labels: tuple[str, ...]
    values: Floats
    """A row for each person, which sums to 1; or to 0, if nothing is known of them."""
    reference: int

    @property
    def known(self) -> Groups:
        """Who is in the attribute's measures at all: they get the reference's code."""
        codes = np.where(self.values.any(axis=1), self.reference, UNKNOWN)
        return Groups(self.labels, codes, self.reference, ())

    def take(self, positions: Ints) -> GroupProbabilities:
        return replace(self, values=self.values[positions])


class Moments(NamedTuple):
    """What is known of a column's amounts, or of their logs, among the people of each row."""

    offset: Floats
    """Their mean, less the amount of the first of them, which is the row's cell."""
    variance: Floats

    def take(self, positions: Ints) -> Moments:
        return Moments(self.offset[positions], self.variance[positions])


@dataclass(frozen=True)
class People:
    """The people of a study. For a plugin, a row with a count is repeated that many times.

    Parameters
    ----------
    frame : The study's columns, without the outcome, indexed by row number. Each is float64 or a
        category of strings, with NaN for a blank.
    groups : The `Groups` of each protected column and intersection, by name.
    weight : Survey weights, all positive; ones if the study has none.
    outcome : 1 where favourable and 0 where not, or an amount. NaN where it is blank.
    features : The study's `data.features`.
    segments : The segments that `data.by` makes, if any.
    ids : With `data.id`, a 64-bit hash of each row's id. Rows of one person share it.
    originals : The columns of pretrained models, in the table's own types.
    min_group : The study's `data.min_group`. A check describes no fewer people than this.
    probabilities : The attributes known only as probabilities, which are not in `groups`. Each has
        `labels`, `reference`, and `values` with a row for each person.
    count, sums : Where a study needs only counts and sums, how many like people a row stands for,
        whose weights are added up; and the columns in which they differ. Plugins never get these.

    Examples
    --------
    >>> people = People(sample_table(4)[["age"]], {}, np.ones(4), np.array([1.0, 0, 0, 1]))
    >>> len(people.take(people.labels == 1))
    2
    """

    frame: pd.DataFrame
    groups: Mapping[str, Groups]
    weight: Floats
    outcome: Floats | None = None
    features: tuple[str, ...] = ()
    segments: Groups | None = None
    ids: Ints | None = None
    min_group: int = 1
    originals: Originals | None = None
    probabilities: Mapping[str, GroupProbabilities] = field(default_factory=dict)
    count: Floats | None = None
    sums: Mapping[str, Moments] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.weight)

    def headcount(self, rows: Bools | None = None) -> int:
        """How many people all the rows stand for, or those where this mask is true."""
        counts = np.broadcast_to(1, len(self)) if self.count is None else self.count
        return int(counts.sum(where=True if rows is None else rows))

    @property
    def labels(self) -> Floats:
        """The outcome, for code that cannot do without one."""
        if self.outcome is None:
            raise StudyError("there is no outcome to read here")
        return self.outcome

    def take(self, rows: Bools | Ints) -> People:
        """The people at these positions, or where this mask is true."""
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
        return replace(
            self,
            frame=self.frame.take(positions),
            groups={name: own.take(positions) for name, own in self.groups.items()},
            probabilities={name: own.take(positions) for name, own in self.probabilities.items()},
            weight=self.weight[positions],
            outcome=None if self.outcome is None else self.outcome[positions],
            segments=self.segments and self.segments.take(positions),
            ids=None if self.ids is None else self.ids[positions],
            originals=self.originals and self.originals.take(positions),
            count=None if self.count is None else self.count[positions],
            sums={name: own.take(positions) for name, own in self.sums.items()},
        )

    def without_outcome(self) -> People:
        return replace(self, outcome=None)
