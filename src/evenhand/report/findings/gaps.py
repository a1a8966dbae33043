"""Is there a gap? Each audited subject gets its answer, for each attribute."""

from collections.abc import Iterator, Sequence

from evenhand.model.catalogue import FOUR_FIFTHS
from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, dots, plotted, words
from evenhand.report.claims import Tone, known, screen, seen_from
from evenhand.report.findings.finding import UNSETTLED, Finding, by, prose, rate_of
from evenhand.report.findings.withheld import withheld_gaps
from evenhand.report.names import labelled
from evenhand.report.significance import ALPHA, p_value
from evenhand.report.standing import Disparity, Standing
from evenhand.report.subject_words import favourable_if
from evenhand.report.units import (
    PERCENT,
    POINTS,
    RATIO,
    counted,
    p_clause,
    sentence,
    series,
    upper_first,
)
from evenhand.report.view import View
from evenhand.results.notes import note_of
from evenhand.results.withholding import as_measured
from evenhand.study.study import OUTCOME

SHOWN_GROUPS, SHOWN_INTERSECTIONS, SHOWN_SUBJECTS = 4, 2, 8
TONES: tuple[Tone, ...] = ("bad", "unsure", "plain", "good")


def gap_findings(view: View) -> Iterator[Finding]:
    for subject in view.audited:
        for attribute in view.protected:
            standing = Standing(view, subject, attribute)
            withheld = [*withheld_gaps(view, subject, attribute)]
            if standing.shown or not any(finding.is_about("rates") for finding in withheld):
                yield _gap(standing)
            yield from withheld
        yield from _intersections(view, subject)
        for attribute in view.references:
            yield from _missed(view, subject, attribute)
    for attribute in view.references:
        yield from _mitigated(view, attribute)
    for attribute in view.protected:
        yield from _missed_after_mitigation(view, attribute)


def _intersections(view: View, subject: str) -> Iterator[Finding]:
    """The few with the clearest gaps, and a count of the rest. Beyond the lead, only Concerns."""
    every = [Standing(view, subject, name) for name in view.intersections]
    every.sort(key=lambda own: (TONES.index(own.tone), [p_value(d.test) for d in own.shown[:1]]))
    if subject != view.lead:
        every = [own for own in every if own.tone == "bad"]
    yield from map(_gap, every[:SHOWN_INTERSECTIONS])
    if rest := every[SHOWN_INTERSECTIONS:]:
        shown = [own.attribute for own in rest if own.shown]
        headline = f"A gap in the {rate_of(view, subject)} is shown in {len(shown) or 'none'} of "
        headline += f"the {counted(len(rest), 'other intersection')}."
        yield Finding(
            "gap", "bad" if rest[0].tone == "bad" else "plain", headline, sentence(series(shown))
        )


def _gap(standing: Standing) -> Finding:
    view, subject, attribute = standing.view, standing.subject, standing.attribute
    name, about = rate_of(view, subject), ("rates", subject, attribute)
    if not standing.disparities:
        gaps = view.by_group(subject, "parity_difference", attribute)
        reasons = [note_of(gap, without={"small_group"}) for gap in gaps if gap.reason]
        why = f"The reason: {reasons[0]}" if reasons else "No two groups are large enough"
        headline = f"By {attribute}, no gap in the {name} could be estimated."
        if any(as_measured(gap) is not gap for gap in gaps):
            headline = (
                f"By {attribute}, no gap in the {name} is shown, and its figures are withheld."
            )
        detail = sentence(why if gaps else "It has only one group")
        return Finding("gap", "unsure", headline, detail, about=about)

    lowest = [
        d
        for low in standing.below[:1]
        for d in standing.disparities
        if (d.worse.group, d.better.group) == (low.group, low.versus)
    ]
    main = (standing.shown or lowest or standing.disparities)[0]
    worse, better = view.name(main.worse), view.name(main.better)
    gap, level = main.worse.estimate - main.better.estimate, view.level(subject)
    numbers = levels = f"{level(main.worse.estimate)} against {level(main.better.estimate)}"
    if main.test.measure == "parity_difference":
        seen = seen_from(main.worse.group, main.test)
        numbers += f", a difference of {view.difference(subject).phrase(seen)}"
    way, opening, brief = "higher" if gap > 0 else "lower", f"That is {numbers}.", ""
    if standing.shown:
        size = view.size(main.worse, main.better)
        rest = f"is {size} {way} for {worse} than for {better}"
        outcome = view.study.data.outcome if subject == OUTCOME else None
        told = f"{name} ({rule})" if outcome and (rule := favourable_if(outcome)) else name
        levels = f": {levels}" * (attribute not in view.study.data.probable)  # or it is a range
        headline = by(main.worse, f"the {name} {rest}")
        brief = _brief(standing, main, f"the {told} {rest}{levels}")
    elif view.is_unsettled(main.test) and not lowest:
        claim = f"the {name} is {way} for {worse} than for {better}, but this is not settled"
        headline = by(main.worse, claim)
    elif lowest:
        claim = f"the {name} for {worse} is below four fifths of that for {better}"
        headline = by(main.worse, f"{claim}, but chance could explain it")
    else:
        headline = f"By {attribute}, no gap in the {name} is shown"
        headline += " over everyone." if view.segments else "."
        opening = f"For {worse} against {better} it is {numbers}."
        if standing.disparities[1:]:
            opening = f"The nearest is {worse} against {better}: {numbers}."
    detail = prose(
        opening,
        _chance(view, main, standing.tone == "unsure"),
        *_screened(standing),
        *_others(standing, main),
    )
    return Finding("gap", standing.tone, headline, detail, _rates(view, main), about, brief)


def _brief(standing: Standing, main: Disparity, claim: str) -> str:
    view = standing.view
    others = dict.fromkeys(view.name(d.worse) for d in standing.shown if d.worse != main.worse)
    is_below = any(row.group == main.worse.group for row in standing.below)
    return prose(
        by(main.worse, claim) if view.protected[1:] else upper_first(f"{claim}."),
        "The lower rate is under four fifths of the best-off group's, the usual warning sign."
        * is_below,
        f"A gap is also shown for {series(others, 2)}." * bool(others),
    )


def _chance(view: View, disparity: Disparity, is_open: bool = False) -> str:
    p = p_value(disparity.test)
    stated = f"({p_clause(p)})"
    if view.is_significant(disparity.test):
        return f"Chance does not explain it {stated}."
    if p <= ALPHA:
        return (
            f"Alone it would be significant {stated}, but among all the comparisons in this "
            "report chance could give one like it."
        )
    return f"Chance could explain it {stated}{', but a gap is not ruled out' * is_open}."


def _screened(standing: Standing) -> Iterator[str]:
    """The four-fifths screen, on the observed ratios; then what their intervals leave open."""
    view, measured = standing.view, [*filter(known, standing.ratios)]
    if standing.below:
        worst, *others = standing.below
        top = view.name(worst, worst.versus)
        top = f"the best-off group, {top}," if standing.ratios[2:] else top
        yield (
            f"The impact ratio of {view.name(worst)} against {top} is "
            f"{RATIO.phrase(worst)}, which is below the four-fifths screen."
        )
        if others:
            names = series(map(view.name, others), 4)
            yield f"So {'are those' if others[1:] else 'is that'} of {names}."
            if unsure := sum(not view.is_significant(row) for row in standing.below):
                yield f"Chance could explain {unsure:,} of these {len(standing.below):,} ratios."
    elif split := [row for row in measured if screen(row) == "unclear"]:
        names = series(map(view.name, split), 4)
        yield f"The impact ratio of {names} is below four fifths by one of the two estimates."
    elif measured:
        every = (
            "Every group" if len(measured) == len(standing.ratios) else "Every group with a ratio"
        )
        yield f"{every} clears the four-fifths screen" + (
            f"; the lowest is {RATIO.phrase(measured[0])}." if measured[0].estimate < 1 else "."
        )
        if large := [row for row in standing.open if view.can_be_judged(row)]:
            yield f"The true ratio could still be below it for {series(map(view.name, large), 4)}."
    unjudged = [r for r in standing.open if not view.can_be_judged(r) and r not in standing.below]
    if unjudged:
        yield f"Too small to judge: {series(map(view.name, unjudged), 4)}."
    if standing.is_uniform:
        rate = view.row(standing.subject, "selection_rate").estimate
        yield f"The overall rate is {PERCENT(rate)}, so the ratios say little."


def _others(standing: Standing, main: Disparity) -> Iterator[str]:
    view, subject = standing.view, standing.subject

    def beside_whom(own: Disparity) -> str:
        same = own.better.group == main.better.group
        return view.name(own.worse) + ("" if same else f" (beside {view.name(own.better)})")

    named = {main.worse.group, *(row.group for row in standing.below)}
    groups = {d.worse.group: d for d in reversed(standing.shown) if d.worse.group not in named}
    better = view.subjects[subject].better
    if groups:
        opening = "Also shown to be worse off:" if better else "A gap is also shown for"
        yield f"{opening} {series(map(beside_whom, groups.values()), 4)}."
    rates = view.by_group(subject, view.rate(subject), standing.attribute)
    if withheld := [view.name(row) for row in rates if as_measured(row) is not row]:
        yield f"This leaves out {series(withheld, 4)}, withheld to protect a smaller group."
    if better == "lower" and standing.shown:
        yield f"Lower is better, so this is worse for {view.name(main.worse)}."
    if standing.tone == "plain" and not standing.shown and standing.has_deeper_gap:
        yield "A closer comparison does show a gap: see the other findings."


def _rates(view: View, main: Disparity) -> Table:
    """The groups that the finding names, with the highest and the lowest."""
    subject, attribute = main.test.subject, main.test.attribute
    rates = filter(known, view.by_group(subject, view.rate(subject), attribute))
    ranked = sorted(rates, key=lambda row: -row.estimate)
    wanted = {row.group for row in (main.worse, main.better, ranked[0], ranked[-1])}
    rows = [row for row in ranked if len(ranked) <= SHOWN_GROUPS or row.group in wanted]
    title = view.rate_name(subject)
    if len(rows) < len(ranked):
        title += f", {len(rows)} of {counted(len(ranked), 'group')}"
    return _bars(view, title, rows)


def _bars(view: View, title: str, rows: Sequence[Measure]) -> Table:
    bars = plotted("", rows, view.level(rows[0].subject))
    return Table(title, "", [words("", (labelled(r.group, r.attribute) for r in rows)), bars])


def _missed(view: View, subject: str, attribute: str) -> Iterator[Finding]:
    """A gap among people with the favourable outcome, which their outcomes cannot account for.

    An intersection's is given only if none of its columns shows one.
    """

    def shown(attribute: str) -> list[Measure]:
        gaps = view.by_group(subject, "equal_opportunity_difference", attribute)
        return [
            gap
            for gap in filter(view.is_significant, gaps)
            if gap.estimate < 0 or view.beside(gap, "people").has("possible_comparator")
        ]

    columns = set(view.measured.attributes[attribute]) - {attribute}
    if not shown(attribute) or any(map(shown, columns)):
        return
    gap = min(shown(attribute), key=lambda gap: (gap.estimate > 0, p_value(gap)))
    own, other = (view.beside(gap, "true_positive_rate", group=g) for g in (gap.group, gap.versus))
    main = Disparity(own, other, gap) if gap.estimate < 0 else Disparity(other, own, gap)
    difference = POINTS.phrase(seen_from(main.worse.group, gap))
    yield Finding(
        "gap",
        "bad",
        f"Among people with the favourable outcome, {view.title(subject)} "
        f"selects {view.name(main.worse)} less often than {view.name(main.better)}.",
        f"The equal-opportunity difference is {difference}. " + _chance(view, main),
        _bars(view, "true positive rate", [main.better, main.worse]),
        ("errors", subject, attribute),
    )


def _mitigated(view: View, attribute: str) -> Iterator[Finding]:
    """The mitigated decisions and their systems, in one finding for each verdict."""
    standings = [Standing(view, subject, attribute) for subject in view.mitigated]
    for tone in ("bad",) if attribute not in view.protected else TONES:
        if not (own := [standing for standing in standings if standing.tone == tone]):
            continue
        verdict = {
            "bad": "a gap remains",
            "unsure": "a gap may remain, and this is not settled",
            "plain": "every group that can be judged is within four fifths",
            "good": "no gap is shown, and every group is within four fifths",
        }[tone]
        headline = f"By {attribute}, {verdict} under {_subjects(own)}."
        reservations = {
            "A gap, though not one below four fifths, is shown under": [s for s in own if s.shown],
            "Only a closer comparison shows a gap under": [
                s for s in own if s.has_deeper_gap and not s.shown
            ],
            "Nearly everyone is selected under": [s for s in own if s.is_uniform],
        }
        caveats = (
            f"{opening} {'each' if some[1:] and some == own else _subjects(some)}."
            for opening, some in reservations.items()
            if some and tone == "plain"
        )
        ratios = [row for standing in own for row in filter(known, standing.ratios[:1])]
        ratios.sort(key=lambda row: row.estimate)
        lowest = (
            f"The lowest impact ratio is {RATIO.phrase(row)}, "
            f"for {view.name(row)} under {row.subject}."
            for row in ratios[:1]
        )
        brief = (
            f"There is also a gap in “{row.subject}”{', among other decisions' * bool(own[1:])}: "
            f"the rate for {view.who(row)} is {RATIO(row.estimate)} of the best-off group's."
            for row in ratios[: tone == "bad"]
        )
        yield Finding(
            "gap",
            tone,
            headline,
            prose(*lowest, UNSETTLED * any(map(view.is_unsettled, ratios[:1])), *caveats),
            lowest_ratios(ratios) if ratios[1:] else None,
            ("side by side", attribute),
            prose(*brief),
        )


def _subjects(standings: Sequence[Standing]) -> str:
    return series((standing.subject for standing in standings), SHOWN_SUBJECTS)


def lowest_ratios(rows: Sequence[Measure]) -> Table:
    """Each subject's lowest impact ratio, to draw beside a finding."""
    title, drawn = "lowest impact ratio, dashed at 0.8", rows[:SHOWN_SUBJECTS]
    title += f", {len(drawn)} of {len(rows)}" * (len(rows) > len(drawn))
    ratios = plotted("", drawn, RATIO, dots(drawn), guides=[FOUR_FIFTHS])
    return Table(title, "", [words("", (row.subject for row in drawn)), ratios])


def _missed_after_mitigation(view: View, attribute: str) -> Iterator[Finding]:
    found = {name: f for name in view.mitigated for f in _missed(view, name, attribute)}
    if found:
        yield Finding(
            "gap",
            "bad",
            f"By {attribute}, people with the favourable outcome are selected at unequal rates "
            f"under {series(found, 8)}.",
            prose(*map(str, list(found.values())[:2])),
            about=("side by side", attribute),
        )
