"""Which rows meet a condition: one of some values, or a range of numbers or dates."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError, unknown
from evenhand.study.values import Range, as_day
from evenhand.tables.dates import as_years
from evenhand.tables.parsing import ColumnParser
from evenhand.tables.spelling import as_text, matching


def quantity(point: float | date) -> float:
    """A setting's number or date, as a typed column holds it."""
    return as_years(point) if isinstance(point, date) else point


def within(values: Floats, span: Range) -> Bools:
    """Which values of a typed column are in a range, with both its ends. A blank is not."""
    low = -np.inf if span.start is None else quantity(span.start)
    high = np.inf if span.to is None else quantity(span.to)
    return (values >= low) & (values <= high)


def meets(
    column: "pd.Series[Any]", condition: Range | tuple[str, ...], parser: ColumnParser, key: str
) -> tuple[Bools, str]:
    """Which rows of a column, as the table has it, meet a condition; and that in words."""
    name = str(column.name)
    if isinstance(condition, Range):
        values = parser.typed(column, "dates" if condition.of_dates else "numbers", key).to_numpy()
        ends = {"from": condition.start, "up to": condition.to}
        words = " ".join(f"{side} {as_text(end)}" for side, end in ends.items() if end is not None)
        return within(values, condition), f"{name!r} is {words}"
    days = [day for day in map(as_day, condition) if day]
    if condition and len(days) == len(condition) and parser.holds_dates(column):
        values = parser.typed(column, "dates", key).to_numpy()
        return np.isin(values, [*map(as_years, days)]), f"{name!r} is {' or '.join(condition)}"
    # A value may be a label as the table has it, or as `labels` names it.
    forms = [parser.as_written(renamed).typed(column, "labels") for renamed in (True, False)]
    kept, labels = np.zeros(len(column), dtype=bool), []
    for value in condition:
        found = ((form, matching(value, form.cat.categories)) for form in forms)
        form, label = next((pair for pair in found if pair[1]), (forms[0], None))
        if label is None:
            raise StudyError(unknown("value", value, form.cat.categories), key)
        kept |= (form == label).to_numpy()
        labels.append(label)
    return kept, f"{name!r} is {' or '.join(map(repr, labels))}"
