"""Type a table of new people just as the study's own table was typed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.model.arrays import Ints
from evenhand.model.people import UNKNOWN, Groups, People
from evenhand.people.cell_types import CellType
from evenhand.people.groups import intersect, sort_by
from evenhand.people.identity import hashed_ids, id_texts
from evenhand.people.originals import cell_types, read_originals
from evenhand.study.data import Data
from evenhand.study.values import DateOrder
from evenhand.tables.columns import check_columns
from evenhand.tables.parsing import ColumnParser
from evenhand.tables.reading import Source
from evenhand.tables.spelling import SYNONYMS, label_key, matching


@dataclass(frozen=True)
class Profile:
    """The columns' types, levels and groups in a study's table, for typing new rows alike."""

    data: Data
    levels: Mapping[str, tuple[str, ...] | None]
    """Each column's labels, or None if it holds numbers."""
    groups: Mapping[str, Groups]
    features: tuple[str, ...]
    dates: Mapping[str, DateOrder | None]
    """The columns of dates, each with the order of its days and months."""
    originals: Mapping[str, CellType]
    """The columns of pretrained models, as the models had them."""

    @classmethod
    def of(
        cls, people: People, data: Data, dates: Mapping[str, DateOrder | None], source: Source
    ) -> "Profile":
        levels = {
            str(name): None if column.dtype == float else tuple(column.cat.categories)
            for name, column in people.frame.items()
            if name != data.id
        }
        nobody = np.empty(0, dtype=np.intp)
        groups = {name: replace(own, codes=nobody) for name, own in people.groups.items()}
        originals = cell_types(people.originals, source, data) if people.originals else {}
        return cls(data, levels, groups, people.features, dates, originals)


@dataclass(frozen=True)
class NewPeople:
    people: People
    unseen: Mapping[str, tuple[str, ...]]
    """By attribute, the groups that the study never saw. Their people are `UNKNOWN`."""


def new_people(table: pd.DataFrame, profile: Profile, columns: Collection[str]) -> NewPeople:
    """One person a row, in order. Only `columns` are read; other attributes are unknown."""
    if not (source := Source.of(table)):
        table, source = table.set_axis(pd.RangeIndex(1, len(table) + 1)), Source()
    positions = check_columns(table.columns, (("the new table", c) for c in sorted(columns)))
    parser = ColumnParser(profile.data, source.separator, date_orders=dict(profile.dates))
    typed = {}
    for name, levels in profile.levels.items():
        if name in positions:
            column = table.iloc[:, positions[name]].rename(name)
            column = parser.typed(
                column,
                "labels" if levels is not None else "dates" if name in profile.dates else "numbers",
            )
            typed[name] = column.array if levels is None else _respelt(column, levels)
    frame = pd.DataFrame(typed, table.index, copy=False)

    groups: dict[str, Groups] = {}
    unseen = {}
    for name, known in profile.groups.items():
        if not set(known.columns) <= set(typed):
            labels, codes = [], np.full(len(frame), UNKNOWN)
        elif len(known.columns) > 1:
            joint = intersect({column: groups[column] for column in known.columns})
            labels, codes = list(joint.labels), joint.codes
        else:
            labels, codes = sort_by(frame[name], profile.data.protected[name])
        groups[name] = replace(known, codes=_recoded(codes, labels, known.labels))
        if lost := np.unique(codes[(codes != UNKNOWN) & (groups[name].codes == UNKNOWN)]).tolist():
            unseen[name] = tuple(labels[code] for code in lost)
    key = profile.data.id
    ids = hashed_ids(id_texts(table.iloc[:, positions[key]])) if key in positions else None
    people = People(frame, groups, np.ones(len(frame)), None, profile.features, ids=ids)
    if kept := [name for name in profile.originals if name in typed]:
        cells = table.iloc[:, [positions[name] for name in kept]].set_axis(kept, axis=1)
        originals = read_originals(cells, frame[kept], source, profile.data, profile.originals)
        people = replace(people, originals=originals)
    return NewPeople(people, unseen)


def _respelt(column: "pd.Series[Any]", levels: tuple[str, ...]) -> pd.Categorical:
    """The study's spelling of each label. Its levels keep their codes, and new ones follow."""
    known = {label_key(level): level for level in levels}
    answers = [level for key, level in known.items() if key in (*SYNONYMS, "yes", "no", "0", "1")]
    labels = [
        known.get(label_key(label)) or matching(label, answers) or label
        for label in column.cat.categories
    ]
    every = tuple(dict.fromkeys([*levels, *labels]))
    codes = _recoded(column.cat.codes.to_numpy(), labels, every)
    return pd.Categorical.from_codes(codes, pd.Index(every, dtype="str"))


def _recoded(codes: NDArray[np.integer[Any]], labels: list[str], known: tuple[str, ...]) -> Ints:
    position = {label: code for code, label in enumerate(known)}
    return np.take([*(position.get(label, UNKNOWN) for label in labels), UNKNOWN], codes)
