"""The medians and quarters of an amount."""

from collections.abc import Iterator

from evenhand.report.blocks import Column, Table, figures
from evenhand.report.units import PERCENT
from evenhand.report.view import View

QUARTERS = ("Lowest quarter", "Second", "Third", "Highest quarter")


def medians(view: View, subject: str, attribute: str, names: Column) -> Iterator[Table]:
    if subject in view.chances:
        return
    groups = view.ranked(subject, attribute)
    levels, gaps, *shares = (
        [view.beside(row, measure) for row in groups]
        for measure in ("median", "median_gap", *(f"quartile_share:{n}" for n in range(1, 5)))
    )
    yield Table(
        f"Medians and quarters by {attribute}",
        "The gap is against the reference. Each quarter's column gives the groups' shares of it.",
        [
            names,
            figures("Median", levels, view.level(subject)),
            figures("Gap", gaps, view.difference(subject), view.difference_name(subject)),
            *(figures(name, own, PERCENT) for name, own in zip(QUARTERS, shares, strict=True)),
        ],
    )
