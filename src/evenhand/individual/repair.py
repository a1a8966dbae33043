"""Make any chances individually fair, and extend them to new people."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evenhand.individual.check import DistinctPoints
from evenhand.individual.sampling import shift_for
from evenhand.individual.search import SearchIndex
from evenhand.model.arrays import Bools, Floats
from evenhand.model.distance import Distance, Norm, merge_identical
from evenhand.model.inputs import as_chances, as_points


@dataclass(frozen=True)
class Repair:
    """Individually fair chances at any points. Make one with `Repair.fit`, and call it on points.

    It gives clip((U + L)/2 + shift, 0, 1), with U and L taken over the people it was fitted on.
    They are McShane's and Whitney's extensions, which are fair at every point, so their midpoint
    is too. No fair chances have a smaller largest change than it. The shift restores the mean.

    Parameters
    ----------
    chances, points, norm, caps : For `fit`, as in `check_individual`.
    weight : For `fit`, each person's weight in the mean.
    mean : For `fit`, the mean to reach; by default, that of the chances.

    Examples
    --------
    >>> Repair.fit([0.0, 1.0], points=[0.0, 0.5])([0.0, 0.25, 0.5]).round(3).tolist()
    [0.25, 0.5, 0.75]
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
    ) -> "Repair":
        chances = as_chances(chances)
        distinct = DistinctPoints(*as_points(points, norm, caps, len(chances)))
        least, most = distinct.extremes(chances)
        repair = cls(distinct.points, least, most, distinct.distance, distinct.columns)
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
