"""The exact check of individual fairness: |p_u − p_v| ≤ D(u, v) for every pair (Dwork et al. 2011).

With U(u) = max_v (p_v − D(u, v)) and L(u) = min_v (p_v + D(u, v)), person u is in violation when
U(u) > p_u or L(u) < p_u, and the largest excess is max (U − p). Chances differ by 1 at most, so
capping D at 1 changes neither.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evenhand.individual.details import Bounds, FairnessVerdict
from evenhand.individual.search import SearchIndex
from evenhand.individual.violations import find_violations
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.distance import Distance, Norm, merge_identical, varying
from evenhand.model.inputs import as_chances, as_points
from evenhand.model.metric import BUDGET

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

TOLERANCE = 1e-9
"""An excess up to this is rounding: in floats, .4 − .3 > .1."""
WITNESSES = 5


class ViolatingPair(NamedTuple):
    """Two people, by position, and by how much their chances differ beyond their distance."""

    lower: int
    higher: int
    distance: float
    excess: float


@dataclass(frozen=True)
class IndividualCheck:
    max_excess: Bounds
    people_in_violation: Bounds
    witnesses: tuple[ViolatingPair, ...]
    """The worst pair of each of the most short-changed people, worst first."""
    seconds: float
    """The work done, as the budget counts it."""

    @property
    def verdict(self) -> FairnessVerdict:
        if self.max_excess.low > 0:
            return "unfair"
        return "undecided" if self.max_excess.high > 0 else "fair"


def check_individual(
    chances: ArrayLike,
    points: ArrayLike,
    norm: Norm = 1,
    *,
    caps: ArrayLike | None = None,
    budget: float = BUDGET,
) -> IndividualCheck:
    """Check every pair of people under D(u, v) = min(1, ‖min(|points[u] − points[v]|, caps)‖).

    A matrix of distances that keep the triangle inequality is its own points under the max norm.
    After about `budget` seconds of work the numbers are bounds, and the verdict is never "fair".
    """
    chances = as_chances(chances)
    return DistinctPoints(*as_points(points, norm, caps, len(chances))).check(chances, budget)


class DistinctPoints:
    """People as distinct points, ready for checks of any chances at any scale."""

    def __init__(self, points: Floats, distance: Distance, floors: Floats | None = None) -> None:
        """Two people are at least as far apart as they differ in each column of `floors`."""
        self.columns = varying(points)
        points = points.compress(self.columns, axis=1)
        self.distance = distance.on(self.columns)
        self.points, self.point_of = merge_identical(
            points if floors is None else np.column_stack([points, floors])
        )
        self.index = SearchIndex(self.points, self.distance)
        self.sizes = np.bincount(self.point_of)

    def between(self, left: Ints, right: Ints) -> Floats:
        """Between people, by position, before the cap at 1."""
        return self.distance(self.points[self.point_of[left]], self.points[self.point_of[right]])

    def totals(self, values: Floats | Bools | None) -> Floats:
        """The sum at each point; of ones, if no values are given."""
        return np.bincount(self.point_of, values).astype(np.float64)

    def extremes(self, chances: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest chance at each point."""
        least, most = np.full(len(self.points), np.inf), np.full(len(self.points), -np.inf)
        np.minimum.at(least, self.point_of, chances)
        np.maximum.at(most, self.point_of, chances)
        return least, most

    def check(
        self, chances: Floats, budget: float, scale: float = 1, *, count: bool = True
    ) -> IndividualCheck:
        """Multiply every distance by `scale`. Without `count`, the people are only bounded."""
        least, most = self.extremes(chances / scale)
        order, tolerance = self.index.order, TOLERANCE / scale
        search = self.index.searcher(np.where(most > least.min(), most, -np.inf))
        below = find_violations(search, least, order, tolerance, budget, WITNESSES, count=count)
        short, seconds = np.flatnonzero(below.partner >= 0), below.seconds
        violating = np.zeros(len(least), dtype=bool)
        violating[short] = violating[below.partner[short]] = True
        unsure = order[~violating[order]]
        if below.tried.all() and not len(short):
            unsure = unsure[:0]
        elif below.tried.all() and count and len(unsure):
            # Whoever else is in violation is above one of the short-changed.
            search = SearchIndex(self.points[short], self.distance, self.points[unsure]).searcher(
                -least[short]
            )
            above = find_violations(
                search, -most[unsure], np.arange(len(unsure)), tolerance, budget - seconds, 0
            )
            violating[unsure] = above.partner >= 0
            seconds, unsure = seconds + above.seconds, unsure[~above.tried]

        worst = short[np.argsort(-below.excess[short], kind="stable")[:WITNESSES]]
        pairs = tuple(self._pair(chances, scale, u, below.partner[u]) for u in worst)
        found = max((pair.excess for pair in pairs), default=0.0)
        possible = (most.max() - least[~below.tried].min(initial=np.inf)) * scale
        counted = int(self.sizes[violating].sum())
        return IndividualCheck(
            Bounds(found, max(found, float(possible) if possible > TOLERANCE else 0.0)),
            Bounds(counted, counted + int(self.sizes[unsure].sum())),
            pairs,
            seconds,
        )

    def _pair(self, chances: Floats, scale: float, short: int, favoured: int) -> ViolatingPair:
        at_short, at_favoured = (np.flatnonzero(self.point_of == at) for at in (short, favoured))
        lower = int(at_short[chances[at_short].argmin()])
        higher = int(at_favoured[chances[at_favoured].argmax()])
        distance = scale * float(self.distance(self.points[short], self.points[favoured]))
        return ViolatingPair(
            lower, higher, distance, float(chances[higher] - chances[lower]) - distance
        )
