"""Compose a study's systems, and check every subject that has a similarity."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from evenhand.decisions.decide import on_measured_people
from evenhand.individual.checker import IndividualChecker, check_measures
from evenhand.individual.similarities import fit_similarities
from evenhand.model.measure import Fact, Measure
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.people.prepare import Prepared
from evenhand.plugins.kinds import Policy
from evenhand.runtime.randomness import stream
from evenhand.study.study import Study
from evenhand.study.system_graph import SystemGraph
from evenhand.study.systems import System
from evenhand.systems.details import CompositionDetails as CompositionDetails
from evenhand.systems.diagnosis import Diagnosis
from evenhand.systems.fitted import FittedSystems, SystemRun
from evenhand.systems.mechanisms.base import Mechanism
from evenhand.systems.mechanisms.cohort import Cohort, QuotaCohort
from evenhand.systems.mechanisms.combination import Combination
from evenhand.systems.mechanisms.competition import Competition
from evenhand.systems.mechanisms.subset import Subset

TUNED_ON = 100_000
"""The most training people on whom weights and caps are optimised."""


@dataclass(frozen=True)
class Composed:
    subjects: tuple[Subject, ...] = ()
    measures: tuple[Measure, ...] = ()
    details: CompositionDetails = field(default_factory=CompositionDetails)
    systems: FittedSystems = field(default_factory=FittedSystems)


def compose(
    prepared: Prepared,
    study: Study,
    decisions: Mapping[str, Subject],
    policy_of: Callable[[str], Policy],
) -> Composed:
    """The decisions' policies give the chances of the training people."""
    graph = SystemGraph(study.systems)
    decisions = {name: on_measured_people(own, prepared, study) for name, own in decisions.items()}
    named = {s: graph.similarity(s, study.decisions) for s in (*decisions, *graph.owner)}
    similarities = {subject: name for subject, name in named.items() if name}
    if not similarities and not study.systems:
        return Composed()
    people, trained = prepared.measured(study).without_outcome(), prepared.training(study)
    metrics = fit_similarities(trained, study, dict.fromkeys(similarities.values()))

    mechanisms: dict[str, Mechanism] = {}
    run = training = SystemRun(graph, mechanisms, people, lambda name: decisions[name].values)
    if study.learns:
        rows = np.sort(stream(study.seed, "tuning").permutation(len(trained))[:TUNED_ON])
        sample = trained.take(rows).without_outcome()
        training = SystemRun(graph, mechanisms, sample, lambda d: policy_of(d)(sample), len(people))
    for name in graph.order:
        metric = metrics.get(similarities.get(name, ""))
        mechanisms[name] = _fit(name, study.systems[name], training, prepared.people, metric)

    checker = IndividualChecker(people, metrics, study.seed)
    checked = {
        subject: checker.describe(subject, run.chances(subject), similarity)
        for subject, similarity in similarities.items()
        if not np.isnan(run.chances(subject)).all()
    }
    diagnoses = {}
    for name, system in study.systems.items():
        own = {s: similarities[s] for s in system.subjects(name) if s in checked}
        diagnoses[name] = Diagnosis(mechanisms[name], run, training, checker, own)
    systems = {name: diagnosis.details for name, diagnosis in diagnoses.items()}

    def measures(subject: str) -> Iterator[Measure]:
        if subject in checked:
            yield from check_measures(checked[subject])
        elif subject in similarities:
            why = Fact("no_one_to_compare")
            yield from (Measure(m, reason=why) for m in ("max_excess", "people_in_violation"))
        if name := graph.owner.get(subject):
            yield from diagnoses[name].measures(subject)

    return Composed(
        tuple(
            Subject(
                subject,
                "system",
                run.chances(subject),
                held_out=study.learns,
                notes=systems[name].notes,
            )
            for subject, name in graph.owner.items()
        ),
        tuple(row._replace(subject=subject) for subject in named for row in measures(subject)),
        CompositionDetails(checked, systems),
        FittedSystems(mechanisms),
    )


def _fit(
    name: str, system: System, training: SystemRun, universe: People, metric: Metric | None
) -> Mechanism:
    if system.compete:
        return Competition.fit(name, system, training)
    if system.subset:
        return Subset.fit(name, system, universe)
    if system.quota and metric:
        return QuotaCohort.fit(name, system, metric, universe)
    return Cohort(name, system) if system.cohort else Combination(name, system)
