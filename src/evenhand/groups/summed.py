"""What can be measured where a column is known only by its sums."""

from dataclasses import replace

from evenhand.model.catalogue import Definition
from evenhand.model.measure import Fact
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.study.study import Study

NEEDS_EACH = Fact("needs_each_person")
RANKED = ("median", "median_gap", *(f"quartile_share:{n}" for n in range(1, 5)))
WEIGHTED_BY_VALUE = ("precision", "predictive_parity_difference")


def with_sums(subject: Subject, people: People, study: Study) -> Subject:
    """If the subject's values are a summed column, give it each row's mean and variance."""
    outcome, decision = study.data.outcome, study.decisions.get(subject.name)
    column = decision and (decision.amount or decision.probability)
    if outcome and subject.kind == "outcome" and subject.scale == "amount":
        column = outcome.column
    if not (column and (sums := people.sums.get(column))):
        return subject
    return replace(subject, values=subject.values + sums.offset, variance=sums.variance)


def needs_each_person(entry: Definition, subject: Subject, people: People) -> bool:
    """Whether a measure is out of the reach of the sums that stand for these people."""
    if {"score", "prediction"}.intersection(entry.needs):
        return bool(people.sums)
    return subject.variance is not None and entry.name in (*RANKED, *WEIGHTED_BY_VALUE)
