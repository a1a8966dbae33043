"""Make any chances individually fair, and extend them to new people."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from evenhand.individual.check import DistinctPoints
from evenhand.individual.sampling import shift_for
from evenhand.individual.search import SearchIndex
from evenhand.model.arrays import Bools, Floats
from evenhand.model.distance import Distance, Norm, merge_identical
from evenhand.model.inputs import as_chances, as_points

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Repair:
    """clip((U + L)/2 + shift, 0, 1), with U and L taken over the people it was fitted on.

    U and L are McShane's and Whitney's extensions, which are fair at every point, so their midpoint
    is too. No fair chances have a smaller largest change than it. The shift restores the mean.
    """

    anchors: Floats
    least: Floats
    most: Floats
    distance: Distance
    columns: Bools
    shift: float = 0.0

    @classmethod
    def fit(
        cls,
        chances: ArrayLike,
        points: ArrayLike,
        norm: Norm = 1,
        *,
        caps: ArrayLike | None = None,
        weight: Floats | None = None,
        mean: float | None = None,
    ) -> Repair:
        """`mean` is the weighted mean to reach; by default, that of the chances."""
        chances = as_chances(chances)
        points, distance = as_points(points, norm, caps, len(chances))
        distinct = DistinctPoints(points, distance)
        repair = cls(
            distinct.points, *distinct.extremes(chances), distinct.distance, distinct.columns
        )
        upper, lower = repair._envelopes(distinct.index)
        mass = distinct.totals(weight)
        mean = float(np.average(chances, weights=weight)) if mean is None else mean
        return replace(repair, shift=shift_for((upper + lower) / 2, mean * mass.sum(), mass))

    def envelopes(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """U and L at any points."""
        given = np.asarray(points, dtype=np.float64).reshape(-1, len(self.columns))
        queries, query_of = merge_identical(given.compress(self.columns, axis=1))
        upper, lower = self._envelopes(SearchIndex(self.anchors, self.distance, queries))
        return upper[query_of], lower[query_of]

    def __call__(self, points: ArrayLike) -> Floats:
        upper, lower = self.envelopes(points)
        return ((upper + lower) / 2 + self.shift).clip(0, 1)

    def _envelopes(self, index: SearchIndex) -> tuple[Floats, Floats]:
        return index.envelope(self.most)[0], -index.envelope(-self.least)[0]
