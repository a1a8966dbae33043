"""fairlearn's reduction around any model. Its features are row numbers into the people."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from fairlearn import reductions

from evenhand import Context, Floats, Learner, People, Policy, Scorer
from evenhand.kit import Ints
from evenhand_plugins.mitigations.exponentiated_gradient import ExponentiatedGradient
from evenhand_plugins.mitigations.groups import GIVEN_OUTCOMES, EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.quiet import quietly
from evenhand_plugins.mitigations.seats import fill_by_shift

MOMENTS = {
    "parity_difference": reductions.DemographicParity,
    "equal_opportunity_difference": reductions.TruePositiveRateParity,
    "equalized_odds_difference": reductions.EqualizedOdds,
}


@dataclass
class ModelAdapter:
    """The decision's model as the estimator that fairlearn refits."""

    people: People
    model: Learner
    scorer: Scorer | None = None
    decisions: Floats | None = None

    def __sklearn_clone__(self) -> ModelAdapter:
        return ModelAdapter(self.people, self.model)

    def fit(self, rows: Any, labels: Any, sample_weight: Any) -> None:
        outcome, weight = np.asarray(labels, float), np.asarray(sample_weight, float)
        relabelled = replace(self.people, outcome=outcome, weight=weight)
        self.scorer = self.model.fit(relabelled if weight.all() else relabelled.take(weight > 0))
        self.decisions = (self.scorer(self.people) >= 0.5).astype(np.float64)

    def predict(self, rows: Any) -> Floats | None:
        return self.decisions


def fit_policy(
    options: ExponentiatedGradient,
    people: People,
    model: Learner,
    context: Context,
    rng: np.random.Generator,
) -> Policy:
    """A chance is the total weight of the fits that select the person."""
    chosen = _equally_weighted(people.weight, options.sample, rng)
    outcomes = GIVEN_OUTCOMES[options.measure]
    if not (eligible := EligibleGroups.find(people.take(np.unique(chosen)), context, outcomes)):
        return model.decide(model.fit(people))
    sample = people.take(chosen[eligible.codes(people)[chosen] < len(eligible)])
    sample = replace(sample, weight=np.ones(len(sample)))
    rows, codes = np.arange(len(sample))[:, None], eligible.codes(sample)
    # A threshold of t is best where a false positive costs t, and a false negative 1 − t.
    threshold = 0.5 if model.threshold is None else model.threshold
    search = reductions.ExponentiatedGradient(
        ModelAdapter(sample, model),
        MOMENTS[options.measure](difference_bound=options.bound),
        objective=reductions.ErrorRate(costs={"fp": 2 * threshold, "fn": 2 * (1 - threshold)}),
        max_iter=options.rounds,
    )
    with quietly():
        search.fit(rows, sample.labels.astype(int), sensitive_features=codes)

    # Where every relabelled outcome is the same, fairlearn puts a constant in the model's place.
    drawn = [(share, search.predictors_[k]) for k, share in search.weights_.items() if share > 0]
    fits = [
        (share, fit.scorer) for share, fit in drawn if isinstance(fit, ModelAdapter) and fit.scorer
    ]
    always = sum(share * fit.constant for share, fit in drawn if not isinstance(fit, ModelAdapter))
    never = 1 - always - sum(share for share, _ in fits)
    top = model.top

    def policy(new: People) -> Floats:
        scored = [(share, scorer(new)) for share, scorer in fits]

        def shifted(shift: float) -> Floats:
            selecting = (share * (scores + shift >= 0.5) for share, scores in scored)
            constant = always * (shift > -0.5) + never * (shift > 0.5)
            return sum(selecting, np.full(len(new), float(constant))).clip(0, 1)

        return fill_by_shift(shifted, new.weight, top)

    chances = policy(sample)
    selected, totals = eligible.totals(sample, chances), eligible.totals(sample)
    strata = [[outcome] for outcome in outcomes] or [[0, 1]]
    rates = [(selected[:, s].sum(axis=1), totals[:, s].sum(axis=1)) for s in strata]
    gap = max(np.abs(part / whole - part.sum() / whole.sum()).max() for part, whole in rates)
    if gap > options.bound + 1e-3:
        context.note(
            f"The search ended with a group's rate {gap:.3f} from everyone's, above the bound of "
            f"{options.bound:g}. More `rounds` may help."
        )
    note_if_uniform(sample, chances, context)
    return policy


def _equally_weighted(weight: Floats, most: int, rng: np.random.Generator) -> Ints:
    """A systematic sample by weight, since fairlearn's constraints take no weights."""
    size = min(most, len(weight) if np.ptp(weight) == 0 else 10 * len(weight))
    order = rng.permutation(len(weight))
    marks = (np.arange(size) + 0.5) * weight.sum() / size
    return np.sort(order[np.searchsorted(weight[order].cumsum(), marks)])
