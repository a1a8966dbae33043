"""Pieces of the report, for showing elsewhere. Their text is plain, and their SVG stands alone."""

from collections.abc import Mapping, Sequence

from evenhand.report.charts.scatter import Axis, Point, scatter
from evenhand.report.charts.svg import EXCERPT, standalone
from evenhand.report.comparison import by_group, by_subject, compares_subjects, filled
from evenhand.report.findings import Finding, find
from evenhand.report.sections import decisions, graphs, paths
from evenhand.report.sheet import sheet
from evenhand.report.view import View
from evenhand.results.record import StudyRecord

GRAPH = 720
"""Wider than the other excerpts, to leave its boxes room for names."""


def findings(results: StudyRecord) -> list[Finding]:
    """The report's findings, each with its `topic`, `tone`, `headline` and `detail`.

    Parameters
    ----------
    results : What `audit` or `load_results` gave.

    Examples
    --------
    >>> findings(results)[0].topic
    'gap'
    """
    return find(View(results))


def comparison_table(results: StudyRecord) -> list[dict[str, str]]:
    """The terminal's table: a row for each subject or, in an audit of one, for each group.

    Parameters
    ----------
    results : What `audit` or `load_results` gave.

    Examples
    --------
    >>> [row["subject"] for row in comparison_table(results)]
    ['outcome', 'model']
    """
    view = View(results)
    several = compares_subjects(view)
    table, attributes = (by_subject, view.protected) if several else (by_group, view.references)
    rows = [{"attribute": name, **row} for name in attributes for row in table(view, name)]
    blank = {title: "" for row in rows for title in row}
    return filled([blank | row for row in rows])


def graph_svg(results: StudyRecord) -> str | None:
    """The causal graph as a standalone SVG; None if the study has no causal part.

    Parameters
    ----------
    results : What `audit` or `load_results` gave.

    Examples
    --------
    >>> graph_svg(results)[:4]
    '<svg'
    """
    view = View(results)
    if not view.measured.graphs:
        return None
    attribute = next(iter(view.measured.effects.attributes), None)
    return standalone(graphs.picture(view, view.measured.graphs[0], attribute).draw(GRAPH))


def effects_svg(results: StudyRecord) -> str | None:
    """Each subject's path effects as a standalone SVG; None if the study has none.

    Parameters
    ----------
    results : What `audit` or `load_results` gave.

    Examples
    --------
    >>> effects_svg(results)[:4]
    '<svg'
    """
    view = View(results)
    comparisons = [c for a in view.measured.effects.attributes for c in paths.in_order(view, a)]
    return standalone(sheet(decisions.effects(view, comparisons[0]))) if comparisons else None


def scatter_svg(
    points: Sequence[Point],
    x_title: str,
    y_title: str,
    *,
    x_bounds: Sequence[float] = (),
    y_bounds: Sequence[float] = (),
    x_ticks: Mapping[float, str] | None = None,
    joined: bool = False,
    outlines: Sequence[Sequence[Point]] = (),
) -> str:
    """Points with their intervals, as a standalone SVG.

    Parameters
    ----------
    points : The `Point`s to draw.
    x_title, y_title : The names of the axes.
    x_bounds, y_bounds : Values to mark by a dashed line.
    x_ticks : Labels for the horizontal axis, in place of round numbers.
    joined : Whether a line links the points of each series.
    outlines : Lists of points, each to be linked by a grey line, such as a Pareto frontier.

    Examples
    --------
    >>> scatter_svg([Point("a", (1, 0, 2), (1, 0, 2))], "Ratio", "Accuracy")[:4]
    '<svg'
    """
    across, up = Axis(x_title, bounds=x_bounds, ticks=x_ticks or {}), Axis(y_title, bounds=y_bounds)
    return standalone(scatter(points, across, up, EXCERPT, joined, outlines))
