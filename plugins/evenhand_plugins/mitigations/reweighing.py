"""Reweighing (Kamiran and Calders 2012), on aif360."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evenhand import Mitigation

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class Reweighing(Mitigation):
    """Train on people weighted so that the outcome is independent of the group."""

    name = "reweighing"
    trains = True

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        """Each weight is multiplied by P(group) P(outcome) / P(group, outcome)."""
        from dataclasses import replace

        import numpy as np
        import pandas as pd

        from evenhand_plugins.mitigations.groups import EligibleGroups, noted_if_uniform
        from evenhand_plugins.mitigations.quiet import quietly

        with quietly():
            from aif360.sklearn.preprocessing import Reweighing as Reweigher

        if not (eligible := EligibleGroups.find(people, context)):
            return model.decide(model.fit(people))
        # One row for each group and outcome carries all that aif360 needs.
        totals = eligible.totals(people)
        group, outcome = np.nonzero(totals)
        cells = pd.DataFrame({"outcome": outcome}, index=pd.Index(group, name="group"))
        _, reweighed = Reweigher().fit_transform(cells, outcome, totals[group, outcome])
        factor = np.ones((len(eligible) + 1, 2))
        factor[group, outcome] = reweighed / totals[group, outcome]
        for code in np.flatnonzero(totals.min(axis=1) == 0):
            context.note(f"No weights can even out {eligible.labels[code]!r}: it has one outcome.")
        weight = people.weight * factor[eligible.codes(people), people.labels.astype(np.intp)]
        policy = model.decide(model.fit(replace(people, weight=weight)))
        return noted_if_uniform(policy, people, context)
