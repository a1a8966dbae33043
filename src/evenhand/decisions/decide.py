"""Fit one decision on the training people, and apply it to the measured ones."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evenhand.decisions.deployed import Deployed
from evenhand.decisions.fitted import FittedDecision, unless_given
from evenhand.decisions.reading import columns_needed, protected_columns_read
from evenhand.decisions.recorded import Recorded
from evenhand.decisions.unmitigated import Unmitigated, of_deployed, of_record
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.model.top import share_of, top_threshold
from evenhand.people.prepare import Prepared
from evenhand.plugins.boundary import calling, checked_chances
from evenhand.plugins.context import Context, FittedModel, Learner
from evenhand.plugins.kinds import Mitigation, Policy
from evenhand.runtime.randomness import stream
from evenhand.study.decisions import Decision
from evenhand.study.study import Study

LARGE_SHIFT = 0.1


def decide(prepared: Prepared, study: Study, name: str) -> tuple[Subject, FittedDecision]:
    """A decision's policy and its values: of the held-out people if it is learned, else of all."""
    decision, key = study.decisions[name], f"decisions.{name}"
    people, top, notes = prepared.people, decision.top, tuple[str, ...]()
    recorded = Recorded.fit(people, decision, key) if decision.recorded else None
    if recorded:
        recorded.check_direction(people, study.data.outcome)
    if top:
        share = recorded.top if recorded else share_of(top, len(people), f"{key}.top")
        decision = decision.model_copy(update={"top": share})
        if top >= 1 and decision.is_learned:
            notes += (f"The top {top:,.0f} are {share:.1%} of the table: that share is selected.",)
    training = people.take(~prepared.held_out) if decision.is_learned else people
    measured = people.take(prepared.held_out) if decision.is_learned else people
    measured = measured.without_outcome()

    if recorded:
        recorded = Recorded.fit(training, decision, key) if decision.mitigation else recorded
        plain = of_record(recorded, measured)
    elif decision.pretrained:
        plain = of_deployed(Deployed.load(people, study, decision, key), study.seed)
    else:
        training = _usable(training, decision, None, key)
        learner = learner_for(training, study, decision)
        scorer = learner.fit(training)
        plain = Unmitigated(learner.decide(scorer), scorer, learner.features, lambda _: learner)
    policy, notes, attribute = plain.policy, (*notes, *plain.notes), None
    if mitigation := decision.mitigation:
        if recorded or decision.pretrained:
            training = _usable(training, decision, recorded, key)
        context = context_for(prepared, study, decision, mitigation, key)
        model, rng = plain.learner(training), stream(study.seed, "mitigation")
        with calling(mitigation):
            policy = Mitigated(mitigation, mitigation.fit(training, model, context, rng))
        policy = recorded.where_known(policy) if recorded else policy
        notes, attribute, top = (*notes, *context.notes), context.attribute, decision.top

    values, unmitigated = policy(measured), plain.policy(measured) if mitigation else None
    if unmitigated is not None:
        notes += _shift_in_selection(unmitigated, values, measured.weight, capped=bool(top))
    reads = None if recorded and not mitigation else protected_columns_read(policy, measured)
    subject = Subject(
        name,
        "decision",
        values,
        plain.scale,
        plain.better,
        scores=plain.scorer(measured) if plain.has_score and not mitigation else None,
        score_sign=plain.sign,
        predicts=plain.predicts,
        held_out=decision.is_learned,
        unmitigated=unmitigated,
        reads=reads,
        notes=notes,
    )
    if mitigation and context.scorer:
        own, new = plain.scorer(measured), context.scorer(measured)
        subject = replace(subject, search=context.search, scores=new, unmitigated_scores=own)
    columns = plain.columns if reads is None else (*reads, *columns_needed(policy, measured))
    return subject, FittedDecision(
        policy,
        prepared.profile,
        columns=tuple(sorted(set(columns))),
        attributes=(*reads, decision.attribute) if reads and decision.attribute else reads or (),
        top=top,
        scorer=plain.scorer,
        ranks_by=plain.columns,
        mitigated=bool(mitigation),
        score_column=plain.score_column,
        attribute=attribute,
        scale=plain.scale,
    )


@dataclass(frozen=True)
class Mitigated:
    """A mitigation's policy, held to its contract."""

    mitigation: Mitigation
    policy: Policy

    def __call__(self, people: People) -> Floats:
        with calling(self.mitigation):
            chances = self.policy(people.without_outcome())
        return checked_chances(self.mitigation, chances, len(people))


def _shift_in_selection(
    before: Floats, after: Floats, weight: Floats, capped: bool
) -> tuple[str, ...]:
    """A note, if the mitigation moves the selection rate by ten points, or under `top` by one."""
    mass = weight @ ~np.isnan(after)
    old, new = (weight @ np.nan_to_num(chances) / (mass or 1) for chances in (before, after))
    if abs(new - old) < LARGE_SHIFT / (10 if capped else 1):
        return ()
    return (f"It selects {new:.0%} of people, against {old:.0%} with no mitigation.",)


def _usable(training: People, decision: Decision, recorded: Recorded | None, key: str) -> People:
    """The training people who have what this decision learns from."""
    if recorded:
        training = training.take(~np.isnan(recorded.values(training)))
    if not len(training):
        raise StudyError("there is nothing to learn, since everyone is held out", key)
    mitigation, trains = decision.mitigation, decision.model and not decision.pretrained
    if trains or (mitigation and (mitigation.needs_outcome or mitigation.trains)):
        training = training.take(~np.isnan(training.labels))
        if len(np.unique(training.labels)) < 2:
            raise StudyError(
                f"there is nothing to learn, since the {len(training)} training people "
                "do not include both a favourable and an unfavourable outcome",
                key,
            )
    return training


def learner_for(training: People, study: Study, decision: Decision) -> Learner:
    assert decision.model
    model, features = decision.model, study.features_of(decision)
    fit = partial(FittedModel.fit, model, features, study.seed)
    plain = unless_given(fit(training))
    threshold = 0.5 if decision.threshold is None else decision.threshold
    if share := decision.top and share_of(decision.top, len(training)):
        threshold = top_threshold(plain(training), training.weight, share)
    return Learner(
        lambda people: plain if people is training else fit(people),
        features,
        None if decision.randomized else threshold,
        share,
        space=model.space(),
        tuned=lambda options: partial(FittedModel.fit, model.tuned(options), features, study.seed),
        has_default_threshold=decision.threshold is None and not (share or decision.randomized),
    )


def context_for(
    prepared: Prepared, study: Study, decision: Decision, mitigation: Mitigation, key: str
) -> Context:
    attributes = list(prepared.people.groups or prepared.people.probabilities)
    holdout = study.data.holdout
    context = Context(
        decision.attribute or attributes[0],
        study.seed,
        holdout if isinstance(holdout, float) else float(prepared.held_out.mean()),
        study.causal.explaining if study.causal else (),
        decision.similarity,
        comparator=study.data.comparator,
        attributes=(decision.attribute,) if decision.attribute else tuple(study.data.protected),
    )
    if context.attribute not in attributes:
        raise StudyError(unknown("attribute", context.attribute, attributes), f"{key}.attribute")
    if len(attributes) > 1 and not decision.attribute and not mitigation.serves_all:
        context.note(
            f"The mitigation is aimed at {context.attribute!r}, the first protected column. "
            f"Set `attribute` to aim it at one of {listing(attributes[1:])}."
        )
    if "graph" in mitigation.needs:
        from evenhand.discovery.discover import discover

        context.find_graph = lambda: discover(prepared.people, study, diagnose=False)[0]
    if "similarities" in mitigation.needs:
        from evenhand.individual.similarities import fit_similarities

        context.fit_similarities = lambda: fit_similarities(prepared.training(study), study)
    return context
