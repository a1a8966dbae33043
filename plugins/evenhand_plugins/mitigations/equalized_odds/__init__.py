"""Equalized odds by post-processing (Hardt, Price and Srebro 2016)."""

from __future__ import annotations

from itertools import compress
from typing import TYPE_CHECKING

from evenhand import Mitigation
from evenhand.kit import listing

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Floats, Learner, People, Policy


class EqualizedOdds(Mitigation):
    """Overturn decisions by lot, so that all groups have the same true and false positive rates."""

    name = "equalized-odds"

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand_plugins.mitigations.equalized_odds.mixing import chances_by_decision
        from evenhand_plugins.mitigations.groups import EligibleGroups, note_if_uniform
        from evenhand_plugins.mitigations.seats import fill_by_lot
        from evenhand_plugins.mitigations.tuning import TuningScores

        if not (eligible := EligibleGroups.find(people, context, (0, 1))):
            return model.decide(model.fit(people))
        tuning = TuningScores.fit(people, model, rng)
        decide, decisions = model.decide(tuning.scorer), tuning.decisions(model)
        weights = eligible.totals(people, decisions), eligible.totals(people)
        (if_refused, if_selected), left = chances_by_decision(*weights, eligible.comparators)
        if left.any():
            context.note(
                "Not evened out, since no lottery gives these small groups the others' error "
                f"rates: {listing(compress(eligible.labels, left))}."
            )

        top = model.top

        def overturned(people: People, decisions: Floats) -> Floats:
            codes = eligible.codes(people)
            chances: Floats = decisions * if_selected[codes] + (1 - decisions) * if_refused[codes]
            return fill_by_lot(chances, people.weight, top)

        note_if_uniform(people, overturned(people, decisions), context)
        return lambda new: overturned(new, decide(new))
