"""Which person each row is about."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Ints
from evenhand.model.errors import StudyError
from evenhand.tables.distinct import DistinctTexts
from evenhand.tables.parsing import BLANKS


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
