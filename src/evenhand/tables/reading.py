"""Read a table from a file."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.model import limits
from evenhand.model.errors import StudyError, setting
from evenhand.runtime.process import printable
from evenhand.runtime.progress import progress_bar
from evenhand.runtime.threads import in_parallel
from evenhand.study.data import Data
from evenhand.tables.blocks import Block
from evenhand.tables.columns import check_columns
from evenhand.tables.formats import RawTable, open_text, open_workbook
from evenhand.tables.non_person_rows import (
    REASONS,
    RowKind,
    classify,
    classify_counts,
    left_out,
    people_among,
    telling_columns,
)
from evenhand.tables.parquet import as_series, is_parquet, open_parquet, read_batches, read_column

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DAMAGED = (
    pa.ArrowException,
    OSError,
    EOFError,
    csv.Error,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
TIMES: Any = ["datetime", "datetimetz"]
ROW = "row"
ATTRIBUTE = "evenhand"


@dataclass(frozen=True)
class Source:
    """What is known of a table beside its cells. `read_table` leaves one in the frame's `attrs`."""

    notes: tuple[str, ...] = ()
    left_out: int = 0
    separator: str = ""
    spreadsheet: bool = False
    """Whether it is text or a workbook, in which people also write titles, totals and remarks."""
    parquet: str = ""
    """Its path, if it is Parquet, whose own types the frame does not keep."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Source | None":
        """None unless `read_table` made the frame, and it still has its row numbers."""
        was_read = ATTRIBUTE in table.attrs and table.index.name == ROW
        return cls(**table.attrs[ATTRIBUTE]) if was_read else None


def read_header(path: Path, data: Data) -> list[str]:
    """The table's column names, without reading its rows."""
    with _reading(path, data):
        if is_parquet(path):
            return list(open_parquet(path).schema.names)
        return _open(path, data, ()).header.names


def read_table(
    path: str | Path, data: Data, columns: Collection[str] | None = None
) -> pd.DataFrame:
    """The named columns, or all, with values as the file has them and only the rows of people.

    The index is the row's number: as a spreadsheet shows it or, in Parquet, counted from 1.
    """
    path = Path(path)
    with _reading(path, data):
        if not is_parquet(path):
            table, source = _read_grid(_open(path, data, columns or ()), path, data, columns)
        elif data.count:  # any column may show that a row is a total
            table, source = with_source(_read_parquet(path, None), data)
            chosen = dict(_positions(list(table.columns), path, columns))
            table = table.iloc[:, list(chosen.values())].set_axis(list(chosen), axis=1)
        else:
            table, source = _read_parquet(path, columns), Source()
    if not len(table):
        raise StudyError(" ".join([f"{path} has a header but no rows of people.", *source.notes]))
    source = replace(source, parquet=str(path.resolve())) if is_parquet(path) else source
    table.index.name, table.attrs[ATTRIBUTE] = ROW, asdict(source)
    return table


def is_too_long(path: Path, data: Data) -> bool:
    """Whether it is past the limit of rows, and of the kind that `read_parts` reads."""
    with _reading(path, data):
        in_parts = is_parquet(path) and not data.count
        return in_parts and bool(open_parquet(path).count_rows() > limits.ROWS.most)


def read_parts(
    path: Path, data: Data, columns: Collection[str], amounts: Collection[str] = ()
) -> Iterator[pd.DataFrame]:
    """The named columns of a Parquet table, a run of rows at a time. `amounts` become floats."""
    with _reading(path, data):
        table, start = open_parquet(path), 1
        chosen = dict(_positions(header := table.schema.names, path, columns))
        with progress_bar(f"Reading {printable(path.name)}", " rows", table.count_rows()) as bar:
            for batch in read_batches(table, [header[position] for position in chosen.values()]):
                own = zip(chosen, batch.columns, strict=True)
                part = pd.DataFrame({n: as_series(c, n in amounts) for n, c in own}, copy=False)
                for name in data.date_columns.keys() & part.select_dtypes(TIMES).columns:
                    part[name] = part[name].dt.normalize()  # so that the rows of a day are alike
                yield part.set_axis(pd.RangeIndex(start, start := start + len(part)))
                bar.update(len(part))


def with_source(table: pd.DataFrame, data: Data) -> tuple[pd.DataFrame, Source]:
    """Bring any data frame to the state in which `read_table` leaves a file."""
    limits.ROWS.check(len(table), "data")
    if source := Source.of(table):
        return table, source
    if not len(table):
        raise StudyError("the table has no rows")
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    if not data.count:
        return table, Source()
    is_person, notes = people_among(classify_counts(table, table.columns, data), table.index)
    source = Source(tuple(notes), int((~is_person).sum()))
    return (table if is_person.all() else table[is_person]), source


@contextmanager
def _reading(path: Path, data: Data) -> Iterator[None]:
    if not path.exists():
        raise StudyError(f"there is no file {str(path)!r}")
    try:
        yield
    except UnicodeError:
        raise StudyError(
            f"{path} is not {data.encoding} text. Name its encoding in {setting('data.encoding')}: "
            "Excel writes cp1252 for CSV and utf-16 for Unicode text. If it is compressed, "
            "Parquet or a workbook, give it the usual extension"
        ) from None
    except DAMAGED as error:
        raise StudyError(f"{path} cannot be read: {error}") from None


def _open(path: Path, data: Data, columns: Collection[str]) -> RawTable:
    wanted = {*columns, *(column for _, column in data.named_columns())}
    return (open_workbook if path.suffix.lower() in WORKBOOKS else open_text)(path, data, wanted)


def _positions(
    header: list[str], path: Path, columns: Collection[str] | None
) -> list[tuple[str, int]]:
    if columns is None:
        return [(name, position) for position, name in enumerate(header)]
    return list(check_columns(header, ((str(path), c) for c in sorted(columns))).items())


def _read_parquet(path: Path, columns: Collection[str] | None) -> pd.DataFrame:
    parts = open_parquet(path)
    limits.ROWS.check(parts.count_rows(), str(path))
    header = parts.schema.names
    chosen = _positions(header, path, columns)
    table = pd.DataFrame({name: read_column(parts, header[at]) for name, at in chosen}, copy=False)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _read_grid(
    grid: RawTable, path: Path, data: Data, columns: Collection[str] | None
) -> tuple[pd.DataFrame, Source]:
    """Keep the named columns of each block, and forget the rest."""
    header = grid.header
    chosen = _positions(header.names, path, columns)
    parts: list[list[pa.Array]] = [[] for _ in chosen]
    kinds, rows = [], []
    needed = {*(position for _, position in chosen), *telling_columns(header.names, data)}
    blocks: Iterable[Block] = grid.blocks(needed)
    if data.count and (blocks := list(blocks)):  # a margin may be far from the rows that it sums
        blocks = [Block(pd.concat(block.whole for block in blocks))]
    for block in blocks:
        rows.append(block.cells.index.to_numpy())
        limits.ROWS.check(sum(map(len, rows)), str(path))
        kinds.append(classify(block, header.names, data))
        texts = [pa.array(block.cells[position].array) for _, position in chosen]
        in_parallel(_add_compactly, zip(parts, texts, strict=True))
    if not rows:
        return pd.DataFrame(), Source()
    cells = dict(enumerate(in_parallel(_as_column, parts)))
    table = pd.DataFrame(cells, copy=False).set_axis([name for name, _ in chosen], axis=1)
    table.index = pd.Index(np.concatenate(rows))
    is_person, notes = people_among(np.concatenate(kinds), table.index)
    if header.titles:
        notes.insert(0, f"The table starts in row {header.start + 1}; the text above is left out.")
    if grid.footer:
        notes.append(left_out(grid.footer, REASONS[RowKind.REMARK_IF_LAST]))
    others = int((~is_person).sum()) + len(grid.footer)
    source = Source(tuple(notes), others, grid.separator, spreadsheet=True)
    return (table if is_person.all() else table[is_person]), source


def _add_compactly(addition: tuple[list[pa.Array], pa.Array]) -> None:
    """Store each distinct text once, unless the first block shows that few are repeated."""
    earlier, texts = addition
    if not earlier or pa.types.is_dictionary(earlier[0].type):
        encoded = texts.dictionary_encode()
        texts = encoded if earlier or 2 * len(encoded.dictionary) <= len(texts) else texts
    earlier.append(texts)


def _as_column(parts: list[pa.Array]) -> Any:
    column = pa.chunked_array(parts).to_pandas(use_threads=False)
    parts.clear()  # so that the table is never held twice
    return column
