"""What the sections on groups share: their order, their names, and which rows lead."""

from collections.abc import Callable, Iterable, Sequence

from evenhand.model.comparators import SMALL_SHARE
from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Cell, Column, Part, exact
from evenhand.report.claims import known
from evenhand.report.names import labelled
from evenhand.report.significance import p_value
from evenhand.report.units import p_text
from evenhand.report.view import View

SMALL = f"under {SMALL_SHARE:.0%} of people"
MOST_SEGMENTS, FEWEST_LEADING = 24, 3
Tables = Callable[[View, str, str], Iterable[Block]]
"""The blocks on one subject by one attribute."""


def by_attribute(
    view: View, tables: Tables, subject: str, attributes: Iterable[str]
) -> list[Block]:
    return [block for attribute in attributes for block in tables(view, subject, attribute)]


def lead_first(view: View, tables: Tables) -> list[Block]:
    """The lead's blocks by each protected column; then, folded, by the intersections."""
    crossed = by_attribute(view, tables, view.lead, view.intersections)
    own = by_attribute(view, tables, view.lead, view.protected)
    return [*own, Part("The same for the columns combined", crossed, folded=True)]


def other_subjects(view: View, tables: Tables, attributes: Sequence[str]) -> Part:
    folds = [
        Part(name, by_attribute(view, tables, name, attributes), True, view.describe(name))
        for name in view.subjects
        if name != view.lead
    ]
    return Part("The same tables for the other subjects", folds)


def of_whom(view: View, subject: str) -> str:
    """For a title, so that a link to another subject's table says whose it is."""
    return f" of {view.title(subject)}" * (subject != view.lead)


def group_names(view: View, rows: Sequence[Measure]) -> Column:
    def cell(row: Measure) -> Cell:
        is_reference = row.group == view.references[row.attribute]
        flags = (SMALL,) if view.is_small(row) else ()
        return Cell(labelled(row.group, row.attribute), "reference" * is_reference, flags=flags)

    return Column("Group", list(map(cell, rows)))


def p_values(title: str, rows: Sequence[Measure]) -> Column:
    cells = [exact(p_text(row.p_value), row.p_value) for row in rows]
    return Column(title, cells, "p-value", numeric=True)


def clearest_first(view: View, gaps: Sequence[Measure]) -> list[int]:
    """The places of the gaps that are shown, or of the clearest few. Harms come first."""

    def rank(index: int) -> tuple[bool, bool, float]:
        gap = gaps[index]
        return not view.is_significant(gap), view.harm(gap) <= 0, _p_or_last(gap)

    shown = sum(map(view.is_significant, gaps))
    return sorted(range(len(gaps)), key=rank)[: max(shown, FEWEST_LEADING)]


def some_segments(
    view: View, gaps: Sequence[Measure]
) -> tuple[list[Measure], list[int], list[str]]:
    """The segments' gaps that get a row, the places of those that are shown, and a note."""
    kept = set(sorted(gaps, key=_p_or_last)[:MOST_SEGMENTS])
    rows = [gap for gap in gaps if gap in kept]
    shown = [index for index in clearest_first(view, rows) if view.is_significant(rows[index])]
    note = (
        f"Only the {len(rows)} most extreme of {len(gaps):,} comparisons get a row, so chance "
        "alone makes some look large. The rest are in measures.csv."
    )
    return rows, shown, [note] * (len(gaps) > len(rows))


def _p_or_last(gap: Measure) -> float:
    return p if known(gap) and (p := p_value(gap)) <= 1 else 2
