"""One group's candidate thresholds, with the selection rates that each gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evenhand import Floats
from evenhand.kit import Ints, fit_glm

STEPS = 400
GivenOutcome = int | None
"""The outcome that a selection rate is conditional on, or None for everyone."""


@dataclass(frozen=True)
class ThresholdGrid:
    """Cuts from selecting nobody to selecting everyone. A score above the cut is selected."""

    values: Floats
    rates: Mapping[GivenOutcome, Floats]
    variances: Mapping[GivenOutcome, Floats]
    """The sampling variance of each rate, on the training people."""
    share: float
    """The group's weight."""
    gain: Floats
    """The weighted worth of the people whom each cut selects."""

    @classmethod
    def fit(
        cls, scores: Floats, outcome: Floats, weight: Floats, worth: Floats, threshold: float | None
    ) -> ThresholdGrid:
        values = _between_scores(scores)
        if threshold is not None and scores.min() < threshold <= scores.max():
            # The decision's own cut takes the place of any that divides these people alike.
            below, above = scores[scores < threshold].max(), scores[scores >= threshold].min()
            others = values[(values < below) | (values >= above)]
            values = np.sort(np.append(others, np.nextafter(threshold, -1)))[::-1]
        band = _band(values, scores)
        rates: dict[GivenOutcome, Floats] = {}
        variances: dict[GivenOutcome, Floats] = {}
        for among, own in {None: weight, 0: weight * (1 - outcome), 1: weight * outcome}.items():
            if own.any():
                rates[among], variances[among] = _rate(band, own, len(values) - 1)
        gain = _cumulative(np.bincount(band, weight * worth))
        return cls(values, rates, variances, float(weight.sum()), gain)

    def lottery_of(self, scores: Floats, chances: Floats, weight: Floats) -> Floats:
        """The chance of each cut that gives these chances, which rise with the score."""
        band = _band(self.values, scores)
        by_band = np.bincount(band, weight * chances) / np.bincount(band, weight)
        return -np.diff(by_band, prepend=1, append=0).clip(max=0)


def calibration(scores: Floats, outcome: Floats, weight: Floats) -> Callable[[Floats], Floats]:
    """P(favourable outcome | score), smoothed. It rises strictly, so that no two cuts tie."""
    band = _band(_between_scores(scores), scores)
    mass = np.bincount(band, weight)
    level, share = (np.bincount(band, weight * v) / mass for v in (scores, outcome))
    likely = _smoothed(level, share, mass / weight.mean())[::-1]
    rising = (np.maximum.accumulate(likely) + np.minimum.accumulate(likely[::-1])[::-1]) / 2
    return lambda at: np.interp(at, level[::-1], rising) + 1e-3 * at


def _band(cuts: Floats, scores: Floats) -> Ints:
    """Each score's position between descending cuts."""
    return np.searchsorted(-cuts, -scores, side="right") - 1


def _between_scores(scores: Floats) -> Floats:
    """Descending cuts at quantiles, each midway between the scores on either side."""
    distinct, counts = np.unique(scores, return_counts=True)
    marks = np.arange(1, STEPS) * len(scores) / STEPS
    # Both sides of the score at a mark, so that one shared by many people is a band of its own.
    at = np.searchsorted(counts.cumsum(), marks)
    below = np.union1d(at, at[counts[at] * STEPS > len(scores)] - 1)
    below = below[(below >= 0) & (below < len(distinct) - 1)]
    low, high = distinct[below], distinct[below + 1]
    middles = np.minimum((low + high) / 2, np.nextafter(high, 0))
    return np.concatenate([[np.inf], middles[::-1], [-np.inf]])


def _rate(band: Ints, weight: Floats, bands: int) -> tuple[Floats, Floats]:
    """Each cut's rate r, with the variance Σ w² (selected − r)² / (Σ w)².

    Two people are added on either side (Agresti and Coull), so a rate of 0 or 1 has a variance too.
    """
    mass, squares = (_cumulative(np.bincount(band, w, bands)) for w in (weight, weight**2))
    person = squares[-1] / mass[-1]
    total = mass[-1] + 4 * person
    rate = (mass + 2 * person) / total
    inside, outside = squares + 2 * person**2, squares[-1] - squares + 2 * person**2
    variance = (inside * (1 - rate) ** 2 + outside * rate**2) / total**2
    variance[[0, -1]] = 0
    return mass / mass[-1], variance


def _smoothed(level: Floats, share: Floats, mass: Floats) -> Floats:
    """Each band's favourable share, smoothed by a logistic regression on its score and rank."""
    rank = (mass.cumsum() - mass / 2) / mass.sum()
    curves = np.column_stack([level, rank]).clip(1e-4, 1 - 1e-4)
    design = np.column_stack([np.log(curves / (1 - curves)), curves, np.ones(len(mass))])
    return fit_glm(sparse.csr_array(design), share, mass, ridge=np.array([1, 1, 1, 1, 1e-12])).mean


def _cumulative(values: Floats | Ints) -> Floats:
    return np.append(0, values.cumsum())
