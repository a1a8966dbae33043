"""What an interval supports. Every verdict in the report is one of these.

A comparison with NaN is false, so a row with no estimate or no interval supports nothing.
"""

from collections.abc import Iterable
from math import inf, isnan
from typing import Literal

from evenhand.model.catalogue import CATALOGUE, FOUR_FIFTHS
from evenhand.model.intervals import Interval, widened
from evenhand.model.measure import Measure
from evenhand.results.spanning import SPANS, estimates_of, spans

Tone = Literal["bad", "unsure", "good", "plain"]
NOISE = 1e-9


def known(row: Measure) -> bool:
    return not isnan(row.estimate)


def direction(row: Measure) -> int:
    """+1 or −1 if the whole interval lies on that side of zero, and otherwise 0."""
    return int(row.low > NOISE) - int(row.high < -NOISE)


def at_least(row: Measure) -> float:
    """The least size that the interval allows."""
    return min(abs(row.low), abs(row.high)) if direction(row) else 0.0


def at_most(row: Measure) -> float:
    """The greatest size that the interval allows."""
    return max(abs(row.low), abs(row.high)) if row.low <= row.high else inf


def one_of(row: Measure, comparisons: float) -> Measure:
    """The interval of a row that was picked from several, widened by Bonferroni's rule."""
    return row._replace(**widened(row.interval, comparisons)._asdict())


def clearest(rows: Iterable[Measure]) -> Measure:
    """The row whose interval lies farthest from zero or, if all hold zero, comes nearest to not."""
    return max(rows, key=clearance)


def clearance(row: Measure) -> float:
    return max(row.low, -row.high) if row.low <= row.high else -inf


def screen(impact_ratio: Measure) -> Literal["below", "clears", "unclear", ""]:
    """The four-fifths screen, which is about the observed ratio. Chance is a second question."""
    if not known(impact_ratio):
        return ""
    below = [own.estimate < FOUR_FIFTHS - NOISE for own in estimates_of(impact_ratio)]
    return "below" if all(below) else "unclear" if any(below) else "clears"


def seen_from(group: str, row: Measure) -> Measure:
    """A gap or a ratio between two groups, as this one's against the other's."""
    if row.group == group:
        return row
    is_ratio = CATALOGUE[row.measure].unit == "ratio"

    def turned(own: Interval) -> Interval:
        estimate, high, low = ((1 / end if end else inf) if is_ratio else -end for end in own)
        return Interval(estimate, low, high)

    flags = tuple(
        spans(*map(turned, estimates_of(row))) if flag.kind == SPANS else flag for flag in row.flags
    )
    ends = turned(row.interval)._asdict()
    return row._replace(**ends, group=row.versus, versus=row.group, flags=flags)
