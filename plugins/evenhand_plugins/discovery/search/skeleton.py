"""PC-stable's adjacency search (Colombo and Maathuis, 2014), with a chi-square test on counts."""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import comb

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
        self._p_values: dict[tuple[int, int, tuple[int, ...]], float] = {}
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

    def separate(self, x: int, y: int, given: tuple[int, ...]) -> bool:
        """Remove the edge if these columns make its ends independent. Say whether it is gone."""
        x, y = min(x, y), max(x, y)
        if (x, y) in self.separators:
            return True
        if self.rules.requires(x, y) or self.p_value(x, y, given) <= self.alpha:
            return False
        self.separators[x, y] = given
        self.adjacent[x].remove(y)
        self.adjacent[y].remove(x)
        return True

    def p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        """For x < y and sorted `given`. It is 0 if `given` reaches into a tier after y's."""
        tier = self.rules.tier
        if given and tier[given[-1]] > tier[y]:
            return 0.0
        if (x, y, given) not in self._p_values:
            self._p_values[x, y, given] = self._test(x, y, given)
        return self._p_values[x, y, given]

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
            if self.depth is None and size and sets > MOST_SETS:
                self._notes.append(
                    f"The search stopped after conditioning on {size - 1} columns, since "
                    f"{size} would take {sets:,} tests. Some edges may be indirect; "
                    "set depth to go further."
                )
                return
            for x, near in enumerate(neighbours):
                for y in near:
                    others = [node for node in near if node != y]
                    any(self.separate(x, y, given) for given in combinations(others, size))

    def _unshielded(self) -> Iterator[tuple[int, int, int]]:
        for x, y in self.separators:
            for middle in self.adjacent[x] & self.adjacent[y]:
                yield x, middle, y

    def _test(self, x: int, y: int, given: tuple[int, ...]) -> float:
        # Twins determine each other. Given its twin, a column is independent of everything.
        if not (self._twins[x].isdisjoint(given) and self._twins[y].isdisjoint(given)):
            return 0.0
        statistic, freedom, strata = self.cells.chi_square(x, y, given)
        if freedom:
            if not given and self.cells.sizes[x] == self.cells.sizes[y]:
                self._note_twins(x, y)
            return float(chdtrc(freedom, statistic))
        return float(not given or self.cells.people(y) >= MIN_STRATUM * strata)

    def _note_twins(self, x: int, y: int) -> None:
        if self.cells.occupied(x, y) == self.cells.sizes[x]:
            self._twins[x].add(y)
            self._twins[y].add(x)
            self._notes.append(
                f"{self.rules.names[x]!r} and {self.rules.names[y]!r} determine each other, "
                "so the data cannot say which of them an edge belongs to."
            )
