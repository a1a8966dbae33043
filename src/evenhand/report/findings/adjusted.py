"""Is a gap left among like people?"""

from collections.abc import Iterator, Sequence

from evenhand.adjusted.adjust import BLANKS
from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, plotted, words
from evenhand.report.claims import Tone, at_least, direction, known
from evenhand.report.effects import worse_off_first
from evenhand.report.findings.finding import UNSETTLED, Finding, by, prose, rate_of
from evenhand.report.significance import p_value
from evenhand.report.units import AMOUNT, ODDS, RATIO, counted, p_clause, sentence, series
from evenhand.report.view import View
from evenhand.results.notes import in_words, note_of

REVEALING = 0.8
"""From this AUC, columns are said to give the group away."""
SHOWN = 4


def adjusted_findings(view: View) -> Iterator[Finding]:
    """An intersection, a segment or a mitigated subject gets a finding only if a gap is shown."""
    if not view.study.data.controls:
        return
    for subject in view.audited:
        for attribute in view.references:
            rows = _ranked(view, view.by_group(subject, "adjusted_gap", attribute))
            if rows and (attribute in view.protected or view.is_significant(rows[0])):
                yield _gap(view, rows) if known(rows[0]) else _refused(view, rows[0])
            within = _shown(view, view.by_segment(subject, "adjusted_gap", attribute))
            if within and (attribute in view.protected or not view.is_significant(rows[0])):
                yield _listed(
                    view,
                    within,
                    f"in {series(dict.fromkeys(view.segment_name(r) for r in within))}",
                )
    for attribute in view.references:
        rows = [r for s in view.mitigated for r in view.by_group(s, "adjusted_gap", attribute)]
        if rows := _shown(view, rows):
            yield _listed(view, rows, f"under {series(dict.fromkeys(r.subject for r in rows), 8)}")
    for attribute in view.protected:
        yield from _revealing_features(view, attribute)


def _ranked(view: View, rows: Sequence[Measure]) -> list[Measure]:
    """The shown gaps first, and among them those against the group."""

    def rank(row: Measure) -> tuple[bool, bool, bool, float]:
        if not known(row):
            return True, True, True, -view.people(row)
        shown = view.is_significant(row)
        return (
            False,
            not shown,
            shown and view.harm(row) < 0,
            -at_least(row) if shown else p_value(row),
        )

    return sorted(rows, key=rank)


def _shown(view: View, rows: Sequence[Measure]) -> list[Measure]:
    return _ranked(view, [row for row in rows if view.is_significant(row)])


def _gap(view: View, rows: Sequence[Measure]) -> Finding:
    row, unit = rows[0], view.difference(rows[0].subject)
    whole, name = view.beside(row, "parity_difference"), rate_of(view, row.subject)
    proxies, blanks = _proxies(view, row), _lost_to_blanks(view, rows)
    tone: Tone = "unsure"
    headline = f"By {row.attribute}, no gap in the {name} is shown among like people."
    if view.is_significant(row):
        tone = "bad"
        headline = by(row, f"among like people, the {name} is {worse_off_first(view, row)}")
    elif view.is_unsettled(row):
        claim = f"among like people, the {name} may be {worse_off_first(view, row)}"
        headline = by(row, f"{claim}, but this is not settled")
    elif blanks:
        headline += " But leaving out the people with blanks removed part of the gap."
    elif _is_mostly_explained(view, rows):
        tone = "unsure" if proxies else "plain"
        headline += " The controls account for most of the gap"
        headline += ", but they also give the group away." if proxies else "."
    others = [f"{view.name(o)} at {unit(o.estimate)}{unit.word}" for o in _shown(view, rows[1:])]
    unjudged = [view.name(other) for other in rows if not known(other)]
    people = view.beside(row, "people_in_adjusted_gap").estimate
    raw = f" of {unit(whole.estimate)}{unit.word}" * known(whole)
    change = (
        f"With {series(view.study.data.controls)} held equal, the gap{raw} "
        f"for {view.name(row)} against {view.name(row, row.versus)} becomes {unit.phrase(row)}"
    )
    detail = prose(
        f"{change}, {p_clause(p_value(row))}, on {counted(people, 'person', 'people')}.",
        UNSETTLED * view.is_unsettled(row),
        *(f"It {'has ' * (flag.kind == 'thin_overlap')}{in_words(flag)}." for flag in row.flags),
        blanks,
        f"It is also shown for {series(others, SHOWN)}." if others else "",
        f"There is no estimate for {series(unjudged)}." if unjudged else "",
        _regression(view, row),
        _largest_part(view, row),
        proxies,
        _cost(view, row) if tone == "bad" else "",
        "A reason that is not among the controls could lie behind it." * (tone == "bad"),
    )
    bars = [
        words("", ("whole gap", "among like people")),
        plotted("", [whole, row._replace(flags=())], unit),
    ]
    evidence = Table(f"difference, {view.difference_name(row.subject)}", "", bars)
    about = ("adjusted", row.subject, row.attribute)
    if tone == "bad":
        return Finding("adjusted", tone, headline, detail, evidence, about, *_in_brief(view, rows))
    step = "Confirm that each control is a fair reason, and ask why the groups differ in it."
    step = "Fill in the blanks in the controls, and audit again." if blanks else step
    brief = f"{headline} {change}."
    return Finding("adjusted", tone, headline, detail, evidence, about, brief, step)


def _in_brief(view: View, rows: Sequence[Measure]) -> tuple[str, str]:
    """For the report's opening: the first gap that is left, and what to do about it."""
    row = rows[0]
    whole = view.beside(row, "parity_difference")
    fit = view.beside(row, "regression_coefficient")
    is_unconfirmed = known(fit) and direction(fit) != direction(row)
    still = "still " * (view.is_significant(whole) and whole.estimate * row.estimate > 0)
    brief = prose(
        f"With {series(view.study.data.controls)} held equal, the {rate_of(view, row.subject)} "
        f"is {still}{worse_off_first(view, row)}.",
        "The evidence for that is mixed: this method shows it, and a second does not. Treat it as "
        "a reason to look closer, and not as proof."
        if is_unconfirmed
        else "That much is unexplained, though something unmeasured could lie behind it.",
    )
    worse = view.name(row, row.versus if view.harm(row) < 0 else row.group)
    worse += ", and for the other groups with a gap," * bool(_shown(view, rows[1:]))
    step = prose(
        f"Compare the files for {worse} with those of like people, and correct what no fair "
        "reason explains. An analyst can list them with “evenhand cases”.",
        "" if is_unconfirmed else _cost(view, row),
    )
    return brief, step


def _is_mostly_explained(view: View, rows: Sequence[Measure]) -> bool:
    """Whether some group has a gap, and the controls account for over half of each such gap."""

    def is_explained(row: Measure) -> bool:
        gap, blanks = (view.beside(row, measure) for measure in ("parity_difference", BLANKS))
        lost = max(blanks.estimate / gap.estimate, 0) if known(blanks) else 0
        return all(end / gap.estimate + lost < 0.5 for end in (row.low, row.high))

    gaps = [row for row in rows if view.is_significant(view.beside(row, "parity_difference"))]
    return bool(gaps) and all(map(is_explained, gaps))


def _lost_to_blanks(view: View, rows: Sequence[Measure]) -> str:
    """Where the people with a blank control are shown to bear more of a gap than the rest."""
    for part in (view.beside(row, BLANKS) for row in rows):
        if direction(part) * view.beside(part, "parity_difference").estimate > 0:
            return (
                f"Of the gap for {view.name(part)}, {view.difference(part.subject).phrase(part)} "
                "went with the people who were left out, and no control explains that part."
            )
    return ""


def _refused(view: View, row: Measure) -> Finding:
    return Finding(
        "adjusted",
        "unsure",
        f"By {row.attribute}, the gap in the {rate_of(view, row.subject)} among like people could "
        "not be estimated.",
        prose(sentence(f"The reason: {note_of(row)}"), _regression(view, row)),
        about=("adjusted", row.subject, row.attribute),
    )


def _regression(view: View, row: Measure) -> str:
    if not known(fit := view.beside(row, "regression_coefficient")):
        return ""
    if row.subject in view.chances:
        figure = f"an odds ratio of {ODDS.phrase(fit)}"
    else:
        figure = view.difference(row.subject).phrase(fit)
    errors = "" if row.subject in view.chances else " with robust standard errors"
    stated = f"A conventional regression gives {figure}, {p_clause(fit.p_value)}{errors}."
    if not known(row) or not disagree(view, row):
        return stated
    if row.subject not in view.chances and row.low <= fit.estimate <= row.high:
        return f"{stated} The two agree on the size, but not on whether chance could explain it."
    return (
        f"{stated} The two methods disagree. The regression takes each control's effect to be a "
        "straight line that is the same in every group: it is sharper if so, and biased if not."
    )


def disagree(view: View, row: Measure) -> bool:
    """Whether the adjusted gap and the regression differ in their verdict, or clearly in size."""
    if not known(row) or not known(fit := view.beside(row, "regression_coefficient")):
        return False
    apart = row.subject not in view.chances and not row.low <= fit.estimate <= row.high
    return direction(row) != direction(fit) or (apart and bool(direction(row)))


def _largest_part(view: View, row: Measure) -> str:
    parts = {c: view.beside(row, f"explained_by:{c}") for c in view.study.data.controls}
    way = view.beside(row, "parity_difference").estimate
    shown = {c: part for c, part in parts.items() if direction(part) * way > 0}
    if not shown or not parts.keys() - {
        largest := max(shown, key=lambda c: abs(shown[c].estimate))
    }:
        return ""
    part = view.difference(row.subject).phrase(shown[largest])
    return f"Of the controls, {largest} explains most: {part}."


def _proxies(view: View, row: Measure) -> str:
    every = view.beside(row, "group_auc")
    alone = [
        c
        for c in view.study.data.controls
        if view.beside(row, f"group_auc:{c}").estimate >= REVEALING
    ]
    if not alone and not every.estimate >= REVEALING:
        return ""
    by = f", as {series(alone)} {'each do' if alone[1:] else 'does'} alone" * bool(alone)
    return (
        f"The controls give the group away (AUC {RATIO(every.estimate)}){by}. A control that "
        "stands in for the group hides part of the gap."
    )


def _cost(view: View, row: Measure) -> str:
    if not (cost := view.beside(row, "cost_to_close")).estimate > 0:
        return ""
    (whom,) = cost.flags
    total = f"{AMOUNT.shared_by([cost.estimate]).phrase(cost)} {view.difference_name(row.subject)}"
    each = cost.estimate / view.people(row)
    per_person = f": about {AMOUNT.shared_by([each])(each)} each" * (not view.study.data.weight)
    return (
        f"Closing the unexplained gap for {view.name(row)} would add {total} "
        f"{in_words(whom)}{per_person}."
    )


def _listed(view: View, rows: Sequence[Measure], where: str) -> Finding:
    first = rows[0]
    stated = (
        f"{f'In {view.segment_name(row)}' if row.segment else f'Under {row.subject}'} it is "
        f"{worse_off_first(view, row)} ({p_clause(p_value(row))})."
        for row in rows[:SHOWN]
    )
    name = f" in the {rate_of(view, first.subject)}" * bool(first.segment)
    headline = f"By {first.attribute}, among like people, a gap{name} is shown {where}."
    about = ("adjusted segments" if first.segment else "adjusted", first.subject, first.attribute)
    step = f"Compare the files {where} with those of like people."
    return Finding("adjusted", "bad", headline, prose(*stated), about=about, step=step)


def _revealing_features(view: View, attribute: str) -> Iterator[Finding]:
    rows = [r for s in view.subjects for r in view.by_group(s, "features_group_auc", attribute)]
    if rows := [row for row in rows if row.estimate >= REVEALING and row.low > 0.5]:
        worst = max(rows, key=lambda row: row.estimate)
        models = series(dict.fromkeys(row.subject for row in rows))
        yield Finding(
            "adjusted",
            "plain",
            f"The features of {models} give {attribute} away.",
            f"With no protected column, those of {worst.subject} tell {view.name(worst)} from "
            f"{view.name(worst, worst.versus)} with an AUC of {RATIO.phrase(worst)}.",
            about=("regression", worst.subject, attribute),
        )
