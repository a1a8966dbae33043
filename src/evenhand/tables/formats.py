"""Delimited text and workbooks, each as a header and rows of text."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from evenhand.model.errors import StudyError, listing, setting, unknown
from evenhand.study.data import Data
from evenhand.tables.header import TOP, Header, check_width, find_header
from evenhand.tables.spelling import as_text, found_in
from evenhand.tables.totals import TOTAL

SEPARATORS = "\t;|,"
BLOCK = 1 << 23


@dataclass
class RawTable:
    header: Header
    blocks: Iterator[pd.DataFrame]
    """Every column, by position. The index is the row's number as a spreadsheet shows it."""
    separator: str = ""
    footer: list[int] = field(default_factory=list)
    """The rows of remarks that end a text file, once `blocks` has been read."""


def open_text(path: Path, data: Data, wanted: Collection[str]) -> RawTable:
    with io.TextIOWrapper(_open(path), data.encoding, newline="") as file:
        lines = list(islice(file, TOP))
    if not "".join(lines).strip("\ufeff \r\n" + SEPARATORS):
        raise StudyError(f"{path} is empty")
    if lines[0].count("\0") > len(lines[0]) / 4:
        raise UnicodeError
    lines[0] = lines[0].removeprefix("\ufeff")
    headers = {
        s: find_header(list(csv.reader(lines, delimiter=s)), data, wanted) for s in SEPARATORS
    }
    separator = max(headers, key=lambda s: headers[s].fit)
    header = check_width(headers[separator])
    above = csv.reader(lines, delimiter=separator)
    list(islice(above, header.start))
    grid = RawTable(header, iter(()), separator)
    if above.line_num < len(lines):
        grid.blocks = _text_blocks(path, data.encoding, grid, above.line_num)
    return grid


def _unzip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
        if len(names) != 1:
            raise StudyError(f"{path} should hold one table, but it holds {listing(names)}")
        return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, compression="zstd")),
    ".zip": _unzip,
}


def _open(path: Path) -> Any:
    opener = OPENERS.get(path.suffix.lower())
    return opener(path) if opener else path.open("rb")


def _text_blocks(
    path: Path, encoding: str, grid: RawTable, lines_above: int
) -> Iterator[pd.DataFrame]:
    width = len(grid.header.names)
    names = [str(position) for position in range(width)]
    ragged: list[Any] = []
    shift = grid.header.start - lines_above

    def set_aside(row: Any) -> str:
        ragged.append(row._replace(number=row.number + shift))
        return "skip"

    with _open(path) as file:
        reader = pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(
                use_threads=False,  # so that a ragged row's number is known
                block_size=BLOCK,
                skip_rows=lines_above,
                column_names=names,
                # Arrow leaves plain UTF-8 to each cell, and would miss a bad byte in a ragged row.
                encoding="utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=grid.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
        last = last_filled = grid.header.start
        for batch in filter(len, reader):
            block = batch.to_pandas().set_axis(range(width), axis=1)
            rows = np.arange(last + 1, last + 1 + len(block) + len(ragged))
            block.index = rows[~np.isin(rows, [row.number for row in ragged])][: len(block)]
            last = block.index[-1]
            if ragged:
                last_filled = max(block.index[(block != "").any(axis=1)][-1:], default=last_filled)
                _check_ragged(path, ragged, last_filled, grid.separator)
            _check_quotes(path, block[width - 1], grid.separator, width)
            yield block
    grid.footer = _check_ragged(path, ragged, last_filled, grid.separator)


def _check_ragged(path: Path, ragged: list[Any], last_filled: int, separator: str) -> list[int]:
    """Only a total or a remark may have the wrong number of cells, and only below the table."""
    written = [row for row in ragged if row.text.strip(f' \t"{separator}\x1a')]
    for row in written:
        first = row.text.split(separator)[0].strip('" ')
        remark = row.actual_columns == 1 or re.fullmatch(TOTAL, first.lower())
        if "\n" in row.text or "\r" in row.text:
            raise StudyError(f"{path}: row {row.number} opens a quote that it does not close")
        if not remark or row.number < last_filled or len(written) > TOP:
            raise StudyError(
                f"{path}: the table has {row.expected_columns} columns, but row {row.number} has "
                f"{row.actual_columns}. Is a cell missing, or does one hold {separator!r} with no "
                "quotes around it?"
            )
    return [row.number for row in written]


def _check_quotes(path: Path, last: "pd.Series[str]", separator: str, width: int) -> None:
    """An open quote in the last column takes in the rows below it, and leaves none ragged."""
    whole_row = rf"[\r\n](?:[^\r\n{separator}]*[{separator}]){{{min(width - 1, 1000)}}}"
    long = last[last.str.len() >= width]
    if len(rows := long.index[found_in(long, whole_row)]):
        raise StudyError(f"{path}: row {rows[0]} opens a quote that it does not close")


def open_workbook(path: Path, data: Data, wanted: Collection[str]) -> RawTable:
    """The sheet that is asked for, or else the only one that has the named columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    merges = path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as book:
            if data.sheet and data.sheet not in book.sheet_names:
                raise StudyError(unknown("sheet", data.sheet, book.sheet_names), "data.sheet")
            names = [data.sheet] if data.sheet else book.sheet_names
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names
            }
    except CalamineError as error:
        raise StudyError(f"{path} cannot be read as a workbook: {error}") from None

    def rows(name: str, count: int | None = None) -> list[list[str]]:
        cells = sheets[name].to_python(skip_empty_area=False, nrows=count)
        return [[as_text(cell) for cell in row] for row in cells]

    headers = {n: find_header(top, data, wanted) for n in names if (top := rows(n, TOP))}
    if not headers:
        raise StudyError(f"{path} is empty")
    most = max(header.fit[0] for header in headers.values())
    best, *others = (name for name, header in headers.items() if header.fit[0] == most)
    if others:
        raise StudyError(
            f"{path} has the sheets {listing([best, *others])}. Name one in {setting('data.sheet')}"
        )
    header = check_width(headers[best])

    def blocks() -> Iterator[pd.DataFrame]:
        body = rows(best)[header.start :]
        for (top, column), (bottom, _) in sheets[best].merged_cell_ranges if merges else ():
            # A cell that is merged downwards speaks for every row that it covers.
            covered = (
                body[top - header.start : bottom - header.start + 1] if top >= header.start else []
            )
            for row in covered if column < len(header.names) else ():
                row[column] = covered[0][column]
        if body:
            yield pd.DataFrame(body, np.arange(len(body)) + header.start + 1, dtype="str")

    return RawTable(header, blocks())
