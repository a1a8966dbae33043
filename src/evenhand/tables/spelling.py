"""When two pieces of text are the same label, or the same column name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from decimal import Decimal, getcontext
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.compute import match_substring_regex

from evenhand.model.arrays import Bools

INVISIBLE = "\x00\u200b\u200e\u200f\ufeff"
NUMBER = re.compile(r"[+-]?\d+(\.\d+([eE][+-]?\d{1,3})?)?")
WHOLE = re.compile(r"([+-]?\d+)(\.0+|,00?)")
JOINER = re.compile(r"(?<=[^\W\d_])[\s._-]+(?=[^\W\d_])|(?<!\d)\s+|\s+(?!\d)|(?<=[^.])\.$")
QUOTED = re.compile(r"""(["']).+\1""")
SYNONYMS = {"true": ("yes", "1"), "false": ("no", "0")}


def as_text(value: object) -> str:
    """A cell of a typed table as text, written as a CSV file would have it."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def tidy(text: str) -> str:
    """A label as the results show it: no space around it, and `1` for `1.0`."""
    text = unicodedata.normalize("NFC", text).strip().strip(INVISIBLE).strip()
    return whole[1] if (whole := WHOLE.fullmatch(text)) else text


@lru_cache(1 << 16)
def label_key(text: str) -> str:
    """A key that is equal for all spellings of one label.

    It ignores letter case and width, spaces, quotes around it, a final dot, the mark between two
    words, and how a number is written. Other signs count: `A+` is not `A-`, nor `>50K` `<=50K`.
    """
    text = tidy(unicodedata.normalize("NFKC", text)).casefold()
    text = JOINER.sub("", text[1:-1] if QUOTED.fullmatch(text) else text)
    is_number = NUMBER.fullmatch(text) and len(text) <= getcontext().prec
    return f"{Decimal(text).normalize() + 0:f}" if is_number else text


def first_line(name: str) -> str:
    """What a header of several lines is called for short."""
    return next(iter(name.strip().splitlines()), "").strip()


def found_in(texts: "pd.Series[str]", pattern: str) -> Bools:
    """Search many texts, with Arrow's engine: for some patterns pandas turns to Python's."""
    return np.array(match_substring_regex(pa.array(texts), pattern), dtype=bool)


def matching(value: str, labels: Iterable[str]) -> str | None:
    """The label that a setting's value refers to, or None. `true` also matches `yes` and `1`."""
    by_likeness = {label_key(label): label for label in labels}
    key = label_key(value)
    others = [*SYNONYMS.get(key, ()), *(word for word, alike in SYNONYMS.items() if key in alike)]
    return next((by_likeness[word] for word in (key, *others) if word in by_likeness), None)


def renamed(value: str, names: Mapping[str, str]) -> str:
    """A setting's value under the column's `labels`, unless it is one of the new names."""
    old = None if matching(value, names.values()) else matching(value, names)
    return names[old] if old else value
