"""PC-stable (Spirtes, Glymour and Scheines, 2000; Colombo and Maathuis, 2014)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand_plugins.discovery.count_based import ConstraintBased

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Cells, Graph, Knowledge


class PC(ConstraintBased):
    """PC-stable with a chi-square test. It assumes that no common cause is hidden."""

    name = "pc"

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.pattern import EdgeRules, Pattern
        from evenhand_plugins.discovery.search.skeleton import Skeleton

        rules = EdgeRules(knowledge)
        skeleton = Skeleton(cells, rules, self.alpha, self.depth)
        pattern = Pattern(rules, skeleton.pairs())
        for x, middle, y in skeleton.colliders(pattern.is_undirected):
            if pattern.can_orient(x, middle) and pattern.can_orient(y, middle):
                pattern.orient(x, middle)
                pattern.orient(y, middle)
        return pattern.complete().graph(skeleton.notes())
