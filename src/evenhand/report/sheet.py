"""Labelled tracks as one picture, for places that cannot show the page's tables."""

from markupsafe import Markup

from evenhand.report.blocks import Table
from evenhand.report.charts import svg
from evenhand.report.charts.svg import tag, text

LABELS, HEAD, ROW, GAP = 220, 78, 46, 24


def sheet(table: Table) -> Markup:
    """A table whose columns, after the names, are all plotted."""
    width = svg.WIDE + 2 * GAP
    names, *columns = table.columns
    step = (width - LABELS - GAP) / len(columns)
    parts = [
        text(svg.fitted(table.title, svg.WIDE, 15), GAP, 26, size=15, fill=svg.INK, weight=600)
    ]

    def strip(drawn: Markup, x: float, y: float, height: float) -> Markup:
        return tag("svg", drawn, x=x, y=y, width=step - GAP, height=height, overflow="visible")

    labels = svg.fitted_apart((name.text for name in names.cells), LABELS - GAP, 13)
    for index, name in enumerate(names.cells):
        top = HEAD + index * ROW
        parts.append(svg.line((GAP, top), (width - GAP, top), svg.GRID))
        parts.append(text(labels[name.text], GAP, top + 21, None, 13, svg.INK))
        parts.append(text(", ".join(name.flags), GAP, top + 36, size=10, fill=svg.RED))
    for place, column in enumerate(columns):
        assert column.track
        left = LABELS + GAP + place * step
        parts.append(text(f"{column.title}, {column.hint}", left, 52, fill=svg.INK, weight=600))
        parts.append(strip(column.track.axis(), left, HEAD - 18, 18))
        for index, cell in enumerate(column.cells):
            top = HEAD + index * ROW
            detail = f" ({cell.detail})" if cell.text and cell.detail else cell.detail
            parts.append(text(cell.text + detail, left, top + 17, size=11, fill=svg.INK))
            parts.append(strip(column.track.draw(cell.mark), left, top + 22, ROW - 22))
    return svg.canvas(width, HEAD + len(names.cells) * ROW + 16, table.title, parts)
