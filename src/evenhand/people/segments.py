"""Divide people into segments, such as departments or months."""

import pandas as pd

from evenhand.model.errors import StudyError, listing
from evenhand.model.people import Groups
from evenhand.people.groups import intersect, sort_by
from evenhand.study.data import Data, Protected


def find_segments(frame: pd.DataFrame, data: Data) -> Groups | None:
    """The combinations of the `data.by` columns that occur. A blank in any is in no segment."""
    if not data.by:
        return None
    parts = {}
    for name in data.by:
        labels, codes = sort_by(frame[name], Protected())
        parts[name] = Groups(tuple(labels), codes, 0, (name,))
    segments = intersect(parts)
    if not segments.labels:
        raise StudyError(f"every row has a blank in {listing(data.by)}", "data.by")
    return segments
