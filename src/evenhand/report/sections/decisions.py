"""The decisions side by side: accuracy, fairness, paths, and who gains."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from evenhand.effects.details import Comparison
from evenhand.model.catalogue import FOUR_FIFTHS
from evenhand.model.measure import Measure
from evenhand.report import blocks
from evenhand.report.blocks import (
    Block,
    Cell,
    Column,
    Notes,
    Part,
    Picture,
    Table,
    figure,
    figures,
    plotted,
)
from evenhand.report.charts.scatter import Axis, Point, scatter
from evenhand.report.charts.svg import AMBER, BLUE, INK
from evenhand.report.claims import known
from evenhand.report.effects import MAIN, PARTS, TOTAL, harm_words, marks, offsetting, raises_proxy
from evenhand.report.names import named
from evenhand.report.sections.layout import group_names
from evenhand.report.sections.paths import in_order, versus
from evenhand.report.units import PERCENT, POINTS, RATIO, RATIO_CHANGE, sentence, series
from evenhand.report.view import View
from evenhand.study.study import OUTCOME

OPEN_ROWS = 16
"""A table of gains and losses that is longer than this is folded, one mitigation at a time."""


def decisions(view: View) -> Part:
    return Part("How do the decisions compare?", list(_blocks(view)))


def _blocks(view: View) -> Iterator[Block]:
    only_stages = {*view.subjects} <= {*view.stages, *view.study.funnels} and not view.mitigated
    if not view.decisions or len(view.chances) < 2 or only_stages:
        return
    for attribute in view.protected:
        yield _overview(view, attribute)
        yield from _tradeoff(view, attribute)
    for split in view.measured.effects.attributes:
        for index, comparison in enumerate(in_order(view, split)):
            title = "The outcome's effects minus each subject's"
            changes = Part(title, [_changes(view, comparison)], folded=True)
            both: list[Block] = [effects(view, comparison), changes]
            yield from [Part(versus(comparison), both, folded=True)] if index else both
    yield from _gains(view)
    yield _reads(view)
    notes = [f"{n}: {sentence(note)}" for n in view.decisions for note in view.subjects[n].notes]
    yield Notes("Notes on the decisions", notes)


def _overview(view: View, attribute: str) -> Table:
    names = view.chances
    ratios = [view.farthest(name, attribute) for name in names]
    several = len(view.by_group(names[0], "disparate_impact", attribute)) > 1
    group = "the group farthest from parity" if several else view.group(ratios[0])
    reference = view.reference(attribute)
    guides = [FOUR_FIFTHS, *([1 / FOUR_FIFTHS] if any(r.estimate > 1.1 for r in ratios) else [])]
    opportunity = [view.beside(row, "equal_opportunity_difference") for row in ratios]
    return Table(
        f"Side by side, by {attribute}",
        f"Disparate impact is the rate for {group} over the rate for {reference}. "
        "At 1 they are equal; a dashed line marks where one is four fifths of the other."
        + " Above 1 it is the reference that is behind, and its impact ratio is the inverse."
        * any(row.estimate > 1 for row in ratios)
        + " A group of under 30 people counts only if its gap is shown." * several
        + " Equal opportunity is the gap among people with the favourable outcome."
        * any(map(known, opportunity)),
        [
            Column("Subject", [Cell(name, view.describe(name)) for name in names]),
            *([group_names(view, ratios)] if several else []),
            figures("Selected", (view.row(name, "selection_rate") for name in names), PERCENT),
            figures("Accuracy", (view.row(name, "accuracy") for name in names), PERCENT),
            figures("Equal opportunity", opportunity, POINTS, "gap, points"),
            plotted("Disparate impact", ratios, RATIO, blocks.dots(ratios), "", guides),
        ],
        about=("side by side", attribute),
    )


def _tradeoff(view: View, attribute: str) -> Iterator[Picture]:
    points = []
    for name, decision in view.study.decisions.items():
        ratio, accuracy = view.farthest(name, attribute), view.row(name, "accuracy")
        if known(ratio) and known(accuracy):
            points.append(
                Point(name, ratio.interval, accuracy.interval, BLUE if decision.mitigation else INK)
            )
    if len(points) > 1:
        above = any(point.x[0] > 1.1 for point in points)
        bounds = [FOUR_FIFTHS, *([1 / FOUR_FIFTHS] if above else [])]
        across = Axis(f"Disparate impact by {attribute} (1 is parity)", RATIO, bounds)
        used = {point.colour for point in points}
        yield Picture(
            f"Accuracy against fairness, by {attribute}",
            "Higher is more accurate, and nearer to 1 is more even. Crosses are 95% intervals; "
            "a dashed line marks four fifths.",
            partial(scatter, points, across, Axis("Accuracy", PERCENT)),
            [key for key in ((INK, "no mitigation"), (BLUE, "mitigated")) if key[0] in used],
        )


def effects(view: View, comparison: Comparison) -> Table:
    """Each subject's main effects, against the outcome's."""
    names = view.chances or [view.lead]
    gaps = [view.row(n, "parity_difference", comparison.attribute, comparison.group) for n in names]

    def label(gap: Measure) -> Cell:
        flags = {
            "effects offset": offsetting(view, gap),
            "larger proxy effect": raises_proxy(view, gap),
        }
        return Cell(gap.subject, flags=tuple(flag for flag, found in flags.items() if found))

    def column(title: str, measure: str) -> Column:
        rows = [view.beside(gap, measure) for gap in gaps]
        guides = [row.estimate for row in rows if row.subject == OUTCOME and len(rows) > 1]
        unit, hint = view.difference(names[0]), view.difference_name(names[0])
        return plotted(title, rows, unit, marks(rows), hint, guides)

    columns = [column("Whole gap", "parity_difference")]
    columns += [column(PARTS[measure].name.capitalize(), measure) for measure in MAIN]
    dashed = " A dashed line is the outcome's value." if OUTCOME in names and names[1:] else ""
    return Table(
        f"What each decision does to the paths: {versus(comparison)}",
        f"Bars that point opposite ways in one row offset each other.{dashed} "
        f"{harm_words(view, names[0], named(comparison.group, comparison.attribute))} "
        "The spurious part of the gap is not drawn.",
        [Column("Subject", list(map(label, gaps))), *blocks.on_one_scale(columns)],
        about=("effects", comparison.attribute, comparison.group),
    )


def _changes(view: View, comparison: Comparison) -> Table:
    names = [name for name in view.chances if name != OUTCOME]
    group = named(comparison.group, comparison.attribute)

    def column(title: str, measure: str) -> Column:
        rows = (
            view.row(n, f"change:{measure}", comparison.attribute, comparison.group) for n in names
        )
        return figures(title, rows, POINTS, "points")

    return Table(
        "",
        f"Positive means that, by this path, the subject leaves {group} worse "
        f"off than the outcome does. Total is {TOTAL}. Both are measured on the people whom "
        "they share.",
        [
            blocks.words("Subject", names),
            column("Total", "total_effect"),
            *(column(part.name.capitalize(), measure) for measure, part in PARTS.items()),
        ],
    )


def _gains(view: View) -> Iterator[Block]:
    mitigated = [name for name, decision in view.study.decisions.items() if decision.mitigation]
    for attribute in view.protected if mitigated else ():
        rows = {name: view.by_group(name, "share_gained", attribute) for name in mitigated}
        title = f"Who gains and who loses, by {attribute}"
        if len(every := [row for own in rows.values() for row in own]) <= OPEN_ROWS:
            yield replace(_gain_table(view, title, every), about=("gains", attribute))
        else:
            tables = {name: _gain_table(view, "", own) for name, own in rows.items()}
            folds = [Part(name, [table], folded=True) for name, table in tables.items()]
            yield Part(title, folds, about=("gains", attribute))


def _gain_table(view: View, title: str, gained: list[Measure]) -> Table:
    lost = [view.beside(row, "share_lost") for row in gained]
    nearer = [view.beside(row, "improvement:disparate_impact") for row in gained]
    first = gained[0].group
    accuracy = [
        figure(view.row(row.subject, "improvement:accuracy"), POINTS)
        if row.group == first
        else Cell()
        for row in gained
    ]
    return Table(
        title,
        "The share of each group that the mitigation moves into, and out of, selection, against "
        "the same model without it.",
        [
            blocks.words("Decision", (row.subject if row.group == first else "" for row in gained)),
            group_names(view, gained),
            *blocks.on_one_scale(
                [
                    plotted("Gain", gained, PERCENT),
                    plotted("Lose", lost, PERCENT, blocks.bars(lost, AMBER)),
                ],
                most_ticks=4,
            ),
            figures("Nearer to parity", nearer, RATIO_CHANGE, "in disparate impact"),
            Column("Change in accuracy", accuracy, "all groups, points", numeric=True),
        ],
    )


def _reads(view: View) -> Table:
    readers: dict[tuple[str, ...], list[str]] = {}
    for name in view.decisions:
        if (columns := view.subjects[name].reads) is not None:
            readers.setdefault(columns, []).append(name)
    cells = [Cell(f"Reads {series(columns, 20) or 'none'}") for columns in readers]
    return Table(
        "Which decisions read a protected column",
        "A decision reads a column if changing that column alone changes someone's chance. "
        "The law forbids this in some settings, whatever the aim.",
        [Column("", cells), blocks.words("", map(", ".join, readers.values()))],
    )
