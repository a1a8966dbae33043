"""A distance that a policy owner can read: so much for each unit, and for each mismatch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from evenhand import Similarity, StudyError

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Floats, Metric, People


class Weighted(Similarity):
    """Each column's weight for a unit, or for a mismatch; summed, and capped at 1."""

    name = "weighted"
    weights: dict[str, Annotated[float, Field(ge=0)]] | None = Field(
        None,
        min_length=1,
        description="How far one unit of a number, or one mismatch, may move the chance. By "
        "default the columns of `over` count equally, and each one's whole range counts 1/columns.",
    )

    def columns(self) -> Iterable[str]:
        return tuple(self.weights or ())

    def fit(self, people: People, rng: Generator) -> Metric:
        """A blank is a level of its own. Beside a number, it is as far away as it could be."""
        import numpy as np

        from evenhand import Metric, level_points
        from evenhand.kit import is_nominal

        if self.weights and self.over != "features":
            raise StudyError("give `weights` or `over`, not both")
        if not (columns := tuple(self.weights or people.features)):
            raise StudyError("give `weights`, or list data.features")
        if absent := [name for name in columns if name not in people.frame]:
            raise StudyError(f"{absent[0]!r} is the outcome, which cannot say who is alike")
        weights: dict[str, float] = {}
        ranges: dict[str, tuple[float, float]] = {}
        for name in sorted(columns):
            column, span = people.frame[name], 1.0
            if not is_nominal(column):
                low, high = (column.min(), column.max()) if column.notna().any() else (0.0, 0.0)
                span = float(high - low) or 1.0
                ranges[name] = (float(low + high) / 2, span / 2)
            weights[name] = self.weights[name] if self.weights else 1 / len(columns) / span

        def coordinates(people: People, name: str) -> list[Floats]:
            column = people.frame[name]
            if name not in ranges:
                return [level_points(column)]
            (middle, half), blank = ranges[name], column.isna().to_numpy()
            return [np.where(blank, 0, column.to_numpy() - middle), blank * half]

        def points(people: People) -> Floats:
            axes = [w * axis for name, w in weights.items() for axis in coordinates(people, name)]
            return np.column_stack(axes)

        caps = [[np.inf, np.inf] if name in ranges else [w] for name, w in weights.items()]
        return Metric(points, 1, columns, tuple(cap for own in caps for cap in own))
