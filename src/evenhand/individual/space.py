"""The one search behind the check, the repair and the quota: max over v of value(v) − d(u, v)."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from evenhand.individual.tree import WIDTH, Planes, Tree, nearby_order
from evenhand.model.arrays import Floats, Ints
from evenhand.model.distance import Ruler
from evenhand.runtime.threads import in_parallel

FEW_PAIRS = 2**22
"""Up to here, working out every distance is quicker than loading the compiled search."""
JOBS = 16
SECONDS_A_STEP = 6e-9
"""One coordinate of one node or leaf, on one core. Work is counted, and not timed, so that a
verdict does not depend on how busy the machine is."""


class Found(NamedTuple):
    best: Floats
    partner: Ints
    """The point that gives `best`; −1 where nothing was above `first`."""
    seconds: float


Search = Callable[[Ints, Floats, Floats], Found]
"""Given some queries u, `first` and `then`: find a point whose value − distance is above first[u],
if there is one; and the best point, if that is above then[u] too."""


class Space:
    """Distinct points, to be searched from each of the queries: by default, from themselves."""

    def __init__(self, points: Floats, ruler: Ruler, queries: Floats | None = None) -> None:
        self.points, self.ruler = points, ruler
        self.queries = points if queries is None else queries
        self.is_small = len(points) * len(self.queries) <= FEW_PAIRS or not points.size

    @cached_property
    def order(self) -> Ints:
        """Every query once, with neighbours together, which is the quickest order to search in."""
        if self.is_small or not self.queries.size:
            return np.arange(len(self.queries))
        own = self.queries is self.points
        order = (self._tree.order if own else nearby_order(self.queries, self.ruler.caps)).ravel()
        position = np.empty(len(self.queries), dtype=np.intp)
        position[order] = np.arange(len(order))
        return order.compress(position[order] == np.arange(len(order)))

    def searcher(self, values: Floats) -> Search:
        if self.is_small:
            return partial(self._try_every_point, values)
        return partial(self._search_tree, self._tree.planes(values))

    def envelope(self, values: Floats, above: Floats | None = None) -> tuple[Floats, Ints]:
        """For every query, the exact maximum and its point; or −∞ and −1 if not `above` a bar."""
        bars = np.full(len(self.order), -np.inf) if above is None else above[self.order]
        found = self.searcher(values)(self.order, bars, bars)
        back = np.argsort(self.order)
        return found.best[back], found.partner[back]

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self.points, self.ruler)

    @cached_property
    def _distances(self) -> Floats:
        return self.ruler(self.queries[:, None], self.points[None])

    def _try_every_point(self, values: Floats, who: Ints, first: Floats, then: Floats) -> Found:
        reach = values - self._distances[who]
        partner = reach.argmax(axis=1)
        best = reach[np.arange(len(who)), partner]
        return Found(np.where(best > first, best, -np.inf), np.where(best > first, partner, -1), 0)

    def _search_tree(self, planes: Planes, who: Ints, first: Floats, then: Floats) -> Found:
        from evenhand.individual.kernel import climb

        tree, norm = self._tree, 0 if self.ruler.norm == "max" else self.ruler.norm
        best, place = np.full(len(who), -np.inf), np.full(len(who), -1, dtype=np.intp)

        room = WIDTH * len(tree.levels) + 2

        def search(rows: slice) -> int:
            steps: int = climb(
                *(self.queries.take(who[rows], axis=0), first[rows], then[rows]),
                *(self.ruler.caps, norm, tree.unused, tree.low, tree.high),
                *(planes.slope, planes.offset, planes.top, tree.leaves, planes.values),
                *(best[rows], place[rows]),
                *(np.empty(room, dtype=np.intp), np.empty(room)),
            )
            return steps

        size = max(1, -(-len(who) // JOBS))
        steps = sum(in_parallel(search, [slice(i, i + size) for i in range(0, len(who), size)]))
        partner = np.where(place < 0, -1, tree.members.take(place))
        return Found(best, partner, steps * (self.points.shape[1] + 4) * SECONDS_A_STEP)
