"""Reject-option classification (Kamiran, Karim and Zhang 2012)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evenhand import Mitigation

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class RejectOption(Mitigation):
    """Near the threshold, decide for the worst-off group and against the best-off."""

    name = "reject-option"
    measure: Literal[
        "parity_difference", "equal_opportunity_difference", "average_odds_difference"
    ] = Field("parity_difference", description="The gap between groups to bound.")
    bound: float = Field(0.05, ge=0, le=1, description="The widest gap allowed, either way.")
    thresholds: int = Field(100, ge=2, le=500, description="How many thresholds to try.")
    margins: int = Field(50, ge=2, le=200, description="How many margins to try at each.")

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        import numpy as np

        from evenhand_plugins.mitigations import groups
        from evenhand_plugins.mitigations.reject_option.search import is_bunched, ranked, search
        from evenhand_plugins.mitigations.tuning import TuningScores

        outcomes = groups.GIVEN_OUTCOMES[self.measure]
        if not (eligible := groups.EligibleGroups.find(people, context, outcomes)):
            return model.decide(model.fit(people))
        scorer, _, scores = TuningScores.fit(people, model, rng)
        if not model.features and is_bunched(scores):
            context.note("The scores are too bunched for the grid, so it is laid over their ranks.")
            scorer = ranked(scorer, scores)
            scores = scorer(people)
        codes = eligible.codes(people)
        cuts, gap = search(self, people, scores, codes, eligible.comparators)
        if gap > self.bound:
            context.note(
                f"No threshold and margin bring {self.measure} within {self.bound:g}. "
                f"The nearest, used here, leave {gap:.3f} on the training people."
            )
        groups.note_if_uniform(people, (scores > cuts[codes]).astype(np.float64), context)
        return lambda new: (scorer(new) > cuts[eligible.codes(new)]).astype(np.float64)
