"""One subject's counterfactual means in one comparison, and the effects made of them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from evenhand.effects.contrasts import Contrast, Theta
from evenhand.effects.estimates import Estimate
from evenhand.effects.sample import Sample
from evenhand.model.arrays import Bools, Floats
from evenhand.model.intervals import Z


@dataclass(frozen=True)
class Means:
    sample: Sample
    known: Bools
    """Which people of the comparison are in the sample: those for whom the subject is not blank."""
    is_binary: bool
    scores: dict[Theta, Floats]

    @classmethod
    def fit(
        cls,
        sample: Sample,
        chances: Floats,
        is_amount: bool,
        thetas: Collection[Theta],
        estimator: str,
    ) -> "Means":
        if estimator == "robust":
            from evenhand.effects.robust import robust_scores as score
        else:
            from evenhand.effects.regression import regression_scores as score
        known = ~np.isnan(chances)
        values, scores = chances[known], dict[Theta, Floats]()
        for columns, same in groupby(sorted(thetas, key=lambda t: t.columns), lambda t: t.columns):
            together = list(same)
            if columns and values.min() < values.max():
                scores |= zip(together, score(sample, values, is_amount, together), strict=True)
            else:
                scores |= {theta: _group_mean(sample, values, theta.b) for theta in together}
        return cls(sample, known, not is_amount and bool((values % 1 == 0).all()), scores)

    @cached_property
    def values(self) -> dict[Theta, float]:
        return {theta: float(self.sample.weight @ own) for theta, own in self.scores.items()}

    def estimate(self, contrast: Contrast) -> Estimate:
        weight, score = self.sample.weight, np.zeros(len(self.sample.weight))
        for theta, sign in sorted(contrast.items()):
            score += sign * self.scores[theta]
        value = float(weight @ score)
        influence = np.zeros(len(self.known))
        influence[self.known] = weight * (score - value)
        return Estimate(value, influence, self._unseen(contrast) if self.is_binary else 0.0)

    def _unseen(self, contrast: Contrast) -> float:
        """As in Wilson's interval, a few people who all had one result must not look certain."""
        sample = self.sample

        def variance() -> float:
            inverse_sizes = np.bincount(sample.group, sample.pull(contrast) ** 2)
            return float((Z / 2) ** 2 * inverse_sizes @ inverse_sizes)

        return sample.once(frozenset(contrast.items()), variance)


def _group_mean(sample: Sample, values: Floats, side: bool) -> Floats:
    """The scores of a group's plain mean."""
    weights = sample.reweighting(Theta((), (), side, side))
    mean = sample.weight @ (weights * values)
    scores: Floats = mean + weights * (values - mean)
    return scores
