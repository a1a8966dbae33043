"""Fast causal inference (Spirtes, Meek and Richardson, 1999)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand_plugins.discovery.count_based import ConstraintBased

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Cells, Graph, Knowledge


class FCI(ConstraintBased):
    """Like PC, but it allows hidden common causes, and marks those that the data reveal."""

    name = "fci"

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.fci import ancestral_graph
        from evenhand_plugins.discovery.search.pattern import EdgeRules
        from evenhand_plugins.discovery.search.skeleton import Skeleton

        return ancestral_graph(Skeleton(cells, EdgeRules(knowledge), self.alpha, self.depth))
