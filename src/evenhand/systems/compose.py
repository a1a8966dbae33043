"""Compose a study's systems, and check every subject that has a similarity."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evenhand.decisions.fitted import FittedDecision
from evenhand.individual.checker import IndividualChecker, check_measures
from evenhand.individual.details import CheckDetails
from evenhand.individual.similarities import fit_similarities
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError
from evenhand.model.measure import Fact, Measure
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.people.prepare import Prepared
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
from evenhand.systems.mechanisms.funnel import Funnel
from evenhand.systems.mechanisms.subset import Subset

TUNED_ON = 100_000
"""The most training people on whom weights and caps are optimised."""


@dataclass(frozen=True)
class Composed:
    subjects: tuple[Subject, ...] = ()
    """Each later stage of a funnel, in place of its decision; then the systems' subjects."""
    measures: tuple[Measure, ...] = ()
    details: CompositionDetails = field(default_factory=CompositionDetails)
    systems: FittedSystems = field(default_factory=FittedSystems)


def compose(
    prepared: Prepared,
    study: Study,
    decisions: Mapping[str, Subject],
    fitted: Callable[[str], FittedDecision],
) -> Composed:
    """What is learned or tuned is measured on the held-out people, and the rest on everyone."""
    graph = SystemGraph(study.systems)
    for name, system in study.systems.items():
        if amounts := [
            p for p in system.parts if p in decisions and decisions[p].scale == "amount"
        ]:
            raise StudyError(f"{amounts[0]!r} gives an amount, not a chance", f"systems.{name}")
    subjects = (*decisions, *graph.owner)
    learned = {s for s in subjects if study.learns and graph.is_fitted(s, study.decisions)}
    held_out = [s for s in subjects if learned.intersection((s, *graph.earlier.get(s, ())))]
    recorded = [s for s in subjects if s not in learned]
    mechanisms: dict[str, Mechanism] = {}

    def values(names: Iterable[str]) -> dict[str, Floats]:
        return {name: decisions[name].values for name in names if name in decisions}

    everyone = prepared.people.without_outcome()
    whole = SystemRun(graph, mechanisms, everyone, fitted, known=values(recorded))
    on_record = [s for s in recorded if s not in held_out]
    samples = [_Sample(study, on_record, whole, whole, prepared.people, held_out=False)]
    mechanisms.update(samples[0].fit(prepared.people))
    if held_out:
        run = whole.among(np.flatnonzero(prepared.held_out), recorded)
        run.known.update(values(learned))
        rows = stream(study.seed, "tuning").permutation(np.flatnonzero(~prepared.held_out))
        training = whole.among(np.sort(rows[:TUNED_ON]), recorded)
        training.measured_count = len(run.people)
        samples += [_Sample(study, held_out, run, training, prepared.training(study), True)]
        mechanisms.update(samples[1].fit(prepared.people))

    sample_of = {subject: sample for sample in samples for subject in sample.subjects}
    checked = {s: own for s in subjects if (own := sample_of[s].checked.get(s))}
    systems = {name: sample_of[s].diagnoses[name].details for s, name in graph.owner.items()}

    def stage(name: str) -> Subject:
        own, sample = decisions[name], sample_of[name]
        if sample.held_out and not own.held_out:
            own = replace(own.among(prepared.held_out), held_out=True)
        return own.reached_with(sample.reach(name))

    return Composed(
        (*map(stage, graph.earlier), *(sample_of[s].subject(s) for s in graph.owner)),
        tuple(row._replace(subject=s) for s in subjects for row in sample_of[s].measures(s)),
        CompositionDetails(checked, systems),
        FittedSystems(mechanisms),
    )


@dataclass(frozen=True)
class _Sample:
    """The subjects that are measured on the same people."""

    study: Study
    subjects: Sequence[str]
    run: SystemRun
    training: SystemRun
    trained: People
    """Whom the similarities learn from."""
    held_out: bool

    @cached_property
    def similarities(self) -> dict[str, str]:
        named = {s: self.run.graph.similarity(s, self.study.decisions) for s in self.subjects}
        return {subject: name for subject, name in named.items() if name}

    @cached_property
    def systems(self) -> dict[str, System]:
        """Each comes after its parts."""
        own = set(map(self.run.graph.owner.get, self.subjects))
        return {name: self.study.systems[name] for name in self.run.graph.order if name in own}

    @cached_property
    def checker(self) -> IndividualChecker:
        names = dict.fromkeys(self.similarities.values())
        metrics = fit_similarities(self.trained, self.study, names)
        return IndividualChecker(self.run.people, metrics, self.study.seed)

    def fit(self, universe: People) -> Iterator[tuple[str, Mechanism]]:
        """One at a time, since tuning a system runs those below it."""
        for name in self.systems:
            metric = self.checker.metrics.get(self.similarities.get(name, ""))
            yield name, _fit(name, self.study, self.training, universe, metric)

    @cached_property
    def checked(self) -> dict[str, CheckDetails]:
        return {
            subject: self._describe(subject, similarity)
            for subject, similarity in self.similarities.items()
            if not np.isnan(self._measured(subject)).all()
        }

    def reach(self, stage: str) -> Floats:
        """Each person's chance of getting past the stages before this one."""
        name, stages = next(pair for pair in self.study.funnels.items() if stage in pair[1])
        funnel = Funnel.of(name, self.study)
        return np.asarray(funnel.passed(self.run)[stages.index(stage) - 1])

    def _measured(self, subject: str) -> Floats:
        chances = self.run.chances(subject)
        is_stage = subject in self.run.graph.earlier
        return np.where(self.reach(subject) > 0, chances, np.nan) if is_stage else chances

    def _describe(self, subject: str, similarity: str) -> CheckDetails:
        run, people = self.run, self.run.people
        columns = [
            c for name in run.graph.systems_of(subject) for c in run.mechanisms[name].columns()
        ]
        for name in run.graph.decisions_of(subject):
            if self.study.decisions[name].recorded:  # it may have read anything
                columns += [*people.features, *people.groups]
            else:
                columns += run.decision(name).columns
        owner = run.graph.owner.get(subject)
        rivals = {
            t: run.as_part(t) for t in (run.mechanisms[owner].rivals(subject) if owner else ())
        }
        return self.checker.describe(subject, self._measured(subject), similarity, columns, rivals)

    @cached_property
    def diagnoses(self) -> dict[str, Diagnosis]:
        def diagnosis(mechanism: Mechanism) -> Diagnosis:
            own = {s: self.similarities[s] for s in mechanism.subjects if s in self.checked}
            return Diagnosis(mechanism, self.run, self.training, self.checker, own)

        return {name: diagnosis(self.run.mechanisms[name]) for name in self.systems}

    def subject(self, name: str) -> Subject:
        diagnosis = self.diagnoses[self.run.graph.owner[name]]
        chances, notes = self.run.chances(name), diagnosis.details.notes
        subject = Subject(name, "system", chances, held_out=self.held_out, notes=notes)
        if isinstance(funnel := diagnosis.mechanism, Funnel):
            passed = zip(funnel.system.parts, funnel.passed(self.run), strict=True)
            return replace(subject, passed=dict(passed))
        return subject

    def measures(self, subject: str) -> Iterator[Measure]:
        if subject in self.checked:
            yield from check_measures(self.checked[subject])
        elif subject in self.similarities:
            why = Fact("no_one_to_compare")
            yield from (Measure(m, reason=why) for m in ("max_excess", "people_in_violation"))
        if name := self.run.graph.owner.get(subject):
            yield from self.diagnoses[name].measures(subject)


def _fit(
    name: str, study: Study, training: SystemRun, universe: People, metric: Metric | None
) -> Mechanism:
    system = study.systems[name]
    if system.stages:
        return Funnel.of(name, study)
    if system.compete:
        return Competition.fit(name, system, training)
    if system.subset:
        return Subset.fit(name, system, universe)
    if system.quota and metric:
        return QuotaCohort.fit(name, system, metric, universe)
    return Cohort(name, system) if system.cohort else Combination(name, system)
