"""PC-stable's adjacency search (Colombo and Maathuis, 2014), with a chi-square test on counts."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, combinations, islice
from math import comb

import numpy as np
from scipy.special import chdtrc

from evenhand import Cells
from evenhand_plugins.discovery.search.pattern import EdgeRules, NodePair

MOST_SETS = 200_000
"""Unless the depth is given, the search stops before a depth with more conditioning sets."""
MIN_STRATUM = 5
"""A test with no degrees of freedom shows independence only if its strata average this size."""


class Skeleton:
    """The undirected graph that the tests leave, and the separating set of each removed edge."""

    def __init__(self, cells: Cells, rules: EdgeRules, alpha: float, depth: int | None) -> None:
        self.cells, self.rules, self.alpha, self.depth = cells, rules, alpha, depth
        self.adjacent = [set(rules.nodes) - {node} for node in rules.nodes]
        self.separators: dict[NodePair, tuple[int, ...]] = {}
        self._notes: list[str] = []
        self._twins: list[set[int]] = [set() for _ in rules.nodes]
        self._tried: set[tuple[int, int, tuple[int, ...]]] = set()
        self._search()

    def pairs(self) -> list[NodePair]:
        return [(x, y) for x in self.rules.nodes for y in sorted(self.adjacent[x]) if x < y]

    def notes(self) -> list[str]:
        names = self.rules.names
        return self._notes + [
            f"An edge between {names[x]!r} and {names[y]!r} is forbidden, but no other columns "
            "explain their dependence."
            for x, y in self.pairs()
            if self.rules.forbids(x, y)
        ]

    def separate(self, pools: Iterable[tuple[int, int, Iterable[int]]], size: int) -> None:
        """Remove each edge x, y at the first set of this size, from its pools, that separates it.

        The edges take a set each in rounds, since a round of tests is one compiled call.
        """
        sets: dict[tuple[int, ...], Iterator[tuple[int, ...]]] = {}
        for *ends, pool in pools:
            x, y = sorted(ends)
            if (x, y) not in self.separators and not self.rules.requires(x, y):
                sets[x, y] = chain(sets.get((x, y), ()), self._untried(x, y, pool, size))
        while tests := [(*pair, *given) for pair, own in sets.items() for given in islice(own, 1)]:
            for (x, y, *given), p_value in zip(tests, self._p_values(tests), strict=True):
                if p_value > self.alpha:
                    self.separators[x, y] = tuple(given)
                    self.adjacent[x].remove(y)
                    self.adjacent[y].remove(x)
            sets = {test[:2]: sets[test[:2]] for test in tests if test[:2] not in self.separators}

    def colliders(self, is_undirected: Callable[[int, int], bool]) -> list[tuple[int, int, int]]:
        """Each x → middle ← y, where x and y are dependent given the middle; strongest first."""
        found = []
        for x, middle, y in self._unshielded():
            given = self.separators[x, y]
            if middle in given or not (is_undirected(x, middle) or is_undirected(y, middle)):
                continue
            test = self.cells.chi_square(x, y, (*given, middle))
            if test.freedom and chdtrc(test.freedom, test.statistic) <= self.alpha:
                found.append(((test.freedom - test.statistic) / test.freedom**0.5, x, middle, y))
        return [(x, middle, y) for _, x, middle, y in sorted(found)]

    def _search(self) -> None:
        """Test each edge given every set of 0, 1, 2, ... other neighbours of either end."""
        for size in self.rules.nodes[: None if self.depth is None else self.depth + 1]:
            # Neighbours are fixed for each size, so the order of the tests changes no edge.
            neighbours = [sorted(near) for near in self.adjacent]
            sets = sum(len(near) * comb(len(near) - 1, size) for near in neighbours if near)
            if not sets:
                return
            if self.depth is None and size and sets > MOST_SETS:
                self._notes.append(
                    f"The search stopped after conditioning on {size - 1} columns, since "
                    f"{size} would take {sets:,} tests. Some edges may be indirect; "
                    "set depth to go further."
                )
                return
            self.separate(((x, y, near) for x, near in enumerate(neighbours) for y in near), size)

    def _unshielded(self) -> Iterator[tuple[int, int, int]]:
        for x, y in self.separators:
            for middle in self.adjacent[x] & self.adjacent[y]:
                yield x, middle, y

    def _untried(self, x: int, y: int, pool: Iterable[int], size: int) -> Iterator[tuple[int, ...]]:
        """No set reaches into a tier after y's. Given its twin, a column is independent of all."""
        tier, barred = self.rules.tier, {x, y} | self._twins[x] | self._twins[y]
        allowed = (node for node in pool if node not in barred and tier[node] <= tier[y])
        for given in combinations(allowed, size) if size else [()]:
            if (x, y, given) not in self._tried:
                self._tried.add((x, y, given))
                yield given

    def _p_values(self, tests: list[tuple[int, ...]]) -> list[float]:
        cells, columns = self.cells, np.array(tests)
        statistic, freedom, strata, occupied = cells.chi_squares(columns).T
        p_values = np.where(freedom, chdtrc(freedom, statistic), 1.0)
        if columns.shape[1] == 2:
            twins = (freedom > 0) & (cells.sizes[columns] == occupied[:, None]).all(axis=1)
            for x, y in columns[twins].tolist():
                self._note_twins(x, y)
        else:
            for at in np.flatnonzero(freedom == 0):
                p_values[at] = cells.people(tests[at][1]) >= MIN_STRATUM * strata[at]
        return list(p_values)

    def _note_twins(self, x: int, y: int) -> None:
        self._twins[x].add(y)
        self._twins[y].add(x)
        self._notes.append(
            f"{self.rules.names[x]!r} and {self.rules.names[y]!r} determine each other, "
            "so the data cannot say which of them an edge belongs to."
        )
