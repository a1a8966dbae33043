"""Which decision does best, at what cost, and by what means?"""

from collections.abc import Iterator, Sequence
from math import isclose

from evenhand.model.catalogue import FOUR_FIFTHS
from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, dots, plotted, words
from evenhand.report.claims import Tone, clearest, direction, far_from_parity, known, near_parity
from evenhand.report.effects import PARTS, offsetting, raises_proxy
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.units import PERCENT, POINTS, RATIO, named, series
from evenhand.report.view import View, nearness, who
from evenhand.study.study import OUTCOME

SHOWN = 7
NEARLY_ALL = 0.98


def decision_findings(view: View) -> Iterator[Finding]:
    if view.decisions != [view.lead]:
        for attribute in view.protected:
            yield from _best(view, attribute)
    yield from _means(view)


def _best(view: View, attribute: str) -> Iterator[Finding]:
    """The most accurate of the decisions that are shown to be near parity; or else the nearest."""
    ratios = [*filter(known, (view.farthest(name, attribute) for name in view.decisions))]
    if not ratios:
        return
    ratios.sort(key=lambda ratio: -nearness(ratio))
    ranked = [ratio.subject for ratio in ratios]
    near = [name for name in ranked if all(map(near_parity, view.ratios(name, attribute)))]
    far = [
        n for n in ranked if any(far_from_parity(view.firm(r)) for r in view.ratios(n, attribute))
    ]
    accuracies = [*filter(known, (view.row(name, "accuracy") for name in near))]
    accuracies.sort(key=lambda row: -row.estimate)
    best = accuracies[0].subject if accuracies else (near or ranked)[0]
    tied = [row.subject for row in accuracies[1:] if row.high >= accuracies[0].low]

    reference, ratio = named(view.references[attribute]), ratios[ranked.index(best)]
    compared = view.by_group(best, "disparate_impact", attribute)
    aim = f"the rates by {attribute} within four fifths of each other"
    if len(compared) > 1:
        aim = f"every rate by {attribute} within four fifths of the rate for {reference}"
    if not near:
        headline = f"No decision {'keeps' if far == ranked else 'is shown to keep'} {aim}."
    elif len(near) == 1:
        headline = (
            f"{best} is {'the only decision ' * (len(view.decisions) > 1)}shown to keep {aim}."
        )
    elif len(accuracies) == len(near) and not tied:
        headline = f"{best} is the most accurate of the {len(near)} decisions shown to keep {aim}."
    else:
        headline = f"{series(near, 4)} are shown to keep {aim}."
    under = f"Under {best}{'' if near or len(ranked) == 1 else ', the nearest'},"
    detail = prose(
        f"{under} the rate for {named(ratio.group)} is {RATIO.phrase(ratio)} times that for "
        f"{reference}.",
        _cost(view, best),
        f"Its lead in accuracy over {series(tied, 3)} is within the intervals." if tied else "",
        *_side_effects(view, ratio),
        "Small groups count here only if they are shown to fall outside."
        if len(view.ratios(best, attribute)) < len(compared)
        else "",
    )
    drawn = {ratio, *[other for other in ratios if other != ratio][: SHOWN - 1]}
    rows = [row for row in ratios if row in drawn]
    evidence = Table(
        "disparate impact, dashed at 0.8" + f", {SHOWN} of {len(ranked)}" * (len(ranked) > SHOWN),
        "",
        [
            words("", (row.subject for row in rows)),
            plotted("", rows, RATIO, dots(rows), guides=[FOUR_FIFTHS]),
        ],
    )
    tone: Tone = "good" if near else "bad" if far == ranked else "unsure"
    yield Finding("decisions", tone, headline, detail, evidence)


def _side_effects(view: View, ratio: Measure) -> Iterator[str]:
    """What a reader must know before choosing a decision for its ratio."""
    if direction(view.firm(opportunity := view.beside(ratio, "equal_opportunity_difference"))):
        yield (
            f"Among people with the favourable outcome, it selects {named(ratio.group)} "
            f"{'more' if opportunity.estimate > 0 else 'less'} often than "
            f"{named(view.references[ratio.attribute])}: a gap of {POINTS.phrase(opportunity)}."
        )
    if max(rate := view.row(ratio.subject, "selection_rate").estimate, 1 - rate) > NEARLY_ALL:
        yield f"It selects {PERCENT(rate)} of people, so it decides the same for nearly everyone."
    if columns := view.subjects[ratio.subject].reads:
        yield f"It reads {series(columns)} when it decides."


def _cost(view: View, name: str) -> str:
    """A decision's accuracy, against the most accurate decision's."""
    if not known(own := view.row(name, "accuracy")):
        return ""
    rows = filter(known, (view.row(other, "accuracy") for other in view.decisions))
    top = max(rows, key=lambda row: row.estimate)
    if top.estimate == own.estimate:
        return f"Its accuracy is {PERCENT.phrase(own)}."
    both = f"Its accuracy is {PERCENT(own.estimate)}, "
    both += f"against {PERCENT(top.estimate)} for {top.subject}"
    cost = POINTS.size(top.estimate - own.estimate)
    paired = view.row(name, "improvement:accuracy")
    if isclose(paired.estimate, own.estimate - top.estimate) and paired.high < 0:
        return f"{both}: the mitigation changes it by {POINTS.phrase(paired)}."
    if own.high < top.low:
        return f"{both}: a cost of {cost}."
    return f"{both}: {cost} less, though their intervals overlap."


def _means(view: View) -> Iterator[Finding]:
    """Decisions that look better than they are."""
    mitigated = [name for name, decision in view.study.decisions.items() if decision.mitigation]
    attributes = [attribute.name for attribute in view.measured.effects.attributes]
    gaps = [
        g
        for n in view.decisions
        for a in attributes
        for g in view.by_group(n, "parity_difference", a)
    ]
    offsets = {gap.subject: found for gap in reversed(gaps) if (found := offsetting(view, gap))}
    if names := [name for name in mitigated if name in offsets]:
        up, down = max(offsets.values(), key=lambda pair: min(pair[0].low, -pair[1].high))
        yield Finding(
            "decisions",
            "bad",
            f"{_they(names, 'narrow')} the gap while leaving effects that offset each other.",
            f"Under {up.subject}, for {who(up)}, the {PARTS[up.measure].name} effect of "
            f"{POINTS.phrase(up)} works against the {PARTS[down.measure].name} effect of "
            f"{POINTS.phrase(down)}. Closer rates do not mean that the paths are gone.",
        )
    if raised := [gap for gap in gaps if raises_proxy(view, gap)]:
        worst = clearest(view.beside(gap, "proxy_effect") for gap in raised)
        names = list(dict.fromkeys(gap.subject for gap in raised))
        yield Finding(
            "decisions",
            "bad",
            f"{_they(names, 'leave')} a larger proxy effect than the outcome has.",
            f"For {who(worst)} it is {POINTS.phrase(worst)} under {worst.subject}, against "
            f"{POINTS.phrase(view.beside(worst, subject=OUTCOME))} in the outcome.",
        )
    changes = [
        row
        for name in mitigated
        for attribute in view.protected
        for row in view.by_group(name, "improvement:disparate_impact", attribute)
    ]
    if worse := [row for row in changes if direction(view.firm(row)) < 0]:
        yield _widened(worse)


def _widened(worse: Sequence[Measure]) -> Finding:
    worst = clearest(worse)
    return Finding(
        "decisions",
        "bad",
        f"{_they(list(dict.fromkeys(row.subject for row in worse)), 'widen')} a gap.",
        f"Under {worst.subject}, the ratio for {who(worst)} lies {RATIO(-worst.estimate)} "
        f"({RATIO(-worst.high)} to {RATIO(-worst.low)}) farther from 1 than with no mitigation.",
    )


def _they(names: Sequence[str], verb: str) -> str:
    return f"{series(names)} {verb}{'s' * (len(names) == 1)}"
