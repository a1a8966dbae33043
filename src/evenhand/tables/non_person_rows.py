"""Rows of a table that are not people: blank rows, totals, repeated headers and remarks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Bools, Ints
from evenhand.model.errors import StudyError
from evenhand.study.data import Data
from evenhand.tables.parsing import ColumnParser
from evenhand.tables.spelling import INVISIBLE, as_text, found_in, label_key

TOTAL = r"(?:(?:[\w -]* |sub-?)?totals?(?: \(.*\))?|sum|summe|gesamt)\s*:?"
MARGIN = r"all(?: .*)?|\(all\)|overall|both(?: sexes)?|everyone"
"""Words that may head a total, but may also be labels. The rest of the table tells which."""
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
    """It starts with a word such as Total. Above the last person, it is a person."""
    REMARK_IF_LAST = 5
    """It holds one phrase and nothing else."""


REASONS = {
    RowKind.BLANK: "blank",
    RowKind.TOTAL: "a total",
    RowKind.HEADER: "a repeat of the header",
    RowKind.REMARK_IF_LAST: "a remark below the table",
}


def classify(block: pd.DataFrame, header: Iterable[object], data: Data) -> Any:
    """What each row is. Within the table, a row with a group is a person whatever else it says.

    The exception is a table of counts, whose margins repeat the groups.
    """
    names = [as_text(name).strip().lower() for name in header]
    groupless = np.ones(len(block), dtype=bool)
    for position in () if data.count else _group_columns(names, data):
        groupless &= _lacks_group(block.iloc[:, position], names[position])
    chosen = groupless | (np.arange(len(block)) >= len(block) - TAIL)
    cells = [_text(column) for _, column in block[chosen].items()]
    lines = sum((GAP + column for column in cells[1:]), start=cells[0])
    # In two columns, a few words beside a blank may be a person's group.
    phrase = "[ :]" if len(cells) > 2 else r"(: | \d{4}-\d\d-\d\d)"
    tests = {
        RowKind.BLANK: found_in(lines, f"^[-{GAP}]*$"),
        RowKind.HEADER: (lines == GAP.join(names)).to_numpy(bool),
        RowKind.TOTAL: found_in(lines, f"(^|{GAP}){TOTAL}({GAP}|$)") & groupless[chosen],
        RowKind.TOTAL_IF_LAST: found_in(lines, f"^{GAP}*{TOTAL}{GAP}"),
        RowKind.REMARK_IF_LAST: found_in(lines, f"^{GAP}*[^{GAP}]*{phrase}[^{GAP}]*{GAP}*$"),
    }
    kinds = np.zeros(len(block), dtype=np.int8)
    kinds[chosen] = np.select(list(tests.values()), list(tests))
    if data.count:
        kinds[_margins(cells, names, kinds == RowKind.PERSON, data)] = RowKind.TOTAL
    elif _group_columns(names, data)[0] == 0:
        kinds[_summaries(block.iloc[:, 0]) & (kinds == RowKind.PERSON)] = RowKind.TOTAL_IF_LAST
    return kinds


def _margins(cells: list["pd.Series[str]"], names: list[str], counted: Bools, data: Data) -> Bools:
    """In a table of counts, the rows labelled All, if they count everyone again."""
    margin, people = np.zeros_like(counted), np.zeros(len(counted))
    asked_for = {label_key(column) for column in data.where}
    for name, column in zip(map(label_key, names), cells, strict=True):
        if name == label_key(data.count or ""):
            digits = column.str.replace(r"\.0$|[,.\s]", "", regex=True)
            people = pd.to_numeric(digits, errors="coerce").fillna(0).to_numpy(float)
        elif (
            name not in asked_for and not (said := found_in(column, f"^({MARGIN})$"))[counted].all()
        ):
            margin |= said & counted
    inside = people[counted & ~margin].sum()
    return margin & bool(inside and people[margin].sum() % inside == 0)


def _summaries(groups: "pd.Series[Any]") -> Bools:
    """The rows whose group is a word such as Average, which no other row has."""
    positions, values = pd.factorize(groups)
    once = np.bincount(positions + 1, minlength=len(values) + 1)[1:] == 1
    return np.append(found_in(_text(pd.Series(values)), f"^({SUMMARY}):?$") & once, False)[
        positions
    ]


def _group_columns(names: list[str], data: Data) -> list[int]:
    """The positions of the protected columns: those of labels, or else those that are cut."""
    labelled = [column for column, rule in data.protected.items() if not rule.cuts]
    keys = {label_key(column) for column in labelled or data.protected}
    return [position for position, name in enumerate(names) if label_key(name) in keys] or [0]


def _text(column: "pd.Series[Any]") -> "pd.Series[str]":
    if column.dtype in (object, "category"):  # it may hold bytes that are no text
        column = column.map(as_text, na_action="ignore")
    texts = column.astype("str").fillna("").str.strip(INVISIBLE).str.strip()
    return texts.str.lower().reset_index(drop=True)


def _lacks_group(column: "pd.Series[Any]", name: str) -> Bools:
    positions, values = pd.factorize(column)
    texts = _text(pd.Series(values))
    return np.append(found_in(texts, f"^(|-|all|{TOTAL})$") | (texts == name), True)[positions]


def people_among(kinds: Any, rows: "pd.Index[int]") -> tuple[Bools, list[str]]:
    """Which rows are people, and a sentence for each kind that is not."""
    is_person = kinds == RowKind.PERSON
    end = len(kinds) - int(is_person[::-1].argmax()) if is_person.any() else 0
    is_person[:end] |= kinds[:end] >= RowKind.TOTAL_IF_LAST
    kinds = np.where(kinds == RowKind.TOTAL_IF_LAST, np.int8(RowKind.TOTAL), kinds)
    others, other_rows = kinds[~is_person], rows[~is_person].to_numpy()
    notes = [left_out(other_rows[others == kind], why) for kind, why in REASONS.items()]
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


def left_out(rows: Ints | Sequence[int], why: str) -> str:
    """A sentence that accounts for these rows, if there are any."""
    if not len(rows):
        return ""
    first = ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
    which = f"row {first}" if len(rows) == 1 else f"{len(rows):,} rows ({first})"
    return f"Left out {which}: {why}."
