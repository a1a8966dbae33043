"""Every group measure of a subject, as rows: for everyone, and for each group."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from evenhand.groups.formulas import FORMULAS
from evenhand.groups.intervals import Means
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats
from evenhand.model.catalogue import CATALOGUE
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import UNKNOWN, Groups, People
from evenhand.model.subject import Subject

SMALL_GROUP = 0.02


def group_measures(people: People, subject: Subject, truth: Floats | None) -> Iterator[Measure]:
    """`truth` is the 0/1 outcome to judge the subject against."""
    has = {"outcome": truth is not None, "mitigation": subject.unmitigated is not None}
    has[subject.scale] = True
    names = [name for name in FORMULAS if all(map(has.get, CATALOGUE[name].needs))]
    known = ~np.isnan(subject.values)
    everyone = Groups(("",), np.zeros(len(people), dtype=np.intp), 0, ())
    for attribute, groups in {"": everyone, **people.groups}.items():
        table = GroupTable(subject, people.weight, truth, groups)
        yield from _rows(
            table, attribute, [n for n in names if attribute or not CATALOGUE[n].versus]
        )
        if not attribute and not known.all():
            blank = Fact.of("blank", what="outcome" if subject.kind == "outcome" else "decision")
            yield Measure.exact("people_left_out", int((~known).sum()))._replace(flags=(blank,))
        if unknown := int((groups.codes[known] == UNKNOWN).sum()):
            row = Measure.exact("people_unknown_group", unknown, attribute=attribute)
            yield row._replace(flags=(Fact.of("left_out"),))


def _rows(table: GroupTable, attribute: str, names: list[str]) -> Iterator[Measure]:
    with np.errstate(all="ignore"):
        measures = {name: _estimates(table, name) for name in names}
    is_small = table.people < SMALL_GROUP * table.people.sum(axis=1, keepdims=True)
    for cell in np.ndindex(table.shape):
        segment, code = cell
        flags = (Fact.of("small_group", share=SMALL_GROUP),) if is_small[cell] else ()
        for name, found in measures.items():
            if CATALOGUE[name].versus == "reference" and code == table.groups.reference:
                continue
            row = Measure(name, attribute=attribute, group=table.groups.labels[code], flags=flags)
            if found.versus is not None:
                row = row._replace(versus=table.groups.labels[found.versus[segment]])
            estimate, low, high = (float(end[cell]) for end in found.intervals)
            if isnan(estimate):
                yield row._replace(reason=_reason(table, found, segment, code))
            else:
                yield row._replace(estimate=estimate, low=low, high=high)


def _estimates(table: GroupTable, name: str) -> Estimates:
    found = FORMULAS[name](table)
    return Estimates(found.intervals(), (found,)) if isinstance(found, Means) else found


def _reason(table: GroupTable, found: Estimates, segment: int, code: int) -> Fact | None:
    for means in found.rests_on:
        for side in (code,) if found.versus is None else (code, found.versus[segment]):
            if not means.size[segment, side]:
                return Fact.of(means.if_empty, group=table.groups.labels[side] or None)
    return found.undefined(segment) if found.undefined else None
