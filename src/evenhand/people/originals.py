"""Read columns as pandas would have given them to whoever trained a model on the same table."""

from collections.abc import Mapping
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
    table: pd.DataFrame,
    typed: pd.DataFrame,
    source: Source,
    data: Data,
    audited: Mapping[str, CellType] | None = None,
) -> Originals:
    """The cells of `table` behind the rows and columns of `typed`.

    New people's cells take the `audited` types. Nothing is inferred from their table.
    """
    names = list(typed.columns)
    if source.parquet:
        dataset = open_parquet(Path(source.parquet))
        positions = check_columns(dataset.schema.names, (("data", name) for name in names))
        stored = dataset.to_table([dataset.schema.names[positions[name]] for name in names])
        cells = stored.rename_columns(names).to_pandas().set_axis(range(1, len(stored) + 1))
    elif source.spreadsheet and not audited:
        parsed = {n: _inferred(table[n], data, typed[n].dtype == float) for n in names}
        cells = pd.DataFrame(parsed, table.index)
    else:
        cells = table[names]
    cells = cells.loc[typed.index]
    if audited:
        written = source.spreadsheet, data.decimal or "."
        cells = pd.DataFrame({n: audited[n].cast(cells[n], *written) for n in names})
    return Originals(cells, typed)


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
