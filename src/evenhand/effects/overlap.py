"""Whether each group has counterparts in the other, and if not, which columns are to blame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.effects.contrasts import Theta
from evenhand.effects.sample import FACTOR, Sample
from evenhand.model.arrays import Bools

EXPECTED = 10
"""A level that lacks one group, though it should have this many of them, has no counterparts."""


class Stranded(NamedTuple):
    """The share of people with next to no counterparts in the other group."""

    overall: float
    in_one_group: float
    """In the group where it is larger, once that is reweighted to everyone's covariates. A small
    group's mediators stand for everyone's, so it must not hide among the many."""

    @property
    def too_many(self) -> bool:
        return self.overall > 0.05 or self.in_one_group > 0.10

    @property
    def worth_noting(self) -> bool:
        return self.in_one_group > 0.02

    def __str__(self) -> str:
        return f"{self.in_one_group:.0%} of one group have next to no counterparts in the other"


def stranded(sample: Sample, theta: Theta) -> Stranded:
    covariates, columns = theta.covariates, theta.columns

    def measure() -> Stranded:
        beyond = np.abs(np.log(sample.relative_odds(columns))) > np.log(FACTOR)
        for column in columns:
            beyond |= _in_a_level_of_their_own(sample, column)
        lost = sample.weight * beyond
        by_group = (lost @ sample.reweighting(Theta(covariates, (), s, s)) for s in (False, True))
        return Stranded(float(lost.sum()), float(max(lost.sum(), *by_group)))

    return sample.once(("stranded", covariates, columns), measure)


def _in_a_level_of_their_own(sample: Sample, column: str) -> Bools:
    """Among few people no model dares such odds, but the counts show them."""
    binned = sample.binned(column)
    counts = np.bincount(2 * binned.codes + sample.group, minlength=2 * binned.size).reshape(-1, 2)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    lacking: Bools = ((counts == 0) & (expected >= EXPECTED)).any(axis=1)[binned.codes]
    return lacking


def blamed(sample: Sample, theta: Theta) -> tuple[str, ...]:
    """The columns that break the overlap alone; or else, the most telling that do so together."""

    def telling(column: str) -> float:
        return float(sample.weight @ np.abs(np.log(sample.relative_odds((column,)))))

    def breaks(some: Sequence[str]) -> bool:
        covariates = tuple(c for c in theta.covariates if c in some)
        mediators = tuple(c for c in theta.mediators if c in some)
        return stranded(sample, Theta(covariates, mediators, theta.b, theta.a)).too_many

    ranked = sorted(theta.columns, key=telling, reverse=True)
    if alone := [column for column in ranked if breaks([column])]:
        return tuple(alone)
    size = 2
    while size < len(ranked) and not breaks(ranked[:size]):
        size += max(1, size // 4)
    return tuple(ranked[:size])
