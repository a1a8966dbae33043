"""One subject's counterfactual means in one comparison, and the effects made of them."""

from collections import ChainMap
from collections.abc import Collection
from functools import cached_property
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np

from evenhand.effects.contrasts import Contrast
from evenhand.effects.estimates import EffectEstimate
from evenhand.effects.pair import GroupPair, is_binary
from evenhand.model.arrays import Bools, Floats
from evenhand.model.subject import Subject, ValueScale
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import Sample
from evenhand.plugins.boundary import calling, checked_scores
from evenhand.plugins.kinds import Estimator
from evenhand.runtime.randomness import stream
from evenhand.runtime.threads import in_parallel

if TYPE_CHECKING:
    from evenhand.model.glm import LinkFunction

LINKS: dict[ValueScale, "LinkFunction"] = {"chance": "logit", "amount": "identity"}


class CounterfactualMeans:
    """Fitted on creation, to the chosen rows of a pair."""

    def __init__(
        self,
        pair: GroupPair,
        among: Bools,
        subject: Subject,
        thetas: Collection[Theta],
        estimator: Estimator,
    ) -> None:
        self.pair, self.among, self.link = pair, among, LINKS[subject.scale]
        self.sample = sample = pair.sample(among)
        self.observed = values = subject.values[pair.rows[among]]
        self.is_binary = is_binary(subject, values)

        def scores(columns: tuple[str, ...]) -> dict[Theta, Floats]:
            together = sorted(theta for theta in thetas if theta.columns == columns)
            if not columns or values.min() == values.max():
                return {theta: _group_mean(sample, values, theta.b) for theta in together}
            rng = stream(sample.seed, "estimator")
            with calling(estimator):
                given = list(estimator.scores(sample, values, self.link, together, rng))
            return checked_scores(estimator, given, together, len(values))

        self.scores = dict(ChainMap(*in_parallel(scores, column_sets(thetas))))

    @cached_property
    def values(self) -> dict[Theta, float]:
        return {theta: float(self.sample.weight @ own) for theta, own in self.scores.items()}

    def estimate(self, contrast: Contrast) -> EffectEstimate:
        weight, score = self.sample.weight, np.zeros(len(self.sample.weight))
        for theta, sign in sorted(contrast.items()):
            score += sign * self.scores[theta]
        value = float(weight @ score)
        estimate = self.pair.estimate(self.among, value, weight * (score - value), self.observed)
        if not self.is_binary:
            return estimate
        weights = np.bincount(self.sample.person, linear_weights(self.sample, contrast))
        return estimate.for_rate(float(weight @ self.observed), np.asarray(weights, float))

    def leeway(self, contrast: Contrast) -> float:
        """√(E[residual²] · E[weight²]), which scales the bias that a confounder can give an effect
        (Chernozhukov and others 2022). In a linear model it is the classical error times √n."""
        sample, columns = self.sample, max((theta.columns for theta in contrast), key=len)
        residual = sample.cross_fit(columns).residual_variance(self.observed, self.link)
        return sqrt(residual * (linear_weights(sample, contrast) ** 2 @ (1 / sample.weight)))


def column_sets(thetas: Collection[Theta]) -> list[tuple[str, ...]]:
    """What the means condition on. The widest, which take longest to fit, come first."""
    return sorted({theta.columns for theta in thetas}, key=lambda own: (-len(own), own))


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
