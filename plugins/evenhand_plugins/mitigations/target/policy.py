"""Fit a randomised threshold for each group, and apply it."""

import numpy as np

from evenhand import Context, Floats, Learner, People, Policy
from evenhand.kit import Ints
from evenhand_plugins.mitigations.groups import GIVEN_OUTCOMES, EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.target import Target
from evenhand_plugins.mitigations.target.program import solve
from evenhand_plugins.mitigations.target.thresholds import ThresholdGrid
from evenhand_plugins.mitigations.tuning import TuningScores


def fit_policy(
    options: Target, people: People, model: Learner, context: Context, rng: np.random.Generator
) -> Policy:
    outcomes = sorted({y for bound in options.all_bounds for y in GIVEN_OUTCOMES[bound.measure]})
    if not (eligible := EligibleGroups.find(people, context, tuple(outcomes))):
        return model.decide(model.fit(people))
    scorer, _, scores = TuningScores.fit(people, model, rng)
    codes = eligible.codes(people)
    members = (codes == code for code in range(len(eligible)))
    cuts = [ThresholdGrid.fit(scores[m], people.labels[m], people.weight[m]) for m in members]

    base = np.average(people.labels, weights=people.weight)
    # The probability of the favourable outcome above which selecting a person pays.
    pays = 0.5 if options.objective == "accuracy" else base
    gains = [
        ((1 - pays) * c.favourable - pays * c.unfavourable) / people.weight.sum() for c in cuts
    ]
    batch = options.batch or len(people) * context.holdout / (1 - context.holdout)
    inflation = 1 + len(people) / batch
    lotteries, kept = solve(cuts, gains, options.all_bounds, options.confidence, inflation)
    if not kept:
        context.note(
            f"The bounds cannot be kept with {options.confidence:.0%} confidence. "
            "This policy comes nearest."
        )
    values, threshold = [own.values for own in cuts], model.threshold

    def chances(scores: Floats, codes: Ints) -> Floats:
        """The chance that the group's cut is below the score; for the rest, the plain decision."""
        result = scores.copy() if threshold is None else (scores >= threshold).astype(np.float64)
        for code, (cut, lottery) in enumerate(zip(values, lotteries, strict=True)):
            own, from_here_down = codes == code, lottery[::-1].cumsum()[::-1] / lottery.sum()
            result[own] = from_here_down[np.searchsorted(-cut, -scores[own], side="right")]
        return result.round(12)

    note_if_uniform(people, chances(scores, codes), context)
    return lambda new: chances(scorer(new), eligible.codes(new))
