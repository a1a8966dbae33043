"""The gaps among like people, and what each control explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.adjusted.adjust import BLANKS
from evenhand.effects.pair import MIN_PEOPLE
from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Cell, Column, Notes, Part, Table, figures, plotted
from evenhand.report.claims import known
from evenhand.report.effects import harm_words
from evenhand.report.findings.adjusted import REVEALING, disagree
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
from evenhand.report.units import AMOUNT, CHANGE, COUNT, ODDS, RATIO, series
from evenhand.report.view import View

MOST_SPLITS = 8
READING = (
    "Like people are people with the same controls. Which columns are accepted reasons is the "
    "study's choice, not a finding: a control that discrimination has itself shaped hides part of "
    "the gap, and a reason that is left out stays in it.",
    "The adjusted gap sets each of the group beside what like people in the reference got, by a "
    "doubly robust method that assumes no straight lines. The findings rest on it. The regression "
    "is the conventional one; plots/coefficients.csv has all its coefficients.",
)


def adjusted(view: View) -> Part:
    if not (controls := view.study.data.controls):
        return Part("")
    blocks = [
        *lead_first(view, _tables),
        Notes("Reading these figures", READING),
        other_subjects(view, _tables, list(view.references)),
    ]
    summary = f"For {view.introduce(view.lead)}, with {series(controls, 12)} held equal."
    return Part("Is a gap left among like people?", blocks, summary=summary)


def _tables(view: View, subject: str, attribute: str) -> Iterator[Block]:
    if not (rows := view.by_group(subject, "adjusted_gap", attribute)):
        return
    leading = clearest_first(view, rows)
    yield replace(_gaps(view, rows), leading=leading)
    yield replace(_regression(view, rows), leading=leading)
    others = rows if len(rows) <= MOST_SPLITS else []
    split = [*filter(known, dict.fromkeys((*(rows[index] for index in leading), *others)))]
    for row in split[:MOST_SPLITS] if attribute in view.protected else ():
        title = f"What each control explains: {view.name(row)} against {view.reference(attribute)}"
        yield (
            _split(view, row, title)
            if row is split[0]
            else Part(title, [_split(view, row, "")], folded=True)
        )
    yield _segments(view, subject, attribute)


def _of(view: View, rows: Sequence[Measure], measure: str) -> list[Measure]:
    return [view.beside(row, measure)._replace(flags=()) for row in rows]


def _figures(view: View, subject: str, rows: Sequence[Measure]) -> list[Column]:
    unit, hint = view.difference(subject), view.difference_name(subject)
    costs = [cost._replace(reason=None) for cost in _of(view, rows, "cost_to_close")]
    return [
        figures("People", _of(view, rows, "people_in_adjusted_gap"), COUNT, "of both groups"),
        figures("Whole gap", _of(view, rows, "parity_difference"), unit, hint),
        plotted("Adjusted gap", rows, unit, hint=hint),
        p_values("Chance", rows),
        figures("Cost to close", costs, AMOUNT, "whole group"),
    ]


def _gaps(view: View, rows: Sequence[Measure]) -> Table:
    subject, attribute = rows[0].subject, rows[0].attribute
    return Table(
        f"Adjusted gap{of_whom(view, subject)} by {attribute}",
        f"Each group against {view.reference(attribute)}. {harm_words(view, subject, 'the group')}",
        [group_names(view, rows), *_figures(view, subject, rows)],
        about=("adjusted", subject, attribute),
    )


def _regression(view: View, rows: Sequence[Measure]) -> Table:
    subject, attribute = rows[0].subject, rows[0].attribute
    fits, is_logit = _of(view, rows, "regression_coefficient"), subject in view.chances
    table = view.measured.adjusted.coefficients[subject, attribute]
    errors = {own.level: own.standard_error for own in table if own.term == attribute}
    digits = AMOUNT.shared_by(fit.estimate for fit in fits)
    scaled = [figures("Odds ratio", fits, ODDS)] if is_logit else []
    scaled += [figures("In percent", fits, view.difference(subject))] * view.subjects[subject].log
    verdicts = [Cell("disagree", tone="unsure") if disagree(view, row) else Cell() for row in rows]
    return Table(
        f"The conventional regression{of_whom(view, subject)}, by {attribute}",
        f"{'A logistic regression' if is_logit else 'Least squares'} on the groups and the "
        "controls, with numbers as straight lines. Beside it is how well the controls give each "
        "group away: an AUC of 0.5 is not at all, and 1 is always.",
        [
            group_names(view, rows),
            figures("Coefficient", fits, CHANGE, "log odds" * is_logit),
            Column(
                "Standard error",
                [Cell(digits(errors[f.group]) if known(f) else "") for f in fits],
                numeric=True,
            ),
            *scaled,
            p_values("Chance", fits),
            Column("The two methods", verdicts),
            figures("Controls", _of(view, rows, "group_auc"), RATIO, "AUC"),
            figures("Model's features", _of(view, rows, "features_group_auc"), RATIO, "AUC"),
        ],
        about=("regression", subject, attribute),
    )


def _split(view: View, row: Measure, title: str) -> Table:
    parts = {c: view.beside(row, f"explained_by:{c}") for c in view.study.data.controls}
    controls = sorted(parts, key=lambda column: -abs(parts[column].estimate))
    aucs = [view.beside(row, f"group_auc:{column}") for column in controls]
    labels = [
        Cell(column, flags=("gives the group away",) * (auc.estimate >= REVEALING))
        for column, auc in zip(controls, aucs, strict=True)
    ]
    rows = [parts[column] for column in controls]
    if known(blanks := view.beside(row, BLANKS)):
        labels, rows = [*labels, Cell("Leaving out blanks")], [*rows, blanks]
    rows = [view.beside(row, "parity_difference"), *rows, row]
    aucs = [Measure(""), *aucs, *[Measure("")] * (len(rows) - len(aucs) - 1)]
    add = "compound" if view.subjects[row.subject].log else "add up"
    return Table(
        title,
        f"The parts and the adjusted gap {add} to the whole gap, whatever the controls' order.",
        [
            Column("Part", [Cell("Whole gap"), *labels, Cell("Adjusted gap", "what is left")]),
            plotted(
                "Difference",
                rows,
                view.difference(row.subject),
                hint=view.difference_name(row.subject),
            ),
            figures("Tells the group", aucs, RATIO, "AUC"),
        ],
    )


def _segments(view: View, subject: str, attribute: str) -> Table:
    rows, shown, notes = some_segments(view, view.by_segment(subject, "adjusted_gap", attribute))
    by = series(view.study.data.segment_nouns)
    labels = [
        Cell(r.segment, labelled(r.group, attribute), flags=("gap shown",) * view.is_significant(r))
        for r in rows
    ]
    return Table(
        f"Adjusted gap{of_whom(view, subject)} in each {by}, by {attribute}",
        f"Where both groups have {MIN_PEOPLE} people. “Gap shown” allows for how many are tested.",
        [Column("Segment", labels), *_figures(view, subject, rows)],
        notes,
        ("adjusted segments", subject, attribute),
        shown,
    )
