"""Read each person's probability of being in each group. Nobody's group is inferred."""

import numpy as np
import pandas as pd

from evenhand.model.errors import StudyError, listing, unknown
from evenhand.model.people import GroupProbabilities
from evenhand.study.data import Data, Protected
from evenhand.tables.spelling import matching

ROUNDING = 0.03
"""How far from 1 a person's probabilities may sum."""


def find_probabilities(frame: pd.DataFrame, data: Data) -> dict[str, GroupProbabilities]:
    rules = data.protected.items()
    return {name: _read(frame, name, rule) for name, rule in rules if rule.probabilities}


def _read(frame: pd.DataFrame, name: str, rule: Protected) -> GroupProbabilities:
    """A row of blanks or zeros is a person of unknown group."""
    key, columns = f"data.protected.{name}", list(rule.probabilities.values())
    given = np.nan_to_num(frame[columns].to_numpy(np.float64))
    for at, column in np.argwhere((given < 0) | (given > 1 + 1e-9))[:1]:
        raise StudyError(
            f"a probability lies in [0, 1], but {columns[column]!r} does not in row "
            f"{frame.index[at]}. Divide percentages by 100, and list codes in data.missing",
            f"{key}.probabilities",
        )
    totals = given.sum(axis=1, keepdims=True)
    for at in np.flatnonzero((totals > 0) & (abs(totals - 1) > ROUNDING))[:1]:
        raise StudyError(
            f"{listing(columns)} must sum to 1, but do not in row {frame.index[at]}. "
            "Give a column for every group, with one for everyone else",
            f"{key}.probabilities",
        )
    if not totals.any():
        raise StudyError(f"{listing(columns)} are blank or 0 in every row", f"{key}.probabilities")
    labels, values = tuple(rule.probabilities), given / np.where(totals > 0, totals, 1)
    wanted = labels[values.sum(axis=0).argmax()] if rule.reference is None else rule.reference
    if (reference := matching(wanted, labels)) is None:
        raise StudyError(f"in {name!r}, {unknown('group', wanted, labels)}", f"{key}.reference")
    return GroupProbabilities(labels, values, labels.index(reference))
