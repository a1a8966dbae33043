"""Where a protected group is treated worse than like people: search on one half, test on the other.

People are alike if they have the same features, other protected columns and outcome. The test is
the partially linear regression of Robinson (1988), with boosted trees for the result and for
membership of the group (Chernozhukov et al., 2018).
"""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from evenhand import UNKNOWN, Encoder, Floats, People
from evenhand.kit import Bools, Ints
from evenhand_plugins.checks.contrast_search import best_conditions
from evenhand_plugins.checks.features import (
    ScanFeature,
    protected_columns,
    scan_features,
    scan_frame,
)
from evenhand_plugins.checks.scan import LEVEL, Subgroup
from evenhand_plugins.checks.subgroup_scan import SubgroupScan
from evenhand_plugins.models.logistic import Logistic
from evenhand_plugins.models.trees import Trees, grow

NEGLIGIBLE = 0.04
"""A change in the odds that the test allows for, since no model matches people perfectly."""
MOST_FITTED = 100_000
TREES = {"objective": "cross_entropy", "num_iterations": 60, "num_leaves": 8, "lambda_l2": 1.0}


class Candidate(NamedTuple):
    score: float
    attribute: str
    group: int
    conditions: Sequence[tuple[ScanFeature, Bools]]
    """The other columns that describe the subgroup, each with the values that it keeps."""


def against_like_people(
    options: SubgroupScan, people: People, values: Floats, strata: Ints, rng: Generator
) -> Subgroup | None:
    """`values` are low where people are treated badly, and `strata` code the outcome."""
    protected = protected_columns(people)
    searched = [name for name in protected if name in (options.over or ())] or protected
    person = np.arange(len(people)) if people.ids is None else pd.factorize(people.ids)[0]
    searching = (rng.permutation(person.max() + 1) % 2 == 0)[person]
    frame = scan_frame(people, (*people.features, *protected, *(options.over or ())))
    frame = frame.assign(**{" outcome": strata.astype(float)})
    if searching.sum() < options.min_people:
        return None
    expected = _predictions(frame.drop(columns=protected), values, people.weight, searching, rng)
    found = _candidates(options, people, searched, values - expected[:, -1], searching)
    if not (best := max(found, key=lambda own: own.score, default=None)) or best.score < 1e-6:
        return None

    groups = people.groups[best.attribute]
    member, known = groups.codes == best.group, groups.codes != UNKNOWN
    inside = np.all([known, *(keep[own.codes] for own, keep in best.conditions)], axis=0)
    tested = inside & ~searching
    sizes = [len(np.unique(person[tested & side])) for side in (member, ~member)]
    if min(sizes) < max(2, people.min_group):
        return None
    alike, fitted = frame.drop(columns=best.attribute), known & searching
    controls = [_predictions(alike, own, people.weight, fitted, rng) for own in (values, member)]
    weight = people.weight[tested]
    test = _test(
        values[tested], member[tested], np.hstack(controls)[tested], weight, person[tested]
    )
    if not test or test[0] >= 0:
        return None
    difference, reach, p_value = test
    rate = float(np.average(values[tested], weights=weight * member[tested]))
    like = min(max(rate - difference, 0.0), 1.0)
    who = [f"{best.attribute} is {groups.labels[best.group]}"]
    who += [column.describe(keep) for column, keep in best.conditions]
    size = len(np.unique(person[inside & member]))
    return Subgroup(who, size, best.score, p_value, rate, like, reach, reach)


def _predictions(
    frame: pd.DataFrame, target: Floats | Bools, weight: Floats, rows: Bools, rng: Generator
) -> Floats:
    """Two columns for everyone, fitted on `rows`: a logit's prediction, and that of trees on it."""
    at = np.sort(rng.permutation(np.flatnonzero(rows))[:MOST_FITTED])
    target, weight = target[at].astype(np.float64), weight[at]
    if not np.ptp(target):
        return np.full((len(frame), 2), target[0])
    linear = Logistic().fit(frame.take(at), target, weight, rng)(frame)
    frame = frame.assign(**{" linear": linear})
    encoder = Encoder.fit(frame.take(at))
    trees = Trees(encoder, [grow(encoder, frame.take(at), target, weight, TREES, rng)])
    return np.column_stack([linear, trees(frame)])


def _candidates(
    options: SubgroupScan,
    people: People,
    attributes: Sequence[str],
    residual: Floats,
    searching: Bools,
) -> Iterator[Candidate]:
    """For each protected group, the part of it that falls furthest behind the other people."""
    columns = scan_features(people, options.over, options.bins)
    for attribute in attributes:
        groups = people.groups[attribute]
        rows = searching & (groups.codes != UNKNOWN)
        others = [column for column in columns if column.name != attribute]
        own, weight = [column.take(rows) for column in others], people.weight[rows]
        for group in range(len(groups.labels)):
            member = groups.codes[rows] == group
            score, kept = best_conditions(options, own, residual[rows], member, weight)
            yield Candidate(score, attribute, group, [(others[at], kept[at]) for at in kept])


def _test(
    values: Floats, member: Bools, controls: Floats, weight: Floats, person: Ints
) -> tuple[float, float, float] | None:
    """The members' difference from like people, its interval's half-width, and a one-sided p-value.

    None if hardly any member has a like person outside the group.
    """
    design, root = np.column_stack([np.ones(len(values)), controls]), np.sqrt(weight)[:, None]
    both = np.column_stack([values, member])
    result, exposure = (both - design @ np.linalg.lstsq(design * root, both * root, 1e-6)[0]).T
    if exposure @ exposure < 2:
        return None
    information = weight @ exposure**2
    difference = weight @ (exposure * result) / information
    propensity = (member - exposure).clip(0, 1)

    def error(residual: Floats) -> float:
        """The larger of the sandwich's, and that under a fresh draw of who is a member."""
        terms = np.bincount(person, weight * exposure * residual)
        redrawn = (weight * residual) ** 2 @ (propensity * (1 - propensity))
        return float(sqrt(max(terms @ terms, redrawn, 1e-18)) / information)

    rate = np.average(values, weights=weight)
    allowed = -NEGLIGIBLE * rate * (1 - rate) - 1e-9
    p_value = ndtr((difference - allowed) / error(result - allowed * exposure))
    reach = ndtri(1 - LEVEL / 2) * error(result - difference * exposure)
    return float(difference), float(reach), max(float(p_value), 1e-300)
