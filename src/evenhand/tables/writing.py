"""Write a user's table back with more columns, and every one of their cells as it was."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.model.errors import StudyError, listing
from evenhand.tables.parquet import is_parquet, open_parquet

FORMULA = re.compile(r"\s*[=+\-@]")
INERT = re.compile(
    r"\s*(=|[+\-][\d\s().,/%-]*([eE][+-]?\d+|(x|ext\.?) ?\d+)?|[+\-@][^\W\d]*)\s*", re.IGNORECASE
)
"""It begins as a formula does, but is a number, a telephone number or one bare word."""


def with_columns(path: Path, table: pd.DataFrame, added: pd.DataFrame) -> pa.Table:
    """The rows that `read_table` gave of a file, followed by the added columns."""
    if is_parquet(path):
        whole = open_parquet(path).to_table().take(table.index.to_numpy() - 1)
    else:
        texts = [pa.array(cells.astype("str"), pa.large_string()) for _, cells in table.items()]
        whole = pa.table(texts, names=list(table.columns))
    names = whole.column_names
    for name, values in added.items():
        spare = f"{name} (input)"
        while spare in names:
            spare += " (input)"
        if name in names:
            names = [spare if own == name else own for own in names]
            whole = whole.rename_columns(names)
        whole, names = whole.append_column(name, pa.array(values)), [*names, name]
    return whole


def parquet_bytes(table: pa.Table) -> bytes:
    names = pd.Index(table.column_names)
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()].unique())
        raise StudyError(f"Parquet cannot hold two columns named {repeated}. Write a .csv", "--out")
    pq.write_table(table, sink := pa.BufferOutputStream())
    return bytes(sink.getvalue())


def csv_bytes(table: pa.Table) -> bytes:
    """Only a cell that a spreadsheet would run gains an apostrophe."""
    frame = pd.DataFrame({place: _texts(column) for place, column in enumerate(table.columns)})
    header = list(map(_guarded, table.column_names))
    return frame.to_csv(index=False, header=header, lineterminator="\n").encode()


def _texts(column: pa.ChunkedArray) -> list[str]:
    values = column.cast(pa.string()) if pa.types.is_float32(column.type) else column
    return ["" if value is None else _guarded(str(value)) for value in values.to_pylist()]


def _guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not INERT.fullmatch(text) else text
