"""Where does the gap come from?"""

from collections.abc import Iterator, Mapping, Sequence
from math import inf

from evenhand.effects.details import Attribute, Comparison
from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import NOISE, Tone, at_least, at_most, direction, known
from evenhand.report.effects import MAIN, PARTS, marks
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.units import named, series
from evenhand.report.view import View, who

ASSUMED = "This assumes the study's order of causes, and no hidden common cause."


def path_findings(view: View) -> Iterator[Finding]:
    for attribute in view.measured.effects.attributes:
        gap = view.main_gap(attribute.name)
        for comparison in attribute.comparisons:
            if comparison.group == gap.group and known(gap):
                yield _source(view, attribute, comparison, gap)


def _source(view: View, attribute: Attribute, comparison: Comparison, gap: Measure) -> Finding:
    unit = view.difference(gap.subject)
    parts = {measure: view.beside(gap, measure) for measure in PARTS}
    firm = {measure: view.firm(_whichever(row, comparison)) for measure, row in parts.items()}
    shown = [measure for measure in MAIN if direction(firm[measure])]
    doubtful = [m for m in MAIN if known(parts[m]) and m not in shown and at_most(parts[m])]
    fragile = [measure for measure in doubtful if direction(view.firm(parts[measure]))]
    missing = [PARTS[measure].name for measure in MAIN if not known(parts[measure])]
    blamed = series(dict.fromkeys(c for overlap in comparison.overlap for c in overlap.blamed))
    is_outcome = view.subjects[gap.subject].kind == "outcome"
    hidden = any(is_outcome or not cause.outcome_only for cause in attribute.hidden)

    if missing:
        headline = f"The {series(missing)} part{'s' * (len(missing) > 1)} of the gap "
        headline += f"for {who(gap)} could not be estimated."
    elif main := _main_part(view.firm(gap), firm):
        headline = f"{main[0]} of the gap for {who(gap)} {_route(main[1], attribute)}."
    elif shown:
        headline = f"For {who(gap)}, {_effects(shown)} {'are' if shown[1:] else 'is'} shown."
    else:
        headline = f"No direct, explained or proxy effect is shown for {who(gap)}."

    def stated(opening: str, measures: Sequence[str]) -> str:
        clauses = (f"the {PARTS[m].name} effect is {unit.phrase(parts[m])}" for m in measures)
        return f"{opening} {series(clauses)}." if measures else ""

    count = len(attribute.comparisons)
    allowing = f", allowing for {count} comparisons" * (count > 1)
    detail = prose(
        stated(f"Against {named(comparison.reference)},", shown),
        stated(f"Not told apart from zero{allowing}:", [m for m in doubtful if m not in fragile]),
        stated("Not shown under every graph and order of the mediators:", fragile),
        f"Negative means that {named(gap.group)} is worse off." * bool(shown),
        _interaction(view, parts, attribute, comparison) if "direct_effect" in shown else "",
        f"The groups overlap too little on {blamed}." if blamed and missing else "",
        "A graph shows a hidden common cause, which these figures assume absent." * hidden,
        ASSUMED if shown and not hidden else "",
    )
    tone: Tone = "unsure" if missing or hidden or not shown else "plain"
    unaccepted = {direction(firm[m]) for m in shown if m != "explained_effect"}
    if tone == "plain" and unaccepted - {-direction(view.firm(gap))}:
        tone = "bad"
    drawn = [m for m, row in parts.items() if m in MAIN or abs(row.estimate) > NOISE]
    rows = [gap, *(parts[measure] for measure in drawn)]
    labels = words("", ("whole gap", *(PARTS[measure].name for measure in drawn)))
    title = f"difference, {view.difference_name(gap.subject)}"
    evidence = Table(title, "", [labels, plotted("", rows, unit, marks(rows))])
    return Finding("paths", tone, headline, detail, evidence)


def _interaction(
    view: View, parts: Mapping[str, Measure], attribute: Attribute, comparison: Comparison
) -> str:
    """The direct effect holds the mediators at the reference's. This is it at the group's."""
    direct, both = parts["direct_effect"], parts["interaction_effect"]
    if not direction(view.firm(both)):
        return ""
    unit = view.difference(both.subject)
    mediators = series(attribute.paths.mediators)
    return (
        f"That direct effect takes the mix of {mediators} that {named(comparison.reference)} has. "
        f"With the mix that {named(both.group)} has, it comes to about "
        f"{unit(direct.estimate + both.estimate)}{unit.word}; the difference is an interaction of "
        f"{unit.phrase(both)}."
    )


def _main_part(gap: Measure, parts: Mapping[str, Measure]) -> tuple[str, str] | None:
    """The part that is shown to push the gap's way harder than any other, and how much it is."""
    if not (way := direction(gap)):
        return None
    for measure, part in parts.items():
        rivals = (o for m, o in parts.items() if m != measure and direction(o) != -way)
        if direction(part) == way and all(at_least(part) > at_most(rival) for rival in rivals):
            return "Most" if at_least(part) > at_most(gap) / 2 else "The largest part", measure
    return None


def _whichever(row: Measure, comparison: Comparison) -> Measure:
    """The row, with an interval that covers every order of the mediators and every graph."""
    ranges = (r for r in comparison.ranges if (r.subject, r.effect) == (row.subject, row.measure))
    others = [end for found in ranges for end in (found.least, found.greatest)]
    others += [
        other
        for _, other in comparison.under_graphs
        if (other.subject, other.measure) == (row.subject, row.measure)
    ]
    if not all(map(known, rows := [row, *others])):
        return row._replace(low=-inf, high=inf)
    return row._replace(low=min(r.low for r in rows), high=max(r.high for r in rows))


def _effects(measures: Sequence[str]) -> str:
    names = [PARTS[measure].name for measure in measures]
    if len(names) > 1:
        return f"{series(names)} effects"
    return f"{'an' if names == ['explained'] else 'a'} {names[0]} effect"


def _route(measure: str, attribute: Attribute) -> str:
    def columns(role: str) -> str:
        return series(c for b in attribute.paths.blocks if b.role == role for c in b.columns)

    return {
        "direct_effect": "is direct: none of the study's other columns carries it",
        "explained_effect": f"runs through accepted reasons: {columns('explaining')}",
        "proxy_effect": f"runs by proxy, through {columns('proxy')}",
        "interaction_effect": "comes from the direct and mediated paths acting together",
        "spurious_effect": f"is spurious: it comes from {series(attribute.paths.covariates)}",
    }[measure]
