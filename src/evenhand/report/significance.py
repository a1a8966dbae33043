"""Which of a report's many tests are significant, with one chance in twenty of any false alarm.

A question is one measure of one subject by one attribute. Questions have equal weights, except that
the intersections together weigh half as much as one protected column. A question's weight is split
over its comparisons, and the weighted procedure of Holm (1979) passes the share of each significant
test on to the rest.

Once a group's gap is shown, the report is no longer one of true parity, and what is left of it
among like people is the next question. Each such question has the whole 5%, shared only among the
column's groups that have a gap.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import inf, isnan
from statistics import NormalDist

from evenhand.model.catalogue import ACCUSING, definition_of
from evenhand.model.intervals import Z
from evenhand.model.measure import Measure

ALPHA = 0.05
SHARES = {False: 0.8, True: 0.2}
"""Of ALPHA, by whether the subject is mitigated, so that adding a mitigation erases no finding.
Once the others show a gap, the mitigated subjects have all of it."""
FOLLOW_UPS = ("adjusted_gap", "total_direct_effect", "proxy_effect", "pooled_gap")
Question = tuple[str, str, str]
"""A subject, a measure and an attribute."""
SEGMENTS = {"parity_difference": "segments", "adjusted_gap": "adjusted segments"}
"""In place of a measure: whether any single segment has such a gap."""


class Significance:
    def __init__(
        self, rows: Sequence[Measure], protected: Collection[str], mitigated: Collection[str]
    ) -> None:
        tests: defaultdict[Question, list[float]] = defaultdict(list)
        seen = set()
        for row in rows:
            is_test = not row.low == row.high == 0  # a path that does not exist is exactly 0
            if is_test and (asked := question(row)) and not isnan(p := p_value(row)):
                comparison = asked, row.segment, frozenset((row.group, row.versus))
                tests[asked] += [] if comparison in seen else [p]
                seen.add(comparison)
        sizes = {asked: len(own) for asked, own in tests.items()} | _pairs(rows)
        segments = {
            asked: sorted(own) for asked, own in tests.items() if asked[1] in SEGMENTS.values()
        }
        for asked, own in segments.items():  # Simes' test of them all
            tests[asked], sizes[asked] = [min(_adjusted(own))], 1
        intersections = {asked[2] for asked in tests} - {*protected, ""}
        self._levels: dict[Question, float] = {}
        for is_mitigated in (False, True):
            is_parity = not any(min(tests[asked]) <= level for asked, level in self._levels.items())
            share = SHARES[is_mitigated] if is_parity else 1
            weights = {
                asked: 0.5 / len(intersections) if asked[2] in intersections else 1.0
                for asked in tests
                if (asked[0] in mitigated) == is_mitigated
            }
            each = {asked: weight / sizes[asked] for asked, weight in weights.items()}
            weighted = sorted((p / each[a], each[a]) for a in weights for p in tests[a])
            unit = _holm(weighted, sum(weights.values()), share * ALPHA)
            self._levels |= {asked: min(unit * weight, ALPHA) for asked, weight in each.items()}
        # Once some segment is known to have a gap, Benjamini and Hochberg's procedure says which.
        for asked, own in segments.items():
            found = [p for p, q in zip(own, _adjusted(own), strict=True) if q <= ALPHA]
            self._levels[asked] = max(found) if tests[asked][0] <= self._levels[asked] else 0.0
        self._with_gaps: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for row in rows:
            is_gap = row.measure == "parity_difference" and not row.segment
            if is_gap and row.attribute in protected and p_value(row) <= (self.level(row) or -1):
                self._with_gaps[row.subject, row.attribute].add(row.group)

    def level(self, row: Measure) -> float | None:
        """The p-value up to which this row is significant; None if it is not a test."""
        if not (asked := question(row)) or asked not in self._levels:
            return None
        with_gaps = self._with_gaps[row.subject, row.attribute] if asked[1] in FOLLOW_UPS else ()
        return max(self._levels[asked], ALPHA / len(with_gaps) if row.group in with_gaps else 0)


def question(row: Measure) -> Question | None:
    if row.segment:
        return (
            (row.subject, within, row.attribute) if (within := SEGMENTS.get(row.measure)) else None
        )
    if row.measure == "impact_ratio":  # it compares the same rates, in other pairs
        return row.subject, "parity_difference", row.attribute
    if row.measure in ACCUSING or is_check_test(row):
        return row.subject, row.measure, row.attribute
    return None


def is_check_test(row: Measure) -> bool:
    """A check plugin gives a test as a row whose name ends in `_p_value`."""
    return row.measure.endswith("_p_value") and not definition_of(row.measure)


def p_value(row: Measure) -> float:
    """The row's own; or else that of a normal estimate with the same interval."""
    if is_check_test(row):
        return row.estimate
    if not isnan(row.p_value) or row.measure == "impact_ratio":
        return row.p_value
    reach = row.high - row.estimate if row.estimate < 0 else row.estimate - row.low
    if abs(row.estimate) < 1e-9:
        return 1.0
    return 2 * NormalDist().cdf(-Z * abs(row.estimate) / reach if reach else -inf)


def _pairs(rows: Iterable[Measure]) -> dict[Question, int]:
    """Each group may be compared with the reference, and with any possible comparator."""
    groups: defaultdict[Question, set[str]] = defaultdict(set)
    bases: defaultdict[Question, set[str]] = defaultdict(set)
    for row in (row for row in rows if not row.segment):
        asked = row.subject, "parity_difference", row.attribute
        if row.measure in ("parity_difference", "impact_ratio") and not isnan(row.estimate):
            groups[asked] |= {row.group, row.versus}
            bases[asked].add(row.versus)
        elif row.has("possible_comparator"):
            bases[asked].add(row.group)
    counts = {asked: (len(own), len(bases[asked] & own)) for asked, own in groups.items()}
    return {asked: max(1, k * (n - k) + k * (k - 1) // 2) for asked, (n, k) in counts.items()}


def _holm(weighted: Sequence[tuple[float, float]], total: float, alpha: float) -> float:
    """The final level for a unit of weight. `weighted` is (p / weight, weight), in order."""
    for scaled, weight in weighted:
        if scaled > alpha / total or total - weight < 1e-9:
            break
        total -= weight
    return alpha / total if total else 0.0


def _adjusted(ascending: Sequence[float]) -> list[float]:
    return [p * len(ascending) / rank for rank, p in enumerate(ascending, 1)]
