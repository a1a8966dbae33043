"""What an interval supports. Every verdict in the report is one of these.

A comparison with NaN is false, so a row with no estimate or no interval supports nothing.
"""

from collections.abc import Iterable
from math import inf, isnan
from typing import Literal

from evenhand.model.catalogue import FOUR_FIFTHS
from evenhand.model.intervals import Z, critical
from evenhand.model.measure import Measure

Tone = Literal["bad", "unsure", "good", "plain"]
Screen = Literal["below", "unclear", "clears", ""]
SCREEN_TONES: dict[Screen, Tone] = {
    "below": "bad",
    "unclear": "unsure",
    "clears": "good",
    "": "plain",
}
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


def one_of(row: Measure, comparisons: int) -> Measure:
    """The interval of a row that was picked from several, widened by Bonferroni's rule."""
    stretch = critical(comparisons) / Z
    low, high = (row.estimate + (end - row.estimate) * stretch for end in (row.low, row.high))
    return row._replace(low=low, high=high)


def clearest(rows: Iterable[Measure]) -> Measure:
    """The row whose interval lies farthest from zero or, if all hold zero, comes nearest to not."""
    return max(rows, key=clearance)


def clearance(row: Measure) -> float:
    return max(row.low, -row.high) if row.low <= row.high else -inf


def screen(impact_ratio: Measure) -> Screen:
    """Where the interval lies against four fifths."""
    if not known(impact_ratio):
        return ""
    if impact_ratio.high < FOUR_FIFTHS:
        return "below"
    return "clears" if impact_ratio.low >= FOUR_FIFTHS else "unclear"


def near_parity(ratio: Measure) -> bool:
    """Whether each of two rates is shown to be at least four fifths of the other."""
    return ratio.low >= FOUR_FIFTHS and ratio.high <= 1 / FOUR_FIFTHS


def far_from_parity(ratio: Measure) -> bool:
    return ratio.high < FOUR_FIFTHS or ratio.low > 1 / FOUR_FIFTHS
