"""Fit a cut for each group, and apply it."""

import numpy as np

from evenhand import Context, Floats, Learner, People, Policy, StudyError
from evenhand_plugins.mitigations.groups import GIVEN_OUTCOMES, EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.reject_option import RejectOption, search
from evenhand_plugins.mitigations.seats import fill_by_shift
from evenhand_plugins.mitigations.tuning import TuningScores


def fit_policy(
    options: RejectOption,
    people: People,
    model: Learner,
    context: Context,
    rng: np.random.Generator,
) -> Policy:
    if options.objective and model.top:
        raise StudyError("it chooses how many to select, so it cannot go with `top`", "objective")
    on_grid = bool(options.objective) or model.has_default_threshold
    if not on_grid and options != RejectOption(measure=options.measure, bound=options.bound):
        context.note("`thresholds` and `margins` are not used, since the share selected is kept.")
    if not (eligible := EligibleGroups.find(people, context, GIVEN_OUTCOMES[options.measure])):
        return model.decide(model.fit(people))
    scorer, _, scores = TuningScores.fit(people, model, rng)
    codes, large = eligible.codes(people), eligible.comparators
    threshold, top = model.threshold, model.top
    if on_grid:
        if not model.features and search.is_bunched(scores):
            context.note("The scores are too bunched for the grid, so it is laid over their ranks.")
            scorer = search.ranked(scorer, scores)
            scores = scorer(people)
        cuts, gap = search.best_on_grid(options, people, scores, codes, large)
    else:
        if threshold is None:  # the score is the chance, so its mean is the share selected
            refused, weight = 1 - np.average(scores, weights=people.weight), people.weight
            threshold = float(np.quantile(scores, refused, weights=weight, method="inverted_cdf"))
        cuts, gap = search.narrowest_margins(options, people, scores, codes, large, threshold)
    if gap > options.bound + 1e-9:
        context.note(
            f"No threshold and margin bring {options.measure} within {options.bound:g}. "
            f"The nearest, used here, leave {gap:.3f} on the training people."
        )

    def chances(scores: Floats, batch: People) -> Floats:
        own = cuts[eligible.codes(batch)]
        return fill_by_shift(lambda shift: (scores + shift > own).astype(float), batch.weight, top)

    note_if_uniform(people, chances(scores, people), context)
    return lambda new: chances(scorer(new), new)
