"""The linear program: which people to move to which cell and outcome.

A state is a cell with an outcome, numbered 2 · cell + outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from evenhand import Floats
from evenhand.kit import Ints
from evenhand_plugins.mitigations.linear_program import minimise
from evenhand_plugins.mitigations.optimized_preprocessing import DistortionLimit

NEIGHBOURS = 64
"""A state may move to this many others at most, the cheapest."""
TIE_BREAK = 1e-4
SHORTFALL = 100.0
"""The penalty on a gap beyond the bound, which keeps the program feasible under any limits."""


@dataclass(frozen=True)
class Moves:
    """The share of all people who go from a group and a state to a state. Staying is a move."""

    group: Ints
    origin: Ints
    target: Ints
    share: Floats

    def gap(self, comparators: Sequence[bool]) -> float:
        """How far the lowest favourable rate is below the highest comparator's, after the moves."""
        favourable = np.bincount(self.group, self.share * (self.target % 2))[: len(comparators)]
        rates = favourable / np.bincount(self.group, self.share)[: len(comparators)]
        return float(rates[np.array(comparators)].max() - rates.min())


def solve(
    joint: Floats,
    distortion: Floats,
    limits: Sequence[DistortionLimit],
    bound: float,
    comparators: Sequence[bool],
) -> Moves:
    """Choose P(x̂, ŷ | group, x, y) so that P(x̂, ŷ) is nearest to P(x, y) in total variation.

    It is subject to P(distortion ≥ cost | x, y) ≤ chance for each limit, and to a gap of at most
    `bound` between any two groups' P(ŷ = 1). `joint` is P(group, state); its last group stays put.
    A group that is no comparator is lifted as far as the limits allow, and never moves the others.
    Many maps are optimal, so ties go to the least distortion and the least surprising outcomes.
    """
    groups, states = len(joint) - 1, joint.shape[1]
    marginal, sizes = joint.sum(axis=0), joint.sum(axis=1)
    group, origin, target = _possible_moves(joint, distortion, limits)
    cost, promoted = distortion[origin, target], target % 2 - origin % 2

    def by(rows: Ints, height: int, values: Any = 1.0) -> Any:
        entries = np.ones(len(rows)) * values, (rows, np.arange(len(rows)))
        return sparse.csr_array(entries, shape=(height, len(rows)))

    # The unknowns: the share that makes each move; each state's excess over its old share; the
    # lowest rate; and each group's gap beyond the bound. Shares are scaled to suit the solver.
    scale, large = float(joint.size), np.flatnonzero(comparators)
    rate = scale * joint[:groups, 1::2].sum(axis=1) / sizes[:groups]
    rise, ones = by(group, groups, promoted / sizes[group]), np.ones((groups, 1))
    rows = [
        ([by(group * states + origin, joint.size), None, None, None], scale * joint.ravel()),
        (
            [by(target, states) - by(origin, states), -sparse.eye_array(states), None, None],
            np.zeros(states),
        ),
        ([-rise, None, ones, -sparse.eye_array(groups)], rate),
        ([rise[large], None, -ones[large], None], scale * bound - rate[large]),
        *(
            (
                [by(origin, states, cost >= limit.cost), None, None, None],
                scale * limit.chance * marginal,
            )
            for limit in limits
        ),
    ]
    matrix = sparse.block_array([blocks for blocks, _ in rows], format="csr")
    surprise = 1 - marginal[target] / (marginal[target] + marginal[target ^ 1])
    ties = TIE_BREAK * (0.1 + cost / (1 + cost) + surprise * np.abs(promoted))
    shortfall = np.where(comparators, SHORTFALL, 2 * sizes[:groups])
    objective = np.concatenate([ties, np.ones(states), [0], shortfall])
    ceilings = np.concatenate([ceiling for _, ceiling in rows])
    share = minimise(objective, matrix, ceilings)[: len(cost)] / scale

    stay = joint.ravel() - np.bincount(group * states + origin, share, joint.size)
    stay_group, stay_state = np.divmod(np.arange(joint.size), states)
    group, share = np.append(group, stay_group), np.append(share, stay)
    origin, target = np.append(origin, stay_state), np.append(target, stay_state)
    made = share > 1e-9 * joint[group, origin]
    return Moves(group[made], origin[made], target[made], share[made])


def _possible_moves(
    joint: Floats, distortion: Floats, limits: Sequence[DistortionLimit]
) -> tuple[Ints, Ints, Ints]:
    forbidden = min((limit.cost for limit in limits if not limit.chance), default=np.inf)
    allowed = (distortion < forbidden) & ~np.eye(len(distortion), dtype=bool)
    origin, target = np.nonzero(allowed)
    # Within each origin: the change of outcome alone, and then by cost.
    order = np.lexsort((distortion[origin, target], target != origin ^ 1, origin))
    near = order[np.arange(len(order)) - np.searchsorted(origin, origin) < NEIGHBOURS]
    group, pair = np.nonzero(joint[:-1, origin[near]])
    return group, origin[near][pair], target[near][pair]
