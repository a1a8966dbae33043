"""Pairs of people: how far apart they are, and how differently they are treated."""

from collections.abc import Sequence
from math import dist, nan

from markupsafe import Markup

from evenhand.report.charts import svg
from evenhand.report.charts.scale import Scale
from evenhand.report.charts.scatter import Axis, Plane
from evenhand.report.charts.svg import tag, text
from evenhand.report.units import IN_POINTS

PlottedPair = tuple[float, float]
"""A distance, and a difference in chance."""
TOLERANCE = 1e-9
RADIUS = 9


def pairs(sample: Sequence[PlottedPair], marks: Sequence[PlottedPair], width: int) -> Markup:
    every = [*sample, *marks]
    highest = max((difference for _, difference in every), default=0) or 0.1
    # No pair farther apart than the greatest difference can break the line, so few are shown.
    farthest = min(max(highest, max((d for d, _ in every), default=0)), 2 * highest)
    across, up = (
        Scale.covering([(top, nan, nan)], [0], margin=0.04) for top in (farthest, highest * 1.05)
    )
    plane = Plane(across, up, width, 320)
    end = min(across.high, up.high)
    origin, corner = (plane.x(0), plane.y(0)), (plane.x(end), plane.y(end))
    roof = plane.y(up.high)
    region = f"M{origin[0]:.1f} {roof:.1f}V{origin[1]:.1f}"
    region += f"L{corner[0]:.1f} {corner[1]:.1f}V{roof:.1f}z"
    x = Axis("Distance between two people, points", IN_POINTS)
    y = Axis("Difference in chance, points", IN_POINTS)
    parts = [tag("path", d=region, fill=svg.RED, opacity=0.07), *plane.frame(x, y)]
    for unfair, colour in ((False, svg.BLUE), (True, svg.RED)):
        dots = "".join(
            f"M{plane.x(distance):.0f} {plane.y(difference):.0f}h0"
            for distance, difference in sample
            if distance <= across.high and (difference > distance + TOLERANCE) == unfair
        )
        parts.append(
            tag("path", d=dots, stroke=colour, stroke_width=4, stroke_linecap="round", opacity=0.55)
        )
    parts.append(svg.line(origin, corner, svg.INK, 1.5))
    placed: list[tuple[float, float]] = []
    for number, (distance, difference) in enumerate(marks, 1):
        a, b = point = plane.x(distance), plane.y(difference)
        step = 3 if a < width / 2 else -3
        while any(dist((a, b), other) < 2 * RADIUS + 2 for other in placed):
            a += step
        placed.append((a, b))
        parts.insert(1, svg.line(point, (a, b), svg.RED, 1))
        parts.append(tag("circle", cx=a, cy=b, r=RADIUS, fill=svg.RED, stroke=svg.PAPER))
        parts.append(text(str(number), a, b + 4, "middle", 11, svg.PAPER, 600))
    return svg.canvas(width, plane.height, "Difference in chance against distance", parts)
