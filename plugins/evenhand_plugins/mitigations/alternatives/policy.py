"""Run the search, record it, and refit its choice on all the training people."""

from itertools import compress

import numpy as np
from pydantic import ValidationError

from evenhand import Context, Floats, Learner, People, Policy, Scorer, StudyError
from evenhand.kit import Search, auc_change, top_chances
from evenhand_plugins.mitigations.alternatives import Alternatives
from evenhand_plugins.mitigations.alternatives.search import drop_features, penalise, tune
from evenhand_plugins.mitigations.alternatives.validation import CrossValidation
from evenhand_plugins.mitigations.groups import FEWEST_WITH_OUTCOME
from evenhand_plugins.mitigations.tuning import folds_of

BY_HEART = 0.03
"""A model whose AUC is this much higher on its training people scores new ones differently."""


def fit_policy(
    options: Alternatives,
    people: People,
    model: Learner,
    context: Context,
    rng: np.random.Generator,
) -> Policy:
    columns = {column for groups in people.groups.values() for column in groups.columns}
    protected = tuple(name for name in model.features if name in columns)
    space = model.space if options.space is None else options.space
    sample = people.take(np.sort(rng.permutation(len(people))[: options.sample]))
    _check(options, sample, model, protected)
    fold = folds_of(sample, options.folds, rng)
    plain = model.fit(people)
    unseen = plain(sample) if model.unseen else None
    validation = CrossValidation(sample, model, fold, context, options.max_loss, unseen)
    with validation.progress:
        if not 0 < validation.rate < 1:
            raise StudyError(
                "the model selects everyone or nobody, so there is no gap to lessen. "
                "Give the decision another threshold, or `top`"
            )
        if "features" in options.kinds:
            drop_features(validation, protected)
        if "hyperparameters" in options.kinds and space:
            tune(validation, protected, space, options.trials, rng)
        elif "hyperparameters" in options.kinds:
            context.note("No hyperparameters were tried, since the model offers none: see `space`.")
        if "penalty" in options.kinds:
            penalise(validation, protected)

    tried, attributes = list(validation.tried.values()), tuple(validation.comparators)
    best = max((f for f in tried if not validation.objection(f)), key=validation.gain, default=None)
    search = Search(
        attributes,
        validation.lowest_groups(),
        tuple(compress(attributes, validation.served)),
        tuple(compress(attributes, validation.raised(best))) if best else (),
        validation.candidate(validation.baseline),
        tuple(map(validation.candidate, tried)),
        validation.candidate(best) if best else None,
        options.max_loss,
        len(sample),
        options.folds,
    )
    scorer = best.recipe.fit(model, people, validation.penalty) if best else plain
    context.record(search, scorer)
    if not best or model.top is not None:
        return model.decide(scorer)

    def honest(scorer: Scorer, unseen: Floats) -> Floats:
        """Its own scores, unless it knows these people by heart: a fold's have another scale."""
        auc = auc_change(sample, unseen, seen := scorer(sample))
        return unseen if auc.after - auc.before > BY_HEART else seen

    selected = model.decide(lambda _: honest(plain, validation.scores))(sample)
    rate = float(np.average(selected, weights=sample.weight))
    return _at_rate(scorer, honest(scorer, best.scores), sample.weight, rate)


def _at_rate(scorer: Scorer, scores: Floats, weight: Floats, rate: float) -> Policy:
    """One cut that selects this share of the scores. People exactly at it may draw lots."""
    chances = top_chances(scores, weight, rate)
    last = np.where(chances > 0, scores, np.inf).argmin()
    cut, at_cut = scores[last], chances[last]

    def policy(new: People) -> Floats:
        own = scorer(new)
        chances: Floats = np.where(own == cut, at_cut, own > cut)
        return chances

    return policy


def _check(
    options: Alternatives, people: People, model: Learner, protected: tuple[str, ...]
) -> None:
    if not model.refits:
        raise StudyError("it trains other models, which needs `clone: true` on the model")
    if model.threshold is None:
        raise StudyError(
            "it compares models at one selection rate, so give the decision "
            "a `threshold` or `top` in place of `randomized`"
        )
    if len(protected) == len(model.features):
        raise StudyError("every feature is protected, so no model can do without them")
    if (rarer := int(min(people.labels.sum(), (1 - people.labels).sum()))) < FEWEST_WITH_OUTCOME:
        raise StudyError(
            f"cross-validation needs {FEWEST_WITH_OUTCOME} training people with each outcome, "
            f"and one has {rarer}"
        )
    if options.kinds == ("hyperparameters",) and not (options.space or model.space):
        raise StudyError("the model offers no hyperparameters to try. List some in `space`")
    if options.space and "hyperparameters" not in options.kinds:
        raise StudyError("it is not used unless `kinds` has `hyperparameters`", "space")
    for name, values in (options.space or {}).items():
        for value in values:
            try:
                assert model.tuned
                model.tuned({name: value})
            except ValidationError as error:
                raise StudyError(
                    f"{value!r}: {error.errors()[0]['msg']}", f"space.{name}"
                ) from None
