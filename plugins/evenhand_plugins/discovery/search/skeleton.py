"""Which columns are adjacent: causal-learn's PC-stable search, with a test that counts cells."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import combinations
from math import comb

import numpy as np
from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery
from scipy.special import chdtrc

from evenhand.kit import Cells
from evenhand_plugins.discovery.search.pattern import Pair, Rules

MOST_SETS = 200_000
"""Unless the depth is given, the search stops before a depth with more conditioning sets."""
FILLED = 5
"""People to a stratum, on average, for a test with no degrees of freedom to mean something."""


class _TooDeep(Exception):
    pass


class Skeleton:
    method = "counted chi-square"
    """causal-learn asks a test for its name."""

    def __init__(self, cells: Cells, rules: Rules, alpha: float, depth: int | None) -> None:
        self.cells, self.rules, self.alpha, self.depth = cells, rules, alpha, depth
        self.adjacent = [set(rules.nodes) - {node} for node in rules.nodes]
        self.separators: dict[Pair, tuple[int, ...]] = {}
        self._notes: list[str] = []
        self._twins: list[set[int]] = [set() for _ in rules.nodes]
        self._p_values: dict[tuple[int, int, tuple[int, ...]], float] = {}
        self._reached = 0
        with suppress(_TooDeep):
            shape = np.empty((0, len(rules.names)))
            skeleton_discovery(shape, alpha, self, show_progress=False, max_k=depth)

    def __call__(self, x: int, y: int, given: Iterable[int]) -> float:
        """causal-learn's test. It is 1 just once for an edge: each 1 lengthens a list that
        causal-learn searches for every pair."""
        given = tuple(map(int, given))
        if len(given) > self._reached:
            self._deepen()
        return float(y in self.adjacent[x] and self.separate(int(x), int(y), given))

    def pairs(self) -> list[Pair]:
        return [(x, y) for x in self.rules.nodes for y in sorted(self.adjacent[x]) if x < y]

    def notes(self) -> list[str]:
        names = self.rules.names
        return self._notes + [
            f"An edge between {names[x]!r} and {names[y]!r} is forbidden, but no other columns "
            "explain their dependence."
            for x, y in self.pairs()
            if self.rules.bars(x, y)
        ]

    def separate(self, x: int, y: int, given: tuple[int, ...]) -> bool:
        """Remove the edge if these columns make its ends independent. Say whether it is gone."""
        x, y = min(x, y), max(x, y)
        if (x, y) in self.separators:
            return True
        if self.rules.joins(x, y) or self.p_value(x, y, given) <= self.alpha:
            return False
        self.separators[x, y] = given
        self.adjacent[x].remove(y)
        self.adjacent[y].remove(x)
        return True

    def p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        """For x < y and sorted `given`. It is 0 for a test that should not be made."""
        tier = self.rules.tier
        if given and tier[given[-1]] > tier[y]:
            return 0.0
        if (x, y, given) not in self._p_values:
            self._p_values[x, y, given] = self._test(x, y, given)
        return self._p_values[x, y, given]

    def colliders(self, is_open: Callable[[int, int], bool]) -> list[tuple[int, int, int]]:
        """Each x → middle ← y, surest first: a separated pair that the middle makes dependent."""
        found = []
        for x, middle, y in self._unshielded():
            given = self.separators[x, y]
            if middle in given or not (is_open(x, middle) or is_open(y, middle)):
                continue
            test = self.cells.chi_square(x, y, (*given, middle))
            if test.freedom and chdtrc(test.freedom, test.statistic) <= self.alpha:
                found.append(((test.freedom - test.statistic) / test.freedom**0.5, x, middle, y))
        return [(x, middle, y) for _, x, middle, y in sorted(found)]

    def _unshielded(self) -> Iterator[tuple[int, int, int]]:
        for middle in self.rules.nodes:
            for x, y in combinations(sorted(self.adjacent[middle]), 2):
                if (x, y) in self.separators:
                    yield x, middle, y

    def _test(self, x: int, y: int, given: tuple[int, ...]) -> float:
        # Given its twin, a column is independent of everything, and both would lose every edge.
        if not (self._twins[x].isdisjoint(given) and self._twins[y].isdisjoint(given)):
            return 0.0
        statistic, freedom, strata = self.cells.chi_square(x, y, given)
        if freedom:
            if not given and self.cells.sizes[x] == self.cells.sizes[y]:
                self._note_twins(x, y)
            return float(chdtrc(freedom, statistic))
        return float(not given or self.cells.people(y) >= FILLED * strata)

    def _note_twins(self, x: int, y: int) -> None:
        if self.cells.occupied(x, y) == self.cells.sizes[x]:
            self._twins[x].add(y)
            self._twins[y].add(x)
            self._notes.append(
                f"{self.rules.names[x]!r} and {self.rules.names[y]!r} determine each other, "
                "so the data cannot say which of them an edge belongs to."
            )

    def _deepen(self) -> None:
        self._reached += 1
        sets = sum(len(near) * comb(len(near) - 1, self._reached) for near in self.adjacent if near)
        if self.depth is None and sets > MOST_SETS:
            self._notes.append(
                f"The search stopped after conditioning on {self._reached - 1} columns, since "
                f"{self._reached} would take {sets:,} tests. Some edges may be indirect; "
                "set depth to go further."
            )
            raise _TooDeep
