"""The one search behind the check, the repair and the quota: max over v of value(v) − d(u, v)."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from evenhand.individual.kd_tree import KDTree, NodeBounds, nearby_order
from evenhand.model.arrays import Floats, Ints
from evenhand.model.distance import Distance
from evenhand.runtime.threads import in_parallel

FEW_PAIRS = 2**22
"""Up to here, working out every distance is quicker than loading the compiled search."""
JOBS = 16
SECONDS_A_STEP = 6e-9
"""What the budget charges for one coordinate of one node or leaf. Work is counted, and not timed,
so that a verdict does not depend on the machine."""


class SearchResult(NamedTuple):
    best: Floats
    partner: Ints
    """The point that gives `best`; −1 where nothing was above `first`."""
    seconds: float


SearchFunction = Callable[[Ints, Floats, Floats], SearchResult]
"""Given some queries u, `first` and `then`: find a point whose value − distance is above first[u],
if there is one; and the best point, if that is above then[u] too."""


class SearchIndex:
    """Distinct points, to be searched from each of the queries: by default, from themselves."""

    def __init__(self, points: Floats, distance: Distance, queries: Floats | None = None) -> None:
        self.points, self.distance = points, distance
        self.queries = points if queries is None else queries
        self.is_small = len(points) * len(self.queries) <= FEW_PAIRS or not points.size

    @cached_property
    def order(self) -> Ints:
        """Every query once, with neighbours together, which is the quickest order to search in."""
        if self.is_small or not self.queries.size:
            return np.arange(len(self.queries))
        own, caps = self.queries is self.points, self.distance.caps
        order = (self._tree.order if own else nearby_order(self.queries, caps)).ravel()
        position = np.empty(len(self.queries), dtype=np.intp)
        position[order] = np.arange(len(order))
        return order.compress(position[order] == np.arange(len(order)))

    def searcher(self, values: Floats) -> SearchFunction:
        if self.is_small:
            return partial(self._brute_force, values)
        return partial(self._search_tree, self._tree.bounds(values))

    def envelope(self, values: Floats, above: Floats | None = None) -> tuple[Floats, Ints]:
        """For every query, the exact maximum and its point; or −∞ and −1 if not `above` a bar."""
        bars = np.full(len(self.order), -np.inf) if above is None else above[self.order]
        found = self.searcher(values)(self.order, bars, bars)
        back = np.argsort(self.order)
        return found.best[back], found.partner[back]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, self.distance)

    @cached_property
    def _distances(self) -> Floats:
        return self.distance(self.queries[:, None], self.points[None])

    def _brute_force(self, values: Floats, who: Ints, first: Floats, then: Floats) -> SearchResult:
        reach = values - self._distances[who]
        partner = reach.argmax(axis=1)
        best = reach[np.arange(len(who)), partner]
        found = best > first
        return SearchResult(np.where(found, best, -np.inf), np.where(found, partner, -1), 0)

    def _search_tree(
        self, bounds: NodeBounds, who: Ints, first: Floats, then: Floats
    ) -> SearchResult:
        from evenhand.individual.kernel import branch_and_bound

        tree, norm = self._tree, 0 if self.distance.norm == "max" else self.distance.norm
        given = self.distance.caps, norm, tree.unused, (tree.low, tree.high, tree.leaves)

        def search(rows: Ints) -> tuple[Floats, Ints, int]:
            queries = self.queries.take(who[rows], axis=0)
            return branch_and_bound(queries, first[rows], then[rows], *given, tuple(bounds))

        jobs = np.array_split(np.arange(len(who)), JOBS)
        best, places, steps = zip(*in_parallel(search, jobs), strict=True)
        place = np.concatenate(places)
        partner = np.where(place < 0, -1, tree.members.take(place))
        seconds = sum(steps) * (self.points.shape[1] + 4) * SECONDS_A_STEP
        return SearchResult(np.concatenate(best), partner, seconds)
