"""The scores behind the decisions, and the errors of predicted amounts."""

from collections.abc import Iterator
from functools import partial
from math import nan

from evenhand.groups.cutoffs import CutoffCurves
from evenhand.model.catalogue import FOUR_FIFTHS
from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Part, Picture, Table, figures
from evenhand.report.charts.scatter import SERIES, Axis, Point, curves
from evenhand.report.claims import known
from evenhand.report.sections.layout import clearest_first, group_names
from evenhand.report.units import AUC, PERCENT, RATIO, RATIO_CHANGE, series
from evenhand.report.view import View

GUIDES = {
    "standardized_mean_difference": "The standardized difference is the gap in mean score from "
    "the reference group, in standard deviations.",
    "auc": "AUC is the chance that someone with the favourable outcome outscores someone without.",
    "mean_error": "The mean error is the prediction less the outcome.",
    "calibration_slope": "A calibrated probability has a mean error of 0 and a slope of 1.",
}


def scores(view: View) -> Part:
    every = sorted(view.decisions, key=lambda name: name != view.lead)
    found = {name: blocks for name in every if any(blocks := list(_blocks(view, name)))}
    if not found:
        return Part("")
    first, *rest = found
    others = [Part(name, found[name], True, view.describe(name)) for name in rest]
    return Part(
        "Does the score serve each group alike?",
        [*found[first], Part("The same for the other decisions", others)],
        summary=f"For {view.introduce(first)}.",
    )


def _blocks(view: View, subject: str) -> Iterator[Block]:
    for attribute in view.protected:
        yield _table(view, subject, attribute)
        for own in view.measured.curves:
            if (own.subject, own.attribute) == (subject, attribute):
                yield _picture(view, own)


def _table(view: View, subject: str, attribute: str) -> Table:
    groups, gap = view.ranked(subject, attribute), view.difference(subject)

    def of(measure: str) -> list[Measure]:
        return [view.beside(row, measure) for row in groups]

    return Table(
        f"{'Scores' if subject in view.chances else 'Errors'} by {attribute}",
        " ".join(guide for measure, guide in GUIDES.items() if any(map(known, of(measure)))),
        [
            group_names(view, groups),
            figures("Standardized difference", of("standardized_mean_difference"), RATIO_CHANGE),
            figures("AUC", of("auc"), AUC),
            figures("Mean error", of("mean_error"), gap, view.difference_name(subject)),
            figures("Mean absolute error", of("mean_absolute_error"), view.level(subject)),
            figures("Calibration slope", of("calibration_slope"), RATIO),
        ],
        leading=clearest_first(view, of("parity_difference")),
    )


def _picture(view: View, found: CutoffCurves) -> Picture:
    drawn = sorted(found.ratios, key=lambda group: sum(found.ratios[group]))[: len(SERIES)]
    points = [
        Point(group, (share, nan, nan), (ratio, nan, nan), colour)
        for group, colour in zip(drawn, SERIES, strict=False)
        for share, ratio in zip(found.shares, found.ratios[group], strict=True)
    ]
    now = view.row(found.subject, "selection_rate")
    x = Axis("Share selected", PERCENT, [now.estimate] if known(now) else [])
    others = [group for group in found.ratios if group not in drawn]
    return Picture(
        f"The impact ratio at every cut-off, by {found.attribute}",
        "Each group's selection rate over the best-off group's, as the cut-off moves. The dashed "
        "lines mark four fifths, and the share that is selected now. These are estimates alone, "
        "and least sure on the left, where few are selected.",
        partial(curves, points, x, Axis("Impact ratio", RATIO, [FOUR_FIFTHS])),
        list(zip(SERIES, drawn, strict=False)),
        [f"Not drawn, with higher ratios on average: {series(others)}."] if others else [],
    )
