"""Compose a study's systems, and check every subject that has a similarity."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from evenhand.individual.judge import Judge, check_measures
from evenhand.individual.similarities import fit_similarities
from evenhand.model.measure import Measure
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.people.prepare import Prepared
from evenhand.plugins.kinds import Policy
from evenhand.runtime.randomness import stream
from evenhand.study.study import Study
from evenhand.study.systems import System
from evenhand.study.wiring import Wiring
from evenhand.systems.details import CompositionDetails as CompositionDetails
from evenhand.systems.mechanisms.base import Mechanism
from evenhand.systems.mechanisms.combination import Combination
from evenhand.systems.mechanisms.competition import Competition
from evenhand.systems.mechanisms.intake import Intake, QuotaIntake
from evenhand.systems.mechanisms.subset import Subset
from evenhand.systems.network import Network, Run
from evenhand.systems.review import Review, system_measures

TUNED_ON = 100_000
"""The most training people on whom weights and caps are optimised."""


@dataclass(frozen=True)
class Composed:
    subjects: tuple[Subject, ...] = ()
    measures: tuple[Measure, ...] = ()
    details: CompositionDetails = field(default_factory=CompositionDetails)
    systems: Network = field(default_factory=Network)


def compose(
    prepared: Prepared,
    study: Study,
    decisions: Mapping[str, Subject],
    policy_of: Callable[[str], Policy],
) -> Composed:
    """`decisions` holds the chances of the measured people; policies give the training people's."""
    wiring = Wiring(study.systems)
    named = {s: wiring.similarity(s, study.decisions) for s in (*decisions, *wiring.owner)}
    similarities = {subject: name for subject, name in named.items() if name}
    if not similarities and not study.systems:
        return Composed()
    people, trained = prepared.measured(study).without_outcome(), prepared.training(study)
    metrics = fit_similarities(trained, study, dict.fromkeys(similarities.values()))

    mechanisms: dict[str, Mechanism] = {}
    run = training = Run(wiring, mechanisms, people, lambda name: decisions[name].values)
    if study.learns:
        rows = np.sort(stream(study.seed, "tuning").permutation(len(trained))[:TUNED_ON])
        sample = trained.take(rows).without_outcome()
        training = Run(wiring, mechanisms, sample, lambda d: policy_of(d)(sample), len(people))
    for name in wiring.order:
        metric = metrics.get(similarities.get(name, ""))
        mechanisms[name] = _fit(name, study.systems[name], training, prepared.people, metric)

    judge = Judge(people, metrics, study.seed)
    checked = {
        subject: judge.describe(subject, run.chances(subject), similarity)
        for subject, similarity in similarities.items()
        if not np.isnan(run.chances(subject)).all()
    }
    systems = {}
    for name, system in study.systems.items():
        own = {s: similarities[s] for s in system.subjects(name) if s in checked}
        systems[name] = Review(mechanisms[name], run, training, judge, own).details()

    def measures(subject: str) -> Iterator[Measure]:
        if subject in checked:
            yield from check_measures(checked[subject])
        elif subject in similarities:
            note = "No one has a chance here to compare."
            yield from (Measure(m, note=note) for m in ("max_excess", "people_in_violation"))
        if name := wiring.owner.get(subject):
            yield from system_measures(systems[name], subject)
            yield from mechanisms[name].measures(run)

    return Composed(
        tuple(
            Subject(subject, "system", run.chances(subject), notes=systems[name].notes)
            for subject, name in wiring.owner.items()
        ),
        tuple(row._replace(subject=subject) for subject in named for row in measures(subject)),
        CompositionDetails(checked, systems),
        Network(mechanisms),
    )


def _fit(
    name: str, system: System, training: Run, universe: People, metric: Metric | None
) -> Mechanism:
    if system.compete:
        return Competition.fit(name, system, training)
    if system.subset:
        return Subset.fit(name, system, universe)
    if system.quota and metric:
        return QuotaIntake.fit(Intake(name, system), system.quota, metric, universe)
    return Intake(name, system) if system.cohort else Combination(name, system)
