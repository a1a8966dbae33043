"""Who is kept from training. The rows of one person are always on one side."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Bools, Ints
from evenhand.model.errors import StudyError
from evenhand.model.people import People
from evenhand.people.conditions import meets
from evenhand.people.identity import hashed_rows
from evenhand.runtime.randomness import keyed_uniforms
from evenhand.study.data import Data, OwnSplit
from evenhand.tables.parsing import ColumnParser

KEY = "data.holdout"


def random_split(people: People, data: Data, share: float, seed: int) -> Bools:
    """Each person is held out with this chance, by a hash of their id or else of their row.

    Someone always is. A group of several that would be held out whole leaves one for training.
    """
    keys = _row_keys(people, data) if people.ids is None else people.ids
    draws = keyed_uniforms(keys, seed, "holdout")
    held_out: Bools = (draws < share) | (draws == draws.min())
    for own in people.groups.values():
        trained = np.bincount(own.codes[~held_out] + 1, minlength=len(own.labels) + 1)[1:]
        for code in np.flatnonzero(trained == 0):
            if len(members := np.unique(draws[own.codes == code])) > 1:
                held_out &= draws != members[-1]
    return held_out


def _row_keys(people: People, data: Data) -> Ints:
    """Only the columns that `data` gives a role count, so that adding a decision moves nobody."""
    columns = {*data.protected_columns, *people.features, *filter(None, [data.weight])}
    frame = people.frame[sorted(columns.intersection(people.frame.columns))]
    if data.outcome:
        frame[data.outcome.column] = people.labels
    return hashed_rows(frame)


def own_split(
    people: People, column: "pd.Series[Any]", split: OwnSplit, parser: ColumnParser
) -> tuple[Bools, list[str]]:
    """The rows that the table marks, less those of anyone who is also in training; and notes."""
    marked, words = meets(column, split.test or split, parser.as_written(), KEY)
    held_out, notes = marked[column.index.get_indexer(people.frame.index)], []
    if people.ids is not None:
        straddling = held_out & np.isin(people.ids, people.ids[~held_out])
        if rows := int(straddling.sum()):
            held_out &= ~straddling
            notes.append(f"Not held out, since the same person is in training: {rows:,} rows.")
    if not held_out.any():
        raise StudyError(" ".join([f"nobody is held out where {words}.", *notes]), KEY)
    return held_out, notes
