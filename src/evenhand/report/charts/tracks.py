"""Estimates drawn in a table's cells. Positions are percentages, so a track fits any width."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, isnan
from typing import NamedTuple, Self

from markupsafe import Markup

from evenhand.report.charts.scale import Scale, Span
from evenhand.report.charts.svg import BLUE, GREY, GRID, INK, line, tag, text
from evenhand.report.units import Unit


class Mark(NamedTuple):
    """A bar from `start`, or a dot if that is None, with a whisker for its interval."""

    estimate: Span
    colour: str = BLUE
    start: float | None = None
    faint: bool = False

    def shown_in(self, unit: Unit) -> "Mark":
        """On the scale that the unit writes. A bar from zero stays one."""
        value, low, high = map(unit.shown, self.estimate)
        return self._replace(
            estimate=(value, low, high), start=self.start and unit.shown(self.start)
        )


@dataclass(frozen=True)
class Track:
    scale: Scale
    unit: Unit
    guides: tuple[float, ...] = ()
    """Values that are marked by a dashed line in every row."""
    most_ticks: int = 4

    @classmethod
    def covering(
        cls, marks: Sequence[Mark], unit: Unit, guides: Sequence[float] = (), most_ticks: int = 4
    ) -> Self:
        starts = [mark.start for mark in marks if mark.start is not None]
        scale = Scale.covering(
            (mark.estimate for mark in marks), [0, unit.parity, *guides, *starts]
        )
        return cls(scale, unit, tuple(filter(isfinite, guides)), most_ticks)

    def _x(self, value: float) -> str:
        return f"{100 * self.scale.share(value):.1f}%"

    def axis(self) -> Markup:
        ticks = self.scale.ticks(self.most_ticks)
        return Markup().join(text(self.unit.tick(t), self._x(t), 12, "middle", 11) for t in ticks)

    def draw(self, mark: Mark | None) -> Markup:
        grid, guides = self._rules
        return grid + Markup().join(self._mark(mark) if mark else ()) + guides

    @cached_property
    def _rules(self) -> tuple[Markup, Markup]:
        def rule(value: float, colour: str, dashed: bool = False) -> Markup:
            return line((self._x(value), 0), (self._x(value), "100%"), colour, dashed=dashed)

        grid = (rule(tick, GRID if tick else GREY) for tick in self.scale.ticks(self.most_ticks))
        return Markup().join(grid), Markup().join(rule(at, INK, True) for at in self.guides)

    def _mark(self, mark: Mark) -> list[Markup]:
        value, low, high = mark.estimate
        if not isfinite(value):
            return []
        if mark.start is None:
            shape = tag("circle", cx=self._x(value), cy="50%", r=5, fill=mark.colour)
        else:
            shape = line((self._x(mark.start), "50%"), (self._x(value), "50%"), mark.colour, 14)
        parts = [tag("g", shape, opacity=0.45) if mark.faint else shape]
        if not isnan(high - low) and low < high:
            parts.append(line((self._x(low), "50%"), (self._x(high), "50%"), INK, 1.5))
            for end, outwards in ((low, -1), (high, 1)):
                inside = self.scale.low <= end <= self.scale.high
                cap = "M0-3.5v7" if inside else f"M{-4 * outwards}-4L0 0L{-4 * outwards} 4"
                drawn = tag("path", d=cap, stroke=INK, fill="none")
                parts.append(tag("svg", drawn, x=self._x(end), y="50%", overflow="visible"))
        return parts
