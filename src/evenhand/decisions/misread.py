"""Find a column that a pretrained model was trained on in another type than the table's.

An encoder that ignores unknown values takes the text `1` for none of its numbers, and says nothing.
The sign is a column that moves no score as it stands, but does once it is given the other type.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError
from evenhand.tables.spelling import as_text

TRIED = 50
"""How many of a column's values the model is tried on."""
Scores = Callable[[pd.DataFrame], Floats]


def check_types(cells: pd.DataFrame, scores: Scores, key: str) -> None:
    """`cells` are the model's columns, indexed by the table's rows."""
    for name in cells.columns:
        column = cells[name].reset_index(drop=True).dropna().drop_duplicates()
        numbers = _as_numbers(column)
        if len(numbers := numbers.head(TRIED)) < 2:
            continue
        rows = cells.iloc[numbers.index].reset_index(drop=True)
        if _moves(rows, rows[name], scores):
            continue
        for what, other in _other_types(numbers.reset_index(drop=True)):
            if _moves(rows, other.rename(name), scores):
                raise StudyError(
                    f"the model knows the values of {name!r} as {what}, and none of them as the "
                    f"table gives them. {_cause(cells[name], what)}",
                    key,
                )


def _as_numbers(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells that are whole numbers or truth values, in whatever type."""
    if column.dtype.kind not in "iuf":
        column = column.astype(str).str.lower().replace({"true": "1", "false": "0"})
    numbers: pd.Series[Any] = pd.to_numeric(column, errors="coerce")
    return numbers[numbers % 1 == 0]


def _other_types(numbers: "pd.Series[Any]") -> Iterator[tuple[str, "pd.Series[Any]"]]:
    texts = numbers.map(as_text).astype("str")
    yield "numbers", numbers.astype(np.int64)
    yield "text", texts
    yield "decimal numbers", numbers.astype(float)
    for extra in range(3):
        yield "text with leading zeros", texts.str.zfill(int(texts.str.len().max()) + extra)
    if numbers.isin([0, 1]).all():
        yield "text", numbers.astype(bool).astype("str")


def _moves(rows: pd.DataFrame, column: "pd.Series[Any]", scores: Scores) -> bool:
    """Whether a score changes when each row takes the next one's cell. A failure is no change."""
    passed_on = column.take(np.roll(np.arange(len(column)), 1)).set_axis(column.index)
    try:
        with warnings.catch_warnings(action="ignore"):
            first, second = (scores(rows.assign(**{str(c.name): c})) for c in (column, passed_on))
    except StudyError:
        return False
    return not np.array_equal(first, second, equal_nan=True)


def _cause(column: "pd.Series[Any]", what: str) -> str:
    column = column[~column.index.duplicated()]
    stray = column.drop(_as_numbers(column).index)
    stray = stray.dropna() if infer_dtype(column) == "string" else stray
    if what != "numbers" or stray.empty:
        return "Give the table as Parquet, with the types that the model was trained on"
    cell = "is blank" if pd.isna(stray.iloc[0]) else f"has {stray.tolist()[0]!r}"
    return f"Row {stray.index[0]} {cell}, which changes the whole column's type. Correct it"
