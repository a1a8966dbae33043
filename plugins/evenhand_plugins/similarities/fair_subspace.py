"""A distance that is blind to the directions along which protected groups differ."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand import Similarity, StudyError

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Metric, People


class FairSubspace(Similarity):
    """Euclidean distance, without the directions that predict a protected column."""

    name = "fair-subspace"
    spread: float = Field(
        1.0, gt=0, description="The root mean square distance between two people, before the cap."
    )

    def fit(self, people: People, rng: Generator) -> Metric:
        from evenhand_plugins.similarities.projection import blind_metric

        for name in people.probabilities:
            raise StudyError(f"it needs each person's group, and {name!r} is only probabilities")
        return blind_metric(people, self.spread)
