"""The measures as a table, and the forms in which spreadsheets and DVC read it."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from math import exp, isfinite, nan
from typing import Any

import numpy as np
import pandas as pd

from evenhand.adjusted.regression import INTERCEPT, Coefficient
from evenhand.model.catalogue import CATALOGUE
from evenhand.model.measure import Measure
from evenhand.results.measuring import Measured
from evenhand.results.notes import in_words, note_of
from evenhand.runtime.process import collector_paused

COLUMNS: tuple[str, ...] = (
    "subject",
    "attribute",
    "group",
    "measure",
    "estimate",
    "low",
    "high",
    "note",
)
COLUMNS += ("segment", "versus", "p_value")
NUMBERS = ["estimate", "low", "high", "p_value"]
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@collector_paused()
def as_frame(rows: Iterable[Measure]) -> pd.DataFrame:
    """Twelve digits are kept, so that a file and a frame hold the very same numbers."""
    rows, fields = list(rows), Measure._fields
    cells = np.fromiter(chain.from_iterable(rows), object).reshape(-1, len(fields))
    columns = dict(zip(fields, cells.T, strict=True))
    worded = (columns[name] for name in ("measure", "versus", "note", "flags", "reason"))
    notes: dict[object, str] = {}  # most rows share theirs with many others
    columns["note"] = np.array(
        [
            notes[key] if key in notes else notes.setdefault(key, _note(row))
            for key, row in zip(zip(*worded, strict=True), rows, strict=True)
        ],
        object,
    )
    frame = pd.DataFrame(
        {n: columns[n].astype(float) if n in NUMBERS else columns[n] for n in COLUMNS}
    )
    frame[NUMBERS] = frame[NUMBERS].apply(_each_distinct, args=(_rounded,))
    return frame


def _rounded(number: float) -> float:
    return float(f"{number:.12g}") + 0.0


def _each_distinct(column: "pd.Series[Any]", change: Callable[[Any], Any]) -> "pd.Series[Any]":
    """Change each value that is not blank, at the cost of the distinct ones."""
    positions, values = column.factorize()
    changed = pd.Series([*map(change, values.tolist()), nan])
    return changed.take(positions).set_axis(column.index)


def _note(row: Measure) -> str:
    """The comparator, unlike the reference, is not in the settings, so the note names it."""
    entry = CATALOGUE.get(row.measure)
    named = entry and entry.versus == "comparator" and not row.reason
    return note_of(row._replace(note=f"against {row.versus}") if named else row)


def coefficient_table(measured: Measured) -> pd.DataFrame:
    """Every regression's coefficients, each also as an odds ratio or a percentage if it is one."""
    rows = []
    for (name, attribute), table in measured.adjusted.coefficients.items():
        subject = measured.subjects[name]
        for own in table:
            ratio = exp(own.estimate) if own.term != INTERCEPT and not own.estimate > 700 else nan
            odds = ratio if subject.scale == "chance" else nan
            percent = 100 * (ratio - 1) if subject.log else nan
            rows.append(
                (name, attribute, *own[:-1], odds, percent, own.reason and in_words(own.reason))
            )
    names = ["subject", "attribute", *Coefficient._fields[:-1], "odds_ratio", "percent", "note"]
    return pd.DataFrame(rows, columns=names)


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def from_text_cell(cell: str) -> str:
    """Undo `as_text_cell`."""
    return cell[1:] if as_text_cell(cell[1:]) == cell else cell


def as_csv(frame: pd.DataFrame) -> str:
    """Any table as CSV in which users' text stays text."""
    safe = frame.rename(columns=lambda name: as_text_cell(str(name)))
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = _each_distinct(safe[name].map(str, na_action="ignore"), as_text_cell)
    return safe.to_csv(index=False, float_format="%.12g", lineterminator="\n")


def as_metrics(frame: pd.DataFrame) -> dict[str, Any]:
    """The headline estimates, nested as subject, measure and `attribute=group`."""
    metrics: dict[str, Any] = {}
    headlines = [name for name, entry in CATALOGUE.items() if entry.headline]
    for row in _records(frame[frame.measure.isin(headlines) & (frame.segment == "")]):
        if isfinite(row["estimate"]) and not (row["measure"] == "accuracy" and row["attribute"]):
            of_subject, value = metrics.setdefault(row["subject"], {}), round(row["estimate"], 6)
            if row["attribute"]:
                of_subject.setdefault(row["measure"], {})[_who(row)] = value
            else:
                of_subject[row["measure"]] = value
    return metrics


def plot_data(frame: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """The points of the plots in `dvc.yaml`. DVC refuses a plot with none, so one is blank."""
    rows = _records(frame[frame.segment == ""].dropna(subset="estimate"))
    accuracy = {
        row["subject"]: row["estimate"]
        for row in rows
        if row["measure"] == "accuracy" and not row["attribute"]
    }
    tradeoff = [
        {"comparison": _name(r), "disparate_impact": r["estimate"], "accuracy": accuracy[subject]}
        for r in rows
        if r["measure"] == "disparate_impact" and (subject := r["subject"]) in accuracy
    ]
    gaps = [
        {"comparison": _name(row), "parity_difference": row["estimate"]}
        for row in rows
        if row["measure"] == "parity_difference"
    ]
    effects = [
        {"effect": f"{_name(row)}, {row['measure']}", "estimate": row["estimate"]}
        for row in rows
        if row["measure"] in ("total_direct_effect", "explained_effect", "proxy_effect")
    ]
    return {
        "tradeoff": tradeoff or [{"disparate_impact": None, "accuracy": None}],
        "gaps": gaps or [{"comparison": "none", "parity_difference": None}],
        "effects": effects or [{"effect": "none", "estimate": None}],
    }


def _records(frame: pd.DataFrame) -> list[Any]:
    return frame.to_dict("records")


def _who(row: Any) -> str:
    return f"{row['attribute']}={row['group']}"


def _name(row: Any) -> str:
    return f"{row['subject']}, {_who(row)}"
