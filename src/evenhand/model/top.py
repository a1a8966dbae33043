"""Select the best-scored share of a batch."""

import numpy as np

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError


def share_of(top: float, people: int, key: str = "top") -> float:
    """`top` as a share of this many people. From 1 up, it is a count."""
    share = top if top < 1 else top / people
    if share >= 1 or not round(share * people):
        raise StudyError(
            f"the top {top:g} of a batch of {people:,} is everyone or nobody. "
            "It is a decision about a whole batch, so give all its people at once",
            key,
        )
    return share


def top_threshold(
    scores: Floats, weight: Floats, share: float, count: Floats | None = None
) -> float:
    """The lowest score that gets a seat."""
    seated = top_chances(scores, weight, share, count) > 0
    return float(scores[seated].min(initial=np.nanmax(scores)))


def top_chances(
    scores: Floats, weight: Floats, share: float, count: Floats | None = None
) -> Floats:
    """1 above the cut and 0 below it. Those at the cut share the seats left. NaN stays NaN.

    `count` is the number of people in each row, if that is not one.
    """
    chances, known = np.full(len(scores), np.nan), ~np.isnan(scores)
    if people := int(known.sum() if count is None else count @ known):
        rank = np.unique(-scores[known], return_inverse=True)[1]
        mass = np.bincount(rank, weight[known] / (weight[known].sum() / people))
        left = round(share * people) - (mass.cumsum() - mass)
        chances[known] = (left / mass).round(12).clip(0, 1)[rank]
    return chances


def draw_top(chances: Floats, coins: Floats) -> Bools:
    """Fill every seat: of those tied at the cut, the ones with the lowest coins get in."""
    selected: Bools = chances == 1
    tied = np.flatnonzero((chances > 0) & (chances < 1))
    selected[tied[np.argsort(coins[tied], kind="stable")[: round(chances[tied].sum())]]] = True
    return selected
