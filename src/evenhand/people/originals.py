"""Read columns as pandas would have given them to whoever trained a model on the same table."""

from collections.abc import Collection
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.model.originals import Originals
from evenhand.study.data import Data
from evenhand.tables.columns import check_columns
from evenhand.tables.parquet import open_parquet
from evenhand.tables.reading import Source


def read_originals(
    table: pd.DataFrame,
    typed: pd.DataFrame,
    source: Source,
    data: Data,
    texts: Collection[str] = (),
) -> Originals:
    """The cells of `table` behind the rows and columns of `typed`.

    `texts` are the columns that stay text in a text file, even if all their cells are numbers.
    """
    names = list(typed.columns)
    if source.parquet:
        dataset = open_parquet(Path(source.parquet))
        positions = check_columns(dataset.schema.names, (("data", name) for name in names))
        stored = dataset.to_table([dataset.schema.names[positions[name]] for name in names])
        cells = stored.rename_columns(names).to_pandas().set_axis(range(1, len(stored) + 1))
    elif source.spreadsheet:
        parsed = {n: _inferred(table[n], data, n in texts, typed[n].dtype == float) for n in names}
        cells = pd.DataFrame(parsed, table.index)
    else:
        cells = table[names]
    return Originals(cells.loc[typed.index], typed)


def _inferred(column: "pd.Series[Any]", data: Data, is_text: bool, is_number: bool) -> Any:
    """What `pandas.read_csv` makes of a column. Its distinct cells are enough to tell."""
    positions, distinct = column.factorize()
    lines = pd.DataFrame({"cell": distinct, "end": 0}).to_csv(index=False)
    parsed = pd.read_csv(
        StringIO(lines),
        dtype="str" if is_text else None,
        decimal=data.decimal or ".",
        na_values=list(data.missing.get(str(column.name), ())) if is_number else None,
        low_memory=False,
    )
    return parsed["cell"].array.take(positions)
