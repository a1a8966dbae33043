"""The conditions under which one group falls furthest behind everyone else.

The score is z² / 2 for the difference in mean residual, less a penalty for each condition: the log
of the number of conditions like it. Coordinate ascent changes one column's condition at a time.
"""

from collections.abc import Sequence
from itertools import combinations
from math import comb, log

import numpy as np

from evenhand import Floats
from evenhand.kit import Bools
from evenhand_plugins.checks.features import ScanFeature
from evenhand_plugins.checks.subgroup_scan import SubgroupScan


def best_conditions(
    options: SubgroupScan,
    columns: Sequence[ScanFeature],
    residual: Floats,
    member: Bools,
    weight: Floats,
) -> tuple[float, dict[int, Bools]]:
    """The score, and by the position of each column that is named, the values that it keeps."""
    parts = (np.ones(len(weight)), weight, weight * residual, weight**2, (weight * residual) ** 2)
    terms = np.array([side * part for side in (member, ~member) for part in parts])
    kept: dict[int, Bools] = {}
    costs: dict[int, float] = {}
    score = float(_scores(terms.sum(axis=1, keepdims=True), options.min_people)[0])
    while True:
        step = None
        for at, column in enumerate(columns):
            inside = np.ones(len(weight), dtype=bool)
            for other in kept.keys() - {at}:
                inside &= kept[other][columns[other].codes]
            codes = column.codes[inside]
            sums = np.array(
                [np.bincount(codes, own, column.size) for own in terms[:, inside]], float
            )
            choices, cost = _choices(column, sums)
            cost = options.penalty * cost
            scores = _scores(sums @ choices.T, options.min_people) - cost
            scores -= sum(costs.values()) - costs.get(at, 0)
            if scores[best := scores.argmax()] > score + 1e-9:
                score, step = float(scores[best]), (at, choices[best], float(cost[best]))
        if not step:
            return score, {at: kept[at] for at in sorted(kept) if not kept[at].all()}
        at, kept[at], costs[at] = step


def _choices(column: ScanFeature, sums: Floats) -> tuple[Bools, Floats]:
    """The subsets to try, with all values first, and their costs.

    Numbers give ranges, with and without the blanks. Levels are taken in order of their difference.
    """
    size, values = column.size, np.arange(column.size)
    if column.labels:
        rank = np.argsort(np.argsort(_difference(sums), kind="stable"))
        found = [(rank < count, log(2 * comb(size, count))) for count in range(1, size)]
    else:
        bins = len(column.starts)
        found = [
            (
                (values >= first) & (values < after) | (values >= bins) & blanks,
                log(2 * size) + log(size / 2) * (first > 0 and after < bins) + blanks,
            )
            for first, after in [*combinations(range(bins + 1), 2), (0, 0)]
            for blanks in (False, True)[: 1 + size - bins]
        ]
    choices, costs = zip((values >= 0, 0.0), *found, strict=True)
    return np.array(choices), np.array(costs)


def _difference(sums: Floats) -> Floats:
    (_, mass, total, _, _), (_, others_mass, others_total, _, _) = sums.reshape(2, 5, -1)
    difference: Floats = total / mass.clip(1e-300) - others_total / others_mass.clip(1e-300)
    return difference


def _scores(sums: Floats, fewest: int) -> Floats:
    """z² / 2 where the members are behind and both sides have enough people, and otherwise 0."""
    people, mass, _, squares, spread = sums.reshape(2, 5, -1).transpose(1, 0, 2)
    with np.errstate(all="ignore"):
        variance = spread.sum(axis=0) / squares.sum(axis=0) * (squares / mass**2).sum(axis=0)
        scores = _difference(sums).clip(max=0) ** 2 / (2 * variance.clip(1e-12))
    return np.where(people.min(axis=0) >= fewest, scores, 0)
