"""How often to withhold each group's scores."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression

from evenhand import Context, Floats, Learner, People, Policy
from evenhand.kit import listing
from evenhand_plugins.mitigations.groups import EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.quiet import quietly
from evenhand_plugins.mitigations.seats import fill_by_shift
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
    scorer, scores, threshold, top = tuning.scorer, tuning.scores, model.threshold, model.top
    calibrated: Callable[[Floats], Floats] = np.asarray
    if not model.features and threshold is not None:
        # A recorded score need not be a probability, as it must be to compare with a base rate.
        curve = IsotonicRegression(out_of_bounds="clip").fit(scores, people.labels, people.weight)
        calibrated = curve.predict
    totals = eligible.totals(people)
    mean_scores = eligible.totals(people, calibrated(scores)) / totals
    wanted = mix_rates(cost, mean_scores, totals, eligible.comparators)
    if short := [eligible.labels[code] for code in np.flatnonzero((wanted < 0) | (wanted > 1))]:
        context.note(f"No share of withheld scores equalises the cost for {listing(short)}.")
    base = np.append(totals[:, 1] / totals.sum(axis=1), 0)
    mix = np.append(wanted.clip(0, 1), 0)

    def chances(scores: Floats, batch: People) -> Floats:
        codes = eligible.codes(batch)

        def shifted(shift: float) -> Floats:
            own, withheld = scores, base
            if threshold is not None:
                own = (scores + shift >= threshold).astype(float)
                withheld = (base >= calibrated(np.array([threshold - shift]))).astype(float)
            mixed: Floats = own + mix[codes] * (withheld[codes] - own)
            return mixed

        return fill_by_shift(shifted, batch.weight, top)

    note_if_uniform(people, chances(scores, people), context)
    return lambda new: chances(scorer(new), new)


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
