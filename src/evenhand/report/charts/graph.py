"""A graph in tiers: left to right where there is room, and otherwise as a list with arcs.

In both layouts no link passes behind a node, however many links there are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from markupsafe import Markup

from evenhand.report.charts import svg
from evenhand.report.charts.svg import tag, text

NODE_HEIGHT, NODE_GAP, LANE, HEAD, TOP = 46, 40, 11, 8, 24
MOST_TIERS, MOST_NODES = 5, 14
"""Past either, a graph is drawn as a list at any width."""
NodePosition = tuple[float, float]


class Node(NamedTuple):
    name: str
    role: str
    colour: str
    solid: bool = False


class Link(NamedTuple):
    """It runs from an earlier tier to a later one, or within a tier."""

    source: str
    target: str
    heads: tuple[bool, bool]
    """Whether there is an arrowhead at the source, and at the target."""
    colour: str
    weight: float
    """From 0 to 1."""
    dashed: bool
    title: str


Tiers = Sequence[tuple[str, Sequence[Node]]]


def graph(tiers: Tiers, links: Sequence[Link], width: int) -> Markup:
    links = sorted(links, key=lambda link: (link.colour != svg.GREY, link.weight))
    few = len(tiers) <= MOST_TIERS and sum(len(nodes) for _, nodes in tiers) <= MOST_NODES
    parts = list((_layered if few and width > svg.NARROW else _listed)(tiers, links, width))
    height = max(bottom for _, bottom in parts) + 12
    return svg.canvas(width, height, "The causal graph", (part for part, _ in parts))


def _layered(tiers: Tiers, links: Sequence[Link], width: int) -> Iterator[tuple[Markup, float]]:
    """Sugiyama's layout: a link that skips a tier takes a lane of its own between its nodes."""
    column = {node.name: index for index, (_, nodes) in enumerate(tiers) for node in nodes}
    box = min(150, width / len(tiers) * 0.62)
    step = (width - box - 50) / max(1, len(tiers) - 1)
    routes: dict[Link, list[str | tuple[Link, int]]] = {}
    stacks: list[list[str | tuple[Link, int]]] = [[n.name for n in nodes] for _, nodes in tiers]
    for link in links:
        lanes = [(link, tier) for tier in range(column[link.source] + 1, column[link.target])]
        routes[link] = [link.source, *lanes, link.target]
        for lane in lanes:
            stacks[lane[1]].append(lane)
    y = _untangled(stacks, list(routes.values()))

    def left(tier: int) -> float:
        return 42 + tier * step

    # Links within a tier loop out on its left. Each link has its own place on a node's side.
    sides: dict[tuple[str, bool], list[tuple[float, Link]]] = defaultdict(list)
    for link, route in routes.items():
        onwards = column[link.source] < column[link.target]
        far = 1 if onwards else 1000
        sides[link.source, onwards].append((far * (y[route[1]] - y[link.source]), link))
        sides[link.target, False].append((far * (y[route[-2]] - y[link.target]), link))
    ports = {
        (link, name): (left(column[name]) + box * right, y[name] + offset)
        for (name, right), ends in sides.items()
        for link, offset in _spread(ends)
    }
    for link, route in routes.items():
        start, end = ports[link, link.source], ports[link, link.target]
        if column[link.source] == column[link.target]:
            yield _arc(link, start, end, -min(40, 16 + abs(end[1] - start[1]) / 6)), 0
            continue
        through = [
            (left(lane[1]) + side, y[lane])
            for lane in route
            if not isinstance(lane, str)
            for side in (0, box)
        ]
        spots = [(start[0] + HEAD * link.heads[0], start[1]), *through]
        spots.append((end[0] - HEAD * link.heads[1], end[1]))
        curves = "".join(
            f"C{(a + c) / 2:.1f} {b:.1f} {(a + c) / 2:.1f} {d:.1f} {c:.1f} {d:.1f}"
            for (a, b), (c, d) in pairwise(spots)
        )
        path = f"M{spots[0][0]:.1f} {spots[0][1]:.1f}{curves}"
        yield _link(link, path, (start, -1), (end, 1)), max(b for _, b in spots)
    labels = svg.fitted_apart(column, box - 10, 13)
    for index, (title, nodes) in enumerate(tiers):
        yield text(title, left(index) + box / 2, 14, "middle"), TOP
        for node in nodes:
            drawn = _node(node, labels[node.name], left(index), y[node.name], box)
            yield drawn, y[node.name] + NODE_HEIGHT / 2


def _untangled(
    stacks: list[list[str | tuple[Link, int]]], routes: Sequence[Sequence[object]]
) -> dict[object, float]:
    """The height of each node and lane, after sorting each tier by where its neighbours lie."""
    neighbours: dict[object, list[object]] = defaultdict(list)
    for route in routes:
        for first, second in pairwise(route):
            neighbours[first].append(second)
            neighbours[second].append(first)
    y: dict[object, float] = {}

    def size(item: object) -> int:
        return NODE_HEIGHT + NODE_GAP if isinstance(item, str) else LANE

    tallest = max(sum(map(size, stack)) for stack in stacks)

    def place(stack: Sequence[object]) -> None:
        spare = (tallest - sum(map(size, stack))) / (len(stack) + 1)
        top = TOP + spare
        for item in stack:
            y[item] = top + size(item) / 2
            top += size(item) + spare

    for stack in stacks:
        place(stack)
    for stack in [*stacks, *reversed(stacks)] * 3:
        stack.sort(key=lambda item: fmean(y[other] for other in neighbours[item] or [item]))
        place(stack)
    return y


def _listed(tiers: Tiers, links: Sequence[Link], width: int) -> Iterator[tuple[Markup, float]]:
    box = 150 if width <= svg.NARROW else 220
    y: dict[str, float] = {}
    labels = svg.fitted_apart((node.name for _, nodes in tiers for node in nodes), box - 10, 13)
    top = 0.0
    for title, nodes in tiers:
        yield text(title, 1, top + 16), 0
        top += 24
        for node in nodes:
            y[node.name] = top + NODE_HEIGHT / 2
            top += NODE_HEIGHT + 6
            yield _node(node, labels[node.name], 1, y[node.name], box), top
    # Arcs nest without crossing at a node when the longest ones leave from its middle.
    ends: dict[str, list[tuple[float, Link]]] = defaultdict(list)
    for link in links:
        for own, other in ((link.source, link.target), (link.target, link.source)):
            ends[own].append((1 / (y[other] - y[own]), link))
    ports = {
        (link, name): (box + 2.0, y[name] + offset)
        for name, found in ends.items()
        for link, offset in _spread(found)
    }
    for link in links:
        start, end = ports[link, link.source], ports[link, link.target]
        reach = (width - box - 24) * (abs(end[1] - start[1]) / top) ** 0.8
        yield _arc(link, start, end, HEAD + 8 + reach), 0


def _spread(ends: Sequence[tuple[float, Link]]) -> list[tuple[Link, float]]:
    """The links at one side of a node, in order, each with its offset from the middle."""
    gap, middle = min(11, (NODE_HEIGHT - 8) / max(1, len(ends) - 1)), (len(ends) - 1) / 2
    return [(link, (index - middle) * gap) for index, (_, link) in enumerate(sorted(ends))]


def _arc(link: Link, start: NodePosition, end: NodePosition, reach: float) -> Markup:
    """A link whose ends lie on one vertical line. It bulges by `reach`; leftwards if negative."""
    side = 1 if reach > 0 else -1
    first, last = (start[0] + side * HEAD * head for head in link.heads)
    bulge = start[0] + reach * 1.28
    path = f"M{first:.1f} {start[1]:.1f}C{bulge:.1f} {start[1]:.1f} {bulge:.1f} {end[1]:.1f} "
    return _link(link, f"{path}{last:.1f} {end[1]:.1f}", (start, -side), (end, -side))


def _link(link: Link, path: str, *tips: tuple[NodePosition, int]) -> Markup:
    thickness = 1 + 5.5 * link.weight
    half = 3 + thickness / 2
    heads = [
        tag("path", d=f"M{x:.1f} {y:.1f}l{-way * (HEAD + 1)} {-half:.1f}v{2 * half:.1f}z")
        for ((x, y), way), wanted in zip(tips, link.heads, strict=True)
        if wanted
    ]
    dashes = "6 4" if link.dashed else None
    stroke = tag(
        "path",
        d=path,
        fill="none",
        stroke=link.colour,
        stroke_width=thickness,
        stroke_dasharray=dashes,
    )
    opacity = 0.55 + 0.4 * link.weight
    return tag("g", tag("title", link.title), stroke, *heads, fill=link.colour, opacity=opacity)


def _node(node: Node, label: str, left: float, middle: float, width: float) -> Markup:
    ink, muted = (svg.PAPER, svg.GRID) if node.solid else (svg.INK, svg.MUTED)
    shape = tag(
        "rect",
        x=left,
        y=middle - NODE_HEIGHT / 2,
        width=width,
        height=NODE_HEIGHT,
        rx=6,
        fill=node.colour if node.solid else svg.PAPER,
        stroke=node.colour,
        stroke_width=2,
    )
    centre = left + width / 2
    name = text(label, centre, middle - 2, "middle", 13, ink, 600)
    role = text(node.role, centre, middle + 13, "middle", 11, muted)
    return tag("g", tag("title", node.name), shape, name, role)
