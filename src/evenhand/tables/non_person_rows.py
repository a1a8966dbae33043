"""Rows of a table that are not people: blank rows, totals, repeated headers and remarks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.model.arrays import Bools, Ints
from evenhand.model.errors import StudyError
from evenhand.study.data import Data
from evenhand.tables.blocks import Block
from evenhand.tables.parsing import ColumnParser
from evenhand.tables.spelling import INVISIBLE, as_text, found_in, label_key
from evenhand.tables.totals import MARGIN, TOTAL, margins, sums_up

SUMMARY = rf"{MARGIN}|average|avg|mean|median"
GAP = "\x1f"
TAIL = 50
"""How many of the last rows are searched for totals and remarks, whatever their groups."""


class RowKind(IntEnum):
    PERSON = 0
    BLANK = 1
    TOTAL = 2
    HEADER = 3
    TOTAL_IF_LAST = 4
    """It is labelled as a total. Above the last person, it is a person."""
    REMARK_IF_LAST = 5
    """It holds one phrase and nothing else."""
    NAMED_TOTAL = -1
    """People in a table of counts, whose row says Total but is no sum of others."""


REASONS = {
    RowKind.BLANK: "blank",
    RowKind.TOTAL: "a total",
    RowKind.HEADER: "a repeat of the header",
    RowKind.REMARK_IF_LAST: "a remark below the table",
}


def telling_columns(header: Sequence[str], data: Data) -> list[int]:
    """The positions of the columns that `classify` reads in every row."""
    return list(range(len(header))) if data.count else [0, *_group_columns(_names(header), data)]


def classify(block: Block, header: Sequence[str], data: Data) -> Any:
    """What each row of a spreadsheet is. A row with a group is a total only if it adds up."""
    names = _names(header)
    groups = _group_columns(names, data)
    groupless = np.ones(len(block.cells), dtype=bool)
    for position in groups:
        if groupless.any():
            groupless &= _lacks_group(block.cells[position], names[position])
    chosen = groupless | (np.arange(len(groupless)) >= len(groupless) - TAIL)
    chosen[chosen] = _may_be_no_person(block.cells[chosen], names[0])
    if groupless.any():
        chosen[groupless] |= _has_total(block.whole, groupless)
    kinds = np.zeros(len(chosen), dtype=np.int8)
    if chosen.any():
        kinds = _kinds(block.whole, chosen, groupless, names, data)
    is_person = kinds == RowKind.PERSON
    if data.count:
        kinds[is_person] = classify_counts(block.whole[is_person], names, data)
    elif groups[0] == 0:
        kinds[_summaries(block.cells[0]) & is_person] = RowKind.TOTAL_IF_LAST
    return kinds


def _may_be_no_person(cells: pd.DataFrame, first_name: str) -> Bools:
    """Some columns clear most rows: those that start like a person's, and have a second cell.

    Every test of `_kinds` but that for a cell such as Total needs one of the two to fail.
    """
    first = _text(cells[0])
    doubtful = found_in(first, f"^([-{GAP}]*$|{TOTAL})") | (first == first_name).to_numpy(bool)
    is_alone = np.ones(len(cells), dtype=bool)
    for position in cells.columns[1:]:
        if is_alone.any():
            is_alone &= ~found_in(cells[position], "[!-~]")
    return doubtful | is_alone


def _has_total(block: pd.DataFrame, rows: Bools) -> Any:
    """Which of these rows have a cell such as Total. Each distinct text is looked at once."""
    columns = pa.Table.from_pandas(block, preserve_index=False, nthreads=1).filter(rows).columns
    texts = pa.chunked_array(chunk for column in columns for chunk in column.chunks)
    distinct = texts.unique()
    totals = distinct.filter(found_in(_text(distinct.to_pandas()), f"^{TOTAL}$"))
    if not len(totals):
        return False
    return np.array(pc.is_in(texts, totals)).reshape(len(columns), -1).any(axis=0)


def _kinds(
    block: pd.DataFrame, chosen: Bools, groupless: Bools, names: list[str], data: Data
) -> Any:
    """Judge the chosen rows by all their cells. The others are people."""
    groups = _group_columns(names, data)
    cells = _texts(block[chosen])
    lines = sum((GAP + cells[column] for column in cells.columns[1:]), start=cells[0])
    # In two columns, a few words beside a blank may be a person's group.
    phrase = "[ :]" if len(names) > 2 else r"(: | \d{4}-\d\d-\d\d)"
    tests = {
        RowKind.BLANK: found_in(lines, f"^[-{GAP}]*$"),
        RowKind.HEADER: (lines == GAP.join(names)).to_numpy(bool),
        RowKind.TOTAL: _says_total(cells, block, groupless, groups) & groupless[chosen],
        RowKind.TOTAL_IF_LAST: found_in(lines, f"^{GAP}*{TOTAL}{GAP}") & (not data.count),
        RowKind.REMARK_IF_LAST: found_in(lines, f"^{GAP}*[^{GAP}]*{phrase}[^{GAP}]*{GAP}*$"),
    }
    kinds = np.zeros(len(block), dtype=np.int8)
    kinds[chosen] = np.select(list(tests.values()), list(tests))
    if len(doubtful := np.flatnonzero(kinds == RowKind.TOTAL_IF_LAST)):
        others = _texts(block[kinds == RowKind.PERSON])
        for row, (_, own) in zip(doubtful, _texts(block.iloc[doubtful]).iterrows(), strict=True):
            kinds[row] *= sums_up(own, others, groups)
    return kinds


def classify_counts(table: pd.DataFrame, header: Iterable[object], data: Data) -> Any:
    """What each row of a table of counts is: people, or a margin that counts them again."""
    cells = _texts(table)
    is_margin = margins(cells, [as_text(name) for name in header], data)
    said = np.any([found_in(column, f"^{TOTAL}$") for _, column in cells.items()], axis=0)
    return np.select([is_margin, said], [RowKind.TOTAL, RowKind.NAMED_TOTAL]).astype(np.int8)


def _says_total(
    cells: pd.DataFrame, block: pd.DataFrame, groupless: Bools, groups: list[int]
) -> Bools:
    """The rows with a cell such as Total, unless people with groups have it too, as a name."""
    said = np.zeros(len(cells), dtype=bool)
    for position in range(cells.shape[1]):
        if (own := found_in(cells[position], f"^{TOTAL}$")).any():
            names = _text(block.iloc[~groupless, position].drop_duplicates())
            said |= own & (~cells[position].isin(names).to_numpy() | (position in groups))
    return said


def _texts(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(_text(column) for _, column in table.items())))


def _summaries(groups: "pd.Series[Any]") -> Bools:
    """The rows whose group is a word such as Average, which no other row has."""
    positions, values = pd.factorize(groups)
    once = np.bincount(positions + 1, minlength=len(values) + 1)[1:] == 1
    return np.append(found_in(_text(pd.Series(values)), f"^({SUMMARY}):?$") & once, False)[
        positions
    ]


def _names(header: Sequence[str]) -> list[str]:
    return [name.strip().lower() for name in header]


def _group_columns(names: list[str], data: Data) -> list[int]:
    """The positions of the protected columns: those of labels, or else those of numbers."""
    labelled = [c for c, rule in data.protected.items() if not (rule.cuts or rule.probabilities)]
    keys = {label_key(column) for column in labelled or data.protected_columns}
    return [position for position, name in enumerate(names) if label_key(name) in keys] or [0]


def _text(column: "pd.Series[Any]") -> "pd.Series[str]":
    if column.dtype.kind == "O" and column.dtype != "str":  # it may hold lists, or bytes
        column = column.map(as_text, na_action="ignore")
    texts = pa.array(column.astype("str").array).fill_null("")
    plain: pd.Series[str] = pc.utf8_lower(
        pc.utf8_trim_whitespace(pc.utf8_trim(texts, INVISIBLE))
    ).to_pandas()
    return plain


def _lacks_group(column: "pd.Series[Any]", name: str) -> Bools:
    positions, values = pd.factorize(column)
    texts = _text(pd.Series(values))
    return np.append(found_in(texts, f"^(|-|all|{TOTAL})$") | (texts == name), True)[positions]


def people_among(kinds: Any, rows: "pd.Index[int]") -> tuple[Bools, list[str]]:
    """Which rows are people, and a sentence for each kind that is not."""
    is_person = kinds <= RowKind.PERSON
    end = len(kinds) - int(is_person[::-1].argmax()) if is_person.any() else 0
    is_person[:end] |= kinds[:end] >= RowKind.TOTAL_IF_LAST
    kinds = np.where(kinds == RowKind.TOTAL_IF_LAST, np.int8(RowKind.TOTAL), kinds)
    others, other_rows = kinds[~is_person], rows[~is_person].to_numpy()
    notes = [left_out(other_rows[others == kind], why) for kind, why in REASONS.items()]
    if len(named := rows[kinds == RowKind.NAMED_TOTAL].to_numpy()):
        notes.append(f"Kept although labelled as a total, being no sum: {_which(named)}.")
    return is_person, list(filter(None, notes))


def is_bare_total(table: pd.DataFrame, data: Data) -> bool:
    """Whether the last row is a total with no label: it has no group, and sums a column."""
    last = table.iloc[-1:]
    names = [as_text(name) for name in table.columns]
    if len(table) < 4 or not all(
        _lacks_group(last.iloc[:, position], "")[0] for position in _group_columns(names, data)
    ):
        return False
    for _, column in table.items():
        with suppress(StudyError):
            cells = ColumnParser(data).typed(column, "numbers")
            end, above = cells.iloc[-1], cells.iloc[:-1]
            if end > above.max() and np.isclose(end, above.sum(), rtol=1e-6):
                return True
    return False


def left_out(rows: Ints | Sequence[int], why: str, total: int = 0) -> str:
    """A sentence that accounts for these rows, if there are any; or for `total` rows like them."""
    return f"Left out {_which(rows, total)}: {why}." if len(rows) else ""


def _which(rows: Ints | Sequence[int], total: int = 0) -> str:
    total, shown = total or len(rows), rows[:5]
    first = ", ".join(map(str, shown)) + (", ..." if total > len(shown) else "")
    return f"row {first}" if total == 1 else f"{total:,} rows ({first})"
