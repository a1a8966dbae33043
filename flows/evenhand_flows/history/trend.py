"""A measure over time."""

from collections.abc import Mapping
from math import ceil, isfinite, nan

from evenhand import Point, StudyError, scatter_svg
from evenhand.host import unknown
from evenhand_flows.history.movement import NO_REFERENCE, MeasureKey, read_measures
from evenhand_flows.history.runs import History, RecordedRun

TICKS = 6


def trend_svg(history: History, wanted: Mapping[str, str | None]) -> str:
    """A line for each subject and group, with 95% intervals. `wanted` narrows each column."""
    runs = [run for run in history.runs if not run.overrides]
    if not runs:
        raise StudyError("there is no recorded run without overrides. Make one with `evenhand run`")
    rows = [
        (position, key, value)
        for position, text in enumerate(history.measures(runs))
        for key, value in read_measures(text).items()
        if isfinite(value.estimate) and not key.segment
    ]
    for column, name in wanted.items():
        if name is not None:
            choices = dict.fromkeys(filter(None, (getattr(key, column) for _, key, _ in rows)))
            if name not in choices:
                raise StudyError(unknown(column, name, choices))
            rows = [row for row in rows if getattr(row[1], column) == name]
    points = [Point(_label(key, runs[at], runs[-1]), (at, nan, nan), v) for at, key, v in rows]
    style = "%d %b %H:%M" if (runs[-1].time - runs[0].time).days < TICKS else "%d %b %Y"
    ticked = range(0, len(runs), ceil(len(runs) / TICKS))
    ticks = {float(at): f"{runs[at].time:{style}}" for at in ticked}
    return scatter_svg(points, "Run (UTC)", str(wanted["measure"]), x_ticks=ticks, joined=True)


def _label(key: MeasureKey, run: RecordedRun, latest: RecordedRun) -> str:
    """The name of a row's line. A gap against an earlier reference group gets its own."""
    reference = run.references.get(key.attribute)
    rebased = reference != latest.references.get(key.attribute, reference)
    against = f" against {reference}" if rebased and key.measure not in NO_REFERENCE else ""
    return f"{key.subject}, {key.who}{against}"
