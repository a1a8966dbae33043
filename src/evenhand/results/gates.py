"""Judge each gate on the intervals of the rows that it covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, isnan
from typing import Literal

from evenhand.model.errors import unknown
from evenhand.model.measure import Measure
from evenhand.results.notes import note_of
from evenhand.study.gates import Gate
from evenhand.tables.spelling import matching

GateStatus = Literal["pass", "inconclusive", "unestimated", "fail"]
WORST_LAST: tuple[GateStatus, ...] = ("pass", "inconclusive", "unestimated", "fail")
SHOWN = 3


@dataclass(frozen=True)
class Verdict:
    gate: str
    status: Literal["pass", "inconclusive", "fail"]
    passed: bool
    """Whether the study may go on: a pass, or an inconclusive interval that the gate allows."""
    rule: str
    reason: str


def judge(name: str, gate: Gate, rows: Iterable[Measure]) -> Verdict:
    bounds = [f"{word} {b:g}" for word, b in (("≥", gate.min), ("≤", gate.max)) if b is not None]
    rule = f"{gate.measure} of {gate.subject} {' and '.join(bounds)}"
    covered = [row for row in rows if row.subject == gate.subject]
    covered += _zero_counts(gate.measure, covered)
    for field in ("measure", "attribute", "group"):
        if (wanted := getattr(gate, field)) is not None:
            choices = dict.fromkeys(filter(None, (getattr(row, field) for row in covered)))
            if field != "measure" and wanted not in choices:
                wanted = matching(wanted, choices) or wanted
            covered = [row for row in covered if getattr(row, field) == wanted]
            if not covered:
                return Verdict(name, "fail", False, rule, unknown(field, wanted, choices))
    worst = max((_status(gate, row) for row in covered), key=WORST_LAST.index)
    reason = _describe([row for row in covered if _status(gate, row) == worst])
    passed = worst == "pass" or (worst == "inconclusive" and gate.allow_inconclusive)
    return Verdict(name, "inconclusive" if worst == "unestimated" else worst, passed, rule, reason)


def _zero_counts(measure: str, rows: Sequence[Measure]) -> list[Measure]:
    """The table omits a count of people left out when it is 0. A gate may still bound it."""
    if measure not in ("people_left_out", "people_unknown_group"):
        return []
    attributes = dict.fromkeys(row.attribute for row in rows if row.measure == "people")
    given = {row.attribute for row in rows if row.measure == measure}
    return [
        Measure.exact(measure, 0, attribute=attribute)
        for attribute in attributes
        if attribute not in given and bool(attribute) == (measure == "people_unknown_group")
    ]


def _status(gate: Gate, row: Measure) -> GateStatus:
    least = -inf if gate.min is None else gate.min
    most = inf if gate.max is None else gate.max
    if row.high < least or row.low > most:
        return "fail"
    if isnan(row.estimate):
        return "unestimated"
    if isnan(row.low) and isnan(row.high):  # a check's exact value
        return "pass" if least <= row.estimate <= most else "fail"
    return "pass" if least <= row.low and row.high <= most else "inconclusive"


def _describe(rows: Sequence[Measure]) -> str:
    def one(row: Measure) -> str:
        who = f"{row.attribute} = {row.group}" if row.group else row.attribute or "everyone"
        if isnan(row.estimate):
            return f"{who}: no estimate ({note_of(row)})"
        interval = f" [{row.low:.4g}, {row.high:.4g}]" if row.low < row.high else ""
        return f"{who}: {row.estimate:.4g}{interval}"

    more = [f"and {len(rows) - SHOWN} more"] if len(rows) > SHOWN else []
    return "; ".join([*map(one, rows[:SHOWN]), *more])
