"""The exact check of individual fairness: |p_u − p_v| ≤ D(u, v) for every pair (Dwork et al. 2011).

With U(u) = max_v (p_v − D(u, v)) and L(u) = min_v (p_v + D(u, v)), person u is in violation when
U(u) > p_u or L(u) < p_u, and the largest excess is max (U − p). Chances differ by 1 at most, so
capping D at 1 changes neither.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenhand.individual.details import Bounds, FairnessVerdict
from evenhand.individual.search import SearchIndex
from evenhand.individual.violations import find_violations
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.distance import Distance, Norm, merge_identical
from evenhand.model.inputs import as_chances, as_points
from evenhand.model.metric import BUDGET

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
    """What `check_individual` finds. Its `verdict` is "fair", "unfair" or "undecided".

    Parameters
    ----------
    max_excess : The largest |p_u − p_v| − D(u, v), or 0. `low` and `high` differ only if the
        budget ran out.
    people_in_violation : How many people are in a pair with an excess, likewise.
    witnesses : The worst pair of each of the five people who fall furthest short, worst first.
    seconds : The work done, as the budget counts it.

    Examples
    --------
    >>> check_individual([0.25, 1.0], points=[0.0, 0.5]).witnesses
    (ViolatingPair(lower=0, higher=1, distance=0.5, excess=0.25),)
    """

    max_excess: Bounds
    people_in_violation: Bounds
    witnesses: tuple[ViolatingPair, ...]
    seconds: float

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

    Parameters
    ----------
    chances : Each person's chance of the favourable result.
    points : A row of coordinates for each person.
    norm : 1, 2 or "max".
    caps : The most that each coordinate can differ by. By default there is no limit.
    budget : Seconds of work, after which the numbers are bounds and the verdict is never "fair".

    Examples
    --------
    >>> check_individual([0.25, 0.5, 0.75], points=[0.0, 0.5, 1.0]).verdict
    'fair'
    """
    chances = as_chances(chances)
    return DistinctPoints(*as_points(points, norm, caps, len(chances))).check(chances, budget)


class DistinctPoints:
    """People merged into distinct points and indexed, to check any chances at any scale."""

    def __init__(self, points: Floats, distance: Distance, floors: Floats | None = None) -> None:
        """Two people are at least as far apart as they differ in each column of `floors`."""
        self.columns: Bools = np.asarray((points != points[:1]).any(axis=0))
        points = points.compress(self.columns, axis=1)
        self.distance = Distance(distance.norm, distance.caps[self.columns])
        self.points, self.point_of = merge_identical(
            points if floors is None else np.column_stack([points, floors])
        )
        self.index = SearchIndex(self.points, self.distance)
        self.sizes = np.bincount(self.point_of)

    def between(self, left: Ints, right: Ints) -> Floats:
        """The distance between people, by position, before the cap at 1."""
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
        self,
        chances: Floats,
        budget: float,
        scale: float = 1,
        *,
        count: bool = True,
        witnesses: int = WITNESSES,
    ) -> IndividualCheck:
        """Multiply every distance by `scale`. Without `count`, the people are only bounded."""
        least, most = self.extremes(chances / scale)
        order, tolerance = self.index.order, TOLERANCE / scale
        search = self.index.searcher(np.where(most > least.min(), most, -np.inf))
        below = find_violations(search, least, order, tolerance, budget, witnesses, count=count)
        short, seconds = np.flatnonzero(below.partner >= 0), below.seconds
        violating = np.zeros(len(least), dtype=bool)
        violating[short] = violating[below.partner[short]] = True
        unsure = order[~violating[order]]
        if below.tried.all() and not len(short):
            unsure = unsure[:0]
        elif below.tried.all() and count and len(unsure):
            # Anyone else in violation is too far above one of the people who fall short.
            index = SearchIndex(self.points[short], self.distance, self.points[unsure])
            search, order = index.searcher(-least[short]), np.arange(len(unsure))
            above = find_violations(search, -most[unsure], order, tolerance, budget - seconds, 0)
            violating[unsure] = above.partner >= 0
            seconds, unsure = seconds + above.seconds, unsure[~above.tried]

        worst = short[np.argsort(-below.excess[short], kind="stable")[:witnesses]]
        pairs = tuple(self._pair(chances, scale, u, below.partner[u]) for u in worst)
        found = max((pair.excess for pair in pairs), default=0.0)
        possible = (most.max() - least[~below.tried].min(initial=np.inf)) * scale
        excess = Bounds(found, max(found, float(possible) if possible > TOLERANCE else 0.0))
        counted = int(self.sizes[violating].sum())
        people = Bounds(counted, counted + int(self.sizes[unsure].sum()))
        return IndividualCheck(excess, people, pairs, seconds)

    def _pair(self, chances: Floats, scale: float, short: int, favoured: int) -> ViolatingPair:
        at_short, at_favoured = (np.flatnonzero(self.point_of == at) for at in (short, favoured))
        lower = int(at_short[chances[at_short].argmin()])
        higher = int(at_favoured[chances[at_favoured].argmax()])
        distance = scale * float(self.distance(self.points[short], self.points[favoured]))
        return ViolatingPair(
            lower, higher, distance, float(chances[higher] - chances[lower]) - distance
        )
