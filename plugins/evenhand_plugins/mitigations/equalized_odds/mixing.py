"""The exact solution of the linear program of Hardt, Price and Srebro.

In ROC space, randomising its decisions takes a group to any point of the parallelogram with corners
(0, 0), its own (FPR, TPR), (1, 1) and (1 − FPR, 1 − TPR). The program maximises TPR − FPR over
the intersection of all groups' parallelograms.
"""

from collections.abc import Sequence

import numpy as np

from evenhand import Floats
from evenhand.kit import Bools

MIN_LIFT = 1e-4
"""Decisions whose TPR and FPR are closer than this count as independent of the outcome."""


def chances_by_decision(
    selected: Floats, totals: Floats, comparators: Sequence[bool]
) -> tuple[Floats, Bools]:
    """The new chance of the refused and of the selected: for each group, and then for the rest.

    The arguments are weights by group and outcome. All groups are taken to the point of best
    balanced accuracy that each comparator can reach. A tiny group that cannot reach it keeps its
    decisions, and is marked in the second result.
    """
    own, large = selected / totals, np.array(comparators)
    lift = own[:, 1] - own[:, 0]
    flat, left = np.abs(lift) < MIN_LIFT, np.zeros(len(own), dtype=bool)
    if flat[large].any():
        # One group's decisions say nothing of its outcomes, so only a lottery is the same for all.
        mixes = np.full(own.shape, selected.sum() / totals.sum())
    else:
        false, true = _best_shared_point(np.where(lift[:, None] > 0, own, 1 - own)[large])
        slope = (true - false) / np.where(flat, MIN_LIFT, lift)
        if_refused = false - slope * own[:, 0]
        mixes = np.column_stack([if_refused, if_refused + slope])
        left = ~large & (np.abs(mixes - mixes.clip(0, 1)) > 1e-9).any(axis=1)
        mixes[left] = 0, 1
    return np.vstack([mixes.clip(0, 1), [0, 1]]).T, left


def _best_shared_point(points: Floats) -> tuple[float, float]:
    """The FPR and TPR at the optimum, for groups whose points lie above the diagonal.

    The upper edges require FPR ≥ a · TPR and 1 − TPR ≥ b · (1 − FPR), where a and b are the largest
    such ratios of any group. Both are below 1, so the optimum is where the two lines meet.
    """
    false, true = points.T
    a, b = (false / true).max(), ((1 - true) / (1 - false)).max()
    shared = (1 - b) / (1 - a * b)
    return a * shared, shared
