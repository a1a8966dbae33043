"""Divide people into segments, such as departments or months."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.errors import StudyError, listing
from evenhand.model.people import UNKNOWN, Groups
from evenhand.people.groups import intersect
from evenhand.study.data import Data
from evenhand.study.values import Period
from evenhand.tables.dates import as_date, look_like_months, period_label, read_dates


def find_segments(frame: pd.DataFrame, data: Data) -> Groups | None:
    """The combinations of the `data.by` columns that occur. A blank in any is in no segment."""
    if not data.by:
        return None
    segments = intersect({by.column: _divided(frame[by.column], by.every) for by in data.segments})
    if not segments.labels:
        raise StudyError(f"every row has a blank in {listing(data.by)}", "data.by")
    return segments


def _divided(column: "pd.Series[Any]", every: Period | None) -> Groups:
    """A typed column's labels; or, if it holds dates or months, their periods in time order."""
    name = (str(column.name),)
    codes: Any
    if column.dtype == float:
        codes, found = pd.factorize(column.to_numpy())
        years = np.asarray(found)
    else:
        codes, labels = column.cat.codes.to_numpy(np.intp), pd.Series(column.cat.categories)
        years, every = np.array([np.nan]), "month"
        if len(labels) and look_like_months(labels).all():
            years = read_dates(labels, None).years
        if np.isnan(years).any():
            return Groups(tuple(labels), codes, 0, name)
    periods = [period_label(as_date(day), every or "day") for day in years]
    ordered, positions = np.unique(np.array(periods, dtype=str), return_inverse=True)
    return Groups(tuple(ordered.tolist()), np.append(positions, UNKNOWN)[codes], 0, name)
