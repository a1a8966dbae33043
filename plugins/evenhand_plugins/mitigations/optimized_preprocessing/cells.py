"""Features cut into bins. People in the same bin of every feature share a cell."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand import Floats, People
from evenhand.kit import Ints, distinct_rows, is_nominal, level_codes

MOST_KINDS = 2500
"""The most combinations of group, cell and outcome, which sets the size of the linear program."""
NUMBER_COST = 2.0


@dataclass(frozen=True)
class FeatureBins:
    """One feature's bins. A blank number or an unseen level is in bin −1, and stays there."""

    name: str
    typical: tuple[Any, ...]
    """The value that a person takes on being moved into each bin."""
    edges: Floats | None = None
    levels: tuple[str, ...] = ()
    by_level: Ints | None = None
    """For a category: the bin of each level, then of a blank, and then of an unseen level."""

    @classmethod
    def fit(cls, name: str, people: People, size: int) -> FeatureBins:
        """Numbers are cut at quantiles. Levels are pooled with those of like favourable rate."""
        column = people.frame[name]
        if not is_nominal(column):
            known = np.sort(column.dropna().to_numpy())
            if len(edges := np.unique(known)) > size:
                edges = np.unique(known[np.arange(size) * len(known) // size])
            starts = np.append(np.searchsorted(known, edges), len(known))
            return cls(name, tuple(known[(starts[:-1] + starts[1:] - 1) // 2]), edges=edges[1:])
        levels = np.array([*sorted(column.cat.categories.tolist()), None])
        codes = level_codes(column, levels[:-1])
        mass = np.bincount(codes, people.weight, len(levels))
        favourable = np.bincount(codes, people.weight * people.labels, len(levels))
        seen = np.flatnonzero(mass)
        order = seen[np.argsort(favourable[seen] / mass[seen], kind="stable")]
        middle = (mass[order].cumsum() - mass[order] / 2) / mass.sum()
        pooled = np.floor(middle * size) if len(order) > size else middle
        bins = np.full(len(levels), -1)
        bins[order] = np.unique(pooled, return_inverse=True)[1]
        typical = tuple(levels[(mass * (bins == b)).argmax()] for b in range(bins.max() + 1))
        return cls(name, typical, levels=tuple(levels[:-1]), by_level=np.append(bins, -1))

    def of(self, frame: pd.DataFrame) -> Ints:
        column = frame[self.name]
        if self.by_level is not None:
            return self.by_level[level_codes(column, self.levels)]
        assert self.edges is not None
        return np.where(column.isna(), -1, np.searchsorted(self.edges, column, side="right"))

    def costs(self, bins: Ints, cost: float | None) -> Floats:
        """The cost of moving from each of these bins to each."""
        steps = np.abs(bins[:, None] - bins)
        if self.by_level is not None:
            return np.where(steps, np.inf if cost is None else cost, 0)
        blank, step_cost = bins < 0, NUMBER_COST if cost is None else cost
        return np.where(blank[:, None] != blank, np.inf, steps * step_cost)

    def moved(self, frame: pd.DataFrame, to: Ints) -> pd.Series[Any]:
        """The column, with each person who is not in the given bin moved into it. −1 stays."""
        column = frame[self.name].copy()
        if not len(moving := np.flatnonzero((to >= 0) & (self.of(frame) != to))):
            return column
        if self.by_level is not None:
            new = {level for level in self.typical if level is not None}
            column = column.cat.add_categories(
                sorted(n for n in new if n not in column.cat.categories)
            )
        column.iloc[moving] = np.array(self.typical)[to[moving]]
        return column


@dataclass(frozen=True)
class FeatureGrid:
    """The cells that hold training people."""

    features: Sequence[FeatureBins]
    bins: Ints
    """A row for each cell, with its bin of each feature."""

    @classmethod
    def fit(cls, people: People, names: Iterable[str], groups: Ints, size: int) -> FeatureGrid:
        """Add features in order of the outcome's variance explained, within `MOST_KINDS`."""
        candidates = [FeatureBins.fit(name, people, size) for name in sorted(names)]
        candidates.sort(key=lambda feature: -_explained(feature.of(people.frame) + 1, people))
        features, kinds = [], 2 * groups + people.labels.astype(np.intp)
        for feature in candidates:
            finer, distinct = pd.factorize(kinds * (size + 1) + feature.of(people.frame) + 1)
            if len(distinct) <= MOST_KINDS:
                features.append(feature)
                kinds = finer
        examples = people.frame.take(distinct_rows([kinds], len(people))[0])
        return cls(features, np.unique(_binned(features, examples), axis=0))

    def __len__(self) -> int:
        return len(self.bins)

    def of(self, frame: pd.DataFrame) -> Ints:
        """Each person's cell, or `len(self)` if no training person shared it."""
        both = np.vstack([self.bins, _binned(self.features, frame)])
        first, inverse = distinct_rows(both.T, len(both))
        return np.minimum(first, len(self))[inverse[len(self) :]]


def _binned(features: Sequence[FeatureBins], frame: pd.DataFrame) -> Ints:
    bins = np.empty((len(frame), len(features)), dtype=np.intp, order="F")
    for position, feature in enumerate(features):
        bins[:, position] = feature.of(frame)
    return bins


def _explained(bins: Ints, people: People) -> float:
    """The sum of squares of the outcome's mean in each bin."""
    favourable = np.bincount(bins, people.weight * people.labels)
    return float((favourable**2 / np.bincount(bins, people.weight).clip(1e-300)).sum())
