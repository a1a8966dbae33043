"""Labelled points with intervals on both axes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite, isnan
from typing import NamedTuple

from markupsafe import Markup

from evenhand.report.charts import svg
from evenhand.report.charts.scale import Scale, Span
from evenhand.report.charts.svg import GREY, GRID, INK, line, tag, text
from evenhand.report.units import AMOUNT, Unit

LEFT, RIGHT, TOP, BOTTOM = 44, 14, 30, 44
FEW, FEW_ON_A_PHONE, KEY = 8, 5, 17
SERIES = (svg.BLUE, svg.RED, svg.OCHRE, svg.GREEN, svg.VIOLET, svg.MUTED)
LabelPosition = tuple[float, float]
Box = tuple[float, float, float, float]


class Point(NamedTuple):
    """A point for `scatter_svg`.

    Parameters
    ----------
    label : Its name. Points with one label are a series.
    x, y : Each coordinate, as (estimate, low, high).
    colour : A CSS colour; by default, the series' own.
    name : What tells it from the rest of its series, written beside it.

    Examples
    --------
    >>> Point("baseline", x=(0.2, 0.17, 0.22), y=(0.82, 0.81, 0.83)).label
    'baseline'
    """

    label: str
    x: Span
    y: Span
    colour: str | None = None
    name: str = ""


@dataclass(frozen=True)
class Axis:
    title: str
    unit: Unit = AMOUNT
    bounds: Sequence[float] = ()
    """Values that are marked by a dashed line."""
    ticks: Mapping[float, str] = field(default_factory=dict)
    """Labels to use in place of round numbers."""

    def labels(self, scale: Scale, most: int) -> list[tuple[float, str]]:
        given = [(at, label) for at, label in self.ticks.items() if scale.low <= at <= scale.high]
        given = given[:: -(-len(given) // most) or 1]
        return given or [(tick, self.unit.tick(tick)) for tick in scale.ticks(most)]


@dataclass(frozen=True)
class Plane:
    """Two scales laid on a canvas."""

    across: Scale
    up: Scale
    width: float
    height: float

    def x(self, value: float) -> float:
        return LEFT + self.across.share(value) * (self.width - LEFT - RIGHT)

    def y(self, value: float) -> float:
        return TOP + (1 - self.up.share(value)) * (self.height - TOP - BOTTOM)

    def frame(self, x: Axis, y: Axis) -> Iterator[Markup]:
        right, floor = self.width - RIGHT, self.height - BOTTOM
        for tick, label in x.labels(self.across, max(4, int(self.width / 110))):
            yield line((self.x(tick), TOP), (self.x(tick), floor), GRID)
            yield text(label, self.x(tick), floor + 16, "middle", 11)
        for tick, label in y.labels(self.up, 6):
            yield line((LEFT, self.y(tick)), (right, self.y(tick)), GRID)
            yield text(label, LEFT - 6, self.y(tick) + 4, "end", 11)
        yield tag("path", d=f"M{LEFT} {TOP}V{floor:g}H{right:g}", stroke=GREY, fill="none")
        for bound in x.bounds:
            yield line((self.x(bound), TOP), (self.x(bound), floor), INK, dashed=True)
        for bound in y.bounds:
            yield line((LEFT, self.y(bound)), (right, self.y(bound)), INK, dashed=True)
        yield text(svg.fitted(x.title, self.width), right, self.height - 8, "end", fill=INK)
        yield text(svg.fitted(y.title, self.width), 2, 16, fill=INK)


def frontier(points: Sequence[Point]) -> list[Point]:
    """The points that no other beats on both axes, where higher is better, from right to left."""
    best: list[Point] = []
    for point in sorted(
        (p for p in points if isfinite(p.x[0] + p.y[0])), key=lambda p: (-p.x[0], -p.y[0])
    ):
        if not best or (point.y[0], point.x[0]) >= (best[-1].y[0], best[-1].x[0]):
            best.append(point)
    return best


def scatter(
    points: Sequence[Point],
    x: Axis,
    y: Axis,
    width: int,
    joined: bool = False,
    outlines: Sequence[Sequence[Point]] = (),
) -> Markup:
    """Points with no label get none. A grey line runs through each of `outlines`."""
    points = [point for point in points if isfinite(point.x[0]) and isfinite(point.y[0])]
    series: dict[str, list[Point]] = {}
    for point in points:
        series.setdefault(point.label, []).append(point)
    plane = Plane(
        Scale.covering((point.x for point in points), x.bounds, margin=0.07),
        Scale.covering((point.y for point in points), y.bounds, margin=0.1),
        width,
        340 + 8 * max(0, len(series) - FEW),
    )
    # Where many names would not fit beside their points, numbers do, with a key underneath.
    numbered = len(series) > FEW_ON_A_PHONE and width <= svg.NARROW
    spots = [(plane.x(point.x[0]), plane.y(point.y[0])) for point in points]
    taken: list[Box] = [
        (a - 16, b + 6, a + 16, b + 18) for (a, b), p in zip(spots, points, strict=True) if p.name
    ]
    marks = [_polyline(outline, plane, GREY) for outline in outlines]
    labels: list[Markup] = []
    names = svg.fitted_apart(series, width - 2 * LEFT if numbered else width * 0.55)
    for index, (label, members) in enumerate(series.items()):
        colour = members[0].colour or SERIES[index % len(SERIES)]
        path = [(plane.x(point.x[0]), plane.y(point.y[0])) for point in members]
        marks += [_polyline(members, plane, colour)] if joined else []
        marks += [_point(point, plane, point.colour or colour) for point in members]
        for point, (a, b) in zip(members, path, strict=True):
            if name := svg.fitted(point.name, width / 8):
                labels.append(
                    text(name, min(a, width - svg.width_of(name) / 2), b + 16, "middle", 10, colour)
                )
        if label:
            words = str(index + 1) if numbered else names[label]
            labels += _label(words, path[-1], colour, plane, spots, taken)
        if numbered:
            key = f"{index + 1}: {names[label]}"
            labels.append(text(key, LEFT, plane.height + 12 + KEY * index, fill=colour))
    title = f"{y.title} against {x.title}"
    height = plane.height + KEY * len(series) * numbered
    return svg.canvas(width, height, title, [*plane.frame(x, y), *marks, *labels])


def curves(points: Sequence[Point], x: Axis, y: Axis, width: int) -> Markup:
    """A line through the points of each colour, with no marks. A legend names them."""
    points = [point for point in points if isfinite(point.y[0])]
    across = Scale.covering((point.x for point in points), x.bounds, margin=0.02)
    plane = Plane(across, Scale.covering((p.y for p in points), y.bounds, margin=0.05), width, 300)
    lines = (
        _polyline([point for point in points if point.colour == colour], plane, colour, 2)
        for colour in dict.fromkeys(point.colour or GREY for point in points)
    )
    title = f"{y.title} against {x.title}"
    return svg.canvas(width, plane.height, title, [*plane.frame(x, y), *lines])


def _polyline(
    points: Sequence[Point], plane: Plane, colour: str, width: float | None = None
) -> Markup:
    corners = " ".join(f"{plane.x(p.x[0]):.1f},{plane.y(p.y[0]):.1f}" for p in points)
    return tag("polyline", points=corners, fill="none", stroke=colour, stroke_width=width)


def _point(point: Point, plane: Plane, colour: str) -> Markup:
    (x, left, right), (y, low, high) = point.x, point.y
    a, b = plane.x(x), plane.y(y)
    whiskers = []
    if not (isnan(left) or isnan(right)):
        whiskers.append(line((plane.x(left), b), (plane.x(right), b), colour, 1.5))
    if not (isnan(low) or isnan(high)):
        whiskers.append(line((a, plane.y(low)), (a, plane.y(high)), colour, 1.5))
    dot = tag("circle", cx=a, cy=b, r=5, fill=colour, stroke=svg.PAPER)
    return tag(
        "g",
        tag("title", ", ".join(filter(None, (point.label, point.name)))),
        tag("g", *whiskers, opacity=0.35),
        dot,
    )


def _label(
    words: str,
    spot: LabelPosition,
    colour: str,
    plane: Plane,
    spots: Sequence[LabelPosition],
    taken: list[Box],
) -> Iterator[Markup]:
    """The label in the nearest free place, with a leader if that is far. It joins `taken`."""
    (a, b), room = spot, svg.width_of(words)
    places = [
        (left, top, left + room, top + 14)
        for step in range(24)
        for top in (b - 19 - 15 * step, b + 5 + 15 * step)
        for left in (a + 7, a - 7 - room, min(max(a - room / 2, LEFT), plane.width - room))
        if LEFT <= left <= plane.width - room and TOP - 8 <= top <= plane.height - BOTTOM - 14
    ]
    # A label keeps clear of the other points, so that it cannot be read as theirs.
    gap = min(14, room / 2 + 2)
    others = [(x - gap, y - gap, x + gap, y + gap) for x, y in spots if (x, y) != spot]
    box = min(places, key=lambda place: sum(_overlap(place, o) for o in (*taken * 2, *others)))
    left, top, right, bottom = box
    taken.append((left - 6, top, right + 6, bottom))  # or two numbers would read as one
    x, anchor = (left, "start") if left > a else (right, "end")
    if left < a < right:
        x, anchor = (left + right) / 2, "middle"
    if (distance := max(top - b, b - bottom)) > 6:
        end = (x, b + distance if top > b else b - distance)
        yield tag("g", line(spot, end, svg.MUTED), stroke_dasharray="2 2")
    written = text(words, x, bottom - 3, anchor, fill=colour)
    yield tag("g", written, stroke=svg.PAPER, stroke_width=3, paint_order="stroke")


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
