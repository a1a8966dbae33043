"""People as counts of distinct rows, which is all that a test or a score of a graph needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from evenhand.discovery import counting
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import is_nominal

if TYPE_CHECKING:
    import pandas as pd

    from evenhand.model.graph import Knowledge
    from evenhand.model.people import People

MOST_LEVELS = 60_000
SPARE = 8
"""By default, a number with only this many more values than bins is not binned."""
NARROW = 10
"""With this many columns or fewer, each table is merged from one with a column more, and kept."""
SMALL = 256
"""With more columns, only tables of so few cells are kept."""


class ChiSquare(NamedTuple):
    statistic: float
    freedom: int
    strata: int


def bin_count(people: int) -> int:
    """Ten bins for 10,000 people, and more for more, who reveal the dependence within a bin."""
    return max(5, round(10 * (people / 10_000) ** (1 / 4)))


def discretise(column: pd.Series[Any], bins: int, few: int) -> tuple[Ints, int]:
    """Each row's level or quantile bin, and how many there are. A blank is a level, the last.

    A numeric column with no more than `few` values keeps them.
    """
    if is_nominal(column):
        codes = column.cat.codes.to_numpy().astype(np.intp) + 1
        seen = np.bincount(codes, minlength=len(column.cat.categories) + 1) > 0
        order = np.r_[np.argsort(np.asarray(column.cat.categories, dtype=str)) + 1, 0]
        lookup = np.empty(len(seen), np.intp)
        lookup[order] = np.minimum(seen[order].cumsum(), MOST_LEVELS) - 1
        return lookup[codes], min(int(seen.sum()), MOST_LEVELS)
    numbers = column.to_numpy(dtype=float)
    blank = np.isnan(numbers)
    lowest, counts = np.unique(numbers[~blank], return_counts=True)
    if len(lowest) > few:
        middle = (counts.cumsum() - counts / 2) / counts.sum()
        # A value that fills a bin gets its own, such as 0 in a column that is nearly all 0.
        heavy = counts >= counts.sum() / bins
        opens = (np.diff((middle * bins).astype(int)) > 0) | heavy[1:] | heavy[:-1]
        lowest = lowest[np.r_[True, opens]]
    level = np.zeros(len(numbers), np.uint16)
    for edge in lowest[1:]:
        level += numbers >= edge
    level[blank] = len(lowest)
    return level.astype(np.intp), len(lowest) + bool(blank.any())


@dataclass(frozen=True)
class Cells:
    """The graph's columns as levels and bins, each known by its position in `names`.

    A table that holds the outcome leaves out the people whose outcome is blank.

    Parameters
    ----------
    names, sizes, codes, mass, known : The fields below. `Cells.of` makes them from people.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from evenhand import Knowledge, People
    >>> frame = pd.DataFrame({"a": [0.0, 0.0, 1.0, 1.0], "b": [0.0, 0.0, 1.0, 1.0]})
    >>> cells = Cells.of(People(frame, {}, np.ones(4)), Knowledge((("a", "b"),)))
    >>> cells.chi_square(0, 1)
    ChiSquare(statistic=4.0, freedom=1, strata=1)
    """

    names: tuple[str, ...]
    """By tier and then by name, so that no result depends on the order of the columns."""
    sizes: Ints
    codes: counting.CellCodes
    """A row for each column and a column for each person."""
    mass: Floats
    """Each person's weight and, if the weights differ, its square."""
    known: Bools | None
    """Whose outcome, the last column, is not blank; None if nobody's is blank."""
    _tables: dict[tuple[tuple[int, ...], bool], counting.CountTable] = field(
        init=False, default_factory=dict
    )

    @classmethod
    def of(
        cls, people: People, knowledge: Knowledge, bins: int | None = None, coarse: bool = False
    ) -> Cells:
        """Without `bins`, they grow with the people; `coarse` halves them, but not below 4."""
        names, usual = knowledge.nodes, bin_count(len(people))
        bins, few = bins or (max(4, usual // 2) if coarse else usual), bins or usual + SPARE
        codes, sizes = np.empty((len(names), len(people)), np.uint16), np.empty(len(names), np.intp)
        for index, name in enumerate(names):
            codes[index], sizes[index] = discretise(people.frame[name], bins, few)
        known = None
        if knowledge.outcome and people.frame[knowledge.outcome].hasnans:
            known = people.frame[knowledge.outcome].notna().to_numpy()
            sizes[-1] = max(1, sizes[-1] - 1)
            codes[-1, ~known] = 0
        if np.ptp(people.weight) == 0:
            return cls(names, sizes, codes, np.ones((1, len(people))), known)
        # Scaled so that they sum to Kish's effective number of people.
        weight = people.weight * people.weight.sum() / np.square(people.weight).sum()
        return cls(names, sizes, codes, np.stack([weight, weight**2]), known)

    def take(self, chosen: Bools | None) -> Cells:
        """Some of the people, or all, in the same bins and with no tables kept."""
        return replace(self, mass=self.mass if chosen is None else self.mass * chosen)

    def people(self, column: int) -> float:
        """The effective number of people in a table of this column."""
        return float(self._table((column,))[1][0].sum())

    def occupied(self, *columns: int) -> int:
        """How many combinations of these columns' levels occur."""
        return len(self._table(tuple(sorted(columns)))[0].T)

    def chi_square(self, x: int, y: int, given: Sequence[int] = ()) -> ChiSquare:
        """Pearson's test that two columns are independent given others."""
        columns = sorted((*given, x, y))
        table, sizes = self._table(tuple(columns)), self.sizes.take(columns)
        return ChiSquare(*counting.chi_square(*table, sizes, columns.index(x), columns.index(y)))

    def chi_squares(self, tests: Ints) -> Floats:
        """For each row x, y, *given: the fields of `ChiSquare`, and the table's occupied cells."""
        if len(self.names) <= NARROW:
            rows = tests.tolist()
            return np.array(
                [(*self.chi_square(t[0], t[1], t[2:]), self.occupied(*t)) for t in rows]
            )
        found, everything = np.empty((len(tests), 4)), tuple(range(len(self.names)))
        blanks = (self.known is not None) & (tests == everything[-1]).any(axis=1)
        for known in set(blanks.tolist()):
            table = self._table(everything, known)
            found[blanks == known] = counting.chi_squares(
                *table, self.sizes, tests[blanks == known]
            )
        return found

    def log_likelihood(self, column: int, given: Sequence[int] = ()) -> float:
        """Σ log p(column | given) over people, in nats."""
        columns = sorted((*given, column))
        table, sizes = self._table(tuple(columns)), self.sizes.take(columns)
        return counting.log_likelihood(*table, sizes, columns.index(column))

    def _table(self, columns: tuple[int, ...], known: bool | None = None) -> counting.CountTable:
        """The table of some sorted columns; if `known`, of those whose outcome is not blank."""
        everything = range(len(self.names))
        if known is None:
            known = self.known is not None and columns[-1] == everything[-1]
        if table := self._tables.get((columns, known)):
            return table
        narrow, whole = len(everything) <= NARROW, len(columns) == len(everything)
        if whole:
            mass = self.mass * self.known if known and self.known is not None else self.mass
            table = counting.merge(self.codes, mass, self.sizes, np.array(columns))
        else:
            source = tuple(everything)
            if narrow:
                extra = min((c for c in everything if c not in columns), key=self.sizes.item)
                source = tuple(sorted((*columns, extra)))
            places = np.array([source.index(column) for column in columns])
            table = counting.merge(*self._table(source, known), self.sizes.take(source), places)
        if narrow or whole or table[0].shape[1] <= SMALL:
            self._tables[columns, known] = table
        return table
