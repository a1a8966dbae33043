"""The columns that alone fix a subject's chances, where the study says which they are."""

from collections.abc import Mapping, Sequence

import numpy as np

from evenhand.model.encoding import distinct_rows
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.study.study import Study


def inputs_by_subject(
    subjects: Sequence[Subject], people: People, study: Study
) -> dict[str, frozenset[str] | None]:
    """Subjects with the same chances share their fewest inputs, and so get the same effects."""
    by_name = {subject.name: subject for subject in subjects}
    tiered = set(study.causal.columns if study.causal else ())
    own = {subject.name: _inputs(subject, by_name, people, study) for subject in subjects}

    def shared(subject: Subject) -> frozenset[str] | None:
        twins = (s for s in subjects if np.array_equal(s.values, subject.values, equal_nan=True))
        known = filter(None, (own[twin.name] for twin in twins))
        return min(known, key=lambda c: (len(c - tiered), len(c)), default=own[subject.name])

    return {subject.name: shared(subject) for subject in subjects}


def _inputs(
    subject: Subject, subjects: Mapping[str, Subject], people: People, study: Study
) -> frozenset[str] | None:
    """None if the subject may depend on anything else, as the outcome does."""
    columns = _declared(subject.name, subjects, study)
    if columns is None or columns.issuperset(study.data.protected):
        return None
    # A plugin may read more than it declares. People who are alike in the columns would show it.
    first, row = distinct_rows((people.frame[name] for name in sorted(columns)), len(people))
    alike = np.allclose(subject.values, subject.values[first][row], 0, 1e-9, equal_nan=True)
    return columns if alike else None


def _declared(name: str, subjects: Mapping[str, Subject], study: Study) -> frozenset[str] | None:
    if system := study.systems.get(name.partition("/")[0]):
        parts = [_declared(part, subjects, study) for part in system.parts]
        if None in parts or system.quota or system.chosen_rule == "first-come":
            return None
        return frozenset(column for _, column in system.named_columns()).union(*filter(None, parts))
    if not (decision := study.decisions.get(name)) or not study.causal:
        return None
    columns = {*study.features_of(decision), *(decision.recorded or ())[1:]}
    if mitigation := decision.mitigation:
        if "similarities" in mitigation.needs:
            return None
        columns |= {*study.causal.columns, *study.features, *mitigation.columns()}
    if (reads := subjects[name].reads) is not None:
        columns = columns.difference(study.data.protected).union(reads)
    return frozenset(columns)
