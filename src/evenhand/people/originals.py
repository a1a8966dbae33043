"""Read columns as pandas would have given them to whoever trained a model on the same table."""

from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.model.originals import Originals
from evenhand.people.cell_types import CellType
from evenhand.study.data import Data
from evenhand.tables.columns import check_columns
from evenhand.tables.parquet import open_parquet
from evenhand.tables.reading import Source


def read_originals(
    table: pd.DataFrame, typed: pd.DataFrame, source: Source, data: Data
) -> Originals:
    """The cells of `table` behind the rows and columns of `typed`."""
    names = list(typed.columns)
    if source.parquet:
        cells = stored_cells(source.parquet, names)
    elif source.spreadsheet:
        parsed = {n: _inferred(table[n], data, typed[n].dtype == float) for n in names}
        cells = pd.DataFrame(parsed, table.index)
    else:
        cells = table[names]
    return Originals(cells.loc[typed.index], typed)


def stored_cells(parquet: str, names: list[str]) -> pd.DataFrame:
    """Some columns of a Parquet file in its own types, by row number."""
    dataset = open_parquet(Path(parquet))
    positions = check_columns(dataset.schema.names, (("data", name) for name in names))
    stored = dataset.to_table([dataset.schema.names[positions[name]] for name in names])
    cells: pd.DataFrame = stored.rename_columns(names).to_pandas()
    return cells.set_axis(range(1, len(cells) + 1))


def cell_types(originals: Originals, source: Source, data: Data) -> dict[str, CellType]:
    """What `read_originals` made of each column of the study's table."""
    blanked = originals.typed.select_dtypes(float).columns if source.spreadsheet else ()
    return {
        name: CellType.of(cells, tuple(data.missing.get(name, ())) if name in blanked else ())
        for name, cells in ((name, originals.cells[name]) for name in originals.cells.columns)
    }


def _inferred(column: "pd.Series[Any]", data: Data, is_number: bool) -> Any:
    """What `pandas.read_csv` makes of a column. Its distinct cells are enough to tell."""
    positions, distinct = column.factorize()
    lines = pd.DataFrame({"cell": distinct, "end": 0}).to_csv(index=False)
    parsed = pd.read_csv(
        StringIO(lines),
        decimal=data.decimal or ".",
        na_values=list(data.missing.get(str(column.name), ())) if is_number else None,
        low_memory=False,
    )
    return parsed["cell"].array.take(positions)
