"""The gaps within segments: pooled, and one by one."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from math import nan

from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Cell, Column, Part, Picture, Table, figures, plotted
from evenhand.report.charts.scatter import SERIES, Axis, Point, scatter
from evenhand.report.claims import known
from evenhand.report.names import labelled
from evenhand.report.sections.layout import (
    clearest_first,
    group_names,
    lead_first,
    of_whom,
    other_subjects,
    p_values,
    some_segments,
)
from evenhand.report.units import COUNT, RATIO, TENTHS, series
from evenhand.report.view import View
from evenhand.tables.dates import period_start

MOST_LINES = 4


def segments(view: View) -> Part:
    if not view.segments:
        return Part("")
    blocks = [*lead_first(view, _tables), other_subjects(view, _tables, view.protected)]
    title = f"Is there a gap within each {series(view.study.data.segment_nouns)}?"
    return Part(title, blocks, summary=f"For {view.introduce(view.lead)}.")


def _tables(view: View, subject: str, attribute: str) -> Iterator[Block]:
    yield _pooled(view, subject, attribute)
    yield from _trend(view, subject, attribute)
    yield _each(view, subject, attribute)


def _pooled(view: View, subject: str, attribute: str) -> Table:
    pooled = view.by_group(subject, "pooled_gap", attribute)
    unit, hint = view.difference(subject), view.difference_name(subject)

    every = view.by_segment(subject, "parity_difference", attribute)
    missing = sum(not known(gap) for gap in every)
    note = (
        f"This also counts the {missing:,} of {len(every):,} comparisons within a segment that "
        "have no figures of their own: they are too small, or withheld to protect a small group."
    )

    def of(measure: str) -> list[Measure]:
        return [view.beside(row, measure) for row in pooled]

    return Table(
        f"The gap{of_whom(view, subject)} within segments, by {attribute}",
        f"Each group against {view.reference(attribute)}. The gap within segments averages the "
        "segments' own gaps, so the mix of segments cannot make or hide it. "
        "A small last p-value says that the segments differ. The method is Mantel and Haenszel's.",
        [
            group_names(view, pooled),
            figures("Gap over everyone", of("parity_difference"), unit, hint),
            plotted("Gap within segments", pooled, unit, hint=hint),
            figures("Odds ratio", of("pooled_odds_ratio"), RATIO, "within segments"),
            p_values("Chance", pooled),
            p_values("Segments alike", of("heterogeneity")),
        ],
        [note] * bool(missing),
        about=("pooled", subject, attribute),
        leading=clearest_first(view, pooled),
    )


def _trend(view: View, subject: str, attribute: str) -> Iterator[Picture]:
    """The gaps over time, if the segments are periods: those shown, then the largest groups'."""
    by, *others = view.study.data.segments
    starts = {label: day.toordinal() for label in view.segments if (day := period_start(label))}
    are_codes = not by.every and any(map(str.isdigit, starts))
    if others or are_codes or len(starts) < len(view.segments):
        return
    gaps = [*filter(known, view.by_segment(subject, "parity_difference", attribute))]
    if len({gap.segment for gap in gaps}) < 2:
        return
    sizes = {g.group: view.row(subject, "people", attribute, g.group).estimate for g in gaps}
    shown = {g for g in sizes if view.is_significant(view.row(subject, "pooled_gap", attribute, g))}
    drawn = sorted(sizes, key=lambda group: (group not in shown, -sizes[group]))[:MOST_LINES]
    days = sorted(starts.values())
    nudge = min((days[-1] - days[0]) / 120, *((b - a) / 8 for a, b in pairwise(days)))

    def point(gap: Measure) -> Point:
        """Each group is set a little apart, so that its whiskers can be seen."""
        place = drawn.index(gap.group)
        day = starts[gap.segment] + nudge * (place - (len(drawn) - 1) / 2)
        value, low, high = map(view.difference(subject).shown, gap.interval)
        return Point(gap.group, (day, nan, nan), (value, low, high), SERIES[place])

    points = sorted((point(gap) for gap in gaps if gap.group in drawn), key=lambda p: p.x[0])
    x = Axis(by.column, ticks={day: label for label, day in sorted(starts.items())})
    y = Axis(f"Gap, {view.difference_name(subject)}", view.difference(subject), [0])
    left_out = f"Not drawn: {series(group for group in sizes if group not in drawn)}."
    yield Picture(
        f"The gap over time, by {attribute}",
        f"Each group against {view.reference(attribute)}. Whiskers are 95% intervals. A period "
        "with too few people has no point.",
        partial(scatter, points, x, y, joined=True),
        notes=[left_out] * (len(sizes) > len(drawn)),
    )


def _each(view: View, subject: str, attribute: str) -> Table:
    """In the segments' order; of very many, those that chance is least likely to explain."""
    every = view.by_segment(subject, "parity_difference", attribute)
    gaps, shown, notes = some_segments(view, [*filter(known, every)])
    rate, level = view.rate(subject), view.level(subject)

    def label(gap: Measure) -> Cell:
        flags = {"gap shown": view.is_significant(gap), "gap of 5% or more": gap.has("wide_gap")}
        people = f"{labelled(gap.group, attribute)}, {COUNT(view.people(gap))} of "
        people += COUNT(view.row(subject, "people", segment=gap.segment).estimate) + " people"
        return Cell(gap.segment, people, flags=tuple(flag for flag, on in flags.items() if on))

    def of(measure: str) -> list[Measure]:
        return [view.beside(gap, measure) for gap in gaps]

    return Table(
        f"The gap{of_whom(view, subject)} in each segment, by {attribute}",
        f"Each group against {view.reference(attribute)}, the reference. "
        "“Gap shown” allows for the number of segments."
        + " The shortfall is how many more of the group would be selected at the segment's rate."
        * (subject in view.chances),
        [
            Column("Segment", list(map(label, gaps))),
            figures("Group", of(rate), level, view.rate_name(subject)),
            figures(
                "Reference",
                [view.beside(gap, rate, group=gap.versus) for gap in gaps],
                level,
                view.rate_name(subject),
            ),
            plotted(
                "Gap",
                [gap._replace(flags=()) for gap in gaps],
                view.difference(subject),
                hint=view.difference_name(subject),
            ),
            figures("Ratio", of("disparate_impact"), RATIO),
            figures("Shortfall", of("shortfall"), TENTHS, "people"),
            p_values("Chance", gaps),
        ],
        notes,
        ("segments", subject, attribute),
        shown + [i for i, gap in enumerate(gaps) if gap.has("wide_gap") and i not in shown],
    )
