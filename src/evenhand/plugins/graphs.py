"""Validate the graph that a discovery plugin returns."""

from typing import get_args

from evenhand.model.errors import PluginError, listing, unknown
from evenhand.model.graph import Edge, EdgeKind, Graph, Knowledge, arrows, cycle
from evenhand.plugins.kinds import Discovery


def checked_graph(plugin: Discovery, output: object, knowledge: Knowledge) -> Graph:
    """Accept a graph that keeps to the knowledge, and put its nodes and edges in one order."""
    if not isinstance(output, Graph):
        raise PluginError(
            f"the discovery {plugin.name!r} must give a Graph, but gave {type(output).__name__}"
        )
    if fault := _malformed(output, knowledge) or _against_knowledge(output, knowledge):
        raise PluginError(f"the discovery {plugin.name!r} gave a graph {fault}")
    place = {node: index for index, node in enumerate(knowledge.nodes)}
    edges = {
        edge
        if edge.kind == "directed" or place[edge.source] < place[edge.target]
        else Edge(edge.target, edge.source, edge.kind)
        for edge in output.edges
    }
    ordered = sorted(edges, key=lambda edge: (place[edge.source], place[edge.target], edge.kind))
    notes = tuple(map(str, output.notes))
    return Graph(knowledge.nodes, tuple(ordered), notes, bool(output.ancestral))


def _malformed(graph: Graph, knowledge: Knowledge) -> str | None:
    if not all(isinstance(part, tuple | list) for part in (graph.nodes, graph.edges, graph.notes)):
        return "whose nodes, edges and notes are not all tuples"
    if sorted(graph.nodes, key=str) != sorted(knowledge.nodes):
        return f"over {listing(graph.nodes)}, but the columns are {listing(knowledge.nodes)}"
    for edge in graph.edges:
        if not isinstance(edge, Edge):
            return f"with {edge!r}, which is not an Edge"
        if edge.kind not in get_args(EdgeKind):
            return f"with an {unknown('kind of edge', edge.kind, get_args(EdgeKind))}"
        if absent := [node for node in edge[:2] if node not in graph.nodes]:
            return f"with an edge at an {unknown('column', absent[0], knowledge.nodes)}"
        if edge.source == edge.target:
            return f"that joins {edge.source!r} to itself"
    return None


def _against_knowledge(graph: Graph, knowledge: Knowledge) -> str | None:
    directed = [(edge.source, edge.target) for edge in graph.edges if edge.kind == "directed"]
    for source, target, kind in graph.edges:
        # An undirected edge claims that either direction is possible.
        ways = {"directed": [(source, target)], "undirected": [(source, target), (target, source)]}
        for way in ways.get(kind, []):
            if not knowledge.allows(*way):
                why = "is forbidden" if way in knowledge.forbidden else "runs against the tiers"
                how = "" if kind == "directed" else "an undirected edge that allows "
                return f"with {how}{arrows(*way)}, which {why}"
            if kind == "undirected" and way in directed:
                return f"in which {arrows(*way)} is both directed and undirected"
    if lacking := [pair for pair in knowledge.required if pair not in directed]:
        return f"without the required edge {arrows(*lacking[0])}"
    if loop := cycle(directed):
        return f"with a cycle, {arrows(*loop)}"
    return None
