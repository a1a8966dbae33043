"""Read a table of any length, for a study that needs only counts and sums, or only a slice."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.model import limits
from evenhand.people.conditions import meets
from evenhand.study.counting import Summable, summable
from evenhand.study.data import Data
from evenhand.study.study import Study
from evenhand.tables.columns import check_columns
from evenhand.tables.reading import is_too_long, read_header, read_parts, read_table
from evenhand.tables.spelling import label_key
from evenhand.tables.tally import Summing, Tally, tally_parts


def read_study_table(path: Path, study: Study) -> pd.DataFrame | Tally:
    check_columns(read_header(path, study.data), study.named_columns())
    return read_people(path, study.data, study.columns, summable(study))


def read_people(
    path: Path, data: Data, columns: Collection[str], points: Summable | None
) -> pd.DataFrame | Tally:
    """What `prepare` needs of a file. `points` is None if the study needs each person.

    Past the limit of rows, that is the rows which `data.where` keeps if these are within it, and
    otherwise a tally.
    """
    if not is_too_long(path, data):
        return read_table(path, data, columns)
    if data.where and (chosen := _chosen_rows(path, data, columns)):
        return chosen
    if points is None:
        raise limits.ROWS.error(str(path))
    summing = {column: _summing(column, own, data) for column, own in points.items()}
    return tally_parts(read_parts(path, data, columns, summing), summing, str(path))


def label_counts(path: Path, data: Data, column: str) -> "pd.Series[int]":
    """How many rows have each label of a column, the commonest first."""
    table = read_people(path, data.model_copy(update={"where": {}}), [column], {})
    tally = table if isinstance(table, Tally) else Tally.of(table).merged()
    labels = tally.parser(data).typed(tally.cells[column], "labels")
    return tally.by_row.groupby(labels).sum().sort_values(ascending=False, kind="stable")


def _chosen_rows(path: Path, data: Data, columns: Collection[str]) -> Tally | None:
    """The rows that `data.where` keeps, and a tally of the others, which `prepare` leaves out."""
    kinds = tally_parts(read_parts(path, data, data.where), {}, "data.where")
    repeats = kinds.by_row
    parser = kinds.parser(data).as_written()
    met = {
        name: meets(kinds.cells[name], condition, parser, f"data.where.{name}")[0]
        for name, condition in data.where.items()
    }
    others = repeats[~np.all(list(met.values()), axis=0)]
    if repeats.sum() - others.sum() > limits.ROWS.most:
        return None
    values = {name: kinds.cells[name][own].drop_duplicates() for name, own in met.items()}
    cells = pd.concat(
        part[np.all([part[c].isin(values[c]) for c in met], 0) | part.index.isin(others.index)]
        for part in read_parts(path, data, columns)
    )
    return Tally(cells, others.reindex(cells.index, fill_value=1).to_numpy())


def _summing(column: str, points: Sequence[float], data: Data) -> Summing:
    """A code that means blank is a band of its own too."""
    codes = pd.to_numeric(pd.Series(map(label_key, data.missing.get(column, ()))), errors="coerce")
    is_log = bool(data.outcome and data.outcome.log and data.outcome.column == column)
    return Summing([*points, *codes.dropna()], is_log)
