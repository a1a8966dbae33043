"""Best order score search (Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld, 2023)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand_plugins.discovery.count_based import ScoreBased

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Cells, Graph, Knowledge


class BOSS(ScoreBased):
    """Best order score search: move each column to the place in the order with the best BIC."""

    name = "boss"
    starts: int = Field(3, ge=1, le=1000, description="How many random orders to start from.")

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.bic import BIC
        from evenhand_plugins.discovery.search.boss import best_order_parents
        from evenhand_plugins.discovery.search.pattern import EdgeRules, Pattern

        rules = EdgeRules(knowledge)
        parents = best_order_parents(BIC(cells, self.penalty), rules, self.starts, rng)
        return Pattern.of_dag(rules, parents).graph()
