"""`any_of`, `all_of` and `one_of` (Section 3 of the paper). Arrays have a row for each part."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from evenhand.model.arrays import Bools, Floats
from evenhand.study.systems import Logic

CORNERS = 12


class CountChances(NamedTuple):
    """The chances that none, exactly one, and all of some parts say yes."""

    none: Floats
    one: Floats
    all: Floats


def combined(logic: Logic, groups: Iterable[CountChances]) -> Floats:
    """The system's chance, from groups of parts that are independent of each other."""
    total, *rest = groups
    for group in rest:
        one = total.one * group.none + total.none * group.one
        total = CountChances(total.none * group.none, one, total.all * group.all)
    return {"any_of": 1 - total.none, "one_of": total.one, "all_of": total.all}[logic].clip(0, 1)


def with_shared_coin(logic: Logic, p: Floats) -> Floats:
    """One uniform coin a person: each part says yes if the coin is below its chance."""
    ranked = np.sort(p, axis=0)
    chances: Floats = {
        "any_of": ranked[-1],
        "all_of": ranked[0],
        "one_of": ranked[-1] - ranked[-2],
    }[logic]
    return chances


def holds(logic: Logic, answers: Bools) -> Bools:
    count = answers.sum(axis=0)
    wanted = {"any_of": count > 0, "all_of": count == len(answers), "one_of": count == 1}
    return np.asarray(wanted[logic])


def lipschitz_bound(logic: Logic, p: Floats) -> float:
    """A bound on |Δq| / max |Δp_i| for independent parts: the most that Σ |∂q/∂p_i| can be.

    The sum is convex in each p_i, so it is greatest at a corner of the box that holds the chances.
    It is at most 1 for `any_of` when all p ≥ ½ (Lemma 5), for `all_of` when all p ≤ ½, and for
    `one_of` two parts when all p lie in [¼, ¾].
    """
    low, high = p.min(axis=1), p.max(axis=1)
    if logic != "one_of":
        corners = (low if logic == "any_of" else high)[:, None]
    elif len(p) <= CORNERS:
        corners = np.array(list(product(*zip(low, high, strict=True)))).T
    else:
        return len(p)

    def given(part: int, answer: int) -> Floats:
        chances = corners.copy()
        chances[part] = answer
        return combined(logic, (CountChances(1 - row, row, row) for row in chances))

    slopes = np.abs([given(part, 1) - given(part, 0) for part in range(len(p))])
    return float(slopes[high > low].sum(axis=0).max())
