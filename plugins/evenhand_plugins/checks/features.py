"""The discretised columns that a scan searches, and the description of a subset of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from evenhand import UNKNOWN, People
from evenhand.kit import Bools, Ints, discretise, is_nominal

LISTED = 8
BLANK = "blank"


@dataclass(frozen=True)
class ScanFeature:
    name: str
    codes: Ints
    labels: Sequence[str] = ()
    """A nominal column's levels."""
    ranges: Sequence[tuple[float, float]] = ()
    """A numeric column's bins. With either, one code more means a blank."""

    def describe(self, keep: Bools) -> str:
        if self.labels and (~keep).sum() < keep.sum() - 1:
            return f"{self.name} is not {self._either(~keep)}"
        return f"{self.name} is {self._either(keep)}"

    def _either(self, keep: Bools) -> str:
        known = len(self.labels) or len(self.ranges)
        words = [label for label, kept in zip(self.labels, keep, strict=False) if kept]
        for kept, run in groupby(range(len(self.ranges)), lambda level: bool(keep[level])):
            words += [self._span(list(run))] if kept else []
        words += [BLANK] * bool(keep[known:].any())
        if len(words) > LISTED + 1:
            words[LISTED:] = [f"one of {len(words) - LISTED} more"]
        return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))

    def _span(self, levels: list[int]) -> str:
        low, high = f"{self.ranges[levels[0]][0]:.12g}", f"{self.ranges[levels[-1]][1]:.12g}"
        if low == high:
            return low
        if levels[0] == 0:
            return f"at most {high}" if len(levels) < len(self.ranges) else "given"
        return f"at least {low}" if levels[-1] == len(self.ranges) - 1 else f"{low} to {high}"


def scan_features(people: People, names: Sequence[str] | None, bins: int) -> list[ScanFeature]:
    """The columns that vary, by name. A protected column keeps the study's groups."""
    protected = {g.columns[0]: g for g in people.groups.values() if len(g.columns) == 1}
    found = []
    for name in sorted(set(names or (*people.features, *protected))):
        if groups := protected.get(name):
            codes = np.where(groups.codes == UNKNOWN, -1, groups.codes)
            column = pd.Series(pd.Categorical.from_codes(codes, pd.Index(groups.labels)))
        else:
            column = people.frame[name]
        found.append(_discretised(name, column, bins))
    return [feature for feature in found if feature.codes.any()]


def _discretised(name: str, column: "pd.Series[Any]", bins: int) -> ScanFeature:
    codes, _ = discretise(column, bins, few=2 * bins)
    by_code = column.groupby(codes)
    if is_nominal(column):
        return ScanFeature(name, codes, labels=list(by_code.first().dropna()))
    ranges = list(zip(by_code.min().dropna(), by_code.max(), strict=False))
    return ScanFeature(name, codes, ranges=ranges)
