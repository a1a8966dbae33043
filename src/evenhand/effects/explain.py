"""Split each subject's gaps into the paths that carry them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evenhand.effects.comparison import overlaps
from evenhand.effects.confounding import hidden_causes
from evenhand.effects.details import Attribute, Comparison, Explained
from evenhand.effects.inputs import Inputs, inputs_by_subject
from evenhand.effects.pair import GroupPair
from evenhand.effects.paths import paths_of
from evenhand.effects.tabulate import Effects
from evenhand.model.graph import DiscoveredGraph
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.plugins.boundary import calling
from evenhand.plugins.kinds import Estimator
from evenhand.runtime.progress import with_progress
from evenhand.runtime.threads import in_parallel
from evenhand.study.causal import Causal
from evenhand.study.study import Study

__all__ = ["Explained", "explain"]


def explain(
    people: People, subjects: Sequence[Subject], graphs: Sequence[DiscoveredGraph], study: Study
) -> Explained:
    """The causal measures of every subject, and their changes against the outcome.

    Each subject has a value for everyone: NaN for the people whom it is not measured on.
    """
    if not (causal := study.causal):
        return Explained()
    rows: list[Measure] = []
    attributes = []
    inputs = inputs_by_subject(subjects, people, study)
    for name in (column for column in study.data.protected if column in causal.columns):
        attribute, comparisons = _attribute(name, graphs, causal, study), []
        for code in with_progress(people.groups[name].compared, "Path effects", "group"):
            pair = GroupPair(people, people.groups[name], code, study.seed)
            comparison, own = _compare(pair, attribute, subjects, inputs, causal.estimator)
            comparisons.append(comparison)
            rows += own
        attributes.append(replace(attribute, comparisons=tuple(comparisons)))
    return Explained(tuple(rows), tuple(attributes), tuple(_notes(people, causal, study)))


def _attribute(
    name: str, graphs: Sequence[DiscoveredGraph], causal: Causal, study: Study
) -> Attribute:
    by_method = [(f.method, paths_of(name, causal.explaining, f)) for f in graphs]
    paths = by_method[0][1]
    outcome = study.data.outcome.column if study.data.outcome else None
    hidden = [cause for found in graphs for cause in hidden_causes(name, outcome, paths, found)]
    return Attribute(name, paths, tuple(by_method), tuple(hidden), ())


def _compare(
    pair: GroupPair,
    attribute: Attribute,
    subjects: Sequence[Subject],
    inputs: Mapping[str, Inputs],
    estimator: Estimator,
) -> tuple[Comparison, list[Measure]]:
    reference, group = pair.labels

    def effects(subject: Subject) -> Effects:
        return Effects(
            pair.weighted_for(subject), attribute, subject, inputs[subject.name], estimator
        )

    # The first subject fits what all of them share, with its own fits side by side.
    first = effects(subjects[0])
    outcome = first if (first.subject.kind, first.subject.scale) == ("outcome", "chance") else None
    tables = [first.table(None), *in_parallel(lambda s: effects(s).table(outcome), subjects[1:])]
    comparison = Comparison(
        attribute.name,
        group,
        reference,
        tuple(overlaps(first.pair, first.among, attribute.paths)),
        tuple(found for table in tables for found in table.ranges),
        tuple(found for table in tables for found in table.under_graphs),
        tuple(found for table in tables for found in table.sensitivity),
    )
    return comparison, [row for table in tables for row in table.rows]


def _notes(people: People, causal: Causal, study: Study) -> Iterator[Fact]:
    known = (name for name in study.data.protected if name in people.groups)
    if outside := tuple(column for column in known if column not in causal.columns):
        yield Fact.of("outside_tiers", columns=outside)
    with calling(causal.estimator):
        caveats = list(causal.estimator.caveats(people.frame[list(causal.columns)]))
    yield from (Fact.of("from_estimator", words=words) for words in caveats)
