"""Columns as numbers, the same way for the training people and for new ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from evenhand.model.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd


def is_nominal(column: pd.Series[Any]) -> bool:
    return column.dtype == "category"


def select(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """`frame[names]`, in a quarter of the time for one row."""
    return frame.take(np.array([*map(frame.columns.get_loc, names)], np.intp), axis=1)


def level_codes(column: pd.Series[Any], levels: Iterable[str]) -> Ints:
    """Each row's position in `levels`; one past the end if blank; -1 if it is not among them."""
    position = {level: index for index, level in enumerate(levels)}
    labels = cast("pd.Categorical", column.array)
    lookup = [*(position.get(level, -1) for level in labels.categories.tolist()), len(position)]
    codes: Ints = np.array(lookup, dtype=np.intp)[labels.codes]
    return codes


def distinct_rows(columns: Iterable[Any], length: int) -> tuple[Ints, Ints]:
    """Merge equal rows: the first position of each distinct row, and each row's distinct row.

    Distinct rows come in the order of their values, so the order of the input does not matter.
    """
    import pandas as pd

    key, size = np.zeros(length, dtype=np.intp), 1
    for column in columns:
        codes, values = pd.factorize(column, sort=True)
        if size * (len(values) + 1) >= 2**62:
            key, kept = pd.factorize(key, sort=True)
            size = len(kept)
        key, size = key * (len(values) + 1) + codes + 1, size * (len(values) + 1)
    inverse, kept = pd.factorize(key, sort=True)
    first = np.empty(len(kept), dtype=np.intp)
    first[inverse[::-1]] = np.arange(length)[::-1]
    return first, inverse


@dataclass(frozen=True)
class Encoder:
    """Encodes a frame as a matrix, with the levels and scales of the frame that `fit` was given.

    A blank category is a level of its own. A blank number is the mean, with an indicator column.

    Parameters
    ----------
    columns : The columns, sorted by name.
    levels : The levels of each nominal column.
    scales : The mean and the standard deviation of each numeric column.
    blank : The columns that have blanks.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [20.0, 40.0], "job": pd.Categorical(["clerk", "nurse"])})
    >>> Encoder.fit(frame).dense(frame).tolist()
    [[-1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]
    """

    columns: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]
    scales: Mapping[str, tuple[float, float]]
    blank: tuple[str, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Encoder:
        columns = tuple(sorted(frame.columns))
        levels, scales = {}, {}
        for name in columns:
            if is_nominal(frame[name]):
                levels[name] = tuple(sorted(frame[name].dropna().unique()))
            else:
                known = frame[name].dropna().to_numpy()
                scales[name] = (known.mean(), known.std() or 1.0) if len(known) else (0.0, 1.0)
        return cls(columns, levels, scales, tuple(c for c in columns if frame[c].hasnans))

    @property
    def nominal(self) -> list[int]:
        """The positions of the nominal columns in `codes`."""
        return [index for index, name in enumerate(self.columns) if name in self.levels]

    def codes(self, frame: pd.DataFrame) -> Floats:
        """Numbers as they are and levels as codes, for trees. NaN is blank or unseen."""
        matrix = np.empty((len(frame), len(self.columns)))
        for index, name in enumerate(self.columns):
            if name in self.levels:
                codes = level_codes(frame[name], self.levels[name])
                matrix[:, index] = np.where(codes < 0, np.nan, codes)
            else:
                matrix[:, index] = frame[name]
        return matrix

    def sparse(self, frame: pd.DataFrame) -> Any:
        """Standardised numbers and one-hot levels, as a CSR array. An unseen level is all zeros."""
        from scipy.sparse import csr_array

        entries: list[tuple[Any, Any]] = []
        width = 0
        for name in self.columns:
            if name in self.levels:
                size = max(1, len(self.levels[name]) + (name in self.blank))
                codes = level_codes(frame[name], self.levels[name])
                seen = (codes >= 0) & (codes < size)
                entries.append((width + codes * seen, seen))
                width += size
            else:
                mean, deviation = self.scales[name]
                standard = (frame[name].to_numpy() - mean) / deviation
                blank = np.isnan(standard)
                parts = [np.where(blank, 0, standard), blank][: 1 + (name in self.blank)]
                entries += enumerate(parts, width)
                width += len(parts)
        positions = np.empty((len(frame), len(entries)), dtype=np.int32)
        values = np.empty(positions.shape)
        for index, (position, value) in enumerate(entries):
            positions[:, index], values[:, index] = position, value
        starts = np.arange(len(frame) + 1, dtype=np.int32) * np.int32(len(entries))
        return csr_array((values.ravel(), positions.ravel(), starts), shape=(len(frame), width))

    def dense(self, frame: pd.DataFrame) -> Floats:
        """The same matrix as `sparse`, as a plain array."""
        return np.asarray(self.sparse(frame).toarray())
