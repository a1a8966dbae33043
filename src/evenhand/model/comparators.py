"""Which groups are large enough to set the standard that the others are held to."""

import numpy as np

from evenhand.model.arrays import Bools, Floats

SMALL_SHARE = 0.02
"""A group with a smaller share of the people is marked as small."""
FEWEST_TO_COMPARE = 10
FEWEST_TO_JUDGE = 30
"""A smaller group can be shown to be worse off, but cannot keep a verdict open."""


def possible_comparators(people: Floats) -> Bools:
    """Given each group's number of people along the last axis, the groups that may be best-off.

    These have 2% of the people and 10 people. If fewer than two do, they are those with 30 people;
    and if none has that many, the largest.
    """
    share = SMALL_SHARE * people.sum(axis=-1, keepdims=True)
    sizeable = people >= np.maximum(share, FEWEST_TO_COMPARE)
    fallback = people >= people.max(axis=-1, keepdims=True).clip(1, FEWEST_TO_JUDGE)
    chosen: Bools = np.where(sizeable.sum(axis=-1, keepdims=True) >= 2, sizeable, fallback)
    return chosen


def comparators_under(people: Floats, rule: str, min_group: int = 1) -> Bools:
    """The same under a study's `data.comparator`. A withheld group never sets the standard."""
    shown = people >= min_group
    return shown if rule == "highest" else possible_comparators(people) & shown
