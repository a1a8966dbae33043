"""Give a column its type: float64, or a category of strings. NaN is blank in both."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.model import limits
from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError, listing, setting
from evenhand.study.data import Data
from evenhand.study.values import DateOrder
from evenhand.tables.bands import band_of, in_order
from evenhand.tables.dates import look_like_days, read_dates
from evenhand.tables.distinct import DistinctTexts
from evenhand.tables.numerals import Numerals, as_floats, expects_points, read_numerals
from evenhand.tables.sentences import reads_as_sentence
from evenhand.tables.spelling import NUMBER, label_key, renamed, tidy
from evenhand.tables.unanswered import gives_no_answer

ColumnKind = Literal["labels", "numbers", "dates", "either"]

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
BLANKS = ("", "?", "n/a", "nan", "null", "\\n", "<na>", *SPREADSHEET_ERRORS)
BLANK_CODES = ("na", "n.a.", "-", "--", "–", "—", ".", "..")
"""Blank where all else is a number. Among words they are labels: NA may be North America."""
BLANK_AMOUNTS = (*BLANK_CODES, "none", "unknown", "missing")
LABEL_ADVICE = {"data.outcome": ". Say which of its values is favourable"}
FEW = 20
"""A column with no more values than this loses nothing by being read as labels."""
FEWEST_BANDS = 3
"""With fewer, as in `<18` and `90+` beside every age between, the column is still a quantity."""


@dataclass
class ColumnParser:
    """Parses the columns of one table, and keeps notes on each value that it had to interpret."""

    data: Data
    separator: str = ""
    """What separates the cells, if the table was a text file."""
    notes: list[str] = field(default_factory=list)
    blanks: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The columns in which each word was read as blank."""
    mixed: list[str] = field(default_factory=list)
    """The columns that are mostly numbers, but were read as labels."""
    date_orders: dict[str, DateOrder | None] = field(default_factory=dict)
    """The columns that were read as dates, each with the order of its days and months."""
    repeats: "pd.Series[int] | None" = None
    """If the table is a tally: by row number, how many rows are like each."""

    def rows_in(self, rows: "pd.Index[int]") -> int:
        """How many of the table's rows these stand for."""
        return len(rows) if self.repeats is None else int(self.repeats.loc[rows].sum())

    def typed(self, column: "pd.Series[Any]", kind: ColumnKind, key: str = "") -> "pd.Series[Any]":
        name = str(column.name)
        names = self.data.labels_of(name)
        if kind == "either" and not all(map(NUMBER.fullmatch, names.values())):
            kind = "labels"
        rewritten = names or name in self.data.missing or name in self.data.fill
        is_number = kind in ("numbers", "either") and not rewritten
        if is_number and (plain := self._plain(column)) is not None:
            return _finite(column, plain, key)
        cells = self._cells(column)
        if name in self.data.fill:
            cells = self._filled(cells, kind)
        return self._interpreted(self._answered(cells), kind, key)

    def holds_dates(self, column: "pd.Series[Any]") -> bool:
        cells = self.as_written()._cells(column)
        return _are_days(cells, cells.among(("", *BLANK_AMOUNTS)))

    def learn_date_order(self, column: "pd.Series[Any]") -> None:
        """Settle a column's order of day and month while it has all its rows, if they can."""
        name = str(column.name)
        if not is_any_real_numeric_dtype(column.dtype) and self.holds_dates(column.head(10_000)):
            dates = read_dates(self.as_written()._cells(column).texts, self.data.date_order)
            if dates.order and dates.doubt is None:
                self.date_orders[name] = dates.order

    def stray_words(self, column: "pd.Series[Any]") -> list[str]:
        """The texts that keep a column from being numbers."""
        cells = self.as_written()._cells(column)
        values = read_numerals(cells.texts, self.data.decimal, self.separator).values
        return sorted(set(cells.texts[np.isnan(values) & ~cells.among(("", *BLANK_AMOUNTS))]))

    def as_written(self, renamed: bool = True) -> "ColumnParser":
        """A parser for choosing rows. It leaves labels such as Unknown, and keeps its own notes."""
        labels = {c: self.data.labels_of(c) for c in (*self.data.labels, *self.data.protected)}
        data = self.data.model_copy(update={"protected": {}, "labels": labels if renamed else {}})
        return ColumnParser(
            data, self.separator, date_orders=self.date_orders, repeats=self.repeats
        )

    def account(self) -> list[str]:
        """The notes, as sentences for the report."""
        words = defaultdict(list)
        for word, columns in sorted(self.blanks.items()):
            words[listing(columns)].append(word)
        notes = [f"Read {listing(w)} as blank in {columns}." for columns, w in words.items()]
        if self.mixed:
            notes.append(f"Read as labels, for mixing numbers and text: {listing(self.mixed)}.")
        return notes + self.notes

    def _plain(self, column: "pd.Series[Any]") -> Floats | None:
        """The numbers of a column that needs no interpreting, which may have millions of them."""
        if is_any_real_numeric_dtype(column.dtype):
            return as_floats(column)
        if column.dtype == "str" and expects_points(self.data.decimal, self.separator):
            with suppress(pa.ArrowInvalid):
                return np.array(pa.array(column.mask(column == "")).cast("float64"))
        return None

    def _cells(self, column: "pd.Series[Any]") -> DistinctTexts:
        """The texts under their new names, and empty where they mean blank."""
        name = str(column.name)
        written, missing = DistinctTexts.of(column, self.repeats), self.data.missing.get(name, ())
        cells = written.renamed(self.data.labels_of(name))
        declared = written.spelling_any(missing) | cells.spelling_any(missing)
        return self._blanked(cells, cells.among(BLANKS) | declared)

    def _blanked(self, cells: DistinctTexts, blank: Bools) -> DistinctTexts:
        for word in cells.texts[blank & (cells.texts != "")].unique():
            self.blanks[word].append(str(cells.column.name))
        return replace(cells, texts=cells.texts.mask(blank, ""))

    def _filled(self, cells: DistinctTexts, kind: ColumnKind) -> DistinctTexts:
        name = str(cells.column.name)
        cells, value = self._read_numerals(cells, kind)[0], self.data.fill[name]
        value = renamed(value, self.data.labels_of(name))
        blank = cells.among(("",))
        self.notes.append(f"Blanks in {name!r} were read as {value!r}: {cells.rows(blank):,} rows.")
        texts = cells.texts.mask(blank, value).array.take(cells.positions)
        return DistinctTexts.of(pd.Series(texts, cells.column.index, name=name), self.repeats)

    def _answered(self, cells: DistinctTexts) -> DistinctTexts:
        """In a protected column, blank the labels such as Unknown that the study does not name."""
        if not (rule := self.data.protected.get(name := str(cells.column.name))):
            return cells
        named = filter(None, (*rule.keep, rule.reference, self.data.fill.get(name)))
        kept = {label_key(renamed(label, self.data.labels_of(name))) for label in named}
        found = gives_no_answer(cells.texts, name)
        found[found] = [label_key(text) not in kept for text in cells.texts[found]]
        if found.any():
            note = f"Counted as unknown in {name!r}: {listing(sorted(set(cells.texts[found])))}."
            keep = setting(f"data.protected.{name}.keep")
            self.notes.append(
                note + f" To keep one as a group, name it in {keep}." * (not rule.cuts)
            )
        return replace(cells, texts=cells.texts.mask(found, ""))

    def _read_numerals(
        self, cells: DistinctTexts, kind: ColumnKind
    ) -> tuple[DistinctTexts, Numerals]:
        """The numbers; and the cells, without the words such as NA if all else is a quantity."""
        numerals = read_numerals(cells.texts, self.data.decimal, self.separator)
        is_number = ~np.isnan(numerals.values)
        vague = cells.among(("", *(BLANK_CODES if kind == "labels" else BLANK_AMOUNTS)))
        is_quantity = (is_number.any() or kind == "numbers") and (is_number | vague).all()
        if is_quantity or kind == "dates" or (kind == "either" and _are_days(cells, vague)):
            cells = self._blanked(cells, vague)
        return cells, numerals

    def _interpreted(self, cells: DistinctTexts, kind: ColumnKind, key: str) -> "pd.Series[Any]":
        cells, numerals = self._read_numerals(cells, kind)
        blank, is_number = cells.among(("",)), ~np.isnan(numerals.values)
        if kind in ("numbers", "either") and (blank | is_number).all():
            return _finite(cells.column, self._numbers(cells, numerals).take(cells.positions), key)
        if kind == "dates" or (kind == "either" and _are_days(cells, blank)):
            return _finite(cells.column, self._dates(cells, blank, key)[cells.positions], key)
        words = ~(blank | is_number | cells.among(BLANK_AMOUNTS))
        if kind == "numbers":
            fault = f"{cells.column.name!r} should hold numbers, but {cells.example(words)}"
            if any(map(band_of, cells.texts[words][:FEW])):
                advice = (
                    f". Bands are labels: name them, or merge them with {setting('data.labels')}"
                )
            else:
                advice = _advice() if is_number.any() else LABEL_ADVICE.get(key, "")
            raise StudyError(fault + advice, key)
        if kind == "either" and is_number.any():
            self._refuse_words_among_numbers(cells, is_number, words)
        return self._labels(cells, blank)

    def _dates(self, cells: DistinctTexts, blank: Bools, key: str) -> Floats:
        name = str(cells.column.name)
        dates = read_dates(cells.texts, self.data.date_order or self.date_orders.get(name))
        as_labels = f". If they are labels, list the column in {setting('data.categorical')}"
        if (unread := np.isnan(dates.years) & ~blank).any():
            is_serial = bool(cells.texts[unread].str.fullmatch(r"\d{5}(\.\d+)?").all())
            raise StudyError(
                f"{name!r} should hold dates, but {cells.example(unread)}"
                + f", which is none if {dates.remark}" * bool(dates.order)
                + ". If Excel counts days there, format the column as dates" * is_serial
                + _advice() * (not is_serial)
                + as_labels * (not key),
                key,
            )
        if dates.doubt is not None:
            example = cells.example(np.arange(len(cells.texts)) == dates.doubt)
            raise StudyError(
                f"in {name!r}, {example}, whose day, month and year could be in several orders. "
                f"Say which: set {setting('data.date_order')} to dmy, mdy or ymd"
            )
        self.date_orders[name] = self.date_orders.get(name) or dates.order
        if dates.remark:
            self.notes.append(f"In {name!r}, {dates.remark}.")
        return dates.years

    def _numbers(self, cells: DistinctTexts, numerals: Numerals) -> Floats:
        name = cells.column.name
        if numerals.doubt is not None:
            example = cells.example(np.arange(len(cells.texts)) == numerals.doubt)
            raise StudyError(
                f"in {name!r}, {example}, which may be a fraction or thousands. "
                f"Say which mark is the decimal one: set {setting('data.decimal')} to '.' or ','"
            )
        if numerals.remark:
            self.notes.append(f"In {name!r}, {numerals.remark}.")
        return numerals.values

    def _refuse_words_among_numbers(
        self, cells: DistinctTexts, is_number: Bools, words: Bools
    ) -> None:
        """Refuse a numeric column with a few words in it. One with codes such as V57 is labels."""
        name = cells.column.name
        bands = sum(bool(band_of(text)) for text in cells.texts[words][:FEW])
        if cells.rows(is_number) <= cells.rows(words) or bands >= FEWEST_BANDS:
            return
        codes = cells.texts[words].str.fullmatch(r"[A-Z0-9.-]*[A-Z][A-Z0-9.-]*")
        if is_number.sum() > FEW and not (len(codes) >= 5 and codes.all()):
            raise StudyError(
                f"{name!r} holds numbers, but {cells.example(words)}{_advice()}. "
                f"If the numbers are codes, list the column in {setting('data.categorical')}"
            )
        self.mixed.append(str(name))

    def _labels(self, cells: DistinctTexts, blank: Bools) -> "pd.Series[Any]":
        """Merge the spellings of each label under the commonest."""
        name = cells.column.name
        limits.LEVELS.check((~blank).sum(), repr(name))
        texts = [tidy(text) for text in cells.texts.mask(blank, "").tolist()]
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text, times in sorted(zip(texts, cells.times.tolist(), strict=True)):
            if text:
                spellings[label_key(text)][text] += times
        chosen = {text: max(own, key=own.__getitem__) for own in spellings.values() for text in own}
        pairs = ((text, label) for text, label in chosen.items() if text != label)
        if merged := [f"{a!r} as {b!r}" for a, b in pairs if not reads_as_sentence(b)]:
            more = f" and {len(merged) - 5} more" if len(merged) > 5 else ""
            self.notes.append(f"Spellings merged in {name!r}: {', '.join(merged[:5])}{more}.")
        levels = {label: code for code, label in enumerate(in_order(set(chosen.values())))}
        codes = np.array([levels[chosen[text]] if text else -1 for text in texts], dtype=np.int32)
        values = pd.Categorical.from_codes(
            codes.take(cells.positions), pd.Index(levels, dtype="str")
        )
        return pd.Series(values, cells.column.index, name=name)


def _are_days(cells: DistinctTexts, blank: Bools) -> bool:
    """Whether most of the rows that are not blank hold what looks like a day."""
    return 2 * cells.rows(look_like_days(cells.texts)) > cells.rows(~blank)


def _advice() -> str:
    return f". Correct it, or declare it blank with {setting('data.missing')}"


def _finite(column: "pd.Series[Any]", values: Floats, key: str) -> "pd.Series[Any]":
    if (endless := np.isinf(values)).any():
        row = column.index[int(endless.argmax())]
        raise StudyError(f"{column.name!r} is infinite in row {row}{_advice()}", key)
    return pd.Series(values, column.index, name=column.name, copy=False)
