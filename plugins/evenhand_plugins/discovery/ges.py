"""Greedy equivalence search (Chickering, 2002)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand_plugins.discovery.count_based import ScoreBased

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Cells, Graph, Knowledge


class GES(ScoreBased):
    """Greedy equivalence search: add edges while BIC improves, then remove them."""

    name = "ges"

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.bic import BIC
        from evenhand_plugins.discovery.search.ges import greedy_pattern
        from evenhand_plugins.discovery.search.pattern import EdgeRules

        return greedy_pattern(BIC(cells, self.penalty), EdgeRules(knowledge)).graph()
