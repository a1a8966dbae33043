"""Parquet: one file, or a folder of parts such as Spark writes."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from evenhand.model.errors import StudyError
from evenhand.runtime.files import contents

SUFFIXES = (".parquet", ".pq")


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
    column = table.to_table([name]).column(0)
    is_flat = not pa.types.is_nested(column.type)
    values: pd.Series[Any] = column.to_pandas(strings_to_categorical=is_flat)
    is_whole = values.dtype.kind == "i"  # most such columns fit an eighth of the memory
    return pd.to_numeric(values, downcast="integer") if is_whole else values
