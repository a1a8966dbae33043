"""Fit a randomised threshold for each group, and apply it."""

import numpy as np

from evenhand import Context, Floats, Learner, People, Policy
from evenhand.kit import Bools, Ints, listing
from evenhand_plugins.mitigations.groups import GIVEN_OUTCOMES, EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.seats import fill_by_shift
from evenhand_plugins.mitigations.target import Target
from evenhand_plugins.mitigations.target.program import Program, inequalities
from evenhand_plugins.mitigations.target.thresholds import ThresholdGrid, calibration
from evenhand_plugins.mitigations.tuning import TuningScores


def fit_policy(
    options: Target, people: People, model: Learner, context: Context, rng: np.random.Generator
) -> Policy:
    outcomes = sorted({y for bound in options.all_bounds for y in GIVEN_OUTCOMES[bound.measure]})
    if not (eligible := EligibleGroups.find(people, context, tuple(outcomes))):
        return model.decide(model.fit(people))
    tuning = TuningScores.fit(people, model, rng)
    scorer, scores, codes = tuning.scorer, tuning.scores, eligible.codes(people)
    plain, members = tuning.decisions(model), [codes == code for code in range(len(eligible))]
    worth, share = _worth(options, tuning, members, model), people.weight / people.weight.sum()
    grids = [
        ThresholdGrid.fit(scores[m], people.labels[m], share[m], worth[m], model.threshold)
        for m in members
    ]
    batch = options.batch or len(people) * context.holdout / (1 - context.holdout)
    rules = [rule for b in options.all_bounds for rule in inequalities(b, eligible.comparators)]
    program = Program(grids, rules, options.confidence, inflation=1 + len(people) / batch)
    start = np.concatenate(
        [g.lottery_of(scores[m], plain[m], share[m]) for g, m in zip(grids, members, strict=True)]
    )
    if options.keeps_decision and not program.in_doubt(start):
        context.note("The bounds already hold with room, so nothing is changed.")
        note_if_uniform(people, plain, context)
        return model.decide(scorer)

    same_rate = model.top is not None or (options.keeps_decision and model.threshold is None)
    lottery = program.solve(start, same_rate)
    if doubted := program.in_doubt(lottery):
        context.note(
            f"The data cannot promise the bounds with {options.confidence:.0%} confidence, for "
            f"{listing(eligible.labels[code] for code in doubted)}: chance alone could break them "
            f"among {batch:,.0f} new people. This policy leaves as much room as there is."
        )
    lotteries = program.by_group(lottery)
    values = [grid.values for grid in grids]

    threshold, top = model.threshold, model.top

    def by_cuts(scores: Floats, codes: Ints) -> Floats:
        """The chance that the group's cut is below the score; for the rest, the plain decision."""
        result = scores.copy() if threshold is None else (scores >= threshold).astype(np.float64)
        for code, (cut, lottery) in enumerate(zip(values, lotteries, strict=True)):
            own, from_here_down = codes == code, lottery[::-1].cumsum()[::-1] / lottery.sum()
            result[own] = from_here_down[np.searchsorted(-cut, -scores[own], side="right")]
        return result.round(12)

    def chances(scores: Floats, batch: People) -> Floats:
        codes = eligible.codes(batch)
        return fill_by_shift(lambda shift: by_cuts(scores + shift, codes), batch.weight, top)

    note_if_uniform(people, chances(scores, people), context)
    return lambda new: chances(scorer(new), new)


def _worth(options: Target, tuning: TuningScores, members: list[Bools], model: Learner) -> Floats:
    """What selecting each person gains: P(favourable outcome), less the P at which it pays.

    To keep the decision, that is the P at its threshold, on one rising curve for all groups. The
    plain decision is then the best, until a bound rules it out.
    """
    people, scores = tuning.people, tuning.scores
    if options.keeps_decision:
        curve = calibration(scores, people.labels, people.weight)
        return curve(scores) - curve(np.array([model.threshold or 0.0]))
    likely = np.zeros(len(people))
    for m in members:
        likely[m] = calibration(scores[m], people.labels[m], people.weight[m])(scores[m])
    if costs := options.costs:
        return likely - costs.false_positive / (costs.false_positive + costs.false_negative)
    base = float(np.average(people.labels, weights=people.weight))
    return likely - (0.5 if options.objective == "accuracy" else base)
