"""A column as its distinct texts, so that the work on it hardly grows with the rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Bools, Ints
from evenhand.model.errors import StudyError
from evenhand.tables.spelling import as_text, label_key


def factorized(column: "pd.Series[Any]") -> tuple[Any, Any]:
    """Each row's position among some distinct values, or -1 if it is blank; and those values."""
    if column.dtype == "category":
        return column.cat.codes.to_numpy(), column.cat.categories
    try:
        return column.factorize()
    except (TypeError, NotImplementedError):
        raise StudyError(f"{column.name!r} should hold one number or label a row") from None


@dataclass(frozen=True)
class DistinctTexts:
    """The texts, and each row's position among them."""

    column: "pd.Series[Any]"
    texts: "pd.Series[str]"
    positions: Any
    """A blank row has -1, which is the empty text that ends `texts`."""
    times: Ints
    """How many rows have each text."""

    @classmethod
    def of(
        cls, column: "pd.Series[Any]", repeats: "pd.Series[int] | None" = None
    ) -> "DistinctTexts":
        """`repeats` is, by row number, how many of the table's rows a row stands for."""
        positions, found = factorized(column)
        if found.dtype.kind == "f":
            found = found.to_numpy()  # in single precision, 0.7 is then still written 0.7
        texts = found if found.dtype == "str" else pd.Index([*map(as_text, found)], dtype="str")
        weights = None if repeats is None else repeats.loc[column.index].to_numpy()
        times = np.bincount(np.add(positions, 1, dtype=np.intp), weights, len(found) + 1)
        times = np.roll(times, -1).astype(np.intp)
        ended = pd.Series(texts.append(pd.Index([""], dtype="str")))
        return cls(column, ended.str.strip().where(times > 0, ""), positions, times)

    def among(self, words: tuple[str, ...]) -> Bools:
        return self.texts.str.lower().isin(words).to_numpy(bool, copy=True)

    def example(self, chosen: Bools) -> str:
        """The first row that has one of the chosen texts, for a message."""
        first = int(chosen[self.positions].argmax())
        return f"row {self.column.index[first]} has {self.texts.iloc[self.positions[first]]!r}"

    def spelling_any(self, labels: Iterable[str]) -> Bools:
        """The texts that are some spelling of one of these labels."""
        if not (keys := set(map(label_key, labels))):
            return np.zeros(len(self.texts), dtype=bool)
        return np.array([label_key(text) in keys for text in self.texts.tolist()])

    def renamed(self, names: Mapping[str, str]) -> "DistinctTexts":
        if not names:
            return self
        by_key = {label_key(old): new for old, new in names.items()}
        texts = [by_key.get(label_key(text), text) for text in self.texts.tolist()]
        return replace(self, texts=pd.Series(texts, dtype="str"))

    def rows(self, chosen: Bools) -> int:
        """How many rows have one of the chosen texts."""
        return int(self.times[chosen].sum())
