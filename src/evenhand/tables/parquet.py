"""Parquet: one file, or a folder of parts such as Spark writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from evenhand.model.errors import StudyError
from evenhand.runtime.files import contents

SUFFIXES = (".parquet", ".pq")
BATCH = 1_000_000


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in SUFFIXES


def open_parquet(path: Path) -> Any:
    """An Arrow dataset. Parts follow their names' order, and a folder `site=Leeds` is a column."""
    from pyarrow.dataset import dataset

    if not path.is_dir():
        return dataset(path, format="parquet")
    parts = [
        str(file)
        for file in contents(path)
        if file.suffix.lower() in SUFFIXES
        and not any(name[0] == "_" and "=" not in name for name in file.relative_to(path).parts)
    ]
    if not parts:
        raise StudyError(f"{path} is a folder, and has no .parquet files. Name the table's file")
    layout = {"format": "parquet", "partitioning": "hive", "partition_base_dir": str(path)}
    found = dataset(parts, **layout)
    # Arrow would take the first part's columns and types for those of all.
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    return dataset(parts, pa.unify_schemas(schemas, promote_options="permissive"), **layout)


def read_column(table: Any, name: str) -> "pd.Series[Any]":
    values = as_series(table.to_table([name]).column(0))
    is_whole = values.dtype.kind == "i"  # most such columns fit an eighth of the memory
    return pd.to_numeric(values, downcast="integer") if is_whole else values


def read_batches(table: Any, names: list[str]) -> Iterator[pa.Table]:
    """These columns, in order, about `BATCH` rows at a time."""
    from pyarrow.dataset import ParquetFragmentScanOptions

    options = ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True)
    batches: list[pa.RecordBatch] = []
    rows = 0
    for part in table.get_fragments():
        for group in part.split_by_row_group():  # one at a time, or Arrow reads far ahead
            for batch in group.to_batches(table.schema, names, fragment_scan_options=options):
                batches.append(batch)
                if (rows := rows + len(batch)) >= BATCH:
                    yield pa.Table.from_batches(batches)
                    batches, rows = [], 0
    if rows:
        yield pa.Table.from_batches(batches)


def as_series(column: pa.ChunkedArray, is_amount: bool = False) -> "pd.Series[Any]":
    if is_amount and pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # by its digits, to round correctly
    is_flat = not pa.types.is_nested(column.type)
    values: pd.Series[Any] = column.to_pandas(strings_to_categorical=is_flat)
    return values
