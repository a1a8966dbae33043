"""How the verdict moves when every distance is multiplied by a scale."""

from math import inf

import numpy as np

from evenhand.individual.check import TOLERANCE, DistinctPoints, IndividualCheck
from evenhand.individual.details import Bounds, ScaledCheck
from evenhand.individual.violations import find_violations
from evenhand.model.arrays import Floats, Ints

SCALES = (0.25, 0.5, 1.0, 2.0, 4.0)
CANDIDATES = 1000
"""How many of the worst pairs at one scale are tried as the next scale."""


def scaled_checks(
    distinct: DistinctPoints,
    chances: Floats,
    checked: IndividualCheck,
    least_fair: Bounds,
    budget: float,
) -> tuple[ScaledCheck, ...]:
    """`checked` is the check at scale 1, and `least_fair` the result of `fair_scale`."""

    def at(scale: float) -> ScaledCheck:
        if scale != 1 and scale >= least_fair.high:
            return ScaledCheck(scale, "fair", Bounds(0, 0), Bounds(0, 0))
        check = checked if scale == 1 else distinct.check(chances, budget / len(SCALES), scale)
        return ScaledCheck(scale, check.verdict, check.max_excess, check.people_in_violation)

    return tuple(map(at, SCALES))


def fair_scale(
    distinct: DistinctPoints, chances: Floats, checked: IndividualCheck, budget: float
) -> Bounds:
    """The Lipschitz constant, max |p_u − p_v| / d(u, v), by Dinkelbach's method.

    The steepest pair so far sets the scale, until a search at that scale finds no violation.
    """
    least, most = distinct.extremes(chances)
    if (most - least).max() > TOLERANCE:
        return Bounds(inf, inf)

    def steepest(left: Ints, right: Ints) -> float:
        rise = np.abs(most[left] - most[right])
        run = distinct.distance(distinct.points[left], distinct.points[right])
        with np.errstate(divide="ignore"):
            return float((rise[rise > TOLERANCE] / run[rise > TOLERANCE]).max(initial=0))

    order = distinct.index.order
    scale = max(
        steepest(order[1:], order[:-1]), steepest(order, np.full_like(order, most.argmax()))
    )
    ceiling = 1.0 if checked.verdict == "fair" else inf  # rounding must not carry it past 1
    while 0 < scale < inf:
        search, tolerance = distinct.index.searcher(most / scale), TOLERANCE / scale
        found = find_violations(
            search, least / scale, order, tolerance, budget, CANDIDATES, count=False
        )
        short = np.flatnonzero(found.partner >= 0)
        steeper, budget = steepest(short, found.partner[short]), budget - found.seconds
        if not found.tried.all():
            return Bounds(min(max(scale, steeper), ceiling), ceiling)
        if steeper <= scale:
            break
        scale = steeper
    return Bounds(min(scale, ceiling), min(scale, ceiling))
