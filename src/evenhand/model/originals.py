"""Columns as the table has them, for a model that was trained outside the study."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.model.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Originals:
    """Some people's cells in their own types and spellings, beside the same cells as typed."""

    cells: pd.DataFrame
    typed: pd.DataFrame

    def take(self, positions: Ints) -> Originals:
        return Originals(self.cells.take(positions), self.typed.take(positions))

    def examples(self, name: str) -> pd.Series[Any]:
        """An original cell for each typed value of a column. Plain numbers need none."""
        typed, cells = self.typed[name], self.cells[name]
        if typed.dtype == float and cells.dtype.kind in "iuf":
            return cells.iloc[:0].reset_index(drop=True)
        first = ~typed.duplicated().to_numpy()
        return cells[first].set_axis(typed[first].to_numpy(object))

    def restored(self, column: pd.Series[Any], examples: pd.Series[Any]) -> pd.Series[Any]:
        """A typed column in its original form. A value that a mitigation changed stays changed.

        A label that has no example, such as one that hides the column, takes the first.
        """
        import pandas as pd

        name = str(column.name)  # a new table may lack a column that the policy hides
        both = self.typed, self.cells
        typed, cells = (own[name] if name in own else pd.Series(np.nan, own.index) for own in both)
        if column.equals(typed):
            return cells
        now, before = column.to_numpy(object), typed.to_numpy(object)
        if len(examples):
            changed = examples.to_numpy(object)[examples.index.get_indexer(pd.Index(now)).clip(0)]
        else:
            changed = now
        same = (now == before) | (column.isna().to_numpy() & typed.isna().to_numpy())
        values = pd.Series(np.where(same, cells.to_numpy(object), changed), cells.index)
        return values.astype(examples.dtype if len(examples) else float)
