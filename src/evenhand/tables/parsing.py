"""Give a column its type: float64, or a category of strings. NaN is blank in both.

The work is done on a column's distinct values, so it hardly grows with the rows.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.model import limits
from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError, listing, setting
from evenhand.study.data import Data
from evenhand.tables.numerals import Numerals, expects_points, read_numerals
from evenhand.tables.spelling import as_text, in_order, label_key, tidy
from evenhand.tables.unanswered import gives_no_answer

ColumnKind = Literal["labels", "numbers", "either"]

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
BLANKS = ("", "?", "n/a", "nan", "null", "\\n", "<na>", *SPREADSHEET_ERRORS)
BLANK_CODES = ("na", "n.a.", "-", "--", "–", "—", ".", "..")
"""Blank where all else is a number. Among words they are labels: NA may be North America."""
BLANK_AMOUNTS = (*BLANK_CODES, "none", "unknown", "missing")
LABEL_ADVICE = {"data.outcome": ". Say which of its values is favourable"}
FEW = 20
"""A column with no more values than this loses nothing by being read as labels."""


@dataclass(frozen=True)
class DistinctTexts:
    """A column as its distinct texts, and each row's position among them."""

    column: "pd.Series[Any]"
    texts: "pd.Series[str]"
    positions: Any
    """A blank row has -1, which is the empty text that ends `texts`."""

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> "DistinctTexts":
        positions: Any
        found: Any
        try:
            if column.dtype == "category":
                positions, found = column.cat.codes.to_numpy(), column.cat.categories
            else:
                positions, found = column.factorize()
        except (TypeError, NotImplementedError):
            raise StudyError(f"{column.name!r} should hold one number or label a row") from None
        texts = found if found.dtype == "str" else pd.Index([*map(as_text, found)], dtype="str")
        used = np.zeros(len(found) + 1, dtype=bool)
        used[positions] = True
        ended = pd.Series(texts.append(pd.Index([""], dtype="str")))
        return cls(column, ended.str.strip().where(used, ""), positions)

    def among(self, words: tuple[str, ...]) -> Bools:
        return self.texts.str.lower().isin(words).to_numpy(bool, copy=True)

    def example(self, chosen: Bools) -> str:
        """The first row that has one of the chosen texts, for a message."""
        first = int(chosen[self.positions].argmax())
        return f"row {self.column.index[first]} has {self.texts.iloc[self.positions[first]]!r}"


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

    def typed(self, column: "pd.Series[Any]", kind: ColumnKind, key: str = "") -> "pd.Series[Any]":
        name = str(column.name)
        rewritten = name in self.data.missing or name in self.data.fill
        if kind != "labels" and not rewritten and (plain := self._plain(column)) is not None:
            return _finite(column, plain, key)
        cells = DistinctTexts.of(column)
        blank = cells.among(BLANKS) | self._declared_blank(cells, name)
        unanswered = self._unanswered(cells, name) & ~blank
        blank |= unanswered
        numerals = read_numerals(cells.texts.mask(blank, ""), self.data.decimal, self.separator)
        is_number = ~np.isnan(numerals.values)
        words = ~(blank | is_number)
        vague = cells.among(BLANK_CODES if kind == "labels" else BLANK_AMOUNTS)
        if (is_number.any() or kind == "numbers") and not (words & ~vague).any():
            blank, words = blank | vague, np.zeros_like(words)
        for word in cells.texts[blank & ~unanswered & (cells.texts != "")].unique():
            self.blanks[word].append(name)
        if name in self.data.fill:
            return self._filled(cells, blank & ~unanswered, kind, key)
        if unanswered.any():
            self._note_unanswered(name, cells.texts[unanswered])
        if kind != "labels" and not words.any():
            return _finite(column, self._numbers(cells, numerals)[cells.positions], key)
        if kind == "numbers":
            fault = cells.example(words & ~vague)
            advice = _advice() if is_number.any() else LABEL_ADVICE.get(key, "")
            raise StudyError(f"{name!r} should hold numbers, but {fault}{advice}", key)
        if kind == "either" and is_number.any():
            self._refuse_words_among_numbers(cells, is_number, words & ~vague)
        return self._labels(cells, blank)

    def as_written(self) -> "ColumnParser":
        """A parser that leaves labels such as Unknown as they are, so that rows can be chosen."""
        return ColumnParser(self.data.model_copy(update={"protected": {}}), self.separator)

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
            return _floats(column)
        if column.dtype == "str" and expects_points(self.data.decimal, self.separator):
            with suppress(pa.ArrowInvalid):
                return np.array(pa.array(column.mask(column == "")).cast("float64"))
        return None

    def _declared_blank(self, cells: DistinctTexts, name: str) -> Bools:
        if not (declared := {label_key(word) for word in self.data.missing.get(name, ())}):
            return np.zeros(len(cells.texts), dtype=bool)
        return np.array([label_key(text) in declared for text in cells.texts.tolist()])

    def _unanswered(self, cells: DistinctTexts, name: str) -> Bools:
        """In a protected column, the labels such as Unknown, but for those that the study names."""
        if not (rule := self.data.protected.get(name)):
            return np.zeros(len(cells.texts), dtype=bool)
        found = gives_no_answer(cells.texts, name)
        named = (*rule.keep, rule.reference)
        kept = {label_key(label) for label in named if label}
        found[found] = [label_key(text) not in kept for text in cells.texts[found]]
        return found

    def _note_unanswered(self, name: str, texts: "pd.Series[str]") -> None:
        note = f"Counted as unknown in {name!r}: {listing(sorted(set(texts)))}."
        if not self.data.protected[name].cuts:
            note += f" To keep one as a group, name it in {setting(f'data.protected.{name}.keep')}."
        self.notes.append(note)

    def _filled(
        self, cells: DistinctTexts, blank: Bools, kind: ColumnKind, key: str
    ) -> "pd.Series[Any]":
        name = str(cells.column.name)
        value, rows = self.data.fill[name], int(blank[cells.positions].sum())
        texts = cells.texts.mask(blank, value).array.take(cells.positions)
        protected = self.data.protected
        if rule := protected.get(name):
            protected = protected | {name: rule.model_copy(update={"keep": (*rule.keep, value)})}
        data = self.data.model_copy(update={"fill": {}, "protected": protected})
        parser = ColumnParser(data, self.separator, self.notes)
        self.notes.append(f"Blanks in {name!r} were read as {value!r}: {rows:,} rows.")
        return parser.typed(pd.Series(texts, cells.column.index, name=name), kind, key)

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
        if is_number[cells.positions].sum() <= words[cells.positions].sum():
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
        rows = np.bincount(cells.positions[cells.positions >= 0], minlength=len(blank))
        texts = [tidy(text) for text in cells.texts.mask(blank, "").tolist()]
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text, times in sorted(zip(texts, rows.tolist(), strict=True)):
            if text:
                spellings[label_key(text)][text] += times
        chosen = {text: max(own, key=own.__getitem__) for own in spellings.values() for text in own}
        if merged := [f"{text!r} as {label!r}" for text, label in chosen.items() if text != label]:
            more = f" and {len(merged) - 5} more" if len(merged) > 5 else ""
            self.notes.append(f"Spellings merged in {name!r}: {', '.join(merged[:5])}{more}.")
        levels = {label: code for code, label in enumerate(in_order(set(chosen.values())))}
        codes = np.array([levels[chosen[text]] if text else -1 for text in texts], dtype=np.int32)
        values = pd.Categorical.from_codes(codes[cells.positions], pd.Index(levels, dtype="str"))
        return pd.Series(values, cells.column.index, name=name)


def _advice() -> str:
    return f". Correct it, or declare it blank with {setting('data.missing')}"


def _floats(column: "pd.Series[Any]") -> Floats:
    if str(column.dtype).lower().startswith(("float32", "float[")):
        # Widened as it is, a stored 0.7 is 0.69999999 and falls short of a threshold of 0.7.
        widened: Floats = np.asarray(pa.array(column).cast("string").cast("float64"))
        return widened
    return column.to_numpy(np.float64, na_value=np.nan)


def _finite(column: "pd.Series[Any]", values: Floats, key: str) -> "pd.Series[Any]":
    if (endless := np.isinf(values)).any():
        row = column.index[int(endless.argmax())]
        raise StudyError(f"{column.name!r} is infinite in row {row}{_advice()}", key)
    return pd.Series(values, column.index, name=column.name, copy=False)
