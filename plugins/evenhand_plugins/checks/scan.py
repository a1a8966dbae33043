"""The subset scan of some people, and its permutation test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evenhand import Floats
from evenhand.kit import Bools, Ints, distinct_rows, in_parallel
from evenhand_plugins.checks.coordinate_ascent import OBSERVED, best_subgroup
from evenhand_plugins.checks.features import ScanFeature
from evenhand_plugins.checks.subgroup_scan import SubgroupScan

ENOUGH = 10
"""Shuffling stops once this many shuffles score as high (Besag and Clifford, 1991)."""
BATCH = 10
LEVEL = 0.05


class Subgroup(NamedTuple):
    """What a scan finds, on the scale where low is bad."""

    conditions: Sequence[str]
    people: int
    score: float
    p_value: float
    rate: float
    expected: float
    below: float
    above: float
    """How far the interval reaches on each side of the rate."""


class Scan:
    """The subgroup whose `values` are lower than those of others in their strata."""

    def __init__(
        self,
        options: SubgroupScan,
        columns: Sequence[ScanFeature],
        values: Floats,
        weight: Floats,
        strata: Ints,
        rng: Generator,
    ) -> None:
        self.values, self.strata = values, strata
        self.penalty, self.min_people = options.penalty, options.min_people
        # Scaled so that they sum to Kish's effective number of people.
        self.weight = weight * weight.sum() / np.square(weight).sum()
        self.rates = np.bincount(strata, weight * values) / np.bincount(strata, weight)
        codes = [column.codes for column in columns]
        first, self.cell = distinct_rows(codes, len(values))
        self.codes = np.array([column[first] for column in codes], np.uint16)
        self.sizes = np.array([column.size for column in columns])
        masses = [self.weight * (strata == stratum) for stratum in range(len(self.rates))]
        parts = (self.weight * values, np.ones(len(values)), *masses)
        self.totals = np.stack([np.bincount(self.cell, part) for part in parts], 1).astype(float)
        # A random start keeps half the values of a column or two, to find what shows only jointly.
        self.starts = np.ones((options.restarts, len(codes), self.sizes.max()), bool)
        for start in range(options.restarts):
            for column in rng.permutation(len(codes))[: 1 + start % 2]:
                size = self.sizes[column]
                self.starts[start, column, :size] = rng.permutation(size) < max(1, size // 2)
        self.score, kept = self._search(self.totals)
        self.kept = [keep[:size] for keep, size in zip(kept, self.sizes, strict=True)]
        """Which values of each column the subgroup keeps."""
        inside = [keep[code] for keep, code in zip(kept, self.codes, strict=True)]
        self.members = np.all(inside, axis=0)[self.cell]

    def bound(self) -> float:
        """An upper bound on the p-value: Chernoff's bound for each subgroup, summed over all."""
        largest = self.weight.max()
        subgroups = self.sizes.sum() * np.log1p(np.exp(-self.penalty / largest))
        return float(np.exp(np.clip(subgroups - self.score / largest, -690, 0)))

    def p_value(self, permutations: int, rng: Generator) -> float:
        """How often the same search scores as high once values are shuffled within strata."""
        order = np.lexsort((self.weight, self.cell, self.strata))
        cell, weight = self.cell[order], self.weight[order]
        pools = [np.sort(self.values[self.strata == stratum]) for stratum in range(len(self.rates))]

        def scores_as_high(rng: Generator) -> bool:
            totals = self.totals.copy()
            shuffled = np.concatenate([rng.permutation(pool) for pool in pools])
            totals[:, OBSERVED] = np.bincount(cell, weight * shuffled)
            return self._search(totals)[0] >= self.score - 1e-6

        high: list[bool] = []
        while len(high) < permutations:
            high += in_parallel(scores_as_high, rng.spawn(min(BATCH, permutations - len(high))))
            if sum(high) >= ENOUGH:
                return ENOUGH / float(np.flatnonzero(high)[ENOUGH - 1] + 1)
        return (1 + sum(high)) / (1 + permutations)

    def _search(self, totals: Floats) -> tuple[float, Bools]:
        settings = (self.starts, self.penalty, self.min_people)
        return best_subgroup(self.codes, self.sizes, totals, self.rates, *settings)
