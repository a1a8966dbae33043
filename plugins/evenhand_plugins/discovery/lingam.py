"""DirectLiNGAM (Shimizu and others, 2011)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand import Discovery

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Graph, Knowledge, People


class LiNGAM(Discovery):
    """For numeric columns with linear effects and non-Gaussian noise. It directs every edge."""

    name = "lingam"
    alpha: float = Field(0.01, gt=0, lt=1, description="The level of each coefficient's test.")

    def discover(self, people: People, knowledge: Knowledge, rng: Generator) -> Graph:
        from evenhand_plugins.discovery.search.lingam import linear_graph

        return linear_graph(people, knowledge, self.alpha)
