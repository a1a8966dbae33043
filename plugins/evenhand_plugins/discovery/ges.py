"""Greedy equivalence search (Chickering, 2002)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand_plugins.discovery.binned import Scoring

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Graph, Knowledge
    from evenhand.kit import Cells


class GES(Scoring):
    """Greedy equivalence search: add edges while BIC improves, then remove them."""

    name = "ges"

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.bic import BIC
        from evenhand_plugins.discovery.search.equivalence import greedy_pattern
        from evenhand_plugins.discovery.search.pattern import Rules

        return greedy_pattern(BIC(cells, self.penalty), Rules(knowledge)).graph()
