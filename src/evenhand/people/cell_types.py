"""Give new people's cells the types in which a pretrained model was audited.

Each cell is converted alone, so that nobody's cell changes what the model sees of another person.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from io import StringIO
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from evenhand.model.errors import StudyError
from evenhand.tables.spelling import NUMBER, as_text, label_key

NUMBERS = ("integer", "floating", "mixed-integer-float")
DATES = ("date", "datetime", "datetime64")
TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class CellType:
    """A column as the model had it in the audit."""

    known: "pd.Series[Any]"
    """Its distinct cells, in its own type. Of plain numbers it keeps none."""
    missing: tuple[str, ...] = ()
    """The values that were declared blank, if the model had them as blanks."""

    @classmethod
    def of(cls, cells: "pd.Series[Any]", missing: tuple[str, ...]) -> "CellType":
        known = cells.iloc[:0] if is_numeric_dtype(cells.dtype) else cells.drop_duplicates()
        return cls(known.reset_index(drop=True), missing)

    def cast(self, column: "pd.Series[Any]", is_written: bool, decimal: str) -> "pd.Series[Any]":
        """The column in this type, or an error with the row. `is_written`: it is from text."""
        dtype = self.known.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            inner = dtype.categories.to_series()
            inner = inner.convert_dtypes() if inner.dtype.kind in "iub" else inner
            cells = CellType(inner).cast(column, is_written, decimal)
            new = pd.Index(cells.dropna().unique()).difference(dtype.categories)
            every = dtype.categories.append(new.astype(dtype.categories.dtype))
            return cells.astype(object).astype(pd.CategoricalDtype(every, dtype.ordered))
        if column.dtype == dtype and is_numeric_dtype(dtype) and not self.missing:
            return column
        positions, distinct = column.factorize()
        given = pd.Series(np.asarray(distinct.astype(object)), dtype=object)
        given = given[~self._blanks(given, is_written)]
        values = self._numbers(given, decimal) if self._kind in NUMBERS else self._others(given)
        if len(wrong := given.index.difference(values.index)):
            row = int(np.isin(positions, wrong).argmax())
            self._refuse(column, row, f"has {column.iloc[[row]].tolist()[0]!r}")
        places = values.index.get_indexer(pd.Index(positions))
        if isinstance(dtype, np.dtype) and dtype.kind in "iub" and (places < 0).any():
            self._refuse(column, int(places.argmin()), "is blank", " with no blanks")
        blank = next(iter(self.known[self.known.isna()]), np.nan) if dtype == "object" else None
        taken = np.append(values.to_numpy(object), np.array([blank], object))[places]
        return pd.Series(taken, column.index, dtype=object).astype(dtype)

    @cached_property
    def _kind(self) -> str:
        return infer_dtype(self.known, skipna=True)

    @cached_property
    def _spellings(self) -> dict[str, list[Any]]:
        spellings = defaultdict(list)
        for cell in self.known.dropna():
            spellings[label_key(as_text(cell))].append(cell)
        return spellings

    def _blanks(self, given: "pd.Series[Any]", is_written: bool) -> "pd.Series[bool]":
        """The cells that `pandas.read_csv` takes for blank, unless the model had them as labels."""
        if given.empty or (self._kind == "string" and not is_written):
            return pd.Series(False, given.index)
        lines = StringIO(pd.DataFrame({"cell": given, "end": 0}).to_csv(index=False))
        read = pd.read_csv(lines, dtype="str", na_values=list(self.missing))
        return read["cell"].isna() & ~given.isin(self.known)

    def _numbers(self, given: "pd.Series[Any]", decimal: str) -> "pd.Series[Any]":
        """Those of the cells that are numbers which the type can hold."""
        if decimal != ".":
            marks = str.maketrans(decimal + ".", "." + decimal)
            given = given.map(lambda c: c.translate(marks) if isinstance(c, str) else c)
        numbers: pd.Series[Any] = pd.to_numeric(given.astype(object), errors="coerce").dropna()
        if (dtype := self.known.dtype).kind not in "iu":
            return numbers
        bounds = np.iinfo(dtype.name.lower().removesuffix("[pyarrow]"))
        return numbers[(numbers % 1 == 0) & numbers.between(bounds.min, bounds.max)]

    def _others(self, given: "pd.Series[Any]") -> "pd.Series[Any]":
        """Those of the cells that have one meaning in the type."""
        values = {}
        for place, cell in given.items():
            with suppress(ValueError, KeyError, TypeError):
                values[place] = self._converted(cell)
        return pd.Series(values, dtype=object)

    def _converted(self, cell: Any) -> Any:
        text = as_text(cell)
        if self._kind == "boolean":
            return TRUTHS[label_key(text)]
        if self._kind in DATES:
            moment = datetime.fromisoformat(str(cell))
            if (moment.tzinfo is None) != (getattr(self.known.dtype, "tz", None) is None):
                raise ValueError("only one of them has a time zone")
            return moment.date() if self._kind == "date" else pd.Timestamp(str(cell))
        alike = self._spellings.get(label_key(text), [])
        if cell in alike:
            return alike[alike.index(cell)]
        if self._kind == "string" and isinstance(cell, str):
            if alike and NUMBER.fullmatch(cell):
                raise ValueError("a code that lost or gained zeros may or may not be the same")
            return cell
        if not alike and type(cell) in set(map(type, self.known.head(100))):
            return cell
        (only,) = alike
        return only

    def _refuse(self, column: "pd.Series[Any]", row: int, fault: str, more: str = "") -> NoReturn:
        kinds = {"integer": "whole numbers", "floating": "numbers", "boolean": "true or false"}
        what = kinds.get(self._kind, f"values of the type {self.known.dtype}")
        if self._kind == "string":
            alike = self._spellings.get(label_key(as_text(column.iloc[row])))
            what = f"text, such as {(alike or self.known.dropna().tolist() or [''])[0]!r}"
        elif self._kind in DATES:
            what = f"dates, written like {self.known.dropna().min()}"
        raise StudyError(
            f"row {column.index[row]} of {column.name!r} {fault}, but the model was audited with "
            f"{what}{more} there. Correct the cell, or leave the row out"
        )
