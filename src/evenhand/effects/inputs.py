"""The columns that alone fix a subject's chances, where the study says which they are."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evenhand.model.encoding import distinct_rows
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.study.study import Study


class Inputs(NamedTuple):
    fixing: frozenset[str] | None
    """None if the subject may depend on anything else."""
    given: frozenset[str]
    """The columns that a model was given, so that a blank there is a level like any other."""


def given_columns(name: str, study: Study) -> frozenset[str]:
    """The columns whose blanks the subject itself saw. A record's may have been lost since."""
    if system := study.systems.get(name.partition("/")[0]):
        parts = [given_columns(part, study) for part in system.parts]
        return frozenset[str]().union(*parts) if all(parts) else frozenset()
    return frozenset(study.features_of(study.decisions[name]) if name in study.decisions else ())


def inputs_by_subject(
    subjects: Sequence[Subject], people: People, study: Study
) -> dict[str, Inputs]:
    """Subjects with the same chances share their fewest inputs, and so get the same effects."""
    by_name = {subject.name: subject for subject in subjects}
    tiered = set(study.causal.columns if study.causal else ())
    own = {subject.name: _inputs(subject, by_name, people, study) for subject in subjects}

    def shared(subject: Subject) -> frozenset[str] | None:
        twins = (s for s in subjects if np.array_equal(s.values, subject.values, equal_nan=True))
        known = filter(None, (own[twin.name] for twin in twins))
        return min(known, key=lambda c: (len(c - tiered), len(c)), default=own[subject.name])

    return {s.name: Inputs(shared(s), given_columns(s.name, study)) for s in subjects}


def _inputs(
    subject: Subject, subjects: Mapping[str, Subject], people: People, study: Study
) -> frozenset[str] | None:
    """None if the subject may depend on anything else, as the outcome does."""
    columns = _declared(subject.name, subjects, study)
    if columns is None or columns.issuperset(study.data.protected):
        return None
    # A plugin may read more than it declares. People who are alike in the columns would show it.
    values = subject.values[known := ~np.isnan(subject.values)]
    first, row = distinct_rows((people.frame[name][known] for name in sorted(columns)), len(values))
    return columns if np.allclose(values, values[first][row], 0, 1e-9) else None


def _declared(name: str, subjects: Mapping[str, Subject], study: Study) -> frozenset[str] | None:
    if system := study.systems.get(name.partition("/")[0]):
        parts = [_declared(part, subjects, study) for part in system.parts]
        if None in parts or system.quota or system.chosen_rule == "first-come":
            return None
        return frozenset(column for _, column in system.named_columns()).union(*filter(None, parts))
    if not (decision := study.decisions.get(name)):
        return None
    record = decision.reads or (decision.recorded or ())[1:]
    columns = {*study.features_of(decision), *record}
    if mitigation := decision.mitigation:
        if "similarities" in mitigation.needs:
            used = [decision.similarity] if decision.similarity else study.similarities
            columns.update(*(study.similarities[own].columns() for own in used))
        columns |= {
            *(study.causal.columns if study.causal else ()),
            *study.features,
            *mitigation.columns(),
        }
    if (reads := subjects[name].reads) is not None:
        columns = columns.difference(study.data.protected).union(reads, record)
    return frozenset(columns)
