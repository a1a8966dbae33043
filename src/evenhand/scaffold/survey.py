"""Look over a table's other columns, and say which of them a model or a scan could use."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evenhand.model import limits
from evenhand.model.errors import StudyError
from evenhand.runtime.threads import in_parallel
from evenhand.study.data import CELL_KEYS
from evenhand.study.study import Study
from evenhand.tables.columns import check_columns
from evenhand.tables.parsing import FEW, ColumnParser
from evenhand.tables.reading import with_source
from evenhand.tables.spelling import as_text, first_line, label_key
from evenhand.tables.tally import Tally

PERSONAL = re.compile(
    r"((first|last|full|given|family|middle|sur|user|employee|applicant|candidate|customer)?name"
    r"|.*(email|emailaddress|phone|ssn|passport|uuid|guid))"
)
LAST_WORDS_OF_CODES = {"id", "nbr", "no", "nr", "number", "key", "code", "zip", "index", "row", "#"}
MOST_STRAY_WORDS = 3


@dataclass(frozen=True)
class SurveyedColumn:
    name: str
    about: str
    """What it holds, or why it is of no use. It goes into git, so it quotes no cell."""
    usable: bool = False
    holds_codes: bool = False
    may_hold_codes: bool = False
    missing: tuple[str, ...] = ()
    """Words among its numbers, such as Exempt. It is usable once they are declared blank."""
    fault: str = ""
    """Why it cannot be read, for the terminal alone."""


def survey(table: pd.DataFrame, study: Study) -> list[SurveyedColumn]:
    """The columns that could be features: the controls, then each that has no role yet."""
    data, described = study.data, [f"data.{key}" for key in ("categorical", *CELL_KEYS)]
    taken = {column for key, column in study.named_columns() if key not in described}
    table, source = with_source(table, data)
    names = [as_text(name).strip() for name in table.columns]
    short = Counter(label_key(first_line(name)) for name in names)
    names = [first_line(n) if short[label_key(first_line(n))] == 1 else n for n in names]
    for name, position in check_columns(table.columns, study.named_columns()).items():
        names[position] = name
    times = Counter(map(label_key, names))

    def look_at(cells: "pd.Series[Any]") -> SurveyedColumn:
        if times[label_key(name := str(cells.name))] > 1:
            return SurveyedColumn(name, "its name is duplicated")
        tally = Tally.of(cells.to_frame())
        tally = tally.merged() if cells.dtype == "category" else tally
        return _look_at(tally.cells[name], tally.parser(data, source.separator))

    free = [table.iloc[:, at].rename(n) for at, n in enumerate(names) if n and n not in taken]
    columns = [SurveyedColumn(name, "a control", usable=True) for name in data.controls]
    columns += in_parallel(look_at, free)
    limits.COLUMNS.check(sum(column.usable for column in columns), "data")
    return columns


def _look_at(cells: "pd.Series[Any]", parser: ColumnParser) -> SurveyedColumn:
    name = str(cells.name)
    declared = name in parser.data.categorical
    try:
        typed = parser.typed(cells, "labels" if declared else "either")
    except StudyError as error:
        return _unread(cells, parser, error)
    values = pd.Series(typed.unique()).dropna()
    if len(values) < 2:
        return SurveyedColumn(name, "it has only one value" if len(values) else "it is blank")
    if name in parser.date_orders:
        return SurveyedColumn(name, "it holds dates")
    if not declared and _identifies(name, values, parser.rows_in(typed.dropna().index)):
        return SurveyedColumn(name, "it identifies people")
    is_whole = values.dtype == float and (values % 1 == 0).all()
    if values.dtype != float or (is_whole and _is_named_as_code(name)):
        return SurveyedColumn(
            name, f"{len(values):,} labels", True, declared or values.dtype == float
        )
    return SurveyedColumn(name, "numbers", True, may_hold_codes=bool(is_whole and len(values) > 2))


def _unread(cells: "pd.Series[Any]", parser: ColumnParser, error: StudyError) -> SurveyedColumn:
    """A column that cannot be read as it is. Numbers can, if a few plain words are made blank."""
    name, data = str(cells.name), parser.data
    try:
        words = parser.stray_words(cells)
    except StudyError:
        return SurveyedColumn(name, "it holds lists or records")
    if parser.holds_dates(cells):
        return SurveyedColumn(name, "it holds dates")
    # A word that few people have is a remark about them, which params.yaml must not repeat.
    texts = cells.astype("str").str.strip()
    common = all(
        parser.rows_in(cells.index[texts == word]) >= data.min_group
        for word in words[:MOST_STRAY_WORDS]
    )
    if 0 < len(words) <= MOST_STRAY_WORDS and common and not re.search(r"\d", "".join(words)):
        missing = data.missing | {name: (*data.missing.get(name, ()), *words)}
        mended = replace(parser, data=data.model_copy(update={"missing": missing}))
        return replace(_look_at(cells, mended), missing=tuple(words))
    many = cells.nunique() > limits.LEVELS.most and "limit" in str(error)
    if many:
        return SurveyedColumn(name, "it identifies people")
    return SurveyedColumn(name, "some of its cells cannot be read", fault=str(error))


def declared_blanks(data: Mapping[str, Any], columns: list[SurveyedColumn]) -> dict[str, Any]:
    """The `missing` of a `data` section, with the stray words of the usable columns."""
    given = data.get("missing", {})
    needed = (column for column in columns if column.usable and column.missing)
    return dict(given) | {c.name: [*given.get(c.name, ()), *c.missing] for c in needed}


def _is_named_as_code(name: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|#", name)
    return name.startswith("Unnamed: ") or (
        bool(words) and words[-1].lower() in LAST_WORDS_OF_CODES
    )


def _identifies(name: str, values: "pd.Series[Any]", rows: int) -> bool:
    """Judged by the distinct values, and the number of rows that are not blank."""
    distinct = len(values)
    mostly_distinct = distinct > rows / 2
    if PERSONAL.fullmatch(label_key(name)) and distinct > min(FEW, rows / 2):
        return True
    if _is_named_as_code(name) and (mostly_distinct or distinct > max(FEW, rows / 10)):
        return True
    if values.dtype != float:
        return distinct == rows or (mostly_distinct and distinct > FEW)
    # Amounts drawn from this range would have met by chance, some five times or more.
    crowded = distinct**2 / 2 > 5 * (values.max() - values.min())
    return bool(distinct == rows and (values % 1 == 0).all() and crowded)
