"""Every table of the report, and the measures, as one Excel workbook."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from math import isfinite, isnan
from typing import Any, NamedTuple

import pandas as pd
from xlsxwriter import Workbook

from evenhand.report.blocks import Block, Column, Notes, Part, Table
from evenhand.report.findings.finding import TONE_WORDS, Finding
from evenhand.report.units import Unit

CREATED = datetime(2000, 1, 1)
"""In place of the clock, so that the same results give the same bytes."""
MOST_MEASURES = 20_000
"""More would take longer to write than the audit takes."""
WIDEST = 60


class Entry(NamedTuple):
    value: str | float
    number_format: str = "General"
    bold: bool = False


Row = Sequence[Entry]


def workbook(
    findings: Iterable[Finding], sections: Iterable[tuple[str, Part]], measures: pd.DataFrame
) -> bytes:
    """A sheet for the findings, one for each section's tables, and the measures last."""
    sheets = {"Findings": [_heading("Verdict", "Finding", "Detail")]}
    sheets["Findings"] += [_line(TONE_WORDS[f.tone], f.headline, f.detail) for f in findings]
    sheets |= {label: [*_rows([section], ())] for label, section in sections}
    if len(measures) > MOST_MEASURES:
        sheets["Measures"] = [_line(f"All {len(measures):,} measures are in measures.csv.")]
    else:
        records = zip(*(_line(*column.tolist()) for _, column in measures.items()), strict=True)
        sheets["Measures"] = [_heading(*measures.columns), *records]
    return _written({name: rows for name, rows in sheets.items() if rows})


def _rows(blocks: Iterable[Block], under: tuple[str, ...]) -> Iterator[Row]:
    """Tables and notes, each under the titles of the parts that hold it."""
    for block in filter(None, blocks):
        if isinstance(block, Part):
            yield from _rows(block.blocks, (*under, block.title))
        elif isinstance(block, Table | Notes):
            titles = [title for title in (*under[1:], block.title) if title]
            yield from [_heading(" / ".join(titles))] * bool(titles)
            yield from _table(block) if isinstance(block, Table) else map(_line, block.items)
            yield ()


def _table(table: Table) -> Iterator[Row]:
    yield from [_line(table.guide)] * bool(table.guide)
    columns = [part for column in table.columns for part in _columns(column)]
    if table.columns[0].title:
        yield _heading(*(title for title, _ in columns))
    yield from zip(*(entries for _, entries in columns), strict=True)
    yield from map(_line, table.notes)


def _columns(column: Column) -> Iterator[tuple[str, Row]]:
    """The figures as numbers; then the ends of their intervals, and the small print, if any."""
    cells = column.cells
    yield (
        ", ".join(filter(None, (column.title, column.hint))),
        [_number(c.figure[0], c.unit) if c.figure else Entry(c.text) for c in cells],
    )
    if any(c.figure and c.figure[1] < c.figure[2] for c in cells):
        for end, title in ((1, "95% low"), (2, "95% high")):
            yield title, [_number(c.figure[end], c.unit) if c.figure else Entry("") for c in cells]
    notes = [
        "; ".join(filter(None, ("" if c.figure else c.detail, *c.flags, c.note))) for c in cells
    ]
    if any(notes):
        yield "Note", _line(*notes)


def _number(value: float, unit: Unit | None) -> Entry:
    value = unit.shown(value) if unit else value
    if not unit or unit.decimals is None:
        return Entry(value)
    digits = f"#,##0.{'0' * unit.decimals}".rstrip(".")
    return Entry(value, f"{digits}%") if unit.sign == "%" else Entry(value * unit.factor, digits)


def _line(*values: str | float) -> Row:
    return [Entry(value) for value in values]


def _heading(*titles: str) -> Row:
    return [Entry(title, bold=True) for title in titles]


def _written(sheets: dict[str, list[Row]]) -> bytes:
    with Workbook(file := BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": CREATED})

        @cache
        def style(number_format: str, bold: bool) -> Any:
            # With the quote prefix, text stays text even when someone edits its cell.
            is_text = number_format == ""
            return book.add_format(
                {"num_format": number_format, "bold": bold, "quote_prefix": is_text}
            )

        for name, rows in sheets.items():
            sheet, widths = book.add_worksheet(name), dict[int, int]()
            for down, row in enumerate(rows):
                for across, (value, number_format, bold) in enumerate(row):
                    if not isinstance(value, str) and isfinite(value):
                        sheet.write_number(down, across, value, style(number_format, bold))
                    elif text := value if isinstance(value, str) else _endless(value):
                        _write_text(sheet, down, across, text, style("", bold))
                        widths[across] = max(widths.get(across, 0), len(text) * (len(row) > 1))
            for across, width in widths.items():
                sheet.set_column(across, across, min(max(width + 2, 11), WIDEST))
            if name == "Measures":
                sheet.freeze_panes(1, 0)
                sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
    return file.getvalue()


def _endless(value: float) -> str:
    return "" if isnan(value) else "∞" if value > 0 else "−∞"


def _write_text(sheet: Any, down: int, across: int, text: str, style: Any) -> None:
    """Never as a formula or a link; nor as markup, which XlsxWriter takes `<r>...</r>` to be."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(down, across, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(down, across, text, style)
