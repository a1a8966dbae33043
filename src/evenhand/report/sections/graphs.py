"""The causal graph, its edges, and how the discovery methods differ."""

from collections.abc import Iterator
from functools import partial
from math import sqrt

from evenhand.discovery.compare import agreement, disagreements
from evenhand.effects.details import Attribute
from evenhand.model.graph import DiscoveredGraph, Edge
from evenhand.report.blocks import Block, Cell, Column, Notes, Part, Picture, Table, words
from evenhand.report.charts.graph import Link, Node, graph
from evenhand.report.charts.svg import INK, ROLES
from evenhand.report.units import Unit, counted
from evenhand.report.view import View

STABLE = 0.8
MOST_LINKS = 80
ARROWS = {"directed": "→", "undirected": "—", "bidirected": "↔"}
BITS, SHARE = Unit(1, 3), Unit(100, 0, "%", landmarks=())
LEGEND = {
    "direct": "direct path",
    "explaining": "explained paths",
    "proxy": "proxy paths",
    "other": "covariates",
}


def picture(view: View, found: DiscoveredGraph, attribute: Attribute | None) -> Picture:
    """The graph, coloured by the paths from one attribute."""
    outcome = view.study.data.outcome.column if view.study.data.outcome else None
    protected = attribute.name if attribute else None
    paths = dict(attribute.paths_by_method)[found.method].blocks if attribute else ()
    roles: dict[str, str] = {column: block.role for block in paths for column in block.columns}

    def node(name: str) -> Node:
        if name in (protected, outcome):
            return Node(name, "outcome" if name == outcome else "protected", INK, solid=True)
        return Node(name, roles.get(name, "covariate"), ROLES[roles.get(name, "other")])

    def role(edge: Edge) -> str:
        """A path takes the role of the mediator that it enters or leaves."""
        if edge.kind == "bidirected":
            return "other"
        if edge.source == protected:
            return "direct" if edge.target == outcome else roles.get(edge.target, "other")
        return roles.get(edge.source, "other")

    strongest = max(found.strength.values(), default=0) or 1

    def link(edge: Edge) -> Link:
        source, target = sorted(edge[:2], key=found.knowledge.tier)
        return Link(
            source,
            target,
            (edge.kind == "bidirected", edge.kind != "undirected"),
            ROLES[role(edge._replace(source=source, target=target))],
            sqrt(max(found.strength.get(edge, 0), 0) / strongest),
            found.stability.get(edge, 1) < STABLE,
            _named(edge),
        )

    edges = _strongest_first(found)
    links = list(map(link, edges[:MOST_LINKS]))
    tiers = [
        ("Outcome" if tier == (outcome,) else f"Tier {number}", list(map(node, tier)))
        for number, tier in enumerate(found.knowledge.tiers, 1)
    ]
    guide = (
        "Each line, or edge, joins two columns that depend on each other: the thicker, the more. "
    )
    guide += "Earlier tiers can cause later ones. "
    guide += "A missing edge is not a zero effect: the test may have been too weak to find it."
    if any(link.dashed for link in links):
        guide += (
            f" A dashed one is unsure: under {STABLE:.0%} of random halves of the data show it."
        )
    kinds = {edge.kind for edge in edges}
    guide += " An edge with no head has no known direction." * ("undirected" in kinds)
    guide += " Two heads mark a hidden common cause." * ("bidirected" in kinds)
    colours = {link.colour for link in links} | {n.colour for _, nodes in tiers for n in nodes}
    legend = [(ROLES[name], words) for name, words in LEGEND.items() if ROLES[name] in colours]
    cut = f"The {MOST_LINKS} strongest of {len(edges)} edges are drawn."
    notes = [cut, *found.notes] if len(edges) > MOST_LINKS else found.notes
    source = "as the study gives it" if found.trusted else f"that the {found.method} method finds"
    title = f"What affects what: the graph {source}"
    if protected and len(view.measured.effects.attributes) > 1:
        title += f", coloured for {protected}"
    return Picture(title, guide, partial(graph, tiers, links), legend, notes)


def diagnostics(view: View) -> Iterator[Block]:
    graphs = view.measured.graphs
    attribute = next(iter(view.measured.effects.attributes), None)
    yield _edges(graphs[0])
    if len(graphs) == 1:
        return
    pairs = disagreements(graphs)
    marks = [words(f.method, (p.marks[f.method] or "no edge" for p in pairs)) for f in graphs]
    yield Table(
        "Where the discovery methods disagree",
        "Each arrow reads from the first column of the pair to the second.",
        [words("Pair", (f"{pair.first}, {pair.second}" for pair in pairs)), *marks],
    )
    yield Notes("The graphs compared", agreement(graphs))
    for found in graphs[1:]:
        blocks = [picture(view, found, attribute), *_edges(found).blocks]
        yield Part(f"The graph under {found.method}", blocks, folded=True)


def _edges(found: DiscoveredGraph) -> Part:
    edges = _strongest_first(found)
    strength = [Cell(BITS(found.strength[e]) if e in found.strength else "") for e in edges]
    stability = [Cell(SHARE(found.stability[e]) if e in found.stability else "") for e in edges]
    table = Table(
        "",
        "Strength is how much one column tells of the other (conditional mutual information). "
        "Stability is the share of random halves of the data in which the edge is found again.",
        [
            words("Edge", map(_named, edges)),
            Column("Strength", strength, "bits", numeric=True),
            Column("Stability", stability, numeric=True),
        ],
    )
    return Part("Strength and stability", [table], True, counted(len(edges), "edge"))


def _strongest_first(found: DiscoveredGraph) -> list[Edge]:
    return sorted(found.graph.edges, key=lambda edge: -found.strength.get(edge, 0))


def _named(edge: Edge) -> str:
    return f"{edge.source} {ARROWS[edge.kind]} {edge.target}"
