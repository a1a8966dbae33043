"""Where does the gap come from?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from evenhand.effects.details import Attribute, Comparison
from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import NOISE, Tone, at_least, at_most, direction, known
from evenhand.report.effects import DIRECT, MAIN, PARTS, harm_words, marks, worse_off_first
from evenhand.report.findings.finding import Finding, prose, rate_of
from evenhand.report.findings.gaps import SHOWN_SUBJECTS
from evenhand.report.units import sentence, series
from evenhand.report.view import View
from evenhand.results.notes import in_words
from evenhand.study.study import OUTCOME

ASSUMED = "This assumes the study's order of causes, and no hidden common cause."
ALIKE = "Among people alike in the study's other columns"
UNACCEPTED = (DIRECT, "proxy_effect")


@dataclass(frozen=True)
class Split:
    """One subject's gap for one group, and which of its parts are shown."""

    view: View
    attribute: Attribute
    comparison: Comparison
    subject: str

    @cached_property
    def gap(self) -> Measure:
        group = self.comparison.group
        return self.view.row(self.subject, "parity_difference", self.attribute.name, group)

    @cached_property
    def parts(self) -> dict[str, Measure]:
        return {measure: self.view.beside(self.gap, measure) for measure in PARTS}

    @cached_property
    def firm(self) -> dict[str, Measure]:
        rows = self.parts.items()
        return {name: self.view.firm(_whichever(row, self.comparison)) for name, row in rows}

    @cached_property
    def shown(self) -> list[str]:
        return [measure for measure in MAIN if direction(self.firm[measure])]

    @property
    def unaccepted(self) -> list[str]:
        return [measure for measure in self.shown if measure in UNACCEPTED]

    @property
    def harms(self) -> list[str]:
        """The direct and proxy effects that are shown to leave the group worse off."""
        return [m for m in self.unaccepted if self.view.harm(self.parts[m]) > 0]

    @property
    def missing(self) -> list[str]:
        return [measure for measure in MAIN if not known(self.parts[measure])]

    @property
    def is_confounded(self) -> bool:
        return any(self.subject == OUTCOME or not c.outcome_only for c in self.attribute.hidden)

    @property
    def tone(self) -> Tone:
        """A proxy effect that favours the group and narrows its gap is no Concern."""
        narrows = -direction(self.view.firm(self.gap))
        widens = any(direction(self.firm[measure]) != narrows for measure in self.unaccepted)
        if not self.is_confounded and (self.harms or widens or DIRECT in self.shown):
            return "bad"
        return "unsure" if self.missing or self.is_confounded or not self.shown else "plain"


def path_findings(view: View) -> Iterator[Finding]:
    """Each audited subject's clearest gap, and every group with a direct or proxy effect."""
    for attribute in view.measured.effects.attributes:
        splits = {
            subject: [Split(view, attribute, own, subject) for own in attribute.comparisons]
            for subject in view.subjects
        }
        for subject in view.audited:
            own = sorted((split for split in splits[subject] if known(split.gap)), key=_rank)
            yield from map(_source, own[:1] + [split for split in own[1:] if split.unaccepted])
        yield from _mitigated([split for name in view.mitigated for split in splits[name]])


def _rank(split: Split) -> tuple[bool, bool, bool, float]:
    """The groups that are worse off come first: by an unaccepted effect, or else by their gap."""
    view, gap = split.view, split.gap
    is_behind = view.is_significant(gap) and view.harm(gap) > 0
    size = max(at_least(split.firm[measure]) for measure in split.harms) if split.harms else 0
    return not split.harms, not is_behind, not split.unaccepted, -(size or at_least(gap))


def _source(split: Split) -> Finding:
    view, gap, parts, shown = split.view, split.gap, split.parts, split.shown
    unit, comparison = view.difference(gap.subject), split.comparison
    doubtful = [m for m in MAIN if known(parts[m]) and m not in shown and at_most(parts[m])]
    fragile = [measure for measure in doubtful if direction(view.firm(parts[measure]))]
    blamed = series(dict.fromkeys(c for overlap in comparison.overlap for c in overlap.blamed))
    blanks = (in_words(flag) for flag in parts[DIRECT].flags if flag.kind == "complete_rows")

    def stated(opening: str, measures: Sequence[str]) -> str:
        clauses = (f"the {PARTS[m].name} effect is {unit.phrase(parts[m])}" for m in measures)
        return f"{opening} {series(clauses)}." if measures else ""

    allowing = ", allowing for the report's other tests" * any(
        view.is_unsettled(parts[m]) for m in doubtful
    )
    detail = prose(
        stated(f"For {view.name(gap)} against {view.name(gap, gap.versus)},", shown),
        stated(f"Not told apart from zero{allowing}:", [m for m in doubtful if m not in fragile]),
        stated("Not shown under every graph and order of the mediators:", fragile),
        harm_words(view, gap.subject, view.group(gap)) * bool(shown),
        f"The groups overlap too little on {blamed}." if blamed and split.missing else "",
        *(sentence(f"The split {text}") for text in blanks),
        "A graph shows a hidden common cause, which these figures assume absent."
        if split.is_confounded
        else ASSUMED * bool(shown),
    )
    drawn = [m for m, row in parts.items() if m in MAIN or abs(row.estimate) > NOISE]
    rows = [gap, *(parts[measure] for measure in drawn)]
    labels = words("", ("whole gap", *(PARTS[measure].name for measure in drawn)))
    title = f"difference, {view.difference_name(gap.subject)}"
    evidence = Table(title, "", [labels, plotted("", rows, unit, marks(rows))])
    about = ("paths", gap.subject, gap.attribute, gap.group)
    headline = _headline(split)
    return Finding("paths", split.tone, headline, detail, evidence, about, *_in_brief(split))


def _in_brief(split: Split) -> tuple[str, str]:
    """For the report's opening: each part that is shown, with no terms; and what to do."""
    view, gap, parts = split.view, split.gap, split.parts
    if split.missing or split.is_confounded or not split.shown:
        doubt = "A graph shows a hidden common cause, so this is in doubt." * split.is_confounded
        return prose(_headline(split), doubt), ""
    proxies, reasons = (_columns(split.attribute, role) for role in ("proxy", "explaining"))
    routes = {
        "proxy_effect": f"{proxies} (not accepted as a fair reason)",
        "explained_effect": f"{reasons} (accepted as a fair reason)",
        "spurious_effect": f"{_covariates(split)} (not judged)",
    }
    carried: list[str] = []
    for measure in sorted(routes, key=lambda measure: -abs(parts[measure].estimate)):
        if direction(split.firm[measure]):
            share = parts[measure].estimate / (gap.estimate or inf)
            much = view.size(parts[measure]) + " come" * (not carried)
            much = "all or nearly all comes" if 0.95 < share < 1.05 else much
            aside = ", the other way," if share < 0 else ", more than the whole," * (share >= 1.05)
            carried.append(
                f"{much}{aside} from {'differences in ' * (not carried)}{routes[measure]}"
            )
    left = view.difference(gap.subject).phrase(parts[DIRECT])
    verdict = "the gap is not settled" if direction(parts[DIRECT]) else "no gap is shown"
    direct = f"{ALIKE}, {verdict}: the estimate is {left}."
    if DIRECT in split.shown:
        direct = f"{ALIKE}, the {'rate' if gap.subject in view.chances else 'amount'} is "
        direct += f"{worse_off_first(view, parts[DIRECT])}, which nothing here explains."
    whose = f" for {view.who(gap)}" * bool(split.attribute.comparisons[1:] or view.protected[1:])
    through = f"Of the gap of {view.size(gap)}{whose}, {'; '.join(carried)}." * bool(carried)
    unaccepted = max(split.unaccepted, key=lambda m: abs(parts[m].estimate), default="")
    step = {
        DIRECT: "Look into the unexplained gap: is it unequal treatment, or a fair reason "
        "that was not measured?",
        "proxy_effect": f"Check whether decisions rely on {proxies}, and if that is justified.",
        "": f"Confirm that it is fair to accept {reasons} as a reason, and ask why the groups "
        "differ there.",
    }[unaccepted]
    return prose(through, direct), step


def _headline(split: Split) -> str:
    view, gap, shown = split.view, split.gap, split.shown
    name = rate_of(view, gap.subject)
    whose, within = view.who(gap), f" in the {name}" * bool(view.audited[1:])
    main = None if split.missing else _main_part(view.firm(gap), split.firm)
    direct = ""
    if DIRECT in shown:
        direct = f"{ALIKE}, the {name} is {worse_off_first(view, split.parts[DIRECT])}."
    if main and main[1] == DIRECT and view.harm(gap) >= 0:
        return f"{main[0]} of the gap{within} for {whose} {_route(DIRECT, split)}."
    if main:
        source = f"{main[0]} of the gap{within} for {whose} {_route(main[1], split)}."
        accepted = main[1] != "proxy_effect" or view.harm(gap) < 0
        if accepted and split.harms and not direct:
            return f"For {whose}, a proxy effect is shown. {source}"
        return prose(direct, source) if accepted else prose(source, direct)
    if shown and (split.unaccepted or not split.missing):
        return prose(
            direct, f"For {whose}, {_effects(shown)} {'are' if shown[1:] else 'is'} shown{within}."
        )
    if missing := [PARTS[measure].name for measure in split.missing]:
        parts = f"{series(missing)} part{'s' * (len(missing) > 1)}"
        return f"The {parts} of the gap{within} for {whose} could not be estimated."
    return f"No direct, explained or proxy effect is shown{within} for {whose}."


def _mitigated(splits: Sequence[Split]) -> Iterator[Finding]:
    """The mitigated subjects, in one finding for each kind of effect that remains."""
    for measure in UNACCEPTED:
        if not (own := [split for split in splits if measure in split.shown]):
            continue
        view, subjects = own[0].view, dict.fromkeys(split.subject for split in own)
        own.sort(key=lambda split: (measure not in split.harms, -at_least(split.parts[measure])))
        gap, rows = own[0].gap, [split.parts[measure] for split in own]
        drawn = [row for row in rows if row.group == gap.group][:SHOWN_SUBJECTS]
        title = f"{PARTS[measure].name} effect, {view.difference_name(gap.subject)}"
        bars = plotted("", drawn, view.difference(gap.subject), marks(drawn))
        others = dict.fromkeys(view.name(row) for row in rows if row.group != gap.group)
        yield Finding(
            "paths",
            "bad" if any(split.tone == "bad" for split in own) else own[0].tone,
            f"By {gap.attribute}, a {PARTS[measure].name} effect is shown under "
            f"{series(subjects, 8)}.",
            prose(
                f"Under {gap.subject}, this path alone makes the {view.rate_name(gap.subject)} "
                f"{worse_off_first(view, rows[0])}.",
                f"One is also shown for {series(others, 4)}." * bool(others),
                f"The figures are for {view.group(gap)} against {view.reference(gap.attribute)}.",
            ),
            Table(title, "", [words("", (row.subject for row in drawn)), bars]),
            ("effects", gap.attribute, gap.group),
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


def _columns(attribute: Attribute, role: str) -> str:
    return series(
        c for block in attribute.paths.blocks if block.role == role for c in block.columns
    )


def _covariates(split: Split) -> str:
    blanks = ["leaving out the people with blanks"] * split.parts[DIRECT].has("complete_rows")
    return series([*split.attribute.paths.covariates, *blanks])


def _route(measure: str, split: Split) -> str:
    attribute = split.attribute
    return {
        DIRECT: "is direct: none of the study's other columns carries it",
        "explained_effect": f"runs through accepted reasons: {_columns(attribute, 'explaining')}",
        "proxy_effect": f"runs by proxy, through {_columns(attribute, 'proxy')}",
        "spurious_effect": f"is spurious: it comes from {_covariates(split)}",
    }[measure]
