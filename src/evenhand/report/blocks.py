"""What a page is made of. Sections build these, and `templates/blocks.html` sets them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from evenhand.model.measure import Measure
from evenhand.report.charts.scale import Span
from evenhand.report.charts.svg import BLUE, NARROW, WIDE
from evenhand.report.charts.tracks import Mark, Track
from evenhand.report.claims import Tone, known
from evenhand.report.units import Unit
from evenhand.results.notes import note_of
from evenhand.results.withholding import KINDS as WITHHELD

Topic = tuple[str, ...]
"""What a block is evidence for. A finding that is about the same links to it."""
LONG_TABLE, LONG_NAME = 12, 36


class Cell(NamedTuple):
    text: str = ""
    detail: str = ""
    """Small print under the text: an interval, or what a name stands for."""
    note: str = ""
    """A footnote."""
    tone: Tone | None = None
    """A cell with a tone is a verdict."""
    mark: Mark | None = None
    flags: tuple[str, ...] = ()
    """Warnings beside a name."""
    minor: bool = False
    figure: Span | None = None
    """The number behind the text, and its interval, for the workbook."""
    unit: Unit | None = None


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[Cell]
    hint: str = ""
    """The unit, or what the column is compared with."""
    numeric: bool = False
    track: Track | None = None


@dataclass(frozen=True)
class Table:
    """Its first column names the rows. Columns with nothing in them are left out."""

    title: str
    guide: str
    given: Sequence[Column]
    notes: Sequence[str] = ()
    about: Topic = ()
    leading: Sequence[int] | None = None
    """The rows that matter most, in that order. A long table shows these and folds the rest."""
    prints_whole: bool = False
    """Whether the folded rows are printed too."""

    @cached_property
    def columns(self) -> list[Column]:
        return [c for c in self.given if any(cell.text or cell.note for cell in c.cells)]

    @cached_property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @cached_property
    def open_and_folded(self) -> tuple[list[tuple[Cell, ...]], list[tuple[Cell, ...]]]:
        if self.leading is None or len(self.rows) <= LONG_TABLE:
            return self.rows, []
        first = self.leading[:LONG_TABLE]
        rest = [row for index, row in enumerate(self.rows) if index not in first]
        return [self.rows[index] for index in first], rest

    @cached_property
    def has_long_names(self) -> bool:
        """Whether the names would wrap to a word a line, and so get a line of their own."""
        longest = max(max(len(row[0].text), len(row[0].detail) // 2) for row in self.rows)
        return len(self.columns) > 4 and longest > LONG_NAME

    @cached_property
    def footnotes(self) -> dict[str, int]:
        notes = dict.fromkeys(cell.note for row in self.rows for cell in row if cell.note)
        return {note: number for number, note in enumerate(notes, 1)}

    @cached_property
    def figure_width(self) -> int:
        """The pixels that the figures of a plotted column need, so that its tracks line up."""
        cells = [cell for column in self.columns if column.track for cell in column.cells]
        return max((max(9 * len(c.text) + 16, 6 * len(c.detail) + 20) for c in cells), default=0)

    def __bool__(self) -> bool:
        return len(self.columns) > 1


@dataclass(frozen=True)
class Picture:
    title: str
    guide: str
    draw: Callable[[int], Markup]
    """The picture at a given width."""
    legend: Sequence[tuple[str, str]] = ()
    """Colours and their meanings."""
    notes: Sequence[str] = ()
    about: Topic = ()
    widths = (("wide", WIDE), ("narrow", NARROW))


@dataclass(frozen=True)
class Notes:
    """Assumptions and caveats, set beside the numbers that they are about."""

    title: str
    items: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.items)


@dataclass(frozen=True)
class Listing:
    text: str


@dataclass(frozen=True)
class Part:
    """Blocks under a heading. A folded part opens when the reader asks."""

    title: str
    blocks: Sequence["Block"] = field(default_factory=list)
    folded: bool = False
    summary: str = ""
    about: Topic = ()

    def __bool__(self) -> bool:
        return any(self.blocks)


Block = Table | Picture | Notes | Listing | Part


def words(title: str, texts: Iterable[str]) -> Column:
    return Column(title, [Cell(text) for text in texts])


def figure(row: Measure, unit: Unit) -> Cell:
    note = note_of(row, without={"small_group"})  # that is said once, beside the group's name
    if not known(row):
        is_withheld = row.reason and row.reason.kind in WITHHELD
        return Cell(detail=("withheld" if is_withheld else "no estimate") * bool(note), note=note)
    return Cell(unit(row.estimate), unit.span(row), note, figure=row.interval, unit=unit)


def exact(text: str, value: float, unit: Unit | None = None) -> Cell:
    """A number with no interval, as `text` writes it; or nothing, if that is empty."""
    return Cell(text, figure=(value, value, value), unit=unit) if text else Cell()


def figures(title: str, rows: Iterable[Measure], unit: Unit, hint: str = "") -> Column:
    """A column whose amounts share their digits."""
    rows = list(rows)
    unit = unit.shared_by(row.estimate for row in rows)
    return Column(title, [figure(row, unit) for row in rows], hint, numeric=True)


def bars(rows: Iterable[Measure], colour: str = BLUE) -> list[Mark]:
    return [Mark(row.interval, colour, start=0) for row in rows]


def dots(rows: Iterable[Measure]) -> list[Mark]:
    return [Mark(row.interval) for row in rows]


def plotted(
    title: str,
    rows: Sequence[Measure],
    unit: Unit,
    marks: Sequence[Mark] | None = None,
    hint: str = "",
    guides: Sequence[float] = (),
) -> Column:
    """Figures, each drawn beside its number: by default, as a bar from zero."""
    marks = [mark.shown_in(unit) for mark in (bars(rows) if marks is None else marks)]
    cells = [figure(row, unit)._replace(mark=mark) for row, mark in zip(rows, marks, strict=True)]
    return Column(title, cells, hint, True, Track.covering(marks, unit, [*map(unit.shown, guides)]))


def on_one_scale(columns: Sequence[Column], most_ticks: int = 3) -> list[Column]:
    """Plotted columns whose bars can be compared by length."""
    marks = [cell.mark for column in columns for cell in column.cells if cell.mark]
    tracks = [column.track for column in columns if column.track]
    scale = Track.covering(marks, tracks[0].unit).scale
    return [
        replace(column, track=replace(track, scale=scale, most_ticks=most_ticks))
        for column, track in zip(columns, tracks, strict=True)
    ]
