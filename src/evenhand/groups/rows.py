"""Every group measure of a subject, as rows: for everyone and each group, in each segment."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, compress, repeat, starmap
from math import nan
from typing import Any

import numpy as np

from evenhand.groups.formulas import FORMULAS
from evenhand.groups.intervals import Means
from evenhand.groups.probable.table import ProbableTable
from evenhand.groups.stages import gap_at, stage_gaps
from evenhand.groups.summed import NEEDS_EACH, needs_each_person
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model import limits
from evenhand.model.catalogue import CATALOGUE, Definition
from evenhand.model.comparators import SMALL_SHARE
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import UNKNOWN, GroupProbabilities, Groups, People
from evenhand.model.subject import Subject
from evenhand.study.data import Data

SMALL = Fact.of("small_group", share=SMALL_SHARE)


def group_measures(people: People, subject: Subject, data: Data) -> Iterator[Measure]:
    """A decision is judged against the people's outcome, where that has two values."""
    alike = data.outcome and data.outcome.scale == subject.scale and subject.kind != "outcome"
    judged = alike and subject.scale == "chance"
    has = {"outcome": judged, "mitigation": subject.unmitigated is not None, subject.scale: True}
    has["score"] = subject.scores is not None
    has["prediction"] = alike and (not judged or (has["score"] and subject.predicts))
    has["segments"] = people.segments is not None
    entries = [e for e in CATALOGUE.values() if e.name in FORMULAS and all(map(has.get, e.needs))]
    unmet = {entry for entry in entries if needs_each_person(entry, subject, people)}
    everyone = Groups(("",), np.zeros(len(people), dtype=np.intp), 0, ())
    blank = np.isnan(subject.values)
    why = Fact.of("blank", what="outcome" if subject.kind == "outcome" else "decision")
    why = why if subject.reach is None else Fact("not_reached")
    attributes: dict[str, Groups | GroupProbabilities] = {
        "": everyone,
        **people.groups,
        **people.probabilities,
    }
    for attribute, groups in attributes.items():
        wanted = [entry for entry in entries if attribute or not entry.versus]
        pooled = [entry for entry in wanted if "segments" in entry.needs]
        plain = [entry for entry in wanted if entry not in pooled]
        whole = _table(people, subject, data, groups, everyone)
        measures, parts = _estimates(whole, plain, unmet), None
        if people.segments:
            limits.CELLS.check(len(people.segments.labels) * len(groups.labels), "data.by")
            parts = _table(people, subject, data, groups, people.segments)
            measures |= _estimates(parts, pooled)
        if attribute in people.probabilities:
            measures |= _estimates(whole, [gap_at(stage) for stage in subject.passed])
        elif attribute:
            measures |= stage_gaps(whole)
        yield from _rows(whole, attribute, measures)

        absent = (whole.groups.codes == UNKNOWN) & ~blank if attribute else blank
        count = (
            people.headcount(absent) if people.ids is None else len(np.unique(people.ids[absent]))
        )
        name = "people_unknown_group" if attribute else "people_left_out"
        flags = (Fact("left_out") if attribute else why,) if count else ()
        yield Measure.exact(name, count, attribute=attribute)._replace(flags=flags)
        if parts:
            yield from _rows(
                parts, attribute, _estimates(parts, [e for e in plain if e not in unmet])
            )


def _table(
    people: People, subject: Subject, data: Data, of: Groups | GroupProbabilities, segments: Groups
) -> GroupTable:
    if isinstance(of, Groups):
        return GroupTable(people, subject, data, of, segments)
    return ProbableTable(people, subject, data, of, segments)


def _estimates(
    table: GroupTable, entries: list[Definition], unmet: Collection[Definition] = ()
) -> dict[Definition, Estimates]:
    if isinstance(table, ProbableTable):
        return table.measures(entries)

    def of(entry: Definition) -> Estimates:
        if entry in unmet:
            return Estimates.none(table.shape, NEEDS_EACH)
        found = FORMULAS[entry.name](table)
        return Estimates(found.intervals(), (found,)) if isinstance(found, Means) else found

    with np.errstate(all="ignore"):
        return {entry: of(entry) for entry in entries}


def _rows(
    table: GroupTable, attribute: str, measures: Mapping[Definition, Estimates]
) -> Iterator[Measure]:
    """A group that has nobody in a segment has no rows there."""
    labels, segments = (np.array(own.labels, object) for own in (table.groups, table.segments))
    segment, code = cells = np.nonzero((table.people > 0) | (not table.segments.columns))
    is_small = table.people < SMALL_SHARE * table.people.sum(axis=1, keepdims=True)
    place = {"group": labels[code].tolist(), "segment": segments[segment].tolist()}

    def of(entry: Definition, found: Estimates) -> Iterator[Measure]:
        """The measure in every cell. Each field is made for all the cells at once."""
        known = ~np.isnan(found.intervals.estimate[cells])
        fields: dict[str, Iterable[Any]] = {
            name: np.where(known, own[cells], nan).tolist()
            for name, own in (found.intervals._asdict() | {"p_value": found.p_values}).items()
            if own is not None
        }
        if found.versus is not None:
            fields["versus"] = labels[found.versus[segment]].tolist()
        fields["flags"] = flags = list[tuple[Fact, ...]]([()] * len(code))
        for flag, on in (*found.flags, (SMALL, is_small)):
            for at in np.flatnonzero(on[cells]).tolist():
                flags[at] += (flag,)
        fields["reason"] = reasons = list[Fact | None]([None] * len(code))
        for at in np.flatnonzero(~known & has_row[entry]).tolist():
            reasons[at] = _reason(table, found, segment.item(at), code.item(at))
        fields |= place
        alike = Measure(entry.name, attribute=attribute, subject=table.subject.name)
        columns = (fields.get(name, repeat(value)) for name, value in alike._asdict().items())
        return map(tuple.__new__, repeat(Measure), zip(*columns, strict=False))

    has_row = {e: (code != table.groups.reference) | (e.versus != "reference") for e in measures}
    by_cell = chain.from_iterable(zip(*starmap(of, measures.items()), strict=True))
    return compress(by_cell, np.transpose(list(has_row.values())).ravel().tolist())


def _reason(table: GroupTable, found: Estimates, segment: int, code: int) -> Fact | None:
    for means in found.rests_on:
        for side in (code,) if found.versus is None else (code, found.versus[segment]):
            if not means.size[segment, side]:
                return Fact.of(means.if_empty, group=table.groups.labels[side] or None)
    return found.undefined(segment) if found.undefined else None
