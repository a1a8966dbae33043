"""The results in a few lines of plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from evenhand.report.comparison import Row, by_group, by_subject, compares_subjects
from evenhand.report.findings import find
from evenhand.report.findings.finding import prose
from evenhand.report.sections.groups import SMALL
from evenhand.report.sections.record import left_out, measured_on
from evenhand.report.units import counted, sentence, series
from evenhand.report.view import View
from evenhand.runtime.process import printable

if TYPE_CHECKING:
    from evenhand.results.gates import Verdict
    from evenhand.results.record import StudyRecord

WIDTH, MOST_GROUPS = 100, 30
NARROWEST, LONGEST_WORD = 12, 32
NO_BREAK = "\N{NO-BREAK SPACE}"
NAMES = ("subject", "group", "four fifths")
"""The columns of words, which are set to the left and wrap when the table is too wide."""


def summary(results: StudyRecord) -> str:
    view = View(results)
    several = compares_subjects(view)
    # A finding is cut to its headline where a table holds its figures.
    whole = ("checks",) if several else ("checks", "paths")
    findings = [
        str(f) if f.topic in whole else f.headline for f in find(view) if f.topic != "gates"
    ]
    paragraphs = [
        _wrapped(f"Audited: {view.introduce(view.lead)}. Measured on {measured_on(view)}."),
        *(_subjects(view) if several else _groups(view)),
        _listed("Findings", findings),
        _listed("Notes", list(_notes(view))),
        _listed("Gates", list(map(_gate, results.gates))),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines).replace("−", "-")


def _groups(view: View) -> Iterator[list[str]]:
    for attribute in view.references:
        caption = f"By {attribute}, with 95% intervals"
        if (unknown := view.row(view.lead, "people_unknown_group", attribute).estimate) > 0:
            caption += f" (group unknown: {counted(unknown, 'person', 'people')})"
        rows = by_group(view, attribute)
        # Of very many groups, those below the screen come first, and then the largest.
        telling = sorted(rows, key=lambda row: (row.get("four fifths") != "below", -_people(row)))
        kept = [row for row in rows if row in telling[:MOST_GROUPS]]
        more = [f"  and {len(rows) - len(kept)} more groups in the report"] * (
            len(kept) < len(rows)
        )
        yield [*_wrapped(caption), *_table(kept), *more]
    screen = "The four-fifths rule is a screen, not a legal finding."
    yield _wrapped(
        prose("Ratios are against the best-off group.", screen * (view.lead in view.chances))
    )


def _people(row: Row) -> int:
    return int(row["people"].replace(",", ""))


def _subjects(view: View) -> Iterator[list[str]]:
    for attribute in view.protected:
        rows, group = by_subject(view, attribute), "the group farthest from parity"
        if len(view.by_group(view.lead, "parity_difference", attribute)) == 1:
            group = rows[0]["group"]
            rows = [{title: row[title] for title in row if title != "group"} for row in rows]
        caption = f"By {attribute}: {group} against {view.references[attribute]}. "
        caption += "Gaps in rates are in points; the intervals are 95%."
        yield [*_wrapped(caption), *_table(rows)]


def _notes(view: View) -> Iterator[str]:
    yield from view.measured.intake.notes
    yield from left_out(view)
    for name, subject in view.subjects.items():
        yield from (f"{name}: {sentence(note)}" for note in subject.notes)
    yield from view.measured.effects.notes
    if readers := [name for name, subject in view.subjects.items() if subject.reads]:
        verb = "read a protected column to decide" if readers[1:] else "reads a protected column"
        yield f"{series(readers, 8)} {verb}."


def _gate(verdict: Verdict) -> str:
    allowed = " (allowed)" * (verdict.passed and verdict.status != "pass")
    return f"{verdict.gate}: {verdict.status}{allowed}. {verdict.rule}; {verdict.reason}"


def _table(rows: Sequence[Row]) -> list[str]:
    titles = list(rows[0])
    grid = [[_plain(cell) for cell in row] for row in (titles, *(row.values() for row in rows))]
    for row in grid:  # an interval wraps as a whole
        row[:] = (
            cell if title in NAMES else cell.replace(" to ", f"{NO_BREAK}to{NO_BREAK}")
            for title, cell in zip(titles, row, strict=True)
        )
    widths = _widths(list(zip(*grid, strict=True)))
    lines = []
    for row in grid:
        cells = [_fold(cell, width) for cell, width in zip(row, widths, strict=True)]
        for pieces in zip_longest(*cells, fillvalue=""):
            padded = (
                piece + " " * (width - _width(piece)) if title in NAMES else piece.rjust(width)
                for title, piece, width in zip(titles, pieces, widths, strict=True)
            )
            lines.append(f"  {'  '.join(padded)}".rstrip().replace(NO_BREAK, " "))
    small = any(row.get("group", "").endswith(" *") for row in rows)
    return lines + [f"  * {SMALL}"] * small


def _widths(columns: Sequence[Sequence[str]]) -> list[int]:
    """Names wrap first, then figures. A word is broken only if that is not enough."""
    widths = [max(map(_width, column)) for column in columns]
    words = [max(_width(word) for cell in column for word in cell.split(" ")) for column in columns]

    def gives_way(i: int) -> tuple[bool, bool, int]:
        is_name = columns[i][0] in NAMES
        least = max(min(words[i], LONGEST_WORD), NARROWEST * is_name)
        return widths[i] > least, is_name and widths[i] > NARROWEST, widths[i]

    while sum(widths) + 2 * len(widths) > WIDTH:
        widths[max(range(len(widths)), key=gives_way)] -= 1
    return widths


def _listed(title: str, items: Sequence[str]) -> list[str]:
    lines = [line for item in dict.fromkeys(items) for line in _wrapped(item, "  - ", "    ")]
    return [title, *lines] if lines else []


def _wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    lines = _fold(_plain(text), WIDTH - len(first))
    return [(rest if index else first) + line for index, line in enumerate(lines)]


def _fold(text: str, width: int) -> list[str]:
    """Lines that take at most this many cells, although some letters take two."""
    for letters in range(width, 0, -1):
        lines = wrap(text, letters, break_on_hyphens=False)
        if all(_width(line) <= width for line in lines):
            break
    return lines


def _plain(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _width(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
