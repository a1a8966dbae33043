"""From a table to people."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model import limits
from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError, listing, setting
from evenhand.model.people import UNKNOWN, People
from evenhand.people.conditions import meets
from evenhand.people.groups import find_groups
from evenhand.people.holdout import own_split, random_split
from evenhand.people.identity import hashed_ids, id_texts, in_several_groups
from evenhand.people.originals import read_originals
from evenhand.people.probabilities import find_probabilities
from evenhand.people.profile import Profile
from evenhand.people.remarks import without_remarks
from evenhand.people.segments import find_segments
from evenhand.people.values import extent, favorable_notes, is_favorable
from evenhand.study.data import Data, Outcome, OwnSplit
from evenhand.study.study import Study
from evenhand.tables.columns import check_columns
from evenhand.tables.non_person_rows import is_bare_total, left_out
from evenhand.tables.parsing import ColumnKind, ColumnParser
from evenhand.tables.reading import Source, with_source
from evenhand.tables.tally import Tally


@dataclass(frozen=True)
class TableSummary:
    """How many rows and people the table has, and how it was read. It holds no person's values."""

    rows: int
    """The rows below the header, with those that were left out."""
    people: int
    held_out: int
    notes: tuple[str, ...] = ()
    """Sentences: each row left out and why, which labels were counted as what."""


@dataclass(frozen=True)
class Prepared:
    people: People
    held_out: Bools
    intake: TableSummary
    profile: Profile

    def training(self, study: Study) -> People:
        """The people whom anything may be fitted on."""
        return self.people.take(~self.held_out) if study.learns else self.people

    def measured(self, study: Study) -> People:
        """The people on whom every subject is measured."""
        return self.people.take(self.held_out) if study.learns else self.people


def prepare(
    table: pd.DataFrame | Tally,
    study: Study,
    columns: Collection[str],
    originals: Collection[str] | None = None,
    counted: bool = False,
) -> Prepared:
    """Type the named columns, and read the outcome, groups and weights from them.

    Of the study, it reads only `seed` and `data`, if it is told which columns' originals to keep.
    If `counted`, like people share a row, and nobody is held out at random.
    """
    data = study.data
    tally, source = (table, Source()) if isinstance(table, Tally) else _cells(table, data, columns)
    tally = tally.merged() if counted and not tally.sums else tally
    table, rows = tally.cells, int(tally.repeats.sum()) + source.left_out
    notes = list(source.notes)
    whole, parser = table, tally.parser(data, source.separator)
    for name in table.columns if data.where else ():
        parser.learn_date_order(table[name])
    for step in (_selected, _rows_of_people):
        table, said = step(table, parser.as_written())
        notes += said
    frame = pd.DataFrame(
        {c: _typed(table[c], parser).array for c in table.columns}, table.index, copy=False
    )
    notes += parser.account()
    sizes: Floats = frame[data.count].to_numpy() if data.count else np.ones(len(frame))
    count: Floats | None = None
    sums = {}
    if counted:
        kept_rows = whole.index.get_indexer(frame.index)
        count = sizes * tally.repeats[kept_rows].astype(np.float64)
        sums = {name: own.take(kept_rows) for name, own in tally.sums.items()}
        limits.COUNTED.check(count.sum(), "data.count")
    elif data.count:
        limits.PEOPLE.check(sizes.sum(), "data.count")
        frame = frame.take(np.repeat(np.arange(len(frame)), sizes.astype(np.intp)))
    if sums:
        notes.append(f"Only sums are kept of {listing(sums)}, since the table is so long.")
    outcome = None
    if rule := data.outcome:
        column = frame.pop(rule.column)
        outcome = _outcome(column, rule, rule.column in sums)
        notes += favorable_notes(column, rule.favorable) if rule.favorable else ()
    ids = hashed_ids(frame[data.id]) if data.id else None
    labelled, unnamed = without_remarks(frame, ids, data, count)
    notes += unnamed
    groups, remarks = find_groups(labelled, data, count)
    weight = frame[data.weight].to_numpy() if data.weight else np.ones(len(frame))
    weight = weight if count is None else weight * count
    segments = find_segments(labelled, data)
    people = People(frame, groups, weight, outcome, study.features, segments, ids, data.min_group)
    people = replace(people, count=count, sums=sums)
    if segments and (blank := people.headcount(segments.codes == UNKNOWN)):
        notes.append(f"In no segment, for a blank in {listing(data.by)}: {blank:,} of the rows.")
    if ids is not None:
        notes += in_several_groups(ids, groups)
    if kept := list(study.original_columns if originals is None else originals):
        people = replace(people, originals=read_originals(whole, frame[kept], source, data))
    people = replace(people, probabilities=find_probabilities(frame, data))
    if isinstance(data.holdout, OwnSplit):
        held_out, said = own_split(people, table[data.holdout.column], data.holdout, parser)
    elif counted:
        held_out, said = np.zeros(len(people), dtype=bool), []
    else:
        held_out, said = random_split(people, data, data.holdout, study.seed), []
    notes += (*remarks, *said)
    intake = TableSummary(rows, people.headcount(), people.headcount(held_out), tuple(notes))
    # New people are sorted by the labels as they are written.
    written = replace(people, groups=find_groups(frame, data, count)[0]) if unnamed else people
    profile = Profile.of(written, data, parser.date_orders, source)
    return Prepared(people, held_out, intake, profile)


def _cells(table: pd.DataFrame, data: Data, columns: Collection[str]) -> tuple[Tally, Source]:
    """The named columns, in the rows that are people."""
    positions = check_columns(table.columns, (("data", column) for column in sorted(columns)))
    table, source = with_source(table, data)
    table = table.iloc[:, list(positions.values())].set_axis(list(positions), axis=1)
    if source.spreadsheet and is_bare_total(table, data):
        notes = (*source.notes, left_out([table.index[-1]], "a total"))
        table, source = table.iloc[:-1], replace(source, notes=notes, left_out=source.left_out + 1)
    return Tally.of(table), source


def _typed(column: "pd.Series[Any]", parser: ColumnParser) -> "pd.Series[Any]":
    name, data = str(column.name), parser.data
    if name == data.id:
        return id_texts(column)
    if name in data.date_columns or _is_dated_segment(column, parser):
        return parser.typed(column, "dates", data.date_columns.get(name, "data.by"))
    if name in data.number_columns:
        return parser.typed(column, "numbers", data.number_columns[name])
    kind: ColumnKind = "labels" if name in data.label_columns else "either"
    return parser.typed(column, kind)


def _is_dated_segment(column: "pd.Series[Any]", parser: ColumnParser) -> bool:
    data = parser.data
    return column.name in set(data.by) - set(data.categorical) and parser.holds_dates(column)


def _selected(table: pd.DataFrame, parser: ColumnParser) -> tuple[pd.DataFrame, list[str]]:
    """The rows that `data.where` asks for."""
    kept, conditions = np.ones(len(table), dtype=bool), []
    for name, condition in sorted(parser.data.where.items()):
        met, words = meets(table[name], condition, parser, f"data.where.{name}")
        kept &= met
        conditions.append(words)
    if not kept.any() and conditions:
        raise StudyError(f"there is no row where {' and '.join(conditions)}", "data.where")
    if kept.all():
        return table, []
    others = parser.rows_in(table.index[~kept])
    note = f"Left out {others:,} rows, to keep those where {' and '.join(conditions)}."
    return table[kept], [note]


def _rows_of_people(table: pd.DataFrame, parser: ColumnParser) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the rows whose count or weight is 0 or blank."""
    data = parser.data
    notes = []
    for name in filter(None, (data.count, data.weight)):
        key, sizes = data.number_columns[name], _typed(table[name], parser)
        if len(wrong := sizes[sizes < 0]):
            raise StudyError(f"{name!r} is negative in row {wrong.index[0]}", key)
        if name == data.count and len(wrong := sizes[sizes % 1 > 0]):
            raise StudyError(
                f"a count is a whole number, but row {wrong.index[0]} has "
                f"{wrong.iloc[0]:g}. For survey weights, use {setting('data.weight')}",
                key,
            )
        if not (kept := sizes.to_numpy() > 0).all():
            rows = table.index[~kept]
            notes.append(left_out(rows.to_numpy(), f"{name!r} is 0 or blank", parser.rows_in(rows)))
            table = table[kept]
    if not len(table):
        raise StudyError(" ".join(["the table has no people.", *notes]))
    return table, notes


def _outcome(column: "pd.Series[Any]", rule: Outcome, is_summed: bool) -> Floats:
    if column.isna().all():
        raise StudyError(f"{rule.column!r} is blank in every row", "data.outcome")
    if rule.favorable:
        return is_favorable(column, rule.favorable, "data.outcome.favorable")
    values: Floats = column.to_numpy()
    if rule.log and len(wrong := column[values <= 0]):
        raise StudyError(
            f"a log needs amounts above 0, but row {wrong.index[0]} of {rule.column!r} has "
            f"{wrong.iloc[0]:g}. If that means no amount, say so in {setting('data.missing')}",
            "data.outcome.log",
        )
    if rule.at_least is None:
        return values
    low, high = np.nanmin(values), np.nanmax(values)
    if not low < rule.at_least <= high:
        raise StudyError(
            f"{rule.column!r} {extent(low, high, is_summed)}, "
            f"so {rule.at_least:g} divides nobody from the rest",
            "data.outcome.at_least",
        )
    return np.where(np.isnan(values), np.nan, values >= rule.at_least)
