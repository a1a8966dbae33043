"""The discretised columns that a scan searches, and the description of a subset of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import floor, log10
from typing import Any

import numpy as np
import pandas as pd

from evenhand import UNKNOWN, People
from evenhand.kit import Bools, Ints, discretise, is_nominal

LISTED = 8
BLANK, RARE = "blank", "a rare value"


@dataclass(frozen=True)
class ScanFeature:
    name: str
    codes: Ints
    size: int
    labels: Sequence[str] = ()
    """A nominal column's levels."""
    starts: Sequence[float] = ()
    """Where each bin of a numeric column starts. With either, one code more means a blank."""
    single: Sequence[bool] = ()
    """Whether all of a bin's people have the value at which it starts."""

    def take(self, rows: Bools) -> "ScanFeature":
        return replace(self, codes=self.codes[rows])

    def describe(self, keep: Bools) -> str:
        if self.labels and (~keep).sum() < keep.sum() - 1:
            return f"{self.name} is not {self._either(~keep)}"
        return f"{self.name} is {self._either(keep)}"

    def _either(self, keep: Bools) -> str:
        known = len(self.labels) or len(self.starts)
        words = [label for label, kept in zip(self.labels, keep, strict=False) if kept]
        for kept, run in groupby(range(len(self.starts)), lambda level: bool(keep[level])):
            words += [self._span(list(run))] if kept else []
        words += [BLANK] * bool(keep[known:].any())
        if len(words) > LISTED + 1:
            words[LISTED:] = [f"one of {len(words) - LISTED} more"]
        return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))

    def _span(self, levels: list[int]) -> str:
        first, after = levels[0], levels[-1] + 1
        low = f"{self.starts[first]:.12g}"
        if len(levels) == 1 and self.single[first]:
            return low
        if after == len(self.starts):
            return f"at least {low}" if first else "given"
        return f"{low} to " * bool(first) + f"under {self.starts[after]:.12g}"


def scan_features(people: People, names: Sequence[str] | None, bins: int) -> list[ScanFeature]:
    """The columns that vary, by name. By default, the features and the protected columns."""
    frame = scan_frame(people, names or (*people.features, *protected_columns(people)))
    found = (_discretised(name, frame[name], bins, people.min_group) for name in frame.columns)
    return [feature for feature in found if feature.size > 1]


def protected_columns(people: People) -> list[str]:
    return [name for name, groups in people.groups.items() if groups.columns == (name,)]


def scan_frame(people: People, names: Sequence[str]) -> pd.DataFrame:
    """The columns, sorted by name. A protected column keeps the study's groups."""

    def column(name: str) -> Any:
        if not (groups := people.groups.get(name)):
            return people.frame[name].array
        codes = np.where(groups.codes == UNKNOWN, -1, groups.codes)
        return pd.Categorical.from_codes(codes, pd.Index(groups.labels))

    return pd.DataFrame({name: column(name) for name in sorted(set(names))}, range(len(people)))


def _discretised(name: str, column: "pd.Series[Any]", bins: int, fewest: int) -> ScanFeature:
    """No label or cut is a value that fewer than `fewest` people have, unless it is round."""
    if is_nominal(column):
        if (rare := column.groupby(column, observed=True).transform("size") < fewest).any():
            column = column.astype("str").mask(rare, RARE).astype("category")
        codes, size = discretise(column, bins, few=2 * bins)
        return ScanFeature(name, codes, size, labels=list(column.groupby(codes).first().dropna()))
    values = column.to_numpy()
    lowest = column.groupby(discretise(column, bins, few=2 * bins)[0]).min().dropna().to_numpy()
    cuts = {
        start if (values == start).sum() >= fewest else round(start, -floor(log10(step / 2)))
        for start, step in zip(lowest[1:], np.diff(lowest), strict=True)
    }
    starts = np.array([*lowest[:1], *sorted(cuts)])
    level = np.where(np.isnan(values), len(starts), np.searchsorted(starts[1:], values, "right"))
    used, codes = np.unique(level, return_inverse=True)
    starts = starts[used[used < len(starts)]]
    single = [
        (own := values[codes == code]).size >= fewest and bool((own == start).all())
        for code, start in enumerate(starts)
    ]
    return ScanFeature(name, codes, len(used), starts=starts.tolist(), single=single)
