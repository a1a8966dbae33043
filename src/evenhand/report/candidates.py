"""What a reader must weigh before choosing a decision for its ratio: its catches and its cost."""

from collections.abc import Iterator, Sequence
from math import isclose

from evenhand.model.measure import Measure
from evenhand.report.claims import at_least, known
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


def catches(view: View, name: str) -> Iterator[str]:
    """Each as a clause."""
    if columns := view.subjects[name].reads:
        yield f"it reads {series(columns)} to decide, which the law forbids in many settings"
    for measures, clause in CLOSER_GAPS.items():
        rows: list[Measure] = [
            row for m in measures for a in view.protected for row in view.by_group(name, m, a)
        ]
        if shown := [*filter(view.is_significant, rows)]:
            yield clause.format(worse_off_first(view, max(shown, key=at_least)))
    if (rate := view.row(name, "selection_rate").estimate) < 1 - NEARLY_ALL:
        yield f"it selects only {PERCENT(rate)} of people"


def the_catch(view: View, name: str, most: int = 4) -> str:
    found = list(catches(view, name))[:most]
    return f"The {'catches' if found[1:] else 'catch'}: {'; '.join(found)}." if found else ""


def cost(view: View, name: str, rivals: Sequence[str]) -> str:
    """A decision's accuracy, against the best of the rivals that were measured on its people."""
    if not known(own := view.row(name, "accuracy")):
        return ""
    alike = (r for r in rivals if view.subjects[r].held_out == view.subjects[name].held_out)
    top = max(filter(known, (view.row(r, "accuracy") for r in alike)), key=lambda row: row.estimate)
    paired = view.row(name, "improvement:accuracy")
    change = f": the mitigation changes it by {POINTS.phrase(paired)}" if paired.high < 0 else ""
    if top.estimate == own.estimate:
        return f"Its accuracy is {PERCENT.phrase(own)}{change}."
    behind = f"Its accuracy is {PERCENT(own.estimate)}"
    loss = f"{POINTS.size(top.estimate - own.estimate)} against {top.subject}"
    if own.high < top.low or (change and isclose(paired.estimate, own.estimate - top.estimate)):
        return f"{behind}: a cost of {loss}."
    return f"{behind}: down {loss}, though their intervals overlap."
