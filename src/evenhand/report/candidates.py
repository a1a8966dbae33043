"""What a reader must weigh before choosing a decision for its ratio: its catches and its cost."""

from collections.abc import Iterator, Sequence
from math import isclose

from evenhand.model.measure import Measure
from evenhand.report.claims import at_least, direction, known
from evenhand.report.effects import DIRECT, worse_off_first
from evenhand.report.standing import NEARLY_ALL
from evenhand.report.units import PERCENT, POINTS, series
from evenhand.report.view import View

CLOSER_GAPS = {
    (DIRECT, "adjusted_gap"): "among like people its rate is {}",
    ("equal_opportunity_difference",): "among people with the favourable outcome its rate is {}",
    ("proxy_effect",): "by way of proxies its rate is {}",
}
"""The gaps that equal rates can leave. Of the measures in one key, the largest is told."""
UNLIKE, MOVED = 0.02, 0.05
"""Differences in the share selected: between rivals, and made by a mitigation."""


def catches(view: View, name: str) -> Iterator[str]:
    """Each as a clause."""
    if columns := view.subjects[name].reads:
        yield f"it reads {series(columns)} to decide, which the law forbids in many settings"
    rate = view.row(name, "selection_rate").estimate
    moved = view.row(name, "share_gained").estimate - view.row(name, "share_lost").estimate
    if abs(moved) >= MOVED:
        yield f"it selects {PERCENT(rate)} of people, against {PERCENT(rate - moved)} unadjusted"
    elif rate < 1 - NEARLY_ALL:
        yield f"it selects only {PERCENT(rate)} of people"
    for measures, clause in CLOSER_GAPS.items():
        rows: list[Measure] = [
            row for m in measures for a in view.protected for row in view.by_group(name, m, a)
        ]
        if shown := [*filter(view.is_significant, rows)]:
            yield clause.format(worse_off_first(view, max(shown, key=at_least)))


def the_catch(view: View, name: str, most: int | None = None) -> str:
    found = list(catches(view, name))[:most]
    return f"The {'catches' if found[1:] else 'catch'}: {'; '.join(found)}." if found else ""


def cost(view: View, name: str, rivals: Sequence[str]) -> str:
    """What a decision's mitigation costs in accuracy, and how it stands to the best rival."""
    if not known(own := view.row(name, "accuracy")):
        return ""
    alike = (r for r in rivals if view.subjects[r].held_out == view.subjects[name].held_out)
    top = max(filter(known, (view.row(r, "accuracy") for r in alike)), key=lambda row: row.estimate)
    stated, behind = f"Its accuracy is {PERCENT(own.estimate)}", top.estimate - own.estimate
    if known(paired := view.row(name, "improvement:accuracy")):
        lost = (
            f"a cost of {POINTS.size(paired.estimate)}"
            if direction(paired) < 0
            else "no loss is shown"
        )
        is_another = own.high < top.low and not isclose(behind, -paired.estimate)
        best = f" The most accurate rival, {top.subject}, has {PERCENT(top.estimate)}."
        return f"{stated}: {lost} against the same decision unadjusted." + best * is_another
    if not behind:
        return f"Its accuracy is {PERCENT.phrase(own)}."
    loss = f"{POINTS.size(behind)} against {top.subject}"
    if own.high < top.low:
        return f"{stated}: a cost of {loss}."
    return f"{stated}: down {loss}, which may be chance."


def at_other_rates(view: View, name: str, rivals: Sequence[str]) -> list[Measure]:
    """The rivals' selection rates that are shown to differ from its own by two points or more."""
    own, *others = (view.row(rival, "selection_rate") for rival in (name, *rivals))
    apart = (row for row in others if max(row.low - own.high, own.low - row.high) > 0)
    return [row for row in apart if abs(row.estimate - own.estimate) >= UNLIKE]
