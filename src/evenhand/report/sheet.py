"""Labelled tracks as one picture, for places that cannot show the page's tables."""

from math import ceil

from markupsafe import Markup

from evenhand.report.blocks import Table
from evenhand.report.charts import svg
from evenhand.report.charts.svg import tag, text

LABELS, TITLE, HEAD, ROW, GAP, ABREAST = 170, 30, 52, 46, 16, 2


def sheet(table: Table) -> Markup:
    """A table whose columns, after the names, are all plotted. They wrap, to stay legible."""
    width = svg.EXCERPT
    names, *columns = table.columns
    step, band = (width - LABELS - GAP) / ABREAST, HEAD + len(names.cells) * ROW
    title = svg.fitted(table.title, width - GAP, 14)
    parts = [text(title, GAP, 24, size=14, fill=svg.INK, weight=600)]

    def strip(drawn: Markup, x: float, y: float, height: float) -> Markup:
        return tag("svg", drawn, x=x, y=y, width=step - 2 * GAP, height=height, overflow="visible")

    labels = svg.fitted_apart((name.text for name in names.cells), LABELS - GAP, 13)
    for place, column in enumerate(columns):
        assert column.track
        left, head = LABELS + GAP + place % ABREAST * step, TITLE + HEAD + place // ABREAST * band
        heading = f"{column.title}, {column.hint}"
        parts.append(text(heading, left, head - 26, fill=svg.INK, weight=600))
        parts.append(strip(column.track.axis(), left, head - 18, 18))
        for index, (name, cell) in enumerate(zip(names.cells, column.cells, strict=True)):
            top = head + index * ROW
            if not place % ABREAST:
                parts.append(svg.line((GAP, top), (width - GAP, top), svg.GRID))
                parts.append(text(labels[name.text], GAP, top + 21, None, 13, svg.INK))
                parts.append(text(", ".join(name.flags), GAP, top + 36, size=10, fill=svg.RED))
            detail = f" ({cell.detail})" if cell.text and cell.detail else cell.detail
            parts.append(text(cell.text + detail, left, top + 17, fill=svg.INK))
            parts.append(strip(column.track.draw(cell.mark), left, top + 22, ROW - 22))
    return svg.canvas(width, TITLE + ceil(len(columns) / ABREAST) * band + GAP, table.title, parts)
