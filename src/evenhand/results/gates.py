"""Judge each gate on the intervals of the rows that it covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, isnan
from typing import Literal, NamedTuple

import numpy as np

from evenhand.groups.intervals import Intervals, difference, ratio
from evenhand.model.catalogue import definition_of
from evenhand.model.comparators import FEWEST_TO_JUDGE
from evenhand.model.errors import StudyError, unknown
from evenhand.model.intervals import widened
from evenhand.model.measure import Fact, Measure
from evenhand.model.subject import Better
from evenhand.results.notes import note_of
from evenhand.results.spanning import SPANS, spanning
from evenhand.results.withholding import SMALL, as_measured
from evenhand.study.gates import Gate
from evenhand.tables.spelling import matching

RowStatus = Literal["not judged", "pass", "inconclusive", "unestimated", "fail"]
WORST_LAST: tuple[RowStatus, ...] = ("not judged", "pass", "inconclusive", "unestimated", "fail")
SHOWN = 3


@dataclass(frozen=True)
class Verdict:
    gate: str
    status: Literal["pass", "inconclusive", "fail"]
    passed: bool
    """Whether the study may go on: a pass, or an inconclusive interval that the gate allows."""
    rule: str
    reason: str
    not_judged: tuple[str, ...] = ()
    """The groups that are too small to be shown to pass or to fail."""


class Assessment(NamedTuple):
    """The facts behind a verdict."""

    status: RowStatus
    decisive: Sequence[Measure] = ()
    """The rows that have that status."""
    too_small: Sequence[Measure] = ()
    """The count of people of each group that could not be judged."""
    mistake: str = ""
    """Why the gate covers no row."""


def assess(gate: Gate, rows: Iterable[Measure], better: Better | None, log: bool) -> Assessment:
    """`better` is the direction of the gate's subject, and `log` whether its values are logs."""
    published = [row for row in rows if row.subject == gate.subject]
    own = GateRows(gate, spanning(map(as_measured, published)), better, log)
    try:
        covered, watched = own.covered()
    except StudyError as error:
        return Assessment("fail", mistake=str(error))
    statuses = [(row, own.status(row)) for row in covered]
    tests = sum(not isnan(row.estimate) for row in watched)
    statuses += [(row, "fail") for row in watched if own.status(row, tests) == "fail"]
    worst = max((status for _, status in statuses), key=WORST_LAST.index)
    of_groups = {status for row, status in statuses if row.group}
    worst = "not judged" if worst == "pass" and of_groups == {"not judged"} else worst
    too_small = [
        row._replace(measure="people", estimate=own.size(row))
        for row, status in statuses
        if status == "not judged" and own.size(row) < FEWEST_TO_JUDGE
    ]
    withheld = {as_measured(row): row for row in published if row.reason}
    decisive = [
        withheld.get(row) or own.as_judged(row)
        for row, status in statuses
        if status == worst != "not judged"
    ]
    return Assessment(worst, decisive, too_small)


def judge(
    name: str,
    gate: Gate,
    rows: Iterable[Measure],
    better: Better | None = "higher",
    log: bool = False,
) -> Verdict:
    found = assess(gate, rows, better, log)
    bounds = [f"{word} {b:.12g}" for word, b in (("≥", gate.min), ("≤", gate.max)) if b is not None]
    rule = f"{gate.measure} of {gate.subject} {' and '.join(bounds)}"
    reason, skipped = _reason(found), tuple(map(_with_size, found.too_small))
    if found.status == "pass" or found.status == "fail":
        return Verdict(name, found.status, found.status == "pass", rule, reason, skipped)
    allowed = gate.allow_inconclusive and found.status != "unestimated"
    return Verdict(name, "inconclusive", allowed, rule, reason, skipped)


def _reason(found: Assessment) -> str:
    """What decided a gate."""

    def describe(row: Measure) -> str:
        if isnan(row.estimate):
            what = "no estimate" if as_measured(row) is row else "not shown"
            return f"{_who(row)}: {what} ({note_of(row)})"
        behind = (
            f", which puts {row.versus} at {1 / row.estimate:.2f}" if row.has("mirrored") else ""
        )
        return f"{_who(row)}: {_with_interval(row)}{behind}"

    reason = found.mistake or _some([*map(describe, found.decisive)]) or "no group could be judged"
    skipped = _some([*map(_with_size, found.too_small)])
    return f"{reason}. Too small to judge: {skipped}" if skipped else reason


class GateRows:
    """One subject's rows, as a gate sees them."""

    def __init__(
        self, gate: Gate, rows: Sequence[Measure], better: Better | None, log: bool
    ) -> None:
        self.log = log
        self.gate, self.rows, self.entry = gate, rows, definition_of(gate.measure)
        bad = self.entry and self.entry.bad
        sides = {"higher": "low", "lower": "high", None: None}
        self.bad = sides[better] if bad == "worse" else bad
        self._groups: dict[tuple[str, str, str], dict[str, Measure]] = {}
        for row in rows:
            self._groups.setdefault((row.measure, row.segment, row.attribute), {})[row.group] = row

    def covered(self) -> tuple[list[Measure], list[Measure]]:
        """The rows that must pass, and those of other segments, which can only fail."""
        rows = list(self.rows)
        for field in ("measure", "attribute", "group"):
            if (wanted := getattr(self.gate, field)) is not None:
                wanted = _chosen(field, wanted, rows)
                rows = [row for row in rows if getattr(row, field) == wanted]
        if (segments := self.gate.segments) == "all":
            return rows, []
        if segments:
            wanted = {_chosen("segment", segment, rows) for segment in segments}
            return [row for row in rows if row.segment in wanted], []
        # What a segment's people or standard deviations come to says nothing of the whole's bound.
        compares = self.entry and self.entry.versus and self.entry.unit != "number"
        return [r for r in rows if not r.segment], [r for r in rows if r.segment and compares]

    def size(self, row: Measure, group: str | None = None) -> float:
        people = self._people(row).get(row.group if group is None else group)
        return people.estimate if people else inf

    def status(self, row: Measure, comparisons: int = 1) -> RowStatus:
        least, most = self.bounds(row)
        exact = isnan(row.low) and isnan(row.high)  # a check's value with no interval
        _, low, high = (row.estimate,) * 3 if exact else widened(row.interval, comparisons)
        is_count = self.entry and self.entry.unit == "count"
        small = bool(row.group) and not is_count and self.size(row) < FEWEST_TO_JUDGE
        # A small group that is better off fails no gate, unless it leaves the reference behind.
        excused = self.bad if small and not self._is_mirrored(row, for_reference=True) else None
        if (high < least and excused != "high") or (low > most and excused != "low"):
            return "fail"
        if self.entry and self.entry.versus == "comparator" and not isnan(row.estimate):
            if not (ends := self._against_large_groups(row)):
                return "not judged"
            low, high = (low, ends[1]) if self.bad == "high" else (ends[0], high)
        if least <= low and high <= most and not isnan(row.estimate):
            return "pass"
        if small or (row.reason and row.reason.kind == SMALL):
            return "not judged"
        if (
            row.versus
            and self.size(row, row.versus) < FEWEST_TO_JUDGE
            and row.measure != "impact_ratio"
        ):
            return "not judged"
        return "unestimated" if isnan(row.estimate) else "inconclusive"

    def bounds(self, row: Measure) -> tuple[float, float]:
        least = -inf if self.gate.min is None else self.gate.min
        most = inf if self.gate.max is None else self.gate.max
        return least, min(most, 1 / least) if self._is_mirrored(row) else most

    def as_judged(self, row: Measure) -> Measure:
        """The row, flagged if it is the inverse ratio that the lower bound catches."""
        caught = self._is_mirrored(row) and row.high * (self.gate.min or 0) > 1 < row.estimate
        return row._replace(flags=(Fact("mirrored"),)) if caught else row

    def _is_mirrored(self, row: Measure, for_reference: bool = False) -> bool:
        """Whether a lower bound on the ratio also bounds its inverse.

        It does where a high ratio harms the group itself. It also does for the sake of the
        reference, against a group that could be the comparator, unless the gate names a group.
        """
        if not (self.entry and self.entry.unit == "ratio" and 0 < (self.gate.min or 0) <= 1):
            return False
        people = self._people(row).get(row.group)
        protects = self.gate.group is None and bool(people and people.has("possible_comparator"))
        return protects or (self.bad == "high" and not for_reference)

    def _against_large_groups(self, row: Measure) -> tuple[float, float] | None:
        """The ends of an impact ratio against only those comparators that can be judged."""
        key = row.segment, row.attribute
        levels = self._groups.get(("selection_rate", *key)) or self._groups["mean", *key]
        rivals = [
            levels[group].interval
            for group, people in self._people(row).items()
            if people.has("possible_comparator")
            and people.estimate >= FEWEST_TO_JUDGE
            and group != row.group
        ]
        if not rivals:
            return None
        if row.has(SPANS):  # its groups' rates are not independent
            return row.low, row.high
        own, others = (Intervals(*np.array(i).T) for i in ([levels[row.group].interval], rivals))
        with np.errstate(all="ignore"):
            ratios = ratio(own, others._replace(estimate=others.estimate.clip(1e-300)))
            ratios = Intervals(*np.exp(difference(own, others))) if self.log else ratios
        return max(row.low, ratios.low.min()), min(row.high, ratios.high.max())

    def _people(self, row: Measure) -> dict[str, Measure]:
        return self._groups.get(("people", row.segment, row.attribute), {})


def _chosen(field: str, wanted: str, rows: Iterable[Measure]) -> str:
    """The label that a gate's setting refers to. Only a measure must be spelt exactly."""
    choices = dict.fromkeys(filter(None, (getattr(row, field) for row in rows)))
    found = wanted if wanted in choices else field != "measure" and matching(wanted, choices)
    if not found:
        raise StudyError(unknown(field, wanted, choices))
    return found


def _who(row: Measure) -> str:
    who = f"{row.attribute} = {row.group}" if row.group else row.attribute or "everyone"
    return f"{who} in {row.segment}" if row.segment else who


def _with_size(people: Measure) -> str:
    return (
        f"{_who(people)} ({people.estimate:,.0f} {'person' if people.estimate == 1 else 'people'})"
    )


def _with_interval(row: Measure) -> str:
    estimate, low, high = (f"{n:.4g}" if abs(n) < 1000 else f"{n:.0f}" for n in row.interval)
    return f"{estimate} [{low}, {high}]" if row.low < row.high else estimate


def _some(items: Sequence[str]) -> str:
    more = [f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else []
    return "; ".join([*items[:SHOWN], *more])
