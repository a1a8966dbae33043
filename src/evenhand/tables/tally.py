"""A table as its different rows, each with the number of rows that are like it.

Tallies of parts add up to the tally of the whole, so a table of any length is read in the memory
of its different rows. A column of amounts may differ in every row. It can be summed instead: rows
are then alike if their amounts lie in one band, and the tally keeps their mean and variance.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.model import limits
from evenhand.model.arrays import Floats, Ints
from evenhand.model.people import Moments
from evenhand.study.data import Data
from evenhand.tables.distinct import factorized
from evenhand.tables.numerals import as_floats
from evenhand.tables.parsing import ColumnParser


@dataclass(frozen=True)
class Summing:
    """How a study lets a column of numbers be summed."""

    points: Sequence[float] = ()
    """The numbers that the study tells apart. Each is a band, and so is what lies between two."""
    log: bool = False

    def bands(self, values: Floats) -> Ints:
        points = np.unique([-np.inf, *self.points, np.inf])
        return points.searchsorted(values, "left") + points.searchsorted(values, "right")


@dataclass(frozen=True)
class Tally:
    cells: pd.DataFrame
    """The first row of each kind, under its row number."""
    repeats: Ints
    """How many rows are of each kind."""
    sums: Mapping[str, Moments] = field(default_factory=dict)
    """The columns that are summed."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Tally":
        """Each row once, with none merged yet."""
        return cls(table, np.broadcast_to(1, len(table)))

    @property
    def by_row(self) -> "pd.Series[int]":
        """The repeats, by row number."""
        return pd.Series(self.repeats, self.cells.index)

    def parser(self, data: Data, separator: str = "") -> ColumnParser:
        """A parser of the cells, whose notes count the rows that they stand for."""
        repeats = self.by_row if self.repeats.max() > 1 else None
        return ColumnParser(data, separator, repeats=repeats)

    def merged(self, summing: Mapping[str, Summing] | None = None) -> "Tally":
        """Merge the rows that are alike. Of the columns in `summing`, numbers are summed."""
        rules = {name: rule for name, rule in (summing or {}).items() if self._holds_numbers(name)}
        values = {name: as_floats(self.cells[name]) for name in rules}
        first, kind = _kinds(
            rules[name].bands(values[name]) if name in rules else factorized(self.cells[name])[0]
            for name in self.cells.columns
        )
        repeats = np.bincount(kind, self.repeats)
        sums = {}
        for name, rule in rules.items():
            own = self.sums.get(name, Moments(np.zeros(1), np.zeros(1)))
            with np.errstate(all="ignore"):  # a blank has no spread, and nor has what is refused
                amounts = np.log(values[name]) if rule.log else values[name]
                above = np.nan_to_num(amounts - amounts[first][kind], copy=False) + own.offset
            offset = np.bincount(kind, self.repeats * above) / repeats
            squares = self.repeats * (own.variance + (above - offset[kind]) ** 2)
            sums[name] = Moments(offset, np.bincount(kind, squares) / repeats)
        return Tally(self.cells.take(first), repeats.astype(np.intp), sums)

    def _holds_numbers(self, name: str) -> bool:
        return is_any_real_numeric_dtype(self.cells[name].dtype)


def tally_parts(parts: Iterable[pd.DataFrame], summing: Mapping[str, Summing], key: str) -> Tally:
    """The tally of all the parts. Amounts are summed only if it would otherwise be too long."""
    tallies: list[Tally] = []
    summed: Mapping[str, Summing] = {}

    def add_up() -> None:
        nonlocal summed
        whole = _joined(tallies).merged(summed)
        if len(whole.cells) > limits.KINDS.most and summing and not summed:
            whole = whole.merged(summed := summing)
        if len(whole.cells) > limits.KINDS.most:
            name = whole.cells.drop(columns=list(whole.sums)).nunique().idxmax()
            raise limits.KINDS.error(key, f", above all because of {name!r}")
        tallies[:] = [whole]

    for part in parts:
        tallies.append(Tally.of(part).merged(summed))
        if sum(len(tally.cells) for tally in tallies) > 1.5 * limits.KINDS.most:
            add_up()
    add_up()
    return tallies[0]


def _joined(tallies: Sequence[Tally]) -> Tally:
    cells = pd.concat([tally.cells for tally in tallies])
    sums = {
        name: Moments(*np.hstack([tally.sums[name] for tally in tallies]))
        for name in tallies[0].sums
    }
    return Tally(cells, np.concatenate([tally.repeats for tally in tallies]), sums)


def _kinds(columns: Iterable[Any]) -> tuple[Ints, Ints]:
    """From columns of codes: the first row of each kind, in order, and each row's kind."""
    key: Any = 0
    size = 1
    for codes in columns:
        levels = int(codes.max(initial=0)) + 2  # a blank has -1
        if size * levels >= 2**62:
            key, size = pd.factorize(key)[0], len(key)
        key, size = np.add(key * levels + np.intp(1), codes, dtype=np.intp), size * levels
    kind = pd.factorize(key)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(kind), prepend=-1)), kind
