"""One subject's counterfactual means in one comparison, and the effects made of them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from evenhand.effects.contrasts import Contrast
from evenhand.effects.estimates import EffectEstimate
from evenhand.model.arrays import Bools, Floats
from evenhand.model.intervals import Z
from evenhand.model.subject import ValueScale
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import Sample
from evenhand.plugins.boundary import calling, checked_scores
from evenhand.plugins.kinds import Estimator
from evenhand.runtime.randomness import stream

if TYPE_CHECKING:
    from evenhand.model.glm import LinkFunction

LINKS: dict[ValueScale, "LinkFunction"] = {"chance": "logit", "amount": "identity"}


@dataclass(frozen=True)
class CounterfactualMeans:
    sample: Sample
    known: Bools
    """Which people of the comparison are in the sample: those for whom the subject is not blank."""
    is_binary: bool
    scores: dict[Theta, Floats]

    @classmethod
    def fit(
        cls,
        sample: Sample,
        values: Floats,
        scale: ValueScale,
        thetas: Collection[Theta],
        estimator: Estimator,
    ) -> "CounterfactualMeans":
        known = ~np.isnan(values)
        values, scores = values[known], dict[Theta, Floats]()
        ordered = sorted(thetas, key=lambda theta: (theta.columns, theta))
        for columns, same in groupby(ordered, lambda t: t.columns):
            if columns and values.min() < values.max():
                together, rng = list(same), stream(sample.seed, "estimator")
                with calling(estimator):
                    given = list(estimator.scores(sample, values, LINKS[scale], together, rng))
                scores |= checked_scores(estimator, given, together, len(values))
            else:
                scores |= {theta: _group_mean(sample, values, theta.b) for theta in same}
        return cls(sample, known, scale == "chance" and bool((values % 1 == 0).all()), scores)

    @cached_property
    def values(self) -> dict[Theta, float]:
        return {theta: float(self.sample.weight @ own) for theta, own in self.scores.items()}

    def estimate(self, contrast: Contrast) -> EffectEstimate:
        weight, score = self.sample.weight, np.zeros(len(self.sample.weight))
        for theta, sign in sorted(contrast.items()):
            score += sign * self.scores[theta]
        value = float(weight @ score)
        influence = np.zeros(len(self.known))
        influence[self.known] = weight * (score - value)
        allowance = self._wilson_variance(contrast) if self.is_binary else 0.0
        return EffectEstimate(value, influence, allowance)

    def _wilson_variance(self, contrast: Contrast) -> float:
        """As in Wilson's interval, a few people who all had one result must not look certain."""
        sample = self.sample

        def variance() -> float:
            inverse_sizes = np.bincount(sample.group, linear_weights(sample, contrast) ** 2)
            return float((Z / 2) ** 2 * inverse_sizes @ inverse_sizes)

        return sample.once(frozenset(contrast.items()), variance)


def linear_weights(sample: Sample, contrast: Contrast) -> Floats:
    """The derivative of an effect in each person's own value."""
    total: Floats = np.zeros(len(sample.weight))
    for theta, sign in sorted(contrast.items()):
        total += sign * sample.reweighting(theta)
    return sample.weight * total


def _group_mean(sample: Sample, values: Floats, side: bool) -> Floats:
    """The scores of a group's plain mean."""
    weights = sample.reweighting(Theta((), (), side, side))
    mean = sample.weight @ (weights * values)
    scores: Floats = mean + weights * (values - mean)
    return scores
