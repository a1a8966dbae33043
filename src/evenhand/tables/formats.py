"""Delimited text and workbooks, each as a header and rows of text."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.model.errors import StudyError, listing, setting, unknown
from evenhand.runtime.process import printable
from evenhand.runtime.progress import progress_bar
from evenhand.runtime.threads import streamed
from evenhand.study.data import Data
from evenhand.tables.blocks import Block, split_rows
from evenhand.tables.header import TOP, Header, check_width, find_header
from evenhand.tables.spelling import as_text, found_in
from evenhand.tables.totals import TOTAL

SEPARATORS = "\t;|,"
BLOCK = 1 << 24
"""About how many bytes are split into cells at a time."""


@dataclass
class RawTable:
    header: Header
    blocks: Callable[[Collection[int]], Iterator[Block]]
    """Reads the rows, given the positions of the columns that are sure to be needed."""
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
    written, lines[0] = list(lines), lines[0].removeprefix("\ufeff")
    headers = {
        s: find_header(list(csv.reader(lines, delimiter=s)), data, wanted) for s in SEPARATORS
    }
    separator = max(headers, key=lambda s: headers[s].fit)
    header = check_width(headers[separator])
    above = csv.reader(lines, delimiter=separator)
    list(islice(above, header.start))
    grid = RawTable(header, lambda _: iter(()), separator)
    if above.line_num < len(lines):
        start = len("".join(written[: above.line_num]).encode())
        grid.blocks = partial(_text_blocks, path, data.encoding, grid, start)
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


def _pieces(path: Path, encoding: str, start: int, end: bytes) -> Iterator[tuple[bytes, bool]]:
    """The file as UTF-8 from byte `start`, cut after lines; and whether each piece is the last.

    The others are followed by `end`. The last is never short, so a total has rows to add up.
    """
    size = None if path.suffix.lower() in OPENERS else path.stat().st_size
    with _open(path) as raw, progress_bar(f"Reading {printable(path.name)}", "B", size) as bar:
        file = pa.transcoding_input_stream(pa.input_stream(raw, None), encoding, "utf-8")
        file.read(start)
        read = partial(file.read, BLOCK)
        rest, bulk = b"", read()
        while len(following := read()) == BLOCK:
            # A \r at the very end may have its \n in what follows.
            if cut := bulk.rfind(b"\n") + 1 or bulk.rfind(b"\r", 0, -1) + 1:
                yield b"".join([rest, memoryview(bulk)[:cut], end]), False
            rest, bulk = bulk[cut:] if cut else rest + bulk, following
            bar.update(BLOCK)
        yield b"".join([rest, bulk, following, *iter(read, b"")]), True


def _text_blocks(
    path: Path, encoding: str, grid: RawTable, start: int, needed: Collection[int]
) -> Iterator[Block]:
    """Every row's bytes are checked and its cells are counted, whichever columns are needed."""
    width, separator = len(grid.header.names), grid.separator
    positions = few = sorted({*needed, width - 1})
    # Text may be cut inside a quoted cell. This closes any quote and makes a row too long, so the
    # last ragged row is always what the cut left unfinished, which is often nothing, and then this.
    end = f'x"{separator * width}'
    ragged: list[Any] = []
    last = last_filled = grid.header.start
    unfinished = ""

    def whole(text: bytes) -> pd.DataFrame:
        return split_rows(text, separator, width, range(width))[0]

    def split(piece: tuple[bytes, bool]) -> tuple[bytes, bool, pd.DataFrame, list[Any]]:
        return *piece, *split_rows(piece[0], separator, width, positions)

    for text, is_last, cells, own in streamed(split, _pieces(path, encoding, start, end.encode())):
        if unfinished:  # it was split as if it started a row
            text, is_last, cells, own = split((unfinished.encode() + text, is_last))
        unfinished = "" if is_last else own.pop().text.removesuffix(end)
        rows = np.arange(1, len(cells) + len(own) + 1)
        cells.index = pd.Index(last + np.delete(rows, [row.number - 1 for row in own]))
        ragged += [row._replace(number=last + row.number) for row in own]
        last += len(rows)
        if len(unfinished) > BLOCK:
            raise StudyError(f"{path}: row {last + 1} opens a quote that it does not close")
        if not len(cells):
            continue
        block = Block(cells, partial(whole, text) if cells.shape[1] < width else None)
        if ragged:
            filled = cells.index[(block.whole != "").any(axis=1)]
            last_filled = max(filled[-1:], default=last_filled)
            _check_ragged(path, ragged, last_filled, separator)
        _check_quotes(path, cells[width - 1], separator, width)
        yield block
        positions = list(range(width)) if block.was_widened else few  # the next is likely alike
    grid.footer = _check_ragged(path, ragged, last_filled, separator)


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

    def blocks(_needed: Collection[int]) -> Iterator[Block]:
        body = rows(best)[header.start :]
        for (top, column), (bottom, _) in sheets[best].merged_cell_ranges if merges else ():
            # A cell that is merged downwards speaks for every row that it covers.
            covered = (
                body[top - header.start : bottom - header.start + 1] if top >= header.start else []
            )
            for row in covered if column < len(header.names) else ():
                row[column] = covered[0][column]
        if body:
            yield Block(pd.DataFrame(body, np.arange(len(body)) + header.start + 1, dtype="str"))

    return RawTable(header, blocks)
