"""Dates as people write them, as quantities, and as periods such as months.

A typed column holds a date as years, so that 1 July 2026 is about 2026.5. Times of day are dropped.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import get_args

import numpy as np
import pandas as pd

from evenhand.model.arrays import Bools, Floats
from evenhand.study.values import DateOrder, Period
from evenhand.tables.spelling import found_in

EPOCH, YEAR = date(1970, 1, 1), 365.2425
MONTHS: tuple[str, ...] = ("january", "february", "march", "april", "may", "june", "july", "august")
MONTHS += ("september", "october", "november", "december")
PARTS = {"d": "day", "m": "month", "y": "year"}
FIRST_SHORT_YEAR = 1930
"""A year of two digits is in the hundred years from this one, as in Excel."""
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
TIME = r"(?:t|,? +|:)\d\d?:\d\d[\d:.,]* ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt)?(?:[+-][\d:]+)?$"
NAME = rf"(?P<m>(?:{'|'.join(month[:3] for month in MONTHS)})[a-z]*)\.?"
DAY, ANY_YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<y>\d{4}|\d\d)"
FORMS = (
    r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
    rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{ANY_YEAR}",
    rf"{DAY}[-/ ]?{NAME},?[-/ ]?{ANY_YEAR}",
    rf"{NAME}[-/ ]{DAY},?[-/ ]{ANY_YEAR}",
)
MONTH_FORMS = (
    r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
    r"(?P<m>\d\d?)/(?P<y>(?:19|20)\d\d)",
    rf"{NAME}[-/ ](?P<y>\d{{4}})",
)
COMPACT = r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"


@dataclass(frozen=True)
class Dates:
    years: Floats
    """NaN where the text is not a date."""
    order: DateOrder | None = None
    """How texts such as 01/02/2026 were read, if there are any."""
    doubt: int | None = None
    """The position of such a text, if all the texts make sense in either order."""
    remark: str = ""


def read_dates(texts: "pd.Series[str]", order: DateOrder | None) -> Dates:
    """Read one column's distinct texts, all in one order: the one that fits more of them."""
    positions, days = _without_times(texts).factorize()
    parts = [_parts(text) for text in days]
    orders: tuple[DateOrder, ...] = get_args(DateOrder)
    readings = {way: np.array([_years(own, way) for own in parts])[positions] for way in orders}
    unread = {way: np.isnan(years) for way, years in readings.items()}
    best = order or min(orders[:2], key=lambda way: unread[way].sum())
    differ = (readings["dmy"] != readings["mdy"]) & ~(unread["dmy"] & unread["mdy"])
    has_order = bool(differ.any())
    # Most short dates also fit year first. That is likely only if the first part varies least.
    firsts, lasts = ({own[key] for own in parts if "first" in own} for key in ("first", "y"))
    rivals = [way for way in orders if way != best and (way != "ymd" or len(firsts) < len(lasts))]
    is_open = has_order and not order and any((unread[way] <= unread[best]).all() for way in rivals)
    years, doubt = readings[best], int(differ.argmax()) if is_open else None
    remarks = {
        f"the {PARTS[best[0]]} is read first": has_order,
        f"years of two digits are read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}": any(
            len(own.get("y", "")) == 2 for own in parts
        ),
    }
    remark = " and ".join(text for text, holds in remarks.items() if holds)
    return Dates(years, best if has_order else None, doubt, remark)


def look_like_days(texts: "pd.Series[str]") -> Bools:
    """The texts that are laid out as a day is. One such as 1.2.30 is taken for a code."""
    days = _without_times(texts)
    return _fit(days, FORMS) & ~found_in(days, r"^(\d[-.]\d+|\d+[-.]\d)[-.]\d\d$")


def look_like_months(texts: "pd.Series[str]") -> Bools:
    return _fit(texts.str.lower(), MONTH_FORMS)


def as_years(day: date) -> float:
    return EPOCH.year + (day - EPOCH).days / YEAR


def as_date(years: float) -> date:
    return EPOCH + timedelta(round((years - EPOCH.year) * YEAR))


def period_label(day: date, every: Period) -> str:
    """The name of the period that holds a day. Names sort in time order; weeks are ISO's."""
    week = day.isocalendar()
    return {
        "day": day.isoformat(),
        "week": f"{week.year:04}-W{week.week:02}",
        "month": f"{day.year:04}-{day.month:02}",
        "quarter": f"{day.year:04}-Q{(day.month + 2) // 3}",
        "year": f"{day.year:04}",
    }[every]


def period_start(label: str) -> date | None:
    """The first day of the period that `period_label` so names, if it names one so."""
    if found := re.fullmatch(r"(\d{4})(?:-W(\d\d)|-Q([1-4])|-(\d\d)(?:-(\d\d))?)?", label):
        year, week, quarter, month, day = (int(part or 0) for part in found.groups())
        with suppress(ValueError):
            if week:
                return date.fromisocalendar(year, week, 1)
            return date(year, 3 * quarter - 2 if quarter else month or 1, day or 1)
    return None


def _without_times(texts: "pd.Series[str]") -> "pd.Series[str]":
    texts = texts.str.lower().str.replace("[\\s\u00a0\u202f]+", " ", regex=True)
    return texts.str.replace(f"{WEEKDAY}|{TIME}", "", regex=True)


def _fit(texts: "pd.Series[str]", forms: tuple[str, ...]) -> Bools:
    return found_in(texts, re.sub(r"\?P<\w+>", "?:", f"^(?:{'|'.join(forms)})$"))


def _parts(text: str) -> dict[str, str]:
    matches = (re.fullmatch(form, text) for form in (*FORMS, *MONTH_FORMS, COMPACT))
    return next((match.groupdict() for match in matches if match), {})


def _years(parts: dict[str, str], order: str) -> float:
    if not parts:
        return np.nan
    if "first" in parts:
        parts = dict(zip(order, (parts["first"], parts["second"], parts["y"]), strict=True))
    year, month = int(parts["y"]), parts["m"]
    if len(parts["y"]) <= 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    named = (number for number, name in enumerate(MONTHS, 1) if name.startswith(month))
    number = int(month) if month.isdigit() else next(named, 0)
    try:
        return as_years(date(year, number, int(parts.get("d", 1))))
    except ValueError:
        return np.nan
