"""Is there a gap?"""

from collections.abc import Iterator, Sequence

from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import Tone, clearance, clearest, direction, known, screen
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.units import POINTS, RATIO, counted, named, sentence, series
from evenhand.report.view import View, who
from evenhand.results.notes import note_of
from evenhand.study.study import OUTCOME

SHOWN_GROUPS, SHOWN_INTERSECTIONS = 4, 2


def gap_findings(view: View) -> Iterator[Finding]:
    for attribute in view.protected:
        yield _gap(view, view.lead, attribute)
    yield from _intersections(view)
    for attribute in view.protected:
        yield from _missed(view, view.lead, attribute)


def _intersections(view: View) -> Iterator[Finding]:
    """The few with the clearest gaps, and a count of the rest."""
    names = [name for name in view.references if name not in view.protected]
    gaps = sorted((view.firm(view.main_gap(name)) for name in names), key=clearance, reverse=True)
    for gap in gaps[:SHOWN_INTERSECTIONS]:
        yield _gap(view, view.lead, gap.attribute)
    if rest := gaps[SHOWN_INTERSECTIONS:]:
        shown = [gap.attribute for gap in rest if direction(gap)]
        headline = f"A gap is shown in {len(shown) or 'none'} of the "
        headline += f"{counted(len(rest), 'other intersection')}."
        yield Finding("gap", "bad" if shown else "plain", headline, sentence(series(shown)))


def _gap(view: View, subject: str, attribute: str) -> Finding:
    if not known(gap := view.main_gap(attribute)):
        reason = sentence(f"The reason: {note_of(gap)}") if gap.reason else "It has only one group."
        return Finding("gap", "unsure", f"No gap by {attribute} could be estimated.", reason)
    gaps = [row for row in view.by_group(subject, gap.measure, attribute) if known(row)]
    name, reference = _rate_of(view, subject), view.references[attribute]
    level, unit = view.level(subject), view.difference(subject)
    own = view.beside(gap, view.rate(subject))
    base = view.row(subject, own.measure, attribute, reference)
    numbers = (
        f"{level(own.estimate)} against {level(base.estimate)}, a difference of {unit.phrase(gap)}."
    )
    screened, tone = _screened(view, subject, attribute)
    if direction(view.firm(gap)):
        headline = (
            f"The {name} is {unit.size(gap.estimate)} {'higher' if gap.estimate > 0 else 'lower'} "
            f"where {attribute} is {gap.group} than where it is {reference}."
        )
        also = [
            f"It is also {word} for {series(groups, 4)}."
            if way == direction(gap)
            else f"It is {word} for {series(groups, 4)}."
            for word, way in (("lower", -1), ("higher", 1))
            if (
                groups := [
                    named(g.group) for g in gaps if g != gap and direction(view.firm(g)) == way
                ]
            )
        ]
        detail = prose(f"That is {numbers}", *also, screened)
        tone = "plain" if tone == "good" else "bad"
    else:
        group, reference = named(gap.group), named(reference)
        other = group if len(gaps) == 1 else "any other group"
        headline = f"By {attribute}, no gap in the {name} is shown between {reference} and {other}."
        caution = "A gap as large as the interval allows is not ruled out."
        if direction(gap):
            caution = f"With {len(gaps)} comparisons, chance alone could give one like this."
        nearest = f"For {group} it is" if len(gaps) == 1 else f"The nearest is {group}:"
        detail = prose(f"{nearest} {numbers}", caution, screened)
        if tone == "bad":
            detail = prose(screened, headline)
            headline = f"By {attribute}, a group's {name} falls below the four-fifths screen."
        tone = "unsure" if tone == "plain" else tone
    rates = [row for row in view.by_group(subject, own.measure, attribute) if known(row)]
    return Finding("gap", tone, headline, detail, _rates(view, [base, own], rates))


def _rate_of(view: View, subject: str) -> str:
    several = subject != OUTCOME and len(view.decisions) > 1
    if subject == OUTCOME and subject in view.chances:
        return "rate of the favourable outcome"
    return view.rate_name(subject) + (f" of {subject}" if several else "")


def _screened(view: View, subject: str, attribute: str) -> tuple[str, Tone]:
    """The four-fifths screen in a sentence. It is about rates, and says nothing of amounts."""
    every = view.by_group(subject, "impact_ratio", attribute)
    if subject not in view.chances or not (ratios := [row for row in every if known(row)]):
        return "", "plain"
    below = sorted((row for row in ratios if screen(row) == "below"), key=lambda row: row.high)
    unclear = [named(row.group) for row in ratios if screen(row) == "unclear"]
    if below:
        worst, *others = below
        small = " (a small group)" if view.is_small(worst) else ""
        best = named(worst.versus)
        also = series((named(row.group) for row in others), 4)
        too = f" So {'are those' if others[1:] else 'is that'} of {also}."
        return (
            f"The impact ratio of {named(worst.group)}{small} against {best} is "
            f"{RATIO.phrase(worst)}, which is below the four-fifths screen.{too * bool(others)}"
        ), "bad"
    if unclear:
        return f"The four-fifths screen is inconclusive for {series(unclear, 4)}.", "unsure"
    measured = "" if len(ratios) == len(every) else " that could be measured"
    return f"Every group{measured} clears the four-fifths screen.", "good"


def _rates(view: View, cited: Sequence[Measure], rates: Sequence[Measure]) -> Table:
    """The groups that the finding names, with the best and the worst off."""
    ranked = sorted(rates, key=lambda row: -row.estimate)
    wanted = {row.group for row in (*cited, ranked[0], ranked[-1])}
    rows = [row for row in ranked if len(ranked) <= SHOWN_GROUPS or row.group in wanted]
    subject = rows[0].subject
    title = view.rate_name(subject)
    if len(rows) < len(ranked):
        title += f", {len(rows)} of {counted(len(ranked), 'group')}"
    return Table(
        title, "", [words("", (r.group for r in rows)), plotted("", rows, view.level(subject))]
    )


def _missed(view: View, subject: str, attribute: str) -> Iterator[Finding]:
    """A gap among people with the favourable outcome, which their outcomes cannot account for."""
    gaps = [*filter(known, view.by_group(subject, "equal_opportunity_difference", attribute))]
    if shown := [gap for gap in gaps if direction(view.firm(gap))]:
        gap = clearest(shown)
        reference = view.references[attribute]
        rates = [
            view.row(subject, "true_positive_rate", attribute, g) for g in (reference, gap.group)
        ]
        yield Finding(
            "gap",
            "bad",
            f"Among people with the favourable outcome, {who(gap)} is selected "
            f"{'more' if gap.estimate > 0 else 'less'} often than {named(reference)}.",
            f"The equal-opportunity difference is {POINTS.phrase(gap)}.",
            Table(
                "true positive rate",
                "",
                [words("", (reference, gap.group)), plotted("", rates, view.level(subject))],
            ),
        )
