"""Base classes of the methods that work on counts of levels and bins."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from evenhand import Discovery

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Cells, Graph, Knowledge, People


class CountBased(Discovery):
    coarse: ClassVar[bool] = False
    bins: int | None = Field(
        None,
        ge=2,
        le=1000,
        description="Quantile bins for a numeric column. By default they grow with the rows.",
    )

    def discover(self, people: People, knowledge: Knowledge, rng: Generator) -> Graph:
        return self.search(self.cells(people, knowledge), knowledge, rng)

    def cells(self, people: People, knowledge: Knowledge) -> Cells:
        from evenhand import Cells

        return Cells.of(people, knowledge, self.bins, self.coarse)

    @abstractmethod
    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph:
        """Find the graph from the counts."""


class ConstraintBased(CountBased):
    """A method that removes an edge when a test finds its ends independent."""

    alpha: float = Field(0.01, gt=0, lt=1, description="The level of each independence test.")
    depth: int | None = Field(
        None,
        ge=0,
        description="The most columns to condition on. By default, as many as is practical.",
    )


class ScoreBased(CountBased):
    """A method that looks for the graph with the best BIC."""

    coarse = True
    """BIC penalises every cell of a table, so with fine bins a column gets one parent at most."""
    penalty: float = Field(
        1.0, gt=0, description="A multiple of BIC's cost for a parameter. More gives fewer edges."
    )
