"""Type a table of new people just as the study's own table was typed."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.model.arrays import Ints
from evenhand.model.originals import Originals
from evenhand.model.people import UNKNOWN, Groups, People
from evenhand.people.cell_types import CellType
from evenhand.people.groups import intersect, sort_by
from evenhand.people.identity import hashed_ids, id_texts
from evenhand.people.originals import cell_types, stored_cells
from evenhand.study.data import Data
from evenhand.study.values import DateOrder
from evenhand.tables.columns import check_columns
from evenhand.tables.parsing import ColumnParser
from evenhand.tables.reading import Source
from evenhand.tables.spelling import SYNONYMS, label_key, matching

PLAIN_CELLS = (str, int, float, bool, type(None))
MOST_KEPT = 10_000
_KEPT: "WeakKeyDictionary[Profile, dict[object, Any]]" = WeakKeyDictionary()
Conversion = Callable[["pd.Series[Any]", "Profile", Source], Any]


@dataclass(frozen=True, eq=False)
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
    source = Source.of(table)
    rows = table.index if source else pd.RangeIndex(1, len(table) + 1)
    header = table.columns.tolist()
    positions = check_columns(header, (("the new table", c) for c in sorted(columns)))
    given = {name: table[header[place]] for name, place in positions.items()}

    def converted(convert: Conversion, name: str) -> Any:
        def work() -> Any:
            return convert(given[name].set_axis(rows).rename(name), profile, source or Source())

        if len(rows) != 1 or source:
            return work()
        return _remembered(work, profile, (convert, name), given[name])

    typed = {name: converted(_typed, name) for name in sorted(given) if name in profile.levels}
    frame = pd.DataFrame(typed, rows, copy=False)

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
        if (lost := (codes != UNKNOWN) & (groups[name].codes == UNKNOWN)).any():
            unseen[name] = tuple(labels[code] for code in np.unique(codes[lost]))
    key = profile.data.id
    ids = hashed_ids(id_texts(given[key].set_axis(rows))) if key in given else None
    people = People(frame, groups, np.ones(len(frame)), None, profile.features, ids=ids)
    if kept := [name for name in profile.originals if name in typed]:
        if source and source.parquet:
            stored = stored_cells(source.parquet, kept).loc[rows]
            given |= {name: stored[name] for name in kept}
        cells = pd.DataFrame(
            {name: converted(_as_audited, name) for name in kept}, rows, copy=False
        )
        people = replace(people, originals=Originals(cells, frame.copy(deep=False)))
    return NewPeople(people, unseen)


def _typed(column: "pd.Series[Any]", profile: Profile, source: Source) -> Any:
    parser = ColumnParser(profile.data, source.separator, date_orders=dict(profile.dates))
    if (levels := profile.levels[name := str(column.name)]) is not None:
        return _respelt(parser.typed(column, "labels"), levels)
    return parser.typed(column, "dates" if name in profile.dates else "numbers").to_numpy()


def _as_audited(column: "pd.Series[Any]", profile: Profile, source: Source) -> Any:
    """New people's cells take the audited types. Nothing is inferred from their table."""
    cell_type = profile.originals[str(column.name)]
    return cell_type.cast(column, source.spreadsheet, profile.data.decimal or ".")


def _remembered(
    work: Callable[[], Any], profile: Profile, task: object, column: "pd.Series[Any]"
) -> Any:
    """What `work` makes of a column of one cell. It takes milliseconds, and a service meets the
    same few cells again and again. A refusal is never kept."""
    if type(cell := column.tolist()[0]) not in PLAIN_CELLS:
        return work()
    kept, key = _KEPT.setdefault(profile, {}), (task, column.dtype, type(cell), repr(cell))
    if (made := kept.get(key)) is None:
        if len(kept) >= MOST_KEPT:
            kept.clear()
        made = kept[key] = work().copy()
    return made.copy()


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
