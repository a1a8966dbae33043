"""A cohort that must hold at least m people of a group (Definition 5), as a linear program.

Fair chances q with Σq = n exist that give the group m seats exactly when max Σ_group q reaches m.
People at one point share one variable. Of the constraints q_v − q_u ≤ D(u, v), only those that
the exact search finds broken are ever added.
"""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from evenhand.individual.check import TOLERANCE, DistinctPoints
from evenhand.individual.sampling import systematic
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.distance import Norm
from evenhand.model.errors import StudyError
from evenhand.model.inputs import as_chances, as_points, check_size
from evenhand.model.measure import Fact

MOST_POINTS = 5_000
SEAT_ROUNDING = 1e-7


@dataclass(frozen=True)
class FairQuota:
    most_seats: float
    """The most seats that any fair rule gives the group, on average."""
    chances: Floats | None
    """Of the fair chances that meet the quota, those with the greatest Σpq; None if none do."""
    obstacle: Fact | None
    """Why there are none."""
    members: Bools

    @property
    def reason(self) -> str:
        """The obstacle in words, if there is one."""
        return why_unmet(**dict[str, Any](self.obstacle.values)) if self.obstacle else ""

    def draw(self, seed: int | Generator | None = None) -> Bools:
        """A cohort that meets the quota: systematic sampling, with the group listed together."""
        if self.chances is None:
            raise StudyError(self.reason)
        rng = np.random.default_rng(seed)
        order = np.lexsort([rng.random(len(self.members)), ~self.members])
        selected = np.zeros(len(order), dtype=bool)
        selected[order] = systematic(self.chances[order], rng.random())
        return selected


def fair_quota(
    chances: ArrayLike,
    points: ArrayLike,
    norm: Norm = 1,
    *,
    members: ArrayLike,
    size: int,
    at_least: int,
    caps: ArrayLike | None = None,
) -> FairQuota:
    """The individually fair cohort that meets a quota with the greatest utility, if there is one.

    Parameters
    ----------
    chances, points, norm, caps : As in `check_individual`.
    members : Whether each person is in the group.
    size : The number of seats.
    at_least : The seats that the group must get.

    Examples
    --------
    >>> quota = fair_quota([1, 0], points=[0, 0.5], members=[0, 1], size=1, at_least=1)
    >>> quota.most_seats, quota.chances
    (0.75, None)
    """
    p, group = as_chances(chances), np.asarray(members)
    check_size(size, len(p))
    if group.shape != p.shape or not np.isin(group, (0, 1)).all():
        raise StudyError(f"give true or false for each of the {len(p):,} people", "members")
    group = group.astype(bool)
    distinct = DistinctPoints(*as_points(points, norm, caps, len(p)))
    if (kinds := len(distinct.points)) > MOST_POINTS:
        raise StudyError(
            f"the similarity tells {kinds:,} kinds of people apart, and a quota can be "
            f"solved for {MOST_POINTS:,}. Round its columns, or use fewer",
            "quota",
        )
    if kinds > MOST_POINTS / 5:
        logging.getLogger("evenhand").info("Solving a quota for %d kinds of people", kinds)
    program, in_group = _LinearProgram(distinct, size), distinct.totals(group)
    most = float(in_group @ program.maximise(in_group))
    if most < at_least - SEAT_ROUNDING:
        counts = {"inside": int(group.sum()), "outside": int((~group).sum()), "size": size}
        unmet = Fact.of("quota_unmet", **counts, at_least=at_least, most=most)
        return FairQuota(most, None, unmet, group)
    program.require(in_group, min(at_least, most), np.inf)
    best = program.maximise(distinct.totals(p))
    return FairQuota(most, best[distinct.point_of], None, group)


def why_unmet(inside: int, outside: int, size: int, at_least: int, most: float) -> str:
    """The words for `quota_unmet`. They stand here since a refused draw raises them too."""
    if at_least > min(inside, size):
        return f"The quota is {at_least:,}, but the group has {inside:,} people for {size:,} seats."
    needed, allowed = (seats / inside - (size - seats) / outside for seats in (at_least, most))
    return (
        f"No fair cohort meets the quota: at most {most:,.6g} of the {size:,} seats can fairly go "
        f"to the group, not {at_least:,}. Its mean chance would have to be {needed:.3g} above "
        f"everyone else's, and people alike across the groups allow {round(allowed, 9) + 0:.3g}."
    )


class _LinearProgram:
    def __init__(self, distinct: DistinctPoints, size: int) -> None:
        import highspy

        self.distinct, self.solver = distinct, highspy.Highs()
        self.optimal = highspy.HighsModelStatus.kOptimal
        self.variables = np.arange(len(distinct.points), dtype=np.int32)
        options = {"output_flag": False, "primal_feasibility_tolerance": TOLERANCE / 10}
        # Devex pricing: the default works out its weights again each time rows are added.
        options["simplex_dual_edge_weight_strategy"] = 1
        for option, value in options.items():
            self.solver.setOptionValue(option, value)
        count = len(self.variables)
        self.solver.addVars(count, np.zeros(count), np.ones(count))
        self.require(distinct.totals(None), size, size)

    def require(self, weights: Floats, low: float, high: float) -> None:
        self.solver.addRow(low, high, len(weights), self.variables, weights)

    def maximise(self, gains: Floats) -> Floats:
        self.solver.changeColsCost(len(gains), self.variables, -gains)
        while True:
            self.solver.run()
            if (status := self.solver.getModelStatus()) != self.optimal:
                raise StudyError(f"the linear program was not solved ({status.name})", "quota")
            q = np.array(self.solver.getSolution().col_value).clip(0, 1)
            above = self.distinct.index.envelope(q, q + TOLERANCE / 2)[1]
            below = self.distinct.index.envelope(-q, TOLERANCE / 2 - q)[1]
            broken = np.array([np.append(self.variables, below), np.append(above, self.variables)])
            if not (broken := np.unique(broken[:, (broken >= 0).all(axis=0)], axis=1)).size:
                return q
            self._add_lipschitz_rows(*broken)

    def _add_lipschitz_rows(self, lower: Ints, higher: Ints) -> None:
        count, points = len(lower), self.distinct.points
        self.solver.addRows(
            count,
            np.full(count, -np.inf),
            self.distinct.distance(points[lower], points[higher]),
            2 * count,
            np.arange(0, 2 * count, 2, dtype=np.int32),
            np.column_stack([lower, higher]).ravel().astype(np.int32),
            np.tile([-1.0, 1.0], count),
        )
