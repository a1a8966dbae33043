"""The two estimates for groups that are known only as probabilities, side by side."""

from evenhand.report.blocks import Column, Table, figures, words
from evenhand.report.findings.probabilities import ASSUMPTIONS
from evenhand.report.names import labelled
from evenhand.report.units import RATIO
from evenhand.report.view import View
from evenhand.results.spanning import estimates_of


def two_estimates(view: View, subject: str, attribute: str) -> Table:
    if attribute not in view.study.data.probable:
        return Table("", "", [])
    groups = view.ranked(subject, attribute)
    columns: list[Column] = [words("Group", (labelled(row.group, attribute) for row in groups))]
    for title, measure, unit in (
        ("Gap", "parity_difference", view.difference(subject)),
        ("Impact ratio" if subject in view.chances else "Ratio", "impact_ratio", RATIO),
    ):
        rows = [view.beside(group, measure) for group in groups]
        for at, method in ((0, "by regression"), (-1, "by weighting")):
            own = (row._replace(**estimates_of(row)[at]._asdict(), flags=()) for row in rows)
            columns.append(figures(title, own, unit, method))
    title, about = f"The two estimates by {attribute}", ("two estimates", subject, attribute)
    return Table(title, ASSUMPTIONS, columns, about=about)
