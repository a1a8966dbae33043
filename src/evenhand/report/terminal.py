"""The results in a few lines of plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from evenhand.report.comparison import TextRow, by_group, by_subject, compares_subjects
from evenhand.report.findings import find
from evenhand.report.findings.finding import TONE_WORDS, prose
from evenhand.report.sections.layout import SMALL
from evenhand.report.sections.record import left_out, measured_on
from evenhand.report.units import counted, sentence, series
from evenhand.report.view import View
from evenhand.results.notes import in_words
from evenhand.runtime.process import printable

if TYPE_CHECKING:
    from evenhand.results.gates import Verdict
    from evenhand.results.record import StudyRecord

WIDTH, MOST_GROUPS = 100, 30
LONGEST_WORD = 32
CONSOLE = Console(width=WIDTH, color_system=None, force_jupyter=False, legacy_windows=False)
GLUE = "\ue000"
"""Stands for a space at which no line may break. Users' text cannot hold it: it is unprintable."""
NAMES = ("subject", "group", "four fifths")
"""The columns of words, which are set to the left and wrap when the table is too wide."""


def summary(results: StudyRecord) -> str:
    view = View(results)
    several = compares_subjects(view)
    # A finding is cut to its headline where a table holds its figures.
    whole = ("checks", "alternatives", *(() if several else ("adjusted", "paths", "segments")))
    findings = [
        f"{TONE_WORDS[f.tone]}: {f if f.topic in whole else f.headline}"
        for f in find(view)
        if f.topic != "gates"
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
        unknown = view.row(view.lead, "people_unknown_group", attribute).estimate
        caption += f" (group unknown: {counted(unknown, 'person', 'people')})"
        yield [*_wrapped(caption), *_table(by_group(view, attribute, MOST_GROUPS))] + (
            [f"  and {more} more groups in the report"]
            if (more := len(view.ranked(view.lead, attribute)) - MOST_GROUPS) > 0
            else []
        )
    screen = "The four-fifths rule is a screen, not a legal finding."
    against = f"Ratios and p-values are against {view.comparator_name(view.lead)}"
    against += ", very small groups aside." if view.study.data.comparator != "highest" else "."
    withheld = (
        f"n/a: no estimate, or withheld to protect a group under {view.study.data.min_group}."
    )
    rates = [row for name in view.references for row in view.ranked(view.lead, name)]
    yield _wrapped(
        prose(
            against,
            screen * (view.lead in view.chances),
            withheld * any(bool(r.reason) for r in rates),
        )
    )


def _subjects(view: View) -> Iterator[list[str]]:
    for attribute in view.protected:
        rows, group = by_subject(view, attribute), "the group farthest from parity"
        if len(view.by_group(view.lead, "parity_difference", attribute)) == 1:
            group = rows[0]["group"]
            rows = [{title: row[title] for title in row if title != "group"} for row in rows]
        caption = f"By {attribute}: {group} against {view.references[attribute]}. "
        unknown = view.row(view.lead, "people_unknown_group", attribute).estimate
        caption += f"Group unknown: {counted(unknown, 'person', 'people')}. "
        caption += "Gaps in rates are in points; the intervals are 95%."
        yield [*_wrapped(caption), *_table(rows)]


def _notes(view: View) -> Iterator[str]:
    yield from view.measured.intake.notes
    yield from left_out(view)
    for name, subject in view.subjects.items():
        yield from (f"{name}: {sentence(note)}" for note in subject.notes)
    yield from map(in_words, view.measured.effects.notes)
    if readers := [name for name, subject in view.subjects.items() if subject.reads]:
        verb = "read a protected column to decide" if readers[1:] else "reads a protected column"
        yield f"{series(readers, 8)} {verb}."


def _gate(verdict: Verdict) -> str:
    allowed = " (allowed)" * (verdict.passed and verdict.status != "pass")
    return f"{verdict.gate}: {verdict.status}{allowed}. {verdict.rule}; {verdict.reason}"


def _table(rows: Sequence[TextRow]) -> list[str]:
    """Names keep their words whole while they can, and an interval wraps as one word."""
    table = rich.table.Table(box=None, padding=(0, 0, 0, 2))
    columns = []
    for title in rows[0]:
        is_name = title in NAMES
        cells = [_plain(row[title]) for row in rows]
        cells = cells if is_name else [cell.replace(" to ", f"{GLUE}to{GLUE}") for cell in cells]
        longest = max(cell_len(word) for cell in (title, *cells) for word in cell.split(" "))
        table.add_column(
            Text(title),
            justify="left" if is_name else "right",
            overflow="fold",
            no_wrap=longest == max(map(cell_len, (title, *cells))) <= LONGEST_WORD,
        )
        columns.append(cells)
    for row in zip(*columns, strict=True):
        table.add_row(*map(Text, row))
    lines = ["".join(part.text for part in line) for line in CONSOLE.render_lines(table, pad=False)]
    small = any(row.get("group", "").endswith(" *") for row in rows)
    return [line.rstrip().replace(GLUE, " ") for line in lines] + [f"  * {SMALL}"] * small


def _listed(title: str, items: Sequence[str]) -> list[str]:
    lines = [line for item in dict.fromkeys(items) for line in _wrapped(item, "  - ", "    ")]
    return [title, *lines] if lines else []


def _wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    lines = Text(_plain(text)).wrap(CONSOLE, WIDTH - len(first))
    return [(rest if index else first) + line.plain.rstrip() for index, line in enumerate(lines)]


def _plain(text: str) -> str:
    return printable(text).replace("\n", "\\n")
