"""Bands of numbers, such as `<20%`, `20%-<30%`, `25-34` and `65+`, and the order of labels."""

import re
from collections.abc import Iterable
from math import inf

from evenhand.tables.spelling import NUMBER, label_key

FIGURE = r"[$€£¥₹]?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?) ?(k?) ?%?"
UNDER = r"(?:<=?|≤|under|below|less than|up to|younger than) ?"
OVER = r"(?:>=?|≥|over|above|more than|greater than|older than) ?"
UNIT = r"(?: (?:years?|yrs?|months?|hours?)(?: old)?)?"
BETWEEN = re.compile(
    rf"[\[(]?(?:{OVER})?{FIGURE} ?(?:-|–|—|to|, ) ?(?:{UNDER})?{FIGURE}[\])]?{UNIT}"
)
BELOW = re.compile(rf"{UNDER}{FIGURE}{UNIT}|{FIGURE}{UNIT} (?:and|or) (?:under|less|below|younger)")
AND_OVER = r"(?:and|or) (?:over|more|above|older|up)"
ABOVE = re.compile(rf"{OVER}{FIGURE}{UNIT}|{FIGURE} ?\+{UNIT}|{FIGURE}{UNIT} {AND_OVER}")


def band_of(label: str) -> tuple[float, float] | None:
    """The lowest and the highest number of a band, if the label is one."""
    text = label.lower()
    if found := BETWEEN.fullmatch(text):
        low, high = _figures(found)
        return (low, high) if low < high else None
    if found := BELOW.fullmatch(text):
        return -inf, _figures(found)[0]
    return (_figures(found)[0], inf) if (found := ABOVE.fullmatch(text)) else None


def in_order(labels: Iterable[str]) -> list[str]:
    """Numbers and bands by value, then words by alphabet, however each is spelt."""

    def place(label: str) -> tuple[bool, tuple[float, float], str]:
        span = (float(label), float(label)) if NUMBER.fullmatch(label) else band_of(label)
        return span is None, span or (0, 0), label_key(label)

    return sorted(labels, key=place)


def _figures(found: re.Match[str]) -> list[float]:
    parts = [part for part in found.groups() if part is not None]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    figures = [(float(digits.replace(",", "")), bool(k)) for digits, k in pairs]
    thousands = figures[-1][1]  # in 25-50k, both ends are
    return [
        value * 1000 if k or (thousands and 0 < value < 1000) else value for value, k in figures
    ]
