"""Fast causal inference (Spirtes, Meek and Richardson, 1999)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand_plugins.discovery.binned import Testing

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Graph, Knowledge
    from evenhand.kit import Cells


class FCI(Testing):
    """Like PC, but it allows hidden common causes, and marks those that the data reveal."""

    name = "fci"

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.ancestral import ancestral_graph
        from evenhand_plugins.discovery.search.pattern import Rules
        from evenhand_plugins.discovery.search.skeleton import Skeleton

        return ancestral_graph(Skeleton(cells, Rules(knowledge), self.alpha, self.depth))
