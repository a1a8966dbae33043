"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, $12 and 45%."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.model.arrays import Bools, Floats
from evenhand.tables.spelling import found_in

EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
PLAIN = rf"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){EXPONENT}"
UNITS = "$€£¥₹%"
OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Numerals:
    values: Floats
    """NaN where the text is not a number."""
    doubt: int | None = None
    """The position of a text such as 1,234, if all the texts make sense with either mark."""
    remark: str = ""
    """How the texts were read, unless they are plain."""


def read_numerals(texts: "pd.Series[str]", decimal: str | None, separator: str) -> Numerals:
    """Read one column's distinct texts, all with the same decimal mark and unit.

    The mark is the one that fits more of them. Where both fit it is a point, and that is in doubt
    for 1,234 unless commas separate the file's cells, and for 1.234 if semicolons do.
    """
    if expects_points(decimal, separator):
        plain = found_in(texts, f"^{PLAIN}$")
        if not found_in(texts[~plain], r"\p{Nd}").any():
            return Numerals(_floats(texts, plain))
    texts = texts.str.normalize("NFKC").str.replace("−", "-")
    texts, unit = _without_unit(texts)
    fits = {mark: found_in(texts, f"^{_pattern(mark)}$") for mark in OTHER_MARK}
    mark = decimal or max(fits, key=lambda mark: fits[mark].sum())
    fitting = texts[fits[mark]]
    digits = texts.str.replace(f"[{OTHER_MARK[mark]}'’ ]", "", regex=True).str.replace(",", ".")
    values = _floats(digits + "e-2" if unit == "%" else digits, fits[mark])
    doubt = None
    if not decimal and np.array_equal(fits["."], fits[","]):
        open_marks = {",": "", ";": ".,"}.get(separator, ",")
        marked = [texts.str.contains(m, regex=False).to_numpy(bool) & fits[m] for m in open_marks]
        doubt = next((int(where.argmax()) for where in marked if where.any()), None)
    remarks = ["45% is read as 0.45"] if unit == "%" else []
    if fitting.str.contains(",", regex=False).any():
        remarks.append("a comma is read as " + ("the decimal mark" if mark == "," else "thousands"))
    return Numerals(values, doubt, " and ".join(remarks))


def as_floats(column: "pd.Series[Any]") -> Floats:
    """The numbers of a column that is stored as numbers."""
    if str(column.dtype).lower().startswith(("float32", "float[")):
        # Widened as it is, a stored 0.7 is 0.69999999 and falls short of a threshold of 0.7.
        widened: Floats = np.asarray(pa.array(column).cast("string").cast("float64"))
        return widened
    return column.to_numpy(np.float64, na_value=np.nan)


def expects_points(decimal: str | None, separator: str) -> bool:
    """Whether 1.234 is beyond doubt a little over one."""
    return decimal == "." or (not decimal and separator != ";")


def _pattern(mark: str) -> str:
    gap = f"[{OTHER_MARK[mark]}'’ ]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}})"
    return rf"[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+){EXPONENT}"


def _without_unit(texts: "pd.Series[str]") -> tuple["pd.Series[str]", str]:
    """Take off the commonest unit. A text with any other stays as it is, and so is no number."""
    found = {unit: texts.str.contains(unit, regex=False) for unit in UNITS}
    unit = max(found, key=lambda unit: found[unit].sum())
    if not found[unit].any():
        return texts, ""
    bare = texts.str.replace(rf"^([+-]?)[{unit}] *| *[{unit}]$", r"\1", regex=True)
    if unit == "%":  # among percentages, a bare 45 could be 45% or 4500%
        bare = bare.where((found[unit] & ~texts.str.contains("[eE]")) | (texts == "0"), "")
    return bare, unit


def _floats(texts: "pd.Series[str]", chosen: Bools) -> Floats:
    values = np.full(len(texts), np.nan)
    values[chosen] = texts[chosen].astype("float64[pyarrow]").to_numpy(np.float64)
    return values
