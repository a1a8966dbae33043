"""Which person each row is about."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.errors import StudyError
from evenhand.model.people import Groups
from evenhand.tables.distinct import DistinctTexts
from evenhand.tables.parsing import BLANKS
from evenhand.tables.spelling import label_key


def id_texts(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Ids as a category of their exact texts: two that differ only in case may be two people."""
    cells = DistinctTexts.of(column)
    if (blank := cells.among(BLANKS))[cells.positions].any():
        raise StudyError(f"every row needs an id, but {cells.example(blank)}", "data.id")
    codes, texts = cells.texts.mask(blank).factorize()
    return pd.Series(
        pd.Categorical.from_codes(codes[cells.positions], pd.Index(texts)), column.index
    )


def hashed_ids(ids: "pd.Series[Any]") -> Ints:
    """A hash of each id's text, which is the same in any table and on any machine."""
    hashes = pd.util.hash_array(ids.cat.categories.to_numpy(object), categorize=False)
    hashed: Ints = hashes.view(np.intp)[ids.cat.codes.to_numpy()]
    return hashed


def hashed_rows(frame: pd.DataFrame) -> Ints:
    """A hash of each row's typed values, and of how many equal rows come before it.

    Spellings of one label are equal, and so are numbers that agree in single precision, since
    readers of one file can differ in the last digit.
    """
    hashes = np.zeros(len(frame), dtype=np.uint64)
    for name in sorted(frame.columns):
        if frame[name].dtype == float:
            with np.errstate(over="ignore"):
                own = pd.util.hash_array(frame[name].fillna(np.inf).to_numpy(np.float32) + 0)
        else:
            labels = np.array([*map(label_key, frame[name].cat.categories), ""], dtype=object)
            own = pd.util.hash_array(labels, categorize=False)[frame[name].cat.codes.to_numpy()]
        hashes = pd.util.hash_array(hashes + own)
    ordered = np.sort(hashes)  # grouping is slow, so only the rows that repeat are grouped
    repeats = pd.Index(hashes, copy=False).isin(ordered[1:][ordered[1:] == ordered[:-1]])
    equal = pd.Series(hashes[repeats])
    hashes[repeats] += equal.groupby(equal, sort=False).cumcount().to_numpy(np.uint64)
    hashed: Ints = pd.util.hash_array(hashes).view(np.intp)
    return hashed


def in_several_groups(ids: Ints, attributes: Mapping[str, Groups]) -> Iterator[str]:
    """A note for each column in which the rows of one person disagree, or are partly blank."""
    for name, groups in attributes.items():
        if groups.columns == (name,):
            first, _ = distinct_rows((ids, groups.codes), len(ids))
            if people := int((np.unique(ids[first], return_counts=True)[1] > 1).sum()):
                yield (
                    f"The rows of one person differ in {name!r} for {people:,} of the people. Each "
                    "row counts under its own value, so the groups add up to more than the people."
                )
