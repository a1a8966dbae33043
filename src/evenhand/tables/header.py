"""Find a table's header among the first rows of a file, by the columns that the study names."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from evenhand.model.errors import StudyError
from evenhand.study.data import Data
from evenhand.tables.spelling import first_line, label_key

TOP = 50
"""How many rows are searched."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int
    """How many rows come before the first person's."""
    titles: int
    """How many of those are neither blank nor the header."""
    fit: tuple[int, int, int]
    """Larger is likelier: the named columns found, the rows that are as wide, and that width."""


def find_header(rows: Sequence[Sequence[str]], data: Data, wanted: Collection[str]) -> Header:
    """The first row with the most named columns; failing that, the first that is mostly filled."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    keys = {label_key(name) for name in wanted} if data.header is True else set()
    named = {cell for cell in set().union(*rows) if keys and keys & _names([cell])}
    found = [len(keys & _names(named.intersection(row))) for row in rows]
    ranks = [(names, 2 * cells > max(filled)) for names, cells in zip(found, filled, strict=True)]
    top = ranks.index(max(ranks))
    width, titles = len(rows[top]), sum(map(bool, filled[:top]))
    as_wide = Counter(map(len, rows[top:]))[width] if width > 1 else 0
    fit = (found[top], as_wide, width)
    if data.header is True:
        return Header(list(rows[top]), top + 1, titles, fit)
    # With no header to go by, only a line of one cell can be told from a person with many blanks.
    top = next((index for index, cells in enumerate(filled[:top]) if cells > 1), top)
    names = list(data.header or map(str, range(1, width + 1)))
    return Header(names, top, sum(map(bool, filled[:top])), fit)


def _names(row: Iterable[str]) -> set[str]:
    return {label_key(name) for cell in row for name in (cell, first_line(cell))}


def check_width(header: Header) -> Header:
    if len(header.names) != (width := header.fit[2]):
        raise StudyError(
            f"it has {len(header.names)} names, but the file has {width} columns", "data.header"
        )
    return header
