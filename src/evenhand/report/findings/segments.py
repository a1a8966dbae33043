"""Does the gap hold within segments, and does pooling them hide one or make one?"""

from collections.abc import Iterator

from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import Tone, known, screen, seen_from
from evenhand.report.effects import worse_off_first
from evenhand.report.findings.finding import UNSETTLED, Finding, prose, rate_of
from evenhand.report.findings.withheld import agrees_with_pooled, shown_but_withheld
from evenhand.report.significance import ALPHA, p_value
from evenhand.report.units import RATIO, counted, p_clause, series
from evenhand.report.view import View

SHOWN = 3


def segment_findings(view: View) -> tuple[list[Finding], list[Finding]]:
    """Those that overturn the gap over everyone, which come first in a report; and the rest."""
    first: list[Finding] = []
    later: list[Finding] = []
    for subject in view.subjects if view.segments else ():
        concerning: set[str] = set()
        for attribute, columns in view.measured.attributes.items():
            if concerning.intersection(columns):  # an intersection would say it again
                continue
            for overturns, finding in _findings(view, subject, attribute):
                if finding.tone == "bad":
                    concerning.add(attribute)
                if finding.tone == "bad" or (subject == view.lead and attribute in view.protected):
                    (first if overturns and subject not in view.mitigated else later).append(
                        finding
                    )
    return sorted(first, key=lambda finding: finding.tone != "bad"), later


def _findings(view: View, subject: str, attribute: str) -> Iterator[tuple[bool, Finding]]:
    """Each finding, with whether it overturns the gap over everyone."""
    pooled = [*filter(known, view.by_group(subject, "pooled_gap", attribute))]
    pooled.sort(key=lambda row: (not view.is_significant(row), view.harm(row) < 0, p_value(row)))
    turned = [row for row in pooled if _is_hidden(view, row) or _is_made(view, row)]
    named = {row.group: row for row in (*turned[:SHOWN], *pooled[:1])}
    gaps = filter(view.is_significant, view.by_segment(subject, "parity_difference", attribute))
    single = sorted(gaps, key=p_value)
    for row in named.values():
        # The segments that agree with a pooled gap are listed with it.
        alike = [g for g in single if g.group == row.group and g.estimate * row.estimate > 0]
        alike *= view.is_significant(row)
        yield row in turned, _pooled(view, row, alike)
    pooled_shown = {(row.group, row.estimate > 0) for row in pooled if view.is_significant(row)}
    if single := [gap for gap in single if (gap.group, gap.estimate > 0) not in pooled_shown]:
        wholes = view.by_group(subject, "parity_difference", attribute)
        yield not any(map(view.is_significant, (*pooled, *wholes))), _single(view, single)


def _is_hidden(view: View, pooled: Measure) -> bool:
    """Whether a gap within segments is missing over everyone, or even reversed."""
    whole = view.beside(pooled, "parity_difference")
    outside = not pooled.low <= whole.estimate <= pooled.high
    return view.is_significant(pooled) and outside and whole.estimate / pooled.estimate < 0.5


def _is_made(view: View, pooled: Measure) -> bool:
    """Whether a gap over everyone is shown to be mostly, or wholly, the mix of segments."""
    whole = view.beside(pooled, "parity_difference")
    if not view.is_significant(whole) or view.is_significant(pooled):
        return False
    return max(pooled.low / whole.estimate, pooled.high / whole.estimate) < 0.5


def _pooled(view: View, row: Measure, single: list[Measure]) -> Finding:
    by, name = series(view.study.data.segment_nouns), rate_of(view, row.subject)
    whole, odds = view.beside(row, "parity_difference"), view.beside(row, "pooled_odds_ratio")
    is_made, unit = _is_made(view, row), view.difference(row.subject)
    side = row.versus if view.harm(whole if is_made else row) < 0 else row.group
    overall, within = seen_from(side, whole), seen_from(side, row)
    worse, better = view.name(row, within.group), view.name(row, within.versus)
    way = "lower" if within.estimate < 0 else "higher"
    gap = f"the {name} is {view.size(within)} {way} for {worse} than for {better}"
    tone: Tone = "bad" if view.is_significant(row) else "plain" if is_made else "unsure"
    if _is_hidden(view, row):
        much = (
            "most of " if view.is_significant(whole) and whole.estimate * row.estimate > 0 else ""
        )
        headline = f"Pooling hides {much}a gap: within each {by}, on average, {gap}."
    elif is_made:
        headline = f"Pooling makes a gap: that between {worse} and {better} in the {name} comes "
        headline += (
            f"mostly from how they are spread over {by}. On average none is shown within it."
        )
    elif tone == "bad":
        headline = f"Within each {by}, on average, {gap}."
    elif view.is_unsettled(row):
        headline = f"Within each {by}, on average, {gap}, but this is not settled."
    elif view.is_significant(whole):
        headline = f"Within each {by}, on average, {gap}, but chance could explain that much."
    else:
        headline = (
            f"Within each {by}, on average, no gap in the {name} by {row.attribute} is shown."
        )
    shown = filter(view.is_significant, view.by_group(row.subject, row.measure, row.attribute))
    others = [
        f"{view.name(o)} at {unit(o.estimate)}{unit.word}" for o in shown if o.group != row.group
    ]
    gaps = view.by_segment(row.subject, "parity_difference", row.attribute)
    withheld = shown_but_withheld(view, (gap for gap in gaps if gap.group == row.group))
    unsized = [view.segment_name(gap) for gap in withheld if agrees_with_pooled(view, gap)]
    raw = unit.phrase(overall) if known(overall) else "withheld"
    detail = prose(
        f"For {worse} against {better}, the gap is {raw} over everyone, and "
        f"{unit.phrase(within)} within {by} ({p_clause(row.p_value)}).",
        f"The pooled odds ratio is {RATIO.phrase(seen_from(side, odds))}." if known(odds) else "",
        UNSETTLED * view.is_unsettled(row),
        "The comparison among like people holds the controls equal instead, and does show a gap."
        * (tone != "bad" and view.is_significant(view.beside(row, "adjusted_gap"))),
        f"The gap is also shown in single segments: {_places(view, single, side)}."
        if single
        else "",
        f"In {series(unsized, SHOWN + 1)} it is shown too, and its size is withheld."
        * bool(unsized),
        f"Against {view.name(row, row.versus)}, a pooled gap is also shown for {series(others, 4)}."
        * bool(others),
        _below_the_screen(view, row),
        "The segments differ by more than chance, so read them one by one."
        * (view.beside(row, "heterogeneity").p_value <= ALPHA),
    )
    columns = [words("", ("over everyone", f"within {by}")), plotted("", [overall, within], unit)]
    title = f"difference, {view.difference_name(row.subject)}"
    return Finding(
        "segments",
        tone,
        headline,
        detail,
        Table(title, "", columns),
        ("pooled", row.subject, row.attribute),
        brief=f"The gap comes mostly from how the groups are spread over {by}. Within each, "
        f"on average, none is shown: the estimate for {worse} is {unit.phrase(within)}." * is_made,
        step=f"Ask why the groups are spread so differently over {by}."
        if is_made
        else f"Review how decisions are made within each {by}." * (tone == "bad"),
    )


def _below_the_screen(view: View, pooled: Measure) -> str:
    """The lowest impact ratios, of any group, in the segments where its gap is shown."""
    gaps = view.by_segment(pooled.subject, "parity_difference", pooled.attribute)
    shown = filter(view.is_significant, gaps if pooled.subject in view.chances else ())
    ratios = (
        view.beside(g, "impact_ratio", group=g.group if g.estimate < 0 else g.versus) for g in shown
    )
    below = sorted(
        {r for r in ratios if screen(r) == "below"}, key=lambda r: (r.high, r.segment, r.group)
    )
    places = (f"{view.name(r)} in {view.segment_name(r)} ({RATIO(r.estimate)})" for r in below)
    return f"Below the four-fifths screen: {series(places, SHOWN + 2)}." * bool(below)


def _places(view: View, gaps: list[Measure], side: str) -> str:
    unit = view.difference(gaps[0].subject)
    places = (
        f"{view.segment_name(g)} ({unit(seen_from(side, g).estimate)}{unit.word})" for g in gaps
    )
    return series(places, SHOWN + 1)


def _single(view: View, gaps: list[Measure]) -> Finding:
    subject, attribute = gaps[0].subject, gaps[0].attribute
    segments, unit = list(dict.fromkeys(map(view.segment_name, gaps))), view.difference(subject)

    def stated(gap: Measure) -> str:
        seen = seen_from(gap.versus if view.harm(gap) < 0 else gap.group, gap)
        sides = f"{view.name(gap, seen.group)} against {view.name(gap, seen.versus)}"
        return f"In {view.segment_name(gap)} it is {unit.phrase(seen)} for {sides}."

    places = series(segments, SHOWN + 1)
    headline = f"By {attribute}, a gap in the {rate_of(view, subject)} is shown in {places}, "
    headline += f"of {counted(len(view.segments), 'segment')}."
    there = f"In {segments[0]}" if segments[1:] else "There"
    opposed = (g for g in gaps if g.group == gaps[0].group and g.estimate * gaps[0].estimate < 0)
    reversed_in = series(map(view.segment_name, opposed), SHOWN)
    return Finding(
        "segments",
        "bad",
        headline,
        prose(
            *map(stated, gaps[: SHOWN + 1]),
            "The pooled figures miss this. It allows for the number of segments tested"
            + ", though one in twenty of those named may be chance" * bool(segments[1:])
            + ".",
        ),
        about=("segments", subject, attribute),
        brief=prose(
            f"{headline} {there} it is {worse_off_first(view, gaps[0])}.",
            f"In {reversed_in} it runs the other way." * bool(reversed_in),
        ),
        step=f"Review the decisions in {places}.",
    )
