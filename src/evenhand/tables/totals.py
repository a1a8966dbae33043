"""Tell a total from a person by arithmetic. A label is no proof: a company may be named Total."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from evenhand.model.arrays import Bools, Floats
from evenhand.study.data import Data
from evenhand.tables.numerals import read_numerals
from evenhand.tables.spelling import found_in, label_key

TOTAL = r"(?:(?:[\w -]* |sub-?)?totals?(?: \(.*\))?|sum|summe|gesamt)\s*:?"
MARGIN = r"all(?: .*)?|\(all\)|overall|both(?: sexes)?|everyone"
FEWEST_SUMMED = 3


def margins(cells: pd.DataFrame, names: Sequence[str], data: Data) -> Bools:
    """In a table of counts, the rows labelled Total or All that sum the rows which they cover.

    A row covers those that agree with it wherever it is neither blank nor so labelled, and
    `Sales total` covers `Sales`. Rows that are labelled in the same columns are judged together,
    so one equal count proves nothing.
    """
    keys: dict[Hashable, str] = dict(enumerate(map(label_key, names)))
    found = np.zeros(len(cells), dtype=bool)
    if (count := next((c for c in cells if keys[c] == label_key(data.count or "")), None)) is None:
        return found
    digits = cells[count].str.replace(r"\.0$|[,.\s]", "", regex=True)
    people = pd.to_numeric(digits, errors="coerce").fillna(0)
    cells = cells.drop(columns=count)
    labelled = cells.apply(found_in, pattern=f"^({TOTAL}|{MARGIN})$")
    labelled.loc[:, [keys[c] in map(label_key, data.where) for c in cells]] = False
    if not labelled.any(axis=None):
        return found
    # A column of other figures, such as shares, may not say which rows are covered.
    named = {label_key(column) for _, column in data.named_columns()}
    worded = {
        c for c in cells if keys[c] in named or found_in(cells[c][~labelled[c]], r"\pL").any()
    }
    stems = cells.apply(lambda column: column.str.replace(r" (sub)?total$", "", regex=True))
    stems = stems.where(stems.isin({c: cells[c][~labelled[c]].unique() for c in cells}), "")
    patterns = (labelled * 2 + (stems == ""))[labelled.any(axis=1)]
    families = [rows.index for _, rows in patterns.groupby(list(cells))]
    for rows in sorted(families, key=lambda rows: labelled.loc[rows[0]].sum()):
        marked = [c for c in cells if labelled.at[rows[0], c]]
        fixed = [c for c in cells if stems.at[rows[0], c]]
        covered = stems[~labelled.any(axis=1)]
        adds_up = np.zeros(len(rows), dtype=bool)
        for shared in (fixed, [c for c in fixed if c in worded]):
            sums = people[covered.index].groupby(_joined(covered[shared])).sum()
            adds_up |= _joined(stems.loc[rows, shared]).map(sums).eq(people[rows]).to_numpy()
        if marked and 2 * adds_up.sum() > len(rows):
            found[rows] = True
        elif len(marked) == 1:  # it is a name, there and wherever else the column has it
            is_name = (column := cells[marked[0]]).isin(column[rows])
            labelled.loc[is_name, marked[0]], stems.loc[is_name, marked[0]] = False, column[is_name]
    return found


def sums_up(row: "pd.Series[str]", others: pd.DataFrame, groups: Sequence[int]) -> bool:
    """Whether a row holds a figure that no person could.

    That is a number in a column of words, the sum of its group, or at least the sum of everyone.
    """
    peers = (others[list(groups)] == row[list(groups)]).all(axis=1).to_numpy()
    for text, (_, cells) in zip(row, others.items(), strict=True):
        values = _numbers(pd.concat([cells, pd.Series([text])]))
        value, above = values[-1], values[:-1]
        known = ~np.isnan(above)
        if np.isnan(value) or (cells != "").sum() < FEWEST_SUMMED:
            continue
        if not known.any() or (value > above[known].max() > 0 and value >= _least_sum(above)):
            return True
        own = above[known & peers]
        if len(own) >= FEWEST_SUMMED and value > own.max() and np.isclose(value, own.sum(), 1e-9):
            return True
    return False


def _least_sum(values: Floats) -> float:
    """The sum, less rounding. `values` may be only the end of a long column."""
    return float(np.nansum(np.abs(values))) * (1 - 1e-9)


def _numbers(texts: "pd.Series[str]") -> Floats:
    return read_numerals(texts.astype("str").reset_index(drop=True), None, ",").values


def _joined(cells: pd.DataFrame) -> "pd.Series[str]":
    return sum(("\x1f" + column for _, column in cells.items()), pd.Series("", cells.index))
