"""Rows of a table as text, of which a column is made only if somebody asks for it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv


@dataclass
class Block:
    """Columns go by position. The index is the row's number as a spreadsheet shows it."""

    cells: pd.DataFrame
    """At least the columns that were asked for."""
    read_whole: Callable[[], pd.DataFrame] | None = None
    """How to get every column, if `cells` lacks some."""
    was_widened: bool = False

    @cached_property
    def whole(self) -> pd.DataFrame:
        self.was_widened = True
        return self.read_whole().set_axis(self.cells.index) if self.read_whole else self.cells


def split_rows(
    text: bytes, separator: str, width: int, positions: Iterable[int]
) -> tuple[pd.DataFrame, list[Any]]:
    """These columns of the rows that have `width` cells; and the other rows, counted from 1."""
    if not text.isascii():
        text.decode()  # which refuses bad bytes in any column
    names, positions = [str(position) for position in range(width)], list(positions)
    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(
            use_threads=False,  # so that a ragged row's number is known
            block_size=len(text) + 1,
            column_names=names,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            include_columns=[names[position] for position in positions],
            check_utf8=False,
        ),
    )
    return table.combine_chunks().to_pandas(use_threads=False).set_axis(positions, axis=1), ragged
