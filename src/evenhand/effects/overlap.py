"""Overlap, or common support: whether each group has counterparts in the other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.model.arrays import Bools
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import MAX_ODDS_RATIO, Sample

EXPECTED = 10
"""A level that lacks one group, though it should have this many of them, has no counterparts."""


class OffSupport(NamedTuple):
    """The share of people with next to no counterparts in the other group."""

    overall: float
    in_one_group: float
    """The larger of the groups' own shares, each reweighted to everyone's covariates."""

    @property
    def too_many(self) -> bool:
        return self.overall > 0.05 or self.in_one_group > 0.10

    @property
    def worth_noting(self) -> bool:
        return self.in_one_group > 0.02


def off_support(sample: Sample, theta: Theta) -> OffSupport:
    covariates, columns = theta.covariates, theta.columns

    def measure() -> OffSupport:
        beyond = np.abs(np.log(sample.relative_odds(columns))) > np.log(MAX_ODDS_RATIO)
        for column in columns:
            beyond |= _in_one_sided_level(sample, column)
        lost = sample.weight * beyond
        by_group = (lost @ sample.reweighting(Theta(covariates, (), s, s)) for s in (False, True))
        return OffSupport(float(lost.sum()), float(max(lost.sum(), *by_group)))

    return sample.once(("off_support", covariates, columns), measure)


def _in_one_sided_level(sample: Sample, column: str) -> Bools:
    """Who is in a level that lacks one group. Shrunken propensities miss this in small data."""
    binned = sample.binned(column)
    counts = np.bincount(2 * binned.codes + sample.group, minlength=2 * binned.size).reshape(-1, 2)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    lacking: Bools = ((counts == 0) & (expected >= EXPECTED)).any(axis=1)[binned.codes]
    return lacking


def blamed(sample: Sample, theta: Theta) -> tuple[str, ...]:
    """The columns that break the overlap alone; or else the most imbalanced that do so together."""

    def imbalance(column: str) -> float:
        return float(sample.weight @ np.abs(np.log(sample.relative_odds((column,)))))

    def breaks(some: Sequence[str]) -> bool:
        covariates = tuple(c for c in theta.covariates if c in some)
        mediators = tuple(c for c in theta.mediators if c in some)
        return off_support(sample, Theta(covariates, mediators, theta.b, theta.a)).too_many

    ranked = sorted(theta.columns, key=imbalance, reverse=True)
    if alone := [column for column in ranked if breaks([column])]:
        return tuple(alone)
    size = 2
    while size < len(ranked) and not breaks(ranked[:size]):
        size += max(1, size // 4)
    return tuple(ranked[:size])
