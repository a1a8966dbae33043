"""How often to withhold each group's scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression

from evenhand import Context, Floats, Learner, People, Policy
from evenhand.kit import listing
from evenhand_plugins.mitigations.groups import EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.quiet import quietly
from evenhand_plugins.mitigations.tuning import TuningScores

with quietly():
    from aif360.sklearn.postprocessing import CalibratedEqualizedOdds


def fit_policy(
    cost: str, people: People, model: Learner, context: Context, rng: np.random.Generator
) -> Policy:
    """A chance is (1 − mix) · decision(score) + mix · decision(the group's base rate)."""
    if not (eligible := EligibleGroups.find(people, context, (0, 1))):
        return model.decide(model.fit(people))
    tuning = TuningScores.fit(people, model, rng)
    scores, threshold = tuning.scores, model.threshold
    if not model.features and threshold is not None:
        # A recorded score need not be a probability, as it must be to compare with a base rate.
        curve = IsotonicRegression(out_of_bounds="clip").fit(scores, people.labels, people.weight)
        scores, threshold = curve.predict(scores), curve.predict([threshold])[0]
    totals = eligible.totals(people)
    wanted = mix_rates(cost, eligible.totals(people, scores) / totals, totals, eligible.comparators)
    if short := [eligible.labels[code] for code in np.flatnonzero((wanted < 0) | (wanted > 1))]:
        context.note(f"No share of withheld scores equalises the cost for {listing(short)}.")
    base = np.append(totals[:, 1] / totals.sum(axis=1), 0)
    if_withheld = base if threshold is None else base >= threshold
    mix, decide = np.append(wanted.clip(0, 1), 0), model.decide(tuning.scorer)

    def withheld(people: People, decisions: Floats) -> Floats:
        codes = eligible.codes(people)
        chances: Floats = decisions + mix[codes] * (if_withheld[codes] - decisions)
        return chances

    note_if_uniform(people, withheld(people, tuning.decisions(model)), context)
    return lambda new: withheld(new, decide(new))


def mix_rates(
    cost: str, mean_scores: Floats, totals: Floats, comparators: Sequence[bool]
) -> Floats:
    """Each group's share to withhold, to match the comparator of the highest cost.

    The costs are linear in the scores, so a mean score for each group and outcome is all that
    aif360 needs. It takes two groups, and withholds nothing from the one of higher cost.
    """
    index = pd.Index([0, 0, 1, 1], name="group")
    outcomes = pd.Series([0, 1, 0, 1], index=index)

    def against(code: int, other: int) -> float:
        scores, weight = mean_scores[[code, other]].ravel(), totals[[code, other]].ravel()
        table = pd.DataFrame({0: 1 - scores, 1: scores}, index=index)
        peer = CalibratedEqualizedOdds(cost_constraint=cost)
        with quietly():
            peer.fit(table, outcomes, sample_weight=weight)
        return float(np.nan_to_num(peer.mix_rates_[0], posinf=2, neginf=-1))

    costliest, *others = (code for code, large in enumerate(comparators) if large)
    for code in others:
        costliest = code if against(costliest, code) else costliest
    return np.array([against(code, costliest) for code in range(len(totals))])
