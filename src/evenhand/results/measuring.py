"""Measure every subject of a study, on all the people whom it was not fitted to."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from math import isnan
from numbers import Real
from operator import attrgetter

import numpy as np

from evenhand.adjusted.adjust import Adjusted, adjust
from evenhand.effects.explain import Explained, explain
from evenhand.groups.cutoffs import CutoffCurves, cutoff_curves
from evenhand.groups.improvement import improvements
from evenhand.groups.paired import search_rows
from evenhand.groups.rows import group_measures
from evenhand.groups.summed import with_sums
from evenhand.model.arrays import Floats
from evenhand.model.catalogue import definition_of
from evenhand.model.errors import PluginError, StudyError
from evenhand.model.graph import DiscoveredGraph
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import GroupProbabilities, Groups, People
from evenhand.model.subject import Subject
from evenhand.people.prepare import Prepared, TableSummary
from evenhand.plugins.boundary import calling, label
from evenhand.plugins.kinds import Check
from evenhand.results.withholding import withhold, withhold_details
from evenhand.runtime.process import collector_paused
from evenhand.runtime.randomness import stream
from evenhand.study.data import Outcome
from evenhand.study.study import OUTCOME, Study
from evenhand.systems.compose import Composed, CompositionDetails


@dataclass(frozen=True)
class Measured:
    """All that a study finds. It holds no array of all the people."""

    rows: tuple[Measure, ...]
    people: int
    intake: TableSummary
    references: Mapping[str, str]
    """The reference group of each attribute."""
    attributes: Mapping[str, tuple[str, ...]]
    """The columns behind each attribute: several for an intersection."""
    subjects: Mapping[str, Subject]
    """Each subject's kind and notes, without its chances."""
    graphs: tuple[DiscoveredGraph, ...]
    effects: Explained
    composition: CompositionDetails
    curves: tuple[CutoffCurves, ...]
    adjusted: Adjusted


def measure(
    prepared: Prepared,
    study: Study,
    graphs: Sequence[DiscoveredGraph],
    decisions: Mapping[str, Subject],
    composed: Composed,
) -> Measured:
    subjects = list(
        {**decisions, **{subject.name: subject for subject in composed.subjects}}.values()
    )
    if outcome := study.data.outcome:
        subjects.insert(0, outcome_subject(prepared.people, outcome))
    subjects = [with_sums(subject, prepared.people, study) for subject in subjects]
    people = prepared.measured(study)
    whole = [subject.on_everyone(prepared.held_out) for subject in subjects]
    effects = explain(prepared.people, whole, graphs, study)
    rows = [
        row if row.subject == subject.name else row._replace(subject=subject.name)
        for subject in subjects
        for row in _own_measures(people if subject.held_out else prepared.people, subject, study)
    ]
    adjusted = adjust(prepared.people, whole, study)
    rows += [*adjusted.measures, *effects.measures]
    curves = [
        found
        for subject in subjects
        for found in cutoff_curves(
            people if subject.held_out else prepared.people, subject, study.data
        )
    ]
    # A subject with no chances, such as a cohort whose quota cannot be met, says why in its notes.
    reasons = {
        s.name: Fact.of("no_values", notes=s.notes)
        for s in subjects
        if s.notes and np.isnan(s.values).all()
    }
    rows = [
        row._replace(reason=reasons[row.subject], flags=()) if row.subject in reasons else row
        for row in rows
    ]
    rows += composed.measures
    position = {subject.name: index for index, subject in enumerate(subjects)}
    rows.sort(key=lambda row: position[row.subject])
    _refuse_repeats(rows)
    attributes: dict[str, Groups | GroupProbabilities] = {**people.probabilities, **people.groups}
    measured = [(own, people if own.held_out else prepared.people) for own in subjects]
    rows = withhold(rows, measured, study.data.min_group)
    adjusted, effects = withhold_details(adjusted, effects, rows, study.data)
    return Measured(
        tuple(rows),
        people.headcount(),
        prepared.intake,
        {name: own.labels[own.reference] for name, own in attributes.items()},
        {n: own.columns if isinstance(own, Groups) else (n,) for n, own in attributes.items()},
        {s.name: s.among(np.zeros(len(s.values), dtype=bool)) for s in subjects},
        tuple(graphs),
        effects,
        composed.details,
        tuple(curves),
        adjusted,
    )


def outcome_subject(people: People, outcome: Outcome) -> Subject:
    values = np.log(people.labels) if outcome.log else people.labels
    return Subject(OUTCOME, "outcome", values, outcome.scale, outcome.direction, log=outcome.log)


def _own_measures(people: People, subject: Subject, study: Study) -> Iterator[Measure]:
    if subject.reach is not None:
        people = replace(people, weight=people.weight * subject.reach)
    outcome = study.data.outcome
    judged = outcome and outcome.scale == "chance" and subject.kind != "outcome"
    truth = people.outcome if judged else None
    with collector_paused():
        rows = list(group_measures(people, subject, study.data))
    yield from rows
    yield from improvements(people, subject, truth)
    yield from search_rows(people, subject, study.data)
    if subject.reads is not None:
        flags = (Fact.of("reads", columns=subject.reads),) if subject.reads else ()
        yield Measure.exact("reads_protected", len(flags))._replace(flags=flags)
    known = ~np.isnan(subject.values)
    for check in study.checks.values():
        with calling(check):
            rng = stream(study.seed, "check")
            own = subject.among(known)
            rows = run_check(check, people.take(known), own.values, own.scores, rng)
        yield from (checked_row(check, row) for row in rows)


def run_check(
    check: Check, people: People, chances: Floats, scores: Floats | None, rng: np.random.Generator
) -> list[Measure]:
    """Only a check whose method names `scores` is given them."""
    asked = {"scores": scores} if "scores" in signature(check.check).parameters else {}
    return list(check.check(people, chances, rng, **asked))


def checked_row(check: Check, row: object) -> Measure:
    if not isinstance(row, Measure) or not all(isinstance(n, Real) for n in row[1:4]):
        fault = "is not a Measure of numbers"
    elif definition_of(row.measure) or not row.measure:
        fault = "needs a name of its own"
    elif isnan(row.estimate) and not row.note:
        fault = "has no estimate, and no note that says why"
    elif row.low > row.high:
        fault = "has its interval the wrong way round"
    else:
        return row._replace(estimate=float(row.estimate), low=float(row.low), high=float(row.high))
    raise PluginError(f"{label(check)} gave {row!r}, which {fault}")


@collector_paused()
def _refuse_repeats(rows: Sequence[Measure]) -> None:
    keys = list(map(attrgetter("subject", "measure", "segment", "attribute", "group"), rows))
    if len(set(keys)) < len(keys):
        (subject, measure, *_), _ = Counter(keys).most_common(1)[0]
        raise StudyError(
            f"{measure!r} is given twice for {subject!r}. "
            "Each check must name its measures differently",
            "checks",
        )
