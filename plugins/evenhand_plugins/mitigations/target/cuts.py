"""The thresholds that one group can be given, and what each would do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evenhand import Floats
from evenhand.kit import Ints
from evenhand_plugins.models.newton import fit_logit

STEPS = 400
Among = int | None
"""The people whose selection rate is meant: those with this outcome, or everyone."""


@dataclass(frozen=True)
class Cuts:
    """Cuts from selecting nobody to selecting everyone. A score above the cut is selected."""

    values: Floats
    rates: Mapping[Among, Floats]
    variances: Mapping[Among, Floats]
    """The sampling variance of each rate, on the training people."""
    favourable: Floats
    unfavourable: Floats
    """The weight that each cut is expected to select, of people with each outcome."""

    @classmethod
    def fit(cls, scores: Floats, outcome: Floats, weight: Floats) -> Cuts:
        values = _between_scores(scores)
        band = np.searchsorted(-values, -scores, side="right") - 1
        rates: dict[Among, Floats] = {}
        variances: dict[Among, Floats] = {}
        for among, own in {None: weight, 0: weight * (1 - outcome), 1: weight * outcome}.items():
            if own.any():
                rates[among], variances[among] = _rate(band, own, len(values) - 1)
        mass = np.bincount(band, weight)
        level, share = (np.bincount(band, weight * v) / mass for v in (scores, outcome))
        likely = _smoothed(level, share, mass / weight.mean())
        return cls(values, rates, variances, _running(mass * likely), _running(mass * (1 - likely)))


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

    Two people are added on either side (Agresti and Coull), since none seen is not none to come.
    """
    mass, squares = (_running(np.bincount(band, w, bands)) for w in (weight, weight**2))
    person = squares[-1] / mass[-1]
    total = mass[-1] + 4 * person
    rate = (mass + 2 * person) / total
    inside, outside = squares + 2 * person**2, squares[-1] - squares + 2 * person**2
    variance = (inside * (1 - rate) ** 2 + outside * rate**2) / total**2
    variance[[0, -1]] = 0
    return mass / mass[-1], variance


def _smoothed(level: Floats, share: Floats, mass: Floats) -> Floats:
    """Each band's favourable share, by a logit on its score and rank, so as not to chase noise."""
    rank = (mass.cumsum() - mass / 2) / mass.sum()
    curves = np.column_stack([level, rank]).clip(1e-4, 1 - 1e-4)
    design = sparse.csr_array(np.column_stack([np.log(curves / (1 - curves)), curves]))
    return fit_logit(design, share, mass, 1.0)(design)


def _running(values: Floats | Ints) -> Floats:
    return np.append(0, values.cumsum())
