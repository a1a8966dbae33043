"""Fit one decision on the training people, and apply it to the measured ones."""

import pickle
from dataclasses import dataclass, replace
from functools import partial

import cloudpickle
import numpy as np

from evenhand.decisions.reading import columns_needed, protected_columns_read
from evenhand.decisions.recorded import Recorded
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.model.top import share_of, top_chances, top_threshold
from evenhand.people.prepare import Prepared
from evenhand.people.profile import Profile
from evenhand.plugins.boundary import calling, checked_chances
from evenhand.plugins.context import Context, FittedModel, Learner, Scorer
from evenhand.plugins.kinds import Mitigation, Policy
from evenhand.runtime.randomness import stream
from evenhand.study.decisions import Decision
from evenhand.study.study import Study

LARGE_SHIFT = 0.1


@dataclass(frozen=True)
class FittedDecision:
    """A policy, with what it takes to apply it to a new table."""

    policy: Policy
    profile: Profile
    columns: tuple[str, ...]
    attributes: tuple[str, ...] = ()
    """The attributes whose groups it tells apart."""
    top: float | None = None
    """The count or share of a batch that it selects."""
    scorer: Scorer | None = None
    """The model's or the recorded score, before any threshold or mitigation. Higher is favoured."""
    ranks_by: tuple[str, ...] = ()
    """The columns that the scorer reads."""
    mitigated: bool = False

    def chances(self, people: People, key: str) -> Floats:
        """The chances of a new batch, of which a count is taken whatever its size."""
        if self.top and self.scorer and not self.mitigated:
            scores = self.scorer(people)
            share = share_of(self.top, int((~np.isnan(scores)).sum()) or 1, key)
            return top_chances(scores, people.weight, share)
        if self.top:
            share_of(self.top, len(people), key)
        return self.policy(people)

    def __getstate__(self) -> bytes:
        """Let plain pickle and joblib save it, though a policy is often a closure."""
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


def decide(prepared: Prepared, study: Study, name: str) -> tuple[Subject, FittedDecision]:
    """A decision's policy and its chances: of the held-out people if it is learned, else of all."""
    decision, key = study.decisions[name], f"decisions.{name}"
    recorded = Recorded.fit(prepared.people, decision, key) if decision.recorded else None
    if recorded:
        recorded.check_direction(prepared.people, study.data.outcome)
    if recorded and not decision.is_learned:
        scores = recorded.values(prepared.people) if decision.score else None
        chances = recorded(prepared.people)
        subject = Subject(name, "decision", chances, scores=scores, notes=recorded.notes)
        read = (recorded.column,)
        return subject, FittedDecision(
            recorded, prepared.profile, read, (), decision.top, recorded.values, read
        )

    top, notes = decision.top, tuple[str, ...]()
    if top and top >= 1:
        share = recorded.top if recorded else share_of(top, len(prepared.people), f"{key}.top")
        decision = decision.model_copy(update={"top": share})
        notes = (f"The top {top:,.0f} are {share:.1%} of the table, so that share is selected.",)

    training = prepared.people.take(~prepared.held_out)
    held_out = prepared.people.take(prepared.held_out).without_outcome()
    if recorded:
        recorded = Recorded.fit(training, decision, key)
    training = _usable(training, decision, recorded, key)
    learner = recorded.learner(training) if recorded else learner_for(training, study, decision)
    scorer = learner.fit(training)
    plain = recorded or learner.decide(scorer)
    policy: Policy = plain
    notes += recorded.notes if recorded else ()
    if mitigation := decision.mitigation:
        context = context_for(prepared, study, decision, mitigation, key)
        with calling(mitigation):
            fitted = mitigation.fit(training, learner, context, stream(study.seed, "mitigation"))
        policy, notes = Mitigated(mitigation, fitted), (*notes, *context.notes)
        if recorded:
            policy = recorded.where_known(policy)
    chances, reads = policy(held_out), protected_columns_read(policy, held_out)
    unmitigated = plain(held_out) if mitigation else None
    if unmitigated is not None:
        notes += _shift_in_selection(unmitigated, chances, held_out.weight)
    subject = Subject(
        name,
        "decision",
        chances,
        scores=None if mitigation else scorer(held_out),
        held_out=True,
        unmitigated=unmitigated,
        reads=reads,
        notes=notes,
    )
    if mitigation and context.scorer:
        own, new = scorer(held_out), context.scorer(held_out)
        subject = replace(subject, search=context.search, scores=new, unmitigated_scores=own)
    columns = tuple(sorted({*reads, *columns_needed(policy, held_out)}))
    attributes = (*reads, decision.attribute) if reads and decision.attribute else reads
    ranking = (recorded.values, (recorded.column,)) if recorded else (scorer, learner.features)
    top = decision.top if mitigation else top
    return subject, FittedDecision(
        policy, prepared.profile, columns, attributes, top, *ranking, bool(mitigation)
    )


def on_measured_people(subject: Subject, prepared: Prepared, study: Study) -> Subject:
    """Narrow a recorded decision to the held-out people, if another decision is learned."""
    return subject.among(prepared.held_out) if study.learns and not subject.held_out else subject


@dataclass(frozen=True)
class Mitigated:
    """A mitigation's policy, held to its contract."""

    mitigation: Mitigation
    policy: Policy

    def __call__(self, people: People) -> Floats:
        with calling(self.mitigation):
            chances = self.policy(people.without_outcome())
        return checked_chances(self.mitigation, chances, len(people))


def _shift_in_selection(before: Floats, after: Floats, weight: Floats) -> tuple[str, ...]:
    """A note, if the mitigation moves the selection rate by ten points or more."""
    mass = weight @ ~np.isnan(after)
    old, new = (weight @ np.nan_to_num(chances) / (mass or 1) for chances in (before, after))
    if abs(new - old) < LARGE_SHIFT:
        return ()
    return (f"It selects {new:.0%} of people, against {old:.0%} with no mitigation.",)


def _usable(training: People, decision: Decision, recorded: Recorded | None, key: str) -> People:
    """The training people who have what this decision learns from."""
    if recorded:
        training = training.take(~np.isnan(recorded.values(training)))
    if decision.model or (decision.mitigation and decision.mitigation.needs_outcome):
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
    plain = fit(training)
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
    )


def context_for(
    prepared: Prepared, study: Study, decision: Decision, mitigation: Mitigation, key: str
) -> Context:
    attributes, holdout = list(prepared.people.groups), study.data.holdout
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
