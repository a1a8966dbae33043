"""Which kinds of alike people are treated differently, from a sample of the pairs in violation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from evenhand.individual.check import TOLERANCE, DistinctPoints
from evenhand.individual.details import Contrast, KindOfPeople
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import is_nominal
from evenhand.model.people import People

SAMPLED = 20_000
OFFSETS = (1, 2, 3, 5, 8, 16, 32, 64, 256, 1024)
"""How far along a list with neighbours together each sampled person's partners are."""
SHOWN = 3
LEAST_SHARE = 0.25
"""A column must point one way in this much of the excess, net of where it points the other."""
CLEARLY = 2.0
"""Standard errors of that share."""


class SampledViolations(NamedTuple):
    """Pairs of people, by position. Nobody is twice on one side."""

    lower: Ints
    higher: Ints
    distance: Floats
    excess: Floats


def sample_violations(
    distinct: DistinctPoints, chances: Floats, people: People, rng: Generator
) -> SampledViolations:
    place = np.argsort(distinct.index.order)[distinct.point_of]
    line = np.lexsort((rng.random(len(place)), place))
    at = rng.permutation(len(line))[:SAMPLED, None]
    pairs = np.array(np.broadcast_arrays(line[at], line[(at + OFFSETS) % len(line)])).reshape(2, -1)
    lower, higher = np.take_along_axis(pairs, chances[pairs].argsort(axis=0), axis=0)
    distance = distinct.between(lower, higher)
    excess = chances[higher] - chances[lower] - distance
    kept = np.argsort(-excess, kind="stable")[: (excess > TOLERANCE).sum()]
    for side in (lower, higher):
        person = side[kept] if people.ids is None else people.ids[side[kept]]
        kept = kept[np.sort(np.unique(person, return_index=True)[1])]
    return SampledViolations(lower[kept], higher[kept], distance[kept], excess[kept])


def contrasts(
    pairs: SampledViolations,
    chances: Floats,
    people: People,
    columns: Sequence[str],
    rivals: Mapping[str, Floats],
) -> tuple[Contrast, ...]:
    """The columns that best tell the lower chance of a pair from the higher, clearest first.

    Each contrast rests on at least `people.min_group` people a side. `rivals` are the chances of
    the tasks that can take the subject's slot.
    """

    def contrast(name: str) -> Iterator[Contrast]:
        column = people.frame[name]
        signs, values = (_by_level if is_nominal(column) else _by_number)(column, pairs)
        net, own = pairs.excess @ signs, signs > 0
        share, error = net / pairs.excess.sum(), np.linalg.norm(pairs.excess * signs)
        if share < LEAST_SHARE or net < CLEARLY * error or own.sum() < people.min_group:
            return
        lower, higher = pairs.lower[own], pairs.higher[own]
        pull = {task: p[lower].mean() - p[higher].mean() for task, p in rivals.items()}
        rival = max(pull, key=pull.__getitem__, default="")
        takes = pull.get(rival, 0) >= pairs.excess[own].mean() / 2
        kinds = (
            KindOfPeople(value, float(chances[side].mean()))
            for value, side in zip(values, (lower, higher), strict=True)
        )
        distance = float(pairs.distance[own].mean())
        yield Contrast(name, next(kinds), next(kinds), distance, float(share), rival * bool(takes))

    found = [own for name in columns if len(pairs.excess) for own in contrast(name)]
    return tuple(sorted(found, key=lambda own: -own.share)[:SHOWN])


Values = tuple[str | float | None, str | float | None]


def _by_level(column: "pd.Series[Any]", pairs: SampledViolations) -> tuple[Floats, Values]:
    """+1 where a pair differs by the most telling level in the usual way, and −1 in the other."""
    labels = ["blank", *map(str, column.cat.categories)]
    codes = column.cat.codes.to_numpy().astype(np.intp) + 1
    lower, higher = codes[pairs.lower], codes[pairs.higher]
    net = np.subtract(*(np.bincount(side, pairs.excess, len(labels)) for side in (lower, higher)))
    # The people who lose are named, unless those who gain are far more of one kind.
    named_lower = 2 * net.max() >= -net.min()
    level = net.argmax() if named_lower else net.argmin()
    signs = np.subtract(lower == level, higher == level, dtype=np.float64) * (2 * named_lower - 1)
    others = np.unique((higher if named_lower else lower)[signs > 0])
    named, other = labels[level], labels[others[0]] if len(others) == 1 else None
    return signs, (named, other) if named_lower else (other, named)


def _by_number(column: "pd.Series[Any]", pairs: SampledViolations) -> tuple[Floats, Values]:
    """+1 where a pair's numbers differ in the usual direction, and −1 in the other."""
    lower, higher = (column.to_numpy()[side] for side in (pairs.lower, pairs.higher))
    signs = np.sign(np.nan_to_num(lower - higher))
    signs *= np.sign(pairs.excess @ signs)
    own: Bools = signs > 0
    count = max(int(own.sum()), 1)
    return signs, (float(lower[own].sum() / count), float(higher[own].sum() / count))
